"""Lists an inbox and says what each file is for. It opens none of them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from stat import S_ISREG

from fx_pipeline.domain import limits
from fx_pipeline.domain.errors import BadInput, Refusal, UserError
from fx_pipeline.domain.inputs import DEFAULT, Source
from fx_pipeline.domain.locations import is_remote
from fx_pipeline.ingest.statements import TABLE_ENDINGS
from fx_pipeline.store import objects
from fx_pipeline.store.files import Mark, mark_of, reading_each

_NOT_INPUTS = {"readme", "readme.md", "readme.txt", "fx-pipeline.toml", "thumbs.db", "desktop.ini"}
_DATED = re.compile(r"(?i)(fy ?)?(19|20)[0-9]{2}([-_ .]?[qh]?[0-9]{1,4}){0,2}|[0-3][0-9]")
_STILL_ARRIVING = (".part", ".partial", ".filepart", ".crdownload", ".tmp")


class Role(StrEnum):
    STATEMENTS = "statements"
    CONTRACTS = "contracts"
    RATES = "rates"
    CALENDARS = "calendars"
    LABELS = "labels"


@dataclass(frozen=True)
class Place:
    """Where a file stands in an inbox."""

    role: Role
    within: str
    """Its path below the role's folder."""

    @classmethod
    def of(cls, relative_path: str) -> "Place":
        folder, _, rest = relative_path.partition("/")
        if rest and folder.lower() in tuple(Role):
            return cls(Role(folder.lower()), rest)
        return cls(Role.STATEMENTS, relative_path)

    @property
    def collection(self) -> str:
        """The rate sheet or calendar it belongs to: a subfolder is a named one, unless it is a year's."""
        return next((each for each in self.within.split("/")[:-1] if not _DATED.fullmatch(each)), DEFAULT)


def list_inbox(inbox: Path, store: Path) -> dict[str, Path]:
    """Its files by relative path, sorted, less hidden files, unfinished uploads and the store."""
    if is_remote(inbox):
        return {name: path for name, (path, _) in marked_files(inbox, store).items()}
    if not inbox.is_dir():
        raise UserError(f"the inbox {inbox} is not a folder; `fx-pipeline demo {inbox}` writes a sample one")
    found: dict[str, Path] = {}
    for here, names in input_folders(inbox, store):
        prefix = "".join(f"{part}/" for part in here.relative_to(inbox).parts)
        found |= {printable(prefix + name): here / name for name in names}
    return {name: found[name] for name in sorted(found)}


def input_folders(inbox: Path, store: Path) -> Iterator[tuple[Path, Iterator[str]]]:
    """Each folder of a local inbox once, with the names of its inputs."""

    def stop(error: OSError) -> None:
        raise UserError(f"cannot list {error.filename}: {error.strerror}")

    visited = {store.resolve(), inbox.resolve()}
    for folder, subfolders, names in os.walk(inbox, onerror=stop, followlinks=True):
        here = Path(folder)
        real = {(here / name).resolve(): name for name in sorted(subfolders) if is_input(name)}
        subfolders[:] = [name for path, name in real.items() if path not in visited]
        visited.update(real)
        yield here, filter(is_input, names)


def marked_files(inbox: Path, store: Path) -> dict[str, tuple[Path, Mark]]:
    """The same files, each with its mark. A bucket has no folders, so an unused prefix is an empty inbox."""
    if not is_remote(inbox):
        return {name: (path, mark_of(path)) for name, path in list_inbox(inbox, store).items()}
    store_prefix = f"{store}/".removeprefix(f"{str(inbox).rstrip('/')}/")
    return {
        name: (inbox / name, mark)
        for name, mark in sorted(objects.marks(inbox).items())
        if all(map(is_input, name.split("/")))
        and not (store_prefix and name.startswith(store_prefix) and is_remote(store))
    }


def read_source(path: Path, name: str) -> Source:
    """Refuses a file past its size limit without reading it."""
    ending = path.suffix.lower()
    if ending in TABLE_ENDINGS:
        limit = limits.MAX_TABLE_BYTES
    else:
        limit = limits.MAX_DOCUMENT_BYTES if ending in (".pdf", ".docx") else limits.MAX_TEXT_BYTES
    try:
        source = objects.source_at(path, name, limit) if is_remote(path) else _local_source(path, name, limit)
        if not source:
            raise BadInput(f"the file is past the limit of {limit // 2**20:,} MiB for its kind")
        source.sha256  # noqa: B018 (hashed now, so that a file which cannot be read is refused here)
        return source
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror or 'No such object'}") from None


def read_sources(paths: Sequence[Path]) -> Iterator[Source | Refusal]:
    """Each under its whole path. Those in a bucket are fetched a few ahead."""

    def read(path: Path) -> Source | Refusal:
        name = printable(str(path))
        try:
            return read_source(path, name)
        except BadInput as damage:
            return Refusal(name, damage.row, damage.cause)

    return reading_each(paths[0], read, paths) if paths else iter(())


def _local_source(path: Path, name: str, most_bytes: int) -> Source | None:
    status = path.stat()
    if status.st_size > most_bytes:
        return None
    if not S_ISREG(status.st_mode):
        raise BadInput("not a regular file")
    return Source.at(path, name, status.st_size)


def printable(path: str) -> str:
    """A file name need not be valid text, and a table's column must."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_input(name: str) -> bool:
    lowered = name.lower()
    return not (name.startswith((".", "~$")) or lowered in _NOT_INPUTS or lowered.endswith(_STILL_ARRIVING))
