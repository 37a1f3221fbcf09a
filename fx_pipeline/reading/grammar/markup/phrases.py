"""Composes C.3's phrases: conditions on currency, kind, size and date, and figures or changes to one."""

from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from fx_pipeline.reading.grammar.conditions import ALWAYS, UNIT, When, compared, one_of
from fx_pipeline.reading.grammar.shared_phrases import CURRENCY_LISTS, NEGATED_COMPARISONS, SALES_AND_REFUNDS
from fx_pipeline.reading.grammar.text.rules import Rule, drop
from fx_pipeline.reading.grammar.text.spans import PerCent

_ZERO, _ONE = Decimal(0), Decimal(1)
# "Reduced by 0.5%" means percentage points and "reduced by 50%" means half. In between it could be either.
_POINTS_UP_TO, _SHARE_FROM = 250, 1000
_MOST_FACTOR = Decimal("1.1")
_LAST_CENT = Decimal("0.99")


class Change(NamedTuple):
    """A markup stated in terms of another: that figure times `scale`, plus `bps`."""

    scale: Decimal = _ONE
    bps: Decimal = _ZERO
    of_standard: bool = False
    of_sales: bool = False


class Limit(NamedTuple):
    """A ceiling or a floor. It is not the markup, but the markup must respect it."""

    comparison: str
    bps: Decimal

    def allows(self, markup: Decimal) -> bool:
        return markup <= self.bps if self.comparison == "LE" else markup >= self.bps


def _by(figure: Decimal, sign: int) -> Change | None:
    if isinstance(figure, PerCent) and figure > _POINTS_UP_TO:
        return Change(scale=1 + sign * figure / 10_000) if figure >= _SHARE_FROM and sign < 0 else None
    return Change(bps=sign * figure)


def _up(figure: Decimal) -> Change | None:
    return _by(figure, 1)


def _down(figure: Decimal) -> Change | None:
    return _by(figure, -1)


def _share(count: Decimal | str, part: str) -> str:
    return str(count * Decimal(part)) if isinstance(count, Decimal) else part


def _of_sales(scale: str, kind: str | None, named: When | None) -> Change | None:
    is_of_sales = kind == "sale" or (named is not None and named.marks == {("kind", "sale")})
    return Change(Decimal(scale), of_sales=True) if is_of_sales else None


def _size(comparison: str, amount: tuple[Decimal, str | None]) -> When:
    """A threshold written with a currency records it, since it must be the line's own."""
    edge, unit = amount
    if comparison in ("LE", "UPTO") and edge % 1 == _LAST_CENT:
        comparison, edge = "LT", edge + 1 - _LAST_CENT
    when = compared("size", "LE" if comparison == "UPTO" else comparison, edge)
    return when._replace(marks=when.marks | {(UNIT, unit)}) if unit else when


def _amount(number: Decimal, unit: str | tuple[str, ...] | None = None) -> tuple[Decimal, str | None] | None:
    # "1.500" is fifteen hundred on the continent.
    if number.as_tuple().exponent == -3 or (isinstance(unit, tuple) and len(unit) > 1):
        return None
    return number, unit[0] if isinstance(unit, tuple) else unit


def _dated(comparison: str, day: date) -> When:
    is_from = comparison in ("GE", "FROM", "GT", "AFTER")
    edge = (
        min(day, date.max - timedelta(1)) + timedelta(1)
        if comparison in ("GT", "AFTER", "LE", "UPTO")
        else day
    )
    return compared("date", "GE" if is_from else "LT", edge)


def _band(low: tuple[Decimal, str | None], comparison: str | None, high: tuple[Decimal, str | None]) -> When:
    return _size("GE", low).both(_size(comparison or "LE", high))


_NOUN = "(MARKUP|FIGURE|RATE)"

