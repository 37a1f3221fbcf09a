"""Intervals and the exact paired test. Each is a few lines, where SciPy would be the largest dependency."""

import math
from collections.abc import Sequence
from typing import Any

_Z_95 = 1.959963984540054
_PLACES = 4
SMALLEST_P = 1e-300


def wilson_interval(count: int, of: int) -> list[float]:
    """The 95% score interval of a proportion, which stays honest at none and at all."""
    centre = (count + _Z_95**2 / 2) / (of + _Z_95**2)
    reach = _Z_95 * math.sqrt(count * (of - count) / of + _Z_95**2 / 4) / (of + _Z_95**2)
    return [_rounded(centre - reach), _rounded(centre + reach)]


def mcnemar_p(only_first: int, only_second: int) -> float:
    """Two-sided and exact: the chance of so uneven a split of the pairs that disagree, were it a coin's."""
    tosses, ways, tail = only_first + only_second, 1, 0
    for heads in range(min(only_first, only_second) + 1):
        tail += ways
        ways = ways * (tosses - heads) // (heads + 1)
    return float(f"{min(1.0, max(SMALLEST_P, 2 * tail / (1 << tosses))):.4g}")


def paired(first: Sequence[bool], second: Sequence[bool]) -> dict[str, Any] | None:
    """The first's lead as a share of the pairs, with Agresti and Min's 95% interval."""
    if not first:
        return None
    only_first = sum(one and not other for one, other in zip(first, second, strict=True))
    only_second = only_first - sum(first) + sum(second)
    lead, padded = only_first - only_second, len(first) + 2
    reach = _Z_95 * math.sqrt(only_first + only_second + 1 - lead**2 / padded)
    return {
        "pairs": len(first),
        "only_first_right": only_first,
        "only_second_right": only_second,
        "lead": _rounded(lead / len(first)),
        "interval": [_rounded(max(-1, (lead - reach) / padded)), _rounded(min(1, (lead + reach) / padded))],
        "p_value": mcnemar_p(only_first, only_second),
    }


def _rounded(share: float) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(share, _PLACES) + 0.0
