"""Phrase rules that several clauses use."""

from fx_pipeline.reading.grammar.text.rules import Rule, drop

_OPPOSITE = {"GT": "LE", "LT": "GE", "AFTER": "LE", "BEFORE": "GE"}
_KINDS = "(KIND|PAYMENT|TXN)"
_SMALL = "(FOR|ON|TO|ALL|BE)*"


def _both_kinds(one: str, other: str) -> set[str] | None:
    return {"kind"} if one != other and "refund" in (one, other) else None


NEGATED_COMPARISONS = (
    Rule("MAY? (NOT|NO) BE? (GT|AFTER)", "LE"),
    Rule("MAY? (NOT|NO) BE? (LT|BEFORE)", "GE"),
)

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
    Rule("WHETHER (IT|TXN)? BE? {BOTHKINDS}", "COVERS"),
    Rule("{BOTHKINDS} (ALIKE|INCLUSIVE)", "COVERS"),
    Rule("(INCLUDING {KIND}|{KIND} INCLUSIVE)", "COVERS", lambda *_: {"kind"}),
    Rule("BOTHKINDS", "TXN"),
)
