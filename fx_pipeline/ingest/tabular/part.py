"""What one part of a table holds of each statement, worked out without sight of the other parts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.batches import stable_order
from fx_pipeline.domain.columns import ABSENT, Column, Ints, Mask, integers, present, whole
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.groups import group_codes, least, most
from fx_pipeline.domain.settings import how_to_set
from fx_pipeline.ingest.tabular.currencies import minor_units
from fx_pipeline.ingest.tabular.decimals import signs
from fx_pipeline.ingest.tabular.moments import DAY
from fx_pipeline.ingest.tabular.packing import packed
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.tabular.skipping import Key, Skipped, same_currency, skipped_rows
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.versions import CONTENT

KEY = ("merchant", "statement", "settlement_currency")
ROW_BITS = 32


@dataclass(frozen=True)
class Part:
    """Statements are numbered within the part, by first appearance."""

    report: Report
    heads: dict[str, list[Any]]
    """Each statement's key, merchant's name and minor units."""
    earliest: Ints
    """For each statement: its first capture day, and its least period_end with that row in the low bits."""
    latest: Ints
    """For each statement: its last day of capture, of settlement and of period_end, or ABSENT."""
    skipped: list[Skipped]
    owners: Ints
    order: Ints
    """Brings each statement's lines together."""
    lines: pa.Table


def part_of(report: Report, style: Style) -> Part:
    values, grid = report.values, report.grid
    is_same = report.is_payment & same_currency(values)
    groups, owners, founders, is_founding = _owners(report, style)

    def texts(name: str, places: Ints) -> list[Any]:
        if name not in values:
            return [None] * len(places)
        return values[name].take(places).cast(pa.string()).to_numpy(zero_copy_only=False).tolist()  # type: ignore[no-any-return]

    def keys(places: Ints) -> Iterable[Key]:
        return zip(*(texts(name, places) for name in KEY), strict=True)

    heads = {name: texts(name, founders) for name in (*KEY, "merchant_name")}
    heads["minor_units"] = _minor_units(heads["settlement_currency"], grid.rows[founders], report, style)
    earliest, latest = _days(report, owners, len(founders), is_founding)
    skipped = list(skipped_rows(report, is_same, groups, keys, owners, heads["minor_units"]))

    typed = {
        name: whole(column)
        for name, column in values.items()
        if name in CONTENT and column.null_count < len(column)
    }
    if "line" in typed:
        typed["line"] = typed["line"].cast(pa.int64())
    is_line = report.is_payment & ~is_same
    _check_rates(typed, grid.rows, is_line)
    lines = packed(typed | {"source_row": pa.array(grid.rows)}, [each.values for each in grid.columns])
    if not is_line.all():
        owners, lines = owners[is_line], lines.filter(is_line)
    return Part(report, heads, earliest, latest, skipped, owners, stable_order(owners, len(founders)), lines)


def _owners(report: Report, style: Style) -> tuple[Ints, Ints, Ints, Mask]:
    """Each row's group and statement, each statement's first row, and the rows that date statements.

    Payments make statements, so a fee or payout may have none here. A report with no payments at all makes
    one for each merchant.
    """
    values, is_founding = report.values, report.is_payment
    groups, count = group_codes([values[name] for name in KEY if name in values])
    if not (is_founding.any() or style.is_part):
        groups, count = group_codes([values["merchant"]])
        is_founding = (
            present(values["merchant"]) & present(values["settlement_currency"]) & present(values["captured"])
        )
        if len(is_founding) and not is_founding.any():
            raise no_lines(report)
    places = np.flatnonzero(is_founding)
    firsts = least(places, groups[places], count)
    founders = np.sort(firsts[firsts < len(groups)])
    statement_of = np.full(count, ABSENT)
    statement_of[groups[founders]] = np.arange(len(founders))
    return groups, statement_of[groups], founders, is_founding


def no_lines(report: Report) -> BadInput:
    return BadInput("the table has no settlement lines", report.grid.header_row)


def _minor_units(codes: list[str], rows: Ints, report: Report, style: Style) -> list[int]:
    given = {**report.minor_units, **style.settings.minor_units}
    units = [given[code] if code in given else minor_units(code) for code in codes]
    if None in units:
        code, row = codes[units.index(None)], int(rows[units.index(None)])
        advice = how_to_set("minor_units", f"{code}=2")
        raise BadInput(f"ISO 4217 gives no minor unit for the settlement currency {code}; {advice}", row)
    return [each or 0 for each in units]


def _days(report: Report, owners: Ints, count: int, is_founding: Mask) -> tuple[Ints, Ints]:
    values, rows = report.values, slice(None) if is_founding.all() else is_founding
    captured, owners, none = integers(values["captured"])[rows], owners[rows], np.zeros(0, np.int64)
    latest = [most(captured, owners, count) // DAY]
    earliest = [least(captured, owners, count) // DAY, least(none, none, count)]
    for name in ("settles", "period_end"):
        days = integers(values[name], ABSENT)[rows] if name in values else none
        latest.append(np.maximum(most(days, owners[: len(days)], count), ABSENT))
    is_printed = days != ABSENT
    if is_printed.any():
        earliest[1] = least(
            (days << ROW_BITS | report.grid.rows[rows])[is_printed], owners[is_printed], count
        )
    return np.column_stack(earliest), np.column_stack(latest)


def _check_rates(typed: Mapping[str, Column], rows: Ints, is_line: Mask) -> None:
    for name in ("rate", "all_in_rate"):
        if name in typed and (is_bad := is_line & present(typed[name]) & (signs(typed[name]) <= 0)).any():
            place = int(is_bad.argmax())
            raise BadInput(f"the rate {typed[name][place].as_py():f} is not above zero", int(rows[place]))
