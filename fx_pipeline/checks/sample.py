"""Re-derives a sample of the engine's findings with the gate, which shares no rule with it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fx_pipeline.checks.answers import Row
from fx_pipeline.domain.columns import ABSENT, Ints, distinct, is_among, lines_of
from fx_pipeline.domain.currencies import minor_units
from fx_pipeline.domain.inputs import DEFAULT, ECB, ECB_CALENDAR, Reference
from fx_pipeline.domain.rate_book import HISTORY
from fx_pipeline.domain.schemas import LINES, SALE_COLUMNS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.terms import MARKET, TRAITS, Clause
from fx_pipeline.gate.contract import DatedTerm, in_force, on_contract_clock
from fx_pipeline.gate.labels import LINE_FIELDS, shown
from fx_pipeline.gate.records import Context, Line, SheetRate, Verdict
from fx_pipeline.gate.rules import derive
from fx_pipeline.gate.sheets import Quotes, quoted_rate
from fx_pipeline.gate.statement import collapse
from fx_pipeline.pipeline.standing.changes import SKIPPED_AS
from fx_pipeline.rulebook.contract_values import Inferred

Batches = Callable[..., Iterable[tuple[pa.Table, pa.Table]]]
"""Streams aligned lines and findings, and may be told which columns of each are needed."""
Take = Callable[[str, Ints, Sequence[str]], pa.Table]
"""Gives some columns of `lines` or `findings`, at places in ascending order."""
_Row = dict[str, Any]

_IDENTITY = ["statement_version", "transaction", "event", "currency", "amount", "captured", "line"]
_LINE_COLUMNS = [name for name in LINES.names if not name.startswith("source_")]
_FINDING_COLUMNS = [
    "statement",
    "statement_version",
    "line",
    *LINE_FIELDS,
    "unresolved_terms",
    "untested_terms",
    "citation",
]


def sampled_disagreements(
    corpus: pa.Table,
    readings: pa.Table,
    batches: Batches,
    take: Take,
    reference: Reference,
    settings: Settings,
    seed: str,
    inferred: Inferred | None = None,
) -> tuple[int, list[str]]:
    """The lines checked, and the messages."""
    places = _sample(batches, settings.sample_lines, seed)
    findings = take("findings", places, _FINDING_COLUMNS)
    # A row's text is most of the table, and only an exception cites it.
    is_cited = ~is_among(findings["finding"], ["CONFORMS", "UNRESOLVED"])
    texts = take("lines", places[is_cited], ["source_text"])["source_text"]
    lines = take("lines", places, _LINE_COLUMNS).append_column(
        "source_text", texts.take(pa.array(np.cumsum(is_cited) - 1, mask=~is_cited))
    )
    repeats = _repeats(
        lines, batches, set(corpus.filter(pc.is_null(corpus["schedule"]))["statement_version"].to_pylist())
    )
    # The line that one of these repeats may count in another file, out of this period's sight.
    thinned = {
        row["statement_version"]
        for row in corpus.select(["statement_version", "skipped"]).to_pylist()
        if any(each["kind"] in SKIPPED_AS.values() for each in row["skipped"] or ())
    }
    marked = (
        lines.filter(pc.is_valid(lines["repeat_of_line"])).select(["statement_version", "line"]).to_pylist()
    )
    repeats |= {
        (row["statement_version"], row["line"]) for row in marked if row["statement_version"] in thinned
    }
    return len(lines), disagreements(
        corpus, readings, lines, findings, reference, settings, repeats, inferred
    )


def disagreements(
    corpus: pa.Table,
    readings: pa.Table,
    lines: pa.Table,
    findings: pa.Table,
    reference: Reference,
    settings: Settings,
    repeats: Collection[tuple[str, int]],
    inferred: Inferred | None = None,
) -> list[str]:
    """One message for each field that differs. `repeats` holds statement versions and line numbers."""
    versions = lines["statement_version"].cast(pa.string()).unique()
    statements, terms = (lines_of(versions, each).to_pylist() for each in (corpus, readings))
    evidence = GateInputs(statements, terms, reference, settings, inferred or Inferred())
    repeated = set(repeats)
    return [
        f"{row['statement']} ({row['merchant']}) line {row['line']}: {message}"
        for row, found in zip(lines.to_pylist(), findings.to_pylist(), strict=True)
        for message in evidence.differences(row, found, (row["statement_version"], row["line"]) in repeated)
    ]


def _sample(batches: Batches, size: int, seed: str) -> Ints:
    """Every line draws a lot and the lowest are kept, so how the batches are cut changes nothing."""
    random = np.random.default_rng(list(hashlib.sha256(seed.encode()).digest()))
    lots, places, kinds = np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64)
    numbers: dict[str, int] = {}
    start = 0
    for _, findings in batches(["line"], ["finding"]):
        names, codes = distinct(findings["finding"])
        known = [numbers.setdefault(name, len(numbers)) for name in names.to_pylist()]
        lots = np.append(lots, random.random(len(findings)))
        places = np.append(places, np.arange(start, start := start + len(findings)))
        kinds = np.append(kinds, np.array([*known, ABSENT])[codes])
        kept = _winners(lots, kinds, size)
        lots, places, kinds = lots[kept], places[kept], kinds[kept]
    return places


def _winners(lots: NDArray[np.float64], kinds: Ints, size: int) -> Ints:
    """The places of the lowest lot of each kind of finding, then of the lowest others, in row order."""
    if len(lots) <= size:
        return np.arange(len(lots))
    ranks = lots.copy()
    for kind in np.unique(kinds):
        ranks[np.where(kinds == kind, lots, np.inf).argmin()] -= 1
    return np.sort(np.argpartition(ranks, size)[:size])


def _repeats(sample: pa.Table, batches: Batches, tables: Collection[str]) -> set[tuple[str, int]]:
    """The sampled lines that repeat a lower line. `tables` holds the versions that come from tables."""

    def identity(row: _Row) -> tuple[object, ...]:
        named = row["statement_version"], row["transaction"], row["event"]
        if row["statement_version"] not in tables:
            return named
        return *named, row["currency"], row["amount"], row["amount"] < 0 and row["captured"]

    firsts: dict[tuple[object, ...], int] = {}
    for lines, _ in batches(_IDENTITY, ["line"]):
        for row in (
            lines.select(_IDENTITY)
            .filter(pc.is_in(lines["transaction"], sample["transaction"].unique()))
            .to_pylist()
        ):
            firsts[identity(row)] = min(row["line"], firsts.get(identity(row), row["line"]))
    sampled = sample.select(_IDENTITY).to_pylist()
    return {(row["statement_version"], row["line"]) for row in sampled if row["line"] > firsts[identity(row)]}


class GateInputs:
    """The sampled statements' contracts, rates and calendars, in the gate's own records."""

    def __init__(
        self,
        corpus: list[_Row],
        readings: list[_Row],
        reference: Reference,
        settings: Settings,
        inferred: Inferred,
    ) -> None:
        self.settings, self.inferred = settings, inferred
        self.statements = {row["statement_version"]: row for row in corpus}
        self.own_sheets = {row["statement_version"]: _own_sheet(row) for row in corpus}
        self.contracts: dict[str, list[DatedTerm]] = defaultdict(list)
        for row in readings:
            self.contracts[row["statement_version"]].append(_dated_term(row))
        self.closed_days = cache(reference.closed_days)
        self.quotes = cache(lambda sheet, day: _quotes(reference, sheet, day))
        self.benchmark = _benchmark(reference)

    def differences(self, row: _Row, found: _Row, is_repeat: bool) -> Iterator[str]:
        version = row["statement_version"]
        if (found["statement_version"], found["line"]) != (version, row["line"]):
            yield f"the finding beside it is for {found['statement']} line {found['line']}"
            return
        if version not in self.statements:
            yield "its statement is not in the corpus"
            return
        line, context, clauses = self.judged(row)
        verdict = derive(line, context, is_repeat)
        yield from _field_differences(found, verdict)
        # Another finding is due another citation, and that is one disagreement, not two.
        if found["finding"] == verdict.finding:
            yield from _citation_faults(found["citation"], _citable(line, context, clauses, verdict))

    def judged(self, row: _Row) -> tuple[Line, Context, dict[str, DatedTerm]]:
        """A line on its contract's clock, and what it is judged against."""
        version, line = row["statement_version"], gate_line(row)
        line = replace(line, captured=on_contract_clock(self.contracts[version], line.captured))
        clauses = in_force(self.contracts[version], line.captured.date())
        if row["sale_captured"]:
            sale = gate_line(row | {name.removeprefix("sale_"): row[name] for name in SALE_COLUMNS})
            clock = on_contract_clock(
                [DatedTerm(Clause.RATE_DATE, clauses[Clause.RATE_DATE].terms)], sale.captured
            )
            line = replace(line, sale=replace(sale, captured=clock))
        return line, self._context(version, clauses), clauses

    def _context(self, version: str, clauses: dict[str, DatedTerm]) -> Context:
        statement = self.statements[version]
        own = Context(
            statement["minor_units"],
            statement["closed_days"] or (),
            self.own_sheets[version].get,
            {clause: each.terms for clause, each in clauses.items()},
            Fraction(self.settings.rate_tolerance_bps),
            Fraction(self.settings.markup_tolerance_bps),
            self.settings.markup_direction,
            fixed_day=self.inferred.fixed_days.get(version),
        )
        if statement["schedule"] is not None:
            return own
        dating = clauses[Clause.RATE_DATE].terms or {}
        name, calendar = dating.get("rate_source") or DEFAULT, dating.get("calendar") or DEFAULT
        if name == MARKET:
            name = self.benchmark
            calendar = ECB_CALENDAR if name in (ECB, HISTORY) else calendar

        def supplied(key: tuple[str, date]) -> SheetRate | None:
            currency, day = key
            return quoted_rate(self.quotes(name, day), currency, statement["settlement_currency"])

        kept = self.inferred.directions.get(statement["merchant"])
        return replace(
            own,
            kept_direction=kept.direction if kept else None,
            closed_days=self.closed_days(calendar),
            sheet=supplied,
            sheet_is_own=False,
            hides_fee=bool(statement["fee_report"]),
            unsure_units=statement["unsure_units"] or (),
        )


