"""Composes C.1's phrases: lists of currencies, and the verbs that accept, refuse or settle them."""

from fx_pipeline.reading.grammar.shared_phrases import CURRENCY_LISTS, SALES_AND_REFUNDS, SMALL_WORDS
from fx_pipeline.reading.grammar.text.rules import Rule, drop, refuse

_VERB = "(ACCEPT|SUPPORT|TAKE|ADD|PAY|APPLY)"
_CHAFF = (
    "(BE|WAS|MAY|TXN|FOR|TO|BY|ON|MERCHANT|ACQUIRER|CUSTOMER|APPLY|ALL|CURRENCY|WHICH|THAT|IT|CONVERT|ACCEPT"
    "|TAKE|SUPPORT|NOW|PAY)"
)
_NO_CURRENCY = "[^CUR SEMI AMBIGUOUS]*"
_PART_STARTS = "(^|(?<= SEMI|BUT|COMMA|AND|DASH))"
_ANOTHER = "(OTHER|OTHERWISE|ANOTHER|UNLISTED)"

_LISTS = (
    Rule("NEITHER (?= CUR NOR CUR (MAY|BE)+ (ACCEPT|SUPPORT))", "REFUSE"),
    Rule("(?<= REFUSE CUR) NOR", "OR"),
    drop("(?<= CUR) OPEN (ALL|AND)? (ACCEPT|SUPPORT) CURRENCY? CLOSE"),
    drop("OPEN ALL? CURRENCY? CLOSE"),
    drop("SEMI (?= AND? ITEM CUR)"),
    *CURRENCY_LISTS,
    Rule("{CUR} (COMMA? (AND? ALSO|PLUS))? {CUR}", "CUR", lambda one, more: one + more),
    Rule("{CUR} SEMI AND? {CUR} (?= SEMI|$)", "CUR", lambda one, more: one + more),
    *SALES_AND_REFUNDS,
    drop("COVERS"),
    Rule("(PAYMENT|{KIND})", "TXN", lambda kind: None if kind == "refund" else "TXN"),
    Rule("(ALL|BOTH)? (IT|THAT) (NUM? CURRENCY|NUM)", "THOSE"),
    Rule("(ALL|BOTH) (IT|NUM CURRENCY?)", "THOSE"),
    Rule("(ALL|BOTH) (IT|THAT)", "THOSE"),
    drop("(?<= COMMA) AND ONLY ACCEPT CURRENCY MAY BE ACCEPT"),
    Rule("ALL (?= (BUT|EXCEPT) CUR)", "THOSE"),
    Rule("(?<= THOSE|CURRENCY) BUT (?= CUR)", "EXCEPT"),
    Rule("{NUM} (?= ACCEPT? CURRENCY|ACCEPT)", "COUNT"),
)

_REMARKS = (
    drop("^ IF (?= COLON? (WHICH|HOW))"),
    drop("(?<= BE|COLON) LT $"),
    drop(
        f"^ IF (ASK|MERCHANT|TO|ADD|ACCEPT)* {_ANOTHER}? (CURRENCY|ONE) COMMA {_NO_CURRENCY} (ASK|NOTICE) {_NO_CURRENCY} $"
    ),
    drop("COMMA? BUT (THAT|IT|THOSE) CURRENCY? (BE|ON|PUBLISH)* SHEET"),
    drop("(?<= CUR) COMMA BUT (THAT|IT) ASK? (?= (BE|WAS)* REFUSE)"),
    drop(f"COMMA? BUT ACQUIRER {_VERB} (IT|THAT)? FOR OTHERS"),
    drop("(?<= CUR) (COMMA? AND? (AFTER|BEFORE|FOR) CONVERT)"),
    drop(
        "WHICHEVER (ONE|CURRENCY|THOSE|IT)* (IT|THEY|CUSTOMER|MERCHANT|TXN|NUM)? (BE|WAS)? (PAY|ACCEPT|TAKE|CHOOSE) CURRENCY?"
    ),
    drop("WHICHEVER (CURRENCY TXN?|TXN CURRENCY)"),
    drop("(?<= SETTLE) (WITHIN|AFTER|ON)? (NUM|ORD|ONE|ALL|NEXT) (BD|DAY) ((AFTER|FROM)? CAPTURE)?"),
    drop("(?<= CUR) (WITHIN|AFTER|ON) (NUM|ORD|ONE|ALL|NEXT) (BD|DAY) ((AFTER|FROM)? CAPTURE)?"),
    drop(
        f"{_PART_STARTS} (IF|TO) {_NO_CURRENCY} ({_ANOTHER}|ADD) {_NO_CURRENCY} (ASK|CONSENT) {_NO_CURRENCY} $"
    ),
    drop(
        f"^ {_NO_CURRENCY} ({_ANOTHER} {_NO_CURRENCY} ADD|ADD {_NO_CURRENCY} CURRENCY) {_NO_CURRENCY} (CONSENT|AMENDMENT) {_NO_CURRENCY} $"
    ),
    drop(f"^ (ALL|ADD|CURRENCY|{_ANOTHER})+ ASK {_NO_CURRENCY} (CONSENT|AMENDMENT) {_NO_CURRENCY} $"),
    drop(f"{_PART_STARTS} {_CHAFF}* {_ANOTHER} {_CHAFF}* (REFUSE|NOT {_CHAFF}+) (?= SEMI|COMMA|$)"),
    drop(
        f"({_PART_STARTS} {_CHAFF}*)? (NO|NOTHING|NOT {_CHAFF}*) {_ANOTHER} {_CHAFF}* (?= SEMI|COMMA|AND|$)"
    ),
    drop(f"{_PART_STARTS} (NEITHER|NO|(THAT|IT|THOSE) BE NOT) {_CHAFF}* CURRENCY {_CHAFF}* $"),
    drop("(?<= CUR) FORMERLY $"),
    drop("COMMA? (IT|THAT)? BE? OTHERWISE CONTINUES"),
    drop(f"{_PART_STARTS} ALL? OTHER (CURRENCY|BE)* CONTINUES ACCEPT?"),
)

