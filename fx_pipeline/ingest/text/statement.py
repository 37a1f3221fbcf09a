"""Reads one text statement, or says where it is damaged."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from fx_pipeline.domain import limits
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Source
from fx_pipeline.ingest.text import sections
from fx_pipeline.ingest.text.doubts import doubts, looks_like_a_line
from fx_pipeline.ingest.text.sections import Row, Section, indent
from fx_pipeline.ingest.text.values import (
    parse_currency,
    parse_date,
    parse_moment,
    parse_number,
    parse_rate,
    shown,
)

T = TypeVar("T")

_FIELDS = ("Statement", "Merchant", "Settlement currency", "Period")
_NAME = rf"({'|'.join(_FIELDS)})(?: id)?"
_FIELD = re.compile(rf"\s*{_NAME}(?:\s*:|\s\s|\t)(.+)", re.IGNORECASE)
_SINGLE_SPACED_FIELD = re.compile(rf"{_NAME}:? (.+)", re.IGNORECASE)
_MERCHANT = re.compile(r"(.*)\(merchant ([^()]+)\)", re.IGNORECASE)
_PERIOD = re.compile(r"(\S+) to (\S+)", re.IGNORECASE)
_DAY = re.compile(r"(\S+) (?:([a-z]{3})[a-z]* (?=not |business ))?(not a )?business day\b(.*)", re.IGNORECASE)
_UNITS = re.compile(r"(\S+) ([0-8]) decimal places?", re.IGNORECASE)
_CLAUSE = re.compile(r"(C\.[0-9]+)[.:]?(?: (.*))?", re.IGNORECASE)
_SHEET_ROW = re.compile(r"(\S+) ([^\s/]+) ?/ ?(\S+) (\S+)")
_SPLIT_AMOUNT = re.compile(r"-?[0-9]{1,3} [0-9]{3}(\.[0-9]+)?")
_LINE_COLUMNS = "# transaction captured settles ccy amount rate date ref rate markup settled"
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class Line(NamedTuple):
    """Fields are named after their columns. Numbers stay exact decimal text."""

    line: int
    transaction: str
    captured: datetime
    settles: date
    currency: str
    amount: str
    rate_date: date
    rate: str
    markup_bps: str
    settled: str
    note: str | None
    source_page: int | None
    source_row: int
    source_text: str


class SheetRate(NamedTuple):
    date: date
    currency: str
    settlement_currency: str
    rate: str
    source_row: int
    source_text: str


@dataclass(frozen=True)
class TextStatement:
    header: dict[str, Any]
    """Its row of the corpus table, less the rates."""
    rates: list[SheetRate]
    lines: list[Line]


def read_statement(source: Source, text: str, is_paged: bool = False) -> TextStatement:
    rows = sections.filled_rows(text, is_paged)
    found = sections.split_sections(rows)
    header = _header(found[sections.HEADER])
    settlement = header["settlement_currency"]
    units = _minor_units(found[sections.MINOR_UNITS], settlement)
    closed_days, questions = _calendar(found[sections.CALENDAR])
    lines = _lines(found[sections.LINES], settlement, units)
    # Spacing, line ends and a title make no other version of a statement.
    start = rows.index(found[sections.HEADER].heading)
    content = "\n".join(row.text for row in rows[start:])
    header |= {
        "statement_version": hashlib.sha256(content.encode()).hexdigest()[:32],
        "format": "text",
        "minor_units": units[settlement],
        "line_count": len(lines),
        "schedule": _schedule(found[sections.SCHEDULE]),
        "closed_days": closed_days,
        "notes": _notes(found[sections.NOTES]) if sections.NOTES in found else [],
        "skipped": [],
        "remarks": [],
        "questions": [*questions, *doubts(rows[:start], found, settlement)],
        "source_file": source.name,
        "source_sha256": source.sha256,
    }
    return TextStatement(header, _sheet(found[sections.SHEET]), lines)


def _each(rows: Iterable[Row], read: Callable[[Row], T]) -> list[T]:
    """Reads rows, putting the row's number on any complaint."""
    values = []
    for row in rows:
        try:
            values.append(read(row))
        except ValueError as error:
            raise BadInput(str(error), row.number) from None
    return values


