"""What the store holds after a run, as text for a person."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import concatenated
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, Status
from fx_pipeline.domain.schemas import TABLES
from fx_pipeline.domain.wording import listed
from fx_pipeline.pipeline.periods import value_counts
from fx_pipeline.reports.terminal import aligned, bounded, totals
from fx_pipeline.store.tables import PeriodTables


def stored(name: str, tables: PeriodTables, periods: Sequence[date]) -> pa.Table:
    return concatenated([tables.read(name, day) for day in periods if tables.stamp(name, day)], TABLES[name])


def run_summary(tables: PeriodTables, periods: Sequence[date]) -> Iterator[str]:
    statements = stored("statements", tables, periods)
    rows = statements.drop_columns(["exception_lines", "costs"]).to_pylist()
    yield from aligned(["Period", "statements", "lines", "exceptions", "unresolved"], _by_period(statements))
    yield ""
    yield from totals(rows)

    found: Counter[str] = Counter()
    for day in filter(lambda day: tables.stamp("impacts", day), periods):
        found += value_counts(tables.read("impacts", day, ["finding"]), "finding")
    if kinds := [[finding.value, f"{found[finding]:,}"] for finding in EXCEPTION_FINDINGS if found[finding]]:
        yield ""
        yield from aligned(["Finding", "lines"], kinds)

    for title, texts in {
        "With exceptions": [
            f"{_name(row)}: {row['why']}" for row in rows if row["status"] == Status.EXCEPTIONS
        ],
        "Open questions": _shared_questions(rows),
        "Flagged notes": [f"{_name(row)}: {flag}" for row in rows for flag in row["flags"]],
    }.items():
        if texts:
            yield f"\n{title}:"
            yield from bounded("", texts)


def _by_period(statements: pa.Table) -> list[list[str]]:
    counts = ("line_count", "exception_count", "unresolved_count")
    sums = statements.group_by("period_end").aggregate(
        [([], "count_all"), *((name, "sum") for name in counts)]
    )
    return [
        [
            str(row["period_end"]),
            *(f"{row[name]:,}" for name in ("count_all", *(f"{each}_sum" for each in counts))),
        ]
        for row in sums.take(pc.sort_indices(sums["period_end"])).to_pylist()
    ]


def _shared_questions(rows: Sequence[dict[str, str]]) -> list[str]:
    askers: dict[str, list[str]] = {}
    for row in rows:
        for question in row["questions"]:
            askers.setdefault(question, []).append(_name(row))
    return [f"{listed(names, 2)}: {question}" for question, names in askers.items()]


def _name(row: dict[str, str]) -> str:
    return f"{row['statement']} ({row['merchant']})"
