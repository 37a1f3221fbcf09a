"""Turns many text statements into tables at once: a table for each small file would cost far more."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Column, table_of
from fx_pipeline.domain.inputs import Parsed
from fx_pipeline.domain.schemas import CORPUS, LINES, STATEMENT_COLUMNS
from fx_pipeline.ingest.text.lines import Line
from fx_pipeline.ingest.text.reference import SheetRate
from fx_pipeline.ingest.text.statement import TextStatement

_SHARED = ("schedule", "closed_days")


class Tables:
    """It keeps bare values, since a record for every waiting line would keep the garbage collector busy."""

    def __init__(self) -> None:
        self._headers: defaultdict[str, list[Any]] = defaultdict(list)
        self._sheets: list[list[SheetRate]] = []
        self._cells: list[Any] = []

    def add(self, statement: TextStatement) -> None:
        for name, value in statement.header.items():
            self._headers[name].append(value)
        self._sheets.append(statement.rates)
        self._cells += chain.from_iterable(statement.lines)

    def parsed(self) -> Parsed:
        described = {"rates": _converted_once(self._sheets, _sheets)}
        for name, values in self._headers.items():
            convert = partial(pa.array, type=CORPUS.field(name).type)
            described[name] = _converted_once(values, convert) if name in _SHARED else convert(values)
        corpus = table_of(CORPUS, described, len(self._sheets))

        owners = np.repeat(np.arange(len(corpus)), self._headers["line_count"])
        columns = _columns(self._cells, Line._fields, LINES)
        columns |= {
            name: corpus[name].take(owners) for name in (*STATEMENT_COLUMNS, "source_file", "source_sha256")
        }
        columns["captured_has_time"] = pa.repeat(True, len(owners))
        return Parsed(corpus, [table_of(LINES, columns, len(owners))])


def _converted_once(values: list[Any], convert: Callable[[list[Any]], Column]) -> Column:
    """Statements that print a section alike hold the very same object for it."""
    ids = np.fromiter(map(id, values), np.uint64, len(values))
    _, firsts, picks = np.unique(ids, return_index=True, return_inverse=True)
    return convert([values[at] for at in firsts.tolist()]).take(picks)


def _sheets(sheets: Sequence[list[SheetRate]]) -> Column:
    kind = CORPUS.field("rates").type.value_type
    columns = _columns([cell for sheet in sheets for rate in sheet for cell in rate], SheetRate._fields, kind)
    offsets = [0, *accumulate(map(len, sheets))]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns.values(), fields=list(kind)))


def _columns(cells: list[Any], names: Sequence[str], schema: pa.Schema) -> dict[str, Column]:
    """`cells` are those of one row after another."""
    columns = {}
    for at, name in enumerate(names):
        kind = schema.field(name).type
        values = cells[at :: len(names)]
        columns[name] = pa.array(values, pa.string() if pa.types.is_decimal(kind) else kind).cast(kind)
    return columns
