"""What a document says of itself: its title, status, merchants and dates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fx_pipeline.contracts.parsing import shapes
from fx_pipeline.contracts.parsing.dates import DATE, meanings
from fx_pipeline.contracts.parsing.reflow import Paragraph
from fx_pipeline.domain.cache import lazy_pattern, remembered, remembered_whatever_the_digits
from fx_pipeline.ingest.documents.model import Document

_OPENING_PARAGRAPHS = 15
_TITLE_PARAGRAPHS = 4
_LONGEST_LEGEND_WORDS = 16

_STATUS_WORDS = {
    "draft": r"(?<!sales )(?<!bank )(?<!electronic )draft(?! capture)"
    r"|unsigned|unexecuted|(?:not|never) (?:yet )?(?:been )?"
    r"(?:(?:counter)?signed|executed|agreed|binding)|rejected|declined|abandoned"
    r"|(?:under|in) (?:negotiation|review|discussion)"
    r"|proposed|proposal|subject to contract|for (?:discussion|review|negotiation)|redline|specimen|template"
    r"|withdrawn|void"
    r"|(?:pending|awaiting) (?:counter)?signature",
    "superseded": r"super[sc]eded|obsolete|expired|terminated|cancelled|no longer in (?:force|effect)",
    "executed": r"(?:counter)?signed|executed|execution (?:copy|version)",
}
_TRADE = r"(?:transactions?|payments?|cards?|sales|orders?|authori[sz]ations?)\b"
"""A heading such as "Void transactions" is no status."""
_LIVE = lazy_pattern(
    r"(?i)(?<!not )(?<!not yet )\b(?:in (?:full )?(?:force|effect)|current|active|live|final|effective|valid"
    r"|agreed|approved|accepted|binding|operative|complete|issued|amend|original|in place)"
)
_SELF = (
    r"(?:this|these) (?:(?!the |an? |your )[\w-]+ ){0,4}?(?:agreement|amendment|addendum|variation|schedule"
    r"|contract|letter|document|version|terms|deed|notice|changes?|copy)"
)
_SELF_STATUS = lazy_pattern(
    rf"^(?:{_SELF}|this) (?:is|was|has been|has|remains) (?:now |only |an? )*(?P<status>[^,.;]{{1,40}})"
    r"|^(?P<draft>this draft)",
    re.IGNORECASE,
)
_STATUS_FIELD = lazy_pattern(r"\bstatus\b:? (.{1,60})", re.IGNORECASE)
_ID = r"[A-Za-z0-9][\w./-]*\w"
_MERCHANTS = lazy_pattern(
    r"\b(?:merchant (?:id(?:entifier)?|number|no\.?|account(?: number| id)?|code|ref(?:erence)?)s?"
    r"|(?-i:MIDs?))\b\.?(?: is| are)?[ :#]+"
    rf"(?P<labelled>{_ID}(?:(?:, | and |, and ){_ID})*)|\bmerchant:? (?P<bare>(?-i:[A-Z]+[-_]?[0-9][\w-]*"
    rf"|[0-9]{{5,}}))"
    rf"|^merchant:? [^()]{{1,80}}\((?P<bracketed>{_ID})\)",
    re.IGNORECASE,
)
_ON = r"(?:on and from|on or after|on|from|as of|as from|as at)(?: and including)?"
_TAKES_EFFECT = (
    r"(?:takes? effect|has effect|effective|(?:comes?|enters?) into (?:force|effect)|in (?:force|effect)"
    r"|commences?|starts?|begins?|appl(?:y|ies)|with effect|runs?|valid)"
)
_START_NAME = r"(?:(?:amendment )?effective|commencement|start) date"
_STARTS = lazy_pattern(
    rf"(?:{_START_NAME}\W{{0,3}}(?:means |is |shall be |of this \w+ is )?"
    rf"|(?:^|[|(\u00b7;] ?|[{shapes.DASHES}] )(?:effective|in force|valid)(?: {_ON})?:? "
    rf"|\b{_SELF}\b(?:(?!\bthe (?:\w+ ){{0,3}}agreement,? (?:effective|which|that))[^.]|\. [0-9]){{0,160}}?"
    rf"\b{_TAKES_EFFECT}"
    rf"(?: (?:for|to) (?:all |any )?transactions(?: captured| made)?)?(?: {_ON})? )(?P<date>{DATE})"
    rf"|(?P<named>{DATE}) \((?:the )?\W?{_START_NAME}",
    re.IGNORECASE,
)
_OPENING_START = lazy_pattern(
    rf"\b(?:effective|with effect|in force|takes effect)(?: {_ON})?:? (?P<date>{DATE})", re.IGNORECASE
)
_UP_TO = r"(?:to|until|till|through|up to)(?: and including)?"
_ENDS = lazy_pattern(
    r"(?:\b(?:(?:expiry|expiration|end|termination) date|(?:effective|valid"
    rf"|in force) {_UP_TO})\W{{0,3}}(?:means |is )?"
    rf"|^(?:expires|ends)(?: on)?:? "
    rf"|\b{_SELF}\b[^.]{{0,120}}?\b(?:(?:expires?|ends?|terminates?|lapses?|ceases? to \w+(?: effect)?) (?:on"
    r"|after)|until(?: and including)?) "
    rf"|\b(?:{_TAKES_EFFECT}|term|period):? (?:{_ON} )?{DATE},? {_UP_TO} )(?P<date>{DATE})",
    re.IGNORECASE,
)
_DATED = lazy_pattern(
    rf"(?:^(?:agreement )?dated?:?|\b{_SELF} (?:is )?(?:dated|(?:made|entered into) (?:on"
    rf"|as of))) (?P<date>{DATE})",
    re.IGNORECASE,
)
OTHER_AGREEMENT = lazy_pattern(
    rf"\b(?:the|that|an?|your|our|to) (?:[\w-]+ ){{0,4}}(?:agreement|contract|version"
    rf"|amendment)\b[^.;]{{0,80}}?"
    rf"\b(?:dated|of|made on|signed on|(?<!is )effective(?: {_ON})?|(?:took effect"
    rf"|commenced) on) (?P<date>{DATE})",
    re.IGNORECASE,
)
_OF_ANOTHER = lazy_pattern(
    r"(?i)(?:supersedes|superseded by|replaces|replaced by|amends|previous version):[^.]*\.?$"
)
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_LASTS = lazy_pattern(
    r"(?i)\b(?:term of this agreement is|^term:|this agreement (?:ends|expires|terminates|(?:lasts|runs|is)"
    r" for(?: a (?:fixed )?(?:term|period) of)?))"
    rf" (?:[a-z-]+ \()?(?P<count>[0-9]{{1,2}}|{_COUNTS.replace(' ', '|')})\)?"
    r" (?P<unit>month|year)s?(?:\.?$| (?:from|after) (?:the|its) (?:effective|commencement|start) date)"
)
_GOES_ON = lazy_pattern(r"(?i)renew|thereafter|extend|until (?:it is )?terminated|rolling (?:basis|term)")
_PARTY = lazy_pattern(
    r"(?:\b(?:and|[Bb]etween)|\([12]\)|^) ?(?P<defined>[A-Z][\w&' .-]{1,60}?) \((?:the )?\W?Merchant\W?\)"
    r"|^Merchant(?: name)?: (?P<field>[A-Z][a-z].*)"
)
_SPEAKS_OF_START = lazy_pattern(rf"{_START_NAME}|\b{_SELF}\b[^.]{{0,80}}\b{_TAKES_EFFECT}", re.IGNORECASE)
_STATES_A_TERM = lazy_pattern(r"%|\b(?:bps|basis points?|per ?cent|rounded|rate)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Particulars:
    """Dates are ISO text. Several starts or ends mean that the document could be read more than one way."""

    title: str
    statuses: tuple[str, ...]
    merchants: tuple[str, ...]
    party: str
    """The merchant's name, where the opening gives it."""
    starts: tuple[str, ...]
    ends: tuple[str, ...]
    months: int | None
    """How long it lasts, when nothing in it says that it goes on."""
    dated: tuple[str, ...]
    """The date it bears, when it says nothing of taking effect."""
    other_dates: tuple[str, ...]
    """The dates by which it names other agreements."""
    is_ocr: bool


