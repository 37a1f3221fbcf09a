"""What each period is made from. A manifest changes only when something that touches its period does."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cache

from fx_pipeline.contracts.confirmations import WHOLE, Confirmations, ids_of
from fx_pipeline.contracts.governing import within
from fx_pipeline.contracts.reading.accounting import passed_over
from fx_pipeline.contracts.settling import with_optional_terms
from fx_pipeline.domain.agreement import Agreement
from fx_pipeline.domain.columns import digest
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.state import Record
from fx_pipeline.pipeline.catalog.index import Manifest
from fx_pipeline.pipeline.catalog.items import Item
from fx_pipeline.pipeline.catalog.ledger import Ledger
from fx_pipeline.pipeline.precedents import Precedents
from fx_pipeline.pipeline.scan import key_of
from fx_pipeline.pipeline.standing.entries import Entry
from fx_pipeline.pipeline.standing.versions import Versions
from fx_pipeline.pipeline.supporting import Supporting

EMPTY: Manifest = {
    "statements": [],
    "provisions": [],
    "confirmations": [],
    "questions": {},
    "labels": {},
    "precedents": {},
}


def manifests(
    current: Sequence[Entry],
    provisions_of: Callable[[str], Sequence[Provision]],
    confirmations: Confirmations,
    questions: Mapping[str, list[str]],
    labels: Mapping[str, Record],
    precedents: Precedents,
) -> dict[str, Manifest]:
    by_period = defaultdict(list)
    for entry in sorted(current, key=lambda each: each.key):
        by_period[entry.period_end].append(entry)

    @cache
    def named(provision: Provision) -> str:
        """An agreement that is all accounted for gives nothing that its provisions do not."""
        whole = provision.agreement if provision.agreement and passed_over(provision.agreement) else None
        return digest(
            [repr(provision._replace(agreement=whole, answered=frozenset())), sorted(provision.answered)]
        )

    @cache
    def on_whole(agreement: Agreement) -> list[Record]:
        confirmed = confirmations.on_whole(agreement)
        return list(filter(None, [confirmed.entry if confirmed else confirmations.nearest(agreement)]))

    def manifest(entries: list[Entry]) -> Manifest:
        provisions = []
        words: dict[str, Record] = {}
        for entry in entries:
            texts, found = entry.texts, []
            if texts is None:
                first, last = map(date.fromisoformat, entry.span or ())
                own = within(provisions_of(entry.merchant), (first, last))
                provisions.append(digest([named(each) for each in own]))
                texts = ids_of(with_optional_terms(own)) if confirmations.standing else []
                for whole in {each.agreement for each in own if each.agreement and confirmations.standing}:
                    found += on_whole(whole)
                    # A word on the wording of other days accounts for its sentences too.
                    beside = whole.provisions if passed_over(whole) else ()
                    texts += ids_of(each._replace(agreement=whole) for each in beside)
            for word in (*found, *confirmations.under(texts, entry.merchant)):
                # An agreement's entry holds all its sentences, which every period would repeat.
                words[word["name"]] = {"name": word["name"]} if word["clause"] == WHOLE else word
        versions = [entry.statement_version for entry in entries]
        return {
            "statements": [[entry.shard, entry.statement_version] for entry in entries],
            "provisions": provisions,
            "confirmations": [words[name] for name in sorted(words)],
            "questions": {version: questions[version] for version in versions if version in questions},
            "labels": {version: labels[version] for version in versions if version in labels},
            "precedents": precedents.record({entry.merchant for entry in entries}, versions),
        }

    return {period: manifest(entries) for period, entries in sorted(by_period.items())}


def unmatched_labels(files: Sequence[tuple[Item, Supporting]], versions: Versions) -> list[str]:
    return [
        f"The label {file.name} matches no statement, and is not scored."
        for _, file in files
        if file.content and not file.is_archived and key_of(file.content) not in versions.histories
    ]


def labels_by_version(
    files: Sequence[tuple[Item, Supporting]], versions: Versions, ledger: Ledger
) -> dict[str, Record]:
    """A label speaks of the version that stood when it arrived, so a restatement sets it aside.

    One that leaves the inbox stays only with a statement that has left too.
    """
    live = {item.sha256 for item in ledger.live.values()}
    labels = {}
    for item, file in sorted(files, key=lambda pair: pair[0].step):
        history = versions.histories.get(key_of(file.content)) if file.content else None
        if history and history.versions:
            version = history.as_of(item.step)
            if not (file.is_archived and version.item.sha256 in live):
                labels[version.id] = {
                    "label": file.content,
                    "source_file": file.name,
                    "source_sha256": file.sha256,
                }
    return labels
