"""STORE/state: what cannot be rebuilt, as one immutable object an event."""

import os
import shutil
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Source
from fx_pipeline.domain.state import Record
from fx_pipeline.store.files import check_format, create_store, read_json, replacing, write_json

_COPY_BYTES = 2**22


class StateFolder:
    """Reading creates nothing, so `check` leaves no trace unless it has something to keep."""

    def __init__(self, store_root: Path) -> None:
        check_format(store_root)
        self._store_root = store_root
        self.root = store_root / "state"
        self._newest: dict[str, int] = {}
        self._ordering = threading.Lock()

    def get(self, name: str) -> Record | None:
        record: Record | None = read_json(self.root / f"{name}.json")
        return record

    def put(self, name: str, record: Record) -> None:
        target = self.root / f"{name}.json"
        if not target.exists():
            create_store(self._store_root)
            write_json(target, record)

    def append(self, folder: str, record: Record) -> str:
        name = f"{folder}/{self._next_tick(folder):020d}-{os.urandom(4).hex()}"
        self.put(name, {"at": datetime.now(UTC).isoformat(timespec="seconds")} | record)
        return name

    def names(self, folder: str) -> list[str]:
        return sorted(f"{folder}/{path.stem}" for path in (self.root / folder).glob("*.json"))

    def events(self, folder: str) -> list[Record]:
        """A folder's objects, oldest first."""
        return [read_json(self.root / f"{name}.json") for name in self.names(folder)]

    def input_copy(self, sha256: str) -> Path:
        return self.root / "inputs" / sha256

    def keep_input(self, source: Source) -> None:
        target = self.input_copy(source.sha256)
        if target.exists():
            return
        create_store(self._store_root)
        with replacing(target) as draft:
            with source.open() as original, draft.open("wb") as copy:
                shutil.copyfileobj(original, copy, _COPY_BYTES)
            if not isinstance(source.held, bytes) and Source(source.name, draft).sha256 != source.sha256:
                raise BadInput("the file changed while it was being copied; the next run takes it")

    def _next_tick(self, folder: str) -> int:
        """The clock, unless it was set back: order must follow the log."""
        with self._ordering:
            if folder not in self._newest:
                ticks = (name.rpartition("/")[2].partition("-")[0] for name in self.names(folder))
                self._newest[folder] = max(map(int, ticks), default=0)
            self._newest[folder] = max(time.time_ns(), self._newest[folder] + 1)
            return self._newest[folder]
