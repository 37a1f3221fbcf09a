"""Composes C.2's phrases: a day counted from capture or settlement, and conditions on the time and day."""

from decimal import Decimal
from typing import NamedTuple

from fx_pipeline.reading.grammar.conditions import ALWAYS, When, compared, one_of
from fx_pipeline.reading.grammar.shared_phrases import NEGATED_COMPARISONS, SALES_AND_REFUNDS
from fx_pipeline.reading.grammar.text.rules import Rule, drop
from fx_pipeline.reading.grammar.text.spans import clock

CLOSED_DAYS = ("saturday", "sunday", "holiday")
EARLY, ON_TIME, LATE = -1, 0, 1
"""Where a capture stands against the cut-off."""

_OPEN = one_of("day", ("open",))
_CLOSED = one_of("day", CLOSED_DAYS)
_COMPARISONS = {"AFTER": "GT", "BEFORE": "LT", "FROM": "GE", "BY": "LE"}


class Day(NamedTuple):
    """So many Business Days from an anchor. With no anchor, from the day that the clause is speaking of."""

    anchor: str | None
    offset: int


def _timed(comparison: str) -> When:
    return compared("time", _COMPARISONS.get(comparison, comparison), ON_TIME)


def _counted(count: Decimal | int | None, sign: int, day: Day) -> Day | None:
    days = Decimal(1 if count is None else count)
    return Day(day.anchor, sign * int(days)) if day.offset == 0 and days == int(days) else None


def _after(count: Decimal | int | None, day: Day) -> Day | None:
    return _counted(count, 1, day)


def _before(count: Decimal | int | None, day: Day) -> Day | None:
    return _counted(count, -1, day)


def _about(day: Day, when: When) -> When | None:
    """Records whose day a condition tests, so that it can be held against the anchor."""
    return None if day.offset else when._replace(marks=when.marks | {("anchor", day.anchor)})


def _formula(sign: str, count: Decimal, day: Day) -> Day | None:
    return _counted(count, 1 if sign == "PLUS" else -1, day)


_FORMULA = "TEE {PLUS|MINUS|DASH} {NUM}"
_WHERE = "(COMMA|OPEN|SEMI)? IF? TEE (BE|COLON)"
_WHO = "(IT|TXN|PAYMENT|KIND|MERCHANT|ACQUIRER|WHICH|THAT|BE|WAS|ON|ONE)"

SOURCES = (
    Rule(
        "(?<= GE|GT|LE|LT|AFTER|BEFORE|FROM|BY|AT|UPTO) {NUM} (?! BD|DAY)",
        "TIME",
        lambda number: clock(number) if number.as_tuple().exponent == -2 else None,
    ),
    drop("(?<= RATE|PUBLISH) AT TIME (OPEN? ZONE CLOSE?)?"),
)

_TIMES = (
    Rule("(CUTOFF (AT|BE|COLON)? TIME|TIME CUTOFF|CUTOFF OPEN TIME CLOSE)", "TIME"),
    Rule("(CUTOFF|(THAT|IT) (CLOCK|TIME|CUTOFF))", "TIME"),
    *NEGATED_COMPARISONS,
    Rule("(?<= GE|LE|BEFORE|AFTER|FROM|BY|UPTO) THEN", "TIME"),
    Rule("(?<= GE|LE) (IT|THAT) (?! DAY|BD)", "TIME"),
    drop("(STRICTLY (?= AFTER|BEFORE)|(?<= AT) ALL CLOCK (?= AFTER|BEFORE|GE|LE|UPTO|FROM))"),
    Rule("(AT|FROM|GE)? TIME COMMA? OR_MORE", "COND", lambda: _timed("GE")),
    Rule("(AT|BY|UPTO)? TIME OR_LESS", "COND", lambda: _timed("LE")),
    Rule("(UPTO|BY|LE) TIME (OPEN|COMMA)? INCLUSIVE CLOSE?", "COND", lambda: _timed("LE")),
    Rule("(FROM|GE) TIME (OPEN|COMMA)? INCLUSIVE CLOSE?", "COND", lambda: _timed("GE")),
    Rule("{GE|LE|AFTER|BEFORE|FROM|BY} EXACTLY? TIME", "COND", _timed),
    Rule(
        "(AT EXACTLY TIME|AT TIME EXACTLY|EXACTLY (AT|ON) TIME|AT TIME)",
        "COND",
        lambda: one_of("time", (ON_TIME,)),
    ),
    Rule("(?<= CAPTURE) ALL? LATER", "COND", lambda: _timed("GT")),
    Rule("LATER (?= CAPTURE|TXN|PAYMENT)", "COND", lambda: _timed("GT")),
    Rule("(WHATEVER|AT ALL) CLOCK (CAPTURE|DAY)? (IT BE CAPTURE)?", "COVERS", lambda: {"time"}),
    Rule("CLOCK CAPTURE? (IRRELEVANT|NOEFFECT RATE?)", "COVERS", lambda: {"time"}),
    Rule("(BE? NO|WITHOUT) TIME APPLY?", "COVERS", lambda: {"time"}),
)

