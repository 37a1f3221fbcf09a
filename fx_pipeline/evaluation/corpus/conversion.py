"""The settlement run that the corpus simulates: what a set of terms makes of a payment."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

from fx_pipeline.domain.terms import Kind, RateDateTerms
from fx_pipeline.evaluation.corpus.contracts import Schedule
from fx_pipeline.evaluation.corpus.market import BPS, RateHistory, is_open, minor_unit, open_day

_MODES = {
    "nearest": ROUND_HALF_UP,
    "truncate": ROUND_DOWN,
    "merchant-favour": ROUND_CEILING,
    "acquirer-favour": ROUND_FLOOR,
    "half-even": ROUND_HALF_EVEN,
}


@dataclass(frozen=True)
class Payment:
    transaction: str
    captured: datetime
    settles: date
    currency: str
    amount: Decimal


@dataclass(frozen=True)
class Conversion:
    rate_date: date
    rate: Decimal
    markup_bps: Decimal
    settled: Decimal


def convert(payment: Payment, terms: Schedule, rates: RateHistory) -> Conversion:
    day = _rate_date(payment, terms.rate_date)
    return convert_at(payment, terms, day, rates.rate(payment.currency, terms.settlement, day))


def convert_at(payment: Payment, terms: Schedule, rate_date: date, rate: Decimal) -> Conversion:
    markup_bps = terms.markup.rules[markup_rule(payment, terms)].bps
    exact = payment.amount * rate * (1 + markup_bps * BPS)
    settled = exact.quantize(minor_unit(terms.settlement), _MODES[terms.rounding.rounding])
    return Conversion(rate_date, rate, markup_bps, settled)


def markup_rule(payment: Payment, terms: Schedule) -> int:
    """The position of the rule that fixes this payment's markup."""
    kind: Kind = "refund" if payment.amount < 0 else "sale"
    facts = (payment.currency, kind, abs(payment.amount), payment.captured.date())
    return [rule.when.holds(*facts) for rule in terms.markup.rules].index(True)


def _rate_date(payment: Payment, terms: RateDateTerms) -> date:
    anchor = payment.settles if terms.anchor == "settlement" else payment.captured.date()
    steps, clock = terms.offset, payment.captured.time()
    if terms.cutoff is not None and (
        clock > terms.cutoff or (clock == terms.cutoff and terms.cutoff_inclusive)
    ):
        steps = 1
    elif steps == 0 and not is_open(anchor):
        steps = 1 if terms.closed_day == "next" else -1
    return open_day(anchor, steps)
