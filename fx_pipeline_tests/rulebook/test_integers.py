import random

import numpy as np
import pytest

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
