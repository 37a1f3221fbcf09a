"""An agreement with its names, dates and figures as slots, so that one reading serves its whole template."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic import ValidationError

from fx_pipeline.contracts.parsing.dates import DATE, meanings
from fx_pipeline.contracts.reading.grammar.mentions import mentions
from fx_pipeline.contracts.reading.masking import masked
from fx_pipeline.contracts.reading.parties import is_only_formal, names_in, without_names
from fx_pipeline.contracts.reading.passages import bearing
from fx_pipeline.domain.agreement import Agreement, Dated
from fx_pipeline.domain.cache import (
    lazy_pattern,
    remembered,
    remembered_for_a_template,
    remembered_per_object,
)
from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.term_faults import first_fault
from fx_pipeline.domain.terms import Condition

Sentences = tuple[str, ...]
Slot = tuple[str, Any]
"""Its kind and its value. One that cannot be made out has its text, and so feeds no term."""

_CLOCK = r"[0-9]{1,2}(?:(?::[0-9]{2}){0,2} ?[ap](?:\.m\.|m\b)|(?::[0-9]{2}){1,2})"
_SLOT = lazy_pattern(
    rf"(?i)(?P<date>{DATE})|\b(?P<time>{_CLOCK})"
    r"|(?P<number>[0-9]+(?:[.,][0-9]+)*)(?P<bps> ?(?:%|per ?cent|bps?\b|basis points?))?"
)
_KIND_OF = {"bps": "bps", "cutoff": "time", "captured_from": "date", "captured_to": "date"}
_KIND_OF |= dict.fromkeys((*Condition.SIZES, "fixed", "minimum"), "number")
# A figure that is worked out from others may happen to equal a slot that it does not follow.
_RELATIVE = lazy_pattern(
    r"(?i)\b(?:half(?! a| away| up)|halved|double|twice|times the|less(?:er)?\b(?! than)|minus|discount"
    r"|(?:reduced|increased|raised) by|additional|further|extra|on top|lower|higher|greater(?! than))"
)
_DURATION = lazy_pattern(r"(?i)\b(?:months?|weeks?|years?|anniversary|(?<!business )days)\b")
_OF_THE_PAPER = lazy_pattern(r"(?i)(?:this|the) (?:\w+ ){0,3}(?:agreement|amendment|addendum|letter|term)\b")
_LEAST_LIKENESS = 0.6


class Slotted(NamedTuple):
    pattern: str
    slots: tuple[Slot, ...]
    """Its dates and figures. A name feeds no term, so is not kept."""


def sentences_of(agreement: Agreement) -> Sentences:
    return tuple(masked(each.text) for each in agreement.lines)


@remembered_per_object
def template_id(agreement: Agreement) -> str:
    patterns = [each.pattern for each in slotted(sentences_of(agreement))]
    places = [(each.number, each.document) for each in agreement.lines]
    scans = [each.sha256 for each in agreement.documents if each.is_ocr]
    return digest([patterns, places, agreement.clauses, scans])


@remembered_for_a_template
def slotted(sentences: Sentences) -> tuple[Slotted, ...]:
    names = names_in(sentences)
    return tuple(_slotted(without_names(each, names)) for each in sentences)


@remembered
def _slotted(sentence: str) -> Slotted:
    return Slotted(_SLOT.sub(_blank, sentence), tuple(map(_slot, _SLOT.finditer(sentence))))


def _blank(found: re.Match[str]) -> str:
    return "<figure>" if found["bps"] else f"<{found.lastgroup}>"


def _slot(found: re.Match[str]) -> Slot:
    kind, read = str(found.lastgroup), mentions(found[0])
    values: Any = {"bps": read.bps, "number": read.numbers, "time": read.times}.get(kind)
    values = meanings(found[0], None) if kind == "date" else list(values)
    return (kind, values[0]) if len(values) == 1 else (kind, found[0])


class _DoesNotCarry(Exception):
    pass


def carried(terms: Sequence[Dated], old: Sentences, new: Sentences, *, strictly: bool) -> list[Dated] | None:
    """The terms of one agreement with the dates and figures of another on its template, if they follow.

    A changed figure must feed a term. Unless `strictly`, that holds only in the lines that the terms cite.
    """
    pairs = [
        list(zip(one.slots, other.slots, strict=True))
        for one, other in zip(slotted(old), slotted(new), strict=True)
    ]
    changed = {(at, slot) for at, own in enumerate(pairs) for slot, other in own if slot != other}
    if not changed:
        return list(terms)
    fed: set[tuple[int, Slot]] = set()
    try:
        result = [_Filling(each, old, pairs, fed).filled() for each in terms]
    except (_DoesNotCarry, ValidationError):
        return None
    cited = {at for each in terms for at in (*each.lines, *each.set_aside)}
    for at, (kind, _) in changed - fed:
        if at in cited or (strictly and (kind != "date" or not _dates_the_paper(old[at]))):
            return None
    days = [(one.first, other.first) for one, other in pairwise(result) if one.clause == other.clause]
    return result if all(later and (not first or first < later) for first, later in days) else None


def _dates_the_paper(sentence: str) -> bool:
    """Any other date may start or end a concession that nobody has read."""
    return bool(is_only_formal(sentence) or _OF_THE_PAPER.match(sentence)) and not bearing(sentence)


class _Filling:
    def __init__(
        self, dated: Dated, old: Sentences, pairs: list[list[tuple[Slot, Slot]]], fed: set[tuple[int, Slot]]
    ) -> None:
        self._dated, self._pairs, self._fed = dated, pairs, fed
        self._wording = " ".join(old[at] for at in dated.lines)
        self._moved: defaultdict[str, set[tuple[Any, Any]]] = defaultdict(set)

    def filled(self) -> Dated:
        dated = self._dated
        first = dated.first and self._value("date", dated.first)
        terms = dated.terms and dated.clause.model.model_validate(self._shape(dated.terms.to_json()))
        for kind in ("number", "date"):
            # Rules are ranked by the order of their thresholds.
            if any(one[1] >= other[1] for one, other in pairwise(sorted(self._moved[kind]))):
                raise _DoesNotCarry
        if terms and terms != dated.terms and first_fault(terms):
            raise _DoesNotCarry
        return dated._replace(first=first, terms=terms)

    def _shape(self, shape: Any, key: str = "") -> Any:
        if isinstance(shape, dict):
            return {name: self._shape(each, name) for name, each in shape.items()}
        if isinstance(shape, list):
            return [self._shape(each, key) for each in shape]
        if not shape or key not in _KIND_OF:
            return shape
        kind = _KIND_OF[key]
        if kind == "time":
            return self._value(kind, next(iter(mentions(shape).times), shape))
        return self._value(kind, date.fromisoformat(shape) if kind == "date" else Decimal(shape))

    def _value(self, kind: str, value: Any) -> Any:
        # An amendment's date is seldom in the sentence that it brings in.
        places = [self._dated.lines, range(len(self._pairs))][: 1 + (kind == "date")]
        if all(one == other for at in places[-1] for one, other in self._pairs[at] if one[0] == kind):
            return value
        if (_DURATION if kind == "date" else _RELATIVE).search(self._wording):
            raise _DoesNotCarry
        # "Until 31 July" ends on one day, and lets another figure start on the next.
        shifts: list[Any] = [timedelta(each) for each in (0, 1, -1)] if kind == "date" else [None]
        for lines in places:
            for shift in shifts:
                slot = kind, (value - shift if shift else value)
                if found := {(at, other[1]) for at in lines for one, other in self._pairs[at] if one == slot}:
                    new, *others = {each for _, each in found}
                    if others or isinstance(new, str):
                        raise _DoesNotCarry
                    self._fed |= {(at, slot) for at, _ in found}
                    self._moved[kind].add((value, new := new + shift if shift else new))
                    return new
        raise _DoesNotCarry


def is_like(old: Sentences, new: Sentences) -> bool:
    one, other = ({each.pattern for each in slotted(own)} for own in (old, new))
    return len(one & other) >= _LEAST_LIKENESS * max(len(one), len(other))


def differences(old: Sentences, new: Sentences) -> Iterator[str]:
    """Changes of wording if there are any, else of figures, else of dates. Names are never among them."""
    one, other = slotted(old), slotted(new)
    for kinds in ((), ("bps", "number", "time"), ("date",)):
        before, after = (
            [(each.pattern, *(slot for slot in each.slots if slot[0] in kinds)) for each in own]
            for own in (one, other)
        )
        for edit, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
            was, now = " ".join(old[start:end]), " ".join(new[new_start:new_end])
            if edit != "equal":
                yield {"insert": f'It adds "{now}"', "delete": f'It lacks "{was}"'}.get(
                    edit, f'It has "{now}" in place of "{was}"'
                )
        if before != after:
            return
