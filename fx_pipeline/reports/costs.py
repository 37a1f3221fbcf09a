"""What conversion cost, added up from the `costs` table. Every command takes its figures from here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from fx_pipeline.domain.cache import remembered_per_object
from fx_pipeline.domain.findings import LeftOut
from fx_pipeline.domain.inputs import ECB
from fx_pipeline.domain.layouts import out_of_scale_question
from fx_pipeline.domain.money import decimal_of, nearest
from fx_pipeline.domain.schemas import COST_BPS
from fx_pipeline.domain.wording import counted, listed

Row = dict[str, Any]
K = TypeVar("K")
V = TypeVar("V")

_MONEY = ("volume", "cost", "cost_low", "cost_high", "fee")
_BENCHMARKS = {
    ECB: "the ECB's reference rates",
    "sheet": "your rate sheet",
    "statement": "each statement's own rates",
}
_MOST_NAMED = 12


class Key(NamedTuple):
    provider: str
    merchant: str
    month: str
    currency: str | None
    """None for fees that no line claims."""
    settlement_currency: str
    minor_units: int


@dataclass(frozen=True)
class Cost:
    """In minor units. Each key's figures are rounded once, so every total is the sum of the rows above it."""

    lines: int
    volume_minor: int
    cost_minor: int
    cost_low_minor: int
    cost_high_minor: int
    fee_minor: int
    is_estimate: bool
    benchmarks: frozenset[str]
    fee_reports: frozenset[str]
    """Where the conversion fees are that this figure leaves out."""
    exact_volume: Fraction
    exact_cost: Fraction

    @classmethod
    def total(cls, costs: Sequence["Cost"]) -> "Cost":
        def joined(values: list[Any]) -> Any:
            if isinstance(values[0], frozenset):
                return frozenset().union(*values)
            return any(values) if isinstance(values[0], bool) else sum(values)

        return cls(**{name: joined([vars(each)[name] for each in costs]) for name in vars(costs[0])})

    @property
    def bps(self) -> Decimal | None:
        return (
            decimal_of(self.exact_cost / self.exact_volume * 10_000, COST_BPS.scale)
            if self.exact_volume
            else None
        )


class Costs:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._left_out = [row for row in rows if row["left_out"]]
        self._priced = _with_lump_fees([row for row in rows if not row["left_out"]])
        by_key = _grouped(self._priced, lambda row: Key(*map(row.__getitem__, Key._fields)))
        self.each = {key: _cost(by_key[key], key.minor_units) for key in sorted(by_key, key=_order)}

    @remembered_per_object
    def by(self, *fields: str) -> dict[Key, Cost]:
        """The other fields of each key are empty. Settlement currencies are never added together."""
        blank = dict.fromkeys({"provider", "merchant", "month", "currency"}.difference(fields), "")
        groups = _grouped(self.each, lambda key: key._replace(**blank))  # type: ignore[arg-type]
        return {
            key: Cost.total([self.each[own] for own in groups[key]]) for key in sorted(groups, key=_order)
        }

    def records(self) -> Iterator[Row]:
        """The shape of `cost --json`."""
        for key, cost in self.each.items():
            figures = {name: value for name, value in vars(cost).items() if isinstance(value, int)}
            yield (
                key._asdict()
                | figures
                | {
                    "cost_bps": cost.bps,
                    "benchmark": "+".join(sorted(cost.benchmarks)) or None,
                    "leaves_out": " ".join(map(_unseen_fee, sorted(cost.fee_reports))) or None,
                }
            )

    def method(self) -> Iterator[str]:
        if names := sorted({_benchmark(row["benchmark"]) for row in self._priced if row["benchmark"]}):
            yield (
                f"Cost is the value of the lines at {listed(names)}, less what they settled for, plus "
                "conversion fees. It is positive when the merchant loses."
            )
        if estimated := _count(self._priced, "lines_estimated"):
            unranged = estimated - _count(self._priced, "lines_with_range")
            yield (
                f"For {counted(estimated, 'line')} it is an estimate, since the provider may have used "
                "another moment's rate than the benchmark's. Low and High take the lowest and highest rate "
                "of that day and the Business Days on either side."
            ) + f" The benchmark has no such days for {unranged:,} of them." * bool(unranged)

    def omissions(self) -> Iterator[str]:
        """What no figure includes."""
        lacking = [row for row in self._priced if row["lines_without_fee"]]
        for (provider, report), rows in _grouped(lacking, itemgetter("provider", "fee_report")).items():
            lines = counted(_count(rows, "lines_without_fee"), "line")
            yield f"{lines} from {provider}: {_unseen_fee(report)}"
        for (cause, benchmark), rows in _grouped(self._left_out, itemgetter("left_out", "benchmark")).items():
            yield f"{counted(_count(rows), 'line')} not priced: {_why(cause, benchmark, rows)}"


