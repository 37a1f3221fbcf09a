"""Joins a clause's printed rows and cuts them into whole sentences."""

import re
from collections.abc import Sequence

from fx_pipeline.contracts.reading.grammar.text.tokens import tag_set
from fx_pipeline.domain.cache import lazy_pattern, remembered

_STOP = re.compile(r"""[.!?]["')\]\u2019\u201d]* (?=["'(\[\u2018\u201c£€$]*[A-Z0-9]|\(\w{1,4}\) |[-*•] )""")
_LAST_WORD = re.compile(r"[\w.]*$")
_ABBREVIATIONS = tag_set(
    "no nos art cl para sec sch approx incl excl vs cf viz st mr ms dr e.g i.e u.s u.k u.a.e n.z h.k "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
# These end a sentence as often as not, so the next word decides.
_SOMETIMES_LAST = frozenset({"a.m", "p.m", "ltd", "inc", "co"})
_CARRIES_ON = lazy_pattern(r"[A-Z]{2,4}\b(?! rate)|\(|Treasury|\w+(?: \w+)? [Tt]ime\b")
_INITIAL = re.compile(r"(?:/s/|:|\bM[rs]s?\.?) [A-Z]$")
_LONGEST_ABBREVIATION = 12
_BULLETS = ("-", "*", "•")
_LABELLED = re.compile(r"[A-Z](?:[^:.]{1,40}:|[^|.]{1,60}\|) .*[^,;:]")


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    before = text[max(start, stop.start() - _LONGEST_ABBREVIATION) : stop.start()]
    word = _LAST_WORD.findall(before)[0].lower()
    if word in _SOMETIMES_LAST:
        return not _CARRIES_ON.match(text, stop.end())
    is_item_number = len(word) == 1 and word == before.lower()
    return not (word in _ABBREVIATIONS or is_item_number or _INITIAL.search(before))


@remembered
def _sentences_of(printed: str) -> tuple[str, ...]:
    text = " ".join(printed.split())
    sentences, start = [], 0
    for stop in _STOP.finditer(text):
        if _ends_sentence(text, start, stop):
            sentences.append(text[start : stop.end() - 1])
            start = stop.end()
    return (*sentences, text[start:]) if text else ()


def split_sentences(rows: Sequence[str]) -> list[str]:
    """Whole sentences, verbatim but for runs of white space.

    The end of a row ends no sentence, unless the clause is a list of bullets or of "Label: value" rows.
    """
    if len(rows) == 1:
        return list(_sentences_of(rows[0]))
    printed = [row.split() for row in rows if row.strip()]
    is_list = bool(printed) and printed[0][0] in _BULLETS
    is_table = all(_LABELLED.fullmatch(" ".join(words)) for words in printed)
    blocks: list[list[str]] = []
    for words in printed:
        if not blocks or is_table or (is_list and words[0] == printed[0][0]):
            blocks.append([])
        blocks[-1] += words
    return [sentence for words in blocks for sentence in _sentences_of(" ".join(words))]
