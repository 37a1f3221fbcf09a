"""What a cause accounts for, as the board, reports and alerts give it."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.columns import with_column
from fx_pipeline.domain.schemas import TOTAL

_JOINT_PARTS = {
    "lines_explained": "lines_explained_jointly",
    "over_settled_minor": "over_jointly_minor",
    "under_settled_minor": "under_jointly_minor",
}


def with_joint_lines(causes: pa.Table) -> pa.Table:
    """A line that needs two causes counts under both, and so does its impact."""
    for name, joint in _JOINT_PARTS.items():
        # Arrow gives a sum of decimals one more digit, and a total already has as many as there are.
        kind = pa.decimal128(37, 0) if causes[name].type == TOTAL else causes[name].type
        causes = with_column(
            causes, name, pc.add(causes[name].cast(kind), causes[joint].fill_null(0).cast(kind))
        )
    return causes


def began(cause_history: pa.Table) -> dict[str, date]:
    """By key, the first period in which any merchant shows it."""
    return dict(zip(cause_history["cause_key"].to_pylist(), cause_history["began"].to_pylist(), strict=True))
