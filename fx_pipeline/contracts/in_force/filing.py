"""A file under contracts/, and whose its path says it is."""

import re
from dataclasses import dataclass, field
from math import inf
from pathlib import PurePosixPath
from typing import Any

from fx_pipeline.domain.cache import lazy_pattern, remembered

_SUFFIXED = lazy_pattern(
    r"(.+?)[ _.-]+((?:(?:draft|signed|executed|superseded|v[0-9]+|\([0-9]\))[ _.0-9-]{0,12}){0,3}"
    r"(?:(?:amend|addend|variation|side[ _-]letter|agreement|contract|schedule|terms).*)?)",
    re.IGNORECASE,
)
"""A file beside the folders may be named like "M-1 amendment 2"."""
_ID = r"(?:[A-Za-z]{1,4}[-_]?[0-9]+|[0-9]{5,})"
_AFTER_ID = lazy_pattern(rf"({_ID}) (.+)")
"""After what is plainly an id, any words may follow: "M-1 July letter"."""
_OF_A_PAPER = lazy_pattern(
    r"amend\w*|addend\w*|variation|side|letter|agreement|contract|schedule|terms?|draft|signed|executed|final"
    r"|superseded|old|new|next|current|latest|previous|archived?|replaced|renewal|renewed|revised|updated?|copy"
    r"|correct\w+|v|q|h|fy|fx|from|to|until|of|and|markup|pricing|prices?|rates?|rounding|direction|promo\w*"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)


@dataclass(frozen=True)
class ContractFile:
    path: str
    """In posix form, relative to contracts/."""
    source_file: str
    sha256: str
    record: dict[str, Any] | None = field(compare=False, repr=False)
    """None when the file was refused."""
    left_at: int | None = None
    """The step of the log at which it left the inbox, or was written over."""
    lineage: str = ""
    """The same for every version of one file."""

    @property
    def stayed_until(self) -> float:
        return inf if self.left_at is None else self.left_at

    @property
    def merchants(self) -> tuple[str, ...]:
        """The ids that its own text gives."""
        return tuple((self.record or {}).get("merchants", ()))


def stem_of(path: str) -> str:
    return path.rpartition(".")[0] or path


@remembered
def filed_as(path: str) -> tuple[str, str]:
    """The merchant or contract that a path starts with, and the rest of it."""
    folder, _, rest = path.partition("/")
    if rest:
        return folder, rest
    stem = stem_of(path)
    suffixed = _AFTER_ID.fullmatch(stem) or _SUFFIXED.fullmatch(stem)
    return (suffixed[1], suffixed[2]) if suffixed else (stem, "")


def contract_name(path: str) -> str:
    """The contract that a path under contracts/ belongs to: `M-1/a.pdf` and `M-1 amendment.txt` share one."""
    return name_key(filed_as(path)[0])


@remembered
def longest_name(path: str) -> str:
    """A merchant's id may itself go on after what looks like one, as in `SHOP1 UK terms.toml`."""
    folder, _, rest = path.partition("/")
    suffixed = _SUFFIXED.fullmatch(stem := stem_of(path))
    return folder if rest else suffixed[1] if suffixed else stem


def may_name_another(path: str, merchant: str) -> bool:
    """Whether words beside the merchant's id describe no paper, and so may be part of another id."""
    first, *rest = parts = name_key(path).rpartition(".")[0].split("/")
    own = next((part for part in parts if merchant in part), "")
    return not (rest and first == merchant) and not all(
        map(_OF_A_PAPER.fullmatch, re.findall("[^\\W\\d_]+", own.replace(merchant, " ")))
    )


def is_refiled(old: str, new: str) -> bool:
    """Given to another merchant, or made a draft."""
    return bool(ids_in(new) - ids_in(old)) or ("draft" in new.lower()) != ("draft" in old.lower())


def misfiled_from(path: str) -> str | None:
    """The other merchant that a file is named after, as in `M-1/M-2 amendment.pdf`."""
    folder, rest = filed_as(path)
    if not rest:
        return None
    other = filed_as(PurePosixPath(rest).name)[0]
    forms = {re.sub("[0-9]+", "9", name_key(each)) for each in (folder, other)}
    is_id = re.fullmatch(_ID, other)
    return other if is_id and len(forms) == 1 and name_key(other) != name_key(folder) else None


def ids_in(path: str) -> set[str]:
    """Whatever in a path could be a merchant's id, as in `amendments/2026 M-1.pdf`."""
    return set(re.findall(rf"(?<![a-z0-9])(?=({_ID})(?![a-z0-9]|-[0-9]))", name_key(path)))


def name_key(name: str) -> str:
    return name.strip().casefold()
