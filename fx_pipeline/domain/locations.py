"""Where a user says a file is: a local path, or an s3:// URL that then behaves like one."""

import os
import re
from pathlib import Path

from fx_pipeline.domain.errors import UserError

_URL = re.compile(r"([a-z][a-z0-9+.-]+)://([^/]*)", re.IGNORECASE)
_BUCKET = re.compile(r"[\w.-]+")


class Replaced(UserError):
    """An object was written over while it was being read in ranges, or being created."""


def is_url(given: object) -> bool:
    return bool(_URL.match(str(given)))


def is_remote(path: Path) -> bool:
    """Such a path has Path's methods, but only store/files.py can hand it to Arrow or write to it."""
    return not isinstance(path, os.PathLike)


def is_within(path: Path, folder: Path) -> bool:
    return is_remote(path) == is_remote(folder) and path.resolve().is_relative_to(folder.resolve())


def located(given: str | os.PathLike[str]) -> Path:
    """It imports fsspec only for a URL, and asks nothing of the network."""
    if not (url := _URL.match(str(given))):
        return Path(given)
    # The URL is never quoted back, since it may hold a key.
    if url[1] != "s3" or not _BUCKET.fullmatch(url[2]):
        raise UserError("write a URL as s3://bucket/folder; keys and the endpoint come from AWS_* variables")
    try:
        from fx_pipeline.domain.buckets import bucket_path
    except ImportError:
        raise UserError("an s3:// URL needs the `s3` extra: in a clone, `pip install '.[s3]'`") from None
    return bucket_path(str(given))
