"""The verdict on a file, from the findings on its derivations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from svmqp.arrays import Array
from svmqp.display import Block, Paragraph, Table
from svmqp.verification.verdict import Verdict
from svmqp.verification.written.findings import NO_DUAL, Finding
from svmqp.verification.written.reading import printing
from svmqp.verification.written.reading.tokens import Place
from svmqp.verification.written.steps import NOT_CHECKED, STATUSES, WRONG, Step

HOLDS = (
    "no example refuted any step from the primal to the dual. That is numerical evidence, and not "
    "a proof"
)
NO_PRIMAL = (
    "no primal problem was found before the derivation. If another file states it, name that file "
    "with given= or --given"
)


@dataclass(frozen=True, repr=False)
class WrittenVerdict(Verdict):
    """`notes` says what was not read, and `file` is the name of the file that was judged."""

    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()
    file: str = ""

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for finding in self.findings for step in finding.steps)

    @property
    def first_wrong(self) -> Step | None:
        return next((step for step in self.steps if step.status == WRONG), None)

    @property
    def line(self) -> int | None:
        return self.first_wrong.line if self.first_wrong else None

    @property
    def cell(self) -> int | None:
        return self.first_wrong.cell if self.first_wrong else None

    def where(self, place: Place) -> str:
        """A line's number, with its cell and with its file if that is another."""
        return str(place).removeprefix("line ") + f" of {place.file}" * (place.file != self.file)

    def _describe(self, lines: Array | None = None) -> list[Block]:
        blocks = [block for finding in self.findings for block in self._blocks(finding)]
        return [
            *blocks,
            *map(Paragraph, self.notes),
            self.headline,
            *[Paragraph(self.tried)] * bool(self.tried),
        ]

    def _blocks(self, finding: Finding) -> Iterator[Block]:
        primal = finding.primal
        yield Paragraph(f"The primal, as read from line {self.where(primal.place)}:")
        constraints = [
            (f"s.t. {printing.text(c)}", f"({name})" * bool(name)) for c, name in primal.constraints
        ]
        yield Table([(printing.text(primal.goal), ""), *constraints])
        yield Paragraph(primal.roles)
        if finding.steps:
            rows = [
                (
                    self.where(s.place),
                    s.status.upper() if s.status == WRONG else s.status,
                    s.formula,
                )
                for s in finding.steps
            ]
            yield Table(rows, ("line", "status", "formula"))
        explained = (step for step in finding.steps if step.status in (WRONG, NOT_CHECKED))
        for step in {(step.place, step.reason): step for step in explained}.values():
            yield Paragraph(f"Line {self.where(step.place)} is {step.status}. {step.reason}")
            yield Table([("mended:", step.mended)]) if step.mended else Paragraph("")


def concluded(
    findings: Sequence[Finding], notes: Sequence[str], seed: int, file: str
) -> WrittenVerdict:
    steps = [step for finding in findings for step in finding.steps]
    doubt = next((finding.doubt for finding in findings if finding.doubt), "")
    examples = sum(finding.examples for finding in findings)
    tried = (
        f"The formulas were evaluated on {examples} small random data sets, with seed {seed}."
        * bool(examples)
    )
    if wrong := next((step for step in steps if step.status == WRONG), None):
        status, reason = "fails", f"{wrong.place} of {wrong.file} is the first that is wrong"
    elif doubt or not any(finding.has_dual for finding in findings):
        status, reason = "inconclusive", doubt or (NO_DUAL if findings else NO_PRIMAL)
    else:
        unchecked = sum(step.status == NOT_CHECKED for step in steps)
        status = "holds"
        reason = HOLDS
        reason += f". Of the other formulas, {unchecked} could not be checked" * bool(unchecked)
    return WrittenVerdict(status, f"{reason}.", tried, findings=findings, notes=notes, file=file)


def summary(verdicts: Mapping[str, WrittenVerdict]) -> Table:
    """One row for each file, with the number of its steps that have each status."""
    rows = [
        (
            file,
            verdict.status,
            verdict.where(verdict.first_wrong.place) if verdict.first_wrong else "",
            *(sum(step.status == status for step in verdict.steps) for status in STATUSES),
        )
        for file, verdict in verdicts.items()
    ]
    return Table(rows, ("file", "verdict", "first wrong line", *STATUSES))
