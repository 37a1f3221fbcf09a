"""The files under contracts/, and which of them are each merchant's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from fx_pipeline.contracts.in_force.filing import (
    ContractFile,
    contract_name,
    filed_as,
    ids_in,
    longest_name,
    may_name_another,
    name_key,
    stem_of,
)
from fx_pipeline.contracts.in_force.provisions import (
    DAY,
    NO_CONTRACT,
    UNWORDED,
    Provisions,
    all_of,
    asking,
    tiled,
)
from fx_pipeline.contracts.parsing.names import MERCHANT_LIST, is_merchant_list
from fx_pipeline.domain.inputs import Price, Provision
from fx_pipeline.domain.terms import CLAUSE_OF_KEY, Clause

# What reads prose is slow to load, so it waits until there is a file to read.
if TYPE_CHECKING:
    from fx_pipeline.contracts.in_force.paper_status import Standing
    from fx_pipeline.contracts.in_force.timeline import Timeline

__all__ = ["ContractFile", "Contracts"]

_Files = tuple[ContractFile, ...]
_MASTER = re.compile(r"((master|standard|general|framework|msa|agreement|terms|merchant|services?)\W*)+")
_MOST_OPEN = 64


class _Listing(NamedTuple):
    contract: str | None
    first: date | None
    last: date | None
    stayed_until: float
    prices: tuple[tuple[Clause, Price], ...]


class _Choice(NamedTuple):
    """The files that serve a merchant for a time. Merchants with equal choices share all the work."""

    files: _Files = ()
    doubt: str | None = None
    question: str | None = None
    prices: tuple[tuple[Clause, Price], ...] = ()


class Contracts:
    def __init__(self, files: Sequence[ContractFile]) -> None:
        self._by_name: defaultdict[str, list[ContractFile]] = defaultdict(list)
        self._by_merchant: defaultdict[str, list[ContractFile]] = defaultdict(list)
        self._listings: defaultdict[str, list[_Listing]] = defaultdict(list)
        self._by_path: defaultdict[str, list[ContractFile]] = defaultdict(list)
        self._own_names: dict[ContractFile, str] = {}
        self._named: dict[str, str] = {}
        self._for_everyone: _Files = ()
        # Only the results are kept for good. A thousand parsed documents would slow every collection.
        self._standing = lru_cache(_MOST_OPEN)(self._standing_of)
        self._timeline = lru_cache(_MOST_OPEN)(self._timeline_of)
        self._kind = cache(lambda file: self._standing(file).kind)
        self._has_agreement = cache(self._agreement_under)
        self._unidentified = cache(self._unidentified_under)
        self._tiled = cache(self._tiled_from)
        lists = {each for each in files if is_merchant_list(each.path)}
        for file in sorted(lists, key=lambda each: each.path):
            self._add_list(file)
        taken = {
            *self._listings,
            *(name_key(each.contract) for own in self._listings.values() for each in own if each.contract),
        }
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
        """Those in merchants.csv, and those that a file or folder is named after or else gives the id of."""
        shared = {
            file
            for own in self._listings.values()
            for each in own
            for file in self._by_name.get(name_key(each.contract or ""), ())
        }.union(self._masters)
        found = set()
        for key, name in self._named.items():
            own = [each for each in self._by_name.get(key, ()) if each not in shared]
            ids = {merchant for each in own for merchant in each.merchants}
            is_called_otherwise = (
                ids and key not in map(name_key, ids) and all(each.merchants for each in own)
            )
            if key in self._listings or (own and not is_called_otherwise):
                found.add(name)
            else:
                found |= {self._named.get(name_key(each), each) for each in ids}
        return sorted(found)

    def provisions(self, merchant: str) -> tuple[Provision, ...]:
        """For each clause in turn, provisions in date order that cover all time."""
        key = name_key(merchant)
        listings = self._listings.get(key, [])
        days = {
            date.min,
            *(day for each in listings for day in (each.first, each.last and each.last + DAY) if day),
        }
        steps = []
        for day in sorted(days):
            started = [each for each in listings if (each.first or day) <= day]
            # A list that was archived or written over serves until a later one has a row for the merchant.
            newest = max((each.stayed_until for each in started), default=None)
            rows = [each for each in started if each.stayed_until == newest and day <= (each.last or day)]
            choice = self._choose(key, sorted({each.contract for each in rows if each.contract}), bool(rows))
            steps.append((day, choice._replace(prices=tuple(pair for each in rows for pair in each.prices))))
        return self._tiled(tuple(steps))

    def _add(self, file: ContractFile, taken: set[str]) -> None:
        """A name that merchants.csv has `taken`, such as standard-v2, is a contract of its own."""
        name, own_name = filed_as(file.path)
        names = {file.path, stem_of(file.path)}
        if "/" not in file.path and not taken.isdisjoint(map(name_key, names)):
            name, own_name = stem_of(file.path), ""
        else:
            names.add(longest_name(file.path))
        names.add(name)
        self._own_names[file] = own_name
        self._named.setdefault(name_key(name), name)
        for key in set(map(name_key, names)):
            self._by_name[key].append(file)
        if not file.merchants and taken.isdisjoint(map(name_key, names)):
            for key in ids_in(file.path) - {name_key(name)}:
                self._by_path[key].append(file)
        for merchant in file.merchants:
            self._by_merchant[name_key(merchant)].append(file)

    def _add_list(self, file: ContractFile) -> None:
        if file.record is None:
            self._for_everyone += (file,)
            return
        for row in file.record["rows"]:
            self._named[name_key(row["merchant"])] = row["merchant"]
            name = (row["contract"] or "").replace("\\", "/").removeprefix("./").removeprefix("contracts/")
            first, last = (row[end] and date.fromisoformat(row[end]) for end in ("from", "to"))
            source = row["currency"], row["text"], file.source_file, file.sha256
            prices = tuple(
                (CLAUSE_OF_KEY[term], Price(Decimal(bps), *source)) for term, bps in row["prices"].items()
            )
            listing = _Listing(name.rstrip("/") or None, first, last, file.stayed_until, prices)
            self._listings[name_key(row["merchant"])].append(listing)

    def _choose(self, merchant: str, contracts: Sequence[str], is_listed: bool) -> _Choice:
        if missing := [name for name in contracts if name_key(name) not in self._by_name]:
            return _Choice(
                question=f"{MERCHANT_LIST} names {all_of(missing)}, which is not in contracts/. Where is it?"
            )
        groups = {tuple(self._by_name[name_key(name)]): name for name in contracts}
        prose = [name for group, name in groups.items() if any(self._is(each, "agreement") for each in group)]
        if len(prose) > 1:
            return _Choice(
                question=f"{MERCHANT_LIST} puts this merchant on {all_of(prose)} at once. Which is in force?"
            )

        shared = [*self._for_everyone, *(file for group in groups for file in group)]
        # A contract that merchants.csv gives for other dates is not the merchant's now, whoever it names.
        listed_files = {
            file
            for each in self._listings.get(merchant, ())
            for file in self._by_name.get(name_key(each.contract or ""), ())
        }
        strays = [each for each in self._by_path.get(merchant, ()) if self._is_stray(each)]
        own = [
            file
            for file in (*self._by_name.get(merchant, ()), *self._by_merchant.get(merchant, ()), *strays)
            if file not in listed_files and not self._is_anothers(file, merchant)
        ]
        if unsure := [
            each for each in own if each not in shared and self._may_be_anothers(each, merchant, own)
        ]:
            return _Choice(question=_whose(unsure[0]))
        files, strangers = list[ContractFile](), list[ContractFile]()
        for file in dict.fromkeys([*shared, *own]):
            named = [name_key(each) for each in file.merchants]
            (strangers if named and merchant not in named else files).append(file)
        if not any(self._is(each, "agreement") for each in files):
            # The user has said that this agreement serves the merchant, whoever it names.
            lent = [each for each in strangers if each in shared and self._is(each, "agreement")]
            owners = {each.merchants for each in lent}
            files += [
                each for each in strangers if each in shared and len(owners) == 1 and each.merchants in owners
            ]
            if not any(self._is(each, "agreement") for each in files) and (
                (is_listed and not contracts) or any(map(self._is_order_form, files))
            ):
                files += self._masters
        doubt = self._stranger_doubt(merchant, files, [each for each in strangers if each not in files])
        doubt = doubt or self._companion_doubt(merchant, files)
        return _Choice(tuple(files), doubt) if files or doubt else _Choice(question=NO_CONTRACT)

    @cached_property
    def _masters(self) -> list[ContractFile]:
        """The papers of the one contract that is named as everyone's, if there is just one."""
        groups = [
            files
            for name, files in self._by_name.items()
            if _MASTER.fullmatch(name) and name not in self._listings and self._has_agreement(name)
        ]
        masters = {frozenset(each for each in files if not each.merchants) for files in groups}
        return sorted(masters.pop(), key=lambda each: each.path) if len(masters) == 1 else []

    def _is_order_form(self, file: ContractFile) -> bool:
        from fx_pipeline.contracts.in_force.order_forms import OrderForm

        return not file.path.lower().endswith(".toml") and bool(
            file.record and OrderForm.of(self._standing(file))
        )

    def _is_anothers(self, file: ContractFile, merchant: str) -> bool:
        """Its whole name is the id of another merchant, that merchants.csv or a document gives."""
        name = name_key(longest_name(file.path))
        return (
            name != merchant
            and not file.merchants
            and (name in self._listings or name in self._by_merchant)
            and merchant in name
        )

    def _may_be_anothers(self, file: ContractFile, merchant: str, own: Sequence[ContractFile]) -> bool:
        """A terms file names no merchant inside it. An agreement is doubted only beside another."""
        others = [each for each in own if longest_name(each.path) != longest_name(file.path)]
        is_toml = file.path.lower().endswith(".toml")
        if file.merchants or not ((is_toml or others) and may_name_another(file.path, merchant)):
            return False
        has_rival = any(self._is(each, "agreement") for each in others)
        return is_toml or (has_rival and self._is(file, "agreement"))

    def _is_stray(self, file: ContractFile) -> bool:
        """Whether no agreement is filed under its name, so that the name is not another merchant's."""
        return not self._has_agreement(contract_name(file.path))

    def _agreement_under(self, name: str) -> bool:
        return any(self._is(each, "agreement") for each in self._by_name.get(name, ()))

    def _companion_doubt(self, merchant: str, files: Sequence[ContractFile]) -> str | None:
        """A paper with no id, filed under a trading name with this merchant's agreement, may vary it."""
        names = {contract_name(each.path) for each in files if self._is(each, "agreement")}
        for name in sorted(names - {merchant}):
            if _shape(name) != _shape(merchant) and (file := self._unidentified(name)) and file not in files:
                return (
                    f"{file.source_file} gives no merchant id, and is filed with this merchant's agreement."
                    " Is it this merchant's? If so, file it under the merchant's id."
                )
        return None

    def _unidentified_under(self, name: str) -> ContractFile | None:
        for file in self._by_name.get(name, ()):
            is_varying = any(self._is(file, kind) for kind in ("amendment", "other", "termination"))
            if is_varying and not (file.merchants or ids_in(file.path) or self._standing(file).is_draft):
                return file
        return None

    def _stranger_doubt(
        self, merchant: str, files: Sequence[ContractFile], strangers: Sequence[ContractFile]
    ) -> str | None:
        """Another merchant's paper is set aside, unless its id may be this merchant's in another form."""
        for file in (each for each in strangers if each.left_at is None):
            standing = self._standing(file)
            if standing.is_draft or standing.kind == "unrelated":
                continue
            named = file.merchants
            is_scanned = any(
                part.heading.is_ocr or any(each.is_ocr for each in part.sentences)
                for part in standing.paper.parts
            )
            is_another = any(
                name_key(each) in self._named or (_shape(each) == _shape(merchant) and not is_scanned)
                for each in named
            )
            if not is_another or not any(self._is(each, "agreement") for each in files):
                return (
                    f"{file.source_file} names merchant {all_of(named)}. Is it this merchant's? If not, which"
                    " agreement is?"
                )
        return None

    def _is(self, file: ContractFile, kind: str) -> bool:
        return file.record is not None and file.record["type"] == "document" and self._kind(file) == kind

    def _standing_of(self, file: ContractFile) -> "Standing":
        from fx_pipeline.contracts.in_force.paper_status import Standing

        return Standing.of(file, self._own_names[file])

    def _timeline_of(self, choice: _Choice) -> "Timeline":
        from fx_pipeline.contracts.in_force.timeline import Timeline

        named = {file: self._own_names.get(file, "") for file in choice.files}
        return Timeline(named, self._standing, choice.doubt)

    def _tiled_from(self, steps: tuple[tuple[date, _Choice], ...]) -> tuple[Provision, ...]:
        def on(day: date) -> Provisions:
            choice = next(choice for first, choice in reversed(steps) if first <= day)
            if choice.question:
                return asking(choice.question)
            return _priced(self._timeline(choice._replace(prices=())).on(day), choice.prices)

        days = [first for first, _ in steps]
        days += (
            day
            for _, choice in steps
            if not choice.question
            for day in self._timeline(choice._replace(prices=())).turning_days
        )
        return tiled(days, on)


def _priced(provisions: Provisions, prices: Sequence[tuple[Clause, Price]]) -> Provisions:
    provisions = dict(provisions)
    for clause, price in prices:
        provision = provisions.get(clause) or UNWORDED[clause]
        provisions[clause] = provision._replace(prices=(*provision.prices, price))
    return provisions


def _whose(file: ContractFile) -> str:
    return (
        f"{file.source_file} may be this merchant's, or that of a merchant called {longest_name(file.path)}. "
        f"Whose is it? Put it in a folder named by this merchant's id, or list the other in {MERCHANT_LIST}."
    )


def _shape(merchant: str) -> str:
    return re.sub("[0-9]+", "9", re.sub("[a-z]+", "a", name_key(merchant)))
