"""Weighs what the readers and people made of one term on some days. No other code gives a band."""

from dataclasses import replace
from datetime import date
from functools import cache

from fx_pipeline.contracts.prices import text_to_read, with_prices
from fx_pipeline.contracts.reading import questions
from fx_pipeline.contracts.reading.accounting import passed_over
from fx_pipeline.contracts.reading.citing import cite
from fx_pipeline.contracts.reading.grammar.reader import read_clause
from fx_pipeline.contracts.reading.injection import addresses_machine
from fx_pipeline.contracts.reading.passages import Lines, likeliest
from fx_pipeline.contracts.reading.suggesting import edited, suggest
from fx_pipeline.domain.agreement import Agreement, Dated
from fx_pipeline.domain.cache import remembered, remembered_per_object
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.reading import Abstention, Candidate, ClauseText, Failure, Reading
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.term_equivalence import same_behaviour
from fx_pipeline.domain.terms import MARKET, OPTIONAL, WORDS_FOR, Clause, RateDateTerms, RuledTerms, Terms

Days = tuple[date | None, date | None]
_SCANNED = "It was read from a scanned page, so check its figures."
_WITHHELD = "It holds text addressed to an automated reader, which no model was shown."
# The grammar seldom reads these, so its silence on them contradicts nothing.
_BEYOND_THE_GRAMMAR = ("direction", "rate_source", "time_zone", "refunds")
_MOST_PASSAGES = 3


def stated(text: ClauseText, terms: Terms) -> Reading:
    """A terms file's entry, which is a person's word too. For a markup the text has an item a rule."""
    rules = tuple(range(len(terms.rules))) if isinstance(terms, RuledTerms) else ()
    return Reading(text, "CERTAIN", "person", Candidate(terms, (0,), rules))


def confirmed(
    text: ClauseText, terms: Terms, word: Record, earlier: Candidate | Abstention | None
) -> Reading:
    """A person's word, which outranks every reader."""
    applied = cite(text, terms)
    if isinstance(earlier, Candidate) and same_behaviour(earlier.terms, terms):
        applied = earlier if earlier.terms == terms else replace(applied, deciding=earlier.deciding)
    return Reading(text, "CERTAIN", "person", applied, confirmed_by=word["by"], confirmed_at=word["at"])


def confirmed_whole(agreement: Agreement, offline: Reading, dated: Dated, word: Record) -> Reading:
    assert dated.terms
    text, cited = _cited(agreement, offline.text, dated)
    is_same = offline.applied and offline.applied.terms == dated.terms
    reading = confirmed(text, dated.terms, word, offline.applied if is_same else cited)
    return replace(reading, priced_by=offline.priced_by if is_same else ())


def in_doubt(text: ClauseText, question: str, suggestion: Terms | None = None) -> Reading:
    return Reading(text, "LOW" if suggestion else "UNTRUSTED", "none", None, suggestion, question)


@cache
def _silence(clause: Clause) -> Terms | None:
    """One object for each optional term, which tells its absence from a silence that someone stated."""
    return clause.model.model_validate({"stated": False}) if clause in OPTIONAL else None


@remembered
def absent(clause: Clause) -> Reading:
    """An optional term that nothing gives."""
    silence = _silence(clause)
    assert silence
    return Reading(ClauseText(clause, ()), "CERTAIN", "none", Candidate(silence, ()))


def is_absent(reading: Reading) -> bool:
    return bool(reading.applied and reading.applied.terms is _silence(reading.text.clause))


@remembered_per_object
def all_accounted_for(reading: Reading) -> Reading:
    """The grammar's reading, once no sentence of its agreement is left over."""
    return replace(reading, band="HIGH") if reading.reader == "grammar" and not reading.notes else reading


def provisional(reading: Reading) -> Reading:
    """A person's word on a clause, in an agreement with sentences that they were not shown."""
    return replace(reading, band="MEDIUM")


