"""Business Days."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.inputs import Reference
from fx_pipeline.domain.schemas import CALENDAR_DAYS, TEXTS
from fx_pipeline.rulebook.cases import Coded

_SATURDAY = 5


@dataclass(frozen=True, eq=False)
class Calendar:
    name: str | None
    """None for a statement's own."""
    closed_days: Collection[date] | None
    """None when the calendar is unknown or damaged."""
    looked_at: set[date] = field(default_factory=set)

    def is_open(self, day: date) -> bool:
        """Saturdays, Sundays and listed closed days are not Business Days."""
        self.looked_at.add(day)
        return day.weekday() < _SATURDAY and day not in (self.closed_days or ())

    def step(self, day: date, steps: int) -> date:
        """The nth Business Day strictly after a day, or before it for a negative n."""
        way = 1 if steps > 0 else -1
        while steps:
            day += timedelta(way)
            steps -= way * self.is_open(day)
        return day

    def open_days(self, first: date, last: date) -> tuple[date, ...]:
        return tuple(filter(self.is_open, (first + timedelta(n) for n in range((last - first).days + 1))))

    def roll_back(self, day: date) -> date:
        return day if self.is_open(day) else self.step(day, -1)


class Calendars:
    def __init__(self, corpus: pa.Table, reference: Reference) -> None:
        self._reference = reference
        self._named: dict[str, Calendar] = {}
        # As one text each, since most statements list the same days.
        own = Coded.of(pc.binary_join(corpus["closed_days"].cast(TEXTS), " "))
        self.own = own.map(lambda days: Calendar(None, set(map(date.fromisoformat, (days or "").split()))))
        """A row for each statement."""

    def named(self, name: str) -> Calendar:
        if name not in self._named:
            self._named.setdefault(name, Calendar(name, self._reference.closed_days(name)))
        return self._named[name]

    def days_used(self) -> pa.Table:
        """Every day of a shared calendar on which a result so far depends."""
        rows = [
            {"calendar": name, "date": day}
            for name, calendar in sorted(self._named.items())
            for day in sorted(calendar.looked_at)
        ]
        return listed_days(pa.Table.from_pylist(rows, CALENDAR_DAYS), self._reference)


def listed_days(days: pa.Table, reference: Reference) -> pa.Table:
    """What the calendars say now of these calendars' days."""
    rows = days.to_pylist()
    for row in rows:
        closed_days = reference.closed_days(row["calendar"])
        row["listed_closed"] = None if closed_days is None else row["date"] in closed_days
    return pa.Table.from_pylist(rows, CALENDAR_DAYS)
