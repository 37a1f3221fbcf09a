"""Markdown, less its marks: a citation is the sentence as it shows."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from fx_pipeline.ingest.documents.model import STRUCK_OUT, Document, Row
from fx_pipeline.ingest.documents.plain import rows_of

_FRONT_MATTER = re.compile(r"\s*---\n((?:[\w -]+:.*\n){1,50})---\n")
_COMMENT_OR_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<[^<>]*>", re.DOTALL)
_STRIKE_TAG = re.compile(r"<(?:del|s|strike)>", re.IGNORECASE)
_BOLD_LEVEL = 7
_PARSER = MarkdownIt().enable(["table", "strikethrough"])


def read_markdown(text: str) -> Document:
    text = "\n".join(text.splitlines()) + "\n"
    front = _FRONT_MATTER.match(text)
    rows = [Row(row, is_spaced=True) for row in front[1].replace("_", " ").splitlines()] if front else []
    tokens = _PARSER.parse(text[front.end() if front else 0 :])
    marker = ""
    cells: list[str] = []
    for before, token in zip([Token("", "", 0), *tokens], tokens, strict=False):
        if token.type == "list_item_open":
            marker = f"{token.info}{token.markup} "
        elif token.type == "tr_close":
            rows.append(Row(" ".join(cells), is_spaced=True, cells=tuple(filter(None, cells))))
            cells = []
        elif token.type in ("code_block", "fence", "html_block"):
            rows += rows_of(_COMMENT_OR_TAG.sub("", token.content))
        elif before.type in ("th_open", "td_open"):
            cells.append(_shown(token))
        elif token.type == "inline":
            level = int(before.tag[1]) if before.type == "heading_open" else _BOLD_LEVEL * _is_bold(token)
            own = rows_of(marker + _shown(token))
            rows += [own[0]._replace(level=level)] if level and len(own) == 1 else own
            marker = ""
    is_struck = any(child.type == "s_open" for token in tokens for child in token.children or ())
    return Document(rows, doubts=[STRUCK_OUT] if is_struck or _STRIKE_TAG.search(text) else [])


def _shown(inline: Token) -> str:
    return "".join(
        "\n" if child.type.endswith("break") or child.content.startswith("<br") else child.content
        for child in inline.children or ()
        if child.type != "image" and (child.type != "html_inline" or child.content.startswith("<br"))
    )


def _is_bold(inline: Token) -> bool:
    kinds = [child.type for child in inline.children or () if child.type != "text" or child.content]
    return kinds == ["strong_open", "text", "strong_close"]
