"""Which hypotheses are worth trying on each statement, from what is off in its sampled lines."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from fx_pipeline.analysis.hypothesis import CLAUSE_OF, Aspect, Hypothesis
from fx_pipeline.analysis.markup_hypotheses import OffLine, as_one, markup_hypotheses
from fx_pipeline.analysis.rate_hypotheses import rate_hypotheses
from fx_pipeline.analysis.rerun import Case, Ruling
from fx_pipeline.domain.columns import ABSENT, Ints, Mask, day_of, present
from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.terms import (
    TERMS_OF,
    Clause,
    CurrencyTerms,
    MarkupTerms,
    RateDateTerms,
    RoundingTerms,
    Terms,
)
from fx_pipeline.rulebook.keys import currency_code, find, with_currency, with_day
from fx_pipeline.rulebook.markup import DIRECTIONS
from fx_pipeline.rulebook.rounding import ROUNDINGS

_MOST_SHEETS = 4
_MOST_VERSIONS = 3
# As many as MarkupTerms holds, and a hypothesis may add one.
_MOST_RULES = 256
_RUNS = {"added": "added", "deducted": "deducted", "against-merchant": "set against the merchant"}


class Proposer:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._readings = case.readings.select(["effective_from", "terms"]).to_pylist()
        self._has_own_rates = present(case.corpus["schedule"])
        self._sheets = tuple(sorted(pc.unique(case.reference.rates["sheet"]).to_pylist()))[:_MOST_SHEETS]

    def proposals(self, sample: Ruling) -> Iterator[tuple[int, Hypothesis, int]]:
        """Each with its statement, and the fewest lines that it has to put right."""
        faults = sample.faults * sample.is_exception
        off_lines = _off_lines(
            sample, np.flatnonzero((faults & Aspect.MARKUP != 0) & ~self._has_twin(sample))
        )
        rows_of: dict[tuple[int, Aspect], list[int]] = defaultdict(list)
        for aspect in Aspect:
            rows = np.flatnonzero(faults & aspect)
            for row, statement in zip(rows.tolist(), sample.line.statement[rows].tolist(), strict=True):
                rows_of[statement, aspect].append(row)
        for (statement, aspect), own in sorted(rows_of.items()):
            least = _least_support(len(own))
            if aspect == Aspect.MARKUP and sum(row in off_lines for row in own) < least:
                continue
            found: dict[str, Hypothesis] = {}
            for number, each in enumerate(self._for(statement, aspect, sample, own, off_lines)):
                found.setdefault(str(number) if each.slide else each.as_run, each)
            yield from ((statement, each, least) for each in found.values())

    def _has_twin(self, sample: Ruling) -> Mask:
        """No C.3 that is tried could tell the line from one whose markup is right, so none explains it.

        This is what makes stray exceptions cheap: no hypothesis is built for them.
        """
        line, due, book = sample.line, sample.due, self._case.contract.markup_terms
        has_sizes = book.each(
            lambda terms: any(
                rule.when.min_amount or rule.when.above_amount is not None for rule in terms.rules
            )
        )
        kind = with_day(with_currency(line.statement * 2 + line.is_refund, line.currency), due.captured_day)
        is_right = sample.verdicts.takes(Finding.CONFORMS) & ~line.is_all_in
        is_telling = (has_sizes[book.term_of_reading[due.markup_reading]] == 0) & (
            not self._case.settings.markup_tolerance_bps
        )
        return np.asarray(is_telling & (find(kind, kind[is_right]) != ABSENT))

    def _for(
        self, statement: int, aspect: Aspect, sample: Ruling, rows: list[int], off_lines: dict[int, OffLine]
    ) -> Iterator[Hypothesis]:
        clause = CLAUSE_OF[aspect]
        own = self._case.reading_rows[statement][clause]
        readings = sorted(
            (self._readings[row] for row in own), key=lambda each: each["effective_from"] or date.min
        )
        dated = [
            (each["effective_from"], _terms(clause, each["terms"])) for each in readings if each["terms"]
        ]
        versions = list(dict.fromkeys(terms for _, terms in dated))[-_MOST_VERSIONS:]
        if aspect not in (Aspect.MARKUP, Aspect.DIRECTION) and len(versions) > 1:
            for terms in versions:
                which = "Later" if terms == versions[-1] else "Earlier"
                as_if = f"the {which.lower()} version of {clause} held throughout"
                yield Hypothesis(aspect, "change-date-missed", terms, f"{which} {clause} throughout", as_if)
        match versions[-1] if versions else None:
            case CurrencyTerms() as agreed:
                yield _accepted(agreed, {currency_code(each) for each in sample.line.currency[rows]})
            case RateDateTerms() as agreed:
                yield from rate_hypotheses(agreed, () if self._has_own_rates[statement] else self._sheets)
            case RoundingTerms() as agreed:
                yield from _roundings(agreed)
            case MarkupTerms():
                whole = as_one([(day, terms) for day, terms in dated if isinstance(terms, MarkupTerms)])
                if len(whole.rules) >= _MOST_RULES:
                    return
                if aspect == Aspect.DIRECTION:
                    yield from _directions(whole, DIRECTIONS[sample.due.direction[rows[0]]])
                else:
                    lines = [off_lines[row] for row in rows if row in off_lines]
                    wording = " ".join(self._case.readings["sentences"][own[-1]].as_py() or ())
                    yield from markup_hypotheses(whole, lines, wording)


def _least_support(off_count: int) -> int:
    """Among many unrelated exceptions, some change always happens to suit one or two."""
    return 1 if off_count <= 2 else max(2, off_count // 8)


@lru_cache(maxsize=4096)
def _terms(clause: Clause, text: str) -> Terms:
    return TERMS_OF[clause].model_validate_json(text)


def _off_lines(sample: Ruling, rows: Ints) -> dict[int, OffLine]:
    rows = rows[~sample.line.is_all_in[rows] | sample.due.has_rate[rows]]
    inferred = rows[sample.line.is_all_in[rows]]
    ranges = {
        row: (Decimal(low) / 100, Decimal(high) / 100)
        for row, low, high in np.column_stack([inferred, *sample.markups_that_fit(inferred)]).tolist()
    }
    columns = (sample.lines[name].take(rows).to_pylist() for name in ("currency", "amount", "markup_bps"))
    days = map(day_of, sample.due.captured_day[rows].tolist())
    return {
        row: OffLine(
            currency, "refund" if amount < 0 else "sale", abs(amount), day, *ranges.get(row, (bps, bps))
        )
        for row, day, currency, amount, bps in zip(rows.tolist(), days, *columns, strict=True)
    }


def _accepted(agreed: CurrencyTerms, currencies: set[str]) -> Hypothesis:
    terms = CurrencyTerms(currencies=(*agreed.currencies, *currencies), settlement=agreed.settlement)
    named = ", ".join(sorted(currencies))
    title = f"{named} converted outside the contract's currencies"
    return Hypothesis(Aspect.CURRENCY, "currency-accepted", terms, title, f"C.1 also listed {named}")


@lru_cache(maxsize=len(ROUNDINGS))
def _roundings(agreed: RoundingTerms) -> tuple[Hypothesis, ...]:
    return tuple(
        Hypothesis(
            Aspect.ROUNDING,
            "rounding-changed",
            RoundingTerms(rounding=name),
            f"Rounding by the convention {name}",
            f"amounts were rounded by the convention {name}, not {agreed.rounding}",
        )
        for name in ROUNDINGS
        if name != agreed.rounding
    )


def _directions(agreed: MarkupTerms, used: str) -> Iterator[Hypothesis]:
    for direction in DIRECTIONS:
        if direction != used:
            terms = agreed.model_copy(update={"direction": direction})
            as_if = f"the markup were {_RUNS[direction]}, not {_RUNS[used]}"
            yield Hypothesis(
                Aspect.DIRECTION, "direction-flipped", terms, f"Markup {_RUNS[direction]}", as_if
            )
