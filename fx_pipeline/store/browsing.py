"""The tables for a reader that stays running: what has changed, and a few rows out of millions."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fx_pipeline.domain.columns import Ints, concatenated, is_among
from fx_pipeline.domain.locations import is_remote
from fx_pipeline.domain.schemas import TABLES, WHOLE_TABLES
from fx_pipeline.store import objects
from fx_pipeline.store.files import mark_of, readable
from fx_pipeline.store.parquet import opened
from fx_pipeline.store.tables import PeriodTables

T = TypeVar("T")

_VERSION = "statement_version"
_GROUPS_KEPT = 8


class BrowsedTables(PeriodTables):
    """Whatever it remembers is keyed by the marks of the files behind it, so it is never out of date."""

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self._remembered: dict[Hashable, tuple[Hashable, Any]] = {}
        self._row_group = lru_cache(_GROUPS_KEPT)(self._read_row_group)

    def marks(self, name: str) -> dict[date, Hashable]:
        return {day: tuple(mark) for day, mark in self._marks(name).items()}

    def mark(self, name: str, period: date | None) -> Hashable:
        """Empty when the table is absent."""
        path = self.path(name, period)
        return tuple(objects.marks(path.parent).get(path.name, ()) if is_remote(path) else mark_of(path))

    def remembered(self, slot: Hashable, made_from: Hashable, make: Callable[[], T]) -> T:
        """A slot holds one value, which is made again when `made_from` changes."""
        known = self._remembered.get(slot)
        if known is None or known[0] != made_from:
            known = self._remembered[slot] = made_from, make()
        return cast(T, known[1])

    def whole(self, name: str) -> pa.Table:
        """One of WHOLE_TABLES, which is empty in a store that lacks it."""
        if not (mark := self.mark(name, None)):
            return WHOLE_TABLES[name].empty_table()
        return self.remembered(name, mark, lambda: self.read(name, None))

    def rows_of(self, name: str, period: date, versions: Sequence[str]) -> Iterator[pa.Table]:
        """These statements' rows, from only the row groups that may hold them."""
        with opened(readable(self.path(name, period))) as file:
            for group, _ in _groups_with(file, versions):
                table = file.read_row_group(group)
                if len(rows := table.filter(is_among(table[_VERSION], versions))):
                    yield rows

    def places_of(self, period: date, version: str, findings: Sequence[str], first: int, most: int) -> Ints:
        """Where a statement's lines with these findings lie, from the `first` of them on.

        `lines` and `findings` hold the same lines in the same order, so the places serve for both.
        """
        mark, found = self.mark("findings", period), [np.empty(0, np.int64)]
        with opened(readable(self.path("findings", period))) as file:
            groups = list(_groups_with(file, [version]))
        for group, start in groups:
            keys = self._row_group("findings", period, mark, group, (_VERSION, "finding"))
            own = np.flatnonzero(is_among(keys[_VERSION], [version]) & is_among(keys["finding"], findings))
            found.append(start + own[first : first + most])
            first, most = max(first - len(own), 0), most - len(found[-1])
            if not most:
                break
        return np.concatenate(found)

    def take(self, name: str, period: date, places: Ints, columns: Sequence[str]) -> pa.Table:
        """The rows at these places, which are in ascending order."""
        mark, metadata = self.mark(name, period), pq.read_metadata(readable(self.path(name, period)))
        starts = np.cumsum([0, *(metadata.row_group(at).num_rows for at in range(metadata.num_row_groups))])
        groups = np.searchsorted(starts, places, side="right") - 1
        parts = (
            self._row_group(name, period, mark, group, tuple(columns)).take(
                places[groups == group] - starts[group]
            )
            for group in np.unique(groups).tolist()
        )
        return concatenated(parts, pa.schema(map(TABLES[name].field, columns)))

    def _read_row_group(
        self, name: str, period: date, mark: Hashable, group: int, columns: tuple[str, ...]
    ) -> pa.Table:
        with opened(readable(self.path(name, period))) as file:
            return file.read_row_group(group, list(columns), use_threads=False)


def _groups_with(file: pq.ParquetFile, versions: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each row group's number, and the place of its first row."""
    column, start = [each.path for each in file.schema].index(_VERSION), 0
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        known = group.column(column).statistics if group.num_rows else None
        if not (known and known.has_min_max) or any(known.min <= each <= known.max for each in versions):
            yield number, start
        start += group.num_rows
