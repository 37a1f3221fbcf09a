"""Holds the standing statements' lines against each other."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.batches import Batches, mapped
from fx_pipeline.domain.columns import Column, integers, is_among, places, with_column
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.wording import counted, listed
from fx_pipeline.pipeline.standing import fees
from fx_pipeline.pipeline.standing.changes import CHANGES, Change, Reason
from fx_pipeline.pipeline.standing.editing import Edit, line_keys
from fx_pipeline.pipeline.standing.matching import matched
from fx_pipeline.pipeline.standing.parsed_statements import Shelf, corpus_on, lines_on
from fx_pipeline.pipeline.standing.versions import Version
from fx_pipeline.rulebook.repeats import Replay, find_replays
from fx_pipeline.rulebook.shared_references import sharing_a_reference

_NAMING = ["merchant", "transaction", "payment", "statement_version"]
_COMPARED = [
    *(*_NAMING, "line", "event", "settles", "settlement_currency", "currency"),
    *("captured", "captured_has_time", "captured_utc_offset_minutes"),
    *("amount", "settled", "rate", "markup_bps", "all_in_rate", "fx_fee"),
]
_SALES = [*_NAMING, "line", "amount", "fx_fee"]


@dataclass
class Count:
    """Each is by a statement's version as it was parsed."""

    edits: dict[str, Edit] = field(default_factory=dict)
    questions: dict[str, list[str]] = field(default_factory=dict)
    emptied: dict[str, str] = field(default_factory=dict)
    """Those whose every line counts elsewhere, with a notice that says where."""
    changed_by: dict[str, list[Version]] = field(default_factory=dict)


def count_once(current: Sequence[Version], shelf: Shelf) -> Count:
    statements = Counter(each.entry.merchant for each in current)
    with_fees = {each.entry.merchant for each in current if each.entry.has_fees}
    versions = [
        each for each in current if statements[each.entry.merchant] > 1 or each.entry.merchant in with_fees
    ]
    matching = _Matching(versions, shelf)
    versions, replays = matching.versions, matching.replays()
    loose_fees = matching.attach_fees()

    count = Count(edits={each.id: Edit(each.name) for each in current if each.name != each.entry.statement})
    count.edits |= {versions[at].id: Edit(versions[at].name, fees=own) for at, own in loose_fees.items()}
    for at, changes in matching.by_statement():
        own = versions[at]
        edit = count.edits[own.id] = Edit(own.name, changes, loose_fees.get(at))
        count.changed_by[own.id] = [
            versions[each] for each in sorted(pc.unique(changes["other"]).to_pylist())
        ]
        has_more = own.entry.has_questions or loose_fees.get(at, own.entry.has_fees)
        if len(disputed := changes.filter(pc.equal(changes["reason"], Reason.DISPUTE.value))):
            count.questions[own.id] = [_dispute(disputed, versions)]
        elif sum(edit.skipped.values()) == own.entry.line_count and not has_more:
            files = listed(sorted({each.item.path for each in count.changed_by[own.id]}))
            count.emptied[own.id] = (
                f"{own.item.path}: every line of {own.name} is counted or restated in {files}."
            )
    by_id = {each.id: each for each in versions}
    for replay in replays:
        count.questions.setdefault(replay.version, []).append(_replay(replay, by_id[replay.other_version]))
    return count


def covering(pairs: Sequence[tuple[Version, Version]], shelf: Shelf) -> set[str]:
    """The ids of the earlier statements whose every line the later one has too, as it was or restated."""
    pairs = [
        (old, new)
        for old, new in pairs
        if not old.entry.has_fees and old.entry.line_count <= new.entry.line_count
    ]
    matching = _Matching([each for pair in pairs for each in pair], shelf)
    changes = matching.changes.filter(pc.not_equal(matching.changes["reason"], Reason.FEE.value))
    shared: Counter[frozenset[str]] = Counter()
    for each in changes.group_by(["owner", "other"]).aggregate([([], "count_all")]).to_pylist():
        shared[frozenset(matching.versions[each[side]].id for side in ("owner", "other"))] += each[
            "count_all"
        ]
    return {old.id for old, new in pairs if shared[frozenset((old.id, new.id))] == old.entry.line_count}


