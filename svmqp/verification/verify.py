"""`verify`: try a hand-written dual, formula or claim on many small problems."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import cvxpy as cp
import numpy as np

from svmqp.arrays import Array
from svmqp.data import validate
from svmqp.display import Block, Displayed, Paragraph, describe
from svmqp.errors import InputError, listing
from svmqp.models import Model
from svmqp.verification.examples import Example, generated, shrunk
from svmqp.verification.outcomes import Refuted, Undecided
from svmqp.verification.trials import Trials

TRIALS = 45  # five at each C
MORE_WITHOUT_DUAL = 4  # times as many, since a formula may fail only in a rare kind of problem
SURVEYED = 5  # trials after a formula has failed, in case the fault is a slip in its code
ENOUGH = 10  # decided trials, below which a claim is not said to hold


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """What `verify` found.

    Attributes
    ----------
    status : {"holds", "fails", "inconclusive"}
        "holds" means that no problem refuted the claim, which is evidence and not proof.
    reason, tried : str
        Why, and on which problems.
    kind : {"too high", "too low", "unbounded", "undefined", "false"} or None
        How the claim fails.
    counterexample : Example or None
        A small problem on which it fails, with `X`, `y` and `C`.

    Examples
    --------
    >>> import svmqp
    >>> verdict = svmqp.verify(svmqp.c_svm, b=lambda X, y, C, s: 1000)
    >>> verdict.status, verdict.kind, len(verdict.counterexample.y)
    ('fails', 'too high', 2)
    """

    status: str
    reason: str
    tried: str
    kind: str | None = None
    counterexample: Example | None = None

    def _describe(self, lines: Array | None = None) -> list[Block]:
        example = describe(self.counterexample) if self.counterexample else []
        headline = Paragraph(f"{self.status.upper()}: {self.reason}", strong=True)
        return [headline, *example, Paragraph(self.tried)]


def verify(
    primal: Callable[..., Model | cp.Problem],
    dual: Callable[..., Model | cp.Problem] | None = None,
    *,
    claim: Callable[..., object] | None = None,
    generator: Callable[[np.random.Generator], tuple] | None = None,
    seed: int = 0,
    trials: int | None = None,
    **formulas: Callable[..., object],
) -> Verdict:
    """Judge a dual, a formula or a claim on many small problems.

    Parameters
    ----------
    primal, dual : callable
        Functions of (X, y, C), with y = ±1, that return a model or a cvxpy.Problem.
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
        Its status, and a small counterexample if there is one.

    Raises
    ------
    InputError
        If a function has a slip: it gives the wrong shape, or it runs on no problem.

    Examples
    --------
    >>> import svmqp
    >>> svmqp.verify(svmqp.c_svm, w=lambda X, y, C, s: X.T @ (s.alpha * y)).status
    'holds'
    """
    given = {"dual": dual, "claim": claim, "generator": generator, "primal": primal, **formulas}
    for name, function in given.items():
        if not callable(function) and (function is not None or name in ("primal", *formulas)):
            raise InputError(f"{name} must be a function, such as lambda X, y, C: …")
    if dual is None and claim is None and not formulas:
        raise InputError(
            "There is nothing to verify. Give a dual, a formula such as b=, or claim=."
        )

    random = np.random.default_rng(validate.whole("seed", seed))
    usual = TRIALS if dual is not None else TRIALS * MORE_WITHOUT_DUAL
    wanted = usual if trials is None else validate.whole("trials", trials)
    record, first = Trials(primal, dual, formulas, claim), None
    for number, example in enumerate(_examples(record, random, generator, wanted), 1):
        refutation = record.run(example, is_thorough=number <= TRIALS)
        first = first or (refutation and (example, refutation, number))
        if first and record.all_are_sound and number >= first[2] + SURVEYED * (dual is None):
            break
    record.require_no_slip()
    if first:
        return _failure(record, *first, seed)
    return _without_failure(record, min(ENOUGH, wanted), seed)


def _examples(
    record: Trials, random: np.random.Generator, generator: Callable | None, wanted: int
) -> Iterator[Example]:
    """As many as are wanted, and then more for as long as the record shows something untested."""
    examples = (generated(trial, random, generator) for trial in count())
    yield from islice(examples, wanted)
    for example in islice(examples, wanted):
        is_priced = all(level == 2 for level, _ in record.binding.values())
        if is_priced and len(record.decided) >= ENOUGH:
            break
        yield example
    if factor := record.balancing_factor():
        yield from (replace(e, C=e.C * factor) for e in islice(examples, wanted))


def _failure(record: Trials, example: Example, first: Refuted, trial: int, seed: int) -> Verdict:
    refutations = [first]

    def refutes(candidate: Example) -> bool:
        try:
            record.judge(record.oracle(candidate), candidate, is_thorough=trial <= TRIALS)
        except Refuted as refutation:
            if refutation.kind == first.kind or "undefined" not in (refutation.kind, first.kind):
                refutations.append(refutation)
                return True
        except (Undecided, InputError):  # a simpler example may lose a class or a dimension
            pass
        return False

    example = shrunk(example, refutes)
    tried = (
        f"Found at problem {trial} with seed {seed}, and simplified {len(refutations) - 1} times."
    )
    return Verdict("fails", str(refutations[-1]), tried, refutations[-1].kind, example)


def _without_failure(record: Trials, enough: int, seed: int) -> Verdict:
    decided, binding = record.decided, record.binding.values()
    tried = f"Decided {len(decided)} problems with seed {seed}"
    if decided:
        spans = {"rows": [len(e.y) for e in decided], "features": [e.X.shape[1] for e in decided]}
        tried += ": " + ", ".join(f"{min(v)} to {max(v)} {k}" for k, v in spans.items())
        tried += f", C from {min(e.C for e in decided):g} to {max(e.C for e in decided):g}"
    tried += "."
    if bound := [name for level, name in binding if level]:
        tried += f" These constraints were binding in some: {listing(bound)}."
    for words, reasons in (("Could not settle", record.doubts), ("Skipped", record.skipped)):
        tried += "".join(f" {words} {n}, where {reason}." for reason, n in reasons.most_common(2))
    if record.doubts:
        reason = f"in some problems {record.doubts.most_common(1)[0][0]}."
    elif len(decided) < max(enough, 1):
        reason = "too few problems could be decided."
    elif record.claim is not None and not record.has_tested_claim:
        reason = "the claim was an empty array in every problem, so it had nothing to test."
    elif idle := [name for level, name in binding if not level]:
        reason = f"{listing(idle)} was never binding, so its part is untested. Pass a generator."
    elif record.dual is not None and record.slight_terms:
        reason = (
            f"the objective's {listing(record.slight_terms)} term was always too small to test. "
            "Pass a generator that makes it matter."
        )
    else:
        return Verdict("holds", "no problem refuted it. That is evidence, and not a proof.", tried)
    return Verdict("inconclusive", reason, tried)
