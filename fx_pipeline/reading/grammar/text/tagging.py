"""Tags a sentence: words, then number words and currencies, then the lexicon, then typed spans."""

from itertools import pairwise

from fx_pipeline.domain.remembering import remembered
from fx_pipeline.reading.grammar.text.currency_names import with_currencies
from fx_pipeline.reading.grammar.text.lexicon import Meaning, longest_phrase
from fx_pipeline.reading.grammar.text.number_words import with_number_words
from fx_pipeline.reading.grammar.text.rules import compose
from fx_pipeline.reading.grammar.text.spans import SPANS
from fx_pipeline.reading.grammar.text.tokens import INDEFINITE, Token, Tokens
from fx_pipeline.reading.grammar.text.words import words_of

_ARTICLES = frozenset({"the", "a", "an"})
_FILLER = "_"
_NAMES_A_DAY = frozenset({"BD", "NEXT", "FOLLOWING", "PRECEDING", "PREVIOUS", "EARLIER", "LATER"})
_SHARED = ("filler", "topics", "common")


def _without_articles(words: list[Token]) -> list[Token]:
    """Only "the" before a number tells anything, and is kept."""
    return [
        word._replace(tag="THE") if word.value == "the" else word
        for word, following in zip(words, [*words[1:], None], strict=False)
        if word.value not in _ARTICLES or (word.value == "the" and following and following.tag == "NUM")
    ]


@remembered
def _phrases(spelt: tuple[str, ...], subject: str | None) -> list[tuple[int, int, Meaning | None]]:
    """The start, end and meaning of all but filler. Sentences that differ only in figures share this."""
    names = (*_SHARED, subject) if subject else _SHARED
    phrases, at = [], 0
    while at < len(spelt):
        length, meaning = longest_phrase(names, spelt, at)
        if not meaning or meaning[0] != _FILLER:
            phrases.append((at, at + length, meaning))
        at += length
    return phrases


@remembered
def _words(sentence: str) -> tuple[list[Token], set[int], tuple[str, ...]]:
    """What is the same in every vocabulary: the words, the ids of those after "a", and their spellings."""
    words = with_currencies(with_number_words(words_of(sentence)))
    after_a = {id(word) for before, word in pairwise(words) if before.value in ("a", "an")}
    words = _without_articles(words)
    # Phrases may hold a number word ("away from zero"), but no other kind of token.
    spelt = tuple(
        [word.text.lower() if word.tag in ("WORD", "NUM") and word.text.isalpha() else "#" for word in words]
    )
    return words, after_a, spelt


@remembered
def tag(sentence: str, subject: str | None = None) -> Tokens:
    """`subject` names the vocabulary file of the clause at hand, whose senses win over the common ones."""
    words, after_a, spelt = _words(sentence)
    tokens = []
    for start, end, meaning in _phrases(spelt, subject):
        word = words[start]
        if meaning:
            text = word.text if end == start + 1 else " ".join([each.text for each in words[start:end]])
            is_indefinite = meaning[0] in _NAMES_A_DAY and id(word) in after_a
            tokens.append(Token(meaning[0], INDEFINITE if is_indefinite else meaning[1], text))
        elif word.tag == "WORD":
            tokens.append(word._replace(tag="NAME" if word.text.istitle() else "UNKNOWN"))
        else:
            tokens.append(word)
    return compose(tokens, SPANS)