_DAYS_OF_THE_WEEK = (
    Rule(
        "{CLOSED} (COMMA|SLASH)? (AND|OR|COMMA|SLASH) (ON|AT|OTHER)* {CLOSED}",
        "CLOSED",
        lambda one, more: f"{one} {more}",
    ),
    Rule(
        "(ALL? DAY (THAT|WHICH) BE NOT BD|DAY EXCEPT BD|ALL OTHER DAY|OTHER DAY)",
        "CLOSED",
        lambda: " ".join(CLOSED_DAYS),
    ),
    Rule("CLOSED OPEN {CLOSED} CLOSE", "CLOSED"),
    Rule(
        "(CAPTURE ON BD (?! AFTER|BEFORE|FOLLOWING|PRECEDING)|(?<= COND) ON BD (?! AFTER|BEFORE|FOLLOWING|PRECEDING))",
        "COND",
        lambda: _OPEN,
    ),
    Rule("(?<= COND) AND (?= COND)", "AND_ALSO"),
    drop("CAPTURE (IT|TXN|PAYMENT)? (BE|WAS)? (?= COND|(ON|AT|GT) CLOSED)"),
    drop("START (?= NEXT|FOLLOWING)"),
)

_ANCHORS = (
    Rule("SETTLE (TXN|PAYMENT|IT)? TO MERCHANT", "SETTLE"),
    Rule(f"(DAY|BD) {_WHO}* CAPTURE (IT|TXN|PAYMENT)? ON?", "ANCHOR", lambda: Day("capture", 0)),
    Rule(f"(DAY|BD) {_WHO}* SETTLE (IT|TXN|PAYMENT)? ON?", "ANCHOR", lambda: Day("settlement", 0)),
    Rule("CAPTURE DAY", "ANCHOR", lambda: Day("capture", 0)),
    Rule("SETTLE DAY", "ANCHOR", lambda: Day("settlement", 0)),
    Rule("(DAY|BD)? AUTHORISE DAY?", "ANCHOR", lambda: Day("authorisation", 0)),
    Rule(
        f"(?<= AFTER|BEFORE|FOLLOWING|PRECEDING|FROM) {_WHO}* CAPTURE (IT|TXN|PAYMENT)?",
        "ANCHOR",
        lambda: Day("capture", 0),
    ),
    Rule(
        f"(?<= AFTER|BEFORE|FOLLOWING|PRECEDING|FROM) {_WHO}* SETTLE (IT|TXN|PAYMENT)?",
        "ANCHOR",
        lambda: Day("settlement", 0),
    ),
    Rule("CAPTURE (?= PLUS|MINUS|DASH)", "ANCHOR", lambda: Day("capture", 0)),
    Rule("SETTLE (?= PLUS|MINUS|DASH)", "ANCHOR", lambda: Day("settlement", 0)),
    Rule("(?<= AFTER|BEFORE|FOLLOWING|PRECEDING) (THAT|IT) (DAY|BD)?", "ANCHOR", lambda: Day(None, 0)),
    drop("(?<= AFTER|BEFORE|FOLLOWING|PRECEDING|FROM) (TXN|PAYMENT|IT) (?= ANCHOR)"),
    Rule("{ANCHOR} (BE|WAS)? (NOT (BE|ON)? (BD|ONE)|NO BD?)", "COND", lambda day: _about(day, _CLOSED)),
    Rule("{ANCHOR} (BE|ON)+ {CLOSED}", "COND", lambda day, days: _about(day, one_of("day", days.split()))),
    Rule("(?<= IF) {ANCHOR} BE BD", "COND", lambda day: _about(day, _OPEN)),
    Rule("((THAT|IT) DAY?|DAY) (BE|WAS)? NOT (BE|ON)? (BD|ONE)", "COND", lambda: _CLOSED),
    Rule("(?<= IF) (THAT|IT) DAY? BE BD", "COND", lambda: _OPEN),
    Rule("(?<= IF) NOT BD", "COND", lambda: _CLOSED),
    Rule("(((THAT|IT) DAY?|DAY) (BE|ON)+)? {CLOSED}", "COND", lambda days: one_of("day", days.split())),
)

