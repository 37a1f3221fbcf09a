"""Whole-file writes, and the marker that names a store's format."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fx_pipeline.domain.errors import UserError

FORMAT_VERSION = 1
_MARKER = "store.json"


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to write. Readers see the old file or the whole new one, never a part."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # The leading dot and the ending keep it out of users' globs and of dataset readers.
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.part")
    try:
        yield draft
        with draft.open("rb+") as finished:
            os.fsync(finished.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_json(target: Path, record: Any) -> None:
    with replacing(target) as draft:
        draft.write_text(json.dumps(record, sort_keys=True) + "\n")


def read_json(source: Path) -> Any:
    """None when the file is absent."""
    try:
        return json.loads(source.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError as error:
        raise UserError(f"{source} is damaged ({error}); restore it from a backup") from None


def check_format(root: Path) -> None:
    marker = read_json(root / _MARKER)
    if marker and marker.get("format_version") != FORMAT_VERSION:
        raise UserError(
            f"the store {root} has format version {marker.get('format_version')} and this release "
            f"reads version {FORMAT_VERSION}; upgrade fx-pipeline"
        )


def create_store(root: Path) -> None:
    """Marks a folder as a store before the first write to it."""
    if not (root / _MARKER).exists():
        write_json(root / _MARKER, {"format_version": FORMAT_VERSION})
