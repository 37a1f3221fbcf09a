"""One file as a run would read it, beside what it holds."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from fx_pipeline.contracts.parsing.names import is_merchant_list
from fx_pipeline.domain.errors import BadInput, Refusal
from fx_pipeline.domain.inputs import Parsed, Source
from fx_pipeline.domain.layouts import Kind
from fx_pipeline.domain.privacy import masked
from fx_pipeline.domain.settings import Settings, load_settings
from fx_pipeline.domain.wording import counted, listed
from fx_pipeline.ingest.layouts.known import best_of, built_in, known_layouts
from fx_pipeline.ingest.lines.reader import read_line_file
from fx_pipeline.ingest.proposals.drafting import drafted
from fx_pipeline.ingest.rates.reader import sheet_fit
from fx_pipeline.ingest.statements import is_contract, is_table, printed_text
from fx_pipeline.ingest.tabular.files import first_rows
from fx_pipeline.ingest.tabular.grid import Grid
from fx_pipeline.pipeline.inbox import Place, Role
from fx_pipeline.pipeline.layout_editing import Keys, merged
from fx_pipeline.pipeline.scan import completed, scan
from fx_pipeline.pipeline.supporting import read_supporting
from fx_pipeline.reports.model import Column, Section, printable
from fx_pipeline.reports.previews import calendar_preview, first_lines, lines_notes, rates_preview

ROLES: dict[str, Role] = {
    "lines": Role.STATEMENTS,
    "rates": Role.RATES,
    "calendar": Role.CALENDARS,
    "contract": Role.CONTRACTS,
}
_ROWS, _COLUMNS, _PARAGRAPHS, _CELL_CHARACTERS, _PARAGRAPH_CHARACTERS = 8, 100, 300, 80, 2000


@dataclass
class Proposal:
    """The layout that a table takes, or would take once it is saved."""

    name: str
    kind: Kind
    keys: Keys
    saved: Keys
    grid: Grid

    @property
    def is_new(self) -> bool:
        return not self.saved and self.name not in built_in()

    @property
    def is_providers(self) -> bool:
        return "provider" in built_in().get(self.name, {})

    @property
    def source_rows(self) -> Section:
        columns = self.grid.columns[:_COLUMNS]
        cells = zip(self.grid.rows[:_ROWS], *(each[:_ROWS].text for each in columns), strict=True)
        return Section(
            "",
            [Column("Row", "number"), *(Column(_shown(each.name)) for each in columns)],
            [[row, *(_shown(text or "") for text in texts)] for row, *texts in cells],
        )


@dataclass
class Outcome:
    refusal: Refusal | None = None
    lines: Section | None = None
    notes: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    """The beginning of a document."""
    merchants: list[str] = field(default_factory=list)


def saved_layouts() -> dict[str, Keys]:
    """Read afresh, since the board and `layout` may both have saved one since the board started."""
    layouts: dict[str, Keys] = load_settings().parsing["layouts"]
    return layouts


def under(settings: Settings, layouts: Mapping[str, Keys]) -> Settings:
    return settings.model_copy(update={"layouts": load_settings(layouts=layouts).layouts})


def likely_kind(source: Source, settings: Settings) -> str:
    if source.name.lower().endswith((".xml", ".zip")):
        return "rates"
    is_prose = source.name.lower().endswith((".md", ".markdown", ".toml", ".docx"))
    if is_prose or is_merchant_list(source.name):
        return "contract"
    if not is_table(source):
        return "contract" if is_contract(source) else "lines"
    with suppress(BadInput):
        return drafted(source, None, None, settings).kind
    return "lines"


def proposal_for(source: Source, kind: Any, settings: Settings) -> Proposal | None:
    """None for a file that takes no layout, or is too damaged to have one."""
    if kind == "contract" or not is_table(source):
        return None
    known = known_layouts(kind, settings)

    def fit(names: Sequence[str]) -> float:
        return max(sheet_fit(each, names) if kind == "rates" else each.fit(names) for each in known)

    try:
        grid, (name, drafted_kind, keys) = first_rows(source, fit), drafted(source, None, kind, settings)
        # A second layout for files with our own column names would rename the provider of all of them.
        if drafted_kind != kind or (kind == "lines" and fit(grid.names) == 1):
            name, keys = best_of(known, grid.names).name, {}
    except BadInput:
        return None
    saved = settings.parsing["layouts"].get(name, {})
    return Proposal(name, kind, merged([saved, keys]), saved, grid)


def read(source: Source, kind: str, settings: Settings, layout: str | None) -> Outcome:
    """By the readers that a run uses, so it is refused here if and as it would be there."""
    try:
        if kind == "lines":
            return _statements(source, settings, layout)
        content = read_supporting(Place.of(source.name), source, settings)
        if kind == "contract":
            return _contract(source, content)
        return Outcome(notes=list((rates_preview if kind == "rates" else calendar_preview)(content)))
    except BadInput as damage:
        return Outcome(Refusal(source.name, damage.row, damage.cause))


def _statements(source: Source, settings: Settings, layout: str | None) -> Outcome:
    parsed: Parsed | Refusal
    parsed = completed(read_line_file(source, settings, layout)) if layout else next(scan([source], settings))
    if isinstance(parsed, Refusal):
        return Outcome(parsed)
    text = [] if is_table(source) else _paragraphs(printed_text(source).splitlines())
    merchants = sorted(set(parsed.corpus["merchant"].to_pylist()))
    return Outcome(None, first_lines(parsed), list(lines_notes(parsed)), text, merchants)


def _contract(source: Source, record: Mapping[str, Any]) -> Outcome:
    if record["type"] == "merchants":
        return Outcome(notes=["It is a list of merchants, or of their prices."])
    if record["type"] == "terms":
        return Outcome(notes=["It is a terms file."], text=_paragraphs(printed_text(source).splitlines()))
    texts = [
        text
        for section in record["sections"]
        for text in (section["heading"], *(each["text"] for each in section["paragraphs"]))
        if text
    ]
    named = list(record["merchants"])
    notes = [f"It is a document of {counted(len(texts), 'paragraph')}."]
    notes += [f"It gives the merchant's id as {listed(named)}."] * bool(named)
    return Outcome(notes=notes, text=_paragraphs(texts), merchants=named)


def _paragraphs(texts: Sequence[str]) -> list[str]:
    return [_shown(text, _PARAGRAPH_CHARACTERS) for text in islice(texts, _PARAGRAPHS)]


def _shown(text: str, most: int = _CELL_CHARACTERS) -> str:
    return printable(masked(text), most)
