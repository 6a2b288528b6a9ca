"""Formulas as they are typed, against what they are read as."""

import pytest

from svmqp.verification.written.notes import read
from svmqp.verification.written.reading import printing

SPELLINGS = [
    (r"\dfrac{1}{2} \left\lVert \mathbf{w} \right\rVert^{2}", ["½‖w‖²"]),
    (r"{1 \over 2} ||{\bf w}||^2", ["½‖w‖²"]),
    (r"\begin{Vmatrix} \pmb w \end{Vmatrix}^2", ["‖w‖²"]),
    (r"y^{(i)} (\vec w^\top x^{(i)} + b) >= 1, \forall i", ["yᵢ(wᵀxᵢ + b) ≥ 1"]),
    (r"0 \leq \alpha_i \leq Cq, \quad i = 1, \dots, m", ["0 ≤ αᵢ ≤ Cq"]),
    (r"0 \le \alpha_i, \hat\alpha_i \le C", ["0 ≤ αᵢ ≤ C", "0 ≤ α̂ᵢ ≤ C"]),
    (r"\alpha_i, \alpha_i^* \in [0, C]", ["0 ≤ αᵢ ≤ C", "0 ≤ αᵢ* ≤ C"]),
    (r"\alpha \in \mathbb{R}^n_+", ["α ≥ 0"]),
    (r"\nabla_w \mathcal{L} = 0 \implies w = v \tag{3}", ["∂L/∂w = 0", "w = v"]),
    (r"\sum_i \alpha_i - \mu_i + C", ["Σᵢ (αᵢ − μᵢ) + C"]),
    (r"\sum_{i,j} \alpha_i \alpha_j - \sum \alpha_i", ["Σᵢⱼ αᵢαⱼ − Σᵢ αᵢ"]),
    (r"w^2 \to \min\limits_{w}", ["min[w] w²"]),
    (r"{\text{min} \atop w} \; w^2", ["min[w] w²"]),
    (r"最小化: w^2", ["min w²"]),
    (r"a &= b \\ &\quad + c \\ &= d", ["a = b + c = d"]),
    (r"a \le C \text{ e } b = 0", ["a ≤ C", "b = 0"]),
    (r"\only<2->{a = b} \mspace{2mu}", ["a = b"]),
    (r"\phi^T(x_i) <x_i, x_j>", ["φ(xᵢ)ᵀ⟨xᵢ, xⱼ⟩"]),
    (r"② ‖w‖² ≥ α₁", ["‖w‖² ≥ α₁"]),
]


def formulas(path, text):
    path.write_text(text, "utf-8")
    return [(s.place.line, printing.text(s.chain)) for s in read([path])[0]]


@pytest.mark.parametrize(("typed", "meant"), SPELLINGS)
def test_a_formula_is_read_as_it_is_meant(typed, meant, tmp_path):
    assert [text for _, text in formulas(tmp_path / "a.md", f"$${typed}$$")] == meant


def test_code_and_comments_hold_no_formulas(tmp_path):
    markdown = "```python\n$a = 1$\n```\n<!-- $b = 2$ -->\n`x` $c = 3$\n```math\nd = 4\n```"
    assert formulas(tmp_path / "a.md", markdown) == [(5, "c = 3"), (7, "d = 4")]
    latex = "% $a = 1$\n\\begin{verbatim}\n$b = 2$\n\\end{verbatim}\n\\[ c = 3 \\] 5\\% $d = 4$"
    assert formulas(tmp_path / "a.tex", latex) == [(5, "c = 3"), (5, "d = 4")]


def test_a_macro_is_expanded_on_the_line_that_uses_it(tmp_path):
    text = "\\newcommand{\\ip}[2][w]{\\langle #1, #2 \\rangle}\n\\def\\a{\\alpha}\n$\\ip{x} = \\a$"
    assert formulas(tmp_path / "a.tex", text) == [(3, "⟨w, x⟩ = α")]
