"""Folds the results of all periods into each merchant's escalations and each cause's history."""

from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis.escalation import Policy, escalate
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, Finding
from fx_pipeline.domain.schemas import CAUSE_HISTORY, CAUSES, ESCALATIONS, PERCENT
from fx_pipeline.domain.settings import Settings

INDICATOR = "exception-share"
CAUSE_COLUMNS = [
    *("basis", "kind", "cause_key", "title"),
    *("merchant", "period_end", "statement_version", "is_alternative", "first_captured"),
    *("lines_explained", "lines_explained_jointly"),
]

Span = tuple[date, date, str]


def escalations(
    finding_counts: Iterable[pa.Table], settings: Settings, sums: Iterable[dict[str, Any]] = ()
) -> pa.Table:
    """From tables of FINDING_COUNTS, in any order. `sums` is as for `_small_sums`."""
    small = _small_sums(sums, settings)
    found: dict[str, dict[Span, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for table in finding_counts:
        for row in table.to_pylist():
            found[row["merchant"]][_span(row, settings.escalation_grain)][row["finding"]] += row["lines"]
    policy = Policy(
        settings.escalation_amber,
        settings.escalation_red,
        counts_reported_reds=settings.escalation_reported_reds,
    )
    rows: list[dict[str, Any]] = []
    for merchant, spans in sorted(found.items()):
        own = [
            _measured(span, counts) | {"is_small_sum": (merchant, span) in small}
            for span, counts in sorted(spans.items())
        ]
        shares = [
            Fraction(100 * row["exception_count"], row["lines"])
            if row["lines"] >= settings.escalation_min_lines
            else None
            for row in own
        ]
        same = {"indicator": INDICATOR, "merchant": merchant, "amber": policy.amber, "red": policy.red}
        counting = (
            share and share * (not row["is_small_sum"]) for row, share in zip(own, shares, strict=True)
        )
        for row, share, standing in zip(own, shares, escalate(counting, policy), strict=True):
            # Cut and not rounded, so that a share just short of a threshold is never shown at it.
            shown = None if share is None else Decimal(int(share * 10**PERCENT.scale)).scaleb(-PERCENT.scale)
            rows.append(row | same | standing._asdict() | {"reading": shown})
    return pa.Table.from_pylist(rows, ESCALATIONS)


def _small_sums(statements: Iterable[dict[str, Any]], settings: Settings) -> set[tuple[str, Span]]:
    """The periods whose deviation stays under `escalation_min_sum` in every currency.

    Each statement with exceptions gives its `gross` in major units, or None if an impact is not computable.
    """
    sums: dict[tuple[str, Span], dict[str, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
    unknown, least = set(), settings.escalation_min_sum
    for row in statements:
        key = row["merchant"], _span(row, settings.escalation_grain)
        if row["gross"] is None:
            unknown.add(key)
        else:
            sums[key][row["settlement_currency"]] += row["gross"]
    return {
        key
        for key, own in sums.items()
        if all(gross < Fraction(least.get(currency, 0)) for currency, gross in own.items())
    } - unknown


def _span(row: dict[str, Any], grain: str) -> Span:
    day: date = row["period_end"]
    if grain == "month":
        return day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]), f"{day:%Y-%m}"
    if grain == "week":
        monday = day - timedelta(days=day.weekday())
        return monday, monday + timedelta(days=6), f"{day:%G-W%V}"
    return day, day, row["statement"]


def _measured(span: Span, counts: Counter[str]) -> dict[str, Any]:
    exceptions = sum(counts[finding] for finding in EXCEPTION_FINDINGS)
    return dict(zip(("period_start", "period_end", "period"), span, strict=True)) | {
        "lines": exceptions + counts[Finding.CONFORMS],
        "exception_count": exceptions,
        # A tie goes to the earlier rule.
        "top_driver": max(EXCEPTION_FINDINGS, key=counts.__getitem__) if exceptions else None,
    }


def cause_history(periods: Iterable[tuple[pa.Table, pa.Table]]) -> pa.Table:
    """From each period's statements and causes, oldest first. Only the first of tied causes counts."""
    latest: dict[str, date] = {}
    firsts = [CAUSES.empty_table().select(CAUSE_COLUMNS)]
    for statements, causes in periods:
        latest |= zip(statements["merchant"].to_pylist(), statements["period_end"].to_pylist(), strict=True)
        firsts.append(causes.filter(pc.invert(causes["is_alternative"])).select(CAUSE_COLUMNS))
    shown = (
        pl.DataFrame(pa.concat_tables(firsts))
        .group_by("cause_key", "merchant")
        .agg(
            pl.col("basis", "kind", "title").first(),
            pl.col("first_captured").min(),
            first_period=pl.col("period_end").min(),
            last_period=pl.col("period_end").max(),
            statement_count=pl.col("statement_version").n_unique(),
            lines_explained=(pl.col("lines_explained") + pl.col("lines_explained_jointly")).sum(),
        )
        .with_columns(
            began=pl.col("first_period").min().over("cause_key"), merchant_count=pl.len().over("cause_key")
        )
        .sort("cause_key", "merchant")
    )
    rows = [
        row | {"is_in_latest": row["last_period"] == latest.get(row["merchant"])} for row in shown.to_dicts()
    ]
    return pa.Table.from_pylist(rows, CAUSE_HISTORY)