@remembered_whatever_the_digits
def statuses_in(words: str) -> frozenset[str]:
    """The statuses that a legend or a file name gives."""
    found = set()
    for status, pattern in _STATUS_WORDS.items():
        words, count = re.subn(rf"\b(?:{pattern})\b(?! {_TRADE})", " ", words, flags=re.IGNORECASE)
        found |= {status} if count else set()
    return frozenset(found)


@remembered
def _spellings(text: str, pattern: re.Pattern[str]) -> tuple[str, ...]:
    if not _has_year(text):
        return ()
    return tuple(match["date"] or match["named"] for match in pattern.finditer(text))


@remembered_whatever_the_digits
def _has_year(text: str) -> bool:
    return bool(re.search("[0-9]{4}", text))


@remembered_whatever_the_digits
def _says_how_long(text: str) -> bool:
    return bool(_LASTS.search(text))


@remembered_whatever_the_digits
def _names_a_merchant(text: str) -> bool:
    return bool(_MERCHANTS.search(text))


@remembered_whatever_the_digits
def _may_tell(text: str) -> bool:
    """False for most paragraphs."""
    return bool(_has_year(text) or _says_how_long(text) or _names_a_merchant(text) or _statuses_said(text))


def particulars(paragraphs: Sequence[Paragraph], document: Document, date_order: str | None) -> Particulars:
    def dates(pattern: re.Pattern[str], texts: Iterable[str]) -> tuple[str, ...]:
        if not dating:
            return ()
        spellings = (each for text in texts for each in _spellings(text, pattern))
        return tuple(sorted({day.isoformat() for each in spellings for day in meanings(each, date_order)}))

    texts = [each.text for each in paragraphs]
    telling = list(filter(_may_tell, texts))
    dating = [text for text in (*telling, *document.margins) if _has_year(text)]
    opening = _opening(paragraphs)
    has_own_label = any(re.match("(?i)amendment effective date", text) for text in dating)
    of_others = {
        text
        for text in dating
        if _OF_ANOTHER.match(text) or (has_own_label and re.match(r"(?i)(?:\w+ )?agreement effective", text))
    }
    own_opening = [
        OTHER_AGREEMENT.sub("", text)
        for text in opening
        if _has_year(text) and not (_STATES_A_TERM.search(text) or text in of_others)
    ]
    dated = dates(_DATED, opening)
    titles = [text for text in opening[:_TITLE_PARAGRAPHS] if not text.endswith(".")]
    subjects = [text for text in opening if re.match("(?i)(?:re|subject|title|document(?: type)?):", text)]
    statuses = _statuses(telling, [*opening, *document.margins])
    return Particulars(
        title=" | ".join(text[:200] for text in dict.fromkeys([*titles, *subjects])),
        statuses=tuple(sorted(statuses | {"draft"} if document.has_tracked_changes else statuses)),
        merchants=_merchants([*telling, *document.margins]),
        starts=dates(_STARTS, set(dating) - of_others) or dates(_OPENING_START, own_opening),
        ends=dates(
            _ENDS,
            (
                text
                for text in dating
                if not (_STATES_A_TERM.search(text) or text in of_others)
                and "renew" not in text
                and "thereafter" not in text
            ),
        ),
        party=_party(opening),
        months=_months(telling, texts),
        dated=() if dated and any(map(_SPEAKS_OF_START.search, texts)) else dated,
        other_dates=dates(OTHER_AGREEMENT, dating),
        is_ocr=any(
            each.is_ocr and (_STARTS.search(each.text) or _OPENING_START.search(each.text))
            for each in paragraphs
        ),
    )


