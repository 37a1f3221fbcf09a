"""FX-4: which day's reference rate a line takes."""

from collections.abc import Mapping
from datetime import date, time, timedelta
from typing import Any

from fx_pipeline.gate.records import Line

SATURDAY = 5


def contract_rate_date(line: Line, term: Mapping[str, Any], closed_days: frozenset[date]) -> date:
    day = line.captured.date() if term["anchor"] == "capture" else line.settles
    if _past_cutoff(line.captured.time(), term):
        return _count_business_days(day, 1, closed_days)
    if term["offset"] or _is_business_day(day, closed_days):
        return _count_business_days(day, term["offset"], closed_days)
    return _count_business_days(day, -1 if term.get("closed_day") == "previous" else 1, closed_days)


def _past_cutoff(captured: time, term: Mapping[str, Any]) -> bool:
    if term.get("cutoff") is None:
        return False
    cutoff = time.fromisoformat(term["cutoff"])
    return captured >= cutoff if term["cutoff_inclusive"] else captured > cutoff


def _is_business_day(day: date, closed_days: frozenset[date]) -> bool:
    return day.weekday() < SATURDAY and day not in closed_days


def _count_business_days(day: date, count: int, closed_days: frozenset[date]) -> date:
    """The nth Business Day strictly after `day`, or strictly before it for a negative count."""
    step = timedelta(days=1 if count > 0 else -1)
    for _ in range(abs(count)):
        day += step
        while not _is_business_day(day, closed_days):
            day += step
    return day
