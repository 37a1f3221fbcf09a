"""Reference rates, from statements' own sheets and shared ones. No day's rate stands in for another's."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import (
    ABSENT,
    Column,
    Ints,
    Mask,
    day_number,
    distinct,
    integers,
    present,
    whole,
)
from fx_pipeline.domain.inputs import ECB, Reference
from fx_pipeline.domain.schemas import RATE, RATES
from fx_pipeline.rulebook.exact import Exact
from fx_pipeline.rulebook.keys import (
    CURRENCIES,
    currency_code,
    currency_number,
    currency_numbers,
    find,
    with_currency,
    with_day,
    without_day,
)

OWN = ABSENT
"""The sheet number of a line whose statement carries its own rates."""
_EUR = currency_number("EUR")
_KEY = ["sheet", "date", "currency", "settlement_currency"]


@dataclass(frozen=True)
class Quote:
    is_found: Mask
    rate: Exact
    """1 where not found, so that arithmetic on whole columns stays defined."""
    row: Ints


class Sheets:
    def __init__(self, corpus: pa.Table, reference: Reference) -> None:
        self._reference = reference
        self._own_count = len(corpus)
        self._used: set[int] = set()
        self._first_shared_key = _key(np.array(len(corpus)), np.array(0), np.array(day_number(date.min)))
        names, sheet = distinct(reference.rates["sheet"])
        # A row without a figure marks a day on which files disagree, and is a gap.
        has_figure = present(reference.rates["numerator"])
        shared, sheet = reference.rates.filter(has_figure), sheet[has_figure]
        self._names: list[str] = names.to_pylist()
        self._supplied_count = len(self._names)
        # Numbered now, so that judging on several threads adds no name.
        self.number(ECB)

        statement = integers(pc.list_parent_indices(corpus["rates"]))
        own = pa.Table.from_struct_array(whole(pc.list_flatten(corpus["rates"])))
        is_usable = (
            currency_numbers(own["settlement_currency"])
            == currency_numbers(corpus["settlement_currency"])[statement]
        )
        own, statement = own.filter(is_usable), statement[is_usable]

        pages = [statement, self._page(sheet, currency_numbers(shared["settlement_currency"]))]
        self._keys = np.concatenate(
            [
                _key(page, currency_numbers(rows["currency"]), integers(rows["date"]))
                for page, rows in zip(pages, (own, shared), strict=True)
            ]
        )
        # The last row is a rate of 1, which the index ABSENT picks.
        one = pa.array([1]).cast(pa.string()).cast(RATE)
        self._rates = Exact.from_decimals(
            pa.concat_arrays([whole(own["rate"]), whole(shared["numerator"]), one])
        )
        if pc.any(pc.not_equal(shared["denominator"], one[0])).as_py():
            below = pa.concat_arrays([pa.repeat(one[0], len(own)), whole(shared["denominator"]), one])
            self._rates = (self._rates / Exact.from_decimals(below)).reduced()
        self._texts = pa.concat_arrays([whole(own["source_text"]), whole(shared["source_text"])])

    def number(self, name: str) -> int:
        if name not in self._names:
            self._names.append(name)
        return self._names.index(name)

    def name(self, number: int) -> str:
        return self._names[number]

    def is_supplied(self, sheet: Ints) -> Mask:
        return sheet < self._supplied_count

    def quote(self, sheet: Ints, statement: Ints, pair: tuple[Ints, Ints], day: Ints, wanted: Mask) -> Quote:
        """The rate of each pair on each day. An ECB rate is the exact ratio of two rates against the euro."""
        currency, settlement = pair
        is_ecb = sheet == self.number(ECB)
        page = np.where(sheet == OWN, statement, self._page(sheet, np.where(is_ecb, _EUR, settlement)))
        needs_top = wanted & ~(is_ecb & (currency == _EUR))
        needs_bottom = wanted & is_ecb & (settlement != _EUR)
        top = self._find(_key(page, currency, day), needs_top)
        is_found, rate = wanted & ~(needs_top & (top == ABSENT)), self._rates[top]
        if not needs_bottom.any():
            return Quote(is_found, rate, top)
        bottom = self._find(_key(page, settlement, day), needs_bottom)
        is_found &= ~(needs_bottom & (bottom == ABSENT))
        return Quote(is_found, rate / self._rates[bottom], np.where(needs_top, top, bottom))

    def texts(self, row: Ints) -> Column:
        return self._texts.take(row)

    def rates_used(self) -> pa.Table:
        """Every shared rate, or gap, on which a result so far depends."""
        rows = []
        for key in self._used:
            priced, day = without_day(key)
            page, currency = divmod(priced, CURRENCIES)
            sheet, settlement = divmod(page - self._own_count, CURRENCIES)
            values = self._names[sheet], day, currency_code(currency), currency_code(settlement)
            rows.append(dict(zip(_KEY, values, strict=True)))
        return listed_rates(pa.Table.from_pylist(rows, RATES), self._reference)

    def _page(self, sheet: Ints, settlement: Ints) -> Ints:
        """A page holds one sheet's prices in one currency. Statements' own sheets come first."""
        return self._own_count + with_currency(sheet, settlement)

    def _find(self, keys: Ints, wanted: Mask) -> Ints:
        # No key is negative, so an unwanted line finds nothing.
        values, codes = distinct(pa.array(np.where(wanted, keys, ABSENT)))
        asked = integers(values)
        self._used.update(asked[asked >= self._first_shared_key].tolist())
        return find(asked, self._keys).take(codes)


def listed_rates(wanted: pa.Table, reference: Reference) -> pa.Table:
    """What the shared sheets say now for these sheets, pairs and days; nulls for a gap."""
    if not len(wanted):
        return RATES.empty_table()
    rates = reference.rates.filter(pc.is_in(reference.rates["date"], whole(wanted["date"])))
    found = wanted.select(_KEY).join(rates, _KEY).sort_by([(name, "ascending") for name in _KEY])
    return found.select(RATES.names).cast(RATES)


def _key(page: Ints, currency: Ints, day: Ints) -> Ints:
    return with_day(with_currency(page, currency), day)
