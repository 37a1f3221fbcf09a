"""Turns C.3's sentences into provisions, and applies the sentences that rank or narrow them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fx_pipeline.reading.grammar.conditions import ALWAYS, condition_of
from fx_pipeline.reading.grammar.limbs import PUNCTUATION, provisions_of
from fx_pipeline.reading.grammar.markup.additions import with_additions_settled
from fx_pipeline.reading.grammar.markup.phrases import Change
from fx_pipeline.reading.grammar.markup.ranking import is_ranking, ranking_of
from fx_pipeline.reading.grammar.markup.references import with_references
from fx_pipeline.reading.grammar.provisions import Provision, Ranking
from fx_pipeline.reading.grammar.shared_phrases import SMALL_WORDS
from fx_pipeline.reading.grammar.text.rules import Pattern, Rule, compose, drop
from fx_pipeline.reading.grammar.text.tokens import Sentence, Tokens, tag_set, tags_of, values_of
from fx_pipeline.reading.grammar.unread import require_only, unaccounted

_NOUN = "(MARKUP|FIGURE|RATE)"
_PLAIN_WORDS = (
    drop("IF (ACQUIRER|MERCHANT)? CONVERT HEAD? (?! HEAD|COND)"),
    Rule("(?<= COND) PRESENTED? CURRENCY", "CURRENCY"),
    Rule("(BUT|COMMA) ONLY (IF|FOR|ON|TO)", "IF"),
    Rule("((?<= BE HEAD OR)|(?<= BE HEAD COMMA OR)) BE PRESENTED* (?= COND)", "HEAD", lambda: ALWAYS),
    drop("(ALIKE (?= TO|FOR|ON)|(?<= VALUE) ALSO (?= TO|FOR|ON)|(?<= HEAD) ALSO $)"),
    Rule("(?<= HEAD|COND) COMMA (?= BE PRESENTED)", "MEET"),
    Rule("(ALL? OTHER (?! CURRENCY)|OTHERWISE|IF IT BE? NOT (?= COMMA|SEMI|$))", "OTHERWISE"),
    drop("(?<= HEAD) (THAT|WHICH)"),
    drop("(?<= EXCEPT|BUT|AND|COMMA) THAT (?= FOR|ON|IF|HEAD|COND)"),
    Rule("THAT", "IT"),
    Rule("{NAMED}", "COND"),
    drop("(BY SIZE|BY CURRENCY|GT (?= REFRATE|RATE)|FOR MERCHANT)"),
    drop("BOTH (?= (FOR|ON|TO)? (HEAD|COND))"),
    *SMALL_WORDS,
    drop("(MARKUP|FIGURE|ADD|PRESENTED|MEET|STANDARD|LOWER|SAME|OWNCURRENCY|CONTINUES|SIZE)"),
    drop("CAPTURE (?= (HEAD|IT)? COND)"),
    drop("ONLY (?= IF)"),
    drop("(ONLY (?= VALUE)|(?<= VALUE) ONLY $)"),
)
_STANDARD_AS_A_VALUE = (
    Rule(
        f"(STANDARD|SAME) {_NOUN} (?! [^COMMA SEMI AND BUT]* (VALUE|NOT))",
        "VALUE",
        lambda: Change(of_standard=True),
    ),
)
_NARROWING = Pattern(
    f"(^ BUT? COMMA? ((THAT|IT) LOWER? {_NOUN}?|LOWER {_NOUN}|(THAT|IT)? LOWER? NAMED) .* (ONLY|NOT)|^ BUT? COMMA? (ONLY (HEAD|COND|PRESENTED)+|(HEAD|COND|PRESENTED)+ NOT) (APPLY|FITS|FOR)+ (THAT|IT|LOWER)+ {_NOUN})"
)
_NO_CONCESSION = Pattern(
    f"^ (AND|BUT|COMMA)* NO ((OTHER|FURTHER|LOWER|SEPARATE|DIFFERENT|OR|QUALIFIER)* ({_NOUN}|DISCOUNT|CUT)|(OTHER|FURTHER) APPLY)"
)
_PROMISE = Pattern(
    "^ [^NO NOT ONLY THAT IT]* ((APPLY|BE) (ACQUIRER|MERCHANT)? (LESS|MORE|LOWER|DIFFERENT)|DEPENDS) [^ONLY NOT]* $"
)
_PROMISED = {
    "LARGER": "size",
    "BEYOND": "size",
    "SIZE": "size",
    "CURRENCY": "currency",
    "OWNCURRENCY": "currency",
}
_FOR_EVERY_LINE = "(INSTEAD|DESPITE|BUT|COMMA|COLON|NOW|BE|APPLY|TO|MARKUP|VALUE|MERCHANT|ACQUIRER|(FOR|ON) MERCHANT|(FOR|ON)? ALL HEAD)"
_WHOLESALE = Pattern(f"^ (?= .* (MARKUP|MERCHANT|ALL)) {_FOR_EVERY_LINE}+ $")
_NOT_REDUCED = Pattern("^ (IT|MARKUP)? BE NOT (LOWER|CUT|DISCOUNT|RAISE|NIL)")
_INERT = PUNCTUATION | tag_set("HEAD COVERS IT WHICH ALSO SIZE")
_SAYS_NOTHING_NEW = tag_set("MARKUP FIGURE RATE REFRATE CONVERT")


@dataclass
class Statements:
    """What the clause says, before any line is probed."""

    provisions: list[Provision] = field(default_factory=list)
    rankings: list[Ranking] = field(default_factory=list)
    is_cumulative: bool = False
    promises: list[tuple[Sentence, set[object]]] = field(default_factory=list)
    """Sentences such as "Refunds cost less", each with the marks or dimensions that figures must follow for."""


def _narrow(sentence: Sentence, provisions: list[Provision]) -> None:
    """ "That lower figure is for sales only", "The euro figure does not apply to refunds"."""
    named = values_of(sentence.tokens, "NAMED")
    targets = [each for each in provisions if named[0].marks <= each.when.marks] if named else provisions[-1:]
    tags = [token.tag for token in sentence.tokens]
    rest = tuple(token for token in sentence.tokens if token.tag not in ("NAMED", "ONLY", "NOT"))
    rest_of_sentence = sentence._replace(tokens=compose(rest, _PLAIN_WORDS))
    require_only(PUNCTUATION | tag_set("HEAD COND IT IF WHICH COVERS FITS"), rest_of_sentence)
    when = condition_of(rest_of_sentence.tokens, sentence)
    is_whole = (
        not named or {mark for mark in targets[0].when.marks if mark[0] == "currency"} <= named[0].marks
        if targets
        else False
    )
    if len(targets) != 1 or not when.marks or not is_whole or tags.count("ONLY") + tags.count("NOT") != 1:
        raise unaccounted(sentence)
    targets[0].when = targets[0].when.both(when if "ONLY" in tags else when.negated())


def _check_no_concession(sentence: Sentence, provisions: Sequence[Provision]) -> None:
    """ "No reduced markup applies to refunds" adds nothing, unless the clause gave refunds one."""
    rest = [
        token
        for token in sentence.tokens
        if token.tag
        not in (
            "NO",
            "OTHER",
            "FURTHER",
            "SEPARATE",
            "DIFFERENT",
            "QUALIFIER",
            "NOT",
            "RAISE",
            "NIL",
            "LARGER",
            "BEYOND",
            "DISCOUNT",
            "CUT",
        )
    ]
    tokens = compose(rest, _PLAIN_WORDS)
    require_only(_INERT | {"COND"}, sentence._replace(tokens=tokens))
    if not provisions or any(
        each.when.marks & token.value.marks
        for each in provisions
        for token in tokens
        if token.tag in ("HEAD", "COND")
    ):
        raise unaccounted(sentence)


def _note_promise(sentence: Sentence, found: Statements) -> None:
    wanted: set[object] = {_PROMISED[each.tag] for each in sentence.tokens if each.tag in _PROMISED}
    rest = [
        each
        for each in sentence.tokens
        if each.tag not in (*_PROMISED, "LESS", "MORE", "DIFFERENT", "DEPENDS")
    ]
    tokens = compose(rest, _PLAIN_WORDS)
    require_only(_INERT | {"COND"}, sentence._replace(tokens=tokens))
    wanted.update(mark for each in tokens if each.tag in ("HEAD", "COND") for mark in each.value.marks)
    if not wanted:
        raise unaccounted(sentence)
    found.promises.append((sentence, wanted))


def _check_reference(new: Sequence[Provision], earlier: Sequence[Provision]) -> None:
    """After a carve-out, "it" or "those" may mean that carve-out's lines or all lines."""
    first = new[0]
    if (
        first.refers_back
        and not first.is_fallback
        and len(earlier) > 1 - (not isinstance(first.value, Change))
    ):
        if earlier[-1].when.dimensions - first.when.dimensions:
            raise unaccounted(first.sentence)


