import random
from fractions import Fraction
from operator import truediv

import numpy as np
import pyarrow as pa
import pytest

from fx_pipeline.rulebook.exact import Exact
from fx_pipeline.rulebook.integers import multiply_divide


@pytest.mark.parametrize("seed", range(200))
def test_long_multiplication_equals_pythons(seed):
    draw = random.Random(seed)
    sizes = [2 ** draw.randint(1, 61) for _ in range(3)]
    left, right = (
        [draw.choice([size, -size, draw.randint(-size, size)]) for _ in range(50)] for size in sizes[:2]
    )
    divisor = [draw.randint(1, sizes[2]) for _ in range(50)]

    quotient, remainder = multiply_divide(*map(np.array, (left, right, divisor)))
    expected = [divmod(a * b, d) for a, b, d in zip(left, right, divisor, strict=True)]
    assert list(zip(quotient.tolist(), remainder.tolist(), strict=True)) == expected


@pytest.mark.parametrize("seed", range(100))
def test_a_quotient_is_written_to_its_nearest_digit(seed):
    draw = random.Random(seed)

    def column(least):
        size = 2 ** draw.randint(1, 61)
        below = [10 ** draw.randint(0, 12)] if draw.random() < 0.7 else draw.choices(range(1, 10**6), k=20)
        above = [draw.randint(least * size + 1, size) for _ in range(20)]
        return Exact(np.array(above), np.array(below)), list(map(Fraction, above, below * 20))

    (top, tops), (bottom, bottoms) = column(-1), column(0)
    for exact, values in ((top, tops), (top / bottom, map(truediv, tops, bottoms))):
        hundredths = [int(abs(each) * 100 + Fraction(1, 2)) * (-1 if each < 0 else 1) for each in values]
        written = exact.to_decimals(pa.decimal128(38, 2), np.ones(20, bool)).to_pylist()
        assert [Fraction(each) * 100 for each in written] == hundredths
