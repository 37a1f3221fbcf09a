"""Arranges paragraphs into the sections of an agreement, under whatever numbering it uses."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from fx_pipeline.contracts.parsing import shapes
from fx_pipeline.contracts.parsing.reflow import Paragraph
from fx_pipeline.contracts.parsing.shapes import Label
from fx_pipeline.domain.cache import remembered, remembered_for_a_template

_RUN_IN = re.compile(
    rf"([^0-9]{{2,60}}?)(?:\.|:| [{shapes.DASHES}]) (?=[{shapes.OPENING_QUOTES}]?(?:[A-Z][a-z]+|A) )"
)
_CAPITALS_LEVEL, _PLAIN_LEVEL = 8, 9
_DEEPEST = 12
_RECORDED = ("text", "page", "is_ocr", "cells", "turns")
SIGNATURES = "Signatures"


class _Head(NamedTuple):
    """What opens a section."""

    kind: str
    name: str
    heading: str
    level: int


class _Place(NamedTuple):
    parent: int | None
    annex: str
    """The schedule or annex that a section is in, such as "schedule 4"."""
    number: str


class _Open(NamedTuple):
    section: int
    kind: str
    level: int


def outline(paragraphs: Sequence[Paragraph]) -> list[dict[str, Any]]:
    """A record for each section. The first is the document itself, and a parent comes before its children."""
    heads = []
    sections: list[tuple[str, int | None, bool, list[Paragraph]]] = [("", None, False, [])]
    for each in _without_annex_lists(paragraphs):
        head, body = _head_and_body(each)
        if head:
            heads.append(head)
            sections.append((head.heading, each.page, each.is_ocr, []))
        if body:
            sections[-1][-1].append(body)
    placed = zip(_places(tuple(heads)), sections, strict=True)
    return [_record(place, heading, page, is_ocr, *body) for place, (heading, page, is_ocr, body) in placed]


@remembered
def _record(place: _Place, heading: str, page: int | None, is_ocr: bool, *body: Paragraph) -> dict[str, Any]:
    """Documents on one template share most of these."""
    paragraphs = [{name: getattr(each, name) for name in _RECORDED} for each in body]
    return place._asdict() | {"heading": heading, "page": page, "is_ocr": is_ocr, "paragraphs": paragraphs}


@remembered_for_a_template
def _places(heads: tuple[_Head, ...]) -> list[_Place]:
    places = [_Place(None, "", "")]
    stack: list[_Open] = []
    for kind, name, heading, level in heads:
        opened = _Open(len(places), kind, level)
        stack = [] if heading == SIGNATURES else _still_open(stack, opened)[:_DEEPEST]
        parent = stack[-1].section if stack else 0
        annex, number = (name, "") if kind == "annex" else (places[parent].annex, name)
        places.append(_Place(parent, annex, number))
        if heading != SIGNATURES:
            stack.append(opened)
    return places


@remembered
def _head_and_body(paragraph: Paragraph) -> tuple[_Head | None, Paragraph | None]:
    label, heading, text = _parts(paragraph.text, paragraph.is_heading, paragraph.cells)
    if not (label or heading):
        return None, paragraph if text else None
    kind, name = (label.kind, label.name) if label else ("", "")
    level = paragraph.level or (_CAPITALS_LEVEL if heading.isupper() else _PLAIN_LEVEL)
    return _Head(kind, name, heading, level), paragraph._replace(text=text) if text else None


def _parts(text: str, is_heading: bool, cells: tuple[str, ...]) -> tuple[Label | None, str, str]:
    """A paragraph's number, its heading and its wording, any of which may be missing."""
    if shapes.SIGNING.match(text):
        return None, SIGNATURES, text
    label = shapes.label_of(text)
    rest = label.rest if label else text
    if is_heading:
        return label, rest.rstrip(".:"), ""
    *before, last = cells or ("",)
    if before and last.endswith(".") and last[0].isupper() and shapes.is_heading(" ".join(before)):
        label = shapes.label_of(" ".join(before))
        return label, label.rest if label else " ".join(before), last
    if label and (match := _RUN_IN.match(rest)) and shapes.is_title(match[1]):
        return label, match[1], rest[match.end() :]
    return label, "", rest


def _still_open(stack: list[_Open], new: _Open) -> list[_Open]:
    if new.kind == "annex":
        return []
    for at, each in enumerate(stack):
        if _closes(new, each):
            return stack[:at]
    return stack


def _closes(new: _Open, old: _Open) -> bool:
    if new.level < _CAPITALS_LEVEL and old.level < _CAPITALS_LEVEL:
        is_deeper_number = new.kind.isdigit() and (old.kind == "annex" or "1" <= old.kind < new.kind < "a")
        return new.level <= old.level and not is_deeper_number
    if new.kind.isdigit():
        return old.kind.isdigit() and old.kind >= new.kind
    if new.kind == "part":
        return old.kind == "part" or old.kind.isdigit()
    if old.kind:
        return old.kind.isdigit() and new.level < min(old.level, _PLAIN_LEVEL)
    return new.level <= old.level


def _without_annex_lists(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """A list of the schedules would otherwise open them. A bare "SCHEDULE 4" takes the title below it."""
    labels = [shapes.label_of(each.text) if each.is_heading else None for each in paragraphs]
    names = [label.name if label and label.kind == "annex" else "" for label in labels]
    last_seen = {name: at for at, name in enumerate(names)}
    kept: list[Paragraph] = []
    for at, (paragraph, name) in enumerate(zip(paragraphs, names, strict=True)):
        is_listed = (
            name and last_seen[name] > at and any([*names[max(at - 1, 0) : at], *names[at + 1 : at + 2]])
        )
        before = labels[at - 1] if at else None
        if paragraph.is_heading and not labels[at] and before and not before.rest and kept:
            kept[-1] = kept[-1]._replace(text=f"{kept[-1].text} {paragraph.text}")
        elif not is_listed:
            kept.append(paragraph)
    return kept