class _Matching:
    def __init__(self, versions: Sequence[Version], shelf: Shelf) -> None:
        # A line counts in the first statement that has it, so that no later file moves a stored finding.
        self.versions = sorted(
            versions,
            key=lambda each: (not _is_text(each), each.since, each.entry.period_end, each.name, each.id),
        )
        self._shelf, self._entries = shelf, [each.entry for each in self.versions]
        self._with_owners = partial(_with_owners, pa.array([each.id for each in self.versions], pa.string()))
        read = partial(lines_on, shelf, self._entries)
        self._sharing = mapped(
            self._with_owners, sharing_a_reference(read(_COMPARED), _COMPARED, read(_NAMING))
        )
        self.changes = CHANGES.empty_table()
        if all(each.has_printed_id for each in self._entries):
            return
        self._match(self._sharing, "transaction")
        if any(each["payment"].null_count < len(each) for each in read(_NAMING[2:])):
            # A provider's reports may give one payment different ids of their own.
            by_payment = sharing_a_reference(read(_COMPARED), _COMPARED, mapped(_by_payment, read(_NAMING)))
            self._match(mapped(self._with_owners, by_payment), "payment")

    def replays(self) -> list[Replay]:
        order = sorted(self.versions, key=lambda each: (each.entry.period_end, each.name, each.id))
        return find_replays(map(self._stayers(), self._sharing), [each.id for each in order])

    def attach_fees(self) -> fees.Fees:
        """Gives the loose fees of each statement in which they have changed."""
        if not (entries := [each for each in self._entries if each.has_fees]):
            return {}
        corpus = self._with_owners(corpus_on(self._shelf, entries))
        given = dict(zip(corpus["owner"].to_pylist(), corpus["conversion_fees"].to_pylist(), strict=True))
        loose = fees.each_once(given, self._entries)
        payments = list({fee["payment"] for own in loose.values() for fee in own} - {None})
        merchants, stayers, sales = {each.merchant for each in entries}, self._stayers(), []
        for lines in lines_on(
            self._shelf,
            [each for each in self._entries if each.merchant in merchants and payments],
            _SALES,
        ):
            lines = lines.append_column("reference", _by_payment(lines)["transaction"])
            own = stayers(self._with_owners(lines.filter(is_among(lines["reference"], payments))))
            sales += [each for each in own.to_pylist() if each["amount"] > 0]
        loose, changes = fees.with_their_sales(loose, sales, self._entries)
        known = {
            (each["owner"], each["line"])
            for each in self.changes.filter(pc.is_valid(self.changes["fx_fee"])).to_pylist()
        }
        rows = [Change._asdict(each) for each in changes if each[:2] not in known]
        self.changes = pa.concat_tables([self.changes, pa.Table.from_pylist(rows, CHANGES)])
        return {owner: own for owner, own in loose.items() if own != given[owner]}

    def by_statement(self) -> Iterator[tuple[int, pa.Table]]:
        # A line that gained a fee in one matching may have yielded in the next.
        is_fee = pc.equal(self.changes["reason"], Reason.FEE.value)
        changes = pa.concat_tables(
            [self.changes.filter(pc.invert(is_fee)), self._stayers()(self.changes.filter(is_fee))]
        )
        changes = changes.sort_by([("owner", "ascending"), ("line", "ascending")])
        for owner, start, size in zip(
            *np.unique(integers(changes["owner"]), return_index=True, return_counts=True), strict=True
        ):
            yield int(owner), changes.slice(start, size)

    def _match(self, sharing: Batches, reference: str) -> None:
        facts = pa.Table.from_pylist(
            [
                {"step": each.item.first_step, "left_at": each.item.left_at or sys.maxsize}
                | {"is_text": _is_text(each), "has_printed_id": each.entry.has_printed_id}
                for each in self.versions
            ]
        )
        parts = filter(len, map(self._stayers(), sharing))
        found = [self.changes, *(matched(lines, facts.take(lines["owner"]), reference) for lines in parts)]
        self.changes = pa.concat_tables(found)

    def _stayers(self) -> "partial[pa.Table]":
        gone = self.changes.filter(pc.not_equal(self.changes["reason"], Reason.FEE.value))
        return partial(_without, line_keys(gone))


def _with_owners(ids: Column, table: pa.Table) -> pa.Table:
    return table.append_column("owner", [places(table["statement_version"], ids).astype(np.int32)])


def _by_payment(lines: pa.Table) -> pa.Table:
    return with_column(
        lines,
        "transaction",
        pc.coalesce(*(lines[name].cast(pa.string()) for name in ("payment", "transaction"))),
    )


def _without(gone: pl.DataFrame, lines: pa.Table) -> pa.Table:
    stayers = line_keys(lines).join(gone, ["owner", "line"], "anti", maintain_order="left")
    return lines.take(stayers["index"].to_arrow())


def _is_text(version: Version) -> bool:
    return version.entry.format == "text"


def _dispute(changes: pa.Table, versions: Sequence[Version]) -> str:
    first: Record = changes[:1].to_pylist()[0]
    return (
        f"{versions[first['other']].item.path} came with this file, and gives other figures for "
        f"{counted(len(changes), 'line')} of it, starting with line {first['line']}. Neither file's were "
        "checked. Which is right? Take the other file out of the inbox."
    )


def _replay(replay: Replay, earlier: Version) -> str:
    return (
        f"Statement {earlier.name} (period ending {earlier.entry.period_end}) already converts the "
        f"transaction of {counted(replay.lines, 'line')} here, starting with {replay.first_transaction} "
        f"on line {replay.first_line}. Was a batch replayed?"
    )
