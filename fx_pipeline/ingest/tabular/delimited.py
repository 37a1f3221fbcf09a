"""CSV, TSV and their kin."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fx_pipeline.domain.columns import Ints, integers, whole
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.decoding import decode
from fx_pipeline.ingest.tabular.cells import Cells, trimmed, utf8_of
from fx_pipeline.ingest.tabular.grid import HEADER_ROWS, Fit, Grid, check_size, header_place

_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 2**17
_BLOCK_BYTES = 4 * 2**20
_LINE_END = "\r\n|\r|\n"


def read_delimited(content: bytes, fit: Fit) -> Grid:
    head = decode(content)[:_HEAD_CHARACTERS]
    if not head.strip():
        raise BadInput("the file is empty")
    separator, top, ends = _dialect(head, fit)
    names = top[-1]
    check_size(0, len(names))
    header_lines = list(islice(io.StringIO(head, newline=""), ends[-1]))
    start = len("".join(header_lines).encode()) + 3 * content.startswith(b"\xef\xbb\xbf")
    if f"{separator} " in header_lines[-1] and f'{separator} "'.encode() in content:
        # Arrow takes a quote for one only straight after the separator.
        content, start = content[start:].replace(f'{separator} "'.encode(), f'{separator}"'.encode()), 0
    table, ragged = _body(content, start, separator, len(names))
    check_size(len(table), len(names))
    columns = [whole(column) for column in table.columns]
    rows = np.arange(len(table)) + ends[-1] + 1
    if content.find(b'"', start) >= 0:
        rows = _editor_rows(columns, rows, separator)
        if b'="' in content:
            # Exports write ="007" so that a spreadsheet keeps the zeros.
            columns = [pc.replace_substring_regex(column, '^="([^"]*)"$', r"\1") for column in columns]
    if list(ragged) == [len(rows) - 1] != [0] and not names[-1] and content[-1:] not in b"\r\n":
        _check_last_row(ragged[len(rows) - 1], len(names), int(rows[-1]))
    return Grid(
        [Cells(name, trimmed(column), rows) for name, column in zip(names, columns, strict=True)],
        rows,
        header_row=ends[-2] + 1 if len(ends) > 1 else 1,
        above=top[:-1],
        ragged={int(rows[place]): cells for place, cells in ragged.items()},
        favours_point=separator == ",",
    )


def _check_last_row(cells: Sequence[str], width: int, row: int) -> None:
    """Where every other row ends in a separator, its lack shows that the last value may be incomplete."""
    if len(cells) == width - 1:
        raise BadInput(
            "the last row stops without the separator that ends the others; was the file cut?", row
        )


def _records(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each record's cells, and the line on which it ends."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        yield [cell.strip() for cell in cells], reader.line_num


def _dialect(head: str, fit: Fit) -> tuple[str, list[list[str]], list[int]]:
    """The separator that shows the best header; the rows down to that header; their last lines."""
    candidates = []
    for separator in _SEPARATORS:
        records = list(islice(_records(head, separator), HEADER_ROWS))
        place = header_place([cells for cells, _ in records], fit)
        top, ends = map(list, zip(*records[: place + 1], strict=True))
        if fit(top[-1]) == 1 and len(top[-1]) > 1:
            return separator, top, ends
        candidates.append((separator, top, ends))
    return max(candidates, key=lambda each: (fit(each[1][-1]), len(each[1][-1])))


def _body(content: bytes, start: int, separator: str, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """Every record as text, empty ones too so that they can be counted, and the ragged ones by place."""
    names = [str(place) for place in range(width)]
    schema = pa.schema(dict.fromkeys(names, pa.string()))
    if start >= len(content):
        return schema.empty_table(), {}
    odd: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    def parse(handler: Any) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[start:]),
            # Arrow numbers the rows that it hands over only when it runs on one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=not handler, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=content.find(b'"', start) >= 0,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=schema, check_utf8=False, strings_can_be_null=True, null_values=[""]
            ),
        )

    with suppress(pa.ArrowInvalid):
        return parse(None), {}
    even = parse(set_aside)
    records = {place: next(_records(text, separator), ([], 0))[0] for place, text in odd.items()}
    padded = [(cells + [""] * width)[:width] for cells in records.values()]
    extra = pa.table([[cells[place] for cells in padded] for place in range(width)], schema=schema)
    places = np.append(np.delete(np.arange(len(even) + len(extra)), list(records)), list(records))
    return pa.concat_tables([even, extra]).take(np.argsort(places)), records


def _editor_rows(columns: Sequence[Any], rows: Ints, separator: str) -> Ints:
    """Row numbers that allow for line breaks inside quotes, unless those quotes swallowed whole rows."""
    breaks = np.zeros(len(rows), np.int64)
    swallowed = np.zeros(len(rows), bool)
    for column in columns:
        if b"\n" in (content := utf8_of(column)) or b"\r" in content:
            counts = integers(pc.count_substring_regex(column, _LINE_END))
            separators = integers(pc.count_substring(column, separator))
            swallowed |= (counts > 0) & (separators >= len(columns) - 1)
            breaks += counts
    rows = rows + np.cumsum(breaks) - breaks
    if swallowed.any():
        raise BadInput("a quote opens here and runs on into the next rows", int(rows[swallowed.argmax()]))
    return rows
