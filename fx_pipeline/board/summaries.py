"""What the lists are made from: each period's small tables, boiled down once for each change of its files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis.cause_totals import with_joint_lines
from fx_pipeline.domain import schemas
from fx_pipeline.domain.batches import in_parallel
from fx_pipeline.domain.columns import Column, columns_of, places, table_of, totalled, with_column
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS
from fx_pipeline.domain.state import Record
from fx_pipeline.store.browsing import BrowsedTables

KEY = ["period_end", "merchant", "statement", "settlement_currency"]
AMOUNTS = ["over_settled_minor", "under_settled_minor"]
COUNTS = ["line_count", "conforming_count", "exception_count", "unresolved_count"]
_VERSION, _MIXED = "statement_version", "mixed"
STATEMENTS = pa.schema(
    map(schemas.STATEMENTS.field, [*KEY, _VERSION, "status", "minor_units", *COUNTS, *AMOUNTS])
)
ITEMS = pa.schema(
    [
        *map(schemas.STATEMENTS.field, [*KEY, _VERSION, "minor_units", *AMOUNTS]),
        *((name, pa.string()) for name in ("group", "title", "basis", "sentence")),
        ("lines", pa.int64()),
        ("joint_lines", pa.int64()),
        ("size", schemas.TOTAL),
    ]
)
"""A statement's share in one group of the queue. `size` is its gross deviation, in minor units."""
_SUMMARISED = ("corpus", "statements", "causes", "finding_counts")
_UNEXPLAINED = dict(zip(AMOUNTS, ("over_unexplained_minor", "under_unexplained_minor"), strict=True))
_CAUSE = [
    *(_VERSION, "is_alternative", "cause_key", "title", "basis", "sentence"),
    *(*AMOUNTS, *_UNEXPLAINED.values()),
    *("lines_explained", "lines_explained_jointly", "lines_unexplained"),
    *("over_jointly_minor", "under_jointly_minor"),
]
_KINDS = pa.array([*map(str, EXCEPTION_FINDINGS), _MIXED])
_REST = pa.Table.from_pylist(
    [
        {"group": f"rest:{kind}", "title": f"{heading}, no single cause", "basis": basis}
        for kind, heading, basis in (
            *((each, each.heading, each.basis) for each in EXCEPTION_FINDINGS),
            (_MIXED, "Mixed exceptions", None),
        )
    ]
)


@dataclass(frozen=True)
class PeriodSummary:
    day: date
    is_finished: bool
    """False when a run has taken in other inputs for the period and has not stored their result."""
    statements: pa.Table
    items: pa.Table
    questions: Sequence[str] = ()

    @cached_property
    def totals(self) -> Record:
        sums = {name: pc.sum(self.statements[name], min_count=0).as_py() for name in COUNTS}
        return sums | {"day": self.day, "statements": len(self.statements), "is_finished": self.is_finished}


class Summaries:
    """One request's view of the store. Making it lists the files and opens none."""

    def __init__(self, tables: BrowsedTables) -> None:
        self._tables = tables
        self.marks = {name: tables.marks(name) for name in _SUMMARISED}
        self.days = sorted({*self.marks["corpus"], *self.marks["statements"]})

    def of(self, day: date) -> PeriodSummary:
        marks = tuple(marks.get(day) for marks in self.marks.values())
        return self._tables.remembered(("summary", day), marks, partial(_summary, self._tables, day))

    def between(self, first: date, last: date) -> list[PeriodSummary]:
        """Newest first. A period whose statements have all been withdrawn is left out."""
        found = in_parallel(self.of, [day for day in reversed(self.days) if first <= day <= last])
        return [each for each in found if len(each.statements) or not each.is_finished]


def has_current(tables: BrowsedTables, name: str, day: date) -> bool:
    """Whether the table is there, and was made from the same inputs as the period's statements."""
    own, result = tables.stamp(name, day), tables.stamp("statements", day)
    return bool(own and result and own.fingerprint == result.fingerprint)


def _summary(tables: BrowsedTables, day: date) -> PeriodSummary:
    if not tables.stamp("statements", day):
        return PeriodSummary(day, False, STATEMENTS.empty_table(), ITEMS.empty_table())
    statements = tables.read("statements", day, [*STATEMENTS.names, "why", "flags", "questions", "has_drift"])
    causes = tables.read("causes", day, _CAUSE) if has_current(tables, "causes", day) else None
    counts = (
        tables.read("finding_counts", day, [_VERSION, "finding"])
        if has_current(tables, "finding_counts", day)
        else schemas.FINDING_COUNTS.empty_table()
    )
    return PeriodSummary(
        day,
        has_current(tables, "corpus", day),
        statements.select(STATEMENTS.names).cast(STATEMENTS),
        items_in(statements, causes, counts),
        pc.unique(pc.list_flatten(statements["questions"])).to_pylist(),
    )


