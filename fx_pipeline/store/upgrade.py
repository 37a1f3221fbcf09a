"""Brings a store of format 1 to format 2, whose tables hold no cell that was not read."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fx_pipeline.domain.columns import BATCH_LINES, lines_of, with_column
from fx_pipeline.domain.privacy import masked
from fx_pipeline.domain.schemas import TABLES
from fx_pipeline.domain.state import Record
from fx_pipeline.store.earlier import earlier_folder
from fx_pipeline.store.files import FORMAT_VERSION, format_of, mark_format, readable, replacing
from fx_pipeline.store.parquet import Writer
from fx_pipeline.store.shards import CatalogFolder
from fx_pipeline.store.tables import read_file, stamp_of

_LEFT_OUT = " (its cells are in the store's copy of the file)"
_TEXT_FILE = r"(?i)\.(txt|pdf)$"
_LISTS = ("notes", "flags", "remarks")


def upgrade(root: Path, catalog: CatalogFolder, shards: Mapping[str, str]) -> None:
    """It may be stopped and begun again. `shards` says where the catalog has each statement version."""
    if format_of(root) == FORMAT_VERSION:
        return
    for folder in (root, root / "state" / "earlier"):
        tabular = pa.array(
            [
                version
                for path in _files(folder, "corpus", "statements")
                for version in _tabular_versions(path)
            ],
            pa.string(),
        )
        for path in _files(folder, "corpus", "lines", "findings", "statements"):
            _rewrite(path, tabular)
    for path in _files(root / "state" / "earlier", "statements"):
        if not stamp_of(path):
            _restore_lines(root, path, catalog, shards)
    mark_format(root)


def _restore_lines(root: Path, statements: Path, catalog: CatalogFolder, shards: Mapping[str, str]) -> None:
    """The oldest stores kept an earlier result without its lines."""
    day = date.fromisoformat(statements.parent.name.removeprefix("period="))
    versions = set(read_file(statements, ["statement_version"])[0].to_pylist()) & shards.keys()
    for name in ("corpus", "lines"):
        target = earlier_folder(root, name, day) / statements.name
        with replacing(target) as draft, Writer(draft, TABLES[name]) as writer:
            for version in sorted(versions):
                for rows in catalog.shard_batches(shards[version], day, name):
                    writer.write(lines_of(pa.array([version]), rows))


def _files(folder: Path, *tables: str) -> list[Path]:
    return sorted(chain.from_iterable((folder / name).glob("period=*/*.parquet") for name in tables))


def _tabular_versions(path: Path) -> list[str]:
    rows = read_file(path, ["statement_version", "source_file"])
    is_text = pc.match_substring_regex(rows["source_file"], _TEXT_FILE)
    return list(rows["statement_version"].filter(pc.invert(is_text)).to_pylist())


def _rewrite(path: Path, tabular: pa.Array) -> None:
    with pq.ParquetFile(readable(path)) as file:

        def batches() -> Iterator[pa.Table]:
            return (pa.Table.from_batches([each]) for each in file.iter_batches(BATCH_LINES))

        if all(_scrubbed(rows, tabular).equals(rows) for rows in batches()):
            return
        with replacing(path) as draft, pq.ParquetWriter(draft, file.schema_arrow) as writer:
            for rows in batches():
                writer.write_table(_scrubbed(rows, tabular))
            notes = file.metadata.metadata.items()
            writer.add_key_value_metadata(
                {key: text for key, text in notes if key.startswith(b"fx_pipeline")}
            )


def _scrubbed(rows: pa.Table, tabular: pa.Array) -> pa.Table:
    schema = rows.schema
    if "transaction" not in schema.names:
        for name in set(_LISTS).intersection(schema.names):
            texts = [own and list(map(masked, own)) for own in rows[name].to_pylist()]
            rows = with_column(rows, name, pa.array(texts, schema.field(name).type))
        return rows.cast(schema)
    names = [name for name in ("source_text", "citation", "note") if name in schema.names]
    lines = rows.select(["transaction", *names]).append_column(
        "is_tabular", pc.is_in(rows["statement_version"], tabular)
    )
    records = lines.to_pylist()
    for name in names:
        rows = with_column(rows, name, pa.array([_text(each, name) for each in records], pa.string()))
    return rows.cast(schema)


def _text(line: Record, name: str) -> str | None:
    """A citation that holds the reference is the line's own row. Any other quotes a contract or a rate."""
    text, reference = line[name], line["transaction"]
    if text and line["is_tabular"] and (name == "source_text" or (name == "citation" and reference in text)):
        return f"{reference}{_LEFT_OUT}"
    return masked(text, [reference]) if text else text
