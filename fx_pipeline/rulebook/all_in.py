"""The rules for a line that prints no reference rate or markup. They compare money, never rates."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from fx_pipeline.domain.columns import Ints, Mask
from fx_pipeline.rulebook.applied import Applied
from fx_pipeline.rulebook.due import Due
from fx_pipeline.rulebook.exact import Exact
from fx_pipeline.rulebook.markup import PER_BASIS_POINT, factor


@dataclass(frozen=True)
class Comparison:
    is_breach: Mask
    difference_minor: Exact


def slack_minor(settled_parts: Ints) -> Exact:
    """One minor unit, or half a unit for each figure summed to get settled if that is more."""
    return Exact.of(np.maximum(settled_parts, 2)) * Exact.of(Decimal("0.5"))


def does_not_add_up(line: Applied, printed_rate: Exact, has_printed_rate: Mask, slack: Exact) -> Comparison:
    """Settled is further than the slack from the amount at the row's own all-in rate."""
    difference = line.settled_minor - line.amount * line.minor_per_major * printed_rate
    return Comparison(has_printed_rate & (abs(difference) > slack), difference)


def off_contract(line: Applied, due: Due, sign: Ints, slack: Exact, tolerance_bps: Decimal) -> Comparison:
    """Settled is further from the supported amount than the rate tolerance plus the slack."""
    supported = line.amount * line.minor_per_major * due.rate * factor(due.markup_bps, sign)
    difference = line.settled_minor - supported
    allowed = abs(supported) * Exact.of(tolerance_bps) * PER_BASIS_POINT + slack
    return Comparison(due.has_rate & due.has_markup & (abs(difference) > allowed), difference)
