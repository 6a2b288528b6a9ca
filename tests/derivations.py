"""Derivations as people write them, and a way to judge one that has been changed."""

import svmqp

SOFT = r"""# The soft margin
$$
\min_{w, b, \xi} \frac12 \|w\|^2 + C \sum_i \xi_i \\
\text{s.t.} \quad y_i (w^T x_i + b) \ge 1 - \xi_i, \quad \xi_i \ge 0
$$
With $\alpha_i \ge 0$ and $\mu_i \ge 0$,
$$L = \frac12 \|w\|^2 + C \sum_i \xi_i - \sum_i \alpha_i [y_i (w^T x_i + b) - 1 + \xi_i] - \sum_i \mu_i \xi_i$$
$$\frac{\partial L}{\partial w} = w - \sum_i \alpha_i y_i x_i = 0$$
$$\frac{\partial L}{\partial b} = -\sum_i \alpha_i y_i = 0$$
$$\frac{\partial L}{\partial \xi_i} = C - \alpha_i - \mu_i = 0$$
Put these into it.
$$L = \sum_i \alpha_i - \frac12 w^T w \\
= \sum_i \alpha_i - \frac12 \sum_i \sum_j \alpha_i \alpha_j y_i y_j x_i^T x_j$$
So the dual is
$$\max_\alpha \sum_i \alpha_i - \frac12 \sum_{i,j} y_i y_j \alpha_i \alpha_j \langle x_i, x_j \rangle \\
\text{s.t.} \quad 0 \le \alpha_i \le C \\
\sum_i y_i \alpha_i = 0$$
At the optimum,
$$\alpha_i [y_i (w \cdot x_i + b) - 1 + \xi_i] = 0$$
$$\alpha_i = 0 \Rightarrow y_i (w \cdot x_i + b) \ge 1$$
Any row with $0 < \alpha_k < C$ gives
$$b = y_k - \sum_i \alpha_i y_i x_i^T x_k$$
"""
PRIMAL, WORK = SOFT[: SOFT.index("With")], SOFT[SOFT.index("With") :]

HARD = r"""# The hard margin
$$\min_{w, b} \frac12 \|w\|^2 \quad s.t. \quad y_i (w^T x_i + b) \ge 1$$
$$L = \frac12 \|w\|^2 + \sum_i \alpha_i (1 - y_i (w^T x_i + b))$$
It is stationary where $w = \sum_i \alpha_i y_i x_i$ and $\sum_i \alpha_i y_i = 0$.
$$\max_{\alpha \ge 0} \sum_i \alpha_i - \frac12 \| \sum_i \alpha_i y_i x_i \|^2 \quad s.t. \quad \sum_i \alpha_i y_i = 0$$
"""

DIET = r"""
$$\max_u p^T u \quad \text{sous} \quad M u \le r, \quad u \ge 0$$
$$V(u, \pi, \sigma) = p^T u + \pi^T (r - M u) + \sigma^T u = r^T \pi + (p - M^T \pi + \sigma)^T u$$
$$\min_\pi r^T \pi \quad \text{sous} \quad M^T \pi \ge p, \quad \pi \ge 0$$
"""

BALL = r"""
$$\min_{R, c, s} R^2 + D \sum_n s_n \quad s.t. \quad \|p_n - c\|^2 \le R^2 + s_n, \quad s_n \ge 0$$
$$F = R^2 + D \sum_n s_n + \sum_n \beta_n (\|p_n - c\|^2 - R^2 - s_n) - \sum_n \eta_n s_n$$
$$\sum_n \beta_n = 1, \qquad c = \sum_n \beta_n p_n$$
$$\max_\beta \sum_n \beta_n p_n \cdot p_n - \sum_{n,m} \beta_n \beta_m p_n \cdot p_m \\
s.t. \quad \sum_n \beta_n = 1, \quad \beta_n \in [0, D]$$
"""


def changed(text, *pairs):
    """With each old text, which must occur once, replaced by the new one after it."""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def judged(folder, text, name="notes.md", **options):
    (folder / name).write_text(text, "utf-8")
    return svmqp.verify(folder / name, **options)


def lines_with(verdict, status):
    return sorted({step.line for step in verdict.steps if step.status == status})
