"""The files under contracts/, and which of them are each merchant's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from fx_pipeline.domain.inputs import Provision
from fx_pipeline.ingest.contracts.reader import MERCHANT_LIST
from fx_pipeline.pipeline.contracts.in_force import DAY, Provisions, asking, listed
from fx_pipeline.pipeline.contracts.papers import ContractFile, Paper
from fx_pipeline.pipeline.contracts.standing import Standing, is_beside_the_point, named_statuses
from fx_pipeline.pipeline.contracts.stated import TermsFile
from fx_pipeline.pipeline.contracts.timeline import Timeline, tiled

__all__ = ["ContractFile", "Contracts", "contract_name"]

_Files = tuple[ContractFile, ...]
_SUFFIXED = re.compile(
    r"(.+?)[ _.-]+((?:(?:draft|signed|executed|superseded|v[0-9]+|\([0-9]\))[ _.0-9-]{0,12}){0,3}"
    r"(?:(?:amend|addend|variation|side[ _-]letter|agreement|contract|schedule|terms).*)?)",
    re.IGNORECASE,
)
"""A file beside the folders may be named like "M-1 amendment 2"."""


class _Listing(NamedTuple):
    contract: str
    first: date | None
    last: date | None


class _Choice(NamedTuple):
    """The files that serve a merchant for a time. Merchants with equal choices share all the work."""

    files: _Files = ()
    doubt: str | None = None
    question: str | None = None


class Contracts:
    def __init__(self, files: Sequence[ContractFile]) -> None:
        self._by_name: defaultdict[str, list[ContractFile]] = defaultdict(list)
        self._by_merchant: defaultdict[str, list[ContractFile]] = defaultdict(list)
        self._listings: defaultdict[str, list[_Listing]] = defaultdict(list)
        self._own_names: dict[ContractFile, str] = {}
        self._named: dict[str, str] = {}
        self._for_everyone: _Files = ()
        self._standing = cache(self._standing_of)
        self._timeline = cache(self._timeline_of)
        self._tiled = cache(self._tiled_from)
        lists = {each for each in files if PurePosixPath(each.path).name.lower() == MERCHANT_LIST}
        for file in sorted(lists, key=lambda each: each.path):
            self._add_list(file)
        taken = {*self._listings, *(_key(each.contract) for own in self._listings.values() for each in own)}
        for file in sorted(set(files) - lists, key=lambda each: each.path):
            self._add(file, taken)

    @classmethod
    def for_everyone(cls, files: Sequence[ContractFile]) -> "Contracts":
        """Loose files that serve every merchant."""
        contracts = cls(())
        contracts._for_everyone = tuple(sorted(set(files), key=lambda each: (each.path, each.sha256)))
        contracts._own_names = {each: PurePosixPath(each.path).stem for each in files}
        return contracts

    def merchants(self) -> list[str]:
        """Those in merchants.csv, and those that a file or folder is named after."""
        shared = {
            file
            for own in self._listings.values()
            for each in own
            for file in self._by_name.get(_key(each.contract), ())
        }
        return sorted(
            name
            for key, name in self._named.items()
            if key in self._listings or not shared.issuperset(self._by_name[key])
        )

    def provisions(self, merchant: str) -> tuple[Provision, ...]:
        """For each clause in turn, provisions in date order that cover all time."""
        key = _key(merchant)
        listings = self._listings.get(key, [])
        days = {
            date.min,
            *(day for each in listings for day in (each.first, each.last and each.last + DAY) if day),
        }
        steps = []
        for day in sorted(days):
            names = {each.contract for each in listings if (each.first or day) <= day <= (each.last or day)}
            steps.append((day, self._choose(key, sorted(names))))
        return self._tiled(tuple(steps))

    def _add(self, file: ContractFile, taken: set[str]) -> None:
        """A name that merchants.csv has `taken`, such as standard-v2, is a contract of its own."""
        folder, _, rest = file.path.partition("/")
        name = folder if rest else PurePosixPath(folder).stem
        self._own_names[file] = rest
        names = {name, file.path, file.path.rpartition(".")[0]}
        if not rest and taken.isdisjoint(map(_key, names)) and (suffixed := _SUFFIXED.fullmatch(name)):
            self._own_names[file] = suffixed[2]
            names.add(name := suffixed[1])
        elif rest and named_statuses(folder) and folder.isalpha():
            self._own_names[file] = file.path
        self._named.setdefault(_key(name), name)
        for key in set(map(_key, names)):
            self._by_name[key].append(file)
        for merchant in (file.record or {}).get("merchants", ()):
            self._by_merchant[_key(merchant)].append(file)

    def _add_list(self, file: ContractFile) -> None:
        if file.record is None:
            self._for_everyone += (file,)
            return
        for merchant, contract, *ends in file.record["rows"]:
            self._named[_key(merchant)] = merchant
            name = contract.replace("\\", "/").removeprefix("./").removeprefix("contracts/").rstrip("/")
            self._listings[_key(merchant)].append(
                _Listing(name, *(end and date.fromisoformat(end) for end in ends))
            )

    def _choose(self, merchant: str, contracts: Sequence[str]) -> _Choice:
        if missing := [name for name in contracts if _key(name) not in self._by_name]:
            return _Choice(
                question=f"{MERCHANT_LIST} names {listed(missing)}, which is not in contracts/. Where is it?"
            )
        groups = {tuple(self._by_name[_key(name)]): name for name in contracts}
        prose = [name for group, name in groups.items() if any(self._is(each, "agreement") for each in group)]
        if len(prose) > 1:
            return _Choice(
                question=f"{MERCHANT_LIST} puts this merchant on {listed(prose)} at once. Which is in force?"
            )

        shared = [*self._for_everyone, *(file for group in groups for file in group)]
        # A contract that merchants.csv gives for other dates is not the merchant's now, whoever it names.
        listed_files = {
            file
            for each in self._listings.get(merchant, ())
            for file in self._by_name.get(_key(each.contract), ())
        }
        own = [
            file
            for file in (*self._by_name.get(merchant, ()), *self._by_merchant.get(merchant, ()))
            if file not in listed_files
        ]
        files, strangers = list[ContractFile](), list[ContractFile]()
        for file in dict.fromkeys([*shared, *own]):
            named = [_key(each) for each in (file.record or {}).get("merchants", ())]
            (strangers if named and merchant not in named else files).append(file)
        if not any(self._is(each, "agreement") for each in files):
            # The user has said that this agreement serves the merchant, whoever it names.
            lent = [each for each in strangers if each in shared and self._is(each, "agreement")]
            owners = {tuple((each.record or {})["merchants"]) for each in lent}
            files += [
                each
                for each in strangers
                if each in shared and len(owners) == 1 and tuple((each.record or {})["merchants"]) in owners
            ]
        return _Choice(
            tuple(files),
            self._stranger_doubt(merchant, files, [each for each in strangers if each not in files]),
        )

    def _stranger_doubt(
        self, merchant: str, files: Sequence[ContractFile], strangers: Sequence[ContractFile]
    ) -> str | None:
        """Another merchant's paper is set aside, unless its id may be this merchant's in another form."""
        for file in strangers:
            standing = self._standing(file)
            if standing.is_draft or standing.kind == "unrelated":
                continue
            named = standing.paper.record["merchants"]
            is_scanned = any(
                part.heading.is_ocr or any(each.is_ocr for each in part.sentences)
                for part in standing.paper.parts
            )
            is_another = any(
                _key(each) in self._named or (_shape(each) == _shape(merchant) and not is_scanned)
                for each in named
            )
            if not is_another or not any(self._is(each, "agreement") for each in files):
                return (
                    f"{file.source_file} names merchant {listed(named)}. Is it this merchant's? If not, which"
                    " agreement is?"
                )
        return None

    def _is(self, file: ContractFile, kind: str) -> bool:
        return (
            file.record is not None
            and file.record["type"] == "document"
            and self._standing(file).kind == kind
        )

    def _standing_of(self, file: ContractFile) -> Standing:
        assert file.record
        return Standing(Paper(file, file.record), self._own_names[file])

    def _timeline_of(self, choice: _Choice) -> Timeline:
        documents, terms, refused = [], [], []
        for file in choice.files:
            name = self._own_names.get(file, "")
            if file.record is None:
                refused += [] if is_beside_the_point(name) else [file]
            elif file.record["type"] == "document":
                documents.append(self._standing(file))
            elif file.record["type"] == "terms" and "draft" not in named_statuses(name):
                terms.append(TermsFile.of(file, file.record))
        return Timeline(documents, terms, refused, choice.doubt)

    def _tiled_from(self, steps: tuple[tuple[date, _Choice], ...]) -> tuple[Provision, ...]:
        def on(day: date) -> Provisions:
            choice = next(choice for first, choice in reversed(steps) if first <= day)
            return asking(choice.question) if choice.question else self._timeline(choice).on(day)

        days = (day for first, choice in steps for day in (first, *self._timeline(choice).turning_days))
        return tiled(days, on)


def contract_name(path: str) -> str:
    """The contract that a path under contracts/ belongs to: `M-1/a.pdf` and `M-1 amendment.txt` share one."""
    folder, _, rest = path.partition("/")
    name = folder if rest else PurePosixPath(folder).stem
    suffixed = None if rest else _SUFFIXED.fullmatch(name)
    return _key(suffixed[1] if suffixed else name)


def _key(name: str) -> str:
    return name.strip().casefold()


def _shape(merchant: str) -> str:
    return re.sub("[0-9]+", "9", re.sub("[a-z]+", "a", _key(merchant)))
