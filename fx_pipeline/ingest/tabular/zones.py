"""Printed time zones as minutes east of UTC."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import MINUTE, Column, Ints, distinct, integers
from fx_pipeline.domain.inputs import ZONE_QUESTION
from fx_pipeline.domain.settings import how_to_set
from fx_pipeline.ingest.tabular.cells import Cells
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.text.values import shown

MAX_ZONES = 200
_UNKNOWN = -(2**15)
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?(?: ?\[.*\]| [A-Z]+)?")
# Each of these is in everyday use for more than one offset, so a meaning is only suggested.
_EXAMPLES = {"CST": "-06:00", "IST": "+05:30", "AST": "-04:00", "GST": "+04:00", "AMT": "-04:00"}
_ABBREVIATIONS = {
    name: minutes
    for minutes, names in {
        -600: "HST",
        -540: "AKST",
        -480: "AKDT PST",
        -420: "MST PDT",
        -360: "MDT",
        -300: "CDT COT EST PET",
        -240: "CLT EDT",
        -210: "NST",
        -180: "ADT ART BRT CLST UYT",
        -150: "NDT",
        -120: "BRST",
        0: "GMT UT UTC WET Z",
        60: "BST CET MEZ WAT WEST",
        120: "CAT CEST EET MESZ SAST",
        180: "EAT EEST IDT MSK TRT",
        300: "PKT",
        420: "ICT WIB",
        480: "AWST HKT MYT PHT SGT",
        540: "JST KST",
        570: "ACST",
        600: "AEST",
        630: "ACDT",
        660: "AEDT",
        720: "NZST",
        780: "NZDT",
    }.items()
    for name in names.split()
}


def utc_offsets(zones: Cells, clock: Ints, style: Style) -> Column:
    """Null where no zone is printed; null, with a question, where the zone has no single meaning."""
    names, codes = distinct(zones.labels())
    offsets = np.full(len(clock), _UNKNOWN, np.int16)
    zones.refuse_any(codes >= MAX_ZONES, f"is past the limit of {MAX_ZONES} time zones in a file")
    for code, name in enumerate(names.to_pylist()):
        places = np.flatnonzero(codes == code)
        offsets[places] = _offsets(style.settings.time_zones.get(name.upper(), name), clock[places])
        if len(unknown := places[offsets[places] == _UNKNOWN]):
            advice = how_to_set("time_zones", f"'{name[:40]}={_EXAMPLES.get(name.upper(), '+08:00')}'")
            style.questions.append(
                f"{ZONE_QUESTION} {shown(name)} in row {zones.rows[unknown[0]]}? "
                f"It has no single meaning, so its times were taken as printed; {advice}."
            )
    return pa.array(offsets, mask=offsets == _UNKNOWN)


def _offsets(zone: str, clock: Ints) -> Ints | int:
    if zone.upper() in _ABBREVIATIONS:
        return _ABBREVIATIONS[zone.upper()]
    if match := _OFFSET.fullmatch(zone.upper()):
        return int(match[1] + "1") * (int(match[2]) * 60 + int(match[3] or 0))
    with suppress(pa.ArrowInvalid):
        if "/" in zone:
            local = pa.array(clock, pa.timestamp("us"))
            early, late = (
                integers(pc.assume_timezone(local, zone, ambiguous=side, nonexistent=side))
                for side in ("earliest", "latest")
            )
            # They differ in the hour that a clock change repeats or skips.
            return np.where(early == late, (clock - early) // MINUTE, _UNKNOWN)
    return _UNKNOWN
