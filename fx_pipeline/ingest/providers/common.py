"""What the readers of all providers' reports do alike."""

from collections.abc import Callable, Mapping

from fx_pipeline.domain.columns import Column, Mask, distinct, present
from fx_pipeline.ingest.tabular.cells import Cells, relabelled
from fx_pipeline.ingest.tabular.currencies import currency_code
from fx_pipeline.ingest.tabular.style import Style

NO_TYPE = "no type"


def sort_rows(types: Cells, is_payment: Callable[[str], object]) -> tuple[Column, Mask]:
    """The kind of each row that is not a payment, and which rows are payments."""
    names, codes = distinct(types.labels())
    kinds = [None if is_payment(name) else name for name in names.to_pylist()]
    skipped = relabelled(codes % (len(kinds) + 1), [*kinds, NO_TYPE])
    return skipped, ~present(skipped)


def currencies(presentment: Cells, settlement: Cells, is_payment: Mask) -> dict[str, Column]:
    return {
        "currency": presentment.require(presentment.only(is_payment).labels(currency_code), is_payment),
        "settlement_currency": settlement.require(settlement.labels(currency_code), is_payment),
    }


def first_of(found: Mapping[str, Cells], style: Style, *names: str) -> Cells | None:
    """The first of these columns that the report has and fills."""
    for cells in (found[name] for name in names if name in found):
        if style.anywhere("values in", cells, cells.values.null_count < len(cells.rows)):
            return cells
    return None


def tell_mapping(style: Style, title: str, **sources: Cells | str | None) -> None:
    told = (
        f"{name} is {source.name if isinstance(source, Cells) else source or 'not given'}"
        for name, source in sources.items()
    )
    style.remark(f"Read as {title}: {'; '.join(told)}.")
