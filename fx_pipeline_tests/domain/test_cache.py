import inspect
import json
import pkgutil
import re
import weakref
from importlib import import_module
from pathlib import Path

from fx_pipeline.domain.cache import remembered_per_object
from fx_pipeline_tests.contract_papers import BODY, agreement, in_force

PACKAGES = [
    "fx_pipeline.contracts.parsing",
    "fx_pipeline.contracts.in_force",
    "fx_pipeline.contracts.reading",
]
BANK = Path(__file__).parents[2] / "evals" / "clauses" / "dev.jsonl"


def defined():
    for package in map(import_module, PACKAGES):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            yield from vars(import_module(module.name)).values()


def test_every_lazy_pattern_compiles():
    patterns = [each for each in defined() if type(each).__name__ == "_LazyPattern"]
    assert len(patterns) > 50
    assert all(each.pattern for each in patterns)


def test_what_is_shown_only_zeros_does_not_depend_on_the_digits():
    rows = [json.loads(row) for row in BANK.read_text().splitlines()]
    texts = [each for row in rows for each in row["sentences"] if re.search("[1-9]", each)]
    texts += [
        *BODY.splitlines(),
        "Merchant ID: M-17",
        "Draft 2",
        "Effective date: 1 May 2026",
        "Term: 3 years",
    ]
    blind = {
        each
        for each in defined()
        if hasattr(each, "cache_info") and each.__wrapped__ is not inspect.unwrap(each)
    }
    assert len(blind) > 10
    for function in blind:
        assert list(map(function, texts)) == list(map(inspect.unwrap(function), texts)), function


def test_contracts_from_one_template_keep_their_own_figures_and_dates():
    for bps, day in ((205, 1), (317, 9), (205, 9), (317, 1)):
        files = {"M-1.txt": agreement(f"Effective date: {day} January 2026", bps=bps)}
        markup = in_force(files)["C.3"]
        assert markup.text.sentences[0] == f"The markup is {bps} basis points."
        assert markup.effective_from.day == day


class Counting:
    calls = 0

    @remembered_per_object
    def nothing(self, _):
        self.calls += 1


def test_answers_are_each_objects_own_and_do_not_keep_it_alive():
    one, other = Counting(), Counting()
    for owner, key in ((one, "a"), (one, "a"), (one, "b"), (other, "a")):
        owner.nothing(key)
    assert (one.calls, other.calls) == (2, 1)
    gone = weakref.ref(one)
    del one
    assert gone() is None
