"""Composes C.4's phrases: the direction of rounding, exact halves, the precision and worked examples."""

from decimal import Decimal

from fx_pipeline.reading.grammar.conditions import ALWAYS, one_of
from fx_pipeline.reading.grammar.shared_phrases import SALES_AND_REFUNDS
from fx_pipeline.reading.grammar.text.rules import Rule, drop

BELOW_HALF, HALF, ABOVE_HALF = "below half", "half", "above half"
_TIE = one_of("fraction", (HALF,))
_FAVOURING = {"MERCHANT": "ceiling", "ACQUIRER": "floor"}
_OPPOSING = {"MERCHANT": "floor", "ACQUIRER": "ceiling"}
_ON_A_SALE = {"up": ("away", "ceiling"), "down": ("toward", "floor")}


def _explained(vague: str, mode: str) -> str | None:
    """ "Down, toward zero" is one direction said twice."""
    return mode if mode == vague or mode in _ON_A_SALE.get(vague, ()) else None


def _example(
    minus: str | None, exact: Decimal, minus_too: str | None, result: Decimal
) -> tuple[Decimal, Decimal]:
    return -exact if minus else exact, -result if minus_too else result


_PRECISION = (
    Rule(
        "{MINUS}? SIGN? {NUM} BE? (BECOMES|ROUND (UP|DOWN)? TO?|TO|COLON) {MINUS}? SIGN? {NUM} (?! DECIMALS)",
        "SAMPLE",
        _example,
    ),
    Rule(
        "(DECIMALS|DIGIT) (GT|AFTER) {ORD|NUM} DECIMALS?",
        "FRACTION",
        lambda count: True if int(count) == 2 else None,
    ),
    Rule(
        "(TXN|ALL)? (GT|AFTER) {ORD|NUM} DECIMALS",
        "FRACTION",
        lambda count: True if int(count) == 2 else None,
    ),
    Rule(
        "DECIMALS (CONVERT|AMOUNT)* (GT|AFTER) {ORD|NUM}",
        "FRACTION",
        lambda count: True if int(count) == 2 else None,
    ),
    Rule("{NUM} DECIMALS", "UNIT", lambda count: True if count == 2 else None),
    Rule("{NUM}", "UNIT", lambda step: True if step == Decimal("0.01") else None),
    drop("BETWEEN NUM (UNIT|AMOUNT)?"),
    drop("(?<= MODE) NUM"),
    Rule("EXACTLY? (PART|TIE) (UNIT|AMOUNT)? EXACTLY?", "COND", lambda: _TIE),
    drop("FRACTION (?= COND)"),
    drop(
        "IF [^COMMA COND KIND CUR UNKNOWN NUM MAY QUALIFIER VALUE MODE UP DOWN FAVOUR GT LT GE LE DATE]* COMMA"
    ),
)

_DIRECTIONS = (
    drop("FAVOUR (?= [^MERCHANT ACQUIRER SEMI NOT]* FAVOUR TO (MERCHANT|ACQUIRER))"),
    Rule("{MERCHANT|ACQUIRER} FAVOUR", "MODE", _FAVOURING.get),
    Rule("FAVOUR (TO|FOR)? {MERCHANT|ACQUIRER}", "MODE", _FAVOURING.get),
    Rule("AGAINST (TO|FOR)? {MERCHANT|ACQUIRER}", "MODE", _OPPOSING.get),
    Rule("{MERCHANT|ACQUIRER} AGAINST", "MODE", _OPPOSING.get),
    Rule("UP", "MODE", lambda: "up"),
    Rule("DOWN", "MODE", lambda: "down"),
    Rule("DROP", "MODE", lambda: "toward"),
    drop("(?<= MODE) (TO|AMOUNT|CONVERT|ROUND)* NEAREST (?= UNIT)"),
    drop("NEAREST (?= MODE)"),
    Rule("NEAREST", "MODE", lambda: "closest"),
    Rule("{METHOD}", "MODE"),
)

_PLAIN_WORDS = (
    *SALES_AND_REFUNDS,
    drop("(OPEN|COMMA WHICH) KIND? BE SIGNED AMOUNT? (CLOSE|COMMA)"),
    Rule("{KIND}", "HEAD", lambda kind: one_of("kind", (kind,))),
    Rule("(TXN|PAYMENT)", "HEAD", lambda: ALWAYS),
    Rule("DESPITE (BACKREF|TERMS|REF|THAT|IT)", "DESPITE"),
    drop(
        "(ROUND|AMOUNT|CONVERT|SETTLE|UNIT|FRACTION|APPLY|BE|TO|FOR|ON|AT|BY|FROM|ALL|MERCHANT|ACQUIRER|CURRENCY|THAT|IT"
        "|ONE|NOW|ALSO|WHICH|NEXT|DIGIT|WHATEVER|SO|EXAMPLE|BECOMES|SAME|ALIKE)"
    ),
    Rule("(NOT|NEITHER|NOR|RATHER|NO) {MODE}", "DENIED"),
    Rule("{MODE} (COMMA|OPEN|THATIS|COLON)* {MODE}", "MODE", _explained),
    drop("THATIS"),
    Rule("{MODE}", "VALUE"),
)

PHRASES = (*_PRECISION, *_DIRECTIONS, *_PLAIN_WORDS)
