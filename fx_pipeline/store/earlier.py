"""STORE/state/earlier: the evidence of results that no longer stand."""

import json
import os
import shutil
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime
from pathlib import Path

import pyarrow as pa

from fx_pipeline.domain.columns import BATCH_LINES, digest, lines_of
from fx_pipeline.domain.locations import is_remote
from fx_pipeline.domain.schemas import TABLES
from fx_pipeline.store.files import replacing
from fx_pipeline.store.parquet import Writer
from fx_pipeline.store.tables import STAMP_KEY, PeriodTables

KEPT_AT_KEY, REMADE_KEY = b"fx_pipeline.kept_at", b"fx_pipeline.remade"
PREVIOUS = "previous"
_VERSION = "statement_version"
# `statements` comes last, so that where it is, the rest are too.
_EVIDENCE = ("corpus", "lines", "readings", "rates", "calendar_days", "findings", "causes", "statements")


def earlier_folder(root: Path, name: str, period: date) -> Path:
    return root / "state" / "earlier" / name / f"period={period}"


def earlier_copies(root: Path, name: str) -> list[Path]:
    """Of every period, the oldest period first."""
    return sorted((root / "state" / "earlier" / name).glob("*/*.parquet"))


class Earlier:
    """Whether a result changes is known only once it is remade, so the old tables wait in STORE/previous."""

    def __init__(self, tables: PeriodTables, period: date) -> None:
        self._tables, self._period = tables, period
        self.previous = PeriodTables(tables.root / PREVIOUS)

    def set_aside(self) -> None:
        """Before any table is remade. What a run that stopped short set aside stays."""
        if self.is_set_aside or not self._tables.stamp("statements", self._period):
            return
        for name in (name for name in _EVIDENCE if self._tables.stamp(name, self._period)):
            source = self._tables.path(name, self._period)
            with replacing(self.previous.path(name, self._period)) as draft:
                _link_or_copy(source, draft)

    @property
    def is_set_aside(self) -> bool:
        return bool(self.previous.stamp("statements", self._period))

    def read(self, name: str) -> pa.Table:
        return self.previous.read_or_empty(name, self._period)

    def keep_leaving(self, current_versions: Collection[str]) -> None:
        listed = {
            each
            for name in ("corpus", "statements")
            if self._tables.stamp(name, self._period)
            for each in self._tables.read(name, self._period, [_VERSION])[_VERSION].to_pylist()
        }
        self._keep(self._tables, sorted(listed - {*current_versions}), is_remade=False)

    def keep_remade(self, versions: Sequence[str]) -> None:
        self._keep(self.previous, sorted(versions), is_remade=True)

    def clear(self) -> None:
        for name in reversed(_EVIDENCE):
            self.previous.remove(name, self._period)

    def _keep(self, tables: PeriodTables, versions: Sequence[str], is_remade: bool) -> None:
        stamps = {
            name: stamp
            for name in (_EVIDENCE if versions else ())
            if (stamp := tables.stamp(name, self._period))
        }
        for name, stamp in stamps.items():
            made_by = [asdict(stamps["statements"]), "remade"] if is_remade else [asdict(stamp)]
            target = (
                earlier_folder(self._tables.root, name, self._period)
                / f"{digest([*made_by, versions])}.parquet"
            )
            if target.exists():
                continue
            with replacing(target) as draft, Writer(draft, TABLES[name]) as writer:
                for table in tables.batches(name, self._period, BATCH_LINES):
                    rows = lines_of(pa.array(versions), table) if _VERSION in table.column_names else table
                    if len(rows):
                        writer.write(rows)
                writer.note(STAMP_KEY.decode(), json.dumps(asdict(stamp)))
                writer.note(KEPT_AT_KEY.decode(), datetime.now(UTC).isoformat())
                if is_remade:
                    writer.note(REMADE_KEY.decode(), "true")


def _link_or_copy(source: Path, draft: Path) -> None:
    if not is_remote(source):
        try:
            draft.unlink(missing_ok=True)
            return os.link(source, draft)
        except OSError:
            pass
    with source.open("rb") as original, draft.open("wb") as copy:
        return shutil.copyfileobj(original, copy)
