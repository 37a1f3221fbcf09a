"""Starting with no terminal: add a file, confirm how it is read, and run."""

import re
import threading
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl
import pyarrow.compute as pc
from starlette.exceptions import HTTPException
from starlette.responses import Response

from fx_pipeline.board import file_reading, layout_form
from fx_pipeline.board.file_reading import ROLES, Outcome, Proposal, saved_layouts, under
from fx_pipeline.board.rendering import TEMPLATES
from fx_pipeline.board.running import latest_run, start_run
from fx_pipeline.board.uploads import ENDINGS, Upload, Uploads, inbox_of, plain_name
from fx_pipeline.board.visit import Visit
from fx_pipeline.contracts.in_force.filing import ids_in
from fx_pipeline.contracts.parsing.names import is_merchant_list
from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.errors import BadInput, Refusal, UserError
from fx_pipeline.domain.inputs import Source
from fx_pipeline.domain.locations import is_remote
from fx_pipeline.domain.settings import SETTINGS_FILE
from fx_pipeline.domain.state import Record
from fx_pipeline.ingest.layouts.known import built_in
from fx_pipeline.ingest.statements import TABLE_ENDINGS
from fx_pipeline.pipeline.catalog.refresh import Catalog
from fx_pipeline.pipeline.inbox import Place, list_inbox, read_source
from fx_pipeline.pipeline.layout_editing import save_layouts
from fx_pipeline.store.browsing import BrowsedTables

LOG = "uploads"
_FILES, _MOST_MERCHANTS, _MOST_ASKED, _REFRESH_SECONDS = 50, 1000, 20, 2
_CHANGED = "This is not the reading that was shown, so nothing was saved. Look it over and confirm again."
_confirming = threading.Lock()


def files(visit: Visit, problem: str | None = None, status: int = 200) -> Response:
    inbox, waiting, closed = None, [], None
    try:
        inbox = inbox_of(visit.settings)
        waiting = Uploads(visit.settings).waiting()
    except UserError as error:
        closed = str(error)
    refusals = {each.file: each for each in _refusals(visit)}
    names = sorted(_listing(visit, inbox) if inbox else (), key=lambda name: name not in refusals)
    page = visit.page(len(names), _FILES)
    return visit.show(
        "files",
        status,
        problem=problem,
        inbox=inbox,
        closed=closed,
        endings=ENDINGS,
        waiting=waiting,
        names=page.of(names),
        page=page,
        refusals=refusals,
        asked=list(_layout_questions(visit.tables).items())[:_MOST_ASKED],
        added={each["file"]: each for each in _log(visit) if each["is_added"]},
        run=latest_run(visit.settings),
    )


def upload(visit: Visit, sent: list[tuple[str, BinaryIO]]) -> Response:
    try:
        if not sent:
            raise UserError("Choose a file first.")
        Uploads(visit.settings).receive(sent, visit.person.name)
    except UserError as error:
        return files(visit, str(error), 400)
    return _next_step(visit)


def run(visit: Visit) -> Response:
    if visit.form:
        inbox = inbox_of(visit.settings)
        if not (_listing(visit, inbox) or visit.settings.sql_query or visit.summaries.days):
            raise UserError("The inbox is empty. Add a file first.")
        start_run(visit.settings, inbox, visit.tables, visit.person.name)
        return visit.go_to("/run")
    latest = latest_run(visit.settings)
    is_under_way = bool(latest and latest.is_under_way)
    refusals = [] if is_under_way else _refusals(visit)
    response = visit.show("run", run=latest, is_under_way=is_under_way, refusals=refusals)
    if is_under_way:
        response.headers["refresh"] = str(_REFRESH_SECONDS)
    return response


def file(visit: Visit) -> Response:
    uploads, id, act = Uploads(visit.settings), visit.query.get("upload"), visit.form.get("act")
    # One at a time, so that each layout is saved on top of the last, and a double click adds one file.
    with _confirming if act in ("confirm", "discard") else nullcontext():
        if id and act == "confirm" and any(each["upload"] == id for each in _log(visit)):
            return _next_step(visit)
        upload = None if id is None else uploads.find(id)
        if upload and act == "discard":
            upload.discard()
            return visit.go_to("/files")
        return _OpenFile(visit, uploads, upload).answer()


