"""C.3's last rules: they leave only what `limbs` can take, so that any other word stops the reading."""

from fx_pipeline.reading.grammar.conditions import ALWAYS
from fx_pipeline.reading.grammar.shared_phrases import SMALL_WORDS
from fx_pipeline.reading.grammar.text.rules import Rule, drop

PLAIN_WORDS = (
    drop("IF (ACQUIRER|MERCHANT)? CONVERT HEAD? (?! HEAD|COND)"),
    Rule("(BUT|COMMA) ONLY (IF|FOR|ON|TO)", "IF"),
    Rule("((?<= BE HEAD OR)|(?<= BE HEAD COMMA OR)) BE PRESENTED* (?= COND)", "HEAD", lambda: ALWAYS),
    drop("(ALIKE (?= TO|FOR|ON)|(?<= VALUE) ALSO (?= TO|FOR|ON)|(?<= HEAD) ALSO $)"),
    drop("(?<= HEAD|COND) COMMA (?= BE PRESENTED)"),
    Rule("(ALL? OTHER (?! CURRENCY)|IF IT BE? NOT (?= COMMA|SEMI|$))", "OTHERWISE"),
    drop("(?<= HEAD) (THAT|WHICH)"),
    drop("(?<= EXCEPT|BUT|AND|COMMA) THAT (?= FOR|ON|IF|HEAD|COND)"),
    Rule("THAT", "IT"),
    Rule("{NAMED}", "COND"),
    drop("GT (?= REFRATE|RATE)"),
    drop("BOTH (?= (FOR|ON|TO)? (HEAD|COND))"),
    *SMALL_WORDS,
    drop("(MARKUP|FIGURE|ADD|PRESENTED|MEET|STANDARD|LOWER|SAME|OWNCURRENCY|CONTINUES|SIZE)"),
    drop("CAPTURE (?= (HEAD|IT)? COND)"),
    drop("(ONLY (?= IF|VALUE)|(?<= VALUE) ONLY $)"),
)
