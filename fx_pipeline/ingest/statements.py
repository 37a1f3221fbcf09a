"""Sends each file of statements to its reader. A damaged file never stops its neighbours."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from fx_pipeline.domain.errors import BadInput, Refusal
from fx_pipeline.domain.inputs import Parsed, Source
from fx_pipeline.domain.settings import Settings
from fx_pipeline.ingest.decoding import decode
from fx_pipeline.ingest.text.sections import HEADER, LINES
from fx_pipeline.ingest.text.statement import TextStatement, read_statement
from fx_pipeline.ingest.text.tables import Tables

TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")
_TEXT_LINES_AT_ONCE = 20_000
_TEXT_HEADING = re.compile(f"{HEADER}|{LINES}".replace(" ", r"\s+").encode(), re.IGNORECASE)
_LEAST_SEPARATORS = 3
_OPENING_BYTES = 8192


def read_statements(sources: Iterable[Source], settings: Settings) -> Iterator[Parsed | Refusal]:
    """No Parsed holds one statement version twice, so a version is enough to tell its lines."""
    # First copies go in one table, second copies in the next, and so on.
    copies, waiting, waiting_lines = Counter[str](), defaultdict[int, Tables](Tables), 0
    for source in sources:
        try:
            read = _read(source, settings)
        except BadInput as damage:
            yield Refusal(source.name, damage.row, damage.cause)
            continue
        if isinstance(read, Parsed):
            yield read
            continue
        copies[version := read.header["statement_version"]] += 1
        waiting[copies[version]].add(read)
        waiting_lines += len(read.lines)
        if waiting_lines >= _TEXT_LINES_AT_ONCE:
            yield from map(Tables.parsed, waiting.values())
            copies, waiting, waiting_lines = Counter(), defaultdict(Tables), 0
    yield from map(Tables.parsed, waiting.values())


def printed_text(source: Source) -> str:
    if _ending(source) != ".pdf":
        return decode(source.content)
    # Readers are imported when a file needs them, which keeps a small check quick.
    from fx_pipeline.ingest.documents.pdf import statement_text

    return statement_text(source)


def is_contract(source: Source) -> bool:
    """For a loose file that may be either: a document without a statement's headings."""
    if _ending(source) not in (".txt", ".pdf"):
        return _ending(source) in (".md", ".docx", ".toml")
    try:
        return not _TEXT_HEADING.search(printed_text(source).encode())
    except BadInput:
        return True


def is_table(source: Source) -> bool:
    ending = _ending(source)
    return ending in TABLE_ENDINGS or (ending != ".pdf" and _is_delimited(source.head(_OPENING_BYTES)))


def _read(source: Source, settings: Settings) -> TextStatement | Parsed:
    if is_table(source):
        from fx_pipeline.ingest.lines.reader import read_line_file

        return read_line_file(source, settings)
    return read_statement(source, printed_text(source), is_paged=_ending(source) == ".pdf")


def _is_delimited(opening: bytes) -> bool:
    """Excel saves Unicode text as .txt. Without its zero bytes, UTF-16 shows its separators too."""
    opening = opening.replace(b"\0", b"")
    counts = ([line.count(separator) for line in opening.splitlines()] for separator in b",;\t|")
    return not _TEXT_HEADING.search(opening) and any(
        _LEAST_SEPARATORS <= above == below for each in counts for above, below in pairwise(each)
    )


def _ending(source: Source) -> str:
    _, point, ending = source.name.rpartition("/")[2][1:].rpartition(".")
    return point + ending.lower() if point and ending else ""
