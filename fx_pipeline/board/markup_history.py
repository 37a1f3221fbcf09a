"""The markup that a merchant's lines applied on each day, beside the one that was agreed."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.board.chart import Dot, MarkupChart
from fx_pipeline.board.summaries import has_current
from fx_pipeline.board.visit import Visit
from fx_pipeline.domain.columns import totalled
from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.state import Record
from fx_pipeline.store.browsing import BrowsedTables

_FEWEST_PERIODS, _MOST_STATEMENTS, _MOST_LINES = 92, 31, 2000
_KEYS = ["merchant", "settlement_currency", "captured", "contract_markup_bps"]
_SUMS = dict.fromkeys(("lines", "weight", "weighted_markup"), "sum")
_OFF_THE_MARKUP = [Finding.MARKUP_OFF_CONTRACT, Finding.ALL_IN_OFF_CONTRACT]
_FOUND = ["settlement_currency", "contract_markup_bps", "markup_direction", "effective_markup_bps", "amount"]

_Applied = dict[tuple[str, date, Decimal], tuple[Decimal, int]]
"""By settlement currency, capture date and agreed markup: the sum of the applied markups, and their count."""


def markup_charts(visit: Visit, merchant: str) -> list[MarkupChart]:
    """One for each settlement currency. It looks back past a short range, since a step needs a before."""
    tables, (first, last) = visit.tables, visit.window
    marks = {day: mark for day, mark in sorted(tables.marks("daily_markups").items()) if day <= last}
    days = list(marks)[-max(_FEWEST_PERIODS, sum(day >= first for day in marks)) :]
    marks = {day: marks[day] for day in days if has_current(tables, "daily_markups", day)}
    if not marks:
        return []
    is_own = pc.field("merchant") == merchant
    dots: dict[str, list[Dot]] = defaultdict(list)
    rows = tables.remembered("daily", marks, lambda: pa.concat_tables(tables.each_period(_daily, marks)))
    for row in totalled(rows.filter(is_own), _KEYS, _SUMS).to_pylist():
        bps = round(Decimal(row["weighted_markup"]) / row["weight"] / 100, 1)
        dots[row["settlement_currency"]].append(
            Dot(row["captured"], bps, row["contract_markup_bps"], row["lines"])
        )
    exceptions, is_cut = _exceptions(tables, merchant, list(marks))
    for (currency, day, agreed), (total, count) in exceptions.items():
        dots[currency].append(Dot(day, round(total / count, 1), agreed, count, is_exception=True))
    levels = tables.whole("markups").filter(is_own).drop_columns("statements").to_pylist()
    return [
        MarkupChart(currency, own, [row for row in levels if row["settlement_currency"] == currency], is_cut)
        for currency, own in sorted(dots.items())
    ]


def _daily(tables: BrowsedTables, day: date) -> pa.Table:
    return totalled(tables.read("daily_markups", day, [*_KEYS, *_SUMS]), _KEYS, _SUMS)


def _exceptions(tables: BrowsedTables, merchant: str, days: list[date]) -> tuple[_Applied, bool]:
    """The daily sums leave these lines out, so alone they would show a raised markup as no change.

    It also says whether there are more than were read.
    """
    statements = list(islice(_off_the_markup(tables, merchant, days), _MOST_STATEMENTS + 1))
    sums: _Applied = {}
    is_cut = len(statements) > _MOST_STATEMENTS
    for day, version in statements[:_MOST_STATEMENTS]:
        mark, read = tables.mark("findings", day), partial(_of_statement, tables, day, version)
        own, has_more = tables.remembered(("applied markups", day, version), mark, read)
        is_cut |= has_more
        for key, (total, count) in own.items():
            _add(sums, key, total, count)
    return sums, is_cut


def _of_statement(tables: BrowsedTables, day: date, version: str) -> tuple[_Applied, bool]:
    places = tables.places_of(day, version, _OFF_THE_MARKUP, 0, _MOST_LINES + 1)
    sums: _Applied = {}
    for line in tables.lines_at(day, places[:_MOST_LINES], _FOUND, ["captured", "markup_bps"]):
        if (bps := _applied(line)) is not None:
            key = line["settlement_currency"], line["captured"].date(), line["contract_markup_bps"]
            _add(sums, key, bps, 1)
    return sums, len(places) > _MOST_LINES


def _add(sums: _Applied, key: tuple[str, date, Decimal], bps: Decimal, lines: int) -> None:
    total, count = sums.get(key, (Decimal(), 0))
    sums[key] = total + bps, count + lines


def _off_the_markup(tables: BrowsedTables, merchant: str, days: list[date]) -> Iterator[tuple[date, str]]:
    """The statements with such exceptions, newest first."""

    def read(day: date) -> pa.Table:
        counts = tables.read("finding_counts", day, ["merchant", "statement_version", "finding"])
        return counts.filter(pc.field("finding").isin(_OFF_THE_MARKUP))

    marks = tables.marks("finding_counts")
    for day in (day for day in reversed(days) if day in marks):
        counts = tables.remembered(("off the markup", day), marks[day], partial(read, day))
        own = counts["statement_version"].filter(pc.equal(counts["merchant"], merchant))
        if len(own) and all(has_current(tables, name, day) for name in ("findings", "lines")):
            yield from ((day, version) for version in dict.fromkeys(own.to_pylist()))


def _applied(line: Record) -> Decimal | None:
    """An all-in line prints no markup. Its cost stands in, turned to run the way the contract's does."""
    printed: Decimal | None = line["markup_bps"]
    cost: Decimal | None = line["effective_markup_bps"]
    if printed is not None or cost is None:
        return printed
    return -cost if line["markup_direction"] == ("added" if line["amount"] > 0 else "deducted") else cost