def offline(agreement: Agreement, provision: Provision, *, reads: bool = True) -> Reading:
    """The grammar's reading, or else a suggestion. `reads` is false to score a model alone."""
    text = provision.text
    if sentence := next(filter(addresses_machine, text.sentences), None):
        return in_doubt(
            text,
            f"The wording on {WORDS_FOR[text.clause]} holds text addressed to an automated reader: "
            f'"{sentence}" Is this the signed wording, and what are the agreed terms?',
        )
    if provision.question and text.sentences:
        return _doubted(agreement, text, provision.question)
    read = _by_grammar(text, provision.is_ocr) if reads and text.sentences else Abstention("")
    if isinstance(read, Abstention):
        return _suggested(agreement, text, read)
    return with_prices(read, provision.prices)


@remembered
def _by_grammar(text: ClauseText, is_ocr: bool) -> Reading | Abstention:
    read = read_clause(text_to_read(text))
    if isinstance(read, Abstention):
        return read
    return Reading(text, "MEDIUM", "grammar", read, notes=(_SCANNED,) * is_ocr)


def _doubted(agreement: Agreement, text: ClauseText, doubt: str) -> Reading:
    kept = tuple(each for each in text.sentences if each not in doubt)
    before = read_clause(text_to_read(text._replace(sentences=kept)))
    is_unchanged, suggestion = questions.agreeing_answer(doubt) == "no", None
    if isinstance(before, Candidate):
        suggestion = before.terms if is_unchanged else edited(before.terms, {*text.sentences} - {*kept})
    elif is_unchanged and len(kept) < len(text.sentences):
        # There is no reading yet that the sentence could change.
        return _suggested(agreement, text, Abstention(doubt))
    return in_doubt(text, questions.on_a_doubt(doubt, suggestion, is_unchanged=is_unchanged), suggestion)


def _in_force(agreement: Agreement, text: ClauseText) -> Lines:
    """Far-off sentences count too, but not wording that an amendment has replaced or has yet to."""
    versions = (each.text.sentences for each in agreement.provisions if each.text.clause == text.clause)
    replaced = {at for each in set().union(*versions) - {*text.sentences} for at in agreement.lines_of(each)}
    return [("" if at in replaced else each.text, each.heading) for at, each in enumerate(agreement.lines)]


def _suggested(agreement: Agreement, text: ClauseText, abstention: Abstention) -> Reading:
    lines, own = (
        _in_force(agreement, text),
        [at for each in text.sentences for at in agreement.lines_of(each)],
    )
    suggestion, found = suggest(lines, text.clause) or (None, ())
    if suggestion and not suggestion.stated and (abstention.is_defect or not agreement.documents) and own:
        suggestion = None
    faulty = [at for at in own if agreement.lines[at].text in abstention.reason]
    best = [*found, *(() if found else likeliest(lines, text.clause) if agreement.documents else own)] or own
    quoted = dict.fromkeys([*best[:2], *faulty, *best])
    passages = [agreement.lines[at] for at in [*quoted][:_MOST_PASSAGES]]
    evidence = questions.says(agreement, passages)
    if abstention.is_defect:
        evidence = f"{evidence} {questions.without_quotes(abstention.reason, passages)}"
    shown = text._replace(
        sentences=tuple(dict.fromkeys([*text.sentences, *(each.text for each in passages)]))
    )
    return in_doubt(shown, questions.on_a_term(text.clause, evidence, suggestion, agreement.name), suggestion)