def _party(opening: Sequence[str]) -> str:
    for text in (text for text in opening if "Merchant" in text):
        # The parties are read from the last "and", so that the acquirer's name is left out.
        if match := _PARTY.search(re.sub(r"^.*\) and ", "", text[:400])):
            return match["defined"] or match["field"]
    return ""


def _months(telling: Sequence[str], texts: Sequence[str]) -> int | None:
    match = next(map(_LASTS.search, filter(_says_how_long, telling)), None)
    if not match or any(map(_GOES_ON.search, texts)):
        return None
    count = match["count"].lower()
    number = int(count) if count.isdigit() else _COUNTS.split().index(count) + 1
    return number * (12 if match["unit"].lower() == "year" else 1)


def _opening(paragraphs: Sequence[Paragraph]) -> list[str]:
    """What stands above the first numbered clause."""
    texts = []
    for paragraph in paragraphs[:_OPENING_PARAGRAPHS]:
        if (label := shapes.label_of(paragraph.text)) and label.kind != "annex":
            break
        texts.append(paragraph.text)
    return texts


def _statuses(texts: Sequence[str], legends: Sequence[str]) -> set[str]:
    """A status counts in a legend, or said of the document itself: "sales draft" in a clause is none."""
    return set().union(*map(_statuses_of_legend, legends), *map(_statuses_said, texts))


