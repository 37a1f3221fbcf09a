"""What the contract gives each line: its currencies, rate, markup, rounding and fee."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import Ints, Mask, day_of, present
from fx_pipeline.domain.inputs import DEFAULT, ECB, ECB_CALENDAR, Reference
from fx_pipeline.domain.rate_book import HISTORY
from fx_pipeline.domain.terms import MARKET, Clause, Direction, MarkupTerms, RateDateTerms, Rounding, Terms
from fx_pipeline.rulebook.calendars import Calendar, Calendars
from fx_pipeline.rulebook.cases import Coded, Columns, for_each
from fx_pipeline.rulebook.day_rates import day_rates
from fx_pipeline.rulebook.exact import Exact
from fx_pipeline.rulebook.in_force import Readings
from fx_pipeline.rulebook.line_values import Applied
from fx_pipeline.rulebook.markup import direction_used, lacking_column, rule_taken, sign_of
from fx_pipeline.rulebook.rate_date import DAY, Lack, contract_clock, rate_dates, sales_rate_dates
from fx_pipeline.rulebook.sheets import Sheets, Wanted


@dataclass(frozen=True)
class Due(Columns):
    captured: Ints
    """On the contract's clock."""
    captured_date: Coded[date]
    terms: dict[Clause, Coded[Any]]
    """None where a term is unread."""
    # Currencies
    has_currencies: Mask
    is_unlisted: Mask
    # Rate date
    calendar: Coded[Calendar]
    sheet: Coded[str | None]
    """None for the statement's own."""
    rate_days: Coded[tuple[date, ...]]
    """Every day whose rate is permitted."""
    rate_day: Coded[date | None]
    """The one of them that the line is held to."""
    has_rate_day: Mask
    lack: Coded[Lack | None]
    has_rate: Mask
    rate: Exact
    """1 where there is none, so that arithmetic on whole columns stays defined."""
    allowance_bps: Coded[int | None]
    """How far a market rate may be from that."""
    # Markup
    markup_rule: Coded[int]
    markup: Coded[Decimal | None]
    has_markup: Mask
    markup_bps: Exact
    is_ceiling: Mask
    is_any_markup: Mask
    """The contract states none, and names no published rate."""
    is_direction_stated: Mask
    direction: Coded[Direction]
    markup_sign: Ints
    # Rounding
    rounding: Coded[Rounding | None]
    has_rounding: Mask
    # Fee
    fee_rule: Coded[int]
    lacking_column: Coded[str | None]
    """One that a markup or fee rule depends on, and the line leaves empty. That term is then unread."""

    def is_silent(self, clause: Clause) -> Mask:
        return self.terms[clause].where(lambda own: own and not own.stated)

    @property
    def has_fee(self) -> Mask:
        """The contract charges one apart from the rate, so a line's fee is no part of its markup."""
        return ~self.is_silent(Clause.FEE)

    @property
    def has_loose_rate(self) -> Mask:
        """The terms give something other than one day's rate on one sheet."""
        return self.terms[Clause.RATE_DATE].where(lambda own: own and not own.is_plain)

    @property
    def has_gap(self) -> Mask:
        """The sheet lacks a rate that this line needs. A statement's own must have a plain term's."""
        may_lack = self.sheet.where() | self.has_loose_rate
        return self.has_rate_day & ~self.has_rate & ~self.is_unlisted & may_lack


@dataclass(frozen=True)
class Changes(Columns):
    """Lays other terms over each line's contract, to see what the rules would make of them."""

    terms: dict[Clause, Coded[Terms | None]]
    """None leaves the clause as it is."""
    rate_shift: Ints
    """Business Days between the day that the terms give and the day whose rate is used."""
    ignores_closed_days: Mask


class Kept(NamedTuple):
    """The direction that a merchant's first lines keep to, and the statement that showed it."""

    direction: Direction
    statement: str


@dataclass(frozen=True)
class Inferred:
    """What the terms leave to the lines."""

    directions: Mapping[str, Kept] = field(default_factory=dict)
    """By merchant."""
    fixed_days: Mapping[str, date] = field(default_factory=dict)
    """By statement version, the day whose rate serves all its lines."""


