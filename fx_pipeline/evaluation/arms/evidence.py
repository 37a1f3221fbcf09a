"""Hands the floors a parsed statement in the gate's records. They get none of the product's readings."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, replace
from datetime import date
from decimal import Decimal
from fractions import Fraction

from fx_pipeline.domain.inputs import DEFAULT, Reference
from fx_pipeline.evaluation.answers import Row
from fx_pipeline.evaluation.arms.applying import Evidence, context_of
from fx_pipeline.evaluation.statements import Checked
from fx_pipeline.gate.records import Line, SheetRate
from fx_pipeline.gate.sheets import quoted_rate

_Quotes = dict[date, dict[tuple[str, str], SheetRate]]
_COLUMN_OF = {"number": "line", "row": "source_text", "has_time": "captured_has_time"}


def evidence_maker(reference: Reference, system: Row) -> Callable[[Checked], Evidence]:
    """A statement without rates of its own gets the default sheet, or failing that the first."""
    sheet = min(reference.rates["sheet"].unique().to_pylist(), default=DEFAULT)
    supplied = _quotes([row for row in reference.rates.to_pylist() if row["sheet"] == sheet])

    def evidence(checked: Checked) -> Evidence:
        header, settlement = checked.header, checked.header["settlement_currency"]
        is_own = header["schedule"] is not None
        name, quotes = (DEFAULT, _quotes(header["rates"])) if is_own else (sheet, supplied)
        closed_days = frozenset((header["closed_days"] if is_own else reference.closed_days(DEFAULT)) or ())

        def quoted(key: tuple[str, date]) -> SheetRate | None:
            return quoted_rate(name, quotes.get(key[1], {}), key[0], settlement)

        context = replace(context_of(header["minor_units"], closed_days, quoted, system), sheet_is_own=is_own)
        repeats = frozenset(row["line"] for row in checked.lines if row["repeat_of_line"] is not None)
        clauses = {reading["clause"]: reading["sentences"] for reading in checked.readings}
        return Evidence([_line(row) for row in checked.lines], repeats, settlement, context, clauses)

    return evidence


def _quotes(rows: list[Row]) -> _Quotes:
    quotes: _Quotes = defaultdict(dict)
    for row in rows:
        if price := row.get("rate", row.get("numerator")):
            rate = SheetRate(Fraction(price) / Fraction(row.get("denominator", 1)), (row["source_text"],))
            quotes[row["date"]][row["currency"], row["settlement_currency"]] = rate
    return quotes


def _line(row: Row) -> Line:
    values = {each.name: row[_COLUMN_OF.get(each.name, each.name)] for each in fields(Line)}
    values |= {name: Fraction(value) for name, value in values.items() if isinstance(value, Decimal)}
    values["settled_parts"] = values["settled_parts"] or 1
    return Line(**values)
