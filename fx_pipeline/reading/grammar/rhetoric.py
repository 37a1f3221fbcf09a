"""Words that comment on a term without limiting it: questions, reasons, concessions and contrasts."""

from collections.abc import Sequence

from fx_pipeline.reading.grammar.text.rules import Pattern, compose, drop
from fx_pipeline.reading.grammar.text.tokens import Sentence, Token, Tokens, tag_set, tags_of, values_of

_SIGNS = tag_set("WHICH USUALLY NOT RATHER WAS REPLACE QUESTION SO BECAUSE PURPOSE WHATEVER EVEN_IF WHETHER")
_BINDING = "FIG TIME NUM DATE KIND CUR QUALIFIER IF UNLESS EXCEPT ONLY DISCRETION EXTERNAL BLANK MODE UP DOWN DROP BD"
_OPEN_QUESTION = Pattern(f"^ [^{_BINDING}]* (WHICH|HOW) [^{_BINDING}]* QUESTION $")
_IDLE = tag_set(
    "ACCEPT MERCHANT CUSTOMER APPLY FRACTION UNIT CONVERT CURRENCY TXN PAYMENT TAKE BE ON IN FOR TO ONE"
)
_SOURCE = "[^COMMA SEMI BUT FIG TIME CUR KIND DATE IF UNLESS EXCEPT]*"
_UNCONDITIONAL = "[^CUR KIND DATE QUALIFIER UNKNOWN NOT IF UNLESS EXCEPT NUM]*"
_REJECTED_FIGURES = (
    drop(f"COMMA WHICH WAS (FIG|TIME) {_SOURCE} COMMA (?= BE NOW)"),
    drop(
        f"(?<= BE|COLON) NOT (FIG|TIME) (COMMA? {_SOURCE} (FORMER|FORMERLY|EXTERNAL) {_SOURCE})? COMMA? BUT (?= FIG|TIME)"
    ),
    drop(
        f"(?<= FIG|TIME) COMMA? AND? (NOT|RATHER) (FIG|TIME|NUM) COMMA? {_SOURCE} (FORMER|FORMERLY|EXTERNAL|OTHERS) {_SOURCE} $"
    ),
    drop(f"WAS FORMERLY? (FIG|TIME) {_SOURCE} COMMA? (AND|BUT|SEMI) IT? (?= BE NOW)"),
    drop(f"^ {_UNCONDITIONAL} (FORMER|FORMERLY) {_UNCONDITIONAL} REPLACE BY (?= ROUND|RATE|METHOD|MODE)"),
)
_REASONS = (
    drop("COMMA WHICH (ACQUIRER|MERCHANT|BE|PUBLISH|REPORTS|ON|MAY|ALL|DAY|BD|TO)* (TOPIC|SHEET) (COMMA|$)"),
    drop("USUALLY (?= .* (BUT|EXCEPT|UNLESS) .* (FIG|NIL|BD))"),
    drop("(?<= SETTLE|DAY|TXN) COMMA WHICH BE USUALLY? (COMMA BUT NOT COMMA)? NUM BD AFTER CAPTURE $"),
    drop(f"^ (PURPOSE|SO THAT?|BECAUSE) [^COMMA {_BINDING} TXN PAYMENT]* COMMA"),
    drop(
        f"^ (RATE|REFRATE|CONVERT|ACQUIRER|CURRENCY) [^SEMI COLON {_BINDING} TXN PAYMENT MARKUP CAPTURE SETTLE MAY]* (COMMA|DASH) SO"
    ),
    # "Pesos cost us more, so for those it is 2.8%": the reason supplies the subject.
    drop(
        f"(?<= CUR|KIND) (APPLY|BE) [^SEMI COMMA {_BINDING} MARKUP]* COMMA SO (FOR|ON|IN|TO)? (IT|THOSE) NUM?"
    ),
    drop(f"COMMA? (PURPOSE|BECAUSE) [^COMMA SEMI {_BINDING} TXN PAYMENT MAY MARKUP]* $"),
)

_CONCEDING = tag_set("WHATEVER EVEN_IF WHETHER")
_CONCESSION_ENDS = tag_set("COMMA SEMI CLOSE BUT COLON OPEN IF UNLESS EXCEPT")
_MAIN_CLAUSE = tag_set("FIG MARKUP NIL RATE REFRATE ROUND MODE UP DOWN DROP FAVOUR NEAREST")
_CONDITIONS = tag_set("CUR NUM DATE TIME AMBIGUOUS")
_DIMENSIONS = {"CURRENCY": "currency", "OWNCURRENCY": "currency", "KIND": "kind"}
_DIMENSIONS |= {"SIZE": "size", "LARGER": "size", "NUM": "size", "CLOCK": "time", "DATE": "date"}

_MAY_VARY = tag_set(
    "UNKNOWN FIG NIL TIME CUTOFF CUR DATE QUALIFIER EXCEPT UNLESS MAY DISCRETION EXTERNAL BLANK MARKUP CLOSED"
)


