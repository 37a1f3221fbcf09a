"""Contracts are read in pure Python, so only another process can read them while tables are being parsed."""

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from fx_pipeline.domain.errors import Refusal
from fx_pipeline.domain.inputs import Provision
from fx_pipeline.domain.reading import Abstention, Candidate, ClauseText
from fx_pipeline.pipeline.supporting import Supporting, contracts_of
from fx_pipeline.reading.grammar.reader import read_clause

ReadFiles = Callable[[], tuple[list[Supporting], list[Refusal]]]


@dataclass
class HeadStart:
    """Every contract file, and the wording and clauses of as many merchants as there was time for."""

    files: list[Supporting]
    refusals: list[Refusal]
    provisions: dict[str, tuple[Provision, ...]] = field(default_factory=dict)
    clauses: dict[ClauseText, Candidate | Abstention] = field(default_factory=dict)


@contextmanager
def head_start(read_files: ReadFiles) -> Iterator[Callable[[], HeadStart]]:
    """Yields the call that ends it and collects the work. It forks, so no other thread may be running."""
    forking = multiprocessing.get_context("fork")
    ours, theirs = forking.Pipe()

    def work() -> None:
        ours.close()
        # Whatever goes wrong here goes wrong again in the parent, which reports it.
        with suppress(BaseException):
            theirs.send(_worked_out(read_files, theirs.poll))
            theirs.recv()

    def collected() -> HeadStart:
        try:
            ours.send("stop")
            found: HeadStart = ours.recv()
        except (EOFError, OSError):
            return HeadStart(*read_files())
        return found

    child = forking.Process(target=work, daemon=True)
    child.start()
    theirs.close()
    try:
        yield collected
    finally:
        child.kill()
        child.join()


def _worked_out(read_files: ReadFiles, must_stop: Callable[[], bool]) -> HeadStart:
    start = HeadStart(*read_files())
    contracts = contracts_of(start.files)
    for merchant in contracts.merchants():
        if must_stop():
            break
        start.provisions[merchant] = contracts.provisions(merchant)
        for each in start.provisions[merchant]:
            if not (each.stated or each.question or each.text in start.clauses):
                start.clauses[each.text] = read_clause(each.text)
    return start
