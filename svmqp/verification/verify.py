"""`verify`, for Python functions and for files of notes."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from svmqp.data import validate
from svmqp.errors import InputError
from svmqp.verification.verdict import Verdict

if TYPE_CHECKING:  # a file of notes need not wait for CVXPY
    import cvxpy as cp

    from svmqp.models import Model


def verify(
    primal: "Callable[..., Model | cp.Problem] | str | PathLike",
    dual: "Callable[..., Model | cp.Problem] | None" = None,
    *,
    claim: Callable[..., object] | None = None,
    generator: Callable[[np.random.Generator], tuple] | None = None,
    given: str | PathLike | None = None,
    seed: int = 0,
    trials: int | None = None,
    **formulas: Callable[..., object],
) -> Verdict:
    r"""Judge a written derivation, or a dual, a formula or a claim, on many small problems.

    Parameters
    ----------
    primal, dual : callable
        Functions of (X, y, C), with y = ±1, that return a model or a cvxpy.Problem. In their
        place, give the path of a Markdown file, a LaTeX file or a notebook.
    given : str or path, optional
        For such a file, another that states its problem, and is read first.
    claim : callable, optional
        A function of (X, y, C, s), where s is the true solution, that should always be true.
    generator : callable, optional
        A function of a NumPy Generator that returns (X, y), or (X, y, C, *side data). The other
        functions then get the side data after C.
    seed : int
        Which problems are drawn.
    trials : int, optional
        How many are tried. The default is 45 with a dual and 180 without, or more if need be.
    **formulas : callable
        Functions of (X, y, C, s), each named after the variable that it should give. They
        are right if one optimum has all of their values.

    Returns
    -------
    Verdict
        Its status, and a small counterexample if there is one. For a file it also has the first
        wrong `line`, and `steps`.

    Raises
    ------
    InputError
        If a function has a slip: it gives the wrong shape, or it runs on no problem. Or if a
        file cannot be opened, or is past a limit.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.verify(svmqp.c_svm, w=lambda X, y, C, s: X.T @ (s.alpha * y)).status
    'holds'
    >>> from pathlib import Path
    >>> _ = Path("notes.md").write_text(r'''
    ... $$\min_x c^T x \quad s.t. \quad A x \le b$$
    ... $$L = c^T x + z^T (A x - b)$$
    ... $$\nabla_x L = c - A^T z = 0$$''')
    >>> verdict = svmqp.verify("notes.md")
    >>> verdict.status, verdict.line, verdict.steps[-1].mended
    ('fails', 4, '∂L/∂x = c + Aᵀz = 0')
    """
    seed = validate.whole("seed", seed)
    if not isinstance(primal, str | PathLike):
        from svmqp.verification.functions import verify_functions

        if given is not None:
            raise InputError("given= is for a file of notes, and not for functions.")
        return verify_functions(primal, dual, claim, generator, seed, trials, formulas)

    from svmqp.verification.written.notes import verify_notes

    others = {"dual": dual, "claim": claim, "generator": generator, "trials": trials, **formulas}
    if name := next((name for name, value in others.items() if value is not None), None):
        raise InputError(f"{name} is for functions. A file of notes takes only given= and seed=.")
    if not isinstance(given, str | PathLike | None):
        raise InputError("given must be the path of a file that states the problem.")
    return verify_notes(primal, given, seed)
