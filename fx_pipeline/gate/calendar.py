"""FX-4: which day's reference rate a line takes."""

from collections.abc import Collection, Mapping
from datetime import date, time, timedelta
from typing import Any

from fx_pipeline.gate.records import Line

SATURDAY = 5


def contract_rate_date(
    line: Line, term: Mapping[str, Any], closed_days: Collection[date] | None
) -> date | None:
    """None when the anchor date or the calendar is missing, or a missing time of day would matter."""
    day = line.captured.date() if term["anchor"] == "capture" else line.settles
    if day is None or closed_days is None:
        return None
    times = [line.captured.time()] if line.has_time else [time.min, time.max]
    possible = {_rate_date(day, at, term, closed_days) for at in times}
    return possible.pop() if len(possible) == 1 else None


def _rate_date(day: date, captured: time, term: Mapping[str, Any], closed_days: Collection[date]) -> date:
    if _past_cutoff(captured, term):
        return _count_business_days(day, 1, closed_days)
    if term["offset"] or _is_business_day(day, closed_days):
        return _count_business_days(day, term["offset"], closed_days)
    return _count_business_days(day, -1 if term.get("closed_day") == "previous" else 1, closed_days)


def _past_cutoff(captured: time, term: Mapping[str, Any]) -> bool:
    if term.get("cutoff") is None:
        return False
    cutoff = time.fromisoformat(term["cutoff"])
    return captured >= cutoff if term["cutoff_inclusive"] else captured > cutoff


def _is_business_day(day: date, closed_days: Collection[date]) -> bool:
    return day.weekday() < SATURDAY and day not in closed_days


def _count_business_days(day: date, count: int, closed_days: Collection[date]) -> date:
    """The nth Business Day strictly after `day`, or strictly before it for a negative count."""
    step = timedelta(days=1 if count > 0 else -1)
    for _ in range(abs(count)):
        day += step
        while not _is_business_day(day, closed_days):
            day += step
    return day
