"""Put a user's dual, formulas and claim to example after example, and keep the record."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np

from svmqp.models import as_model
from svmqp.results import Solution
from svmqp.verification.claims import Formula, Function, judge_claim, judge_formulas, role_of
from svmqp.verification.duals import judge_dual
from svmqp.verification.examples import Example
from svmqp.verification.oracle import Oracle
from svmqp.verification.outcomes import Doubt, NoValue, Refuted, Undecided, called

MATTERS = 1e-3  # a term with this share of the objective shows an error of 1% in itself
BALANCED = 0.05  # a share at which C suits the data's units
FACTORS = [10.0 ** (sign * decades) for decades in range(2, 52, 2) for sign in (-1, 1)]  # of C


@dataclass
class Health:
    """Whether a function runs. Where X is square, so does one that lacks a transpose."""

    failure: NoValue | None = None
    ran_on: set[str] = field(default_factory=set)  # "square" or "oblong"
    failed_on: set[str] = field(default_factory=set)

    @property
    def is_sound(self) -> bool:
        return "oblong" in self.ran_on

    @property
    def has_slip(self) -> bool:
        return not self.is_sound and ("oblong" in self.failed_on or not self.ran_on)


@dataclass
class Trials:
    primal: Function
    dual: Function | None
    formulas: Mapping[str, Function]
    claim: Function | None

    decided: list[Example] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    doubts: Counter[str] = field(default_factory=Counter)
    binding: dict[Hashable, tuple[int, str]] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)
    solved: Example | None = None  # the first that had an optimum
    health: dict[str, Health] = field(default_factory=lambda: defaultdict(Health))
    has_tested_claim: bool = False

    def run(self, example: Example, is_thorough: bool) -> Refuted | None:
        """Judge an example, and record what it shows."""
        try:
            oracle = self.oracle(example)
            if np.isfinite(oracle.value) and (self.slight_terms or self.solved is None):
                self.solved = self.solved or example
                for kind, share in oracle.shares().items():
                    self.shares[kind] = max(self.shares.get(kind, 0), share)
            self.judge(oracle, example, is_thorough)
        except Undecided as reason:
            (self.doubts if isinstance(reason, Doubt) else self.skipped)[str(reason)] += 1
            return None
        except Refuted as refutation:
            return refutation
        self.decided.append(example)
        for key, (level, name) in oracle.binding().items():
            self.binding[key] = max(self.binding.get(key, (0, name)), (level, name))
        return None

    def oracle(self, example: Example) -> Oracle:
        with self._watching("primal", example, Undecided):  # it may need data of another shape
            model = called(self.primal, *example.arguments)
        return Oracle.of(as_model(model))

    def judge(self, oracle: Oracle, example: Example, is_thorough: bool) -> None:
        """Return if the example agrees. A thorough trial tries other optimal multipliers too."""
        if self.dual is not None:
            with self._watching("dual", example, Doubt):
                claimed = called(self.dual, *example.arguments)
            judge_dual(oracle, claimed, self.dual)
        if self.formulas or self.claim:
            try:
                self._judge_at(oracle, example, oracle.solution)
                if is_thorough and (other := oracle.with_other_multipliers()):
                    self._judge_at(oracle, example, other)
            except Refuted:
                if oracle.is_faint:
                    raise Doubt("it failed, but rounding may have decided the solution") from None
                raise

    def _judge_at(self, oracle: Oracle, example: Example, s: Solution) -> None:
        formulas = []
        for name, function in self.formulas.items():
            with self._watching(role_of(name), example):
                formulas.append(Formula.of(name, function, example, s))
        judge_formulas(oracle, formulas, example, s)
        if self.claim is not None:
            with self._watching("claim", example):
                self.has_tested_claim |= judge_claim(self.claim, example, s)

    @contextmanager
    def _watching(
        self, role: str, example: Example, outcome: type[Undecided] | None = None
    ) -> Iterator[None]:
        """Note whether a user's function runs. If not, it is undefined or has this outcome."""
        health = self.health[role]
        shape = "square" if len(example.y) == example.X.shape[1] else "oblong"
        try:
            yield
        except NoValue as failure:
            health.failure = health.failure or failure
            health.failed_on.add(shape)
            if outcome is None and failure.is_typo:
                raise failure.as_slip(role) from failure.__cause__
            if outcome is not None:
                raise outcome(f"the {role} could not be built ({failure})") from None
            raise Refuted("undefined", f"the {role} is undefined here ({failure}).") from None
        except Refuted:
            health.ran_on.add(shape)
            raise
        health.ran_on.add(shape)

    @property
    def all_are_sound(self) -> bool:
        return all(health.is_sound for health in self.health.values())

    def require_no_slip(self) -> None:
        for role, health in self.health.items():
            if health.failure and health.has_slip:
                raise health.failure.as_slip(role) from health.failure.__cause__

    @property
    def slight_terms(self) -> list[str]:
        """The kinds of term that have been too small a part of the objective to be tested."""
        return [kind for kind, share in self.shares.items() if share < MATTERS]

    def balancing_factor(self) -> float | None:
        """What C must be multiplied by for such a term to matter, as in units far from 1."""
        example, slight = self.solved, self.slight_terms
        if example is None or not example.is_C_ours or not slight:
            return None
        for factor in FACTORS:
            with suppress(Undecided):
                shares = self.oracle(replace(example, C=example.C * factor)).shares()
                if any(shares.get(kind, 0) >= BALANCED for kind in slight):
                    return factor
        return None
