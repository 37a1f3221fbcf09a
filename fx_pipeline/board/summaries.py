"""What the lists are made from: each period's small tables, boiled down once for each change of its files."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain import schemas
from fx_pipeline.domain.findings import BASIS_OF_FINDING, EXCEPTION_FINDINGS, Finding
from fx_pipeline.domain.state import Record
from fx_pipeline.store.browsing import BrowsedTables

KEY = ["period_end", "merchant", "statement", "settlement_currency"]
AMOUNTS = ["over_settled_minor", "under_settled_minor"]
COUNTS = ["line_count", "conforming_count", "exception_count", "unresolved_count"]
STATEMENTS = pa.schema(map(schemas.STATEMENTS.field, [*KEY, "status", "minor_units", *COUNTS, *AMOUNTS]))
ITEMS = pa.schema(
    [
        *map(schemas.STATEMENTS.field, [*KEY, "minor_units", *AMOUNTS]),
        *((name, pa.string()) for name in ("group", "title", "basis", "sentence")),
        ("lines", pa.int64()),
        ("size", schemas.SHEET_VALUE),
    ]
)
"""A statement's share in one group of the queue. `size` is its gross deviation, in major units."""
UNDECIDED, FLAGGED = "open:questions", "open:flags"
FINDING_NAMES = {
    Finding.CURRENCY_NOT_CONTRACTED: "Currency not contracted",
    Finding.CONVERTED_TWICE: "Converted twice",
    Finding.RATE_OFF_CONTRACT: "Reference rate off contract",
    Finding.MARKUP_OFF_CONTRACT: "Markup off contract",
    Finding.ROUNDING_OFF_CONTRACT: "Rounding off contract",
    Finding.MISCOMPUTED: "Conversion miscomputed",
    Finding.ALL_IN_OFF_CONTRACT: "All-in rate off contract",
    Finding.UNRESOLVED: "Unresolved",
    Finding.CONFORMS: "Conforms",
}
_SUMMARISED = ("corpus", "statements", "causes", "finding_counts")
_CAUSE = ["statement_version", "is_alternative", "cause_key", "title", "basis", "sentence", "lines_explained"]


@dataclass(frozen=True)
class PeriodSummary:
    day: date
    is_finished: bool
    """False when a run has taken in other inputs for the period and has not stored their result."""
    statements: pa.Table
    items: pa.Table

    @cached_property
    def totals(self) -> Record:
        sums = {name: pc.sum(self.statements[name], min_count=0).as_py() for name in COUNTS}
        return sums | {"day": self.day, "statements": len(self.statements), "is_finished": self.is_finished}


class Summaries:
    """One request's view of the store. Making it lists the files and opens none."""

    def __init__(self, tables: BrowsedTables) -> None:
        self._tables = tables
        self._marks = {name: tables.marks(name) for name in _SUMMARISED}
        self.days = sorted({*self._marks["corpus"], *self._marks["statements"]})

    def of(self, day: date) -> PeriodSummary:
        marks = tuple(marks.get(day) for marks in self._marks.values())
        return self._tables.remembered(("summary", day), marks, partial(_summary, self._tables, day))

    def between(self, first: date, last: date) -> list[PeriodSummary]:
        """Newest first. A period whose statements have all been withdrawn is left out."""
        found = (self.of(day) for day in reversed(self.days) if first <= day <= last)
        return [each for each in found if len(each.statements) or not each.is_finished]


def has_current(tables: BrowsedTables, name: str, day: date) -> bool:
    """Whether the table is there, and was made from the same inputs as the period's statements."""
    own, result = tables.stamp(name, day), tables.stamp("statements", day)
    return bool(own and result and own.fingerprint == result.fingerprint)


def _summary(tables: BrowsedTables, day: date) -> PeriodSummary:
    if not tables.stamp("statements", day):
        return PeriodSummary(day, False, STATEMENTS.empty_table(), ITEMS.empty_table())
    columns = [*STATEMENTS.names, "statement_version", "why", "flags"]
    statements = tables.read("statements", day, columns)
    causes, findings = defaultdict(list), defaultdict(list)
    if was_searched := has_current(tables, "causes", day):
        for row in tables.read("causes", day, [*_CAUSE, *AMOUNTS]).to_pylist():
            causes[row["statement_version"]] += [] if row["is_alternative"] else [row]
    if has_current(tables, "finding_counts", day):
        for row in tables.read("finding_counts", day, ["statement_version", "finding"]).to_pylist():
            findings[row["statement_version"]] += {row["finding"]} & {*EXCEPTION_FINDINGS}
    items = [
        row | item | {"size": Decimal(item[AMOUNTS[0]] - item[AMOUNTS[1]]).scaleb(-row["minor_units"])}
        for row in statements.to_pylist()
        for item in _items(
            row, causes[row["statement_version"]], findings[row["statement_version"]], was_searched
        )
    ]
    return PeriodSummary(
        day,
        has_current(tables, "corpus", day),
        statements.select(STATEMENTS.names).cast(STATEMENTS),
        pa.Table.from_pylist(items, ITEMS),
    )


def _items(row: Record, causes: list[Record], findings: list[str], was_searched: bool) -> Iterator[Record]:
    """Each exception and each unit of impact is in exactly one item."""
    for cause in causes:
        yield cause | {"group": f"cause:{cause['cause_key']}", "lines": cause["lines_explained"]}
    plain = dict.fromkeys(AMOUNTS, 0) | {"sentence": row["why"], "basis": None}
    if left := row["exception_count"] - sum(cause["lines_explained"] for cause in causes):
        rest = {name: row[name] - sum(cause[name] for cause in causes) for name in AMOUNTS}
        if not was_searched:
            named = {"group": "rest:unsearched", "title": "Exceptions not yet searched for a cause"}
        elif len(findings) == 1:
            finding = Finding(findings[0])
            title = f"{FINDING_NAMES[finding]}, with no one cause"
            named = {"group": f"rest:{finding}", "title": title, "basis": BASIS_OF_FINDING[finding]}
        else:
            named = {"group": "rest:mixed", "title": "Mixed exceptions, with no one cause"}
        yield plain | rest | named | {"lines": left}
    if row["unresolved_count"] or row["status"] == "NEEDS-REVIEW":
        yield plain | {"group": UNDECIDED, "title": "Waiting on a question", "lines": row["unresolved_count"]}
    if row["flags"]:
        title = "Notes that ask for an act this check never takes"
        yield plain | {"group": FLAGGED, "title": title, "lines": 0, "sentence": row["flags"][0]}
