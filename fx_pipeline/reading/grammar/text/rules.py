"""Patterns over tags, and rules that compose the tokens they match into one.

A pattern is a regular expression whose letters are tags: `NUM PERCENT`, `(GE|GT) NUM`, `[^COMMA SEMI]*`.
Braces capture: the value of the first token inside is passed to the rule's function, or None if the
braces matched nothing. Put a space between elements, and alternatives inside brackets.
A quoted comment on a rule is wording that it matches.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import count
from typing import Any

from fx_pipeline.reading.grammar.text.tokens import Token, Tokens

_PIECE = re.compile(r"[A-Z][A-Z_]*|\(\?<?[=!]|\[\^|\S")
_SYNTAX = {"(": "(?:", "{": "(", "}": ")"}


class _Letters(dict[str, str]):
    """One character for each tag, so that `re` can match tokens and an offset is a token's index."""

    _unused = count(0xC0)

    def __missing__(self, tag: str) -> str:
        return self.setdefault(tag, chr(next(self._unused)))


_LETTERS = _Letters()


def _spell(tokens: Iterable[Token]) -> str:
    return "".join([_LETTERS[token.tag] for token in tokens])


@cache
def _elements(source: str, separator: str) -> list[str]:
    """Splits at the separators that are outside all brackets."""
    elements, depth = [""], 0
    for piece in source.split(separator):
        if depth:
            elements[-1] += separator + piece
        else:
            elements.append(piece)
        depth += piece.count("(") + piece.count("[") + piece.count("{")
        depth -= piece.count(")") + piece.count("]") + piece.count("}")
    return elements[1:]


def _could_match(source: str, spelt: str) -> bool:
    """False only if some tag that every match needs is absent. Far cheaper than compiling the pattern."""
    for element in filter(None, _elements(source, " ")):
        if element[-1] in "?*^$" or element[0] in "[." or element.startswith(("(?!", "(?<!")):
            continue
        if element[0] not in "({":
            if _LETTERS[element.rstrip("+")] not in spelt:
                return False
        elif not any(
            _could_match(choice.strip(), spelt)
            for choice in _elements(element.rstrip("+")[1:-1].lstrip("?<="), "|")
        ):
            return False
    return True


class Pattern:
    """Compiled on first need: most patterns are never needed in a given run."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._regex: re.Pattern[str] | None = None

    @property
    def regex(self) -> re.Pattern[str]:
        if self._regex is None:
            pieces = _PIECE.findall(self.source)
            letters = (_LETTERS[each] if each[0].isalpha() else _SYNTAX.get(each, each) for each in pieces)
            self._regex = re.compile("".join(letters))
        return self._regex

    def occurs_in(self, spelt: str) -> bool:
        if self._regex is None and not _could_match(self.source, spelt):
            return False
        return self.regex.search(spelt) is not None

    def found_in(self, tokens: Tokens) -> bool:
        return self.occurs_in(_spell(tokens))


class Rule(Pattern):
    """Replaces each match with one token tagged `tag`, or with nothing when `tag` is empty.

    `make` builds the token's value from the captures, and may return None to leave the match alone.
    Without it the value is the first capture's, or else the tag.
    """

    def __init__(self, source: str, tag: str, make: Callable[..., Any] | None = None) -> None:
        super().__init__(source)
        self.tag = tag
        self.make = make

    def apply(self, tokens: list[Token], spelt: str) -> str:
        """Rewrites `tokens` in place, left to right, and returns their new spelling."""
        regex, at = self.regex, 0
        while at < len(spelt) and (match := regex.search(spelt, at)):
            start, end = match.span()
            captured = [tokens[first].value if first < last else None for first, last in match.regs[1:]]
            value = self.make(*captured) if self.make else captured[0] if captured else self.tag
            if value is None or start == end:
                at = start + 1
                continue
            matched = tokens[start:end]
            tokens[start:end] = (
                [Token(self.tag, value, " ".join([each.text for each in matched]))] if self.tag else []
            )
            spelt = spelt[:start] + (_LETTERS[self.tag] if self.tag else "") + spelt[end:]
            # Trying again at the same place folds lists; it ends because the sentence got shorter.
            at = start if end - start > 1 or not self.tag else end
        return spelt


def drop(source: str) -> Rule:
    """A rule for words that add nothing where the pattern finds them."""
    return Rule(source, "")


def refuse(source: str) -> Rule:
    """A rule for known words that, put together so, say something that the terms cannot hold."""
    return Rule(source, "UNKNOWN")


@lru_cache(maxsize=16384)
def _next_to_match(rules: tuple[Rule, ...], start: int, spelt: str) -> int:
    # Sentences that differ only in their figures are spelt alike, so this is mostly a look-up.
    return next((at for at in range(start, len(rules)) if rules[at].occurs_in(spelt)), len(rules))


def compose(tokens: Iterable[Token], rules: tuple[Rule, ...]) -> Tokens:
    """Applies the rules once each, in order."""
    result = list(tokens)
    spelt = _spell(result)
    at = _next_to_match(rules, 0, spelt)
    while at < len(rules):
        spelt = rules[at].apply(result, spelt)
        at = _next_to_match(rules, at + 1, spelt)
    return tuple(result)
