"""The kinds of remark that are recognisably not today's term: other topics, illustrations and history.

These are the only places where unknown words are passed over, so each kind errs towards keeping.
"""

from itertools import pairwise
from typing import NamedTuple

from fx_pipeline.reading.grammar.subjects import Subject
from fx_pipeline.reading.grammar.text.rules import Pattern, compose, drop
from fx_pipeline.reading.grammar.text.tokens import Tokens, tag_set, tags_of


class Kind(NamedTuple):
    """A remark of this shape is an aside unless it holds a barred tag.

    NAMES and VALUES stand for the clause's own words (see subjects.py). FIRST is barred where the remark
    makes sense only after another aside, and UNDISCLAIMED where it must say that it has no effect.
    """

    shape: Pattern
    barred: frozenset[str]


def _kind(shape: str, barred: str) -> Kind:
    return Kind(Pattern(shape), tag_set(barred))


_OVERRIDES = "DESPITE PREVAIL INSTEAD REPLACE BACKREF AMENDMENT "
_VARIES = _OVERRIDES + "RATHER TERMS REF CHANGE REVOKED SUBJECTTO SUSPENDED DIFFERENT "
_LINES = "TXN KIND PAYMENT CUR "
_FIGURES = "FIG TIME CUR AMBIGUOUS DATE MODE NIL BLANK "
_PROVISOS = "BAN IF UNLESS EXCEPT ONLY MAY "
_OPENING = "^ (?! THAT|IT|THOSE) [^TXN KIND PAYMENT CUR]*"
_NOT_THE_TERM = (
    "[^FIG NIL NO MODE ROUND UP DOWN DROP THAT IT CUR SETTLE PAY CAPTURE BD DAY TXN KIND PAYMENT]*"
)
_NO_PRICE = "(?! .* (TXN|KIND|PAYMENT|CUR) (APPLY|COLON) (FIG|NIL))"
# "The markup is indicative only" unsettles the term, where "the rate at checkout is indicative" does not.
_NOT_OF_THE_TERM = "(?! THAT|IT|(MARKUP|CHARGE|FIGURE|RATE|REFRATE|ROUND)+ BE ONLY? INDICATIVE ONLY? $)"
_PAST = "(FORMERLY|FORMER|OTHERS)"

