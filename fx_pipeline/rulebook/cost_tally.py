"""The cost of conversion for each statement and currency, weighted by value on the sheet."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Ints, distinct, present
from fx_pipeline.domain.schemas import COST_BPS, COST_COLUMNS, SHEET_VALUE
from fx_pipeline.rulebook.exact import Exact


@dataclass
class _Mean:
    weighted_sum: Fraction = Fraction(0)
    weight: Fraction = Fraction(0)
    lines: int = 0

    @property
    def bps(self) -> Decimal | None:
        return _decimal(self.weighted_sum / self.weight, COST_BPS.scale) if self.weight else None


@dataclass
class CostTally:
    _means: dict[int, dict[str, dict[str, _Mean]]] = field(default_factory=lambda: defaultdict(dict))
    """By statement, currency and cost column."""

    def add(self, statement: Ints, findings: pa.Table) -> None:
        for name in COST_COLUMNS if findings["sheet_value"].null_count < len(findings) else ():
            rows = np.flatnonzero(present(findings[name]) & present(findings["sheet_value"]))
            if rows.size:
                self._add(
                    name, statement[rows], findings.select(["currency", "sheet_value", name]).take(rows)
                )

    def of(self, statement: int) -> list[dict[str, Any]]:
        return [
            {
                "currency": currency,
                "lines": means[COST_COLUMNS[0]].lines,
                "sheet_value": _decimal(means[COST_COLUMNS[0]].weight, SHEET_VALUE.scale),
                **{name: mean.bps for name, mean in means.items()},
            }
            for currency, means in sorted(self._means.get(statement, {}).items())
        ]

    def _add(self, name: str, statement: Ints, measured: pa.Table) -> None:
        currencies, currency = distinct(measured["currency"])
        keys, group, counts = np.unique(
            statement * len(currencies) + currency, return_inverse=True, return_counts=True
        )
        weight = abs(Exact.from_decimals(measured["sheet_value"]))
        weighted = Exact.from_decimals(measured[name]) * weight
        sums = zip(keys.tolist(), counts.tolist(), _sums(weighted, group), _sums(weight, group), strict=True)
        for key, lines, weighted_sum, weight_sum in sums:
            owner, code = divmod(key, len(currencies))
            mean = self._means[owner].setdefault(currencies[code].as_py(), defaultdict(_Mean))[name]
            mean.weighted_sum += weighted_sum
            mean.weight += weight_sum
            mean.lines += lines


def _sums(values: Exact, group: Ints) -> list[Fraction]:
    """For values that share one denominator, as decimals do."""
    sums = np.zeros(group.max() + 1, object)
    np.add.at(sums, group, values.numerator.astype(object))
    return [Fraction(total, int(values.denominator[0])) for total in sums]


def _decimal(value: Fraction, scale: int) -> Decimal:
    return Decimal(f"{round(value * 10**scale)}e-{scale}")
