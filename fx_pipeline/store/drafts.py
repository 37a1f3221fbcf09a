"""Local files that are still being written, and the ones that a killed run left behind."""

import errno
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from fx_pipeline.domain.errors import UserError

_DRAFT = re.compile(r"\..+\.[0-9a-f]{12}\.part")
_TEMPORARY = ".fx-pipeline."
# A live draft is written to every few seconds. A download is only read, for as long as it takes to parse.
_ABANDONED_SECONDS = 3600
_ABANDONED_TEMPORARY_SECONDS = 24 * 3600
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def beside(target: Path) -> Path:
    # The leading dot and the ending keep it out of users' globs and of dataset readers.
    return target.with_name(f".{target.name}.{os.urandom(6).hex()}.part")


def temporary() -> Path:
    """An empty file in TMPDIR that only this user can read, for an upload or a download."""
    draft = _swept_temporary_folder() / f"{_TEMPORARY}{os.urandom(6).hex()}.part"
    draft.touch(0o600, exist_ok=False)
    return draft


def sweep(root: Path, folders: Iterable[str]) -> None:
    """Removes abandoned drafts in the root and below the named folders. Other runs' live ones stay."""
    below = (place for folder in folders for place in os.walk(root / folder))
    for folder, _, names in (next(os.walk(root)), *below):
        _remove_old(folder, filter(_DRAFT.fullmatch, names), _ABANDONED_SECONDS)


@contextmanager
def naming_a_full_disk(draft: Path) -> Iterator[None]:
    """The system's own error does not say which disk."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise UserError(f"cannot write in {draft.parent}: {os.strerror(error.errno)}") from None


@cache
def _swept_temporary_folder() -> Path:
    from tempfile import gettempdir

    folder = Path(gettempdir())
    _remove_old(
        folder, (each.name for each in folder.glob(f"{_TEMPORARY}*.part")), _ABANDONED_TEMPORARY_SECONDS
    )
    return folder


def _remove_old(folder: Path | str, names: Iterable[str], seconds: int) -> None:
    for name in names:
        with suppress(OSError):
            if (draft := Path(folder, name)).stat().st_mtime < time.time() - seconds:
                draft.unlink()
