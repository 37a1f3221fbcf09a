"""The catalog as period runs see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from importlib.metadata import version
from typing import cast

import pyarrow as pa

from fx_pipeline.contracts.library import Contracts
from fx_pipeline.domain.batches import Batches, chained, mapped
from fx_pipeline.domain.columns import digest, lines_of
from fx_pipeline.domain.ecb_history import FETCHED
from fx_pipeline.domain.errors import Refusal
from fx_pipeline.domain.inputs import Reference
from fx_pipeline.domain.settings import Settings
from fx_pipeline.pipeline.catalog.index import Index, Manifest
from fx_pipeline.pipeline.catalog.manifests import EMPTY
from fx_pipeline.pipeline.catalog.parsed_supporting import as_supporting, unpacked
from fx_pipeline.pipeline.inbox import Place, Role
from fx_pipeline.pipeline.supporting import Supporting, contract_files, reference_of
from fx_pipeline.pipeline.versions import RESULTS_VERSION
from fx_pipeline.store.files import reading_each
from fx_pipeline.store.shards import CatalogFolder

INDEX = "index"
_DECIDING_SETTINGS = {
    "rate_tolerance_bps",
    "markup_tolerance_bps",
    "markup_direction",
    "model",
    "model_asks_all",
    "model_trusted",
}


@dataclass
class Snapshot:
    index: Index
    folder: CatalogFolder
    settings: Settings

    @property
    def periods(self) -> list[date]:
        return [date.fromisoformat(period) for period in self.index["periods"]]

    @property
    def refusals(self) -> list[Refusal]:
        return [Refusal(*refusal) for refusal in self.index["refusals"]]

    def fingerprint(self, period: date) -> str:
        manifest = self.index["periods"].get(period.isoformat())
        if manifest is None:
            return "empty"
        return digest([manifest, RESULTS_VERSION, self.settings.model_dump(include=_DECIDING_SETTINGS)])

    def manifest(self, period: date) -> Manifest:
        name = self.index["periods"].get(period.isoformat())
        return cast(Manifest, self.folder.needed(f"manifests/{name}")) if name else EMPTY

    def rows(self, period: date, table: str, columns: Sequence[str] | None = None) -> Batches:
        """The period's standing rows of `corpus` or `lines`, from the shards."""
        versions = self._versions_by_shard(period)

        def opened(shard: str) -> Batches:
            batches = self.folder.shard_batches(shard, period, table, columns)
            return mapped(partial(lines_of, pa.array(versions[shard])), batches)

        return chained(list(reading_each(self.folder.root, opened, versions)))

    @cached_property
    def contracts(self) -> Contracts:
        return Contracts(contract_files(self._supporting(Role.CONTRACTS)))

    @cached_property
    def reference(self) -> Reference:
        return reference_of(self._supporting(Role.RATES, Role.CALENDARS), self.settings)[0]

    @cached_property
    def reference_id(self) -> str:
        """Changes whenever `reference` may, and is known without loading it."""
        shared = [each for each in self.index["supporting"] if Place.of(each["path"]).role != Role.CONTRACTS]
        fetched = self.settings.store / FETCHED
        history = version("CurrencyConverter"), fetched.is_file() and fetched.stat().st_size
        return digest([shared, self.settings.holidays, version("holidays"), history])

    def _versions_by_shard(self, period: date) -> dict[str, list[str]]:
        versions: dict[str, list[str]] = {}
        for shard, standing in self.manifest(period)["statements"]:
            versions.setdefault(shard, []).append(standing)
        return versions

    def _supporting(self, *roles: Role) -> list[Supporting]:
        entries = [entry for entry in self.index["supporting"] if Place.of(entry["path"]).role in roles]
        return as_supporting(entries, unpacked(self.index["packs"], roles, self.folder))
