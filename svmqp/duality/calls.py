"""Build and rewrite calls of nonlinear functions, in their simplest form."""

from collections.abc import Callable
from dataclasses import replace

from svmqp.duality.forms import Call, Form, Term, reduced
from svmqp.duality.operators import Scale
from svmqp.duality.symbols import Coefficient, Symbol

REDUCTIONS = ("norm", "norm_inf", "max", "log_sum_exp", "sum_largest", "quad_over_lin")
EVEN = ("abs", "square", "norm", "norm_inf", "quad_over_lin")  # f(−u) = f(u)


def call(function: str, u: Form, *more: Form, axis: int | None = None) -> Form:
    shape = reduced(u.shape, axis) if function in REDUCTIONS else u.shape
    if function in EVEN and u.terms and u.terms[0].coefficient.number < 0:
        u = -u
    if function == "square":
        return _square(u)
    if function in ("pos", "abs") and u.sign > 0:
        return u
    if function == "quad_over_lin" and more[0].is_positive:
        return _square(u).sum().times(more[0], -1)
    return Form.of(Call(function, (u, *more), shape, axis))


def _square(u: Form) -> Form:
    """Take outside the square whatever factors all the terms share."""
    if not u.terms:
        return u
    first, scalars = u.terms[0], [term.coefficient for term in u.terms]
    number = first.coefficient.number if len({abs(k.number) for k in scalars}) == 1 else 1
    powers = tuple(p for p in first.coefficient.powers if all(p in k.powers for k in scalars))
    if (shared := Coefficient(number, powers)) != Coefficient():
        return _square(_with(u, lambda t: replace(t, coefficient=t.coefficient / shared))) * (
            shared * shared
        )
    outer = first.chain[0] if first.chain else None
    if isinstance(outer, Scale) and all(term.chain[:1] == (outer,) for term in u.terms):
        return _square(_with(u, lambda t: replace(t, chain=t.chain[1:]))).apply(outer, outer)
    if isinstance(first.leaf, Call) and u == Form.of(first.leaf):
        if first.leaf.function == "norm":
            return _square(first.leaf.arguments[0]).sum(first.leaf.axis)
        if first.leaf.function == "abs":
            return _square(first.leaf.arguments[0])
    return Form.of(Call("square", (u,), u.shape))


def _with(u: Form, change: Callable[[Term], Term]) -> Form:
    return Form(tuple(map(change, u.terms)), u.shape)


def rewritten(form: Form, rule: Callable[[Form], Form]) -> Form:
    """Apply `rule` to the arguments of every call, innermost first, and then to the form."""
    terms: list[Term] = []
    for term in form.terms:
        if isinstance(leaf := term.leaf, Call):
            arguments = (rewritten(argument, rule) for argument in leaf.arguments)
            terms += with_leaf(term, call(leaf.function, *arguments, axis=leaf.axis)).terms
        else:
            terms.append(term)
    return rule(Form.collected(terms, form.shape))


def with_leaf(term: Term, value: Form) -> Form:
    return value.apply(*term.chain) * term.coefficient


def substituted(form: Form, symbol: Symbol, value: Form) -> Form:
    def rule(part: Form) -> Form:
        groups = (with_leaf(t, value).terms if t.leaf is symbol else (t,) for t in part.terms)
        return Form.collected((term for group in groups for term in group), part.shape)

    return rewritten(form, rule) if form.uses(symbol) else form
