"""Adds up findings by statement, a batch at a time."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import Ints, distinct, integers, places, present
from fx_pipeline.domain.findings import EXCEPTION_FINDINGS, UNTESTED, Finding
from fx_pipeline.domain.spill import Spill, sorted_by_line
from fx_pipeline.rulebook.cases import Coded, cases
from fx_pipeline.rulebook.cost_tally import CostTally
from fx_pipeline.rulebook.exact import Exact
from fx_pipeline.rulebook.flags import asks_for_an_act, flag
from fx_pipeline.rulebook.integers import sums

MAX_LINE_FLAGS = 1000
_FINDINGS = list(Finding)


class Tally:
    """Arrays are indexed by a statement's row in the corpus. Read them once every line is added."""

    def __init__(self, corpus: pa.Table) -> None:
        self._versions = corpus["statement_version"]
        self._counts = np.zeros((len(Finding), len(corpus)), np.int64)
        self.counts = dict(zip(Finding, self._counts, strict=True))
        self.all_in_counts = np.zeros(len(corpus), np.int64)
        self.is_untested = np.zeros((len(corpus), len(UNTESTED)), bool)
        # Python's integers, so that no total overflows.
        self.over_minor, self.under_minor = np.zeros((2, len(corpus)), object)
        self.questions: dict[int, set[str]] = defaultdict(set)
        self.line_flags: dict[int, list[tuple[int, str]]] = defaultdict(list)
        self._exceptions = Spill()
        self.costs = CostTally()

    def add(self, lines: pa.Table, findings: pa.Table) -> None:
        """The two tables hold the same lines in the same order."""
        statement, count = places(findings["statement_version"], self._versions), len(self._versions)
        finding, number = Coded.of(findings["finding"]), integers(findings["line"])
        np.add.at(self._counts.ravel(), finding.integers(_FINDINGS.index) * count + statement, 1)
        is_all_in = ~present(lines["rate"])
        if (lacks_term := present(lines["fx_fee"]) & ~present(findings["contract_fee"]) & ~is_all_in).any():
            is_all_in |= lacks_term & (Exact.from_decimals(lines["fx_fee"]).numerator != 0)
        self.all_in_counts += np.bincount(statement[is_all_in], minlength=count)
        if len(terms := pc.list_flatten(findings["untested_terms"])):
            owner = statement[integers(pc.list_parent_indices(findings["untested_terms"]))]
            self.is_untested[owner, places(terms, pa.array(UNTESTED))] = True

        rows = np.flatnonzero(finding.among(*EXCEPTION_FINDINGS))
        self._exceptions.append(pa.table({"owner": statement[rows], "line": number[rows]}))
        impact = integers(findings["impact_minor"])[rows]
        self.over_minor += sums(impact.clip(min=0), statement[rows], count)
        self.under_minor += sums(impact.clip(max=0), statement[rows], count)

        if (question := Coded.of(findings["question"])).where().any():
            rows = cases(Coded.of(statement), question)[1]
            for owner, text in zip(statement[rows].tolist(), question[rows].tolist(), strict=True):
                if text:
                    self.questions[owner].add(text)
        self._add_flags(statement, number, lines)
        self.costs.add(statement, findings)

    @property
    def exception_counts(self) -> Ints:
        return np.asarray(sum(self.counts[finding] for finding in EXCEPTION_FINDINGS))

    def exception_lines(self) -> pa.Array:
        ends = np.cumsum(self.exception_counts)
        numbers, filled = np.empty(sum(map(len, self._exceptions)), np.int64), 0
        for batch in sorted_by_line(self._exceptions):
            numbers[filled : filled + len(batch)] = integers(batch["line"])
            filled += len(batch)
        return pa.ListArray.from_arrays(np.append(0, ends).astype(np.int32), numbers)

    def _add_flags(self, statement: Ints, number: Ints, lines: pa.Table) -> None:
        if lines["note"].null_count == len(lines):
            return
        notes, note = distinct(lines["note"])
        is_request = np.append(integers(asks_for_an_act(notes)), 0).astype(bool)
        for row in np.flatnonzero(is_request[note]).tolist():
            flags = self.line_flags[int(statement[row])]
            if len(flags) < MAX_LINE_FLAGS:
                flags.append((int(number[row]), flag(notes[note[row]].as_py(), int(number[row]))))
