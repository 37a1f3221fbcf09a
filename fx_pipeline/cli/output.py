"""Writes to the terminal."""

import re
from collections.abc import Iterable

import click

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(lines: Iterable[object], to_error: bool = False) -> None:
    """Text from inputs stays text: no escape sequence in a note reaches the terminal."""
    for line in lines:
        click.echo(_CONTROL.sub("\ufffd", str(line)), err=to_error)


def say_refusals(refusals: Iterable[object]) -> None:
    say((f"Refused {refusal}".replace("\n", " ") for refusal in refusals), to_error=True)