_TIDYING = (
    Rule("IN (?= CUR)", "PRESENTED"),
    drop("IN"),
    Rule("CHARGE", "MARKUP"),
    drop("(?<= REFRATE) BE? (RAISE|LOWER) BY (?= MARKUP? AT? FIG)"),
    drop("(?<= RATE) BE? (RAISE|LOWER) BY (?= MARKUP AT? FIG)"),
    Rule("IF COMMA AND ONLY IF COMMA", "IF"),
    Rule(
        "COMPOSED COLON? (NUM COMPONENT COLON?)? (UNKNOWN? (COMPONENT|MARKUP))? {FIG} (UNKNOWN? (COMPONENT|MARKUP))? COMMA? (AND|PLUS|ADD) (UNKNOWN? (COMPONENT|MARKUP))? {FIG} (UNKNOWN? (COMPONENT|MARKUP))?",
        "FIG",
        lambda one, other: one + other,
    ),
    Rule("((?<= CUR) HOLDER|INTO (?= CUR))", "UNKNOWN"),
    drop("HOLDER"),
    Rule("INTO", "CONVERT"),
    Rule("CONVERT MARKUP", "MARKUP"),
    Rule("{NUM|ONE} {PART} (?= THAT|IT|STANDARD|MARKUP|FIGURE)", "PART", _share),
    drop("((?<= APPLY RATE)|(?<= BE RATE)|(?<= TO RATE)) ON ALL? TOPIC"),
    drop("(?<= ACQUIRER) RAISE (?= REFRATE BY (MARKUP|FIG))"),
    Rule(
        "{KIND} (OPEN|COMMA) (BUT|AND)? NOT {KIND} (CLOSE|COMMA)",
        "KIND",
        lambda kind, other: kind if kind != other else None,
    ),
    Rule("(?<= CURRENCY) BUT (?= CUR)", "EXCEPT"),
    drop("(?<= RATE|REFRATE) BE? ADJUSTED (BY|FOR)? (?= MARKUP|FIG)"),
    drop("^ NUM (RATE|MARKUP|FIGURE)+ (APPLY|BE)? COLON"),
    drop("LARGER (?= (TXN|PAYMENT|KIND) (OPEN|COMMA|THATIS|IT|THOSE)* (GT|GE|LT|LE|UPTO|NUM))"),
    Rule("(?<= CAPTURE) LATER", "THEREAFTER"),
    Rule("(?<= CAPTURE) EARLIER", "UNTILTHEN"),
    Rule("FURTHER (?= BE FIG)", "MARKUP"),
    Rule(
        f"^ (IT|THAT|SAME)+ {_NOUN}? (ALSO APPLY|APPLY (?= .* ALSO $)|APPLY (?= ALSO|ALIKE)) (?= .* KIND) (?! .* (FIG|NOT|COMMA))",
        "VALUE",
        lambda: Change(of_sales=True),
    ),
    Rule("(MARKUP (WAS FIG|BE FIG MARKUP|(GT|GE|LT|LE) NUM)|(?<! STANDARD) MARKUP BE? MINUS FIG)", "UNKNOWN"),
    Rule("(?<= GT|GE|LT|LE|UPTO|AFTER) NUM (TXN|KIND|PAYMENT)", "UNKNOWN"),
    Rule("((?<= APPLY) RAISE (?= FIG)|(?<! MARKUP|IT|FIGURE|RATE) RAISE (?= BE FIG))", "MARKUP"),
    Rule(
        "(?<! STANDARD|THAT|IT) (REFRATE|RATE) BE? (LESS|MINUS|DISCOUNT|CUT|LOWER) BY? MARKUP? (?= FIG)",
        "DIRECTION",
    ),
    Rule("(?<= FIG) (LT|LESS|DISCOUNT) FROM? REFRATE", "DIRECTION"),
    Rule("(?<= DATE) COMMA INCLUSIVE COMMA", "INCLUSIVE"),
    Rule("OPEN BPS CLOSE COLON {NUM}", "FIG"),
    drop("^ MARKUP BE? (RAISE|CHANGE) $"),
    Rule("(?<= DATE) OPEN BY? CAPTURE COMMA INCLUSIVE CLOSE", "INCLUSIVE"),
    drop("(?<= DATE) OPEN BY? CAPTURE CLOSE"),
    Rule(
        "(NOT (ADD|APPLY) MERCHANT? ANYTHING|(ADD|APPLY) MERCHANT? NOTHING|NOTHING BE? (ADD|APPLY)) (FURTHER|ADD)?",
        "NIL",
    ),
    Rule("ANYTHING", "TXN"),
    Rule("(?<= BE) NOT (NIL|WITHOUT MARKUP) COMMA? BUT", "APPLY"),
    drop("(COMMA AND|SEMI) (KIND|TXN) BE UNSIGNED $"),
    Rule("(NEITHER (NIL|WITHOUT IT?) NOR APPLY MORE|NOT (NIL|WITHOUT IT?) (?= $))", "NODISTINCTION"),
    Rule("(?<= RATE|CONVERT) INCLUDING", "APPLY"),
    drop("(OPEN|COMMA) BY CAPTURE (CLOSE|COMMA)"),
    drop("FIGURE NUM (?= CURRENCY|OPEN|COLON)"),
    Rule(
        "(?<= REFRATE) TIMES {NUM}",
        "FIG",
        lambda factor: (factor - 1) * 10_000 if 1 <= factor < _MOST_FACTOR else None,
    ),
    drop("(OPEN (LOWER|CUT|RAISE) FROM FIG CLOSE|COMMA (LOWER|CUT|RAISE) FROM FIG (?= COMMA|$))"),
    Rule(
        "AND? INVARIANT (CURRENCY|SIZE|TXN|KIND|DAY|COMMA|OR|AND|BY)+ $",
        "COVERS",
        lambda: {"currency", "size", "kind"},
    ),
    drop("(COMMA UNSIGNED COMMA|OPEN UNSIGNED CLOSE|UNSIGNED)"),
    drop("STRICTLY (?= GT|LT|AFTER|BEFORE)"),
    drop("(?<= COMMA|OPEN) FORMERLY (AT|WAS)? FORMERLY? (FIG|NUM) (?= COMMA|CLOSE|$)"),
    drop("COMMA? WHICH (WAS FORMERLY|FORMERLY WAS) FIG COMMA?"),
    Rule("(RATHER|REPLACE) (FORMER|FORMERLY|STANDARD)? MARKUP? FIG MARKUP?", "INSTEAD"),
    Rule(f"RATHER STANDARD? {_NOUN}", "INSTEAD"),
    drop("(?<= FIG) COMMA? AND? NOT FIG (WAS? FORMER)?"),
    Rule("(RAISE|CUT|LOWER) FROM (FIG|NUM) TO", "INSTEAD"),
    Rule("DESPITE (ALL|TXN)? (OTHER|OTHERWISE)? (BACKREF|TERMS|REF|THAT|IT|GT)", "DESPITE"),
    Rule("(BY|LT)? AMENDMENT NUM? NOW?", "INSTEAD"),
    Rule("SUBJECTTO (TERMS|WORDING)? ITEM", "YIELDS"),
    Rule("(REFRATE|RATE) DASH (?= FIG)", "UNKNOWN"),
    *NEGATED_COMPARISONS,
)

