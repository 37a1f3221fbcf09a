"""Tables too large to hold at once, as sequences of batches."""

import mmap
import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BufferedRandom
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import BATCH_LINES, Column, Ints, as_declared, integers, whole
from fx_pipeline.domain.errors import UserError

T = TypeVar("T")
R = TypeVar("R")
Batches = Sequence[pa.Table]

# Each worker holds a batch and what is worked out from it, so their number bounds memory too.
_WORKERS = min(os.cpu_count() or 1, 4)


class Lazy(Batches):
    """Makes a batch each time it is asked for, and keeps none."""

    def __init__(self, count: int, make: Callable[[int], pa.Table]) -> None:
        self._count, self._make = count, make

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: Any) -> pa.Table:
        return self._make(range(self._count)[place])

    def __iter__(self) -> Iterator[pa.Table]:
        return map(self._make, range(self._count))


class Spool(Lazy):
    """Holds batches in memory up to a budget, and the rest in a temporary file that has no name to leave."""

    def __init__(self, batches: Iterable[pa.Table] = (), budget_bytes: int = 2**25) -> None:
        self._room = budget_bytes
        self._kept: list[pa.Table | tuple[int, int]] = []
        self._file: BufferedRandom | None = None
        super().__init__(0, self._read)
        for batch in batches:
            self.append(batch)

    def append(self, batch: pa.Table) -> None:
        self._room -= batch.get_total_buffer_size()
        self._kept.append(batch if self._room >= 0 else self._written(batch))
        self._count += 1

    def _written(self, batch: pa.Table) -> tuple[int, int]:
        from tempfile import TemporaryFile, gettempdir

        try:
            if not self._file:
                self._file = TemporaryFile()  # noqa: SIM115
                # Closed underneath its buffer, which a full disk would refuse a second time.
                weakref.finalize(self, self._file.raw.close)
            start = self._file.seek(-self._file.tell() % mmap.ALLOCATIONGRANULARITY, os.SEEK_CUR)
            with pa.ipc.new_stream(self._file, batch.schema) as writer:
                writer.write_table(batch.combine_chunks())
            self._file.flush()
        except OSError as error:
            raise UserError(
                f"cannot hold lines in {gettempdir()}: {error.strerror}; set TMPDIR to a folder with room"
            ) from None
        return start, self._file.tell() - start

    def _read(self, place: int) -> pa.Table:
        kept = self._kept[place]
        if not (isinstance(kept, tuple) and self._file):
            return kept
        # Only the columns that are used get read, and they leave memory with the table.
        mapped = mmap.mmap(self._file.fileno(), kept[1], access=mmap.ACCESS_READ, offset=kept[0])
        return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()


def mapped(work: Callable[[pa.Table], pa.Table], batches: Batches) -> Batches:
    return Lazy(len(batches), lambda place: work(batches[place]))


def chained(groups: Sequence[Batches]) -> Batches:
    places = [(group, place) for group in groups for place in range(len(group))]
    return Lazy(len(places), lambda at: places[at][0][places[at][1]])


def evened(batches: Batches, schema: pa.Schema) -> Batches:
    """None over the limit, and small neighbours joined, since each batch has a cost of its own."""
    plans: list[list[tuple[int, int]]] = []
    room = 0
    for place, size in enumerate(map(len, batches)):
        for start in range(0, size, BATCH_LINES):
            is_small = size - start < BATCH_LINES // 4
            if not (is_small and size - start <= room):
                plans.append([])
                room = BATCH_LINES
            plans[-1].append((place, start))
            room = (room - size + start) * is_small

    def made(number: int) -> pa.Table:
        pieces = [batches[place].slice(start, BATCH_LINES) for place, start in plans[number]]
        if len(pieces) == 1:
            return pieces[0]
        return pa.table(
            {each.name: _joined([piece[each.name] for piece in pieces], each.type) for each in schema}
        )

    return Lazy(len(plans), made)


def _joined(columns: Sequence[Column], declared: pa.DataType) -> Column:
    """Codes and cells are spelled out only when the batches do not hold them alike."""
    is_alike = len({each.type for each in columns}) == 1
    return pa.concat_arrays([whole(each if is_alike else as_declared(each, declared)) for each in columns])


def in_parallel(work: Callable[[T], R], items: Iterable[T], workers: int = _WORKERS) -> Iterator[R]:
    """`map`, a few items ahead on threads. Arrow and NumPy work outside Python's lock."""
    items = iter(items)
    if len(first := list(islice(items, 2))) < 2:
        yield from map(work, first)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    items, pending = chain(iter(first), items), deque[Future[R]]()
    del first
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def bucketed(batches: Iterable[tuple[pa.Table, Ints]], count: int) -> Batches:
    """Regroups rows by the bucket given for each, keeping their order."""
    spool, spans = Spool(), []
    for batch, buckets in batches:
        spool.append(batch.take(stable_order(buckets, count)) if count > 1 else batch)
        spans.append(list(pairwise(np.append(0, np.cumsum(np.bincount(buckets, minlength=count))))))

    def bucket(number: int) -> pa.Table:
        pieces = [_copied(batch, *own[number]) for batch, own in zip(spool, spans, strict=True)]
        return pa.concat_tables(pieces, promote_options="permissive").combine_chunks()

    return Lazy(count if spans else 0, bucket)


def _copied(batch: pa.Table, start: int, end: int) -> pa.Table:
    """A slice, or even the dictionary of taken rows, would keep the whole batch in memory."""
    taken = batch.take(np.arange(start, end))
    copies = [each.copy_to(pa.default_cpu_memory_manager()) for each in taken.to_batches()]
    return pa.Table.from_batches(copies, taken.schema)


def stable_order(codes: Ints, count: int) -> Ints:
    # NumPy sorts 16-bit keys by radix, in linear time.
    return np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")


def in_line_order(
    batches: Batches, owner_count: int, prepared: Callable[[pa.Table], pa.Table] = lambda batch: batch
) -> Batches:
    """Sorted by the columns `owner`, a statement's number, and `line`. Each batch is `prepared` once."""
    counts, low, high = np.zeros(owner_count), np.full(owner_count, np.inf), np.zeros(owner_count)
    for batch in batches:
        owners, numbers = integers(batch["owner"]), integers(batch["line"]).astype(float)
        counts += np.bincount(owners, minlength=owner_count)
        np.minimum.at(low, owners, numbers)
        np.maximum.at(high, owners, numbers)
    starts = np.cumsum(counts) - counts

    def with_buckets(batch: pa.Table) -> tuple[pa.Table, Ints]:
        # A row's place is estimated from its number. The estimate is rough, but never out of order.
        owners = integers(batch["owner"])
        share = (integers(batch["line"]) - low[owners]) / (high[owners] - low[owners] + 1)
        place = (starts[owners] + share * (counts[owners] - 1)).astype(np.int64)
        return prepared(batch), place // BATCH_LINES

    buckets = bucketed(in_parallel(with_buckets, batches), int(counts.sum()) // BATCH_LINES + 1)
    return mapped(lambda batch: batch.sort_by([("owner", "ascending"), ("line", "ascending")]), buckets)
