"""Counts the rows that are not conversions, and asks about those that may hide one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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

Key = tuple[str | None, ...]
"""A row's merchant, statement and settlement currency."""


def same_currency(values: Mapping[str, Column]) -> Mask:
    currencies, codes = distinct(values["currency"])
    return np.asarray(codes == places(values["settlement_currency"], currencies))


class Skipped(NamedTuple):
    """Rows of one key and kind: how many, the first, and what to ask about them, if anything."""

    key: Key
    kind: str | None
    rows: int
    first_row: int
    doubt: str | None = None


def skipped_rows(
    report: Report,
    is_same: Mask,
    groups: Ints,
    keys: Callable[[Ints], Iterable[Key]],
    owners: Ints,
    minor_units: Sequence[int],
) -> Iterator[Skipped]:
    """Rows of a group belong to one statement. `keys` gives those of the rows at some places."""

    def tally(groups: Ints, wanted: Mask) -> Iterator[tuple[Key, int, int]]:
        """For each group among the wanted rows: its first row's key and place, and its size."""
        chosen = np.flatnonzero(wanted)
        _, firsts, sizes = np.unique(groups[chosen], return_index=True, return_counts=True)
        return zip(keys(chosen[firsts]), chosen[firsts].tolist(), sizes.tolist(), strict=True)

    rows = report.grid.rows
    if report.kinds is None and not is_same.any():
        return
    for key, place, size in tally(groups, is_same):
        yield Skipped(key, SAME_CURRENCY, size, rows[place])
    for key, place, size in tally(groups, _looks_converted(report.values, is_same, owners, minor_units)):
        doubt = (
            f"settles in its own currency, {report.values['currency'][place].as_py()}, yet its rate is not 1 "
            "or its two amounts differ. Was it converted?"
        )
        yield Skipped(key, None, size, rows[place], doubt)
    if report.kinds is not None:
        kinds, codes = distinct(report.kinds)
        for key, place, size in tally(groups * len(kinds) + codes, ~report.is_payment):
            kind = kinds[codes[place]].as_py()
            doubt = (
                f"was skipped as {shown(kind)}, a kind that cannot be checked "
                "and is not known to be harmless. Is it a conversion?"
            )
            yield Skipped(key, kind, size, rows[place], None if kind in report.known_kinds else doubt)


class SkippedRows:
    """Adds up the parts of a table."""

    def __init__(self) -> None:
        self.has_rows = False
        self._counts: Counter[tuple[Key, str]] = Counter()
        self._doubts: dict[tuple[Key, str], Skipped] = {}

    def add(self, report: Report, skipped: Sequence[Skipped]) -> None:
        self.has_rows |= bool(skipped)
        for kind, size in {**report.set_aside, "repeated header": report.grid.repeated_headers}.items():
            self._counts[(None,), kind] += size
        for each in skipped:
            if each.kind is not None:
                self._counts[each.key, each.kind] += each.rows
            if each.doubt:
                _gather(self._doubts, (each.key, each.doubt), each)

    def by_statement(self, numbers: Mapping[Key, int]) -> tuple[list[list[dict[str, Any]]], list[list[str]]]:
        """For each statement, its skipped rows by kind and its questions.

        Rows whose key no statement has go to their merchant's first statement, or else to the file's.
        """
        firsts = {key[0]: number for key, number in reversed(list(numbers.items()))}

        def owner(key: Key) -> int:
            return numbers.get(key, firsts.get(key[0], 0))

        counts: Counter[tuple[int, str]] = Counter()
        for (key, kind), size in self._counts.items():
            counts[owner(key), kind] += size
        doubts: dict[tuple[int, str], Skipped] = {}
        for (key, doubt), each in self._doubts.items():
            _gather(doubts, (owner(key), doubt), each)

        skipped: list[list[dict[str, Any]]] = [[] for _ in numbers]
        questions: list[list[str]] = [[] for _ in numbers]
        for (number, kind), size in sorted((+counts).items()):
            skipped[number].append({"kind": kind, "rows": size})
        for each in sorted(doubts.values(), key=lambda each: (each.kind is not None, each.first_row)):
            if len(own := questions[owner(each.key)]) < _MAX_QUESTIONS:
                more = f", like {each.rows - 1} more," * (each.rows > 1)
                own.append(f"Row {each.first_row}{more} {each.doubt}")
        return skipped, questions


def _gather(gathered: dict[Any, Skipped], name: object, more: Skipped) -> None:
    earlier = gathered.get(name, more._replace(rows=0))
    gathered[name] = more._replace(
        rows=earlier.rows + more.rows, first_row=min(earlier.first_row, more.first_row)
    )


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
