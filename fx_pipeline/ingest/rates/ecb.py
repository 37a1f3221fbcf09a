"""The European Central Bank's reference rates: the history and daily CSV files, and the XML file.

Each figure is units of a currency for one euro, so that currency's price in euros is kept as 1 / figure.
"""

import re
from collections.abc import Sequence
from typing import Any
from xml.sax.handler import ContentHandler

import numpy as np
import pyarrow as pa

from fx_pipeline.domain.errors import BadInput
from fx_pipeline.ingest.tabular.cells import Cells, trimmed
from fx_pipeline.ingest.tabular.currencies import minor_units
from fx_pipeline.ingest.tabular.grid import Grid, name_key

EURO = "EUR"
_MAX_DEPTH = 16


def is_table(names: Sequence[str]) -> bool:
    """Date, then a column for each currency. A table that prices the euro is in some other currency."""
    named = [name.upper() for name in names if name]
    codes = named[1:]
    is_wide = (
        bool(codes) and name_key(named[0]) == "date" and all(re.fullmatch("[A-Z]{3}", code) for code in codes)
    )
    return is_wide and EURO not in codes and any(minor_units(code) is not None for code in codes)


def is_xml(content: bytes) -> bool:
    return content[:256].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def read_xml(content: bytes) -> Grid:
    """A row of date, currency and figure for each rate."""
    from defusedxml.sax import parseString

    cubes = _Cubes()
    parseString(content, cubes)
    if not cubes.rows:
        raise BadInput("this XML holds no ECB reference rates")
    rows = np.array(cubes.rows)
    columns = [
        Cells(name, trimmed(pa.array(values, pa.string())), rows) for name, values in cubes.columns.items()
    ]
    return Grid(columns, rows, favours_point=True)


class _Cubes(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[int] = []
        self.columns: dict[str, list[str | None]] = {"time": [], "currency": [], "rate": []}
        self._days: list[str | None] = [None]

    def setDocumentLocator(self, locator: Any) -> None:
        self._place = locator

    def startElement(self, name: str, attrs: Any) -> None:
        if len(self._days) > _MAX_DEPTH:
            raise BadInput("this XML is nested too deeply to be an ECB rates file")
        self._days.append(attrs.get("time", self._days[-1]))
        if name.rpartition(":")[2] == "Cube" and ("currency" in attrs or "rate" in attrs):
            self.rows.append(self._place.getLineNumber())
            for key, values in self.columns.items():
                values.append(attrs.get(key, self._days[-1] if key == "time" else None))

    def endElement(self, name: str) -> None:
        self._days.pop()
