"""Puts every variant to the model on every case."""

from itertools import product

from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.progress import Progress
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record, State
from fx_pipeline.evaluation import calls
from fx_pipeline.evaluation.bench.file import SLOT, Bench, BenchCase, Variant
from fx_pipeline.evaluation.bench.judging import faults, has_checks
from fx_pipeline.evaluation.significance import paired, wilson_interval

BENCHES = "evals/benches"


def request_for(variant: Variant, case: BenchCase, is_structured: bool) -> calls.Request:
    """Structured is how the product asks: instructions apart from the input, and a schema for the reply."""
    version = f"bench-{digest(variant.template)[:8]}"
    if not is_structured:
        return calls.Request(version, "", variant.template.replace(SLOT, case.input), None)
    instructions, _, rest = variant.template.partition(SLOT)
    message = case.input + rest.replace(SLOT, case.input)
    return calls.Request(version, instructions.strip(), message, case.json_check.parsed_schema)


def run_bench(
    bench: Bench, is_structured: bool, settings: Settings, state: State, progress: Progress
) -> Record:
    """`results` has a list for each case, with a result for each variant."""
    requests = [
        request_for(variant, case, is_structured) for case, variant in product(bench.cases, bench.variants)
    ]
    replies = iter(calls.ask(requests, settings, state, progress, resumes=False))
    rows = [[_result(case, next(replies)) for _ in bench.variants] for case in bench.cases]
    columns = list(zip(*rows, strict=True))
    return {
        "name": bench.name,
        "rubric": bench.rubric,
        "model": settings.model,
        "structured": is_structured,
        "variants": [
            variant.model_dump() | _summary(own, columns[0], settings)
            for variant, own in zip(bench.variants, columns, strict=True)
        ],
        "cases": [
            {"name": case.name, "input": case.input, "results": own}
            for case, own in zip(bench.cases, rows, strict=True)
        ],
    }


def _result(case: BenchCase, reply: Record) -> Record:
    """`passed` is None when the model was not reached, or the case has nothing to judge by."""
    if not calls.reached_the_model(reply) or not has_checks(case):
        return reply | {"passed": None, "faults": []}
    found = list(faults(case, reply["text"])) if reply["outcome"] == "answered" else [reply["text"]]
    return reply | {"passed": not found, "faults": found}


def _summary(own: tuple[Record, ...], firsts: tuple[Record, ...], settings: Settings) -> Record:
    marks = [each["passed"] for each in own if each["passed"] is not None]
    both = [(one["passed"], other["passed"]) for one, other in zip(own, firsts, strict=True)]
    both = [pair for pair in both if None not in pair and own is not firsts]
    made = list(filter(calls.reached_the_model, own))
    passed = (
        {"count": sum(marks), "of": len(marks), "interval": wilson_interval(sum(marks), len(marks))}
        if marks
        else None
    )
    return {
        "passed": passed,
        "against_first": paired([one for one, _ in both], [other for _, other in both]),
        "usage": calls.usage(made, calls.prices_of(settings)) if made else None,
    }
