"""Finds the stored rows of one version of a statement, in the period tables or in state/earlier."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from fx_pipeline.store.earlier import KEPT_AT_KEY, REMADE_KEY, earlier_folder
from fx_pipeline.store.files import readable
from fx_pipeline.store.parquet import footer
from fx_pipeline.store.tables import PeriodTables, Stamp, rows_in, stamp_of


@dataclass(frozen=True)
class StoredFile:
    """A period's table, or a copy of one in state/earlier."""

    path: Path

    @property
    def stamp(self) -> Stamp | None:
        """The oldest copies in state/earlier have none."""
        return stamp_of(self.path)

    @property
    def kept_at(self) -> str | None:
        kept_at = (footer(readable(self.path)).metadata or {}).get(KEPT_AT_KEY)
        return kept_at.decode() if kept_at else None

    @property
    def is_remade(self) -> bool:
        """It holds an earlier result of the same lines."""
        return REMADE_KEY in (footer(readable(self.path)).metadata or {})

    def holds(self, version: str) -> bool:
        return any(rows_in(self.path, [version], ["statement_version"]))


class Evidence:
    """The files of one period that one version's result was stored in."""

    def __init__(
        self,
        tables: PeriodTables,
        period: date,
        version: str,
        prefers_earlier: bool,
        kept: StoredFile | None = None,
    ) -> None:
        """`kept` names the very copy that is wanted."""
        self._tables, self._period, self._version = tables, period, version
        copies = (
            [kept]
            if kept
            else [each for each in self._copies("statements", holding=True) if not each.is_remade]
        )
        standing = self._standing("statements")
        in_tables = [standing] if standing and standing.holds(version) else []
        candidates = [*in_tables, *copies] if prefers_earlier else [*copies, *in_tables]
        self.statements = candidates[-1] if candidates else None
        self.is_earlier = self.statements in copies
        self.copy_count = len(copies) if self.is_earlier else 0

    def file(self, name: str) -> StoredFile | None:
        """The table as it was when that result was made; None if it was not kept or has been remade."""
        assert self.statements
        if not self.is_earlier:
            files = [file] if (file := self._standing(name)) else []
        else:
            files = self._copies(name, holding=name not in ("rates", "calendar_days"))
        stamp, own_name = self.statements.stamp, self.statements.path.name
        fitting = [file for file in files if _fingerprint(file.stamp) == _fingerprint(stamp)]
        if stamp and name in ("findings", "rates", "calendar_days"):
            fitting = [file for file in fitting if file.stamp and file.stamp.reference == stamp.reference]
        return max(fitting, key=lambda file: (file.path.name == own_name, file.kept_at or ""), default=None)

    def _standing(self, name: str) -> StoredFile | None:
        return (
            StoredFile(self._tables.path(name, self._period))
            if self._tables.stamp(name, self._period)
            else None
        )

    def _copies(self, name: str, holding: bool) -> list[StoredFile]:
        return [
            file
            for file in copies_of(self._tables, name, self._period)
            if not holding or file.holds(self._version)
        ]


def copies_of(tables: PeriodTables, name: str, period: date) -> list[StoredFile]:
    """Oldest first."""
    paths = sorted(earlier_folder(tables.root, name, period).glob("*.parquet"))
    return sorted(map(StoredFile, paths), key=lambda file: file.kept_at or "")


def _fingerprint(stamp: Stamp | None) -> str | None:
    return stamp.fingerprint if stamp else None
