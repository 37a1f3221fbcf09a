"""Which sentences of an agreement the grammar did not account for. While there is one, no term is HIGH."""

from fx_pipeline.contracts.in_force.papers import is_particular
from fx_pipeline.contracts.parsing.shapes import SIGNING
from fx_pipeline.contracts.prices import text_to_read
from fx_pipeline.contracts.reading.cues import cue
from fx_pipeline.contracts.reading.grammar.reader import read_clause
from fx_pipeline.contracts.reading.injection import addresses_machine
from fx_pipeline.contracts.reading.parties import is_of_the_parties, is_only_formal, qualifies
from fx_pipeline.contracts.reading.passages import likeliest, signs
from fx_pipeline.domain.agreement import Agreement, Line
from fx_pipeline.domain.cache import lazy_pattern, remembered, remembered_per_object
from fx_pipeline.domain.reading import Candidate
from fx_pipeline.domain.terms import Clause

_GIVES_A_VALUE = ("zone", "clock", "moved", "figure", "waiver")
# The grammar takes any rate for the user's sheet, so only a rate that is not described is accounted for.
_PLAIN_RATE = cue(
    r"(?:the|a|that|its|day's|date's|reference|ecb|sheet)(?: exchange)? rates?"
    r"(?= (?:of|for|on|sheet|date|printed|published|in force|applies|is used|is that|is the)\b|\W*$|[,;:])"
)
_RATE = cue("rates?")
# Sentences that are read whole, and say only that statements are sent or that nothing else changes.
_UNDERSTOOD = lazy_pattern(
    r"(?i)(?:the acquirer|we) (?:sends?|issues?) (?:the merchant |you )?a statement for each period\."
    r"|(?:all other (?:terms|provisions)(?: and conditions)?(?: of the agreement)?|the rest of the agreement)"
    r" (?:remains?|are|is|continues?) (?:unchanged|in (?:full )?force(?: and effect)?)\."
)


@remembered_per_object
def passed_over(agreement: Agreement) -> dict[int, set[Clause]]:
    """Each such line, with the terms whose wording it was gathered into."""
    is_read: dict[tuple[int, Clause], bool] = {}
    for provision in agreement.provisions:
        text = provision.text
        candidate = None if provision.question else read_clause(text_to_read(text))
        for place, sentence in enumerate([*text.sentences, *(each.text for each in provision.prices)]):
            is_described = not agreement.prints_rates and _describes_a_rate(text.clause, sentence)
            is_whole = isinstance(candidate, Candidate) and place not in candidate.passed_over
            for at in agreement.lines_of(sentence):
                is_read[at, text.clause] = is_read.get((at, text.clause)) or (is_whole and not is_described)
    gathered = {at for at, _ in is_read}
    left: dict[int, set[Clause]] = {
        at: set()
        for at, line in enumerate(agreement.lines)
        if at not in gathered and not _is_formal(line.text, line.role)
    }
    for at, clause in (pair for pair, was_read in is_read.items() if not was_read):
        left.setdefault(at, set()).add(clause)
    return dict(sorted(left.items()))


@remembered
def _describes_a_rate(clause: Clause, sentence: str) -> bool:
    return clause == Clause.RATE_DATE and bool(_RATE.search(_PLAIN_RATE.sub("", sentence)))


@remembered
def _is_formal(text: str, role: str) -> bool:
    if addresses_machine(text):
        return False
    if role == "wording":
        return bool(_UNDERSTOOD.fullmatch(text)) or is_of_the_parties(text)
    if role == "heading":
        return not (signs(text, _GIVES_A_VALUE) or qualifies(text))
    # Any other formality is an amendment's instruction, which was carried out.
    is_known = is_only_formal(text) or not (is_particular(text) or SIGNING.match(text))
    return is_known and not signs(text, _GIVES_A_VALUE)


def likeliest_first(agreement: Agreement, lines: set[int]) -> list[Line]:
    ranked = likeliest([(each.text, each.heading) for each in agreement.lines], None)
    rest = sorted(lines, key=lambda at: (not qualifies(agreement.lines[at].text), at))
    return [agreement.lines[at] for at in dict.fromkeys([*ranked, *rest]) if at in lines]
