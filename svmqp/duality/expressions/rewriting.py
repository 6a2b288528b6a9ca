"""Rewrite a form, and the forms inside its calls."""

from collections.abc import Callable
from dataclasses import replace

from svmqp.duality.expressions import operators as op
from svmqp.duality.expressions.forms import Call, Form, Term
from svmqp.duality.expressions.symbols import Symbol


def rewritten(form: Form, rule: Callable[[Form], Form]) -> Form:
    """Apply `rule` to the arguments of every call, innermost first, and then to the form."""
    terms: list[Term] = []
    for term in form.terms:
        if isinstance(leaf := term.leaf, Call):
            arguments = (rewritten(argument, rule) for argument in leaf.arguments)
            terms += _with_leaf(term, leaf.atom(*arguments, axis=leaf.axis)).terms
        else:
            terms.append(term)
    return rule(Form.collected(terms, form.shape))


def substituted(form: Form, symbol: Symbol, value: Form) -> Form:
    def rule(part: Form) -> Form:
        groups = (_with_leaf(t, value).terms if t.leaf is symbol else (t,) for t in part.terms)
        return Form.collected((term for group in groups for term in group), part.shape)

    return rewritten(form, rule) if form.uses(symbol) else form


def _with_leaf(term: Term, value: Form) -> Form:
    return value.apply(*term.chain) * term.coefficient


def solved(equation: Form, symbol: Symbol) -> Form | None:
    """The symbol's value where `equation` is 0, if it occurs once, with an invertible factor."""
    own, rest = equation.split(lambda term: term.leaf is symbol)
    if len(own.terms) != 1 or rest.uses(symbol) or not own.terms[0].coefficient.is_nonzero:
        return None
    undo = [_inverse(step) for step in reversed(own.terms[0].chain)]
    if not all(undo):
        return None
    return (-rest).apply(*filter(None, undo)) * own.terms[0].coefficient.inverse


def _inverse(step: op.Operator) -> op.Operator | None:
    if isinstance(step, op.Reshape | op.Transpose):
        return step.adjoint()
    if isinstance(step, op.Scale) and step.factor.is_nonzero:
        return replace(step, power=-step.power)
    return None


def trends(form: Form, symbol: Symbol) -> set[int]:
    """+1 if some term rises with the symbol, −1 if some falls, and 0 if that cannot be told."""
    found = set[int]()
    for term in (term for term in form.terms if Form((term,), ()).uses(symbol)):
        sign, leaf = Form((replace(term, leaf=None),), ()).sign, term.leaf
        if not isinstance(leaf, Call):
            found.add(sign)
        elif leaf.atom.is_increasing and leaf.arguments[0].sign > 0:
            found |= {sign * trend for trend in trends(leaf.arguments[0], symbol)}
        else:
            found.add(0)
    return found


def unfolded(form: Form) -> Form:
    """With each of its own calls that is printed with other functions, written with those."""
    terms: list[Term] = []
    for term in form.terms:
        call = term.leaf if isinstance(term.leaf, Call) else None
        shown = call and call.atom.shown_as and call.atom.shown_as(*call.arguments, **call.keywords)
        terms += _with_leaf(term, unfolded(shown)).terms if shown else [term]
    return Form.collected(terms, form.shape)
