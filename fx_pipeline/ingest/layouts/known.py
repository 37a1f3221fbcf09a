"""The layouts in force, and which of them a header is in."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.layouts import Kind, Layout, how_to_declare
from fx_pipeline.domain.settings import Settings
from fx_pipeline.ingest.tabular.cells import Cells
from fx_pipeline.ingest.tabular.grid import Grid, name_key
from fx_pipeline.ingest.tabular.style import Style
from fx_pipeline.ingest.tabular.zones import zone_in
from fx_pipeline.ingest.text.values import shown

REQUIRED: dict[Kind, tuple[str, ...]] = {
    "lines": ("transaction", "captured", "currency", "amount", "settled", "settlement_currency"),
    "rates": ("date",),
    "calendar": ("date",),
    "merchants": ("merchant",),
    "indicators": ("indicator", "period", "reading"),
}
# By the way in which its rows are joined: what a report needs that a line does not, and the reverse.
_PAYPAL = ("transaction", "type", "captured", "settled", "settlement_currency")
_REQUIRED_TO_JOIN = {
    "paypal-activity": (*_PAYPAL, "time"),
    "paypal-settlement": _PAYPAL,
    "wise-statement": ("transaction", "captured"),
    "dlocal": (),
}
# A provider prints amounts and rates in one known way, so nothing is left for its files to show.
_SETTLED = {"units": "major", "signed": "both", "inverse": False, "rounded": False}
SHEET_KEYS = {"per", "priced_in", "sheet"}
"""A layout that has one of these is a rate sheet's."""
_NAMES_SHOWN = 16


class Term(NamedTuple):
    """A column, and whether it is added or taken away where a layout sums several."""

    name: str
    sign: int = 1


Choices = dict[str, list[list[Term]]]
"""By role, each way in which a header can fill it, best first."""


@dataclass(frozen=True)
class Known:
    name: str
    layout: Layout
    fallback: Mapping[Any, Any]
    """Our own names, which serve for the roles and columns that the layout does not name."""
    is_users: bool = False

    @property
    def title(self) -> str:
        return self.layout.title or f"the layout {self.name}"

    @property
    def is_providers(self) -> bool:
        """Then every column has a known meaning, and those that are not read need no looking at."""
        return not self.fallback

    def but(self, **keys: Any) -> "Known":
        return replace(self, layout=self.layout.model_copy(update=keys))

    def advice(self, *lines: str) -> str:
        return how_to_declare(self.name, *lines)

    def fit(self, names: Sequence[str]) -> float:
        return self._fit(tuple(names))

    @cached_property
    def _fit(self) -> Callable[[tuple[str, ...]], float]:
        return lru_cache(maxsize=16)(self._fit_to)

    def _fit_to(self, names: tuple[str, ...]) -> float:
        return max(1 - len(self.missing(names)) / (len(self._needed) + len(self.layout.header) or 1), 0)

    def missing(self, names: Sequence[str]) -> list[str]:
        choices, header = self.choices(names), _by_key(tuple(names))
        named: Mapping[Any, str | list[str]] = self.layout.columns
        spelled = [_listed(named.get(role, role))[0] for role in self._needed if role not in choices]
        marks = (name.split("|") for name in self.layout.header)
        absent = [name for each in spelled for name in _absent(each, header)]
        return [
            *dict.fromkeys(absent),
            *(mark[0] for mark in marks if header.keys().isdisjoint(map(name_key, mark))),
        ]

    def choices(self, names: Sequence[str]) -> Choices:
        header = _by_key(tuple(names))
        named_as: Mapping[Any, str | list[str]] = self.layout.columns
        named = {role: _ways(spelled, header) for role, spelled in named_as.items()}
        choices: Choices = {role: ways for role, ways in named.items() if ways}
        taken = {term.name for ways in choices.values() for term in ways[0]}
        taken |= {header.get(name_key(name), "") for name in self.layout.ignore if "*" not in name}
        for role, spelled in self.fallback.items():
            ways = [way for way in _ways(spelled, header) if way[0].name not in taken]
            if ways and role not in choices and not isinstance(named_as.get(role), str):
                choices[role] = ways[:1]
        return choices

    def named_in_vain(self, columns: Mapping[Any, str], names: Sequence[str]) -> list[tuple[str, str]]:
        """Of the setting `columns`, but for roles that may be meant for a rate sheet."""
        own, header = self.fallback.keys() - built_in()["rates"]["columns"], _by_key(tuple(names))
        return [(role, name) for role, name in columns.items() if role in own and not _ways(name, header)]

    def find(self, grid: Grid) -> dict[str, Cells]:
        """Each role's first column. Refuses a table that lacks a needed one."""
        self.refuse_unfit(grid)
        return {role: grid.column(ways[0][0].name) for role, ways in self.choices(grid.names).items()}

    def refuse_unfit(self, grid: Grid, advice: str = "") -> None:
        if not (missing := self.missing(grid.names)):
            return
        cause = f"{self.title} needs the column{'s' * (len(missing) > 1)} {', '.join(missing)}"
        if self.is_providers:
            cause += ", without which its conversions cannot be told; export it again with them"
            raise BadInput(
                f"{cause}. If it is no such report, {advice}" if advice else cause, grid.header_row
            )
        lacking = (role for role in self._needed if role not in self.choices(grid.names))
        advice = advice or self.advice(
            next((f'columns.{role} = "Your name"' for role in lacking), 'header = ["Your name"]')
        )
        raise BadInput(
            f"{cause}; {header_has(grid)}. If yours are named otherwise, {advice}", grid.header_row
        )

    def style(self, settings: Settings, **more: Any) -> Style:
        own = self.layout.model_dump(include={"date_order", "decimal_mark"}, exclude_none=True)
        own["minor_units"] = self.layout.minor_units | settings.minor_units
        return Style(settings.model_copy(update=own), **more)

    @cached_property
    def _needed(self) -> list[str]:
        layout = self.layout
        required = _REQUIRED_TO_JOIN.get(layout.joins or "", REQUIRED[layout.kind])
        named = (role for role, spelled in layout.columns.items() if isinstance(spelled, str))
        roles = dict.fromkeys([*(() if layout.has_only_fees else required), *named])
        return [role for role in roles if role in layout.columns or role not in layout.constants]


