"""`fx-pipeline bench`: prompt variants side by side."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from fx_pipeline.cli.eval_text import NOT_MEASURED, figure, interval, spent
from fx_pipeline.cli.options import store_option
from fx_pipeline.cli.output import say
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.progress import progress_bar
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.wording import counted
from fx_pipeline.evaluation.bench.file import read_bench
from fx_pipeline.evaluation.bench.running import BENCHES, run_bench
from fx_pipeline.evaluation.calls import reached_the_model
from fx_pipeline.reports.terminal import aligned
from fx_pipeline.store.state import StateFolder

_MOST_FAULTS = 3


@click.command("bench")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Validate the file and count the calls, but make none.")
@click.option(
    "--structured",
    is_flag=True,
    help="Ask as the product does: the text before {{input}} as a system message, and the case's schema "
    "as the reply's format.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every reply.")
@store_option
def command(file: Path, dry_run: bool, structured: bool, as_json: bool, store: Path | None) -> None:
    """Run every variant of a promptkb-test-bench file, version 5, on every case, and save the results.

    Exits 0 when every call was answered, passing or not, and else 2.
    """
    bench, sha256 = read_bench(file)
    counts = {"variant": len(bench.variants), "case": len(bench.cases)}
    counts["call"] = len(bench.variants) * len(bench.cases)
    if dry_run:
        in_words = ", ".join(counted(count, noun) for noun, count in counts.items())
        plural = {f"{noun}s": count for noun, count in counts.items()}
        say([json.dumps(plural) if as_json else f"{file} is a valid bench: {in_words}."])
        return
    settings = load_settings(store=store)
    if not settings.model:
        raise UserError("a bench needs a model: set FX_MODEL, or validate the file with --dry-run")
    state = StateFolder(settings.store)
    results = run_bench(bench, structured, settings, state, progress_bar)
    results["bench_sha256"] = sha256
    saved = state.append(BENCHES, results)
    say([json.dumps(results)] if as_json else _report(results))
    replies = (reply for case in results["cases"] for reply in case["results"])
    failures = dict.fromkeys(
        f"Not measured: {each['text']}." for each in replies if not reached_the_model(each)
    )
    say([*failures, f"Saved, with every reply, as {state.root / saved}.json"], to_error=True)
    raise click.exceptions.Exit(2 if failures else 0)


def _report(results: Record) -> Iterator[str]:
    variants, cases = results["variants"], results["cases"]
    yield f"{results['name']} ({results['model']})\n"
    rows = [
        *([case["name"], *map(_verdict, case["results"])] for case in cases),
        ["passed", *(figure(each["passed"]) for each in variants)],
        ["95% interval", *(interval(each["passed"]) for each in variants)],
        [
            "McNemar p, against the first",
            *(str((each["against_first"] or {}).get("p_value", "")) for each in variants),
        ],
    ]
    yield from aligned(["case", *(each["name"] for each in variants)], rows)
    yield ""
    yield from (f"{each['name']}: {spent(each['usage'])}" for each in variants if each["usage"])
    for case in cases:
        for variant, result in zip(variants, case["results"], strict=True):
            if result["faults"]:
                yield f"{case['name']}, {variant['name']}: {'; '.join(result['faults'][:_MOST_FAULTS])}"
    if results["rubric"]:
        yield "\nThe rubric is for a person to apply to the saved replies:"
        yield from (f"  {point}" for point in results["rubric"])


def _verdict(result: Record) -> str:
    if result["passed"] is None:
        return "no checks" if reached_the_model(result) else NOT_MEASURED
    return "pass" if result["passed"] else "FAIL"
