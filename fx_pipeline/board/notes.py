"""Reviewers' notes: immutable events beside the results, of which they change nothing."""

from starlette.responses import Response

from fx_pipeline.board.visit import Visit
from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.state import Record

MOST_CHARACTERS, MOST_SHOWN = 2000, 200
_SUBJECTS = {
    "/statement": ("merchant", "statement", "settlement_currency"),
    "/merchant": ("merchant",),
    "/group": ("group",),
}


def on_this_page(visit: Visit) -> list[Record]:
    return _latest(visit, _subject(visit), MOST_SHOWN)


def latest_on_group(visit: Visit, group: str) -> Record | None:
    return next(iter(_latest(visit, {"group": group}, 1)), None)


def add(visit: Visit) -> Response:
    text, subject = visit.form.get("note", "").replace("\r\n", "\n").strip(), _subject(visit)
    if not 0 < len(text) <= MOST_CHARACTERS:
        raise UserError(f"A note has from 1 to {MOST_CHARACTERS:,} characters.")
    visit.state.append(_folder(subject), {"on": subject, "by": visit.person.name, "text": text})
    return visit.go_to(f"{visit.here(page=visit.query.get('page'))}#notes")


def _latest(visit: Visit, subject: Record, count: int) -> list[Record]:
    return visit.state.records(visit.state.names(_folder(subject))[-count:])


def _subject(visit: Visit) -> Record:
    return {name: visit.required(name) for name in _SUBJECTS[visit.path]}


def _folder(subject: Record) -> str:
    return f"notes/{digest(sorted(subject.items()))}"
