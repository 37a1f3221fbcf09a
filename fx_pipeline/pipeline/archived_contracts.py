"""Contract files that have left the inbox still serve where those in it leave a question."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import groupby

from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.terms import CLAUSES
from fx_pipeline.pipeline.contracts.library import ContractFile, Contracts


class WithArchived(Contracts):
    """So archiving an expired agreement keeps past results, and taking out a rival settles a tie."""

    def __init__(self, live: Sequence[ContractFile], archived: Sequence[ContractFile]) -> None:
        super().__init__(live)
        self._with_archived = Contracts([*live, *archived])
        self._layered = cache(_layered)

    def provisions(self, merchant: str) -> tuple[Provision, ...]:
        return self._layered(super().provisions(merchant), self._with_archived.provisions(merchant))


def _layered(live: tuple[Provision, ...], every: tuple[Provision, ...]) -> tuple[Provision, ...]:
    return tuple(
        provision
        for clause in CLAUSES
        for provision in _one_clause(
            *([each for each in own if each.text.clause == clause] for own in (live, every))
        )
    )


def _one_clause(live: list[Provision], every: list[Provision]) -> Iterator[Provision]:
    def chosen(day: date) -> Provision:
        first, second = (
            next(each for each in own if day <= (each.effective_to or date.max)) for own in (live, every)
        )
        has_only_archived = first.source_file is None and second.source_file is not None
        return second if first.question and (has_only_archived or not second.question) else first

    days = sorted({each.effective_from or date.min for each in (*live, *every)})
    starts = [(next(own), provision) for provision, own in groupby(days, chosen)]
    ends = [day - timedelta(days=1) for day, _ in starts[1:]]
    for (start, provision), end in zip(starts, [*ends, None], strict=True):
        yield provision._replace(effective_from=None if start == date.min else start, effective_to=end)
