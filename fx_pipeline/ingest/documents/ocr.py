"""Reads a picture of a page with Tesseract, where the `ocr` extra and the program are installed."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from fx_pipeline.ingest.documents.model import Document

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PICTURES = 200
_TIMEOUT_SECONDS = 120
_LEAST_CONFIDENCE = 60
_AS_ONE_BLOCK = "--psm 6"
"""Left to find columns itself, Tesseract parts clause numbers from their text."""


class Word(NamedTuple):
    text: str
    left: float
    top: float
    right: float
    bottom: float


def read_picture(picture: "Image", where: str, document: Document) -> list[list[Word]]:
    """Its rows of words, placed in pixels. What cannot be read becomes one of the document's doubts."""
    try:
        import pytesseract

        found = pytesseract.image_to_data(
            picture.convert("L"),
            config=_AS_ONE_BLOCK,
            output_type=pytesseract.Output.DICT,
            timeout=_TIMEOUT_SECONDS,
        )
    except (ImportError, OSError, RuntimeError):
        # The program is missing, lacks its English data or ran out of time: another run may do better.
        document.lacks_ocr = True
        document.doubts.append(
            f"has a scan {where} and OCR did not run. Install Tesseract and fx-pipeline[ocr], or say: what"
            " does it state?"
        )
        return []
    rows = defaultdict(list)
    confidences = []
    for at, text in enumerate(found["text"]):
        if text := str(text).strip():
            left, top = found["left"][at], found["top"][at]
            word = Word(text, left, top, left + found["width"][at], top + found["height"][at])
            rows[found["block_num"][at], found["par_num"][at], found["line_num"][at]].append(word)
            confidences.append(float(found["conf"][at]))
    if confidences and sum(confidences) < _LEAST_CONFIDENCE * len(confidences):
        document.doubts.append(f"has a scan {where} that OCR could not make out. What does it state?")
        return []
    return list(rows.values())
