"""Which letters a file uses as indices, and whether its primes are transposes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from svmqp.verification.written.reading import spelling as sign
from svmqp.verification.written.reading.tokens import Tokens, flattened, spelled


@dataclass(frozen=True)
class Habits:
    """What the rest of the file says: which letters are indices, and which names have a prime."""

    indices: frozenset[str] = frozenset("ij")
    primed: frozenset[str] = frozenset()

    @classmethod
    def of(cls, formulas: Sequence[Tokens]) -> "Habits":
        indices, primed = set("ij"), set()
        for formula in formulas:
            every = [*flattened(formula)]
            for token, after in pairwise(every):
                if token.text == "Σ" and after.text == "_":
                    indices |= set(bound_by(after.parts[0]))
                if token.text in ("x", "y") and after.text == "_":  # as in xₖ, for one row
                    indices |= {spelled(after.parts[0])} & set("klst")
            outer = "".join(t.text[0] for t in formula if t.text not in ("_", sign.SPACE))
            indices |= set(re.findall(r"∀([a-z])(?![≤≥<>])|$", outer))
            indices |= set(re.findall(r"([i-n])=1,", outer))
            primed |= set(re.findall(r"(\w)'(?=[-+=≤≥<>,)\]]|$)", outer))
        return cls(frozenset(indices), frozenset(primed))


def bound_by(under: Tokens) -> list[str]:
    """The indices that the subscript of a sum introduces."""
    text = "".join(token.text[0] for token in under).replace(sign.ROW, ",")
    text = re.sub(r"∈[⦃\[].*?[⦄\]]|[∈=][^,:|]*|^\d[≤<]|[≤<][A-Zmnl]$|[:|].*|∀", "", text)
    if "_" in text or "^" in text:  # only a condition, as in αᵢ > 0
        scripts = (spelled(token.parts[0]) for token in under if token.parts)
        return re.findall("[a-z]", "".join(scripts))[:1]
    return list(dict.fromkeys(re.findall("[A-Za-zα-ω]'?", re.sub("[≠<>].*", "", text))))
