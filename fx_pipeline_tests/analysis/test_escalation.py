from decimal import Decimal
from fractions import Fraction
from itertools import product

import pytest

from fx_pipeline.analysis.escalation import Policy, escalate

NAMES = {"G": "Green", "A": "Amber", "R": "Red"}


def oracle(letters, counts_reported_reds):
    """Looks back over the measured readings as text, where the product carries a state forward."""
    for end, letter in enumerate(letters, 1):
        seen = "".join(letters[:end]).replace("-", "")
        was_reported_red = seen[:-1].endswith(("R", "AA"))
        if letter == "-":
            yield "Not measured", "Not measured", "NONE"
        elif seen.endswith("RR") or (counts_reported_reds and seen.endswith(("AAA", "AAR"))):
            yield NAMES[letter], "Red", "BOARD_NOTIFICATION"
        elif seen.endswith("AA"):
            yield "Amber", "Red", "ESCALATED_FROM_AMBER"
        elif letter == "G" and was_reported_red:
            yield "Green", "Amber", "RECOVERY_HOLD"
        else:
            yield NAMES[letter], NAMES[letter], "NONE"


@pytest.mark.parametrize("counts_reported_reds", [False, True])
@pytest.mark.parametrize("way", [1, -1])
def test_every_sequence_of_up_to_six_readings(way, counts_reported_reds):
    policy = Policy(Decimal(way), Decimal(2 * way), way < 0, counts_reported_reds)
    readings = {"G": 0, "A": way, "R": 2 * way, "-": None}
    sequences = [letters for length in range(7) for letters in product("GAR-", repeat=length)]
    assert len(sequences) == 5461
    for letters in sequences:
        found = list(escalate(map(readings.get, letters), policy))
        assert found == list(oracle(letters, counts_reported_reds)), letters


def test_a_share_a_hair_short_of_a_threshold_has_not_reached_it():
    policy = Policy(Decimal("0.1"), Decimal("0.3"))
    hair = Fraction(1, 10**40)
    shares = Fraction(1, 10) - hair, Fraction(1, 10), Fraction(3, 10) - hair, Fraction(3, 10)
    assert [policy.band(share) for share in shares] == ["Green", "Amber", "Amber", "Red"]