def items_in(statements: pa.Table, causes: pa.Table | None, counts: pa.Table) -> pa.Table:
    """`causes` is None when none were searched for. `counts` has each statement's findings."""
    items = list(_open_items(statements))
    if left := statements.filter(pc.greater(statements["exception_count"], 0)):
        if causes is None:
            title = "Exceptions not yet searched for a cause"
            items.append(_items(left, group="rest:unsearched", title=title, lines=left["exception_count"]))
        else:
            causes = causes.filter(pc.invert(causes["is_alternative"]))
            items.append(_cause_items(left, with_joint_lines(causes)))
            items.append(_rest_items(_without_causes(left, causes), counts))
    return pa.concat_tables([ITEMS.empty_table(), *items]).combine_chunks()


def _cause_items(statements: pa.Table, causes: pa.Table) -> pa.Table:
    return _items(
        statements.take(places(causes[_VERSION], statements[_VERSION])),
        group=pc.binary_join_element_wise("cause:", causes["cause_key"], ""),
        lines=causes["lines_explained"],
        joint_lines=causes["lines_explained_jointly"],
        **{name: causes[name] for name in ("title", "basis", "sentence", *AMOUNTS)},
    )


def _without_causes(statements: pa.Table, causes: pa.Table) -> pa.Table:
    """What no cause explains, alone or with another."""
    ways = dict.fromkeys(("lines_unexplained", *_UNEXPLAINED.values()), "max") | dict.fromkeys(AMOUNTS, "sum")
    sums = totalled(causes, [_VERSION], ways)
    sums = sums.take(pc.index_in(statements[_VERSION], sums[_VERSION]))
    lines = pc.coalesce(sums["lines_unexplained"], statements["exception_count"])
    statements = with_column(statements, "exception_count", lines)
    for name, unexplained in _UNEXPLAINED.items():
        # An earlier release did not split the impact of joint lines from the rest, so it all stays here.
        rest = _less(statements[name], sums[name].fill_null(0))
        statements = with_column(statements, name, pc.coalesce(sums[unexplained], rest))
    return statements.filter(pc.or_(pc.greater(lines, 0), pc.not_equal(*statements.select(AMOUNTS).columns)))


def _rest_items(left: pa.Table, counts: pa.Table) -> pa.Table:
    """They are grouped by finding, where the statement's exceptions all have the same."""
    counts = counts.filter(pc.is_in(counts["finding"], _KINDS[:-1]))
    kinds = counts.group_by(_VERSION, use_threads=False).aggregate([("finding", "min"), ("finding", "max")])
    kinds = kinds.filter(pc.field("finding_min") == pc.field("finding_max"))
    finding = kinds["finding_min"].take(pc.index_in(left[_VERSION], kinds[_VERSION])).fill_null(_MIXED)
    names = _REST.take(pc.index_in(finding, _KINDS))
    return _items(left, lines=left["exception_count"], **columns_of(names))


def _open_items(statements: pa.Table) -> Iterator[pa.Table]:
    no_amounts = dict.fromkeys(AMOUNTS, 0)
    has_question, has_flag = (
        pc.greater(pc.list_value_length(statements[name]), 0) for name in ("questions", "flags")
    )
    if asking := statements.filter(pc.or_kleene(has_question, pc.greater(statements["unresolved_count"], 0))):
        title = "Waiting on a question"
        yield _items(
            asking, group="open:questions", title=title, lines=asking["unresolved_count"], **no_amounts
        )
    if drifting := statements.filter(statements["has_drift"]):
        title = "The markup drifts across lines that are not exceptions"
        yield _items(drifting, group="open:drift", title=title, lines=0, **no_amounts)
    if flagged := statements.filter(has_flag):
        title, first = (
            "Notes that ask for an act this check never takes",
            pc.list_element(flagged["flags"], 0),
        )
        yield _items(flagged, group="open:flags", title=title, lines=0, sentence=first, **no_amounts)


def _items(statements: pa.Table, **given: Column | str | int) -> pa.Table:
    """What is not given is the statement's own."""
    columns = columns_of(statements) | {"sentence": statements["why"]}
    for name, value in given.items():
        kind, is_one = ITEMS.field(name).type, isinstance(value, str | int)
        columns[name] = pa.repeat(pa.scalar(value, kind), len(statements)) if is_one else value
    columns["size"] = _less(*(columns[name] for name in AMOUNTS))
    return table_of(ITEMS, columns, len(statements)).cast(ITEMS)


def _less(one: Column, other: Column) -> Column:
    """Arrow gives a difference of decimals one more digit, and a total already has as many as there are."""
    kind = pa.decimal128(37, 0) if one.type == schemas.TOTAL else one.type
    return pc.subtract(one.cast(kind), other.cast(kind))
