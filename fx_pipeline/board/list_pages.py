"""The pages that span statements. They read only the small tables."""

from collections import Counter, defaultdict
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from starlette.exceptions import HTTPException
from starlette.responses import Response

from fx_pipeline.board import notes, queue
from fx_pipeline.board.chart import MOST_BARS, Trend
from fx_pipeline.board.summaries import has_current
from fx_pipeline.board.visit import Page, Visit
from fx_pipeline.domain.columns import integers
from fx_pipeline.domain.state import Record
from fx_pipeline.store.browsing import BrowsedTables

_SERIES, _ROWS, _RUNS, _REFUSALS = 20, 50, 10, 200


def refusals(visit: Visit) -> Response:
    page = visit.page(len(visit.cautions.refused), _REFUSALS)
    return visit.show("refusals", rows=page.of(visit.cautions.refused), page=page)


def statements(visit: Visit) -> Response:
    if elsewhere := visit.search_instead():
        return elsewhere
    rows, page = _statement_rows(visit, queue.filtered(visit.statements, visit.filters))
    return visit.show("statements", rows=rows, page=page)


def merchants(visit: Visit) -> Response:
    if elsewhere := visit.search_instead():
        return elsewhere
    found = queue.filtered(visit.statements, visit.filters)
    every = visit.remembered("merchants", lambda: queue.merchants_of(found), visit.filters)
    page = visit.page(len(every), _ROWS)
    rows = page.of(every).to_pylist()
    names = [row["merchant"] for row in rows]
    return visit.show(
        "merchants",
        rows=rows,
        page=page,
        standings=visit.standings.of(names),
        amounts=queue.deviations(queue.having(found, "merchant", names), "merchant"),
    )


def merchant(visit: Visit) -> Response:
    name = visit.required("merchant")

    def own(table: pa.Table) -> pa.Table:
        return queue.having(table, "merchant", [name])

    history = own(visit.tables.whole("escalations"))
    history = history.filter(pc.field("period_start") <= visit.window[1])
    found = own(visit.statements)
    if not (len(history) or len(found) or len(own(visit.tables.whole("versions")))):
        raise HTTPException(404, f"The store has no merchant {name}.")
    trend = history[max(len(history) - MOST_BARS, 0) :].to_pylist()
    rows, page = _statement_rows(visit, found)
    return visit.show(
        "merchant",
        merchant=name,
        standing=visit.standings.of([name]).get(name),
        trend=Trend(trend) if trend else None,
        causes=own(visit.tables.whole("cause_history")).sort_by([("last_period", "descending")])[:_ROWS],
        rows=rows,
        page=page,
        notes=notes.on_this_page(visit),
    )


def evals(visit: Visit) -> Response:
    from fx_pipeline.checks.periods import unscored_periods
    from fx_pipeline.store.eval_history import series

    families: dict[str, Counter[str]] = defaultdict(Counter)
    for scores in visit.tables.each_period(_scores, visit.tables.marks("eval_scores")):
        for family, counts in scores.items():
            families[family].update(counts)
    recorded = sorted(
        series(visit.state), key=lambda each: (each["arm"] == "product", each["runs"][-1]["at"]), reverse=True
    )
    return visit.show(
        "evals",
        families=sorted(families.items()),
        unscored=unscored_periods(visit.tables, visit.tables.periods("labels")),
        total=sum(families.values(), Counter()),
        recorded=[each | {"runs": each["runs"][: -_RUNS - 1 : -1]} for each in recorded[:_SERIES]],
    )


def _scores(tables: BrowsedTables, day: date) -> dict[str, Counter[str]]:
    """A count that an earlier release did not store is absent, and not zero."""
    families: dict[str, Counter[str]] = defaultdict(Counter)
    for row in tables.read("eval_scores", day).to_pylist() if has_current(tables, "eval_scores", day) else ():
        counts = {name: int(value) for name, value in row.items() if isinstance(value, int)}
        families[row["family"] or "none"].update(
            counts | {"statements": int(row["statement_right"] is not None)}
        )
    return families


def _statement_rows(visit: Visit, found: pa.Table) -> tuple[list[Record], Page]:
    page = visit.page(len(found), _ROWS)
    keys = [(name, "descending") for name in ("period_end", "exception_count", "unresolved_count")]
    # Only the newest periods can reach the page, and there may be years of others.
    if page.end < len(found):
        days = integers(found["period_end"])
        found = found.filter(days >= np.partition(days, -page.end)[-page.end])
    order = pc.sort_indices(found, keys)
    return found.take(page.of(order)).to_pylist(), page
