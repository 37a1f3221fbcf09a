"""What `explain` gives for one line, from only the rows that a page needs."""

from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.schemas import TABLES
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.explaining import Explainer
from fx_pipeline.pipeline.stored_version import Choice, StoredVersion
from fx_pipeline.store.browsing import BrowsedTables
from fx_pipeline.store.state import StateFolder
from fx_pipeline.store.tables import LineRange


class _BrowsedVersion(StoredVersion):
    """A current version whose result is already in hand, without its period's millions of exception lines."""

    def __init__(self, result: Record, settings: Settings, tables: BrowsedTables) -> None:
        names = "statement", "merchant", "settlement_currency", "statement_version"
        super().__init__(Choice(*(result[name] for name in names)), settings)
        self._result, self._tables = result, tables
        if not all(map(self.file, ("corpus", "lines", "rates", "calendar_days"))):
            raise UserError(
                "A run is remaking this period, or stopped part way. Try again when one finishes."
            )

    def records(self, name: str, lines: LineRange | None = None) -> list[Record]:
        if name == "statements":
            return [self._result]
        if lines is None or self.evidence.is_earlier:
            return super().records(name, lines)
        place = self._tables.place_of(self.period, self.id, lines[0])
        return list(self._tables.take(name, self.period, place, TABLES[name].names).to_pylist())


def evidence_for(line: int, result: Record, settings: Settings, tables: BrowsedTables) -> Record:
    """`lines` is empty when the statement has no such line."""
    explainer = Explainer(_BrowsedVersion(result, settings, tables), StateFolder(settings.store))
    lines = list(explainer.lines(line, line))
    return explainer.heading() | {"lines": lines}
