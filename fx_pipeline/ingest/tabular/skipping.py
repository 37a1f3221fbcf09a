"""Counts the rows that are not conversions, and asks about those that may hide one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Ints, Mask, distinct, flags, places
from fx_pipeline.domain.schemas import AMOUNT
from fx_pipeline.ingest.tabular.decimals import signs
from fx_pipeline.ingest.tabular.report import Report
from fx_pipeline.ingest.text.values import shown

SAME_CURRENCY = "same currency"
_MAX_QUESTIONS = 20


def same_currency(values: Mapping[str, Column]) -> Mask:
    currencies, codes = distinct(values["currency"])
    return np.asarray(codes == places(values["settlement_currency"], currencies))


class Skipped(NamedTuple):
    """Rows of one statement and kind: how many, the first, and what to ask about them, if anything."""

    owner: int
    kind: str | None
    rows: int
    first_row: int
    doubt: str | None = None


def skipped_rows(
    report: Report, is_same: Mask, owners: Ints, minor_units: Sequence[int]
) -> Iterator[Skipped]:
    rows = report.grid.rows
    if report.kinds is None and not is_same.any():
        return
    for owner, place, size in _tally(owners, is_same):
        yield Skipped(owner, SAME_CURRENCY, size, rows[place])
    for owner, place, size in _tally(owners, _looks_converted(report.values, is_same, owners, minor_units)):
        doubt = (
            f"settles in its own currency, {report.values['currency'][place].as_py()}, yet its rate is not 1 "
            "or its two amounts differ. Was it converted?"
        )
        yield Skipped(owner, None, size, rows[place], doubt)
    if report.kinds is not None:
        kinds, codes = distinct(report.kinds)
        for _, place, size in _tally(owners.astype(np.int64) * len(kinds) + codes, ~report.is_payment):
            kind = kinds[codes[place]].as_py()
            doubt = (
                f"was skipped as {shown(kind)}, a kind that cannot be checked "
                "and is not known to be harmless. Is it a conversion?"
            )
            yield Skipped(
                int(owners[place]), kind, size, rows[place], None if kind in report.known_kinds else doubt
            )


class SkippedRows:
    """Adds up the parts of a table. Rows that belong to no statement are counted with the first."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[int, str]] = Counter()
        self._doubts: dict[tuple[int, str], tuple[int, int]] = {}

    def add(self, report: Report, skipped: Sequence[Skipped], numbers: Ints) -> None:
        for kind, size in {**report.set_aside, "repeated header": report.grid.repeated_headers}.items():
            self._counts[0, kind] += size
        for each in skipped:
            owner = int(numbers[each.owner])
            if each.kind is not None:
                self._counts[owner, each.kind] += each.rows
            if each.doubt:
                first_row, earlier = self._doubts.get((owner, each.doubt), (each.first_row, 0))
                self._doubts[owner, each.doubt] = first_row, earlier + each.rows

    def by_statement(self, count: int) -> tuple[list[list[dict[str, Any]]], list[list[str]]]:
        """For each statement, its skipped rows by kind and its questions."""
        skipped: list[list[dict[str, Any]]] = [[] for _ in range(count)]
        questions: list[list[str]] = [[] for _ in range(count)]
        for (owner, kind), size in sorted((+self._counts).items()):
            skipped[owner].append({"kind": kind, "rows": size})
        for (owner, doubt), (first_row, size) in self._doubts.items():
            if len(questions[owner]) < _MAX_QUESTIONS:
                questions[owner].append(f"Row {first_row}{f', like {size - 1} more,' * (size > 1)} {doubt}")
        return skipped, questions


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
