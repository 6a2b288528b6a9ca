"""The formulas, lines and steps of a derivation. They hold expressions, and print when asked."""

from dataclasses import dataclass, replace
from enum import Enum

from svmqp.duality import atoms
from svmqp.duality.cones import Cone
from svmqp.duality.expressions import Form, Relation, Symbol, long_axes
from svmqp.duality.expressions.operators import Product, RowForms
from svmqp.duality.printers.notation import Notation
from svmqp.duality.printers.sums import Sums
from svmqp.duality.printers.writing import SUM, Piece, Style, Writer

MAX_LISTED = 8  # symbols under a min or a max
LINE_WIDTH = 84  # characters of text, past which a sum goes on in the next row
BREAK = "\0"  # where it may
TEXT = Notation("text")


class Layout(Enum):
    """How a formula's parts are arranged, in text and in LaTeX."""

    ALONE = "{}", "{}"
    EQUAL = "{} = {}", "{} = {}"
    AT_MOST = "{} ≤ {}", r"{} \le {}"
    AT_LEAST = "{} ≥ {}", r"{} \ge {}"
    BELOW = "{} < {}", "{} < {}"
    ABOVE = "{} > {}", "{} > {}"
    BETWEEN = "{} ≤ {} ≤ {}", r"{} \le {} \le {}"
    INSIDE = "{} < {} < {}", "{} < {} < {}"
    SEMIDEFINITE = "{} ⪰ {}", r"{} \succeq {}"
    MINIMIZE = "minimise over {}:  {}", r"\min_{{{}}}\quad {}"
    MAXIMIZE = "maximise over {}:  {}", r"\max_{{{}}}\quad {}"
    AS_MAXIMUM = "{} = max over {} of {}", r"{} = \max_{{{}}}\ {}"
    STATIONARY = "∂{}/∂{} = {} = 0", r"\frac{{\partial {}}}{{\partial {}}} = {} = 0"
    FUNCTION = "{}({}) = {}", r"{}\left({}\right) = {}"
    INFIMUM = "{}({}) = inf over {} of {}", r"{}\left({}\right) = \inf_{{{}}}\ {}"
    UNBOUNDED = "{} = −∞", r"{} = -\infty"
    DIAGONAL = "{} = diag({})", r"{} = \mathrm{{diag}}({})"
    SET = "{} = {{{}}}", r"{} = \{{{}\}}"
    VECTOR = "{} = ({})", "{} = ({})"
    WEAK_DUALITY = (
        "{0}p* = min over {1} max over {2} of {3}  ≥  max over {2} min over {1} of {3} = {0}d*",
        r"{0}p^* = \min_{{{1}}}\ \max_{{{2}}}\ {3} \;\ge\; "
        r"\max_{{{2}}}\ \min_{{{1}}}\ {3} = {0}d^*",
    )


class Lead(Enum):
    """What stands before a formula in a display."""

    NONE = "", ""
    SUBJECT_TO = "subject to  ", r"\text{subject to}\quad "
    ALSO = " " * 12, ""
    IF = "    if   ", r"\qquad\text{if } "
    AND = "    and  ", r"\qquad\text{and } "


SENSES = {
    "==": Layout.EQUAL,
    "<=": Layout.AT_MOST,
    ">=": Layout.AT_LEAST,
    ">>": Layout.SEMIDEFINITE,
}


@dataclass(frozen=True)
class Words:
    """A part that is no expression, in text and in LaTeX."""

    text: str
    latex: str


def name_of(name: str, index: str = "") -> Words:
    return Words(Writer("text").name(name, index).text, Writer("latex").name(name, index).text)


Part = Form | Symbol | list[Symbol] | Words | str


@dataclass(frozen=True)
class Formula:
    layout: Layout
    parts: tuple[Part, ...]
    notation: Notation = TEXT
    lead: Lead = Lead.NONE
    label: Symbol | None = None  # a constraint's multiplier
    has_range: bool = True
    at: str = ""  # the letters of one entry, if it is not about all of them

    @property
    def text(self) -> str:
        return self._written("text").replace(BREAK, "")

    @property
    def latex(self) -> str:
        return self._written("latex").replace(BREAK, "")

    def rows(self, style: Style) -> list[str]:
        """The formula in as many rows as it needs."""
        rows, width = [""], 0
        for text, own in zip(*(self._written(each).split(BREAK) for each in ("text", style))):
            if width and width + len(text) > LINE_WIDTH:
                rows, width = [*rows, ""], 8
            rows[-1], width = rows[-1] + own, width + len(text)
        return rows

    def _written(self, style: Style) -> str:
        notation, is_latex, ranges = replace(self.notation, style=style), style == "latex", ""
        shape = next((p.shape for p in self.parts if isinstance(p, Form) and p.shape), ())
        if isinstance(notation, Sums) and self.layout is not Layout.SEMIDEFINITE:
            at = notation.indices(shape, self.at)
            notation = notation.moved(*at)
            ranges = ", ".join(notation.ranging(i, axis) for i, axis in zip(at, shape) if i)
        text = self.layout.value[is_latex].format(*(_piece(part, notation) for part in self.parts))
        if ranges and self.has_range and not self.at:
            text += (r"\qquad\text{for all } " if is_latex else "  for all ") + ranges
        if self.label:
            text += (r" \qquad ({})" if is_latex else "    ({})").format(
                notation.form(Form.of(self.label))
            )
        return self.lead.value[is_latex] + text


