"""Runs the guards on one candidate.

The guards check the skeleton of a clause: its figures, comparators, conditions and cue words. The model
vouches only that the words between them change nothing. A wrong objection costs a question, and a missing
one costs money, so whatever a guard cannot place is an objection.
"""

from fx_pipeline.domain.reading import Candidate, ClauseText
from fx_pipeline.domain.terms import CurrencyTerms, MarkupTerms, RateDateTerms, RoundingTerms
from fx_pipeline.reading.grammar.mentions import mentions
from fx_pipeline.reading.guards.currencies import check_currencies
from fx_pipeline.reading.guards.markup import check_markup
from fx_pipeline.reading.guards.qualifiers import check_qualifiers
from fx_pipeline.reading.guards.rate_date import check_rate_date
from fx_pipeline.reading.guards.rounding import check_rounding
from fx_pipeline.reading.guards.wording import (
    AMENDMENT,
    ANOTHER_TOPIC,
    BACK_REFERENCE,
    EXCEPTION,
    UNACCOUNTED,
    Objection,
    cue,
    forbid,
    kinds_named,
    speaks_of,
    tidy,
)

_LINES = cue(r"transactions?|payments?|amounts?|applies|apply|instead|otherwise|only")


def objection(text: ClauseText, candidate: Candidate) -> str | None:
    """Why the clause does not bear this reading out, or None if it does."""
    try:
        _check(text, candidate)
    except Objection as found:
        return str(found)
    return None


def _check(text: ClauseText, candidate: Candidate) -> None:
    cited = {*candidate.deciding, *candidate.rule_sentences}
    if not candidate.deciding or not cited <= set(range(len(text.sentences))):
        raise Objection("it does not rest on sentences of the clause")
    # Which sentences count is settled here: leaving one unquoted must not hide it from the guards.
    operative = {
        index: sentence
        for index, sentence in enumerate(map(tidy, text.sentences))
        if not _is_beside_the_point(text, sentence)
    }
    for sentence in operative.values():
        forbid(AMENDMENT, sentence, "may change or withdraw a term")
        check_qualifiers(sentence)
    match candidate.terms:
        case CurrencyTerms() as terms:
            resting = check_currencies(operative, terms)
        case RateDateTerms() as terms:
            resting = check_rate_date(operative, terms)
        case MarkupTerms() as terms:
            resting = check_markup(operative, terms, candidate.rule_sentences)
        case RoundingTerms() as terms:
            resting = check_rounding(operative, terms)
    for index in operative.keys() - resting:
        forbid(BACK_REFERENCE, operative[index], UNACCOUNTED)
    if unquoted := resting - cited:
        raise Objection(f"it rests on sentence {min(unquoted) + 1}, which it does not quote")
    if not resting & set(candidate.deciding[:1]) and candidate.deciding[0] not in operative:
        raise Objection("the sentence it cites first is about something else")


def _is_beside_the_point(text: ClauseText, sentence: str) -> bool:
    """Whether the sentence can be passed over: it reaches for no other, and is about something else."""
    if kinds_named(sentence) or any(each.search(sentence) for each in (BACK_REFERENCE, AMENDMENT, EXCEPTION)):
        return False
    found = mentions(sentence)
    if ANOTHER_TOPIC.search(sentence) and not _LINES.search(sentence):
        return text.clause == "C.3" or not speaks_of(text.clause, sentence)
    has_figures = found.bps or found.numbers or found.currencies or found.dates or found.times
    return not (has_figures or speaks_of(text.clause, sentence) or _LINES.search(sentence))
