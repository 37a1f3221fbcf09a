"""What conversion cost in the chosen periods, with the figures of `cost` and `report`."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc
from starlette.responses import Response

from fx_pipeline.board.markup_history import markup_charts
from fx_pipeline.board.rendering import TEMPLATES
from fx_pipeline.board.summaries import has_current
from fx_pipeline.board.visit import Visit
from fx_pipeline.domain.columns import totalled, with_column
from fx_pipeline.domain.schemas import COSTS, STATEMENT_COLUMNS
from fx_pipeline.domain.state import Record
from fx_pipeline.reports.cost_sections import headline
from fx_pipeline.reports.costs import Cost, Costs, Key
from fx_pipeline.reports.drifts import drifts_of
from fx_pipeline.reports.model import major, spelt
from fx_pipeline.store.browsing import BrowsedTables

_ROWS, _MOST_DRIFTS = 50, 20
_KEYS = [*Key._fields, "benchmark", "left_out", "fee_report", "names_no_payment"]
_DAYS = "days_not_covered"
_SUMS = [name for name in COSTS.names if name not in (*_KEYS, *STATEMENT_COLUMNS, _DAYS)]
_READ = pa.schema(map(COSTS.field, [*_KEYS, *_SUMS, _DAYS]))
_VIEWS = {
    "month": ("provider", "month", "currency"),
    "provider": ("provider",),
    "currency": ("currency",),
    "merchant": ("provider", "merchant"),
}


def page(visit: Visit) -> Response:
    merchant = visit.query.get("merchant")
    costs, view = costs_in_range(visit, merchant), visit.query.get("by", "")
    view = view if view in _VIEWS else "month"
    rows = in_order(costs, *_VIEWS[view])
    shown = visit.page(len(rows), _ROWS)
    drifts = drifts_of(visit.tables.whole("markups")).filter(
        (pc.field("first_captured") <= visit.window[1])
        & (pc.field("is_latest") | (pc.field("last_captured") >= visit.window[0]))
        & (pc.scalar(merchant is None) | (pc.field("merchant") == (merchant or "")))
    )
    return visit.show(
        "costs",
        costs=costs,
        merchant=merchant,
        views=_VIEWS,
        view=view,
        rows=shown.of(rows),
        page=shown,
        drifts=drifts[:_MOST_DRIFTS].to_pylist(),
        drift_count=len(drifts),
    )


def costs_in_range(visit: Visit, merchant: str | None = None) -> Costs:
    tables, (first, last) = visit.tables, visit.window
    marks = {
        day: mark
        for day, mark in tables.marks("costs").items()
        if first <= day <= last and _is_current(tables, day)
    }

    def summed() -> pa.Table:
        return pa.concat_tables([_READ.empty_table(), *tables.each_period(_of_period, marks)])

    rows = tables.remembered("costs in range", marks, summed)
    if merchant is not None:
        return Costs(_merged(rows.filter(pc.field("merchant") == merchant)))
    return tables.remembered("all costs", marks, lambda: Costs(_merged(rows)))


def costs_of_statement(visit: Visit, result: Record) -> Costs:
    if not _is_current(visit.tables, day := result["period_end"]):
        return Costs([])
    own = visit.tables.rows_of("costs", day, [result["statement_version"]])
    return Costs([row for table in own for row in table.to_pylist()])


def in_order(costs: Costs, *fields: str) -> list[tuple[Key, Cost]]:
    """The newest month first, and in it each settlement currency's dearest row."""
    rows = sorted(costs.by(*fields).items(), key=lambda row: (row[0].settlement_currency, -row[1].cost_minor))
    return sorted(rows, key=lambda row: row[0].month, reverse=True)


def _is_current(tables: BrowsedTables, day: date) -> bool:
    return has_current(tables, "costs", day) and tables.stamp("costs", day) == tables.stamp("statements", day)


def _of_period(tables: BrowsedTables, day: date) -> pa.Table:
    return tables.read("costs", day, _READ.names).cast(_READ)


def _merged(rows: pa.Table) -> list[Record]:
    """Arrow adds the statements' decimals exactly, which leaves Python a row for each month and pair."""
    rows = with_column(rows, _DAYS, pc.binary_join(rows[_DAYS].cast(pa.list_(pa.string())), " "))
    merged = totalled(rows, _KEYS, dict.fromkeys(_SUMS, "sum") | {_DAYS: "distinct"}).to_pylist()
    return [row | {_DAYS: " ".join(row[_DAYS]).split()} for row in merged]


TEMPLATES.globals |= {
    each.__name__: each for each in (costs_in_range, costs_of_statement, in_order, markup_charts)
}
TEMPLATES.filters |= {"major": major, "headline": headline, "spelt": spelt}
