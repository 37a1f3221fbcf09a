"""Cuts a text statement into its sections."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from fx_pipeline.domain.cache import remembered
from fx_pipeline.domain.errors import BadInput

T = TypeVar("T")

HEADER = "STATEMENT HEADER"
CALENDAR = "BUSINESS DAY CALENDAR"
MINOR_UNITS = "CURRENCY MINOR UNITS"
SCHEDULE = "SCHEDULE C"
SHEET = "REFERENCE RATE SHEET"
LINES = "SETTLEMENT LINES"
NOTES = "STATEMENT NOTES"
SIGN_OFF = "SIGN-OFF"
END = "END OF STATEMENT"

_LONGEST_SHARED_CHARACTERS = 2**14
_BLANK = "-=_ \t\x1a"
_REQUIRED = (HEADER, CALENDAR, MINOR_UNITS, SCHEDULE, SHEET, LINES)
_HEADING = re.compile(
    rf"({HEADER}|{CALENDAR}|{MINOR_UNITS}|{LINES}|{NOTES}|{SIGN_OFF}|{END}):?"
    rf"|({SCHEDULE}|{SHEET})(?: ?[-\u2013\u2014:(].*)?",
    re.IGNORECASE | re.ASCII,
)
_HEADER_ROW = re.compile(r"(?m)^\f*+(?P<margin>[^\S\n]*+)(?ai:statement)[^\S\n]+(?ai:header):?[^\S\n]*$")


class Row(NamedTuple):
    number: int
    page: int | None
    printed: str
    text: str
    """The printed row with each run of white space made one space."""


def quick_maker(kind: type[T]) -> Callable[[tuple[Any, ...]], T]:
    """Makes a NamedTuple from its values, at a third of the cost of its own constructor."""
    return partial(tuple.__new__, kind)  # type: ignore[type-var]


_row = quick_maker(Row)


class Section:
    """Statements that print a section alike and in the same place share one of these, and all work on it."""

    def __init__(self, printed: str, number: int, page: int | None) -> None:
        rows = _filled_rows(printed, number, page)
        self.heading, self.rows = rows[0], rows[1:]
        self.content = "\n".join([row.text for row in rows])
        self.following = number + printed.count("\n"), page and page + printed.count("\f")
        """The row and page on which the next section starts."""


_shared_section = lru_cache(maxsize=1024)(Section)


def split_sections(text: str, is_paged: bool) -> tuple[list[Row], dict[str, Section]]:
    """The title's rows, and the sections. Anything missing, doubled or trailing is refused.

    In paged text a form feed starts a page.
    """
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    header = _HEADER_ROW.search(text)
    if not header:
        if rows := _filled_rows(text, 1, None):
            raise BadInput(f"not a settlement statement: it has no {HEADER}", rows[0].number)
        raise BadInput("the file is empty", 1)
    above = text[: header.start()]
    number, page = 1 + above.count("\n"), 1 + above.count("\f") if is_paged else None
    title = _title(above)

    sections: dict[str, Section] = {}
    for name, printed in _cut(text, header):
        if name in sections:
            raise BadInput(f"a second {name} section", number)
        is_shared = name not in (HEADER, LINES) and len(printed) <= _LONGEST_SHARED_CHARACTERS
        last = sections[name] = (_shared_section if is_shared else Section)(printed, number, page)
        number, page = last.following

    if END not in sections:
        row = (last.rows or [last.heading])[-1]
        raise BadInput(f"the statement is cut short: it does not close with {END}", row.number)
    if last.rows:
        raise BadInput(f"text follows {END}; a file holds one statement", last.rows[0].number)
    for name in _REQUIRED:
        if name not in sections:
            raise BadInput(f"the statement ends without a {name} section", last.heading.number)
    return title, sections


def indent(row: Row) -> int:
    return len(row.printed) - len(row.printed.lstrip())


def _cut(text: str, header: re.Match[str]) -> Iterator[tuple[str, str]]:
    """Each section's name and text. The closing one runs to the end of the file."""
    name, start = HEADER, header.start()
    for row in _rows_at_margin(len(header["margin"])).finditer(text, start):
        if following := _heading(row[0]):
            end = row.start() + 1
            yield name, text[start:end]
            name, start = following, end
            if name == END:
                break
    yield name, text[start:]


@lru_cache(maxsize=64)
def _rows_at_margin(margin: int) -> re.Pattern[str]:
    """An indented row is content, so a note or a wrapped sentence cannot pass for a heading."""
    return re.compile(rf"\n\f*+[^\S\n]{{0,{margin}}}\S.*")


@lru_cache(maxsize=16)
def _title(printed: str) -> list[Row]:
    rows = _filled_rows(printed, 1, None)
    if stray := next((row for row in rows if _heading(row.text)), None):
        raise BadInput(f"a section stands above {HEADER}; a file holds one statement", stray.number)
    return rows


@remembered
def _heading(printed: str) -> str | None:
    match = _HEADING.fullmatch(" ".join(printed.split()))
    return (match[1] or match[2]).upper() if match else None


def _filled_rows(text: str, first_number: int, page: int | None) -> list[Row]:
    rows = []
    for number, printed in enumerate(text.split("\n"), first_number):
        page = page and page + printed.count("\f")
        # A ruled line is as blank as an empty one, and so is the end mark of old DOS tools.
        if (words := printed.split()) and (words[0][0] not in _BLANK or printed.strip(_BLANK)):
            rows.append(_row((number, page, printed.lstrip("\f"), " ".join(words))))
    return rows
