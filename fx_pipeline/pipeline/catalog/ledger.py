"""The log of what came to the inbox and what left it, and its replay."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.inbox import Place, Role

LOG = "inbox"


@dataclass(eq=False)
class Item:
    """One content's stay in the inbox."""

    path: str
    sha256: str | None
    unreadable: str | None
    step: int
    parsing: dict[str, Any]
    """The parsing settings last in force while it was there. Later ones do not reread an archived file."""
    begun_as: "Item | None" = None
    """The shorter content that stood at its path while it was still being written."""

    @property
    def place(self) -> Place:
        return Place.of(self.path)

    @property
    def id(self) -> str:
        return digest([self.path, self.sha256, self.parsing])


@dataclass(frozen=True)
class Step:
    at: str
    arrived: list[Item] = field(default_factory=list)
    gone: list[Item] = field(default_factory=list)
    withdrawal: Record | None = None


class Ledger:
    def __init__(self, log: Iterable[Record]) -> None:
        self.steps: list[Step] = []
        self.live: dict[str, Item] = {}
        self.archived: dict[str, Item] = {}
        """Contracts, rates, calendars and labels that left the inbox, oldest first."""
        self.parsing: dict[str, Any] = {}
        self._statement_paths: dict[Item, int] = {}
        self._by_content: dict[str | None, Item] = {}
        for event in log:
            self.apply(event)

    def apply(self, event: Record) -> None:
        if event["kind"] == "file-withdrawal":
            self.archived.pop(event["path"], None)
            return
        if event["kind"] != "listing":
            self.steps.append(Step(event["at"], withdrawal=event))
            return
        step = Step(event["at"])
        left = [self.live.pop(path) for path in event["removed"]]
        # A file that was only renamed, or moved to another sheet or merchant, leaves nothing behind.
        moved = {(Place.of(path).role, content.get("sha256")) for path, content in event["changed"].items()}
        self.archived |= {
            item.path: item
            for item in left
            if item.place.role != Role.STATEMENTS and (item.place.role, item.sha256) not in moved
        }
        for path, content in event["changed"].items():
            self.archived.pop(path, None)
            if replaced := self.live.get(path):
                left.append(replaced)
            self.live[path] = self._item(path, content, event["parsing"], step, is_overwrite=bool(replaced))
            if content.get("extends") and self.live[path].step == len(self.steps):
                self.live[path].begun_as = replaced
        step.gone.extend(item for item in left if item.place.role == Role.STATEMENTS and self._is_gone(item))

        if event["parsing"] != self.parsing:
            self.parsing = event["parsing"]
            for item in self.live.values():
                item.parsing = self.parsing
        self.steps.append(step)

    def statement_items(self) -> list[Item]:
        return [item for step in self.steps for item in step.arrived]

    def supporting_items(self) -> list[tuple[Item, bool]]:
        """Each with whether it is archived; live ones first, then archived ones, newest first."""
        live = [(item, False) for _, item in sorted(self.live.items()) if item.place.role != Role.STATEMENTS]
        return live + [(item, True) for item in reversed(self.archived.values())]

    def _item(
        self, path: str, content: Record, parsing: dict[str, Any], step: Step, is_overwrite: bool
    ) -> Item:
        item = Item(path, content.get("sha256"), content.get("unreadable"), len(self.steps), parsing)
        if item.place.role != Role.STATEMENTS:
            return item
        known = self._by_content.get(item.sha256) if item.sha256 else None
        # Moving or copying a file within the inbox is no arrival. Writing over another file is one.
        if known and (not is_overwrite or known.step == item.step):
            item = known
        else:
            self._by_content[item.sha256] = item
            step.arrived.append(item)
        self._statement_paths[item] = self._statement_paths.get(item, 0) + 1
        return item

    def _is_gone(self, item: Item) -> bool:
        self._statement_paths[item] -= 1
        if self._statement_paths[item]:
            return False
        if self._by_content.get(item.sha256) is item:
            del self._by_content[item.sha256]
        return True
