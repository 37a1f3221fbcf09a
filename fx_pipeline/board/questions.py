"""The questions that stand in any period, each once, and the answers that no run has used yet."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import partial

import pyarrow.compute as pc

from fx_pipeline.board.summaries import KEY
from fx_pipeline.contracts import confirmations
from fx_pipeline.domain.agreement import ID_LENGTH
from fx_pipeline.domain.state import Record
from fx_pipeline.store.browsing import BrowsedTables
from fx_pipeline.store.files import Mark
from fx_pipeline.store.state import StateFolder

Wording = tuple[str, tuple[str, ...]]
_Asked = tuple[str, Wording | None, str | None]
"""The question, the clause that it is about, and the merchant when no reading could hold for others."""


@dataclass
class Question:
    text: str
    wording: Wording | None
    example: Record
    """The newest statement that asks it; for a clause, that statement's reading."""
    merchants: set[str] = field(default_factory=set)
    statement_count: int = 0
    unresolved_count: int = 0


class Answers:
    """The standing confirmations, by the words of their clause."""

    def __init__(self, tables: BrowsedTables, state: StateFolder) -> None:
        names = state.names(confirmations.FOLDER)
        log = tables.remembered("confirmations", tuple(names), lambda: state.records(names))
        self._entries: defaultdict[tuple[str, str | None], list[Record]] = defaultdict(list)
        for each in confirmations.Confirmations.of(log).standing.values():
            self._entries[each["clause"], each["merchant"]].append(each)

    def on(self, reading: Record) -> Record | None:
        for whose in (reading["merchant"], None):
            for each in self._entries[reading["clause"], whose]:
                if _is_answer_to(reading, each):
                    return each
        for each in self._entries[confirmations.WHOLE, None]:
            is_new = reading.get("template") and each["text_id"][:ID_LENGTH] in (reading["question"] or "")
            if is_new or (each["at"], each["by"]) == (
                reading.get("confirmed_at"),
                reading.get("confirmed_by"),
            ):
                return each
        return None


def _is_answer_to(reading: Record, entry: Record) -> bool:
    if entry["sentences"]:
        # A reading has its clause's sentences first, and then any others that it rests on.
        return bool(entry["sentences"] == reading["sentences"][: len(entry["sentences"])])
    if not reading["question"]:
        return bool(entry["at"] == reading["confirmed_at"])
    # With no wording, only the question tells one stretch of days from another.
    return bool(entry.get("question") == reading["question"] or (entry["merchant"] and reading["suggestion"]))


def open_questions(tables: BrowsedTables) -> list[Question]:
    """Those about a clause come first, and among them those that leave most lines undecided."""
    readings = tables.marks("readings")
    marks = {
        day: (mark, readings[day]) for day, mark in tables.marks("statements").items() if day in readings
    }
    return tables.remembered("questions", marks, partial(_merged, tables, marks))


def _merged(tables: BrowsedTables, marks: dict[date, tuple[Mark, Mark]]) -> list[Question]:
    merged: dict[_Asked, Question] = {}
    for period in tables.each_period(_asked, dict(sorted(marks.items(), reverse=True))):
        for asked, own in period.items():
            question = merged.setdefault(asked, Question(own.text, own.wording, own.example))
            question.merchants |= own.merchants
            question.statement_count += own.statement_count
            question.unresolved_count += own.unresolved_count
    return sorted(merged.values(), key=lambda each: (not each.wording, -each.unresolved_count, each.text))


def _asked(tables: BrowsedTables, day: date) -> dict[_Asked, Question]:
    found: dict[_Asked, Question] = {}
    if not tables.stamp("statements", day):
        return found
    statements = tables.read(
        "statements", day, [*KEY, "statement_version", "questions", "unresolved_count", "source_file"]
    )
    asking = statements.filter(pc.greater(pc.list_value_length(statements["questions"]), 0)).to_pylist()
    on_clauses: defaultdict[tuple[str, str], list[Record]] = defaultdict(list)
    if asking and tables.stamp("readings", day):
        columns = [*KEY, "statement_version", "clause", "effective_from", "sentences", "question", "terms"]
        readings = tables.read("readings", day, [*columns, "suggestion", "template"])
        for row in readings.filter(pc.field("question").is_valid()).to_pylist():
            own = on_clauses[row["statement_version"], row["question"]]
            # One wording on two stretches of days is one question.
            own += [row] * all(
                (each["clause"], each["sentences"]) != (row["clause"], row["sentences"]) for each in own
            )
    for statement in asking:
        for text in statement.pop("questions"):
            rows = on_clauses.get((statement["statement_version"], text), [statement])
            # An agreement's question is asked once, and once for all on its template.
            for row in rows[: 1 if rows[0].get("template") else None]:
                wording = (row["clause"], tuple(row["sentences"])) if "clause" in row else None
                is_own = wording and not (row["terms"] or row["suggestion"])
                asked = (
                    (row["template"], None, None)
                    if row.get("template")
                    else (text, wording, row["merchant"] if is_own else None)
                )
                question = found.setdefault(asked, Question(text, wording, row))
                question.merchants.add(row["merchant"])
                question.statement_count += 1
                question.unresolved_count += statement["unresolved_count"]
    return found
