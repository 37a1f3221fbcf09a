"""The rulebook for one line, top to bottom."""

from datetime import date
from fractions import Fraction
from functools import cached_property

from fx_pipeline.gate.calendar import contract_rate_date
from fx_pipeline.gate.money import BPS, ROUNDINGS, contract_markup_bps, exact_amount, nearest
from fx_pipeline.gate.records import Context, Line, Verdict

BASIS_OF_CLAUSE = {"C.1": "contracted-currency", "C.2": "reference-rate", "C.3": "markup", "C.4": "rounding"}


def derive(line: Line, context: Context, is_repeat: bool) -> Verdict:
    """The line takes the first finding that applies (FX-10); a rule whose term is unread is skipped."""
    unread = tuple(basis for clause, basis in BASIS_OF_CLAUSE.items() if context.terms[clause] is None)
    listed = context.terms["C.1"]
    if listed is not None and line.currency not in listed["currencies"]:
        return Verdict(
            None, None, None, "CURRENCY-NOT-CONTRACTED", "contracted-currency", None, unread, "line"
        )

    case = _Case(line, context)

    def verdict(finding: str, basis: str, impact: int | None, cites: str | None) -> Verdict:
        return Verdict(case.rate_date, case.markup_bps, case.rounding, finding, basis, impact, unread, cites)

    if is_repeat:
        return verdict("TRANSACTION-CONVERTED-TWICE", "transaction-identity", nearest(case.settled), "line")
    if breach := case.first_breach():
        finding, basis, cites = breach
        return verdict(finding, basis, None if unread else case.impact(), cites)
    if unread:
        return verdict("UNRESOLVED", unread[0], None, None)
    return verdict("CONFORMS", "none", 0, None)


class _Case:
    """A line beside its three contract readings. Money here is in minor units."""

    def __init__(self, line: Line, context: Context) -> None:
        self.line = line
        self.context = context
        dating, markup, rounding = (context.terms[clause] for clause in ("C.2", "C.3", "C.4"))
        self.rate_date: date | None = (
            contract_rate_date(line, dating, context.closed_days) if dating else None
        )
        self.markup_bps = contract_markup_bps(line, markup) if markup else None
        self.rounding: str | None = rounding["rounding"] if rounding else None
        self.direction: str = (markup or {}).get("direction") or context.default_direction
        self.sheet = context.sheet.get((line.currency, self.rate_date)) if self.rate_date else None
        self.scale: int = 10**context.minor_units
        self.settled = line.settled * self.scale

    def first_breach(self) -> tuple[str, str, str] | None:
        """FX-5 to FX-8: the finding, its basis and what it cites."""
        line = self.line
        if self._rate_is_off:
            used_another_date = line.rate_date not in (None, self.rate_date)
            cites = "C.2" if used_another_date else "sheet" if self.sheet else "line"
            return "REFERENCE-RATE-OFF-CONTRACT", "reference-rate", cites
        tolerance = self.context.markup_tolerance_bps
        if self.markup_bps is not None and abs(line.markup_bps - self.markup_bps) > tolerance:
            return "MARKUP-OFF-CONTRACT", "markup", "C.3"
        exact = self._converted(line.rate, line.markup_bps)
        if abs(self.settled - exact) >= 1:
            return "CONVERSION-MISCOMPUTED", "conversion-arithmetic", "line"
        if self.rounding is not None and self.settled != ROUNDINGS[self.rounding](exact):
            return "ROUNDING-OFF-CONTRACT", "rounding", "C.4"
        return None

    def impact(self) -> int | None:
        """FX-11: settled less the amount that the contract supports."""
        if self.sheet is None or self.markup_bps is None or self.rounding is None:
            return None
        rate = self.sheet.rate if self._rate_is_off else self.line.rate
        return nearest(self.settled - ROUNDINGS[self.rounding](self._converted(rate, self.markup_bps)))

    @cached_property
    def _rate_is_off(self) -> bool:
        if self.sheet is None:
            # With C.1 unread the currency may simply be uncontracted, so a gap proves nothing.
            return self.rate_date is not None and self.context.terms["C.1"] is not None
        return abs(self.line.rate - self.sheet.rate) > self.sheet.rate * self.context.rate_tolerance_bps * BPS

    def _converted(self, rate: Fraction, markup_bps: Fraction) -> Fraction:
        return exact_amount(self.line.amount, rate, markup_bps, self.direction) * self.scale
