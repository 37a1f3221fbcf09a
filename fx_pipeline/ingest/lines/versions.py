"""A digest of each statement's typed content, whatever file it came in and wherever its rows stood."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.batches import Batches, in_parallel, joined
from fx_pipeline.domain.columns import (
    Column,
    Ints,
    Mask,
    as_declared,
    integers,
    offsets_of,
    present,
    words_of,
)
from fx_pipeline.domain.schemas import LINES

CONTENT = LINES.names[LINES.names.index("line") : LINES.names.index("repeat_of_line")]

# Each statement is hashed once for every column of a stretch, so short stretches spend their time in Python.
_STRETCH_BYTES = 2**25

Spelling = Callable[[Column, pa.DataType, Ints, Ints], tuple[Any, Ints]]
"""From a column, its declared type, the order of its rows and some places in that order, to bytes and those
places in them."""
Pieces = Iterable[tuple[int, Any]]
"""Bytes, each for the digest of one statement."""


def statement_versions(heads: Sequence[Any], batches: Batches) -> list[str]:
    """Stores hold these digests, so what goes into one must never change.

    Batches have the column `owner`, and each statement's lines ascend through them.
    """
    digests = [hashlib.sha256(json.dumps(head, default=str).encode()) for head in heads]
    for pieces in (in_parallel if len(batches) > 1 else map)(call, _steps(batches, len(heads))):
        for owner, piece in pieces:
            digests[owner].update(piece)
    return [digest.hexdigest()[:32] for digest in digests]


def _steps(batches: Batches, statements: int) -> Iterator[Callable[[], Pieces]]:
    """A column that is empty for a statement counts as one that its file does not have."""
    sizes, filled = np.zeros(statements, np.int64), {name: np.zeros(statements, np.int64) for name in CONTENT}
    numbers, bytes_before = defaultdict(list), 0
    for number, batch in enumerate(batches):
        owners = integers(batch["owner"])
        sizes += (own := np.bincount(owners, minlength=statements))
        for name in filled.keys() & batch.column_names:
            known = owners[present(batch[name])] if batch[name].null_count else None
            filled[name] += own if known is None else np.bincount(known, minlength=statements)
        numbers[bytes_before // _STRETCH_BYTES].append(number)
        bytes_before += batch.nbytes
    stretches = [_Stretch(batches, each) for each in numbers.values()]

    for name, known in filled.items():
        yield partial(_counts, name, known, sizes)
        wanted = {_presence: (known > 0) & (known < sizes), _values: known > 0}
        if pa.types.is_string(LINES.field(name).type):
            wanted[_text] = known > 0
        for spell, where in wanted.items():
            yield from (partial(each.pieces, name, where, spell) for each in stretches if where.any())


def _counts(name: str, known: Ints, sizes: Ints) -> Pieces:
    return ((at, f"{name} {known[at]} {sizes[at]} ".encode()) for at in np.flatnonzero(known).tolist())


class _Stretch:
    """Some neighbouring batches, and the order that brings each statement's lines in them together."""

    def __init__(self, batches: Batches, numbers: Sequence[int]) -> None:
        self._batches, self._numbers = batches, numbers
        owners = self._column("owner", pa.int32())
        self._order = np.asarray(pc.sort_indices(owners)).astype(np.int32)
        sizes = np.bincount(integers(owners))
        self._owners = np.flatnonzero(sizes)
        self._bounds = np.append(0, sizes[self._owners].cumsum())

    def pieces(self, name: str, wanted: Mask, spell: Spelling) -> Pieces:
        kind = LINES.field(name).type
        spelled, bounds = spell(self._column(name, kind), kind, self._order, self._bounds)
        spans = (each[wanted[self._owners]].tolist() for each in (self._owners, bounds[:-1], bounds[1:]))
        content = memoryview(spelled)
        return ((owner, content[start:end]) for owner, start, end in zip(*spans, strict=True))

    def _column(self, name: str, kind: pa.DataType) -> Column:
        batches = map(self._batches.__getitem__, self._numbers)
        columns = [each[name] if name in each.column_names else pa.nulls(len(each), kind) for each in batches]
        return joined(columns, kind)


def _ordered(column: Column, kind: pa.DataType, order: Ints) -> Column:
    """Put in order before it is widened, since that moves fewer bytes."""
    return as_declared(pc.take(column, order, boundscheck=False), kind)


def _presence(column: Column, kind: pa.DataType, order: Ints, places: Ints) -> tuple[Any, Ints]:
    return present(column)[order], places


def _values(column: Column, kind: pa.DataType, order: Ints, places: Ints) -> tuple[Any, Ints]:
    """A fixed-width value for each row, and zero for a null. For text it is the length."""
    if pa.types.is_string(kind):
        return integers(_ordered(_lengths(column), pa.int32(), order)).astype(np.int32), places
    if pa.types.is_decimal(kind):
        return words_of(_ordered(column, kind, order)).ravel(), 2 * places
    return integers(_ordered(column, kind, order)), places


def _lengths(text: Column) -> Column:
    if pa.types.is_dictionary(text.type):
        return pc.binary_length(text.dictionary).take(text.indices)
    return pc.binary_length(text)


def _text(column: Column, kind: pa.DataType, order: Ints, places: Ints) -> tuple[Any, Ints]:
    text = _ordered(column, kind, order)
    text = text.fill_null("") if text.null_count else text
    return text.buffers()[2] or b"", offsets_of(text)[places]
