"""Composes the days of C.2: capture or settlement, and so many Business Days from either."""

from decimal import Decimal
from functools import partial
from typing import NamedTuple

from fx_pipeline.reading.grammar.text.rules import Rule, drop, refuse


class Day(NamedTuple):
    """So many Business Days from an anchor. With no anchor, from the day that the clause is speaking of."""

    anchor: str | None
    offset: int
    rolls_back: bool = False


def _counted(sign: int, *captures: Day | Decimal | int | str) -> Day | None:
    """Takes an anchor and a count in either order. With no count, it is one day."""
    day = next(each for each in captures if isinstance(each, Day))
    count = Decimal(next((each for each in captures if not isinstance(each, Day)), 1))
    return Day(day.anchor, sign * int(count)) if day.offset == 0 and count == int(count) else None


_after, _before = partial(_counted, 1), partial(_counted, -1)


def _signed(day: Day, sign: str, count: Decimal) -> Day | None:
    return _after(day, count) if sign == "PLUS" else _before(day, count)


def _anchor(event: str) -> Day:
    return Day({"CAPTURE": "capture", "SETTLE": "settlement"}.get(event, event), 0)


_EVENT = "{CAPTURE|SETTLE|EVENT}"
_WHO = "(IT|TXN|PAYMENT|KIND|MERCHANT|ACQUIRER|WHICH|THAT|BE|WAS|ON|ONE|ALL)*"
_WHAT = (
    "((FOR|THAT|ALL)? (IT|TXN|PAYMENT|KIND (?! AND|OR)))? (TO MERCHANT|FOR MERCHANT|BY MERCHANT|BY ACQUIRER)?"
)
_FROM = "(?<= AFTER|BEFORE|FOLLOWING|PRECEDING|FROM)"
_RESTATED = "((BD|DAY) (THAT|WHICH)? BE?)?"

ANCHORS = (
    Rule(
        f"(IF|AT|ON) {_WHO} {_EVENT} {_WHAT} (COMMA|COLON|DASH) (ACQUIRER|MERCHANT|APPLY|AT|RATE|CONVERT|IT)* THAT DAY",
        "ANCHOR",
        _anchor,
    ),
    Rule(
        "(^ DAY (THAT|WHICH|FOR)* APPLY? (RATE|CONVERT) (?= BE|COLON)|(?<= BE) DAY (WHICH|THAT) APPLY? RATE)",
        "RATEDAY",
    ),
    Rule(f"(DAY IF?|BD) {_WHO} {_EVENT} (?! DAY) {_WHAT} (BE|WAS)? (ON (?! CLOSED|BD))?", "ANCHOR", _anchor),
    Rule(f"DAY FOR {_EVENT} (?! COND|DAY)", "ANCHOR", _anchor),
    Rule(f"{_EVENT} (DAY|BD (?! AFTER|BEFORE))", "ANCHOR", _anchor),
    Rule(f"{_FROM} (THAT|ONE|IT) (WHICH|ON)? {_WHO} {_EVENT} {_WHAT} ON?", "ANCHOR", _anchor),
    Rule(f"{_FROM} {_WHO} {_EVENT} {_WHAT}", "ANCHOR", _anchor),
    Rule(f"{_EVENT} (?= (PLUS|MINUS|DASH) (NUM|ONE))", "ANCHOR", _anchor),
    Rule(f"(?<= RATEDAY) (COLON|BE|DASH) {_EVENT}", "ANCHOR", _anchor),
    Rule(f"(?<= RATE) (AT|ON) {_EVENT} (?! COND|DAY)", "ANCHOR", _anchor),
    Rule("EVENT", "ANCHOR", lambda: Day("other", 0)),
    Rule(f"{_FROM} (THAT|IT) (DAY|BD)? (?! ANCHOR|TXN|PAYMENT|KIND)", "ANCHOR", lambda: Day(None, 0)),
    drop(f"{_FROM} (THAT|IT|ALL|TXN|PAYMENT)+ (?= ANCHOR)"),
)

