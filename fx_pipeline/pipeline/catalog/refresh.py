"""Brings the catalog up to date with the inbox and the logs."""

from dataclasses import astuple
from pathlib import Path
from typing import Any

import pyarrow as pa

from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.errors import Refusal
from fx_pipeline.domain.progress import Progress, quietly
from fx_pipeline.domain.schemas import VERSIONS
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline import confirmations
from fx_pipeline.pipeline.catalog import intake, manifests, overlaps, parses
from fx_pipeline.pipeline.catalog.ledger import LOG, Ledger
from fx_pipeline.pipeline.catalog.snapshot import INDEX, Snapshot
from fx_pipeline.pipeline.catalog.versions import History, Versions
from fx_pipeline.pipeline.code_version import code_version
from fx_pipeline.pipeline.inbox import Role, list_inbox
from fx_pipeline.pipeline.supporting import contracts_of, reference_of
from fx_pipeline.store.files import read_json, write_json
from fx_pipeline.store.shards import CatalogFolder, write_parquet
from fx_pipeline.store.state import StateFolder

_LAST_INBOX = "last-inbox.json"


def with_last_inbox(settings: Settings) -> Settings:
    """Unless an inbox is set, the one this store was last fed from: sensors must not feed it the sample."""
    last = None if "inbox" in settings.model_fields_set else read_json(settings.store / _LAST_INBOX)
    return settings.model_copy(update={"inbox": Path(last)}) if last else settings


class Catalog:
    def __init__(self, settings: Settings, progress: Progress = quietly) -> None:
        self._settings, self._progress = settings, progress
        self.state = StateFolder(settings.store)
        self.notices: list[str] = []
        self._folder = CatalogFolder(settings.store, code_version())

    def refresh(self) -> Snapshot:
        """Takes in whatever is new or changed in the inbox."""
        with self._folder.locked():
            ledger = Ledger(self.state.events(LOG))
            archived = set(ledger.archived)
            intake.take_in(ledger, self.state, self._folder, self._settings, self._progress)
            self.notices += [
                f"{path} has left the inbox and still serves; `fx-pipeline withdraw {path}` stops that."
                for path, item in ledger.archived.items()
                if path not in archived and item.place.role != Role.LABELS
            ]
            write_json(self._settings.store / _LAST_INBOX, str(self._settings.inbox.resolve()))
            return self._rebuilt(ledger)

    def latest(self) -> Snapshot:
        """Follows the logs, such as a new confirmation, but looks at the inbox only if it never has."""
        if not self.state.names(LOG):
            return self.refresh()
        if (snapshot := self.stored()) and snapshot.index["basis"] == self._basis():
            return snapshot
        with self._folder.locked():
            return self._rebuilt(Ledger(self.state.events(LOG)))

    def stored(self) -> Snapshot | None:
        index = self._folder.get(INDEX)
        return Snapshot(index, self._folder, self._settings) if index else None

    def pending(self) -> str | None:
        """Names what a refresh would take in, if anything. It lists files and opens none."""
        marks = intake.marks(list_inbox(self._settings.inbox, self._settings.store))
        snapshot, logs = self.stored(), self._basis()["logs"]
        is_current = (
            snapshot
            and snapshot.index["basis"]["logs"] == logs
            and marks == (self._folder.get(intake.SEEN) or {})
        )
        return None if is_current else digest([marks, logs])

    def histories(self) -> list[History]:
        with self._folder.locked():
            return list(self._versions(Ledger(self.state.events(LOG)))[0].histories.values())

    def _basis(self) -> dict[str, str]:
        logs = self.state.names(LOG), self.state.names(confirmations.FOLDER)
        return {"logs": digest(logs), "days": f"{self._settings.first_day}/{self._settings.last_day}"}

    def _versions(self, ledger: Ledger) -> tuple[Versions, dict[str, Record]]:
        outcomes = parses.statement_outcomes(
            ledger.statement_items(), self.state, self._folder, self._progress
        )
        return Versions(ledger, outcomes, self._settings), outcomes

    def _rebuilt(self, ledger: Ledger) -> Snapshot:
        basis = self._basis()
        if (
            (snapshot := self.stored())
            and snapshot.index["basis"] == basis
            and not snapshot.index["awaits_ocr"]
        ):
            return snapshot
        versions, outcomes = self._versions(ledger)
        refusals = [*versions.refusals()]
        refusals += [
            Refusal(path, None, item.unreadable)
            for path, item in ledger.live.items()
            if item.unreadable and item.place.role == Role.STATEMENTS
        ]

        items, entries = ledger.supporting_items(), []
        for item, is_archived in self._progress(items, "Reading contracts and rates"):
            name, refusal = parses.parse_supporting(item, self.state, self._folder)
            entries.append(
                {"name": name, "path": item.path, "sha256": item.sha256, "is_archived": is_archived}
            )
            refusals += [refusal] if refusal and not is_archived else []
        files = [parses.load_supporting(entry, self._folder) for entry in entries]
        refusals += reference_of(files, self._settings)[1]

        current = [version.entry for version in versions.current()]
        every_entry = [entry for outcome in outcomes.values() for entry in outcome.get("statements", ())]
        label_files = [
            (item, file)
            for (item, _), file in zip(items, files, strict=True)
            if file.place.role == Role.LABELS
        ]
        periods = manifests.manifests(
            current,
            contracts_of(files),
            confirmations.Confirmations.load(self.state),
            overlaps.replays(every_entry, current, self._folder),
            manifests.labels_by_version(label_files, versions, ledger),
        )
        index = {
            "basis": basis,
            "awaits_ocr": any(map(parses.awaits_ocr, (file.content for file in files))),
            "periods": {period: self._kept(manifest) for period, manifest in periods.items()},
            "supporting": [
                entry for entry, file in zip(entries, files, strict=True) if file.place.role != Role.LABELS
            ],
            "refusals": [astuple(refusal) for refusal in sorted(refusals, key=lambda each: each.file)],
            "notices": list(versions.passed_over()),
            "file_count": len(ledger.live),
            "statement_count": len(current),
        }
        write_parquet(self._settings.store / "versions" / "data.parquet", _versions_table(versions))
        self._folder.put(INDEX, index)
        self._folder.drop_other_versions()
        return Snapshot(index, self._folder, self._settings)

    def _kept(self, manifest: Record) -> str:
        name = digest(manifest)
        if not self._folder.has(f"manifests/{name}"):
            self._folder.put(f"manifests/{name}", manifest)
        return name


def _versions_table(versions: Versions) -> pa.Table:
    rows: list[dict[str, Any]] = []
    for _, history in sorted(versions.histories.items()):
        for version in history.versions:
            latest = "withdrawn" if history.is_withdrawn else "current" if history.current else "superseded"
            standing = latest if version is history.versions[-1] else "superseded"
            rows.append(version.entry | {"standing": standing, "arrived_at": version.arrived_at})
    as_text = pa.schema([(name, pa.string()) for name in VERSIONS.names])
    return pa.Table.from_pylist(rows, as_text).cast(VERSIONS)
