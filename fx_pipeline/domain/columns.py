"""Moves between Arrow columns and NumPy arrays, without a Python step for each row."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import lru_cache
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
Floats = NDArray[np.floating[Any]]
"""For estimates only."""

ABSENT = -1
BATCH_LINES = 2**17
CODED = pa.dictionary(pa.int32(), pa.string())
MINUTE = 60 * 10**6
"""In microseconds, the unit of timestamps."""
INT64_DIGITS = 18
_EPOCH = date(1970, 1, 1)


def whole(column: Column) -> Column:
    """One contiguous array."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def present(column: Column) -> Mask:
    if column.null_count in (0, len(column)):
        return np.full(len(column), not column.null_count)
    return _bits(whole(column.is_valid()))


def flags(column: Column) -> Mask:
    """Arrow's booleans, with null as false."""
    return _bits(whole(column.fill_null(False) if column.null_count else column))


def _bits(booleans: Column) -> Mask:
    packed = np.frombuffer(booleans.buffers()[1] or b"", np.uint8)[booleans.offset // 8 :]
    return np.unpackbits(packed, count=booleans.offset % 8 + len(booleans), bitorder="little")[
        booleans.offset % 8 :
    ].view(bool)


def integers(column: Column, null: int = 0) -> Ints:
    """Integers, booleans, dates (as days) or timestamps (as microseconds)."""
    if column.null_count == len(column):
        return np.full(len(column), null, np.int64)
    column = whole(column)
    if pa.types.is_temporal(column.type):
        column = column.view(pa.int32() if pa.types.is_date32(column.type) else pa.int64())
    if not pa.types.is_signed_integer(column.type):
        column = column.cast(pa.int64())
    return np.asarray(column.fill_null(null) if column.null_count else column).astype(np.int64, copy=False)


def distinct(column: Column) -> tuple[Column, Ints]:
    """A column's distinct values, and each row's place among them; ABSENT for a null."""
    encoded = whole(column if pa.types.is_dictionary(column.type) else pc.dictionary_encode(column))
    return encoded.dictionary, integers(encoded.indices, ABSENT)


def places(column: Column, among: Column) -> Ints:
    """Each text's place in `among`; ABSENT when it is not there."""
    values, codes = distinct(column)
    if values.equals(whole(among)):
        return codes
    found = integers(pc.index_in(values, whole(among).cast(values.type)), ABSENT)
    return np.append(found, ABSENT)[codes]


def is_among(text: Column, values: Sequence[str]) -> Mask:
    if pa.types.is_dictionary(text.type):
        return places(text, pa.array(values)) != ABSENT  # type: ignore[no-any-return]
    return flags(pc.is_in(text, pa.array(values)))


def lines_of(versions: Column, table: pa.Table) -> pa.Table:
    """The rows of some statement versions."""
    is_wanted = places(table["statement_version"], versions) != ABSENT
    return table if is_wanted.all() else table.filter(is_wanted)


def nullable(values: Ints, kind: pa.DataType, known: Mask | None) -> Column:
    """From values of exactly that width. Arrow's own masking goes a bit at a time."""
    validity = None if known is None or known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))
    return pa.Array.from_buffers(kind, len(values), [validity, pa.py_buffer(np.ascontiguousarray(values))])


def coded(codes: Ints, values: Column) -> Column:
    """The column whose rows are `values[codes]`; null where a code is ABSENT."""
    indices = nullable(codes.astype(np.int32, copy=False), pa.int32(), codes != ABSENT)
    return pa.DictionaryArray.from_arrays(indices, whole(values), safe=False)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def day_of(number: int) -> date:
    return _EPOCH + timedelta(days=int(number))


def table_of(schema: pa.Schema, columns: Mapping[str, Column], length: int) -> pa.Table:
    """A table with the schema's columns in order. Those not given are null."""
    return pa.table(
        {
            each.name: columns[each.name] if each.name in columns else constant(None, each.type, length)
            for each in schema
        }
    )


def constant(value: Hashable, kind: pa.DataType, length: int) -> Column:
    """Batch after batch shares one such column."""
    return _constant(value, kind, 1 << (length - 1).bit_length())[:length]


@lru_cache(maxsize=32)
def _constant(value: Hashable, kind: pa.DataType, length: int) -> Column:
    return pa.nulls(length, kind) if value is None else pa.repeat(pa.scalar(value, kind), length)


def one_label(label: str, length: int) -> Column:
    return pa.DictionaryArray.from_arrays(constant(0, pa.int32(), length), [label], safe=False)


def columns_of(table: pa.Table) -> dict[str, Column]:
    return dict(zip(table.column_names, table.columns, strict=True))


def without_empty_columns(table: pa.Table) -> pa.Table:
    """A column of nulls takes as much room as a full one. `table_of` puts them back."""
    return table.select([at for at, each in enumerate(table.columns) if each.null_count < len(table)])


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


def has_units(kind: pa.DataType) -> bool:
    """Whether `unscaled` takes this type."""
    return bool(pa.types.is_decimal(kind) and kind.bit_width <= 128)


def unscaled(decimals: Column) -> Ints | None:
    """Each decimal of up to 128 bits as a count of its last digit, if all of those fit 64 bits."""
    if decimals.type.bit_width < 128:
        return integers(decimals.view(pa.int32() if decimals.type.bit_width == 32 else pa.int64()))
    low, high = words_of(decimals).T
    low = np.ascontiguousarray(low)
    return low if np.array_equal(high, low >> 63) else None


def decimals_of(units: Ints, kind: pa.DataType, known: Mask | None = None) -> Column:
    """The other way round."""
    words = np.empty((len(units), 2), np.int64)
    words[:, 0] = units
    np.right_shift(units, 63, out=words[:, 1])
    return nullable(words, kind, known)


def row_cells(columns: Sequence[Column]) -> Column:
    """Each row's cells as a struct, from which `as_text` spells only the rows that are wanted."""
    return pa.StructArray.from_arrays(columns, list(map(str, range(len(columns)))))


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
    if column.type == kind:
        return column
    if pa.types.is_struct(column.type):
        return as_text(column)
    if has_units(column.type) and 0 <= kind.scale - column.type.scale <= INT64_DIGITS:
        # Several times quicker than Arrow's own rescaling, where 64 bits are enough.
        factor, units = 10 ** (kind.scale - column.type.scale), unscaled(whole(column))
        if units is not None and largest(units) * factor < min(2**63, 10**kind.precision):
            return decimals_of(units * factor, kind, present(column))
    return column.cast(kind)


def largest(values: Ints) -> int:
    """The greatest size, whatever its sign."""
    return max(int(values.max()), -int(values.min())) if values.size else 0


def declared(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The schema's columns, in exactly its types."""
    return pa.Table.from_arrays([as_declared(table[each.name], each.type) for each in schema], schema=schema)


def concatenated(tables: Iterable[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([declared(table, schema) for table in tables] or [schema.empty_table()])


def totalled(rows: pa.Table, keys: Sequence[str], ways: Mapping[str, str]) -> pa.Table:
    """A row for each key. `ways` gives each column's aggregate, such as "sum", and it keeps its name."""
    totals = rows.group_by(keys, use_threads=False).aggregate(list(ways.items()))
    return totals.rename_columns({f"{name}_{way}": name for name, way in ways.items()})


def value_counts(table: pa.Table, column: str) -> Counter[str]:
    return Counter({each["values"]: each["counts"] for each in pc.value_counts(table[column]).to_pylist()})


def digest(value: Any) -> str:
    """A short, stable name for any JSON-like value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]
