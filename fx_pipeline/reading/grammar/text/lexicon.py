"""Looks phrases up in the files of `vocabulary/`, whose format `vocabulary/common.txt` explains."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path

_FOLDER = Path(__file__).parent.parent / "vocabulary"

Meaning = tuple[str, str]
"""A tag and its value."""


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


def _forms(slot: str) -> list[str]:
    """Every spelling of one word of a phrase. An optional word may also be spelt as nothing."""
    if slot.isalpha():
        return [slot]
    if slot.startswith("["):
        return [*_forms(slot[1:-1]), ""]
    forms = []
    for choice in slot.split("/"):
        word = choice.rstrip("+*")
        forms.append(word)
        if choice != word:
            forms.append(_plural(word))
        if choice.endswith("*"):
            plural = forms[-1]
            forms += [plural[:-1] + "d" if plural.endswith("es") else word + "ed"]
            forms += [word.removesuffix("e") + "ing"]
    return forms


def entries(name: str) -> Iterator[tuple[str, Meaning]]:
    """Each phrase of one vocabulary file, as written."""
    meaning = ("", "")
    for row in (_FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if not row or row.startswith("#"):
            continue
        if not row.startswith(" "):
            label, _, row = row.partition(":")
            tag, _, value = label.partition("=")
            meaning = (tag, value or tag)
        for phrase in row.split(","):
            if phrase := phrase.strip():
                yield phrase, meaning


@cache
def _by_first_word(name: str) -> dict[str, list[tuple[str, Meaning]]]:
    index = defaultdict(list)
    for phrase, meaning in entries(name):
        first, _, rest = phrase.partition(" ")
        for word in _forms(first):
            index[word].append((rest, meaning))
    return dict(index)


class Lexicon:
    """Several vocabulary files as one. The longest phrase wins, and then the later entry."""

    def __init__(self, *names: str) -> None:
        self._names = names
        self._spelt_out: dict[str, tuple[dict[tuple[str, ...], Meaning], list[int]]] = {}

    def longest(self, words: Sequence[str], at: int) -> tuple[int, Meaning | None]:
        """How many words the longest phrase at `at` takes, and what it means."""
        phrases, lengths = self._spelt_out.get(words[at]) or self._spell_out(words[at])
        for length in lengths:
            if at + length <= len(words) and (meaning := phrases.get(tuple(words[at + 1 : at + length]))):
                return length, meaning
        return 1, None

    def _spell_out(self, word: str) -> tuple[dict[tuple[str, ...], Meaning], list[int]]:
        # Done a first word at a time, since spelling out every phrase would slow each cold start.
        phrases = {
            tuple(filter(None, spelling)): meaning
            for name in self._names
            for rest, meaning in _by_first_word(name).get(word, ())
            for spelling in product(*map(_forms, rest.split()))
        }
        found = phrases, sorted({len(rest) + 1 for rest in phrases}, reverse=True)
        if phrases:
            self._spelt_out[word] = found
        return found
