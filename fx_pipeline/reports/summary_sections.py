"""The top of a report: how the lines add up, and the deviation in each currency."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, Status
from fx_pipeline.domain.wording import counted, listed
from fx_pipeline.reports import evidence
from fx_pipeline.reports.model import Cell, Column, Section, counts, sentences
from fx_pipeline.reports.results import (
    MOST_NAMES,
    deviation_section,
    deviations,
    skipped_rows,
    total,
)
from fx_pipeline.reports.terminal import not_tested


def summary_sections(statements: pa.Table, seen: evidence.Evidence) -> list[Section]:
    return [
        _lines(statements),
        _deviations(statements, seen.unmeasured.total()),
        _findings(statements, seen.found),
        _statuses(statements),
    ]


def headline(statements: pa.Table) -> str:
    if not len(statements):
        return "No statement was checked."
    exceptions = total(statements, "exception_count")
    with_exceptions = statements.filter(pc.greater(statements["exception_count"], 0))
    found = (
        f"{counted(exceptions, 'exception')} in {len(with_exceptions):,} of"
        if exceptions
        else "No exception in"
    )
    unresolved = counted(total(statements, "unresolved_count"), "line")
    questions = counted(len(pc.unique(pc.list_flatten(statements["questions"]))), "open question")
    drifts = (
        f"; a drift in {counted(marked, 'statement')}" if (marked := total(statements, "has_drift")) else ""
    )
    return f"{found} {counted(len(statements), 'statement')}; {unresolved} unresolved; {questions}{drifts}."


def _lines(statements: pa.Table) -> Section:
    lines, conforming, exceptions, unresolved = (
        total(statements, f"{name}_count") for name in ("line", "conforming", "exception", "unresolved")
    )
    skipped = skipped_rows(statements)
    checked, received = conforming + exceptions, lines + skipped.total()
    assert checked + unresolved == lines
    kinds = listed([f"{rows:,} {kind}" for kind, rows in skipped.most_common()], MOST_NAMES)
    rows: list[list[Cell]] = [
        ["Checked", checked, f"{conforming:,} conforming + {counted(exceptions, 'exception')}"],
        ["Unresolved", unresolved, "Not decided, for want of a term or a rate"],
        [
            "Skipped",
            skipped.total(),
            f"Not conversions: {kinds}" if skipped else "Rows that are not conversions",
        ],
        ["Received", received, f"{checked:,} + {unresolved:,} + {skipped.total():,} = {received:,}"],
    ]
    notes = sentences(not_tested(statements["untested_terms"].to_pylist()))
    return Section("Lines", [Column("Lines"), *counts(["Count"]), Column("Made up of", "text")], rows, notes)


def _deviations(statements: pa.Table, left_out: int) -> Section:
    notes = sentences(
        "A deviation is what a line settled, less what the contract supports.",
        left_out and f"Left out, as not computable: {counted(left_out, 'exception')}.",
    )
    return deviation_section(deviations(statements.filter(pc.field("exception_count") > 0)), notes)


def _findings(statements: pa.Table, found: Counter[str]) -> Section:
    rows: list[list[Cell]] = [[each.value, found[each]] for each in EXCEPTION_FINDINGS if found[each]]
    if unseen := total(statements, "exception_count") - found.total():
        rows.append(["In periods whose lines are not listed", unseen])
    return Section("Exceptions by finding", [Column("Finding"), *counts(["Lines"])], rows)


def _statuses(statements: pa.Table) -> Section:
    found = Counter(statements["status"].to_pylist())
    rows: list[list[Cell]] = [[each.value, found[each]] for each in Status]
    return Section("Statements by status", [Column("Status"), *counts(["Statements"])], rows)
