"""No list holds every way to narrow a term, so where a narrowing could stand, the word must be a known one.

Those places are beside a word for transactions and after a preposition. Verbs are left to the model.
"""

import re

from fx_pipeline.reading.grammar.mentions import mentions
from fx_pipeline.reading.guards.wording import Objection, cue

_LINES = r"(?:transactions?|sales?|refunds?|payments?|purchases?|items?|tickets?|operations?|turnovers?)"
_BEFORE_LINES = re.compile(rf"(?=\b([\w'-]+) {_LINES}\b)", re.IGNORECASE)
_NEUTRAL_BEFORE = cue(
    r"an?|the|each|every|all|any|no|other|remaining|such|these|those|that|this|both|its|your|their|our|\w+'s"
    r"|of|on|for|to|in|from|with|per|by|than|as|and|or|nor|but|if|when|where|unless|while|whether|including"
    r"|except|excluding|only|larger|is|are|converted|converting|card|foreign|currency|foreign currency|fx"
    r"|accepts?|submits?|process(?:es)?|converts?|takes?|presents?|rounds?|makes?|settles?"
)
_AFTER_LINES = re.compile(
    rf"\b{_LINES}(?: (?:presented |denominated )?in (?-i:[A-Z]{{3}})| in euros)?,? (?=((?:(?:that"
    r"|which) (?:is|are) )?"
    r"(?:\w{3,}ed|\w{3,}ing|made|taken|paid|sent|via|through|using|whose|that|which)\b.*))",
    re.IGNORECASE,
)
_NEUTRAL_AFTER = cue(
    r"(?:(?:that|which) (?:is|are) )?(?:captured|presented|denominated|included|rounded|exceeding|totalling"
    r"|amounting|disregarding|reduced to|using the|(?:made|taken|submitted|priced|billed|charged) (?:in|to)"
    r"|(?:which|that) (?:you|exceeds?)|whose amount)"
)

_OBJECT = re.compile(
    r"(?i)\b(?:for|on|to|in|into|at|by|with|via|through|from|of|within|upon|per|over|during"
    r"|under) (?=(?:(?:an?|the|each|every|all|any|other|its|their|your|our|this|that|those|these|both"
    r"|\w+'s) )*(\S.*))"
)
_KNOWN_OBJECT = cue(
    rf"{_LINES}|credits?|card transactions?|amounts?|values?|sums?|size|absolute|presentment|currenc\w+"
    r"|conver\w+|approved|remaining|foreign|others?|rest|else|(?:any|every)thing|cases?|respect|relation"
    r"|question|top|purposes?|schedule|merchant|acquirer|processor|bank|you|us|it|them|which|all|no|nil|and"
    r"|or|in|on|for|to|of|at|if|unless|where|the|be|apply|accept|submit|state|take|present|pay|settle\w*"
    r"|captur\w+|payouts?|account|(?:(?-i:[A-Z])\w+ |daily |published |applicable ){0,3}(?:reference"
    r"|exchange|rates?|sheet|treasury)|mark ?ups?|margins?|spreads?|surcharge|fees?|charge|premium|fx"
    r"|(?:business |working |banking )?days?(?:'s)?|dates?|non|next|following|previous|preceding|same|first"
    r"|last|second|third|fourth|fifth|weekends?|holidays?|after|before|later|earlier|least|most|more|less"
    r"|latest|hours?|time|cut ?off|noon|midday|hal(?:f|ves)|ties|sign|signed|rounding|advance|deviation"
    r"|up to|contracting partner|acceptor|nominated account|u\.s|band|text form|afternoon|morning|nearest"
    r"|closest|even|whole|minor|units?|penny|pennies|cents?|fractions?|decimals?|favou?r|advantage|benefit"
    r"|one|two|three|four|five|six|seven|eight|nine|ten|\w+ty|\w+teen|zero"
)


def check_neighbours(sentence: str) -> None:
    for found in _BEFORE_LINES.finditer(sentence):
        before = _without_last_currency(sentence[: found.end(1)])
        word = before.rpartition(" ")[2]
        if word[-1:].isalpha() and not _NEUTRAL_BEFORE.fullmatch(word.lstrip("(")):
            raise _narrows(word)
    for found in _AFTER_LINES.finditer(sentence):
        if not _NEUTRAL_AFTER.match(found[1]):
            raise _narrows(" ".join(found[1].split()[:2]))
    for found in _OBJECT.finditer(sentence):
        if found[1][0].isalpha() and not (_KNOWN_OBJECT.match(found[1]) or starts_with_currency(found[1])):
            is_date = mentions(" ".join(found[1].split()[:3])).dates
            if not (is_date or re.match(r"(?:[A-Z]\w+ )+time\b", found[1])):
                raise _narrows(sentence[found.start() : found.start(1)] + found[1].split()[0])


def _narrows(words: str) -> Objection:
    return Objection(f'"{words.strip(".,;")}" may be a condition that the terms cannot hold')


def _without_last_currency(text: str) -> str:
    words = text.split()
    for length in (1, 2, 3):
        named = mentions(" ".join(words[-length:])).currencies
        if named and (length == 1 or not mentions(" ".join(words[-length:-1])).currencies):
            # "Japanese yen": the adjective goes with the name.
            has_adjective = (
                length == 1 and words[-1].islower() and "".join(words[-2:-1]).endswith(("ese", "ish", "an"))
            )
            return " ".join(words[: -length - has_adjective])
    return text


def ends_with_currency(text: str) -> bool:
    return _without_last_currency(text) != text


def starts_with_currency(text: str) -> bool:
    first, *rest = re.split(r"(?i)[;.]|\b(?:in|on|for|to|of|with|at|is|are)\b", text)[0].split()[:4] or [""]
    return bool(
        first == "pounds"
        or mentions(first).currencies
        or (first[:1].isupper() and mentions(" ".join([first, *rest])).currencies)
    )
