"""Parses each logged file once, from its copy in the store, and keeps the outcome."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import pyarrow as pa

from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.errors import BadInput, Refusal, UserError
from fx_pipeline.domain.inputs import Parsed, Source
from fx_pipeline.domain.progress import Progress
from fx_pipeline.domain.schemas import STATEMENT_COLUMNS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.catalog.ledger import Item
from fx_pipeline.pipeline.confirmations import text_id
from fx_pipeline.pipeline.inbox import Place, Role
from fx_pipeline.pipeline.provisions import own_provisions, widest_span
from fx_pipeline.pipeline.resolve import PROVISION_COLUMNS
from fx_pipeline.pipeline.scan import scan
from fx_pipeline.pipeline.supporting import Supporting, read_supporting
from fx_pipeline.store.shards import CatalogFolder
from fx_pipeline.store.state import StateFolder

_OUTCOMES = "outcomes"
_FILES = "files"


def statement_outcomes(
    items: Sequence[Item], state: StateFolder, folder: CatalogFolder, progress: Progress
) -> dict[str, Record]:
    """By item id: its `statements`, or the `row` and `cause` of its refusal."""
    outcomes: dict[str, Record] = {}
    for name in folder.names(_OUTCOMES):
        outcomes |= folder.get(name)

    # In one scan a name must tell the file, and one set of settings must serve.
    rounds: dict[tuple[str, int], dict[str, Item]] = defaultdict(dict)
    uses: dict[str, int] = defaultdict(int)
    for item in {item.id: item for item in items if item.sha256 and item.id not in outcomes}.values():
        uses[item.path] += 1
        rounds[digest(item.parsing), uses[item.path]][item.path] = item

    for by_path in rounds.values():
        pending = list(by_path.values())
        sources = (_source(item, state) for item in progress(pending, "Reading statements"))
        for read in scan(sources, Settings.model_validate(pending[0].parsing)):
            new = _outcomes_of(read, by_path, folder)
            # Written after the shard, so that a crash leaves nothing half known.
            folder.put(f"{_OUTCOMES}/{digest(sorted(new))}", new)
            outcomes |= new
    return outcomes


def parse_supporting(item: Item, state: StateFolder, folder: CatalogFolder) -> tuple[str, Refusal | None]:
    """The name under which the outcome is kept, and the refusal if that is what it was."""
    name = f"{_FILES}/{item.id}"
    outcome = folder.get(name)
    if outcome is None or item.unreadable or awaits_ocr(outcome.get("content")):
        outcome = _supporting_outcome(item, state, folder, name)
        folder.put(name, outcome)
    return name, Refusal(item.path, outcome["row"], outcome["cause"]) if "cause" in outcome else None


def awaits_ocr(content: Any) -> bool:
    """A scanned contract that met no OCR program is tried again on every refresh."""
    return isinstance(content, dict) and content.get("incomplete") is True


def load_supporting(entry: Record, folder: CatalogFolder) -> Supporting:
    place, outcome = Place.of(entry["path"]), folder.get(entry["name"])
    is_table = place.role == Role.RATES and "cause" not in outcome
    content = folder.get_table(entry["name"]) if is_table else outcome.get("content")
    return Supporting(place, entry["path"], entry["sha256"] or "", content, entry["is_archived"])


def _supporting_outcome(item: Item, state: StateFolder, folder: CatalogFolder, name: str) -> Record:
    if item.unreadable:
        return {"row": None, "cause": item.unreadable}
    try:
        content = read_supporting(item.place, _source(item, state), Settings.model_validate(item.parsing))
    except BadInput as damage:
        return {"row": damage.row, "cause": damage.cause}
    if isinstance(content, pa.Table):
        folder.put_table(name, content)
        return {}
    return {"content": content}


def _source(item: Item, state: StateFolder) -> Source:
    copy = state.input_copy(str(item.sha256))
    if not copy.exists():
        raise UserError(f"the store's copy of {item.path} is missing ({copy}); restore it from a backup")
    return Source.at(copy, item.path)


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
