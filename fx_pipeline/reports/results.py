"""What a report is made from, and the pieces that its sections share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.analysis.escalation import Band, Rule
from fx_pipeline.domain.columns import totalled
from fx_pipeline.domain.errors import Refusal
from fx_pipeline.reports.evidence import Batch
from fx_pipeline.reports.model import Cell, Column, Section, major, sentences

Row = Mapping[str, Any]
Deviation = tuple[str, int, int, int]
"""Currency, minor units, over and under."""

NAMING = [Column("Statement", width=20), Column("Merchant"), Column("Period ending", width=14)]
DEVIATIONS = [Column(name, "signed") for name in ("Over-settled", "Under-settled")]
CURRENCY = Column("Currency", width=10)
MOST_NAMES = 10


@dataclass
class Results:
    scope: str
    statements: pa.Table
    batches: Iterable[Batch]
    """They are read once, and may leave out statements without exceptions."""
    causes: pa.Table
    costs: pa.Table
    markups: pa.Table
    refusals: Sequence[Refusal] | None
    """None when they are not known."""
    engines: Sequence[str]
    the_rest: str
    """Where to get what a cut leaves out."""
    warnings: Sequence[str] = ()
    escalations: pa.Table | None = None
    began: Mapping[str, date] = field(default_factory=dict)
    unsearched: int = 0
    """Exceptions for which no cause was looked for."""
    refusal_notes: Sequence[str] = ()


def deviations(statements: pa.Table) -> list[Deviation]:
    """Neither currencies nor their minor units are ever mixed."""
    keys, sums = ["settlement_currency", "minor_units"], ["over_settled_minor", "under_settled_minor"]
    totals = totalled(statements, keys, dict.fromkeys(sums, "sum")).to_pylist()
    return sorted(map(deviation_of, totals))


def deviation_of(row: Row) -> Deviation:
    over, under = int(row["over_settled_minor"]), int(row["under_settled_minor"])
    return row["settlement_currency"], row["minor_units"], over, under


def deviation_section(sums: Iterable[Deviation], notes: Sequence[str]) -> Section:
    rows: list[list[Cell]] = [
        [currency, *(major(minor, units) for minor in (over, under, over + under))]
        for currency, units, over, under in sums
    ]
    return Section("Deviation by currency", [CURRENCY, *DEVIATIONS, Column("Net", "signed")], rows, notes)


def periods_ending(statements: pa.Table) -> str:
    first, last = pc.min_max(statements["period_end"]).as_py().values()
    return f"period ending {first}" if first == last else f"periods ending {first} to {last}"


def skipped_rows(statements: pa.Table) -> Counter[str]:
    """By kind."""
    skipped: Counter[str] = Counter()
    for each in pc.list_flatten(statements["skipped"]).to_pylist():
        skipped[each["kind"]] += each["rows"]
    return skipped


def statements_by_text(rows: Iterable[Row], column: str) -> dict[str, list[str]]:
    """Each text in a column of lists, with the statements that have it."""
    names = defaultdict(list)
    for row in rows:
        for text in row[column]:
            names[text].append(f"{row['statement']} ({row['merchant']})")
    return names


def total(table: pa.Table, name: str) -> int:
    return int(pc.sum(table[name]).as_py() or 0)


def by_severity(row: Row) -> tuple[bool, bool, Decimal]:
    return row["reported"] != Band.RED, row["rule"] == Rule.NONE, -row["reading"]


def each_row(table: pa.Table, at_once: int = 4096) -> Iterator[dict[str, Any]]:
    return (row for batch in table.to_batches(at_once) for row in batch.to_pylist())


def by_version(table: pa.Table) -> defaultdict[str, list[dict[str, Any]]]:
    rows = defaultdict(list)
    for row in each_row(table):
        rows[row["statement_version"]].append(row)
    return rows


def naming(row: Row) -> list[Cell]:
    return [row["statement"], row["merchant"], row["period_end"]]


def over_and_under(row: Row) -> list[Cell]:
    return [major(row[f"{way}_settled_minor"], row["minor_units"]) for way in ("over", "under")]


@dataclass(frozen=True)
class Cut:
    """Makes sections of at most so many rows, and says when that leaves some out."""

    most: int
    the_rest: str

    def __call__(
        self,
        title: str,
        columns: Sequence[Column],
        rows: Iterable[Sequence[Cell]],
        count: int,
        notes: Sequence[str] = (),
    ) -> Section:
        kept = list(islice(rows, self.most))
        notice = len(kept) < count and (
            f"Cut: {len(kept):,} of {count:,} rows are listed, and every total counts them all. "
            f"{self.the_rest}"
        )
        return Section(title, columns, kept, sentences(notice, *notes))
