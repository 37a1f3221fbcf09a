"""A document among a merchant's papers: its sentences, and what it says of itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from fx_pipeline.ingest.contracts.outline import SIGNATURES
from fx_pipeline.ingest.contracts.shapes import without_item_marker
from fx_pipeline.pipeline.contracts.filing import ContractFile
from fx_pipeline.pipeline.contracts.subjects import could_vary
from fx_pipeline.reading.sentences import split_sentences

Place = tuple[str, str]
"""An annex and a number in it, either of which may be empty: ("schedule 4", "3.1")."""


@dataclass(frozen=True)
class Sentence:
    text: str
    file: ContractFile
    section: int
    page: int | None
    is_ocr: bool
    opens_paragraph: bool = True


@dataclass(frozen=True, eq=False)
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
    sentences: tuple[Sentence, ...]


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
            annex, number = section["annex"], section["number"]
            numbers = [".".join(number.split(".")[:depth]) for depth in range(number.count(".") + 2)]
            places = frozenset((annex, each) for each in numbers if annex or each)
            parts.append(
                Part(
                    index,
                    (*(parent.above if parent else ()), index),
                    annex,
                    number,
                    Sentence(section["heading"], self.file, index, section["page"], section["is_ocr"]),
                    places | parent.places if parent else places,
                    tuple(
                        each
                        for paragraph in section["paragraphs"]
                        for each in self._sentences(paragraph, index)
                    ),
                )
            )
        return parts

    def _sentences(self, paragraph: dict[str, Any], section: int) -> Iterator[Sentence]:
        text = without_item_marker(paragraph["text"])
        left = len(text)
        for sentence in split_sentences([text]):
            page = paragraph["page"] and paragraph["page"] + sum(turn >= left for turn in paragraph["turns"])
            yield Sentence(sentence, self.file, section, page, paragraph["is_ocr"], left == len(text))
            left -= len(sentence) + 1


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


def _is_particular(text: str) -> bool:
    says_more = could_vary(text) or re.search(r"(?i)\b(?:clause|paragraph|section)s? \S*[0-9]", text)
    return bool(_PARTICULAR.match(text)) and not says_more


def wording_of(part: Part) -> list[Sentence]:
    """Its sentences, less those that only date, identify or sign the document."""
    is_signing = part.heading.text == SIGNATURES
    return [each for each in part.sentences if not _is_particular(each.text)][is_signing:]


def where(sentence: Sentence) -> str:
    return (
        f"{sentence.file.source_file}, page {sentence.page}," if sentence.page else sentence.file.source_file
    )


def quoted(sentence: Sentence) -> str:
    return f'"{sentence.text}"' if len(sentence.text) <= 300 else f'"{sentence.text[:300]}..."'
