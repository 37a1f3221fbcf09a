"""Turns many text statements into tables at once: a table for each small file would cost far more."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Column, table_of, with_column
from fx_pipeline.domain.inputs import Parsed
from fx_pipeline.domain.schemas import CORPUS, LINES, STATEMENT_COLUMNS
from fx_pipeline.ingest.text.lines import Line
from fx_pipeline.ingest.text.reference import SheetRate
from fx_pipeline.ingest.text.statement import TextStatement


def to_tables(statements: Sequence[TextStatement]) -> Parsed:
    corpus = pa.Table.from_pylist([each.header for each in statements], CORPUS)
    corpus = with_column(corpus, "rates", _sheets(statements))

    rows = [line for each in statements for line in each.lines]
    owners = np.repeat(np.arange(len(statements)), [len(each.lines) for each in statements])
    columns = _columns(rows, Line._fields, LINES)
    columns |= {
        name: corpus[name].take(owners) for name in (*STATEMENT_COLUMNS, "source_file", "source_sha256")
    }
    columns["captured_has_time"] = pa.repeat(True, len(rows))
    return Parsed(corpus, table_of(LINES, columns, len(rows)))


def _sheets(statements: Sequence[TextStatement]) -> Column:
    kind = CORPUS.field("rates").type.value_type
    columns = _columns([rate for each in statements for rate in each.rates], SheetRate._fields, kind)
    offsets = [0, *accumulate(len(each.rates) for each in statements)]
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns.values(), fields=list(kind)))


def _columns(rows: Sequence[tuple[Any, ...]], names: Sequence[str], schema: pa.Schema) -> dict[str, Column]:
    columns = {}
    for at, name in enumerate(names):
        kind = schema.field(name).type
        values = [row[at] for row in rows]
        columns[name] = pa.array(values, pa.string() if pa.types.is_decimal(kind) else kind).cast(kind)
    return columns
