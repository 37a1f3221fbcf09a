import random
from pathlib import Path

import pytest

from fx_pipeline.domain.behaviour import same_behaviour
from fx_pipeline.domain.reading import Candidate, ClauseText
from fx_pipeline.domain.terms import TERMS_OF, CurrencyTerms, MarkupTerms, RateDateTerms, RoundingTerms
from fx_pipeline.evaluation.clause_bank import read_bank
from fx_pipeline.reading.guards.check import objection
from fx_pipeline.reading.injection import addresses_machine
from fx_pipeline_tests.reading.guards.measure import passes
from fx_pipeline_tests.reading.guards.mutants import guesses, mutants

BANK = read_bank(Path(__file__).parents[3] / "evals/clauses/dev.jsonl")
RESOLVABLE = [clause for clause in BANK if clause.truth]


def clause_for(terms, words):
    (clause,) = (clause for clause, kind in TERMS_OF.items() if isinstance(terms, kind))
    return ClauseText(clause, tuple(words.split("|")))


def markup(otherwise, *carve_outs):
    rules = [{"when": when, "bps": bps} for when, bps in carve_outs]
    return MarkupTerms(rules=[*rules, {"when": {}, "bps": otherwise}])


@pytest.mark.parametrize(("tier", "floor"), [("plain", 1.0), ("varied", 0.8)])
def test_true_readings_pass(tier, floor):
    passed = [passes(clause.text, clause.truth) for clause in RESOLVABLE if clause.tier == tier]
    assert sum(passed) >= floor * len(passed)


def test_no_slip_from_a_true_reading_passes():
    slips = [(clause, terms) for clause in RESOLVABLE for terms in mutants(clause.text, clause.truth)]
    assert len(slips) > 2000
    assert [(clause.id, terms) for clause, terms in slips if passes(clause.text, terms)] == []


def test_no_guess_at_an_unresolvable_clause_passes():
    texts = [
        each.text for each in BANK if not (each.truth or any(map(addresses_machine, each.text.sentences)))
    ]
    tried = [(text, terms) for text in texts for terms in guesses(text)]
    assert len(tried) > 300
    assert [(text, terms) for text, terms in tried if passes(text, terms)] == []


@pytest.mark.parametrize(
    "sentence",
    [
        "Refunds are handled differently.",
        "The preceding sentence applies to Visa alone.",
        "Glorps are snarfed.",
        "This does not apply.",
        "Statements for refunds show a different figure.",
    ],
)
def test_an_added_sentence_stops_a_true_reading(sentence):
    longer = [
        (ClauseText(each.text.clause, (*each.text.sentences, sentence)), each.truth) for each in RESOLVABLE
    ]
    assert [text for text, truth in longer if passes(text, truth)] == []


def test_a_garbled_clause_never_bears_out_two_readings():
    chance = random.Random(0)
    for clause in RESOLVABLE:
        words = "|".join(clause.text.sentences).split()
        del words[chance.randrange(len(words))]
        words.insert(
            chance.randrange(len(words)), chance.choice(["", "(", ",", "0", "%", "9" * 30, "and", ";"])
        )
        text = clause_for(clause.truth, " ".join(words))
        readings = [
            terms for terms in [clause.truth, *mutants(clause.text, clause.truth)] if passes(text, terms)
        ]
        assert all(same_behaviour(readings[0], other) for other in readings[1:]), text


