"""Cuts a text statement into its sections."""

import re
from typing import NamedTuple

from fx_pipeline.domain.errors import BadInput

HEADER = "STATEMENT HEADER"
CALENDAR = "BUSINESS DAY CALENDAR"
MINOR_UNITS = "CURRENCY MINOR UNITS"
SCHEDULE = "SCHEDULE C"
SHEET = "REFERENCE RATE SHEET"
LINES = "SETTLEMENT LINES"
NOTES = "STATEMENT NOTES"
END = "END OF STATEMENT"

_REQUIRED = (HEADER, CALENDAR, MINOR_UNITS, SCHEDULE, SHEET, LINES)
_HEADING = re.compile(
    rf"({HEADER}|{CALENDAR}|{MINOR_UNITS}|{LINES}|{NOTES}|SIGN-OFF|{END}):?"
    rf"|({SCHEDULE}|{SHEET})(?: ?[-\u2013\u2014:(].*)?",
    re.IGNORECASE | re.ASCII,
)


class Row(NamedTuple):
    number: int
    page: int | None
    printed: str
    text: str
    """The printed row with each run of white space made one space."""


class Section(NamedTuple):
    heading: Row
    rows: list[Row]


def filled_rows(text: str, is_paged: bool) -> list[Row]:
    """The rows that are not blank. In paged text a form feed starts a page."""
    rows = []
    page = 1
    for number, printed in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        page += printed.count("\f")
        # A ruled line is as blank as an empty one, and so is the end mark of old DOS tools.
        if (words := printed.split()) and printed.strip("-=_ \t\x1a"):
            rows.append(Row(number, page if is_paged else None, printed.lstrip("\f"), " ".join(words)))
    return rows


def split_sections(rows: list[Row]) -> dict[str, Section]:
    """Rows above the header are a title. Anything missing, doubled or trailing is refused."""
    start = _header_position(rows)
    margin = indent(rows[start])
    sections: dict[str, Section] = {}
    for row in rows[start:]:
        if END in sections:
            raise BadInput(f"text follows {END}; a file holds one statement", row.number)
        # An indented row is content, so a note or a wrapped sentence cannot pass for a heading.
        name = _heading(row) if indent(row) <= margin else None
        if name is None:
            sections[next(reversed(sections))].rows.append(row)
        elif name in sections:
            raise BadInput(f"a second {name} section", row.number)
        else:
            sections[name] = Section(row, [])

    if END not in sections:
        raise BadInput(f"the statement is cut short: it does not close with {END}", rows[-1].number)
    for name in _REQUIRED:
        if name not in sections:
            raise BadInput(f"the statement ends without a {name} section", rows[-1].number)
    return sections


def _header_position(rows: list[Row]) -> int:
    if not rows:
        raise BadInput("the file is empty", 1)
    start = next((at for at, row in enumerate(rows) if _heading(row) == HEADER), None)
    if start is None:
        raise BadInput(f"not a settlement statement: it has no {HEADER}", rows[0].number)
    if stray := next(filter(_heading, rows[:start]), None):
        raise BadInput(f"a section stands above {HEADER}; a file holds one statement", stray.number)
    return start


def _heading(row: Row) -> str | None:
    match = _HEADING.fullmatch(row.text)
    return (match[1] or match[2]).upper() if match else None


def indent(row: Row) -> int:
    return len(row.printed) - len(row.printed.lstrip())
