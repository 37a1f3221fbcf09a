"""Which periods need a run. The schedule, the sensors and `run` all ask here."""

from datetime import date

from fx_pipeline.domain.schemas import TABLES
from fx_pipeline.pipeline.catalog.snapshot import Snapshot
from fx_pipeline.pipeline.period_causes import nearby_rates_digest
from fx_pipeline.pipeline.periods import reference_digest
from fx_pipeline.rulebook.calendars import listed_days
from fx_pipeline.rulebook.sheets import listed_rates
from fx_pipeline.store.tables import PeriodTables

_MADE_BEFORE_JUDGING = ("corpus", "lines", "readings", "labels")


def known_periods(snapshot: Snapshot, tables: PeriodTables) -> list[date]:
    """Those with statements now, and those that had some, whose tables may need emptying."""
    periods = {*snapshot.periods, *tables.periods("corpus"), *tables.periods("statements")}
    return sorted(day for day in periods if snapshot.settings.first_day <= day <= snapshot.settings.last_day)


def stale_periods(snapshot: Snapshot, tables: PeriodTables) -> list[date]:
    return [day for day in known_periods(snapshot, tables) if is_stale(day, snapshot, tables)]


def is_stale(day: date, snapshot: Snapshot, tables: PeriodTables) -> bool:
    fingerprint = snapshot.fingerprint(day)
    references, nearby = set(), ""
    for name in TABLES:
        stamp = tables.stamp(name, day)
        if not stamp or stamp.fingerprint != fingerprint or stamp.is_provisional:
            return True
        if name == "causes":
            nearby = stamp.reference
        elif name not in _MADE_BEFORE_JUDGING:
            references.add(stamp.reference)
    if references == {""}:
        return False
    if nearby and nearby != nearby_rates_digest(tables, day, snapshot.reference):
        return True
    # Which rates and days matter is known only from judging, so look the same ones up again.
    rates = listed_rates(tables.read("rates", day), snapshot.reference)
    days = listed_days(tables.read("calendar_days", day), snapshot.reference)
    return references != {reference_digest(rates, days)}
