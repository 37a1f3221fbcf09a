"""The second stage: each distinct clause is read once, and every statement gets its readings."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError

from fx_pipeline.domain.columns import table_of
from fx_pipeline.domain.errors import invalid_fields
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.reading import Candidate, Reading
from fx_pipeline.domain.schemas import READINGS, STATEMENT_COLUMNS
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import TERMS_OF, MarkupTerms, RateDateTerms, Terms
from fx_pipeline.pipeline.confirmations import Confirmations, text_id
from fx_pipeline.pipeline.contracts.library import Contracts
from fx_pipeline.pipeline.provisions import Span, own_provisions, printed_span, widest_span, within
from fx_pipeline.pipeline.scan import Header
from fx_pipeline.reading import reconciler
from fx_pipeline.reading.grammar.reader import read_clause
from fx_pipeline.reading.plain_english import describe
from fx_pipeline.reading.reader import ClauseReader

Use = tuple[str, Provision]
"""A merchant, and a provision that governs some of its lines."""

_SPAN_COLUMNS = ["period_end", "first_captured", "last_captured", "first_captured_utc", "last_captured_utc"]
PROVISION_COLUMNS = ["merchant", "schedule", *_SPAN_COLUMNS]


@dataclass(frozen=True)
class Resolved:
    readings: pa.Table
    is_provisional: bool
    """A model failed in a way that may pass, so a later run should ask again."""


def provisions_of(header: Header, contracts: Contracts) -> list[Provision]:
    if header["schedule"] is not None:
        return list(own_provisions(header["schedule"]))
    return within(contracts.provisions(header["merchant"]), widest_span(header))


def read_uses(uses: Iterable[Use], confirmations: Confirmations, reader: ClauseReader) -> dict[Use, Reading]:
    """A terms file or a person's word settles a clause first; only the rest goes to the readers."""
    words = {use: confirmations.find(text_id(use[1]), use[0]) for use in dict.fromkeys(uses)}
    read = reader.read(
        provision.text
        for (_, provision), word in words.items()
        if not (word or provision.stated or provision.question)
    )
    settled: dict[tuple[Provision, int], Reading] = {}
    for (_, provision), word in words.items():
        if (provision, id(word)) not in settled:
            reading = _reading(provision, word, read.get(provision.text))
            settled[provision, id(word)] = _with_overrides(reading, dict(provision.overrides))
    return {use: settled[use[1], id(word)] for use, word in words.items()}


def resolve(
    corpus: pa.Table, contracts: Contracts, confirmations: Confirmations, reader: ClauseReader
) -> Resolved:
    headers = corpus.select(PROVISION_COLUMNS).to_pylist()
    candidates = [provisions_of(header, contracts) for header in headers]
    uses = (
        (header["merchant"], each) for header, own in zip(headers, candidates, strict=True) for each in own
    )
    readings = read_uses(uses, confirmations, reader)

    distinct: dict[tuple[Provision, int], int] = {}
    rows: list[dict[str, Any]] = []
    owners, picks = [], []
    for at, (header, provisions) in enumerate(zip(headers, candidates, strict=True)):
        own = {each: readings[header["merchant"], each] for each in provisions}
        span = _span_in_contract_zones(header, own.values())
        for provision, reading in own.items():
            for reaching in within([provision], span):
                if distinct.setdefault((reaching, id(reading)), len(rows)) == len(rows):
                    rows.append(_row(reaching, reading))
                owners.append(at)
                picks.append(distinct[reaching, id(reading)])

    table = pa.Table.from_pylist(rows, READINGS).take(pa.array(picks, pa.int64()))
    statements = corpus.select([*STATEMENT_COLUMNS, "source_file", "source_sha256", "format"]).take(
        pa.array(owners, pa.int64())
    )
    columns = {name: (statements if name in STATEMENT_COLUMNS else table)[name] for name in READINGS.names}
    for name in ("source_file", "source_sha256"):
        columns[name] = pc.if_else(pc.equal(statements["format"], "text"), statements[name], table[name])
    is_provisional = any(reading.is_provisional for reading in readings.values())
    return Resolved(table_of(READINGS, columns, len(table)), is_provisional)


def _reading(provision: Provision, word: Record | None, read: Reading | None) -> Reading:
    text = provision.text
    if provision.stated:
        return reconciler.stated(text, provision.stated)
    if word:
        grammar = read_clause(text)
        terms = TERMS_OF[text.clause].model_validate(word["terms"])
        return reconciler.confirmed(
            text, terms, word["by"], word["at"], grammar if isinstance(grammar, Candidate) else None
        )
    if provision.question or read is None:
        return reconciler.in_doubt(text, str(provision.question))
    return reconciler.on_ocr_text(read) if provision.is_ocr else read


def _with_overrides(reading: Reading, overrides: dict[str, Any]) -> Reading:
    """Single keys of a terms file, laid over terms read from prose."""
    if not (overrides and reading.applied):
        return reading
    terms = reading.applied.terms
    try:
        changed = type(terms).model_validate(terms.to_json() | overrides)
    except ValidationError as error:
        question = (
            f"The terms file does not fit {reading.text.clause} ({invalid_fields(error)}). Which is right?"
        )
        return reconciler.in_doubt(reading.text, question)
    return replace(reading, applied=replace(reading.applied, terms=changed))


def _span_in_contract_zones(header: Header, readings: Iterable[Reading]) -> Span:
    days = list(printed_span(header))
    for reading in readings if header["first_captured_utc"] else ():
        terms = reading.applied.terms if reading.applied else None
        if isinstance(terms, RateDateTerms) and terms.time_zone:
            moments = header["first_captured_utc"], header["last_captured_utc"]
            days += [
                each.replace(tzinfo=UTC).astimezone(ZoneInfo(terms.time_zone)).date() for each in moments
            ]
    return min(days), max(days)


def _row(provision: Provision, reading: Reading) -> dict[str, Any]:
    terms = reading.applied.terms if reading.applied else None
    return {
        "clause": provision.text.clause,
        "effective_from": provision.effective_from,
        "effective_to": provision.effective_to,
        "terms": _as_json(terms),
        "meaning": describe(terms) if terms else None,
        "band": reading.band,
        "reader": reading.reader,
        "question": reading.question,
        "suggestion": _as_json(reading.suggestion),
        "sentences": reading.text.sentences,
        "citations": _citations(reading.text.sentences, reading.applied) if reading.applied else [],
        "confirmed_by": reading.confirmed_by,
        "confirmed_at": reading.confirmed_at,
        "source_file": provision.source_file,
        "source_sha256": provision.source_sha256,
        "source_page": provision.source_page,
    }


def _citations(sentences: tuple[str, ...], applied: Candidate) -> list[str]:
    """Terms that a person supplied where there is no text can only cite themselves."""
    is_markup = isinstance(applied.terms, MarkupTerms)
    if not sentences:
        count = len(applied.terms.rules) if isinstance(applied.terms, MarkupTerms) else 1
        return [describe(applied.terms)] * count
    return [sentences[at] for at in (applied.rule_sentences if is_markup else applied.deciding[:1])]


def _as_json(terms: Terms | None) -> str | None:
    return json.dumps(terms.to_json()) if terms else None
