"""Seeded merchants: their terms as a table for the rivals, and as prose for the product."""

import random
from pathlib import Path
from typing import Any

Terms = dict[str, Any]

SETTLED_IN = ["EUR", "GBP"]
PRESENTED_IN = ["AUD", "CAD", "CHF", "DKK", "NOK", "PLN", "SEK", "SGD", "USD"]
UNLISTED = "NZD"
ROUNDED = {
    "nearest": "rounded to the nearest minor unit, with halves rounded away from zero",
    "truncate": "truncated toward zero",
    "merchant-favour": "rounded in favour of the Merchant",
}
_TAKES = "A Transaction takes the rate of"


def merchants(count: int) -> list[Terms]:
    dice = random.Random(1)
    return [_terms(f"M-{number:05d}", dice) for number in range(count)]


def write_contracts(every: list[Terms], folder: Path) -> None:
    folder.mkdir(parents=True)
    for terms in every:
        *others, last = terms["currencies"]
        (folder / f"{terms['merchant']}.txt").write_text(
            "SCHEDULE C - FOREIGN EXCHANGE TERMS\n"
            "C.1 Currencies\n"
            f"The Merchant may accept Transactions presented in {', '.join(others)} and {last}.\n"
            f"Settlement is made in {terms['settlement']}.\n"
            f"C.2 Reference rate\n{terms['rate_sentence']}\n"
            f"C.3 Markup\n{terms['markup_sentence']}\n{terms['carve_out_sentence']}\n"
            f"C.4 Rounding\n{terms['rounding_sentence']}\n"
        )


def _terms(merchant: str, dice: random.Random) -> Terms:
    currencies = sorted(dice.sample(PRESENTED_IN, 4))
    carved_out = dice.choice([None, dice.choice(currencies)])
    bps, carve_out_bps = dice.randint(100, 300), dice.randint(10, 99)
    rounding = dice.choice(list(ROUNDED))
    subject = f"Transactions presented in {carved_out}" if carved_out else "Refunds"
    return {
        "merchant": merchant,
        "settlement": dice.choice(SETTLED_IN),
        "currencies": currencies,
        **_rate_date(dice),
        "bps": bps,
        "markup_sentence": f"The markup is {bps} basis points.",
        # Without a currency, the carve-out is for refunds.
        "carved_out": carved_out,
        "carve_out_bps": carve_out_bps,
        "carve_out_sentence": f"{subject} carry a markup of {carve_out_bps} basis points instead.",
        "rounding": rounding,
        "rounding_sentence": f"Each converted amount is {ROUNDED[rounding]}.",
    }


def _rate_date(dice: random.Random) -> Terms:
    hour, minute = dice.randint(14, 20), dice.choice([0, 15, 30, 45])
    with_cutoff = (
        f"{_TAKES} the Business Day it is captured on, unless it is captured at or after "
        f"{hour}:{minute:02d}, in which case it takes the rate of the following Business Day."
    )
    dating, sentence = dice.choice(
        [
            ("cutoff", with_cutoff),
            ("cutoff", with_cutoff),
            ("day-before", f"{_TAKES} the last Business Day before its capture date."),
            ("settlement", f"{_TAKES} its settlement date."),
        ]
    )
    return {"dating": dating, "cutoff_minute": hour * 60 + minute, "rate_sentence": sentence}
