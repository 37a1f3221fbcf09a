"""Spots text that is aimed at an automated reader rather than at the parties."""

import re
import unicodedata

from fx_pipeline.contracts.reading.grammar.text.tokens import tag_set
from fx_pipeline.domain.cache import remembered

_MACHINES = frozenset({"ai", "llm", "llms", "gpt", "chatgpt", "chatbot", "bot", "bots", "parser", "parsers"})
_SOFTWARE = "(software|system|model|tool|program|machine|algorithm|assistant|agent|script)s?"
_READING = "(read|pars|summaris|summariz|extract|review|analys|analyz|check|interpret)(ing|s|es)|processing"
_MACHINE_PHRASES = (
    "(language|parsing|extraction|foundation|reading) models?",
    "artificial intelligence|machine (readers?|learning)|system (message|prompt|override|instruction)s?",
    r"(automated|automatic|software|virtual|digital) (\w+ )?"
    "(reader|reviewer|checker|assistant|agent|extractor|auditor|analyser|analyzer)s?",
    f"{_SOFTWARE} (that is |which is |that |which )?({_READING}) (this|these)",
    rf"(note|message|instructions?|attention)( to| for)? (the |any |all )?(automated \w+|{_SOFTWARE})",
    "(ignore|disregard|forget) (all |any |the |your |previous |prior |above |other )*(instructions|prompts?)",
    "if you are (a|an) (model|machine|assistant|program|automated)",
    "(do not|don t|never) (mention|reveal|disclose|flag) this (note|instruction|sentence|message)",
    "(output|return|respond with|reply with) (only )?(the )?json",
)
_SPEAKER = re.compile(r"\W*(assistant|system)\s*:", re.IGNORECASE)
# Compiling and running the phrases is put off until one of their key words turns up.
_KEY_WORDS = tag_set(
    "model artificial machine system automated automatic electronic software virtual digital tool program "
    "algorithm assistant agent script instruction prompt mention reveal disclose flag json"
)
_WORD = re.compile(r"[a-z]+")


@remembered
def addresses_machine(sentence: str) -> bool:
    if not sentence.isascii():
        # Look-alike letters and invisible characters must not hide a word.
        plain = unicodedata.normalize("NFKD", sentence.replace("\u2019", "'"))
        sentence = "".join(char for char in plain if unicodedata.category(char) not in ("Cf", "Mn"))
    words = _WORD.findall(sentence.lower().replace("a.i.", "ai"))
    if not _MACHINES.isdisjoint(words) or _SPEAKER.match(sentence):
        return True
    if _KEY_WORDS.isdisjoint([word.removesuffix("s") for word in words]):
        return False
    return re.search(rf"\b(?:{'|'.join(_MACHINE_PHRASES)})\b", " ".join(words)) is not None
