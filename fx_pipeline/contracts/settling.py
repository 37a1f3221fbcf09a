"""Settles each term for one merchant: its agreement's readings, with its own terms, prices and doubts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

from pydantic import ValidationError

from fx_pipeline.contracts.confirmations import Confirmations, id_in_its_agreement, sentences_beside
from fx_pipeline.contracts.in_force.provisions import DAY, UNWORDED, doubts_the_papers
from fx_pipeline.contracts.prices import has_blank, is_left_blank, points_elsewhere, text_to_read, with_prices
from fx_pipeline.contracts.reading import questions, reconciler, templates
from fx_pipeline.contracts.reading.accounting import likeliest_first, passed_over
from fx_pipeline.contracts.reading.grammar.reader import read_clause
from fx_pipeline.contracts.reading.reader import AgreementReader, Verdict
from fx_pipeline.domain.agreement import ID_LENGTH, Agreement, Line
from fx_pipeline.domain.cache import remembered_per_object
from fx_pipeline.domain.errors import invalid_fields
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.reading import Reading
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import OPTIONAL, READ_BY_MODELS, TERMS_OF, WORDS_FOR, Clause, Terms

Use = tuple[str, Provision]
"""A merchant, and a provision that governs some of its lines."""
Settled = list[tuple[Provision, Reading]]
"""A provision's readings, each with the provision narrowed to its days."""


def with_optional_terms(provisions: list[Provision]) -> list[Provision]:
    """One that no file gives may come from a person's word, or from a model's reading of the agreement."""
    given = {each.text.clause for each in provisions}
    markups = [each for each in provisions if each.text.clause == Clause.MARKUP]
    is_prose = any(each.agreement and not each.stated for each in markups)

    def unworded(clause: Clause) -> list[Provision]:
        if not (is_prose and clause in READ_BY_MODELS):
            return [UNWORDED[clause]]
        return [
            UNWORDED[clause]._replace(
                effective_from=each.effective_from,
                effective_to=each.effective_to,
                agreement=None if each.stated else each.agreement,
            )
            for each in markups
        ]

    return provisions + [each for clause in OPTIONAL if clause not in given for each in unworded(clause)]


class Settler:
    def __init__(self, confirmations: Confirmations, reader: AgreementReader) -> None:
        self._confirmations, self._reader = confirmations, reader
        self._verdicts: dict[Agreement, Verdict] = {}

    def settle(self, uses: Iterable[Use]) -> dict[Use, Settled]:
        """A terms file or a person's word settles a clause first; only the rest goes to the readers."""
        words = {use: self._confirmations.on(*use) for use in uses}
        self.verdicts(
            each.agreement
            for (_, each), word in words.items()
            if each.agreement and not (word or each.stated)
        )
        return {
            use: [(each, _finished(reading, use[1])) for each, reading in self._settled(*use, word)]
            for use, word in words.items()
        }

    def unpriced(self, merchant: str | None, provision: Provision) -> Settled:
        """A figure that is left to another paper may still be blank."""
        self.verdicts(filter(None, [provision.agreement]))
        return list(self._settled(merchant, provision, self._confirmations.on(merchant, provision)))

    def verdicts(self, agreements: Iterable[Agreement]) -> dict[Agreement, Verdict]:
        if fresh := [each for each in dict.fromkeys(agreements) if each not in self._verdicts]:
            self._verdicts |= self._reader.read(fresh, self._confirmations)
        return self._verdicts

    def answered(self, merchant: str | None, provision: Provision) -> frozenset[Clause]:
        """The terms of its agreement that a person has given, so that their wording is accounted for."""
        if not (provision.agreement and self._confirmations.standing):
            return provision.answered
        words = [
            (each.text.clause, self._confirmations.on(merchant, each._replace(agreement=provision.agreement)))
            for each in provision.agreement.provisions
        ]
        given, lacking = (
            {clause for clause, word in words if bool(word and word["terms"]) == wanted}
            for wanted in (True, False)
        )
        return provision.answered | (given - lacking)

    def unaccounted(self, agreement: Agreement, answered: frozenset[Clause]) -> list[Line]:
        lines = {
            at for at, clauses in passed_over(agreement).items() if not (clauses and clauses <= answered)
        }
        return likeliest_first(agreement, lines) if lines else []

    def differences(self, agreement: Agreement) -> list[str]:
        nearest = self._confirmations.nearest(agreement)
        return (
            list(templates.differences(tuple(nearest["sentences"]), templates.sentences_of(agreement)))
            if nearest
            else []
        )

    def _settled(
        self, merchant: str | None, provision: Provision, word: Record | None
    ) -> Iterator[tuple[Provision, Reading]]:
        text = provision.text
        if provision.stated:
            found = [
                (provision, replace(reconciler.stated(text, provision.stated), question=provision.question))
            ]
        elif word:
            found = [(provision, self._from_word(provision, word))]
        elif provision.agreement in self._verdicts and not doubts_the_papers(provision):
            found = list(_narrowed(provision, self._verdicts[provision.agreement]))
        elif provision.question:
            read = read_clause(text_to_read(text))
            suggestion = getattr(read, "terms", None)
            question = questions.on_a_doubt(provision.question, suggestion)
            found = [(provision, reconciler.in_doubt(text, question, suggestion))]
        else:
            found = [(provision, reconciler.absent(text.clause))]
        for each, reading in found:
            if reading.band == "MEDIUM":
                reading = self._asking(merchant, provision, reading)
            yield each, _priced(reading, provision, word)

    def _from_word(self, provision: Provision, word: Record) -> Reading:
        text, agreement = provision.text, provision.agreement
        if not word["terms"]:
            return _rejected(provision, word)
        earlier = read_clause(text_to_read(text))
        if word["text_id"] == id_in_its_agreement(provision):
            text = text._replace(sentences=tuple(word["sentences"]))
        reading = reconciler.confirmed(
            text, TERMS_OF[text.clause].model_validate(word["terms"]), word, earlier
        )
        is_new = agreement and "beside" in word and not sentences_beside(agreement) <= set(word["beside"])
        return (
            reconciler.provisional(reading)
            if agreement and is_new and not self._confirmations.on_whole(agreement)
            else reading
        )

    def _asking(self, merchant: str | None, provision: Provision, reading: Reading) -> Reading:
        agreement, answered = provision.agreement, self.answered(merchant, provision)
        assert agreement
        word = self._confirmations.find(agreement.id, None) if self._confirmations.standing else None
        if word and not word["terms"]:
            return _rejected(provision, word)
        if reading.reader == "model" and self._reader.settings.model_trusted and not reading.is_doubted:
            return reading
        if all(clauses and clauses <= answered for clauses in passed_over(agreement).values()):
            reading = reconciler.all_accounted_for(reading)
        if reading.band != "MEDIUM":
            return reading
        template = templates.template_id(agreement)[:ID_LENGTH]
        return replace(reading, question=self._question(agreement, answered), template=template)

    @remembered_per_object
    def _question(self, agreement: Agreement, answered: frozenset[Clause]) -> str | None:
        verdict = self.verdicts([agreement])[agreement]
        steps = [step for clause, own in verdict.items() for step in own if clause not in answered]
        steps = [step for step in steps if not reconciler.is_absent(step[1])]
        # The sentences of an unread clause are in that clause's own question.
        asked = {
            reading.text.clause
            for _, reading in steps
            if not reading.applied or (agreement.prints_rates and has_blank(reading))
        }
        lines = self.unaccounted(agreement, answered | asked)
        # A printed schedule has one wording for all its lines, so those questions keep it under review.
        if (
            agreement.prints_rates
            and asked
            and not lines
            and all(each.reader != "model" for _, each in steps)
        ):
            return None
        lines = lines or self.unaccounted(agreement, answered)
        return questions.on_an_agreement(agreement, steps, lines, self.differences(agreement))


