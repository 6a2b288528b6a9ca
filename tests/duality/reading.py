"""Evaluate a printed formula, from its text alone, in either notation."""

import re
from itertools import product

import numpy as np

INDICES = dict(zip("ᵢⱼₗₘₚᵣₛₜₖ", "ijlmprstk"))
SUB = "".join(INDICES)
FUNCTIONS = {
    "log det": lambda U: np.linalg.slogdet(U)[1],
    "λmax": lambda U: np.linalg.eigvalsh(U)[-1],
    "log": lambda u: np.log(np.maximum(u, 1e-300)),
    "exp": np.exp,
    "sign": np.sign,
    "diag": np.diag,
    "tr": np.trace,
    "vec": lambda U: U.ravel("F"),
    "max": lambda u, *more: np.max(np.broadcast_arrays(u, *more), axis=0) if more else np.max(u),
    "min": np.min,
    "Π": np.prod,
}
NORMS = {"₁": 1, "∞": np.inf, "₂": 2, "_F": "fro", "_*": "nuc"}
NUMBER = r"\d+(\.\d+)?(e[-+]\d+)?"


class Ones:
    """A 1 that is transposed or multiplied on, and so a vector of whatever length fits."""


class OutOfRange(Exception):
    """An index has passed the end of an array that it subscripts."""


def times(a, b):
    if isinstance(a, Ones):
        return np.sum(b, axis=0) if np.ndim(b) else b
    if isinstance(b, Ones):
        return np.sum(a, axis=1) if np.ndim(a) == 2 else a
    if np.ndim(a) == 1 and np.ndim(b) == 2 and len(b) == 1:
        return np.outer(a, b)
    found = a @ b if np.ndim(a) and np.ndim(b) else a * b
    return np.asarray(found).item() if np.size(found) == 1 else found


def over(index, body, at):
    """The body at each value of an index, until some array runs out."""
    found = []
    for value in range(1000):
        try:
            found.append(body(at | {index: value}))
        except OutOfRange as error:
            if index not in error.args:
                raise
            return found
    raise AssertionError(f"Nothing is indexed by {index}.")


