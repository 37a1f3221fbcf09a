"""Lays terms files over the prose: what they state wins."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.reading import ClauseText
from fx_pipeline.ingest.contracts.terms_file import terms_with
from fx_pipeline.pipeline.contracts.filing import ContractFile
from fx_pipeline.pipeline.contracts.provisions import all_of
from fx_pipeline.pipeline.contracts.subjects import NAMES


@dataclass(frozen=True)
class TermsFile:
    file: ContractFile
    first: date | None
    last: date | None
    tables: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, file: ContractFile, record: dict[str, Any]) -> "TermsFile":
        first, last = (record[end] and date.fromisoformat(record[end]) for end in ("from", "to"))
        return cls(file, first, last, record["tables"])


def with_terms_files(prose: Provision, files: Sequence[TermsFile], day: date) -> Provision:
    clause = prose.text.clause
    covering = [
        each for each in files if clause in each.tables and (each.first or day) <= day <= (each.last or day)
    ]
    provision, rivals = prose, list[TermsFile]()
    if whole := _latest([each for each in covering if each.tables[clause]["is_whole"]]):
        file, table = whole[0].file, whole[0].tables[clause]
        terms = terms_with(clause, table["values"])
        text = ClauseText(clause, tuple(table["entries"]))
        provision = Provision(text, stated=terms, source_file=file.source_file, source_sha256=file.sha256)
        rivals = (
            whole
            if any(terms_with(clause, each.tables[clause]["values"]) != terms for each in whole[1:])
            else []
        )

    overrides = {}
    partial = [each for each in covering if not each.tables[clause]["is_whole"]]
    for key in sorted({key for each in partial for key in each.tables[clause]["values"]}):
        leaders = _latest([each for each in (*partial, *whole) if key in each.tables[clause]["values"]])
        values = [getattr(terms_with(clause, each.tables[clause]["values"]), key) for each in leaders]
        overrides[key] = values[0]
        rivals = leaders if len(set(values)) > 1 else rivals
    if rivals:
        question = (
            f"{all_of([each.file.source_file for each in rivals])} differ on {NAMES[clause]} for these dates."
            " Which is right? Give each its own effective_from and effective_to."
        )
        return provision._replace(stated=None, question=question)
    return provision._replace(overrides=tuple(overrides.items())) if overrides else provision


def _latest(files: Sequence[TermsFile]) -> list[TermsFile]:
    """The one that starts last, with any that tie with it or give no start."""
    start = max((each.first for each in files if each.first), default=None)
    return [each for each in files if each.first in (start, None)]