def _narrowed(provision: Provision, verdict: Verdict) -> Iterator[tuple[Provision, Reading]]:
    steps = verdict[provision.text.clause]
    if len(steps) == 1:
        yield provision, steps[0][1]
        return
    for (first, reading), end in zip(steps, [*(day for day, _ in steps[1:]), None], strict=True):
        first = max(filter(None, (first, provision.effective_from)), default=None)
        last = min(filter(None, (end and end - DAY, provision.effective_to)), default=None)
        if (first or date.min) <= (last or date.max):
            yield provision._replace(effective_from=first, effective_to=last), reading


def _rejected(provision: Provision, word: Record) -> Reading:
    term = WORDS_FOR[provision.text.clause]
    return reconciler.in_doubt(
        provision.text, f"{word['by']} said that our reading is not right. What was agreed on {term}?"
    )


def _priced(reading: Reading, provision: Provision, word: Record | None) -> Reading:
    """An order form's figure is in its agreement's reading already, and a pricing sheet's is not."""
    documents = provision.agreement.documents if provision.agreement and not word else ()
    is_from_sheet = any(
        all(price.source_sha256 != each.sha256 for each in documents) for price in provision.prices
    )
    # Terms that a person gave for a pointer are that merchant's figure already.
    is_wanted = has_blank(reading) or (is_from_sheet and not (word and points_elsewhere(provision.text)))
    return with_prices(reading, provision.prices) if is_wanted else reading


def _finished(reading: Reading, provision: Provision) -> Reading:
    if is_left_blank(reading.suggestion):
        return replace(reading, suggestion=None)
    if not (has_blank(reading) and reading.applied):
        return _with_overrides(reading, provision)
    sentence = reading.text.sentences[reading.applied.deciding[0]]
    return reconciler.in_doubt(
        reading.text,
        f'"{sentence}" leaves {WORDS_FOR[reading.text.clause]} to a document that is not here. '
        "What was agreed?",
    )


def contradicted(terms: Terms, provision: Provision) -> list[str]:
    """The optional keys that these terms give one way, and a terms file's single keys another."""
    fields = type(terms).model_fields
    return [
        key
        for key, value in provision.overrides
        if not fields[key].is_required() and getattr(terms, key) not in (value, fields[key].default)
    ]


def _with_overrides(reading: Reading, provision: Provision) -> Reading:
    """Single keys of a terms file, laid over terms read from prose. They never undo a person's word."""
    if not (provision.overrides and reading.applied):
        return reading
    terms, term = reading.applied.terms, WORDS_FOR[reading.text.clause]
    if reading.confirmed_by and (keys := contradicted(terms, provision)):
        question = f"A terms file and {reading.confirmed_by} give {term} another {keys[0]}. Which is right?"
        return reconciler.in_doubt(reading.text, question)
    try:
        changed = terms.with_keys(dict(provision.overrides))
    except ValidationError as error:
        question = f"The terms file does not fit {term} ({invalid_fields(error)}). Which is right?"
        return reconciler.in_doubt(reading.text, question)
    keys = [key for key, _ in provision.overrides if getattr(terms, key) != getattr(changed, key)]
    return replace(reading, applied=replace(reading.applied, terms=changed), overridden=tuple(keys))
