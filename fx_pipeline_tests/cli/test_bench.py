import json
from pathlib import Path

import pytest

from fx_pipeline.evaluation.bench.file import BenchCase
from fx_pipeline.evaluation.bench.judging import faults
from fx_pipeline_tests.building import fx, write
from fx_pipeline_tests.model_stub import KEY, ModelStub, completion, http_error

VARIANTS = [
    {"name": "terse", "template": "Say: {{input}}"},
    {"name": "twice", "template": "{{input}} and again {{input}}"},
]
CASES = [
    {"name": "one", "input": r"pear \1 {{input}}", "required": "say"},
    {"name": "two", "input": "plum", "maxWords": 4},
    {"name": "open", "input": "fig"},
]


def bench(**changes):
    usual = {
        "format": "promptkb-test-bench",
        "version": 5,
        "name": "Fruit",
        "variants": VARIANTS,
        "cases": CASES,
    }
    return write("bench.json", json.dumps(usual | changes))


def checking(expected="", schema="", exact=False):
    check = {"enabled": True, "expected": expected, "schema": schema, "exact": exact}
    return {"name": "json", "input": "x", "jsonCheck": check}


@pytest.fixture
def echo(monkeypatch):
    with ModelStub(lambda request: completion(request.body["messages"][0]["content"])) as stub:
        for name, value in stub.environment().items():
            monkeypatch.setenv(name, value)
        yield stub


def test_a_dry_run_counts_and_calls_nothing(echo):
    result = fx("bench", bench(), "--dry-run")
    assert (result.exit_code, echo.requests, Path(".fx-store").exists()) == (0, [], False)
    assert "2 variants, 3 cases, 6 calls" in result.stdout


def test_every_variant_meets_every_case_side_by_side_and_is_saved(echo):
    result = fx("bench", bench())
    assert result.exit_code == 0
    rows = [row.split() for row in result.stdout.splitlines()]
    assert rows[2:7] == [
        ["case", "terse", "twice"],
        ["one", "pass", "FAIL"],
        ["two", "pass", "pass"],
        ["open", "no", "checks", "no", "checks"],
        ["passed", "2/2", "1/2"],
    ]
    assert all("response_format" not in request.body for request in echo.requests)
    (saved,) = Path(".fx-store/state/evals/benches").iterdir()
    replies = [each["text"] for each in json.loads(saved.read_text())["cases"][0]["results"]]
    assert replies == [r"Say: pear \1 {{input}}", r"pear \1 {{input}} and again pear \1 {{input}}"]


def test_a_dead_endpoint_is_not_a_failed_case(echo):
    echo.respond = lambda request: http_error(401, KEY)
    result = fx("bench", bench(), "--json")
    assert (result.exit_code, [each["passed"] for each in json.loads(result.stdout)["variants"]]) == (
        2,
        [None] * 2,
    )
    assert KEY not in result.output + "".join(path.read_text() for path in Path(".fx-store").rglob("*.json"))


def test_a_run_needs_a_model():
    result = fx("bench", bench())
    assert (result.exit_code, "FX_MODEL" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("case", "reply", "fault"),
    [
        ({"required": "Red Pear\n\nplum"}, "a red\npear, a PLUM", None),
        ({"required": "pear\nplum"}, "a pear", 'lacks "plum"'),
        ({"forbidden": "plum\r\nfig"}, "Figs", 'has "fig"'),
        ({"maxWords": 2}, "one two", None),
        ({"maxWords": 2}, "one two three", "3 words"),
        ({"jsonCheck": {"enabled": False, "expected": "{broken"}}, "prose", None),
        (checking(), "```json\n{}\n```", "not JSON"),
        (checking(), "NaN", "not JSON"),
        (checking(), "[" * 5000, "not JSON"),
        (checking('{"a": {"b": 1}}'), '{"a": {"b": 1.0, "c": 2}, "d": 3}', None),
        (checking('{"a": {"b": 1}}', exact=True), '{"a": {"b": 1, "c": 2}}', "$.a.c is not expected"),
        (checking('{"a": null}'), "{}", "$.a is missing"),
        (checking('{"a": 1}'), '{"a": true}', "$.a is true"),
        (checking('{"a": "1"}'), '{"a": 1}', "$.a is 1"),
        (checking('{"a": []}'), '{"a": [1]}', "$.a is [1]"),
        (checking('{"a": [1, 2]}'), '{"a": [2, 1]}', "$.a[0]"),
        (checking(schema='{"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}}'), '"x"', "the schema"),
        (checking(schema='{"$ref": "#"}'), "1", "could not be held"),
    ],
)
def test_a_reply_is_judged_by_each_check(case, reply, fault):
    found = list(faults(BenchCase.model_validate({"name": "n", "input": "x"} | case), reply))
    assert fault in found[0] if fault else found == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 4}, "version"),
        ({"format": "other"}, "format"),
        ({"cases": []}, "cases"),
        ({"variants": [{"name": "a", "template": "no slot"}]}, "variants.0.template: it has no {{input}}"),
        ({"cases": [checking(expected="{")]}, "cases.0.jsonCheck: expected is not JSON"),
        ({"cases": [checking(schema='{"type": "fruit"}')]}, "not a JSON Schema"),
        ({"cases": [checking(schema="[1]")]}, "not a JSON Schema"),
        ({"cases": [checking(schema='{"pattern": "("}')]}, "not a JSON Schema"),
        ({"cases": [checking(schema='{"items": {"$ref": "#/$defs/gone"}}')]}, "refers to #/$defs/gone"),
    ],
)
def test_a_bad_bench_is_refused_by_place(changes, message):
    result = fx("bench", bench(**changes), "--dry-run")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_remote_reference_is_refused_before_any_call(echo):
    result = fx("bench", bench(cases=[checking(schema=json.dumps({"$ref": f"{echo.url}/schema.json"}))]))
    assert (result.exit_code, "nothing is ever fetched" in result.stderr, echo.requests) == (2, True, [])
