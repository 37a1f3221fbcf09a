"""Wording that no terms can hold: blanks, discretions, other documents and other ways to tell lines apart."""

import re

from fx_pipeline.reading.grammar.mentions import mentions
from fx_pipeline.reading.guards.wording import Objection, cue, forbid

_BLANK = re.compile(
    r"[\[\]{}<>?●•]|__|\.\.\.|…|\b(?:TB[ACD]|X{2,})\b|(?i:to be (?:confirm|agree|advise|determine))"
)
_DISCRETION = cue(
    r"discretion\w*|time to time|sees? fit|reserves?|option|elect\w*|choos\w+|choice|select\w*|might|could"
    r"|(?:acquirer|bank|processor|provider|we|it|which) (?:may|can|is entitled)|may (?:vary|change|differ)"
    r"|may be (?!presented|accepted|submitted|billed|charged in|made in|taken)\w+|subject to change"
    r"|normally|usually|typically|generally|ordinarily|sometimes|approximately|roughly|about|around|indicative"
    r"|estimated?|expect\w*|intend\w*|aims?|endeavou?rs?|practicable|possible|notified|negotiat\w+|varies"
    r"|variable|depend\w+|as agreed|otherwise (?:agreed|stated|specified)|most|some|certain|eligible|qualifying"
)
_ELSEWHERE = cue(
    r"annex\w*|appendix|exhibit|addendum|attachment|guide|manual|handbook|tariff|price list|website|portal"
    r"|(?:order|application) form|side letter|policy|procedures|(?:scheme|network) rules|general conditions"
    r"|schedule (?!c\b)[a-z0-9]|(?:clause|section|paragraph|table|part) \(?(?:[0-9][0-9.]*|[a-z])"
)
_OTHER_DIMENSION = cue(
    r"visa|master ?card|amex|american express|maestro|diners|discover|jcb|union ?pay|wallets?|contactless"
    r"|cards? (?!transactions?|sales?|payments?)\w+|cards|card$|issu(?:er|ers|ing)|issued (?:in|outside|by)"
    r"|online|e ?commerce|in (?:store|person)|terminals?|outlets?|stores?|channels?|recurring|instal+ments?"
    r"|domestic|international|cross border|overseas|abroad|outside|eea|region\w*|countr\w+|resident"
    r"|(?:mon|tues|wednes|thurs|fri)days?|(?:week|month|quarter|year)(?:s|ly)?|annual\w*|annum|anniversary"
    r"|daily total|volumes?|aggregate|in total|equivalent|portion|the part|excess|promot\w+|introductory|trial"
    r"|authori[sz]ation|original (?:sale|transaction|payment|rate)|partial\w*|chargebacks?|volatil\w+"
    r"|exotic|major|minor currenc\w+|g10|average|calendar days?|consent|approval|request\w*|pending"
)

_LINES = r"(?:transactions?|sales?|refunds?|payments?|purchases?|items?|tickets?|operations?|turnovers?)"
_BEFORE_LINES = re.compile(rf"(?=\b([\w'-]+) {_LINES}\b)", re.IGNORECASE)
_NEUTRAL_BEFORE = cue(
    r"an?|the|each|every|all|any|no|other|remaining|such|these|those|that|this|both|its|your|their|our|\w+'s"
    r"|of|on|for|to|in|from|with|per|by|than|as|and|or|nor|but|if|when|where|unless|while|whether|including"
    r"|except|excluding|only|is|are|converted|converting|card|foreign|currency|foreign currency|fx|big|large|small"
    r"|larger|smaller|accepts?|submits?|process(?:es)?|converts?|takes?|presents?|rounds?|makes?|settles?|sterling"
)
_AFTER_LINES = re.compile(
    rf"\b{_LINES},? ((?:(?:that|which) (?:is|are) )?"
    r"(?:\w{3,}ed|\w{3,}ing|made|taken|paid|sent|at|via|through|by|with|under|using|whose|that|which)\b.*)",
    re.IGNORECASE,
)
_NEUTRAL_AFTER = cue(
    r"(?:(?:that|which) (?:is|are) )?(?:captured|presented|denominated|converted|settled|included|rounded"
    r"|exceeding|totalling|amounting|using the|(?:made|taken|paid|submitted|priced|billed|charged) (?:in|to)"
    r"|at (?:the|its|our|that|or|a|all)|with (?:a|an|no|the)|under [0-9]|(?:which|that) (?:you|settles?|exceeds?)"
    r"|whose amount)"
)

# Each of these names is shared by several currencies.
_FAMILY = re.compile(
    r"(?:^|(?<=[a-z,:;] ))(?i:dollars?|kron(?:e|a|er|or)|crowns?|pesos?|francs?|dinars?|dirhams?|ri[y]?als?"
    r"|rupees?|shillings?)\b(?! \([A-Z]{3}\))|(?<![A-Z])[$¥]"
)
_JOINING = cue(r"in|and|or|the|of|for|to|on|accepts?|take|means")


def check_qualifiers(sentence: str) -> None:
    """Objects to a sentence that the terms could at best only approximate."""
    forbid(_BLANK, sentence, "leaves a blank")
    forbid(_DISCRETION, sentence, "leaves the term open")
    forbid(_ELSEWHERE, sentence, "points to another text")
    forbid(_OTHER_DIMENSION, sentence, "is a condition that the terms cannot hold")
    _check_lines_are_not_narrowed(sentence)
    for found in _FAMILY.finditer(sentence):
        before = sentence[: found.start()].split()[-1:] or [","]
        if not found[0].isalpha() or not before[0][-1].isalpha() or _JOINING.fullmatch(before[0]):
            raise Objection(f'"{found[0]}" could be any of several currencies')


def _check_lines_are_not_narrowed(sentence: str) -> None:
    """No list holds every way to narrow "Transactions", so the words beside it must be known as harmless."""
    for found in _BEFORE_LINES.finditer(sentence):
        word = found[1]
        if not (_NEUTRAL_BEFORE.fullmatch(word) or ends_with_currency(sentence[: found.end(1)])):
            raise Objection(f'"{word}" may narrow the transactions in a way that the terms cannot hold')
    for found in _AFTER_LINES.finditer(sentence):
        if not _NEUTRAL_AFTER.match(found[1]):
            words = " ".join(found[1].split()[:3])
            raise Objection(f'"{words}" may narrow the transactions in a way that the terms cannot hold')


def ends_with_currency(text: str) -> bool:
    words = text.split()[-4:]
    if words and mentions(words[-1]).currencies:
        return True
    return bool(mentions(" ".join(words)).currencies - mentions(" ".join(words[:-1])).currencies)


def starts_with_currency(text: str) -> bool:
    words = text.split()[:4]
    if words and mentions(words[0]).currencies:
        return True
    is_name = bool(words) and words[0][0].isupper() and all(word[0].isupper() for word in words[1:2] or [])
    return bool(mentions(" ".join(words[: 3 if is_name else 2])).currencies) and words[0][0].isupper()
