"""Tells a clause number, a heading and a labelled value from a sentence, by their shape alone."""

import re
from functools import cache
from typing import NamedTuple

from fx_pipeline.domain.cache import remembered
from fx_pipeline.domain.currencies import currency_codes

DASHES = r"\-\u2013\u2014"
OPENING_QUOTES, CLOSING_QUOTES = "\"\u201c\u2018'", "\"\u201d\u2019'"
ANNEX = (
    r"(?i:schedule|annexe?|annexure|appendix|exhibit|attachment) (?:[0-9]{1,2}[A-Z]?|[IVX]{2,4}"
    r"|[A-Z])\b(?!\.[0-9])"
)
NUMBER = r"(?:[A-Z]\.?)?[0-9]{1,3}(?:\.[0-9]{1,2}){0,4}"

_ANNEX_HEADING = re.compile(rf"({ANNEX})(?:$|[ .:{DASHES}]+(?=[A-Z(])(.*))")
_NUMBERED = re.compile(
    rf"[{OPENING_QUOTES}]?(?P<word>(?i:section|clause|article|paragraph|part) |§ ?)?"
    rf"(?P<number>{NUMBER}|[IVX]{{1,4}}|[A-Z])(?P<stop>[.):]| [{DASHES}])?(?: (?P<rest>.*)|$)"
)
_UNIT = re.compile(r"[a-z%0-9]|(?i:bps?|basis|per ?cent|business days?|[ap]\.?m)\b")
_ITEM = re.compile(r"(?:\((?:[a-z]{1,2}|[ivx]{1,4}|[A-Z]|[0-9]{1,2})\)|[a-z][.)]|[-*+•\u2013▪●◦]) ")
_FIELD = re.compile(r"[A-Za-z][A-Za-z ./']{1,30}(?::| {2}|\t)\s*\S")
_VERB = re.compile(
    r"\b(?:is|are|was|be|shall|may|will|must|can|means|has|have|carry|carries|takes?|appl(?:y|ies)|we|you)\b"
    r"|\b(?:replaces?|substitutes?|deletes?|amends?|inserts?|reads?|prevails?)\b"
    r"|%|\b(?:bps|basis points?|per ?cent)\b|[0-9]:[0-9]",
    re.IGNORECASE,
)
_ASKING = re.compile(r"(?:What|How|Which)\b[^0-9,]*$")
_HANGING = re.compile(r"(?:[.,;:]|\b(?:of|the|in|and|or|to|a|an|by|for|at|on|with|from))$")
_LONGEST_TITLE_WORDS = 12
SIGNING = re.compile(
    r"(?:signed|signatures?|in witness|executed (?:by|as|on|for)|for and on behalf|accepted and agreed"
    r"|agreed and accepted|yours (?:sincerely|faithfully)|(?:kind|best) regards|sincerely)\b|.{0,80}/s/",
    re.IGNORECASE,
)


class Label(NamedTuple):
    kind: str
    """What siblings have in common: annex, part, or how many levels the number has."""
    name: str
    rest: str


@remembered
def label_of(text: str) -> Label | None:
    """The number that starts a paragraph. A figure, or a reference that starts a sentence, is none."""
    if match := _ANNEX_HEADING.fullmatch(text):
        title = re.sub(r"^\(([^()]*)\)$", r"\1", match[2] or "")
        if not title or is_title(title):
            return Label("annex", match[1].lower(), title)
    match = _NUMBERED.fullmatch(text)
    if not match:
        return None
    word, number, rest = (match["word"] or "").lower(), match["number"], match["rest"] or ""
    is_plain = not (word or match["stop"])
    if _UNIT.match(rest) or (
        is_plain and (number.isalpha() or (rest[:3].isupper() and has_currency(rest[:4])))
    ):
        return None
    if (is_plain and number.isdigit() and not is_title(rest)) or (word and rest.startswith("(")):
        return None
    if not rest and not word and not re.match(r"[A-Z]\.?[0-9]", number):
        return None
    if word == "part " or number.isalpha():
        return Label("part", f"{word if word == 'part ' else ''}{number.lower()}", rest)
    return Label(str(len(re.findall("[0-9]+", number))), plain_number(number), rest)


def plain_number(number: str) -> str:
    """C3 and C.3 are one number."""
    return re.sub(r"^([a-z])(?=[0-9])", r"\1.", number.lower())


def without_item_marker(text: str) -> str:
    return text[match.end() :] if (match := _ITEM.match(text)) else text


@remembered
def is_item(text: str) -> bool:
    return _ITEM.match(text) is not None


@remembered
def is_field(text: str) -> bool:
    return _FIELD.match(text) is not None


@remembered
def is_finished(text: str) -> bool:
    return text.rstrip(CLOSING_QUOTES + ")]").endswith((".", ":", ";", "?", "!", "; and", "; or"))


@remembered
def is_title(text: str) -> bool:
    text = re.sub(r" \([^()%0-9]*\)$", "", text) if not has_currency(text) else text
    if not text[:1].isupper() or len(text.split()) > _LONGEST_TITLE_WORDS:
        return False
    if _HANGING.search(text.rstrip(CLOSING_QUOTES)) or has_currency(text):
        return False
    return bool(_ASKING.match(text)) or not _VERB.search(re.sub(r"May [0-9]{4}", "", text))


@remembered
def is_heading(text: str) -> bool:
    if label := label_of(text):
        return not label.rest or is_title(label.rest)
    return is_title(text) and not is_field(text)


def has_currency(text: str) -> bool:
    return not _currency_codes().isdisjoint(re.findall(r"\b[A-Z]{3}\b", text))


@cache
def _currency_codes() -> frozenset[str]:
    return frozenset(currency_codes()) - {"ALL", "TOP", "CUP", "PEN", "SOS", "XXX"}
