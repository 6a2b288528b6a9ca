"""Formulas and sentences that can be shown as text or as LaTeX."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from svmqp.duality.forms import Call, Form
from svmqp.duality.notation import Notation
from svmqp.duality.program import Relation
from svmqp.duality.source import balanced
from svmqp.duality.symbols import Symbol


@dataclass(frozen=True)
class Formula:
    text: str
    latex: str


@dataclass(frozen=True)
class Line:
    """Words with a {} for each formula or, without words, one formula on a line of its own."""

    words: str
    formulas: tuple[Formula, ...] = ()

    def __str__(self) -> str:
        return (self.words or "    {}").format(*(formula.text for formula in self.formulas))


@dataclass(frozen=True)
class Step:
    title: str
    lines: tuple[Line, ...]

    def __str__(self) -> str:
        return "\n".join([self.title, *(f"  {line}" for line in self.lines)])


Writer = Callable[[Notation], object]


SIZES: ContextVar[dict[int, str]] = ContextVar("SIZES")  # the names of the lengths in a derivation


def formula(
    text: str, latex: str, *parts: Form | Symbol | Writer, gram: Symbol | None = None
) -> Formula:
    def written(template: str, notation: Notation) -> str:
        writers = (
            notation.form(p)
            if isinstance(p, Form)
            else notation.name(p.name)
            if isinstance(p, Symbol)
            else p(notation)
            for p in parts
        )
        return template.format(*writers)

    return Formula(
        written(text, Notation("text", SIZES.get(), gram)),
        written(latex, Notation("latex", SIZES.get(), gram)),
    )


def plain(template: str, *parts: Form | Symbol | Writer) -> Formula:
    return formula(template, template, *parts)


def shown(one: Formula) -> Line:
    return Line("", (one,))


def listed(symbols: list[Symbol]) -> Writer:
    return lambda notation: ", ".join(
        [f"{notation.name(s.name)}" for s in symbols[:8]] + ["..."] * (len(symbols) > 8)
    )


def written_relations(relations: list[Relation]) -> list[Formula]:
    """Each relation, with a lower and an upper bound on the same thing joined."""
    sides = [balanced(relation) for relation in relations]
    floors = {left: right for left, sense, right in sides if sense == ">=" and right.is_constant}
    capped = {left for left, sense, _ in sides if sense == "<="}
    written = []
    for left, sense, right in sides:
        if sense == "<=" and left in floors:
            written.append(formula("{} ≤ {} ≤ {}", r"{} \le {} \le {}", floors[left], left, right))
        elif not (sense == ">=" and left in capped and floors.get(left) == right):
            written.append(written_relation(left, sense, right))
    return sorted(written, key=lambda one: " = " not in one.text)


def written_relation(left: Form, sense: str, right: Form) -> Formula:
    leaf = left.terms[0].leaf if left.terms else None
    is_box = (
        isinstance(leaf, Call)
        and leaf.function == "abs"
        and left == Form.of(leaf)
        and left.shape
        and right.unspread
    )

    def first(notation: Notation) -> object:
        if is_box and isinstance(leaf, Call):
            return notation.write("largest", notation.form(leaf.arguments[0]))
        return notation.form(left)

    return plain("{}{}{}", first, lambda notation: notation.word(sense), right)


def paired(weight: Form, form: Form) -> Writer:
    """± ⟨weight, form⟩, to be added to what comes before it."""
    negative = bool(form.terms) and all(term.coefficient.number < 0 for term in form.terms)

    def write(notation: Notation) -> str:
        a, u = (
            notation.form(weight, whole=True),
            notation.form(-form if negative else form, whole=True),
        )
        key = ("left", "dot", "inner")[len(form.shape)]
        product = notation.write(key, u, a=f"{a:p}", gap="·" * (len(a.text) > 1))
        return f" {notation.word('-') if negative else '+'} {product}"

    return write
