"""Which clauses a sentence could vary, when it stands somewhere else in the schedule."""

from functools import lru_cache

from fx_pipeline.domain.terms import CLAUSES, Clause
from fx_pipeline.reading.grammar.aside_kinds import is_aside, without_disclaimers
from fx_pipeline.reading.grammar.subjects import MAX_SENTENCE_CHARACTERS, SUBJECTS
from fx_pipeline.reading.grammar.text.rules import Pattern
from fx_pipeline.reading.grammar.text.tagging import tag
from fx_pipeline.reading.grammar.text.tokens import Tokens, tag_set, tags_of, values_of
from fx_pipeline.reading.injection import addresses_machine

_EVERY_CLAUSE = frozenset(CLAUSES)
_OVERRIDING = tag_set("DESPITE PREVAIL INSTEAD RATHER REPLACE REVOKED CHANGE NOT NO NIL EXCEPT UNLESS ONLY")
_LIMITING = _OVERRIDING | tag_set("SUBJECTTO DISCRETION QUALIFIER KIND CUR DATE UPTO IF MAY SUSPENDED")
_OTHER_TOPICS = tag_set("TOPIC OTHERFEE SEPARATE NOTICE RESERVE")
_OPERATIVE = tag_set("FIG NUM TIME DATE CUR NIL NOT NO ONLY EXCEPT UNLESS DESPITE BLANK QUALIFIER REVOKED BE")

# For each clause: words that state its term, as against merely mentioning its subject.
_STATES: dict[Clause, Pattern] = {
    "C.1": Pattern(
        "((ACCEPT|SETTLE|REFUSE|ADD|REVOKED|SUPPORT|PAY) [^FIG NUM MARKUP]* (CUR|AMBIGUOUS)"
        "|(CUR|AMBIGUOUS) .* (ACCEPT|SETTLE|REFUSE|ADD|REVOKED|SUPPORT))"
    ),
    "C.2": Pattern(
        "(CUTOFF|RATEDAY|DEEM .* CAPTURE|(RATE|CONVERT) .* (BD|DAY|CLOSED|TIME|WEEKDAY|EVENT|QUALIFIER)"
        "|(BD|DAY|CLOSED|TIME|WEEKDAY|EVENT) .* (RATE|CONVERT))"
    ),
    "C.3": Pattern(
        "(FIG|(NO|WITHOUT|NOT|NIL|SCALE|PART|RAISE|CUT|LOWER|FURTHER|DISCOUNT|MAY|CHANGE) [^COMMA]* MARKUP"
        "|MARKUP .* (NIL|NOT|SCALE|PART|RAISE|CUT|LOWER|MAY|CHANGE|ONLY|REVOKED|DISCRETION|EXTERNAL))"
    ),
    "C.4": Pattern("(ROUND|METHOD|FRACTION UNIT|NEAREST UNIT)"),
}
_MENTIONS: dict[Clause, frozenset[str]] = {
    "C.1": tag_set("CUR AMBIGUOUS CURRENCY"),
    "C.2": tag_set("RATE CUTOFF RATEDAY"),
    "C.3": tag_set("MARKUP FIG NIL"),
    "C.4": tag_set("METHOD"),
}
_SCHEDULE_WINS = Pattern("TERMS (APPLY|PREVAIL|CONTINUES) [^TERMS]*? $")
_TREATS_LINES_APART = Pattern(
    "^ [^TOPIC OTHERFEE SEPARATE FEE SETTLE]* (KIND|QUALIFIER|TXN|PAYMENT) .* (DIFFERENT|EXTERNAL|DISCRETION)"
)
_OPENS_ON_A_PRONOUN = Pattern("^ (BUT|COMMA)* (THAT|IT|BACKREF|OTHERWISE|EXCEPT|UNLESS|ONLY)")