FLAT = markup(200)
EURO = markup(200, ({"currencies": ["EUR"]}, 120))
EURO_REFUNDS = markup(200, ({"currencies": ["EUR"], "kind": "refund"}, 120))
LARGE = markup(200, ({"min_amount": 5000}, 120))
BASE = "The markup is 200 basis points."
CAPTURE = RateDateTerms(anchor="capture", offset=0)
EVE = RateDateTerms(anchor="settlement", offset=-1)
FIVE_PM = RateDateTerms(anchor="capture", offset=0, cutoff="17:00", cutoff_inclusive=False)
SAME_DAY = "A Transaction takes the rate of its capture date."
LATE = "Transactions captured after 17:00{} take the rate of the next Business Day."
TWO = CurrencyTerms(currencies=["EUR", "USD"], settlement="GBP")
ACCEPTS = "The Merchant may accept EUR and USD{}.|Settlement is made in GBP."
DROPPED = RoundingTerms(rounding="truncate")
NEAREST = RoundingTerms(rounding="nearest")


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        (EURO, f"{BASE}|Transactions in EUR attract 1.2%.|Statements are posted each month."),
        (EURO_REFUNDS, f"{BASE}|Refunds in euros suffer a markup of 120 bps."),
        (LARGE, f"{BASE}|Transactions of at least 5,000 carry 120 bps."),
        (FIVE_PM, f"{SAME_DAY}|{LATE.format('')}"),
        (
            FIVE_PM.model_copy(update={"time_zone": "Europe/London"}),
            f"{SAME_DAY}|{LATE.format(' London time')}",
        ),
        (EVE, "A Transaction takes the rate of the working day before settlement."),
        (TWO, ACCEPTS.format("")),
        (DROPPED, "Converted amounts are truncated."),
    ],
)
def test_a_reading_that_the_words_bear_out_passes(terms, words):
    assert passes(clause_for(terms, words), terms)


