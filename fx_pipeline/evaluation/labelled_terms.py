"""Clauses and whole agreements with the terms that they state, and whether a reading is those terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from fx_pipeline.contracts.prices import is_left_blank
from fx_pipeline.contracts.reading.model.replies import TermName
from fx_pipeline.contracts.settling import with_optional_terms
from fx_pipeline.domain.agreement import Agreement, Line
from fx_pipeline.domain.errors import Refusal, UserError, invalid_fields
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.progress import quietly
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.term_equivalence import same_behaviour
from fx_pipeline.domain.terms import CLAUSE_OF_KEY, CLAUSES, Terms
from fx_pipeline.evaluation.clause_bank import BankClause
from fx_pipeline.ingest.decoding import decode
from fx_pipeline.pipeline.loading import Inputs, load

Outcome = Literal["right", "asked", "wrong", "unmeasured"]
Timeline = Sequence[tuple[date | None, Terms | None]]
"""Each holds from its capture date until the next. No terms means unresolved."""


@dataclass(frozen=True)
class LabelledTerm:
    file: str
    row: int
    id: str
    tier: str
    provisions: tuple[Provision, ...]
    truth: Timeline


def outcome_of(read: Timeline, truth: Timeline) -> Outcome:
    days = sorted({first or date.min for first, _ in (*read, *truth)})
    outcomes = set()
    for first, end in zip(days, [*days[1:], None], strict=True):
        ours, theirs = (
            [terms for day, terms in own if (day or date.min) <= first][-1] for own in (read, truth)
        )
        ours = None if is_left_blank(ours) else ours
        if ours and not (theirs and same_behaviour(ours, theirs, first, end and end - timedelta(1))):
            return "wrong"
        outcomes.add("asked" if theirs and not ours else "right")
    return "asked" if "asked" in outcomes else "right"


def of_a_clause(clause: BankClause) -> LabelledTerm:
    provision = Provision(clause.text)
    own = (provision,) if clause.text.clause in CLAUSES else ()
    agreement = Agreement(tuple(map(Line, clause.text.sentences)), own, clauses=(clause.text.clause,))
    provisions = (provision._replace(agreement=agreement),)
    return LabelledTerm(clause.file, clause.row, clause.id, clause.tier, provisions, [(None, clause.truth)])


class _Stretch(BaseModel):
    first: date | None = Field(None, alias="from")
    terms: dict[str, Any] | None


class _Label(BaseModel):
    merchant: str
    terms: dict[TermName, list[_Stretch]]


def of_agreements(folder: Path, settings: Settings) -> Iterator[LabelledTerm]:
    """The folder has `contracts/`, filed as in an inbox, and `labels.jsonl`."""
    labels = folder / "labels.jsonl"
    if not (labels.is_file() and (folder / "contracts").is_dir()):
        raise UserError(f"{folder} needs labels.jsonl and a folder contracts/")
    inputs = Inputs([], named_contracts=[folder / "contracts"], may_lack_statements=True)
    loaded = load(inputs, settings, quietly)
    if loaded.refusals:
        raise UserError("\n".join(map(str, loaded.refusals)))
    for row, text in enumerate(decode(labels.read_bytes()).split("\n"), 1):
        try:
            label = _Label.model_validate_json(text) if text.strip() else _Label(merchant="", terms={})
            provisions = with_optional_terms(list(loaded.contracts.provisions(label.merchant)))
            for key, stretches in label.terms.items():
                clause = CLAUSE_OF_KEY[key]
                truth = [
                    (
                        each.first if at else None,
                        None if each.terms is None else clause.model.model_validate(each.terms),
                    )
                    for at, each in enumerate(stretches)
                ]
                own = [each for each in provisions if each.text.clause == clause]
                # Labels do not say when an agreement starts and ends.
                in_force = [each for each in own if each.agreement] or own
                yield LabelledTerm(
                    str(labels), row, f"{label.merchant} {key}", _tier(truth), tuple(in_force), truth
                )
        except ValidationError as error:
            raise UserError(str(Refusal(str(labels), row, invalid_fields(error)))) from None


def _tier(truth: Timeline) -> str:
    if not all(terms for _, terms in truth):
        return "unresolvable"
    return "stated" if any(terms and terms.stated for _, terms in truth) else "silent"
