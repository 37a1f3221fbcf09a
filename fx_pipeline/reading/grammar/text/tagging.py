"""Tags a sentence: words, then number words and currencies, then the lexicon, then typed spans."""

from functools import lru_cache

from fx_pipeline.reading.grammar.text.currency_names import with_currencies
from fx_pipeline.reading.grammar.text.lexicon import longest_phrase
from fx_pipeline.reading.grammar.text.number_words import with_number_words
from fx_pipeline.reading.grammar.text.rules import compose
from fx_pipeline.reading.grammar.text.spans import SPANS
from fx_pipeline.reading.grammar.text.tokens import Token, Tokens
from fx_pipeline.reading.grammar.text.words import words_of

_ARTICLES = frozenset({"the", "a", "an"})
_FILLER = "_"
_SHARED = ("filler", "topics", "common")


def _without_articles(words: list[Token]) -> list[Token]:
    """Only "the" before a number tells anything, and is kept."""
    return [
        word._replace(tag="THE") if word.value == "the" else word
        for word, following in zip(words, [*words[1:], None], strict=False)
        if word.value not in _ARTICLES or (word.value == "the" and following and following.tag == "NUM")
    ]


@lru_cache(maxsize=4096)
def tag(sentence: str, subject: str | None = None) -> Tokens:
    """`subject` names the vocabulary file of the clause at hand, whose senses win over the common ones."""
    words = with_currencies(with_number_words(words_of(sentence)))
    words = _without_articles(words)
    # Phrases may hold a number word ("away from zero"), but no other kind of token.
    spelt = [word.text.lower() if word.tag in ("WORD", "NUM") else "#" for word in words]
    names = (*_SHARED, subject) if subject else _SHARED
    tokens, at = [], 0
    while at < len(words):
        word = words[at]
        length, meaning = longest_phrase(names, spelt, at)
        if meaning is None:
            unknown = "NAME" if word.text.istitle() else "UNKNOWN"
            tokens.append(word._replace(tag=unknown) if word.tag == "WORD" else word)
        elif meaning[0] != _FILLER:
            text = word.text if length == 1 else " ".join([each.text for each in words[at : at + length]])
            tokens.append(Token(*meaning, text))
        at += length
    return compose(tokens, SPANS)