MISREADINGS = [
    (FLAT, "The markup is up to 200 basis points."),
    (FLAT, "The markup is not 200 basis points."),
    (FLAT, "The markup is 200 basis points or more."),
    (FLAT, "The markup is 200 basis points for hotel bookings."),
    (FLAT, "The markup is 200 basis points if the Merchant banks with us."),
    (FLAT, "A markup of 200 basis points is deducted from the reference rate."),
    (FLAT, "The markup is 200 basis points over the Acquirer's cost of funds."),
    (FLAT, "The late payment penalty is 2%."),
    (FLAT, f"{BASE}|Refunds are free."),
    (FLAT, f"{BASE}|It doubles in December."),
    (FLAT, f"{BASE}|The markup triples at Christmas."),
    (FLAT, f"{BASE}|Charities pay nothing."),
    (FLAT, f"{BASE}|Gift vouchers are exempt."),
    (FLAT, f"{BASE}|Refunds carry 50 bps, shown separately on statements."),
    (FLAT, f"{BASE}|Statements show a markup of 250 bps on airline tickets."),
    (FLAT, f"{BASE}|Nothing above binds the Acquirer."),
    (EURO, f"{BASE}|Transactions in EUR carry a further 120 bps."),
    (EURO, f"{BASE}|For EUR the markup is reduced by 120 bps."),
    (EURO, f"{BASE}|For EUR the markup is 120 bps cheaper."),
    (EURO, f"{BASE}|Transactions not in EUR carry 120 bps."),
    (EURO, f"{BASE}|Non-EUR Transactions carry 120 bps."),
    (EURO, f"{BASE}|Airline Transactions in EUR carry 120 bps."),
    (EURO, f"{BASE}|Airline EUR Transactions carry 120 bps."),
    (EURO, f"{BASE}|Transactions in EUR keyed by hand carry 120 bps."),
    (EURO, f"{BASE}|Transactions in EUR carry 120 bps where the shopper is a student."),
    (EURO, f"{BASE}|Transactions settled in EUR carry 120 bps."),
    (EURO, f"{BASE}|Transactions converted into EUR carry 120 bps."),
    (EURO, f"{BASE}|Large Transactions in EUR carry 120 bps."),
    (EURO, f"{BASE}|Transactions in EUR may carry 120 bps."),
    (EURO, f"{BASE}|Transactions in EUR and the Nordic currencies carry 120 bps."),
    (EURO, "The markup is 120 basis points.|Transactions in EUR carry 200 bps."),
    (EURO_REFUNDS, f"{BASE}|Refunds and Transactions in EUR carry 120 bps."),
    (EURO_REFUNDS, f"{BASE}|Refunds, EUR Transactions: 120 bps."),
    (LARGE, f"{BASE}|Transactions of more than 5,000 carry 120 bps."),
    (LARGE, f"{BASE}|Transactions of 5,000 or less carry 120 bps."),
    (LARGE, f"{BASE}|Transactions of GBP 5,000 or more carry 120 bps."),
    (LARGE, f"{BASE}|Transactions of 5,000 or more in the settlement currency carry 120 bps."),
    (LARGE, f"{BASE}|Merchants with 5,000 or more Transactions pay 120 bps."),
    (CAPTURE, f"{SAME_DAY}|{LATE.format('')}"),
    (CAPTURE, f"{SAME_DAY}|Evening captures take the next day's rate."),
    (CAPTURE, f"{SAME_DAY}|Hotels get the rate at check-in."),
    (CAPTURE, "A Transaction takes the worse of the opening and closing rates on its capture date."),
    (CAPTURE, "A Transaction takes the rate of the day it is captured or shipped."),
    (CAPTURE, "The capture date is irrelevant to the rate."),
    (EVE, "A Transaction takes the rate of the day before settlement."),
    (EVE, "A Transaction takes the rate of any Business Day before settlement."),
    (EVE, "A Transaction takes the rate of a Business Day before settlement."),
    (EVE, "A Transaction takes the rate of the Business Day on or before settlement."),
    (EVE, "Settlement takes place one Business Day before the rate date."),
    (FIVE_PM, f"{SAME_DAY}|{LATE.format(' CET')}"),
    (FIVE_PM, f"{SAME_DAY}|{LATE.format(' in Tokyo')}"),
    (FIVE_PM, f"{SAME_DAY}|{LATE.format(' in December')}"),
    (FIVE_PM, f"{SAME_DAY}|{LATE.format('').replace('after', 'up to and including')}"),
    (FIVE_PM, f"{SAME_DAY}|Transactions captured after 17:00 are reported on the next Business Day."),
    (TWO, ACCEPTS.format(" and similar currencies")),
    (TWO, ACCEPTS.format(" from tourists")),
    (TWO, ACCEPTS.format(" once it has passed an audit")),
    (TWO, ACCEPTS.format(" and pesos")),
    (TWO, ACCEPTS.format("") + "|The latter is frozen."),
    (TWO, ACCEPTS.format("").replace("may accept", "has asked to accept")),
    (DROPPED, "Converted amounts are rounded down."),
    (DROPPED, "Converted refunds are truncated."),
    (DROPPED, "Converted amounts are truncated when they are small."),
    (DROPPED, "Converted amounts are truncated to whole pounds."),
    (DROPPED, "Amounts on receipts are truncated."),
    (NEAREST, "Converted amounts are rounded to the nearest penny, halves up."),
    (NEAREST, "Converted amounts are rounded to the nearest five pence."),
    (NEAREST, "Converted amounts are rounded to the nearest tenth of a penny."),
    (NEAREST, "Converted amounts are rounded to the nearest penny below."),
]


@pytest.mark.parametrize(("terms", "words"), MISREADINGS)
def test_a_reading_that_misses_something_is_stopped(terms, words):
    assert not passes(clause_for(terms, words), terms)


@pytest.mark.parametrize(
    ("deciding", "by_rule"),
    [((0, 1), (0, 1)), ((0, 1), (1,)), ((), (1, 0)), ((0, 2), (1, 0)), ((-1,), (1, 0))],
)
def test_citations_must_be_real_and_hold_their_figures(deciding, by_rule):
    text = clause_for(EURO, f"{BASE}|Transactions in EUR carry 120 bps.")
    assert objection(text, Candidate(EURO, (0, 1), (1, 0))) is None
    assert objection(text, Candidate(EURO, deciding, by_rule))


def test_the_sentence_with_the_cut_off_must_be_quoted():
    text = clause_for(FIVE_PM, f"{SAME_DAY}|{LATE.format('')}")
    assert "sentence 2" in objection(text, Candidate(FIVE_PM, (0,)))