class Contract:
    """The terms, calendars and rates of every statement in a corpus."""

    def __init__(
        self, corpus: pa.Table, readings: pa.Table, reference: Reference, direction: Direction | None
    ) -> None:
        self.corpus, self.reference, self._direction = corpus, reference, direction
        self.readings = {clause: Readings(clause, readings, corpus) for clause in Clause}
        self.calendars = Calendars(corpus, reference)
        self.sheets = Sheets(corpus, reference)
        self.take(Inferred())

    def take(self, inferred: Inferred) -> None:
        self.inferred = inferred
        heads = self.corpus.select(["merchant", "statement", "statement_version"])
        is_text, count = present(self.corpus["schedule"]), len(heads)
        self._kept: Coded[Direction | None] = Coded.same(None, count)
        self._fixed_day: Coded[date | None] = Coded.same(None, count)
        self.is_first_added = np.zeros(count, bool)
        if inferred.directions:
            kept = Coded.of(heads["merchant"]).map(inferred.directions.get).only(~is_text)
            self._kept = kept.map(lambda own: own.direction if own else None)
            firsts = for_each(lambda own, name: own == ("added", name), kept, Coded.of(heads["statement"]))
            self.is_first_added = firsts.among(True)
        if inferred.fixed_days:
            self._fixed_day = Coded.of(heads["statement_version"]).map(inferred.fixed_days.get)

    def applied(self, lines: pa.Table) -> Applied:
        """With no fee term, a line's fee counts toward its markup, so it is judged on its money alone."""
        line = Applied.of(lines, self.corpus)
        if not (prints_both := line.has_fee & ~line.is_all_in).any():
            return line
        dating = self.readings[Clause.RATE_DATE].terms_on(line.statement, line.captured // DAY)
        fees = self.readings[Clause.FEE].terms_on(line.statement, contract_clock(dating, line) // DAY)
        counts = (
            prints_both & (line.fee_minor.numerator != 0) & fees.where(lambda own: own and not own.stated)
        )
        return replace(line, is_all_in=line.is_all_in | counts, has_rate=line.has_rate & ~counts)

    def due(self, line: Applied, changes: Changes | None = None) -> Due:
        def terms(clause: Clause, day: Ints) -> Coded[Any]:
            agreed = self.readings[clause].terms_on(line.statement, day)
            if changes and clause in changes.terms:
                # An unread term stays unread.
                return agreed.replaced(agreed.where() & changes.terms[clause].where(), changes.terms[clause])
            return agreed

        # The printed date picks the zone; the date in that zone then picks every term.
        dating = terms(Clause.RATE_DATE, day := line.captured // DAY)
        if (captured := contract_clock(dating, line)) is not line.captured:
            dating = terms(Clause.RATE_DATE, day := captured // DAY)
        in_force = {clause: dating if clause == Clause.RATE_DATE else terms(clause, day) for clause in Clause}
        currencies, markups = in_force[Clause.CURRENCIES], in_force[Clause.MARKUP]
        roundings, fees = in_force[Clause.ROUNDING], in_force[Clause.FEE]
        captured_date = Coded.of(day).map(day_of)

        is_unlisted = for_each(
            lambda own, code: bool(own) and own.stated and code not in own.currencies,
            currencies,
            line.currency,
        )

        calendar = dating.map(self._calendar).replaced(
            line.has_own_reference, self.calendars.own[line.statement]
        )
        if changes:
            calendar = calendar.replaced(
                changes.ignores_closed_days, Coded.same(Calendar(None, ()), len(line))
            )
        sheet = dating.map(self._sheet).only(~line.has_own_reference)
        rate_date = rate_dates(dating, calendar, line, captured, captured_date)
        takes_sales = dating.where(lambda own: own and own.refunds)
        if takes_sales.any() and (rows := np.flatnonzero(takes_sales & line.is_refund)).size:
            rate_date = rate_date.placed(rows, sales_rate_dates(dating[rows], calendar[rows], line[rows]))
        days = rate_date.map(lambda own: own.days)
        if self.inferred.fixed_days:
            fixed = self._fixed_day[line.statement]
            is_fixed = dating.where(lambda own: own and own.period == "fixed") & days.where(bool)
            days = days.replaced(is_fixed & fixed.where(), fixed.map(lambda day: (day,) if day else ()))
        agreed_days = days
        if changes and changes.rate_shift.any():
            days = for_each(
                lambda own, days, by: tuple(own.step(day, by) for day in days),
                calendar,
                days,
                changes.rate_shift,
            )
        rates = self._rates(line, dating, calendar, sheet, days.map(first_day))
        if days is not agreed_days:
            # A shifted rate is booked under the agreed day.
            rates["rate_day"] = agreed_days.map(first_day)

        place = rule_taken(markups, line, captured_date)
        rule = for_each(_figure, markups, place)
        fee_place = rule_taken(fees, line, captured_date)
        for_markup, for_fee = lacking_column(markups, place, line), lacking_column(fees, fee_place, line)
        in_force[Clause.FEE] = fees.only(~for_fee.where())
        rule = rule.replaced(for_markup.where(), Coded.same((None, False), len(line)))
        markup, is_any_markup = rule.map(lambda own: own[0]), np.zeros(len(line), bool)
        if (is_silent := markups.where(lambda own: own and not own.stated)).any():
            # Silence permits no markup on a published rate, and any on another.
            is_any_markup = is_silent & dating.where(lambda own: own and not own.names_published_rate)
            markup = markup.only(~is_silent | (dating.where() & ~is_any_markup))
        stated = markups.map(lambda own: (own and own.direction) or self._direction)
        direction = for_each(direction_used, stated, self._kept[line.statement], line.is_all_in)
        return Due(
            captured=captured,
            captured_date=captured_date,
            terms=in_force,
            has_currencies=currencies.where(),
            is_unlisted=is_unlisted.among(True),
            calendar=calendar,
            sheet=sheet,
            rate_days=days,
            lack=rate_date.map(lambda own: own.lack),
            **rates,
            markup_rule=place,
            markup=markup,
            has_markup=markup.where(),
            markup_bps=Exact.of_each(markup),
            is_ceiling=rule.where(lambda own: own[1]),
            is_any_markup=is_any_markup,
            is_direction_stated=stated.where(),
            direction=direction,
            markup_sign=sign_of(direction, line.is_refund),
            rounding=roundings.map(lambda own: own.rounding if own and own.stated else None),
            has_rounding=roundings.where(),
            fee_rule=fee_place,
            lacking_column=for_fee.replaced(for_markup.where(), for_markup),
        )

    def on_day(self, line: Applied, due: Due, day: Coded[date | None]) -> Due:
        """The same terms, held to the rate of another day."""
        return replace(due, **self._rates(line, due.terms[Clause.RATE_DATE], due.calendar, due.sheet, day))

    def _rates(
        self,
        line: Applied,
        dating: Coded[RateDateTerms | None],
        calendar: Coded[Calendar],
        sheet: Coded[str | None],
        day: Coded[date | None],
    ) -> dict[str, Any]:
        wanted = Wanted(line.statement, sheet, day, line.currency, line.settlement_currency)
        found = day_rates(dating, calendar, wanted, self.sheets)
        return {
            "rate_day": found.day,
            "has_rate_day": found.day.where(),
            "has_rate": found.rate.where(),
            "rate": Exact.of_each(found.rate, null=1),
            "allowance_bps": found.allowance_bps,
        }

    def _sheet(self, terms: RateDateTerms | None) -> str:
        source = terms.rate_source if terms else None
        return self.sheets.market if source == MARKET else source or DEFAULT

    def _calendar(self, terms: RateDateTerms | None) -> Calendar:
        """A benchmark has rates on its own publisher's days."""
        if terms and terms.rate_source == MARKET and self.sheets.market in (ECB, HISTORY):
            return self.calendars.named(ECB_CALENDAR)
        return self.calendars.named((terms and terms.calendar) or DEFAULT)


def first_day(days: tuple[date, ...]) -> date | None:
    return days[0] if days else None


def _figure(terms: MarkupTerms | None, place: int) -> tuple[Decimal | None, bool]:
    """A rule's markup, and whether it is a ceiling."""
    return (terms.rules[place].bps, terms.rules[place].at_most) if terms else (None, False)
