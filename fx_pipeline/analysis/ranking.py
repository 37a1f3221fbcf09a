"""Puts sums in different currencies in one order, for the queue and for alerts."""

from fractions import Fraction

from fx_pipeline.domain.ecb_history import EURO, EcbHistory


def euros_for(currency: str, history: EcbHistory) -> Fraction:
    """One unit's rough worth, which only ranks and is never shown.

    Few currencies are worth more than a euro, so par seldom hides one that the ECB does not quote.
    """
    return (currency != EURO and history.roughly(currency, EURO)) or Fraction(1)
