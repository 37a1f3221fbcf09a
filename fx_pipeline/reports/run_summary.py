"""What the store holds after a run, as text for a person."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from fx_pipeline.analysis.cause_totals import began
from fx_pipeline.analysis.escalation import Band, Rule, in_plain_words
from fx_pipeline.domain.columns import concatenated, totalled
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, Status
from fx_pipeline.domain.schemas import TABLES
from fx_pipeline.domain.wording import listed
from fx_pipeline.reports.drifts import drift_text
from fx_pipeline.reports.results import by_severity, statements_by_text
from fx_pipeline.reports.terminal import aligned, bounded, shared_causes, totals
from fx_pipeline.store.tables import PeriodTables


def stored(name: str, tables: PeriodTables, periods: Sequence[date]) -> pa.Table:
    """Without the lists of lines, which may be millions long."""
    schema = pa.schema(each for each in TABLES[name] if each.name != "exception_lines")
    return concatenated(
        [tables.read(name, day, schema.names) for day in periods if tables.stamp(name, day)], schema
    )


def run_summary(tables: PeriodTables, periods: Sequence[date]) -> Iterator[str]:
    statements = stored("statements", tables, periods)
    rows = statements.drop_columns("costs").to_pylist()
    yield from aligned(["Period", "statements", "lines", "exceptions", "unresolved"], _by_period(statements))
    yield ""
    yield from totals(statements)

    found: Counter[str] = Counter()
    for row in stored("finding_counts", tables, periods).select(["finding", "lines"]).to_pylist():
        found[row["finding"]] += row["lines"]
    if kinds := [[finding.value, f"{found[finding]:,}"] for finding in EXCEPTION_FINDINGS if found[finding]]:
        yield ""
        yield from aligned(["Finding", "lines"], kinds)
    yield from shared_causes(stored("causes", tables, periods), began(tables.read_or_empty("cause_history")))
    for title, texts in {
        "With exceptions": [
            f"{_name(row)}: {row['why']}" for row in rows if row["status"] == Status.EXCEPTIONS
        ],
        "Open questions": [
            f"{listed(names, 2)}: {text}" for text, names in statements_by_text(rows, "questions").items()
        ],
        "Flagged notes": [f"{_name(row)}: {flag}" for row in rows for flag in row["flags"]],
    }.items():
        if texts:
            yield f"\n{title}:"
            yield from bounded("", texts)


def history_summary(tables: PeriodTables) -> Iterator[str]:
    yield from _escalations(tables)
    yield from drift_text(tables.read_or_empty("markups"))


def _escalations(tables: PeriodTables) -> Iterator[str]:
    """Where each merchant stands in its latest measured period, unless that is Green."""
    rows = tables.read_or_empty("escalations").to_pylist()
    latest = {row["merchant"]: row for row in rows if row["band"] != Band.NOT_MEASURED}
    raised = [row for row in latest.values() if row["reported"] != Band.GREEN]
    raised.sort(key=by_severity)
    if raised:
        yield "\nEscalation, in each merchant's latest measured period:"
        yield from bounded("", [_standing(row) for row in raised])


def _standing(row: dict[str, Any]) -> str:
    rule = "" if row["rule"] == Rule.NONE else f" ({row['rule']})"
    driver = f" The commonest finding is {row['top_driver']}." if row["top_driver"] else ""
    return f"{row['merchant']}, {row['period']}: {row['reported']}{rule}; {in_plain_words(row)}{driver}"


def _by_period(statements: pa.Table) -> list[list[str]]:
    ways = {"statement": "count", "line_count": "sum", "exception_count": "sum", "unresolved_count": "sum"}
    rows = totalled(statements, ["period_end"], ways).sort_by("period_end").to_pylist()
    return [[str(row["period_end"]), *(f"{row[name]:,}" for name in ways)] for row in rows]


def _name(row: dict[str, str]) -> str:
    return f"{row['statement']} ({row['merchant']})"
