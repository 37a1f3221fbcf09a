"""Composes C.3's sentences in order, filling in words that point back: "that date", "other currencies"."""

from collections.abc import Iterator, Sequence
from typing import Any

from fx_pipeline.reading.grammar.conditions import When, compared, one_of
from fx_pipeline.reading.grammar.markup.phrases import PHRASES
from fx_pipeline.reading.grammar.text.rules import Rule, compose
from fx_pipeline.reading.grammar.text.tokens import Sentence, Token, Tokens, tag_set, tags_of, values_of

_POINTERS = tag_set("THAT IT THOSE MOST THEN THEREAFTER UNTILTHEN LARGER OTHER")
_BACK_TO_A_VALUE = (
    Rule("(?<= GE|GT|LE|LT|AFTER|BEFORE|FROM|UPTO) ((THAT|IT) DAY|THEN)", "LASTDATE"),
    Rule("THOSE (?= PRESENTED|IN CUR|CAPTURE|FOR? (GE|GT|LE|LT|NUM))", "LASTHEAD"),
    Rule("THOSE", "IT"),
    Rule("(?<= GE|GT|LE|LT|FROM|UPTO) (THAT|IT) (SIZE|FIGURE)? (?! MARKUP|RATE|DAY)", "LASTSIZE"),
)
_STANDS_FOR = {"LASTDATE": ("DATE",), "LASTSIZE": ("NUM",), "LASTHEAD": ("TXN", "KIND", "PAYMENT")}
_BACK_TO_A_CONDITION = (
    Rule("(ALL? OTHER|MOST) PRESENTED? (CURRENCY|OWNCURRENCY)", "OTHERCURRENCY"),
    Rule("{LARGER} (?= HEAD|SIZE|IT)", "BEYOND"),
)


def _with_last_values(tokens: Tokens, earlier: list[Token]) -> Tokens:
    result: list[Token] = []
    for token in compose(tokens, _BACK_TO_A_VALUE):
        if wanted := _STANDS_FOR.get(token.tag):
            found = [each for each in earlier + result if each.tag in wanted]
            token = found[-1] if found else token._replace(tag="THAT")
        result.append(token)
    return tuple(result)


def _beyond(conditions: list[When], dimension: str, is_upward: bool) -> When | None:
    """All that lies past the last condition on this dimension, on the side that it leaves open."""
    last = next((when for when in reversed(conditions) if when.dimensions == {dimension}), None)
    if last is None:
        return None
    edges: list[Any] = sorted(edge for each, edge in last.marks if each == dimension)
    edge = edges[-1 if is_upward else 0]
    is_taken = last.holds({dimension: edge})
    if dimension == "date":
        return compared(dimension, "GE" if is_upward else "LT", edge) if is_taken != is_upward else None
    return compared(
        dimension, ("GT" if is_taken else "GE") if is_upward else ("LT" if is_taken else "LE"), edge
    )


def _pointed_at(token: Token, conditions: list[When], currencies: set[str]) -> When | None:
    match token.tag:
        case "OTHERCURRENCY" if currencies:
            return one_of("currency", frozenset(currencies)).negated()
        case "BEYOND":
            return _beyond(conditions, "size", token.value == "GT")
        case "THEREAFTER" | "UNTILTHEN":
            return _beyond(conditions, "date", token.tag == "THEREAFTER")
    return None


def with_references(sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    earlier: list[Token] = []
    conditions: list[When] = []
    for sentence in sentences:
        points_back = not _POINTERS.isdisjoint(tags_of(sentence.tokens))
        tokens = compose(
            _with_last_values(sentence.tokens, earlier) if points_back else sentence.tokens, PHRASES
        )
        earlier += sentence.tokens
        result = []
        for token in compose(tokens, _BACK_TO_A_CONDITION) if points_back else tokens:
            if token.tag in ("OTHERCURRENCY", "BEYOND", "THEREAFTER", "UNTILTHEN"):
                named = {code for when in conditions for each, code in when.marks if each == "currency"}
                named = named or {
                    code for each in sentences for codes in values_of(each.tokens, "CUR") for code in codes
                }
                if when := _pointed_at(token, conditions, named):
                    token = Token("COND", when, token.text)
            elif token.tag in ("COND", "NAMED"):
                conditions.append(token.value)
            result.append(token)
        yield sentence._replace(tokens=tuple(result))
