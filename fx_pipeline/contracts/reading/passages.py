"""Finds the sentences of an agreement that may bear on each term. It ranks them, and proves nothing."""

import re
from collections.abc import Sequence

from fx_pipeline.domain.cache import lazy_pattern, remembered
from fx_pipeline.domain.terms import Clause

Lines = Sequence[tuple[str, str]]
"""Each sentence, table row or heading in order, with the heading that it stands under."""

# Each starts at a word, and every gap is bounded, so that a search is linear in the text.
_SIGNS = {
    "fx": r"conver(?:t|sion)|fx\b|forex|exchange (?:rate|fee|margin|commission|charge)"
    r"|rates? of exchange|(?:foreign|currency)[ -]exchange"
    r"|(?:foreign|cross|multi|different|another)[ -]?currenc"
    r"|reference rate|currency other than",
    "rate": r"rates?\b|fixing",
    "source": r"(?:reference|spot|market|interbank|wholesale|base|closing|daily|scheme) (?:exchange )?rate"
    r"|ecb\b|central bank|fixing|mid-market",
    "day": r"(?:day|date|month)(?:s|'s)?\b|(?<!from )time (?:of|the|we|you|when|it)\b"
    r"|rate\b[^,.]{0,60} when\b|at the (?:start|end|moment|relevant time)|t ?[+-] ?\d",
    "event": r"captur|settle|payout|authori[sz]|process|receiv|transaction|purchase|sale\b|submi|clear",
    "pick": r"(?:prior|previous|preceding|next|following|last|same|that) (?:\w+ )?(?:day|date)\b|average"
    r"|(?:day|date|time) (?:of|on which)|days? (?:before|after|prior)|in (?:effect|force)|prevailing"
    r"|(?:capture|settlement|transaction|conversion|processing) (?:date|day)|applicable (?:at|on)|lock|fixed",
    "use": r"(?:is|are|be) converted|will convert|use[sd]?\b|appl(?:y|ies|ied)|takes?\b|based on|basis of",
    "clock": r"\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?[:h]\d\d|noon|midday|midnight|cut-? ?off"
    r"|close of business",
    "moved": r"(?:next|following) (?:\w+ )?day|treated|deemed|counts? as|regarded as",
    "zone": r"(?:all|any|to) times?\b(?! to time)[^.]{0,60}\b(?:time|utc|gmt|[cep][edsl]?s?t)\b"
    r"|time ?zone|times (?:are|in this|of day)",
    "calendar": r"(?:business|working|banking) days?\W{0,3} (?:means?|is|are|shall mean|excludes?"
    r"|includes?)\b"
    r"|not an? (?:business|working|banking) day|non-(?:business|working|banking) day",
    "closed": r"weekend|holiday|saturday|closed",
    "refund": r"refund|reversal|chargeback",
    "original": r"original|same (?:\w+ )?rate|underlying|rate (?:\w+ ){1,4}the sale",
    "margin": r"mark(?:ed)?[ -]?up|margin(?!al)|spread\b|uplift|loading",
    "charge": r"fees?\b|charg(?:e|es|ed)\b|commission|surcharge|premium|costs?\b|pricing",
    "figure": r"\d+ ?(?:%|bps?\b)|per ?cent|basis point",
    "within": r"(?:above|over|below|on top of|(?:add|deduct)[^,;]{0,60} (?:to|from)|included in|built into"
    r"|applied on) (?:[\w-]+ ){0,4}rate|inclusive of all"
    r"|rate (?:\w+ ){0,3}(?:increased|reduced|adjusted|plus|less|includes|up by)",
    "apart": r"separate|apart from|in addition|additional|itemi[sz]ed|minimum|converted amount"
    r"|plus \S{0,4} ?\d+\.\d\d(?! ?%)",
    "waiver": r"waive|(?:no|without) (?:\w+ ){0,2}(?:charge|fee|margin|mark|spread)|free of|introductory"
    r"|promotional|discount|rebate|nil\b|not (?:be )?charge",
    "broad": r"(?:all|any|every|no) (?:of )?(?:our |the )?(?:charges|fees)|schedule|annex|appendix|exhibit",
    "while": r"until|first \w+ (?:months?|days|year|weeks)|during|waive",
    "elsewhere": r"(?:fees?|pricing) (?:page|schedule)|price list|order form|tariff|rate card"
    r"|your (?:contract|agreement)|(?:set out|specified|described|listed|shown|agreed|stated) (?:in|on)",
    "round": r"round(?:s|ed|ing)?\b(?![ -]the[ -]clock)|truncat|cut off after|half[ -](?:up|even)",
    "unit": r"nearest|closer|decimal|(?:minor|whole|smallest) (?:\w+ )?unit|fractions?\b|half|halves",
    "money": r"amounts?\b|sums?\b|cents?\b|penny|pence|figures?\b|calculat|price|minor unit",
    "currency": r"currenc(?:y|ies)",
    "code": r"(?:usd|eur|gbp|jpy|chf|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|sgd|hkd|zar|mxn|inr|cny|brl)\b"
    r"|(?:dollars?|euros?|sterling|pounds|yen|francs?|kron\w{1,3}|z[lł]oty|pesos?)\b",
    "accept": r"present(?:ed|ment)?\b|accept|support|permitted|eligible|contracted|submit|denominated",
    "paid": r"settle(?:d|s|ment)?\b|(?:paid|pay you|held|expressed|funded|remitted) (?:\w+ ){0,2}in\b"
    r"|(?:balance|payout|payment) currency",
    "list": r"(?-i:[A-Z]{3}(?:,| and| or| ?/) ?[A-Z]{3}\b)|[a-z]{3}(?:, [a-z]{3}){4}\b",
    "other": r"atm\b|tax(?:es)?\b|vat\b|liab(?:le|ility)|withdraw|issuer|your bank",
    "aside": r"interest\b|interchange|assessment|gateway|(?:changes?|moves?|fluctuates?) by|for example"
    r"|illustrat|formerly|used to (?:be|convert|charge|round)|abolished|has ceased|no longer|estimates?\b",
}
_PATTERNS = {name: lazy_pattern(rf"\b(?:{words})", re.IGNORECASE) for name, words in _SIGNS.items()}

