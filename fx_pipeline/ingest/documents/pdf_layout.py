"""One PDF page as rows of words, and whether any of it is a scan."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from pdfplumber.page import Page
from pdfplumber.utils.clustering import cluster_objects
from pdfplumber.utils.text import extract_words

from fx_pipeline.ingest.documents.ocr import Word

_WORD_GAP = 0.15
"""Of the type size. A space is about a quarter of it."""
_STAMP_SIZE = 40
_MARGIN = 0.13
_SMALLEST_SCAN = 0.04
"""Of the page's area. Logos and signatures are smaller."""
_WORDS_ON_A_BACKGROUND = 40
_OUTLINED_LETTERS = 200
_GUTTER_ROWS = 8


@dataclass(frozen=True)
class Line:
    words: list[Word]
    size: float = 0
    is_bold: bool = False
    is_ocr: bool = False
    cells: tuple[str, ...] = ()

    @property
    def top(self) -> float:
        return min(word.top for word in self.words)

    @property
    def bottom(self) -> float:
        return max(word.bottom for word in self.words)


def _is_stamp(char: dict[str, Any]) -> bool:
    across, up = char["matrix"][:2]
    return bool(abs(up) > 0.1 * abs(across) or char["size"] >= _STAMP_SIZE)


def stamp_of(page: Page) -> str:
    """Slanted or huge text, such as a watermark."""
    return "".join(char["text"] for char in page.chars if _is_stamp(char)).strip()


def lines_of(page: Page) -> list[Line]:
    # Some programs make bold type by printing each letter twice.
    chars = {
        (each["text"], round(each["x0"]), round(each["top"])): each
        for each in page.chars
        if not _is_stamp(each)
    }
    found = extract_words(list(chars.values()), x_tolerance_ratio=_WORD_GAP, return_chars=True)
    lines = []
    for row in cluster_objects(found, "bottom", 3):
        words = [Word(each["text"], each["x0"], each["top"], each["x1"], each["bottom"]) for each in row]
        letters = [char for each in row for char in each["chars"]]
        is_bold = all("bold" in str(char["fontname"]).lower() for char in letters)
        lines.append(
            Line(sorted(words, key=lambda word: word.left), median(char["size"] for char in letters), is_bold)
        )
    return lines


def with_tables(page: Page, lines: list[Line]) -> list[Line]:
    """Each row of a ruled table becomes one line, so that wrapped cells do not run into each other."""
    for table in page.find_tables() if page.lines or page.rects else ():
        for row in table.rows:
            inside = [line for line in lines if row.bbox[1] <= (line.top + line.bottom) / 2 < row.bbox[3]]
            words = [word for line in inside for word in line.words]
            cells = [[word for word in words if cell[0] <= word.left < cell[2]] for cell in row.cells if cell]
            texts = tuple(" ".join(word.text for word in cell) for cell in cells if cell)
            if len(texts) > 1 and sum(map(len, cells)) == len(words):
                joined = Line([word for cell in cells for word in cell], inside[0].size, cells=texts)
                lines = [
                    joined if line is inside[0] else line
                    for line in lines
                    if line is inside[0] or line not in inside
                ]
    return lines


def in_column_order(lines: list[Line], width: float) -> list[Line]:
    """Where a page is set in two columns, the left one and then the right."""
    middle = width / 2

    def halves(line: Line) -> tuple[list[Word], list[Word]]:
        return [each for each in line.words if each.right < middle - 3], [
            each for each in line.words if each.left > middle + 3
        ]

    ordered: list[Line] = []
    run: list[Line] = []
    for line in [*lines, None]:
        if line and not line.cells and sum(map(len, halves(line))) == len(line.words):
            run.append(line)
            continue
        sides = [
            [Line(own, each.size, each.is_bold) for each in run if (own := halves(each)[side])]
            for side in (0, 1)
        ]
        is_prose = all(sum(len(each.words) > 4 for each in side) >= _GUTTER_ROWS / 2 for side in sides)
        ordered += [*sides[0], *sides[1]] if is_prose and len(run) >= _GUTTER_ROWS else run
        ordered += [line] if line else []
        run = []
    return ordered


def has_struck_words(page: Page, lines: Sequence[Line]) -> bool:
    strokes = [each for each in (*page.lines, *page.rects) if each["height"] < 2]
    return any(
        stroke["x0"] <= word.left + 1 and word.right - 1 <= stroke["x1"]
        for stroke in strokes
        for line in lines
        if not line.cells and 0.3 < (stroke["top"] - line.top) / (line.bottom - line.top or 1) < 0.65
        for word in line.words
    )


def large_pictures(page: Page) -> list[dict[str, Any]]:
    """Pictures in the body of the page that could hold wording."""
    return [
        each
        for each in page.images
        if each["bottom"] > _MARGIN * page.height
        and each["top"] < (1 - _MARGIN) * page.height
        and (
            each["width"] * each["height"] >= _SMALLEST_SCAN * page.width * page.height
            or each["width"] >= page.width / 2
        )
    ]


def needs_ocr(page: Page, lines: Sequence[Line], seen: Counter[Any]) -> bool:
    """Whether the page shows wording that its text lacks. `seen` counts the pictures of earlier pages."""
    body = [word for line in lines for word in line.words if _MARGIN < word.top / page.height < 1 - _MARGIN]
    if any(
        "(cid:" in word.text or "\ufffd" in word.text for word in body if len(word.text) > len("(cid:127)")
    ):
        return True
    is_scan = len(page.curves) > _OUTLINED_LETTERS and len(body) < _WORDS_ON_A_BACKGROUND
    for picture in large_pictures(page):
        over = sum(
            picture["x0"] <= word.left <= picture["x1"] and picture["top"] <= word.top <= picture["bottom"]
            for word in body
        )
        # Letterhead lies under the text, and under that of other pages.
        is_scan |= over < (1 if seen[picture["stream"].objid] else _WORDS_ON_A_BACKGROUND)
        seen[picture["stream"].objid] += 1
    return is_scan or len(stamp_of(page)) > sum(len(word.text) for word in body) + 100
