"""All the sentences that one merchant's terms may come from, and terms that are dated and cite them."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import READ_BY_MODELS, Clause, Terms

if TYPE_CHECKING:
    from fx_pipeline.domain.inputs import Provision

ID_LENGTH = 12


def place(number: str, document: str, page: int | None) -> str:
    """As a question names it: "Clause 7.2 of terms.pdf (page 3)"."""
    named = f"Clause {number}" if len(number.split()) == 1 else number
    return (" of ".join(filter(None, (named, document))) or "The schedule") + (
        f" (page {page})" if page else ""
    )


class Line(NamedTuple):
    """A sentence, a table's row or a heading."""

    text: str
    number: str = ""
    """The contract's own, such as 7.2 or Schedule 4, 3."""
    heading: str = ""
    role: Literal["wording", "heading", "formality"] = "wording"
    """A formality dates, identifies or signs a document, or brings in an amendment's new wording."""
    document: int = 0
    page: int | None = None


class Document(NamedTuple):
    name: str
    sha256: str
    is_ocr: bool = False


@dataclass(frozen=True, eq=False)
class Agreement:
    """An agreement with its amendments and order forms, or the schedule that a text statement prints."""

    lines: tuple[Line, ...]
    provisions: tuple["Provision", ...]
    """The wording that was gathered for each term over time. They have no agreement themselves."""
    documents: tuple[Document, ...] = ()
    clauses: tuple[Clause, ...] = READ_BY_MODELS
    """The terms that it is read for."""
    prints_rates: bool = False
    """A text statement has its own rate sheet, whatever its schedule calls that rate."""

    @cached_property
    def id(self) -> str:
        """Names the exact wording. Another scan could be misread into the same words, so scans count."""
        scans = [each.sha256 for each in self.documents if each.is_ocr]
        return digest([[(each.text, each.number, each.document) for each in self.lines], self.clauses, scans])

    @property
    def short_id(self) -> str:
        return self.id[:ID_LENGTH]

    @property
    def name(self) -> str:
        return self.documents[0].name if self.documents else "the schedule"

    def place(self, line: Line) -> str:
        return place(line.number, self.documents[line.document].name if self.documents else "", line.page)

    def lines_of(self, sentence: str) -> list[int]:
        """Gathering may join rows, or cut the new wording out of an amendment's sentence."""
        return [at for at, each in enumerate(self.lines) if each.text == sentence] or [
            at
            for at, each in enumerate(self.lines)
            if sentence.rstrip(".") in each.text or (each.text in sentence and each.role != "heading")
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Agreement) and (self.id, self.documents) == (other.id, other.documents)

    def __hash__(self) -> int:
        return hash(self.documents or self.id)

    def __repr__(self) -> str:
        return f"Agreement({self.id})"


class Dated(NamedTuple):
    """One term of an agreement, from a capture date until the next. Numbers are those of its lines."""

    clause: Clause
    first: date | None
    terms: Terms | None
    """None when the lines leave it open."""
    lines: tuple[int, ...]
    """The one best cited comes first."""
    rule_lines: tuple[int, ...] = ()
    set_aside: tuple[int, ...] = ()
    """Lines with a figure that was dismissed, such as an example's."""
    objection: str | None = None
    """Why it cannot be applied."""

    def to_json(self) -> Record:
        first, terms = self.first and self.first.isoformat(), self.terms and self.terms.to_json()
        return self._asdict() | {"first": first, "terms": terms}

    @classmethod
    def from_json(cls, kept: Record) -> Self:
        clause = Clause(kept["clause"])  # type: ignore[call-arg]
        return cls(
            clause,
            kept["first"] and date.fromisoformat(kept["first"]),
            kept["terms"] and clause.model.model_validate(kept["terms"]),
            tuple(kept["lines"]),
            tuple(kept["rule_lines"]),
            tuple(kept["set_aside"]),
            kept["objection"],
        )
