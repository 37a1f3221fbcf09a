"""The first stage: statements become tables, and what needs a whole statement is worked out."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.columns import MINUTE, integers, nullable, places, present, with_column
from fx_pipeline.domain.errors import Refusal
from fx_pipeline.domain.inputs import Header, Parsed, Source
from fx_pipeline.domain.schemas import CORPUS, TEXTS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.ingest.notes import with_masked_notes
from fx_pipeline.ingest.statements import read_statements
from fx_pipeline.rulebook.repeats import mark_repeats

Key = tuple[str, str, str]
_OFFSET = "captured_utc_offset_minutes"
_NEVER = 2**63 - 1


def scan(sources: Iterable[Source], settings: Settings) -> Iterator[Parsed | Refusal]:
    for read in read_statements(sources, settings):
        yield read if isinstance(read, Refusal) else completed(read)


def completed(parsed: Parsed) -> Parsed:
    """Masks notes, marks repeats, and notes the span of each statement's captures."""
    parsed = with_masked_notes(parsed)
    corpus = _with_spans(parsed)
    batches, questions = mark_repeats(parsed.batches, is_table=bool(corpus["schedule"].null_count))
    return Parsed(with_questions(corpus, questions), batches)


def _with_spans(parsed: Parsed) -> pa.Table:
    corpus, names = parsed.corpus, ("captured", "captured_utc")
    firsts, lasts = ({name: np.full(len(corpus), start) for name in names} for start in (_NEVER, -_NEVER))
    for lines in parsed.batches:
        owners, offsets = places(lines["statement_version"], corpus["statement_version"]), lines[_OFFSET]
        captured, zoned = integers(lines["captured"]), np.flatnonzero(present(offsets))
        in_utc = owners[zoned], captured[zoned] - integers(offsets)[zoned] * MINUTE
        for name, moments in zip(names, [(owners, captured), in_utc], strict=True):
            np.minimum.at(firsts[name], *moments)
            np.maximum.at(lasts[name], *moments)
    for end, spans in {"first": firsts, "last": lasts}.items():
        for name, ends in spans.items():
            field = CORPUS.field(f"{end}_{name}")
            corpus = with_column(corpus, field.name, nullable(ends, field.type, abs(ends) != _NEVER))
    return corpus


def key_of(header: Header) -> Key:
    return header["merchant"], header["statement"], header["settlement_currency"]


def with_questions(corpus: pa.Table, more: Mapping[str, list[str]]) -> pa.Table:
    if not more:
        return corpus
    pairs = zip(corpus["questions"].to_pylist(), corpus["statement_version"].to_pylist(), strict=True)
    return with_column(
        corpus, "questions", pa.array([own + more.get(version, []) for own, version in pairs], TEXTS)
    )
