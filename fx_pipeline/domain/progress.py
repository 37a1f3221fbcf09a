"""Progress on long work."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")

_QUIET_SECONDS = 1
_LOG_INTERVAL_SECONDS = 5


class Progress(Protocol):
    def __call__(self, items: Sequence[T], doing: str) -> Iterable[T]: ...


def quietly(items: Sequence[T], doing: str) -> Iterable[T]:
    return items


def progress_bar(items: Sequence[T], doing: str) -> Iterable[T]:
    """On standard error, once the work has turned out to be long: a bar, or in a log a line now and then."""
    is_terminal, last_shown = sys.stderr.isatty(), time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_shown > (_QUIET_SECONDS if is_terminal else _LOG_INTERVAL_SECONDS):
            if is_terminal:
                # Imported late, since a short check would spend a tenth of its time on it.
                from tqdm import tqdm

                yield from tqdm(items[done:], doing, len(items), initial=done, leave=False)
                return
            print(f"{doing}: {done:,} of {len(items):,}", file=sys.stderr)
            last_shown = time.monotonic()
        yield item
