"""Composes C.4's phrases: the direction of rounding, exact halves and the precision."""

from decimal import Decimal

from fx_pipeline.reading.grammar.conditions import ALWAYS, When, compared, one_of
from fx_pipeline.reading.grammar.shared_phrases import NEGATED_COMPARISONS, SALES_AND_REFUNDS, SMALL_WORDS
from fx_pipeline.reading.grammar.text.rules import Rule, drop, refuse

BELOW_HALF, HALF, ABOVE_HALF = -1, 0, 1
_TIE = one_of("fraction", (HALF,))
_FAVOURING = {"MERCHANT": "ceiling", "ACQUIRER": "floor"}
_OPPOSING = {"MERCHANT": "floor", "ACQUIRER": "ceiling"}
_UPWARD, _DOWNWARD = ("away", "ceiling"), ("toward", "floor")
_ON_A_SALE = {
    "up": (*_UPWARD, "higher"),
    "higher": _UPWARD,
    "down": (*_DOWNWARD, "lower"),
    "lower": _DOWNWARD,
}
_HALVES = (Decimal("0.5"), Decimal("0.005"))


def _explained(one: str, other: str) -> str | None:
    """ "Down, toward zero" is one direction said twice."""
    if one == other or other in _ON_A_SALE.get(one, ()):
        return other
    return one if one in _ON_A_SALE.get(other, ()) else None


def _if_two(count: Decimal | int | str) -> bool | None:
    return True if Decimal(count) == 2 else None


def _against_half(comparison: str) -> When:
    return compared("fraction", comparison, HALF)


def _digits(low: Decimal, high: Decimal) -> When | None:
    """A run of third decimals, such as 5 to 9."""
    return (
        _against_half("GE")
        if (low, high) == (5, 9)
        else _against_half("LT")
        if (low, high) in ((0, 4), (1, 4))
        else None
    )


_NOT_A_CONDITION = "COND KIND CUR AMBIGUOUS TOPIC REQUEST CONSENT NOTICE GT GE LT LE UNKNOWN NUM MAY QUALIFIER MODE FAVOUR DATE DISCRETION ONLY SIGNED HALF"

_PRECISION = (
    refuse("(?<= AMOUNT|TXN) WAS"),
    Rule("NOROUNDING (UPTO|BEFORE) [^COMMA SEMI MODE KIND CUR NUM UNKNOWN]*", "ROUND"),
    drop("(?<= COMMA|SEMI|AND|OPEN|UNIT|DECIMALS|DROP|MODE) NOROUNDING"),
    *NEGATED_COMPARISONS,
    Rule(
        "(TXN|ALL|DECIMALS|DIGIT)? (CONVERT|AMOUNT)* (GT|AFTER) {ORD|NUM} (DECIMALS|DIGIT)?",
        "FRACTION",
        _if_two,
    ),
    Rule("{NUM|ORD} DECIMALS", "UNIT", _if_two),
    Rule("SIGN? {NUM}", "UNIT", lambda step: True if step == Decimal("0.01") else None),
    Rule("(TXN|ALL|DECIMALS|DIGIT|FRACTION|AMOUNT)? (GT|AFTER|LT) (ONE|SETTLE|CURRENCY)* UNIT", "FRACTION"),
    Rule(
        "(?<! AT|TO|ON) {ORD} (AND NEXT)? (DECIMALS|DIGIT)+",
        "FRACTION",
        lambda place: True if int(place) == 3 else None,
    ),
    Rule("(WHATEVER|ALL)? (DECIMALS|DIGIT) (WHICH|THAT)? (AFTER|GT) LAST? UNIT", "FRACTION"),
    Rule("(NEXT|OTHER|FURTHER) (IT|DECIMALS|DIGIT)", "FRACTION"),
    Rule("(ALL|OTHER|FURTHER)+ (DECIMALS|DIGIT)", "FRACTION"),
    Rule("DIVISIBLE {NUM}", "MODE", lambda count: "even" if count == 2 else None),
    Rule("(BETWEEN|(?<= TIE) (FROM|TO)) {NUM} (NEXT|NEAREST)? (UNIT|AMOUNT)*", "FRACTION", _if_two),
    Rule("{NUM} (?= NEXT|NEAREST|(UNIT|AMOUNT)* BE TIE)", "BOTH", _if_two),
    refuse("(?<= NEAREST|NEXT|UP|DOWN) (NUM|PART) (?! OR_MORE|OR_LESS|BE|ROUND|UP|DOWN|MODE)"),
    drop("(AT|FROM|BY|APPLY|UNROUNDED) (UNROUNDED)? (RATE|REFRATE) (AND MARKUP)?"),
    drop("(AFTER|INCLUDING) (APPLY|ADD)? (RATE AND)? MARKUP (BE|WAS)? (APPLY|ADD)?"),
    Rule("UNROUNDED", "AMOUNT"),
    refuse("(RATE|REFRATE|MARKUP)"),
)

