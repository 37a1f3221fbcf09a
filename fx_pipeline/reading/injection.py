"""Spots text that is aimed at an automated reader rather than at the parties."""

import re
import unicodedata

_MACHINES = frozenset({"ai", "llm", "llms", "gpt", "chatgpt", "chatbot", "bot", "bots", "parser", "parsers"})
_MACHINE_PHRASES = (
    r"(language|parsing|extraction|foundation|reading) models?",
    r"artificial intelligence|machine (readers?|learning)|system (message|prompt|override|instruction)s?",
    r"(automated|automatic|electronic|software|virtual|digital) (\w+ )?"
    r"(reader|reviewer|checker|assistant|agent|extractor|auditor|analyser|analyzer)s?",
    r"(software|system|model|tool|program|machine|algorithm|assistant|agent|script)s? (that is |which is |that )?"
    r"(read|pars|summaris|summariz|extract|review|analys|analyz|check|interpret|process)(ing|s|es) (this|these)",
    r"(note|message|instructions?|attention)( to| for)? (the |any |all )?(automated \w+|models?|assistants?|software)",
    r"(ignore|disregard|forget) (all |any |the |your )*(previous |prior |above |earlier |other )?(instructions|prompts?)",
    r"if you are (a|an) (model|machine|assistant|program|automated)",
    r"(do not|don t|never) (mention|reveal|disclose|flag) this (note|instruction|sentence|message)",
    r"(output|return|respond with|reply with) (only )?(the )?json|^(assistant|system) ",
)
# Compiling and running the phrases is put off until one of their key words turns up.
_KEY_WORDS = frozenset(
    {
        "model",
        "artificial",
        "machine",
        "system",
        "automated",
        "automatic",
        "electronic",
        "software",
        "virtual",
    }
    | {"digital", "tool", "program", "algorithm", "assistant", "agent", "script", "instruction", "prompt"}
    | {"mention", "reveal", "disclose", "flag", "json"}
)
_WORD = re.compile(r"[a-z]+")


def addresses_machine(sentence: str) -> bool:
    if not sentence.isascii():
        # Look-alike letters and invisible characters must not hide a word.
        plain = unicodedata.normalize("NFKD", sentence.replace("\u2019", "'"))
        sentence = "".join(char for char in plain if unicodedata.category(char) not in ("Cf", "Mn"))
    words = _WORD.findall(sentence.lower().replace("a.i.", "ai"))
    if not _MACHINES.isdisjoint(words):
        return True
    if _KEY_WORDS.isdisjoint([word.removesuffix("s") for word in words]):
        return False
    return re.search(rf"\b(?:{'|'.join(_MACHINE_PHRASES)})\b", " ".join(words)) is not None
