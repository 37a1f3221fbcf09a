"""Random choices that come out the same on every Python."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Built on `random()` and a named seeder alone: Python keeps those stable, but not `choice` or `shuffle`.

    Each purpose has its own stream, so a change to the wording moves no rate and no line.
    """

    def __init__(self, seed: int, purpose: str) -> None:
        self._stream = random.Random()
        self._stream.seed(f"{seed} {purpose}", version=2)

    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        return low + int(self._stream.random() * (high - low + 1))

    def one_in(self, chances: int) -> bool:
        return self.between(1, chances) == 1

    def signed(self, low: int, high: int) -> int:
        return self.between(low, high) * self.pick((-1, 1))

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._stream.random())