OFFSETS = (
    # "The rates of the five Business Days before" is a period, and no one day.
    Rule(
        "{RATE} (FOR|ON|GT|FROM)? PREVIOUS? NUM BD",
        "UNKNOWN",
        lambda number: "period" if number == "several" else None,
    ),
    refuse("(ALL|ONE NUM) BD (BEFORE|AFTER|FOLLOWING|PRECEDING)"),
    refuse("^ ACQUIRER PUBLISH? RATEDAY $"),
    Rule("{ANCHOR} {PLUS|MINUS|DASH} {NUM} BD", "VALUE", _signed),
    Rule("{ANCHOR} {PLUS|MINUS|DASH} {NUM} (?= [^SEMI]* INBD)", "VALUE", _signed),
    Rule("{ANCHOR} {PLUS|MINUS|DASH} {NUM} (COMMA|SEMI|OPEN|CLOSE)* BD CLOSE?", "VALUE", _signed),
    Rule("(PREVIOUS|PRECEDING) BD RATE? COMMA? ROLL? FROM {ANCHOR}", "VALUE", _before),
    Rule("(NEXT|FOLLOWING) BD RATE? COMMA? ROLL? FROM {ANCHOR}", "VALUE", _after),
    Rule("{ANCHOR} PLUS {NUM} DAY?", "VALUE", lambda day, count: None if count else day),
    drop("INBD"),
    Rule("ROLL? EARLIER BY? {NUM} BD FROM {ANCHOR}", "VALUE", _before),
    Rule("ROLL? LATER BY? {NUM} BD FROM {ANCHOR}", "VALUE", _after),
    Rule("{ANCHOR} (COMMA|AND|THEN|ROLL)* EARLIER BY? {NUM} BD", "VALUE", _before),
    Rule("{ANCHOR} (COMMA|AND|THEN|ROLL)* LATER BY? {NUM} BD", "VALUE", _after),
    Rule("(BD|DAY) (THAT|WHICH)? (BEFORE|PRECEDING) {ANCHOR} BY {NUM} BD", "VALUE", _before),
    Rule("(BD|DAY) (THAT|WHICH)? (AFTER|FOLLOWING) {ANCHOR} BY {NUM} BD", "VALUE", _after),
    Rule(
        f"{_RESTATED} {{NUM|ORD}} PREVIOUS? BD (THAT|WHICH)? (BEFORE|PRECEDING|EARLIER FROM) {{ANCHOR}}",
        "VALUE",
        _before,
    ),
    Rule(
        f"{_RESTATED} {{NUM|ORD}} NEXT? BD (THAT|WHICH)? (AFTER|FOLLOWING|NEXT|LATER FROM) {{ANCHOR}}",
        "VALUE",
        _after,
    ),
    Rule("(PREVIOUS|PRECEDING)? BD (THAT|WHICH)? BE? (BEFORE|PRECEDING) {ANCHOR}", "VALUE", _before),
    Rule("(NEXT|FOLLOWING)? BD (THAT|WHICH)? BE? (AFTER|FOLLOWING|NEXT) {ANCHOR}", "VALUE", _after),
    Rule("({ORD}|NEXT)? BD GE {ANCHOR}", "VALUE", lambda count, day: day if int(count or 1) == 1 else None),
    Rule("PREVIOUS? BD LE {ANCHOR}", "VALUE", lambda day: day._replace(rolls_back=True)),
    Rule(
        "{ANCHOR} (COMMA|AND|THEN|APPLY|RATE|FROM|FOR)+ {NUM} BD (EARLIER|BEFORE (THAT|IT)? $)",
        "VALUE",
        _before,
    ),
    Rule("{ANCHOR} (COMMA|AND|THEN|APPLY|RATE|FROM|FOR)+ {NUM} BD LATER", "VALUE", _after),
    Rule("{ANCHOR}", "VALUE"),
    Rule(
        "{ORD} (?= (NEXT|FOLLOWING|PRECEDING)? BD)",
        "FIRSTOF",
        lambda count: True if int(count) == 1 else None,
    ),
    Rule(
        "FIRSTOF? ((NEXT|FOLLOWING)+ (BD|DAY|ONE) (AFTER|LATER)?|BD (THAT|WHICH)? (AFTER|FOLLOWING|LATER|NEXT))",
        "VALUE",
        lambda: Day(None, 1),
    ),
    Rule(
        "FIRSTOF? (ONE PREVIOUS|(PREVIOUS|PRECEDING|EARLIER)+ (BD|ONE) (BEFORE|EARLIER)?|BD (BEFORE|PRECEDING))",
        "VALUE",
        lambda: Day(None, -1),
    ),
    drop("(LATER|EARLIER) (?= (TO|AND|APPLY|RATE|THAT|FOR)* VALUE)"),
    Rule(
        "(ROLL LATER|(?<= COLON|DASH|APPLY) (FOLLOWING|NEXT) (?= CLOSE|COMMA|SEMI|$))",
        "VALUE",
        lambda: Day(None, 1),
    ),
    Rule(
        "(ROLL EARLIER|(?<= COLON|DASH|APPLY) (PRECEDING|PREVIOUS) (?= CLOSE|COMMA|SEMI|$))",
        "VALUE",
        lambda: Day(None, -1),
    ),
    drop("(COLON|SEMI|COMMA|AND|DASH)+ (THAT|IT) BE (DAY|ONE) WHICH? (?= RATE)"),
    drop("(?<= VALUE) COMMA? AND APPLY (RATE FOR? (THAT|IT)? DAY|(THAT|IT) DAY RATE)"),
    Rule("(((THAT|IT) SAME?|SAME) (BD|DAY)|SAMEDAY)", "VALUE", lambda: Day(None, 0)),
)
