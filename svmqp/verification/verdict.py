"""What `verify` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from svmqp.arrays import Array
from svmqp.display import Block, Displayed, Paragraph, describe

if TYPE_CHECKING:
    from svmqp.verification.examples import Example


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
    line : int or None
        For a file, its first wrong line.
    steps : tuple
        For a file, each formula's `line`, `status`, `reason`, `formula` and `mended` form. Its
        status is "right", "wrong", "carried" (right given an earlier slip) or "not checked".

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
    counterexample: "Example | None" = None

    @property
    def headline(self) -> Paragraph:
        return Paragraph(f"{self.status.upper()}: {self.reason}", strong=True)

    def _describe(self, lines: Array | None = None) -> list[Block]:
        example = describe(self.counterexample) if self.counterexample else []
        return [self.headline, *example, Paragraph(self.tried)]