def _take(sentence: Sentence, found: Statements) -> None:
    tokens = sentence.tokens
    tags = tags_of(tokens)
    if "CUMULATIVE" in tags:
        found.is_cumulative = True
        tokens = tuple(
            token for token in tokens if token.tag not in ("CUMULATIVE", "CHANGE", "BOTH", "WHICH", "THAT")
        )
    sentence = sentence._replace(tokens=tokens)
    if "VALUE" not in tags and _PROMISE.found_in(tokens) and not is_ranking(tokens):
        _note_promise(sentence, found)
    elif "VALUE" not in tags and (_NO_CONCESSION.found_in(tokens) or _NOT_REDUCED.found_in(tokens)):
        _check_no_concession(sentence, found.provisions)
    elif "VALUE" not in tags and is_ranking(tokens):
        found.rankings.append(ranking_of(sentence, found.provisions))
    elif "VALUE" not in tags and _NARROWING.found_in(tokens):
        _narrow(sentence, found.provisions)
    else:
        if found.provisions and "VALUE" not in tags:
            tokens = compose(tokens, _STANDARD_AS_A_VALUE)
        _provide(sentence._replace(tokens=compose(tokens, _PLAIN_WORDS)), tokens, found)


def _check_replacement(new: Sequence[Provision], written: Tokens) -> None:
    """A figure for every line displaces the one before it only on words that plainly reach every line."""
    for provision in new:
        if (
            (provision.is_replacement or provision.overrides)
            and not provision.when.marks
            and not _WHOLESALE.found_in(written)
        ):
            provision.is_replacement = provision.overrides = False