_OFFSETS = (
    Rule("ROLL {NUM} BD EARLIER FROM {ANCHOR}", "VALUE", _before),
    Rule(
        "(?<! NUM|ORD) (PREVIOUS|PRECEDING)? BD (THAT|WHICH)? (BE)? (BEFORE|PRECEDING) {ANCHOR}",
        "VALUE",
        lambda day: _before(1, day),
    ),
    Rule(
        "(?<! NUM|ORD) (NEXT|FOLLOWING)? BD (THAT|WHICH)? (BE)? (AFTER|FOLLOWING|NEXT) {ANCHOR}",
        "VALUE",
        lambda day: _after(1, day),
    ),
    Rule(
        "((BD|DAY) (THAT|WHICH)? BE?)? {NUM|ORD} BD (BEFORE|PRECEDING|EARLIER FROM) {ANCHOR}",
        "VALUE",
        _before,
    ),
    Rule(
        "((BD|DAY) (THAT|WHICH)? BE?)? {NUM|ORD} BD (AFTER|FOLLOWING|NEXT|LATER FROM) {ANCHOR}",
        "VALUE",
        _after,
    ),
    Rule("ROLL? EARLIER {NUM} BD FROM {ANCHOR}", "VALUE", _before),
    Rule("ROLL LATER {NUM} BD FROM {ANCHOR}", "VALUE", _after),
    Rule("{ANCHOR} (MINUS|DASH) {NUM} BD", "VALUE", lambda day, count: _before(count, day)),
    Rule("{ANCHOR} PLUS {NUM} BD", "VALUE", lambda day, count: _after(count, day)),
    Rule(
        f"{_FORMULA} BD? {_WHERE} {{ANCHOR}} (AND|COMMA|SEMI)* DAY? (BE|ROLL|COMMA)* BD CLOSE?",
        "VALUE",
        _formula,
    ),
    Rule(f"{_FORMULA} BD {_WHERE} {{ANCHOR}} CLOSE?", "VALUE", _formula),
    Rule("{ANCHOR}", "VALUE"),
    Rule(
        "(ROLL LATER? TO)? ((NEXT|FOLLOWING|NEXT FOLLOWING) (BD|DAY)|ORD? BD (AFTER|FOLLOWING|LATER))",
        "VALUE",
        lambda: Day(None, 1),
    ),
    Rule(
        "(ROLL? EARLIER? TO)? ((PREVIOUS|PRECEDING) BD (BEFORE|EARLIER)?|BD (BEFORE|PRECEDING))",
        "VALUE",
        lambda: Day(None, -1),
    ),
    Rule("ROLL LATER", "VALUE", lambda: Day(None, 1)),
    Rule("ROLL? EARLIER", "VALUE", lambda: Day(None, -1)),
    drop("(COLON|SEMI|COMMA|AND) THAT BE DAY WHICH RATE"),
    Rule("((THAT|IT) SAME?|SAME) (BD|DAY)", "VALUE", lambda: Day(None, 0)),
)

_LINES = (
    *SALES_AND_REFUNDS,
    Rule("{KIND}", "HEAD", lambda kind: one_of("kind", (kind,))),
    Rule("(TXN|PAYMENT|ONE (?= COND))", "HEAD", lambda: ALWAYS),
    Rule("NEEDED", "COND", lambda: _CLOSED),
)

PHRASES = (*_TIMES, *_DAYS_OF_THE_WEEK, *_ANCHORS, *_OFFSETS, *_LINES)
