"""Work on text done once or never, since documents share templates and most patterns go unused."""

import re
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

_MOST_TEXTS = 2**13
_LONGEST_TEXT = 8000
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def remembered(function: Callable[Concatenate[str, P], T]) -> Callable[Concatenate[str, P], T]:
    """For a pure function of a text. Arguments go by position, and no caller may change an answer."""
    work: Callable[..., T] = function
    recall = lru_cache(maxsize=_MOST_TEXTS)(work)

    @wraps(work, updated=())
    def answer(text: str, *more: Any) -> T:
        return (recall if len(text) <= _LONGEST_TEXT else work)(text, *more)

    return cast(Callable[Concatenate[str, P], T], answer)


def remembered_whatever_the_digits(function: Callable[[str], T]) -> Callable[[str], T]:
    """The function is shown every digit as 0, so texts that differ only in their figures share an answer."""
    by_shape = remembered(function)
    return remembered(wraps(function)(lambda text: by_shape(text.translate(_DIGITS_TO_ZERO))))


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, getattr(re.compile(*self._arguments), name))
        return getattr(self, name)


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled when one of its methods is first called for."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