class Reader:
    """Each method reads some text, and gives a function of the indices' values."""

    def __init__(self, text, values):
        self.text, self.values, self.follows_a_dot = text, values, False
        self.names = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))

    def take(self, pattern):
        if found := re.match(rf" *(?:{pattern})", self.text):
            self.text = self.text[found.end() :]
        return found

    def sum(self, closer=""):
        terms = [(-1 if self.take("−") else 1, self.term(closer))]
        while sign := self.take("[+−]"):
            terms.append((1 if "+" in sign[0] else -1, self.term(closer)))
        return lambda at: sum(sign * term(at) for sign, term in terms)

    def term(self, closer):
        found = self.factors(closer)
        while self.take("/"):
            found = (lambda a, b: lambda at: a(at) / b(at))(found, self.factor(closer))
        return found

    def factors(self, closer):
        if re.match(r" *Σ", self.text):
            return self.sigma(closer)
        first = self.factor(closer)
        if re.match(rf" *($|[-+−/=≤≥<>⪰,)⟩\]{closer}])", self.text):
            return first
        operator = self.take("[∘·]")
        if operator and "∘" in operator[0]:
            second = self.factor(closer)
            return lambda at: first(at) * second(at)
        self.follows_a_dot = bool(operator)
        rest = self.factors(closer)
        return lambda at: times(first(at), rest(at))

    def sigma(self, closer):
        found = self.take(rf"Σ([{SUB}])(?:∈({self.names}))?")
        index, body = INDICES[found[1]], self.term(closer)
        if found[2]:
            return lambda at: sum(body(at | {index: k}) for k in self.values[found[2]])
        return lambda at: sum(over(index, body, at))

    def factor(self, closer):
        found, self.follows_a_dot = self.primary(), False
        while not self.text.startswith(" ") and (step := self.postfix()):
            found = (lambda f, step: lambda at: step(f(at), at))(found, step)
        return found

    def postfix(self):
        if self.take("ᵀ"):
            return lambda u, at: np.atleast_2d(u) if np.ndim(u) == 1 else np.transpose(u)
        if self.take("²"):
            return lambda u, at: u**2
        if self.take("₊"):
            return lambda u, at: np.maximum(u, 0)
        if self.take("⁻¹"):
            return lambda u, at: np.linalg.inv(u)
        if self.take(r"\^"):
            exponent = self.primary()
            return lambda u, at: np.float_power(u, exponent(at))
        if found := self.take(f"[{SUB}]+"):
            return lambda u, at: self.entry(u, [INDICES[letter] for letter in found[0]], at)
        if found := self.take(r"\[([^]∈]+)\]"):
            return lambda u, at: self.entry(u, found[1].split(", "), at)
        return None

    def entry(self, u, keys, at):
        if past := [key for key, length in zip(keys, np.shape(u)) if at.get(key, 0) >= length]:
            raise OutOfRange(*past)
        known = self.values | at | {":": slice(None)}
        return u[tuple(int(key) if key.isdigit() else known[key] for key in keys)]

    def listed(self, closing, closer=""):
        items = [self.sum(closer)]
        while self.take(","):
            items.append(self.sum(closer))
        assert self.take(re.escape(closing)), self.text
        return lambda at: [item(at) for item in items]

    def primary(self):
        if self.take("1ᵀ") or (self.follows_a_dot and self.take(r"1(?![\d.])")):
            return lambda at: Ones()
        if found := self.take(f"{NUMBER}|½"):
            return lambda at: 0.5 if "½" in found[0] else float(found[0])
        if self.take("√"):
            inner = self.primary()
            return lambda at: np.sqrt(np.maximum(inner(at), 0))
        if found := self.take(rf"({'|'.join(FUNCTIONS)})([{SUB}]?)\("):
            items, function = self.listed(")"), FUNCTIONS[found[1]]
            if found[2]:
                return lambda at: function(np.ravel(over(INDICES[found[2]], items, at)))
            return lambda at: function(*items(at))
        if self.take(r"\("):
            self.follows_a_dot = False
            items = self.listed(")")
            return lambda at: np.hstack(own) if len(own := items(at)) > 1 else own[0]
        if self.take("⟨"):
            items = self.listed("⟩")
            return lambda at: np.sum(np.multiply(*items(at)))
        if self.take(r"\|"):
            items = self.listed("|", "|")
            return lambda at: np.abs(*items(at))
        if self.take("‖"):
            items, kind = self.listed("‖", "‖"), self.take(r"[₁∞₂]|_F|_\*")
            order = self.primary() if self.take("_") else lambda at: kind and NORMS[kind[0]]
            return lambda at: np.linalg.norm(np.atleast_1d(*items(at)), order(at))
        if found := self.take(rf"\[(\w) ∈ ({self.names})\]"):
            return lambda at: float(at[found[1]] in self.values[found[2]])
        return self.name()

    def name(self):
        if found := self.take(rf"(\w)([{SUB}]+)\*"):
            self.text = f"{found[1]}*{found[2]}{self.text}"
        found = self.take(f"({self.names})")
        assert found, f"Cannot read {self.text!r}"
        if callable(value := self.values[found[1]]) and self.take(r"\("):
            items = self.listed(")")
            return lambda at: value(*items(at))
        return lambda at: value


def sides_of(text, values):
    """Each side of a formula, as an array over its free indices, and the signs between them."""
    text, _, ranges = re.sub(r" {4}\(.*\)$", "", text).partition("  for all ")
    reader, sides, signs = Reader(text, values), [], []
    while not sides or (sign := reader.take("[=≤≥<>⪰]")):
        signs += [sign[0].strip()] if sides else []
        sides.append(reader.sum())
    assert not reader.text, reader.text
    return sides, signs, ranges


def value_of(text, values, shape):
    """The entries of one expression, whose free indices are i and then j."""
    (side,), _, ranges = sides_of(text, values)
    if not ranges:
        return np.broadcast_to(np.reshape(own := side({}), shape if np.ndim(own) else ()), shape)
    letters = [part.partition(" ∈ ") for part in ranges.split(", ")]
    lengths = iter(length for length in shape if length > 1)
    each = [values[among] if among else range(next(lengths)) for _, _, among in letters]
    found = [side({i: int(k) for (i, *_), k in zip(letters, ks)}) for ks in product(*each)]
    return np.reshape(found, shape)
