"""A merchant's own figures, from a pricing sheet or an order form, laid over the terms that it shares."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from fx_pipeline.domain.cache import remembered
from fx_pipeline.domain.inputs import Price
from fx_pipeline.domain.reading import Candidate, ClauseText, Reading
from fx_pipeline.domain.terms import WORDS_FOR, Condition, MarkupRule, MarkupTerms, RuledTerms, Terms

_POINTER = re.compile(
    r"(?i)\b(?:as|that|the (?:figure|rate|percentage|amount|number of basis points)) "
    r"(?:stated|set out|set forth|specified|shown|given|agreed|listed) "
    r"(?:for (?:the|each) merchant )?(?:in|on) "
    r"(?:the|your|its|each) (?:merchant['\u2019]s |applicable |relevant )?"
    r"(?:order form|pricing (?:schedule|sheet|spreadsheet|letter)|price list|fee schedule|rate card)\b"
)
# The grammar reads the clause once with this figure, which shows the rules that the pointer governs.
BLANK = Decimal(9871)


def points_elsewhere(text: ClauseText) -> bool:
    return any(map(_POINTER.search, text.sentences))


@remembered
def text_to_read(text: ClauseText) -> ClauseText:
    blanked = (_POINTER.sub(f"{BLANK} basis points", each) for each in text.sentences)
    return text._replace(sentences=tuple(blanked)) if points_elsewhere(text) else text


def is_left_blank(terms: Terms | None) -> bool:
    return isinstance(terms, RuledTerms) and any(rule.bps == BLANK for rule in terms.rules)


def has_blank(reading: Reading) -> bool:
    return bool(reading.applied and is_left_blank(reading.applied.terms))


def with_prices(reading: Reading, prices: Sequence[Price]) -> Reading:
    """Each price is cited by its own row or sentence, which joins the clause's."""
    if not prices:
        return reading
    own = reading.text.sentences
    text = reading.text._replace(sentences=(*own, *(each.text for each in prices)))
    reading = replace(reading, text=text)
    if not (reading.applied and isinstance(terms := reading.applied.terms, RuledTerms)):
        return reading
    cited = reading.applied.rule_sentences if reading.applied.rule_sentences else [0] * len(terms.rules)
    laid = [
        (new, sentence if place is None else len(own) + place)
        for rule, sentence in zip(terms.rules, cited, strict=True)
        for new, place in _priced(rule, prices, has_blank(reading))
    ]
    if question := _question(prices, [rule for rule, _ in laid], terms, WORDS_FOR[text.clause]):
        return Reading(text, "UNTRUSTED", "none", question=question)
    rules, sentences = zip(*laid, strict=True)
    changed = terms.model_copy(update={"rules": rules, "stated": True})
    files = tuple(dict.fromkeys(each.source_file for each in prices))
    return replace(reading, applied=Candidate(changed, reading.applied.deciding, sentences), priced_by=files)


def _priced(
    rule: MarkupRule, prices: Sequence[Price], has_blank: bool
) -> Iterator[tuple[MarkupRule, int | None]]:
    """The rules that take its place, each with its price's number. A carve-out keeps its own figure."""
    listed = rule.when.currencies
    if not (rule.bps == BLANK if has_blank else rule.when == Condition(currencies=listed)):
        yield rule, None
        return
    for place, price in enumerate(prices):
        if price.currency and (not listed or price.currency in listed):
            when = rule.when.model_copy(update={"currencies": (price.currency,)})
            yield rule.model_copy(update={"when": when, "bps": price.bps, "at_most": False}), place
    usual = next((place for place, price in enumerate(prices) if not price.currency), None)
    if usual is None or (listed and not has_blank):
        yield rule, None
    else:
        yield rule.model_copy(update={"bps": prices[usual].bps, "at_most": False}), usual


def _question(
    prices: Sequence[Price], rules: Sequence[MarkupRule], terms: RuledTerms, term: str
) -> str | None:
    first: dict[str | None, Price] = {}
    for price in prices:
        if (other := first.setdefault(price.currency, price)).bps != price.bps:
            return (
                f'{other.source_file} says "{other.text}", and {price.source_file} says "{price.text}". '
                f"Which gives {term} on these dates?"
            )
    is_open = any(rule.bps == BLANK for rule in rules) or (
        not terms.stated and isinstance(terms, MarkupTerms)
    )
    if is_open and None not in first:
        return f"{prices[0].source_file} gives {term} for some currencies only. What is it for the others?"
    return None
