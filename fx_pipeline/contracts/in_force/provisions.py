"""The terms on one day, the questions put on them, and their spans over time."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta

from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.reading import ClauseText
from fx_pipeline.domain.terms import CLAUSES, OPTIONAL, Clause
from fx_pipeline.domain.wording import listed

Provisions = dict[Clause, Provision]
DAY = timedelta(days=1)
UNWORDED = {clause: Provision(ClauseText(clause, ())) for clause in OPTIONAL}
"""The grammar gathers no wording for these terms."""
NO_CONTRACT = (
    "No contract was found for this merchant. Which agreement governs its conversions?"
    " Put it in contracts/ under the merchant's id, or name it in contracts/merchants.csv."
)
NONE_IN_FORCE = "No agreement is in force on these dates"


def asking(question: str) -> Provisions:
    return {clause: Provision(ClauseText(clause, ()), question=question) for clause in CLAUSES}


def ask(provisions: Provisions, clauses: Iterable[Clause], question: str) -> Provisions:
    """Doubt over which document applies comes before any doubt over its words."""
    asked = (clause for clause in clauses if clause in provisions)
    return provisions | {clause: provisions[clause]._replace(question=question) for clause in asked}


def doubts_the_papers(provision: Provision) -> bool:
    """Which papers are in force is not in their wording, so no reading of them settles it."""
    own = provision.agreement.provisions if provision.agreement else ()
    return bool(provision.question) and all(each.question != provision.question for each in own)


def no_terms_in(names: Sequence[str]) -> str:
    return f"No FX terms were found in {all_of(names)}. Which document holds them?"


def all_of(names: Sequence[str]) -> str:
    """Names as a sentence gives them: "a, b and c"."""
    return f"{listed(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def tiled(turning_days: Iterable[date], on: Callable[[date], Provisions]) -> tuple[Provision, ...]:
    """Each clause's provisions in date order, with neighbours that are the same merged."""
    steps = [(day, on(day)) for day in sorted({date.min, *turning_days})]
    if len(steps) == 1:
        return tuple(steps[0][1][clause] for clause in Clause if clause in steps[0][1])
    lacking = {clause: own for clause, own in UNWORDED.items() if any(clause in each for _, each in steps)}
    steps = [(day, lacking | each) for day, each in steps]
    provisions = []
    for clause in (clause for clause in Clause if clause in steps[0][1]):
        own = [
            (day, each[clause])
            for at, (day, each) in enumerate(steps)
            if not at or each[clause] != steps[at - 1][1][clause]
        ]
        ends = [*(day - DAY for day, _ in own[1:]), None]
        for (day, provision), end in zip(own, ends, strict=True):
            provisions.append(
                provision._replace(effective_from=None if day == date.min else day, effective_to=end)
            )
    return tuple(provisions)
