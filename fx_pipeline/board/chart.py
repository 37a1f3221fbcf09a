"""Where the marks of a merchant's trend go. The template draws them."""

from collections.abc import Sequence
from dataclasses import dataclass

from fx_pipeline.domain.state import Record

MOST_BARS = 24
_LEFT, _RIGHT, _TOP, _FOOT = 46, 470, 22, 190
_TOPS = (2, 4, 10, 20, 40, 60, 80, 100)
_WIDEST_BAR, _LEAST_BAR, _MOST_LABELS, _LABEL_HEIGHT = 48, 2, 6, 15


@dataclass(frozen=True)
class Trend:
    """Of rows of `escalations`, oldest first. Floats place the marks; every printed figure is the row's."""

    rows: Sequence[Record]
    left, right, foot = _LEFT, _RIGHT, _FOOT

    @property
    def top(self) -> int:
        highest = max(max(row["reading"] or 0, row["red"]) for row in self.rows)
        return next(each for each in _TOPS if each >= highest)

    @property
    def is_roomy(self) -> bool:
        """Whether each bar can carry its figure and band."""
        return len(self.rows) <= _MOST_LABELS

    def height_of(self, percent: float) -> float:
        return round(_FOOT - float(percent) / self.top * (_FOOT - _TOP), 1)

    def thresholds(self) -> list[Record]:
        amber, red = (self.height_of(self.rows[-1][name]) for name in ("amber", "red"))
        return [
            {"name": "Amber", "percent": self.rows[-1]["amber"], "y": amber, "label_y": amber},
            {"name": "Red", "percent": self.rows[-1]["red"], "y": red}
            | {"label_y": min(red, amber - _LABEL_HEIGHT)},
        ]

    def bars(self) -> list[Record]:
        step, every = (_RIGHT - _LEFT) / len(self.rows), -(-len(self.rows) // _MOST_LABELS)
        return [
            row
            | {
                "middle": round(_LEFT + step * (at + 0.5), 1),
                "width": round(min(step * 0.7, _WIDEST_BAR), 1),
                "y": min(self.height_of(row["reading"] or 0), _FOOT - _LEAST_BAR),
                "is_labelled": (len(self.rows) - 1 - at) % every == 0,
            }
            for at, row in enumerate(self.rows)
        ]