_OTHER_TOPICS = (
    _kind(f"{_OPENING} TOPIC (?! TXN|KIND|PAYMENT)", _VARIES + "NAMES VALUES ROLL"),
    _kind(
        f"{_OPENING} TOPIC (?! TXN|KIND|PAYMENT)",
        _VARIES + "NAMES FIG NIL SCALE ROLL FRACTION TAKE ALSO CAPTURE TXN KIND PAYMENT",
    ),
    _kind("^ [^FIG THAT IT]* RESERVE", _VARIES + "NAMES NIL"),
    _kind("^ (RATE|CONVERT|MARKUP) TOPIC", _VARIES + "APPLY CAPTURE FIG NIL CUR"),
    _kind("REPORTS", _VARIES + _PROVISOS + "FIG NIL NO WITHOUT TIME OTHER ANOTHER FURTHER"),
    _kind(f"^ ({_NOT_THE_TERM}|(ALL|TXN|KIND|PAYMENT)+ APPLY) (OTHERFEE|FEE) {_NO_PRICE}", _VARIES + "NAMES"),
    _kind("^ [^THAT IT]* FIG (FOR|ON)? OTHERFEE", _VARIES + "NAMES ADD PLUS ALSO FURTHER"),
    _kind("^ (?! THAT|IT|(CHARGE|FEE) BE) (?= .* (CHARGE|FEE|OTHERFEE)) .* SEPARATE", _VARIES + "NAMES"),
    _kind("^ (?! THAT|IT|CHARGE) .* SEPARATE", _VARIES + _LINES + "NAMES"),
    _kind("CUTOFF [^RATE CONVERT CAPTURE]* TOPIC BE SEPARATE $", _VARIES),
    _kind(
        "^ [^FIG]* OTHERFEE [^TXN KIND]* FIG [^COMMA]* (GT|PLUS) [^COMMA]* (RATE|REFRATE)",
        _VARIES + "MARKUP CONVERT",
    ),
    _kind("^ (TERMS|ACQUIRER|MERCHANT) WAS CONSENT", _OVERRIDES + "NAMES VALUES"),
    _kind(
        "^ [^BD DAY AFTER BEFORE COLON]* SETTLE [^DAY COLON] [^COLON]*? (BD|DAY|TIME)",
        _VARIES + "NAMES CUR FIG ROUND MODE SHEET APPLY NOT",
    ),
    _kind(
        "^ (ACQUIRER|PUBLISH|ALL|NOW)* SHEET",
        _VARIES
        + _LINES
        + "APPLY CAPTURE SETTLE FIG CUTOFF MARKUP ROUND ECB PERIODIC NEXT PREVIOUS PRECEDING",
    ),
    _kind(
        "^ [^RATE CONVERT]* (TIME|CUTOFF) [^RATE CONVERT]* (SETTLE|TOPIC)",
        _VARIES + "UNDISCLAIMED RATE CONVERT",
    ),
    _kind(
        "^ [^RATE CONVERT]* CUTOFF [^RATE CONVERT]* ((SETTLE|TOPIC) ONLY|ONLY (TO|FOR)? (SETTLE|TOPIC))",
        _VARIES + "RATE CONVERT",
    ),
    _kind("^ (RATE|REFRATE) BE PUBLISH (TO|ON) MERCHANT? TOPIC", _VARIES + _LINES + "APPLY CAPTURE SETTLE"),
    _kind(
        "^ (RATE|REFRATE) BE? (SO|INDICATIVE|TO|BE|IN|APPLY|UNROUNDED)* (NUM|ORD) DECIMALS (AND BE NOT ROUND)? $",
        "",
    ),
)

_NOT_BINDING = (
    _kind("^ (WAS|EXTERNAL|IF [^KIND CUR COMMA]* WAS) .* WOULD", _OVERRIDES),
    _kind(
        f"^ {_NOT_OF_THE_TERM} [^TXN KIND CUR]* INDICATIVE", _OVERRIDES + "IF UNLESS EXCEPT APPLY FIG KIND"
    ),
    _kind(
        f"^ {_NOT_OF_THE_TERM} (TOPIC|RATE|REFRATE) .* INDICATIVE", _OVERRIDES + "IF UNLESS EXCEPT APPLY FIG"
    ),
    _kind(
        "^ (RATE|TOPIC) [^BE]* (TOPIC|INDICATIVE) [^BE]* BE (ONLY)? INDICATIVE",
        _OVERRIDES + "IF UNLESS EXCEPT FIG",
    ),
    _kind("^ .? EXAMPLE", _OVERRIDES),
    _kind("NUM .* COMMA EXAMPLE COMMA .* NUM", _OVERRIDES + "GT GE LT LE OR_MORE"),
    _kind("^ (THAT|IT) .* EXAMPLE", _OVERRIDES + "FIG"),
    _kind("^ (SO|THATIS) .* (WEEKDAY|CLOSED) .* WEEKDAY", _OVERRIDES + "EXCEPT UNLESS"),
    _kind("WEEKDAY .* SO .* WEEKDAY", _OVERRIDES + "EXCEPT UNLESS"),
    _kind("^ (RATE|REFRATE) .* DECIMALS .* TOPIC", _OVERRIDES + "APPLY CONVERT FIG"),
    _kind("^ (MERCHANT|ACQUIRER) APPLY RISK", _OVERRIDES + _FIGURES + _PROVISOS + "BD DAY MARKUP ROUND"),
    _kind("^ RIVALS", _OVERRIDES + "MERCHANT"),
)

