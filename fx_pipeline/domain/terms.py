"""A contract's terms. Each is declared here once: its keys, its form, its English and its names."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from enum import StrEnum
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    model_validator,
)

from fx_pipeline.domain.asking import Ask
from fx_pipeline.domain.wording import counted

Kind = Literal["sale", "refund"]
Direction = Literal["added", "deducted", "against-merchant"]
Rounding = Literal["nearest", "truncate", "merchant-favour", "acquirer-favour", "half-even"]
Traits = tuple[str | None, ...]
Period = Literal["month-average", "month-end", "fixed"]

MARKET = "market"
"""The rate source of a contract that names no published rate."""
TRAITS = ("card_scheme", "card_region", "price_category")
"""Columns of a line that serve only to choose its rule."""
MAX_OFFSET_DAYS = 30
MAX_RULES = 256


def _sorted_once(codes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(codes)))


def _no_truth_value(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("give a whole number of Business Days")
    return given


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
Offset = Annotated[int, Field(ge=-MAX_OFFSET_DAYS, le=MAX_OFFSET_DAYS), BeforeValidator(_no_truth_value)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Labels = Annotated[tuple[Label, ...], Field(min_length=1)]
Zone = Annotated[str, AfterValidator(_known_zone)]
Cutoff = Annotated[
    time,
    AfterValidator(_wall_clock),
    PlainSerializer(lambda at: at.isoformat("seconds" if at.second else "minutes"), when_used="json"),
]


_NO_CURRENCY = "XXX"
_UNCHOSEN = "Choose…"
_ANCHORS = {"capture": "Capture date", "settlement": "Settlement date"}
_OFFSETS = {
    str(days): f"{counted(abs(days), 'Business Day')} {'before' if days < 0 else 'after'}"
    if days
    else "That day"
    for days in sorted(range(-MAX_OFFSET_DAYS, MAX_OFFSET_DAYS + 1), key=abs)
}
_AT_THE_CUTOFF = {"true": "Takes the next day's rate", "false": "Takes the same day's rate"}
_CLOSED_DAYS = {"next": "The next Business Day", "previous": "The previous Business Day"}
_PERIODS = {
    "month-average": "the average of the Business Days' rates in the month",
    "month-end": "the rate of the last Business Day in the month",
    "fixed": "any one day's rate, the same for all of a statement's lines",
}
_STATED = {"": "Yes", "false": "No: it is silent"}
_CEILINGS = {"": "Exactly this", "true": "At most this"}
_KINDS = {"": "Any kind", "sale": "Sales", "refund": "Refunds"}
_DIRECTIONS = {
    "added": "added to the rate",
    "deducted": "deducted from the rate",
    "against-merchant": "deducted from the rate on sales and added to it on refunds",
}
_ROUNDINGS = {
    "nearest": "to the nearest minor unit, halves away from zero",
    "half-even": "to the nearest minor unit, halves to the even digit",
    "truncate": "toward zero: any fraction of a minor unit is dropped",
    "merchant-favour": "in the merchant's favour: sales up, refunds toward zero",
    "acquirer-favour": "in the acquirer's favour: sales down, refunds away from zero",
}


def _choices(unchosen: str, words: Mapping[str, str]) -> dict[str, str]:
    return {"": unchosen} | {value: said[0].upper() + said[1:] for value, said in words.items()}


def _each_of(codes: str | tuple[str, ...]) -> tuple[str, ...]:
    return (codes,) if isinstance(codes, str) else codes


def _any_of(codes: Sequence[str]) -> str:
    *most, last = codes
    return f"{', '.join(most)} or {last}" if most else last


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Terms(_Frozen):
    """What one term says. Its fields are the keys of its table in a terms file."""

    STAND_IN: ClassVar[dict[str, Any]]
    """The required keys, with values that let the other keys be checked alone. A silent term has them."""
    BESIDE_SILENCE: ClassVar[tuple[str, ...]] = ()
    """The keys that may go with `stated = false`."""

    stated: Annotated[bool, Field(strict=True), Ask("Does the contract state this?", options=_STATED)] = True

    @model_validator(mode="before")
    @classmethod
    def _completed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("stated") is False and (
            others := [key for key in given if key not in ("stated", *cls.BESIDE_SILENCE)]
        ):
            raise ValueError(f"stated = false says that the contract is silent, so leave out {others[0]}")
        return cls.implied(given) | given

    @classmethod
    def implied(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The required keys that these others make needless."""
        return cls.STAND_IN if given.get("stated") is False else {}

    @classmethod
    def lacking(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Stand-ins for the required keys that are neither given nor implied."""
        known = {*given, *cls.implied(given)}
        return {key: value for key, value in cls.STAND_IN.items() if key not in known}

    @property
    def is_plain(self) -> bool:
        """It gives each line one result, in a shape that prose is read into and causes are sought in."""
        return self.stated

    @abstractmethod
    def describe(self) -> str:
        """Whole sentences that leave out nothing, so that a person can hold them against the clause."""

    def to_json(self) -> dict[str, Any]:
        """The shape that clause banks, labels and the readings table use."""
        shape = self.model_dump(mode="json", exclude_defaults=True)
        if self.stated:
            return shape
        kept = ("stated", *self.BESIDE_SILENCE)
        return {key: value for key, value in shape.items() if key in kept and value != self.STAND_IN.get(key)}

    def with_keys(self, keys: Mapping[str, Any]) -> Self:
        """Raises ValidationError when they do not fit."""
        shape = self.to_json()
        for key, rival in (("offset", "offsets"), ("offsets", "offset")):
            if key in keys:
                shape.pop(rival, None)
        return self.model_validate(shape | dict(keys))


class CurrencyTerms(Terms):
    """The currencies a merchant may present, and the one or several it is settled in."""

    STAND_IN: ClassVar = {"currencies": [_NO_CURRENCY], "settlement": _NO_CURRENCY}
    BESIDE_SILENCE: ClassVar = ("settlement",)

    currencies: Annotated[
        Codes, Ask("Currencies that may be presented", "Three-letter codes, such as USD, JPY", kind="codes")
    ]
    settlement: Annotated[
        Code | Codes, Ask("Settlement currency", "One code, or several", kind="code or codes")
    ] = _NO_CURRENCY

    @property
    def settlement_currencies(self) -> tuple[str, ...]:
        return _each_of(self.settlement)

    def describe(self) -> str:
        presented, settled = _any_of(self.currencies), _any_of(self.settlement_currencies)
        if not self.stated:
            said = "The contract lists no currencies, so any may be presented."
            return said if settled == _NO_CURRENCY else f"{said} Transactions are settled in {settled}."
        if settled == _NO_CURRENCY:
            return f"Transactions may be presented in {presented}. No settlement currency is named."
        return f"Transactions may be presented in {presented}, and are settled in {settled}."


class RateDateTerms(Terms):
    """Which day's reference rate a line takes."""

    STAND_IN: ClassVar = {"anchor": "capture", "offset": 0}
    BESIDE_SILENCE: ClassVar = ("refunds", "time_zone", "calendar", "rate_source")

    anchor: Annotated[
        Literal["capture", "settlement"], Ask("Count from", options=_choices(_UNCHOSEN, _ANCHORS))
    ]
    offset: Annotated[Offset, Ask("Take the rate of", options=_OFFSETS)]
    offsets: Annotated[
        tuple[Offset, ...] | None,
        Field(min_length=1),
        Ask("Or of any of these days", "Business Days from it, such as 0, -1", kind="numbers"),
    ] = None
    period: Annotated[Period | None, Ask("Or one rate for a period", options=_choices("No", _PERIODS))] = None
    cutoff: Annotated[Cutoff | None, Ask("Cut-off", "Such as 17:00. Blank if there is none")] = None
    cutoff_inclusive: Annotated[
        bool | None,
        Ask(
            "A capture exactly at the cut-off",
            options=_choices(_UNCHOSEN, _AT_THE_CUTOFF),
            goes_with="cutoff",
        ),
    ] = None
    closed_day: Annotated[
        Literal["next", "previous"], Ask("A day that is not a Business Day moves to", options=_CLOSED_DAYS)
    ] = "next"
    refunds: Annotated[
        Literal["sale"] | None,
        Ask("A refund takes", options={"": "Its own day's rate", "sale": "Its sale's rate"}),
    ] = None
    time_zone: Annotated[
        Zone | None, Ask("Time zone", "Such as Europe/London. Blank for the printed clock")
    ] = None
    calendar: Annotated[str | None, Ask("Calendar", "Blank for the default")] = None
    rate_source: Annotated[
        str | None, Ask("Rate sheet", "Such as ecb, or market if none is named. Blank for the default")
    ] = None

    @classmethod
    def implied(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        if given.get("period"):
            return cls.STAND_IN
        return {"offset": 0} if given.get("offsets") is not None else super().implied(given)

    @model_validator(mode="before")
    @classmethod
    def _has_one_way_to_count(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("offsets") is not None and "offset" in given:
            raise ValueError("give offset or offsets, not both")
        return given

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        if self.period and (self.offset or self.offsets or self.cutoff is not None):
            raise ValueError("a period has one rate, so it goes with no offset and no cut-off")
        if self.period == "fixed" and self.refunds:
            raise ValueError(
                "a fixed rate serves all of a statement's lines, so a refund cannot take its sale's"
            )
        if self.cutoff is not None and (self.anchor, self.offset, self.offsets) != ("capture", 0, None):
            raise ValueError("a cut-off goes only with anchor capture and offset 0, the capture date itself")
        if (self.cutoff is None) != (self.cutoff_inclusive is None):
            raise ValueError("cutoff and cutoff_inclusive are given together or not at all")
        return self

    @property
    def is_plain(self) -> bool:
        return self.stated and not (self.offsets or self.period or self.rate_source == MARKET)

    @property
    def names_published_rate(self) -> bool:
        return self.rate_source != MARKET and (self.stated or bool(self.rate_source))

    def to_json(self) -> dict[str, Any]:
        shape = super().to_json()
        if self.offsets or self.period:
            del shape["offset"]
        elif self.stated:
            shape |= {name: shape.get(name) for name in ("cutoff", "cutoff_inclusive")}
        return shape

    def describe(self) -> str:
        if not self.stated:
            said = [
                "The contract names no day, so a transaction may take the rate of any Business Day from the "
                "one before its capture to its settlement."
            ]
        elif self.period == "fixed":
            said = [f"A transaction takes {_PERIODS[self.period]}."]
        elif self.period:
            said = [f"A transaction takes {_PERIODS[self.period]} of its {self.anchor} date."]
        else:
            days = "; or of ".join(map(self._day, self.offsets or [self.offset]))
            said = [f"A transaction takes the rate of {days}."]
        if self.cutoff is not None:
            late = "at or after" if self.cutoff_inclusive else "after"
            said.append(f"One captured {late} {self.to_json()['cutoff']} takes the next Business Day's rate.")
        if self.refunds:
            said.append("A refund takes the rate of its sale's day.")
        if self.time_zone:
            said.append(f"Times are in {self.time_zone}.")
        if self.calendar:
            said.append(f"Business Days follow the calendar {self.calendar!r}.")
        if self.rate_source == MARKET:
            said.append("No published rate is named, so any plausible market rate will do.")
        elif self.rate_source:
            said.append(f"Rates come from {self.rate_source!r}.")
        return " ".join(said)

    def _day(self, offset: int) -> str:
        if not offset:
            return f"its {self.anchor} date, or of the {self.closed_day} Business Day if that day is not one"
        count = "the Business Day" if abs(offset) == 1 else f"the day {abs(offset)} Business Days"
        return f"{count} {'before' if offset < 0 else 'after'} its {self.anchor} date"


class Condition(_Frozen):
    """What must all hold for a rule to reach a line. Sizes compare the absolute amount."""

    SIZES: ClassVar = ("min_amount", "above_amount", "max_amount", "below_amount")

    currencies: Annotated[Codes | None, Ask("In currencies", kind="codes")] = None
    settlement: Annotated[Code | Codes | None, Ask("Settled in", kind="code or codes")] = None
    kind: Annotated[Kind | None, Ask("On", options=_KINDS)] = None
    min_amount: Annotated[Amount | None, Ask("Of at least")] = None
    above_amount: Annotated[Amount | None, Ask("Of more than")] = None
    max_amount: Annotated[Amount | None, Ask("Of at most")] = None
    below_amount: Annotated[Amount | None, Ask("Of less than")] = None
    captured_from: Annotated[date | None, Ask("Captured from", kind="date")] = None
    captured_to: Annotated[date | None, Ask("Captured until", kind="date")] = None
    card_scheme: Annotated[Label | Labels | None, Ask("With the card scheme", kind="words")] = None
    card_region: Annotated[Label | Labels | None, Ask("With the card region", kind="words")] = None
    price_category: Annotated[Label | Labels | None, Ask("In the price category", kind="words")] = None

    @property
    def traits(self) -> dict[str, tuple[str, ...]]:
        return {name: _each_of(wanted) for name in TRAITS if (wanted := getattr(self, name))}

    def lacking(self, traits: Traits) -> str | None:
        """The first column that it needs and a line leaves empty."""
        return next((name for name in self.traits if traits[TRAITS.index(name)] is None), None)

    def may_take(self, traits: Traits) -> bool:
        """Letter case does not count, and an empty column rules nothing out."""
        pairs = ((traits[TRAITS.index(name)], wanted) for name, wanted in self.traits.items())
        return all(own is None or own.casefold() in map(str.casefold, wanted) for own, wanted in pairs)

    @property
    def settlement_currencies(self) -> tuple[str, ...]:
        return _each_of(self.settlement or ())

    @property
    def has_sizes(self) -> bool:
        return any(getattr(self, name) is not None for name in self.SIZES)

    @property
    def is_plain(self) -> bool:
        others = self.settlement, self.max_amount, self.below_amount, self.captured_to
        return not self.traits and all(each is None for each in others)

    def holds(
        self, currency: str, kind: Kind, size: Decimal | None, captured: date, settlement: str | None = None
    ) -> bool:
        """With no size, whether all its other conditions hold."""
        return (
            (self.currencies is None or currency in self.currencies)
            and (self.settlement is None or settlement in self.settlement_currencies)
            and self.kind in (None, kind)
            and (self.captured_from is None or captured >= self.captured_from)
            and (self.captured_to is None or captured <= self.captured_to)
            and (size is None or self.takes_size(size))
        )

    def takes_size(self, size: Decimal) -> bool:
        return (
            (self.min_amount is None or size >= self.min_amount)
            and (self.above_amount is None or size > self.above_amount)
            and (self.max_amount is None or size <= self.max_amount)
            and (self.below_amount is None or size < self.below_amount)
        )

    def describe(self) -> str:
        parts = [f"{self.kind}s" if self.kind else "transactions"]
        if self.currencies:
            parts.append(f"in {_any_of(self.currencies)}")
        if self.settlement:
            parts.append(f"settled in {_any_of(self.settlement_currencies)}")
        parts += (f"with the {name.replace('_', ' ')} {_any_of(own)}" for name, own in self.traits.items())
        sizes = "of {:,f} or more", "of more than {:,f}", "of {:,f} or less", "of less than {:,f}"
        for name, wording in zip(self.SIZES, sizes, strict=True):
            if (size := getattr(self, name)) is not None:
                parts.append(wording.format(size))
        if self.captured_from:
            parts.append(f"captured on or after {self.captured_from}")
        if self.captured_to:
            parts.append(f"{'and' if self.captured_from else 'captured'} on or before {self.captured_to}")
        return " ".join(parts)


class MarkupRule(_Frozen):
    when: Condition
    bps: Annotated[Bps, Ask("Basis points")]
    at_most: Annotated[bool, Field(strict=True), Ask("The charge is", options=_CEILINGS)] = False

    @model_validator(mode="after")
    def _ceiling_is_above_zero(self) -> Self:
        if self.at_most and self.bps < 0:
            raise ValueError("at_most permits anything from zero up to bps, so bps cannot be negative")
        return self

    def describe(self) -> str:
        return f"{'at most ' * self.at_most}{plain_number(self.bps)} bps"


class FeeRule(MarkupRule):
    """Its amounts are in major units of the settlement currency."""

    fixed: Annotated[Amount | None, Ask("Plus a fixed amount", "In the settlement currency")] = None
    minimum: Annotated[Amount | None, Ask("With a minimum of", "In the settlement currency")] = None

    def describe(self) -> str:
        fixed = f" plus {self.fixed:,f}" if self.fixed else ""
        return super().describe() + fixed + (f" with a minimum of {self.minimum:,f}" if self.minimum else "")


class RuledTerms(Terms):
    """The first rule that holds gives the charge."""

    STAND_IN: ClassVar = {"rules": [{"when": {}, "bps": 0}]}

    rules: tuple[MarkupRule, ...]

    @model_validator(mode="after")
    def _every_line_has_a_rule(self) -> Self:
        if any(value is not None for value in vars(self.rules[-1].when).values()):
            raise ValueError("the last rule must have an empty `when`, so that every line has a rule")
        return self

    @property
    def is_plain(self) -> bool:
        return self.stated and all(rule.when.is_plain and not rule.at_most for rule in self.rules)

    def _cases(self) -> str:
        *carve_outs, rest = self.rules
        cases = [f"{rule.describe()} on {rule.when.describe()}" for rule in carve_outs]
        cases.append(f"{rest.describe()} on {'all other' if carve_outs else 'all'} transactions")
        return "; ".join(cases) + (". The first that fits applies." if len(carve_outs) > 1 else ".")


class MarkupTerms(RuledTerms):
    """A charge within the rate. `direction` is None unless the contract says."""

    BESIDE_SILENCE: ClassVar = ("direction",)

    rules: Annotated[
        tuple[MarkupRule, ...],
        Field(min_length=1, max_length=MAX_RULES),
        Ask("Markup in basis points", "150 is 1.5%"),
    ]
    direction: Annotated[
        Direction | None, Ask("Direction", options=_choices("The contract does not say", _DIRECTIONS))
    ] = None

    def describe(self) -> str:
        said = (
            f"The markup is {self._cases()}"
            if self.stated
            else "The contract states no markup. That permits none on a published rate, and any on another."
        )
        return f"{said} It is {_DIRECTIONS[self.direction]}." if self.direction else said


class FeeTerms(RuledTerms):
    """A charge apart from the rate, on the converted amount."""

    rules: Annotated[
        tuple[FeeRule, ...],
        Field(min_length=1, max_length=MAX_RULES),
        Ask("Fee in basis points", "200 is 2% of the converted amount"),
    ]

    def describe(self) -> str:
        if not self.stated:
            return "The contract states no fee apart from the rate, so any fee counts toward the markup."
        return f"The fee on the converted amount is {self._cases()}"


class RoundingTerms(Terms):
    """How the exact amount becomes a whole number of minor units."""

    STAND_IN: ClassVar = {"rounding": "nearest"}

    rounding: Annotated[
        Rounding, Ask("Converted amounts are rounded", options=_choices(_UNCHOSEN, _ROUNDINGS))
    ]
    halves: Annotated[
        Literal["either"] | None,
        Ask("An exact half", options={"": "Goes as above", "either": "May go either way"}),
    ] = None

    @model_validator(mode="after")
    def _halves_are_open(self) -> Self:
        if self.halves and self.rounding != "nearest":
            raise ValueError(f"halves goes only with nearest, since {self.rounding} settles them")
        return self

    @property
    def is_plain(self) -> bool:
        return self.stated and not self.halves

    def describe(self) -> str:
        if not self.stated:
            return "The contract states no rounding, so any amount under one minor unit from exact will do."
        way = "to the nearest minor unit, halves either way" if self.halves else _ROUNDINGS[self.rounding]
        return f"Converted amounts are rounded {way}."


class Clause(StrEnum):
    """Each term of a contract, in the order in which the rules need them.

    Its value is its public alias: what results store, and what a text statement numbers it.
    """

    CURRENCIES = "C.1", CurrencyTerms, "contracted-currency", "Currencies"
    RATE_DATE = "C.2", RateDateTerms, "reference-rate", "Reference rate"
    MARKUP = "C.3", MarkupTerms, "markup", "Markup"
    ROUNDING = "C.4", RoundingTerms, "rounding", "Rounding"
    FEE = "fee", FeeTerms, "conversion-fee", "Conversion fee"

    model: type[Terms]
    basis: str
    """What a finding that rests on it gives as its basis."""
    heading: str

    def __new__(cls, alias: str, model: type[Terms], basis: str, heading: str) -> Self:
        clause = str.__new__(cls, alias)
        clause._value_, clause.model, clause.basis, clause.heading = alias, model, basis, heading
        return clause

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def key(self) -> str:
        """Its name in a terms file and on the command line."""
        return self.name.lower()


CLAUSES: tuple[Clause, ...] = tuple(clause for clause in Clause if clause.startswith("C."))
"""The numbered ones, which every contract has and the grammar reads."""
OPTIONAL = tuple(clause for clause in Clause if clause not in CLAUSES)
"""A contract that lacks one of these is silent on it."""
READ_BY_MODELS = (*CLAUSES, Clause.FEE)
"""An agreement's id covers this list, so a change to it lapses every confirmation of a whole agreement."""
CLAUSE_OF_KEY = {clause.key: clause for clause in Clause}
# These are asked with a stored alias as often as with a member.
KEY_OF: dict[str, str] = {clause: clause.key for clause in Clause}
TERMS_OF: dict[str, type[Terms]] = {clause: clause.model for clause in Clause}
WORDS_FOR: dict[str, str] = {clause: f"the {clause.key.replace('_', ' ')}" for clause in Clause}
