"""Which version of each statement stands, after every arrival, restatement and withdrawal."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

from fx_pipeline.pipeline.catalog.items import Item, Step
from fx_pipeline.pipeline.scan import Key, key_of
from fx_pipeline.pipeline.standing.entries import Entry


class Version(NamedTuple):
    entry: Entry
    item: Item
    step: int
    arrived_at: str
    name: str
    """The entry's own, or that with a number where another file's statement has it."""
    since: int
    """The step at which the statement's first version came."""

    @property
    def id(self) -> str:
        return self.entry.statement_version


Covering = Callable[[Sequence[tuple[Version, Version]]], Collection[str]]
"""Of some pairs of statements, the ids of the earlier ones whose every line the later one has too."""


@dataclass(slots=True)
class History:
    key: Key
    versions: list[Version] = field(default_factory=list)
    is_withdrawn: bool = False
    is_dropped: bool = False
    """Its file turned out not to hold it. Unlike a withdrawal, that lasts only until it is offered again."""
    rivals: list[Version] = field(default_factory=list)
    """Differing versions that arrived together. They wait until only one is left in the inbox."""

    @property
    def current(self) -> Version | None:
        return self.versions[-1] if self.versions and not (self.is_withdrawn or self.is_dropped) else None

    def as_of(self, step: int) -> Version:
        """The version that stood then, or else the first to come."""
        return next((each for each in reversed(self.versions) if each.step <= step), self.versions[0])

    def has_held(self, entry: Entry) -> list[bool]:
        """For each of its versions, whether that is this one or came from its file."""
        return [
            each.id == entry.statement_version or each.item.sha256 == entry.source_sha256
            for each in self.versions
        ]

    def has_moved_on_from(self, entry: Entry) -> bool:
        return any(held := self.has_held(entry)) and not held[-1]

    def settle(self, step: int, at: str) -> None:
        offered = {each.id for each in self.rivals}
        standing = self.versions[-1].id if self.versions and not self.is_dropped else None
        # Old files coming back beside the standing one, as when an inbox is restored, are no news.
        if not offered or (standing in offered and offered <= {each.id for each in self.versions}):
            # Under other settings the same lines can come with other remarks, which then stand.
            # So can the columns that a question asked for, which are no part of a version.
            for each in (each for each in self.rivals if each.id == standing):
                known = self.versions[-1].entry.rule_columns or ()
                if each.item.is_reread or set(each.entry.rule_columns or ()) > set(known):
                    self.versions[-1] = self.versions[-1]._replace(entry=each.entry)
            self.rivals = []
        elif len(offered) == 1:
            since = self.versions[0].since if self.versions else step
            self.versions.append(self.rivals[0]._replace(step=step, arrived_at=at, since=since))
            self.is_withdrawn &= self.rivals[0].item.is_reread
            self.is_dropped, self.rivals = False, []


