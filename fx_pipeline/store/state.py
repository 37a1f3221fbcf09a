"""STORE/state: what cannot be rebuilt, as one immutable object an event."""

import os
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from fx_pipeline.domain.errors import BadInput, UserError
from fx_pipeline.domain.inputs import Source
from fx_pipeline.domain.limits import MAX_TABLE_BYTES
from fx_pipeline.domain.locations import is_remote
from fx_pipeline.domain.state import Record
from fx_pipeline.store import objects
from fx_pipeline.store.files import (
    as_json,
    check_format,
    create_store,
    names_in,
    read_json,
    reading_each,
    replacing,
    write_json,
)

_COPY_BYTES = 2**22


class StateFolder:
    """Reading creates nothing, so `check` leaves no trace unless it has something to keep."""

    def __init__(self, store_root: Path) -> None:
        check_format(store_root)
        self._store_root = store_root
        self.root = store_root / "state"
        self._newest: dict[str, int] = {}
        self._ordering, self._creating = threading.Lock(), threading.Lock()
        self._is_created = False

    def get(self, name: str) -> Record | None:
        record: Record | None = read_json(self.root / f"{name}.json")
        return record

    def put(self, name: str, record: Record) -> None:
        target = self.root / f"{name}.json"
        if is_remote(target):
            self._create_store()
            objects.create(target, as_json(record))
        elif not target.exists():
            self._create_store()
            write_json(target, record)

    def append(self, folder: str, record: Record) -> str:
        name = f"{folder}/{self._next_tick(folder):020d}-{os.urandom(4).hex()}"
        self.put(name, _timed(record))
        return name

    def append_after(self, folder: str, names: Sequence[str], record: Record) -> Record | None:
        """Logs an event as the next after these, and gives it as logged.

        In a bucket all who saw the same log ask for the same name, and all but one get None.
        On a disk the catalog's lock keeps refreshes apart.
        """
        if not is_remote(self.root):
            self._newest.pop(folder, None)
            return self.get(self.append(folder, record))
        target, event = self.root / folder / f"{_newest_tick(names) + 1:020d}-next.json", _timed(record)
        self._create_store()
        return event if objects.create(target, as_json(event)) else None

    def names(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in names_in(self.root / folder, ".json")]

    def events(self, folder: str) -> list[Record]:
        """A folder's objects, oldest first."""
        return self.records(self.names(folder))

    def records(self, names: Sequence[str]) -> list[Record]:
        return list(reading_each(self.root, read_json, (self.root / f"{name}.json" for name in names)))

    def input_copy(self, sha256: str) -> Path:
        return self.root / "inputs" / sha256

    def input_source(self, sha256: str, name: str) -> Source:
        copy = self.input_copy(sha256)
        with suppress(FileNotFoundError):
            if (
                source := objects.source_at(copy, name, MAX_TABLE_BYTES)
                if is_remote(copy)
                else Source.at(copy, name)
            ):
                return source
        raise UserError(f"the store's copy of {name} is missing ({copy}); restore it from a backup")

    def keep_input(self, source: Source) -> None:
        target = self.input_copy(source.sha256)
        self._create_store()
        if is_remote(target) and isinstance(source.held, bytes):
            objects.create(target, source.held)
        elif not target.exists():
            _copy(source, target)

    def _create_store(self) -> None:
        with self._creating:
            if not self._is_created:
                create_store(self._store_root)
                self._is_created = True

    def _next_tick(self, folder: str) -> int:
        """The clock, unless it was set back: order must follow the log."""
        with self._ordering:
            if folder not in self._newest:
                self._newest[folder] = _newest_tick(self.names(folder))
            self._newest[folder] = max(time.time_ns(), self._newest[folder] + 1)
            return self._newest[folder]


def _timed(record: Record) -> Record:
    return {"at": datetime.now(UTC).isoformat(timespec="seconds")} | record


def _newest_tick(names: Sequence[str]) -> int:
    return max((int(name.rpartition("/")[2].partition("-")[0]) for name in names), default=0)


def _copy(source: Source, target: Path) -> None:
    """A large source is still the inbox's own file, which its writer may be changing or taking away."""
    try:
        original = source.open()
    except FileNotFoundError:
        raise BadInput(objects.CHANGED_MEANWHILE) from None
    with original, replacing(target) as draft:
        with draft.open("wb") as copy:
            shutil.copyfileobj(original, copy, _COPY_BYTES)
        if not isinstance(source.held, bytes) and Source(source.name, draft).sha256 != source.sha256:
            raise BadInput(objects.CHANGED_MEANWHILE)
