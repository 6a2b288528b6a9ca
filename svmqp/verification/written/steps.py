"""What was found about one formula."""

from dataclasses import dataclass, field

from svmqp.verification.written.reading import printing
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.tokens import Place
from svmqp.verification.written.reading.trees import Node

RIGHT, WRONG, CARRIED, NOT_CHECKED = "right", "wrong", "carried", "not checked"
STATUSES = (RIGHT, CARRIED, WRONG, NOT_CHECKED)


@dataclass(frozen=True)
class Step:
    """One formula of a written derivation, or one row of a chain.

    Attributes
    ----------
    status : {"right", "wrong", "carried", "not checked"}
        A step is "carried" if it is false, but right given an earlier slip.
    reason : str
        Where it holds, numbers at which it fails, or why it was not checked.
    file, line, cell
        Where it is. In a notebook, `cell` counts the cells and `line` the lines of that cell.
    formula : str
        The formula as it was read.
    mended : str or None
        The formula after one simple edit that makes it right, if one was found.
    """

    place: Place
    status: str
    reason: str
    tree: Node = field(repr=False)
    mended_tree: Node | None = field(default=None, repr=False)
    is_false: bool = field(default=False, repr=False)  # though it was not called wrong
    is_gap: bool = field(default=False, repr=False)  # whether it keeps the whole from holding

    @property
    def file(self) -> str:
        return self.place.file

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def cell(self) -> int | None:
        return self.place.cell

    @property
    def formula(self) -> str:
        return printing.text(self.tree)

    @property
    def mended(self) -> str | None:
        return printing.text(self.mended_tree) if self.mended_tree else None


def unchecked(place: Place, why: str, formula: Node) -> Step:
    """Only a word gets a capital, since α and w must stay as they are."""
    is_word = why.partition(" ")[0] in ("it", "its", "no", "an", "the", "there")
    reason = why[:1].upper() + why[1:] if is_word else why
    return Step(place, NOT_CHECKED, f"{reason}.", formula, is_gap=True)


def unread_step(statement: Statement) -> Step:
    return unchecked(statement.place, statement.unread or "it has conditions", statement.chain)
