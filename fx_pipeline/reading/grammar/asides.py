"""Sets aside what is recognisably not today's term: other topics, illustrations and history.

These are the only places where unknown words are passed over, so every test here errs towards keeping.
"""

from collections.abc import Sequence

from fx_pipeline.reading.grammar.subjects import Subject
from fx_pipeline.reading.grammar.text.rules import Pattern, compose, drop
from fx_pipeline.reading.grammar.text.tokens import Sentence, Tokens, tag_set, tags_of

_OTHER_TOPICS = tag_set("TOPIC OTHERFEE SEPARATE INDICATIVE")
_CHARGES = tag_set("OTHERFEE SEPARATE")
_LINES = tag_set("TXN KIND PAYMENT CUR")
_VARYING = tag_set(
    "DESPITE PREVAIL INSTEAD RATHER REPLACE BACKREF TERMS REF CHANGE REVOKED SUBJECTTO DISCRETION AMENDMENT"
)
_STATED = tag_set("FIG TIME CUR AMBIGUOUS DATE MODE NIL KIND BLANK")
_PAST = tag_set("FORMERLY FORMER OTHERS")
_DISOWNING = _PAST | tag_set(
    "REVOKED THAT IT BACKREF BE WAS NOW BY TO FOR AND COMMA BUT ACQUIRER MERCHANT APPLY TERMS CUTOFF MARKUP "
    "FIGURE RATE ROUND AMENDMENT"
)
_SIGNS = (
    _OTHER_TOPICS
    | _PAST
    | tag_set("REPORTS REVOKED NOEFFECT EXAMPLE CHANGE REPLACE SHEET SETTLE FEE THAT IT NOTHING")
)

_DISCLAIMERS = (
    drop("NOEFFECT [^SEMI BUT EXCEPT UNLESS]*"),
    drop("(NOTHING|NO|NEITHER) [^SEMI BUT COMMA TERMS]* (CHANGE|REPLACE|PREVAIL) [^SEMI BUT EXCEPT UNLESS]*"),
    drop("(TERMS MAY?)? BE? NOT BE? (CHANGE|REPLACE|PREVAIL) [^SEMI BUT EXCEPT UNLESS]*"),
)
_OPENS_ON_A_PRONOUN = Pattern("^ (THAT|IT)")
_TOPIC_NAMES_A_LINE = Pattern("^ [^TOPIC OTHERFEE]* TOPIC (TXN|KIND|PAYMENT)")
_TIMING_OF_FUNDS = Pattern("^ [^BD DAY AFTER BEFORE COLON]* SETTLE [^DAY COLON] [^COLON]*? (BD|DAY|TIME)")
_INTEREST = Pattern("OTHERFEE [^TXN KIND]* FIG (GT|PLUS|UNKNOWN)+ (RATE|REFRATE)")
_NOTICE_WAS_GIVEN = Pattern("^ TOPIC (IT|THAT)? (CHANGE|RAISE|CUT) WAS")
_PUBLICATION = Pattern("^ (ACQUIRER|PUBLISH)* SHEET")
_STILL_APPLIES = Pattern("(?<! NOT|FORMERLY|WAS|REVOKED|WHICH|THAT) APPLY")
_IN_THE_PAST = Pattern("(WAS|FORMERLY)")


def without_disclaimers(tokens: Tokens) -> Tokens:
    """Leaves out what only denies an effect: "... and does not change the markup"."""
    return compose(tokens, _DISCLAIMERS)


def _first(tokens: Tokens, tags: frozenset[str]) -> int:
    return next((at for at, token in enumerate(tokens) if token.tag in tags), len(tokens))


def _is_notice_of_change(tokens: Tokens, subject: Subject) -> bool:
    """ "Any increase requires sixty days' notice" changes nothing today, and grants no discretion."""
    tags = tags_of(tokens)
    is_one = "CHANGE" in tags or "RAISE" in tags
    needs_a_step = "CONSENT" in tags or any("notice" in token.text.lower() for token in tokens)
    is_free = "MAY" in tags and not ("CONSENT" in tags and tags & {"ONLY", "NOT", "NO"})
    is_free |= "WITHOUT" in tags and not tags & {"NOT", "NO"}
    unsettling = _STATED | tag_set("DISCRETION SUBJECTTO QUALIFIER EXTERNAL WAS TXN BD NUMBERED")
    if _NOTICE_WAS_GIVEN.found_in(tokens):
        return tags.isdisjoint((_STATED - {"DATE"}) | {"NOT", "MAY"})
    return is_one and needs_a_step and not is_free and tags.isdisjoint(unsettling - {"BD"})


