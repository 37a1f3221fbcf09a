"""Turns one set of contract files into provisions that tile all time."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date

from fx_pipeline.contracts.in_force.editions import Edition, Editions
from fx_pipeline.contracts.in_force.filing import ContractFile
from fx_pipeline.contracts.in_force.paper_status import Standing, filed_statuses, is_beside_the_point
from fx_pipeline.contracts.in_force.prose import InForce
from fx_pipeline.contracts.in_force.provisions import DAY, UNWORDED, Provisions, all_of, ask
from fx_pipeline.contracts.in_force.subjects import EVERY
from fx_pipeline.contracts.in_force.terms_files import TermsFile, until_succeeded, with_terms_files
from fx_pipeline.contracts.parsing.names import is_merchant_list
from fx_pipeline.domain.cache import remembered_per_object
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.terms import Clause

Standings = Callable[[ContractFile], Standing]


class Timeline:
    """A file that has left the inbox, or was written over, serves as it did before."""

    def __init__(self, files: Mapping[ContractFile, str], standing: Standings, doubt: str | None) -> None:
        """`files` have their own names. `doubt` is a question that the documents themselves do not raise."""
        archived = {each.sha256 for each in files if each.left_at is not None}
        # Moving a file to a folder such as old/ is housekeeping, and says nothing of its terms.
        self._files = {
            file: name
            for file, name in files.items()
            if file.left_at is not None
            or file.sha256 not in archived
            or "superseded" not in filed_statuses(file, name)
        }
        self._standing, self._doubt, self._editions = standing, doubt, Editions(self._files, standing)
        self.turning_days = self._papers(frozenset(self._files)).turning_days

    def on(self, day: date) -> Provisions:
        return self._from(max((each for each in self.turning_days if each <= day), default=date.min))

    @remembered_per_object
    def _from(self, day: date) -> Provisions:
        serving = frozenset(self._editions.on(day))
        provisions = {
            clause: self._untied(each, clause, serving, day) if each.question else each
            for clause, each in self._papers(serving).on(day).items()
        }
        for clauses, question in self._editions.doubts(day):
            provisions = ask(provisions, clauses, question)
        return provisions

    def _untied(
        self, asked: Provision, clause: Clause, serving: frozenset[ContractFile], day: date
    ) -> Provision:
        """Of rivals, the one that was left in the inbox longest stands."""
        named = [each for each in serving if asked.question and each.source_file in asked.question]
        last = max((each.stayed_until for each in named), default=0)
        if not (gone := [each for each in named if each.stayed_until < last]):
            return asked
        if len({Edition.of(each, self._standing).kind for each in named}) > 1:
            return asked
        settled = self._papers(serving.difference(gone)).on(day).get(clause, asked)
        return asked if settled.question else settled

    @remembered_per_object
    def _papers(self, serving: frozenset[ContractFile]) -> "_Papers":
        files = {file: name for file, name in self._files.items() if file in serving}
        return _Papers(files, self._standing, self._doubt)


class _Papers:
    def __init__(self, files: Mapping[ContractFile, str], standing: Standings, doubt: str | None) -> None:
        documents, terms = [], []
        self._refused: list[ContractFile] = []
        for file, name in files.items():
            if file.record is None:
                self._refused += [] if is_beside_the_point(file, name) else [file]
            elif file.record["type"] == "document":
                documents.append(standing(file))
            elif file.record["type"] == "terms" and "draft" not in (statuses := filed_statuses(file, name)):
                terms.append(TermsFile.of(file, file.record, "superseded" in statuses))
        self._prose, self._doubt = InForce(documents), doubt
        self._terms = until_succeeded(
            terms, [day for each in self._prose.agreements for day in each.starts[:1]]
        )
        ends = (day for each in self._terms for day in (each.first, each.last and each.last + DAY) if day)
        self.turning_days = self._prose.turning_days.union(ends)

    def on(self, day: date) -> Provisions:
        prose = self._prose.on(day)
        doubt = could_not_read(self._refused) if self._refused else self._doubt
        if doubt:
            prose = ask(prose, EVERY, doubt)
        # Only another terms file could unseat a terms file.
        if not self._terms or any(
            each.path.lower().endswith(".toml") or is_merchant_list(each.path) for each in self._refused
        ):
            return prose
        provisions = {
            clause: with_terms_files(each, self._terms, day, self._reworded_on(clause, day))
            for clause, each in prose.items()
        }
        answered = frozenset(clause for clause in prose if any(each.states(clause) for each in self._terms))
        provisions = {
            clause: each._replace(answered=answered) if each.agreement else each
            for clause, each in provisions.items()
        }
        for clause, unworded in UNWORDED.items():
            if any(clause in each.tables for each in self._terms):
                provisions[clause] = with_terms_files(unworded, self._terms, day, None)
        return provisions

    def _reworded_on(self, clause: Clause, day: date) -> date | None:
        """The last day, up to this one, on which a paper changed wording that was in force."""
        for each in sorted(
            (each for each in self._prose.turning_days if date.min < each <= day), reverse=True
        ):
            before, after = (self._prose.on(at)[clause] for at in (each - DAY, each))
            is_changed = before.text != after.text or (after.question and not before.question)
            if before.source_file and after.source_file and is_changed:
                return each
        return None


def could_not_read(refused: Sequence[ContractFile]) -> str:
    names = all_of([each.source_file for each in refused])
    return (
        f"{names} could not be read, and may set or change these terms. Can it be mended, or moved out of"
        " contracts/?"
    )
