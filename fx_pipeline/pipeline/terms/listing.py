"""Each distinct clause in some files, with its reading and the merchants it governs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.compute as pc

from fx_pipeline.contracts.confirmations import short_id
from fx_pipeline.contracts.governing import own_provisions
from fx_pipeline.contracts.reading.reconciler import is_absent
from fx_pipeline.contracts.settling import Settler, Use, with_optional_terms
from fx_pipeline.domain.agreement import Line
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.progress import Progress
from fx_pipeline.domain.reading import Reading
from fx_pipeline.domain.settings import Settings
from fx_pipeline.ingest.statements import is_contract
from fx_pipeline.pipeline.inbox import read_source
from fx_pipeline.pipeline.loading import Inputs, Loaded, load
from fx_pipeline.store.tables import PeriodTables


@dataclass
class ReadClause:
    provision: Provision
    reading: Reading
    merchants: list[str] = field(default_factory=list)
    unaccounted: list[Line] = field(default_factory=list)
    """These and the `differences` from a confirmed agreement are given while it is provisional."""
    differences: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return short_id(self.provision)


def find_uses(paths: Sequence[Path], settings: Settings, progress: Progress) -> tuple[list[Use], Loaded]:
    """Paths are statements, inboxes or contracts. A contract's name or folder gives its merchant."""
    contracts = [path for path in paths if _is_contract(path)]
    inputs = Inputs(
        [path for path in paths if path not in contracts], named_contracts=contracts, may_lack_statements=True
    )
    loaded = load(inputs, settings, progress)
    headers = loaded.corpus.select(["merchant", "schedule"]).to_pylist()
    uses = [
        (header["merchant"], each)
        for header in headers
        if header["schedule"] is not None
        for each in own_provisions(header["schedule"])
    ]
    named = [header["merchant"] for header in headers if header["schedule"] is None]
    for merchant in dict.fromkeys([*named, *loaded.contracts.merchants()]):
        provisions = with_optional_terms(list(loaded.contracts.provisions(merchant)))
        # The time before a contract starts is no clause, unless there is nothing else to show.
        worded = {each.text.clause for each in provisions if each.agreement or each.source_file}
        uses += [
            (merchant, each)
            for each in provisions
            if each.agreement or each.source_file or each.text.clause not in worded
        ]
    return list(dict.fromkeys(uses)), loaded


def read_clauses(uses: Sequence[Use], settler: Settler) -> list[ReadClause]:
    """Agreements that differ elsewhere share a clause, as long as they give it the same reading."""
    found: dict[tuple[Provision, Reading], ReadClause] = {}
    for (merchant, _), settled in settler.settle(uses).items():
        for provision, reading in (pair for pair in settled if not is_absent(pair[1])):
            key = provision._replace(agreement=None), reading
            if key not in found:
                found[key] = ReadClause(provision, reading)
                if reading.template and (agreement := provision.agreement):
                    found[key].unaccounted += settler.unaccounted(
                        agreement, settler.answered(merchant, provision)
                    )
                    found[key].differences += settler.differences(agreement)
            found[key].merchants.append(merchant)
    for clause in found.values():
        clause.merchants = sorted(set(clause.merchants))
    return sorted(found.values(), key=lambda each: (each.provision.text.clause, each.merchants))


def stored_merchants(provision: Provision, tables: PeriodTables) -> set[str]:
    """The merchants whose stored results rest on this wording."""
    merchants: set[str] = set()
    for period in tables.periods("readings"):
        readings = tables.read("readings", period, ["merchant", "clause", "sentences"])
        is_same = pc.equal(pc.binary_join(readings["sentences"], "\n"), "\n".join(provision.text.sentences))
        rows = readings.filter(pc.and_(is_same, pc.equal(readings["clause"], provision.text.clause)))
        merchants.update(rows["merchant"].to_pylist())
    return merchants


def _is_contract(path: Path) -> bool:
    if path.is_dir():
        # An inbox may itself be called that, or lie in a folder that is.
        is_inbox = any(each.name.lower() == "contracts" and each.is_dir() for each in path.iterdir())
        return not is_inbox and "contracts" in (
            path.resolve().name.lower(),
            path.resolve().parent.name.lower(),
        )
    try:
        return is_contract(read_source(path, path.name))
    except BadInput:
        return False
