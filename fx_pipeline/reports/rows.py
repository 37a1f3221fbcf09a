"""A row a line, as Parquet or CSV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column
from fx_pipeline.domain.schemas import FINDINGS
from fx_pipeline.store.files import replacing

_AS_TEXT = pa.schema([(name, pa.string()) for name in FINDINGS.names])


@contextmanager
def row_writer(target: Path) -> Iterator[Callable[[pa.Table], None]]:
    """The file appears only once it is whole."""
    with replacing(target) as draft:
        if target.suffix.lower() == ".parquet":
            from fx_pipeline.store.parquet import Writer

            with Writer(draft, FINDINGS, is_sorted=False) as parquet:
                yield parquet.write
        else:
            from pyarrow.csv import CSVWriter

            with CSVWriter(str(draft), _AS_TEXT) as csv:
                yield lambda findings: csv.write_table(
                    pa.table(list(map(_cells, findings.cast(FINDINGS).columns)), _AS_TEXT)
                )


def _cells(column: Column) -> Column:
    if pa.types.is_list(column.type):
        return pc.binary_join(column, " ")
    if pa.types.is_string(column.type):
        # A spreadsheet would run such a cell as a formula; the apostrophe keeps it text.
        return pc.replace_substring_regex(column, r"^(\s*[-=+@]|[\t\r])", r"'\1")
    if pa.types.is_decimal(column.type):
        # Arrow writes a zero with many decimals as 0E-8.
        return pc.replace_substring_regex(
            column.cast(pa.string()), r"^(0)E-[0-9]+$|\.0*$|(\.[0-9]*[1-9])0+$", r"\1\2"
        )
    return column.cast(pa.string())
