"""A digest of each statement's typed content, whatever file it came in and wherever its rows stood."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Column, Ints, integers, present, whole
from fx_pipeline.domain.schemas import LINES
from fx_pipeline.ingest.tabular.cells import offsets_of, utf8_of

_CONTENT = LINES.names[LINES.names.index("line") : LINES.names.index("repeat_of_line")]


def statement_versions(
    heads: Sequence[Any], lines: Mapping[str, Column], order: Ints | None, bounds: Ints
) -> list[str]:
    """`order` sorts lines by statement and number, if they are not; `bounds` then parts the statements."""
    digests = [hashlib.sha256(json.dumps(head, default=str).encode()) for head in heads]
    spans = list(pairwise(bounds.tolist()))
    for name in _CONTENT:
        if name not in lines or lines[name].null_count == len(lines[name]):
            continue
        column = whole(lines[name] if order is None else lines[name].take(order))
        is_present = present(column)
        rows, text, offsets = _content(column.cast(LINES.field(name).type))
        for digest, (start, end) in zip(digests, spans, strict=True):
            known = is_present[start:end]
            # A column that is empty for this statement counts as one that its file does not have.
            if count := np.count_nonzero(known):
                digest.update(f"{name} {count} {end - start} ".encode())
                digest.update(known.data if count < end - start else b"")
                digest.update(rows[start:end].data)
                if text:
                    digest.update(text[offsets[start] : offsets[end]])
    return [digest.hexdigest()[:32] for digest in digests]


def _content(column: Column) -> tuple[Ints, memoryview | None, Any]:
    """A fixed-width value for each row. For text that is its length, and its bytes and offsets follow."""
    if pa.types.is_string(column.type):
        text = column.fill_null("") if column.null_count else column
        offsets = offsets_of(text)
        return np.diff(offsets), memoryview(utf8_of(text)), offsets - offsets[0]
    if pa.types.is_decimal(column.type):
        filled = column.fill_null(0) if column.null_count else column
        words = np.frombuffer(filled.buffers()[1], np.int64, 2 * len(filled), 16 * filled.offset)
        return words.reshape(-1, 2), None, None
    return integers(column), None, None
