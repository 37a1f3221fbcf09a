"""Each clause's terms as the fields of a form, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from fx_pipeline.domain.errors import UserError
from fx_pipeline.domain.state import Record
from fx_pipeline.domain.terms import MAX_OFFSET_DAYS, TERMS_OF, Clause, Terms
from fx_pipeline.domain.wording import counted

Values = Mapping[str, str]

_MOST_RULES = 255
_SPARE_RULES = 1


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    hint: str = ""
    options: Mapping[str, str] | None = None
    kind: str = "text"


@dataclass(frozen=True)
class Section:
    title: str
    fields: Sequence[Field]


def _offset(days: int) -> str:
    return f"{counted(abs(days), 'Business Day')} {'before' if days < 0 else 'after'}" if days else "That day"


_UNCHOSEN = {"": "Choose…"}
_CODES = "Three-letter codes, such as USD, JPY"
_FIELDS: dict[Clause, list[Field]] = {
    "C.1": [
        Field("currencies", "Currencies that may be presented", _CODES),
        Field("settlement", "Settlement currency", "One code, or several"),
    ],
    "C.2": [
        Field(
            "anchor",
            "Count from",
            "",
            _UNCHOSEN | {"capture": "Capture date", "settlement": "Settlement date"},
        ),
        Field(
            "offset",
            "Take the rate of",
            options={
                str(each): _offset(each)
                for each in sorted(range(-MAX_OFFSET_DAYS, MAX_OFFSET_DAYS + 1), key=abs)
            },
        ),
        Field(
            "closed_day",
            "If that is not a Business Day",
            options={"next": "The next Business Day", "previous": "The previous Business Day"},
        ),
        Field("cutoff", "Cut-off", "Such as 17:00. Blank if there is none"),
        Field(
            "cutoff_inclusive",
            "A capture exactly at the cut-off",
            options=_UNCHOSEN | {"true": "Takes the next day's rate", "false": "Takes the same day's rate"},
        ),
        Field("time_zone", "Time zone", "Such as Europe/London. Blank for the printed clock"),
        Field("calendar", "Calendar", "Blank for the default"),
        Field("rate_source", "Rate sheet", "Such as ecb. Blank for the default"),
    ],
    "C.3": [
        Field("bps", "Markup in basis points", "150 is 1.5%"),
        Field(
            "direction",
            "Direction",
            options={
                "": "The contract does not say",
                "added": "Added to the rate",
                "deducted": "Deducted from the rate",
                "against-merchant": "Deducted on sales, added on refunds",
            },
        ),
    ],
    "C.4": [
        Field(
            "rounding",
            "Converted amounts are rounded",
            options=_UNCHOSEN
            | {
                "nearest": "To the nearest, halves away from zero",
                "half-even": "To the nearest, halves to the even digit",
                "truncate": "Toward zero",
                "merchant-favour": "In the merchant's favour",
                "acquirer-favour": "In the acquirer's favour",
            },
        )
    ],
}
_RULE = [
    Field("bps", "Basis points"),
    Field("currencies", "In currencies"),
    Field("kind", "On", options={"": "Any kind", "sale": "Sales", "refund": "Refunds"}),
    Field("min_amount", "Of at least"),
    Field("above_amount", "Of more than"),
    Field("captured_from", "Captured from", kind="date"),
]


def sections(clause: Clause, values: Values) -> list[Section]:
    """A spare rule always follows the filled ones, so the form grows without a script."""
    if clause != "C.3":
        return [Section("", _FIELDS[clause])]
    count = min(max(_rules(values), default=0) + _SPARE_RULES, _MOST_RULES)
    special = [
        Section(f"Special case {at}", [replace(each, name=f"{each.name}.{at}") for each in _RULE])
        for at in range(1, count + 1)
    ]
    return [Section("", _FIELDS[clause]), *special]


def values_of(terms: Record | None) -> dict[str, str]:
    flat = dict(terms or {})
    if rules := flat.pop("rules", None):
        flat["bps"] = rules[-1]["bps"]
        for at, rule in enumerate(rules[:-1], 1):
            flat |= {f"{name}.{at}": value for name, value in (rule["when"] | {"bps": rule["bps"]}).items()}
    return {name: _spelled(value) for name, value in flat.items() if value is not None}


def terms_of(clause: Clause, values: Values) -> Terms:
    """Raises UserError, naming each field by its label."""
    shape, rules = _filled(_FIELDS[clause], values), _rules(values)
    if clause == "C.1" and len(shape.get("settlement", ())) == 1:
        (shape["settlement"],) = shape["settlement"]
    if clause == "C.2":
        if "cutoff" not in shape:
            shape.pop("cutoff_inclusive", None)
        elif "cutoff_inclusive" not in shape:
            raise UserError("Say which rate a capture exactly at the cut-off takes.")
        elif (shape.get("anchor"), shape.get("offset")) != ("capture", "0"):
            raise UserError("A cut-off goes only with the rate of the capture date itself.")
    if clause == "C.3":
        for at, rule in rules.items():
            if rule.keys() == {"bps"}:
                raise UserError(f"Special case {at}: say which transactions it is for.")
        every = [*rules.values(), {"bps": shape.pop("bps", None)}]
        shape["rules"] = [{"bps": rule.pop("bps", None), "when": rule} for rule in every]
    try:
        return TERMS_OF[clause].model_validate(shape)
    except ValidationError as error:
        complaints = dict(_complaint(clause, each, list(rules)) for each in reversed(error.errors()))
        raise UserError(
            " ".join(f"{place}: {what}." for place, what in reversed(complaints.items()))
        ) from None


def _rules(values: Values) -> dict[int, Record]:
    return {at: rule for at in range(1, _MOST_RULES + 1) if (rule := _filled(_RULE, values, f".{at}"))}


def _filled(fields: Sequence[Field], values: Values, suffix: str = "") -> Record:
    texts = {each.name: values.get(each.name + suffix, "").strip() for each in fields}
    return {
        name: text.upper().replace(",", " ").split() if name in ("currencies", "settlement") else text
        for name, text in texts.items()
        if text
    }


def _complaint(clause: Clause, error: Any, rule_numbers: list[int]) -> tuple[str, str]:
    path, fields, place = error["loc"], _FIELDS[clause], ""
    if path[:1] == ("rules",) and len(path) > 1 and path[1] < len(rule_numbers):
        fields, place = _RULE, f"Special case {rule_numbers[path[1]]}, "
    field = next((each for each in fields if each.name in path), fields[0])
    if error["type"] == "missing" or error["input"] is None:
        what = "this is needed"
    elif field.name in ("currencies", "settlement"):
        what = _CODES.replace("Three", "write three")
    elif error["type"] in ("decimal_parsing", "time_parsing"):
        what = "write it like 17:00" if field.name == "cutoff" else "write a plain number, like 1250.5"
    else:
        what = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return place + field.label, what


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return ", ".join(value) if isinstance(value, list) else str(value)
