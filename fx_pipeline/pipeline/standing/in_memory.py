"""What stands among files that have no history: they all arrive together, as in a new store."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from fx_pipeline.domain.batches import Batches, chained
from fx_pipeline.domain.columns import concatenated
from fx_pipeline.domain.errors import Refusal
from fx_pipeline.domain.inputs import Parsed
from fx_pipeline.domain.schemas import CORPUS
from fx_pipeline.pipeline.catalog.items import Item, Step
from fx_pipeline.pipeline.scan import with_questions
from fx_pipeline.pipeline.standing.counting import count_once
from fx_pipeline.pipeline.standing.editing import edited
from fx_pipeline.pipeline.standing.entries import Entry, entries_of
from fx_pipeline.pipeline.standing.parsed_statements import corpus_on, lines_on
from fx_pipeline.pipeline.standing.versions import Versions


@dataclass(frozen=True)
class Standing:
    corpus: pa.Table
    lines: Batches
    refusals: list[Refusal]
    notices: list[str]


@dataclass(frozen=True)
class _Parts:
    parts: Sequence[Parsed]

    def pieces(
        self, entries: Sequence[Entry], table: str, columns: Sequence[str] | None
    ) -> list[tuple[Batches, list[str]]]:
        versions = defaultdict(list)
        for entry in entries:
            versions[int(entry.shard)].append(entry.statement_version)
        own = ((self.parts[place], wanted) for place, wanted in sorted(versions.items()))
        return [([part.corpus] if table == "corpus" else part.batches, wanted) for part, wanted in own]


def standing_of(parts: Sequence[Parsed]) -> Standing:
    by_file, shelf = defaultdict(list), _Parts(parts)
    for entry in (each for place, part in enumerate(parts) for each in entries_of(part.corpus, str(place))):
        by_file[entry.source_file].append(entry)
    parsing: dict[str, object] = {}
    items = [Item(name, own[0].source_sha256, None, 0, parsing) for name, own in by_file.items()]
    versions = Versions([Step("", items)], lambda item: by_file[item.path], lambda pairs: ())
    causes = ((name, versions.rival_cause(entry)) for name, own in by_file.items() for entry in own)
    count = count_once(current := versions.current(), shelf)

    plain = [each.entry for each in current if each.id not in count.edits]
    changed = [each.entry for each in current if each.id in count.edits and each.id not in count.emptied]
    kept = [Parsed(with_questions(corpus_on(shelf, plain), count.questions), lines_on(shelf, plain))]
    if changed:
        corpus = with_questions(corpus_on(shelf, changed), count.questions)
        kept.append(edited(corpus, lines_on(shelf, changed), count.edits))
    return Standing(
        concatenated([each.corpus for each in kept], CORPUS),
        chained([each.batches for each in kept]),
        [Refusal(name, None, cause) for name, cause in causes if cause],
        list(count.emptied.values()),
    )
