"""A pair's rate, from one day of a sheet that was supplied apart from the statement."""

from collections.abc import Mapping
from fractions import Fraction

from fx_pipeline.gate.records import SheetRate

Quotes = Mapping[tuple[str, str], SheetRate]
"""Keyed by the currency that is priced and the currency it is priced in."""

_PAR = SheetRate(Fraction(1), ())


def quoted_rate(sheet: str, quotes: Quotes, currency: str, settlement_currency: str) -> SheetRate | None:
    """Only the ECB's sheet is crossed, through the euro. No other quote is inverted or chained."""
    if sheet != "ecb":
        return quotes.get((currency, settlement_currency))
    sold, bought = (
        _PAR if code == "EUR" else quotes.get((code, "EUR")) for code in (currency, settlement_currency)
    )
    return SheetRate(sold.rate / bought.rate, sold.rows + bought.rows) if sold and bought else None
