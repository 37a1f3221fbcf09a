"""Probes the markup's provisions on every kind of line, and writes the outcome as first-match rules."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from fx_pipeline.contracts.reading.grammar.conditions import UNIT, Case
from fx_pipeline.contracts.reading.grammar.markup.blanks import Priced, rules_by_template
from fx_pipeline.contracts.reading.grammar.markup.direction import without_deduction
from fx_pipeline.contracts.reading.grammar.markup.statements import Statements, statements_of
from fx_pipeline.contracts.reading.grammar.markup.table import (
    HAIR,
    OTHER_CURRENCY,
    Outcome,
    first_match_rules,
)
from fx_pipeline.contracts.reading.grammar.markup.values import Change, Limit
from fx_pipeline.contracts.reading.grammar.provisions import Contest, Provision, cases_over
from fx_pipeline.contracts.reading.grammar.text.rules import Rule, compose
from fx_pipeline.contracts.reading.grammar.text.tokens import Sentence, tags_of, values_of
from fx_pipeline.contracts.reading.grammar.unread import Defect, Unread, quote, unaccounted
from fx_pipeline.domain.cache import lazy_pattern
from fx_pipeline.domain.reading import Candidate
from fx_pipeline.domain.terms import Condition, MarkupTerms, plain_number

# Beside another figure, "up to 3%" may come on top of it. So these serve only a clause with one figure.
_UP_TO = (Rule("(MAY (APPLY|ADD) MERCHANT? MARKUP?)? UPTO (?= FIG)", "LE"),)
_OTHERS_CAP = lazy_pattern(r"(?i)scheme|regulat|statut|law|rules")


def _dimensions(provisions: Sequence[Provision]) -> dict[str, list[Any]]:
    """The values to probe on each dimension, the most particular first."""
    marks: dict[str, set[Any]] = {"currency": set(), "kind": set(), "size": set(), "date": set(), UNIT: set()}
    for provision in provisions:
        for dimension, value in provision.when.marks:
            marks[dimension].add(value)
    sizes = {size for edge in marks["size"] for size in (edge, edge + HAIR) if size > HAIR}
    return {
        "currency": [*sorted(marks["currency"]), OTHER_CURRENCY],
        "kind": ["refund", "sale"] if marks["kind"] else ["sale"],
        "size": [*sorted(sizes, reverse=True), HAIR],
        "date": [*sorted(marks["date"], reverse=True), date.min],
    }


def _check_units(provision: Provision, cases: Sequence[Case]) -> None:
    units = {unit for dimension, unit in provision.when.marks if dimension == UNIT}
    if units and units != {case["currency"] for case in cases if provision.when.holds(case)}:
        raise Defect(
            f"The threshold in {quote(provision.sentence.text)} is not in the currency of every line it "
            "reaches."
        )


def _describe(case: Case, dimensions: dict[str, list[Any]]) -> str:
    words = f"a {case['kind']}" if len(dimensions["kind"]) > 1 else "a transaction"
    if len(dimensions["currency"]) > 1:
        words += " in any other currency" if case["currency"] == OTHER_CURRENCY else f" in {case['currency']}"
    if len(dimensions["size"]) > 1:
        edge = plain_number(round(case["size"], 8))
        words += f" of {edge}" if case["size"] == round(case["size"], 8) else f" just above {edge}"
    if len(dimensions["date"]) > 1:
        is_early = case["date"] == date.min
        words += f" captured before {dimensions['date'][-2]}" if is_early else f" captured on {case['date']}"
    return words


class _Pricing:
    """Finds each case's markup, working out figures that are stated as changes to another."""

    def __init__(self, found: Statements, provisions: Sequence[Provision], cases: Sequence[Case]) -> None:
        self._found = found
        self._contest = Contest(provisions, cases, self._rank)
        figures = [each for each in provisions if isinstance(each.value, Decimal)]
        standard = [each for each in figures if not each.when.marks] or figures
        is_one_figure = standard and all(each.value == standard[0].value for each in standard)
        self._figures = figures
        self._standard = standard[0] if is_one_figure else None
        self.used: set[Provision] = set()

    def _rank(self, one: Provision, other: Provision) -> bool | None:
        if isinstance(one.value, Change) != isinstance(other.value, Change):
            change, figure = (one, other) if isinstance(one.value, Change) else (other, one)
            if figure is self._standard and not change.when.marks:
                return one is change
        verdicts = {ranking(one, other) for ranking in self._found.rankings} - {None}
        return verdicts.pop() if len(verdicts) == 1 else None

    def outcome(self, case_at: int) -> Outcome | None:
        rivals = self._contest.reaching(case_at)
        changes = [each for each in rivals if isinstance(each.value, Change)]
        figures = [each for each in rivals if each not in changes]
        if self._found.is_cumulative and changes and figures:
            return self._changed(self._contest.winner(figures, _value), changes)
        if not rivals:
            return None
        winner = self._contest.winner(rivals, _value)
        # A change to every line must be a plain discount: "a further fee" may be another charge altogether.
        if any(
            not each.when.marks and (len(self._figures) > 1 or each.value.bps > 0 or each.value.scale > 1)
            for each in changes
        ):
            raise unaccounted(changes[0].sentence)
        if winner not in changes:
            self.used |= {
                each
                for each in figures
                if each.value == winner.value or winner.is_replacement or winner.overrides
            }
            return Outcome(winner.value, winner.sentence.item)
        is_plain = winner.value.of_standard or rivals == [
            each for each in rivals if each in (winner, self._standard)
        ]
        if self._standard is None or not is_plain:
            raise unaccounted(winner.sentence)
        return self._changed(self._standard, [winner])

    def _changed(self, base: Provision, changes: Sequence[Provision]) -> Outcome:
        bps = base.value
        for change in changes:
            is_ordered = len(changes) == 1 or change.value.scale == 1
            if change.value.of_sales and len(self._figures) > 1:
                raise unaccounted(change.sentence)
            if not is_ordered or (change.value.of_standard and base is not self._standard):
                raise unaccounted(change.sentence)
            bps = bps * change.value.scale + change.value.bps
        if bps < 0:
            raise unaccounted(changes[-1].sentence)
        self.used |= {base, *changes}
        return Outcome(bps, changes[-1].sentence.item)


