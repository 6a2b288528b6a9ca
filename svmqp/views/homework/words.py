"""An exercise's question and its worked solution, with the numbers put in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np

from svmqp.arrays import Array
from svmqp.display import Block, Paragraph, Table, for_terminal, mathml
from svmqp.results import Proof

SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉"
LATEX = {"α": r"\alpha ", "ξ": r"\xi ", "−": "-", "²": "^2", "≥": r"\ge ", "≤": r"\le ", "‖": r"\|"}
TERMS_PER_LINE = 4


@dataclass(frozen=True)
class Equation:
    """It is written as plain text, from which its LaTeX follows."""

    words: str

    def text(self) -> str:
        return "    " + for_terminal(self.words)

    def html(self) -> str:
        latex = re.sub(r"\((\d+)/(\d+)\)|(\d+)/(\d+)", r"\\frac{\1\3}{\2\4}", self.words)
        # In braces, a minus is spaced as a sign and not as a difference.
        latex = re.sub(r"(= |\(|, )(−(\\frac\{\d+\}\{\d+\}|\d+))", r"\1{\2}", latex)
        signs = LATEX | {low: f"_{digit}" for digit, low in enumerate(SUBSCRIPTS)}
        latex = "".join(signs.get(sign, sign) for sign in latex.replace(",  ", r",\quad "))
        return mathml(latex.replace("p*", "p^*").replace("d*", "d^*"))


class Worked:
    def __init__(self, proof: Proof) -> None:
        model = proof.solution.model
        self.proof, self.X, self.y = proof, model.X.astype(int), model.y.astype(int)
        self.C, self.alpha = model.preset.settings["C"], np.array(proof.alpha)
        self.is_hard = np.inf == self.C
        self.names = [f"α{SUBSCRIPTS[i + 1]}" for i in range(len(self.y))]
        self.Q = (self.X @ self.X.T) * np.outer(self.y, self.y)

    def question(self) -> list[Block]:
        kind = "hard-margin SVM" if self.is_hard else f"soft-margin SVM with C = {self.C}"
        rows = [[i + 1, _point(x), _signed(y)] for i, (x, y) in enumerate(zip(self.X, self.y))]
        return [
            Paragraph(f"Find the {kind} for these points, by hand."),
            Table(rows, ["i", "xᵢ", "yᵢ"]),
            Paragraph("1. Write the dual problem with these numbers in it."),
            Paragraph("2. Sketch the points, guess the support vectors, and solve the dual for α."),
            Paragraph("3. Recover w and b."),
            Paragraph("4. Show that your answer is optimal."),
        ]

    def solution(self) -> list[Block]:
        return [*self._dual(), *self._solved(), *self._recovered(), *self._checked()]

    def _dual(self) -> list[Block]:
        count, names = len(self.y), self.names
        products = [
            (Fraction(-self.Q[i, i], 2), f"{names[i]}²")
            if i == j
            else (-self.Q[i, j], names[i] + names[j])
            for i, j in combinations_with_replacement(range(count), 2)
        ]
        terms = [term for term in products if term[0]]
        lines = [terms[k : k + TERMS_PER_LINE] for k in range(0, len(terms), TERMS_PER_LINE)]
        bounds = "αᵢ ≥ 0" if self.is_hard else f"0 ≤ αᵢ ≤ {self.C}"
        return [
            Paragraph("1. The dual", strong=True),
            Paragraph(
                "The dual maximises D = Σᵢ αᵢ − ½ Σᵢ Σⱼ Qᵢⱼαᵢαⱼ, where Qᵢⱼ = yᵢyⱼ xᵢ·xⱼ. "
                "For these points, Q is:"
            ),
            Table([[_number(q) for q in row] for row in self.Q]),
            Paragraph("A product of two different multipliers occurs twice, so we maximise"),
            Equation("D = " + " + ".join(names)),
            *(Equation(_sum(line, is_continued=True)) for line in lines),
            Paragraph(f"subject to {bounds} for each i, and to Σᵢ αᵢyᵢ = 0, which here is"),
            Equation(f"{_sum(zip(self.y, names))} = 0"),
        ]

    def _solved(self) -> list[Block]:
        is_free = (self.alpha > 0) & (self.alpha < self.C)
        free, fixed = np.flatnonzero(is_free), np.flatnonzero(~is_free)

        def in_the_free(coefficients: Array) -> list[tuple]:
            known = coefficients[fixed] @ self.alpha[fixed]
            return [*((coefficients[j], self.names[j]) for j in free), (known, "")]

        guess = f"A sketch suggests that {_points(self.alpha == 0)} beyond the margin"
        if not self.is_hard:
            guess += f", and that {_points(self.alpha == self.C)} short of it"
        return [
            Paragraph("2. Solving it", strong=True),
            Paragraph(f"{guess}. Step 4 tests this guess. By complementary slackness it gives"),
            self._values(fixed),
            Paragraph(
                "The other multipliers are off their bounds. So for each of them the derivative "
                "of D is balanced by the equality alone, whose multiplier is b. That is "
                "Σⱼ Qᵢⱼαⱼ + yᵢb = 1, which says that point i lies on the margin. With the equality:"
            ),
            *(Equation(f"{_sum([*in_the_free(self.Q[i]), (self.y[i], 'b')])} = 1") for i in free),
            Equation(f"{_sum(in_the_free(self.y))} = 0"),
            Paragraph("These linear equations have one solution, which keeps the bounds on α:"),
            Equation(f"{self._values(free).words},  b = {_number(self.proof.b)}"),
        ]

    def _values(self, chosen: Array) -> Equation:
        return Equation(",  ".join(f"{self.names[i]} = {self.alpha[i]}" for i in chosen))

    def _recovered(self) -> list[Block]:
        w, b = np.array(self.proof.w), self.proof.b
        i = int(np.argmax((self.alpha > 0) & (self.alpha < self.C)))
        parts = _sum(zip(self.alpha * self.y, map(_point, self.X)))
        return [
            Paragraph("3. Recovering w and b", strong=True),
            Paragraph("Stationarity gives w = Σᵢ αᵢyᵢxᵢ:"),
            Equation(f"w = {parts} = {_point(w)}"),
            Paragraph(f"Point {i + 1} is on the margin, so b = yᵢ − w·xᵢ there, as in step 2:"),
            Equation(f"b = {_sum([(self.y[i], ''), (-w @ self.X[i], '')])} = {_number(b)}"),
        ]

    def _checked(self) -> list[Block]:
        w, xi = np.array(self.proof.w), np.array(self.proof.xi)
        margins, half = self.y * (self.X @ w + self.proof.b), w @ w / 2
        columns = {"αᵢ": self.alpha, "yᵢ(w·xᵢ + b)": margins} | ({} if self.is_hard else {"ξᵢ": xi})
        rows = [[i, *map(_number, row)] for i, row in enumerate(zip(*columns.values()), 1)]
        feasible = "Every yᵢ(w·xᵢ + b) is at least 1, so w and b are feasible, at the cost ½‖w‖²:"
        cost = f"{half}"
        if not self.is_hard:
            feasible = "With these slacks, w and b are feasible, at the cost ½‖w‖² + C Σᵢ ξᵢ:"
            cost = f"{half} + {self.C * xi.sum()} = {self.proof.p}"
        return [
            Paragraph("4. Why it is optimal", strong=True),
            Table(rows, ["i", *columns]),
            Paragraph(feasible),
            Equation(f"P = {cost}"),
            Paragraph("And α is feasible, with the value D = Σᵢ αᵢ − ½‖w‖²:"),
            Equation(f"D = {sum(self.alpha)} − {half} = {self.proof.d}"),
            Paragraph(
                "By weak duality, no feasible value of D exceeds any feasible cost P. These two "
                "are equal, so both are optimal."
            ),
        ]


def _number(value: Fraction | int) -> str:
    return str(value).replace("-", "−")


def _signed(label: int) -> str:
    return "+1" if label > 0 else "−1"


def _point(x: Array) -> str:
    return f"({', '.join(map(_number, x))})"


def _points(chosen: Array) -> str:
    *others, last = (str(i + 1) for i in np.flatnonzero(chosen))
    return f"points {', '.join(others)} and {last} lie" if others else f"point {last} lies"


def _sum(terms: Iterable[tuple], is_continued: bool = False) -> str:
    """Each term is a coefficient and what it multiplies, which may be nothing."""
    words = ""
    for coefficient, factor in terms:
        size = str(abs(coefficient))
        if factor:
            size = "" if size == "1" else f"({size})" if "/" in size else size
        words += f" {'+' if coefficient > 0 else '−'} {size}{factor}" if coefficient else ""
    if is_continued:
        return words.strip()
    return re.sub(r"^ \+ |^ (−) ", r"\1", words) or "0"
