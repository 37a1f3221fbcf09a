"""The stored rows that belong in a pack. Whatever a pack shows comes through here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import concatenated, flags, lines_of, with_column
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.schemas import CORPUS, STATEMENT_COLUMNS, TABLES
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.wording import listed
from fx_pipeline.reports.pack.other_merchants import OtherMerchants
from fx_pipeline.reports.stored import StoredRange
from fx_pipeline.store.tables import PeriodTables

NO_PROVIDER = ("text", "table")
"""The formats that say nothing of who sent a file."""
_VERSION = "statement_version"
_FACTS = ("merchant_name", "format", "minor_units", "first_captured", "last_captured")
_HEADERS = pa.schema(map(CORPUS.field, (*STATEMENT_COLUMNS, *_FACTS)))
_QUOTING = ("statement", "citation")


@dataclass(frozen=True)
class Scope:
    merchant: str | None = None
    provider: str | None = None
    first: date = date.min
    last: date = date.max
    is_by_transaction: bool = False
    """Otherwise the dates are those on which periods end."""

    @property
    def party(self) -> str:
        named = {"merchant": self.merchant, "provider": self.provider}
        return " with ".join(f"{kind} {name}" for kind, name in named.items() if name is not None)

    @property
    def dates(self) -> str:
        ends = f" from {self.first}" * (self.first > date.min) + f" to {self.last}" * (self.last < date.max)
        return f"{'transactions' if self.is_by_transaction else 'periods ending'}{ends or ' on any date'}"

    def covers(self, first: date, last: date) -> bool:
        """Whether every transaction between these days is selected."""
        return not self.is_by_transaction or all(self.first <= day <= self.last for day in (first, last))


class Selection:
    def __init__(self, settings: Settings, scope: Scope) -> None:
        if scope.first > scope.last:
            raise UserError(f"the range starts on {scope.first}, after its end, {scope.last}")
        if scope.merchant is None and (scope.provider or "").lower() in ("", *NO_PROVIDER):
            raise UserError("name a merchant, or a provider; text and table are only kinds of file")
        self.scope = scope
        # A transaction may be settled in any later period.
        periods = (date.min, date.max) if scope.is_by_transaction else (scope.first, scope.last)
        self.stored = StoredRange(settings, *periods)
        self._own: dict[date, pa.Table] = {}
        providers: set[str] = set()
        for day in self.stored.days_with("corpus"):
            headers = self.stored.tables.read("corpus", day, _HEADERS.names)
            providers.update(pc.unique(headers["format"]).to_pylist())
            if len(own := headers.filter(self._is_wanted())):
                self._own[day] = own
        self.statements = concatenated(self._own.values(), _HEADERS)
        if not len(self.statements):
            raise self.nothing_found(sorted(providers - {*NO_PROVIDER}))
        own_names = _names_in(self.statements.select(["merchant", "merchant_name", "format"]))
        self.others = OtherMerchants(own_names, _every_merchant(self.stored.tables))

    def nothing_found(self, providers: Sequence[str] | None = None) -> UserError:
        hint = (
            [f"Providers there: {listed(providers)}."]
            if self.scope.provider and providers is not None
            else []
        )
        troubles = [each for each in self.stored.warnings() if each.startswith("Period")]
        lack = f"the store has no checked line of {self.scope.party} among {self.scope.dates}."
        return UserError(" ".join([lack, *hint, *troubles]))

    def table(self, name: str, judged: str = "findings") -> pa.Table:
        """The selected statements' rows of a table, where it is from the run that made their findings."""
        days = (day for day in self.stored.days_with(name, judged) if day in self._own)
        tables = (lines_of(self._own[day][_VERSION], self.stored.tables.read(name, day)) for day in days)
        return concatenated(tables, TABLES[name])

    def batches(
        self, line_columns: Sequence[str], finding_columns: Sequence[str], only: Sequence[str] | None = None
    ) -> Iterator[tuple[date, pa.Table, pa.Table]]:
        """The selected lines with their period and findings, perhaps of only some statement versions."""
        for day, own in self._own.items():
            if only is not None and not len(own := lines_of(pa.array(only, pa.string()), own)):
                continue
            self.stored.check_undisturbed(day)
            rows = partial(self.stored.tables.rows_of, period=day, versions=own[_VERSION].to_pylist())
            for lines, findings in _in_step(
                rows("lines", columns=sorted({"captured", *line_columns})),
                rows("findings", columns=finding_columns),
            ):
                if self.scope.is_by_transaction:
                    days = lines["captured"].cast(pa.date32())
                    is_in = flags(pc.greater_equal(days, self.scope.first)) & flags(
                        pc.less_equal(days, self.scope.last)
                    )
                    lines, findings = lines.filter(is_in), findings.filter(is_in)
                for name in set(_QUOTING).intersection(findings.column_names):
                    findings = with_column(findings, name, self.others.kept_from_each(findings[name]))
                if len(lines):
                    yield day, lines, findings
        self.stored.check_undisturbed()

    def _is_wanted(self) -> pc.Expression:
        scope, wanted = self.scope, pc.field("first_captured").is_valid()
        if scope.merchant is not None:
            wanted &= pc.field("merchant") == scope.merchant
        if scope.provider is not None:
            wanted &= pc.utf8_lower(pc.field("format")) == scope.provider.lower()
        if scope.is_by_transaction:
            wanted &= pc.field("last_captured").cast(pa.date32()) >= scope.first
            wanted &= pc.field("first_captured").cast(pa.date32()) <= scope.last
        return wanted


def _names_in(rows: pa.Table) -> set[str]:
    return {name for column in rows.columns for name in pc.unique(column).to_pylist() if name}


def _every_merchant(tables: PeriodTables) -> set[str]:
    """Ids and names from the whole store, since a shared agreement may name one that is outside the dates."""
    names = _names_in(tables.versions().select(["merchant"]))
    for _, day in tables.stamps(["corpus"]):
        names |= _names_in(tables.read("corpus", day, ["merchant", "merchant_name"]))
    return names


def _in_step(lines: Iterator[pa.Table], findings: Iterator[pa.Table]) -> Iterator[tuple[pa.Table, pa.Table]]:
    """The two tables hold the same lines, but their row groups may end in different places."""
    waiting = None
    for batch in findings:
        while len(batch):
            waiting = waiting if waiting else next(lines)
            size = min(len(batch), len(waiting))
            yield waiting[:size], batch[:size]
            waiting, batch = waiting[size:], batch[size:]
