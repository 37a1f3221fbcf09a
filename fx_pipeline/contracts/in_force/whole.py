"""Numbers every sentence of an agreement and of the papers beside it. None is left out for its topic."""

from collections.abc import Collection, Iterator, Sequence

from fx_pipeline.contracts.in_force.instructions import instructions_of
from fx_pipeline.contracts.in_force.paper_status import Standing
from fx_pipeline.contracts.in_force.papers import Sentence
from fx_pipeline.contracts.parsing.outline import SIGNATURES
from fx_pipeline.domain.agreement import Agreement, Document, Line
from fx_pipeline.domain.cache import remembered
from fx_pipeline.domain.inputs import Provision

# Agreements on one template share most of their lines.
_line = remembered(Line)


def whole(
    papers: Sequence[Standing], provisions: tuple[Provision, ...], brought_in: Collection[Sentence]
) -> Agreement:
    """`brought_in` is the new wording of the amendments that were applied."""
    lines = (line for at, each in enumerate(papers) for line in _lines(each, at, brought_in))
    documents = (Document(each.name, each.paper.file.sha256, each.paper.record["is_ocr"]) for each in papers)
    return Agreement(tuple(lines), provisions, tuple(documents))


def _lines(standing: Standing, document: int, brought_in: Collection[Sentence]) -> Iterator[Line]:
    parts = standing.paper.parts
    instructions = instructions_of(standing.paper) if standing.kind == "amendment" else []
    carried_out = {each.said for each in instructions if any(new in brought_in for _, new in each.body)}
    for part in parts:
        above = (parts[at].heading.text for at in reversed(part.above))
        heading, own = next(filter(None, above), ""), part.heading
        if own.text and own.text != SIGNATURES:
            is_heading = part.sentences or part.has_children or part.index == 1
            yield _line(
                own.text, part.label, heading, "heading" if is_heading else "wording", document, own.page
            )
        wording = {each.text for each in part.wording if each not in carried_out}
        for each in part.sentences:
            yield _line(
                each.text,
                part.label,
                heading,
                "wording" if each.text in wording else "formality",
                document,
                each.page,
            )
