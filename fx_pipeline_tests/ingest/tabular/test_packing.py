from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from fx_pipeline.domain.columns import as_declared, as_text
from fx_pipeline.domain.schemas import RATE
from fx_pipeline.ingest.tabular.packing import cells_of, packed
from fx_pipeline.rulebook.exact import Exact


@st.composite
def decimals(draw):
    digits, scale = draw(st.integers(1, 12)), draw(st.integers(0, 12))
    most = 10 ** (digits + scale) - 1
    units = draw(st.lists(st.sampled_from([None, most, -most]) | st.integers(-most, most), min_size=1))
    values = [None if each is None else Decimal(each).scaleb(-scale) for each in units]
    return pa.array([Decimal(0), *values], pa.decimal128(digits + scale, scale))[1:]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(decimals(), decimals())
def test_narrow_decimals_keep_their_values_and_their_spelling(first, second):
    parts = [
        packed({"rate": each}, [each.view(pa.decimal128(38, each.type.scale))]) for each in (first, second)
    ]
    assert parts[0].column_names == ["rate"]
    assert as_text(cells_of(parts[0])).drop_null() == as_text(first).drop_null()

    joined = pa.concat_tables(parts, promote_options="permissive")["rate"]
    for column, wanted in ((parts[0]["rate"], first), (joined, [*first, *second])):
        values = [each.as_py() for each in wanted]
        assert as_declared(column, RATE).to_pylist() == values
        exact = Exact.from_decimals(column)
        assert [Fraction(int(each), int(exact.denominator[0])) for each in exact.numerator] == [
            each or 0 for each in values
        ]


def test_cells_are_kept_apart_when_they_print_otherwise():
    rate = pa.array([Decimal("1.5")])
    cells = [pa.array([Decimal("1.50")]), pa.array(["usd"]).dictionary_encode(), rate]
    lines = packed({"rate": rate, "currency": pa.array(["USD"]).dictionary_encode()}, cells)
    assert as_text(cells_of(lines)).to_pylist() == ["1.50 usd 1.5"]
