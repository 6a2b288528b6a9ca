"""Give every symbol a name of its own: the user's, or the one that a textbook would choose."""

import keyword
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, count
from math import prod

from svmqp.duality.expressions import Form, Program, Symbol, length_of
from svmqp.duality.expressions.operators import AsDiagonal
from svmqp.duality.stages.kernelise import data_matrices

LETTERS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
GREEK = {
    name: unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}")
    for name in LETTERS.split()
}
CAPITALS = "gamma delta theta lambda xi pi sigma upsilon phi psi omega"  # that are not Latin too
GREEK |= {name.title(): GREEK[name].upper() for name in CAPITALS.split()}
SPELLED = {ord(letter): name for name, letter in GREEK.items()}
ALIASES = dict.fromkeys(["lam", "lamb", "lambd", "lamda", "lmbda", "lbd"], "lambda")
ALIASES |= {"eps": "epsilon", "varepsilon": "epsilon", "varphi": "phi", "ksi": "xi"}
MODULES = {"cp", "np", "sparse", "dual", "len"}  # which the source needs for itself

SPARE_CONSTANTS = (("c", "k"), ("t", "z", "q", "h"), ("X", "A", "B", "D", "U"))  # by their axes
SPARE_SUBGRADIENTS = {"s": ("v", "u", "z"), "alpha": ("gamma",), "S": ("E",), "tau": ("sigma",)}


@dataclass
class Names:
    """Those that are taken. Two that print alike, as lam and lambda do, count as one."""

    taken: set[tuple[str, str, bool]] = field(default_factory=set)

    def free(self, *wanted: str) -> str | None:
        name = next((name for name in wanted if parts_of(name) not in self.taken), None)
        self.taken |= {parts_of(name)} if name else set()
        return name

    def new(self, *wanted: str) -> str:
        options = chain(wanted, (f"{wanted[0]}_{k}" for k in count(2)))
        return next(filter(None, map(self.free, options)))


def parts_of(name: str) -> tuple[str, str, bool]:
    """Its letter or word, its subscript, and whether it has a star."""
    plain = re.sub(r"^([^_\d]+)(\d+)$", r"\1_\2", name.removesuffix("_star"))
    head, _, tail = plain.partition("_")
    return ALIASES.get(head, head), tail, name.endswith("_star")


def in_python(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) or name in MODULES else name


def name_symbols(primal: Program, others: list[Form], stand_ins: dict[Symbol, Form]) -> Names:
    forms, names, data = [*primal.forms(), *others], Names(), data_matrices(primal)
    multipliers = [*primal.by_symbol]
    labelled = {*multipliers, *primal.symbols("primal")}
    copies = {copy: form.symbol for copy, form in stand_ins.items() if form.symbol}
    found = dict.fromkeys([*multipliers, *(s for form in forms for s in form.symbols())])
    symbols = [s for s in found if s not in copies and s.kind != "length" and not _is_short(s)]

    has_rows = bool(data) or any(s.is_labels and s.shape[0] > 2 for s in symbols)

    def precedence(s: Symbol) -> tuple[int, ...]:
        """Users' names go first, and then the largest matrix is the one that is called X."""
        is_known = s in labelled or (s.is_labels and s.wanted == ("y",))
        return (
            not s.is_given,
            not is_known,
            -prod(s.shape) * (len(s.shape) == 2) * (not s.wanted[0]),
            s.serial,
        )

    for symbol in sorted(symbols, key=precedence):
        is_ours = not symbol.is_given and symbol not in labelled
        symbol.name = names.new(*_wanted(symbol, is_ours, has_rows))
    for copy, variable in copies.items():
        copy.name = variable.name
    steps = (step for form in forms for term in form.walk() for step in term.chain)
    if any(isinstance(step, AsDiagonal) for step in steps):
        names.free("I")
    _name_lengths(names, data, symbols, [s for s in found if s.kind == "length"])
    _name_parts(names, [s for s in dict.fromkeys([*data, *symbols]) if s.kind == "constant"])
    return names


def _is_short(symbol: Symbol) -> bool:
    """Whether it abbreviates a number that reads as well when it is written out, such as ‖a‖²."""
    return not symbol.shape and symbol.definition is not None and len(symbol.definition.terms) == 1


def _wanted(symbol: Symbol, is_ours: bool, has_rows: bool) -> Iterable[str]:
    if not (wanted := [name for name in map(_identifier, symbol.wanted) if name]):
        if symbol.is_symmetric and length_of(symbol.shape[0]) is length_of(symbol.shape[1]):
            return "K" * has_rows + "PQ"
        return SPARE_CONSTANTS[len(symbol.shape)] if symbol.kind == "constant" else "v"
    if is_ours and wanted[0] == "alpha" and not has_rows:
        return ("lambda", "nu", "eta") if symbol.sign else ("nu", "eta", "lambda")
    return [*wanted, *SPARE_SUBGRADIENTS.get(wanted[0], ()) * is_ours]


def _name_lengths(
    names: Names, data: list[Symbol], symbols: list[Symbol], used: list[Symbol]
) -> None:
    """The data has n rows of d features. Any other length is named if a formula has it."""
    wanted = {length_of(axis): (name,) for X in data[:1] for axis, name in zip(X.shape, "nd")}
    owners = [
        s for kind in ("primal", "constant") for s in symbols if s.kind == kind and not s.definition
    ]
    for owner in [*data[:1], *owners]:
        for position, length in enumerate(map(length_of, owner.shape)):
            if (length in wanted or length in used) and not length.name:
                usual = ("n", "m") if owner.kind == "primal" else ("m", "n")
                length.name, length.owner = (
                    names.new(*wanted.get(length, usual), "p", "N"),
                    (owner, position),
                )


def _name_parts(names: Names, constants: list[Symbol]) -> None:
    """Y = diag(y), the rows xᵢ of X, and under a kernel φ(xᵢ) and k."""
    maps = dict[Symbol, dict]()
    for symbol in constants:
        is_letter = len(symbol.name) == 1
        if symbol.is_labels and len(symbol.shape) == 1 and is_letter:
            symbol.names["diagonal"] = names.free(symbol.name.upper()) or ""
        elif symbol.is_points and symbol.name.startswith("Phi"):
            if (axis := length_of(symbol.shape[1])) not in maps:
                maps[axis] = {"map": names.new("phi", "psi"), "kernel": names.new("k", "kappa")}
            symbol.names |= maps[axis] | {"row": names.new("x", "z", "u")}
        elif len(symbol.shape) == 2 and is_letter and not symbol.is_symmetric:
            symbol.names["row"] = names.free(symbol.name.lower()) or ""


def _identifier(name: str) -> str:
    """Only letters, digits and underscores, so that a name is harmless in source and in LaTeX."""
    plain = unicodedata.normalize("NFKC", name).translate(SPELLED).replace("*", "_star")
    words = re.findall(r"[A-Za-z0-9]+", plain)
    return "_".join(["v", *words] if words and words[0][0].isdigit() else words)
