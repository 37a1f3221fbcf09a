"""Work on text done once or never, since documents share templates and most patterns go unused."""

import re
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")

_MOST_TEXTS = 2**13
_MOST_TEMPLATES = 64
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """For a pure function of a sentence or a row. Callers share each answer, so none may change it."""
    return cast(Callable[P, T], lru_cache(maxsize=_MOST_TEXTS)(function))


def remembered_for_a_template(function: Callable[P, T]) -> Callable[P, T]:
    """The same for a whole document's outline, of which there are few and each may be large."""
    return cast(Callable[P, T], lru_cache(maxsize=_MOST_TEMPLATES)(function))


def remembered_per_object(function: Callable[P, T]) -> Callable[P, T]:
    """Answers stay on the first argument and go with it. Caching a bound method would make a cycle."""
    name, work = f"_answers_of_{function.__name__}", cast(Callable[..., T], function)

    @wraps(function)
    def answer(owner: object, *more: Hashable) -> Any:
        known = owner.__dict__.get(name) or owner.__dict__.setdefault(name, {})
        if more not in known:
            known[more] = work(owner, *more)
        return known[more]

    return cast(Callable[P, T], answer)


@remembered
def with_zeros(text: str) -> str:
    """Every digit as 0."""
    return text.translate(_DIGITS_TO_ZERO)


def remembered_whatever_the_digits(function: Callable[[str], T]) -> Callable[[str], T]:
    """The function is shown every digit as 0, so texts that differ only in their figures share an answer."""
    by_shape = remembered(function)
    return remembered(wraps(function)(lambda text: by_shape(with_zeros(text))))


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, getattr(re.compile(*self._arguments), name))
        return getattr(self, name)


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled when one of its methods is first called for."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
