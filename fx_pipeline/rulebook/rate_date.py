"""FX-4: which day's rate the contract gives each line."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import ABSENT, MINUTE, Ints, Mask, distinct, flags, integers, present
from fx_pipeline.domain.terms import RateDateTerms
from fx_pipeline.rulebook.calendars import Calendars
from fx_pipeline.rulebook.integers import divide
from fx_pipeline.rulebook.keys import for_each_case
from fx_pipeline.rulebook.term_book import TermBook

DAY = 24 * 60 * MINUTE
"""Moments are microseconds on a wall clock."""


@dataclass(frozen=True)
class RateDate:
    day: Ints
    lacks_settlement_date: Mask
    lacks_capture_time: Mask


class RateDates:
    def __init__(self, book: TermBook[RateDateTerms], calendars: Calendars) -> None:
        self._calendars = calendars
        self._zones = sorted({terms.time_zone for terms in book.terms if terms.time_zone})
        self._zone = book.each(
            lambda terms: self._zones.index(terms.time_zone) if terms.time_zone else ABSENT, ABSENT
        )
        self._is_from_settlement = book.each(lambda terms: terms.anchor == "settlement").astype(bool)
        # Many clauses differ only in their cut-off, and so count days in the same way.
        ways = {(0, 0): 0}
        self._way = book.each(
            lambda terms: ways.setdefault(
                (terms.offset, -1 if terms.closed_day == "previous" else 1), len(ways)
            )
        )
        self._offset, self._roll = np.array(list(ways)).T
        self._late_from = book.each(_first_late_moment, DAY)

    def contract_clock(self, lines: pa.Table, term: Ints) -> Ints:
        """A capture with a zone is moved to the contract's zone. Any other keeps its printed wall clock."""
        printed = integers(lines["captured"])
        if not self._zones:
            return printed
        offset = lines["captured_utc_offset_minutes"]
        utc = printed - integers(offset) * MINUTE
        zone = np.where(present(offset) & flags(lines["captured_has_time"]), self._zone[term], ABSENT)
        moment = printed.copy()
        for number, name in enumerate(self._zones):
            rows = zone == number
            moment[rows] = utc[rows] + _utc_offsets(utc[rows], ZoneInfo(name))
        return moment

    def of(self, lines: pa.Table, captured: Ints, term: Ints, calendar: Ints) -> RateDate:
        captured_day, time_of_day = divide(captured, np.array([DAY]))
        is_from_settlement = self._is_from_settlement.take(term)
        has_anchor = ~is_from_settlement | present(lines["settles"])
        anchor = np.where(is_from_settlement & has_anchor, integers(lines["settles"]), captured_day)

        way, late_from = self._way.take(term), self._late_from.take(term)
        lacks_time = ~flags(lines["captured_has_time"]) & (late_from > 0) & (late_from < DAY)
        rows = np.flatnonzero(lacks_time)
        lacks_time[rows] = self._on_time_steps(calendar[rows], anchor[rows], way[rows]) != 1
        return RateDate(
            day=for_each_case(self._day, calendar, anchor, way, time_of_day >= late_from),
            lacks_settlement_date=~has_anchor,
            lacks_capture_time=lacks_time,
        )

    def _day(self, calendar: Ints, anchor: Ints, way: Ints, is_late: Ints) -> Ints:
        # Past the cut-off, a capture takes the first Business Day after its date, closed or not.
        return self._calendars.step(
            calendar, anchor, np.where(is_late, 1, self._on_time_steps(calendar, anchor, way))
        )

    def _on_time_steps(self, calendar: Ints, anchor: Ints, way: Ints) -> Ints:
        offset, roll = self._offset[way], self._roll[way] * ~self._calendars.is_open(calendar, anchor)
        return np.asarray(np.where(offset != 0, offset, roll))


def _utc_offsets(utc: Ints, zone: ZoneInfo) -> Ints:
    """Asked once for each quarter of an hour. Arrow's own conversion forgets daylight saving after 2037."""
    quarters, quarter = distinct(pa.array(utc // (15 * MINUTE)))
    offsets = (datetime.fromtimestamp(each * 15 * 60, zone).utcoffset() for each in quarters.to_pylist())
    return np.array([(each or timedelta()) // timedelta(microseconds=1) for each in offsets], np.int64)[
        quarter
    ]


def _first_late_moment(terms: RateDateTerms) -> int:
    """ "At or after 17:00" includes 17:00:00; "after 17:00" does not."""
    if terms.cutoff is None:
        return DAY
    return _since_midnight(terms.cutoff) + (0 if terms.cutoff_inclusive else 1)


def _since_midnight(at: time) -> int:
    return (at.hour * 60 + at.minute) * MINUTE + at.second * 10**6
