"""Turns C.2's sentences into provisions, noting the cut-off, its zone and the days that are ruled out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import time

from fx_pipeline.reading.grammar.limbs import PUNCTUATION, provisions_of
from fx_pipeline.reading.grammar.provisions import Provision
from fx_pipeline.reading.grammar.rate_date.phrases import PHRASES, SOURCES, Day
from fx_pipeline.reading.grammar.text.rules import Rule, compose, drop
from fx_pipeline.reading.grammar.text.tokens import Sentence, tag_set, tags_of, values_of
from fx_pipeline.reading.grammar.unread import require_only, unaccounted

_NOTED = (
    drop("OPEN ZONE CLOSE"),
    drop("(ZONE|ECB)"),
    drop("COMMA? WHICH? (WAS FORMERLY|FORMERLY WAS?) TIME COMMA?"),
)
_CHAFF = "(RATE|RATEDAY|APPLY|BE|THAT|FOR|ON|AT|ONE|PUBLISH|CONVERT|BY)*"
_DENIALS = (
    Rule(f"(NEITHER|NOR|RATHER|NOT) {_CHAFF} {{VALUE}}", "DENIED"),
    Rule("{VALUE} (IRRELEVANT|NOEFFECT RATE?|BE? NOT APPLY)", "DENIED"),
    Rule("WHATEVER {VALUE}", "DENIED"),
)
_PLAIN_WORDS = (
    drop("^ SO THAT? RATE UNKNOWN? UNKNOWN? COMMA"),
    Rule("DEEM (TO BE|WAS)? CAPTURE ON? (?= VALUE)", "APPLY"),
    Rule("DESPITE (BACKREF|TERMS|REF|THAT|IT)", "DESPITE"),
    Rule("(ALL? OTHER|OTHERWISE)", "OTHERWISE"),
    drop("IF (ACQUIRER|MERCHANT)? CONVERT HEAD? (?! HEAD|COND)"),
    drop("CAPTURE (?= COND)"),
    drop("AND_ALSO"),
    Rule("AND (?= (ON|AT|FOR|IF|HEAD|IT|ALL)+ COND)", "OR"),
    drop(
        "(RATE|RATEDAY|SHEET|CONVERT|PUBLISH|APPLY|BE|WAS|TO|FOR|ON|AT|BY|FROM|ALL|MERCHANT|ACQUIRER|CURRENCY"
        "|THAT|IT|ONE|NOW|CONTINUES|ALSO|DENIED|ROLL|WHICH)"
    ),
)
_INERT = PUNCTUATION | tag_set("HEAD COVERS TIME")
_ABOUT_THE_RATE = tag_set("RATE RATEDAY SHEET")
_CUT_OFF_DEFINED = (
    drop(
        "^ (ACQUIRER|BE|AT|NOW|COMMA|COLON|TIME|ALL|BD|DAY|ON|TO|FOR|CONVERT|RATE)* TIME (ALL|BD|DAY|ON)* SEMI"
    ),
)


@dataclass
class Statements:
    provisions: list[Provision] = field(default_factory=list)
    denied: list[Day] = field(default_factory=list)
    times: set[time] = field(default_factory=set)
    zones: set[str] = field(default_factory=set)
    names_ecb: bool = False
    ignores_time: bool = False


def _take(sentence: Sentence, found: Statements) -> None:
    tokens = compose(sentence.tokens, SOURCES)
    found.zones.update(values_of(tokens, "ZONE"))
    found.names_ecb |= "ECB" in tags_of(tokens)
    tokens = compose(tokens, _NOTED)
    found.times.update(values_of(tokens, "TIME"))
    tokens = compose(compose(tokens, PHRASES), _DENIALS)
    found.denied += values_of(tokens, "DENIED")
    found.ignores_time |= {"time"} in values_of(tokens, "COVERS")
    is_about_the_rate = bool(found.provisions) or not _ABOUT_THE_RATE.isdisjoint(tags_of(tokens))
    sentence = sentence._replace(tokens=compose(compose(tokens, _CUT_OFF_DEFINED), _PLAIN_WORDS))
    if "VALUE" in tags_of(sentence.tokens) and is_about_the_rate:
        found.provisions += provisions_of(sentence, carries_over=False)
        return
    require_only(_INERT, sentence)
    if "DENIED" not in tags_of(tokens) and any(when.marks for when in values_of(tokens, "HEAD")):
        raise unaccounted(sentence)


def statements_of(sentences: Sequence[Sentence]) -> Statements:
    found = Statements()
    for sentence in sentences:
        _take(sentence, found)
    return found