def _fitting(pattern: re.Pattern[str], text: str, expected: str) -> re.Match[str]:
    if match := pattern.fullmatch(text):
        return match
    raise ValueError(f"{shown(text)} is not {expected}")


def _header(section: Section) -> dict[str, Any]:
    header: dict[str, Any] = {}
    seen = set()

    # Where columns were kept, "Statement date" can be told from "Statement".
    has_columns = sum(bool(_FIELD.fullmatch(row.printed)) for row in section.rows) >= len(_FIELDS)

    def read(row: Row) -> None:
        match = _FIELD.fullmatch(row.printed) if has_columns else _SINGLE_SPACED_FIELD.fullmatch(row.text)
        if not (match and match[2].strip()):
            return
        name, value = match[1].capitalize(), " ".join(match[2].split())
        if name in seen:
            raise ValueError(f"the header gives {name} twice")
        seen.add(name)
        header.update(_header_field(name, value))

    _each(section.rows, read)
    for name in _FIELDS:
        if name not in seen:
            raise BadInput(f"the header has no {name} row", section.heading.number)
    return header


def _header_field(name: str, value: str) -> dict[str, Any]:
    if name == "Statement":
        return {"statement": value}
    if name == "Settlement currency":
        return {"settlement_currency": parse_currency(value)}
    if name == "Merchant":
        match = _fitting(_MERCHANT, value, "a merchant written like Name (merchant ID)")
        return {"merchant_name": match[1].strip(), "merchant": match[2].strip()}
    start, end = map(parse_date, _fitting(_PERIOD, value, "a period written like DATE to DATE").groups())
    if start > end:
        raise ValueError(f"the period starts on {start}, after it ends")
    return {"period_start": start, "period_end": end}


def _minor_units(section: Section, settlement: str) -> dict[str, int]:
    units: dict[str, int] = {}

    def read(row: Row) -> None:
        match = _fitting(_UNITS, row.text, "a row like GBP 2 decimal places, with 8 at most")
        if units.setdefault(parse_currency(match[1]), int(match[2])) != int(match[2]):
            raise ValueError(f"two different minor units for {match[1]}")

    _each(section.rows, read)
    if settlement not in units:
        raise BadInput(f"no minor units for the settlement currency {settlement}", section.heading.number)
    return units


def _calendar(section: Section) -> tuple[list[date], list[str]]:
    """The closed days, and a question for each row that contradicts the week."""
    is_closed: dict[date, bool] = {}
    questions = []

    def read(row: Row) -> None:
        expected = "a row like 2026-03-07 Sat not a Business Day"
        day_text, weekday, negation, remark = _fitting(_DAY, row.text, expected).groups()
        if remark and not negation:
            questions.append(f'The calendar says "{row.text}". Is that day open?')
        day = parse_date(day_text)
        if is_closed.setdefault(day, bool(negation)) != bool(negation):
            raise ValueError(f"the calendar lists {day} as both open and closed")
        is_misnamed = weekday and weekday.lower() != _WEEKDAYS[day.weekday()]
        if is_misnamed or (day.weekday() > 4 and not negation):
            questions.append(f'The calendar says "{row.text}", but that day is a {day:%A}. Which is meant?')

    _each(section.rows, read)
    return sorted(day for day, closed in is_closed.items() if closed), questions


def _schedule(section: Section) -> list[dict[str, Any]]:
    clauses: list[dict[str, Any]] = [{"label": "", "heading": "", "rows": [], "page": section.heading.page}]
    margin = min((indent(row) for row in section.rows if _CLAUSE.fullmatch(row.text)), default=0)
    for row in section.rows:
        match, last = _CLAUSE.fullmatch(row.text), clauses[-1]
        # "C.3 does not apply to refunds." starts with a number, and is a sentence all the same.
        if match and indent(row) <= margin + 1 and not (match[2] or " ")[0].islower():
            heading, rows = ("", [match[2]]) if row.text.endswith(".") and match[2] else (match[2] or "", [])
            clauses.append({"label": match[1].upper(), "heading": heading, "rows": rows, "page": row.page})
        elif last["heading"] and not last["rows"] and row.text[0].islower():
            last["heading"], last["rows"] = "", [last["heading"], row.text]
        else:
            last["rows"].append(row.text)
    return [clause for clause in clauses if clause["label"] or clause["rows"]]


