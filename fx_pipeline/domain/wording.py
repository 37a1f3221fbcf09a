"""Amounts and counts as people read them."""

from collections.abc import Sequence


def signed_major(minor: int, minor_units: int) -> str:
    """-111 with two decimal places is -1.11. Integer arithmetic keeps any size exact."""
    major, rest = divmod(abs(minor), 10**minor_units)
    sign = "-" if minor < 0 else "+" if minor else ""
    return f"{sign}{major:,}.{rest:0{minor_units}d}" if minor_units else f"{sign}{major:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(values: Sequence[object], most: int = 10, total: int = 0) -> str:
    """`total` is the length of the whole list, when only its beginning is given."""
    total = total or len(values)
    more = f" and {total - most:,} more" if total > most else ""
    return ", ".join(map(str, values[:most])) + more if values else "none"
