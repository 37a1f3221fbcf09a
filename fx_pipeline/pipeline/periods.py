"""One period's inputs from the catalog, and its results into the store."""

import json
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial

import polars as pl
import pyarrow as pa

from fx_pipeline.analysis.drift_status import with_drifts
from fx_pipeline.contracts.confirmations import Confirmations
from fx_pipeline.contracts.library import Contracts
from fx_pipeline.domain.batches import in_parallel, rebatched
from fx_pipeline.domain.columns import BATCH_LINES, concatenated
from fx_pipeline.domain.inputs import Reference
from fx_pipeline.domain.schemas import CORPUS, FINDING_COUNTS, IMPACTS, LABELS, LINES, STATEMENT_COLUMNS
from fx_pipeline.domain.spill import Spill
from fx_pipeline.pipeline.catalog.snapshot import Snapshot
from fx_pipeline.pipeline.changes import Changes
from fx_pipeline.pipeline.history import known_drifts
from fx_pipeline.pipeline.judging import Judged
from fx_pipeline.pipeline.loading import Loaded
from fx_pipeline.pipeline.planner import nearby_rates_digest, reference_digest
from fx_pipeline.pipeline.precedents import Precedents
from fx_pipeline.pipeline.scan import with_questions
from fx_pipeline.pipeline.versions import engine_name
from fx_pipeline.store.earlier import Earlier
from fx_pipeline.store.references import indexing
from fx_pipeline.store.state import StateFolder
from fx_pipeline.store.tables import PeriodTables, Stamp


@dataclass
class Period:
    day: date
    snapshot: Snapshot
    tables: PeriodTables
    written: dict[str, pa.Table] = field(default_factory=dict)
    """The tables that have a row for each statement or so, and not for each line."""

    @cached_property
    def judged(self) -> Judged:
        manifest, snapshot = self.snapshot.manifest(self.day), self.snapshot
        corpus = with_questions(
            concatenated(snapshot.rows(self.day, "corpus"), CORPUS), manifest["questions"]
        )
        needs_inbox = corpus["schedule"].null_count
        rows = partial(snapshot.rows, self.day, "lines")
        lines = rebatched(rows(), LINES, rows(["statement_version"]))
        loaded = Loaded(
            corpus,
            # Decoded once, since the search for causes goes over them three more times.
            Spill(in_parallel(lines.__getitem__, range(len(lines)))),
            snapshot.contracts if needs_inbox else Contracts([]),
            snapshot.reference if needs_inbox else Reference(),
        )
        state, entries = StateFolder(snapshot.settings.store), manifest["confirmations"]
        words = Confirmations.of(
            each if "text_id" in each else state.get(each["name"]) or {} for each in entries
        )
        precedents = Precedents.of(manifest["precedents"])
        return Judged(loaded, snapshot.settings, confirmations=words, precedents=precedents)

    @cached_property
    def input_stamp(self) -> Stamp:
        return Stamp(self.snapshot.fingerprint(self.day), engine=engine_name())

    @cached_property
    def stamp(self) -> Stamp:
        """Known only once the lines are judged, since it names the rates and days that were used."""
        used = reference_digest(self.judged.rates, self.judged.calendar_days)
        return replace(self.input_stamp, reference=used, is_provisional=self.judged.awaits_model)

    def write_findings(self) -> None:
        """With all that they were made from."""
        judged, earlier = self.judged, Earlier(self.tables, self.day)
        earlier.set_aside()
        earlier.keep_leaving(judged.loaded.corpus["statement_version"].to_pylist())
        self.write("corpus", judged.loaded.corpus, self.input_stamp)
        self.write("readings", judged.readings, self.input_stamp)
        with (
            self.tables.writing("findings", self.day, self.input_stamp) as findings,
            self.tables.writing("lines", self.day, self.input_stamp) as lines,
            indexing(self.tables, self.day, self.input_stamp) as index,
        ):
            for batch, found in judged.batches():
                lines.write(batch)
                findings.write(found)
                index(found)
            findings.stamp = self.stamp
            for name in ("rates", "calendar_days", "costs"):
                self.write(name, getattr(judged, name))

    def write_results(self) -> list[str]:
        """Gives what changed for the statements that the period held before."""
        counts, earlier = self._write_impacts(), Earlier(self.tables, self.day)
        self.write("daily_markups", self.judged.daily_markups)
        # Drifts stay as last found until the history is folded again.
        self.write("statements", with_drifts(self.judged.before_drifts, known_drifts(self.tables, self.day)))
        changes = Changes(earlier.read, self.written.__getitem__, self.snapshot.index)
        earlier.keep_remade(changes.remade())
        told = list(changes.sentences())
        earlier.clear()
        self.write("finding_counts", counts)
        nearby = nearby_rates_digest(self.day, counts, self.judged.rates, self.judged.loaded.reference)
        self.write("causes", self.judged.causes, replace(self.stamp, reference=nearby))
        return told

    def write_labels(self) -> None:
        labels = self.snapshot.manifest(self.day)["labels"]
        rows = [
            header | found | {"label": json.dumps(found["label"])}
            for header in self.judged.loaded.corpus.select(STATEMENT_COLUMNS).to_pylist()
            if (found := labels.get(header["statement_version"]))
        ]
        self.write("labels", pa.Table.from_pylist(rows, LABELS), self.input_stamp)

    def write(self, name: str, table: pa.Table, stamp: Stamp | None = None) -> None:
        self.tables.write(name, self.day, stamp or self.stamp, table)
        self.written[name] = table

    def _write_impacts(self) -> pa.Table:
        """Gives the count of each statement's lines by finding."""
        keys, counts = ["statement_version", "finding"], Counter[tuple[str, str]]()
        with self.tables.writing("impacts", self.day, self.stamp) as writer:
            for findings in self.tables.batches("findings", self.day, BATCH_LINES, IMPACTS.names):
                writer.write(findings)
                groups = pl.DataFrame(findings.select(keys)).group_by(keys).len()
                counts.update({(version, finding): lines for version, finding, lines in groups.rows()})
        headers = self.judged.loaded.corpus.select(STATEMENT_COLUMNS).to_pylist()
        named = {header["statement_version"]: header for header in headers}
        rows = [named[key[0]] | {"finding": key[1], "lines": lines} for key, lines in sorted(counts.items())]
        return pa.Table.from_pylist(rows, FINDING_COUNTS)
