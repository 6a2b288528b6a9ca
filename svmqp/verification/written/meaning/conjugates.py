"""Lines that write a convex term of L as a maximum of linear ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from svmqp.verification.written.meaning.glossary import Glossary
from svmqp.verification.written.meaning.problems import Constraint, is_conjugate, is_constraint
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.trees import Node

DOMAIN = 7  # statements after such a line that may bound its multipliers


@dataclass(frozen=True)
class Conjugate:
    """`term` is the maximum of `linear`, over new multipliers in a domain."""

    statement: Statement
    term: Node
    linear: Node
    names: list[str]
    domain: list[Constraint]


def conjugates_in(body: Sequence[Statement], glossary: Glossary) -> Iterator[Conjugate]:
    """Each one's multipliers join the glossary."""
    for at, statement in enumerate(body):
        if not is_conjugate(statement):
            continue
        term, (linear, *under) = statement.sides[0], statement.sides[1].args
        names = [item.text for item in under if item.kind == "symbol"]
        if not names or glossary.known & set(names) or not glossary.variables & set(term.names):
            continue
        glossary.known |= set(names)
        links = [item for item in under if item.kind == "relation"]
        for later in body[at + 1 : at + 1 + DOMAIN]:
            is_bound = is_constraint(later) and set(later.names) & set(names)
            if later.passage.is_display or not is_bound:
                break
            links += later.links
        domain = [Constraint.of(link, glossary.resolved(link)) for link in links]
        yield Conjugate(
            statement, glossary.resolved(term), glossary.resolved(linear), names, domain
        )
