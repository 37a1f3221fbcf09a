"""Spots what was set aside as harmless, but goes on to keep, vary or delegate the term."""

from fx_pipeline.reading.grammar.text.rules import Pattern
from fx_pipeline.reading.grammar.text.tokens import Tokens, tags_of

_HIDING = (
    Pattern("(FORMERLY|FORMER) [^REVOKED]* CONTINUES"),  # "Previously CHF was accepted, and it still is"
    Pattern("TOPIC COMMA? WHICH (MAY|APPLY)"),  # "account manager, who can agree something lower"
    Pattern("^ TOPIC [^NOT]* (DISCOUNT|AND APPLY TOPIC)"),  # "Statements show any loyalty discount"
    Pattern("^ TOPIC UNKNOWN* SETTLE UNKNOWN"),  # "Terminals in Ireland settle locally"
    Pattern("^ MERCHANT? TOPIC MAY [^NOT]* (ADD|LESS|LOWER)"),  # "account manager may agree a better deal"
    Pattern("^ TOPIC (SUPPORT .* ONLY|REPORTS) $"),  # "Terminals support the first only", "shows the list"
    Pattern("^ TOPIC .* LATE INTO (NEXT|FOLLOWING)"),  # "Batches closed late go into the next day"
    Pattern("DECIMALS COMMA BUT BE $"),  # "two places, but the full precision is paid"
    # "cut-off is shown in the portal"
    Pattern("^ (ACQUIRER|ALL)* CUTOFF (BE|REPORTS|PUBLISH|ON|MERCHANT|UNKNOWN|NAME)* (TOPIC|SHEET)+ $"),
    Pattern("^ INDICATIVE COMMA"),  # "For information," leads into a term as readily as a remark
    Pattern("^ EXAMPLE .* ALSO ACCEPT"),  # "For example, the Merchant may also accept CHF"
    # "By way of illustration, the Gold plan pays half" has no figure to hold against the rule.
    Pattern("^ EXAMPLE (?= .* (UNKNOWN|QUALIFIER)) [^NUM FIG TIME DATE WEEKDAY CUR]* $"),
)


def _prices_some_lines_apart(aside: Tokens) -> bool:
    """ "Commercial cards are priced separately". A chargeback is not a line, so it may be."""
    return "SEPARATE" in tags_of(aside) and (
        aside[0].tag == "QUALIFIER"
        and "chargeback" not in aside[0].text.lower()
        and tags_of(aside).isdisjoint(("FEE", "OTHERFEE"))
    )


def hides_a_term(aside: Tokens) -> bool:
    return _prices_some_lines_apart(aside) or any(shape.found_in(aside) for shape in _HIDING)
