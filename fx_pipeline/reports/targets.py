"""Where `--out` may write."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.locations import is_remote, is_within
from fx_pipeline.pipeline.inbox import input_folders

ROW_ENDINGS = (".parquet", ".csv")
REPORT_ENDINGS = (".html", ".xlsx", *ROW_ENDINGS)


def check_target(target: Path, endings: Sequence[str], inputs: Sequence[Path], store: Path) -> None:
    if target.suffix.lower() not in endings:
        kinds = f"{', '.join(endings[:-1])} or {endings[-1]}"
        raise UserError(f"--out writes {kinds}, not {target.suffix or target.name}")
    if is_within(target, store):
        raise UserError(f"--out would write inside the store, {store}")
    if target.exists() and any(is_within(target, each) or _links_to(target, each, store) for each in inputs):
        raise UserError(f"--out would write over {target}, which is among the inputs")


def _links_to(target: Path, inbox: Path, store: Path) -> bool:
    """An inbox may hold links, so an input need not lie within it."""
    if is_remote(target) or is_remote(inbox) or not inbox.is_dir():
        return False
    status = target.stat()
    for folder, names in input_folders(inbox, store):
        for name in names:
            with suppress(OSError):
                if os.path.samestat(os.stat(f"{folder}/{name}"), status):  # noqa: PTH116 (a Path costs more)
                    return True
    return False
