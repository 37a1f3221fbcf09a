"""Reads a bench: prompt variants, and cases that say what a good reply holds."""

import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, NoReturn, Self

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from fx_pipeline.domain.errors import BadInput, Refusal, UserError, invalid_fields
from fx_pipeline.ingest.decoding import decode
from fx_pipeline.pipeline.inbox import read_source

SLOT = "{{input}}"


def strict_json(text: str, exact: bool = False) -> Any:
    """Raises ValueError. `exact` keeps fractions as Decimal, so that no float decides a comparison."""

    def refuse(name: str) -> NoReturn:
        raise ValueError(f"{name} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse, parse_float=Decimal if exact else float)
    except (RecursionError, ArithmeticError):
        raise ValueError("it is nested too deeply, or holds a number out of range") from None


def validator_of(schema: Any) -> Validator:
    """Its registry is empty and cannot retrieve, so no reference ever leaves the schema."""
    return _dialect(schema)(schema, registry=Registry())


def _dialect(schema: Any) -> type[Validator]:
    names_one = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
    return validator_for(schema, Draft202012Validator) if names_one else Draft202012Validator


def _dangling(resource: Resource[Any], resolver: Any) -> Iterator[str]:
    resolver = resolver.in_subresource(resource)
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        try:
            resolver.lookup(resource.contents["$ref"])
        except Unresolvable:
            yield resource.contents["$ref"]
    for inner in resource.subresources():
        yield from _dangling(inner, resolver)


class JsonCheck(BaseModel):
    """`expected` and `schema` are JSON written as text, and either may be empty."""

    enabled: bool = False
    expected: str = ""
    exact: bool = False
    schema_text: str = Field(default="", alias="schema")

    @property
    def parsed_schema(self) -> Any:
        return strict_json(self.schema_text) if self.enabled and self.schema_text.strip() else None

    @model_validator(mode="after")
    def _can_be_applied(self) -> Self:
        for name, text in (("expected", self.expected), ("schema", self.schema_text)):
            try:
                if self.enabled and text.strip():
                    strict_json(text, exact=True)
            except ValueError as error:
                raise ValueError(f"{name} is not JSON: {error}") from None
        if (schema := self.parsed_schema) is None:
            return self
        try:
            _dialect(schema).check_schema(schema)
        except (SchemaError, RecursionError) as error:
            raise ValueError(
                f"schema is not a JSON Schema: {getattr(error, 'message', 'too deep')}"
            ) from None
        root = Resource.from_contents(schema, DRAFT202012)
        if target := next(_dangling(root, Registry().resolver_with_root(root)), None):
            raise ValueError(f"schema refers to {target}, which is not in it; nothing is ever fetched")
        return self


class Variant(BaseModel):
    name: str
    template: str

    @field_validator("template")
    @classmethod
    def _has_the_slot(cls, template: str) -> str:
        if SLOT not in template:
            raise ValueError(f"it has no {SLOT}, so every case would be sent the same prompt")
        return template


class BenchCase(BaseModel):
    """`required` and `forbidden` hold one phrase a line. A word limit of 0 is none."""

    name: str
    input: str
    required: str = ""
    forbidden: str = ""
    max_words: int = Field(default=0, ge=0, alias="maxWords")
    json_check: JsonCheck = Field(default_factory=JsonCheck, alias="jsonCheck")


class Bench(BaseModel):
    """What else the format holds, such as drafts and earlier results, is passed over."""

    format: Literal["promptkb-test-bench"]
    version: Literal[5]
    name: str = ""
    rubric: list[str] = []
    variants: list[Variant] = Field(min_length=1)
    cases: list[BenchCase] = Field(min_length=1)


def read_bench(path: Path) -> tuple[Bench, str]:
    """The bench, and its file's hash."""
    try:
        source = read_source(path, str(path))
        return Bench.model_validate_json(decode(source.content)), source.sha256
    except BadInput as damage:
        raise UserError(str(Refusal(str(path), damage.row, damage.cause))) from None
    except ValidationError as error:
        raise UserError(
            f"{path} is not a version 5 bench (lists count from 0): {invalid_fields(error)}"
        ) from None
