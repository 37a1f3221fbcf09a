"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Iterator, Sequence

from fx_pipeline.domain.progress import T

_QUIET_SECONDS = 2
_LOG_INTERVAL_SECONDS = 10


def progress_bar(items: Sequence[T], doing: str) -> Iterator[T]:
    started = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - started > _QUIET_SECONDS:
            # Imported late, since a short check would spend a tenth of its time on it.
            from tqdm import tqdm

            interval = 0.1 if sys.stderr.isatty() else _LOG_INTERVAL_SECONDS
            yield from tqdm(items[done:], doing, len(items), initial=done, mininterval=interval, leave=False)
            return
        yield item
