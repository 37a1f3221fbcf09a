"""The gate's own parser of the text layout. It does no arithmetic."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from fractions import Fraction

from fx_pipeline.gate.records import Line, SheetRate

_CAPTION = r"( ?[-\u2013\u2014:(].*)?"
_HEADINGS = {
    "STATEMENT HEADER": "",
    "BUSINESS DAY CALENDAR": "",
    "CURRENCY MINOR UNITS": "",
    "SCHEDULE C": _CAPTION,
    "REFERENCE RATE SHEET": _CAPTION,
    "SETTLEMENT LINES": "",
    "STATEMENT NOTES": "",
    "SIGN-OFF": "",
    "END OF STATEMENT": "",
}
_OPTIONAL_SECTIONS = {"STATEMENT NOTES", "SIGN-OFF"}

_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CODE = r"[A-Z]{3}"
_NUMBER = r"[-+]?(?:[0-9]{1,40}|[0-9]{1,3}(?:,[0-9]{3}){1,12})(?:\.[0-9]{1,40})?"
_CALENDAR_ROW = rf"({_DAY}) \w+ (not a )?Business Day\b.*"
_UNITS_ROW = rf"({_CODE}) ([0-9]) decimal places?"
_SHEET_ROW = rf"({_DAY}) ({_CODE})/({_CODE}) ({_NUMBER})"
_LINE_ROW = (
    rf"([0-9]{{1,9}}) (\S+) ({_DAY} [0-9]{{2}}:[0-9]{{2}}(?::[0-9]{{2}})?) ({_DAY}) ({_CODE}) ({_NUMBER}) "
    rf"({_DAY}|-) ({_NUMBER}) ({_NUMBER}) ({_NUMBER})(?: .*)?"
)
# A number and a short title, unlike a sentence that happens to open with "C.3".
_CLAUSE_HEADING = re.compile(r"(C\.[0-9]+)\.?(?: [^ .]+){0,5}\.?", re.IGNORECASE)


class UnreadableStatement(ValueError):
    pass


@dataclass(frozen=True)
class Statement:
    """Every row kept here has its runs of white space collapsed."""

    id: str
    merchant: str
    settlement_currency: str
    period_end: date
    minor_units: int
    closed_days: frozenset[date]
    clauses: Mapping[str, list[str]]
    sheet: Mapping[tuple[str, date], SheetRate]
    lines: tuple[Line, ...]


def collapse(text: str) -> str:
    return " ".join(text.split())


def parse_statement(text: str) -> Statement:
    sections = _sections(text)
    header = sections["STATEMENT HEADER"]
    currency = _field(header, "Settlement currency", f"({_CODE})").upper()
    merchant = _field(header, "Merchant", "(.+)")
    merchant_id = re.search(r"\(merchant ([^()]+)\)$", merchant, re.IGNORECASE)
    units = {row[1].upper(): int(row[2]) for row in _matches(sections["CURRENCY MINOR UNITS"], _UNITS_ROW)}
    if currency not in units:
        raise UnreadableStatement(f"it gives no minor units for {currency}")
    calendar = _matches(sections["BUSINESS DAY CALENDAR"], _CALENDAR_ROW)
    return Statement(
        id=_field(header, "Statement", r"(\S+)"),
        merchant=merchant_id[1] if merchant_id else merchant,
        settlement_currency=currency,
        period_end=_moment(_field(header, "Period", f"{_DAY} to ({_DAY})")).date(),
        minor_units=units[currency],
        closed_days=frozenset(_moment(row[1]).date() for row in calendar if row[2]),
        clauses=_clauses(sections["SCHEDULE C"]),
        sheet=_sheet(sections["REFERENCE RATE SHEET"], currency),
        lines=_lines(sections["SETTLEMENT LINES"]),
    )


def _sections(text: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    current: list[str] = []  # a title above the first heading lands here and is dropped
    for row in filter(None, map(collapse, re.split(r"[\r\n]", text.lstrip("\ufeff")))):
        heading = next(
            (
                name
                for name, caption in _HEADINGS.items()
                if name not in sections and re.fullmatch(name + caption, row, re.IGNORECASE)
            ),
            None,
        )
        if heading and (sections or heading == "STATEMENT HEADER"):
            current = sections[heading] = []
        else:
            current.append(row)
    for name in _HEADINGS:
        if name not in sections and name not in _OPTIONAL_SECTIONS:
            raise UnreadableStatement(f"it has no {name} row")
    return sections


def _field(header: list[str], name: str, value: str) -> str:
    for row in header:
        if found := re.fullmatch(f"{name}:? {value}", row, re.IGNORECASE):
            return found[1]
    raise UnreadableStatement(f"its header has no readable {name} field")


def _matches(rows: list[str], pattern: str, column_titles: str | None = None) -> Iterator[re.Match[str]]:
    for row in rows:
        if found := re.fullmatch(pattern, row, re.IGNORECASE):
            yield found
        elif not (column_titles and row.lower().startswith(column_titles)):
            raise UnreadableStatement(f"this row is malformed: {row[:200]}")


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise UnreadableStatement(f"{text} is an impossible date or time") from None


def _number(text: str) -> Fraction:
    return Fraction(text.replace(",", ""))


def _clauses(rows: list[str]) -> dict[str, list[str]]:
    clauses: dict[str, list[str]] = {}
    current: list[str] = []
    for row in rows:
        heading = _CLAUSE_HEADING.fullmatch(row)
        if heading and heading[1].upper() not in clauses:
            current = clauses[heading[1].upper()] = []
        else:
            current.append(row)
    return clauses


def _sheet(rows: list[str], settlement_currency: str) -> dict[tuple[str, date], SheetRate]:
    sheet: dict[tuple[str, date], SheetRate] = {}
    for row in _matches(rows, _SHEET_ROW, "date pair"):
        if row[3].upper() == settlement_currency:
            printed = SheetRate(_number(row[4]), (row[0],))
            if sheet.setdefault((row[2].upper(), _moment(row[1]).date()), printed).rate != printed.rate:
                raise UnreadableStatement(f"it has two rates for {row[2]}/{row[3]} on {row[1]}")
    return sheet


def _lines(rows: list[str]) -> tuple[Line, ...]:
    lines = tuple(
        Line(
            number=int(row[1]),
            transaction=row[2],
            captured=_moment(row[3]),
            settles=_moment(row[4]).date(),
            currency=row[5].upper(),
            amount=_number(row[6]),
            rate_date=None if row[7] == "-" else _moment(row[7]).date(),
            rate=_number(row[8]),
            markup_bps=_number(row[9]),
            settled=_number(row[10]),
            row=row[0],
        )
        for row in _matches(rows, _LINE_ROW, "# transaction")
    )
    for expected, line in enumerate(lines, start=1):
        if line.number != expected:
            raise UnreadableStatement(f"line {line.number} stands where line {expected} should")
    return lines
