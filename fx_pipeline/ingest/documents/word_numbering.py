"""Word's automatic numbers, which a file stores only as rules for counting."""

import re
from collections import defaultdict
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))
_LARGEST_SPELT = 399


def value(element: Any, *path: str) -> str | None:
    """The `val` of a descendant, if there is one."""
    found = None if element is None else element.find("/".join(W + step for step in path))
    return None if found is None else str(found.get(f"{W}val", ""))


class Numbering:
    def __init__(self, definitions: Any) -> None:
        self._lists = {each.get(f"{W}numId"): each for each in definitions.iter(f"{W}num")}
        self._abstract = {each.get(f"{W}abstractNumId"): each for each in definitions.iter(f"{W}abstractNum")}
        self._counts: defaultdict[Any, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, list_id: str, depth: int | None, style: str | None) -> str:
        """Counts a paragraph. Without a depth, it has the level that is tied to its style."""
        own = self._lists.get(list_id)
        abstract = self._abstract.get(value(own, "abstractNumId"))
        if abstract is None or own is None:
            return ""
        if linked := value(abstract, "numStyleLink"):
            abstract = next(
                (each for each in self._abstract.values() if value(each, "styleLink") == linked), abstract
            )
        levels = {
            int(each.get(f"{W}ilvl")): each for source in (abstract, own) for each in source.iter(f"{W}lvl")
        }
        if depth is None:
            depth = next((at for at, level in levels.items() if style and value(level, "pStyle") == style), 0)
        if depth not in levels:
            return ""

        # Lists made from one definition count on from each other, unless one says where to start.
        counts = self._counts[abstract]
        restarts = {
            int(each.get(f"{W}ilvl")): value(each, "startOverride") for each in own.iter(f"{W}lvlOverride")
        }
        starts = {at: int(restarts.get(at) or value(level, "start") or 0) for at, level in levels.items()}
        if restarts.get(depth) and (list_id, depth) not in self._begun:
            counts.pop(depth, None)
        self._begun.add((list_id, depth))
        counts[depth] = counts[depth] + 1 if depth in counts else starts[depth]
        for at in levels:
            if at < depth:
                counts.setdefault(at, starts[at])
            elif at > depth and value(levels[at], "lvlRestart") != "0":
                counts.pop(at, None)

        return _label(levels, depth, counts)


def _label(levels: dict[int, Any], depth: int, counts: dict[int, int]) -> str:
    def spelt(match: re.Match[str]) -> str:
        at = int(match[1]) - 1
        is_legal = value(levels[depth], "isLgl") is not None
        return _spelt(counts.get(at, 1), None if is_legal else value(levels.get(at), "numFmt"))

    if value(levels[depth], "numFmt") == "bullet":
        return "\u2022"
    return re.sub("%([1-9])", spelt, value(levels[depth], "lvlText") or "")


def _spelt(count: int, style: str | None) -> str:
    if not style or not style.endswith(("Letter", "Roman")) or not 0 < count <= _LARGEST_SPELT:
        return "" if style == "none" else str(count)
    text = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    if style.endswith("Roman"):
        text = ""
        for numeral, worth in _ROMAN:
            times, count = divmod(count, worth)
            text += numeral * times
    return text.upper() if style.startswith("upper") else text