# "The rate is the one on the statement" is mild in its words alone.
_OTHER_SOURCE = Pattern("(RATE|MARKUP|FIGURE) (APPLY|TO|FOR|TXN)* (BE|COLON) [^PUBLISH REPORTS]* TOPIC")
_MILD = tag_set(
    "BE WAS TO FOR ON AT BY IN ALL ONE NOW HOW APPLY MERCHANT ACQUIRER PARTY CUSTOMER CONVERT RATE REFRATE SHEET TXN "
    "PAYMENT IT THAT WHICH TOPIC PUBLISH SAME ALIKE COVERS FIGURE MARKUP SIZE AND COMMA COLON DASH OPEN CLOSE ALSO "
    "INCLUDING REPORTS UNSIGNED"
)


def _with_concessions(tokens: Tokens) -> Tokens:
    """Turns "whatever the currency" and "even if ..." into COVERS tokens: they widen, and never limit."""
    start = next((at for at, token in enumerate(tokens) if token.tag in _CONCEDING), None)
    if start is None:
        return tokens
    end = next(
        (at for at in range(start + 2, len(tokens)) if tokens[at].tag in _CONCESSION_ENDS), len(tokens)
    )
    said = tags_of(tokens[start + 1 : end])
    # "2% or whatever we decide" names a thing, and concedes nothing.
    is_object = start > 0 and tokens[start - 1].tag in (
        "OR",
        "BE",
        "PLUS",
        "AT",
        "TO",
        "APPLY",
        "BY",
        "ON",
        "FOR",
    )
    # Before its main clause, a concession must be closed by a comma.
    is_object |= (
        "APPLY" in said
        and end == len(tokens)
        and tags_of(tokens[:start]).isdisjoint(_MAIN_CLAUSE | {"SETTLE", "ACCEPT"})
    )
    takes_conditions = "WHETHER" in tags_of(tokens[start:end]) or tokens[start].tag == "EVEN_IF"
    if (
        (is_object and said - {"CURRENCY"})
        or said & _MAIN_CLAUSE
        or (said & _CONDITIONS and not takes_conditions)
    ):
        return (*tokens[: start + 1], *_with_concessions(tokens[start + 1 :]))
    dimensions = {_DIMENSIONS[tag] for tag in said if tag in _DIMENSIONS}
    dimensions.update(code for codes in values_of(tokens[start:end], "CUR") for code in codes)
    covers = Token("COVERS", dimensions, " ".join(token.text for token in tokens[start:end]))
    return (*tokens[:start], covers, *_with_concessions(tokens[end:]))


def _is_bare_list(answer: Sequence[Sentence]) -> bool:
    """ "EUR and USD." takes its meaning from the question before it."""
    return any(tags_of(each.tokens) - tag_set("COMMA AND OR COLON") == {"CUR"} for each in answer)


def without_rhetoric(sentences: Sequence[Sentence]) -> list[Sentence]:
    """An open question is dropped. Any other ("Refunding a customer?") is a condition on its answer."""
    result: list[Sentence] = []
    asked: Tokens = ()
    for at, sentence in enumerate(sentences):
        tokens = sentence.tokens
        if not _SIGNS.isdisjoint(tags_of(tokens)):
            if _OPEN_QUESTION.found_in(tokens) and not _is_bare_list(sentences[at + 1 : at + 2]):
                sentence = sentence._replace(tokens=(), aside=tokens)
            tokens = _with_concessions(compose(sentence.tokens, _REJECTED_FIGURES + _REASONS))
        if tokens and tokens[-1].tag == "QUESTION" and tags_of(tokens[:-1]) <= _IDLE:
            tokens = ()
        elif tokens and tokens[-1].tag == "QUESTION" and sentence is not sentences[-1]:
            asked, tokens = (*asked, Token("IF", "IF", "?"), *tokens[:-1], Token("COMMA", "COMMA", "?")), ()
        elif tokens and asked:
            asked, tokens = (), asked + tokens
        result.append(sentence if tokens is sentence.tokens else sentence._replace(tokens=tokens))
    return result if not asked else list(sentences)


def without_elaborations(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Drops a closing "so that ..." or "that is, ...", and remarks, made of known words that vary nothing."""
    result = []
    for sentence in sentences:
        tokens = sentence.tokens
        if tags_of(tokens) <= _MILD and not _OTHER_SOURCE.found_in(tokens):
            sentence = sentence._replace(tokens=())
        for at in range(len(sentence.tokens)):
            is_start = tokens[at].tag in ("SO", "THATIS", "BECAUSE") and (at > 0 or result)
            if (
                is_start
                and _MAY_VARY.isdisjoint(tags_of(tokens[at:]))
                and tags_of(tokens[at:]).isdisjoint(("SEMI", "BUT"))
            ):
                sentence = sentence._replace(tokens=tokens[:at], aside=sentence.aside + tokens[at:])
                break
        result.append(sentence)
    return result
