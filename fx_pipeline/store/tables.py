"""STORE/<table>/period=YYYY-MM-DD/data.parquet, each stamped with what it was made from."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, astuple, dataclass
from datetime import date
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fx_pipeline.domain.batches import in_parallel
from fx_pipeline.domain.columns import BATCH_LINES, Ints, concatenated, digest, integers, is_among
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.locations import is_remote
from fx_pipeline.domain.schemas import TABLES, VERSIONS, WHOLE_TABLES
from fx_pipeline.store import objects
from fx_pipeline.store.files import (
    Mark,
    check_format,
    create_store,
    mark_of,
    names_in,
    read_json,
    readable,
    reading_each,
    replacing,
    write_json,
)
from fx_pipeline.store.parquet import Writer, footer, groups_with, opened

STAMP_KEY = b"fx_pipeline.stamp"
_NOTED_STAMPS = "stamps.json"
_PERIOD_FILE = re.compile(r"period=(\d{4}-\d\d-\d\d)/data\.parquet")
_VERSION = "statement_version"
LineRange = tuple[int, int]
"""Both ends are included."""


@dataclass(frozen=True)
class Stamp:
    fingerprint: str
    """Covers the period's statements, contracts, confirmations and labels, the settings and the code."""
    reference: str = ""
    """Covers the shared rates and closed days that judging looked at. Empty when there were none."""
    is_provisional: bool = False
    engine: str = ""
    """The release and the code that made the result."""


def stamp_of(path: Path) -> Stamp | None:
    try:
        return Stamp(**json.loads(footer(readable(path)).metadata[STAMP_KEY]))
    except (OSError, pa.ArrowInvalid, KeyError, TypeError) as error:
        # A connection that breaks in the middle of a range says nothing about the table.
        if is_remote(path) and getattr(error, "errno", None):
            raise
        return None


class TableWriter(Writer):
    """The stamp may change until the file is closed, since judging learns what it used as it goes."""

    stamp: Stamp
    # A page that shows one line must read that line's whole row group.
    group_rows = 2**15