class Versions:
    """A printed id replaces a whole statement. Without one, only a file that has all of its lines does."""

    def __init__(
        self, steps: Sequence[Step], entries_of: Callable[[Item], Sequence[Entry]], covering: Covering
    ) -> None:
        self._steps, self._entries_of, self._covering = steps, entries_of, covering
        self.histories: dict[Key, History] = {}
        self._namesakes: dict[Key, list[History]] = defaultdict(list)
        """The statements without a printed id, by the name that their files give them."""
        for number, step in enumerate(steps):
            self._apply(number, step)

    def current(self) -> list[Version]:
        return [history.current for history in self.histories.values() if history.current]

    def rival_cause(self, entry: Entry) -> str | None:
        rivals = [each for history in self._homes(entry) for each in history.rivals]
        if not any(each.id == entry.statement_version for each in rivals):
            return None
        others = sorted({each.item.path for each in rivals if each.id != entry.statement_version})
        return (
            f"statement {entry.statement} of {entry.merchant} arrived together with a different "
            f"version in {', '.join(others)}; keep only the one that stands"
        )

    def successor(self, entry: Entry) -> Version | None:
        """What has taken its place."""
        return next((each.versions[-1] for each in self._homes(entry) if each.has_moved_on_from(entry)), None)

    @cached_property
    def _printed(self) -> set[Key]:
        entries = (entry for step in self._steps for item in step.arrived for entry in self._entries_of(item))
        return {entry.key for entry in entries if entry.has_printed_id}

    def _apply(self, number: int, step: Step) -> None:
        if step.withdrawal:
            self._history(key_of(step.withdrawal)).is_withdrawn = step.withdrawal["kind"] == "withdrawal"
        touched = {}
        for item in step.gone:
            for history in (each for entry in self._entries_of(item) for each in self._homes(entry)):
                history.rivals = [each for each in history.rivals if each.item is not item]
                touched[history.key] = history
        for item in step.arrived:
            offered = [Version(each, item, number, step.at, "", number) for each in self._entries_of(item)]
            for version, history in self._placed(offered, self._earlier(item)):
                history.rivals.append(version._replace(name=history.key[1]))
                touched[history.key] = history
            self._take_over(item)
        for history in touched.values():
            history.settle(number, step.at)

    def _placed(self, offered: Sequence[Version], earlier: Item | None) -> Iterator[tuple[Version, History]]:
        unplaced = {}
        for new in (each for each in offered if not (each.item.is_reread and self.successor(each.entry))):
            homes = self._homes(new.entry)
            if own := [home for home in homes if new.entry.has_printed_id or _is_its_own(home, new, earlier)]:
                yield new, own[0]
            else:
                unplaced[new.id] = new
        # A file may hold a thousand merchants' statements, so all are compared at once.
        for place in range(max((len(self._homes(each.entry)) for each in unplaced.values()), default=0)):
            pairs = [
                (new, home) for new in unplaced.values() for home in self._homes(new.entry)[place : place + 1]
            ]
            pairs = [(new, home) for new, home in pairs if _may_replace(new.entry, home)]
            covered = self._covering([(home.versions[-1], new) for new, home in pairs])
            yield from (
                (unplaced.pop(new.id), home) for new, home in pairs if home.versions[-1].id in covered
            )
        yield from (
            (new, self._new_home(new.entry)) for new in unplaced.values() if not self.successor(new.entry)
        )

    def _history(self, key: Key) -> History:
        return self.histories.get(key) or self.histories.setdefault(key, History(key))

    def _homes(self, entry: Entry) -> list[History]:
        if entry.has_printed_id:
            return [self._history(entry.key)]
        return self._namesakes[entry.key]

    def _new_home(self, entry: Entry) -> History:
        merchant, name, currency = entry.key
        keys = ((merchant, f"{name}~{number}" if number > 1 else name, currency) for number in count(1))
        free = (self._history(key) for key in keys if key not in self._printed)
        home = next(each for each in free if not (each.versions or each.rivals))
        self._homes(entry).append(home)
        return home

    def _earlier(self, item: Item) -> Item | None:
        """The same file when it was last read: half written, or with other settings."""
        earlier = item.earlier
        while earlier and not self._entries_of(earlier):
            earlier = earlier.earlier
        return earlier

    def _take_over(self, item: Item) -> None:
        """It may then have yielded statements that it now lacks."""
        if (earlier := self._earlier(item)) and (keys := {entry.key for entry in self._entries_of(item)}):
            lacking = [entry for entry in self._entries_of(earlier) if entry.key not in keys]
            for history in (each for entry in lacking for each in self._homes(entry)):
                history.is_dropped |= bool(history.current and history.current.item.sha256 == earlier.sha256)


def _is_its_own(home: History, new: Version, earlier: Item | None) -> bool:
    latest = [*home.versions[-1:], *home.rivals]
    return any(each.id == new.id or (earlier and each.item.sha256 == earlier.sha256) for each in latest)


def _may_replace(entry: Entry, home: History) -> bool:
    """Two new files that arrive together replace nothing of each other's. An old one may come back."""
    is_old = home.has_moved_on_from(entry)
    return bool(home.versions) and all(is_old and any(home.has_held(each.entry)) for each in home.rivals)
