"""A bare script that only parses text statements' rows, and prints how many. Usage: by_regex.py FOLDER"""

import re
import sys
from pathlib import Path

_DAY, _NUMBER = r"(\d{4}-\d\d-\d\d)", r"(-?[\d.]+)"
_CALENDAR = re.compile(rf"\n ++{_DAY} ++\w{{3}} ++(.*Business Day.*)")
_RATE = re.compile(rf"\n ++{_DAY} ++([A-Z]{{3}})/([A-Z]{{3}}) ++{_NUMBER}")
_LINE = re.compile(
    rf"\n ++(\d++) ++(\S++) ++{_DAY} (\S++) ++{_DAY} ++([A-Z]{{3}}) ++{_NUMBER} ++{_DAY} ++{_NUMBER}"
    rf" ++{_NUMBER} ++{_NUMBER} *+(.*)"
)


def main(folder: str) -> None:
    days, rates, lines = [], [], []
    for path in Path(folder).iterdir():
        text = path.read_text()
        days += _CALENDAR.findall(text)
        rates += _RATE.findall(text)
        lines += _LINE.findall(text)
    print(len(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