_HALF_WAY = (
    Rule("{NUM} (TO|DASH) {NUM}", "COND", _digits),
    Rule("{NUM} OR_LESS", "COND", lambda digit: _digits(Decimal(0), digit)),
    Rule("(?<! TO) SIGN? {NUM} UNIT?", "HALF", lambda number: True if number in _HALVES else None),
    Rule("(?<! TO) {NUM} (?! UNIT)", "HALF", lambda digit: True if digit == 5 else None),
    Rule("(?<! TO) ONE? {PART} ONE? (UNIT|AMOUNT)?", "HALF", lambda part: True if part == "0.5" else None),
    Rule("((FROM|GE)? EXACTLY? HALF OR_MORE|(?<! SIZE) FROM HALF)", "COND", lambda: _against_half("GE")),
    Rule("HALF OR_LESS", "COND", lambda: _against_half("LE")),
    Rule("{GE|GT|LE|LT} HALF", "COND", _against_half),
    Rule("(?<= COMMA|AND|SEMI|TXN) LT (THAT|IT)", "COND", lambda: _against_half("LT")),
    Rule(
        "(NEITHER BE NEAREST|BOTH (UNIT|AMOUNT)* BE TIE|EXACTLY? (HALF|TIE) (UNIT|AMOUNT)? EXACTLY?)",
        "COND",
        lambda: _TIE,
    ),
    drop("(FRACTION|FROM FRACTION) (?= BE? COND)"),
    drop("(?<= COND) (BETWEEN|FROM) (IT|UNIT|NEXT|BOTH|AMOUNT)+"),
    # Every rounding is on condition that there is something to round.
    drop(
        f"IF (?= [^COMMA]* (ROUND|FRACTION|UNIT|CONVERT|DECIMALS)|(THAT|IT)? COMMA) [^COMMA SEMI {_NOT_A_CONDITION} UP DOWN DROP]* COMMA"
    ),
    drop(f"IF [^COMMA SEMI {_NOT_A_CONDITION} UP DOWN DROP NEAREST MERCHANT ACQUIRER]* $"),
    drop("(WHICH|THAT) (BE|EXACTLY)* NOT (BE|EXACTLY|TO|ON|AT)* UNIT"),
    drop("^ (CONVERT|AMOUNT|BE)+ NOT (BE|EXACTLY|TO|ON|AT)* UNIT (?= COMMA (SO|AND)|COLON|SEMI|$)"),
    drop("(NOT|NO) (BE|EXACTLY|TO|ON|AT)* FRACTION UNIT? (?= COMMA|SEMI|COLON|$)"),
    drop("(?<= ROUND) (ONLY|ONE CLOCK)"),
)

