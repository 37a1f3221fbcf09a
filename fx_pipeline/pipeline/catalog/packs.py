"""Parsed contracts, rates, calendars and labels. Each refresh keeps its new ones in one object a role."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from fx_pipeline.domain.columns import concatenated, digest
from fx_pipeline.domain.errors import BadInput, Refusal
from fx_pipeline.domain.progress import Progress
from fx_pipeline.domain.schemas import RATES
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.catalog.ledger import Item
from fx_pipeline.pipeline.catalog.parses import source_of
from fx_pipeline.pipeline.inbox import Place, Role
from fx_pipeline.pipeline.supporting import Supporting, read_supporting
from fx_pipeline.store.files import reading_each
from fx_pipeline.store.shards import CatalogFolder
from fx_pipeline.store.state import StateFolder

Outcomes = dict[str, Record]
"""By item id: its `content`, or the `row` and `cause` of its refusal."""
Packs = Mapping[str, list[str]]
"""By role, oldest first."""

# Every step reads a role's packs, so past this many they are written again as one.
_MOST_PACKS = 8


@dataclass(frozen=True)
class SupportingFiles:
    items: Sequence[tuple[Item, bool]]
    """Each with whether it is archived."""
    outcomes: Outcomes
    packs: Packs

    @property
    def entries(self) -> list[Record]:
        """What a period run needs in order to load them."""
        return [
            {"id": item.id, "path": item.path, "sha256": item.sha256, "is_archived": is_archived}
            for item, is_archived in self.items
        ]

    @property
    def refusals(self) -> list[Refusal]:
        live = ((item.path, self.outcomes[item.id]) for item, is_archived in self.items if not is_archived)
        return [Refusal(path, each["row"], each["cause"]) for path, each in live if "cause" in each]

    @property
    def awaits_ocr(self) -> bool:
        return any(_awaits_ocr(self.outcomes[item.id]) for item, _ in self.items)


def parse_supporting(
    items: Sequence[tuple[Item, bool]],
    packs: Packs,
    state: StateFolder,
    folder: CatalogFolder,
    progress: Progress,
) -> SupportingFiles:
    """Parses the files that the packs lack, and packs those."""
    outcomes = unpacked(packs, tuple(Role), folder)
    pending = [item for item, _ in items if item.sha256 and _is_wanted(outcomes.get(item.id))]
    sources = reading_each(state.root, partial(source_of, state=state), pending)
    new: dict[Role, Outcomes] = defaultdict(dict)
    for item, source in zip(progress(pending, "Reading contracts and rates"), sources, strict=True):
        try:
            outcome = {"content": read_supporting(item.place, source, Settings.model_validate(item.parsing))}
        except BadInput as damage:
            outcome = {"row": damage.row, "cause": damage.cause}
        new[item.place.role][item.id] = outcome

    now = dict(packs)
    for role, own in new.items():
        outcomes |= own
        if len(earlier := packs.get(role, [])) >= _MOST_PACKS:
            ids = [item.id for item, _ in items if item.sha256 and item.place.role == role]
            earlier, own = [], {each: outcomes[each] for each in ids}
        now[role] = [*earlier, _packed(role, own, folder)]
    outcomes |= {item.id: {"row": None, "cause": item.unreadable} for item, _ in items if item.unreadable}
    return SupportingFiles(items, outcomes, now)


def unpacked(packs: Packs, roles: Sequence[Role], folder: CatalogFolder) -> Outcomes:
    def opened(name: str) -> Outcomes:
        pack: Outcomes = folder.needed(name)
        if any("rows" in each for each in pack.values()):
            table = folder.get_table(name)
            pack |= {
                id: {"content": table.slice(*each["rows"])} for id, each in pack.items() if "rows" in each
            }
        return pack

    names = [name for role in roles for name in packs.get(role, [])]
    return {id: each for pack in reading_each(folder.root, opened, names) for id, each in pack.items()}


def as_supporting(entries: Sequence[Record], outcomes: Outcomes) -> list[Supporting]:
    return [
        Supporting(
            Place.of(each["path"]),
            each["path"],
            each["sha256"] or "",
            outcomes.get(each["id"], {}).get("content"),
            each["is_archived"],
        )
        for each in entries
    ]


def _packed(role: Role, outcomes: Outcomes, folder: CatalogFolder) -> str:
    """Rate sheets go end to end in a table beside the pack, which says where each one lies."""
    pack, tables, start = dict(outcomes), [], 0
    for id, outcome in outcomes.items():
        if isinstance(table := outcome.get("content"), pa.Table):
            pack[id] = {"rows": [start, len(table)]}
            tables.append(table)
            start += len(table)
    name = f"{role}/{digest(pack)}"
    if tables:
        folder.put_table(name, concatenated(tables, RATES))
    folder.put(name, pack)
    return name


def _is_wanted(outcome: Record | None) -> bool:
    return outcome is None or _awaits_ocr(outcome)


def _awaits_ocr(outcome: Record) -> bool:
    """A scanned contract that met no OCR program is tried again on every refresh."""
    content: Any = outcome.get("content")
    return isinstance(content, dict) and content.get("incomplete") is True
