"""Which version of each statement stands, after every arrival, restatement and withdrawal in the log."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from fx_pipeline.domain.errors import Refusal
from fx_pipeline.domain.settings import DAYS_AHEAD, Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.catalog.ledger import Item, Ledger, Step
from fx_pipeline.pipeline.scan import Key, key_of, rival_cause


@dataclass(frozen=True)
class Version:
    entry: Record
    item: Item
    step: int
    arrived_at: str

    @property
    def id(self) -> str:
        return str(self.entry["statement_version"])


@dataclass
class History:
    versions: list[Version] = field(default_factory=list)
    is_withdrawn: bool = False
    rivals: list[Version] = field(default_factory=list)
    """Differing versions that arrived together. They wait until only one is left in the inbox."""

    @property
    def current(self) -> Version | None:
        return self.versions[-1] if self.versions and not self.is_withdrawn else None

    def as_of(self, step: int) -> Version:
        """The version that stood then, or else the first to come."""
        return next((each for each in reversed(self.versions) if each.step <= step), self.versions[0])

    def settle(self, step: int, at: str) -> None:
        offered = {each.id for each in self.rivals}
        standing = self.versions[-1].id if self.versions else None
        # Old files coming back beside the standing one, as when an inbox is restored, are no news.
        if not offered or (standing in offered and offered <= {each.id for each in self.versions}):
            self.rivals = []
        elif len(offered) == 1:
            self.versions.append(Version(self.rivals[0].entry, self.rivals[0].item, step, at))
            self.is_withdrawn, self.rivals = False, []


class Versions:
    def __init__(self, ledger: Ledger, outcomes: Mapping[str, Record], settings: Settings) -> None:
        self._ledger, self._outcomes = ledger, outcomes
        self._first, self._last = settings.first_day.isoformat(), settings.last_day.isoformat()
        self.histories: dict[Key, History] = defaultdict(History)
        for number, step in enumerate(ledger.steps):
            self._apply(number, step)

    def current(self) -> list[Version]:
        return [history.current for history in self.histories.values() if history.current]

    def refusals(self) -> Iterator[Refusal]:
        """Of the files that are in the inbox now."""
        for path, item in sorted(self._ledger.live.items()):
            outcome = self._outcomes.get(item.id, {})
            if "cause" in outcome:
                yield Refusal(path, outcome["row"], outcome["cause"])
            for entry in outcome.get("statements", ()):
                if cause := self._cause(entry):
                    yield Refusal(path, None, cause)

    def _apply(self, number: int, step: Step) -> None:
        if step.withdrawal:
            self.histories[key_of(step.withdrawal)].is_withdrawn = step.withdrawal["kind"] == "withdrawal"
        touched = {}
        for item in step.gone:
            for entry in self._in_range(item):
                history = touched[key_of(entry)] = self.histories[key_of(entry)]
                history.rivals = [each for each in history.rivals if each.item is not item]
        for item in step.arrived:
            for entry in self._in_range(item):
                history = touched[key_of(entry)] = self.histories[key_of(entry)]
                history.rivals.append(Version(entry, item, number, step.at))
            self._drop_beginnings(item)
        for history in touched.values():
            history.settle(number, step.at)

    def _drop_beginnings(self, item: Item) -> None:
        """A half-written table can yield statements that the whole file does not have."""
        keys = set(map(key_of, self._in_range(item)))
        part = item.begun_as if keys else None
        while part:
            for key in set(map(key_of, self._in_range(part))) - keys:
                history = self.histories[key]
                history.is_withdrawn |= bool(history.current and history.current.item is part)
            part = None if self._in_range(part) else part.begun_as

    def _in_range(self, item: Item) -> list[Record]:
        entries = self._outcomes.get(item.id, {}).get("statements", ())
        return [entry for entry in entries if self._first <= entry["period_end"] <= self._last]

    def _cause(self, entry: Record) -> str | None:
        which = f"statement {entry['statement']} ends on {entry['period_end']}"
        if entry["period_end"] < self._first:
            return (
                f"{which}, before the store's first day, {self._first}; set first_day (FX_FIRST_DAY) earlier"
            )
        if entry["period_end"] > self._last:
            return (
                f"{which}; the store takes periods from first_day (FX_FIRST_DAY) to {DAYS_AHEAD} days ahead"
            )
        rivals = self.histories[key_of(entry)].rivals
        others = {each.item.path for each in rivals if each.id != entry["statement_version"]}
        is_rival = any(each.id == entry["statement_version"] for each in rivals)
        return rival_cause(entry, others) if is_rival else None
