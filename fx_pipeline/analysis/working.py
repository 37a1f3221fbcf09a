"""The working behind one stored finding, step by step, as a person would redo it on paper."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from typing import Any
from zoneinfo import ZoneInfo

from fx_pipeline.domain import money
from fx_pipeline.domain.currencies import minor_units as currency_places
from fx_pipeline.domain.schemas import SALE_COLUMNS
from fx_pipeline.domain.terms import Clause, FeeRule, RateDateTerms, RoundingTerms
from fx_pipeline.domain.wording import counted
from fx_pipeline.rulebook.rate_date import month_end

Row = Mapping[str, Any]
Step = dict[str, str]
"""A `name`, the `working` that leads to it, and its `value`."""
IsListed = Callable[[date], bool | None]
"""Whether the calendar lists a day as closed; None when that is not known."""

_SHOWN_DECIMALS = 12
_HALF = Fraction(1, 2)
_ROUND: dict[str, Callable[[Fraction], int]] = {
    "nearest": money.nearest,
    "truncate": int,
    "merchant-favour": ceil,
    "acquirer-favour": floor,
    "half-even": round,
}


def figure(value: Fraction | Decimal | int) -> str:
    """Every digit. A fraction that never ends is cut, and says so with three dots."""
    value = Fraction(value)
    places = next((n for n in range(value.denominator.bit_length()) if 10**n % value.denominator == 0), None)
    shown = _SHOWN_DECIMALS if places is None else places
    whole, rest = divmod(int(abs(value) * 10**shown), 10**shown)
    decimals = f".{rest:0{shown}d}" if shown else ""
    return f"{'-' * (value < 0)}{whole}{decimals}{'...' * (places is None)}"


def contract_clock(line: Row, terms: RateDateTerms | None) -> datetime:
    captured: datetime = line["captured"]
    offset = line["captured_utc_offset_minutes"]
    if not (terms and terms.time_zone and line["captured_has_time"]) or offset is None:
        return captured
    zoned = captured.replace(tzinfo=timezone(timedelta(minutes=offset)))
    return zoned.astimezone(ZoneInfo(terms.time_zone)).replace(tzinfo=None)


def calendar_steps(
    line: Row, captured: datetime, terms: RateDateTerms, is_listed: IsListed
) -> tuple[list[str], list[date]]:
    """FX-4 in words, and the permitted days that it reaches."""
    if terms.period == "fixed":
        return ["One day's rate serves all the statement's lines: the day that its first lines keep to."], []
    steps = []
    if terms.refunds and line["amount"] < 0:
        if line.get("sale_captured") is None:
            return ["A refund takes its sale's rate, and no sale was found."], []
        line = {name.removeprefix("sale_"): line[name] for name in SALE_COLUMNS}
        when = f"at {line['captured']}" if line["captured_has_time"] else f"on {line['captured'].date()}"
        steps.append(f"A refund takes its sale's rate. The sale was captured {when}.")
        captured = contract_clock(line, terms)
    if captured != line["captured"]:
        steps.append(f"In {terms.time_zone}, the capture is at {captured}.")
    day: date | None = captured.date() if terms.anchor == "capture" else line["settles"]
    if day is None:
        return [f"{Clause.RATE_DATE} counts from the settlement date, which the line does not give."], []
    steps.append(f"Start from the {terms.anchor} date, {day:%A} {day}.")

    if not terms.stated:
        before = _counted(day, -1, terms, is_listed, steps)
        last = max(day, line["settles"] or day)
        days = _open_days(before or day, last, is_listed)
        steps.append(f"No day is stated, so any Business Day from then to {last} is permitted.")
        return _with_choice(steps, days), days
    if terms.period:
        taken = (
            "the average of the Business Days' rates"
            if terms.period == "month-average"
            else "the last Business Day's rate"
        )
        return [*steps, f"Take {taken} in {day:%B %Y}."], month_days(day, is_listed)[-1:]

    is_late = False
    if terms.cutoff is not None:
        is_late = captured.time() > terms.cutoff or (
            captured.time() == terms.cutoff and bool(terms.cutoff_inclusive)
        )
        rule = f"the cut-off ({'at or after' if terms.cutoff_inclusive else 'after'} {terms.cutoff})"
        steps.append(
            f"{captured.time()} is {'past' if is_late else 'not past'} {rule}."
            if line["captured_has_time"]
            else f"The line gives no time to hold against {rule}."
        )
    counts = [1] if is_late else terms.offsets or [terms.offset]
    days = [each for count in counts if (each := _counted(day, count, terms, is_listed, steps))]
    return _with_choice(steps, days), days


def month_days(day: date, is_listed: IsListed) -> list[date]:
    return _open_days(day.replace(day=1), month_end(day), is_listed)


def _open_days(first: date, last: date, is_listed: IsListed) -> list[date]:
    days = (first + timedelta(n) for n in range((last - first).days + 1))
    return [day for day in days if _is_open(day, is_listed)[0]]


def _with_choice(steps: list[str], days: list[date]) -> list[str]:
    named = list(dict.fromkeys(map(str, days)))
    return (
        [*steps, f"The line is held to whichever of {', '.join(named)} suits it best."]
        if named[1:]
        else steps
    )


def _counted(
    day: date, count: int, terms: RateDateTerms, is_listed: IsListed, steps: list[str]
) -> date | None:
    """Adds its steps. None if they cannot be followed to the end."""
    if not count:
        is_open, why = _is_open(day, is_listed)
        steps.append(why)
        if is_open is not False:
            return day if is_open else None
        count = -1 if terms.closed_day == "previous" else 1
    steps.append(f"Go {'forward' if count > 0 else 'back'} {counted(abs(count), 'Business Day')}.")
    way = 1 if count > 0 else -1
    while count:
        day += timedelta(days=way)
        is_open, why = _is_open(day, is_listed)
        steps.append(why)
        if is_open is None:
            return None
        count -= way * is_open
    return day


def _is_open(day: date, is_listed: IsListed) -> tuple[bool | None, str]:
    if day.weekday() >= 5:
        return False, f"{day:%A} {day} is closed: a weekend."
    match is_listed(day):
        case None:
            return None, f"Whether {day:%A} {day} is closed is not known."
        case True:
            return False, f"{day:%A} {day} is closed: the calendar lists it."
    return True, f"{day:%A} {day} is a Business Day."


@dataclass(frozen=True)
class Latitude:
    """What the terms permit beyond the figures that a finding stores."""

    is_ceiling: bool = False
    is_any_markup: bool = False
    rounding: RoundingTerms | None = None
    has_fee: bool = False
    fee: FeeRule | None = None


class Arithmetic:
    """FX-5 to FX-11 for one line. `impact_minor` is what these steps come to, where they reach it."""

    def __init__(
        self,
        line: Row,
        finding: Row,
        sheet_rate: Fraction | None,
        minor_units: int,
        is_own_sheet: bool,
        latitude: Latitude,
    ) -> None:
        self._is_own_sheet, self._latitude = is_own_sheet, latitude
        self._allowance_bps = finding.get("market_allowance_bps") or 0
        self._line, self._finding, self._sheet = line, finding, sheet_rate
        self._amount, self._settled = Fraction(line["amount"]), Fraction(line["settled"])
        self._unit = Fraction(1, 10**minor_units)
        self._tolerance = Fraction(finding["rate_tolerance_bps"])
        direction = finding["markup_direction"]
        self._sign = (
            1 if direction == "added" or (direction == "against-merchant" and self._amount < 0) else -1
        )
        self.impact_minor: int | None = None
        self.steps: list[Step] = []
        if line["repeat_of_line"] is not None and direction:
            why = f"line {line['repeat_of_line']} converts the same transaction, so none of it is supported"
            self.steps = [self._impact(self._settled, f"{figure(self._settled)} - 0; {why}")]
        elif direction:
            is_all_in = line["rate"] is None or (line.get("fx_fee") and not latitude.has_fee)
            self.steps = list(self._all_in() if is_all_in else self._printed())
            self._add_fee()

    def _add_fee(self) -> None:
        if not (rule := self._latitude.fee) or self._line["fx_fee"] is None:
            return
        fee, charged = abs(self._settled) * Fraction(rule.bps) / 10_000, Fraction(self._line["fx_fee"])
        working = f"{figure(abs(self._settled))} x {figure(rule.bps)} / 10000"
        if rule.fixed:
            fee, working = fee + Fraction(rule.fixed), f"{working} + {figure(rule.fixed)}"
        if rule.minimum is not None:
            fee, working = max(fee, Fraction(rule.minimum)), f"{working}, or {figure(rule.minimum)} if more"
        self.steps.append(_step("highest fee" if rule.at_most else "fee", working, figure(fee)))
        fee = _between(charged, Fraction(0), fee) if rule.at_most else fee
        excess = (charged - fee) / self._unit
        gap = f"{figure(abs(excess))} minor units, {'over' if abs(excess) > 1 else 'within'} the 1 allowed"
        self.steps.append(_step("fee gap", f"|{figure(charged)} - {_term(fee)}|", gap))
        is_misfit = self._line["rate"] is None and self._finding["finding"] == "CONVERSION-MISCOMPUTED"
        if abs(excess) > 1 and not (is_misfit or self._finding["unresolved_terms"]):
            before, rounded = self.impact_minor or 0, money.nearest(excess)
            self.impact_minor = before - rounded
            working = f"{before} for the conversion - {_term(Fraction(rounded))} for the fee"
            self.steps.append(_step("impact with the fee", working, f"{self.impact_minor} minor units"))

    def _printed(self) -> Iterator[Step]:
        (rate, blur), markup = self._priced("rate"), Fraction(self._line["markup_bps"])
        agreed, rounding = self._finding["contract_markup_bps"], self._finding["contract_rounding"]
        yield from self._inversion("rate", rate)
        if self._sheet and not self._is_own_sheet and self._used_sheet(rate, self._sheet, blur, markup):
            yield _step(
                "applied rate", f"the sheet's, printed as {figure(self._line['rate'])}", figure(self._sheet)
            )
            rate = self._sheet
        is_rounded, supported_rate = bool(self._line.get("is_rounded")), rate
        if self._sheet is not None:
            nearest = _between(rate, *(self._sheet * each for each in self._market_factors()))
            if self._allowance_bps:
                working = f"the nearest within {self._allowance_bps} bps of {figure(self._sheet)}"
                yield _step("market rate", working, figure(nearest))
            gap = abs(rate - nearest) / nearest * 10_000
            working = f"|{figure(rate)} - {figure(nearest)}| / {figure(nearest)} x 10000"
            tolerance = self._tolerance + is_rounded * blur / nearest * 10_000
            yield _step("rate gap", working, _against(gap, tolerance))
            supported_rate = nearest if gap > tolerance else rate
        if self._latitude.is_ceiling:
            working = f"the nearest from 0 to {figure(agreed)}"
            agreed = _between(markup, Fraction(0), Fraction(agreed))
            yield _step("permitted markup", working, f"{figure(agreed)} bps")
        if agreed is not None:
            gap, allowed = abs(markup - Fraction(agreed)), Fraction(self._finding["markup_tolerance_bps"])
            yield _step("markup gap", f"|{figure(markup)} - {figure(agreed)}|", _against(gap, allowed))
        exact, working = self._product(rate, markup)
        yield _step("exact amount", working, figure(exact))
        if rounding:
            yield _step("rounded", f"{rounding}, to {figure(self._unit)}", figure(self._rounded(exact)))
        yield self._distance("distance from exact", exact)
        if is_rounded:
            yield self._allowance(self._slack(rate) + abs(exact) / rate * blur / self._unit)
        agreed = markup if self._latitude.is_any_markup else agreed
        if self._sheet is not None and agreed is not None and (rounding or self._latitude.rounding):
            exact, working = self._product(supported_rate, Fraction(agreed))
            supported = self._rounded(exact)
            yield _step("supported", f"{working} = {figure(exact)}, rounded", figure(supported))
            if not self._finding["unresolved_terms"]:
                yield self._impact(self._settled - supported, f"{figure(self._settled)} - {_term(supported)}")

    def _all_in(self) -> Iterator[Step]:
        if self._line["all_in_rate"] is not None:
            printed, blur = self._priced("all_in_rate")
            own, slack = self._amount * printed, self._slack(printed) + abs(self._amount) * blur / self._unit
            yield from self._inversion("all_in_rate", printed)
            yield _step("at its own rate", f"{figure(self._amount)} x {figure(printed)}", figure(own))
            yield self._distance("distance from that", own)
            yield self._allowance(slack)
            if abs(self._settled - own) > slack * self._unit:
                yield self._impact(self._settled - own, f"{figure(self._settled)} - {_term(own)}")
                return
        if self._sheet is None or (agreed := self._finding["contract_markup_bps"]) is None:
            return
        if not self._latitude.has_fee and (fee := Fraction(self._line.get("fx_fee") or 0)):
            yield _step(
                "after the fee", f"{figure(self._settled)} - {_term(fee)}", figure(self._settled - fee)
            )
            self._settled -= fee
        slack = self._slack(self._sheet)
        supported, working = self._product(self._sheet, Fraction(agreed))
        if self._latitude.is_ceiling or self._allowance_bps:
            yield _step(
                "at the ceiling" if self._latitude.is_ceiling else "at the benchmark",
                working,
                figure(supported),
            )
            marked = supported, self._amount * self._sheet if self._latitude.is_ceiling else supported
            ends = [each * factor for each in marked for factor in self._market_factors()]
            room = f", with the market {self._allowance_bps} bps either way" * bool(self._allowance_bps)
            working = f"the nearest from {figure(min(ends))} to {figure(max(ends))}{room}"
            supported = _between(self._settled, min(ends), max(ends))
        yield _step("supported", working, figure(supported))
        yield self._distance("distance from supported", supported)
        allowed = abs(supported) * self._tolerance / 10_000 / self._unit + slack
        working = f"{figure(self._tolerance)} bps of supported + {figure(slack)} for rounding"
        yield _step("allowed", working, f"{figure(allowed)} minor units")
        if abs(self._settled - supported) <= allowed * self._unit:
            self.impact_minor = 0
        elif not self._finding["unresolved_terms"]:
            yield self._impact(self._settled - supported, f"{figure(self._settled)} - {_term(supported)}")

    def _priced(self, name: str) -> tuple[Fraction, Fraction]:
        """A printed rate as the price of the line's currency, and how far rounding may have moved it."""
        printed, step = Fraction(self._line[name]), money.half_step(self._line[name])
        if self._line.get("rate_is_inverse"):
            return 1 / printed, 1 / (printed - step) - 1 / printed
        return printed, step

    def _inversion(self, name: str, rate: Fraction) -> Iterator[Step]:
        if self._line.get("rate_is_inverse"):
            yield _step("its own rate", f"1 / {figure(self._line[name])}", figure(rate))

    def _used_sheet(self, printed: Fraction, sheet: Fraction, blur: Fraction, markup: Fraction) -> bool:
        at_sheet, at_printed = (self._product(rate, markup)[0] for rate in (sheet, printed))
        is_as_rounded = not self._finding["contract_rounding"] or self._settled == self._rounded(at_sheet)
        is_better = is_as_rounded or abs(self._settled - at_printed) >= self._unit
        return (
            0 < abs(printed - sheet) < 2 * blur and abs(self._settled - at_sheet) < self._unit and is_better
        )

    def _slack(self, rate: Fraction) -> Fraction:
        own_unit = Fraction(1, 10 ** (currency_places(self._line["currency"]) or 0))
        return max(max(self._line["settled_parts"] or 1, 2) * _HALF, own_unit * rate / self._unit)

    def _allowance(self, minor: Fraction) -> Step:
        return _step(
            "allowed", "for the rounding of the amounts and the rate", f"{figure(minor)} minor units"
        )

    def _product(self, rate: Fraction, markup: Fraction) -> tuple[Fraction, str]:
        factor = f"(1 {'+' if self._sign > 0 else '-'} {_term(markup)} / 10000)"
        exact = self._amount * rate * (1 + self._sign * markup / 10_000)
        return exact, f"{figure(self._amount)} x {figure(rate)} x {factor}"

    def _market_factors(self) -> list[Fraction]:
        return [1 + Fraction(way * self._allowance_bps, 10_000) for way in (-1, 1)]

    def _rounded(self, exact: Fraction) -> Fraction:
        """Where either neighbour will do, the one nearer to what was settled."""
        terms, minor = self._latitude.rounding, exact / self._unit
        if terms and (not terms.stated or (terms.halves and minor.denominator == 2)):
            return _between(self._settled, floor(minor) * self._unit, ceil(minor) * self._unit)
        return _ROUND[self._finding["contract_rounding"]](exact / self._unit) * self._unit

    def _distance(self, name: str, other: Fraction) -> Step:
        minor = abs(self._settled - other) / self._unit
        return _step(name, f"|{figure(self._settled)} - {_term(other)}|", f"{figure(minor)} minor units")

    def _impact(self, difference: Fraction, working: str) -> Step:
        minor = difference / self._unit
        # A conforming line's impact is 0 by rule, even with a markup that is off within its tolerance.
        if minor and self._finding["finding"] in ("CONFORMS", "FEE-OFF-CONTRACT"):
            self.impact_minor = 0
            return _step(
                "difference", working, f"{figure(minor)} minor units, which is within what is allowed"
            )
        self.impact_minor = money.nearest(minor)
        rounded = "" if minor == self.impact_minor else ", to the nearest"
        return _step("impact", working + rounded, f"{self.impact_minor} minor units")


def _step(name: str, working: str, value: str) -> Step:
    return {"name": name, "working": working, "value": value}


def _between(value: Fraction, one: Fraction, other: Fraction) -> Fraction:
    return sorted([value, one, other])[1]


def _term(value: Fraction) -> str:
    return f"({figure(value)})" if value < 0 else figure(value)


def _against(gap: Fraction, tolerance: Fraction) -> str:
    return (
        f"{figure(gap)} bps, {'over' if gap > tolerance else 'within'} the tolerance of {figure(tolerance)}"
    )
