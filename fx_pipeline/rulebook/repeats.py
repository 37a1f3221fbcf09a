"""Finds transactions that were converted more than once."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Ints, distinct, integers, with_column

REPLAY_COLUMNS = ["merchant", "transaction", "event", "amount", "statement_version", "line"]


@dataclass(frozen=True)
class Replay:
    """Lines of one statement version whose transactions another of the merchant's also converts."""

    version: str
    other_version: str
    lines: int
    first_line: int
    first_transaction: str


def mark_repeats(lines: pa.Table) -> pa.Table:
    """Fills `repeat_of_line` for FX-3. The table must hold whole statements."""
    rows = _rows_sharing_a_reference(lines)
    if not rows.size:
        return lines
    group = _groups(lines.select(["statement_version", "transaction", "event"]).take(rows).columns)
    number = integers(lines["line"].take(rows))
    first = np.full(group.max() + 1, np.iinfo(np.int64).max)
    np.minimum.at(first, group, number)

    earlier, is_repeat = np.zeros(len(lines), np.int64), np.zeros(len(lines), bool)
    earlier[rows], is_repeat[rows] = first[group], number > first[group]
    return with_column(lines, "repeat_of_line", pa.array(earlier, mask=~is_repeat))


def find_replays(lines: pa.Table, order: list[str]) -> list[Replay]:
    """Each statement's lines that an earlier statement in `order`, a list of versions, has too.

    A refund is not its sale converted again, so the amount's sign is part of what must match.
    """
    shared = lines.select(REPLAY_COLUMNS).take(_rows_sharing_a_reference(lines))
    if not len(shared):
        return []
    is_refund = pc.less(pc.sign(shared["amount"]), 0).cast(pa.string())
    group = _groups([shared["merchant"], shared["transaction"], shared["event"], is_refund])
    rank = integers(pc.index_in(shared["statement_version"].cast(pa.string()), pa.array(order)))
    earliest = np.full(group.max() + 1, len(order))
    np.minimum.at(earliest, group, rank)

    replayed = pa.table(
        {
            "rank": rank,
            "earliest": earliest[group],
            "line": shared["line"],
            "transaction": shared["transaction"].cast(pa.string()),
        }
    ).filter(rank > earliest[group])
    pairs = (
        replayed.sort_by("line")
        .group_by(["rank", "earliest"], use_threads=False)
        .aggregate([("line", "count"), ("line", "first"), ("transaction", "first")])
        .sort_by([("rank", "ascending"), ("earliest", "ascending")])
    )
    return [
        Replay(
            order[row["rank"]],
            order[row["earliest"]],
            row["line_count"],
            row["line_first"],
            row["transaction_first"],
        )
        for row in pairs.to_pylist()
    ]


def _rows_sharing_a_reference(lines: pa.Table) -> Ints:
    """Usually very few, so the exact grouping that follows is cheap."""
    _, reference = distinct(lines["transaction"])
    return np.flatnonzero(np.bincount(reference)[reference] > 1)


def _groups(columns: list[Column]) -> Ints:
    """A number for each distinct row. Nulls equal one another."""
    group = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        values, codes = distinct(column)
        _, group = distinct(pa.array(group * (len(values) + 1) + codes + 1))
    return group
