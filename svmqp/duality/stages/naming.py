"""Give every symbol a name of its own: the user's, or the one that a textbook would choose."""

import keyword
import re
import unicodedata
from itertools import chain, count
from math import prod

from svmqp.duality.expressions import Program, Relation, Symbol, length_of
from svmqp.duality.stages.kernelise import data_matrix
from svmqp.duality.stages.lagrangian import Lagrangian

LETTERS = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi "
    "psi omega"
)
GREEK = {
    name: unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}")
    for name in LETTERS.split()
}
GREEK |= {
    name: GREEK[name.lower()].upper() for name in ("Gamma", "Delta", "Lambda", "Phi", "Sigma")
}
SPELLED = {ord(letter): name for name, letter in GREEK.items()}
RESERVED = {"cp", "np", "sparse", "n", "d", "K", "dual"}  # by the source and the Gram matrix

SPARE_CONSTANTS = (("c", "k"), ("t", "z", "q", "h"), ("X", "A", "B", "D", "U"))  # by their axes
SPARE_SUBGRADIENTS = {"s": ("v", "u", "z"), "alpha": ("gamma",), "S": ("E",)}


def name_symbols(full: Lagrangian, dual: Program) -> None:
    found = (s for p in (full.primal, full.dual, dual) for f in p.forms() for s in f.symbols())
    about = {relation.about: relation for relation in full.primal.relations}
    copies = {copy: form.symbol for copy, form in full.stand_ins.items() if form.symbol}
    symbols = [s for s in dict.fromkeys([*filter(None, about), *found]) if s not in copies]
    symbols = [symbol for symbol in symbols if symbol.kind != "length"]
    # Users' names go first, and then the largest matrix is the one that is called X.
    symbols.sort(
        key=lambda s: (not _is_given(s, about), -prod(s.shape) * (len(s.shape) == 2), s.serial)
    )
    taken = set(RESERVED)
    for symbol in symbols:
        wanted = [name for name in map(_identifier, symbol.wanted) if name]
        if not wanted:
            wanted = list(SPARE_CONSTANTS[len(symbol.shape)] if symbol.kind == "constant" else "v")
        elif not _is_given(symbol, about):
            wanted += SPARE_SUBGRADIENTS.get(wanted[0], ())
        numbered = (f"{wanted[0]}_{k}" for k in count(2))
        symbol.name = next(name for name in chain(wanted, numbered) if name not in taken)
        taken.add(symbol.name)
    for copy, variable in copies.items():
        copy.name = variable.name
    if X := data_matrix(full.primal):  # if its two axes are one, that is called n
        length_of(X.shape[1]).name, length_of(X.shape[0]).name = "d", "n"


def in_python(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _is_given(symbol: Symbol, about: dict[Symbol | None, Relation]) -> bool:
    ours = symbol.meaning or symbol.definition or (symbol.kind == "dual" and symbol not in about)
    return bool(symbol.wanted[0]) and not ours


def _identifier(name: str) -> str:
    """Only letters, digits and underscores, so that a name is harmless in source and in LaTeX."""
    words = re.findall(r"[A-Za-z0-9]+", name.translate(SPELLED).replace("*", "_star"))
    return "_".join(["v", *words] if words and words[0][0].isdigit() else words)
