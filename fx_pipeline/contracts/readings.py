"""The second stage: each distinct agreement is read once, and every statement gets its readings."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.contracts.confirmations import Confirmations
from fx_pipeline.contracts.governing import (
    Span,
    own_provisions,
    printed_span,
    schedule_texts,
    widest_span,
    within,
)
from fx_pipeline.contracts.library import Contracts
from fx_pipeline.contracts.reading.reader import AgreementReader
from fx_pipeline.contracts.reading.reconciler import is_absent
from fx_pipeline.contracts.settling import Settler, with_optional_terms
from fx_pipeline.domain.columns import ABSENT, Ints, distinct, places, table_of, with_column
from fx_pipeline.domain.inputs import Header, Provision
from fx_pipeline.domain.reading import Candidate, Reading
from fx_pipeline.domain.schemas import READINGS, STATEMENT_COLUMNS
from fx_pipeline.domain.terms import RateDateTerms, RuledTerms, Terms
from fx_pipeline.domain.wording import listed

_SPAN_COLUMNS = ["period_end", "first_captured", "last_captured", "first_captured_utc", "last_captured_utc"]
PROVISION_COLUMNS = ["merchant", "schedule", *_SPAN_COLUMNS]


@dataclass(frozen=True)
class Resolved:
    readings: pa.Table
    awaits_model: bool
    """A model failed in a way that may pass, so a later run should ask again."""


def provisions_of(header: Header, contracts: Contracts) -> list[Provision]:
    if header["schedule"] is not None:
        return list(own_provisions(header["schedule"]))
    return with_optional_terms(within(contracts.provisions(header["merchant"]), widest_span(header)))


def resolve(
    corpus: pa.Table, contracts: Contracts, confirmations: Confirmations, reader: AgreementReader
) -> Resolved:
    firsts, case = _alike(corpus, confirmations)
    headers = corpus.select(PROVISION_COLUMNS).take(firsts).to_pylist()
    uses = [[(header["merchant"], each) for each in provisions_of(header, contracts)] for header in headers]
    settled = Settler(confirmations, reader).settle(chain.from_iterable(uses))

    governing: list[tuple[Provision, Reading]] = []
    ends = [0]
    for header, own_uses in zip(headers, uses, strict=True):
        own = [each for use in own_uses for each in settled[use]]
        given = {each.text.clause for each, reading in own if not is_absent(reading)}
        own = [pair for pair in own if pair[0].text.clause in given]
        span = _span_in_contract_zones(header, (reading for _, reading in own))
        governing += [(each, reading) for provision, reading in own for each in within([provision], span)]
        ends.append(len(governing))

    picks = pa.ListArray.from_arrays(ends, np.arange(len(governing))).take(case)
    table = _table(governing).take(picks.flatten())
    statements = corpus.select([*STATEMENT_COLUMNS, "source_file", "source_sha256", "format"]).take(
        pc.list_parent_indices(picks)
    )
    columns = {name: (statements if name in STATEMENT_COLUMNS else table)[name] for name in READINGS.names}
    for name in ("source_file", "source_sha256"):
        columns[name] = pc.if_else(pc.equal(statements["format"], "text"), statements[name], table[name])
    awaits_model = any(reading.awaits_model for _, reading in governing)
    return Resolved(table_of(READINGS, columns, len(table)), awaits_model)


def _alike(corpus: pa.Table, confirmations: Confirmations) -> tuple[Ints, Ints]:
    """The first statement of each case, and each one's case.

    Statements are one case when they print the same schedule, and no person has spoken for their merchant.
    """
    _, schedule = distinct(schedule_texts(corpus["schedule"]))
    spoken_for = pa.array({merchant for _, merchant in confirmations.standing} - {None}, pa.string())
    is_apart = (schedule == ABSENT) | (places(corpus["merchant"], spoken_for) != ABSENT)
    keys = np.where(is_apart, len(corpus) + np.arange(len(corpus)), schedule)
    _, firsts, case = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, case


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


def _table(governing: list[tuple[Provision, Reading]]) -> pa.Table:
    """The columns of READINGS that are not the statement's. Many contracts share one reading."""
    readings = {id(reading): reading for _, reading in governing}
    place = {key: at for at, key in enumerate(readings)}
    table = pa.Table.from_pylist([_row(each) for each in readings.values()], READINGS).take(
        pa.array([place[id(reading)] for _, reading in governing], pa.int64())
    )
    for name in ("effective_from", "effective_to", "source_file", "source_sha256", "source_page"):
        values = [getattr(provision, name) for provision, _ in governing]
        table = with_column(table, name, pa.array(values, READINGS.field(name).type))
    return table


def _row(reading: Reading) -> dict[str, Any]:
    terms = reading.applied.terms if reading.applied else None
    meaning, sentences = terms and terms.describe(), reading.text.sentences
    citations = _citations(sentences, reading.applied) if reading.applied else []
    if reading.applied and reading.priced_by:
        meaning = f"{meaning} The figures are from {listed(reading.priced_by)}."
        citations += [sentences[at] for at in reading.applied.deciding[:1] if sentences[at] not in citations]
    if reading.overridden:
        meaning = f"{meaning} A terms file gives its {listed(reading.overridden)}."
    return {
        "template": reading.template,
        "clause": reading.text.clause,
        "terms": _as_json(terms),
        "meaning": f"Provisional: {meaning}" if reading.template else meaning,
        "band": reading.band,
        "reader": reading.reader,
        "question": reading.question,
        "suggestion": _as_json(reading.suggestion),
        "sentences": sentences,
        "citations": citations,
        "confirmed_by": reading.confirmed_by,
        "confirmed_at": reading.confirmed_at,
    }


def _citations(sentences: tuple[str, ...], applied: Candidate) -> list[str]:
    """Terms that a person supplied where there is no text can only cite themselves."""
    is_ruled = isinstance(applied.terms, RuledTerms)
    if not (sentences and applied.deciding):
        count = len(applied.terms.rules) if isinstance(applied.terms, RuledTerms) else 1
        return [applied.terms.describe()] * count
    return [sentences[at] for at in (applied.rule_sentences if is_ruled else applied.deciding[:1])]


def _as_json(terms: Terms | None) -> str | None:
    return json.dumps(terms.to_json()) if terms else None
