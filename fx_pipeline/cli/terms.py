"""`fx-pipeline terms`: how each clause was read, and a person's word on it."""

from pathlib import Path

import click

from fx_pipeline.cli.batches import batch_options, export_requests, import_replies, without_calls
from fx_pipeline.cli.options import by_option, paths_argument, store_option
from fx_pipeline.cli.output import say, say_refusals
from fx_pipeline.contracts.confirmations import Confirmations
from fx_pipeline.contracts.reading.reader import AgreementReader
from fx_pipeline.contracts.settling import Settler
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.progress import progress_bar
from fx_pipeline.domain.settings import load_settings
from fx_pipeline.domain.terms import CLAUSES, Clause
from fx_pipeline.domain.wording import counted
from fx_pipeline.pipeline.terms.confirming import Confirmer
from fx_pipeline.pipeline.terms.giving import refuse_faults
from fx_pipeline.pipeline.terms.listing import find_uses, read_clauses
from fx_pipeline.reports.clauses import agreement_texts, clause_record, clause_text
from fx_pipeline.reports.records import to_json
from fx_pipeline.store.state import StateFolder

_TERMS = ", ".join(f"{clause.key} or {clause}" if clause in CLAUSES else clause.key for clause in Clause)
_HOW_TO_ANSWER = 'Answer one with --confirm ID --as yes, no, "not stated" or "your own terms".'


@click.command("terms")
@paths_argument
@click.option("--merchant", help="Only this merchant's clauses.")
@click.option("--open", "only_open", is_flag=True, help="Only clauses with a question.")
@click.option("--sentences", is_flag=True, help="Show every sentence that was not accounted for.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a clause.")
@click.option(
    "--confirm",
    metavar="CLAUSE",
    help=f"Confirm a reading, by its id, as agreement, or by its term: {_TERMS}.",
)
@click.option(
    "--as",
    "supplied",
    metavar="ANSWER",
    help='With --confirm: yes, no, "not stated", or your own terms as a sentence, JSON or a file.',
)
@click.option("--everywhere", is_flag=True, help="With --as: the text itself says this, whoever signed it.")
@click.option("--withdraw", metavar="CLAUSE", help="Withdraw a confirmation.")
@batch_options
@by_option
@store_option
def command(
    paths: tuple[Path, ...],
    merchant: str | None,
    only_open: bool,
    sentences: bool,
    as_json: bool,
    confirm: str | None,
    supplied: str | None,
    everywhere: bool,
    withdraw: str | None,
    requests: Path | None,
    replies: tuple[Path, ...],
    by: str,
    store: Path | None,
) -> None:
    """Show how each clause was read, or confirm or correct a clause or a whole agreement.

    PATHS are statements, contracts or inbox folders. A confirmed agreement holds for its template, and a
    confirmed clause for that exact text everywhere. Terms given with --as hold for one merchant.
    """
    if (confirm and withdraw) or (supplied is not None and not confirm) or (everywhere and not supplied):
        raise UserError("give --confirm CLAUSE [--as TERMS [--everywhere]], or --withdraw CLAUSE")
    settings = load_settings(store=store)
    state = StateFolder(settings.store)
    reader = AgreementReader(without_calls(settings) if requests or replies else settings, state)
    unkept = import_replies(replies, settings, state)
    every_use, loaded = find_uses(paths, settings, progress_bar)
    say_refusals(loaded.refusals)
    uses = [use for use in every_use if merchant in (None, use[0])]
    if merchant and not uses:
        raise UserError(f"these files hold no terms for the merchant {merchant}")

    if chosen := confirm or withdraw:
        confirmer = Confirmer.of(chosen, uses, every_use, reader)
        if supplied is not None:
            word = confirmer.answering(supplied, everywhere)
            refuse_faults(word, loaded.reference)
        else:
            word = confirmer.confirming() if confirm else confirmer.withdrawing()
        say([confirmer.give(word, by), ""], to_error=as_json)
        uses = list(confirmer.uses)

    records = [clause_record(each) for each in read_clauses(uses, Settler(Confirmations.load(state), reader))]
    asked = [record for record in records if record["question"]]
    if requests:
        export_requests(reader, requests)
    else:
        say(reader.notices, to_error=True)
        for record in asked if only_open else records:
            say([to_json(record)] if as_json else clause_text(record))
    if not (as_json or requests):
        say(agreement_texts(asked, in_full=sentences))
        counts = f"{counted(len(records), 'clause')}, {len(asked):,} with a question."
        say([] if chosen else [counts, *[_HOW_TO_ANSWER] * bool(asked)])
    raise click.exceptions.Exit(2 if loaded.refusals or unkept else 0)
