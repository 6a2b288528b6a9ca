"""Which symbols of a problem are its variables, and what kind of values each datum takes."""

from collections.abc import Sequence

from svmqp.verification.written.meaning.frames import Axis
from svmqp.verification.written.meaning.letters import INTERCEPTS, USUAL_VARIABLES, WEIGHTS
from svmqp.verification.written.meaning.outline import Derivation, Outline
from svmqp.verification.written.meaning.problems import Problem, unwrapped
from svmqp.verification.written.reading import trees
from svmqp.verification.written.reading.statements import Statement
from svmqp.verification.written.reading.trees import ONE, ZERO, Node

LABELS, POSITIVE, FRACTION, DEFINITE = "labels", "positive", "fraction", "definite"


def variables_of(outline: Outline, derivation: Derivation, problem: Problem) -> list[str]:
    """What stands under the min, and what the derivation treats as a variable besides."""
    body, stated = outline.statements[derivation.start : derivation.end], problem.likely_variables
    slopes = (node for statement in body for node in statement.whole if node.kind == "derivative")
    implied = [name for slope in slopes for name in slope.args[1].names]

    heads = map(unwrapped, body[0].sides) if derivation.lagrangian else ()
    arguments = [arg.text for head in heads if head.kind == "call" for arg in head.args]
    bounds = (c for c in problem.constraints if len(c.names) == 1 and c.text in "≤≥" and c.free)
    likely = [*arguments, *(bound.names[0] for bound in bounds), *USUAL_VARIABLES]

    is_over_x = "x" in problem.variables or ("x" in arguments and "w" not in problem.names)
    usual_data = {"C", "y", "X", "b" if is_over_x else "x"}
    data = usual_data | {
        n for dual in derivation.duals if not stated & set(dual.names) for n in dual.names
    }
    others = derivation.multipliers - {*problem.names, *INTERCEPTS, "ξ", "ζ", "ρ"}
    if weights := set(WEIGHTS) & set(problem.objective.names):  # w and ω are then one
        others |= set(WEIGHTS) - weights
    more = [
        *sorted(stated),
        *(name for name in implied if name not in usual_data),
        *(name for name in likely if name not in data),
    ]
    return list(dict.fromkeys(problem.variables + [name for name in more if name not in others]))


def kind_of(
    name: str,
    axes: Sequence[Axis],
    problem: Node,
    variables: Sequence[str],
    statements: Sequence[Statement],
) -> str:
    """Empty for any real numbers. `problem` lists the objective and the constraints' excesses."""
    said = [link for s in statements if s.names == (name,) for link in s.links]
    if not axes:
        is_below_one = any(link.text in "<≤" and link.args[1] == ONE for link in said)
        return FRACTION if name[0] in "ντ" or is_below_one else POSITIVE
    if len(axes) > 1:
        return DEFINITE if len(set(axes)) == 1 else ""
    signs = {ONE, trees.negated(ONE)}
    is_signs = any(node.kind == "list" and set(node.args) == signs for n in said for node in n)
    terms = (trees.unsigned(term) for formula in problem.args for term in formula.terms)
    is_target = any((term.kind, term.text) == ("symbol", name) for term in terms)
    if (is_signs and not is_target) or any(_is_label(name, n, variables) for n in problem):
        return LABELS
    is_positive = any(link.text in ">≥" and link.args[1] == ZERO for link in said)
    return POSITIVE if is_positive or name[0] == "C" else ""


def _is_label(name: str, node: Node, variables: Sequence[str]) -> bool:
    """Whether a node multiplies a score by this symbol, as in yᵢ(w·xᵢ + b) or diag(y)."""
    if (node.kind, node.text) == ("function", "diag"):
        return node.names == (name,) and name in "yt"
    if node.kind == "relation":  # a sum over one class
        return name in node.names
    is_entrywise = node.kind == "hadamard"
    factors = node.args if is_entrywise else node.factors
    has_name = any(f.text == name and (f.indices or is_entrywise) for f in factors)
    scores = [factor for factor in factors if set(factor.names) & set(variables)]
    is_affine = any(score.bare.kind == "add" and len(score.names) > 2 for score in scores)
    return has_name and bool(scores) and (name[0] in "yYt" or is_affine)
