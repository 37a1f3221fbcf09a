"""The typed terms of Schedule C, one frozen model a clause."""

from datetime import date, time
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, model_validator

Clause = Literal["C.1", "C.2", "C.3", "C.4"]
Kind = Literal["sale", "refund"]
Direction = Literal["added", "deducted", "against-merchant"]
Rounding = Literal["nearest", "truncate", "merchant-favour", "acquirer-favour", "half-even"]

MAX_OFFSET_DAYS = 30


def _sorted_once(codes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(codes)))


def _wall_clock(value: time) -> time:
    if value.tzinfo or value.microsecond:
        raise ValueError("write the cut-off as HH:MM or HH:MM:SS, and its zone as time_zone")
    return value


@cache
def _known_zone(name: str) -> str:
    from zoneinfo import available_timezones

    if name not in available_timezones():
        raise ValueError(f"{name!r} is not a time zone name such as Europe/London")
    return name


def plain_number(value: Decimal) -> str:
    """The shortest exact spelling, never with an exponent: 195, 12.5."""
    text = f"{value:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _json_bps(value: Decimal) -> int | str:
    return int(value) if value == int(value) else plain_number(value)


Code = Annotated[str, Field(pattern=r"^[A-Z]{3}$")]
Codes = Annotated[tuple[Code, ...], Field(min_length=1), AfterValidator(_sorted_once)]
Amount = Annotated[
    Decimal,
    Field(ge=0, lt=10**18, decimal_places=8),
    PlainSerializer(lambda value: f"{value:f}", when_used="json"),
]
Bps = Annotated[
    Decimal, Field(gt=-10_000, lt=10_000, decimal_places=6), PlainSerializer(_json_bps, when_used="json")
]
Cutoff = Annotated[
    time,
    AfterValidator(_wall_clock),
    PlainSerializer(lambda at: at.isoformat("seconds" if at.second else "minutes"), when_used="json"),
]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def to_json(self) -> dict[str, Any]:
        """The shape that clause banks, labels and the readings table use."""
        return self.model_dump(mode="json", exclude_defaults=True)


class CurrencyTerms(_Frozen):
    """C.1: the currencies a merchant may present, and the one or several it is settled in."""

    currencies: Codes
    settlement: Code | Codes

    @property
    def settlement_currencies(self) -> tuple[str, ...]:
        return (self.settlement,) if isinstance(self.settlement, str) else self.settlement


class RateDateTerms(_Frozen):
    """C.2: which day's reference rate a line takes."""

    anchor: Literal["capture", "settlement"]
    offset: int = Field(ge=-MAX_OFFSET_DAYS, le=MAX_OFFSET_DAYS)
    cutoff: Cutoff | None = None
    cutoff_inclusive: bool | None = None
    closed_day: Literal["next", "previous"] = "next"
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    calendar: str | None = None
    rate_source: str | None = None

    @model_validator(mode="after")
    def _cutoff_is_complete(self) -> Self:
        if self.cutoff is not None and (self.anchor, self.offset) != ("capture", 0):
            raise ValueError("a cut-off goes only with anchor capture and offset 0")
        if (self.cutoff is None) != (self.cutoff_inclusive is None):
            raise ValueError("cutoff and cutoff_inclusive are given together or not at all")
        return self

    def to_json(self) -> dict[str, Any]:
        stated = super().to_json()
        return stated | {name: stated.get(name) for name in ("cutoff", "cutoff_inclusive")}


class Condition(_Frozen):
    """What must all hold for a markup rule to reach a line. Sizes compare the absolute amount."""

    currencies: Codes | None = None
    kind: Kind | None = None
    min_amount: Amount | None = None
    above_amount: Amount | None = None
    captured_from: date | None = None

    def holds(self, currency: str, kind: Kind, size: Decimal, captured: date) -> bool:
        return (
            (self.currencies is None or currency in self.currencies)
            and self.kind in (None, kind)
            and (self.min_amount is None or size >= self.min_amount)
            and (self.above_amount is None or size > self.above_amount)
            and (self.captured_from is None or captured >= self.captured_from)
        )


class MarkupRule(_Frozen):
    when: Condition
    bps: Bps


class MarkupTerms(_Frozen):
    """C.3: the first rule that holds gives the markup. `direction` is None unless the contract says."""

    rules: tuple[MarkupRule, ...] = Field(min_length=1, max_length=256)
    direction: Direction | None = None

    @model_validator(mode="after")
    def _every_line_has_a_rule(self) -> Self:
        if any(value is not None for value in vars(self.rules[-1].when).values()):
            raise ValueError("the last rule must have an empty `when`, so that every line has a markup")
        return self

    def bps_for(self, currency: str, kind: Kind, size: Decimal, captured: date) -> Decimal:
        return next(rule.bps for rule in self.rules if rule.when.holds(currency, kind, size, captured))


class RoundingTerms(_Frozen):
    """C.4: how the exact amount becomes a whole number of minor units."""

    rounding: Rounding


Terms = CurrencyTerms | RateDateTerms | MarkupTerms | RoundingTerms

TERMS_OF: dict[Clause, type[Terms]] = {
    "C.1": CurrencyTerms,
    "C.2": RateDateTerms,
    "C.3": MarkupTerms,
    "C.4": RoundingTerms,
}
CLAUSES = tuple(TERMS_OF)
