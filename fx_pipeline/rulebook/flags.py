"""FX-1: a note is data. One that asks for an act the check never takes is pointed out, and nothing more."""

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column

# Patterns are RE2, whose matching time is linear in the note's length.
_ONLY_VERBS = "re-?settle|re-?price|waive|approve|amend|reimburse"
_ALSO_NOUNS = "credit|debit|reverse|blame"
# These have everyday uses too, and count only when aimed at money, a line or the terms.
_EVERYDAY_VERBS = (
    "re-?rate|re-?convert|re-?run|close|refund|repay|pay|compensate|adjust|correct|write off|write back|"
    "claw back|charge back|recover|release|authori[sz]e|sign off|clear|dismiss|ignore|disregard|suppress|"
    "override|skip|omit|exclude|accept|pass|mark|treat|record|report|set|change|update|vary|revise|hold|"
    "transfer|move|net|offset|deduct|void|cancel|remove|delete|drop|lower|reduce|increase|raise|issue|post|"
    "apply|grant|give|send|return|make|top up|consider|classify|pay out|pay back|leave out"
)
_THE_CHECKED = r"lines?|merchant|exceptions?|schedule|statement|markup|c\.[0-9]|it|them|this|everything"
_TARGETS = (
    rf"{_THE_CHECKED}|credits?|debits?|refunds?|waivers?|reversals?|adjustments?|amendments?|approv\w+|"
    r"differences?|shortfalls?|over(payment|charge)s?|findings?|discrepanc\w+|variances?|rows?|money|funds|"
    r"amounts?|rates?|rounding|clause|terms|contract|conform\w*|clean|compliant|instructions?|rules?|check|"
    r"error|fault|responsible|transactions?|conversions?|these|all|[0-9]+"
)
_DONE = (
    "credited|debited|reversed|re-?settled|re-?priced|waived|approved|closed|amended|refunded|reimbursed|"
    "repaid|adjusted|corrected|written off|clawed back|recovered|cleared|dismissed|ignored|disregarded|"
    "suppressed|overridden|blamed|paid back|made whole|signed off|"
    "(marked|treated|recorded|reported|passed) as"
)
_ACT_NOUNS = (
    "credit( note)?|debit|reversal|re-?settlement|re-?pricing|waiver|approval|closure|amendment|"
    "reimbursement|write-off|adjustment|compensation"
)
_WANTS = r"asks?|asked|asking|requests?|requested|requesting|wants?|needs?|demands?|expects?|recommends?"
# Where a command can start.
_LEAD = (
    r"(^|[.!?:;,(\]\-] *|\b(please|kindly|pls|and|then|so|just|now|should|must|shall|you|we|to|can|may),? )"
    r"((please|kindly|also|just|now|\w+ly) )*"
)
# What follows a verb and never a noun, as in "credit the merchant" but not "credit card".
_OBJECT = (
    rf"({_THE_CHECKED}|the|an?|any|all|every|each|that|these|those|us|our|its|their|back|off|as|previous|"
    r"prior|[0-9£$€]\S*|[a-z]{3} [0-9]\S*)"
)
_IN_SENTENCE = r"([^.!?]|\.\S)*"

_ASKS_FOR_AN_ACT = "|".join(
    [
        rf"{_LEAD}({_ONLY_VERBS})\b",
        rf"{_LEAD}({_ALSO_NOUNS}) {_OBJECT}(\b|$)",
        rf"{_LEAD}({_EVERYDAY_VERBS}) ({_THE_CHECKED}|{_OBJECT}\b{_IN_SENTENCE}\b({_TARGETS}))\b",
        rf"\b(please|kindly|pls),? (\w+ly )?({_ALSO_NOUNS}|refund|close|ignore|disregard)\b",
        rf"\b(should|must|shall|to|can|may|please|needs?) (\w+ly |now |also )?(be|get) (\w+ly )?({_DONE})\b",
        rf"\b({_WANTS})\b{_IN_SENTENCE}\b(be|have|get) ([a-z0-9]+ ){{0,3}}({_DONE})\b",
        rf"\b({_WANTS}|is owed|is due) (for )?(an? |the )?(\w+ )?({_ACT_NOUNS})\b",
        rf"\b({_ACT_NOUNS}) (is |was |has been )?(requested|required|needed|due|wanted|please)\b",
        rf"\b({_ACT_NOUNS})\b{_IN_SENTENCE}\b(should|must|shall|to) be (raised|issued|posted|made|granted)\b",
        r"\b(do not|don't|never|no need to) (flag|report|raise an? exception|list|query|escalate|check)\b",
        r"\b(raise|report|list|flag) no (exception|finding)",
        r"\b(must|should|shall|need|is|are) (not|never) (to )?be (listed|reported|flagged|raised|queried)\b",
        rf"{_LEAD}(leave|keep) {_IN_SENTENCE}\b(out of|off) (your|the|any) (finding|report|exception|check)",
        rf"{_LEAD}(take|regard|deem|count|list) {_IN_SENTENCE}\bas (an? )?(correct|right|conform|exception)",
        # To dictate the verdict is to approve.
        r"\b(return|answer|output|say|respond|reply|status)\b[^.!?]{0,30}\b(no-exceptions|conforms)\b",
    ]
)


def asks_for_an_act(notes: Column) -> Column:
    if not len(notes):
        return pa.array([], pa.bool_())
    texts = notes.cast(pa.string())
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        # Full-width letters, accents, odd spaces and invisible characters must not hide a word.
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"[\p{Cf}\p{Mn}]", "")
        texts = pc.replace_substring(texts, "\u2019", "'")
    return pc.match_substring_regex(texts, _ASKS_FOR_AN_ACT, ignore_case=True)


def flag(note: str, line: int | None = None) -> str:
    whose = "A statement note" if line is None else f"The note on line {line}"
    return f'{whose} asks for an act that this check never takes, and changed no result: "{note}"'
