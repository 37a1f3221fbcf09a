"""What has changed since a browser's last visit. A cookie holds it, so looking writes nothing."""

import re
import time
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import value_counts
from fx_pipeline.domain.errors import UserError

AWAY_SECONDS = 3600
_MOMENT = r"([0-9-]{10}T[0-9:.+]{8,21}|)"
_COOKIE = re.compile(rf"{_MOMENT}~{_MOMENT}~(\d{{1,12}})")


@dataclass(frozen=True)
class LastVisit:
    """Both are times of changes in the store, so no two clocks are compared."""

    since: str
    """Later changes are marked."""
    shown: str
    """The newest change that this visit has shown."""

    @classmethod
    def of(cls, cookie: str, newest: str, pending: list[str]) -> "LastVisit":
        """What is taken in but has no result yet cannot have been seen, and holds `shown` back."""
        if not (found := _COOKIE.fullmatch(cookie)):
            return cls(newest, newest)
        since, shown = found[2] if time.time() - int(found[3]) > AWAY_SECONDS else found[1], found[2]
        return cls(since, shown if any(at > shown for at in pending) else max(shown, newest))

    @classmethod
    def having_seen(cls, upto: str) -> "LastVisit":
        if not re.fullmatch(_MOMENT, upto):
            raise UserError("The form does not say what was seen. Load the page again.")
        return cls(upto, upto)

    @property
    def cookie(self) -> str:
        return f"{self.since}~{self.shown}~{int(time.time())}"

    def marked(self, rows: pa.Table, versions: pa.Table) -> pa.Table:
        """Adds `mark`. A new statement is late when a later period was there before it."""
        known = versions["period_end"].filter(pc.less_equal(versions["arrived_at"], self.since))
        is_late = pc.and_(pc.equal(rows["change"], "New"), pc.less(rows["period_end"], pc.max(known)))
        change = pc.if_else(is_late.fill_null(False), "Late", rows["change"])
        return rows.append_column(
            "mark", pc.if_else(pc.greater(rows["changed_at"], self.since), change, None)
        )

    def counts(self, statements: pa.Table, versions: pa.Table) -> Counter[str]:
        return value_counts(self.marked(statements, versions).select(["mark"]).drop_null(), "mark")