_LIMITS = (
    Rule("(?<= FIG) COMMA? (NOR|OR|AND) GT (?= FIG|NUM)", "NORABOVE"),
    Rule("(?<! APPLY) (GE|FLOOR) MARKUP? BE? (AT|COLON)? {FIG}", "VALUE", lambda bps: Limit("GE", bps)),
    Rule(
        "(MAY? APPLY+ (MARKUP)? UPTO) {FIG} (?= COMMA? BUT [^FIG CUR KIND]* FIG)",
        "VALUE",
        lambda bps: Limit("LE", bps),
    ),
    Rule(
        "(?<= COMMA|AND) (NO|NOTHING) (NOW|CHANGE|RAISE|MAY|APPLY|IT|MARKUP|BE)+ GT {FIG|NUM} $",
        "VALUE",
        lambda bps: Limit("LE", bps),
    ),
    Rule("NORABOVE {FIG|NUM}", "VALUE", lambda bps: Limit("LE", bps)),
    Rule(
        "(MAY|SUBJECTTO)? (LE|CEILING) MARKUP? BE? (AT|TO|COLON)? {FIG}",
        "VALUE",
        lambda bps: Limit("LE", bps),
    ),
    Rule("MAY? NOT MARKUP BE? GT {FIG}", "VALUE", lambda bps: Limit("LE", bps)),
    Rule(
        "^ (NO|NOTHING) (NOW|CHANGE|RAISE|MAY|APPLY|IT|MARKUP|BE|TXN|EITHER|FIGURE|ALL|THOSE)+ GT {FIG}",
        "VALUE",
        lambda bps: Limit("LE", bps),
    ),
    Rule("{FIG} (CEILING)", "VALUE", lambda bps: Limit("LE", bps)),
)