_HISTORY = (
    _kind("^ [^SEMI]* REQUEST .* (WAS|BE) BUT? (REFUSED|REVOKED) $", _PROVISOS + "NOT"),
    _kind(
        f"^ (?! FORMER MARKUP (ON|FOR|IN) (KIND|CUR)) .* ({_PAST} .* REVOKED|REVOKED .* {_PAST})",
        _PROVISOS + "CONTINUES NOT DATE BACKREF UPTO REPLACE",
    ),
    _kind("(EXTERNAL .* REVOKED|REVOKED .* EXTERNAL)", _PROVISOS + "CONTINUES NOT DATE BACKREF UPTO BY"),
    _kind("(FORMERLY|FORMER .* WAS|WAS .* FORMER)", _PROVISOS + _OVERRIDES + "CONTINUES NOW DATE BE PRESENT"),
    _kind(
        "^ (TERMS|THAT|IT|MARKUP)* (REPLACE|PREVAIL|REVOKED) .* (FORMER|FORMERLY)",
        _PROVISOS + "CONTINUES DATE BE KIND",
    ),
    _kind("^ (DAY|DATE) [^CAPTURE SETTLE]* (AMENDMENT|TERMS|NOTICE) .* IRRELEVANT", _PROVISOS),
    _kind("^ FORMER+ $", ""),
    _kind("^ FORMERLY (FIG|NUM|TIME)", _PROVISOS + "CONTINUES NOW DATE BE KIND CUR PRESENT"),
    _kind("^ FORMER TERMS? APPLY", _PROVISOS + _OVERRIDES + "CONTINUES NOW DATE BE PRESENT"),
    _kind("^ TERMS REPLACE (ONE|FORMER|TERMS) .* WAS", _PROVISOS + "CONTINUES NOW DATE BE"),
    _kind("OTHERS (NOT APPLY|BE NOT APPLY) $", _PROVISOS + "KIND"),
    _kind("OTHERS .* (NOEFFECT|IRRELEVANT)", _PROVISOS),
)

# A promise of notice changes nothing today. A right to vary does, so "may" is barred unless consent is needed.
_UNSETTLING = _FIGURES + "KIND DISCRETION SUBJECTTO QUALIFIER EXTERNAL "
_FUTURE_CHANGES = (
    _kind(
        "^ (?! (ACQUIRER|MARKUP BE?) (CHANGE|RAISE)) .* ((CHANGE|RAISE) .* (NOTICE|CONSENT)|(NOTICE|CONSENT) .* (CHANGE|RAISE))",
        _UNSETTLING + "MAY WITHOUT WAS NO",
    ),
    _kind(
        "^ [^WITHOUT]* (NOT|NO) .* (CHANGE|RAISE) .* (WITHOUT|EXCEPT|UNLESS) .* (NOTICE|CONSENT)", _UNSETTLING
    ),
    _kind("((CHANGE|RAISE|REPLACE) .* ONLY|ONLY .* (CHANGE|RAISE|REPLACE)) .* CONSENT", _UNSETTLING),
    _kind("^ NOTICE (IT|THAT)? (CHANGE|RAISE|CUT) WAS", "FIG CUR KIND NOT MAY"),
    _kind(f"{_OPENING} NOTICE", _VARIES + "NAMES VALUES RAISE CUT"),
)

_FOLLOW_ONS = (
    _kind(
        "^ (THAT|IT|NEITHER|BOTH) (?! (NOT|ONLY) APPLY|APPLY ONLY)", _VARIES + _LINES + "FIRST NAMES VALUES"
    ),
    _kind("^ (THAT|IT) NOT (BE|APPLY|TO|FOR)+ CONVERT (AMOUNT|TXN)* $", "FIRST"),
    _kind("^ (THAT|IT) (BE|NOT|NO|CLOCK|CUTOFF)* (IRRELEVANT|SEPARATE)", _VARIES + _LINES + "FIRST"),
    _kind("^ NEITHER (CLOCK|THAT|IT)* BE CUTOFF", _VARIES + "FIRST TIME"),
    _kind("^ (THAT|IT) (CLOCK)? BE NOT CUTOFF", _VARIES + "FIRST TIME"),
    _kind("^ .? (THAT|IT) CUTOFF $", "FIRST"),
    _kind("^ (THAT|IT) CUTOFF [^RATE CONVERT]* (SETTLE|TOPIC)", _VARIES + _LINES + "FIRST RATE CONVERT"),
    _kind(
        "REVOKED",
        _PROVISOS + _FIGURES + "FIRST KIND NOT UNKNOWN QUALIFIER BACKREF UPTO CONTINUES SETTLE CAPTURE BD",
    ),
)