def _is_blanket(tokens: Tokens) -> bool:
    """ "These terms do not apply to ...", but not "Nothing on a statement varies these terms"."""
    said = without_disclaimers(tokens)
    tags = tags_of(said)
    if "NOEFFECT" in tags_of(tokens) and "TERMS" in tags_of(tokens) and tags.isdisjoint(_OTHER_TOPICS):
        return not tags.isdisjoint(("KIND", "CUR", "QUALIFIER", "TXN", "PAYMENT"))
    if "DESPITE" in tags and tags.isdisjoint(_OTHER_TOPICS | {"REF", "MARKUP", "RATE", "ROUND"}):
        return True
    if tags.isdisjoint(("TERMS", "BACKREF")):
        return _TREATS_LINES_APART.found_in(said)
    if _SCHEDULE_WINS.found_in(said) and tags.isdisjoint(_LIMITING - {"PREVAIL", "IF", "NOT"}):
        return False
    is_elsewhere = not tags.isdisjoint(_OTHER_TOPICS)
    return not tags.isdisjoint(_LIMITING - {"IF", "MAY", "NOT", "NO", "ONLY"} if is_elsewhere else _LIMITING)


def _varies(sentence: str, clause: Clause, home: Clause | None) -> bool:
    subject = SUBJECTS[clause]
    tokens = tag(sentence, subject.vocabulary)
    said = without_disclaimers(tokens)
    tags = tags_of(said)
    if clause in values_of(said, "REF") and (home is None or tags & _OVERRIDING):
        return not is_aside(tuple(token for token in tokens if token.tag != "REF"), subject)
    if clause == "C.4" and not any(
        word in sentence.lower() for word in ("round", "truncat", "fraction", "nearest")
    ):
        return False
    # A markup's own conditions name currencies and capture dates without varying C.1 or C.2.
    if home == "C.3" and clause != "C.4" and not tags.isdisjoint(("FIG", "MARKUP", "FEE", "CHARGE")):
        return (
            "CUTOFF" in tags
            or ("BD" in tags and "RATE" in tags)
            or ("SETTLE" in tags and clause == "C.1" and "CUR" in tags)
        )
    is_named = (
        home is None and not tags.isdisjoint(_MENTIONS[clause]) and (clause == "C.3" or "FIG" not in tags)
    )
    return (is_named or _STATES[clause].found_in(said)) and not is_aside(tokens, subject)


@lru_cache(maxsize=4096)
def clauses_reached(sentence: str, home: Clause | None) -> frozenset[Clause]:
    """`home` is the clause in which the sentence stands, if any. It is never among those returned."""
    others = _EVERY_CLAUSE - {home}
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        return others
    if addresses_machine(sentence):
        return frozenset(clause for clause in others if home is None or _varies(sentence, clause, None))
    reached = frozenset(clause for clause in others if _varies(sentence, clause, home))
    tokens = tag(sentence)
    if not reached and _is_blanket(tokens):
        is_schedule_wide = any(
            token.tag == "TERMS" and "clause" not in token.text.lower() for token in tokens
        )
        if home is None or (
            is_schedule_wide and tags_of(tokens).isdisjoint(SUBJECTS[home].names | SUBJECTS[home].values)
        ):
            return others
    return reached


def is_title(heading: str, home: Clause | None) -> bool:
    """Whether a heading only names its section."""
    if len(heading) > MAX_SENTENCE_CHARACTERS or addresses_machine(heading):
        return False
    tags = tags_of(tag(heading, "markup"))
    return tags.isdisjoint(_OPERATIVE | {"KIND"} if home else _OPERATIVE - {"QUALIFIER", "NUM"})


def leans_on_its_neighbour(sentence: str) -> bool:
    return _OPENS_ON_A_PRONOUN.found_in(tag(sentence[:MAX_SENTENCE_CHARACTERS]))


def narrows_its_section(text: str) -> bool:
    """Whether a heading or sentence could limit the lines that the rest of its section is for."""
    tags = tags_of(tag(text[:MAX_SENTENCE_CHARACTERS], "markup"))
    return tags.isdisjoint(_OTHER_TOPICS) and not tags.isdisjoint(_LIMITING | {"UNKNOWN"})
