"""Reads one text statement, or says where it is damaged."""

import hashlib
import re
from typing import Any, NamedTuple

from fx_pipeline.domain.cache import remembered_per_object
from fx_pipeline.domain.inputs import Source
from fx_pipeline.ingest.text import sections
from fx_pipeline.ingest.text.doubts import doubts
from fx_pipeline.ingest.text.header import read_header
from fx_pipeline.ingest.text.lines import Line, read_lines
from fx_pipeline.ingest.text.reference import SheetRate, read_calendar, read_minor_units, read_sheet
from fx_pipeline.ingest.text.sections import Section, indent

_FREE_TEXT = (sections.NOTES, sections.SIGN_OFF)
_CLAUSE = re.compile(r"(C\.[0-9]+)[.:]?(?: (.*))?", re.IGNORECASE)


class TextStatement(NamedTuple):
    header: dict[str, Any]
    """Its row of the corpus table, less the rates."""
    rates: list[SheetRate]
    lines: list[Line]


def read_statement(source: Source, text: str, is_paged: bool = False) -> TextStatement:
    title, found = sections.split_sections(text, is_paged)
    header = read_header(found[sections.HEADER])
    settlement = header["settlement_currency"]
    units = read_minor_units(found[sections.MINOR_UNITS], settlement)
    closed_days, questions = read_calendar(found[sections.CALENDAR])
    lines = read_lines(found[sections.LINES], settlement, units)
    # Spacing, line ends and a title make no other version of a statement.
    content = "\n".join([section.content for section in found.values()])
    header |= {
        "statement_version": hashlib.sha256(content.encode()).hexdigest()[:32],
        "format": "text",
        "has_printed_id": True,
        "minor_units": units[settlement],
        "line_count": len(lines),
        "schedule": _schedule(found[sections.SCHEDULE]),
        "closed_days": closed_days,
        "notes": [note for name in _FREE_TEXT if name in found for note in _notes(found[name])],
        "skipped": (),
        "remarks": (),
        "questions": (*questions, *doubts(title, found, settlement)),
        "source_file": source.name,
        "source_sha256": source.sha256,
    }
    return TextStatement(header, read_sheet(found[sections.SHEET]), lines)


@remembered_per_object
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


@remembered_per_object
def _notes(section: Section) -> list[str]:
    """A row that starts in lower case goes on from the one before."""
    notes: list[list[str]] = []
    for row in section.rows:
        if notes and row.text[0].islower():
            notes[-1].append(row.text)
        else:
            notes.append([row.text])
    return [" ".join(rows) for rows in notes]
