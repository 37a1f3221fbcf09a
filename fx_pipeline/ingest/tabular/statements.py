"""Makes statements of a table's typed rows."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import (
    ABSENT,
    Column,
    Ints,
    Mask,
    day_of,
    integers,
    present,
    table_of,
)
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Parsed, Source
from fx_pipeline.domain.schemas import CORPUS, LINES
from fx_pipeline.domain.settings import how_to_set
from fx_pipeline.ingest.tabular.cells import relabelled, repeated
from fx_pipeline.ingest.tabular.currencies import minor_units
from fx_pipeline.ingest.tabular.decimals import signs
from fx_pipeline.ingest.tabular.groups import group_codes, least, most
from fx_pipeline.ingest.tabular.moments import DAY
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.skipping import same_currency, skipped_rows
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.versions import statement_versions

_KEY = ("merchant", "statement", "settlement_currency")
_DATED = re.compile(r"(19|20)[0-9]{2}[-_. ]?(0[1-9]|1[0-2])[-_. ]?(0[1-9]|[12][0-9]|3[01])")


def make_statements(report: Report, source: Source, stem: str, style: Style) -> Parsed:
    """`stem` names the statements that the table does not name."""
    is_payment = report.is_payment
    is_same = is_payment & same_currency(report.values)
    owners, founders, is_founding = _owners(report)
    heads = _heads(report, owners, founders, is_founding, stem, style)
    skipped, questions = skipped_rows(report, is_same, owners, [head["minor_units"] for head in heads])

    grid, values = report.grid, dict(report.values)
    if not (is_line := is_payment & ~is_same).all():
        places = np.flatnonzero(is_line)
        grid, owners = grid.take(places), owners[places]
        values = {name: column.take(places) for name, column in values.items()}
    _check_rates(values, grid.rows)
    bounds = np.append(0, np.cumsum(np.bincount(owners, minlength=len(heads))))
    values["line"], order = _numbered(values.get("line"), owners, bounds, grid.rows)
    identities = [[head, len(asked)] for head, asked in zip(heads, questions, strict=True)]
    # These two take most of the time on a large file, and both work outside Python's lock.
    with ThreadPoolExecutor(1) as pool:
        source_text = pool.submit(grid.source_text)
        versions = statement_versions(identities, values, order, bounds)

    shared = {"format": report.format, "source_file": source.name, "source_sha256": source.sha256}
    rows = [head | shared | {"notes": [], "remarks": style.remarks} for head in heads]
    for place, row in enumerate(rows):
        row["statement_version"] = versions[place]
        row["line_count"] = bounds[place + 1] - bounds[place]
        row["skipped"] = skipped[place]
        row["questions"] = style.questions + questions[place]
    corpus = pa.Table.from_pylist(rows, CORPUS)
    for name in (*_KEY, "statement_version"):
        values[name] = relabelled(owners, corpus[name].to_pylist())
    values |= {
        "period_end": corpus["period_end"].take(owners),
        "source_file": repeated(source.name, len(owners)),
        "source_sha256": repeated(source.sha256, len(owners)),
        "source_row": pa.array(grid.rows),
        "source_text": source_text.result(),
    }
    return Parsed(corpus, table_of(LINES, values, len(owners)))


def _owners(report: Report) -> tuple[Ints, Ints, Mask]:
    """Each row's statement, each statement's first row, and the rows that give statements their dates.

    Payments make statements. A fee or payout whose key no payment shares joins its merchant's first.
    A report with no payments at all makes one for each merchant.
    """
    values, is_founding = report.values, report.is_payment
    groups, count = group_codes([values[name] for name in _KEY if name in values])
    if not is_founding.any():
        groups, count = group_codes([values["merchant"]])
        is_founding = (
            present(values["merchant"]) & present(values["settlement_currency"]) & present(values["captured"])
        )
    if not is_founding.any():
        raise BadInput("the table has no settlement lines", report.grid.header_row)
    places = np.flatnonzero(is_founding)
    firsts = least(places, groups[places], count)
    founders = np.sort(firsts[firsts < len(groups)])
    statement_of = np.full(count, ABSENT, np.int32)
    statement_of[groups[founders]] = np.arange(len(founders))
    owners = statement_of[groups]
    if (is_stray := owners == ABSENT).any():
        merchants, count = group_codes([values["merchant"]])
        homes = least(np.arange(len(founders)), merchants[founders], count)
        owners[is_stray] = np.where(homes < len(founders), homes, 0)[merchants[is_stray]]
    return owners, founders, is_founding


def _heads(
    report: Report, owners: Ints, founders: Ints, is_founding: Mask, stem: str, style: Style
) -> list[dict[str, Any]]:
    values, count = report.values, len(founders)
    captured = integers(values["captured"]) // DAY
    ends = most(np.where(is_founding, captured, ABSENT), owners, count)
    for name in ("settles", "period_end"):
        if name in values:
            last = most(np.where(is_founding, integers(values[name], ABSENT), ABSENT), owners, count)
            ends = np.where(last == ABSENT, ends, last)
    if "period_end" in values:
        _check_one_period(values["period_end"], ends[owners], report.grid.rows)
    starts = least(captured[is_founding], owners[is_founding], count)
    names = [name for name in (*_KEY, "merchant_name") if name in values]
    heads = pa.table({name: values[name].take(founders) for name in names}).to_pylist()
    for head, start, end, row in zip(heads, starts, ends, report.grid.rows[founders].tolist(), strict=True):
        # A nightly export keeps its name, and tonight's must not pass for a restatement of last night's.
        head["statement"] = head.get("statement") or (
            stem if _DATED.search(stem) else f"{stem}@{day_of(start)}"
        )
        head["merchant_name"] = head.get("merchant_name")
        head["period_end"] = day_of(end)
        head["minor_units"] = _minor_units(head["settlement_currency"], report, style, row)
    return [dict(sorted(head.items())) for head in heads]


def _minor_units(code: str, report: Report, style: Style, row: int) -> int:
    units = {**report.minor_units, **style.settings.minor_units}.get(code, minor_units(code))
    if units is None:
        advice = how_to_set("minor_units", f"{code}=2")
        raise BadInput(f"ISO 4217 gives no minor unit for the settlement currency {code}; {advice}", row)
    return units


def _check_one_period(printed: Column, ends: Ints, rows: Ints) -> None:
    if (differs := present(printed) & (integers(printed) != ends)).any():
        place = int(differs.argmax())
        cause = f"period_end is {printed[place]} here and {day_of(ends[place])} elsewhere in its statement"
        raise BadInput(f"{cause}; give each period its own id in a statement column", int(rows[place]))


def _check_rates(values: Mapping[str, Column], rows: Ints) -> None:
    for name in ("rate", "all_in_rate"):
        if name in values and (is_bad := present(values[name]) & (signs(values[name]) <= 0)).any():
            place = int(is_bad.argmax())
            raise BadInput(f"the rate {values[name][place].as_py():f} is not above zero", int(rows[place]))


def _numbered(printed: Column | None, owners: Ints, bounds: Ints, rows: Ints) -> tuple[Column, Ints | None]:
    """Each line's number, and the order that sorts lines by statement and number if they are not."""
    # NumPy sorts 16-bit keys by radix, in linear time.
    order = np.argsort(owners.astype(np.min_scalar_type(len(bounds))), kind="stable")
    if printed is None:
        numbers = np.empty(len(owners), np.int64)
        numbers[order] = np.arange(len(owners)) - np.repeat(bounds[:-1], np.diff(bounds)) + 1
    else:
        numbers = integers(printed)
        is_within = np.diff(owners[order]) == 0
        if (is_within & (np.diff(numbers[order]) <= 0)).any():
            order = np.lexsort((numbers, owners))
            if (is_twin := is_within & (np.diff(numbers[order]) == 0)).any():
                first, second = order[is_twin.argmax() :][:2]
                cause = f"line {numbers[first]} of this statement is also in row {rows[first]}"
                raise BadInput(cause, int(rows[second]))
    return pa.array(numbers), None if (np.diff(order) == 1).all() else order