# A cue counts when all its signs show. "topic" is conversion, in the sentence or in its heading.
# Those after the bar only rank a sentence that a cue before it has found.
_CUES = {
    Clause.CURRENCIES: "accept currency 3, accept code 4, paid code 4, paid currency 3, list currency 2,"
    " list topic 2, code listing 3 | list 3, code 1, fx 1, figure -2, charge -2, other -2, aside -3",
    Clause.RATE_DATE: "rate topic day 4, rate pick 2, source 2, rate fx 1, rate day event 2, clock moved 8,"
    " zone 7, calendar 6, refund original rate 8, rate closed 2, fx day pick 2"
    " | rate pick 3, rate event 1, rate use 2, source pick 2,"
    " clock 1, figure -2, charge -1, other -3, aside -5",
    Clause.MARKUP: "margin 5, charge fx 4, figure topic 5, charge topic 1, within charge 3, within figure 5,"
    " figure source 3, waiver broad while 8 | figure 3, margin figure 2, within 2, waiver fx 2,"
    " waiver margin 2, elsewhere 2, other -4, aside -8",
    Clause.ROUNDING: "round unit 6, round money 4, round topic 4, unit money topic 2, unit rounding 3,"
    " round event 2"
    " | round 2, fx 2, rate -2, charge -2, other -3, aside -5",
    Clause.FEE: "charge fx 4, charge topic figure 3, waiver broad while 7"
    " | figure 4, apart 3, elsewhere 1, within -3, margin -2, other -4, aside -8",
}
_WEIGHTS = {
    clause: [
        [(frozenset(names), int(weight)) for *names, weight in map(str.split, half.split(","))]
        for half in cues.split("|")
    ]
    for clause, cues in _CUES.items()
}
_CELL_CHARACTERS, _REACH = 60, 6


@remembered
def signs(sentence: str, among: tuple[str, ...] = tuple(_SIGNS)) -> frozenset[str]:
    """The kinds of wording that it holds."""
    text = " ".join(sentence.replace("\u2019", "'").split())
    return frozenset(name for name in among if _PATTERNS[name].search(text))


@remembered
def bearing(sentence: str, heading: str = "") -> dict[Clause, int]:
    """A score above 0 for each term that the sentence may bear on."""
    shown, above = set(signs(sentence)), signs(heading)
    if {"fx", "margin", "source"} & (shown | above) or {"currency", "charge"} <= above:
        shown.add("topic")
    shown |= {name for sign, name in (("currency", "listing"), ("round", "rounding")) if sign in above}
    scores = {}
    for clause, halves in _WEIGHTS.items():
        found, ranked = (sum(weight for names, weight in half if names <= shown) for half in halves)
        if found:
            scores[clause] = max(1, found + ranked)
    return scores


def likeliest(lines: Lines, clause: Clause | None) -> list[int]:
    """The lines that bear on the term, or with None on any term, likeliest first and bare headings last."""
    headings = {heading for _, heading in lines}
    ranked, lead_in, on_topic = [], "", -_REACH - 1
    for index, (text, heading) in enumerate(lines):
        shown = signs(text)
        is_bare = text in headings and not shown & {"figure", "list"}
        # A table's cell says nothing alone, so it is read with the words that introduce it.
        is_cell = (
            len(text) <= _CELL_CHARACTERS and shown & {"figure", "list", "code"} and "charge" not in shown
        )
        # A value with no subject of its own goes on from a sentence just above it.
        is_near = index - on_topic <= _REACH and lines[on_topic][1] == heading
        goes_on = is_near and shown & {"figure", "unit", "list"} and "charge" not in shown
        above = f"{heading} {lines[on_topic][0][:400]}" if goes_on else heading
        scores = bearing(f"{lead_in} {text}" if is_cell and lead_in else text, above)
        if shown & {"fx", "margin", "within"} or {"currency", "charge"} <= shown:
            on_topic = index
        if text.endswith(":"):
            lead_in = text[-400:] if scores else lead_in
        elif is_bare or len(text) > _CELL_CHARACTERS:
            lead_in = ""
        if score := scores.get(clause, 0) if clause else max(scores.values(), default=0):
            ranked.append((is_bare, -score, index))
    return [index for *_, index in sorted(ranked)]
