"""Parquet in a declared schema, written and read without spelling out text that repeats."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fx_pipeline.domain.batches import Batches, Lazy
from fx_pipeline.domain.columns import CODED, Column, as_declared
from fx_pipeline.store.files import mark_of

_REPEATING = [
    *("statement", "merchant", "settlement_currency", "statement_version", "currency", "source_file"),
    *("source_sha256", "contract_rounding", "markup_direction", "finding", "basis"),
]
_HANDED_OVER_AS = {
    **dict.fromkeys([*_REPEATING, "question"], CODED),
    **dict.fromkeys(["unresolved_terms", "untested_terms"], pa.list_(CODED)),
}
_UNIQUE = ("transaction", "source_text", "amount", "settled", "supported", "captured", "source_row")
# Readers skip row groups by these. On other columns the statistics cost time and skip nothing.
_WITH_STATISTICS = ["period_end", "line", "captured"]
_ROWS_WORTH_A_THREAD = 2**13


class Writer:
    """Each table written is a row group, or several. Any reader sees exactly the declared schema."""

    group_rows: int | None = None

    def __init__(self, sink: Any, schema: pa.Schema, is_sorted: bool = True) -> None:
        self._stored = pa.schema(each.with_type(_HANDED_OVER_AS.get(each.name, each.type)) for each in schema)
        self._parquet = pq.ParquetWriter(
            sink,
            self._stored,
            use_dictionary=[
                f"{each.name}.list.element" if pa.types.is_list(each.type) else each.name
                for each in schema
                if each.name not in _UNIQUE
            ],
            write_statistics=_WITH_STATISTICS + ["statement_version"] * is_sorted,
            store_decimal_as_integer=True,
            store_schema=False,
        )
        self._encoder = ThreadPoolExecutor(1)
        self._encoding: Future[None] | None = None
        self.rows = 0
        self.note("ARROW:schema", b64encode(schema.serialize()).decode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self._parquet), self._encoder:
            self._wait()

    def write(self, table: pa.Table) -> None:
        """Another thread encodes a large one while the caller makes the next, so a fault may show late."""
        columns = [_as_stored(table[each.name], each.type) for each in self._stored]
        self._wait()
        stored = pa.Table.from_arrays(columns, schema=self._stored)
        if len(table) < _ROWS_WORTH_A_THREAD:
            self._parquet.write_table(stored, self.group_rows)
        else:
            self._encoding = self._encoder.submit(self._parquet.write_table, stored, self.group_rows)
        self.rows += len(table)

    def note(self, key: str, text: str) -> None:
        self._wait()
        self._parquet.add_key_value_metadata({key: text})

    def _wait(self) -> None:
        encoding, self._encoding = self._encoding, None
        if encoding:
            encoding.result()


def _as_stored(column: Column, kind: pa.DataType) -> Column:
    # Every row group repeats its dictionary, so one that is long for its rows is made anew.
    is_coded = pa.types.is_dictionary(column.type)
    if kind == CODED and not (
        is_coded and all(len(each.dictionary) * 16 < len(column) for each in column.chunks)
    ):
        return pc.dictionary_encode(column.cast(pa.string()))
    return as_declared(column, kind)


def footer(source: Any) -> pq.FileMetaData:
    """That of a large table takes milliseconds to parse, and one page of the board asks for it many times."""
    return _footer(source, tuple(mark_of(source))) if isinstance(source, Path) else pq.read_metadata(source)


@lru_cache(maxsize=16)
def _footer(path: Path, mark: tuple[object, ...]) -> pq.FileMetaData:
    return pq.read_metadata(path)


def opened(source: Any) -> pq.ParquetFile:
    """Text that repeats is read dictionary-encoded."""
    metadata = footer(source)
    names = [name for name in metadata.schema.to_arrow_schema().names if name in _REPEATING]
    return pq.ParquetFile(source, metadata=metadata, read_dictionary=names, pre_buffer=False)


def row_groups(source: Any, columns: Sequence[str] | None = None) -> Batches:
    def read(number: int) -> pa.Table:
        with opened(source) as file:
            return file.read_row_group(number, columns, use_threads=False)

    return Lazy(footer(source).num_row_groups, read)


def groups_with(
    metadata: pq.FileMetaData, wanted: Mapping[str, Sequence[tuple[Any, Any]]]
) -> Iterator[tuple[int, int]]:
    """The number and first place of each row group that may reach into a range of every named column."""
    paths, start = [each.path for each in metadata.schema], 0
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        spans = ((group.column(paths.index(name)).statistics, ranges) for name, ranges in wanted.items())
        bounds = ((known.min, known.max, ranges) for known, ranges in spans if known and known.has_min_max)
        if group.num_rows and all(
            any(least <= high and low <= most for low, high in ranges) for least, most, ranges in bounds
        ):
            yield number, start
        start += group.num_rows
