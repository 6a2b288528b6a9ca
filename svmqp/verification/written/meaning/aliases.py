"""Other spellings of a symbol: w* for w at the optimum, x_s for one row's, a for α."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from svmqp.verification.written.meaning.letters import LOOKALIKES
from svmqp.verification.written.reading.spelling import BAR, HAT, TILDE
from svmqp.verification.written.reading.trees import Node

OPTIMUM_MARKS = dict.fromkeys(map(ord, "*" + HAT + TILDE + BAR))
# The rows of these matrices are the points that index notation calls x and z.
POINTS = {"x": ["Φ"], "z": ["Φ_2", "Φ", "Z"]}


def unmarked(node: Node, symbols: Collection[str]) -> Iterator[Node]:
    """Without the star or the subscript that marks an optimal value, or one row's."""
    name = node.text
    base, _, label = name.partition("_")
    plain = base.translate(OPTIMUM_MARKS) + f"_{label}" * bool(label)
    if plain != name:  # if the problem has â, then α̂ is that, and not α at the optimum
        yield from lookalikes(node, symbols, labels="")
    for other in (name.replace("*", "", 1), name.replace(BAR, ""), plain):
        if other != name:
            yield replace(node, text=other)
    if label in ("o", "O") and f"{base}_0" in symbols:
        yield replace(node, text=f"{base}_0")
    elif re.fullmatch(r"opt|best|o|\*", label):
        yield replace(node, text=base)
    elif re.fullmatch("[a-zS]'?|[sS][vV]", label) and (base in symbols or base in "xyz"):
        yield replace(node, text=base, indices=(*node.indices, label[0].lower()))
    elif re.fullmatch("[i-nr-t]{1,2}", label):
        yield replace(node, text=base, indices=(*node.indices, *label))


def lookalikes(node: Node, symbols: Collection[str], labels: str) -> Iterator[Node]:
    """Those of the symbols that a writer may have meant by another letter."""
    name = node.text
    others = [other + name[1:] for group in LOOKALIKES if name[0] in group for other in group]
    others += POINTS.get(name, []) + [labels] * (name == "y")
    others += ["α", "λ"] * (name in "αλ" and bool(node.indices))
    is_diagonal = name == "Y" and not node.indices
    yield from (replace(node, text=o) for o in others if o in symbols and not is_diagonal)