_KINDS = (*_OTHER_TOPICS, *_NOT_BINDING, *_HISTORY, *_FUTURE_CHANGES, *_FOLLOW_ONS)

SIGNS = tag_set(
    "TOPIC RESERVE REPORTS OTHERFEE FEE SEPARATE SETTLE SHEET PUBLISH DECIMALS INDICATIVE EXAMPLE WEEKDAY "
    "RIVALS FORMERLY FORMER OTHERS REVOKED NOTICE CONSENT NOEFFECT RISK NOTHING REFUSED WOULD REPLACE IRRELEVANT"
)
"""A first aside holds at least one of these, so most sentences need no closer look."""

_DISCLAIMERS = (
    drop("NOEFFECT [^SEMI BUT EXCEPT UNLESS]*"),
    drop(
        "(NOTHING|NO|NEITHER) [^SEMI BUT COMMA TERMS FIG]* (CHANGE|REPLACE|PREVAIL) (TERMS|REF|IT|OR|CHANGE|REPLACE)+"
    ),
    drop("(TERMS MAY?)? BE? NOT BE? (CHANGE|REPLACE|PREVAIL) [^SEMI BUT EXCEPT UNLESS WITHOUT]* $"),
    drop(
        "(BE NOT|NOT BE|(COMMA|AND) NOT|RATHER) (APPLY|ADD|CONVERT|TO|IN|FROM|DISCOUNT)* (MARKUP|RATE|CONVERT|ACCEPT|SETTLE)+ (CURRENCY)? $"
    ),
    drop("(?<= SEPARATE) FROM (MARKUP|RATE|CONVERT)"),
    drop("(ALSO|ADD) TO MARKUP (?= .* SEPARATE)"),
)
_PAST_FORMS = ("ed", "paid", "took", "got", "bore", "taken", "borne")


def without_disclaimers(tokens: Tokens) -> Tokens:
    """Leaves out what only denies an effect: "... and does not change the markup"."""
    return compose(tokens, _DISCLAIMERS)


def _traits(tokens: Tokens, subject: Subject) -> set[str]:
    tags = tags_of(tokens)
    if not tags.isdisjoint(subject.names):
        tags.add("NAMES")
    if not tags.isdisjoint(subject.values):
        tags.add("VALUES")
    if any(
        token.tag == "APPLY" and not token.text.endswith(_PAST_FORMS) and before.text.lower() != "used to"
        for before, token in pairwise(tokens)
    ):
        tags.add("PRESENT")
    return tags


def is_aside(tokens: Tokens, subject: Subject, *, follows_aside: bool = False) -> bool:
    if not follows_aside and SIGNS.isdisjoint(tags_of(tokens)):
        return False
    said = without_disclaimers(tokens)
    if not said:
        return follows_aside or not tags_of(tokens).isdisjoint(("TOPIC", "TERMS"))
    traits = _traits(said, subject) | (set() if follows_aside else {"FIRST"})
    if len(said) == len(tokens):
        traits.add("UNDISCLAIMED")
    return any(kind.barred.isdisjoint(traits) and kind.shape.found_in(said) for kind in _KINDS)


def carries_on(tokens: Tokens, subject: Subject) -> bool:
    """Whether the rest of a sentence on another topic stays off this clause's subject."""
    return _traits(without_disclaimers(tokens), subject).isdisjoint(
        tag_set(_VARIES + _LINES + "NAMES VALUES")
    )