_SIZES = (
    Rule("OWNCURRENCY OWNCURRENCY", "OWNCURRENCY"),
    # "In USD of 500 or more" names the currency, where "above USD 500" only measures the threshold.
    Rule("(?<! PRESENTED) {SIGN|CUR} {NUM}", "AMOUNT", lambda unit, number: _amount(number, unit)),
    Rule("{NUM} {CUR} (?! TXN|KIND|PAYMENT)", "AMOUNT", _amount),
    Rule("{NUM}", "AMOUNT", _amount),
    drop("OPEN? OWNCURRENCY CLOSE? (?! BE? CUR)"),
    drop("SIZE (?= (ALL? (TXN|KIND|PAYMENT))? (BE|FOR)* (AMOUNT|GE|GT|LE|LT|UPTO|BETWEEN|FROM))"),
    Rule(
        "BETWEEN {AMOUNT} AND {AMOUNT} (OPEN|COMMA)? BOTH? INCLUSIVE CLOSE?",
        "COND",
        lambda low, high: _band(low, None, high),
    ),
    Rule(
        "(FROM|GE)? {AMOUNT} (TO|DASH|UPTO) {AMOUNT} (OPEN|COMMA)? BOTH? INCLUSIVE CLOSE?",
        "COND",
        lambda low, high: _band(low, None, high),
    ),
    Rule("(?<! GT) (FROM|GE)? {AMOUNT} (TO|UPTO)? {LT|LE} {AMOUNT}", "COND", _band),
    Rule(
        "(?<! GT) (FROM|GE)? {AMOUNT} (TO|DASH|UPTO) {AMOUNT}",
        "COND",
        lambda low, high: _band(low, None, high),
    ),
    Rule("(FROM|GE)? {AMOUNT} (OR_MORE|PLUS)", "COND", lambda amount: _size("GE", amount)),
    Rule("{AMOUNT} OR_LESS", "COND", lambda amount: _size("LE", amount)),
    Rule("(FROM|GE) {AMOUNT} (INCLUSIVE|OPEN INCLUSIVE CLOSE)?", "COND", lambda amount: _size("GE", amount)),
    Rule(
        "(UPTO|TO|LE) {AMOUNT} (INCLUSIVE|OPEN INCLUSIVE CLOSE)", "COND", lambda amount: _size("LE", amount)
    ),
    Rule("{GE|GT|LE|LT|UPTO} {AMOUNT}", "COND", _size),
)

