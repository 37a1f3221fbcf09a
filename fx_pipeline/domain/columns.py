"""Moves between Arrow columns and NumPy arrays, without a Python step for each row."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Column = Any
"""A pyarrow Array or ChunkedArray; pyarrow ships no types."""
Ints = NDArray[np.signedinteger[Any]]
"""Or Python integers, where rulebook/integers.py has widened them."""
Mask = NDArray[np.bool_]

ABSENT = -1
BATCH_LINES = 2**17
MINUTE = 60 * 10**6
"""In microseconds, the unit of timestamps."""
_EPOCH = date(1970, 1, 1)


def whole(column: Column) -> Column:
    """One contiguous array."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def present(column: Column) -> Mask:
    if not column.null_count:
        return np.ones(len(column), bool)
    return np.asarray(column.is_valid(), dtype=bool)


def integers(column: Column, null: int = 0) -> Ints:
    """Integers, booleans, dates (as days) or timestamps (as microseconds)."""
    column = whole(column)
    if pa.types.is_date32(column.type):
        column = column.view(pa.int32())
    column = column.cast(pa.int64())
    return np.asarray(column.fill_null(null) if column.null_count else column)


def distinct(column: Column) -> tuple[Column, Ints]:
    """A column's distinct values, and each row's place among them; ABSENT for a null."""
    encoded = whole(pc.dictionary_encode(column))
    return encoded.dictionary, integers(encoded.indices, ABSENT)


def places(column: Column, among: Column) -> Ints:
    """Each text's place in `among`; ABSENT when it is not there."""
    values, codes = distinct(column)
    found = integers(pc.index_in(values, whole(among).cast(values.type)), ABSENT)
    return np.append(found, ABSENT)[codes]


def lines_of(versions: Column, table: pa.Table) -> pa.Table:
    """The rows of some statement versions."""
    is_wanted = places(table["statement_version"], versions) != ABSENT
    return table if is_wanted.all() else table.filter(is_wanted)


def coded(codes: Ints, values: Column) -> Column:
    """The column whose rows are `values[codes]`; null where a code is ABSENT."""
    indices = pa.array(codes.astype(np.int32, copy=False), mask=codes == ABSENT)
    return pa.DictionaryArray.from_arrays(indices, whole(values))


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def day_of(number: int) -> date:
    return _EPOCH + timedelta(days=int(number))


def dates(days: Ints, known: Mask | None = None) -> Column:
    return pa.array(days.astype(np.int32), mask=None if known is None else ~known).view(pa.date32())


def table_of(schema: pa.Schema, columns: Mapping[str, Column], length: int) -> pa.Table:
    """A table with the schema's columns in order. Those not given are null."""
    return pa.table(
        {
            each.name: columns[each.name] if each.name in columns else pa.nulls(length, each.type)
            for each in schema
        }
    )


def columns_of(table: pa.Table) -> dict[str, Column]:
    return dict(zip(table.column_names, table.columns, strict=True))


def with_column(table: pa.Table, name: str, column: Column) -> pa.Table:
    return table.set_column(table.schema.get_field_index(name), name, column)


def offsets_of(text: Column) -> Ints:
    return np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, text.offset * 4)


def words_of(decimals: Column) -> Ints:
    """The low and high 64 bits of each decimal128, as two columns. Both are zero for a null."""
    if not len(decimals):
        return np.zeros((0, 2), np.int64)
    words = np.frombuffer(decimals.buffers()[1], np.int64, 2 * len(decimals), 16 * decimals.offset).reshape(
        -1, 2
    )
    return words * present(decimals)[:, None] if decimals.null_count else words


def as_text(column: Column) -> Column:
    """A struct holds a row's cells, and its text is those cells joined by spaces."""
    if pa.types.is_struct(column.type):
        return pc.binary_join_element_wise(*map(as_text, whole(column).flatten()), " ", null_handling="skip")
    if not pa.types.is_timestamp(column.type):
        return column.cast(pa.string())
    if zone := column.type.tz:
        # Far quicker than Arrow's own spelling of a time with a zone.
        return pc.binary_join_element_wise(as_text(pc.local_timestamp(column)), zone, " ")
    is_whole, seconds = (
        integers(column) % 10**6 == 0,
        column.cast(pa.timestamp("s"), safe=False).cast(pa.string()),
    )
    return seconds if is_whole.all() else pc.if_else(is_whole, seconds, column.cast(pa.string()))


def as_declared(column: Column, kind: pa.DataType) -> Column:
    return as_text(column) if pa.types.is_struct(column.type) else column.cast(kind)


def declared(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The schema's columns, in exactly its types."""
    return pa.Table.from_arrays([as_declared(table[each.name], each.type) for each in schema], schema=schema)


def concatenated(tables: Iterable[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([declared(table, schema) for table in tables] or [schema.empty_table()])


def digest(value: Any) -> str:
    """A short, stable name for any JSON-like value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]
