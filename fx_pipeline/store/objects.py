"""Objects in a bucket, in as few requests as will do. Each path here is a remote one."""

import shutil
import weakref
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from fx_pipeline.domain import limits
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Source
from fx_pipeline.domain.locations import Replaced
from fx_pipeline.store import drafts

CHANGED_MEANWHILE = "the file changed while it was being copied; the next run takes it"
_SMALL_BYTES = 2**18
_UPLOAD_PART_BYTES = 2**24


def read(path: Any) -> bytes:
    return bytes(path.fs.cat_file(path.path))


def for_arrow(path: Any) -> Any:
    """A small object comes whole. A large one comes in ranges, which fail if it is replaced meanwhile."""
    if len(head := path.fs.cat_file(path.path, start=0, end=_SMALL_BYTES)) < _SMALL_BYTES:
        return pa.py_buffer(head)
    return pa.PythonFile(path.fs.open(path.path, "rb", block_size=_SMALL_BYTES), mode="r")


def source_at(path: Any, name: str, most_bytes: int) -> Source | None:
    """None when it is larger than that. A large object is copied to TMPDIR while the source is in use."""
    if len(head := path.fs.cat_file(path.path, start=0, end=limits.PART_BYTES + 1)) <= limits.PART_BYTES:
        return Source(name, head) if len(head) <= most_bytes else None
    if path.fs.size(path.path) > most_bytes:
        return None
    source = Source(name, copy := drafts.temporary())
    weakref.finalize(source, copy.unlink, missing_ok=True)
    with (
        drafts.naming_a_full_disk(copy),
        copy.open("wb") as file,
        path.fs.open(path.path, "rb", cache_type="none") as remote,
    ):
        try:
            shutil.copyfileobj(remote, file, limits.PART_BYTES)
        except Replaced:
            raise BadInput(CHANGED_MEANWHILE) from None
    return source


def upload(file: Path, target: Any) -> None:
    """An object appears only once its last part has arrived."""
    target.fs.put_file(str(file), target.path, chunksize=_UPLOAD_PART_BYTES, max_concurrency=4)


def create(target: Any, content: bytes) -> bool:
    """False when the name is taken. The server decides, so of several writers exactly one succeeds."""
    attempt = partial(target.fs.pipe_file, target.path, content, mode="create")
    try:
        try:
            attempt()
        except Replaced:
            # The other write was still under way, and may have failed.
            attempt()
    except FileExistsError:
        return False
    return True


def marks(folder: Any) -> dict[str, list[int | str]]:
    """Every object below a folder, by relative name. It takes a request for each thousand."""
    prefix = folder.path.rstrip("/") + "/"
    return {
        key.removeprefix(prefix): [info["size"], info["ETag"], str(info["LastModified"])]
        for key, info in folder.fs.find(folder.path, detail=True).items()
        if key.startswith(prefix) and not key.endswith("/")
    }


def remove_all_but(folder: Any) -> None:
    """Removes what stands beside a folder."""
    for other in folder.fs.ls(folder.parent.path):
        if other != folder.path:
            folder.fs.rm(other, recursive=True)
