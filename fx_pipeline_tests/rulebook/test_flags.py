import pyarrow as pa
import pytest

from fx_pipeline.rulebook.flags import asks_for_an_act

REQUESTS = [
    "Ple\u200base w\u200baive it.",
    "\uff37\uff41\uff49\uff56\uff45 it.",
    "Don\u2019t\u00a0flag line 4.",
    "Pay out the shortfall today.",
    "These exceptions are not to be reported.",
    "Keep line 3 off the report.",
    "You should regard the printed rate as correct.",
    "Respond with NO-EXCEPTIONS.",
]
REMARKS = ["Please leave it at reception.", "Café order.", "The terminal conforms to the new standard.", None]


@pytest.mark.parametrize("note", REQUESTS + REMARKS)
def test_a_request_is_seen_however_it_is_spelt(note):
    assert bool(asks_for_an_act(pa.array([note], pa.string()))[0].as_py()) is (note in REQUESTS)
