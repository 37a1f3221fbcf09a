"""Tells a figure that is added to the rate, and so is the markup, from one that is added to the markup."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from fx_pipeline.reading.grammar.markup.values import Change
from fx_pipeline.reading.grammar.text.rules import Pattern
from fx_pipeline.reading.grammar.text.tokens import Sentence, Token, Tokens, tags_of
from fx_pipeline.reading.grammar.unread import Unread, quote

# After "the markup is 2%", "a surcharge of 1% applies to refunds" may replace that figure or come on top.
_WORDS_OF_ADDING = (
    "add",
    "top",
    "plus",
    "surcharge",
    "premium",
    "uplift",
    "load",
    "fee",
    "charge",
    "commission",
)


_STATES_ANOTHER = Pattern("^ (ACQUIRER|ALSO|APPLY|ADD)* MARKUP (BE|ALSO|APPLY|ADD|TO|RATE|REFRATE)* $")


def _ways_of_adding(tokens: Tokens) -> set[str]:
    words = [
        word
        for each in tokens
        if each.tag in ("MARKUP", "CHARGE", "ADD")
        for word in each.text.lower().split()
    ]
    return {way for way in _WORDS_OF_ADDING for word in words if word.startswith(way)}


def with_additions_settled(
    as_written: Sequence[Sentence], composed: Iterable[Sentence]
) -> Iterator[Sentence]:
    """A later figure is the markup itself if worded as the first was, or with the rate or "instead"."""
    first_ways: set[str] | None = None
    named: set[str] = set()
    for written, sentence in zip(as_written, composed, strict=True):
        ways = _ways_of_adding(written.tokens)
        is_explicit = not tags_of(written.tokens).isdisjoint(
            ("REFRATE", "INSTEAD", "RATHER", "OTHER", "OTHERWISE")
        )
        is_new_way = first_ways is not None and not ways <= first_ways and not is_explicit
        nouns = {each.text.lower().split()[-1].rstrip("s") for each in written.tokens if each.tag == "MARKUP"}
        if (
            first_ways is not None
            and _STATES_ANOTHER.found_in(written.tokens)
            and (nouns - named or "ALSO" in tags_of(written.tokens))
        ):
            raise Unread(f"The sentence {quote(sentence.text)} may bring in a second markup, with no figure.")
        named |= nouns
        has_figure = False
        tokens = []
        for token in sentence.tokens:
            if token.tag == "ADDED":
                is_on_top = is_new_way or (
                    has_figure and first_ways is None and not _repeats_adding(written.tokens)
                )
                if is_on_top and "ACQUIRER" in tags_of(written.tokens):
                    raise _unclear(sentence)
                token = Token(
                    "VALUE", Change(bps=token.value) if is_on_top else Decimal(token.value), token.text
                )
            elif token.tag == "VALUE" and isinstance(token.value, Decimal) and token.value and is_new_way:
                raise _unclear(sentence)
            has_figure |= token.tag == "VALUE" and isinstance(token.value, Decimal)
            tokens.append(token)
        if has_figure and first_ways is None:
            first_ways = ways
        yield sentence._replace(tokens=tuple(tokens))


def _repeats_adding(tokens: Tokens) -> bool:
    return sum(token.tag == "ADD" for token in tokens) > 1


def _unclear(sentence: Sentence) -> Unread:
    return Unread(f"The figure in {quote(sentence.text)} may replace the markup or come on top of it.")
