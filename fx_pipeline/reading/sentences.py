"""Joins a clause's printed rows and cuts them into whole sentences."""

import re
from collections.abc import Sequence

_STOP = re.compile(r"""[.!?]["')\]\u2019\u201d]* (?=["'(\[\u2018\u201c£€$]*[A-Z0-9]|\(\w{1,4}\) |[-*•] )""")
_LAST_WORD = re.compile(r"[\w.]*$")
_ABBREVIATIONS = frozenset(
    {"no", "nos", "art", "cl", "para", "sec", "sch", "approx", "incl", "excl", "vs", "cf", "viz", "st", "mr"}
    | {
        "ms",
        "dr",
        "e.g",
        "i.e",
        "u.s",
        "u.k",
        "u.a.e",
        "n.z",
        "h.k",
        "jan",
        "feb",
        "mar",
        "apr",
        "jun",
        "jul",
    }
    | {"aug", "sep", "sept", "oct", "nov", "dec"}
)
# These end a sentence as often as not, so the next word decides.
_SOMETIMES_LAST = frozenset({"a.m", "p.m", "ltd", "inc", "co"})
_CARRIES_ON = re.compile(r"[A-Z]{2,4}\b(?! rate)|\(|Treasury|\w+(?: \w+)? [Tt]ime\b")
_LONGEST_ABBREVIATION = 12


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    before = text[max(start, stop.start() - _LONGEST_ABBREVIATION) : stop.start()]
    word = _LAST_WORD.findall(before)[0].lower()
    if word in _SOMETIMES_LAST:
        return not _CARRIES_ON.match(text, stop.end())
    is_item_number = len(word) == 1 and word == before.lower()
    return not (word in _ABBREVIATIONS or is_item_number)


def split_sentences(rows: Sequence[str]) -> list[str]:
    """Whole sentences, verbatim but for runs of white space. The end of a row alone ends no sentence."""
    text = " ".join(" ".join(rows).split())
    sentences, start = [], 0
    for stop in _STOP.finditer(text):
        if _ends_sentence(text, start, stop):
            sentences.append(text[start : stop.end() - 1])
            start = stop.end()
    return [*sentences, text[start:]] if text else []
