"""Cuts a sentence into words, marks and the figures that are written in digits."""

import re
import unicodedata
from datetime import date, time
from decimal import Decimal

from fx_pipeline.contracts.reading.grammar.text.tokens import Token
from fx_pipeline.domain.cache import lazy_pattern, remembered, with_zeros

_TYPOGRAPHY = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u201e": '"', "\u2010": "-", "\u2011": "-"}
    | {"\u2212": "-", "\u2013": "-", "\u2014": " - ", "\u0142": "l", "\u00a0": " ", "\u202f": " "}
    | {"½": " and half ", "¼": " and one quarter ", "¾": " and three quarters "}
    | {chr(accent): "" for accent in range(0x300, 0x370)}
)
_SHORTENED = lazy_pattern(
    r"(?i)\b(?:can't|cannot|won't|shan't|(?:it|that|there|what)'s)|n't\b|'(?:ll|re|ve|s)\b"
)
_IN_FULL = {"can't": "can not", "cannot": "can not", "won't": "will not", "shan't": "shall not"}
_IN_FULL |= {"n't": " not", "'ll": " will", "'re": " are", "'ve": " have", "'s": ""}
_IN_FULL |= {f"{word}'s": f"{word} is" for word in ("it", "that", "there", "what")}

_PIECE = re.compile(
    r"""(?P<WORD>(?![Cc]\.?[0-9]|[XN]{2,3}\b)(?:(?:[A-Za-z]\.){2,}|[A-Za-z]+))
      | (?P<REF>[Cc]\.?[0-9]{1,2}(?:\.[0-9]+)?\b)
      | (?P<BLANK>\[[^\]]*\]|\{[^}]*\}|<[A-Za-z<][^<>]*>+|_{2,}|\.{3,}|[…●]|\?{2,}|[XN]{2,3}\b)
      | (?P<ITEM>\((?:[a-h]|i{1,3}|iv|vi{0,3})\)|^\(?[0-9][.)](?=\s))
      | (?P<DATE>[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4})
      | (?P<TIME>[0-9]{1,2}[:h][0-9]{2}(?::[0-9]{2})?(?![0-9]))
      | (?P<ORD>[0-9]{1,2}(?:st|nd|rd|th)\b)
      | (?P<NUM>[0-9]{1,3}(?:[ '][0-9]{3}(?![0-9]))+(?:[.,][0-9]{1,2})?|[0-9]+(?:[.,][0-9]+)*|(?<!\w)\.[0-9]+)
      | (?P<JOIN>(?<=[A-Za-z0-9])[-_](?=[A-Za-z])|(?<=[A-Za-z])-(?=\s[A-Za-z])|['"])
      | (?P<MINUS>(?<![0-9])-(?=[0-9]))
      | (?P<MARK>[<>=-]=|[=-]>|\S)""",
    re.VERBOSE,
)
_MARKS = {",": "COMMA", ";": "SEMI", "|": "SEMI", ":": "COLON", "=": "COLON", "-": "DASH", "/": "SLASH"}
_MARKS |= {"->": "COLON", "=>": "COLON", "→": "COLON", "(": "OPEN", ")": "CLOSE", "•": "SEMI", "*": "SEMI"}
_MARKS |= {">=": "GE", "≥": "GE", ">": "GT", "<=": "LE", "≤": "LE", "<": "LT"}
_MARKS |= {"%": "PERCENT", "+": "PLUS", "@": "AT", "&": "AND", "?": "QUESTION", ".": "", "!": ""}
_CURRENCY_SIGNS = {"£": "GBP", "€": "EUR", "$": "dollar", "¥": "yen or yuan"}

_ENGLISH_NUMBER = re.compile(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]*)(?:\.[0-9]+)?")
_CONTINENTAL_NUMBER = lazy_pattern(r"(?:[0-9]{1,3}(?:\.[0-9]{3})+|[0-9]+),[0-9]+")
_MAX_DIGITS = 24


def _number(text: str) -> Decimal:
    text = text.replace(" ", "").replace("'", "")
    if len(text) <= _MAX_DIGITS and _ENGLISH_NUMBER.fullmatch(text):
        return Decimal(text.replace(",", ""))
    if len(text) <= _MAX_DIGITS and _CONTINENTAL_NUMBER.fullmatch(text):
        return Decimal(text.replace(".", "").replace(",", "."))
    raise ValueError(text)


def _date(text: str) -> Token:
    if "-" in text:
        return Token("DATE", date.fromisoformat(text), text)
    first, second, year = map(int, re.split(r"[./]", text))
    if "/" in text and first != second and max(first, second) <= 12:
        return Token("AMBIGUOUS", text, text)
    return Token("DATE", date(year, first, second) if second > 12 else date(year, second, first), text)


def _figure(kind: str, text: str) -> Token:
    try:
        match kind:
            case "NUM":
                return Token(kind, _number(text), text)
            case "ORD":
                return Token(kind, int(text[:-2]), text)
            case "TIME":
                hour, minute, second, *_ = *map(int, re.split("[:h]", text)), 0
                return Token(kind, time(hour, minute, second), text)
            case _:
                return _date(text)
    except ValueError:
        return Token("UNKNOWN", text, text)


def _mark(text: str) -> Token:
    if text in _CURRENCY_SIGNS:
        return Token("SIGN", _CURRENCY_SIGNS[text], text)
    tag = _MARKS.get(text, "UNKNOWN")
    return Token(tag, tag, text)


@remembered
def _pieces(sentence: str) -> list[tuple[str, int, int]]:
    return [(piece.lastgroup or "", *piece.span()) for piece in _PIECE.finditer(sentence)]


@remembered
def _word(kind: str, text: str) -> Token:
    """It has no tag if it is to be dropped."""
    if kind == "WORD":
        text = text.replace(".", "")
        return Token(kind, text.lower(), text)
    if kind in ("NUM", "ORD", "TIME", "DATE"):
        return _figure(kind, text)
    if kind == "MARK":
        return _mark(text)
    if kind == "REF":
        return Token(kind, "C." + text[1:].lstrip(".").partition(".")[0], text)
    return Token("" if kind == "JOIN" else kind, text, text)


def words_of(sentence: str) -> list[Token]:
    """Tokens tagged WORD, whose value is the word in lower case, among figures and marks."""
    if not sentence.isascii():
        sentence = unicodedata.normalize("NFD", sentence).translate(_TYPOGRAPHY)
    if "'" in sentence or "annot" in sentence:
        sentence = _SHORTENED.sub(lambda short: _IN_FULL[short[0].lower()], sentence)
    words = [_word(kind, sentence[start:end]) for kind, start, end in _pieces(with_zeros(sentence))]
    return [word for word in words if word.tag]