def _count(rows: Iterable[Row], name: str = "lines") -> int:
    return sum(row[name] or 0 for row in rows)


def _grouped(items: Iterable[V], key: Callable[[V], K]) -> dict[K, list[V]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _order(key: Key) -> tuple[object, ...]:
    return (*key[:3], key.settlement_currency, key.currency is None, key.currency, key.minor_units)


def _with_lump_fees(rows: list[Row]) -> list[Row]:
    """Fees that name no payment are those of their month's lines, which then lack none."""
    account = itemgetter("provider", "merchant", "month", "settlement_currency")
    with_lumps = {account(row) for row in rows if row["names_no_payment"]}
    return [row | {"lines_without_fee": 0} if account(row) in with_lumps else row for row in rows]


def _cost(rows: Sequence[Row], minor_units: int) -> Cost:
    exact = {
        name: sum(Fraction(row[name] or 0) for row in rows) * Fraction(10**minor_units) for name in _MONEY
    }
    return Cost(
        lines=_count(rows),
        **{f"{name}_minor": nearest(figure) for name, figure in exact.items()},
        is_estimate=any(row["lines_estimated"] for row in rows),
        benchmarks=frozenset(row["benchmark"] for row in rows if row["benchmark"]),
        fee_reports=frozenset(row["fee_report"] for row in rows if row["lines_without_fee"]),
        exact_volume=exact["volume"],
        exact_cost=exact["cost"],
    )


def _benchmark(name: str) -> str:
    return _BENCHMARKS.get(name, f"the rate sheet {name!r}")


def _unseen_fee(report: str) -> str:
    return f"The figure leaves out the conversion fee, which the file does not separate. See {report}."


def _why(cause: str, benchmark: str, rows: Sequence[Row]) -> str:
    pairs = _grouped(rows, lambda row: f"{row['currency']}/{row['settlement_currency']}")
    counts = Counter({pair: _count(own) for pair, own in sorted(pairs.items())})
    if cause == LeftOut.MISFIT:
        named = listed([f"{count:,} {pair}" for pair, count in counts.most_common()], _MOST_NAMED)
        return f"their amounts do not add up at their own rate ({named}). `fx-pipeline check` lists them."
    if cause == LeftOut.UNITS:
        return out_of_scale_question(listed(sorted({row["currency"] for row in rows})))

    def days(pair: str) -> str:
        found = sorted({day for row in pairs[pair] for day in row["days_not_covered"] or ()})
        return listed(found) if len(found) < 6 else f"{len(found):,} days from {found[0]} to {found[-1]}"

    gaps = "; ".join(
        f"{pair} on {days(pair)} ({counted(count, 'line')})" for pair, count in counts.most_common()
    )
    advice = " `fx-pipeline rates fetch` adds the ECB's latest days, and --rates gives a sheet of your own."
    return f"{_benchmark(benchmark)} gave no rate for {gaps}." + advice * (benchmark == ECB)
