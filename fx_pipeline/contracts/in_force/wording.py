"""The passages of a document, and the text that they make for each term."""

from collections import defaultdict
from collections.abc import Sequence

from fx_pipeline.contracts.in_force.distant_sentences import is_definition, remote_passages
from fx_pipeline.contracts.in_force.papers import Paper
from fx_pipeline.contracts.in_force.schedule import Passage, schedule_parts, schedule_passages
from fx_pipeline.contracts.in_force.subjects import stated_anywhere
from fx_pipeline.contracts.reading.schedule import clause_texts
from fx_pipeline.domain.cache import remembered
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.reading import ClauseText
from fx_pipeline.domain.terms import CLAUSES, WORDS_FOR, Clause

_shared_text = remembered(ClauseText)


def passages_of(paper: Paper) -> tuple[Passage, ...]:
    inside = schedule_parts(paper.parts)
    own = [
        each
        for each in schedule_passages(paper.parts, inside)
        if each.home or not is_definition(each.sentence.text)
    ]
    homes = {each.home for each in own}
    remote = [
        # A term that the schedule leaves to the rest of the agreement is stated there, not varied.
        each._replace(question=None)
        if each.home not in homes and stated_anywhere(each.sentence.text)
        else each
        for each in remote_passages(paper.parts, inside, own)
    ]
    return (*own, *remote)


def provisions_from(passages: Sequence[Passage], name: str) -> dict[Clause, Provision]:
    """Undated provisions. `name` is the document to ask about when a term is missing."""
    sections: list[tuple[str, str, list[str]]] = []
    by_home: defaultdict[Clause | None, list[Passage]] = defaultdict(list)
    last = None
    for each in passages:
        by_home[each.home].append(each)
        if not each.is_remote:
            key = each.home, each.sentence.file, each.sentence.section
            if key != last or not sections[-1][2][-1].endswith("."):
                sections.append((each.home or "", each.heading, []))
            sections[-1][2].append(each.sentence.text)
            last = key
    texts = clause_texts(sections)
    return {clause: _provision(texts[clause], by_home[clause], by_home[None], name) for clause in CLAUSES}


def _provision(text: ClauseText, own: Sequence[Passage], homeless: Sequence[Passage], name: str) -> Provision:
    sentences, question, is_ocr = dict.fromkeys(text.sentences), None, False
    for each in own:
        question, is_ocr = question or each.question, is_ocr or each.sentence.is_ocr
        if each.is_remote:
            sentences[each.sentence.text] = None
    text = _shared_text(text.clause, tuple(sentences))
    if not own:
        return Provision(
            text, question=f"No wording on {WORDS_FOR[text.clause]} was found in {name}. What was agreed?"
        )
    for each in homeless:
        is_ocr = is_ocr or (each.sentence.is_ocr and each.sentence.text in sentences)
    first = own[0].sentence
    return Provision(
        text,
        question=question,
        is_ocr=is_ocr,
        source_file=first.file.source_file,
        source_sha256=first.file.sha256,
        source_page=first.page,
    )
