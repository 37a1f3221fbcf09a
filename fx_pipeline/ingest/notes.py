"""Notes are free text, so a card number may be typed into one."""

import pyarrow as pa
import pyarrow.compute as pc

from fx_pipeline.domain.batches import mapped
from fx_pipeline.domain.columns import as_text, whole, with_column
from fx_pipeline.domain.inputs import Parsed
from fx_pipeline.domain.privacy import MAY_BE_PRIVATE, PRIVATE, masked
from fx_pipeline.domain.schemas import TEXTS


def with_masked_notes(parsed: Parsed) -> Parsed:
    """A statement's version was taken before this, so masking makes no other statement of it."""
    notes = parsed.corpus["notes"]
    if not any(map(PRIVATE.search, pc.unique(pc.list_flatten(notes)).to_pylist())):
        return Parsed(parsed.corpus, mapped(_masked_lines, parsed.batches))
    references = {each for lines in parsed.batches for each in lines["transaction"].to_pylist()}
    notes = [own and [masked(note, references) for note in own] for own in notes.to_pylist()]
    corpus = with_column(parsed.corpus, "notes", pa.array(notes, TEXTS))
    return Parsed(corpus, mapped(_masked_lines, parsed.batches))


def _masked_lines(lines: pa.Table) -> pa.Table:
    if lines["note"].null_count == len(lines):
        return lines
    is_suspect = whole(pc.match_substring_regex(as_text(lines["note"]), MAY_BE_PRIVATE).fill_null(False))
    if not is_suspect.true_count:
        return lines
    suspects = lines.select(["transaction", "note", "source_text"]).filter(is_suspect)
    notes, rows = [], []
    for reference, note, row in zip(*(as_text(each).to_pylist() for each in suspects.columns), strict=True):
        notes.append(masked(note, [reference]))
        # The rest of the row is left alone: its figures, side by side, can look like a card number.
        for found in PRIVATE.finditer(note):
            row = row.replace(found[0], masked(found[0], [reference]))
        rows.append(row)
    for name, texts in {"note": notes, "source_text": rows}.items():
        column = pc.replace_with_mask(whole(as_text(lines[name])), is_suspect, pa.array(texts, pa.string()))
        lines = with_column(lines, name, column)
    return lines