def _value(provision: Provision) -> object:
    return provision.value


def _check_examples(sentences: Sequence[Sentence], markups: list[Decimal]) -> None:
    """An example may suppose any figure, but one stated as fact must be among the clause's own."""
    for sentence in sentences:
        tags = tags_of(sentence.aside)
        is_supposed = not tags.isdisjoint(("WOULD", "IF", "ONLY", "INDICATIVE"))
        is_foreign = any(figure not in markups for figure in values_of(sentence.aside, "FIG"))
        if "EXAMPLE" in tags and not is_supposed and is_foreign:
            raise Unread(f"The example in {quote(sentence.text)} uses another figure than the clause's.")


def _rules(sentences: Sequence[Sentence]) -> Priced:
    found = statements_of(sentences)
    limits = [each for each in found.provisions if isinstance(each.value, Limit)]
    provisions = [each for each in found.provisions if each not in limits]
    if not provisions:
        raise (Defect if limits else Unread)("The clause states no figure for the markup itself.")
    if len(provisions) == 1 and provisions[0].yields:
        raise Unread(f"The exceptions to {quote(provisions[0].sentence.text)} are not in the clause.")
    dimensions = _dimensions(found.provisions)
    cases = cases_over(**dimensions)
    for provision in provisions:
        _check_units(provision, cases)
    pricing = _Pricing(found, provisions, cases)
    outcomes = []
    for at, case in enumerate(cases):
        if (outcome := pricing.outcome(at)) is None:
            raise Defect(f"The clause gives no markup for {_describe(case, dimensions)}.")
        for limit in limits:
            if limit.when.holds(case) and (limit.when.marks or not limit.value.allows(outcome.bps)):
                raise unaccounted(limit.sentence)
        outcomes.append(outcome)
    for provision in provisions:
        if provision not in pricing.used:
            raise Unread(f"No line is left for the figure in {quote(provision.sentence.text)}.")
    _check_examples(sentences, [each.bps for each in outcomes])
    return [(Condition(**when), each) for when, each in first_match_rules(dimensions, cases, outcomes)]


def _only_ceiling(sentences: Sequence[Sentence]) -> Outcome | None:
    """A ceiling on every line is the term when the clause has no other figure."""
    said = [token for each in sentences for token in each.tokens]
    if len(values_of(said, "FIG")) != 1 or tags_of(said).isdisjoint(("UPTO", "LE", "GT", "CEILING")):
        return None
    # What a card scheme or the law permits is not what the parties agreed.
    if any(token.tag == "CEILING" and _OTHERS_CAP.search(token.text) for token in said):
        return None
    found = statements_of([each._replace(tokens=compose(each.tokens, _UP_TO)) for each in sentences])
    match found.provisions:
        case [Provision(value=Limit(bps, False), yields=False) as only] if not only.when.marks:
            return Outcome(bps, only.sentence.item)
    return None


def read_markup(sentences: Sequence[Sentence]) -> Candidate:
    deducted = without_deduction(sentences)
    ceiling = _only_ceiling(deducted or sentences)
    rules = [(Condition(), ceiling)] if ceiling else rules_by_template(_rules, deducted or sentences)
    terms = MarkupTerms.model_validate(
        {
            "rules": [
                {"when": when, "bps": Decimal(each.bps), "at_most": bool(ceiling)} for when, each in rules
            ],
            "direction": "deducted" if deducted else None,
        }
    )
    cited = tuple(each.item for _, each in rules)
    return Candidate(terms, tuple(dict.fromkeys((cited[-1], *sorted(cited)))), cited)
