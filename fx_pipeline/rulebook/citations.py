"""The row or sentence that each exception rests on."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Column, Ints, Mask, as_text, nullable, whole
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, Finding
from fx_pipeline.domain.schemas import TEXT
from fx_pipeline.domain.terms import Clause
from fx_pipeline.rulebook.cases import Coded, for_each
from fx_pipeline.rulebook.contract_values import Contract, Due
from fx_pipeline.rulebook.line_values import Applied
from fx_pipeline.rulebook.rate_date import DAY
from fx_pipeline.rulebook.sheets import Wanted

_CITES_ITS_TERM = {
    finding: clause
    for finding in Finding
    for clause in Clause
    if finding.basis == clause.basis and clause not in (Clause.CURRENCIES, Clause.RATE_DATE)
}


def citations(
    lines: pa.Table, line: Applied, due: Due, finding: Coded[Finding], contract: Contract
) -> Column:
    def sentence(clause: Clause, rows: Ints) -> Column:
        rule = {Clause.MARKUP: due.markup_rule, Clause.FEE: due.fee_rule}.get(clause)
        place = 0 if rule is None else rule[rows].integers(int)
        return contract.readings[clause].citations(line.statement[rows], due.captured[rows] // DAY, place)

    def sheet_row(rows: Ints) -> Column:
        facts = line.statement, due.sheet, due.rate_day, line.currency, line.settlement_currency
        return contract.sheets.texts(Wanted(*facts).of(rows)).arrow(TEXT)

    def own_row(rows: Ints) -> Column:
        return pc.binary_join(pc.utf8_split_whitespace(as_text(lines["source_text"].take(rows))), " ")

    is_rate_off, is_exception = finding.among(Finding.RATE_OFF_CONTRACT), finding.among(*EXCEPTION_FINDINGS)
    used_another_date, off = np.zeros(len(line), bool), np.flatnonzero(is_rate_off)
    used_another_date[off] = for_each(
        lambda used, given: used not in (None, given), line.rate_date[off], due.rate_day[off]
    ).among(True)
    sources: list[tuple[Mask, Callable[[Ints], Column]]] = [
        (
            used_another_date | (is_rate_off & due.has_loose_rate),
            lambda rows: sentence(Clause.RATE_DATE, rows),
        ),
        (is_rate_off & due.has_rate, sheet_row),
        *((finding.among(each), partial(sentence, clause)) for each, clause in _CITES_ITS_TERM.items()),
        (is_exception, own_row),
    ]
    texts, place, is_cited = [pa.array([], TEXT)], np.zeros(len(line), np.int32), np.zeros(len(line), bool)
    for applies, cite in sources:
        if (rows := np.flatnonzero(applies & ~is_cited)).size:
            place[rows], is_cited[rows] = sum(map(len, texts)) + np.arange(len(rows)), True
            texts.append(whole(cite(rows)))
    return pa.concat_arrays(texts).take(nullable(place, pa.int32(), is_cited))
