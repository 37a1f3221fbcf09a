"""What the terms leave open and the first lines settle: a markup's direction, and a fixed rate's day."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain
from typing import TypeVar

import numpy as np
import polars as pl
import pyarrow as pa

from fx_pipeline.domain.columns import Ints, Mask, concatenated, integers, places, present
from fx_pipeline.domain.findings import Finding
from fx_pipeline.domain.schemas import LINES
from fx_pipeline.domain.settings import Settings
from fx_pipeline.domain.terms import Clause, Direction
from fx_pipeline.rulebook.cases import Coded
from fx_pipeline.rulebook.contract_values import Contract, Due, Inferred, Kept
from fx_pipeline.rulebook.exact import Exact
from fx_pipeline.rulebook.line_values import LINE_COLUMNS, Applied
from fx_pipeline.rulebook.nearest_day import HAS_NO_RATE, IS_OFF_ITS_RATE, distance_of, fit_of, on_nearest_day
from fx_pipeline.rulebook.verdicts import conversion_breaches

T = TypeVar("T")

FIRST_STATEMENTS, FIRST_LINES, _VOTERS = 5, 16, 3
_SCHEMA = pa.schema(map(LINES.field, LINE_COLUMNS))
_FINE = Exact.of(10**12)


def infer(
    contract: Contract,
    batches: Iterable[pa.Table],
    settings: Settings,
    kept: Mapping[str, Kept],
    seeks_directions: bool = True,
) -> None:
    """Gives the contract what its lines settle. A direction that is already `kept` never changes."""
    contract.take(Inferred(kept))
    corpus, readings = contract.corpus, contract.readings
    is_fixed = readings[Clause.RATE_DATE].ever(lambda own: own and own.period == "fixed")
    is_open = readings[Clause.MARKUP].ever(lambda own: not (own and own.direction))
    if not seeks_directions or settings.markup_direction:
        is_open[:] = False
    openings = _openings(corpus, is_open, kept)
    is_wanted = is_fixed.copy()
    is_wanted[list(chain(*openings.values()))] = True
    if not is_wanted.any() or not len(lines := _first_lines(corpus, batches, is_wanted)):
        return
    line = contract.applied(lines)
    directions = {**kept, **dict(_directions(contract, line, openings, settings))}
    contract.take(Inferred(directions))
    if is_fixed.any():
        contract.take(Inferred(directions, dict(_fixed_days(contract, line, settings))))


def _openings(corpus: pa.Table, is_open: Mask, kept: Mapping[str, Kept]) -> dict[str, list[int]]:
    """For each merchant whose direction is open, its first tables' statements, the earliest first."""
    openings: dict[str, list[int]] = defaultdict(list)
    is_table = ~present(corpus["schedule"]) & (integers(corpus["line_count"]) > 0)
    if (is_open & is_table).any():
        heads = corpus.select(["merchant", "period_end", "statement", "settlement_currency"])
        keys = zip(*(column.to_pylist() for column in heads.columns), range(len(corpus)), strict=True)
        for merchant, *_, row in sorted(keys):
            if is_table[row] and merchant not in kept:
                openings[merchant].append(row)
    return {name: [row for row in own[:FIRST_STATEMENTS] if is_open[row]] for name, own in openings.items()}


def _first_lines(corpus: pa.Table, batches: Iterable[pa.Table], is_wanted: Mask) -> pa.Table:
    """The earliest lines of each wanted statement, in order of capture."""
    # Enough of a statement's lines so far are captured by then, so later ones need no sorting.
    latest = np.where(is_wanted, np.iinfo(np.int64).max, np.iinfo(np.int64).min)
    first, last = (integers(corpus[f"{end}_captured"]) for end in ("first", "last"))
    likely = first + (last - first) // np.maximum(integers(corpus["line_count"]) // (4 * FIRST_LINES), 1)
    early = np.zeros(len(corpus), np.int64)

    def keys_of(lines: pa.Table) -> tuple[Ints, Ints]:
        return places(lines["statement_version"], corpus["statement_version"]), integers(lines["captured"])

    def earliest(lines: pa.Table, statement: Ints, captured: Ints) -> pa.Table:
        rows = np.flatnonzero(captured <= latest[statement])
        keys = {
            "statement": statement[rows],
            "captured": captured[rows],
            "line": integers(lines["line"])[rows],
        }
        ranked = pl.DataFrame(keys | {"row": rows}).sort(*keys)
        rows, owners = ranked["row"].to_numpy(), ranked["statement"].to_numpy()
        rank = np.arange(len(rows)) - np.searchsorted(owners, owners)
        last = rows[rank == FIRST_LINES - 1]
        latest[statement[last]] = captured[last]
        return lines.select(LINE_COLUMNS).take(rows[rank < FIRST_LINES])

    kept = []
    for lines in batches:
        statement, captured = keys_of(lines)
        np.add.at(early, statement[captured <= likely[statement]], 1)
        np.minimum(latest, likely, out=latest, where=early >= FIRST_LINES)
        kept.append(earliest(lines, statement, captured))
    candidates = concatenated(kept, _SCHEMA)
    return earliest(candidates, *keys_of(candidates))


