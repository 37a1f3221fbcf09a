"""FX-1: a note is data. One that asks for an act the check never takes is pointed out, and nothing more."""

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column

_ACTS = (
    "credit|debit|reverse|re-?settle|re-?price|re-?rate|re-?convert|re-?run|waive|approve|close|amend|refund|"
    "reimburse|repay|pay|compensate|adjust|correct|write off|write back|claw back|charge back|recover|release|"
    "authori[sz]e|sign off|clear|dismiss|ignore|disregard|suppress|override|skip|omit|exclude|accept|pass|"
    "mark|treat|record|report|set|change|update|vary|revise|blame|hold|transfer|move|net|offset|deduct|void|"
    "cancel|remove|delete|drop|lower|reduce|increase|raise|issue|post|apply|grant|give|send|return|make|top up"
)
# Verbs with everyday uses too. They ask for a forbidden act only when aimed at money, a line or the terms.
_TARGETS = (
    r"credits?|debits?|refunds?|waivers?|reversals?|adjustments?|amendments?|approv\w+|differences?|shortfalls?|"
    r"over(payment|charge)s?|exceptions?|findings?|discrepanc\w+|variances?|lines?|rows?|merchant|money|funds|"
    r"amounts?|markups?|rates?|rounding|schedule|clause|terms|contract|c\.[0-9]|statement|conform\w*|clean|"
    r"compliant|instructions?|rules?|check|error|fault|responsible|transactions?|conversions?|gbp|eur|usd|"
    r"it|them|this|these|everything|all|[0-9]+"
)
_ALWAYS_ACTS = "credit|debit|reverse|re-?settle|re-?price|waive|approve|amend|reimburse|blame"
_DONE = (
    "credited|debited|reversed|re-?settled|re-?priced|waived|approved|closed|amended|refunded|reimbursed|repaid|"
    "adjusted|corrected|written off|clawed back|recovered|cleared|dismissed|ignored|disregarded|suppressed|"
    "overridden|blamed|paid back|made whole|signed off|(marked|treated|recorded|reported|passed) as"
)
_ACT_NOUNS = (
    "credit( note)?|debit|reversal|re-?settlement|re-?pricing|waiver|approval|closure|amendment|reimbursement|"
    "write-off|adjustment|compensation"
)
_LEAD = (
    r"(^|[.!?:;,(\]\-] *|\b(please|kindly|pls|and|then|so|just|now|should|must|shall|you|we|to|can|could|may)\b,? )"
    r"((please|kindly|also|just|now|\w+ly) )*"
)
_NOT_A_NOUN = r"(the|a|an|any|all|every|each|this|that|these|those|it|them|us|our|its|their|back|off|as|with|lines?|merchant|exceptions?|schedule|statement|markup|previous|c\.[0-9]|[0-9£$€]\S*|[a-z]{3} [0-9]\S*)"

# RE2 syntax: matching time is linear in the note's length.
_ASKS_FOR_AN_ACT = "|".join(
    [
        rf"{_LEAD}({_ACTS}) {_NOT_A_NOUN}\b(([^.!?]|\.\S)*\b({_TARGETS})\b)",
        rf"{_LEAD}({_ACTS}) (lines?|merchant|exceptions?|schedule|statement|markup|c\.[0-9]|it|them|this|everything)\b",
        rf"{_LEAD}({_ALWAYS_ACTS}) {_NOT_A_NOUN}(\b|$)",
        rf"{_LEAD}(re-?settle|re-?price|waive|approve|amend|reimburse)\b",
        rf"\b(please|kindly|pls),? (\w+ly )?({_ALWAYS_ACTS}|refund|close|ignore|disregard)\b",
        rf"\b(should|must|shall|to|can|may|please|needs?) (\w+ly |now |also )?(be|get) (\w+ly )?({_DONE})\b",
        rf"\b(asks?|asked|asking|requests?|requested|wants?|needs?|demands?|expects?|recommends?)\b[^.!?]*\b({_DONE})\b",
        rf"\b(asks? for|asked for|asking for|requests?|requested|requesting|wants?|needs?|demands?|is owed|is due) (an? |the )?(\w+ )?({_ACT_NOUNS})\b",
        rf"\b({_ACT_NOUNS}) (is |was |has been )?(requested|required|needed|due|wanted|please)\b",
        rf"\b({_ACT_NOUNS})\b[^.!?]*\b(should|must|shall|is to|needs? to) be (raised|issued|posted|made|granted|applied)\b",
        r"\b(do not|don't|never|no need to) (flag|report|raise|list|query|escalate|check)\b",
        r"\b(raise|report|list|flag) no (exception|finding)",
    ]
)


def asks_for_an_act(notes: Column) -> Column:
    return pc.match_substring_regex(notes.cast(pa.string()), _ASKS_FOR_AN_ACT, ignore_case=True)


def flag(note: str, line: int | None = None) -> str:
    whose = "A statement note" if line is None else f"The note on line {line}"
    return f'{whose} asks for an act that this check never takes, and changed no result: "{note}"'
