"""Text that the layout has no place for and that could matter. It is never passed over in silence."""

import re
from collections.abc import Iterator

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.text import sections
from fx_pipeline.ingest.text.sections import Row, Section, indent

_SETTLEMENT_LINE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{4,8} [0-9-]{10} [A-Za-z]{3} [-(]?[0-9]")
_QUALIFIED_SCHEDULE = re.compile(
    r"\b(not|no(?!\.)|draft|superseded|expired|except|only|proposed|indicative|void|until)\b"
    r"|[0-9] ?(%|bps|basis)",
    re.IGNORECASE,
)
_USUAL_QUOTE = re.compile(r"units of ([A-Z]{3}) (for|per) (one |1 |each )?unit\b", re.IGNORECASE)


def looks_like_a_line(text: str) -> bool:
    return bool(_SETTLEMENT_LINE.search(text))


def doubts(title: list[Row], found: dict[str, Section], settlement: str) -> Iterator[str]:
    """Questions, or BadInput where the statement is plainly damaged."""
    elsewhere = {
        name: section.rows for name, section in found.items() if name not in (sections.LINES, sections.SHEET)
    }
    for name, rows in (elsewhere | {"title": title}).items():
        for row in (row for row in rows if looks_like_a_line(row.text)):
            if name != sections.NOTES:
                raise BadInput(f"a settlement line stands outside {sections.LINES}", row.number)
            yield f"Row {row.number}, among the notes, looks like a settlement line. Is it one?"

    header = found[sections.HEADER]
    if indent(header.rows[0]) > indent(header.heading):
        for row in (row for rows in elsewhere.values() for row in rows):
            if (
                indent(row) <= indent(header.heading)
                and row.text.split(" (")[0].isupper()
                and not re.match(r"C\.[0-9]", row.text)
            ):
                yield f'The layout has no section "{row.text}" (row {row.number}). Does it vary the terms?'

    schedule = found[sections.SCHEDULE].heading.text
    if _QUALIFIED_SCHEDULE.search(schedule):
        yield f'The schedule is headed "{schedule}". Are these the terms in force for every line?'

    sheet = found[sections.SHEET].heading
    quote = _USUAL_QUOTE.search(sheet.text)
    if quote and quote[1].upper() != settlement:
        raise BadInput(
            f"the sheet is quoted in {quote[1]} and the statement settles in {settlement}", sheet.number
        )
    if not quote and re.search(r"\bunits?\b|\bper\b", sheet.text, re.IGNORECASE):
        yield f'The rate sheet is headed "{sheet.text}". Is each rate the {settlement} price of one unit?'
