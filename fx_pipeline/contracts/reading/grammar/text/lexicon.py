"""Looks phrases up in the files of `vocabulary/`, whose format `vocabulary/common.txt` explains."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

_FOLDER = Path(__file__).parent.parent / "vocabulary"

Meaning = tuple[str, str]
"""A tag and its value."""
_Phrases = dict[tuple[str, ...], Meaning]
_Index = dict[str, tuple[tuple[str, Meaning], ...]]


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


@cache
def _forms(slot: str) -> tuple[str, ...]:
    """Every spelling of one word of a phrase. An optional word may also be spelt as nothing."""
    if slot.isalpha():
        return (slot,)
    if slot.startswith("["):
        return *_forms(slot[1:-1]), ""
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
    return tuple(forms)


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
def _by_first_word(name: str) -> _Index:
    index: _Index = {}
    for phrase, meaning in entries(name):
        first, _, rest = phrase.partition(" ")
        for word in _forms(first):
            index[word] = *index.get(word, ()), (rest, meaning)
    return index


@lru_cache(maxsize=8192)
def _spelt_out(names: tuple[str, ...], first: str, second: str) -> tuple[_Phrases, list[int]]:
    """The phrases that can start with these two words, and their lengths, longest first.

    Spelling out every phrase at once would slow each cold start.
    """
    phrases: _Phrases = {}
    for name in names:
        for rest, meaning in _by_first_word(name).get(first, ()):
            slots = rest.split()
            if not slots or slots[0].startswith("[") or second in _forms(slots[0]):
                spellings = product(*map(_forms, slots))
                phrases.update({(first, *filter(None, spelling)): meaning for spelling in spellings})
    return phrases, sorted(set(map(len, phrases)), reverse=True)


def longest_phrase(names: tuple[str, ...], words: Sequence[str], at: int) -> tuple[int, Meaning | None]:
    """How many words the longest phrase at `at` takes, and its meaning. On a tie the later entry wins."""
    phrases, lengths = _spelt_out(names, words[at], words[at + 1] if at + 1 < len(words) else "")
    for length in lengths:
        if at + length <= len(words) and (meaning := phrases.get(tuple(words[at : at + length]))):
            return length, meaning
    return 1, None
