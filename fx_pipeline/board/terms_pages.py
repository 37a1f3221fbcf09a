"""Open questions, and a person's word on a clause: always previewed, and then recorded or proposed."""

import json
from contextlib import suppress

from starlette.exceptions import HTTPException
from starlette.responses import Response

from fx_pipeline.board import term_forms
from fx_pipeline.board.questions import Answers, open_questions
from fx_pipeline.board.statement_pages import own_rows, result_of
from fx_pipeline.board.visit import Visit
from fx_pipeline.contracts.confirmations import Confirmations
from fx_pipeline.contracts.countersigning import Word
from fx_pipeline.contracts.reading.questions import agreeing_answer, says
from fx_pipeline.contracts.settling import Settler
from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.schemas import STATEMENT_COLUMNS
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import OPTIONAL
from fx_pipeline.pipeline.terms.confirming import AgreementConfirmer, ClauseConfirmer
from fx_pipeline.pipeline.terms.giving import refuse_faults
from fx_pipeline.pipeline.terms.previewing import Previewer

_QUESTIONS = 20
_CHANGED = "Something has changed since the preview, so nothing was recorded. This is the effect now."


def questions(visit: Visit) -> Response:
    answers = Answers(visit.tables, visit.state)
    asked = [(each, each.wording and answers.on(each.example)) for each in open_questions(visit.tables)]
    asked.sort(key=lambda pair: bool(pair[1]))
    page = visit.page(len(asked), _QUESTIONS)
    proposals = visit.words.proposals()
    dropped = [each for each in proposals if each.outcome and each.outcome["outcome"] != "countersigned"]
    waiting = [each for each in proposals if not each.outcome]
    return visit.show("questions", asked=page.of(asked), page=page, waiting=waiting, dropped=dropped[::-1])


def clause(visit: Visit) -> Response:
    reading = _reading(visit)
    terms = json.loads(reading["terms"] or reading["suggestion"] or "{}")
    is_supplied = visit.form.get("act") in ("supply", "edit")
    values = visit.form if is_supplied else term_forms.values_of(terms)
    shown: Record = {"word": None, "preview": None, "problem": None}
    if visit.form and visit.form.get("act") != "edit":
        try:
            previewer = Previewer(visit.settings, visit.tables)
            word = _word(visit, reading, previewer)
            # If someone else has answered since the preview, it is shown again with their answer.
            seal = digest([word.id, displaced := visit.words.displaced_by(word)])
            if visit.form.get("previewed") == seal:
                stands = visit.words.give(word, visit.person)
                return visit.go_to(visit.url("/questions", said="recorded" if stands else "proposed"))
            shown = {"word": word, "preview": previewer.preview(word), "seal": seal, "displaced": displaced}
            shown["overrides"] = previewer.provision_behind(reading).overrides
            shown["problem"] = _CHANGED if "previewed" in visit.form else None
        except UserError as error:
            shown["problem"] = str(error)
    return visit.show(
        "clause",
        400 if shown["problem"] else 200,
        reading=reading,
        answer=Answers(visit.tables, visit.state).on(reading),
        says_no_to_agree=agreeing_answer(reading["question"]) == "no",
        unread=_unread(visit, reading) if reading.get("template") and not shown["word"] else [],
        sections=term_forms.sections(reading["clause"], values),
        values=values,
        is_stated=reading["reader"] == "person" and not reading["confirmed_at"],
        **shown,
    )


def proposal(visit: Visit) -> Response:
    found, problem = visit.words.find(visit.required("id")), None
    try:
        if visit.form.get("act") == "countersign":
            stands = visit.words.countersign(found.id, visit.person)
            return visit.go_to(visit.url("/questions", said="recorded" if stands else "proposed"))
        if visit.form.get("act") == "send-back":
            visit.words.send_back(found.id, visit.person, visit.form.get("reason", ""))
            return visit.go_to(visit.url("/questions", said="sent-back"))
    except UserError as error:
        problem = str(error)
    try:
        preview = Previewer(visit.settings, visit.tables).preview(found.word)
    except UserError as error:
        preview, problem = None, str(error)
    return visit.show("proposal", 400 if problem else 200, proposal=found, preview=preview, problem=problem)


def _reading(visit: Visit) -> Record:
    wanted = visit.required("clause"), visit.day("effective_from")
    rows = own_rows(visit, "readings", result_of(visit))
    for row in rows:
        if (row["clause"], row["effective_from"]) == wanted:
            return row
    if rows and wanted[0] in OPTIONAL and not wanted[1]:
        named = {name: rows[0][name] for name in STATEMENT_COLUMNS}
        unworded = {
            "clause": wanted[0],
            "sentences": [],
            "citations": [],
            "band": "CERTAIN",
            "reader": "none",
        }
        return dict.fromkeys(rows[0]) | named | unworded
    raise HTTPException(404, "The statement's stored result has no such clause. A run may be remaking it.")


def _unread(visit: Visit, reading: Record) -> list[str]:
    """How its agreement differs from a confirmed one, and then the sentences that were not accounted for."""
    with suppress(UserError):
        previewer = Previewer(visit.settings, visit.tables)
        provision = previewer.provision_behind(reading)
        if agreement := provision.agreement:
            settler = Settler(Confirmations.load(visit.state), previewer.reader)
            lines = settler.unaccounted(agreement, settler.answered(reading["merchant"], provision))
            return [*settler.differences(agreement), *(says(agreement, [each]) for each in lines)]
    return []


def _word(visit: Visit, reading: Record, previewer: Previewer) -> Word:
    act = visit.form.get("act", "")
    uses = [(reading["merchant"], previewer.provision_behind(reading))]
    is_whole = act.endswith("-agreement") and uses[0][1].agreement
    confirmer = (AgreementConfirmer if is_whole else ClauseConfirmer)(uses, uses, previewer.reader)
    match act.removesuffix("-agreement" if is_whole else ""):
        case "confirm":
            return confirmer.confirming()
        case "yes" | "no" | "not-stated" as answer:
            return confirmer.answering(answer)
        case "withdraw":
            return confirmer.withdrawing()
        case "supply" if isinstance(confirmer, ClauseConfirmer):
            supplied = term_forms.terms_of(reading["clause"], visit.form)
            refuse_faults(
                word := confirmer.supplying(supplied, visit.form.get("scope") == "everywhere"),
                previewer.reference,
            )
            return word
    raise UserError("Choose whether to confirm the reading, give terms or withdraw an answer.")
