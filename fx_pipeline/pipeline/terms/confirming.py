"""Records or withdraws a person's word on one clause or a whole agreement, and says how far it reaches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from fx_pipeline.contracts.confirmations import (
    WHOLE,
    Confirmations,
    id_in_its_agreement,
    sentences_beside,
    short_id,
    text_id,
)
from fx_pipeline.contracts.countersigning import Person, Word, Words
from fx_pipeline.contracts.in_force.provisions import doubts_the_papers
from fx_pipeline.contracts.prices import is_left_blank
from fx_pipeline.contracts.reading import templates
from fx_pipeline.contracts.reading.questions import agreeing_answer
from fx_pipeline.contracts.reading.reader import AgreementReader
from fx_pipeline.contracts.reading.reconciler import is_absent
from fx_pipeline.contracts.settling import Settler, Use, contradicted, with_optional_terms
from fx_pipeline.domain.agreement import Agreement, Dated
from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.reading import Reading
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import CLAUSE_OF_KEY, Terms
from fx_pipeline.domain.wording import counted, listed
from fx_pipeline.pipeline.terms.giving import parse_terms, short_answer
from fx_pipeline.pipeline.terms.listing import stored_merchants
from fx_pipeline.store.state import StateFolder
from fx_pipeline.store.tables import PeriodTables

_SHORTEST_ID = 4
_NEXT_RUN = "The next run redoes the periods it touches."
_WAITS = "It changes nothing until a second person countersigns it in `fx-pipeline review`."


class Confirmer(ABC):
    """Its methods give a word, and only `give` records one."""

    def __init__(self, uses: Sequence[Use], every_use: Sequence[Use], reader: AgreementReader) -> None:
        self.uses, self._every_use, self._reader = uses, every_use, reader
        self._state = StateFolder(reader.settings.store)
        self._standing = Confirmations.load(self._state)

    @staticmethod
    def of(
        chosen: str, uses: Sequence[Use], every_use: Sequence[Use], reader: AgreementReader
    ) -> "Confirmer":
        def starts(whole_id: str) -> bool:
            return len(chosen) >= _SHORTEST_ID and whole_id.startswith(chosen.lower())

        clause = CLAUSE_OF_KEY.get(chosen.lower(), chosen.upper())
        if own := [use for use in uses if use[1].text.clause == clause or starts(short_id(use[1]))]:
            # A term's name means its wording, and not the days on which no contract was in force.
            own = [use for use in own if use[1].agreement or use[1].stated] or own
            _require_one(chosen, "wordings", {short_id(each) for _, each in own})
            return ClauseConfirmer(own, every_use, reader)
        own = [
            use
            for use in uses
            if use[1].agreement and (chosen.lower() == WHOLE or starts(use[1].agreement.id))
        ]
        if not own:
            raise UserError(f"these files hold no clause {chosen}")
        _require_one(chosen, "agreements", {each.agreement.short_id for _, each in own if each.agreement})
        return AgreementConfirmer(own, every_use, reader)

    @abstractmethod
    def confirming(self) -> Word:
        """That the reading, or the suggestion, is right."""

    @abstractmethod
    def answering(self, given: str, everywhere: bool = False) -> Word:
        """Yes, no, not stated, or terms."""

    @abstractmethod
    def withdrawing(self) -> Word: ...

    @abstractmethod
    def _reach(self, word: Word) -> str: ...

    def give(self, word: Word, by: str) -> str:
        reach = f"1 merchant, {word.merchant}, alone" if word.merchant else self._reach(word)
        words = Words(self._reader.settings, self._state)
        displaced = "".join(f" {each}" for each in words.displaced_by(word))
        if not words.give(word, Person(by)):
            return f"Proposed for {reach}. {_WAITS}{displaced}"
        if word.is_withdrawal:
            return f"Withdrawn for {reach}. {_NEXT_RUN}"
        return f"Recorded for {reach}. It lapses if the text changes. {_NEXT_RUN}{displaced}"


def _require_one(chosen: str, what: str, ids: set[str]) -> None:
    if len(ids) > 1:
        raise UserError(f"{chosen} fits {len(ids)} {what} ({listed(sorted(ids))}); give an id or --merchant")


class ClauseConfirmer(Confirmer):
    @property
    def provision(self) -> Provision:
        if (provision := self.uses[0][1]).stated:
            raise UserError(
                f"these terms come from the terms file {provision.source_file}; edit that instead"
            )
        return provision

    def confirming(self) -> Word:
        reading = self._unaided()
        terms = reading.applied.terms if reading.applied else reading.suggestion
        is_unpriced = is_left_blank(terms) and not any(each.prices for _, each in self.uses)
        if terms is None or is_absent(reading) or is_unpriced:
            raise UserError("this clause has no reading to confirm; give its terms with --as")
        return self._on_the_reading(reading, terms)

    def answering(self, given: str, everywhere: bool = False) -> Word:
        answer, clause = short_answer(given), self.uses[0][1].text.clause
        if answer not in ("yes", "no"):
            return self.supplying(
                clause.model(stated=False) if answer else parse_terms(clause, given), everywhere
            )
        reading = self._unaided()
        return (
            self.confirming()
            if answer == agreeing_answer(reading.question)
            else self._on_the_reading(reading, None)
        )

    def supplying(self, terms: Terms, everywhere: bool) -> Word:
        provision = self.provision
        if keys := contradicted(terms, provision):
            raise UserError(
                f"a terms file gives this term another {keys[0]}; edit that file, or leave it out here"
            )
        if not everywhere:
            return Word(self._entry(text_id(provision), self._one_merchant(), terms))
        if not provision.agreement or doubts_the_papers(provision):
            raise UserError(
                "there is no one wording to read here, so terms can only be supplied for a merchant"
            )
        is_whole_wording = provision.text.sentences and not provision.question
        return self._for_all(text_id(provision) if is_whole_wording else self._id_in_one_agreement(), terms)

    def withdrawing(self) -> Word:
        found = filter(None, (self._standing.on(*use) for use in self.uses))
        entries = {(each["text_id"], each["merchant"]): each for each in found}
        if not entries:
            raise UserError("no confirmation stands for this clause")
        if len(entries) > 1:
            self._one_merchant()
        return Word.withdrawing(next(iter(entries.values())))

    def _unaided(self) -> Reading:
        """What the agreement alone says: no one merchant's terms may ride on a confirmation for all."""
        provision = self.provision._replace(prices=())
        (_, first), *later = Settler(Confirmations({}), self._reader).unpriced(None, provision)
        if later:
            raise UserError(
                f"this term changes on a date; confirm it with --confirm {WHOLE}, or give it with --as"
            )
        return first

    def _on_the_reading(self, reading: Reading, terms: Terms | None) -> Word:
        provision = self.provision
        if not provision.agreement or doubts_the_papers(provision):
            return Word(self._entry(text_id(provision), self._one_merchant(), terms))
        if terms and reading.reader == "grammar" and not reading.priced_by:
            return self._for_all(text_id(provision), terms)
        return self._for_all(self._id_in_one_agreement(), terms, reading.text.sentences)

    def _for_all(self, named: str, terms: Terms | None, sentences: Sequence[str] = ()) -> Word:
        merchant, *others = {merchant for merchant, _ in self.uses}
        own = None if others else self._standing.on(merchant, self.provision)
        entry = self._entry(named, None, terms) | ({"sentences": sentences} if sentences else {})
        return Word(entry, own if own and own["merchant"] else None)

    def _entry(self, named: str, merchant: str | None, terms: Terms | None) -> Record:
        provision = self.provision
        return {
            "text_id": named,
            "clause": provision.text.clause,
            "sentences": provision.text.sentences,
            "source_file": provision.source_file,
            "source_sha256": provision.source_sha256,
            "question": provision.question,
            "merchant": merchant,
            "terms": terms.to_json() if terms else None,
            "rejects": not terms,
            "beside": sorted(set().union(*(sentences_beside(each.agreement) for _, each in self.uses))),
        }

    def _id_in_one_agreement(self) -> str:
        if len({id_in_its_agreement(each) for _, each in self.uses}) > 1:
            self._one_merchant()
        return id_in_its_agreement(self.provision)

    def _one_merchant(self) -> str:
        merchants = sorted({merchant for merchant, _ in self.uses})
        if len(merchants) > 1:
            raise UserError(f"{listed(merchants, 5)} have this text; say which with --merchant")
        return merchants[0]

    def _reach(self, word: Word) -> str:
        named, provision = word.entry["text_id"], self.uses[0][1]
        merchants = {
            whose for whose, each in self._every_use if named in (text_id(each), id_in_its_agreement(each))
        }
        if named == id_in_its_agreement(provision):
            return f"this exact agreement: {_merchants(merchants, 'these files')}"
        merchants |= stored_merchants(provision, PeriodTables(self._reader.settings.store))
        return f"this exact text everywhere: {_merchants(merchants, 'these files and the store')}"