def _piece(part: Part, notation: Notation) -> Piece:
    match part:
        case Form():
            piece = notation.form(part)
            return replace(piece, text=BREAK.join(piece.addends) or piece.text)
        case Symbol():
            return Notation.symbol(notation, part)
        case list():
            names = [f"{Notation.symbol(notation, symbol)}" for symbol in part[:MAX_LISTED]]
            part = ", ".join(names + ["..."] * (len(part) > MAX_LISTED))
        case Words():
            part = getattr(part, notation.style)
    return Piece(str(part), SUM, notation)


@dataclass(frozen=True)
class Line:
    """Words with a {} for each formula or, without words, one formula on a line of its own."""

    words: str
    formulas: tuple[Formula, ...] = ()

    def __str__(self) -> str:
        if not self.words:
            return "    " + f"\n{' ' * 11}".join(self.formulas[0].rows("text"))
        return self.words.format(*(formula.text.replace("  ", " ") for formula in self.formulas))


@dataclass(frozen=True)
class Step:
    title: str
    lines: tuple[Line, ...]

    def __str__(self) -> str:
        return "\n".join([self.title, *(f"  {line}" for line in self.lines)])


def formula(layout: Layout, *parts: Part) -> Formula:
    return Formula(layout, parts)


def shown(one: Formula, lead: Lead = Lead.NONE) -> Line:
    return Line("", (replace(one, lead=lead),))


def sentence(words: str, *parts: Part | Formula) -> Line:
    """With several formulas, none says "for all i"."""
    own = [p if isinstance(p, Formula) else formula(Layout.ALONE, p) for p in parts]
    is_crowded = sum(isinstance(part, Formula) for part in parts) > 1
    return Line(words, tuple(replace(one, has_range=not is_crowded) for one in own))


def listed(count: int) -> str:
    """Places for this many formulas in a sentence."""
    return ", ".join(["{}"] * (count - 1)) + " and " * (count > 1) + "{}"


def of_relations(relations: list[Relation]) -> list[Formula]:
    """Equations first, and a lower and an upper bound on the same thing joined."""
    sides = [r.balanced for r in sorted(relations, key=lambda r: r.cone is not Cone.ZERO)]
    floors = {left: right for left, sense, right in sides if sense == ">=" and right.is_constant}
    capped = {left for left, sense, _ in sides if sense == "<="}
    formulas = []
    for left, sense, right in sides:
        if sense == "<=" and left in floors:
            formulas.append(formula(Layout.BETWEEN, floors[left], left, right))
        elif not (sense == ">=" and left in capped and floors.get(left) == right):
            formulas.append(comparison(left, sense, right))
    return formulas


def comparison(left: Form, sense: str, right: Form) -> Formula:
    """One bound on the magnitude of every entry is written as a bound on the largest."""
    call, bound = left.call, right.unspread
    if call and call.atom is atoms.ABS and long_axes(left.shape) and bound and sense == "<=":
        return formula(SENSES[sense], atoms.NORM_INF(call.arguments[0]), bound)
    return formula(SENSES[sense], left, right)


def as_written(r: Relation) -> Formula:
    """CVXPY forgets which way a constraint was written, so the side with more to it goes first."""
    if r.cone is Cone.SEMIDEFINITE:
        return comparison(r.right, ">>", r.left)
    if r.cone is Cone.NONNEGATIVE and has_more_to_it(r.right, r.left):
        return comparison(r.right, ">=", r.left)
    return comparison(r.left, r.cone.value, r.right)


def has_more_to_it(one: Form, other: Form) -> bool:
    def weight(side: Form) -> tuple[bool, ...]:
        has_data = any(isinstance(s, Product | RowForms) for t in side.walk() for s in t.chain)
        return not side.is_constant, has_data, not (side.terms and side.terms[0].is_constant)

    return weight(one) > weight(other)
