"""Columns of dates and times, as the printed wall clock and its offset from UTC."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain import limits
from fx_pipeline.domain.columns import (
    MINUTE,
    Column,
    Ints,
    Mask,
    as_text,
    constant,
    dates,
    day_number,
    distinct,
    integers,
    nullable,
    present,
)
from fx_pipeline.domain.groups import least
from fx_pipeline.ingest.tabular.cells import Cells, is_text, matches, trimmed
from fx_pipeline.ingest.tabular.days import BadDay, read_days
from fx_pipeline.ingest.tabular.style import Sighting, Style
from fx_pipeline.ingest.tabular.zones import utc_offsets
from fx_pipeline.ingest.text.values import shown

SECOND, DAY = MINUTE // 60, MINUTE * 60 * 24
_FIRST, _END = (day_number(date(year, 1, 1)) * DAY for year in (limits.FIRST_YEAR, limits.LAST_YEAR + 1))
_SERIAL = r"^[2-9][0-9]{4}([.,][0-9]+)?$"
_SERIAL_ZERO = day_number(date(1899, 12, 30))
_SAMPLE = 1000
# Compact ISO 8601; Oracle's points in a time; SAS's colon before it; Unix's year after it.
_RESPELLINGS = [
    (r"^([0-9]{8})[T ]?([0-9]{2})([0-9]{2})([0-9]{2})([^0-9]|$)", r"\1 \2:\3:\4\5"),
    (r"^([^ ]*[0-9]{2}) ([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})\b", r"\1 \2:\3:\4"),
    (r"^([0-9]{2}[A-Za-z]{3}[0-9]{2,4}):", r"\1 "),
    (r"^([A-Za-z]{3} [A-Za-z]{3}) +([0-9]{1,2}) ([0-9]{2}:[0-9:]+(?: [A-Z]+)?) ([0-9]{4})$", r"\1 \2 \4 \3"),
]
_PARTS = (
    r"^(?P<day>[^:]*?)(?:(?:T|,? +|,? at )(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]{1,6})[0-9]*)?)?"
    r" ?(?:(?P<half>[AaPp])\.?[Mm]\b\.?)? ?(?P<zone>[-+A-Za-z].*)?)?$"
)


@dataclass(frozen=True)
class Moments:
    """`clock` is in microseconds from 1970 on the printed wall clock, where `is_known`."""

    clock: Ints
    is_known: Mask
    has_time: Mask
    offsets: Column | None = None

    def days(self) -> Column:
        return dates(self.clock // DAY, self.is_known)

    def as_captured(self) -> dict[str, Column]:
        offsets = constant(None, pa.int16(), len(self.clock)) if self.offsets is None else self.offsets
        return {
            "captured": nullable(self.clock, pa.timestamp("us"), self.is_known),
            "captured_has_time": pa.array(self.has_time),
            "captured_utc_offset_minutes": offsets,
        }

    def in_zones(self, zones: Cells, style: Style) -> "Moments":
        """With the zones of another column, for times that do not print their own."""
        offsets = utc_offsets(zones.only(self.has_time), self.clock, style)
        return replace(self, offsets=offsets if self.offsets is None else pc.coalesce(self.offsets, offsets))


def read_moments(
    columns: Mapping[str, Cells], style: Style, zoned: str = "", open_ended: Collection[str] = ()
) -> dict[str, Moments]:
    """Zones are read in the column `zoned` alone. The others keep the day that they print.

    In `open_ended` columns, a day such as 9999-12-31 stands for the nearest within the limits.
    """
    moments = {
        name: quick for name, cells in columns.items() if (quick := _typed(cells, style) or _iso(cells))
    }
    parts = {name: _parts(cells) for name, cells in columns.items() if name not in moments}
    spellings = {name: distinct(each["day"]) for name, each in parts.items()}
    sightings = style.weigh("day", _first_cells(columns, spellings))
    try:
        days = read_days(sightings, style)
    except BadDay as error:
        sightings[error.spelling].cell.refuse(0, str(error))
    for name, (values, codes) in spellings.items():
        numbers = np.array([*(day_number(days[text]) for text in values.to_pylist()), 0])
        moments[name] = _spelled(columns[name], parts[name], numbers[codes], style, name == zoned)
    for name in moments.keys() & open_ended:
        moments[name] = replace(moments[name], clock=moments[name].clock.clip(_FIRST, _END - 1))
    for name, read in moments.items():
        is_outside = read.is_known & ((read.clock < _FIRST) | (read.clock >= _END))
        columns[name].refuse_any(
            is_outside, f"is outside the years {limits.FIRST_YEAR} to {limits.LAST_YEAR}"
        )
    return moments


def _first_cells(
    columns: Mapping[str, Cells], spellings: Mapping[str, tuple[Column, Ints]]
) -> dict[str, Sighting]:
    found: dict[str, Sighting] = {}
    for name, (values, codes) in spellings.items():
        firsts = columns[name].take(least(np.arange(len(codes)), codes, len(values) + 1)[:-1])
        for place, text in enumerate(values.to_pylist()):
            found.setdefault(text, Sighting(firsts.at(place)))
    return found


def _typed(cells: Cells, style: Style) -> Moments | None:
    values, is_known = cells.values, present(cells.values)
    if pa.types.is_date(values.type):
        return Moments(integers(values).clip(-1, _END // DAY) * DAY, is_known, np.zeros_like(is_known))
    if not pa.types.is_timestamp(values.type):
        return None
    if values.type.tz:
        clock = integers(pc.local_timestamp(values))
        offsets = pa.array((clock - integers(values)) // MINUTE, pa.int16(), mask=~is_known)
        return Moments(clock, is_known, is_known, offsets)
    # pandas has no type for dates: it holds them as midnights, which must not decide a cut-off.
    clock = integers(values)
    return Moments(clock, is_known, is_known & style.anywhere("times in", cells, bool((clock % DAY).any())))


def _iso(cells: Cells) -> Moments | None:
    """The quick way, for ISO 8601 with no zone."""
    if is_text(cells.values):
        firsts, places = cells.condensed() if pa.types.is_dictionary(cells.values.type) else (cells, None)
        text = as_text(firsts.computed())
        with suppress(pa.ArrowInvalid):
            # Arrow is slow to fail, since it goes on to the end of the column.
            text[:100].cast(pa.timestamp("us"))
            read = text.cast(pa.timestamp("us")), pc.binary_length(text)
            clock, lengths = (integers(each if places is None else each.take(places)) for each in read)
            return Moments(clock, present(cells.values), lengths > len("2026-03-31"))
    return None


def _parts(cells: Cells) -> dict[str, Column]:
    text = pc.utf8_normalize(cells.filled(), "NFKC")
    for pattern, replacement in _RESPELLINGS:
        if matches(text[:_SAMPLE], pattern).any():
            text = pc.replace_substring_regex(text, pattern, replacement)
    found = pc.extract_regex(text, _PARTS)
    cells.refuse_any(
        present(text) & ~present(found), "is not a date and time; write it like 2026-03-31 17:45:00"
    )
    parts = {field.name: trimmed(pc.struct_field(found, field.name)) for field in found.type}
    cells.refuse_any(present(text) & ~present(parts["day"]), "has no date")
    is_serial = matches(text, _SERIAL)
    parts["serial"] = pc.replace_substring(pc.if_else(is_serial, text, None), ",", ".").cast(pa.float64())
    parts["day"] = pc.utf8_lower(pc.if_else(is_serial, None, parts["day"]))
    return parts


def _spelled(cells: Cells, parts: Mapping[str, Column], days: Ints, style: Style, is_zoned: bool) -> Moments:
    hour, minute, second = (integers(parts[name]) for name in ("hour", "minute", "second"))
    has_half = present(parts["half"])
    cells.refuse_any(
        (hour > np.where(has_half, 12, 23)) | (minute > 59) | (second > 59), "is an impossible time"
    )
    hour = np.where(has_half, hour % 12 + 12 * matches(parts["half"], "[Pp]"), hour)
    clock = days * DAY + (hour * 60 + minute) * MINUTE + second * SECOND
    clock += integers(pc.utf8_rpad(parts["fraction"], 6, "0"))
    has_time, is_serial = present(parts["hour"]), present(parts["serial"])
    if is_serial.any():
        style.remark(f"Column {shown(cells.name)} was read as spreadsheet day numbers, counted from 1900.")
        seconds = np.rint(np.asarray(parts["serial"].fill_null(0)) * (DAY // SECOND)).astype(np.int64)
        clock = np.where(is_serial, seconds * SECOND + _SERIAL_ZERO * DAY, clock)
        has_time = has_time | (
            is_serial & style.anywhere("times in", cells, bool((clock[is_serial] % DAY).any()))
        )
    offsets = utc_offsets(Cells(cells.name, parts["zone"], cells.rows), clock, style) if is_zoned else None
    return Moments(clock, present(parts["day"]) | is_serial, has_time, offsets)
