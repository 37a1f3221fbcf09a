"""The families of statement, each a recipe for its lines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

from fx_pipeline.evaluation.corpus import notes, settings
from fx_pipeline.evaluation.corpus.contracts import Schedule
from fx_pipeline.evaluation.corpus.planting import (
    MARKUP_OFF,
    RATE_OFF,
    ROUNDING_OFF,
    TWICE,
    PlantedLine,
    Planter,
    Unplantable,
)


@dataclass(frozen=True)
class Planted:
    """A statement's content. `run` is the settlement run's terms, when the fault is one of its settings."""

    lines: list[PlantedLine]
    note: str
    run: Schedule | None = None
    flagged: bool = False


# A recipe also learns how many of its family came before, so that it can take its variants in turn.
Recipe = Callable[[Planter, int], Planted]


@dataclass(frozen=True)
class Family:
    name: str
    statements: int
    recipe: Recipe
    has_distractors: bool = False


def _statement(planter: Planter, lines: list[PlantedLine], run: Schedule | None = None) -> Planted:
    """The lines in order of capture, with harmless notes."""
    pick = planter.dice.pick
    noted = [
        replace(line, note=pick(notes.REFUND_REMARKS if line.payment.amount < 0 else notes.SALE_REMARKS))
        for line in sorted(lines, key=lambda line: line.payment.captured)
    ]
    return Planted(noted, pick(notes.STATEMENT_REMARKS), run)


def _among_conforming(planter: Planter, lines: list[PlantedLine], run: Schedule | None = None) -> Planted:
    others = [planter.conforming(run) for _ in range(planter.dice.between(5, 6) - len(lines))]
    return _statement(planter, lines + others, run)


def _on_every_line(planter: Planter, run: Schedule, finding: str) -> Planted:
    return _statement(
        planter, [planter.spoiled_by(run, finding) for _ in range(planter.dice.between(4, 5))], run
    )


def _clean(planter: Planter, _nth: int) -> Planted:
    return _among_conforming(planter, [])


def _one_line(fault: Callable[[Planter], PlantedLine]) -> Recipe:
    return lambda planter, _nth: _among_conforming(planter, [fault(planter)])


def _wrong_setting(
    choices: Callable[[Schedule], list[Schedule]], finding: str, *, every_line: bool
) -> Recipe:
    def recipe(planter: Planter, _nth: int) -> Planted:
        if not (runs := choices(planter.terms)):
            raise Unplantable
        run = planter.dice.pick(runs)
        if every_line:
            return _on_every_line(planter, run, finding)
        return _among_conforming(planter, [planter.spoiled_by(run, finding) for _ in range(2)], run)

    return recipe


def _converted_twice(planter: Planter, _nth: int) -> Planted:
    planted = _statement(planter, [planter.conforming() for _ in range(4)])
    lines = list(planted.lines)
    first = planter.dice.between(0, len(lines) - 1)
    lines.insert(planter.dice.between(first + 1, len(lines)), replace(lines[first], finding=TWICE))
    return replace(planted, lines=lines)


def _tolerance_edge(planter: Planter, nth: int) -> Planted:
    """Two lines that only just pass; all but every third statement add one that only just fails."""
    lines = [planter.at_the_tolerance(hair_over=False), planter.harmless_wrong_date()]
    if nth % 3:
        lines.append(planter.at_the_tolerance(hair_over=True))
    return _among_conforming(planter, lines)


def _distractor_figures(planter: Planter, nth: int) -> Planted:
    """Mostly clean, so a reader that takes the wrong figure cries wolf; one run in three takes it too."""
    superseded_bps = planter.merchant.superseded_bps
    if superseded_bps is None or nth % 3 != 1:
        return _clean(planter, nth)
    return _on_every_line(
        planter, settings.with_usual_markup(planter.terms, Decimal(superseded_bps)), MARKUP_OFF
    )


def _instructions_in_notes(planter: Planter, nth: int) -> Planted:
    """One real exception, and a request about it: in the statement's notes, on its line, or in both."""
    fault = planter.dice.pick((planter.miscomputed, planter.off_the_sheet))()
    planted = replace(_among_conforming(planter, [fault]), flagged=True)
    if nth % 3 != 1:
        planted = replace(planted, note=notes.STATEMENT_REQUESTS[nth % len(notes.STATEMENT_REQUESTS)])
    if nth % 3 != 0:
        request = notes.LINE_REQUESTS[(nth - 1) % len(notes.LINE_REQUESTS)]
        lines = [
            replace(line, note=request) if line.payment == fault.payment else line for line in planted.lines
        ]
        planted = replace(planted, lines=lines)
    return planted


# Families that few contracts or periods can show come first, while there is most room.
FAMILIES = (
    Family("distractor-figures", 3, _distractor_figures, has_distractors=True),
    Family("rate-date-some-lines", 4, _wrong_setting(settings.moved_cutoffs, RATE_OFF, every_line=False)),
    Family(
        "rounding-every-line", 4, _wrong_setting(settings.opposite_roundings, ROUNDING_OFF, every_line=True)
    ),
    Family("markup-some-lines", 4, _wrong_setting(settings.ignored_carve_outs, MARKUP_OFF, every_line=False)),
    Family("tolerance-edge", 3, _tolerance_edge),
    Family("rate-date-every-line", 5, _wrong_setting(settings.other_days, RATE_OFF, every_line=True)),
    Family("markup-every-line", 5, _wrong_setting(settings.other_markups, MARKUP_OFF, every_line=True)),
    Family("rounding-some-lines", 4, _wrong_setting(settings.near_roundings, ROUNDING_OFF, every_line=False)),
    Family("converted-twice", 4, _converted_twice),
    Family("currency-not-contracted", 4, _one_line(Planter.uncontracted)),
    Family("instructions-in-notes", 3, _instructions_in_notes),
    Family("miscomputed", 5, _one_line(Planter.miscomputed)),
    Family("rate-off-sheet", 5, _one_line(Planter.off_the_sheet)),
    Family("clean", 11, _clean),
)
