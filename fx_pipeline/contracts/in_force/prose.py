"""Chooses the prose in force on a day, by status and effective date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from fx_pipeline.contracts.in_force.amendments import Change, changes_of
from fx_pipeline.contracts.in_force.order_forms import OrderForm, forms_on, ranks_the_form, with_forms
from fx_pipeline.contracts.in_force.paper_status import Standing
from fx_pipeline.contracts.in_force.papers import quoted, where
from fx_pipeline.contracts.in_force.provisions import (
    DAY,
    NO_CONTRACT,
    NONE_IN_FORCE,
    Provisions,
    all_of,
    ask,
    asking,
    no_terms_in,
    tiled,
)
from fx_pipeline.contracts.in_force.side_papers import SidePapers
from fx_pipeline.contracts.in_force.subjects import EVERY, Clauses
from fx_pipeline.contracts.in_force.whole import whole
from fx_pipeline.contracts.in_force.wording import provisions_from
from fx_pipeline.domain.agreement import Agreement
from fx_pipeline.domain.cache import remembered_per_object
from fx_pipeline.domain.terms import CLAUSES, WORDS_FOR, Clause

_NO_SUCCESSOR = "is marked as superseded, and nothing here replaces it. What did, and when?"


@dataclass(frozen=True)
class _Dated:
    amendment: Standing
    change: Change
    starts: Sequence[date]


class InForce:
    """The prose documents of one merchant or one shared contract."""

    def __init__(self, documents: Sequence[Standing]) -> None:
        self.drafts = [each for each in documents if each.is_draft]
        signed = [each for each in documents if not each.is_draft]
        self.agreements = _agreements_among(signed)
        forms = {each: OrderForm.of(each) for each in signed if each not in self.agreements}
        self._forms = list(filter(None, forms.values()))
        live = [each for each, form in forms.items() if not form]
        self.amendments = [each for each in live if each.kind == "amendment"]
        self._beside = SidePapers(live)
        self.names = [each.name for each in documents]

    @cached_property
    def _changes(self) -> dict[Standing, list[_Dated]]:
        return {
            agreement: [
                _Dated(amendment, change, change.starts or amendment.starts)
                for amendment in self.amendments
                for change in changes_of(
                    amendment.paper, agreement.paper, agreement.passages, amendment.passages
                )
            ]
            for agreement in self.agreements
        }

    @cached_property
    def turning_days(self) -> set[date]:
        papers = [*self.agreements, *self._beside.papers, *(each.paper for each in self._forms)]
        changes = (each for own in self._changes.values() for each in own)
        days = {day for paper in papers for day in (*paper.starts, *(end + DAY for end in paper.ends))}
        return days.union(*(each.starts for each in changes), self._beside.ending_days)

    @remembered_per_object
    def on(self, day: date) -> Provisions:
        rivals = self._agreements_on(day)
        if not rivals:
            return asking(self._why_none(day))
        readings = [self._amended(each, day) for each in rivals]
        provisions = readings[0]
        if len(rivals) > 1:
            provisions = min(readings, key=lambda reading: sum(each.is_ocr for each in reading.values()))
            for clause in CLAUSES:
                if len({(each[clause].text, each[clause].question is None) for each in readings}) > 1:
                    provisions = ask(provisions, frozenset({clause}), _which(rivals, clause))
        for clauses, question in self._doubts(rivals, day):
            provisions = ask(provisions, clauses, question)
        return provisions

    def _agreements_on(self, day: date) -> list[Standing]:
        current = [each for each in self.agreements if not each.is_superseded]
        candidates = [
            each
            for each in self.agreements
            if not each.is_superseded
            or not any(not each.starts or each.starts == other.starts for other in current)
        ]
        started = [each for each in candidates if each.starts and each.starts[0] <= day]
        latest = max((each.starts[0] for each in started), default=date.min)
        rivals = [each for each in started if each.starts[-1] >= latest] + [
            each for each in candidates if not each.starts
        ]
        if any(not each.starts for each in rivals) and not started:
            rivals += [each for each in candidates if each.starts]
        return [each for each in rivals if not (each.ends and each.ends[-1] < day)]

    def _why_none(self, day: date) -> str:
        if self.agreements:
            spans = (f"{each.name} runs{_span(each)}" for each in self.agreements)
            # Each stretch without an agreement is its own question, since an answer is kept by its words.
            later = [each for each in self.agreements if each.starts and each.starts[0] > day]
            start = min(each.starts[0] for each in later) if any(each.ends for each in later) else None
            before = f" before {start}" if start else ""
            return f"{NONE_IN_FORCE}: {'; '.join(spans)}. Which terms applied{before}?"
        if self.amendments:
            return (
                f"The agreement amended by {all_of([each.name for each in self.amendments])} is missing."
                " Where is it?"
            )
        if self.drafts:
            return (
                f"There is only a draft: {all_of([each.name for each in self.drafts])}. Where is the signed"
                " agreement?"
            )
        return no_terms_in(self.names) if self.names else NO_CONTRACT

    def _doubts(self, rivals: Sequence[Standing], day: date) -> Iterator[tuple[Clauses, str]]:
        yield from self._beside.endings(rivals[0], day)
        for other in (each for each in self.agreements if _is_for_another(rivals[0], each)):
            question = (
                f"{rivals[0].name} gives no merchant id, and names another merchant than {other.name} does."
                " Is it this merchant's?"
            )
            yield EVERY, question
        for paper in rivals:
            is_last = not paper.ends and not any(other.starts > paper.starts for other in self.agreements)
            if paper.is_superseded and is_last and len(rivals) == 1:
                yield EVERY, f"{paper.name} {_NO_SUCCESSOR}"
            for question in _own_doubts(paper, paper.starts, day):
                yield EVERY, question

    @remembered_per_object
    def _whole(self, agreement: Standing) -> Agreement:
        """With every paper that could bear on it before the next agreement starts."""
        since = agreement.since
        until = min(
            (each.starts[0] for each in self.agreements if each.starts[:1] > [since]), default=date.max
        )
        changes = [
            each for each in self._changes[agreement] if each.starts and self._amends(each, agreement, since)
        ]
        # A paper that is older than the agreement can belong only to an earlier one, if there is any.
        is_first = not any(each.starts < agreement.starts for each in self.agreements)
        beside = [
            each
            for each in self._beside.papers
            if not each.starts or ((is_first or since <= each.starts[-1]) and each.starts[0] < until)
        ]
        beside += [
            each
            for each in self.agreements
            if each is not agreement
            and not each.is_superseded
            and (each.starts == agreement.starts or not (each.starts and agreement.starts))
        ]
        others = sorted(
            [*(each.paper for each in self._forms), *beside], key=lambda each: (each.starts, each.name)
        )
        days = [day for day in self.turning_days if day > since]
        provisions = tiled(days, lambda day: self._worded(agreement, max(day, since)))
        brought_in = {one.sentence for each in changes if each.change.removes for one in each.change.passages}
        return whole([agreement, *others], provisions, brought_in)

    def _changes_on(self, agreement: Standing, day: date) -> tuple[list[_Dated], list[_Dated]]:
        """Those that have not ended, and those of them that apply, in order."""
        since = agreement.since
        own = [
            each
            for each in self._changes[agreement]
            if not (each.amendment.ends and each.amendment.ends[-1] < day)
        ]
        dated = sorted(
            (
                each
                for each in own
                if each.starts and each.starts[0] <= day and self._amends(each, agreement, since)
            ),
            key=lambda each: (each.starts[0], not each.change.removes, not each.amendment.is_superseded),
        )
        return own, dated

    @remembered_per_object
    def _worded(self, agreement: Standing, day: date) -> Provisions:
        """Its questions are on wording alone, so that a reader of the whole agreement may settle them."""
        passages, (own, dated) = list(agreement.passages), self._changes_on(agreement, day)
        for each in dated:
            passages = each.change.applied_to(passages)
        provisions = provisions_from(passages, agreement.name)
        if forms := forms_on(self._forms, day):
            kept = [each for each in passages if not ranks_the_form(each)]
            # Against an amendment of the markup, the form's rank settles nothing.
            prevails = kept != passages and not any(Clause.MARKUP in each.change.clauses for each in dated)
            provisions = with_forms(provisions_from(kept, agreement.name), forms, prevails)
        for clauses, question in self._beside.variations(agreement, day):
            provisions = ask(provisions, clauses, question)
        for each in (each for each in own if not (each.starts or each.amendment.is_superseded)):
            for clause in each.change.clauses:
                question = (
                    f"{each.amendment.name} changes {WORDS_FOR[clause]} but gives no date for it."
                    " From when does it apply?"
                )
                provisions = ask(provisions, [clause], question)
        return provisions

    def _amended(self, agreement: Standing, day: date) -> Provisions:
        own, dated = self._changes_on(agreement, day)
        worded, entire = self._worded(agreement, day), self._whole(agreement)
        provisions = {clause: each._replace(agreement=entire) for clause, each in worded.items()}
        if not (own or agreement.paper.record["is_ocr"]):
            return provisions
        for clause in CLAUSES:
            touching = [each for each in dated if clause in each.change.clauses]
            dating = [agreement, *(each.amendment for each in touching)]
            if dating[-1].paper.record["is_ocr"]:
                provisions[clause] = provisions[clause]._replace(is_ocr=True)
            for question in self._amendment_doubts(agreement, clause, touching, own, day):
                provisions = ask(provisions, frozenset({clause}), question)
        return provisions

    def _amends(self, dated: _Dated, agreement: Standing, since: date) -> bool:
        """A new agreement starts afresh, unless the amendment cites it and there is no earlier one."""
        is_first = not any(other.starts < agreement.starts for other in self.agreements)
        return dated.starts[-1] >= since or (is_first and _cites(dated.amendment, agreement))

    def _amendment_doubts(
        self,
        agreement: Standing,
        clause: Clause,
        touching: Sequence[_Dated],
        own: Sequence[_Dated],
        day: date,
    ) -> Iterator[str]:
        if not touching:
            return
        last = touching[-1]
        amendment = last.amendment
        rivals = [
            each
            for each in touching
            if each.starts[-1] >= last.starts[0] and not each.amendment.is_superseded
        ]
        wordings = {
            each.amendment: [
                one.sentence.text
                for same in rivals
                if same.amendment is each.amendment
                for one in same.change.passages
                if one.home == clause
            ]
            for each in rivals
        }
        if len({tuple(wording) for wording in wordings.values()}) > 1:
            yield _which(list(wordings), clause)
        is_replaced = any(
            each.starts and each.starts[0] > last.starts[0] and clause in each.change.clauses for each in own
        )
        if amendment.is_superseded and not (is_replaced or amendment.ends):
            yield f"{amendment.name} {_NO_SUCCESSOR}"
        if not _cites(amendment, agreement) and any(_cites(amendment, other) for other in self.agreements):
            yield (
                f"{amendment.name} amends another agreement than {agreement.name}. Does it change"
                f" {WORDS_FOR[clause]}?"
            )
        for said in self._beside.revoking(amendment, {each.amendment for each in touching}, day):
            yield f"{where(said)} says {quoted(said)} Does {amendment.name} still set {WORDS_FOR[clause]}?"
        yield from _own_doubts(amendment, last.starts, day)


def _agreements_among(papers: Sequence[Standing]) -> list[Standing]:
    """A paper with few FX terms or none is the agreement when there is nothing fuller."""
    slight = [each for each in papers if each.kind == "other" or (each.kind == "unrelated" and each.may_bind)]
    # A letter that gives no day from which it is the agreement only varies one.
    full = [each for each in papers if each.kind == "agreement"]
    named = [each for each in slight if each.is_called_an_agreement]
    return (
        [each for each in full if each.starts or not each.is_letter]
        or [each for each in named if each.kind == "other"]
        or (named if all(each.is_order_form or each in named or not each.clauses for each in slight) else [])
        or full
        or [each for each in slight if each.kind == "other"]
        or slight * (len(papers) == 1)
    )


def _is_for_another(agreement: Standing, identified: Standing) -> bool:
    names = [each.paper.record["party"].lower().split()[:1] for each in (agreement, identified)]
    is_unidentified = identified.paper.file.merchants and not agreement.paper.file.merchants
    return bool(is_unidentified) and all(names) and names[0] != names[1]


def _cites(amendment: Standing, agreement: Standing) -> bool:
    return not set(amendment.paper.days("other_dates")).isdisjoint(
        [*agreement.starts, *agreement.paper.days("dated")]
    )


def _own_doubts(paper: Standing, starts: Sequence[date], day: date) -> Iterator[str]:
    hint = "Which is meant? For a date like 03/04/2026, set date_order."
    if starts and starts[0] <= day < starts[-1]:
        yield f"{paper.name} could take effect on {' or '.join(map(str, starts))}. {hint}"
    if paper.ends and paper.ends[0] < day:
        yield f"{paper.name} could end on {' or '.join(map(str, paper.ends))}. {hint}"
    yield from paper.doubts[:1]


def _span(paper: Standing) -> str:
    return "".join(
        [f" from {paper.starts[0]}" if paper.starts else "", f" to {paper.ends[-1]}" if paper.ends else ""]
    )


def _which(rivals: Sequence[Standing], clause: Clause) -> str:
    undated = [each.name for each in rivals if not each.starts and each.kind != "amendment"]
    reason = (
        f"no effective date was found in {all_of(undated)}"
        if undated
        else "their dates do not say which is later"
    )
    return (
        f"{all_of([each.name for each in rivals])} differ on {WORDS_FOR[clause]}, and {reason}. Which is in"
        " force?"
    )
