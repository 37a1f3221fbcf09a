"""Which hypotheses are worth trying on each statement, from what is off in its sampled lines."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from fx_pipeline.analysis.hypothesis import CLAUSE_OF, Aspect, Hypothesis
from fx_pipeline.analysis.markup_hypotheses import OffLine, as_one, markup_hypotheses
from fx_pipeline.analysis.rate_hypotheses import rate_hypotheses
from fx_pipeline.analysis.rerun import Case
from fx_pipeline.analysis.ruling import Ruling
from fx_pipeline.domain.columns import Ints, Mask, present
from fx_pipeline.domain.schemas import AMOUNT, BPS
from fx_pipeline.domain.terms import (
    MAX_RULES,
    Clause,
    CurrencyTerms,
    MarkupTerms,
    RateDateTerms,
    RoundingTerms,
)
from fx_pipeline.rulebook.cases import Coded, cases
from fx_pipeline.rulebook.markup import DIRECTIONS
from fx_pipeline.rulebook.rate_date import DAY
from fx_pipeline.rulebook.rounding import ROUNDINGS

_MOST_SHEETS = 4
_MOST_VERSIONS = 3
_RUNS = {"added": "added", "deducted": "deducted", "against-merchant": "set against the merchant"}


class Proposer:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._has_own_rates = present(case.corpus["schedule"])
        self._sheets = tuple(sorted(pc.unique(case.reference.rates["sheet"]).to_pylist()))[:_MOST_SHEETS]

    def proposals(self, sample: Ruling) -> Iterator[tuple[int, Hypothesis, int]]:
        """Each with its statement, and the fewest lines that it has to put right."""
        faults = {aspect: is_off & sample.is_exception for aspect, is_off in sample.faults.items()}
        rows = np.flatnonzero(faults[Aspect.MARKUP] & ~self._has_twin(sample))
        off_lines = _off_lines(sample, rows, self._case.settings.rate_tolerance_bps)
        rows_of: dict[tuple[int, Aspect], list[int]] = defaultdict(list)
        for aspect, is_off in faults.items():
            rows = np.flatnonzero(is_off)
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
        """No markup that is tried could tell the line from one whose own is right, so none explains it.

        This is what makes stray exceptions cheap: no hypothesis is built for them.
        """
        line, due, readings = sample.line, sample.due, self._case.contract.readings[Clause.MARKUP]
        has_sizes = readings.terms[readings.in_force(line.statement, due.captured // DAY)].where(
            lambda terms: (
                terms
                and any(rule.when.min_amount or rule.when.above_amount is not None for rule in terms.rules)
            )
        )
        kind, _ = cases(Coded.of(line.statement), Coded.of(line.is_refund), line.currency, due.captured_date)
        is_telling = ~has_sizes & (not self._case.settings.markup_tolerance_bps)
        return is_telling & np.isin(kind, kind[sample.conforms & ~line.is_all_in])

    def _for(
        self, statement: int, aspect: Aspect, sample: Ruling, rows: list[int], off_lines: dict[int, OffLine]
    ) -> Iterator[Hypothesis]:
        clause = CLAUSE_OF[aspect]
        readings = self._case.contract.readings[clause]
        dated = readings.versions(statement)
        versions = list(dict.fromkeys(terms for _, terms in dated))[-_MOST_VERSIONS:]
        if not all(terms.is_plain for _, terms in dated):
            return
        if aspect not in (Aspect.MARKUP, Aspect.DIRECTION) and len(versions) > 1:
            for terms in versions:
                which = "Later" if terms == versions[-1] else "Earlier"
                as_if = f"the {which.lower()} version of {clause} held throughout"
                yield Hypothesis(aspect, "change-date-missed", terms, f"{which} {clause} throughout", as_if)
        match versions[-1] if versions else None:
            case CurrencyTerms() as agreed:
                yield _accepted(agreed, set(sample.line.currency[np.array(rows)].tolist()))
            case RateDateTerms() as agreed:
                yield from rate_hypotheses(agreed, () if self._has_own_rates[statement] else self._sheets)
            case RoundingTerms() as agreed:
                yield from _roundings(agreed)
            case MarkupTerms():
                whole = as_one(dated)
                # A hypothesis may add a rule.
                if len(whole.rules) >= MAX_RULES:
                    return
                if aspect == Aspect.DIRECTION:
                    yield from _directions(whole, sample.due.direction[np.array(rows[:1])].tolist()[0])
                else:
                    lines = [off_lines[row] for row in rows if row in off_lines]
                    yield from markup_hypotheses(whole, lines, readings.wording(statement))


def _least_support(off_count: int) -> int:
    """Among many unrelated exceptions, some change always happens to suit one or two."""
    return 1 if off_count <= 2 else max(2, off_count // 8)


def _off_lines(sample: Ruling, rows: Ints, tolerance_bps: Decimal) -> dict[int, OffLine]:
    rows = rows[~sample.line.is_all_in[rows] | sample.due.has_rate[rows]]
    line, inferred = sample.line[rows], rows[sample.line.is_all_in[rows]]
    ranges = {
        row: (Decimal(low) / 100, Decimal(high) / 100)
        for row, low, high in np.column_stack(
            [inferred, *sample.markups_that_fit(inferred, tolerance_bps)]
        ).tolist()
    }
    is_known = np.ones(len(rows), bool)
    sizes = abs(line.amount).to_decimals(AMOUNT, is_known).to_pylist()
    markups = line.markup_bps.to_decimals(BPS, is_known).to_pylist()
    facts = line.currency.tolist(), line.is_refund, sizes, sample.due.captured_date[rows].tolist(), markups
    return {
        row: OffLine(currency, "refund" if is_refund else "sale", size, day, *ranges.get(row, (bps, bps)))
        for row, currency, is_refund, size, day, bps in zip(rows.tolist(), *facts, strict=True)
    }


def _accepted(agreed: CurrencyTerms, currencies: set[str]) -> Hypothesis:
    terms = CurrencyTerms(currencies=(*agreed.currencies, *currencies), settlement=agreed.settlement)
    named = ", ".join(sorted(currencies))
    title = f"{named} converted outside the contract's currencies"
    return Hypothesis(
        Aspect.CURRENCY, "currency-accepted", terms, title, f"{Clause.CURRENCIES} also listed {named}"
    )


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
