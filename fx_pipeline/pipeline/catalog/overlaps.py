"""Keeps the few lines whose transaction stands on more than one of a merchant's statements."""

from collections.abc import Collection, Sequence
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import concatenated, digest
from fx_pipeline.domain.schemas import LINES
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.scan import replay_questions
from fx_pipeline.rulebook.repeats import REPLAY_COLUMNS
from fx_pipeline.store.shards import CatalogFolder

_FOLDER = "overlaps"
_COLUMNS = [*REPLAY_COLUMNS, "statement", "settlement_currency"]
_SCHEMA = pa.schema(map(LINES.field, _COLUMNS))
_REFERENCE = ["merchant", "transaction"]

Piece = tuple[str, str]
"""A shard and one of its periods."""


def replays(
    every_entry: Sequence[Record], current: Sequence[Record], folder: CatalogFolder
) -> dict[str, list[str]]:
    """Questions by statement version. Only shards not seen before are compared with the rest."""
    pieces = {(entry["shard"], entry["period_end"]) for entry in every_entry}
    covered = {tuple(piece) for name in folder.names(_FOLDER) for piece in folder.get(name)}
    if new := sorted(pieces - covered):
        name = f"{_FOLDER}/{digest(new)}"
        folder.put_table(name, _overlapping(new, pieces - set(new), folder))
        folder.put(name, new)

    lines = concatenated([folder.get_table(name) for name in folder.names(_FOLDER)], _SCHEMA)
    standing = pa.array([entry["statement_version"] for entry in current], pa.string())
    lines = lines.filter(pc.is_in(lines["statement_version"], standing))
    return replay_questions(lines.group_by(_COLUMNS, use_threads=False).aggregate([]), current)


def _overlapping(new: Collection[Piece], old: Collection[Piece], folder: CatalogFolder) -> pa.Table:
    import pyarrow.dataset as ds

    def dataset(pieces: Collection[Piece]) -> ds.Dataset:
        paths = [
            str(folder.shard_path(shard, date.fromisoformat(period), "lines"))
            for shard, period in sorted(pieces)
        ]
        return ds.dataset(paths, _SCHEMA)

    lines = dataset(new).to_table()
    earlier = dataset(old).to_table(filter=ds.field("transaction").isin(pc.unique(lines["transaction"])))
    lines = pa.concat_tables([lines, earlier])
    # Versions of one statement share every transaction, and are no overlap.
    owners = lines.group_by([*_REFERENCE, "statement", "settlement_currency"]).aggregate([])
    counts = owners.group_by(_REFERENCE).aggregate([([], "count_all")])
    shared = counts.filter(pc.greater(counts["count_all"], 1)).select(_REFERENCE)
    return lines.join(shared, _REFERENCE, join_type="left semi").select(_COLUMNS)
