"""Spreads the families over merchants and periods."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from fx_pipeline.evaluation.corpus.contracts import Merchant
from fx_pipeline.evaluation.corpus.dice import Dice
from fx_pipeline.evaluation.corpus.families import Family, Planted
from fx_pipeline.evaluation.corpus.market import Period, RateHistory
from fx_pipeline.evaluation.corpus.planting import Planter, Unplantable


@dataclass(frozen=True)
class Case:
    """All that one statement holds, except the words of its contract."""

    family: str
    merchant: Merchant
    period: Period
    spare_currency: str
    planted: Planted


def plan_cases(
    families: Sequence[Family],
    merchants: Sequence[Merchant],
    periods: Sequence[Period],
    rates: RateHistory,
    dice: Dice,
) -> list[Case]:
    """Each statement goes to the least used merchant and period that can show its fault."""
    free = dice.shuffled(product(merchants, periods))
    uses: Counter[str | Period] = Counter()
    cases = []
    for family in families:
        for nth in range(family.statements):
            free.sort(key=lambda slot: (uses[slot[0].id], uses[slot[1]]))
            case = _first_fit(family, nth, free, rates, dice)
            free.remove((case.merchant, case.period))
            uses.update((case.merchant.id, case.period))
            cases.append(case)
    return sorted(cases, key=lambda case: (case.period, case.merchant.id))


def _first_fit(
    family: Family, nth: int, slots: list[tuple[Merchant, Period]], rates: RateHistory, dice: Dice
) -> Case:
    for merchant, period in slots:
        # A merchant keeps one contract, so one whose contract has distractors stays in that family.
        if family.has_distractors != (merchant.superseded_bps is not None):
            continue
        planter = Planter(merchant, period, rates, dice)
        try:
            return Case(family.name, merchant, period, planter.spare_currency, family.recipe(planter, nth))
        except Unplantable:
            continue
    raise Unplantable(f"no merchant and period is left that can show the family {family.name}")
