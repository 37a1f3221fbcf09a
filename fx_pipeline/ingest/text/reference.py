"""A text statement's own minor units, calendar and rate sheet."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from fx_pipeline.domain.cache import remembered_per_object
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.text.rows import each_row, fitting
from fx_pipeline.ingest.text.sections import Row, Section
from fx_pipeline.ingest.text.values import parse_currency, parse_date, parse_rate

_DAY = re.compile(r"(\S+) (?:([a-z]{3})[a-z]* (?=not |business ))?(not a )?business day\b(.*)", re.IGNORECASE)
_UNITS = re.compile(r"(\S+) ([0-8]) decimal places?", re.IGNORECASE)
_SHEET_ROW = re.compile(r"(\S+) ([^\s/]+) ?/ ?(\S+) (\S+)")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class SheetRate(NamedTuple):
    date: date
    currency: str
    settlement_currency: str
    rate: str
    source_row: int
    source_text: str


@remembered_per_object
def read_minor_units(section: Section, settlement: str) -> dict[str, int]:
    units: dict[str, int] = {}

    def read(row: Row) -> None:
        match = fitting(_UNITS, row.text, "a row like GBP 2 decimal places, with 8 at most")
        if units.setdefault(parse_currency(match[1]), int(match[2])) != int(match[2]):
            raise ValueError(f"two different minor units for {match[1]}")

    each_row(section.rows, read)
    if settlement not in units:
        raise BadInput(f"no minor units for the settlement currency {settlement}", section.heading.number)
    return units


@remembered_per_object
def read_calendar(section: Section) -> tuple[list[date], list[str]]:
    """The closed days, and a question for each row that contradicts the week."""
    is_closed: dict[date, bool] = {}
    questions = []

    def read(row: Row) -> None:
        expected = "a row like 2026-03-07 Sat not a Business Day"
        day_text, weekday, negation, remark = fitting(_DAY, row.text, expected).groups()
        if remark and not negation:
            questions.append(f'The calendar says "{row.text}". Is that day open?')
        day = parse_date(day_text)
        if is_closed.setdefault(day, bool(negation)) != bool(negation):
            raise ValueError(f"the calendar lists {day} as both open and closed")
        is_misnamed = weekday and weekday.lower() != _WEEKDAYS[day.weekday()]
        if is_misnamed or (day.weekday() > 4 and not negation):
            questions.append(f'The calendar says "{row.text}", but that day is a {day:%A}. Which is meant?')

    each_row(section.rows, read)
    return sorted(day for day, closed in is_closed.items() if closed), questions


@remembered_per_object
def read_sheet(section: Section) -> list[SheetRate]:
    rates: dict[tuple[date, str, str], SheetRate] = {}

    def read(row: Row) -> None:
        key, rate = _sheet_row(row.text)
        first = rates.setdefault(key, SheetRate(*key, rate, row.number, row.text))
        if first.rate != rate and Decimal(first.rate) != Decimal(rate):
            raise ValueError(
                f"two rates for {key[1]}/{key[2]} on {key[0]}; the other is in row {first.source_row}"
            )

    each_row([row for row in section.rows if row.text.lower() != "date pair rate"], read)
    return list(rates.values())


@lru_cache(maxsize=2**14)
def _sheet_row(text: str) -> tuple[tuple[date, str, str], str]:
    """Statements of one period print the same rows."""
    day, base, priced_in, rate = fitting(_SHEET_ROW, text, "a row of date, pair and rate").groups()
    return (parse_date(day), parse_currency(base), parse_currency(priced_in)), parse_rate(rate)
