"""Turns one set of contract files into provisions that tile all time."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date

from fx_pipeline.ingest.contracts.names import MERCHANT_LIST
from fx_pipeline.pipeline.contracts.filing import ContractFile
from fx_pipeline.pipeline.contracts.in_force import InForce
from fx_pipeline.pipeline.contracts.provisions import DAY, Provisions, all_of, ask
from fx_pipeline.pipeline.contracts.standing import Standing, filed_statuses, is_beside_the_point
from fx_pipeline.pipeline.contracts.stated import TermsFile, with_terms_files
from fx_pipeline.pipeline.contracts.subjects import EVERY


class Timeline:
    def __init__(
        self,
        files: Mapping[ContractFile, str],
        standing: Callable[[ContractFile], Standing],
        doubt: str | None,
    ) -> None:
        """`files` have their own names. `doubt` is a question that the documents themselves do not raise."""
        documents, terms = [], []
        self._refused: list[ContractFile] = []
        for file, name in files.items():
            if file.record is None:
                self._refused += [] if is_beside_the_point(file, name) else [file]
            elif file.record["type"] == "document":
                documents.append(standing(file))
            elif file.record["type"] == "terms" and "draft" not in filed_statuses(file, name):
                terms.append(TermsFile.of(file, file.record))
        self._prose = InForce(documents)
        self._terms = terms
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
        if not self._terms or any(
            each.path.lower().endswith((".toml", MERCHANT_LIST)) for each in self._refused
        ):
            return prose
        return {clause: with_terms_files(each, self._terms, day) for clause, each in prose.items()}


def could_not_read(refused: Sequence[ContractFile]) -> str:
    names = all_of([each.source_file for each in refused])
    return (
        f"{names} could not be read, and may set or change these terms. Can it be mended, or moved out of"
        " contracts/?"
    )