def _notes(section: Section) -> list[str]:
    """A row that starts in lower case goes on from the one before."""
    notes: list[list[str]] = []
    for row in section.rows:
        if notes and row.text[0].islower():
            notes[-1].append(row.text)
        else:
            notes.append([row.text])
    return [" ".join(rows) for rows in notes]


def _sheet(section: Section) -> list[SheetRate]:
    rates: dict[tuple[date, str, str], SheetRate] = {}

    def read(row: Row) -> None:
        key, rate = _sheet_row(row.text)
        this = SheetRate(*key, rate, row.number, row.text)
        first = rates.setdefault(key, this)
        if first.rate != this.rate:
            raise ValueError(
                f"two rates for {key[1]}/{key[2]} on {key[0]}; the other is in row {first.source_row}"
            )

    _each((row for row in section.rows if row.text.lower() != "date pair rate"), read)
    return list(rates.values())


@lru_cache(maxsize=2**14)
def _sheet_row(text: str) -> tuple[tuple[date, str, str], str]:
    """Statements of one period print the same rows."""
    day, base, priced_in, rate = _fitting(_SHEET_ROW, text, "a row of date, pair and rate").groups()
    return (parse_date(day), parse_currency(base), parse_currency(priced_in)), parse_rate(rate)


def _lines(section: Section, settlement: str, units: dict[str, int]) -> list[Line]:
    columns = f"{_LINE_COLUMNS} {settlement.lower()}"
    rows = []
    for row in section.rows:
        if not row.text.startswith("#"):
            rows.append(row)
        elif row.text.lower().removesuffix(" note") != columns:
            raise BadInput(f"the column names are not those of the layout: {columns} note", row.number)
    lines = _each(rows, lambda row: _line(row, settlement, units))
    for expected, line in enumerate(lines, 1):
        if line.line != expected:
            cause = f"line {line.line} stands where line {expected} should: a row is missing or out of order"
            raise BadInput(cause, line.source_row)
    if not lines:
        raise BadInput("the statement has no settlement lines", section.heading.number)
    return lines


def _line(row: Row, settlement: str, units: dict[str, int]) -> Line:
    cells = row.text.split(" ", 11)
    if len(cells) < 11 or not re.fullmatch("[0-9]{1,9}", cells[0]):
        raise ValueError(f"malformed settlement line {shown(row.text)}: a column is missing or out of place")
    number, transaction, day, clock, settles, code, amount, rate_date, rate, markup, settled = cells[:11]
    currency = parse_currency(code)
    note = cells[11] if len(cells) > 11 else None
    if note:
        _refuse_spill(row, settled, note)
    return Line(
        int(number),
        transaction,
        parse_moment(day, clock),
        parse_date(settles),
        currency,
        parse_number(amount, f"{currency} amount", limits.AMOUNT_DIGITS, units.get(currency, 8)),
        parse_date(rate_date),
        parse_rate(rate),
        parse_number(markup, "markup", limits.BPS_DIGITS, limits.BPS_DECIMALS),
        parse_number(settled, f"settled {settlement} amount", limits.AMOUNT_DIGITS, units[settlement]),
        note,
        row.page,
        row.number,
        row.printed.strip(),
    )


def _refuse_spill(row: Row, settled: str, note: str) -> None:
    """A note must not swallow the next line, a sign, or the rest of an amount such as `1 234.56`."""
    first = note.split()[0]
    if looks_like_a_line(note):
        raise ValueError("two settlement lines stand in one row")
    if first in ("CR", "DR", "-") and f"{settled} {first}" in row.printed:
        raise ValueError(f"{first!r} after the settled amount may be its sign; write a leading minus instead")
    joined = f"{settled} {first}"
    if _SPLIT_AMOUNT.fullmatch(joined) and joined in re.sub("[\u00a0\u202f]", " ", row.printed):
        raise ValueError(f"{joined!r} may be one amount or an amount and a note; write it without the space")
