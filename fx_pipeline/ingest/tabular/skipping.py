"""Counts the rows that are not conversions, and asks about those that may hide one."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Ints, Mask, distinct, places
from fx_pipeline.domain.schemas import AMOUNT
from fx_pipeline.ingest.tabular.cells import flags
from fx_pipeline.ingest.tabular.decimals import signs
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.text.values import shown

SAME_CURRENCY = "same currency"
_MAX_QUESTIONS = 20


def same_currency(values: Mapping[str, Column]) -> Mask:
    currencies, codes = distinct(values["currency"])
    return np.asarray(codes == places(values["settlement_currency"], currencies))


def skipped_rows(
    report: Report, is_same: Mask, owners: Ints, minor_units: Sequence[int]
) -> tuple[list[list[dict[str, Any]]], list[list[str]]]:
    """For each statement, its skipped rows by kind and its questions."""
    skipped: list[dict[str, int]] = [{} for _ in minor_units]
    set_aside = {**report.set_aside, "repeated header": report.grid.repeated_headers}
    skipped[0] = {kind: size for kind, size in set_aside.items() if size}
    questions: list[list[str]] = [[] for _ in minor_units]
    rows = report.grid.rows
    for owner, _, size in _tally(owners, is_same):
        skipped[owner][SAME_CURRENCY] = size
    for _, place, size in _tally(owners, _looks_converted(report.values, is_same, owners, minor_units)):
        currency = report.values["currency"][place].as_py()
        questions[owners[place]].append(
            f"{_rows(rows[place], size)} settles in its own currency, {currency}, yet its rate is not 1 "
            "or its two amounts differ. Was it converted?"
        )
    if report.kinds is not None:
        kinds, codes = distinct(report.kinds)
        for _, place, size in _tally(owners.astype(np.int64) * len(kinds) + codes, ~report.is_payment):
            kind, owner = kinds[codes[place]].as_py(), owners[place]
            skipped[owner][kind] = skipped[owner].get(kind, 0) + size
            if kind not in report.known_kinds and len(questions[owner]) < _MAX_QUESTIONS:
                questions[owner].append(
                    f"{_rows(rows[place], size)} was skipped as {shown(kind)}, a kind that cannot be checked "
                    "and is not known to be harmless. Is it a conversion?"
                )
    return [
        [{"kind": kind, "rows": size} for kind, size in sorted(each.items())] for each in skipped
    ], questions


def _tally(groups: Ints, wanted: Mask) -> Iterator[tuple[int, int, int]]:
    """Each group among the wanted rows, with its first row's place and its size."""
    chosen = np.flatnonzero(wanted)
    found, firsts, sizes = np.unique(groups[chosen], return_index=True, return_counts=True)
    return zip(found.tolist(), chosen[firsts].tolist(), sizes.tolist(), strict=True)


def _looks_converted(
    values: Mapping[str, Column], is_same: Mask, owners: Ints, minor_units: Sequence[int]
) -> Mask:
    chosen = np.flatnonzero(is_same)
    gap = pc.abs(pc.subtract(*(values[name].take(chosen).cast(AMOUNT) for name in ("amount", "settled"))))
    differs = signs(gap) > 0
    if "settled_parts" in values:
        # Each figure that was summed may have been rounded by half a minor unit.
        halves = pa.array([Decimal("0.5").scaleb(-units) for units in minor_units]).take(owners[chosen])
        differs = flags(pc.greater(gap, pc.multiply(halves, values["settled_parts"].take(chosen))))
    for name in ("rate", "all_in_rate"):
        if name in values:
            # Databases fill in 0 where no rate applies.
            rates = values[name].take(chosen)
            differs = differs | (flags(pc.not_equal(rates, 1)) & (signs(rates) != 0))
    found = np.zeros_like(is_same)
    found[chosen] = differs
    return found


def _rows(first: int, count: int) -> str:
    return f"Row {first}" + f", like {count - 1} more," * (count > 1)
