"""The questions that the papers beside an agreement raise: side letters, notices and revocations."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from fx_pipeline.contracts.in_force.distant_sentences import reached_by
from fx_pipeline.contracts.in_force.paper_status import Standing
from fx_pipeline.contracts.in_force.papers import Sentence, quoted, where
from fx_pipeline.contracts.in_force.subjects import EVERY, Clauses
from fx_pipeline.domain.cache import remembered_per_object


class SidePapers:
    def __init__(self, papers: Sequence[Standing]) -> None:
        self.papers = [each for each in papers if each.kind != "unrelated" or each.may_bind]
        self._endings = [(paper, *each) for paper in self.papers for each in paper.endings]
        self.ending_days = {first for _, _, first in self._endings}

    def endings(self, agreement: Standing, day: date) -> Iterator[tuple[Clauses, str]]:
        since = agreement.since
        for _, ending, first in self._endings:
            if ending.is_of_agreement and first <= day and (first > since or first == date.min):
                yield (
                    EVERY,
                    f"{where(ending.said)} says {quoted(ending.said)} Which terms applied after that?",
                )
        for paper in (each for each in self.papers if _may_apply(each, since, day)):
            if paper.kind == "termination":
                question = (
                    f"{paper.name} may have ended {agreement.name}. Which terms applied on these dates?"
                )
                yield EVERY, question
            elif paper.paper.record["doubts"]:
                yield EVERY, paper.doubts[0]

    def variations(self, agreement: Standing, day: date) -> Iterator[tuple[Clauses, str]]:
        since = agreement.since
        for paper in (each for each in self.papers if _may_apply(each, since, day)):
            if paper.kind not in ("amendment", "termination") and not paper.is_superseded:
                question = (
                    f"{paper.name} speaks of the FX terms, but is not {agreement.name} or an amendment of it."
                    " Does it vary them?"
                )
                yield self._touched(paper, agreement), question

    def revoking(self, amendment: Standing, applied: Collection[Standing], day: date) -> Iterator[Sentence]:
        """What may have ended an amendment. Papers `applied` to the same clause have had their say."""
        for paper, ending, first in self._endings:
            is_too_early = ending.is_of_earlier and paper.starts and paper.starts < amendment.starts
            is_live = first <= day and paper not in applied and not is_too_early
            if is_live and not ending.is_of_agreement and ending.may_mean(amendment.paper.record["title"]):
                yield ending.said

    @remembered_per_object
    def _touched(self, paper: Standing, agreement: Standing) -> Clauses:
        return paper.clauses | reached_by(paper.paper.parts, agreement.paper.parts, agreement.passages)


def _may_apply(paper: Standing, since: date, day: date) -> bool:
    has_started = not paper.starts or (paper.starts[0] <= day and paper.starts[-1] >= since)
    return has_started and not (paper.kind != "termination" and paper.ends and paper.ends[-1] < day)
