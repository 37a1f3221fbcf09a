"""Bytes to text."""

from fx_pipeline.domain.errors import BadInput


def decode(content: bytes, first_row: int = 1) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        feeds, returns, both = (content.count(end, 0, error.start) for end in (b"\n", b"\r", b"\r\n"))
        row = feeds + returns - both + first_row
        raise BadInput("the file is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)", row) from None
