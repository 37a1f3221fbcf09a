"""What the lines themselves say, as arrays."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Ints, Mask, integers, places, present
from fx_pipeline.rulebook.exact import Exact
from fx_pipeline.rulebook.keys import currency_numbers


@dataclass(frozen=True)
class Applied:
    statement: Ints
    """Each line's row in the corpus table."""
    has_own_reference: Mask
    """Whether that statement carries its own calendar and rates."""
    currency: Ints
    settlement_currency: Ints
    amount: Exact
    minor_per_major: Exact
    settled_minor: Exact
    is_all_in: Mask
    rate: Exact
    markup_bps: Exact
    is_repeat: Mask

    @classmethod
    def of(cls, lines: pa.Table, corpus: pa.Table) -> Self:
        statement = places(lines["statement_version"], corpus["statement_version"])
        minor_per_major = Exact.of((10 ** integers(corpus["minor_units"]))[statement])
        return cls(
            statement=statement,
            has_own_reference=present(corpus["schedule"])[statement],
            currency=currency_numbers(lines["currency"]),
            settlement_currency=currency_numbers(corpus["settlement_currency"])[statement],
            amount=Exact.from_decimals(lines["amount"]),
            minor_per_major=minor_per_major,
            settled_minor=Exact.from_decimals(lines["settled"]) * minor_per_major,
            is_all_in=~present(lines["rate"]),
            rate=Exact.from_decimals(lines["rate"]),
            markup_bps=Exact.from_decimals(lines["markup_bps"]),
            is_repeat=present(lines["repeat_of_line"]),
        )

    def __getitem__(self, rows: Ints) -> "Applied":
        return Applied(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def is_refund(self) -> Mask:
        """A zero amount is a sale."""
        return np.asarray(self.amount.numerator < 0)
