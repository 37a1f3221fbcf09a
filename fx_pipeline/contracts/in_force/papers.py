"""A document among a merchant's papers: its sentences, and what it says of itself."""

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from fx_pipeline.contracts.in_force.filing import ContractFile
from fx_pipeline.contracts.in_force.subjects import could_vary
from fx_pipeline.contracts.parsing.outline import SIGNATURES
from fx_pipeline.contracts.parsing.shapes import without_item_marker
from fx_pipeline.contracts.reading.masking import masked
from fx_pipeline.contracts.reading.sentences import split_sentences
from fx_pipeline.domain.agreement import place
from fx_pipeline.domain.cache import remembered, remembered_whatever_the_digits

Place = tuple[str, str]
"""An annex and a number in it, either of which may be empty: ("schedule 4", "3.1")."""


class Sentence(NamedTuple):
    text: str
    file: ContractFile
    section: int
    page: int | None
    is_ocr: bool
    opens_paragraph: bool = True
    label: str = ""


@dataclass(eq=False, slots=True)
class Part:
    """A section of a document."""

    index: int
    above: tuple[int, ...]
    """The sections that it is in, outermost first, ending with itself."""
    annex: str
    number: str
    heading: Sentence
    places: frozenset[Place]
    """Every reference that takes it in."""
    sentences: list[Sentence]
    wording: list[Sentence]
    """Its sentences, less those that only date, identify or sign the document."""
    has_children: bool = False

    @property
    def label(self) -> str:
        return _label(self.annex, self.number)


@dataclass(frozen=True, eq=False)
class Paper:
    file: ContractFile
    record: dict[str, Any]

    def days(self, name: str) -> list[date]:
        return [date.fromisoformat(day) for day in self.record[name]]

    @cached_property
    def parts(self) -> list[Part]:
        parts: list[Part] = []
        for index, section in enumerate(self.record["sections"]):
            parent = None if section["parent"] is None else parts[section["parent"]]
            if parent:
                parent.has_children = True
            annex, number = section["annex"], section["number"]
            places = _places(annex, number)
            sentences = self._sentences(section["paragraphs"], index, _label(annex, number))
            is_signing = section["heading"] == SIGNATURES
            parts.append(
                Part(
                    index,
                    (*(parent.above if parent else ()), index),
                    annex,
                    number,
                    Sentence(section["heading"], self.file, index, section["page"], section["is_ocr"]),
                    places | parent.places if parent else places,
                    sentences,
                    [each for each in sentences if not is_particular(each.text)][is_signing:],
                )
            )
        return parts

    def _sentences(self, paragraphs: list[dict[str, Any]], section: int, label: str) -> list[Sentence]:
        return [
            Sentence(
                text,
                self.file,
                section,
                each["page"] and each["page"] + sum(turn >= left for turn in each["turns"]),
                each["is_ocr"],
                is_first,
                label,
            )
            for each in paragraphs
            for text, left, is_first in _cut(each["text"])
        ]


@remembered
def _label(annex: str, number: str) -> str:
    kind, _, name = annex.partition(" ")
    return ", paragraph ".join(filter(None, (f"{kind.title()} {name.upper()}".strip(), number.upper())))


@remembered
def _places(annex: str, number: str) -> frozenset[Place]:
    numbers = [".".join(number.split(".")[:depth]) for depth in range(number.count(".") + 2)]
    return frozenset((annex, each) for each in numbers if annex or each)


@remembered
def _cut(paragraph: str) -> tuple[tuple[str, int, bool], ...]:
    """Each sentence, how many characters are left from its start, and whether it is the first."""
    text = without_item_marker(paragraph)
    cut, left = [], len(text)
    for sentence in split_sentences([text]):
        cut.append((sentence, left, left == len(text)))
        left -= len(sentence) + 1
    return tuple(cut)


_PARTICULAR = re.compile(
    r"(?:effective(?: date| from| to)?|(?:commencement|start|expiry|end) date|status|version|dated?|acquirer"
    r"|parties"
    r"|merchant(?: id| name| number| no\.?)?|mid|name|title|by)(?::| (?=[A-Z0-9]\S*[0-9]"
    r"| ?[0-9]))[^%]{0,100}$"
    r"|(?:this|these) (?:[\w-]+ ){0,3}(?:agreement|schedule|annex|appendix|terms|amendment"
    r"|document)(?: \w{1,2})?"
    r" (?:(?:takes? effect|is effective|comes? into (?:force|effect)|commences|applies) (?:on|from"
    r"|as of) (?:\S+ ){0,4}\S+"
    r"|(?:forms?|is|are) part of (?:[\w-]+ ){1,12}\S+|is (?:made|entered into|governed|between) .*)$",
    re.IGNORECASE,
)


@remembered_whatever_the_digits
def is_particular(text: str) -> bool:
    return bool(_PARTICULAR.match(text)) and not (
        could_vary(text) or re.search(r"(?i)\b(?:clause|paragraph|section)s? \S*[0-9]", text)
    )


def where(sentence: Sentence) -> str:
    return place(sentence.label, sentence.file.source_file, sentence.page)


def quoted(sentence: Sentence) -> str:
    return f'"{masked(sentence.text)}"'
