"""Probes C.4's provisions on sales and refunds around the half, and names the convention that fits."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from functools import partial

from fx_pipeline.domain.reading import Candidate
from fx_pipeline.domain.terms import Rounding, RoundingTerms
from fx_pipeline.reading.grammar.conditions import Case
from fx_pipeline.reading.grammar.limbs import PUNCTUATION, provisions_of
from fx_pipeline.reading.grammar.provisions import Contest, Provision, cases_over
from fx_pipeline.reading.grammar.rounding.phrases import ABOVE_HALF, BELOW_HALF, HALF, PHRASES
from fx_pipeline.reading.grammar.text.rules import compose
from fx_pipeline.reading.grammar.text.tokens import Sentence, tag_set, tags_of, values_of
from fx_pipeline.reading.grammar.unread import Defect, Unread, require_only, unaccounted

_CASES = cases_over(kind=("sale", "refund"), fraction=(BELOW_HALF, HALF, ABOVE_HALF))
_CONVENTIONS: dict[Rounding, tuple[str, str]] = {
    "nearest": ("nearest", ROUND_HALF_UP),
    "half-even": ("half-even", ROUND_HALF_EVEN),
    "truncate": ("toward", ROUND_DOWN),
    "merchant-favour": ("ceiling", ROUND_CEILING),
    "acquirer-favour": ("floor", ROUND_FLOOR),
}
_NOTED = tag_set("SAMPLE DENIED SIZE SIGNED")
_INERT = PUNCTUATION | tag_set("HEAD COVERS")
_CENT = Decimal("0.01")


def _move(mode: str, case: Case) -> str | None:
    """Whether a mode takes this amount toward zero, away from it or to the even digit, if it says."""
    is_sale = case["kind"] == "sale"
    match mode:
        case "closest" | "nearest" | "half-even" if case["fraction"] != HALF:
            return "toward" if case["fraction"] == BELOW_HALF else "away"
        case "ceiling" | "floor":
            return "away" if is_sale == (mode == "ceiling") else "toward"
        case "up" | "down":
            # Below zero, "down" may mean toward zero or away from it.
            return ("away" if mode == "up" else "toward") if is_sale else None
    return {"closest": None, "nearest": "away", "half-even": "even"}.get(mode, mode)


def _in_size(provision: Provision, by_size: bool, by_sign: bool) -> None:
    """ "Refunds are rounded down" speaks of their size, unless the clause writes them as negative."""
    names_refunds = "kind" in provision.when.dimensions and not by_sign
    if provision.value in ("up", "down") and (by_size or names_refunds):
        provision.value = "away" if provision.value == "up" else "toward"


def _provisions(sentences: Sequence[Sentence]) -> list[Provision]:
    provisions = []
    for whole in sentences:
        sentence = whole._replace(tokens=tuple(each for each in whole.tokens if each.tag not in _NOTED))
        if "VALUE" in tags_of(sentence.tokens):
            provisions += provisions_of(sentence)
            continue
        require_only(_INERT, sentence)
        if tags_of(whole.tokens).isdisjoint(_NOTED) and any(
            when.marks for when in values_of(whole.tokens, "HEAD")
        ):
            raise unaccounted(sentence)
    return provisions


def _moves(provisions: Sequence[Provision]) -> list[str | None]:
    contest = Contest(provisions, _CASES)
    moves = []
    for at, case in enumerate(_CASES):
        rivals = [each for each in contest.reaching(at) if _move(each.value, case)]
        winner = contest.winner(rivals, partial(_move_of, case)) if rivals else None
        moves.append(winner and _move(winner.value, case))
    return moves


def _move_of(case: Case, provision: Provision) -> str | None:
    return _move(provision.value, case)


def read_rounding(sentences: Sequence[Sentence]) -> Candidate:
    by_sign = any(
        token.tag == "SIGNED" or ("negative" in token.text.lower() and token.tag == "KIND")
        for each in sentences
        for token in each.tokens
    )
    composed = [each._replace(tokens=compose(each.tokens, PHRASES)) for each in sentences]
    noted = [token for each in composed for token in each.tokens if token.tag in _NOTED]
    provisions = _provisions(composed)
    if not provisions:
        raise Unread("No way of rounding was found in the clause.")
    for provision in provisions:
        _in_size(provision, "SIZE" in tags_of(provision.sentence.tokens) or "SIZE" in tags_of(noted), by_sign)
    moves = _moves(provisions)
    if None in moves:
        case = _CASES[moves.index(None)]
        what = "an exact half" if case["fraction"] == HALF else "a fraction"
        raise Unread(f"The clause does not say which way {what} of a minor unit goes on a {case['kind']}.")
    for rounding, (mode, as_decimal) in _CONVENTIONS.items():
        if moves == [_move(mode, case) for case in _CASES]:
            if mode in values_of(noted, "DENIED") or any(
                abs(exact) > 10**15 or exact.quantize(_CENT, as_decimal) != result
                for exact, result in values_of(noted, "SAMPLE")
            ):
                raise Unread("The clause's examples or exclusions do not fit the rounding that it states.")
            items = dict.fromkeys(each.sentence.item for each in provisions)
            return Candidate(RoundingTerms(rounding=rounding), tuple(items))
    raise Defect("The rounding that the clause describes is none of the conventions that the check knows.")