@dataclass
class _OpenFile:
    """The file on the page: an upload that waits, or one that is in the inbox."""

    visit: Visit
    uploads: Uploads
    upload: Upload | None

    def __post_init__(self) -> None:
        self.layouts = saved_layouts()
        self.settings = under(self.visit.settings, self.layouts)
        self.name = self.upload.name if self.upload else self.visit.required("name")
        self.kind, self.merchant, self.is_there = "lines", self.visit.form.get("merchant", "").strip(), False
        self.proposal: Proposal | None = None
        self.outcome: Outcome | None = None
        self.sha256 = ""

    def answer(self) -> Response:
        problem = None
        try:
            self._read()
            if self.visit.form.get("act") == "confirm":
                return self._confirm()
        except BadInput as damage:
            self.outcome = Outcome(Refusal(self.name, damage.row, damage.cause))
        except UserError as error:
            problem = str(error)
        return self._page(problem)

    @property
    def is_changed(self) -> bool:
        return bool(self.proposal and self.proposal.keys != self.proposal.saved)

    @property
    def fingerprint(self) -> str:
        """It includes the saved layout, so nobody's change is written over unseen."""
        layout = self.proposal and [self.proposal.name, self.proposal.keys, self.proposal.saved]
        return digest([self.sha256, self.kind, layout])

    def likely_merchant(self, known: list[str]) -> str:
        """The one that it names, or the only one there is, unless its file is named after another."""
        named = self.outcome.merchants if self.outcome else []
        likely = named or ([] if ids_in(self.name) else known)
        return likely[0] if len(likely) == 1 else ""

    def _read(self) -> None:
        source = self._source()
        self.sha256, settings = source.sha256, self.settings
        self.proposal = proposal = file_reading.proposal_for(source, self.kind, settings)
        if proposal:
            form = self.visit.form
            keys = layout_form.keys_of(form) if "keys" in form else proposal.keys
            if "=" in form.get("answer", ""):
                keys = layout_form.with_answer(keys, form["answer"])
            if proposal.is_new:
                proposal.name = self._new_name(proposal)
            settings = under(settings, self.layouts | {proposal.name: keys})
            proposal.keys = settings.parsing["layouts"][proposal.name]
        self.outcome = file_reading.read(source, self.kind, settings, proposal.name if proposal else None)

    def _source(self) -> Source:
        if not self.upload:
            path = _listing(self.visit, inbox_of(self.settings)).get(self.name)
            kinds = {role: kind for kind, role in ROLES.items()}
            if not path or Place.of(self.name).role not in kinds:
                raise HTTPException(
                    404,
                    f"The inbox has no such file, {self.name}. Add it again to change its layout.",
                )
            self.kind = kinds[Place.of(self.name).role]
            return read_source(path, self.name)
        source, chosen = read_source(self.upload.path, self.name), self.visit.query.get("as", "")
        self.kind = chosen if chosen in ROLES else file_reading.likely_kind(source, self.settings)
        folder = "" if self.kind == "lines" else ROLES[self.kind].value
        if self.kind == "contract" and self.merchant and not is_merchant_list(self.name):
            folder += "/" + plain_name(self.merchant, "a merchant's folder")
        self.name, self.is_there = self.uploads.place_for(self.upload, folder, source)
        return Source(self.name, source.held)

    def _new_name(self, proposal: Proposal) -> str:
        name = self.visit.form.get("layout", "").strip() or proposal.name
        if not re.fullmatch(r"[\w-]{1,60}", name) or name in (*self.layouts, *built_in()):
            raise UserError(f"Name the layout in one word that no other has, such as {proposal.name}.")
        return name

    def _confirm(self) -> Response:
        assert self.outcome
        visit, person = self.visit, self.visit.person
        if self.outcome.refusal:
            raise UserError("The file is refused, so nothing was saved.")
        if visit.form.get("shown") != self.fingerprint:
            raise UserError(_CHANGED)
        is_contract = self.kind == "contract" and visit.words.needs_second_person
        if self.upload and is_contract and person.is_called(self.upload.by):
            raise UserError(f"{self.upload.by} uploaded this contract, so a second person must add it.")
        layout = {self.proposal.name: self.proposal.keys} if self.proposal and self.is_changed else {}
        if layout:
            _save(layout)
        is_added = bool(self.upload) and not self.is_there
        if self.upload:
            self.uploads.file(self.upload, self.name) if is_added else self.upload.discard()
        if is_added or layout:
            record: Record = {
                "file": self.name,
                "sha256": self.sha256,
                "is_added": is_added,
                "layouts": layout,
            }
            record["upload"] = self.upload and self.upload.id
            visit.state.append(
                LOG, record | {"by": person.name, "merchants": self.outcome.merchants[:_MOST_MERCHANTS]}
            )
        return _next_step(visit)

    def _page(self, problem: str | None) -> Response:
        visit, proposal, outcome = self.visit, self.proposal, self.outcome
        asked = [outcome.refusal.cause] if outcome and outcome.refusal else []
        if outcome and not asked:
            asked = [text for text in outcome.notes if layout_form.is_on_a_layout(text)]
            outcome.notes = [text for text in outcome.notes if text not in asked]
            if not (self.upload or self.is_changed):
                asked += [
                    text
                    for name, text in _layout_questions(visit.tables)
                    if name == self.name and text not in " ".join(asked)
                ]
        fields, rest = list[layout_form.Field](), ""
        if proposal:
            fields, rest = layout_form.fields_of(proposal.keys, proposal.kind, not proposal.is_providers)
        if not outcome and "keys" in visit.form:
            fields = [each._replace(value=visit.form.get(each.name, "")) for each in fields]
            rest = visit.form["keys"]
        is_contract = self.kind == "contract"
        return visit.show(
            "file",
            400 if problem else 200,
            file=self,
            problem=problem,
            questions=list(map(layout_form.question_of, asked)),
            fields=fields,
            rest=rest,
            takes_merchant=is_contract and self.upload and not is_merchant_list(self.name),
            merchants=_merchants(visit) if is_contract else [],
            readings=_readings(visit.tables, self.name) if is_contract and not self.upload else [],
        )


