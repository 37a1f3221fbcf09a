"""Finds wanted columns among a table's names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.settings import how_to_set
from fx_pipeline.ingest.tabular.cells import Cells
from fx_pipeline.ingest.tabular.grid import Grid, name_key
from fx_pipeline.ingest.text.values import shown

_NAMES_SHOWN = 16


@dataclass(frozen=True)
class Layout:
    """`other_names` are the file's names for ours, tried first. A file may still use our own."""

    title: str
    required: Sequence[str]
    optional: Sequence[str] = ()
    other_names: Mapping[str, str] = field(default_factory=dict)
    is_renamable: bool = True

    def fit(self, names: Sequence[str]) -> float:
        return self._share(self._places([name_key(name) for name in names]))

    def find(self, grid: Grid) -> dict[str, Cells]:
        """The columns that are there, under our names. Refuses a table that lacks a required one."""
        keys = [name_key(name) for name in grid.names]
        places = self._places(keys)
        if missing := [name for name in self.required if name not in places]:
            raise BadInput(self._lacking(missing, grid.names), grid.header_row)
        for place in places.values():
            first = grid.columns[place]
            twins = (column for column, key in zip(grid.columns, keys, strict=True) if key == keys[place])
            if not all(twin is first or twin.values.equals(first.values) for twin in twins):
                raise BadInput(f"two different columns are named {shown(first.name)}", grid.header_row)
        return {name: grid.columns[place] for name, place in places.items()}

    @cached_property
    def _own_keys(self) -> dict[str, str]:
        return {name: name_key(name) for name in (*self.required, *self.optional)}

    def _places(self, keys: list[str]) -> dict[str, int]:
        own = {name: keys.index(key) for name, key in self._own_keys.items() if key in keys}
        other = {
            name: keys.index(name_key(theirs))
            for name, theirs in self.other_names.items()
            if name in self._own_keys and name_key(theirs) in keys
        }
        mapped = {name: place for name, place in own.items() if place not in other.values()} | other
        return max(mapped, own, key=self._share)

    def _share(self, places: Mapping[str, int]) -> float:
        return sum(name in places for name in self.required) / len(self.required)

    def _lacking(self, missing: list[str], names: list[str]) -> str:
        cause = f"{self.title} needs the column{'s' * (len(missing) > 1)} {', '.join(missing)}"
        if not self.is_renamable:
            return f"{cause}, without which its conversions cannot be told; export it again with them"
        found = [shown(name) for name in names if name]
        listed = ", ".join(found[:_NAMES_SHOWN]) + ", ..." * (len(found) > _NAMES_SHOWN)
        advice = how_to_set("columns", f"'{missing[0]}=Your name'")
        return f"{cause}; the header has {listed or 'no names'}. If yours are named otherwise, {advice}"
