"""The tables that span all periods. Each is folded afresh, so a restated period needs no special care."""

from collections.abc import Iterator
from dataclasses import astuple
from datetime import date
from fractions import Fraction
from itertools import compress

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis import drifts, history
from fx_pipeline.analysis.drift_status import KEY, Key, drifting, has_drift, with_drifts
from fx_pipeline.domain.columns import BATCH_LINES, digest, flags
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS
from fx_pipeline.domain.schemas import CAUSES, STATEMENT_COLUMNS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.versions import RESULTS_VERSION
from fx_pipeline.store.files import reading_each
from fx_pipeline.store.tables import PeriodTables, Stamp

HISTORY_TABLES = ("escalations", "cause_history", "markups")


def escalation_settings(settings: Settings) -> str:
    return digest({name: value for name, value in settings if name.startswith("escalation_")})


def is_history_stale(tables: PeriodTables, settings: Settings) -> bool:
    stamp = _stamp(tables, settings)
    return stamp.is_provisional or any(tables.stamp(name, None) != stamp for name in HISTORY_TABLES)


def write_escalations(tables: PeriodTables, settings: Settings) -> pa.Table:
    stamp = _stamp(tables, settings)
    sums = _gross_sums(tables) if settings.escalation_min_sum else ()
    table = history.escalations(_finding_counts(tables), settings, sums)
    tables.write("escalations", None, stamp, table)
    return table


def write_cause_history(tables: PeriodTables, settings: Settings) -> pa.Table:
    stamp = _stamp(tables, settings)
    stamps = tables.stamps(("statements", "causes"))

    def read(day: date) -> tuple[pa.Table, pa.Table]:
        causes = stamps.get(("causes", day))
        has_causes = causes and causes.fingerprint == stamps["statements", day].fingerprint
        return (
            tables.read("statements", day, ["merchant", "period_end"]),
            tables.read("causes", day, history.CAUSE_COLUMNS) if has_causes else CAUSES.empty_table(),
        )

    days = [day for name, day in stamps if name == "statements"]
    table = history.cause_history(reading_each(tables.root, read, days))
    tables.write("cause_history", None, stamp, table)
    return table


def write_markups(tables: PeriodTables, settings: Settings) -> tuple[pa.Table, list[str]]:
    """Also gives what changed in statements that a drift has reached or left. No line is judged again."""
    stamp, stamps = _stamp(tables, settings), tables.stamps(("statements", "daily_markups"))
    days = [day for name, day in stamps if name == "statements" and ("daily_markups", day) in stamps]
    daily = reading_each(
        tables.root, lambda day: tables.read("daily_markups", day, drifts.READ_COLUMNS), days
    )
    table = drifts.markups(daily, settings)
    keys = drifting(table)

    def is_outdated(day: date) -> bool:
        own = tables.read("statements", day, [*KEY, "has_drift"] if keys else ["has_drift"])
        return bool(flags(own["has_drift"]).tolist() != has_drift(own, keys))

    outdated = list(compress(days, reading_each(tables.root, is_outdated, days)))
    changes = [text for day in outdated for text in _mark(tables, day, keys)]
    # Last, so that a fold which stops short is still stale.
    tables.write("markups", None, stamp, table)
    return table, changes


def known_drifts(tables: PeriodTables, day: date) -> set[Key]:
    """The period's statements that had a drift at the last fold."""
    if not tables.stamp("markups", None):
        return set()
    return drifting(tables.read("markups", None, ["merchant", "settlement_currency", "statements"]), day)


def _mark(tables: PeriodTables, day: date, keys: set[Key]) -> list[str]:
    stamp, before = tables.stamp("statements", day), tables.read("statements", day)
    after = with_drifts(before, keys)
    # A run that has just remade the period wins, and leaves this fold stale.
    if not stamp or stamp != tables.stamp("statements", day):
        return []
    tables.write("statements", day, stamp, after)
    rows = zip(
        before["status"].to_pylist(), after.select([*KEY, "status", "has_drift"]).to_pylist(), strict=True
    )
    return [
        f"{row['statement']} ({row['merchant']}, {row['settlement_currency']}) is {row['status']}: "
        f"the merchant's lines {'now' if row['has_drift'] else 'no longer'} show a drift"
        for was, row in rows
        if was != row["status"]
    ]


def _finding_counts(tables: PeriodTables) -> Iterator[pa.Table]:
    days = (day for _, day in tables.stamps(["finding_counts"]))
    return reading_each(tables.root, lambda day: tables.read("finding_counts", day), days)


def _gross_sums(tables: PeriodTables) -> Iterator[Record]:
    """Over- and under-settlement do not cancel."""
    columns = [
        *STATEMENT_COLUMNS,
        "exception_count",
        "minor_units",
        "over_settled_minor",
        "under_settled_minor",
    ]
    lacks_impact = pc.field("impact_minor").is_null() & pc.field("finding").isin(EXCEPTION_FINDINGS)
    for _, day in tables.stamps(["finding_counts"]):
        if not (rows := tables.read("statements", day, columns).filter(pc.field("exception_count") > 0)):
            continue
        impacts = tables.batches(
            "impacts", day, BATCH_LINES, ["statement_version", "finding", "impact_minor"]
        )
        unknown = {
            each for lines in impacts for each in lines.filter(lacks_impact)["statement_version"].to_pylist()
        }
        for row in rows.to_pylist():
            gross = Fraction(
                int(row["over_settled_minor"]) - int(row["under_settled_minor"]), 10 ** row["minor_units"]
            )
            yield row | {"gross": None if row["statement_version"] in unknown else gross}


def _stamp(tables: PeriodTables, settings: Settings) -> Stamp:
    """Taken before the tables are read, so that a period which changes meanwhile leaves the fold stale."""
    found = tables.stamps(("finding_counts", "statements", "causes", "daily_markups"))
    stamps = [(f"{name}/{day}", stamp) for (name, day), stamp in found.items()]
    made_from = [(name, astuple(stamp)) for name, stamp in stamps]
    return Stamp(
        digest([made_from, escalation_settings(settings), RESULTS_VERSION]),
        is_provisional=any(stamp.is_provisional for _, stamp in stamps),
    )