_DATES = (
    Rule(
        "(?<! DATE) TO {DATE} (OPEN INCLUSIVE CLOSE|COMMA? INCLUSIVE)", "COND", lambda day: _dated("LE", day)
    ),
    Rule(
        "(FROM|GE|BETWEEN) {DATE} (AND|TO|UPTO|LE) {DATE} (OPEN|COMMA)? BOTH? DAY? INCLUSIVE CLOSE?",
        "COND",
        lambda first, last: _dated("GE", first).both(_dated("LE", last)),
    ),
    Rule("(FROM|GE|ON)? {DATE} OR_MORE", "COND", lambda day: _dated("GE", day)),
    Rule("ON? {DATE} OR_LESS", "COND", lambda day: _dated("LE", day)),
    Rule("{FROM|GE|LE|UPTO} {DATE} (OPEN|COMMA)? INCLUSIVE CLOSE?", "COND", _dated),
    Rule("{FROM|GE|GT|LE|LT|AFTER|BEFORE|UPTO} {DATE}", "COND", _dated),
)

_CURRENCIES_AND_KINDS = (
    *CURRENCY_LISTS,
    *SALES_AND_REFUNDS,
    Rule(
        "(WHATEVER|SAME FOR) (CURRENCY|PRESENTED CURRENCY) (OR|AND) SIZE",
        "COVERS",
        lambda: {"currency", "size"},
    ),
    Rule("WHATEVER SIZE (OR|AND) CURRENCY", "COVERS", lambda: {"currency", "size"}),
    Rule("WHATEVER PRESENTED? CURRENCY", "COVERS", lambda: {"currency"}),
    Rule("(WHATEVER LARGER? SIZE|BUT LARGER SIZE|ALL SIZE)", "COVERS", lambda: {"size"}),
    Rule("WHATEVER CAPTURE", "COVERS", lambda: {"date"}),
    Rule("WITHOUT FIGURE (?= COMMA|$)", "COVERS", lambda: {"currency", "size", "kind", "date"}),
    Rule(
        "(CURRENCY EXCEPT PRESENTED?|NOT (BE|PRESENTED)*) {CUR}",
        "COND",
        lambda codes: one_of("currency", codes).negated(),
    ),
    Rule(
        "(?<! FOR|ON|TO|PRESENTED|TXN|KIND) {CUR} " + _NOUN, "NAMED", lambda codes: one_of("currency", codes)
    ),
    Rule("(?<! FOR|ON|TO) {KIND} " + _NOUN, "NAMED", lambda kind: one_of("kind", (kind,))),
    Rule(
        "AND (?= (WHICH|THAT|IT)? (BE|PRESENTED|CAPTURE|WAS) (PRESENTED|CAPTURE|ALSO)? (CUR|KIND|COND))",
        "MEET",
    ),
    Rule("(?<= COND) BUT (?= COND)", "MEET"),
    Rule("AND (?= (FOR|ON|TO|IF) ALL? (CUR|KIND|COND|TXN))", "OR"),
    Rule(f"{{PART|SCALE}} ({_NOUN} (FOR|ON|APPLY|TO)+ {{KIND}}|{{NAMED}})", "VALUE", _of_sales),
    Rule(f"(?<= APPLY) SAME {_NOUN} (FOR|ON)? {{KIND}}", "VALUE", lambda kind: _of_sales("1", kind, None)),
    Rule("{CUR}", "COND", lambda codes: one_of("currency", codes)),
    Rule("{KIND}", "HEAD", lambda kind: one_of("kind", (kind,))),
    Rule("(TXN|PAYMENT)", "HEAD", lambda: ALWAYS),
)

_BASE = f"(STANDARD {_NOUN}|MARKUP|FIGURE|(THAT|IT) (?! RATE|REFRATE))"

