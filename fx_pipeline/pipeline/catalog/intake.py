"""Compares the inbox with the log, and copies what is new into the store."""

import hashlib
from pathlib import Path

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Source
from fx_pipeline.domain.limits import PART_BYTES
from fx_pipeline.domain.progress import Progress
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.catalog.ledger import LOG, Ledger
from fx_pipeline.pipeline.inbox import list_inbox, read_source
from fx_pipeline.store.shards import CatalogFolder
from fx_pipeline.store.state import StateFolder

SEEN = "seen"


def marks(files: dict[str, Path]) -> dict[str, list[int]]:
    """What changes whenever a file does. Copy tools can set its mtime, but not its ctime."""
    found = {}
    for name, path in files.items():
        try:
            status = path.stat()
            found[name] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        except OSError:
            found[name] = []
    return found


def take_in(
    ledger: Ledger, state: StateFolder, folder: CatalogFolder, settings: Settings, progress: Progress
) -> None:
    """Opens only the files whose marks changed, and logs one event if the inbox did."""
    files = list_inbox(settings.inbox, settings.store)
    now, seen = marks(files), folder.get(SEEN) or {}
    touched = [
        name
        for name in files
        if seen.get(name) != now[name] or name not in ledger.live or ledger.live[name].unreadable
    ]
    changed: dict[str, Record] = {}
    for name in progress(touched, "Copying new files"):
        try:
            source = read_source(files[name], name)
            state.keep_input(source)
            content: Record = {"sha256": source.sha256}
        except BadInput as damage:
            content = {"unreadable": damage.cause}
        known = ledger.live.get(name)
        if not known or (known.sha256, known.unreadable) != (
            content.get("sha256"),
            content.get("unreadable"),
        ):
            is_longer = (
                "sha256" in content and known and known.sha256 and _extends(source, known.sha256, state)
            )
            changed[name] = content | {"extends": True} if is_longer else content

    removed = sorted(set(ledger.live) - set(files))
    if changed or removed or settings.parsing != ledger.parsing:
        name = state.append(
            LOG, {"kind": "listing", "changed": changed, "removed": removed, "parsing": settings.parsing}
        )
        ledger.apply(state.get(name) or {})
    if now != seen:
        folder.put(SEEN, now)


def _extends(source: Source, earlier_sha256: str, state: StateFolder) -> bool:
    left, digest = state.input_copy(earlier_sha256).stat().st_size, hashlib.sha256()
    with state.input_copy(source.sha256).open("rb") as file:
        while piece := file.read(min(left, PART_BYTES)):
            digest.update(piece)
            left -= len(piece)
    return digest.hexdigest() == earlier_sha256