def known_layouts(kind: Kind, settings: Settings) -> list[Known]:
    """A user's own come first. One with the name of a built-in layout is laid over it."""
    own = {name: layout.model_dump(exclude_unset=True) for name, layout in settings.layouts.items()}
    return list(_known_layouts(kind, json.dumps([own, settings.columns])))


@lru_cache(maxsize=16)
def _known_layouts(kind: Kind, declared_as_json: str) -> list[Known]:
    """An inbox of many files asks for the same layouts with each."""
    declarations, (own, columns) = built_in(), json.loads(declared_as_json)
    base_name, base = next(
        (name, each) for name, each in declarations.items() if each.get("kind", "lines") == kind
    )
    known = []
    for name, declared in ((name, declarations.get(name, {})) for name in own | declarations):
        keys = own.get(name, {})
        if (declared.get("kind") or keys.get("kind") or _implied_kind(keys)) != kind:
            continue
        if "provider" in declared:
            start = _SETTLED | declared | {"constants": {"merchant": declared["provider"]}}
            known.append(Known(name, _laid_over(start, keys), {}))
            continue
        is_base = name == base_name
        start = declared | {"columns": {}} if is_base else {"kind": kind, "constants": {"merchant": name}}
        layout = _laid_over(start, keys)
        if renamed := {role: [theirs] for role, theirs in columns.items() if role in base["columns"]}:
            known.append(
                Known(name, layout, base["columns"], not is_base).but(columns=renamed | layout.columns)
            )
        known.append(Known(name, layout, base["columns"], not is_base))
    return known


def best_of(known: Sequence[Known], names: Sequence[str]) -> Known:
    """Of those that fit wholly, the user's that names most columns, or else the first."""
    fits = [each.fit(names) for each in known]
    if not (whole := [each for each, fit in zip(known, fits, strict=True) if fit == 1]):
        return known[fits.index(max(fits))]
    sizes = {
        each.name: len(each.layout.columns) + len(each.layout.header)
        for each in reversed(whole)
        if each.is_users
    }
    best = [name for name, size in sizes.items() if size == max(sizes.values())]
    if len(best) > 1:
        advice = how_to_declare(best[0], 'header = ["a column that only its files have"]')
        raise BadInput(f"the layouts {' and '.join(sorted(best))} both fit this file; {advice}")
    return next(each for each in whole if each.name in best or not best)


def header_has(grid: Grid) -> str:
    found = [shown(name) for name in grid.names if name]
    return f"the header has {', '.join(found[:_NAMES_SHOWN]) or 'no names'}" + ", ..." * (
        len(found) > _NAMES_SHOWN
    )


@cache
def built_in() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("builtin.toml").read_text("utf-8"))


def _implied_kind(keys: Mapping[str, Any]) -> str:
    return "rates" if keys.keys() & SHEET_KEYS else "lines"


def _laid_over(base: Mapping[str, Any], keys: Mapping[str, Any]) -> Layout:
    """Tables are merged, and the lists of values in them added to. Both sides have been validated."""
    merged = dict(base)
    for key, value in keys.items():
        below = base.get(key)
        if key in ("skip", "keep", "refunds", "fees") and below:
            value = {name: [*below.get(name, ()), *values] for name, values in value.items()}
        merged[key] = below | value if isinstance(below, dict) and isinstance(value, dict) else value
    return Layout.model_construct(**merged)


@lru_cache(maxsize=256)
def _by_key(names: tuple[str, ...]) -> dict[str, str]:
    """A name also answers without the zone that it gives, and without an SDMX label after a colon."""
    named = [name for name in reversed(names) if name]
    bare = {
        name_key(re.sub(f"{re.escape(zone)}( [Tt]ime(?=\\)))?", "", name)): name
        for name in named
        if (zone := zone_in(name))
    }
    bare |= {name_key(name.partition(":")[0]): name for name in named if name.partition(":")[0].isupper()}
    return bare | {name_key(name): name for name in named}


def _listed(spelled: str | Sequence[str]) -> Sequence[str]:
    return [spelled] if isinstance(spelled, str) else spelled


def _absent(spelled: str, header: Mapping[str, str]) -> list[str]:
    """A column that the header has may still be lacking, if the layout gives it another role."""
    return [term.name for term in _terms(spelled) if name_key(term.name) not in header] or [spelled]


def _ways(spelled: str | Sequence[str], header: Mapping[str, str]) -> list[list[Term]]:
    ways = []
    for each in _listed(spelled):
        is_one = name_key(each) in header and not each.startswith("- ")
        terms = [Term(each)] if is_one else _terms(each)
        if all(name_key(term.name) in header for term in terms):
            ways.append([Term(header[name_key(term.name)], term.sign) for term in terms])
    return ways


@lru_cache(maxsize=1024)
def _terms(spelled: str) -> list[Term]:
    first, *rest = re.split(r"(?:^| )([-+]) ", spelled)
    signed = (Term(name, int(f"{sign}1")) for sign, name in zip(rest[::2], rest[1::2], strict=True))
    return [Term(first)] * bool(first) + list(signed)