def _dated_term(reading: _Row) -> DatedTerm:
    terms = json.loads(reading["terms"] or "null", parse_float=str)
    citations = reading["citations"] or ()
    return DatedTerm(reading["clause"], terms, reading["effective_from"], reading["effective_to"], citations)


def _own_sheet(statement: _Row) -> dict[tuple[str, date], SheetRate]:
    return {
        (row["currency"], row["date"]): SheetRate(Fraction(row["rate"]), (row["source_text"],))
        for row in statement["rates"] or ()
        if row["settlement_currency"] == statement["settlement_currency"]
    }


def _benchmark(reference: Reference) -> str:
    """The sheet that a market rate is held to."""
    sheets = reference.rates["sheet"].unique().to_pylist()
    if MARKET in sheets or reference.has_refused_rates:
        return MARKET
    if reference.history:
        return HISTORY
    return (
        str(sheets[0])
        if len(sheets) == 1
        else next((each for each in (ECB, DEFAULT) if each in sheets), MARKET)
    )


def _quotes(reference: Reference, sheet: str, day: date) -> Quotes:
    if sheet == HISTORY and reference.history:
        figures = reference.history.on(day).items()
        return {("EUR", code): SheetRate(Fraction(figure), ()) for code, figure in figures}
    rows = reference.rates.filter(pc.equal(reference.rates["date"], day)).to_pylist()
    return {
        (row["currency"], row["settlement_currency"]): row["numerator"]
        and SheetRate(Fraction(row["numerator"]) / Fraction(row["denominator"]), (row["source_text"],))
        for row in rows
        if row["sheet"] == sheet and (row["source_row"] or row["numerator"])
    }