@remembered_whatever_the_digits
def _statuses_of_legend(text: str) -> frozenset[str]:
    if field := _STATUS_FIELD.search(text):
        return statuses_in(re.split(r"(?i)\b(?:supersedes|replaces)\b", field[1])[0])
    return statuses_in(text) if _is_legend(text) else frozenset()


@remembered_whatever_the_digits
def _statuses_said(text: str) -> frozenset[str]:
    found = set()
    if re.search(r"(?i)[:[(] ?(?:unsigned|not (?:yet )?signed|awaiting signature)\W*$", text[-40:]):
        found.add("draft")
    if re.match("(?i)status:", text) and not (statuses_in(text) or _LIVE.search(text)):
        found.add("unknown")
    if match := _SELF_STATUS.match(text):
        said = match["draft"] or match["status"]
        # "This Agreement is terminated if ..." and "is executed in counterparts" are terms of it.
        is_term = re.search(r"(?i)\b(?:if|when|where|unless|until|upon|to the extent)\b", text)
        found |= set() if is_term else statuses_in(said) - {"executed"}
    elif re.fullmatch(r"(?i)status:? .{1,60}|\W*(?:draft|superseded)\W*", text):
        found |= statuses_in(re.split(r"(?i)\b(?:supersedes|replaces)\b", text)[0])
    return frozenset(found)


def _is_legend(text: str) -> bool:
    if re.match(r"\W*(?:DRAFT|SUPERSEDED|Superseded (?:by|on)|Draft(?: [0-9v]|[,.:]| for| only| -))", text):
        return True
    names_another = re.search(
        r"(?i)\b(?:supersedes|replaces|between|merchant:|ltd|limited|llc|inc)\b|^merchant:|^signed (?:for"
        r"|by)",
        text,
    )
    return not (names_another or text.endswith(".") or len(text.split()) > _LONGEST_LEGEND_WORDS)


def _merchants(texts: Sequence[str]) -> tuple[str, ...]:
    found = set()
    for match in (match for text in filter(_names_a_merchant, texts) for match in _MERCHANTS.finditer(text)):
        named = re.split(", and |, | and ", match["labelled"] or match["bare"] or match["bracketed"])
        is_field = (
            match["labelled"] and ":" in match[0] and match.end() == len(match.string) and len(named) == 1
        )
        found |= {each for each in named if is_field or re.search("[0-9]", each)}
    return tuple(sorted(found))
