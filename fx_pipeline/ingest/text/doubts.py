"""Text that the layout has no place for and that could matter. It is never passed over in silence."""

import re

from fx_pipeline.domain.cache import remembered_per_object
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.text import sections
from fx_pipeline.ingest.text.sections import Row, Section, indent

# A search is far quicker when it starts on a fixed character.
_SETTLEMENT_LINE = re.compile(
    r"-(?<=[0-9]{4}-)[0-9]{2}-[0-9]{2} [0-9:]{4,8} [0-9-]{10} [A-Za-z]{3} [-(]?[0-9]"
)
_QUALIFIED_SCHEDULE = re.compile(
    r"\b(not|no(?!\.)|draft|superseded|expired|except|only|proposed|indicative|void|until)\b"
    r"|[0-9] ?(%|bps|basis)",
    re.IGNORECASE,
)
_USUAL_QUOTE = re.compile(r"units of ([A-Z]{3}) (for|per) (one |1 |each )?unit\b", re.IGNORECASE)


def looks_like_a_line(text: str) -> bool:
    return bool(_SETTLEMENT_LINE.search(text))


def doubts(title: list[Row], found: dict[str, Section], settlement: str) -> list[str]:
    """Questions, or BadInput where the statement is plainly damaged."""
    header = found[sections.HEADER]
    margin = indent(header.heading)
    lines: list[str] = []
    headings: list[str] = []
    for name, section in found.items():
        if name not in (sections.LINES, sections.SHEET):
            own_lines, own_headings = _strays(section, name == sections.NOTES, margin)
            lines += own_lines
            headings += own_headings
    _lines_among(title, are_notes=False)
    return [
        *lines,
        *(headings if headings and indent(header.rows[0]) > margin else ()),
        *_schedule_doubts(found[sections.SCHEDULE]),
        *_sheet_doubts(found[sections.SHEET], settlement),
    ]


@remembered_per_object
def _strays(section: Section, are_notes: bool, margin: int) -> tuple[list[str], list[str]]:
    """Questions on rows that look like settlement lines, and on rows that look like headings."""
    headings = [
        f'The layout has no section "{row.text}" (row {row.number}). Does it vary the terms?'
        for row in section.rows
        if row.text.partition(" (")[0].isupper()
        and indent(row) <= margin
        and not re.match(r"C\.[0-9]", row.text)
    ]
    return _lines_among(section.rows, are_notes) if looks_like_a_line(section.content) else [], headings


def _lines_among(rows: list[Row], are_notes: bool) -> list[str]:
    numbers = [row.number for row in rows if looks_like_a_line(row.text)]
    if numbers and not are_notes:
        raise BadInput(f"a settlement line stands outside {sections.LINES}", numbers[0])
    return [f"Row {number}, among the notes, looks like a settlement line. Is it one?" for number in numbers]


@remembered_per_object
def _schedule_doubts(section: Section) -> list[str]:
    heading = section.heading.text
    if _QUALIFIED_SCHEDULE.search(heading):
        return [f'The schedule is headed "{heading}". Are these the terms in force for every line?']
    return []


@remembered_per_object
def _sheet_doubts(section: Section, settlement: str) -> list[str]:
    sheet = section.heading
    quote = _USUAL_QUOTE.search(sheet.text)
    if quote and quote[1].upper() != settlement:
        raise BadInput(
            f"the sheet is quoted in {quote[1]} and the statement settles in {settlement}", sheet.number
        )
    if not quote and re.search(r"\bunits?\b|\bper\b", sheet.text, re.IGNORECASE):
        return [f'The rate sheet is headed "{sheet.text}". Is each rate the {settlement} price of one unit?']
    return []
