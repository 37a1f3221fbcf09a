"""Tables too large to hold at once, as sequences of batches."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

import pyarrow as pa

from fx_pipeline.domain.columns import BATCH_LINES, Column, as_declared, constant, whole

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


def mapped(work: Callable[[pa.Table], pa.Table], batches: Batches) -> Batches:
    return Lazy(len(batches), lambda place: work(batches[place]))


def chained(groups: Sequence[Batches]) -> Batches:
    places = [(group, place) for group in groups for place in range(len(group))]
    return Lazy(len(places), lambda at: places[at][0][places[at][1]])


def rebatched(batches: Batches, schema: pa.Schema, narrow: Batches | None = None) -> Batches:
    """None over the limit, and small neighbours joined, since each batch has a cost of its own.

    `narrow` are the same batches with fewer columns, and so quicker to count.
    """
    groups: list[list[tuple[int, int]]] = []
    room = 0
    for place, size in enumerate(map(len, narrow or batches)):
        for start in range(0, size, BATCH_LINES):
            if size - start > room:
                groups.append([])
                room = BATCH_LINES
            groups[-1].append((place, start))
            room -= size - start

    def made(number: int) -> pa.Table:
        pieces = [batches[place].slice(start, BATCH_LINES) for place, start in groups[number]]
        if len(pieces) == 1:
            return pieces[0]
        return pa.table(
            {each.name: joined([piece[each.name] for piece in pieces], each.type) for each in schema}
        )

    return Lazy(len(groups), made)


def joined(columns: Sequence[Column], declared: pa.DataType) -> Column:
    """Codes and cells are spelled out only when the batches do not hold them alike."""
    if all(each.null_count == len(each) for each in columns):
        return constant(None, declared, sum(map(len, columns)))
    is_alike = len({each.type for each in columns}) == 1
    return pa.concat_arrays([whole(each if is_alike else as_declared(each, declared)) for each in columns])


def in_parallel(work: Callable[[T], R], items: Iterable[T], workers: int = _WORKERS) -> Iterator[R]:
    """`map`, a few items ahead on threads. Arrow and Polars work outside Python's lock."""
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