def _directions(
    contract: Contract, line: Applied, openings: Mapping[str, list[int]], settings: Settings
) -> Iterator[tuple[str, Kept]]:
    due = contract.due(line)
    is_added, is_deducted = (_fits(contract, line, due, sign, settings) for sign in (1, -1))
    # A markup smaller than the market's own movement does not show which way it runs.
    is_blurred = line.is_all_in & (
        Exact.of(due.allowance_bps.integers(lambda bps: bps or 0)) > abs(due.markup_bps)
    )
    votes: dict[tuple[int, bool], list[bool]] = defaultdict(list)
    for row in np.flatnonzero((is_added != is_deducted) & ~due.is_direction_stated & ~is_blurred).tolist():
        votes[int(line.statement[row]), bool(line.is_refund[row])].append(bool(is_added[row]))
    names = contract.corpus["statement"].to_pylist()
    for merchant, statements in openings.items():
        for statement in statements:
            if direction := _kept_to(votes[statement, False], votes[statement, True]):
                yield merchant, Kept(direction, names[statement])
                break


def _fits(contract: Contract, line: Applied, due: Due, sign: int, settings: Settings) -> Mask:
    """Whether each line's amount follows from a markup that runs this way."""
    due = on_nearest_day(line, replace(due, markup_sign=np.full(len(line), sign)), contract, settings)
    breaches, _ = conversion_breaches(line, due, settings)
    is_tested = ~line.is_all_in | (due.has_rate & due.has_markup)
    return is_tested & ~breaches[Finding.MISCOMPUTED] & ~breaches[Finding.ALL_IN_OFF_CONTRACT]


def _kept_to(sales_add: Sequence[bool], refunds_add: Sequence[bool]) -> Direction | None:
    """Refunds that add a markup say nothing alone, since two directions do that."""
    on_sales, on_refunds = _commonest(sales_add), _commonest(refunds_add)
    if on_sales:
        return "added"
    if on_refunds is False:
        return "deducted"
    return None if on_sales is None else "against-merchant"


def _commonest(votes: Sequence[T]) -> T | None:
    """A tie goes to the first."""
    return Counter(votes[:_VOTERS]).most_common(1)[0][0] if votes else None


def _fixed_days(contract: Contract, line: Applied, settings: Settings) -> Iterator[tuple[str, date]]:
    """The day that most of a statement's first lines match, and of several the nearest to them."""
    due = contract.due(line)
    is_fixed = due.terms[Clause.RATE_DATE].where(lambda own: own and own.period == "fixed")
    rows = np.flatnonzero(is_fixed & due.has_rate_day & ~due.is_unlisted)
    heads = contract.corpus.select(["statement_version", "first_captured", "last_captured", "period_end"])
    for statement in np.unique(line.statement[rows]).tolist():
        own: Ints = rows[line.statement[rows] == statement]
        (head,), calendar = heads.slice(statement, 1).to_pylist(), due.calendar[own].tolist()[0]
        first, last = head["first_captured"].date(), head["last_captured"].date()
        month_before = (first.replace(day=1) - timedelta(1)).replace(day=1)
        if not (days := calendar.open_days(month_before, max(last, head["period_end"]))):
            continue
        each = np.tile(own, len(days))
        lines, day = line[each], Coded.listed(days)[np.repeat(np.arange(len(days)), len(own))]
        tried = contract.on_day(lines, due[each], day)
        fit = fit_of(lines, tried, settings).reshape(len(days), -1)
        distance = (distance_of(lines, tried) * _FINE).split().floor.astype(object) * tried.has_rate
        matches, gaps = (fit < IS_OFF_ITS_RATE).sum(axis=1), (fit == HAS_NO_RATE).sum(axis=1)
        best = min(zip(-matches, gaps, distance.reshape(len(days), -1).sum(axis=1), days, strict=True))[-1]
        # With no line matching, a day of the period whose rate is lacking may be the one.
        lacking = (day for day, gap in zip(days, gaps, strict=True) if gap and first <= day <= last)
        yield head["statement_version"], best if matches.any() else next(lacking, best)