_FIGURES = (
    drop("(?<= FIG) (ADD|GT|ON|TO)? (APPLY|BE)* (ADD|GT|ON|TO)* REFRATE"),
    drop(
        "(?<! STANDARD|THAT|IT|LOWER|SAME) (?<! CUR|KIND) (REFRATE|RATE) COMMA? (PLUS|ADD) (?= (ACQUIRER|STANDARD)? MARKUP? FIG)"
    ),
    Rule(f"(BOTH|ALL) (THAT|IT)? {_NOUN} (?= BE? (RAISE|CUT|VALUE))", "CUMULATIVE"),
    Rule("(RAISE|CUT|LOWER) (FROM FIG)? TO (?= FIG|NIL|PART|SCALE)", "INSTEAD"),
    Rule("(RAISE|PLUS|FURTHER) MARKUP? BY? FURTHER? {FIG} (ADD|ALSO)?", "VALUE", _up),
    Rule("LESS? (CUT|DISCOUNT|LESS|MINUS) BY? {FIG} LESS?", "VALUE", _down),
    Rule("{LOWER} BY {FIG}", "VALUE", lambda way, bps: _by(bps, -1 if way == "lower" else 1)),
    Rule(f"STANDARD {_NOUN} (ADD|PLUS) FURTHER? {{FIG}}", "VALUE", _up),
    Rule(f"{{FIG}} (MORE|FURTHER|(GT|ADD TO?) (?= {_BASE}))", "VALUE", _up),
    Rule(f"{{FIG}} (LESS|DISCOUNT|CUT|LT (?= {_BASE}))", "VALUE", _down),
    Rule("{FIG} {LOWER} (?! MARKUP|RATE)", "VALUE", lambda bps, way: _by(bps, -1 if way == "lower" else 1)),
    Rule(f"{{PART|SCALE}} (?= {_BASE})", "VALUE", lambda scale: Change(scale=Decimal(scale))),
    Rule(
        "(CUT BY {PART}|{SCALE})",
        "VALUE",
        lambda part, scale: Change(scale=Decimal(scale) if scale else 1 - Decimal(part)),
    ),
    Rule(
        f"{{VALUE}} (TO|FROM|ON)? STANDARD {_NOUN}",
        "VALUE",
        lambda change: change._replace(of_standard=True) if isinstance(change, Change) else None,
    ),
    Rule(
        f"STANDARD {_NOUN} {{VALUE}}",
        "VALUE",
        lambda change: change._replace(of_standard=True) if isinstance(change, Change) else None,
    ),
    Rule("ADD {FIG}", "ADDED"),
    Rule("{FIG} ADD (?= COMMA|SEMI|FOR|IF|$)", "ADDED"),
    Rule("(NO|WITHOUT ALL?|NOT (BE|APPLY|ADD)* (TO)? ALL?) MARKUP", "VALUE", lambda: _ZERO),
    Rule("(?<! THAT|IT|STANDARD|LOWER|FIG) MARKUP BE? NOT (BE|APPLY|ADD)+", "VALUE", lambda: _ZERO),
    Rule(
        "(?<! THAT|IT|STANDARD|LOWER) MARKUP (BE|COLON|DASH)? (NO|NOTHING) (?= COMMA|SEMI|FOR|ON|$)",
        "VALUE",
        lambda: _ZERO,
    ),
    Rule("(?<= COLON|DASH|APPLY) (NO|NOTHING) (?= COMMA|SEMI|FOR|ON|$)", "VALUE", lambda: _ZERO),
    Rule(
        "(?<= BE|COLON|DASH|INSTEAD) {AMOUNT} (?= COMMA|SEMI|FOR|ON|$)",
        "VALUE",
        lambda amount: _ZERO if amount[0] == 0 else None,
    ),
    Rule("{AMOUNT} MARKUP", "VALUE", lambda amount: _ZERO if amount[0] == 0 else None),
    Rule("(?<= CONVERT) AT (REFRATE ONLY|UNMARKED REFRATE)", "VALUE", lambda: _ZERO),
    Rule("(?<= FIG) ADD (TO|ACQUIRER|STANDARD)* (MARKUP|FIGURE)", "UNKNOWN"),
    Rule("NIL", "VALUE", lambda: _ZERO),
    Rule("{FIG}", "VALUE", Decimal),
    Rule("{VALUE} OPEN {VALUE} CLOSE", "VALUE", lambda one, other: one if one == other else None),
)

PHRASES = (*_TIDYING, *_LIMITS, *_SIZES, *_DATES, *_CURRENCIES_AND_KINDS, *_FIGURES)
