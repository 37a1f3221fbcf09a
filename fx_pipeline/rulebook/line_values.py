"""What the lines themselves say, as columns."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Ints, Mask, flags, integers, places, present
from fx_pipeline.domain.schemas import LINES, SALE_COLUMNS
from fx_pipeline.domain.terms import TRAITS, Traits
from fx_pipeline.rulebook.cases import Coded, Columns, for_each
from fx_pipeline.rulebook.exact import Exact

_UNREAD = "statement", "merchant", "period_end", "settlement_currency", "transaction", "event", "note"
LINE_COLUMNS = [name for name in LINES.names if name not in _UNREAD and not name.startswith("source_")]
"""Those that the rules read."""


class Sale(NamedTuple):
    """The dates of the sale that a line refunds."""

    captured: int
    has_time: bool
    utc_offset_minutes: int | None
    settles: date | None


@dataclass(frozen=True)
class Applied(Columns):
    statement: Ints
    """Each line's row in the corpus table."""
    number: Ints
    has_own_reference: Mask
    """Whether that statement carries its own calendar and rates."""
    currency: Coded[str]
    settlement_currency: Coded[str]
    captured: Ints
    """Microseconds on the printed wall clock."""
    has_time: Mask
    utc_offset_minutes: Coded[int | None]
    settles: Coded[date | None]
    sale: Coded[Sale | None]
    traits: Coded[Traits]
    rate_date: Coded[date | None]
    amount: Exact
    is_refund: Mask
    """A zero amount is a sale."""
    minor_per_major: Exact
    settled_minor: Exact
    settled_parts: Coded[int | None]
    net_minor: Exact
    """Settled, less any conversion fee that is charged apart."""
    has_fee: Mask
    is_all_in: Mask
    has_rate: Mask
    rate: Exact
    """The price of one unit of its currency: the reference rate, or an all-in line's one rate."""
    rate_is_inverse: Mask
    markup_bps: Exact
    is_repeat: Mask
    is_rounded: Mask
    doubt: Coded[str | None]
    lacks_fee: Mask
    """Its provider may charge a conversion fee, and the file does not say."""
    has_unsure_units: Mask

    @classmethod
    def of(cls, lines: pa.Table, corpus: pa.Table) -> Self:
        statement = places(lines["statement_version"], corpus["statement_version"])
        currency, amount = Coded.of(lines["currency"]), Exact.from_decimals(lines["amount"])
        minor_per_major = Exact.of((10 ** integers(corpus["minor_units"]))[statement])
        net_minor = settled_minor = Exact.from_decimals(lines["settled"]) * minor_per_major
        if (has_fee := present(lines["fx_fee"])).any():
            net_minor = settled_minor - Exact.from_decimals(lines["fx_fee"]) * minor_per_major

        rate, is_all_in = Exact.from_decimals(lines["rate"]), ~present(lines["rate"])
        if is_all_in.any():
            rate = rate.replaced(is_all_in, Exact.from_decimals(lines["all_in_rate"]))
        has_rate, is_inverse = np.asarray(rate.numerator > 0), flags(lines["rate_is_inverse"])
        return cls(
            statement=statement,
            number=integers(lines["line"]),
            has_own_reference=present(corpus["schedule"])[statement],
            currency=currency,
            settlement_currency=Coded.of(corpus["settlement_currency"])[statement],
            captured=integers(lines["captured"]),
            has_time=flags(lines["captured_has_time"]),
            utc_offset_minutes=Coded.of(lines["captured_utc_offset_minutes"]),
            settles=Coded.of(lines["settles"]),
            sale=_sales(lines),
            traits=for_each(lambda *own: own, *(Coded.of(lines[name]) for name in TRAITS)),
            rate_date=Coded.of(lines["rate_date"]),
            amount=amount,
            is_refund=np.asarray(amount.numerator < 0),
            minor_per_major=minor_per_major,
            settled_minor=settled_minor,
            settled_parts=Coded.of(lines["settled_parts"]),
            net_minor=net_minor,
            has_fee=has_fee,
            is_all_in=is_all_in,
            has_rate=has_rate,
            rate=rate.replaced(is_inverse & has_rate, Exact(rate.denominator, rate.numerator)),
            rate_is_inverse=is_inverse,
            markup_bps=Exact.from_decimals(lines["markup_bps"]),
            is_repeat=present(lines["repeat_of_line"]),
            is_rounded=present(lines["is_rounded"]),
            doubt=Coded.of(lines["doubt"]),
            lacks_fee=present(corpus["fee_report"])[statement] & ~has_fee,
            has_unsure_units=_has_unsure_units(corpus, statement, currency),
        )

    def __len__(self) -> int:
        return len(self.statement)

    @property
    def fee_minor(self) -> Exact:
        return self.settled_minor - self.net_minor

    @property
    def amount_minor(self) -> Exact:
        """Times a rate, it gives minor units of the settlement currency."""
        return self.amount * self.minor_per_major


def _sales(lines: pa.Table) -> Coded[Sale | None]:
    none: Coded[Sale | None] = Coded.same(None, len(lines))
    if lines["sale_captured"].null_count == len(lines):
        return none
    rows = np.flatnonzero(present(lines["sale_captured"]))
    captured, *others = lines.select(SALE_COLUMNS).take(rows).columns
    return none.placed(rows, for_each(Sale, integers(captured), *map(Coded.of, others)))


def _has_unsure_units(corpus: pa.Table, statement: Ints, currency: Coded[str]) -> Mask:
    listed = corpus["unsure_units"]
    owner, code = (
        integers(pc.list_parent_indices(listed)),
        places(pc.list_flatten(listed), pa.array(currency.values, pa.string())),
    )
    # By statement and currency. The last column takes the currencies that no line here is in.
    is_unsure = np.zeros((len(corpus), len(currency.values) + 1), bool)
    is_unsure[owner, code] = True
    return is_unsure.take(statement * is_unsure.shape[1] + currency.codes)
