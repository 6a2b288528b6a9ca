"""Names, numbers and products, as Unicode text, as LaTeX or as Python."""

import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import isclose
from typing import Literal

from svmqp.duality.stages.naming import GREEK, in_python, parts_of

Style = Literal["text", "latex", "python"]
SUM, TERM, PRODUCT, ATOM = range(4)  # how tightly a piece of writing binds
SUBSCRIPTS = str.maketrans("0123456789ijklmprst", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₘₚᵣₛₜ")
MAX_DENOMINATOR = 1000

# How tightly it binds, and then text, LaTeX and Python. {u:t} is a term, {u:f} a factor and {u:p}
# an atom: each gets parentheses if it needs them.
WRITINGS = {
    "parentheses": (ATOM, "({u})", r"\left({u}\right)", "({u})"),
    "transposed": (ATOM, "{u:p}ᵀ", r"{{{u:p}}}^\top", "{u:p}.T"),
    "column": (ATOM, "{u}", "{u}", "{u}[:, None]"),
    "power": (PRODUCT, "{u:p}^{a}", "{{{u:p}}}^{{{a}}}", "{u:p}**{a}"),
    "squared": (PRODUCT, "{u:p}²", "{{{u:p}}}^2", "{u:p}**2"),
    "scaled": (TERM, "{a:p}∘{u:p}", r"{a:p}\circ {u:p}", "cp.multiply({a}, {u})"),
    "inner": (
        ATOM,
        "⟨{a}, {u}⟩",
        r"\left\langle {a}, {u}\right\rangle",
        "cp.sum(cp.multiply({a}, {u}))",
    ),
    "dot": (PRODUCT, "{a:p}ᵀ{u:f}", r"{{{a:p}}}^\top {u:f}", "{a} @ {u:p}"),
    "centred dot": (PRODUCT, "{a:p}·{u:p}", r"{a:p}\cdot {u:p}", ""),
    "total": (PRODUCT, "1ᵀ{u:f}", r"\mathbf{{1}}^\top {u:f}", "cp.sum({u})"),
    "grand total": (ATOM, "⟨1, {u}⟩", r"\left\langle\mathbf{{1}}, {u}\right\rangle", "cp.sum({u})"),
    "total 0": (PRODUCT, "{u:p}ᵀ1", r"{{{u:p}}}^\top\mathbf{{1}}", "cp.sum({u}, axis=0)"),
    "total 1": (PRODUCT, "{u:p}1", r"{u:f}\mathbf{{1}}", "cp.sum({u}, axis=1)"),
    "ones": (ATOM, "1", r"\mathbf{{1}}", "np.ones({shape})"),
    "spread": (PRODUCT, "{u:p}·1", r"{u:f}\mathbf{{1}}", "{u:p} * np.ones({shape})"),
    "spread 0": (
        PRODUCT,
        "1{u:p}ᵀ",
        r"\mathbf{{1}}{{{u:p}}}^\top",
        "cp.outer(np.ones({rows}), {u})",
    ),
    "spread 1": (
        PRODUCT,
        "{u:f}1ᵀ",
        r"{u:f}\mathbf{{1}}^\top",
        "cp.outer({u}, np.ones({columns}))",
    ),
    "pick": (ATOM, "{u:p}[{a}]", "{{{u:p}}}_{{[{a}]}}", "{u:p}[{a}]"),
    "placing": (ATOM, "E[{a}]", "E_{{[{a}]}}", "sparse.eye_array({rows}).tocsc()[:, {a}]"),
    "reshape": (ATOM, "", "", 'cp.reshape({u}, {shape}, "F")'),
    "function": (ATOM, "{a}({u})", r"\mathrm{{{a}}}\left({u}\right)", "cp.{a}({u})"),
    "applied": (ATOM, "{a}({u})", r"{a}\left({u}\right)", ""),
    "sigma": (PRODUCT, "Σ{a} {u:t}", r"\sum{a} {u:t}", ""),
    "member": (ATOM, "{u} ∈ {a}", r"{u} \in {a}", ""),
    "F": (ATOM, "_F", "_F", ""),
    "axis 0": (ATOM, "_cols", r"_{{\mathrm{{cols}}}}", ", axis=0"),
    "axis 1": (ATOM, "_rows", r"_{{\mathrm{{rows}}}}", ", axis=1"),
    "-": (ATOM, "−", "-", "-"),
}


@dataclass(frozen=True)
class Piece:
    """Some writing, which puts itself in parentheses when a template needs that."""

    text: str
    level: int
    writer: "Writer"
    addends: tuple[str, ...] = ()  # with their signs, between which a line may break
    is_open: bool = False  # it ends in a Σ, which would take in whatever followed
    fraction: "tuple[Piece, Piece] | None" = None  # into which a coefficient can go

    def __format__(self, need: str) -> str:
        loose = self.level < {"": SUM, "t": TERM, "f": PRODUCT, "p": ATOM}[need]
        return self.writer.write("parentheses", u=self.text).text if loose else self.text


@dataclass(frozen=True)
class Writer:
    style: Style

    @property
    def is_python(self) -> bool:
        return self.style == "python"

    def atom(self, text: str) -> Piece:
        return Piece(text, ATOM, self)

    def write(self, key: str, **parts: object) -> Piece:
        level, *templates = WRITINGS[key]
        template = templates[("text", "latex", "python").index(self.style)]
        is_call = template.startswith(("cp.", "np.", "sparse."))
        is_open = key == "sigma" or (
            template.endswith(":f}") and getattr(parts["u"], "is_open", False)
        )
        return Piece(template.format(**parts), ATOM if is_call else level, self, is_open=is_open)

    def name(self, name: str, indices: str = "") -> Piece:
        if self.is_python:
            return self.atom(in_python(name))
        head, tail, starred = parts_of(name)
        if self.style == "text":
            tail = tail.translate(SUBSCRIPTS) if tail.isdigit() else f"_{tail}" * bool(tail)
            return self.atom(GREEK.get(head, head) + tail + self.subscript(indices) + "*" * starred)
        head = f"\\{head}" if head in GREEK else head if len(head) == 1 else rf"\mathit{{{head}}}"
        tail = tail if len(tail) < 2 or tail.isdigit() else rf"\mathrm{{{tail.replace('_', ',')}}}"
        below = self.subscript(",".join(filter(None, (tail, indices))))
        return self.atom(f"{{{head}{below}^*}}" if starred else head + below)

    def subscript(self, indices: str) -> str:
        if self.style == "text":
            return indices.translate(SUBSCRIPTS)
        return f"_{indices}" if len(indices) == 1 else f"_{{{indices}}}" * bool(indices)

    def number(self, size: float) -> tuple[list[Piece], list[Piece]]:
        """The factors above and below the line. A short decimal stays one, unless it is 1/2ᵏ."""
        ratio = Fraction(size).limit_denominator(MAX_DENOMINATOR)
        is_ratio = ratio.numerator < 10**6 and isclose(
            ratio, size, rel_tol=0 if self.is_python else 1e-14
        )
        is_decimal = isclose(round(size, 4), size, rel_tol=1e-14) and ratio.denominator > 1
        if is_ratio and (not is_decimal or 1 / ratio in (2, 4, 8, 16)):
            above, below = ([self.atom(str(k))] * (k != 1) for k in ratio.as_integer_ratio())
            return above, below
        text = repr(float(size)) if self.is_python else f"{size:.6g}"
        if self.style == "latex" and "e" in text:
            return [
                Piece(re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", text), PRODUCT, self)
            ], []
        return [self.atom(text)], []

    def product(self, *factors: Piece) -> Piece:
        """Side by side, with a dot or a space where two would run together."""
        if len(factors) < 2:
            return factors[0] if factors else self.atom("1")
        if self.is_python:
            return Piece(" * ".join(f"{factor:p}" for factor in factors), PRODUCT, self)
        written = [format(u, "p" if u.is_open else "f") for u in factors[:-1]] + [
            f"{factors[-1]:f}"
        ]
        gaps = (self._gap(before, after) for before, after in pairwise(written))
        text = written[0] + "".join(map(str.__add__, gaps, written[1:]))
        return Piece(text, PRODUCT, self, is_open=factors[-1].is_open)

    def _gap(self, before: str, after: str) -> str:
        if self.style == "latex":
            return (
                r" \cdot "
                if after[0].isdigit()
                else r"\,"
                if r"\cdot" in after or after.startswith(r"\mathbf")
                else " "
            )
        if after[0].isdigit() or after[0] == "½":
            return "·"
        is_word = re.match(r"[A-Za-z]{2}[a-z]|[a-z]{2}|\S[₀-₉]*\(\S+, ", after)
        is_word = is_word or re.search(r"([A-Za-z]?[a-z]{2}|_\w+|\^[\d.]+)\W?$", before)
        return " " * bool(
            is_word
            or re.match(r"[^\s(]+·[^1]", after)
            or (before[-1].isdigit() and after[0] in "eE")
        )

    def fraction(self, above: list[Piece], below: list[Piece]) -> Piece:
        top, bottom = self.product(*above), self.product(*below)
        if not below:
            return top
        if self.style == "latex":
            return Piece(rf"\frac{{{top}}}{{{bottom}}}", PRODUCT, self, fraction=(top, bottom))
        slash = " / " if self.is_python else "/"
        return Piece(f"{top:f}{slash}{bottom:p}", TERM, self, fraction=(top, bottom))

    def sum(self, signed: list[tuple[bool, Piece]]) -> Piece:
        """Of terms, each of which may be negative. A positive one goes first."""
        if not signed:
            return self.atom("0")
        if signed[0][0] and (positive := [part for part in signed if not part[0]]):
            signed.insert(0, signed.pop(signed.index(positive[0])))
        (negative, first), minus = signed[0], self.write("-").text
        if len(signed) == 1 and not negative:
            return first
        rest = (f" {minus if sign else '+'} {piece:t}" for sign, piece in signed[1:])
        addends = (minus * negative + f"{first:t}", *rest)
        return Piece("".join(addends), SUM, self, addends)
