"""Terms as a person gives them: a plain sentence, JSON or a file."""

import json
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fx_pipeline.contracts.countersigning import Word
from fx_pipeline.contracts.reading.grammar.reader import read_clause
from fx_pipeline.contracts.reading.sentences import split_sentences
from fx_pipeline.domain.errors import UserError, invalid_fields
from fx_pipeline.domain.inputs import Reference
from fx_pipeline.domain.reading import Abstention, ClauseText
from fx_pipeline.domain.term_faults import first_fault, unknown_calendar
from fx_pipeline.domain.terms import CLAUSES, TERMS_OF, WORDS_FOR, Clause, RateDateTerms, Terms

_ANSWERS = {
    "y": "yes",
    "yes": "yes",
    "n": "no",
    "no": "no",
    "not stated": "not stated",
    "silent": "not stated",
}


def short_answer(given: str) -> str | None:
    return _ANSWERS.get(" ".join(given.strip(" .!").lower().replace("-", " ").split()))


def parse_terms(clause: Clause, given: str) -> Terms:
    """JSON, a .json or .toml file, or a plain sentence that the grammar reads in full."""
    if not (given.lstrip().startswith("{") or given.lower().endswith((".json", ".toml"))):
        if clause not in CLAUSES:
            example = json.dumps(clause.model.STAND_IN)
            raise UserError(f"give {WORDS_FOR[clause]} as JSON, such as {example}, or in a file")
        read = read_clause(ClauseText(clause, tuple(split_sentences([given]))))
        if isinstance(read, Abstention):
            raise UserError(f"--as was not understood; write it more plainly, or as JSON. {read.reason}")
        return read.terms
    try:
        return TERMS_OF[clause].model_validate(_shape(clause, given))
    except ValidationError as error:
        raise UserError(f"--as does not give {clause.key} terms: {invalid_fields(error)}") from None
    except ValueError as error:
        raise UserError(f"--as cannot be read: {error}") from None


def refuse_faults(word: Word, reference: Reference | None) -> None:
    """`reference` is None when the calendars cannot be had."""
    if not isinstance(shape := word.entry["terms"], dict):
        return
    fault = first_fault(terms := TERMS_OF[word.entry["clause"]].model_validate(shape))
    if isinstance(terms, RateDateTerms) and terms.calendar and reference and reference.lacks(terms.calendar):
        fault = unknown_calendar(terms.calendar)
    if fault:
        raise UserError(f"these terms cannot be used: {fault}")


def _shape(clause: Clause, given: str) -> Any:
    text = given if given.lstrip().startswith("{") else Path(given).read_text("utf-8-sig")
    if given.lower().endswith(".toml"):
        return tomllib.loads(text, parse_float=Decimal).get(clause.key, {})
    return json.loads(text, parse_float=Decimal)
