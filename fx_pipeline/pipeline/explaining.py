"""A stored finding with all its evidence and working, as plain data. Nothing is judged again."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from typing import Any

from fx_pipeline.analysis.working import (
    Arithmetic,
    Latitude,
    calendar_steps,
    contract_clock,
    figure,
    month_days,
)
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.inputs import DEFAULT, ECB, ECB_CALENDAR
from fx_pipeline.domain.rate_book import HISTORY, Leg, RateBook, rate_of
from fx_pipeline.domain.schemas import STATEMENT_COLUMNS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import (
    MARKET,
    TERMS_OF,
    TRAITS,
    Clause,
    Kind,
    RateDateTerms,
    RuledTerms,
)
from fx_pipeline.pipeline.catalog.refresh import Catalog
from fx_pipeline.pipeline.stored_version import Choice, StoredVersion
from fx_pipeline.store.state import StateFolder

_LINES_AT_ONCE = 2**14
_SOURCE = ("source_file", "source_sha256", "source_page", "source_row", "source_text")
_IDENTITY = ("line", "transaction")
_TOLERANCES = ("rate_tolerance_bps", "markup_tolerance_bps")
_OF_THE_RESULT = (
    *(*STATEMENT_COLUMNS, "status", "why", "minor_units", "line_count", "source_file", "source_sha256"),
    *("confidence", "questions", "remarks", *_TOLERANCES),
)
_NOT_OF_A_VERSION = ("statement", "merchant", "settlement_currency", "kept")


def explain(choice: Choice, line: int | None, settings: Settings) -> Record:
    """One line, or with None the whole statement, whose `lines` are then made as they are iterated.

    Raises UserError when the statement, the version or the line is not in the store.
    """
    # Someone who may only read is shown the store as it is.
    with suppress(OSError):
        Catalog(settings).upgrade()
    explainer = Explainer(StoredVersion(choice, settings), StateFolder(settings.store))
    if line is None:
        return explainer.heading() | {"lines": explainer.every_line()}
    if not (lines := list(explainer.lines(line, line))):
        raise UserError(f"{choice.statement} has no line {line}; it has {explainer.result['line_count']:,}")
    return explainer.heading() | {"lines": lines}


class Explainer:
    def __init__(self, stored: StoredVersion, state: StateFolder) -> None:
        self._stored, self._state = stored, state
        (self.result,) = stored.records("statements")
        self._corpus = next(iter(stored.records("corpus")), {})
        self._has_own_reference = self._corpus.get("schedule") is not None
        self._readings = [
            _own(row) | {name: json.loads(row[name]) for name in ("terms", "suggestion") if row[name]}
            for row in stored.records("readings")
        ]
        self._terms: list[Any] = [
            each["terms"] and TERMS_OF[each["clause"]].model_validate(each["terms"])
            for each in self._readings
        ]
        self._clauses = [
            clause for clause in Clause if any(row["clause"] == clause for row in self._readings)
        ]

    def heading(self) -> Record:
        stored, result = self._stored, self.result
        gaps = list(stored.gaps)
        if not (stored.stamp and stored.stamp.engine):
            gaps.append("The release that made this result did not record its version.")
        if result["exception_count"] and not stored.file("causes"):
            gaps.append("No search for causes is stored with this result.")
        if (
            self._corpus
            and not self._has_own_reference
            and not (stored.file("rates") and stored.file("calendar_days"))
        ):
            gaps.append("The rates and calendar days used at the time were not kept.")
        files = {each["source_sha256"]: each["source_file"] for each in (result, *self._readings)}
        copies = {sha256: self._state.input_copy(sha256) for sha256 in files if sha256}
        gaps += [
            f"The store's copy of {files[sha256]} is missing."
            for sha256, copy in copies.items()
            if not copy.exists()
        ]
        return {
            **{name: result[name] for name in _OF_THE_RESULT},
            "untested_terms": result.get("untested_terms") or [],
            "version": stored.entry["number"],
            "standing": stored.entry["standing"],
            "versions": [_without(each, *_NOT_OF_A_VERSION) for each in stored.history],
            "engine": (stored.stamp and stored.stamp.engine) or None,
            "fingerprint": stored.stamp and stored.stamp.fingerprint,
            "input_copies": str(self._state.input_copy("")),
            "terms": self._readings,
            "causes": [_own(row) | {"as_run": json.loads(row["as_run"])} for row in stored.records("causes")],
            "unavailable": gaps,
        }

    def every_line(self) -> Iterator[Record]:
        numbers = self._stored.line_numbers()
        while window := list(islice(numbers, _LINES_AT_ONCE)):
            yield from self.lines(window[0], window[-1])

    def lines(self, first: int, last: int) -> Iterator[Record]:
        printed = {row["line"]: row for row in self._stored.records("lines", (first, last))}
        for finding in sorted(self._stored.records("findings", (first, last)), key=lambda row: row["line"]):
            explained = {
                **_own(finding, *_TOLERANCES),
                **dict.fromkeys(
                    ("printed", "markup_rule", "fee_rule", "sheet_rate", "days_averaged", *_SOURCE)
                ),
                **{
                    name: []
                    for name in ("terms_applied", "calendar_steps", "sheet_rows", "arithmetic", "unavailable")
                },
            }
            if line := printed.get(finding["line"]):
                self._work_out(explained, line, finding)
            else:
                explained["unavailable"].append(
                    "The line as printed cannot be had, and so nor can its working."
                )
            yield explained

    def _work_out(self, explained: Record, line: Record, finding: Record) -> None:
        explained |= {name: line[name] for name in _SOURCE} | {"printed": _own(line, *_SOURCE, *_IDENTITY)}
        # The printed date picks the zone; the date in that zone then picks every term.
        captured = contract_clock(line, self._terms[self._in_force(Clause.RATE_DATE, line["captured"])])
        applied = {clause: self._in_force(clause, captured) for clause in self._clauses}
        explained["terms_applied"] = list(applied.values())
        in_force = {clause: self._terms[at] for clause, at in applied.items()}
        markup, fee, terms = map(in_force.get, (Clause.MARKUP, Clause.FEE, Clause.RATE_DATE))
        if markup and finding["contract_markup_bps"] is not None:
            explained["markup_rule"] = _rule_taken(markup, line, captured)
        if fee and finding.get("contract_fee") is not None:
            explained["fee_rule"] = _rule_taken(fee, line, captured)
        rate, rate_date = None, finding["contract_rate_date"]
        if terms and finding["markup_direction"]:
            terms = self._with_benchmark(terms)
            is_listed = partial(self._is_listed, terms)
            explained["calendar_steps"], days = calendar_steps(line, captured, terms, is_listed)
            is_averaged = terms.period == "month-average"
            if rate_date and rate_date not in days and terms.period not in ("month-average", "fixed"):
                explained["unavailable"].append(
                    f"The calendar that gave {rate_date} cannot be had; these steps do not reach it."
                )
            if rate_date:
                days = month_days(rate_date, is_listed) if is_averaged else [rate_date]
                quotes = [self._quote(terms, line["currency"], day) for day in days]
                explained["sheet_rows"] = [row for _, rows in quotes for row in rows]
                if (rates := [each for each, _ in quotes if each]) and len(rates) == len(days):
                    rate = sum(rates, Fraction(0)) / len(days)
                    explained["days_averaged"] = len(days) if is_averaged else None
        markup_rule, fee_rule = explained["markup_rule"], explained["fee_rule"]
        latitude = Latitude(
            is_ceiling=bool(markup and markup_rule is not None and markup.rules[markup_rule].at_most),
            is_any_markup=bool(markup and not markup.stated and terms and markup_rule is None),
            rounding=in_force[Clause.ROUNDING],
            has_fee=Clause.FEE in applied and (fee is None or fee.stated),
            fee=fee.rules[fee_rule] if fee and fee_rule is not None else None,
        )
        working = Arithmetic(
            line, finding, rate, self.result["minor_units"], self._has_own_reference, latitude
        )
        explained |= {"arithmetic": working.steps, "sheet_rate": rate and figure(rate)}
        if finding["impact_minor"] is not None and working.impact_minor != finding["impact_minor"]:
            explained["unavailable"].append(
                "The figures that gave the stored impact cannot all be had; this working does not reach it."
            )

    def _in_force(self, clause: str, captured: datetime) -> int:
        starts = [
            (each["effective_from"] or date.min, at)
            for at, each in enumerate(self._readings)
            if each["clause"] == clause
        ]
        return max((each for each in starts if each[0] <= captured.date()), default=min(starts))[1]

    def _with_benchmark(self, terms: RateDateTerms) -> RateDateTerms:
        """A market rate was held to one of the sheets whose rates were kept."""
        if terms.rate_source != MARKET or self._has_own_reference:
            return terms
        sheet = next(
            (name for name in (MARKET, HISTORY, ECB, DEFAULT, *self._sheets) if name in self._sheets), MARKET
        )
        calendar = ECB_CALENDAR if sheet in (HISTORY, ECB) else terms.calendar
        return terms.model_copy(update={"rate_source": sheet, "calendar": calendar})

    @cached_property
    def _sheets(self) -> set[str]:
        rates = self._stored.shared_rates()
        return set(rates.filter(rates["numerator"].is_valid())["sheet"].to_pylist())

    def _is_listed(self, terms: RateDateTerms, day: date) -> bool | None:
        if self._has_own_reference:
            return day in (self._corpus["closed_days"] or ())
        return self._stored.listed_closed.get((terms.calendar or DEFAULT, day))

    def _quote(self, terms: RateDateTerms, currency: str, day: date) -> tuple[Fraction | None, list[Record]]:
        """A cross rate rests on two rows. A statement's own sheet is never inverted or crossed."""
        settlement = self.result["settlement_currency"]
        if not self._has_own_reference:
            legs = self._book.legs((terms.rate_source or DEFAULT, day, currency, settlement))
        else:
            source = {name: self._corpus[name] for name in ("source_file", "source_sha256")}
            legs = [
                Leg({"sheet": DEFAULT, "numerator": row.pop("rate"), "denominator": 1} | row | source, 1)
                for row in map(dict, self._corpus["rates"] or ())
                if (row["date"], row["currency"], row["settlement_currency"]) == (day, currency, settlement)
            ][:1]
        return rate_of(legs) if legs else None, [row | {"power": power} for row, power in legs]

    @cached_property
    def _book(self) -> RateBook:
        return RateBook(self._stored.shared_rates())


def _rule_taken(terms: RuledTerms, line: Record, captured: datetime) -> int:
    kind: Kind = "refund" if line["amount"] < 0 else "sale"
    facts = line["currency"], kind, line["amount"].copy_abs(), captured.date(), line["settlement_currency"]
    traits, whens = tuple(map(line.get, TRAITS)), (rule.when for rule in terms.rules)
    return next(at for at, when in enumerate(whens) if when.holds(*facts) and when.may_take(traits))


def _own(row: Record, *dropped: str) -> Record:
    return _without(row, *STATEMENT_COLUMNS, *dropped)


def _without(row: Record, *names: str) -> Record:
    return {name: value for name, value in row.items() if name not in names}
