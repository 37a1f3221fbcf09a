"""STORE/catalog: each input parsed once. All of it can be rebuilt from state."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from fx_pipeline.domain.columns import BATCH_LINES
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.inputs import Parsed
from fx_pipeline.domain.schemas import TABLES
from fx_pipeline.store.files import create_store, read_json, replacing, write_json


class CatalogFolder:
    """Parses live under the code version that made them, so an upgrade starts afresh."""

    def __init__(self, store_root: Path, code_version: str) -> None:
        self._store_root = store_root
        self.root = store_root / "catalog" / code_version

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One refresh at a time. The system frees the lock when its holder dies."""
        create_store(self._store_root)
        with FileLock(self._store_root / ".catalog.lock"):
            yield

    def get(self, name: str) -> Any:
        return read_json(self.root / f"{name}.json")

    def put(self, name: str, record: Any) -> None:
        write_json(self.root / f"{name}.json", record)

    def has(self, name: str) -> bool:
        return (self.root / f"{name}.json").exists()

    def names(self, folder: str) -> list[str]:
        return sorted(f"{folder}/{path.stem}" for path in (self.root / folder).glob("*.json"))

    def get_table(self, name: str) -> pa.Table:
        with pq.ParquetFile(self.root / f"{name}.parquet") as file:
            return file.read()

    def put_table(self, name: str, table: pa.Table) -> None:
        write_parquet(self.root / f"{name}.parquet", table)

    def put_shard(self, shard: str, parsed: Parsed) -> None:
        for period in pc.unique(parsed.corpus["period_end"]).to_pylist():
            for name, table in (("corpus", parsed.corpus), ("lines", parsed.lines)):
                rows = table.filter(pc.equal(table["period_end"], period))
                write_parquet(self._shard_path(shard, period, name), rows.cast(TABLES[name]))

    def shard_batches(
        self, shard: str, period: date, name: str, columns: Iterable[str] | None = None
    ) -> Iterator[pa.Table]:
        with pq.ParquetFile(self.shard_path(shard, period, name)) as file:
            for batch in file.iter_batches(BATCH_LINES, columns=columns):
                yield pa.Table.from_batches([batch])

    def drop_other_versions(self) -> None:
        for folder in self.root.parent.iterdir():
            if folder != self.root:
                shutil.rmtree(folder, ignore_errors=True)

    def shard_path(self, shard: str, period: date, name: str) -> Path:
        path = self._shard_path(shard, period, name)
        if not path.exists():
            raise UserError(f"{path} is missing; delete {self.root.parent} and the next run rebuilds it")
        return path

    def _shard_path(self, shard: str, period: date, name: str) -> Path:
        return self.root / "shards" / shard / f"{period}.{name}.parquet"


def write_parquet(target: Path, table: pa.Table) -> None:
    with replacing(target) as draft:
        pq.write_table(table, draft)
