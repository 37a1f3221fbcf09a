"""STORE/<table>/period=YYYY-MM-DD/data.parquet, each stamped with what it was made from."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fx_pipeline.domain.columns import BATCH_LINES, Column, digest, lines_of
from fx_pipeline.domain.schemas import TABLES, WHOLE_TABLES
from fx_pipeline.store.files import check_format, create_store, read_json, replacing, write_json
from fx_pipeline.store.parquet import Writer, opened

_STAMP_KEY = b"fx_pipeline.stamp"


@dataclass(frozen=True)
class Stamp:
    fingerprint: str
    """Covers the period's statements, contracts, confirmations and labels, the settings and the code."""
    reference: str = ""
    """Covers the shared rates and closed days that judging looked at. Empty when there were none."""
    is_provisional: bool = False


class TableWriter(Writer):
    """The stamp may change until the file is closed, since judging learns what it used as it goes."""

    stamp: Stamp


class PeriodTables:
    def __init__(self, root: Path) -> None:
        check_format(root)
        self.root = root

    def path(self, name: str, period: date | None) -> Path:
        """The period is None for one of WHOLE_TABLES."""
        return self.root / name / (f"period={period}" if period else "") / "data.parquet"

    def periods(self, name: str) -> list[date]:
        files = (self.root / name).glob("period=????-??-??/data.parquet")
        return sorted(date.fromisoformat(file.parent.name.removeprefix("period=")) for file in files)

    def stamp(self, name: str, period: date | None) -> Stamp | None:
        """None when the table is absent or damaged. Either way the next run makes it again."""
        try:
            return Stamp(**json.loads(pq.read_metadata(self.path(name, period)).metadata[_STAMP_KEY]))
        except (OSError, pa.ArrowInvalid, KeyError, TypeError):
            return None

    def read(self, name: str, period: date | None, columns: Sequence[str] | None = None) -> pa.Table:
        with pq.ParquetFile(self.path(name, period)) as file:
            return file.read(columns)

    def batches(
        self, name: str, period: date, size: int, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """Every batch but the last has `size` rows, so tables of the same lines stay in step.

        Text that repeats is dictionary-encoded.
        """
        waiting = None
        with opened(self.path(name, period)) as file:
            for batch in file.iter_batches(size, columns=columns):
                table = pa.Table.from_batches([batch])
                waiting = table if waiting is None else pa.concat_tables([waiting, table])
                if len(waiting) >= size:
                    yield waiting.slice(0, size)
                    waiting = waiting.slice(size)
        if waiting is not None and len(waiting):
            yield waiting

    @contextmanager
    def writing(self, name: str, period: date | None, stamp: Stamp) -> Iterator[TableWriter]:
        create_store(self.root)
        schema = (TABLES if period else WHOLE_TABLES)[name]
        with replacing(self.path(name, period)) as draft, TableWriter(draft, schema) as writer:
            writer.stamp = stamp
            yield writer
            writer.note(_STAMP_KEY.decode(), json.dumps(asdict(writer.stamp)))

    def write(self, name: str, period: date | None, stamp: Stamp, table: pa.Table) -> None:
        with self.writing(name, period, stamp) as writer:
            writer.write(table)

    def remove(self, name: str, period: date) -> None:
        self.path(name, period).unlink(missing_ok=True)

    def keep_earlier(self, name: str, period: date, current_versions: Column) -> None:
        """Before a table is replaced, copies the rows of versions that are leaving it to state/earlier."""
        if not (stamp := self.stamp(name, period)):
            return
        versions = self.batches(name, period, BATCH_LINES, ["statement_version"])
        held = [pc.unique(each["statement_version"]).cast(pa.string()) for each in versions]
        stored = pc.unique(pa.chunked_array(held, pa.string()))
        leaving = stored.filter(pc.invert(pc.is_in(stored, pa.array(current_versions, pa.string()))))
        if not len(leaving):
            return
        copy_name = digest([asdict(stamp), sorted(leaving.to_pylist())])
        target = self.root / "state" / "earlier" / name / f"period={period}" / f"{copy_name}.parquet"
        with replacing(target) as draft, Writer(draft, TABLES[name]) as writer:
            for table in self.batches(name, period, BATCH_LINES):
                writer.write(lines_of(leaving, table))

    def record_verdict(self, check: str, period: date, stamp: Stamp, problems: Sequence[str]) -> None:
        write_json(self._verdict_path(check, period), {"stamp": asdict(stamp), "problems": problems})

    def verdict(self, check: str, period: date, stamp: Stamp) -> list[str] | None:
        """The check's problems with the table so stamped; None when it has not seen that table."""
        verdict = read_json(self._verdict_path(check, period))
        return list(verdict["problems"]) if verdict and verdict["stamp"] == asdict(stamp) else None

    def _verdict_path(self, check: str, period: date) -> Path:
        return self.root / "verdicts" / check / f"{period}.json"
