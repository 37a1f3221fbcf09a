"""Phrase rules that several clauses use."""

from fx_pipeline.reading.grammar.text.rules import Rule, drop

_KINDS = "(KIND|PAYMENT|TXN)"
_SMALL = "(FOR|ON|TO|ALL|BE)*"


def _both_kinds(one: str, other: str) -> set[str] | None:
    return {"kind"} if one != other and "refund" in (one, other) else None


NEGATED_COMPARISONS = (
    Rule("MAY? (NOT|NO) BE? (GT|AFTER)", "LE"),
    Rule("MAY? (NOT|NO) BE? (LT|BEFORE)", "GE"),
)

SMALL_WORDS = (
    drop(
        "(BE|WAS|TO|FOR|ON|AT|BY|IN|ALL|ONE|SO|NOW|HOW|EITHER|APPLY|MERCHANT|ACQUIRER|PARTY|CUSTOMER|CURRENCY|CONVERT"
        "|RATE|REFRATE|SHEET|WORDING|TERMS)"
    ),
)
"""Dropped once a clause's phrases have taken what they need of them."""

CURRENCY_LISTS = (
    drop("ITEM (?= CUR)"),
    Rule(
        "{CUR} (COMMA|SLASH)? (AND|OR|COMMA|SLASH) (FOR|PRESENTED)? {CUR}",
        "CUR",
        lambda one, more: one + more,
    ),
)

SALES_AND_REFUNDS = (
    Rule("{KIND} OPEN {KIND} CLOSE", "KIND", lambda one, gloss: one if one == gloss else None),
    Rule("{KIND} (OR|AND|SLASH) {KIND}", "KIND", lambda one, other: one if one == other else None),
    Rule(
        f"(BOTH|EITHER)? {_SMALL} {{{_KINDS}}} (AND|OR|SLASH) {_SMALL} {{{_KINDS}}}", "BOTHKINDS", _both_kinds
    ),
    Rule("(WHETHER|BE IT) (IT|TXN)? BE? {BOTHKINDS}", "COVERS"),
    Rule("(?<= COMMA) (FOR|ON|TO)? {BOTHKINDS} (?= COMMA|CLOSE|SEMI|$)", "COVERS"),
    Rule(
        "(ALIKE|SAME|(?<= COMMA)) (FOR|TO|ON) {KIND|PAYMENT} (FOR|TO|ON) {KIND|PAYMENT}",
        "COVERS",
        _both_kinds,
    ),
    Rule("{BOTHKINDS} (ALIKE|INCLUSIVE)", "COVERS"),
    Rule("(INCLUDING {KIND}|{KIND} INCLUSIVE)", "COVERS", lambda *_: {"kind"}),
    Rule("^ SAME (BE|APPLY|FOR|TO|ON|ROUND)* {KIND} $", "COVERS", lambda _: {"kind"}),
    Rule(
        "^ {KIND} (BE|APPLY|DEEM|ROUND|CONVERT)* (ALIKE|SAME) (KIND|PAYMENT)? $", "COVERS", lambda _: {"kind"}
    ),
    Rule("(NODISTINCTION {BOTHKINDS}|{BOTHKINDS} BE? NODISTINCTION)", "COVERS", lambda *_: {"kind"}),
    Rule("^ {KIND} BE? NODISTINCTION (FROM KIND)? $", "COVERS", lambda _: {"kind"}),
    Rule("(?<= CURRENCY|TXN) COMMA? AND ALSO (FOR|ON|TO) KIND $", "COVERS", lambda: {"kind"}),
    Rule("BOTHKINDS", "TXN"),
)
