"""FX-10: each statement's status, totals and open questions."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import table_of
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, Finding, Status
from fx_pipeline.domain.inputs import ZONE_QUESTION
from fx_pipeline.domain.reading import BANDS
from fx_pipeline.domain.schemas import STATEMENT_COLUMNS, STATEMENTS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.wording import counted, signed_major
from fx_pipeline.rulebook.flags import asks_for_an_act, flag
from fx_pipeline.rulebook.tally import Tally
from fx_pipeline.rulebook.verdicts import ALL_FINDINGS

_COPIED = [*STATEMENT_COLUMNS, "minor_units", "line_count", "skipped", "source_file", "source_sha256"]


def summarise(corpus: pa.Table, readings: pa.Table, tally: Tally, settings: Settings) -> pa.Table:
    """A row of STATEMENTS for each row of the corpus, once the tally has seen all its lines."""
    readings_of: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for reading in readings.select(["statement_version", "clause", "terms", "band", "question"]).to_pylist():
        readings_of[reading["statement_version"]].append(reading)
    note_flags = _note_flags(corpus)

    rows = []
    needed = ["statement_version", "settlement_currency", "minor_units", "line_count", "questions", "remarks"]
    for at, header in enumerate(corpus.select(needed).to_pylist()):
        own_readings = readings_of[header["statement_version"]]
        # A report with no conversion in it needs no contract.
        applied = own_readings if header["line_count"] else []
        questions = [
            *(reading["question"] for reading in applied if reading["question"]),
            *_settlement_questions(header["settlement_currency"], applied),
            *_file_questions(header["questions"], applied),
            *sorted(tally.questions.get(at, ())),
        ]
        all_in_count = int(tally.all_in_counts[at])
        untested = (
            [f"Rounding was not tested on {counted(all_in_count, 'all-in line')}."] if all_in_count else []
        )
        row = _outcome(at, header, tally, list(dict.fromkeys(questions)))
        rows.append(
            row
            | {
                "why": f"{row['why']}; rounding was not tested on all-in lines."
                if untested
                else f"{row['why']}.",
                "confidence": min((reading["band"] for reading in own_readings), key=BANDS.index),
                "flags": [*note_flags[at], *(text for _, text in sorted(tally.line_flags.get(at, ())))],
                "remarks": [*header["remarks"], *untested],
                "costs": tally.costs.of(at),
                "rate_tolerance_bps": settings.rate_tolerance_bps,
                "markup_tolerance_bps": settings.markup_tolerance_bps,
            }
        )
    computed = pa.Table.from_pylist(rows, STATEMENTS)
    columns = {name: (corpus if name in _COPIED else computed)[name] for name in STATEMENTS.names}
    return table_of(STATEMENTS, columns | {"exception_lines": tally.exception_lines()}, len(corpus))


def _outcome(at: int, header: Mapping[str, Any], tally: Tally, questions: list[str]) -> dict[str, Any]:
    counts = dict(zip(ALL_FINDINGS, tally.counts[at].tolist(), strict=True))
    exception_count = sum(counts[finding] for finding in EXCEPTION_FINDINGS)
    total_minor = tally.over_minor[at] + tally.under_minor[at]
    if exception_count:
        status = Status.EXCEPTIONS
    else:
        status = Status.NEEDS_REVIEW if counts[Finding.UNRESOLVED] or questions else Status.NO_EXCEPTIONS
    has_impact = tally.over_minor[at] or tally.under_minor[at]
    net = (
        f"{signed_major(total_minor, header['minor_units'])} {header['settlement_currency']}"
        if has_impact
        else None
    )
    return {
        "status": status.value,
        "impact_minor_total": total_minor,
        "over_settled_minor": tally.over_minor[at],
        "under_settled_minor": tally.under_minor[at],
        "conforming_count": counts[Finding.CONFORMS],
        "exception_count": exception_count,
        "unresolved_count": counts[Finding.UNRESOLVED],
        "questions": questions,
        "why": _why(counts, net, len(questions)),
    }


def _why(counts: Mapping[Finding, int], net: str | None, question_count: int) -> str:
    total = sum(counts.values())
    lines = counted(total, "line")
    found = {finding: counts[finding] for finding in EXCEPTION_FINDINGS if counts[finding]}
    parts = []
    if found:
        kinds = ", ".join(f"{count} {finding}" for finding, count in found.items())
        deviation = f", a net deviation of {net}" if net else ""
        parts.append(f"the check found exceptions on {sum(found.values())} of {lines} ({kinds}){deviation}")
    if counts[Finding.UNRESOLVED]:
        parts.append(f"{counts[Finding.UNRESOLVED]} of {lines} could not be decided")
    if not parts:
        parts.append(
            f"the contract supports every line ({total} checked)" if total else "no row is a conversion"
        )
    if question_count:
        parts.append(f"{counted(question_count, 'question')} {'is' if question_count == 1 else 'are'} open")
    sentence = "; ".join(parts)
    return sentence[0].upper() + sentence[1:]


def _file_questions(questions: list[str], readings: Sequence[Mapping[str, Any]]) -> list[str]:
    """Without a zone in the contract the printed clock counts, whatever zone it is in."""
    terms = (json.loads(each["terms"]) for each in readings if each["clause"] == "C.2" and each["terms"])
    if not questions or any("time_zone" in each for each in terms):
        return questions
    return [question for question in questions if not question.startswith(ZONE_QUESTION)]


def _settlement_questions(settlement: str, readings: Sequence[Mapping[str, Any]]) -> list[str]:
    """A settlement currency other than C.1's is a question."""
    agreed = [
        _settlement_currencies(each["terms"])
        for each in readings
        if each["clause"] == "C.1" and each["terms"]
    ]
    return [
        f"The statement settles in {settlement}, and C.1 says {' or '.join(codes)}. Which was agreed?"
        for codes in agreed
        if settlement not in codes
    ]


@cache
def _settlement_currencies(terms: str) -> list[str]:
    settlement = json.loads(terms)["settlement"]
    return [settlement] if isinstance(settlement, str) else settlement


def _note_flags(corpus: pa.Table) -> dict[int, list[str]]:
    notes = pc.list_flatten(corpus["notes"])
    is_request = asks_for_an_act(notes)
    owners = pc.list_parent_indices(corpus["notes"]).filter(is_request)
    flags = defaultdict(list)
    for at, note in zip(owners.to_pylist(), notes.filter(is_request).to_pylist(), strict=True):
        flags[at].append(flag(note))
    return flags
