"""Composes C.1's phrases: lists of currencies, and the verbs that accept, refuse or settle them."""

from fx_pipeline.reading.grammar.shared_phrases import CURRENCY_LISTS, SALES_AND_REFUNDS
from fx_pipeline.reading.grammar.text.rules import Rule, drop

_VERB = "(ACCEPT|SUPPORT|TAKE)"
_CHAFF = "(BE|WAS|MAY|TXN|FOR|TO|BY|ON|MERCHANT|ACQUIRER|APPLY|ALL|CURRENCY|WHICH|THAT|IT|CONVERT|ACCEPT|TAKE|SUPPORT)"

_LISTS = (
    drop("OPEN (ALL|AND)? ACCEPT CURRENCY? CLOSE"),
    drop("SEMI (?= AND? ITEM CUR)"),
    *CURRENCY_LISTS,
    Rule("{CUR} SEMI? AND? {CUR}", "CUR", lambda one, more: one + more),
    Rule("{CUR} SEMI AND? {CUR} (?= SEMI|$)", "CUR", lambda one, more: one + more),
    *SALES_AND_REFUNDS,
    drop("COVERS"),
    Rule("(PAYMENT|{KIND})", "TXN", lambda kind: None if kind == "refund" else "TXN"),
    drop("(NUM|ONE) (?= ACCEPT? CURRENCY)"),
)

_VERBS = (
    Rule("WHATEVER CURRENCY? (IT|CUSTOMER|MERCHANT|TXN)? (BE|WAS)? (PAY|ACCEPT|TAKE) CURRENCY?", "COMMA"),
    Rule("WHATEVER (CURRENCY TXN?|TXN CURRENCY)", "COMMA"),
    Rule("CUSTOMER (MAY|ALSO|ONLY)* PAY MERCHANT?", "ACCEPT"),
    Rule("(?<! NOT) PAY", "SETTLE"),
    Rule("SETTLE NOT ACCEPT CURRENCY BUT", "SETTLE"),
    drop("(?<= CUR) COMMA? (AND? NOT|RATHER) ACCEPT CURRENCY"),
    Rule(f"(NO TXN|NOT) {_CHAFF}* EXCEPT (?= CUR)", "ACCEPT"),
    drop(
        f"(?<! NOT) (TXN {_CHAFF}*)? (ALL? OTHER|ALL? OTHERWISE) {_CHAFF}* (REFUSE|NOT {_CHAFF}+) (?= SEMI|$)"
    ),
    drop(f"(NO|NOT {_CHAFF}*) (OTHER|OTHERWISE) {_CHAFF}* (?= SEMI|COMMA|AND|$)"),
    drop(f"^ (COMMA|BUT|AND|SEMI)* NEITHER {_CHAFF}* $"),
    drop("^ (IF|TO) [^CUR]* (ANOTHER|OTHER) CURRENCY [^CUR]* ASK ACQUIRER? $"),
    drop("COMMA? EVEN_IF [^CUR SEMI]* $"),
    Rule(f"(NOT|REVOKED|NEITHER|NO) {_CHAFF}* {_VERB}", "REFUSE"),
    Rule(f"ASK TO? (ADD|ACCEPT) (?= CUR {_CHAFF}* REFUSE)", "REFUSE"),
    Rule("(ALL|BOTH)? (IT|THAT) (NUM? CURRENCY|NUM)", "THOSE"),
    Rule("ALL IT", "THOSE"),
    Rule("LIMITED", "ONLY"),
    Rule("TAKE", "TXN"),
    Rule("DESPITE (BACKREF|THAT|IT)", "DESPITE"),
    drop("(BY|LT)? AMENDMENT NUM?"),
    # The verb nearest a list decides its role, so "transactions" must not stand for one beside "settle".
    Rule("TXN (?= CUR COMMA? (BE|SETTLE)+ CUR)", "ACCEPT"),
    Rule("TXN (WHICH|THAT) MERCHANT TXN", "ACCEPT"),
    drop(
        "(BE|MAY|TO|FOR|ON|BY|AT|ALL|MERCHANT|ACQUIRER|CUSTOMER|CURRENCY|APPLY|CONVERT|COLON|DASH|OPEN|CLOSE|IT|THAT"
        "|WHICH|NOW|EITHER|BOTH|MEANS|FROM|THEN|ITEM|CONTINUES)"
    ),
)

PHRASES = (*_LISTS, *_VERBS)
