"""The encodings in which spreadsheets and databases save delimited text."""

import codecs
import re
from contextlib import suppress

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.decoding import decode

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def as_utf8(content: bytes) -> tuple[bytes, list[str]]:
    """The content, and a remark if its encoding had to be inferred."""
    try:
        decode(content)
    except BadInput:
        with suppress(UnicodeError):
            if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                return content.decode("utf-16").encode(), []
            # Any sound UTF-8 beyond ASCII shows a damaged file, and not another encoding.
            if content.decode(errors="ignore").isascii() and not _CONTROL.search(content):
                remark = "The file is not UTF-8, and was read as Windows-1252."
                return content.decode("cp1252").encode(), [remark]
        raise
    return content, []
