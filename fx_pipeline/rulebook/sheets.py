"""Reference rates, from statements' own sheets and shared ones."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Ints, whole
from fx_pipeline.domain.inputs import DEFAULT, ECB, Reference
from fx_pipeline.domain.rate_book import HISTORY, Key, rate_of
from fx_pipeline.domain.schemas import DATE, TEXT
from fx_pipeline.domain.terms import MARKET
from fx_pipeline.rulebook.cases import Coded, cases, for_each

Rate = Decimal | Fraction | None
_OWN_KEY = ["statement", "date", "currency", "settlement_currency"]


class Wanted(NamedTuple):
    """The rate that each of some lines needs."""

    statement: Ints
    sheet: Coded[str | None]
    """None for the statement's own."""
    day: Coded[date | None]
    """None where no rate is needed."""
    currency: Coded[str]
    settlement_currency: Coded[str]

    def of(self, rows: Ints) -> "Wanted":
        return Wanted._make(each[rows] for each in self)


class Sheets:
    def __init__(self, corpus: pa.Table, reference: Reference) -> None:
        self._book = reference.book
        self._used: dict[Key, Fraction | None] = {}
        self._supplied: list[str] = pc.unique(reference.rates["sheet"]).to_pylist()
        self.stand_in = self._stand_in(reference)
        """The sheet that cost is measured against where the contract's is absent, if any may be."""
        self.market = MARKET if MARKET in self._supplied or self.stand_in is None else self.stand_in
        """The benchmark that a market rate is held to."""
        own = pa.Table.from_struct_array(whole(pc.list_flatten(corpus["rates"])))
        self._own = own.append_column("statement", pc.list_parent_indices(corpus["rates"]))

    def is_supplied(self, sheet: str | None) -> bool:
        return sheet is None or sheet in self._supplied

    def rates(self, wanted: Wanted) -> Coded[Rate]:
        """None where the sheet has none. Another day's rate is never borrowed."""
        return self._looked_up(wanted, self._shared_rate, lambda rows: self._own_rates[rows])

    def series(self, wanted: Wanted, days: Coded[tuple[date, ...]]) -> Coded[tuple[Rate, ...]]:
        """Each line's rates on several days. `wanted.day` is not used."""
        owner = Coded.of(np.where(wanted.sheet.where(), 0, wanted.statement))
        case, example = cases(owner, wanted.sheet, days, wanted.currency, wanted.settlement_currency)
        listed = days[example].tolist()
        if not (rows := np.repeat(example, list(map(len, listed)))).size:
            return Coded.same((), len(case))
        pair = wanted.currency[rows], wanted.settlement_currency[rows]
        each_day = Wanted(wanted.statement[rows], wanted.sheet[rows], Coded.listed(chain(*listed)), *pair)
        rates = iter(self.rates(each_day).tolist())
        return Coded.listed(tuple(islice(rates, len(own))) for own in listed)[case]

    def texts(self, wanted: Wanted) -> Coded[str | None]:
        """The row that prices each line's currency, for lines that have a rate."""
        return self._looked_up(
            wanted,
            lambda key: self._book.legs(key)[0].row["source_text"],
            lambda rows: Coded.of(self._own["source_text"].take(rows)),
        )

    def rates_used(self) -> pa.Table:
        """Every shared rate, or gap, on which a result so far depends."""
        return self._book.listed(list(self._used))

    def _looked_up(
        self, wanted: Wanted, shared: Callable[[Key], Any], own: Callable[[Ints], Coded[Any]]
    ) -> Coded[Any]:
        is_shared = wanted.sheet.where()
        found: Coded[Any] = Coded.same(None, len(is_shared))
        if is_shared.any():
            found = for_each(lambda *key: None if None in key else shared(key), *wanted[1:])
        if is_shared.all():
            return found
        keys = wanted.day.arrow(DATE), wanted.currency.arrow(TEXT), wanted.settlement_currency.arrow(TEXT)
        lines = pl.DataFrame(pa.table([wanted.statement, *keys], _OWN_KEY)).with_row_index("line")
        both = lines.filter(~is_shared).join(self._own_keys, _OWN_KEY)
        return found.placed(both["line"].to_numpy(), own(both["row"].to_numpy()))

    @cached_property
    def _own_keys(self) -> pl.DataFrame:
        return pl.DataFrame(self._own.select(_OWN_KEY)).with_row_index("row")

    @cached_property
    def _own_rates(self) -> Coded[Decimal]:
        return Coded.of(self._own["rate"])

    def _shared_rate(self, key: Key) -> Fraction | None:
        if key not in self._used:
            legs = self._book.legs(key)
            self._used[key] = rate_of(legs) if legs else None
        return self._used[key]

    def _stand_in(self, reference: Reference) -> str | None:
        if reference.has_refused_rates:
            return None
        if reference.history:
            return HISTORY
        # Among several named sheets, nothing says which is meant.
        only = self._supplied[0] if len(self._supplied) == 1 else None
        return next((name for name in (HISTORY, ECB, DEFAULT) if name in self._supplied), only)
