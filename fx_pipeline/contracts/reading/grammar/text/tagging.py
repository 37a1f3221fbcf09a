"""Tags a sentence: words, then number words and currencies, then the lexicon, then typed spans."""

from functools import lru_cache

from fx_pipeline.contracts.reading.grammar.text.currency_names import with_currencies
from fx_pipeline.contracts.reading.grammar.text.lexicon import Meaning, longest_phrase
from fx_pipeline.contracts.reading.grammar.text.number_words import with_number_words
from fx_pipeline.contracts.reading.grammar.text.rules import compose
from fx_pipeline.contracts.reading.grammar.text.spans import SPANS
from fx_pipeline.contracts.reading.grammar.text.tokens import INDEFINITE, Token, Tokens
from fx_pipeline.contracts.reading.grammar.text.words import words_of
from fx_pipeline.domain.cache import remembered

_ARTICLES = frozenset({"the", "a", "an"})
_FILLER = "_"
_NAMES_A_DAY = frozenset({"BD", "NEXT", "FOLLOWING", "PRECEDING", "PREVIOUS", "EARLIER", "LATER"})
_SHARED = ("filler", "topics", "common")


def _without_articles(words: list[Token]) -> tuple[list[Token], set[int]]:
    """The rest, and the places of those after "a". Only "the" before a number tells anything, and is kept."""
    kept: list[Token] = []
    after_a = set()
    for at, word in enumerate(words):
        if word.value not in _ARTICLES:
            kept.append(word)
        elif at + 1 < len(words):
            following = words[at + 1]
            if word.value != "the" and following.value not in _ARTICLES:
                after_a.add(len(kept))
            elif word.value == "the" and following.tag == "NUM":
                kept.append(word._replace(tag="THE"))
    return kept, after_a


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


# It is wanted again only while its clause is being read.
@lru_cache(maxsize=256)
def _words(sentence: str) -> tuple[list[Token], set[int], tuple[str, ...]]:
    """What is the same in every vocabulary: the words, the places of those after "a", and their spellings."""
    words, after_a = _without_articles(with_currencies(with_number_words(words_of(sentence))))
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
            is_indefinite = meaning[0] in _NAMES_A_DAY and start in after_a
            tokens.append(Token(meaning[0], INDEFINITE if is_indefinite else meaning[1], text))
        elif word.tag == "WORD":
            tokens.append(word._replace(tag="NAME" if word.text.istitle() else "UNKNOWN"))
        else:
            # Equal words are one object, and later stages tell tokens apart by identity.
            tokens.append(Token(*word))
    return compose(tokens, SPANS)
