"""`exercise`: a seed in, a problem and its worked solution out."""

from dataclasses import dataclass

from svmqp.arrays import Array
from svmqp.data import validate
from svmqp.display import Block, Displayed, html_of
from svmqp.errors import InputError
from svmqp.models import Model
from svmqp.views.homework.problems import drawn
from svmqp.views.homework.words import Worked
from svmqp.views.templates import filled

FEWEST_POINTS, MOST_POINTS = 3, 8


@dataclass(frozen=True, repr=False)
class Text(Displayed):
    blocks: list[Block]

    def _describe(self, lines: Array | None = None) -> list[Block]:
        return self.blocks


@dataclass(frozen=True, repr=False)
class Exercise(Displayed):
    """A problem that can be solved by hand. Showing it shows only the question.

    Attributes
    ----------
    model : Model
        The problem, for `audit` to mark an answer against.
    question, solution
        Text that prints in a terminal, and that Jupyter typesets.

    Examples
    --------
    >>> import svmqp
    >>> print(svmqp.exercise(7).solution)
    1. The dual
    ...
    """

    model: Model
    question: Text
    solution: Text

    def _describe(self, lines: Array | None = None) -> list[Block]:
        return self.question.blocks


def exercise(seed: int | str, points: int = 4, hard_margin: bool = True) -> Exercise:
    """Make a problem in the plane whose only optimum has denominators of at most 10.

    Parameters
    ----------
    seed : int or str
        Such as a student's number or name. The same seed gives the same problem on any machine.
    points : int
        How many there are, from 3 to 8, or from 4 for the soft margin.
    hard_margin : bool
        If false, the problem has a C, and some point has slack.

    Returns
    -------
    Exercise
        The model, the question and the worked solution.

    Examples
    --------
    >>> import svmqp
    >>> problem = svmqp.exercise(7)
    >>> svmqp.audit(problem.model, w=[0, 1], b=0).ok
    False
    """
    fewest = FEWEST_POINTS + (not hard_margin)
    if not fewest <= (points := validate.whole("points", points)) <= MOST_POINTS:
        raise InputError(f"points must be from {fewest} to {MOST_POINTS}, but it is {points}.")
    worked = Worked(drawn(seed, points, bool(hard_margin)))
    return Exercise(worked.proof.solution.model, Text(worked.question()), Text(worked.solution()))


def page(title: str, *texts: Text) -> str:
    blocks = [block for text in texts for block in text.blocks]
    return filled("homework", title=title, body=html_of(blocks))
