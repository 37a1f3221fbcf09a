"""What a pack says. It states how lines differ from the contract, and never what follows from that."""

import json
from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cached_property, lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import lines_of
from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.schemas import STATEMENTS
from fx_pipeline.domain.terms import CLAUSES, TERMS_OF, Clause, plain_number
from fx_pipeline.domain.wording import counted, listed, signed_major
from fx_pipeline.reports import evidence
from fx_pipeline.reports.contents import method_section
from fx_pipeline.reports.cost_sections import cost_sections, headline
from fx_pipeline.reports.costs import Costs
from fx_pipeline.reports.drifts import drifts_of, markup_sections
from fx_pipeline.reports.model import Cell, Column, Report, Section, counts, sentences
from fx_pipeline.reports.pack.selection import NO_PROVIDER, Selection
from fx_pipeline.reports.pack.tally import Tally
from fx_pipeline.reports.results import (
    CURRENCY,
    DEVIATIONS,
    Cut,
    Deviation,
    Row,
    deviation_section,
    deviations,
    each_row,
    over_and_under,
)
from fx_pipeline.reports.terminal import not_tested

_DATES = [Column("First transaction", width=17), Column("Last transaction", width=17)]
_SENDERS_OWN = ("Merchant", "Line's file", "Row")
_TERM_NAMES = {each: each.heading + f" ({each})" * (each in CLAUSES) for each in Clause}
_MOST_IN_THE_NOTE = 3


def build_pack(selection: Selection, is_incomplete: bool, most_rows: int) -> Report:
    return _Pack(selection, most_rows).report(is_incomplete)


