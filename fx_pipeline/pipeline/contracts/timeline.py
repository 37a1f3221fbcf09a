"""Turns one set of contract files into provisions that tile all time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date

from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.terms import CLAUSES
from fx_pipeline.pipeline.contracts.in_force import DAY, InForce, Provisions, ask, listed
from fx_pipeline.pipeline.contracts.papers import ContractFile
from fx_pipeline.pipeline.contracts.standing import Standing
from fx_pipeline.pipeline.contracts.stated import TermsFile, with_terms_files
from fx_pipeline.pipeline.contracts.subjects import EVERY


class Timeline:
    def __init__(
        self,
        documents: Sequence[Standing],
        terms: Sequence[TermsFile],
        refused: Sequence[ContractFile],
        doubt: str | None,
    ) -> None:
        """`doubt` is a question over the prose that the documents themselves do not raise."""
        self._prose = InForce(documents)
        self._terms = terms
        self._refused = refused
        self._doubt = doubt
        self._known: dict[date, Provisions] = {}
        ends = (day for each in terms for day in (each.first, each.last and each.last + DAY) if day)
        self.turning_days = self._prose.turning_days.union(ends)

    def on(self, day: date) -> Provisions:
        day = max((each for each in self.turning_days if each <= day), default=date.min)
        if day not in self._known:
            self._known[day] = self._provisions(day)
        return self._known[day]

    def _provisions(self, day: date) -> Provisions:
        prose = self._prose.on(day)
        doubt = could_not_read(self._refused) if self._refused else self._doubt
        if doubt:
            prose = ask(prose, EVERY, doubt)
        # Only another terms file could unseat a terms file.
        if any(each.path.lower().endswith((".toml", "merchants.csv")) for each in self._refused):
            return prose
        return {clause: with_terms_files(each, self._terms, day) for clause, each in prose.items()}


def could_not_read(refused: Sequence[ContractFile]) -> str:
    names = listed([each.source_file for each in refused])
    return (
        f"{names} could not be read, and may set or change these terms. Can it be mended, or moved out of"
        " contracts/?"
    )


def tiled(turning_days: Iterable[date], on: Callable[[date], Provisions]) -> tuple[Provision, ...]:
    """Each clause's provisions in date order, with neighbours that are the same merged."""
    steps = [(day, on(day)) for day in sorted({date.min, *turning_days})]
    provisions = []
    for clause in CLAUSES:
        own = [
            (day, each[clause])
            for at, (day, each) in enumerate(steps)
            if not at or each[clause] != steps[at - 1][1][clause]
        ]
        ends = [*(day - DAY for day, _ in own[1:]), None]
        for (day, provision), end in zip(own, ends, strict=True):
            provisions.append(
                replace(provision, effective_from=None if day == date.min else day, effective_to=end)
            )
    return tuple(provisions)
