"""Patterns over tags, and rules that compose the tokens they match into one.

A pattern is a regular expression whose letters are tags: `NUM PERCENT`, `(GE|GT) NUM`, `[^COMMA SEMI]*`.
Braces capture: the value of the first token inside is passed to the rule's function, or None if the
braces matched nothing. Write alternatives inside brackets, never at the top level.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import count
from typing import Any

from fx_pipeline.reading.grammar.text.tokens import Token, Tokens

_TAG = re.compile(r"[A-Z][A-Z_]*")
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


class Pattern:
    """Compiled on first need: most patterns are never needed in a given run."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def regex(self) -> re.Pattern[str]:
        pieces = _PIECE.findall(self.source)
        return re.compile("".join(_LETTERS[p] if p[0].isalpha() else _SYNTAX.get(p, p) for p in pieces))

    @cached_property
    def needs(self) -> list[frozenset[str]]:
        """Sets of tags, one of each of which every match holds; a cheap test before the regex."""
        needs, depth, element = [], 0, ""
        for piece in [*self.source.split(), ""]:
            if not depth and element:
                is_optional = element.rstrip("}").endswith(("?", "*", "*?")) or "$" in element
                if not (is_optional or "^" in element or "(?" in element or "." in element):
                    needs.append(frozenset(_TAG.findall(element)))
                element = ""
            element += piece if not element else " " + piece
            depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))
        return [tags for tags in needs if tags] or [frozenset(_TAG.findall(self.source))]

    def may_match(self, tags: set[str]) -> bool:
        return not any(needed.isdisjoint(tags) for needed in self.needs)

    def found_in(self, tokens: Tokens) -> bool:
        return self.regex.search(_spell(tokens)) is not None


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
        at = 0
        while match := self.regex.search(spelt, at):
            start, end = match.span()
            spans = map(match.span, range(1, self.regex.groups + 1))
            captured = [tokens[first].value if first < last else None for first, last in spans]
            value = self.make(*captured) if self.make else captured[0] if captured else self.tag
            if value is None:
                at = start + 1
                continue
            words = " ".join([token.text for token in tokens[start:end]])
            tokens[start:end] = [Token(self.tag, value, words)] if self.tag else []
            spelt = spelt[:start] + (_LETTERS[self.tag] if self.tag else "") + spelt[end:]
            # Trying again at the same place folds lists; it ends because the sentence got shorter.
            at = start if end - start > 1 or not self.tag else end
        return spelt


def drop(source: str) -> Rule:
    """A rule for words that add nothing where the pattern finds them."""
    return Rule(source, "")


def compose(tokens: Iterable[Token], rules: Iterable[Rule]) -> Tokens:
    """Applies the rules once each, in order."""
    result = list(tokens)
    spelt = _spell(result)
    seen = {token.tag for token in result}
    for rule in rules:
        for tags in rule.needs:
            if tags.isdisjoint(seen):
                break
        else:
            before, spelt = spelt, rule.apply(result, spelt)
            if spelt != before:
                seen = {token.tag for token in result}
    return tuple(result)
