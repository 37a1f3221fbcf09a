"""Keeps the few lines whose transaction stands on more than one of a merchant's statements."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.batches import Batches, chained, mapped
from fx_pipeline.domain.columns import digest, lines_of
from fx_pipeline.domain.schemas import LINES
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.scan import key_of, replay_questions
from fx_pipeline.rulebook.namesakes import namesakes
from fx_pipeline.rulebook.repeats import REPLAY_COLUMNS
from fx_pipeline.store.files import reading_each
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
    statements = Counter(merchant for merchant, _, _ in set(map(key_of, every_entry)))
    pieces = {(each["shard"], each["period_end"]) for each in every_entry if statements[each["merchant"]] > 1}
    covered = {tuple(piece) for known in folder.get_all(_FOLDER) for piece in known}
    if new := sorted(pieces - covered):
        name = f"{_FOLDER}/{digest(new)}"
        found = namesakes(_lines(new, folder), _COLUMNS, _lines(pieces - set(new), folder))
        folder.put_batches(name, filter(len, map(_overlapping, found)), _SCHEMA)
        folder.put(name, new)

    standing = pa.array([entry["statement_version"] for entry in current], pa.string())
    lines = chained(list(reading_each(folder.root, folder.get_batches, folder.names(_FOLDER))))
    return replay_questions(mapped(partial(lines_of, standing), lines), current)


def _lines(pieces: Collection[Piece], folder: CatalogFolder) -> Batches:
    def opened(piece: Piece) -> Batches:
        return folder.shard_batches(piece[0], date.fromisoformat(piece[1]), "lines", _COLUMNS)

    return chained(list(reading_each(folder.root, opened, sorted(pieces))))


def _overlapping(lines: pa.Table) -> pa.Table:
    # Versions of one statement share every transaction, and are no overlap.
    owners = lines.group_by([*_REFERENCE, "statement", "settlement_currency"]).aggregate([])
    counts = owners.group_by(_REFERENCE).aggregate([([], "count_all")])
    shared = counts.filter(pc.greater(counts["count_all"], 1)).select(_REFERENCE)
    return lines.join(shared, _REFERENCE, join_type="left semi")