def with_model(agreement: Agreement, offline: Reading, read: Dated | Failure, days: Days) -> Reading:
    if any(map(addresses_machine, offline.text.sentences)):
        return offline
    if isinstance(read, Failure):
        reason = f"A later run will ask the model again: {read.reason}."
        question = offline.question and f"{reason} {offline.question}"
        return replace(offline, question=question, awaits_model=True)
    if agreement.prints_rates and isinstance(read.terms, RateDateTerms) and read.terms.rate_source == MARKET:
        read = read._replace(terms=read.terms.model_copy(update={"rate_source": None}))
    text, candidate = _cited(agreement, offline.text, read)
    grammar = _grammars(offline)
    # Silence has no quotation to check, so it does not unseat words that were read.
    if grammar and (read.objection or (read.terms and not read.terms.stated)):
        return offline
    if candidate and not read.objection:
        return _borne_out(agreement, offline, read, days)
    evidence = _evidence(agreement, read)
    if read.objection and not read.terms:
        question = offline.question or questions.on_a_term(text.clause, evidence, None, agreement.name)
        question = f"A model's reading was set aside: {read.objection}. {question}"
        return in_doubt(offline.text, question, offline.suggestion)
    verdict = (
        f"Its reading was not applied: {read.objection}." if read.objection else "It finds that unclear."
    )
    suggestion, evidence = read.terms or grammar, f"A model read {agreement.name}. {evidence} {verdict}"
    return in_doubt(text, questions.on_a_term(text.clause, evidence, suggestion, agreement.name), suggestion)


def _grammars(offline: Reading) -> Terms | None:
    return offline.applied.terms if offline.applied and offline.reader == "grammar" else None


def _evidence(agreement: Agreement, read: Dated) -> str:
    return questions.says(agreement, (agreement.lines[at] for at in read.lines[:_MOST_PASSAGES]))


def _borne_out(agreement: Agreement, offline: Reading, read: Dated, days: Days) -> Reading:
    grammar, (text, candidate) = _grammars(offline), _cited(agreement, offline.text, read)
    if not candidate or (text.clause == Clause.FEE and not candidate.terms.stated):
        return offline
    notes = [_SCANNED] * any(each.is_ocr for each in agreement.documents)
    notes += [_WITHHELD] * any(addresses_machine(each.text) for each in agreement.lines)
    if grammar and same_behaviour(grammar, candidate.terms, *days):
        return replace(
            offline,
            band="MEDIUM" if notes else "HIGH",
            reader="grammar+model",
            notes=tuple(notes),
            is_doubted=bool(notes),
        )
    if grammar and _contradicts(agreement, grammar, read, days):
        if not passed_over(agreement):
            return in_doubt(
                text,
                f'{_evidence(agreement, read)} The grammar reads: "{grammar.describe()}" A model reads: '
                f'"{candidate.terms.describe()}" Which is right?',
            )
        notes.append(f'The grammar read otherwise: "{questions.in_words(grammar)}"')
    is_doubted = bool(notes)
    notes += (
        f'It dismissed a figure in "{agreement.lines[at].text}"' for at in read.set_aside[:_MOST_PASSAGES]
    )
    return Reading(text, "MEDIUM", "model", candidate, notes=tuple(notes), is_doubted=is_doubted)


def _contradicts(agreement: Agreement, grammar: Terms, read: Dated, days: Days) -> bool:
    """It is no contradiction to find more, in a sentence that the grammar passed over."""
    assert read.terms
    unread = {name: None for name in _BEYOND_THE_GRAMMAR if getattr(grammar, name, True) is None}
    is_explained = not passed_over(agreement).keys().isdisjoint(read.lines)
    return not (is_explained or same_behaviour(grammar, read.terms.model_copy(update=unread), *days))


def _cited(agreement: Agreement, text: ClauseText, dated: Dated) -> tuple[ClauseText, Candidate | None]:
    """The clause, followed by any other lines that the terms rest on."""
    cited = {at: agreement.lines[at].text for at in (*dated.lines, *dated.rule_lines)}
    sentences = tuple(dict.fromkeys([*text.sentences, *cited.values()]))
    text = text._replace(sentences=sentences)
    if not (dated.terms and dated.lines):
        return text, cite(text, dated.terms) if dated.terms else None
    deciding, by_rule = (
        tuple(sentences.index(cited[at]) for at in own) for own in (dated.lines, dated.rule_lines)
    )
    if isinstance(dated.terms, RuledTerms) and not by_rule:
        by_rule = deciding[:1] * len(dated.terms.rules)
    return text, Candidate(dated.terms, deciding, by_rule)
