"""Finds transactions that were converted more than once."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.batches import Batches, Lazy, bucketed
from fx_pipeline.domain.columns import ABSENT, Column, integers, nullable, places, with_column
from fx_pipeline.domain.groups import group_codes, least
from fx_pipeline.rulebook.namesakes import namesakes

REPLAY_COLUMNS = ["merchant", "transaction", "event", "amount", "statement_version", "line"]
_IDENTITY = ["statement_version", "transaction", "event"]


@dataclass(frozen=True)
class Replay:
    """Lines of one statement version whose transactions another of the merchant's also converts."""

    version: str
    other_version: str
    lines: int
    first_line: int
    first_transaction: str


def mark_repeats(batches: Batches) -> Batches:
    """Fills `repeat_of_line` for FX-3. Together the batches must hold whole statements."""
    found = (_repeats(lines) for lines in namesakes(batches, [*_IDENTITY, "line"]))
    by_batch = bucketed(((each, integers(each["batch"])) for each in found if len(each)), len(batches))

    def marked(number: int) -> pa.Table:
        lines, repeats = batches[number], by_batch[number]
        earlier = np.full(len(lines), ABSENT)
        earlier[integers(repeats["place"])] = integers(repeats["first"])
        return with_column(lines, "repeat_of_line", nullable(earlier, pa.int64(), earlier != ABSENT))

    return Lazy(len(batches), marked) if by_batch else batches


def _repeats(lines: pa.Table) -> pa.Table:
    (group, count), number = group_codes(lines.select(_IDENTITY).columns), integers(lines["line"])
    first = least(number, group, count)
    return (
        lines.select(["batch", "place"]).append_column("first", [first[group]]).filter(number > first[group])
    )


def find_replays(batches: Batches, order: list[str]) -> list[Replay]:
    """Each statement's lines that an earlier statement in `order`, a list of versions, has too."""
    versions = pa.array(order, pa.string())
    found = [_replayed(lines, versions) for lines in namesakes(batches, REPLAY_COLUMNS) if len(lines)]
    return [
        Replay(order[row["rank"]], order[row["earliest"]], row["lines"], row["line"], row["transaction"])
        for row in (_by_pair(pa.concat_tables(found)).to_pylist() if found else ())
    ]


def _replayed(lines: pa.Table, versions: Column) -> pa.Table:
    """A refund is not its sale converted again, so the amount's sign is part of what must match."""
    # The catalog may hold a line more than once.
    lines = lines.group_by(REPLAY_COLUMNS, use_threads=False).aggregate([])
    is_refund = pc.less(pc.sign(lines["amount"]), 0).cast(pa.string())
    group, count = group_codes([lines["merchant"], lines["transaction"], lines["event"], is_refund])
    rank = places(lines["statement_version"], versions)
    earliest = least(rank, group, count)
    columns = {"rank": rank, "earliest": earliest[group], "lines": np.ones_like(rank)}
    replayed = pa.table(columns | {"line": lines["line"], "transaction": lines["transaction"]})
    return _by_pair(replayed.filter(rank > earliest[group]))


def _by_pair(replayed: pa.Table) -> pa.Table:
    pairs = (
        replayed.sort_by("line")
        .group_by(["rank", "earliest"], use_threads=False)
        .aggregate([("lines", "sum"), ("line", "first"), ("transaction", "first")])
    )
    names = [name.partition("_")[0] for name in pairs.column_names]
    return pairs.rename_columns(names).sort_by([("rank", "ascending"), ("earliest", "ascending")])
