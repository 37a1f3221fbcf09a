"""Turns many text statements into tables at once: a table for each small file would cost far more."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Column, table_of
from fx_pipeline.domain.inputs import Parsed
from fx_pipeline.domain.schemas import CORPUS, LINES, STATEMENT_COLUMNS
from fx_pipeline.ingest.text.lines import Line
from fx_pipeline.ingest.text.reference import SheetRate
from fx_pipeline.ingest.text.statement import TextStatement

_SHARED = ("schedule", "closed_days", "notes")


def to_tables(statements: Sequence[TextStatement]) -> Parsed:
    headers = [each.header for each in statements]
    own = {name: [header[name] for header in headers] for name in headers[0]}
    described = {"rates": _converted_once([each.rates for each in statements], _sheets)}
    for name, values in own.items():
        convert = partial(pa.array, type=CORPUS.field(name).type)
        described[name] = _converted_once(values, convert) if name in _SHARED else convert(values)
    corpus = table_of(CORPUS, described, len(statements))

    rows = [line for each in statements for line in each.lines]
    owners = np.repeat(np.arange(len(statements)), [len(each.lines) for each in statements])
    columns = _columns(rows, Line._fields, LINES)
    columns |= {
        name: corpus[name].take(owners) for name in (*STATEMENT_COLUMNS, "source_file", "source_sha256")
    }
    columns["captured_has_time"] = pa.repeat(True, len(rows))
    return Parsed(corpus, [table_of(LINES, columns, len(rows))])


def _converted_once(values: list[Any], convert: Callable[[list[Any]], Column]) -> Column:
    """Statements that print a section alike hold the very same object for it."""
    ids = np.fromiter(map(id, values), np.uint64, len(values))
    _, firsts, picks = np.unique(ids, return_index=True, return_inverse=True)
    return convert([values[at] for at in firsts.tolist()]).take(picks)


def _sheets(sheets: Sequence[list[SheetRate]]) -> Column:
    kind = CORPUS.field("rates").type.value_type
    columns = _columns([rate for sheet in sheets for rate in sheet], SheetRate._fields, kind)
    offsets = [0, *accumulate(map(len, sheets))]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns.values(), fields=list(kind)))


def _columns(rows: Sequence[tuple[Any, ...]], names: Sequence[str], schema: pa.Schema) -> dict[str, Column]:
    columns = {}
    for at, name in enumerate(names):
        kind = schema.field(name).type
        values = list(map(itemgetter(at), rows))
        columns[name] = pa.array(values, pa.string() if pa.types.is_decimal(kind) else kind).cast(kind)
    return columns
