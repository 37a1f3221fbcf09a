"""STORE/catalog: each input parsed once. All of it can be rebuilt from state."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from fx_pipeline.domain.batches import Batches, in_parallel, mapped
from fx_pipeline.domain.columns import (
    as_text,
    columns_of,
    integers,
    places,
    table_of,
    whole,
    with_column,
    without_empty_columns,
)
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.inputs import Parsed
from fx_pipeline.domain.locations import is_remote
from fx_pipeline.domain.schemas import CORPUS, LINES, STATEMENT_COLUMNS, TABLES, WHOLE_TABLES
from fx_pipeline.domain.spill import sorted_by_line
from fx_pipeline.store import drafts, objects
from fx_pipeline.store.files import (
    create_store,
    names_in,
    read_json,
    readable,
    reading_each,
    replacing,
    write_json,
)
from fx_pipeline.store.parquet import row_groups
from fx_pipeline.store.tables import TableWriter, read_file

_SHARED = [*STATEMENT_COLUMNS, "source_file", "source_sha256"]


class CatalogFolder:
    """Parses live under the code version that made them, so an upgrade starts afresh."""

    def __init__(self, store_root: Path, code_version: str) -> None:
        self._store_root = store_root
        self.root = store_root / "catalog" / code_version

    @contextmanager
    def locked(self) -> Iterator[None]:
        """On a disk, one refresh at a time. The system frees the lock when its holder dies."""
        create_store(self._store_root)
        with nullcontext() if is_remote(self.root) else FileLock(self._store_root / ".catalog.lock"):
            yield

    def sweep_drafts(self) -> None:
        """A bucket has none: an object is uploaded whole or not at all."""
        if not is_remote(self.root):
            folders = ("catalog", "previous", "references", "state", "verdicts", *TABLES, *WHOLE_TABLES)
            drafts.sweep(self._store_root, folders)

    def get(self, name: str) -> Any:
        return read_json(self.root / f"{name}.json")

    def needed(self, name: str) -> Any:
        """One that the index names."""
        if (record := self.get(name)) is None:
            raise self._missing(self.root / f"{name}.json")
        return record

    def put(self, name: str, record: Any) -> None:
        write_json(self.root / f"{name}.json", record)

    def get_all(self, folder: str) -> Iterator[Any]:
        return reading_each(self.root, self.get, self.names(folder))

    def names(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in names_in(self.root / folder, ".json")]

    def get_table(self, name: str) -> pa.Table:
        return read_file(self.root / f"{name}.parquet")

    def put_table(self, name: str, table: pa.Table) -> None:
        write_parquet(self.root / f"{name}.parquet", table)

    def put_shard(self, shard: str, parsed: Parsed) -> None:
        """Lines are sorted by statement, so that one statement's are found in a row group or two."""
        corpus = parsed.corpus
        by_period = groupby(_sorted_lines(parsed), lambda lines: lines["period_end"][0].as_py())
        periods = set(pc.unique(corpus["period_end"]).to_pylist())
        for period in periods:
            own = corpus.filter(pc.equal(corpus["period_end"], period))
            _write_batches(self.shard_path(shard, period, "corpus"), [own], CORPUS)
        for period, batches in by_period:
            _write_batches(self.shard_path(shard, period, "lines"), batches, LINES)
            periods.remove(period)
        for period in periods:
            _write_batches(self.shard_path(shard, period, "lines"), [], LINES)

    def shard_batches(
        self, shard: str, period: date, name: str, columns: Sequence[str] | None = None
    ) -> Batches:
        """Text that repeats is dictionary-encoded."""
        path = self.shard_path(shard, period, name)
        try:
            return row_groups(readable(path), columns)
        except FileNotFoundError:
            raise self._missing(path) from None

    def drop_other_versions(self) -> None:
        if is_remote(self.root):
            objects.remove_all_but(self.root)
            return
        for folder in self.root.parent.iterdir():
            if folder != self.root:
                shutil.rmtree(folder, ignore_errors=True)

    def shard_path(self, shard: str, period: date, name: str) -> Path:
        return self.root / "shards" / shard / f"{period}.{name}.parquet"

    def _missing(self, path: Path) -> UserError:
        return UserError(f"{path} is missing; delete {self.root.parent} and the next run rebuilds it")


def _sorted_lines(parsed: Parsed) -> Iterator[pa.Table]:
    """In batches of one period each. What a statement's lines share is left out while they are moved."""
    corpus = parsed.corpus.select(_SHARED).sort_by(
        [("period_end", "ascending"), ("statement_version", "ascending")]
    )

    def bare(lines: pa.Table) -> pa.Table:
        filled = columns_of(without_empty_columns(lines.drop_columns(_SHARED)))
        owners = places(lines["statement_version"], corpus["statement_version"])
        return pa.table(filled | {"source_text": lines["source_text"], "owner": owners.astype(np.int32)})

    def spelled(lines: pa.Table) -> pa.Table:
        return with_column(lines, "source_text", as_text(lines["source_text"]))

    def whole_lines(lines: pa.Table) -> pa.Table:
        # Each row group repeats its dictionaries, so they hold only this batch's statements.
        owners = integers(lines["owner"])
        own, rows = corpus[owners[0] : owners[-1] + 1], owners - owners[0]
        shared = {name: whole(own[name]).dictionary_encode().take(rows) for name in _SHARED}
        shared["period_end"] = own["period_end"].take(rows)
        return table_of(LINES, columns_of(lines) | shared, len(lines))

    ordered = sorted_by_line(mapped(bare, parsed.batches), spelled)
    for lines in map(whole_lines, in_parallel(ordered.__getitem__, range(len(ordered)))):
        bounds = np.flatnonzero(np.diff(integers(lines["period_end"]), prepend=-1, append=-1))
        yield from (lines[start:end] for start, end in pairwise(bounds))


def _write_batches(target: Path, batches: Iterable[pa.Table], schema: pa.Schema) -> None:
    with replacing(target) as draft, TableWriter(draft, schema) as writer:
        for batch in batches:
            writer.write(batch)


def write_parquet(target: Path, table: pa.Table) -> None:
    with replacing(target) as draft:
        pq.write_table(table, draft)
