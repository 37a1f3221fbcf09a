"""The tables for a reader that stays running: what has changed, and a few rows out of millions."""

import re
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache, partial
from typing import Any, Self, TypeVar, cast

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Ints, concatenated, integers, is_among
from fx_pipeline.domain.locations import is_remote
from fx_pipeline.domain.schemas import TABLES, WHOLE_TABLES
from fx_pipeline.store import objects
from fx_pipeline.store.files import Mark, mark_of, names_in, read_json, readable
from fx_pipeline.store.parquet import footer, groups_with, opened
from fx_pipeline.store.tables import PeriodTables, Stamp, by_group, with_new_columns

T = TypeVar("T")

_VERSION = "statement_version"
_VERDICT = re.compile(r"\d{4}-\d\d-\d\d\.json")
_GROUPS_KEPT, _STEP_ROWS = 8, 2**13


class Memo:
    def __init__(self) -> None:
        self._slots: dict[Hashable, tuple[object, Any]] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def __call__(self, slot: Hashable, made_from: object, make: Callable[[], T]) -> T:
        """A slot holds one value, which is made again when `made_from` changes."""
        # Someone who reloads a slow page then waits for the work under way, and does not start it again.
        with self._locks.setdefault(slot, threading.Lock()):
            known = self._slots.get(slot)
            if known is None or known[0] != made_from:
                known = self._slots[slot] = made_from, make()
        return cast(T, known[1])


class BrowsedTables(PeriodTables):
    """Whatever it remembers is keyed by the marks of the files behind it, so it is never out of date."""

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self.remembered = Memo()
        self._beginning = lru_cache(_GROUPS_KEPT)(self._read_beginning)

    def each_period(self, read: Callable[[Self, date], T], marks: Mapping[date, object]) -> list[T]:
        """What `read` gives for each of these periods. It runs again only where a mark has changed."""
        return [self.remembered((read, day), mark, partial(read, self, day)) for day, mark in marks.items()]

    def mark(self, name: str, period: date | None) -> Hashable:
        """Empty when the table is absent."""
        return self.mark_at(self.path(name, period))

    def mark_at(self, path: Any) -> Hashable:
        return tuple(objects.marks(path.parent).get(path.name, ()) if is_remote(path) else mark_of(path))

    def verdict_marks(self, check: str) -> dict[date, Mark]:
        folder = self.root / "verdicts" / check
        if is_remote(folder):
            marks = objects.marks(folder)
        else:
            marks = {name: mark_of(f"{folder}/{name}") for name in names_in(folder, "")}
        return {
            date.fromisoformat(name[:10]): mark for name, mark in marks.items() if _VERDICT.fullmatch(name)
        }

    def has_failed(self, check: str, period: date) -> bool:
        """When it last ran."""
        return bool((read_json(self._verdict_path(check, period)) or {}).get("problems"))

    def stamp(self, name: str, period: date | None) -> Stamp | None:
        stamp = partial(super().stamp, name, period)
        return self.remembered(("stamp", name, period), self.mark(name, period), stamp)

    def whole(self, name: str) -> pa.Table:
        """One of WHOLE_TABLES, which is empty in a store that lacks it."""
        if not (mark := self.mark(name, None)):
            return WHOLE_TABLES[name].empty_table()
        return self.remembered(name, mark, lambda: self.read(name, None))

    def places_of(self, period: date, version: str, findings: Sequence[str], first: int, most: int) -> Ints:
        """Where a statement's lines with these findings lie, from the `first` of them on.

        `lines` and `findings` hold the same lines in the same order, so the places serve for both.
        """
        found = [np.empty(0, np.int64)]
        for start, keys in self._keys(period, {_VERSION: version}):
            own = np.flatnonzero(is_among(keys[_VERSION], [version]) & is_among(keys["finding"], findings))
            found.append(start + own[first : first + most])
            first, most = max(first - len(own), 0), most - len(found[-1])
            if not most:
                break
        return np.concatenate(found)

    def lines_at(
        self, period: date, places: Ints, found: Sequence[str], printed: Sequence[str]
    ) -> list[dict[str, Any]]:
        """Each with these columns of `findings` and of `lines`."""
        findings, lines = (
            self.take("findings", period, places, found),
            self.take("lines", period, places, printed),
        )
        return list(map(dict.__or__, findings.to_pylist(), lines.to_pylist()))

    def place_of(self, period: date, version: str, line: int) -> Ints:
        """The one place of that line, or none."""
        for start, keys in self._keys(period, {_VERSION: version, "line": line}):
            if (is_it := is_among(keys[_VERSION], [version]) & (integers(keys["line"]) == line)).any():
                return start + np.flatnonzero(is_it)
        return np.empty(0, np.int64)

    def take(self, name: str, period: date, places: Ints, columns: Sequence[str]) -> pa.Table:
        """It keeps the last few row groups, for the next page."""
        mark, metadata = self.mark(name, period), footer(readable(self.path(name, period)))
        parts = []
        for group, rows in by_group(metadata, places):
            steps = int(rows[-1]) // _STEP_ROWS + 1
            parts.append(
                self._beginning(name, period, mark, group, tuple(columns), steps * _STEP_ROWS).take(rows)
            )
        return concatenated(parts, pa.schema(map(TABLES[name].field, columns)))

    def _keys(self, period: date, wanted: Mapping[str, object]) -> Iterator[tuple[int, pa.Table]]:
        mark, metadata = (
            self.mark("findings", period),
            footer(readable(self.path("findings", period))),
        )
        for group, start in groups_with(metadata, {name: [(each, each)] for name, each in wanted.items()}):
            size = metadata.row_group(group).num_rows
            yield start, self._beginning("findings", period, mark, group, (_VERSION, "line", "finding"), size)

    def _read_beginning(
        self, name: str, period: date, mark: Hashable, group: int, columns: tuple[str, ...], rows: int
    ) -> pa.Table:
        """A row group can be read only from its start, but it need not be read to its end."""
        batches = []
        with opened(readable(self.path(name, period))) as file:
            for batch in file.iter_batches(rows, [group], list(columns), use_threads=False):
                batches.append(batch)
                if sum(map(len, batches)) >= rows:
                    break
        return with_new_columns(pa.Table.from_batches(batches), name, columns)