class AgreementConfirmer(Confirmer):
    @property
    def agreement(self) -> Agreement:
        assert self.uses[0][1].agreement
        return self.uses[0][1].agreement

    def confirming(self) -> Word:
        """With the terms given for everyone, but none that are one merchant's or only suggested."""
        agreement = self.agreement
        others = {scope: each for scope, each in self._standing.standing.items() if scope[0] != agreement.id}
        settler = Settler(Confirmations(others), self._reader)
        terms = [
            _dated(agreement, *pair)
            for provision in with_optional_terms(
                [each._replace(agreement=agreement) for each in agreement.provisions]
            )
            for pair in settler.unpriced(None, provision)
        ]
        if not any(each.terms for each in terms):
            raise UserError("no term of this agreement has been read; answer the question on each first")
        return Word(self._entry() | {"terms": [each.to_json() for each in terms]})

    def answering(self, given: str, everywhere: bool = False) -> Word:
        if (answer := short_answer(given)) not in ("yes", "no"):
            raise UserError("answer yes or no for a whole agreement, or name one of its terms with --confirm")
        return self.confirming() if answer == "yes" else Word(self._entry() | {"rejects": True})

    def withdrawing(self) -> Word:
        carried = self._standing.on_whole(self.agreement)
        if not (entry := carried.entry if carried else self._standing.find(self.agreement.id, None)):
            raise UserError("no confirmation stands for this agreement")
        return Word.withdrawing(entry)

    def _entry(self) -> Record:
        agreement = self.agreement
        return {
            "text_id": agreement.id,
            "clause": WHOLE,
            "sentences": templates.sentences_of(agreement),
            "source_file": agreement.documents[0].name if agreement.documents else None,
            "source_sha256": agreement.documents[0].sha256 if agreement.documents else None,
            "template": templates.template_id(agreement),
            "merchant": None,
            "terms": None,
            "beside": [],
        }

    def _reach(self, word: Word) -> str:
        standing = self._standing if word.is_withdrawal else word.laid_over(self._standing)
        agreements = {each.agreement for _, each in self._every_use if each.agreement}
        found = {each: standing.on_whole(each) for each in agreements}
        served = {
            each for each, own in found.items() if own and own.entry["text_id"] == word.entry["text_id"]
        }
        merchants = {whose for whose, each in self._every_use if each.agreement in (*served, self.agreement)}
        scope = "this agreement" if word.entry.get("rejects") else "this agreement and its template"
        return f"{scope}: {_merchants(merchants, 'these files')}"


def _dated(agreement: Agreement, provision: Provision, reading: Reading) -> Dated:
    clause, applied = provision.text.clause, reading.applied
    if not applied or is_absent(reading):
        return Dated(clause, provision.effective_from, None, ())
    places = [agreement.lines_of(each) for each in reading.text.sentences]
    cited = [at for index in (*applied.deciding, *range(len(places))) for at in places[index]]
    by_rule = tuple(places[index][0] for index in applied.rule_sentences if places[index])
    by_rule = by_rule if len(by_rule) == len(applied.rule_sentences) else ()
    return Dated(clause, provision.effective_from, applied.terms, tuple(dict.fromkeys(cited)), by_rule)


def _merchants(names: set[str], where: str) -> str:
    return f"{counted(len(names), 'merchant')} in {where} ({listed(sorted(names), 5)})"
