"""Finds the FX schedule in a document, and sorts its sentences under the four terms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fx_pipeline.contracts.in_force import subjects
from fx_pipeline.contracts.in_force.papers import Part, Place, Sentence
from fx_pipeline.contracts.in_force.subjects import NONE, Clauses
from fx_pipeline.contracts.parsing.outline import SIGNATURES
from fx_pipeline.contracts.reading.cues import cue
from fx_pipeline.contracts.reading.grammar.affected_clauses import leans_on_its_neighbour, narrows_its_section
from fx_pipeline.domain.cache import remembered, remembered_for_a_template
from fx_pipeline.domain.terms import CLAUSES, Clause

_NEUTRAL_HEADING = cue(
    r"^(?:what|how|which)|definitions?|interpretation|general|standard|terms|agreement|schedule|^settlement$"
    r"|scope"
)
_MOST_TERMS = 3
_LONGEST_UNTITLED_SCHEDULE = 40
"""In sentences. A longer stretch with no FX title is an agreement that holds a schedule."""


class Passage(NamedTuple):
    """A sentence that bears on the terms. One without a `home` goes to whichever terms it could vary."""

    sentence: Sentence
    home: Clause | None
    places: frozenset[Place]
    heading: str = ""
    question: str | None = None
    is_remote: bool = False
    """It stands outside the FX schedule."""


class _Sketch(NamedTuple):
    """All that decides whether a section is in the schedule. Contracts from one template share theirs."""

    above: tuple[int, ...]
    annex: str
    number: str
    heading: str
    said: tuple[Clauses, ...]


def schedule_parts(parts: Sequence[Part]) -> set[int]:
    """The sections of the FX schedule: under an FX title, under the terms' own headings, or bare."""
    return _in_schedule(
        tuple(
            (
                part.above,
                part.annex,
                part.number,
                part.heading.text,
                tuple([subjects.stated_anywhere(each.text) for each in part.sentences]),
            )
            for part in parts
        )
    )


@remembered_for_a_template
def _in_schedule(sketches: tuple[tuple[Any, ...], ...]) -> set[int]:
    parts = dict(enumerate(map(_Sketch._make, sketches)))
    stated: defaultdict[int, Clauses] = defaultdict(frozenset)
    size: defaultdict[int, int] = defaultdict(int)
    for part in parts.values():
        own = subjects.of_heading(part.heading).union(*part.said) if part.said else NONE
        for index in part.above:
            stated[index] |= own
            size[index] += len(part.said)

    def innermost(candidates: set[int]) -> set[int]:
        full = (at for at in candidates if len(stated[at]) >= _MOST_TERMS)
        return candidates.difference(*(parts[at].above[:-1] for at in full))

    def is_titled(at: int) -> bool:
        is_whole_agreement = size[at] > _LONGEST_UNTITLED_SCHEDULE and at == 1 and not parts[at].annex
        return subjects.is_fx_title(parts[at].heading) and bool(stated[at]) and not is_whole_agreement

    def under(roots: set[int]) -> set[int]:
        return {at for at, part in parts.items() if roots.intersection(part.above)}

    roots = innermost(set(filter(is_titled, parts)))
    if main := {at for at in roots if len(stated[at]) >= _MOST_TERMS}:
        return under(main)
    headed = {at for at, part in parts.items() if subjects.of_heading(part.heading) and size[at]}
    whole = {
        at for at, part in parts.items() if len(stated[at]) >= _MOST_TERMS and (part.number or part.annex)
    }
    roots |= headed | {at for at in innermost(whole) if size[at] <= _LONGEST_UNTITLED_SCHEDULE}
    covered = NONE.union(*(stated[at] for at in roots))
    # A heading such as Refunds or Exceptions, right after a term's own, goes on with the schedule.
    roots |= {at + 1 for at in under(headed) if at + 1 in parts and subjects.narrows(parts[at + 1].heading)}
    return under(roots) | {at for at, part in parts.items() if any(each - covered for each in part.said)}


def schedule_passages(parts: Sequence[Part], inside: set[int]) -> list[Passage]:
    passages: list[Passage] = []
    for part in (parts[index] for index in sorted(inside)):
        if part.heading.text != SIGNATURES:
            headed = [parts[index] for index in part.above if index in inside]
            passages += _sorted(part, _heading_clause(headed))
    return passages


def _heading_clause(headed: Sequence[Part]) -> Clause | None:
    """The term that the nearest heading names. A number counts only as C.1 to C.4, with text to match."""
    for part in reversed(headed):
        found = subjects.of_schedule_heading(part.heading.text)
        is_schedule_title = (
            part is not headed[-1] and part is headed[0] and len(headed) > 1 and _titles_all(part)
        )
        if len(found) == 1 and not is_schedule_title:
            return next(iter(found))
        said = {subjects.stated_in_schedule(each.text) for each in part.sentences}
        for clause in CLAUSES:
            if part.number == clause.lower() and (
                clause in said or (said == {None} and not part.heading.text)
            ):
                return clause
        if found:
            return None
    return None


def _titles_all(part: Part) -> bool:
    """A schedule may be called Exchange Rates or Currencies, and hold all four terms."""
    return not part.number or "." not in part.number


@remembered
def _limits_its_text(heading: str, has_children: bool) -> bool:
    """ "Refunds" or "Mobile payments", over "The markup is nil", is part of what the sentence says."""
    if subjects.FX.search(heading) or subjects.of_schedule_heading(heading):
        return subjects.narrows(heading) and not (has_children and subjects.FX.search(heading))
    return not _NEUTRAL_HEADING.search(heading) and (
        subjects.narrows(heading) or narrows_its_section(heading)
    )


def _carries_on(sentence: Sentence) -> bool:
    return not sentence.opens_paragraph or leans_on_its_neighbour(sentence.text)


def _sorted(part: Part, clause: Clause | None) -> Iterator[Passage]:
    sentences, heading = part.wording, part.heading.text
    said = [subjects.stated_in_schedule(each.text) for each in sentences]
    if clause and len({*said} - {None}) >= _MOST_TERMS:
        clause = None
    is_annex_title = bool(part.annex and not part.number and len(part.places) == 1 and len(part.above) == 2)
    is_document_title = part.index == 1 and not (part.number or clause)
    is_wording = _limits_its_text(heading, part.has_children) and not (is_annex_title or is_document_title)
    is_bare = heading and not (
        part.sentences or part.has_children or part.number or subjects.of_heading(heading)
    )
    if is_wording or (is_bare and clause):
        homes = dict.fromkeys([clause] if clause else filter(None, said))
        yield from (Passage(part.heading, home, part.places) for home in homes)
    home = None
    passed: set[Clause | None] = set()
    for sentence, own in zip(sentences, said, strict=True):
        carries_on = home and not clause and _carries_on(sentence)
        if carries_on and own == Clause.CURRENCIES != home and own in passed:
            # "Transactions presented in EUR are exempt" may well go on with the term before it.
            yield Passage(sentence, home, part.places)
        passed.add(own)
        home = clause or own or (home if carries_on else None)
        if home or part.index:
            yield Passage(sentence, home, part.places, "" if home else heading)
        elif any(said[: sentences.index(sentence)]):
            yield Passage(sentence, None, part.places)
