"""What settles how one table's values are read, and what there is to say about it."""

from dataclasses import dataclass, field

from fx_pipeline.domain.settings import Settings


@dataclass
class Style:
    settings: Settings
    favours_point: bool = False
    may_span_years: bool = False
    """True of calendars and lists of contracts. Lines and rates lie close together."""
    decimal_mark: str | None = None
    """Known once the table's first numbers are read."""
    remarks: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    """Both go on every statement of the table."""

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)
