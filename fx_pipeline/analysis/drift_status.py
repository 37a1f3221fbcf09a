"""FX-10: a drift alone makes a statement NEEDS-REVIEW."""

from collections.abc import Collection
from datetime import date

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import declared, flags, integers, with_column
from fx_pipeline.domain.findings import Status
from fx_pipeline.domain.schemas import STATEMENTS

KEY = ["merchant", "statement", "settlement_currency"]
Key = tuple[str, str, str]

# It has no figure, so a drift that goes on rewrites no earlier period.
_WHY = " Across lines, the markup drifts."


def drift_shares(markups: pa.Table) -> pl.DataFrame:
    """A row for each drift and statement: KEY, `period_end` and its share of `impact_minor`."""
    drifts = pl.DataFrame(markups.select(["merchant", "settlement_currency", "statements"]))
    return drifts.explode("statements").drop_nulls("statements").unnest("statements")


def drifting(markups: pa.Table, period_end: date | None = None) -> set[Key]:
    """The statements that have lines in a drift, perhaps of one period."""
    shares = drift_shares(markups)
    return set((shares.filter(period_end=period_end) if period_end else shares).select(KEY).rows())


def has_drift(statements: pa.Table, keys: Collection[Key]) -> list[bool]:
    if not keys:
        return [False] * len(statements)
    return [key in keys for key in zip(*(statements[name].to_pylist() for name in KEY), strict=True)]


def with_drifts(statements: pa.Table, keys: Collection[Key]) -> pa.Table:
    """These statements have a drift and no other has, whatever the table said before."""
    marks = has_drift(statements, keys)
    if not (any(marks) or flags(statements["has_drift"]).any()):
        return statements
    is_open = integers(statements["unresolved_count"]) + integers(
        pc.list_value_length(statements["questions"])
    )
    status = [
        Status.EXCEPTIONS if exceptions else Status.NEEDS_REVIEW if mark or other else Status.NO_EXCEPTIONS
        for exceptions, mark, other in zip(
            integers(statements["exception_count"]), marks, is_open, strict=True
        )
    ]
    whys = zip(statements["why"].to_pylist(), marks, strict=True)
    for name, values in {
        "has_drift": marks,
        "status": [each.value for each in status],
        "why": [why.removesuffix(_WHY) + _WHY * mark for why, mark in whys],
    }.items():
        statements = with_column(statements, name, pa.array(values))
    return declared(statements, STATEMENTS)
