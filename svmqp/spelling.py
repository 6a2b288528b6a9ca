"""Spell out the signs that the standard output cannot encode, as in a pipe on Windows."""

import sys
import unicodedata

SIGNS = {
    "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "∓": "-+", "±": "+-", "×": "x", "·": "*",
    "‖": "||", "√": "sqrt", "∞": "inf", "Σ": "sum ", "∂": "d", "∈": "in", "…": "...", "½": "1/2",
    "⊙": ".*", "⪰": ">>", "⪯": "<<", "→": "->", "←": "<-", "⟨": "<", "⟩": ">", "∘": ".*", "′": "'",
    "⅓": "1/3", "–": "-", "\u0304": "bar", "ℓ": "l", "λ": "lambda",
}  # fmt: skip


def encodable(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if text.isascii() or encoding.lower().startswith("utf"):
        return text
    return "".join(c if c.encode(encoding, "ignore") else _spelled(c) for c in text)


def _spelled(character: str) -> str:
    if character in SIGNS:
        return SIGNS[character]
    if (name := unicodedata.name(character, "")).startswith("GREEK") and "WITH" not in name:
        letter = name.split()[-1]
        return letter.title() if "CAPITAL" in name else letter.lower()
    position = unicodedata.decomposition(character).partition(" ")[0]
    if position in ("<sub>", "<super>"):
        return "_^"[position == "<super>"] + encodable(unicodedata.normalize("NFKC", character))
    return character.encode("ascii", "backslashreplace").decode()
