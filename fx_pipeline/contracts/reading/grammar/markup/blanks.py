"""Reads a template once, with its figures left blank, for all the clauses that fill it in.

A blank tells only which other blanks it equals, and that it is not zero. It is a signalling NaN, so
any other use of it raises. A reading that ends without raising therefore holds for any such figures.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation, localcontext
from itertools import starmap
from typing import Any, Self

from fx_pipeline.contracts.reading.grammar.markup.table import Outcome
from fx_pipeline.contracts.reading.grammar.text.spans import PerCent
from fx_pipeline.contracts.reading.grammar.text.tokens import Sentence, Token, Tokens
from fx_pipeline.contracts.reading.grammar.unread import Unread
from fx_pipeline.domain.cache import remembered, with_zeros
from fx_pipeline.domain.terms import Condition

Priced = list[tuple[Condition, Outcome]]
_Resolver = Callable[[Sequence[Sentence]], Priced]
_Template = tuple[tuple[int, tuple[tuple[str, Any, str], ...], Tokens], ...]
"""Each sentence's item, tokens and aside."""


class _Blank(Decimal):
    place: int
    first_equal: int
    """Places among the clause's figures: its own, and that of the first one that it equals."""

    def __new__(cls, place: int, first_equal: int) -> Self:
        blank = super().__new__(cls, "sNaN")
        blank.place, blank.first_equal = place, first_equal
        return blank

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Blank):
            return self.first_equal == other.first_equal
        return other != 0 and super().__eq__(other)

    def __hash__(self) -> int:
        raise InvalidOperation


class _BlankPerCent(_Blank, PerCent):
    pass


def rules_by_template(resolve: _Resolver, sentences: Sequence[Sentence]) -> Priced:
    """What `resolve` makes of the sentences."""
    figures: list[Decimal] = []

    def blanked(token: Token) -> tuple[str, Any, str]:
        """No tag, and for a value the class and arguments that make it."""
        if not token.value:
            return "", (type(token.value), str(token.value)), token.text
        figures.append(token.value)
        kind = _BlankPerCent if isinstance(token.value, PerCent) else _Blank
        return "", (kind, len(figures) - 1, figures.index(token.value)), with_zeros(token.text)

    template = tuple(
        (item, tuple([blanked(each) if each.tag == "FIG" else each for each in tokens]), aside)
        for item, _, tokens, aside in sentences
    )
    if (rules := _rules_of(resolve, template)) is None:
        return resolve(sentences)
    return [
        (when, Outcome(figures[bps.place] if isinstance(bps, _Blank) else bps, item))
        for when, (bps, item) in rules
    ]


@remembered
def _rules_of(resolve: _Resolver, template: _Template) -> Priced | None:
    """None when the figures matter, or there is a question to ask, which must quote them."""

    def token(tag: str, value: Any, text: str) -> Token:
        return Token(tag, value, text) if tag else Token("FIG", value[0](*value[1:]), text)

    sentences = [Sentence(item, "", tuple(starmap(token, own)), aside) for item, own, aside in template]
    # A caller of the library may have turned the trap off.
    with localcontext() as context, suppress(Unread, InvalidOperation):
        context.traps[InvalidOperation] = True
        return resolve(sentences)
    return None
