"""Parses each logged file of statements once, from its copy in the store, and keeps the outcome."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import Any

import pyarrow as pa

from fx_pipeline.domain import limits
from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.errors import Refusal
from fx_pipeline.domain.inputs import Parsed, Source
from fx_pipeline.domain.progress import Progress
from fx_pipeline.domain.schemas import STATEMENT_COLUMNS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.catalog.ledger import Item
from fx_pipeline.pipeline.confirmations import text_id
from fx_pipeline.pipeline.provisions import own_provisions, widest_span
from fx_pipeline.pipeline.resolve import PROVISION_COLUMNS
from fx_pipeline.pipeline.scan import scan
from fx_pipeline.store.files import mark_of, reading_each
from fx_pipeline.store.shards import CatalogFolder
from fx_pipeline.store.state import StateFolder

_OUTCOMES = "outcomes"
# Many small files share an object, and a killed refresh loses no more work than this.
_NOTE_EVERY_SECONDS = 10


def statement_outcomes(
    items: Sequence[Item], state: StateFolder, folder: CatalogFolder, progress: Progress
) -> dict[str, Record]:
    """By item id: its `statements`, or the `row` and `cause` of its refusal."""
    outcomes = _known(folder)

    # In one scan a name must tell the file, and one set of settings must serve.
    rounds: dict[tuple[str, int], dict[str, Item]] = defaultdict(dict)
    uses: dict[str, int] = defaultdict(int)
    for item in _unparsed(items, outcomes):
        uses[item.path] += 1
        rounds[digest(item.parsing), uses[item.path]][item.path] = item

    new: dict[str, Record] = {}
    noted = time.monotonic()
    for by_path in rounds.values():
        pending = list(by_path.values())
        sources = reading_each(
            state.root, partial(source_of, state=state), progress(pending, "Reading statements")
        )
        for read in scan(sources, Settings.model_validate(pending[0].parsing)):
            new |= _outcomes_of(read, by_path, folder)
            if time.monotonic() > noted + _NOTE_EVERY_SECONDS:
                outcomes |= _noted(new, folder)
                new, noted = {}, time.monotonic()
    return outcomes | _noted(new, folder)


def is_much_unparsed(items: Sequence[Item], state: StateFolder, folder: CatalogFolder) -> bool:
    """For a store on a disk."""
    marks = (mark_of(state.input_copy(str(item.sha256))) for item in _unparsed(items, _known(folder)))
    return sum(int(mark[0]) for mark in marks if mark) > limits.PART_BYTES


def _known(folder: CatalogFolder) -> dict[str, Record]:
    return {id: outcome for known in folder.get_all(_OUTCOMES) for id, outcome in known.items()}


def _unparsed(items: Sequence[Item], outcomes: dict[str, Record]) -> Iterable[Item]:
    return {item.id: item for item in items if item.sha256 and item.id not in outcomes}.values()


def _noted(outcomes: dict[str, Record], folder: CatalogFolder) -> dict[str, Record]:
    """Written after their shards, so that a crash leaves nothing half known."""
    if outcomes:
        folder.put(f"{_OUTCOMES}/{digest(sorted(outcomes))}", outcomes)
    return outcomes


def source_of(item: Item, state: StateFolder) -> Source:
    return state.input_source(str(item.sha256), item.path)


def _outcomes_of(
    read: Parsed | Refusal, by_path: dict[str, Item], folder: CatalogFolder
) -> dict[str, Record]:
    if isinstance(read, Refusal):
        return {by_path[read.file].id: {"row": read.row, "cause": read.cause}}
    shard = digest(sorted({by_path[name].id for name in read.corpus["source_file"].to_pylist()}))
    folder.put_shard(shard, read)
    outcomes: dict[str, Record] = {}
    for entry in _entries(read.corpus, shard):
        outcomes.setdefault(by_path[entry["source_file"]].id, {"statements": []})["statements"].append(entry)
    return outcomes


def _entries(corpus: pa.Table, shard: str) -> Iterator[Record]:
    """What planning needs to know of each statement, so that it never opens a shard."""
    named = [*STATEMENT_COLUMNS, "source_file", "source_sha256"]
    for header in corpus.select(list(dict.fromkeys(named + PROVISION_COLUMNS))).to_pylist():
        schedule = header["schedule"]
        yield {name: _plain(header[name]) for name in named} | {
            "shard": shard,
            "span": [day.isoformat() for day in widest_span(header)],
            "texts": None if schedule is None else [text_id(each) for each in own_provisions(schedule)],
        }


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value
