"""Reads each distinct agreement once: the grammar, a model if one is set, and a person's word on it all."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from fx_pipeline.contracts.confirmations import Confirmations, Confirmed
from fx_pipeline.contracts.reading import reconciler
from fx_pipeline.contracts.reading.accounting import passed_over
from fx_pipeline.domain.agreement import Agreement, Dated
from fx_pipeline.domain.reading import Failure, Reading
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.state import State
from fx_pipeline.domain.terms import Clause

if TYPE_CHECKING:
    from fx_pipeline.contracts.reading.model.reader import ModelReader

Steps = list[tuple[date | None, Reading]]
"""Each reading holds from its capture date until the next. The first has none."""
Verdict = dict[Clause, Steps]


class AgreementReader:
    """Serves one run: it remembers what a model gave, failures too, for as long as it lives."""

    def __init__(self, settings: Settings, state: State, *, uses_grammar: bool = True) -> None:
        self.settings, self._state, self._uses_grammar = settings, state, uses_grammar
        self.by_model: dict[Agreement, list[Dated] | Failure] = {}

    @cached_property
    def model(self) -> "ModelReader":
        from fx_pipeline.contracts.reading.model.reader import ModelReader

        return ModelReader(self.settings, self._state)

    @property
    def notices(self) -> list[str]:
        """What to tell the user once, such as a wrong key."""
        failures = (each for each in self.by_model.values() if isinstance(each, Failure))
        return [f"Some agreements got no model reading: {each.reason}." for each in dict.fromkeys(failures)]

    def read(self, agreements: Iterable[Agreement], confirmations: Confirmations) -> dict[Agreement, Verdict]:
        words = {each: confirmations.on_whole(each) for each in agreements}
        verdicts = {each: self._verdict(each, [], word) for each, word in words.items()}
        asked = [
            each for each in words if self.settings.model and self._is_open(each, verdicts[each], words[each])
        ]
        if fresh := [each for each in asked if each not in self.by_model]:
            self.by_model |= self.model.read(fresh)
        return verdicts | {each: self._verdict(each, self.by_model[each], words[each]) for each in asked}

    def _is_open(self, agreement: Agreement, verdict: Verdict, word: Confirmed | None) -> bool:
        is_unread = any(not reading.applied for steps in verdict.values() for _, reading in steps)
        is_all_wanted = self.settings.model_asks_all or agreement.clauses == (Clause.FEE,)
        return is_unread or (not word and bool(is_all_wanted or passed_over(agreement)))

    def _verdict(self, agreement: Agreement, read: list[Dated] | Failure, word: Confirmed | None) -> Verdict:
        clauses: Sequence[Clause] = agreement.clauses
        # A model whose markup was stopped too has shown no sign of a fee.
        if isinstance(read, list) and any(each.clause == Clause.MARKUP and each.objection for each in read):
            read = [each for each in read if not (each.clause == Clause.FEE and each.objection)]
        return {clause: self._steps(agreement, clause, read, word) for clause in clauses}

    def _steps(
        self, agreement: Agreement, clause: Clause, read: list[Dated] | Failure, word: Confirmed | None
    ) -> Steps:
        own = {each.effective_from: each for each in agreement.provisions if each.text.clause == clause}
        by_model, by_person = (
            {each.first: each for each in terms if each.clause == clause}
            for terms in (read if isinstance(read, list) else [], word.terms if word else [])
        )
        days = [None, *sorted(filter(None, {*own, *by_model, *by_person}))]
        steps: Steps = []
        offline = reconciler.absent(Clause.FEE)
        modelled, given = read if isinstance(read, Failure) else None, None
        for first, end in zip(days, [*days[1:], None], strict=True):
            if first in own:
                offline = reconciler.offline(agreement, own[first], reads=self._uses_grammar)
            modelled, given = by_model.get(first, modelled), by_person.get(first, given)  # type: ignore[assignment]
            reading = offline
            if word and given and given.terms:
                reading = reconciler.confirmed_whole(agreement, offline, given, word.entry)
            elif modelled:
                reading = reconciler.with_model(
                    agreement, offline, modelled, (first, end and end - timedelta(1))
                )
            if not steps or steps[-1][1] != reading:
                steps.append((first, reading))
        return steps
