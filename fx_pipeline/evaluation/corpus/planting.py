"""Plants single lines. Each is drawn until it shows its fault and no other, so its finding is known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from decimal import Decimal

from fx_pipeline.evaluation.corpus.contracts import Merchant, Schedule
from fx_pipeline.evaluation.corpus.conversion import Conversion, Payment, convert, convert_at
from fx_pipeline.evaluation.corpus.dice import Dice
from fx_pipeline.evaluation.corpus.market import (
    BPS,
    RATE_STEP,
    SAMPLE_CURRENCIES,
    Period,
    RateHistory,
    days_from,
    minor_unit,
    open_day,
    worth_of_dollars,
)

CONFORMS = "CONFORMS"
UNCONTRACTED = "CURRENCY-NOT-CONTRACTED"
TWICE = "TRANSACTION-CONVERTED-TWICE"
RATE_OFF = "REFERENCE-RATE-OFF-CONTRACT"
MARKUP_OFF = "MARKUP-OFF-CONTRACT"
ROUNDING_OFF = "ROUNDING-OFF-CONTRACT"
MISCOMPUTED = "CONVERSION-MISCOMPUTED"

RATE_TOLERANCE = 5 * BPS
_MAX_DRAWS = 400
_REFERENCE_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"


class Unplantable(Exception):
    """This contract and period cannot show the fault that was asked for."""


@dataclass(frozen=True)
class PlantedLine:
    """`applied` is what the statement prints, and `due` what the contract gives."""

    payment: Payment
    applied: Conversion
    due: Conversion
    finding: str
    note: str = ""


def is_within_tolerance(rate: Decimal, sheet_rate: Decimal) -> bool:
    return abs(rate - sheet_rate) <= sheet_rate * RATE_TOLERANCE


class Planter:
    """Makes lines for one merchant in one period."""

    def __init__(self, merchant: Merchant, period: Period, rates: RateHistory, dice: Dice) -> None:
        self.merchant = merchant
        self.terms = merchant.terms
        self.period = period
        self.rates = rates
        self.dice = dice
        # Every sheet quotes one currency outside the contract, so that the sheet gives nothing away.
        taken = (*self.terms.currencies.currencies, self.terms.settlement)
        self.spare_currency = dice.pick([code for code in SAMPLE_CURRENCIES if code not in taken])

    def conforming(self, run: Schedule | None = None) -> PlantedLine:
        """A line on which the run's terms, if they are not the contract's, make no difference."""
        return self._under(run or self.terms, CONFORMS, lambda applied, due: applied == due)

    def spoiled_by(self, run: Schedule, finding: str) -> PlantedLine:
        """A line that the run's one wrong setting turns into this finding."""
        shows: dict[str, Callable[[Conversion, Conversion], bool]] = {
            RATE_OFF: lambda applied, due: not is_within_tolerance(applied.rate, due.rate),
            MARKUP_OFF: lambda applied, due: applied.markup_bps != due.markup_bps,
            ROUNDING_OFF: lambda applied, due: applied.settled != due.settled,
        }
        return self._under(run, finding, shows[finding])

    def uncontracted(self) -> PlantedLine:
        payment = self._payment([self.spare_currency])
        applied = convert(payment, self.terms, self.rates)
        return PlantedLine(payment, applied, applied, UNCONTRACTED)

    def miscomputed(self) -> PlantedLine:
        line = self.conforming()
        unit = minor_unit(self.terms.settlement)
        # Two units from the rounded amount is more than one from the exact amount.
        slip = unit * self.dice.pick((self.dice.signed(2, 9), self.dice.signed(1, 9) * 100))
        wrong = self.dice.pick((line.due.settled + slip, line.due.settled + slip, line.due.settled * 10))
        return replace(line, applied=replace(line.due, settled=wrong), finding=MISCOMPUTED)

    def off_the_sheet(self) -> PlantedLine:
        line = self.conforming()
        rate = line.due.rate * (1 + self.dice.signed(12, 140) * BPS)
        return self._at_rate(line, rate.quantize(RATE_STEP), RATE_OFF)

    def at_the_tolerance(self, hair_over: bool) -> PlantedLine:
        """Exactly 5 bps from the sheet, or one unit further in the rate's last printed place."""
        line = self.conforming()
        gap = line.due.rate * RATE_TOLERANCE + (RATE_STEP * BPS if hair_over else 0)
        rate = line.due.rate + gap * self.dice.pick((-1, 1))
        return self._at_rate(line, rate, RATE_OFF if hair_over else CONFORMS)

    def harmless_wrong_date(self) -> PlantedLine:
        for payment in self._payments():
            due = convert(payment, self.terms, self.rates)
            day = open_day(due.rate_date, self.dice.pick((-1, 1)))
            rate = self.rates.rate(payment.currency, self.terms.settlement, day)
            if rate != due.rate and is_within_tolerance(rate, due.rate):
                return PlantedLine(payment, convert_at(payment, self.terms, day, rate), due, CONFORMS)
        raise Unplantable

    def _at_rate(self, line: PlantedLine, rate: Decimal, finding: str) -> PlantedLine:
        # A very small rate has too few printed digits to be moved by a few bps.
        if is_within_tolerance(rate, line.due.rate) != (finding == CONFORMS):
            raise Unplantable
        applied = convert_at(line.payment, self.terms, line.due.rate_date, rate)
        return replace(line, applied=applied, finding=finding)

    def _under(
        self, run: Schedule, finding: str, shows: Callable[[Conversion, Conversion], bool]
    ) -> PlantedLine:
        for payment in self._payments():
            applied, due = convert(payment, run, self.rates), convert(payment, self.terms, self.rates)
            if shows(applied, due):
                return PlantedLine(payment, applied, due, finding)
        raise Unplantable

    def _payments(self) -> Iterator[Payment]:
        return (self._payment(self.terms.currencies.currencies) for _ in range(_MAX_DRAWS))

    def _payment(self, currencies: Sequence[str]) -> Payment:
        dice = self.dice
        day = dice.pick(days_from(self.period.start, self.period.end))
        currency = dice.pick(currencies)
        return Payment(
            transaction="P-" + "".join(dice.pick(_REFERENCE_LETTERS) for _ in range(10)),
            captured=datetime.combine(day, self._clock()),
            settles=open_day(day, dice.pick((2, 2, 3))),
            currency=currency,
            amount=self._size(currency) * (-1 if dice.one_in(5) else 1),
        )

    def _clock(self) -> time:
        """Now and then the cut-off itself, where "at" and "after" part ways."""
        cutoff = self.terms.rate_date.cutoff
        if cutoff is not None and self.dice.one_in(6):
            return cutoff
        return time(self.dice.between(7, 22), self.dice.between(0, 59))

    def _size(self, currency: str) -> Decimal:
        """Now and then a carve-out's own threshold, for the same reason."""
        conditions = [rule.when for rule in self.terms.markup.rules]
        thresholds = [size for when in conditions for size in (when.min_amount, when.above_amount) if size]
        if thresholds and self.dice.one_in(6):
            return self.dice.pick(thresholds).quantize(minor_unit(currency))
        cents = self.dice.between(2_000, self.dice.pick((40_000, 400_000)))
        return worth_of_dollars(Decimal(cents) / 100, currency)
