"""Try a dual, a formula or a claim, each a Python function, on many small problems."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, islice

import cvxpy as cp
import numpy as np

from svmqp.data import validate
from svmqp.errors import InputError, listing
from svmqp.models import Model
from svmqp.verification.examples import Example, generated, shrunk
from svmqp.verification.outcomes import Refuted, Undecided
from svmqp.verification.trials import Trials
from svmqp.verification.verdict import Verdict

TRIALS = 45  # five at each C
MORE_WITHOUT_DUAL = 4  # times as many, since a formula may fail only in a rare kind of problem
SURVEYED = 5  # trials after a formula has failed, in case the fault is a slip in its code
ENOUGH = 10  # decided trials, below which a claim is not said to hold


def verify_functions(
    primal: Callable[..., Model | cp.Problem],
    dual: Callable[..., Model | cp.Problem] | None,
    claim: Callable[..., object] | None,
    generator: Callable[[np.random.Generator], tuple] | None,
    seed: int,
    trials: int | None,
    formulas: dict[str, Callable[..., object]],
) -> Verdict:
    given = {"dual": dual, "claim": claim, "generator": generator, "primal": primal, **formulas}
    for name, function in given.items():
        if not callable(function) and (function is not None or name in ("primal", *formulas)):
            raise InputError(f"{name} must be a function, such as lambda X, y, C: …")
    if dual is None and claim is None and not formulas:
        raise InputError(
            "There is nothing to verify. Give a dual, a formula such as b=, or claim=."
        )

    random = np.random.default_rng(seed)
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
