"""The tables that span all periods. Each is folded afresh, so a restated period needs no special care."""

from collections.abc import Iterator
from dataclasses import astuple

import pyarrow as pa

from fx_pipeline.analysis import history
from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.schemas import CAUSES
from fx_pipeline.domain.settings import Settings
from fx_pipeline.pipeline.code_version import code_version
from fx_pipeline.pipeline.period_causes import count_findings
from fx_pipeline.store.tables import PeriodTables, Stamp

HISTORY_TABLES = ("escalations", "cause_history")


def escalation_settings(settings: Settings) -> str:
    return digest({name: value for name, value in settings if name.startswith("escalation_")})


def is_history_stale(tables: PeriodTables, settings: Settings) -> bool:
    stamp = _stamp(tables, settings)
    return stamp.is_provisional or any(tables.stamp(name, None) != stamp for name in HISTORY_TABLES)


def write_escalations(tables: PeriodTables, settings: Settings) -> pa.Table:
    stamp = _stamp(tables, settings)
    table = history.escalations(_finding_counts(tables), settings)
    tables.write("escalations", None, stamp, table)
    return table


def write_cause_history(tables: PeriodTables, settings: Settings) -> pa.Table:
    stamp = _stamp(tables, settings)
    table = history.cause_history(
        (
            tables.read("statements", day, ["merchant", "period_end"]),
            tables.read("causes", day, history.CAUSE_COLUMNS)
            if (causes := tables.stamp("causes", day)) and causes.fingerprint == statements.fingerprint
            else CAUSES.empty_table(),
        )
        for day in tables.periods("statements")
        if (statements := tables.stamp("statements", day))
    )
    tables.write("cause_history", None, stamp, table)
    return table


def _finding_counts(tables: PeriodTables) -> Iterator[pa.Table]:
    """A period that an earlier release stored, or whose run stopped short, is counted from its impacts."""
    for day in tables.periods("statements"):
        if (stamp := tables.stamp("impacts", day)) and stamp == tables.stamp("finding_counts", day):
            yield tables.read("finding_counts", day)
        elif stamp:
            yield count_findings(tables, day)


def _stamp(tables: PeriodTables, settings: Settings) -> Stamp:
    """Taken before the tables are read, so that a period which changes meanwhile leaves the fold stale."""
    found = tables.stamps(("impacts", "statements", "causes"))
    stamps = [(f"{name}/{day}", stamp) for (name, day), stamp in found.items()]
    made_from = [(name, astuple(stamp)) for name, stamp in stamps]
    return Stamp(
        digest([made_from, escalation_settings(settings), code_version()]),
        is_provisional=any(stamp.is_provisional for _, stamp in stamps),
    )
