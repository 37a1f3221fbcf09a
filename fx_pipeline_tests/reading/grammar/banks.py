from pathlib import Path

from fx_pipeline.domain.behaviour import same_behaviour
from fx_pipeline.domain.reading import Candidate
from fx_pipeline.evaluation.clause_bank import read_bank
from fx_pipeline.reading.grammar.reader import read_clause

FOLDER = Path(__file__).parents[3] / "evals" / "clauses"
BANKS = {path.stem: read_bank(path) for path in sorted(FOLDER.glob("*.jsonl"))}
EVERY_CLAUSE = [clause for bank in BANKS.values() for clause in bank]


def terms_of(text):
    reading = read_clause(text)
    return reading.terms if isinstance(reading, Candidate) else None


def agree(one, other):
    return one is other if None in (one, other) else same_behaviour(one, other)


def readable():
    return [clause for clause in EVERY_CLAUSE if terms_of(clause.text)]