def read_file(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with pq.ParquetFile(readable(path)) as file:
        return file.read(columns)


def rows_in(
    path: Path, versions: Sequence[str], columns: Sequence[str] | None = None, lines: LineRange | None = None
) -> Iterator[pa.Table]:
    """These statements' rows, from only the row groups that hold them. Text that repeats is encoded."""
    bounds: dict[str, list[tuple[Any, Any]]] = {_VERSION: [(each, each) for each in versions]}
    bounds |= {"line": [lines]} if lines else {}
    with opened(readable(path)) as file:
        for group, _ in groups_with(file.metadata, bounds):
            keys = file.read_row_group(group, list(bounds))
            is_wanted = is_among(keys[_VERSION], versions)
            if lines:
                is_wanted &= (integers(keys["line"]) >= lines[0]) & (integers(keys["line"]) <= lines[1])
            if is_wanted.any():
                yield file.read_row_group(group, columns).filter(is_wanted)


def by_group(metadata: pq.FileMetaData, places: Ints) -> Iterator[tuple[int, Ints]]:
    """Each row group that holds some of these places, and where they lie in it."""
    starts = np.cumsum([0, *(metadata.row_group(at).num_rows for at in range(metadata.num_row_groups))])
    groups = np.searchsorted(starts, places, side="right") - 1
    return ((group, places[groups == group] - starts[group]) for group in np.unique(groups).tolist())


def with_new_columns(table: pa.Table, name: str, wanted: Sequence[str] | None = None) -> pa.Table:
    """A column added since the file was written comes back null."""
    absent = set(wanted or TABLES[name].names if name in TABLES else ()).difference(table.column_names)
    for column in (column for column in TABLES[name] if column.name in absent) if absent else ():
        table = table.append_column(column, pa.nulls(len(table), column.type))
    return table


def _of_size(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    waiting = None
    for batch in batches:
        table = pa.Table.from_batches([batch])
        waiting = table if waiting is None else pa.concat_tables([waiting, table])
        if len(waiting) >= size:
            yield waiting.slice(0, size)
            waiting = waiting.slice(size)
    if waiting is not None and len(waiting):
        yield waiting


class PeriodTables:
    def __init__(self, root: Path) -> None:
        check_format(root)
        self.root = root

    def path(self, name: str, period: date | None) -> Path:
        """The period is None for one of WHOLE_TABLES."""
        return self.root / name / (f"period={period}" if period else "") / "data.parquet"

    def periods(self, name: str) -> list[date]:
        return sorted(self.marks(name))

    def stamps(self, names: Sequence[str] = tuple(TABLES)) -> dict[tuple[str, date], Stamp]:
        """Of every period of these tables. It opens only the files that changed since it was last asked."""
        noted = read_json(self.root / _NOTED_STAMPS) or {}
        listings = zip(names, reading_each(self.root, self.marks, names), strict=True)
        files = {
            (name, day): digest([name, day, mark])
            for name, marks in listings
            for day, mark in sorted(marks.items())
        }
        if new := [file for file, key in files.items() if key not in noted.get(file[0], {})]:
            stamps = dict(zip(new, reading_each(self.root, lambda file: self.stamp(*file), new), strict=True))
            earlier, noted = noted, noted | {name: {} for name in names}
            for file, key in files.items():
                if (
                    fields := astuple(stamp)
                    if (stamp := stamps.get(file))
                    else earlier.get(file[0], {}).get(key)
                ):
                    noted[file[0]][key] = fields
            # It only saves time, and a reader may have no right to write.
            with suppress(OSError, UserError):
                write_json(self.root / _NOTED_STAMPS, noted)
        return {
            file: Stamp(*noted[file[0]][key]) for file, key in files.items() if key in noted.get(file[0], {})
        }

    def marks(self, name: str) -> dict[date, Mark]:
        folder = self.root / name
        if is_remote(folder):
            marks = objects.marks(folder)
        else:
            marks = {
                f"{each}/data.parquet": mark_of(f"{folder}/{each}/data.parquet")
                for each in names_in(folder, "")
            }
        matches = ((_PERIOD_FILE.fullmatch(file), mark) for file, mark in marks.items())
        return {date.fromisoformat(match[1]): mark for match, mark in matches if match and mark}

    def stamp(self, name: str, period: date | None) -> Stamp | None:
        """None when the table is absent or damaged. Either way the next run makes it again."""
        return stamp_of(self.path(name, period))

    def read(self, name: str, period: date | None, columns: Sequence[str] | None = None) -> pa.Table:
        return with_new_columns(read_file(self.path(name, period), columns), name, columns)

    def read_or_empty(self, name: str, period: date | None = None) -> pa.Table:
        """Empty when the table is absent or damaged."""
        is_there = self.stamp(name, period)
        return self.read(name, period) if is_there else (TABLES | WHOLE_TABLES)[name].empty_table()

    def versions(self) -> pa.Table:
        """The catalog writes it, with no stamp. It is empty before the first run."""
        is_there = self.path("versions", None).exists()
        return self.read("versions", None) if is_there else VERSIONS.empty_table()

    def rows_of(
        self, name: str, period: date, versions: Sequence[str], columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        parts = rows_in(self.path(name, period), versions, columns)
        return (with_new_columns(part, name, columns) for part in parts)

    def batches(
        self, name: str, period: date, size: int, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """Every batch but the last has `size` rows, so tables of the same lines stay in step.

        Text that repeats is dictionary-encoded.
        """
        with opened(readable(self.path(name, period))) as file:
            batches = _of_size(file.iter_batches(size, columns=columns), size)
            # The next is decoded while the caller works on this one.
            for batch in in_parallel(next, repeat(batches, -(-file.metadata.num_rows // size)), workers=1):
                yield with_new_columns(batch, name, columns)

    def lines_and_findings(
        self,
        period: date,
        line_columns: Sequence[str] | None = None,
        finding_columns: Sequence[str] | None = None,
    ) -> Iterator[tuple[pa.Table, pa.Table]]:
        lines = self.batches("lines", period, BATCH_LINES, line_columns)
        return zip(lines, self.batches("findings", period, BATCH_LINES, finding_columns), strict=True)

    def take(self, name: str, period: date, places: Ints, columns: Sequence[str]) -> pa.Table:
        """The rows at these places, which are in ascending order. Only their row groups are read."""
        schema = pa.schema(map(TABLES[name].field, columns))
        with opened(readable(self.path(name, period))) as file:
            parts = (
                file.read_row_group(at, columns).take(rows) for at, rows in by_group(file.metadata, places)
            )
            return concatenated((with_new_columns(part, name, columns) for part in parts), schema)

    @contextmanager
    def writing(self, name: str, period: date | None, stamp: Stamp) -> Iterator[TableWriter]:
        create_store(self.root)
        schema = (TABLES if period else WHOLE_TABLES)[name]
        with replacing(self.path(name, period)) as draft, TableWriter(draft, schema) as writer:
            writer.stamp = stamp
            yield writer
            writer.note(STAMP_KEY.decode(), json.dumps(asdict(writer.stamp)))

    def write(self, name: str, period: date | None, stamp: Stamp, table: pa.Table) -> None:
        with self.writing(name, period, stamp) as writer:
            writer.write(table)

    def remove(self, name: str, period: date) -> None:
        self.path(name, period).unlink(missing_ok=True)

    def record_verdict(self, check: str, period: date, stamp: Stamp, problems: Sequence[str]) -> None:
        write_json(self._verdict_path(check, period), {"stamp": asdict(stamp), "problems": problems})

    def verdict(self, check: str, period: date, stamp: Stamp) -> list[str] | None:
        """The check's problems with the table so stamped; None when it has not seen that table."""
        verdict = read_json(self._verdict_path(check, period))
        return list(verdict["problems"]) if verdict and verdict["stamp"] == asdict(stamp) else None

    def _verdict_path(self, check: str, period: date) -> Path:
        return self.root / "verdicts" / check / f"{period}.json"