def _is_other_topic(tokens: Tokens, subject: Subject, follows_aside: bool) -> bool:
    said = without_disclaimers(tokens)
    tags = tags_of(said)
    if tags & (_VARYING - {"DISCRETION"} if "SEPARATE" in tags else _VARYING):
        return False
    if _OPENS_ON_A_PRONOUN.found_in(tokens) and "NOEFFECT" in tags_of(tokens) and follows_aside:
        return tags.isdisjoint((subject.names - {"CUTOFF"}) | _LINES)
    if _OPENS_ON_A_PRONOUN.found_in(tokens):
        return follows_aside and tags.isdisjoint(subject.names | subject.values | _LINES)
    if "INDICATIVE" in tags and _first(said, tag_set("INDICATIVE")) < _first(said, subject.names | _LINES):
        return tags.isdisjoint(("APPLY", "BUT", "SEMI", "FIG", "CUR"))
    if "REPORTS" in tags:
        return tags.isdisjoint(tag_set("FIG NIL NO WITHOUT BUT SEMI IF UNLESS EXCEPT")) or tags.isdisjoint(
            subject.names
        )
    if tags & (subject.names - {"RATE", "REFRATE"} if _INTEREST.found_in(said) else subject.names):
        return False
    is_charge = bool(tags & _CHARGES) or ("FEE" in tags and subject.vocabulary != "markup")
    topic_at = _first(said, _OTHER_TOPICS | {"FEE"} if is_charge else _OTHER_TOPICS)
    if topic_at == len(said):
        is_routine = "SHEET" in tags and _PUBLICATION.found_in(said)
        is_routine = is_routine or (
            "SETTLE" in tags and _TIMING_OF_FUNDS.found_in(said) and "SHEET" not in tags
        )
        barred = (subject.values - {"CAPTURE"}) | tag_set(
            "APPLY NOT ONLY" if "SETTLE" in tags else "APPLY TXN KIND CAPTURE"
        )
        return is_routine and tags.isdisjoint(barred)
    if is_charge:
        return "SEPARATE" in tags or topic_at < _first(said, subject.values - {"FIG", "CUR"})
    return (
        topic_at < _first(said, _LINES)
        and not _TOPIC_NAMES_A_LINE.found_in(said)
        and tags.isdisjoint(subject.values - {"CUR", "ROUND", "NEAREST"})
    )


def _is_history(tokens: Tokens) -> bool:
    tags = tags_of(tokens)
    if tags.isdisjoint(_PAST) or tags & tag_set(
        "CONTINUES EXCEPT UNLESS IF NOW MAY DATE ONLY INSTEAD BACKREF"
    ):
        return False
    if "REVOKED" in tags:
        return not any(token.tag == "NOT" for token in tokens)
    if "OTHERS" in tags:
        return "NOEFFECT" in tags
    is_past = "FORMERLY" in tags or "WAS" in tags
    return is_past and "BE" not in tags and not _STILL_APPLIES.found_in(tokens)


def _is_illustration(tokens: Tokens) -> bool:
    tags = tags_of(tokens)
    return (
        _first(tokens, tag_set("EXAMPLE")) <= 1
        and "EXAMPLE" in tags
        and tags.isdisjoint(_VARYING - {"TERMS"})
    )


def _ends_the_past(tokens: Tokens) -> bool:
    """ "That schedule is revoked", "We don't any more", said of what has just been set aside."""
    tags = tags_of(tokens)
    return "REVOKED" in tags and tags <= _DISOWNING


def is_aside(tokens: Tokens, subject: Subject, *, follows_aside: bool = False) -> bool:
    return not _SIGNS.isdisjoint(tags_of(tokens)) and (
        (follows_aside and _ends_the_past(tokens))
        or _is_illustration(tokens)
        or _is_history(tokens)
        or _is_notice_of_change(tokens, subject)
        or _is_other_topic(tokens, subject, follows_aside)
    )


def _parts(tokens: Tokens) -> list[Tokens]:
    """The stretches of a sentence that could each stand as one."""
    starts = [0]
    for at in range(1, len(tokens) - 1):
        tag, following = tokens[at].tag, tokens[at + 1].tag
        if (
            tag == "SEMI"
            or (tag == "COMMA" and following in ("AND", "BUT", "EXAMPLE"))
            or (tag in ("AND", "BUT") and following in _CHARGES | {"TOPIC"} and tokens[at - 1].tag != "COMMA")
        ):
            starts.append(at)
    return [tokens[start:end] for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True)]


def _without_joiners(part: Tokens) -> Tokens:
    while part and part[0].tag in ("SEMI", "COMMA", "AND", "BUT", "COLON"):
        part = part[1:]
    return part


def _is_disowned(sentence: Sentence, following: Sequence[Sentence]) -> bool:
    """ "Our standard terms say X. That does not apply to you." """
    tags = tags_of(sentence.tokens)
    if tags.isdisjoint(_PAST) or not following:
        return False
    denial = following[0].tokens
    return (
        _OPENS_ON_A_PRONOUN.found_in(denial)
        and "REVOKED" in tags_of(denial)
        and tags_of(denial).isdisjoint(_STATED | tag_set("UNKNOWN NOT IF EXCEPT UNLESS QUALIFIER"))
    )


def without_asides(sentences: Sequence[Sentence], subject: Subject) -> list[Sentence]:
    """Each sentence keeps its place, with no tokens if all of it was set aside."""
    result = []
    follows_aside = False
    for at, sentence in enumerate(sentences):
        if _SIGNS.isdisjoint(tags_of(sentence.tokens)):
            result.append(sentence)
            follows_aside = False
            continue
        kept: Tokens = ()
        for part in _parts(sentence.tokens):
            bare = _without_joiners(part)
            carries_on = follows_aside and part is not bare and not kept and _adds_nothing(bare, subject)
            follows_aside = carries_on or is_aside(bare, subject, follows_aside=follows_aside)
            kept += () if follows_aside else part
        if _is_disowned(sentence, sentences[at + 1 :]):
            kept, follows_aside = (), True
        result.append(sentence._replace(tokens=kept))
    return result


def _adds_nothing(part: Tokens, subject: Subject) -> bool:
    """Whether the rest of a sentence on another topic stays off this clause's subject."""
    tags = tags_of(without_disclaimers(part))
    return tags.isdisjoint(subject.names | subject.values | _VARYING | _LINES | _STATED)
