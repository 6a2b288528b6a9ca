"""What an engine is: a name, the models that it accepts, and a way to answer them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from svmqp.box import Answer, Box
from svmqp.engines.options import SolverOptions
from svmqp.models import Model
from svmqp.results import Attempt, Result, Solution, from_answer, result_of

Answers = Iterator[tuple[Answer, int]]  # each with the number of steps taken so far


@dataclass(frozen=True)
class Engine:
    name: str
    accepts: Callable[[Model, SolverOptions], bool]
    run: Callable[[Model, SolverOptions], Iterator[Result]]  # ever better, until one is certified
    is_final: bool = False  # no later engine could do better in reasonable time


@dataclass(frozen=True, kw_only=True)
class BoxEngine(Engine):
    """It sees only a box problem, which may be a preset's or one that a formulation reduces to."""

    accepts_box: Callable[[Box, SolverOptions], bool]
    run_box: Callable[[Box, SolverOptions], Answers]


def box_engine(
    name: str,
    accepts: Callable[[Box, SolverOptions], bool],
    run: Callable[[Box, SolverOptions], Answers],
) -> BoxEngine:
    """Its answers to a preset are certified here."""

    def accepts_model(model: Model, options: SolverOptions) -> bool:
        return options.solver is None and model.box is not None and accepts(model.box, options)

    def run_model(model: Model, options: SolverOptions) -> Iterator[Result]:
        preset = model.preset
        for answer, steps in run(preset.box, options):
            c = preset.certify(preset.box, answer, options.tol)
            yield only_attempt(from_answer(preset, answer, c, name, steps))

    return BoxEngine(name, accepts_model, run_model, accepts_box=accepts, run_box=run)


def only_attempt(solution: Solution) -> Result:
    """The result of one run that gave both sides."""
    c = solution.certificate
    attempt = Attempt("both", solution.method, "finished", abs(c.gap), 0, c.ok)
    return result_of(solution, attempts=[attempt])
