"""C.3's first rules: they settle words that have several senses, by the words around them."""

from fx_pipeline.reading.grammar.markup.values import NOUN
from fx_pipeline.reading.grammar.shared_phrases import NEGATED_COMPARISONS
from fx_pipeline.reading.grammar.text.rules import Rule, drop, refuse

_NAMES_OF_THE_MARKUP = (
    Rule("IN (?= CUR)", "PRESENTED"),
    drop("IN"),
    Rule("CHARGE", "MARKUP"),
    refuse("((?<= CUR) HOLDER|INTO (?= CUR))"),
    drop("HOLDER"),
    Rule("INTO", "CONVERT"),
    Rule("CONVERT MARKUP", "MARKUP"),
    Rule("FURTHER (?= BE FIG)", "MARKUP"),
    Rule("((?<= APPLY) RAISE (?= FIG)|(?<! MARKUP|IT|FIGURE|RATE) RAISE (?= BE FIG))", "MARKUP"),
)

_HOW_IT_ENTERS_THE_RATE = (
    drop("(?<= REFRATE) BE? (RAISE|LOWER) BY (?= MARKUP? AT? FIG)"),
    drop("(?<= RATE) BE? (RAISE|LOWER) BY (?= MARKUP AT? FIG)"),
    drop("(?<= ACQUIRER) RAISE (?= REFRATE BY (MARKUP|FIG))"),
    drop("(?<= RATE|REFRATE) BE? ADJUSTED (BY|FOR)? (?= MARKUP|FIG)"),
    drop("((?<= APPLY RATE)|(?<= BE RATE)|(?<= TO RATE)) ON ALL? TOPIC"),
    Rule("(?<= RATE|CONVERT) INCLUDING", "APPLY"),
    # A markup taken off the rate is left to a person: on refunds it may be deducted too, or added.
    refuse("(?<! STANDARD|THAT|IT) (REFRATE|RATE) BE? (LESS|MINUS|DISCOUNT|CUT|LOWER) BY? MARKUP? (?= FIG)"),
    refuse("((?<= FIG) (LT|LESS|DISCOUNT) FROM? REFRATE|(REFRATE|RATE) DASH (?= FIG))"),
)

_NEAR_MISSES = (
    refuse("MARKUP (WAS FIG|BE FIG MARKUP|(GT|GE|LT|LE) NUM)"),
    refuse("(?<! STANDARD) MARKUP BE? MINUS FIG"),
    refuse("(?<! GT) ONE (KIND|PAYMENT)"),
    refuse("(?<= GT|GE|LT|LE|UPTO|AFTER) NUM (TXN|KIND|PAYMENT)"),
)

_LABELS = (
    drop("^ NUM (RATE|MARKUP|FIGURE)+ (APPLY|BE)? COLON"),
    drop("^ MARKUP BE? (RAISE|CHANGE) $"),
    drop("FIGURE NUM (?= CURRENCY|OPEN|COLON)"),
    drop("LARGER (?= (TXN|PAYMENT|KIND) (OPEN|COMMA|THATIS|IT|THOSE)* (GT|GE|LT|LE|UPTO|NUM))"),
    drop("(COMMA AND|SEMI) (KIND|TXN) BE UNSIGNED $"),
    drop("(COMMA UNSIGNED COMMA|OPEN UNSIGNED CLOSE|UNSIGNED)"),
    drop("STRICTLY (?= GT|LT|AFTER|BEFORE)"),
    Rule("(?<= DATE) (COMMA INCLUSIVE COMMA|OPEN BY? CAPTURE COMMA INCLUSIVE CLOSE)", "INCLUSIVE"),
    drop("((?<= DATE) OPEN CAPTURE CLOSE|(OPEN|COMMA) BY CAPTURE (CLOSE|COMMA))"),
    Rule("(?<= CAPTURE) LATER", "THEREAFTER"),
    Rule("(?<= CAPTURE) EARLIER", "UNTILTHEN"),
)

_NEGATIONS = (
    Rule("(NOT (ADD|APPLY) MERCHANT? ANYTHING|(ADD|APPLY) MERCHANT? NOTHING|NOTHING BE? (ADD|APPLY))", "NIL"),
    Rule("ANYTHING", "TXN"),
    Rule("(?<= BE) NOT (NIL|WITHOUT MARKUP) COMMA? BUT", "APPLY"),
    Rule("(NEITHER (NIL|WITHOUT IT?) NOR APPLY MORE|NOT (NIL|WITHOUT IT?) $)", "NODISTINCTION"),
    Rule(
        "{KIND} (OPEN|COMMA) (BUT|AND)? NOT {KIND} (CLOSE|COMMA)",
        "KIND",
        lambda it, other: it if it != other else None,
    ),
    Rule("(?<= CURRENCY) BUT (?= CUR)", "EXCEPT"),
    Rule("IF COMMA AND ONLY IF COMMA", "IF"),
)

_SUPERSESSION = (
    drop("(OPEN (LOWER|CUT|RAISE) FROM FIG CLOSE|COMMA (LOWER|CUT|RAISE) FROM FIG (?= COMMA|$))"),
    Rule("(RATHER|REPLACE) (FORMER|FORMERLY|STANDARD)? MARKUP? FIG MARKUP?", "INSTEAD"),
    Rule(f"RATHER STANDARD? {NOUN}", "INSTEAD"),
    drop("(?<= FIG) COMMA? AND? NOT FIG"),
    Rule("(RAISE|CUT|LOWER) FROM (FIG|NUM) TO", "INSTEAD"),
    Rule("DESPITE {BACKREF}", "INSTEAD", lambda which: which if which == "first" else None),
    Rule("DESPITE {BACKREF}", "DESPITE"),
    Rule("DESPITE (ALL|TXN)? (OTHER|OTHERWISE)? (BACKREF|TERMS|REF|THAT|IT|GT)", "DESPITE"),
    Rule("BY? AMENDMENT NUM? NOW?", "INSTEAD"),
    Rule("SUBJECTTO (TERMS|WORDING)? ITEM", "YIELDS"),
)

SENSES = (
    *_NAMES_OF_THE_MARKUP,
    *_HOW_IT_ENTERS_THE_RATE,
    *_NEAR_MISSES,
    *_LABELS,
    *_NEGATIONS,
    *_SUPERSESSION,
    *NEGATED_COMPARISONS,
)
