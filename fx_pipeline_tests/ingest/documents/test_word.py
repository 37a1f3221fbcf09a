import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.documents.word import read_word
from fx_pipeline_tests.contract_papers import (
    HEADINGS,
    SENTENCES,
    amendment,
    in_force,
    needs_tesseract,
    pdf,
    picture,
    wording,
)

TERMS = list(zip(HEADINGS, map(" ".join, SENTENCES.values()), strict=True))


def xml(tag, inner="", attributes=""):
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inner}</w:{tag}>")


def saved(word):
    out = io.BytesIO()
    word.save(out)
    return out.getvalue()


def numbered_agreement(terms=TERMS):
    """Word numbers it: the FX terms are 12.1 to 12.4, on page 2."""
    word = docx.Document()
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="decimal"/>'
        f'<w:pStyle w:val="Heading{at + 1}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (start, text) in enumerate([(11, "%1."), (1, "%1.%2")])
    )
    numbering = word.part.numbering_part.element
    numbering.insert(0, xml("abstractNum", levels, 'w:abstractNumId="90"'))
    numbering.append(xml("num", '<w:abstractNumId w:val="90"/>', 'w:numId="90"'))
    for style in ("Heading 1", "Heading 2"):
        word.styles[style].element.pPr.append(xml("numPr", '<w:numId w:val="90"/>'))
    word.add_paragraph("Merchant Agreement", "Title")
    word.add_table(1, 2).rows[0].cells[0].text = "Effective date"
    word.tables[0].rows[0].cells[1].text = "1 January 2026"
    word.add_heading("Fees", 1)
    word.add_heading("Service charge", 2)
    word.add_paragraph("The service charge is 1.4% of each Transaction.")
    word.add_page_break()
    word.add_heading("Currency conversion", 1)
    for heading, text in terms:
        word.add_heading(heading, 2)
        word.add_paragraph(text)
    return word


def test_an_amendment_finds_a_clause_by_its_automatic_number():
    new = "The markup is 150 basis points."
    files = {
        "M-1/a.docx": saved(numbered_agreement()),
        "M-1/b.txt": amendment(f"Clause 12.3 is replaced by: {new}"),
    }
    before = in_force(files, "2026-01-01")
    assert wording(before) == SENTENCES
    assert before["C.3"].source_page == 2
    assert wording(in_force(files)) == SENTENCES | {"C.3": (new,)}
    assert in_force(files, "2025-12-31")["C.3"].question


@pytest.mark.parametrize("columns", [2, 3])
def test_terms_in_a_table(columns):
    word = docx.Document()
    word.add_heading("Annex B: Foreign exchange", 1)
    for n, (row, pair) in enumerate(zip(word.add_table(4, columns).rows, TERMS, strict=True), 1):
        for cell, text in zip(row.cells, (f"B.{n}", *pair)[-columns:], strict=True):
            cell.text = text
    assert wording(in_force({"M-1.docx": saved(word)})) == SENTENCES


def test_tracked_changes_or_a_header_make_a_draft():
    tracked, headed = numbered_agreement(), numbered_agreement()
    tracked.paragraphs[-1]._p.append(xml("ins", "<w:r><w:t> Or not.</w:t></w:r>", 'w:id="1" w:author="A"'))
    headed.sections[0].header.paragraphs[0].text = "Draft 3"
    for word in (tracked, headed):
        assert "only a draft" in in_force({"M-1.docx": saved(word)})["C.3"].question


def test_hidden_text_is_left_out_and_struck_text_is_a_question():
    word = numbered_agreement()
    run = word.paragraphs[-1].add_run(" Refunds are truncated.")
    run.font.hidden = True
    assert wording(in_force({"M-1.docx": saved(word)})) == SENTENCES
    run.font.hidden, run.font.strike = False, True
    assert "struck-out" in in_force({"M-1.docx": saved(word)})["C.4"].question


@needs_tesseract
def test_a_pasted_scan_is_read_by_ocr():
    word, scan = numbered_agreement(TERMS[:2] + TERMS[3:]), io.BytesIO()
    picture(pdf(list(SENTENCES["C.3"]))).crop((0, 150, 1700, 400)).save(scan, "PNG")
    word.add_heading("Markup", 2)
    word.add_picture(scan, width=Inches(6))
    found = in_force({"M-1.docx": saved(word)})
    assert wording(found) == SENTENCES
    assert [clause for clause, each in found.items() if each.is_ocr] == ["C.3"]


@pytest.mark.parametrize("length", [0, 4, 20_000])
def test_a_cut_file_is_refused(length):
    with pytest.raises(BadInput, match="damaged"):
        read_word(saved(numbered_agreement())[:length])