def _provide(sentence: Sentence, written: Tokens, found: Statements) -> None:
    if "VALUE" in tags_of(sentence.tokens):
        new = provisions_of(sentence)
        _check_reference(new, found.provisions)
        _check_replacement(new, written)
        found.provisions += [
            each for each in new if each.when.marks or each.value != Change(of_standard=True)
        ]
        return
    require_only(_INERT, sentence)
    if any(when.marks for when in values_of(sentence.tokens, "HEAD")):
        raise unaccounted(sentence)


def _halves(sentence: Sentence) -> list[Sentence]:
    """Parts a remark with no figure ("...; refunds carry the ordinary markup") from the rest of its sentence."""
    tokens = sentence.tokens
    for at in range(1, len(tokens) - 1):
        if tokens[at].tag == "COLON" and "VALUE" not in tags_of(tokens[:at]) and is_ranking(tokens[:at]):
            return [sentence._replace(tokens=tokens[:at]), sentence._replace(tokens=tokens[at + 1 :])]
        if tokens[at].tag == "OPEN" and "VALUE" not in tags_of(tokens[at:]) and is_ranking(tokens[at:]):
            return [sentence._replace(tokens=tokens[:at]), sentence._replace(tokens=tokens[at:])]
        if (
            tokens[at].tag in ("COLON", "DASH")
            and "VALUE" not in tags_of(tokens[:at])
            and _PROMISE.found_in(tokens[:at])
        ):
            conditions = tuple(
                each for each in tokens[:at] if each.tag in ("HEAD", "COND") and each.value.marks
            )
            return [sentence._replace(tokens=tokens[:at]), sentence._replace(tokens=conditions + tokens[at:])]
        if tokens[at].tag == "SEMI" or (
            tokens[at].tag == "COMMA" and tokens[at + 1].tag in ("AND", "BUT", "SO")
        ):
            left, right = tokens[:at], tokens[at + (1 if tokens[at].tag == "SEMI" else 2) :]
            if any(_is_remark(side) for side in (left, right)):
                return [sentence._replace(tokens=left), *_halves(sentence._replace(tokens=right))]
    return [sentence]


def _is_remark(tokens: Tokens) -> bool:
    tags = tags_of(tokens)
    return tags.isdisjoint(("VALUE",)) and (
        is_ranking(tokens)
        or _NO_CONCESSION.found_in(tokens)
        or _PROMISE.found_in(tokens)
        or _NOT_REDUCED.found_in(tokens)
        or _NARROWING.found_in(tokens)
        or not tags.isdisjoint(("STANDARD", "SAME", "CUMULATIVE"))
    )


def statements_of(sentences: Sequence[Sentence]) -> Statements:
    found = Statements()
    for sentence in with_additions_settled(sentences, with_references(sentences)):
        for half in _halves(sentence):
            _take(half, found)
    for sentence, wanted in found.promises:
        if not wanted <= {
            each for rule in found.provisions for each in (*rule.when.marks, *rule.when.dimensions)
        }:
            raise unaccounted(sentence)
    return found
