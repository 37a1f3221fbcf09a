"""Ways to set a settlement run up wrongly. Each gives the contract's terms with one clause changed."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import time
from decimal import Decimal

from fx_pipeline.domain.terms import MarkupTerms, RateDateTerms, Rounding, RoundingTerms
from fx_pipeline.evaluation.corpus.contracts import Schedule

_TO_NEAREST: tuple[Rounding, ...] = ("nearest", "half-even")
_ONE_WAY: tuple[Rounding, ...] = ("truncate", "merchant-favour", "acquirer-favour")


def moved_cutoffs(terms: Schedule) -> list[Schedule]:
    """A cut-off dropped, added or moved, or closed days rolled the other way."""
    agreed = terms.rate_date
    if (agreed.anchor, agreed.offset) != ("capture", 0):
        return []
    changes: list[Mapping[str, object]]
    if agreed.cutoff is not None:
        changes = [
            {"cutoff": None, "cutoff_inclusive": None},
            *({"cutoff": agreed.cutoff.replace(hour=(agreed.cutoff.hour + by) % 24)} for by in (-2, 1, 2)),
        ]
    elif agreed.closed_day == "previous":
        changes = [{"closed_day": "next"}]
    else:
        changes = [{"closed_day": "previous"}, {"cutoff": time(18), "cutoff_inclusive": True}]
    return [replace(terms, rate_date=agreed.model_copy(update=change)) for change in changes]


def other_days(terms: Schedule) -> list[Schedule]:
    """The rate a day early or late, or counted from the other date."""
    agreed = terms.rate_date
    other_anchor = "settlement" if agreed.anchor == "capture" else "capture"
    wrong = [RateDateTerms.model_validate({"anchor": other_anchor, "offset": agreed.offset})]
    if agreed.cutoff is None:
        wrong += [RateDateTerms(anchor=agreed.anchor, offset=agreed.offset + by) for by in (-1, 1)]
    return [replace(terms, rate_date=rate_date) for rate_date in wrong]


def ignored_carve_outs(terms: Schedule) -> list[Schedule]:
    rules = terms.markup.rules
    return [
        replace(terms, markup=MarkupTerms(rules=rules[:dropped] + rules[dropped + 1 :]))
        for dropped in range(len(rules) - 1)
    ]


def other_markups(terms: Schedule) -> list[Schedule]:
    return [with_usual_markup(terms, terms.markup.rules[-1].bps + by) for by in (-20, 5, 15, 25, 50)]


def with_usual_markup(terms: Schedule, bps: Decimal) -> Schedule:
    *carve_outs, usual = terms.markup.rules
    return replace(terms, markup=MarkupTerms(rules=(*carve_outs, usual.model_copy(update={"bps": bps}))))


def near_roundings(terms: Schedule) -> list[Schedule]:
    """Conventions that agree with the contract's on about half of all amounts."""
    return _rounded(terms, _ONE_WAY if terms.rounding.rounding in _TO_NEAREST else ("nearest",))


def opposite_roundings(terms: Schedule) -> list[Schedule]:
    """Conventions that disagree with the contract's on almost every sale."""
    if terms.rounding.rounding in _TO_NEAREST:
        return []
    rounds_up = terms.rounding.rounding == "merchant-favour"
    return _rounded(terms, ("truncate", "acquirer-favour") if rounds_up else ("merchant-favour",))


def _rounded(terms: Schedule, conventions: tuple[Rounding, ...]) -> list[Schedule]:
    return [replace(terms, rounding=RoundingTerms(rounding=name)) for name in conventions]
