"""The currencies, calendar and rate history that all statements share."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_EVEN, Decimal

from fx_pipeline.evaluation.corpus.dice import Dice

# Decimal places, and the worth of one unit in US dollars on the first day of the history.
_CURRENCIES = {
    "AUD": (2, "0.66"),
    "BHD": (3, "2.65"),
    "CAD": (2, "0.73"),
    "CHF": (2, "1.21"),
    "DKK": (2, "0.153"),
    "EUR": (2, "1.14"),
    "GBP": (2, "1.32"),
    "JPY": (0, "0.0067"),
    "KWD": (3, "3.26"),
    "MXN": (2, "0.054"),
    "NOK": (2, "0.098"),
    "NZD": (2, "0.6"),
    "PLN": (2, "0.268"),
    "SEK": (2, "0.104"),
    "SGD": (2, "0.77"),
    "USD": (2, "1"),
}
SAMPLE_CURRENCIES = tuple(_CURRENCIES)
# The clause banks name these too. They walk last, so the sample's rates do not depend on them.
_CURRENCIES |= {
    "AED": (2, "0.272"), "BRL": (2, "0.18"), "CLP": (0, "0.00105"), "CNY": (2, "0.139"),
    "CZK": (2, "0.046"), "FJD": (2, "0.44"), "HKD": (2, "0.128"), "HUF": (2, "0.0028"),
    "IDR": (2, "0.000061"), "ILS": (2, "0.29"), "INR": (2, "0.0116"), "ISK": (0, "0.0079"),
    "KRW": (0, "0.00072"), "MAD": (2, "0.108"), "MYR": (2, "0.235"), "PHP": (2, "0.0177"),
    "QAR": (2, "0.274"), "RON": (2, "0.226"), "SAR": (2, "0.266"), "THB": (2, "0.0305"),
    "TRY": (2, "0.025"), "TWD": (2, "0.033"), "ZAR": (2, "0.056"),
}  # fmt: skip
DECIMALS = {code: decimals for code, (decimals, _) in _CURRENCIES.items()}
HOLIDAYS = frozenset({date(2026, 8, 31)})
BPS = Decimal("0.0001")
RATE_STEP = Decimal("0.0000001")

_THURSDAY, _SATURDAY = 3, 5
# Room for the rate dates that fall before the first period or after the last.
_MARGIN = timedelta(days=30)


@dataclass(frozen=True, order=True)
class Period:
    start: date
    end: date


def twice_weekly_periods(first_saturday: date, weeks: int) -> list[Period]:
    """Saturday to Tuesday, then Wednesday to Friday."""
    return [
        Period(first_saturday + timedelta(7 * week + start), first_saturday + timedelta(7 * week + end))
        for week in range(weeks)
        for start, end in ((0, 3), (4, 6))
    ]


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(n) for n in range((last - first).days + 1)]


def is_open(day: date) -> bool:
    return day.weekday() < _SATURDAY and day not in HOLIDAYS


def open_day(start: date, count: int) -> date:
    """The open day that lies `count` open days from `start`, which is not itself counted."""
    if count == 0:
        return start
    sign = 1 if count > 0 else -1
    neighbour = start + timedelta(sign)
    return open_day(neighbour, count - sign if is_open(neighbour) else count)


def minor_unit(currency: str) -> Decimal:
    return Decimal(1).scaleb(-DECIMALS[currency])


def worth_of_dollars(dollars: Decimal, currency: str) -> Decimal:
    return (dollars / Decimal(_CURRENCIES[currency][1])).quantize(minor_unit(currency), ROUND_HALF_EVEN)


class RateHistory:
    """One random walk a currency, so that every pair on every statement agrees with the others."""

    def __init__(self, dice: Dice, periods: list[Period]) -> None:
        self._worth: dict[tuple[str, date], Decimal] = {}
        days = list(filter(is_open, days_from(periods[0].start - _MARGIN, periods[-1].end + _MARGIN)))
        for code, (_, first_worth) in _CURRENCIES.items():
            worth = Decimal(first_worth)
            for day in days:
                # Thursdays barely move, so that a wrong date can have a rate within tolerance.
                tenths_of_bps = dice.signed(5, 20) if day.weekday() == _THURSDAY else dice.signed(80, 550)
                worth *= 1 + tenths_of_bps * BPS / 10
                self._worth[code, day] = worth

    def rate(self, currency: str, settlement: str, day: date) -> Decimal:
        cross = self._worth[currency, day] / self._worth[settlement, day]
        return cross.quantize(RATE_STEP, ROUND_HALF_EVEN)