class _Pack:
    def __init__(self, selection: Selection, most_rows: int) -> None:
        self._selection, self._scope, self._tally = selection, selection.scope, Tally(selection)
        self._cut = Cut(most_rows, "The sender can supply every line as CSV.")
        self._versions = pa.array(self._tally.lines_in, pa.string())
        self._headers = lines_of(self._versions, selection.statements)
        self._statements = self._table("statements")
        self._readings = [row for row in each_row(self._table("readings")) if self._is_in_force(row)]
        self._exceptions = self._tally.exceptions_in.total()
        self._has_many_merchants = len(pc.unique(self._headers["merchant"])) > 1
        self._differences = sorted(
            self._tally.differences,
            key=lambda row: (
                *(row["settlement_currency"], row["under_settled_minor"] - row["over_settled_minor"]),
                *(row["first"], row["merchant"], _agreed_and_applied(row)),
            ),
        )

    def report(self, is_incomplete: bool) -> Report:
        scope, tally = self._scope, self._tally
        names = [name for name in pc.unique(self._headers["merchant_name"]).to_pylist() if name]
        providers = sorted(set(self._headers["format"].to_pylist()) - {*NO_PROVIDER})
        about = sentences(
            scope.party + f" ({listed(names, 3)})" * bool(names),
            scope.dates,
            providers and not scope.provider and f"from the reports of {listed(providers)}",
        )
        checked = tally.findings.total() - tally.findings[Finding.UNRESOLVED]
        details = [
            self._agreed_against_applied(),
            *([self._clauses()] if any(row["terms"] for row in self._readings) else []),
            self._patterns(),
            self._exception_lines(),
            *markup_sections(self._markups, self._cut),
            *self._cost_sections(),
            method_section(self._statements, self._selection.stored.engines()),
        ]
        return Report(
            "Currency conversions against the contract",
            f"For {'; '.join(about)}",
            f"{self._exceptions:,} of {counted(checked, 'line')} checked "
            f"{'differs' if self._exceptions == 1 else 'differ'} from the contract."
            if checked
            else "No line could be checked against a contract.",
            sentences(
                is_incomplete
                and "Some of the sender's results were out of date or incomplete when this was written, "
                "so lines may be missing and figures may change."
            ),
            [self._lines(), *([self._totals()] if self._exceptions else [])],
            [section for section in details if section.rows],
            list(self._cover_note()),
        )

    def _table(self, name: str, judged: str = "findings") -> pa.Table:
        return lines_of(self._versions, self._selection.table(name, judged))

    def _is_in_force(self, reading: Row) -> bool:
        """With a day to spare, since a contract may date transactions in a zone of its own."""
        first, last = reading["effective_from"] or date.min, reading["effective_to"] or date.max
        return bool((first - self._tally.last).days <= 1 and (self._tally.first - last).days <= 1)

    def _cover_note(self) -> Iterator[str]:
        tally = self._tally
        yield (
            f"This covers {counted(tally.findings.total(), 'converted line')} in "
            f"{counted(len(self._versions), 'statement')}, transacted {_span(tally.first, tally.last)}."
        )
        for row in self._differences if len(self._differences) <= _MOST_IN_THE_NOTE else ():
            agreed, applied = _agreed_and_applied(row)
            whose = f" of {row['merchant']}" * self._has_many_merchants
            yield (
                f"For {counted(row['lines'], 'line')}{whose} {_span(row['first'], row['last'])}, "
                f"the contract gives {agreed}, and {applied} was applied."
            )
        if len(self._differences) > _MOST_IN_THE_NOTE:
            since = min(row["first"] for row in self._differences)
            yield f"They differ in {len(self._differences):,} ways, which are listed below, first on {since}."
        if nets := [
            f"{signed_major(over + under, units)} {code}" for code, units, over, under in self._sums()
        ]:
            yield (
                f"The net deviation is {listed(nets)}. A deviation is what a line settled, less what the "
                "contract supports. It is a measurement, and says nothing of what either party should do."
            )
        if unresolved := tally.findings[Finding.UNRESOLVED]:
            yield (
                f"{counted(unresolved, 'line')} could not be checked, for want of a term or a rate. "
                "No deviation includes them."
            )
        if self._costs.each:
            yield headline(self._costs)
        if drifts := len(drifts_of(self._markups)):
            yield (
                "Among the other lines, the markup is estimated to have moved from what was expected "
                f"{counted(drifts, 'time')}. See Drifts; no deviation includes them."
            )
        if any(map(_is_provisional, self._readings)):
            yield "Terms marked provisional were read by software, and nobody has confirmed them yet."

    def _lines(self) -> Section:
        found = self._tally.findings
        rows: list[list[Cell]] = [
            ["Keep to the contract", found[Finding.CONFORMS]],
            ["Differ from it", self._exceptions],
            ["Not checked", found[Finding.UNRESOLVED]],
            ["All", found.total()],
        ]
        notes = sentences(not_tested(self._statements["untested_terms"].to_pylist()))
        return Section("Lines", [Column("Lines"), *counts(["Count"])], rows, notes)

    def _sums(self) -> list[Deviation]:
        """Where any line's deviation could be computed."""
        measured = [row for row in self._differences if row["unmeasured"] < row["lines"]]
        return deviations(pa.Table.from_pylist(measured, STATEMENTS))

    def _totals(self) -> Section:
        unmeasured = sum(row["unmeasured"] for row in self._differences)
        notes = sentences(unmeasured and f"Left out, as not computable: {counted(unmeasured, 'line')}.")
        return deviation_section(self._sums(), notes)

    def _section(self, title: str, columns: list[Column], rows: list[list[Cell]], *notes: str) -> Section:
        """Each row starts with its merchant, which only a pack of several merchants shows."""
        start = int(not self._has_many_merchants)
        columns = [Column("Merchant"), *columns][start:]
        return self._cut(title, columns, (row[start:] for row in rows), len(rows), notes)

    def _agreed_against_applied(self) -> Section:
        rows: list[list[Cell]] = [
            [
                *(row["merchant"], Finding(row["finding"]).heading),
                *(text[0].upper() + text[1:] for text in _agreed_and_applied(row)),
                *(row["first"], row["last"], row["lines"], row["settlement_currency"]),
                *(over_and_under(row) if row["unmeasured"] < row["lines"] else ["not computable"] * 2),
            ]
            for row in self._differences
        ]
        texts = [
            Column("Difference", "text", 28),
            Column("Agreed", "text", 40),
            Column("Applied", "text", 34),
        ]
        return self._section(
            "Agreed against applied",
            [*texts, *_DATES, *counts(["Lines"]), CURRENCY, *DEVIATIONS],
            rows,
            "The dates are those of this pack's lines. A difference may have begun earlier, or gone on.",
        )

    def _clauses(self) -> Section:
        """Only the sentences that decide a term are quoted, and no file is named: others may share them."""
        alike = defaultdict(list)
        for row in self._readings:
            words = "\n".join(map(self._selection.others.kept_from, dict.fromkeys(row["citations"] or ())))
            state = (
                "Provisional"
                if _is_provisional(row)
                else "Confirmed by the sender"
                if row["confirmed_by"]
                else None
            )
            alike[row["merchant"], row["clause"], row["effective_from"], words, row["terms"], state].append(
                row
            )
        rows: list[list[Cell]] = []
        for (merchant, clause, first, words, terms, state), own in sorted(
            alike.items(), key=lambda item: (*item[0][:2], item[0][2] or date.min)
        ):
            last = min((row["effective_to"] for row in own if row["effective_to"]), default=None)
            meaning = TERMS_OF[clause].model_validate(json.loads(terms)).describe() if terms else None
            statements = sorted({self._selection.others.kept_from(row["statement"]) for row in own})
            rows.append(
                [
                    *(merchant, _TERM_NAMES[clause], None if words == meaning else words),
                    self._selection.others.kept_from(
                        meaning or "Not read, so no line was tested against it."
                    ),
                    state,
                    " ".join(sentences(first and f"from {first}", last and f"to {last}")) or "throughout",
                    "All" if len(own) == len(self._versions) else listed(statements, 5),
                ]
            )
        columns = [
            *(Column("Term", width=22), Column("The contract says", "text", 70)),
            *(Column("Read as", "text", 60), Column("Standing", "text", 14, is_beneath=True)),
            *(Column("In force", "text", 18), Column("Statements", "text", 24)),
        ]
        return self._section("Clauses", columns, rows)

    def _patterns(self) -> Section:
        """A cause is found for a whole statement, so it is left out where the dates cut off an exception."""
        rows: list[list[Cell]] = [
            [row["merchant"], *map(self._selection.others.kept_from, (row["statement"], row["sentence"]))]
            for row in each_row(self._table("causes", "finding_counts"))
            if not row["is_alternative"]
            and row["exception_count"] == self._tally.exceptions_in[row["statement_version"]]
        ]
        return self._section(
            "Patterns",
            [Column("Statement", width=24), Column("Pattern", "text", 110)],
            rows,
            "Each is a change of one term under which the lines would conform, and no proof of how they "
            "were settled. Only statements whose differing lines are all in this pack are listed.",
        )

    def _exception_lines(self) -> Section:
        selection, found = self._selection, self._tally.exceptions_in
        headers = lines_of(pa.array(found, pa.string()), self._headers)
        headers = headers.sort_by([(name, "ascending") for name in ("period_end", "merchant", "statement")])
        versions = headers["statement_version"].to_pylist()
        batches = selection.batches(evidence.LINE_COLUMNS, evidence.FINDING_COLUMNS, versions)
        sheets = lru_cache(1)(selection.stored.sheets)
        listing = evidence.Evidence(
            headers.append_column(
                "exception_count", pa.array([found[each] for each in versions], pa.int64())
            ),
            ((lines, findings, sheets(day)) for day, lines, findings in batches),
            self._cut.most,
        )
        hidden = _SENDERS_OWN[self._has_many_merchants :]
        shown = [at for at, column in enumerate(evidence.COLUMNS) if column.name not in hidden]
        rows = ([row[at] for at in shown] for row in listing.rows())
        return self._cut("Lines that differ", [evidence.COLUMNS[at] for at in shown], rows, self._exceptions)

    @cached_property
    def _markups(self) -> pa.Table:
        """Each stretch that reaches into the pack's dates, whole, unless it only keeps to the contract."""
        keys = ("merchant", "format", "settlement_currency")
        own = {tuple(row[name] for name in keys) for row in each_row(self._headers)}
        table = self._selection.stored.tables.read_or_empty("markups")
        kept = [
            (row["merchant"], row["provider"], row["settlement_currency"]) in own
            and (row["is_drift"] or row["expected_from"] != "contract")
            and row["first_captured"] <= self._tally.last
            and row["last_captured"] >= self._tally.first
            for row in each_row(table.drop_columns("statements"))
        ]
        return table.filter(pa.array(kept, pa.bool_()))

    @cached_property
    def _costs(self) -> Costs:
        """For lines without a contract this is the only figure. It is stored by statement and month."""
        spans = {
            row["statement_version"]: (row["first_captured"].date(), row["last_captured"].date())
            for row in each_row(self._headers)
        }

        def is_whole(row: Row) -> bool:
            start, (first, last) = date.fromisoformat(f"{row['month']}-01"), spans[row["statement_version"]]
            end = start.replace(day=monthrange(start.year, start.month)[1])
            return self._scope.covers(max(start, first), min(end, last))

        rows = self._table("costs").to_pylist() if self._tally.findings[Finding.UNRESOLVED] else []
        return Costs(list(filter(is_whole, rows)))

    def _cost_sections(self) -> list[Section]:
        costs, *details = cost_sections(self._costs, self._cut)
        notes = sentences(
            self._scope.is_by_transaction and "A month is left out where the dates cut through a statement.",
            *map(self._selection.others.kept_from, costs.notes),
        )
        return [replace(costs, notes=notes), *details]


def _is_provisional(reading: Row) -> bool:
    return bool(reading["terms"] and (reading["template"] or reading["band"] == "MEDIUM"))


def _span(first: date, last: date) -> str:
    return f"on {first}" if first == last else f"from {first} to {last}"


def _agreed_and_applied(row: Row) -> tuple[str, ...]:
    figures = {name: plain_number(each) if isinstance(each, Decimal) else each for name, each in row.items()}
    figures["direction"] = (row["markup_direction"] or "").replace("-", " the ")
    figures["all_in"] = _all_in(row["least_bps"], row["most_bps"])
    return tuple(text.format_map(figures) for text in Finding(row["finding"]).agreed_and_applied)


def _all_in(least_cost_bps: Decimal | None, most_cost_bps: Decimal | None) -> str:
    if least_cost_bps is None or most_cost_bps is None:
        return "another all-in rate"
    sign, way = (-1, "in the merchant's favour") if most_cost_bps < 0 else (1, "against the merchant")
    ends = sorted({sign * least_cost_bps, sign * most_cost_bps})
    return f"an all-in rate about {' to '.join(map(plain_number, ends))} bps {way}"
