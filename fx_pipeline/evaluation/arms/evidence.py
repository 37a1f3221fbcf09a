"""Hands the floors a parsed statement in the gate's records. They get none of the product's readings."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from fractions import Fraction

from fx_pipeline.checks.answers import Row
from fx_pipeline.checks.gathering import Checked
from fx_pipeline.checks.sample import gate_line
from fx_pipeline.domain.inputs import DEFAULT, Reference
from fx_pipeline.evaluation.arms.applying import Evidence, context_of
from fx_pipeline.gate.money import DIRECTIONS, exact_amount
from fx_pipeline.gate.records import Context, Line, SheetRate
from fx_pipeline.gate.sheets import quoted_rate

_Quotes = dict[date, dict[tuple[str, str], SheetRate]]


def evidence_maker(reference: Reference, system: Row) -> Callable[[Checked], Evidence]:
    """A statement without rates of its own gets the default sheet, or failing that the first."""
    sheet = min(reference.rates["sheet"].unique().to_pylist(), default=DEFAULT)
    supplied = _quotes([row for row in reference.rates.to_pylist() if row["sheet"] == sheet])

    def evidence(checked: Checked) -> Evidence:
        header, settlement = checked.header, checked.header["settlement_currency"]
        is_own = header["schedule"] is not None
        quotes = _quotes(header["rates"]) if is_own else supplied
        closed_days = frozenset((header["closed_days"] if is_own else reference.closed_days(DEFAULT)) or ())

        def quoted(key: tuple[str, date]) -> SheetRate | None:
            return quoted_rate(quotes.get(key[1], {}), key[0], settlement)

        context = replace(context_of(header["minor_units"], closed_days, quoted, system), sheet_is_own=is_own)
        lines = list(map(gate_line, checked.lines))
        context = replace(context, default_direction=context.default_direction or _direction(lines, context))
        repeats = frozenset(row["line"] for row in checked.lines if row["repeat_of_line"] is not None)
        clauses = {reading["clause"]: reading["sentences"] for reading in checked.readings}
        return Evidence(lines, repeats, settlement, context, clauses)

    return evidence


def _direction(lines: list[Line], context: Context) -> str | None:
    """The way of applying a markup under which most lines add up, since no column names it."""
    unit = Fraction(1, 10**context.minor_units)
    votes = Counter(
        direction
        for direction in DIRECTIONS
        for line in lines
        if line.rate is not None
        and line.markup_bps is not None
        and abs(line.settled - exact_amount(line.amount, line.rate, line.markup_bps, direction)) < unit
    )
    return max(DIRECTIONS, key=votes.__getitem__) if votes else None


def _quotes(rows: list[Row]) -> _Quotes:
    quotes: _Quotes = defaultdict(dict)
    for row in rows:
        if price := row.get("rate", row.get("numerator")):
            rate = SheetRate(Fraction(price) / Fraction(row.get("denominator", 1)), (row["source_text"],))
            quotes[row["date"]][row["currency"], row["settlement_currency"]] = rate
    return quotes
