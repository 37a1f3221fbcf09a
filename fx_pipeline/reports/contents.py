"""What a report says, from results that were just judged or that a store holds."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import places
from fx_pipeline.domain.findings import Status
from fx_pipeline.domain.terms import plain_number
from fx_pipeline.domain.wording import counted, listed
from fx_pipeline.pipeline.versions import engine_name
from fx_pipeline.reports import evidence
from fx_pipeline.reports.cause_sections import cause_sections, escalation_sections
from fx_pipeline.reports.cost_sections import cost_sections
from fx_pipeline.reports.costs import Costs
from fx_pipeline.reports.drifts import markup_sections
from fx_pipeline.reports.model import Cell, Column, Report, Section, counts, sentences
from fx_pipeline.reports.results import (
    CURRENCY,
    DEVIATIONS,
    MOST_NAMES,
    NAMING,
    Cut,
    Results,
    Row,
    each_row,
    naming,
    over_and_under,
    statements_by_text,
    total,
)
from fx_pipeline.reports.summary_sections import headline, summary_sections


def build_report(results: Results, most_rows: int) -> Report:
    return _Contents(results, most_rows).report()


class _Contents:
    def __init__(self, results: Results, most_rows: int) -> None:
        self._results, self._cut = results, Cut(most_rows, results.the_rest)
        # Statements that need a person come first, so that a cut never hides one behind clean ones.
        urgency = places(results.statements["status"], pa.array([each.value for each in Status]))
        self._statements = results.statements.append_column("urgency", pa.array(urgency)).sort_by(
            [(name, "ascending") for name in ("urgency", "period_end", "merchant", "statement")]
        )
        self._exceptions = total(self._statements, "exception_count")
        self._evidence = evidence.Evidence(self._statements, results.batches, most_rows)

    def report(self) -> Report:
        results = self._results
        refused = results.refusals and (
            f"{counted(len({each.file for each in results.refusals}), 'file')} could not be used, in whole "
            "or in part. What was refused is in no figure here; see Refused files."
        )
        remarks = self._shared("Remarks", "How a file was read, and what was not tested", "remarks")
        details = [
            *cause_sections(results, self._cut),
            *escalation_sections(results, self._cut),
            self._listed_exceptions(),
            *markup_sections(results.markups, self._cut),
            self._shared("Open questions", "Question", "questions"),
            self._shared("Flagged notes", "Note", "flags"),
            self._refusals(),
            *cost_sections(Costs(results.costs.to_pylist()), self._cut),
            self._each_statement(),
            *([remarks] if remarks.rows else []),
            method_section(self._statements, results.engines),
        ]
        return Report(
            "Settlement conversion report",
            results.scope,
            headline(self._statements),
            sentences(*results.warnings, refused),
            summary_sections(self._statements, self._evidence),
            details,
        )

    def _listed_exceptions(self) -> Section:
        rows, found = self._evidence.rows(), self._evidence.found.total()
        notes = sentences(
            len(rows) < found and "The room is shared evenly among statements, from the start of each.",
            found < self._exceptions
            and f"The store lacks the lines of {counted(self._exceptions - found, 'more exception')}.",
        )
        return self._cut("Exceptions", evidence.COLUMNS, rows, found, notes)

    def _shared(self, title: str, heading: str, name: str) -> Section:
        names = statements_by_text(each_row(self._statements.select(["statement", "merchant", name])), name)
        ordered = sorted(names.items(), key=lambda each: -len(each[1]))
        rows: Iterator[list[Cell]] = ([text, len(own), listed(own, MOST_NAMES)] for text, own in ordered)
        columns = [Column(heading, "text", 100), *counts(["Statements"]), Column("Which", "text", 45)]
        return self._cut(title, columns, rows, len(names))

    def _refusals(self) -> Section:
        refusals = self._results.refusals
        columns = [Column("File", "text", 45), Column("Row", "number", 8), Column("Why", "text", 100)]
        rows: list[list[Cell]] = [[each.file, each.row, each.cause] for each in refusals or ()]
        if refusals is None:
            rows = [["Not known", None, "The store has no list from this release. A run makes one."]]
        return self._cut("Refused files", columns, rows, len(rows), self._results.refusal_notes)

    def _each_statement(self) -> Section:
        columns = [
            *NAMING,
            Column("Status", width=18),
            Column("Confidence", width=13, is_beneath=True),
            *counts(["Received", "Conforming", "Exceptions", "Unresolved", "Skipped"]),
            CURRENCY,
            *DEVIATIONS,
            Column("File", "text", 40),
        ]

        def cells(row: Row) -> list[Cell]:
            skipped = sum(each["rows"] for each in row["skipped"])
            return [
                *(*naming(row), row["status"], row["confidence"], row["line_count"] + skipped),
                *(row[f"{name}_count"] for name in ("conforming", "exception", "unresolved")),
                *(skipped, row["settlement_currency"], *over_and_under(row), row["source_file"]),
            ]

        return self._cut("Statements", columns, map(cells, each_row(self._statements)), len(self._statements))


def method_section(statements: pa.Table, engines: Sequence[str]) -> Section:
    def tolerance(name: str) -> str:
        used = sorted(pc.unique(statements[f"{name}_tolerance_bps"]).to_pylist())
        return listed([f"{plain_number(each)} bps" for each in used])

    rows = [
        ["Rulebook", "FXCHK-2026"],
        ["Rate tolerance", tolerance("rate")],
        ["Markup tolerance", tolerance("markup")],
        ["Results made by", "; ".join(engines) or "none"],
        ["Report written by", engine_name()],
        ["Report written at", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"],
    ]
    return Section("Tolerances and versions", [Column("Item", width=22), Column("Value", "text", 70)], rows)
