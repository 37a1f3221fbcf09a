"""What it takes to decide which statements stand, without opening their lines."""

from itertools import repeat
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.inputs import ZONE_QUESTION
from fx_pipeline.pipeline.scan import Key


class Entry(NamedTuple):
    """One parsed statement. The catalog keeps it as a JSON list, so its dates are ISO text."""

    statement: str
    merchant: str
    period_end: str
    settlement_currency: str
    statement_version: str
    source_file: str
    source_sha256: str
    has_printed_id: bool
    format: str
    line_count: int
    has_fees: bool
    has_questions: bool
    shard: str
    """Names the place where its lines are kept."""
    span: list[str] | None = None
    """The first and last day on which it may have a capture. Only the catalog notes this and `texts`."""
    texts: list[str] | None = None
    """The ids of its own clauses, if it prints any."""
    rule_columns: list[str] | None = None

    @property
    def key(self) -> Key:
        return self.merchant, self.statement, self.settlement_currency


def entries_of(corpus: pa.Table, shard: str) -> list[Entry]:
    is_on_a_zone = pc.starts_with(pc.list_flatten(corpus["questions"]), ZONE_QUESTION)
    asked = set(pc.list_parent_indices(corpus["questions"]).filter(pc.invert(is_on_a_zone)).to_pylist())
    columns = {name: corpus[name].to_pylist() for name in Entry._fields if name in corpus.column_names} | {
        "period_end": corpus["period_end"].cast(pa.string()).to_pylist(),
        "has_fees": map(bool, pc.list_value_length(corpus["conversion_fees"]).to_pylist()),
        "has_questions": (at in asked for at in range(len(corpus))),
        "shard": repeat(shard),
    }
    return list(map(Entry, *(columns.get(name, repeat(None)) for name in Entry._fields)))