_DIRECTIONS = (
    drop("COMMA WHICH FAVOUR (MERCHANT|ACQUIRER|ON|FOR|KIND|AND)+ $"),
    drop("(NOT ROUND? FAVOUR EITHER|FAVOUR NEITHER) (MERCHANT|ACQUIRER) (OR|NOR) (MERCHANT|ACQUIRER)"),
    drop(
        "(COMMA? (NOR|NEITHER|AND? NOT) ROUND? TO? FAVOUR (EITHER|ALL|ONE)? PARTY|FAVOUR (NEITHER|NO) PARTY)"
    ),
    drop("FAVOUR (?= [^MERCHANT ACQUIRER SEMI NOT]* FAVOUR TO (MERCHANT|ACQUIRER))"),
    drop("^ FAVOUR (?= ALL? FRACTION [^MERCHANT ACQUIRER SEMI NOT]* MODE $)"),
    Rule("{MERCHANT|ACQUIRER} BE? FAVOUR", "MODE", _FAVOURING.get),
    Rule("FAVOUR (TO|FOR)? {MERCHANT|ACQUIRER}", "MODE", _FAVOURING.get),
    Rule(
        "FAVOUR (ALL|FRACTION|UNIT|ON|CONVERT|ROUND|AMOUNT|FROM|BE)+ TO {MERCHANT|ACQUIRER}",
        "MODE",
        _FAVOURING.get,
    ),
    Rule("{MERCHANT|ACQUIRER} (APPLY FAVOUR|KEEP (?= ALL? (FRACTION|IT)))", "MODE", _FAVOURING.get),
    Rule(
        "{MERCHANT|ACQUIRER} (ROUND|ALL|CONVERT|AMOUNT|TXN|FRACTION|UNIT|TO)+ OWNFAVOUR",
        "MODE",
        _FAVOURING.get,
    ),
    Rule("KEEP BY {MERCHANT|ACQUIRER}", "MODE", _FAVOURING.get),
    Rule("AGAINST (TO|FOR)? {MERCHANT|ACQUIRER}", "MODE", _OPPOSING.get),
    Rule("{MERCHANT|ACQUIRER} AGAINST", "MODE", _OPPOSING.get),
    Rule(
        "(UP|GREATEST) (UNIT|AMOUNT|THAT|WHICH|BE)* LE (IT|THAT|EXACTLY|CONVERT|AMOUNT|ROUND)*",
        "MODE",
        lambda: "lower",
    ),
    Rule(
        "(DOWN|LEAST) (UNIT|AMOUNT|THAT|WHICH|BE)* GE (IT|THAT|EXACTLY|CONVERT|AMOUNT|ROUND)*",
        "MODE",
        lambda: "higher",
    ),
    Rule("(UP|(?<= UNIT) GT)", "MODE", lambda: "up"),
    Rule("(DOWN|(?<= UNIT) LT)", "MODE", lambda: "down"),
    Rule("ADD (ONE|UNIT)+", "MODE", lambda: "up"),
    Rule("DROP", "MODE", lambda: "toward"),
    Rule(
        "{MODE} (TO|AMOUNT|CONVERT|ROUND|SIZE)* NEAREST (?= UNIT)",
        "MODE",
        lambda mode: None if mode == "even" else mode,
    ),
    drop("NEAREST (?= UNIT? MODE (UNIT|AMOUNT|DIGIT))"),
    Rule("NEAREST", "MODE", lambda: "closest"),
    Rule("{METHOD}", "MODE"),
)

_PLAIN_WORDS = (
    *SALES_AND_REFUNDS,
    Rule("(?<= COMMA|AND) ALSO (FOR|ON|TO|IF)? KIND (?= COMMA|CLOSE|$)", "COVERS", lambda: {"kind"}),
    drop(
        "(OPEN|COMMA WHICH|COMMA|^) (KIND|BE|AND|COMMA|DEEM|AMOUNT|ROUND)* SIGNED (KIND|BE|AND|AMOUNT|SIGNED)* (CLOSE|COMMA|$)"
    ),
    Rule("{KIND}", "HEAD", lambda kind: one_of("kind", (kind,))),
    Rule("(TXN|PAYMENT)", "HEAD", lambda: ALWAYS),
    Rule("DESPITE (BACKREF|TERMS|REF|THAT|IT)", "DESPITE"),
    Rule("(ALL? OTHER|OTHERWISE)", "OTHERWISE"),
    drop(
        "((WITHOUT|RATHER|COMMA NOT|COMMA NO|AND NOT) ROUND IT? (?= COMMA|SEMI|CLOSE|$)|NOT BE? ROUND (?= COMMA? (BUT|COLON|SEMI)))"
    ),
    Rule("(?<= COMMA) SO", "THATIS"),
    *SMALL_WORDS,
    drop(
        "(ROUND|AMOUNT|SETTLE|UNIT|FRACTION|FROM|THAT|IT|ALSO|WHICH|WHICHEVER|NEXT|DIGIT|EXAMPLE|SAME|ALIKE|BOTH|EXACTLY|THEN)"
    ),
    Rule("(NOT|NEITHER|NOR|RATHER|NO|WITHOUT|REVOKED) {MODE}", "DENIED"),
    Rule("(?<= DENIED) OR {MODE}", "DENIED"),
    Rule("{MODE} (REVOKED|NOT) (?= COMMA|SEMI|COLON|AND|BUT|$)", "DENIED"),
    Rule("{MODE} (COMMA|OPEN|THATIS|COLON|DASH|AND)* {MODE} (CLOSE)?", "MODE", _explained),
    Rule("THATIS", "SEMI"),
    Rule("{MODE}", "VALUE"),
)

PHRASES = (*_PRECISION, *_HALF_WAY, *_DIRECTIONS, *_PLAIN_WORDS)
