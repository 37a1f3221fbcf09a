"""Batches that wait on disk, and their regrouping.

Polars spills only past a share of the machine's memory, which a library cannot set. So it is given one part
at a time.
"""

import os
import shutil
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import Any

import polars as pl
import pyarrow as pa

from fx_pipeline.domain.batches import Batches, Lazy, in_parallel, mapped
from fx_pipeline.domain.columns import BATCH_LINES, columns_of, table_of, without_empty_columns
from fx_pipeline.domain.errors import UserError

_PREFIX = "fx-pipeline-lines-"
_ABANDONED_SECONDS = 7 * 24 * 3600
_SAMPLES_A_PART = 64
_LINE_ORDER = [("owner", "ascending"), ("line", "ascending")]


class Spill(Batches):
    """Holds batches in memory up to a budget, and the rest as Arrow files in a private temporary folder."""

    def __init__(self, batches: Iterable[pa.Table] = (), budget_bytes: int = 2**25) -> None:
        self._room = budget_bytes
        self._kept: list[pa.Table | tuple[str, pa.Schema]] = []
        for batch in batches:
            self.append(batch)

    def append(self, batch: pa.Table) -> None:
        self._room -= batch.nbytes
        self._kept.append(batch if self._room >= 0 else (self._written(batch), batch.schema))

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, place: Any) -> pa.Table:
        if not isinstance(kept := self._kept[place], tuple):
            return kept
        path, schema = kept
        # Only the columns that are used get read, and they leave memory with the table.
        with pa.memory_map(path) as file:
            filled = pa.ipc.open_stream(file).read_all()
        return table_of(schema, columns_of(filled), len(filled)).replace_schema_metadata(schema.metadata)

    @cached_property
    def _folder(self) -> str:
        """It goes with this object. One that a killed process left is removed by a later one."""
        for left in Path(gettempdir()).glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if left.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    shutil.rmtree(left)
        folder = mkdtemp(prefix=_PREFIX)
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder

    def _written(self, batch: pa.Table) -> str:
        batch = without_empty_columns(batch)
        try:
            path = f"{self._folder}/{len(self)}.arrows"
            with pa.ipc.new_stream(path, batch.schema) as writer:
                writer.write_table(batch)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise UserError(
                f"cannot hold lines in {gettempdir()}: {cause}; set TMPDIR to a folder with room"
            ) from None
        return path


def partitioned(batches: Iterable[tuple[pa.Table, pl.Series]]) -> Batches:
    """A table for each of the numbers given beside the rows, lowest number first."""
    spill, pieces = Spill(), defaultdict(list)
    for batch, parts in batches:
        order = parts.arg_sort()
        ordered, start = batch.take(order.to_arrow()), 0
        for size, part in parts[order].rle().struct.unnest().rows():
            pieces[part].append(len(spill))
            spill.append(ordered.slice(start, size))
            start += size
    places = [pieces[part] for part in sorted(pieces)]
    return Lazy(len(places), lambda part: _joined(spill[place] for place in places[part]))


def sorted_by_line(batches: Batches, prepared: Callable[[pa.Table], pa.Table] = lambda each: each) -> Batches:
    """By the columns `owner`, a statement's number, and `line`. Each batch is `prepared` once."""
    count = sum(map(len, batches))
    if count <= BATCH_LINES:
        return [_joined(map(prepared, batches)).sort_by(_LINE_ORDER)] if count else []
    samples = min(_SAMPLES_A_PART, BATCH_LINES)
    sample = pl.concat(_keys(each).sample(-(-len(each) * samples // BATCH_LINES), seed=0) for each in batches)
    bounds = sample.sort().gather_every(samples)
    parts = in_parallel(lambda each: (prepared(each), bounds.search_sorted(_keys(each))), batches)
    return mapped(lambda part: part.sort_by(_LINE_ORDER), partitioned(parts))


def _keys(batch: pa.Table) -> pl.Series:
    numbers = pl.DataFrame(batch.select(["owner", "line"])).cast(pl.Int128)
    return numbers.select(pl.col("owner") * 2**64 + pl.col("line")).to_series()


def _joined(tables: Iterable[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive").combine_chunks()