def gate_line(row: Row) -> Line:
    captured, offset_minutes = row["captured"], row["captured_utc_offset_minutes"]
    has_time = bool(row["captured_has_time"])
    if has_time and offset_minutes is not None:
        captured = captured.replace(tzinfo=timezone(timedelta(minutes=offset_minutes)))
    return Line(
        number=row["line"],
        transaction=row["transaction"],
        captured=captured,
        settles=row["settles"],
        currency=row["currency"],
        amount=Fraction(row["amount"]),
        rate_date=row["rate_date"],
        rate=_exact(row["rate"]),
        markup_bps=_exact(row["markup_bps"]),
        settled=Fraction(row["settled"]),
        row=row["source_text"],
        has_time=has_time,
        all_in_rate=_exact(row["all_in_rate"]),
        settled_parts=row["settled_parts"] or 1,
        fx_fee=_exact(row["fx_fee"]),
        settlement_currency=row["settlement_currency"],
        amount_places=minor_units(row["currency"]) or 0,
        **{name: row[name] for name in ("rate_is_inverse", "is_rounded", "doubt", *TRAITS)},
    )


def _exact(value: Decimal | None) -> Fraction | None:
    return None if value is None else Fraction(value)


def _field_differences(found: _Row, verdict: Verdict) -> Iterator[str]:
    derived = {name: getattr(verdict, name) for name in LINE_FIELDS}
    derived["unresolved_terms"] = list(verdict.unresolved_terms)
    derived["untested_terms"] = list(verdict.untested_terms)
    if abs(verdict.impact_minor or 0) >= 2**63:
        derived["impact_minor"] = None  # the column cannot hold it
    stored = found | {"contract_markup_bps": _exact(found["contract_markup_bps"])}
    stored["untested_terms"] = found["untested_terms"] or []
    for name, value in derived.items():
        if stored[name] != value:
            yield f"{name} is {shown(stored[name])}, the gate derives {shown(value)}"


def _citable(line: Line, context: Context, clauses: dict[str, DatedTerm], verdict: Verdict) -> list[str]:
    if verdict.cites is None:
        return []
    if verdict.cites in clauses:
        return list(clauses[verdict.cites].citations)
    day = verdict.contract_rate_date
    quote = context.sheet((line.currency, day)) if day and verdict.cites == "sheet" else None
    return list(quote.rows) if quote else [line.row]


def _citation_faults(citation: str | None, citable: list[str]) -> Iterator[str]:
    admissible = [collapse(text or "") for text in citable] or [""]
    if collapse(citation or "") not in admissible:
        yield f"citation is {shown(citation)}, the gate expects {' or '.join(map(shown, citable)) or 'null'}"
