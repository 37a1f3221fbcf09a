"""Holds one reply to its case."""

import json
from collections.abc import Iterator
from typing import Any

from referencing.exceptions import Unresolvable

from fx_pipeline.evaluation.bench.file import BenchCase, JsonCheck, strict_json, validator_of

_LONGEST_SHOWN = 160


def has_checks(case: BenchCase) -> bool:
    return bool(case.required.strip() or case.forbidden.strip() or case.max_words or case.json_check.enabled)


def faults(case: BenchCase, reply: str) -> Iterator[str]:
    text = _folded(reply)
    yield from (f'lacks "{phrase}"' for phrase in _phrases(case.required) if _folded(phrase) not in text)
    yield from (f'has "{phrase}"' for phrase in _phrases(case.forbidden) if _folded(phrase) in text)
    if 0 < case.max_words < len(reply.split()):
        yield f"has {len(reply.split())} words, and the limit is {case.max_words}"
    if case.json_check.enabled:
        yield from (fault[:_LONGEST_SHOWN] for fault in _json_faults(case.json_check, reply))


def _phrases(lines: str) -> list[str]:
    return [line.strip() for line in lines.splitlines() if line.strip()]


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _json_faults(check: JsonCheck, reply: str) -> Iterator[str]:
    try:
        value = strict_json(reply, exact=True)
    except ValueError:
        yield "is not JSON alone"
        return
    if (schema := check.parsed_schema) is not None:
        try:
            for error in validator_of(schema).iter_errors(strict_json(reply)):
                yield f"breaks the schema at {error.json_path}: {error.message}"
        except (RecursionError, Unresolvable, ArithmeticError):
            yield "could not be held to the schema"
    if check.expected.strip():
        yield from _mismatches(strict_json(check.expected, exact=True), value, check.exact, "$")


def _mismatches(expected: Any, value: Any, is_exact: bool, path: str) -> Iterator[str]:
    """Objects at any depth may have more fields, unless `is_exact`. Lists match item for item."""
    if isinstance(expected, dict) and isinstance(value, dict):
        for name, inner in expected.items():
            if name in value:
                yield from _mismatches(inner, value[name], is_exact, f"{path}.{name}")
            else:
                yield f"{path}.{name} is missing"
        yield from (f"{path}.{name} is not expected" for name in value if is_exact and name not in expected)
    elif isinstance(expected, list) and isinstance(value, list) and len(expected) == len(value):
        for at, pair in enumerate(zip(expected, value, strict=True)):
            yield from _mismatches(*pair, is_exact, f"{path}[{at}]")
    # Python holds True equal to 1, and JSON does not.
    elif expected != value or isinstance(expected, bool) != isinstance(value, bool):
        yield f"{path} is {json.dumps(value, default=float)}, expected {json.dumps(expected, default=float)}"