# Each of these leaves the list open or the term to a choice, in words that are harmless elsewhere.
_OPEN_ENDS = (
    refuse("^ (TERMS|BACKREF) [^CUR]* (ONLY|NOT) [^CUR]* $"),
    refuse("CUR COMMA? (AND|OR|PLUS) [^CUR SEMI SETTLE PAY THOSE REFUSE NOT]+ $"),
    refuse(
        "^ (?= .* (ALL|SHEET|CUSTOMER)) [^CUR THOSE SETTLE]* (ACCEPT|SUPPORT|TAKE) [^CUR THOSE]* CURRENCY [^CUR THOSE]* $"
    ),
    refuse("MAY (ALSO|BE)* (ADD|REVOKED|REFUSE|SETTLE)"),
    refuse("(^|(?<= COMMA|AND|SEMI)) MERCHANT PAY"),
    refuse("ONE (?= CUR)"),
)

_VERBS = (
    Rule(
        "((CUSTOMER|THEY) (MAY|ALSO|ONLY|TO|NOW)* PAY MERCHANT?|PAY BY CUSTOMER|TXN FROM CUSTOMER)", "ACCEPT"
    ),
    Rule("(?<! NOT) PAY", "SETTLE"),
    Rule("SETTLE (BE)? NOT ACCEPT CURRENCY BUT", "SETTLE"),
    drop("(?<= CUR) COMMA? (AND? NOT|RATHER) ((ACCEPT|TXN) CURRENCY?|CURRENCY (TXN|ACCEPT))"),
    Rule("(?<= CUR) COMMA? (AND? NOT|RATHER|BUT NOT) (?= CUR)", "ANDNOT"),
    Rule(f"(NO TXN|NOT|NO CURRENCY) {_CHAFF}* EXCEPT (?= CUR)", "ACCEPT"),
    Rule(f"REVOKED {_CHAFF}* {_VERB}", "REVOKED"),
    Rule(f"(NOT|NO) {_CHAFF}* {_VERB}", "REFUSE"),
    Rule(f"ASK (TO|FOR)? (ADD|ACCEPT)? (?= CUR {_CHAFF}* REFUSE)", "REFUSE"),
    drop("(?<= EXCEPT CUR) COMMA WHICH (MAY|BE|ACQUIRER)* REFUSE $"),
    drop("(^ INSTEAD|ASK (?= (BE|WAS) ACCEPT))"),
    Rule("REVOKED", "WITHDRAWN"),
    Rule("(LIMITED|ONLY)", "ONLY"),
    Rule("CONVERT (TXN|IT|ALL|THOSE)* TO (?= CUR)", "SETTLE"),
    Rule("CONVERT IT (?= CUR)", "SETTLE"),
    Rule("(TAKE|CURRENCY (?= (COLON|BE|DASH|NOW|COMMA)+ CUR))", "TXN"),
    Rule("DESPITE (BACKREF|THAT|IT|GT)", "DESPITE"),
    Rule("(BY|LT)? AMENDMENT NUM?", "DESPITE"),
    Rule("TXN (?= CUR COMMA? (BE|SETTLE|AND|CONVERT)+ CUR)", "ACCEPT"),
    drop("(?<= SETTLE) (FOR|ALL)* ACCEPT TXN (?= (TO|FOR) MERCHANT|BE)"),
    Rule("TXN (WHICH|THAT) MERCHANT TXN", "ACCEPT"),
    Rule("FROM (?= CUR (TO|SETTLE|AND)* CUR)", "ACCEPT"),
    drop("CONVERT? FROM (?= ACCEPT)"),
    *SMALL_WORDS,
    drop("(MAY|THEY|COLON|DASH|OPEN|CLOSE|IT|THAT|WHICH|MEANS|FROM|THEN|ITEM|CONTINUES|BOTH|BACKREF)"),
)

PHRASES = (*_LISTS, *_REMARKS, *_OPEN_ENDS, *_VERBS)