def _save(layout: dict[str, Record]) -> None:
    try:
        save_layouts(layout)
    except OSError as error:
        raise UserError(f"The layout cannot be saved in {SETTINGS_FILE}: {error.strerror}.") from None
    if any(saved_layouts().get(name) != keys for name, keys in layout.items()):
        raise UserError(f"The layout is in {SETTINGS_FILE}, but FX_LAYOUTS overrides it. Unset that.")


def _next_step(visit: Visit) -> Response:
    """Exports come first, since they name the merchants that a contract may be filed under."""
    waiting = Uploads(visit.settings).waiting()
    waiting.sort(key=lambda each: not each.name.lower().endswith(TABLE_ENDINGS))
    return visit.go_to(visit.url("/file", upload=waiting[0].id) if waiting else "/files?said=saved")


def _listing(visit: Visit, inbox: Path) -> dict[str, Path]:
    return list_inbox(inbox, visit.settings.store) if is_remote(inbox) or inbox.is_dir() else {}


def _refusals(visit: Visit) -> list[Refusal]:
    snapshot = Catalog(visit.settings).stored()
    return snapshot.refusals if snapshot else []


def _log(visit: Visit) -> list[Record]:
    names = visit.state.names(LOG)
    return visit.tables.remembered(LOG, names, lambda: visit.state.records(names))


def _merchants(visit: Visit) -> list[str]:
    stored = pc.unique(visit.tables.whole("versions")["merchant"]).to_pylist()
    return sorted({*stored, *(name for each in _log(visit) for name in each["merchants"])})[:_MOST_MERCHANTS]


def _layout_questions(tables: BrowsedTables) -> dict[tuple[str, str], layout_form.Question]:
    """By file and text, the questions of stored statements that a layout answers."""
    newest_first = dict(sorted(tables.marks("statements").items(), reverse=True))
    found = dict.fromkeys(chain.from_iterable(tables.each_period(_advice, newest_first)))
    return {pair: layout_form.question_of(pair[1]) for pair in found if layout_form.is_on_a_layout(pair[1])}


def _advice(tables: BrowsedTables, day: date) -> list[tuple[str, str]]:
    rows = pl.DataFrame(tables.read("statements", day, ["source_file", "questions"])).explode("questions")
    return rows.filter(pl.col("questions").str.contains(SETTINGS_FILE.name, literal=True)).rows()


def _readings(tables: BrowsedTables, name: str) -> list[Record]:
    """The terms of the newest stored statement that rests on the file."""
    for day in sorted(tables.marks("readings"), reverse=True):
        files = tables.read("readings", day, ["source_file", "statement_version"])
        for version in files.filter(pc.field("source_file") == name)["statement_version"][:1].to_pylist():
            return [row for table in tables.rows_of("readings", day, [version]) for row in table.to_pylist()]
    return []


TEMPLATES.tests["on_a_layout"] = layout_form.is_on_a_layout
TEMPLATES.filters["as_question"] = layout_form.question_of
