"""Turns ISO codes and currency names into CUR tokens, and names that fit several into AMBIGUOUS ones."""

from functools import cache

from fx_pipeline.contracts.reading.grammar.text.lexicon import entries
from fx_pipeline.contracts.reading.grammar.text.tokens import Token
from fx_pipeline.contracts.reading.grammar.text.words import words_of
from fx_pipeline.domain.currencies import currency_codes, minor_units

_LONGEST_NATIONALITY = 4
# Drafters mix these spellings up, and the nationality leaves no doubt.
_CROWNS = ("crown", "krone", "krona", "koruna")
_JOINERS = ("COMMA", "SLASH", "AND", "and", "or", "the")


@cache
def _listed(tag: str) -> dict[str, str]:
    return {phrase: value for phrase, (each, value) in entries("currency_names") if each == tag}


@cache
def _iso_codes() -> frozenset[str]:
    return frozenset(code for code in currency_codes() if minor_units(code) is not None)


@cache
def _names() -> dict[tuple[str, str], str]:
    """Codes by nationality and unit, such as ("swiss", "franc")."""
    from babel import Locale

    in_english = Locale("en").currencies
    names = {}
    for code in sorted(_iso_codes() | _listed("CODE").keys()):
        *nationality, unit = (str(word.value) for word in words_of(in_english.get(code, code)))
        names[" ".join(nationality), _listed("UNIT").get(unit, unit)] = code
    crowns = {(nation, "crown"): code for (nation, unit), code in names.items() if unit in _CROWNS}
    return names | {(nation, unit): code for (nation, _), code in crowns.items() for unit in _CROWNS}


def is_counted_in(code: str, unit: str) -> bool:
    """Whether "dollars (CAD)" holds together."""
    return any((each, named) == (unit, code) for (_, each), named in _names().items())


def _is_code(text: str) -> bool:
    # Loading the ISO list is slow, so it is left until a code outside the usual ones turns up.
    return text in _listed("CODE") or (text not in _listed("NOTCODE") and text in _iso_codes())


def _named_before(words: list[Token], end: int, unit: str) -> tuple[int, str] | None:
    """Where the nationality that ends at `end` starts, and the code it makes with this unit."""
    for start in range(max(0, end - _LONGEST_NATIONALITY), end):
        nationality = " ".join(str(word.value) for word in words[start:end])
        if code := _names().get((_listed("NATION").get(nationality, nationality), unit)):
            return start, code
    return None


def _name(words: list[Token], word: Token, unit: str) -> None:
    """Appends the currency that `word` ends, taking its nationality off the end of `words`."""
    found = _named_before(words, len(words), unit)
    if found is None:
        code = _listed("ALONE").get(unit)
        words.append(Token("CUR", (code,), word.text) if code else Token("AMBIGUOUS", unit, word.text))
        return
    words.append(word)
    end = len(words)
    while found:
        start, code = found
        words[start:end] = [Token("CUR", (code,), " ".join(each.text for each in words[start:end]))]
        # "US, Canadian or Australian dollars": earlier nationalities share the unit.
        end = start
        while end and words[end - 1].value in _JOINERS:
            end -= 1
        found = _named_before(words, end, unit) if end < start else None


@cache
def _countries() -> dict[tuple[str, ...], str]:
    """The usual codes by the name of their country, with which each code begins."""
    from babel import Locale

    names = Locale("en").territories
    # The lev is giving way to the euro, and the euro has no one country.
    codes = _listed("CODE").keys() - {"BGN", "EUR"}
    return {
        tuple(str(word.value) for word in words_of(names[code[:2]].removesuffix(" SAR China"))): code
        for code in codes
    }


def _country_at(words: list[Token], at: int) -> tuple[int, str] | None:
    at += at < len(words) and words[at].value == "the"
    if at < len(words) and words[at].tag == "WORD" and words[at].text.istitle():
        for end in range(at + 1, at + _LONGEST_NATIONALITY):
            if code := _countries().get(tuple(str(word.value) for word in words[at:end])):
                return end, code
    return None


def _with_countries(words: list[Token]) -> list[Token]:
    """ "The currencies of Norway and Japan, but not that of Denmark", "the dollars of Canada"."""
    result: list[Token] = []
    unit, at = "", 0
    while at < len(words):
        word, found = words[at], None
        if word.value == "of" and result and result[-1].tag == "WORD":
            noun = result[-1].value
            if noun in ("currency", "currencies") or noun in _listed("UNIT"):
                unit = _listed("UNIT").get(noun, "currency")
                found = _country_at(words, at + 1)
            elif unit and noun in ("that", "those"):
                found = _country_at(words, at + 1)
        elif unit and result[-1].value in _JOINERS:
            last = next(each for each in reversed(result) if each.value not in _JOINERS)
            found = _country_at(words, at) if last.tag == "CUR" else None
        if found and (unit == "currency" or is_counted_in(found[1], unit)):
            said = [result.pop()] if word.value == "of" else []
            text = " ".join(each.text for each in said + words[at : found[0]])
            word, at = Token("CUR", (found[1],), text), found[0] - 1
        result.append(word)
        at += 1
    return result


def with_currencies(words: list[Token]) -> list[Token]:
    units = _listed("UNIT")
    result: list[Token] = []
    values = {word.value for word in words}
    for word in _with_countries(words) if "of" in values else words:
        if word.tag != "WORD":
            result.append(word)
        elif word.value in units:
            _name(result, word, units[word.value])
        elif len(word.text) == 3 and word.text.isupper() and _is_code(word.text):
            result.append(Token("CUR", (word.text,), word.text))
        else:
            result.append(word)
    if "us" not in values:
        return result
    # A nationality that found no unit must not be taken for the pronoun.
    return [word._replace(tag="UNKNOWN") if word[:] == ("WORD", "us", "US") else word for word in result]
