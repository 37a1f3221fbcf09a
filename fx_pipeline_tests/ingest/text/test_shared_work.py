import hashlib
import random
import re
from decimal import Decimal

import pytest

import fx_pipeline
from fx_pipeline.domain.errors import BadInput
from fx_pipeline.domain.inputs import Source
from fx_pipeline.ingest.text import values
from fx_pipeline.ingest.text.statement import read_statement
from fx_pipeline_tests.building import line, statement

CLEAN = statement([line("T-1"), line("T-2", markup="210")])


def test_statements_read_together_give_what_each_gives_alone(tmp_path):
    texts = [
        CLEAN,
        "A title\n\n" + CLEAN,
        CLEAN.replace("200 basis", "210 basis"),
        CLEAN.replace("END OF", "EXTRA TERMS\nEND OF"),
        "\n" + CLEAN.replace("END OF", "EXTRA TERMS\nEND OF"),
        CLEAN.replace("The markup is", "The markup is usually"),
        CLEAN,
    ]
    paths = [tmp_path / f"{at}.txt" for at in range(len(texts))]
    for at, text in enumerate(texts):
        paths[at].write_text(re.sub(r"\(merchant ", f"(merchant {at}", text))
    together = list(fx_pipeline.check(tmp_path))
    assert together == [each for path in paths for each in fx_pipeline.check(path)]
    assert len({str((each["exception_lines"], each["questions"])) for each in together}) == 5


def test_a_shared_section_is_refused_at_its_own_row_in_each_file():
    damaged = CLEAN.replace("decimal places", "decimals", 1)
    row = damaged[: damaged.index("decimals")].count("\n") + 1
    for blank_rows in (0, 3, 0):
        with pytest.raises(BadInput) as refusal:
            read_statement(Source("s.txt", b""), "\n" * blank_rows + damaged)
        assert refusal.value.row == row + blank_rows


def test_a_plain_number_reads_as_it_does_the_long_way(monkeypatch):
    dice = random.Random(1)
    texts = ["".join(dice.choices("0001239..-+,", k=dice.randint(1, 7))) for _ in range(5000)]

    def read(text):
        try:
            return Decimal(values.parse_number(text, "amount", 3, 2))
        except ValueError as error:
            return str(error)

    plainly = list(map(read, texts))
    monkeypatch.setattr(values, "_plain_number", lambda *_: re.compile("(?!)"))
    assert list(map(read, texts)) == plainly
    assert sum(isinstance(each, Decimal) for each in plainly) > 500


def test_a_version_is_the_digest_that_stores_hold():
    rows = [" ".join(row.split()) for row in CLEAN[CLEAN.index("STATEMENT HEADER") :].splitlines() if row]
    version = read_statement(Source("s.txt", b""), CLEAN).header["statement_version"]
    assert version == hashlib.sha256("\n".join(rows).encode()).hexdigest()[:32]
