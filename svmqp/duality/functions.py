"""The nonlinear functions: how each is written, and its conjugate.

A conjugate rule states  c·f(u) = max over s of  ⟨s, u⟩ − price,  for a weight c ≥ 0 that may hold
multipliers. To support another atom, add a row to FUNCTIONS.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from svmqp.duality.calls import call
from svmqp.duality.forms import Call, Form
from svmqp.duality.program import Relation
from svmqp.duality.symbols import Coefficient

New = Callable[..., Form]  # makes a multiplier, of the first argument's shape unless given one


@dataclass(frozen=True)
class Conjugate:
    slopes: list[Form]  # s, for each argument that is not a constant setting
    price: Form = field(default_factory=lambda: Form((), ()))
    domain: list[Relation] = field(default_factory=list)


@dataclass(frozen=True)
class Function:
    text: str
    latex: str
    python: str
    conjugate: Callable[[Call, Form, New], Conjugate] | None = None
    atom: str = ""  # the name of the CVXPY class, where the arguments carry over as they are


def nonnegative(s: Form) -> Relation:
    return Relation(Form((), s.shape), s)


def square_price(s: Form, c: Form, new: New) -> tuple[Form, list[Relation]]:
    """Σ s²/(4c)"""
    if c.is_positive:
        return call("square", s).times(c, -1).sum() * 0.25, []
    if c.unspread:
        return call("quad_over_lin", s, c.unspread * 4), [nonnegative(c.unspread)]
    bound = new(wanted=("tau",))
    return bound.sum(), [nonnegative(call("product_less_square", s, c, bound))]


def _square(f: Call, c: Form, new: New) -> Conjugate:
    s = new()
    return Conjugate([s], *square_price(s, c, new))


def _huber(f: Call, c: Form, new: New) -> Conjugate:
    price, domain = square_price(s := new(), c, new)
    reach = c.times(f.arguments[1].spread(c.shape)) * 2
    return Conjugate([s], price, [*domain, Relation(call("abs", s), reach)])


def _abs(f: Call, c: Form, new: New) -> Conjugate:
    return Conjugate([s := new()], domain=[Relation(call("abs", s), c)])


def _norm(f: Call, c: Form, new: New) -> Conjugate:
    return Conjugate([s := new()], domain=[Relation(call("norm", s, axis=f.axis), c)])


def _norm_inf(f: Call, c: Form, new: New) -> Conjugate:
    return Conjugate([s := new()], domain=[Relation(call("abs", s).sum(f.axis), c)])


def _pos(f: Call, c: Form, new: New) -> Conjugate:
    return Conjugate([s := new(sign=1)], domain=[nonnegative(s), Relation(s, c)])


def _maximum(f: Call, c: Form, new: New) -> Conjugate:
    if ratio := _opposite_multiple(*f.arguments):  # max(u, −τu) has one slope, from −τ to 1
        return Conjugate([s := new()], domain=[Relation(c * ratio, s), Relation(s, c)])
    shares = [new(sign=1) for _ in f.arguments[1:]]
    shares.append(c - sum(shares[1:], shares[0]))
    return Conjugate(shares, domain=[*map(nonnegative, shares)])


def _opposite_multiple(u: Form, v: Form, *more: Form) -> Coefficient | None:
    if more or not (u.terms and v.terms and u.terms[0].coefficient.is_nonzero):
        return None
    ratio = v.terms[0].coefficient / u.terms[0].coefficient
    return ratio if ratio.sign < 0 and not (u * ratio - v).terms else None


def _max(f: Call, c: Form, new: New) -> Conjugate:
    return Conjugate([s := new(sign=1)], domain=[nonnegative(s), Relation(s.sum(f.axis), c, True)])


def _sum_largest(f: Call, c: Form, new: New) -> Conjugate:
    s, total = new(sign=1), c.times(f.arguments[1].spread(c.shape))
    box = [nonnegative(s), Relation(s, c.spread(s.shape, f.axis))]
    return Conjugate([s], domain=[*box, Relation(s.sum(f.axis), total, True)])


def _log_sum_exp(f: Call, c: Form, new: New) -> Conjugate:
    simplex = _max(f, c, new)
    (s,) = simplex.slopes
    return Conjugate([s], call("rel_entr", s, c.spread(s.shape, f.axis)).sum(), simplex.domain)


def _logistic(f: Call, c: Form, new: New) -> Conjugate:
    box = _pos(f, c, new)
    (s,) = box.slopes
    return Conjugate([s], (call("rel_entr", s, c) + call("rel_entr", c - s, c)).sum(), box.domain)


def _exp(f: Call, c: Form, new: New) -> Conjugate:
    return Conjugate([s := new(sign=1)], (call("rel_entr", s, c) - s).sum(), [nonnegative(s)])


def _inv_pos(f: Call, c: Form, new: New) -> Conjugate:
    s = new(sign=1)
    if c.is_constant:
        return Conjugate([-s], call("sqrt", s.times(c)).sum() * -2, [nonnegative(s)])
    root = new(wanted=("tau",))
    cone = nonnegative(call("product_less_square", root, c, s))
    return Conjugate([-s], -root.sum(), [nonnegative(s), cone])


# In the templates, {0} is an argument, {1:p} one in parentheses if it needs them, {all} all of
# them, and {axis} and {shape} are the call's.
FUNCTIONS = {
    "square": Function("{0:p}²", "{0:p}^2", "cp.square({0})", _square),
    "abs": Function("|{0}|", r"\left|{0}\right|", "cp.abs({0})", _abs, "abs"),
    "pos": Function("({0})₊", r"\left({0}\right)_+", "cp.pos({0})", _pos),
    "norm": Function("‖{0}‖{axis}", r"\left\|{0}\right\|{axis}", "cp.norm2({0}{axis})", _norm),
    "norm_inf": Function(
        "‖{0}‖∞{axis}",
        r"{{\left\|{0}\right\|_\infty}}{axis}",
        "cp.norm_inf({0}{axis})",
        _norm_inf,
        "norm_inf",
    ),
    "maximum": Function("max({all})", r"\max\left({all}\right)", "cp.maximum({all})", _maximum),
    "max": Function(
        "max{axis}({0})", r"\max{axis}\left({0}\right)", "cp.max({0}{axis})", _max, "max"
    ),
    "sum_largest": Function(
        "sum_largest{axis}({all})",
        r"\mathrm{{sumlargest}}{axis}\left({all}\right)",
        "cp.sum_largest({all}{axis})",
        _sum_largest,
    ),
    "huber": Function(
        "huber({all})", r"\mathrm{{huber}}\left({all}\right)", "cp.huber({all})", _huber
    ),
    "logistic": Function(
        "log(1 + exp({0}))",
        r"\log\left(1 + \exp\left({0}\right)\right)",
        "cp.logistic({0})",
        _logistic,
        "logistic",
    ),
    "exp": Function("exp({0})", r"\exp\left({0}\right)", "cp.exp({0})", _exp, "exp"),
    "log_sum_exp": Function(
        "log Σ{axis} exp({0})",
        r"\log\sum{axis}\exp\left({0}\right)",
        "cp.log_sum_exp({0}{axis})",
        _log_sum_exp,
        "log_sum_exp",
    ),
    "inv_pos": Function("(1/{0:p})", r"\frac{{1}}{{{0}}}", "cp.inv_pos({0})", _inv_pos),
    # These appear only in duals.
    "sqrt": Function("√{0:p}", r"\sqrt{{{0}}}", "cp.sqrt({0})"),
    "rel_entr": Function(
        "({0:p} log({0:p}/{1:p}))",
        r"\left({0:p}\log\frac{{{0}}}{{{1}}}\right)",
        "cp.rel_entr({all})",
    ),
    "quad_over_lin": Function(
        "‖{0}‖²/{1:p}", r"\frac{{\left\|{0}\right\|^2}}{{{1}}}", "cp.quad_over_lin({all})"
    ),
    "product_less_square": Function(
        "(4{1:p}∘{2:p} − {0:p}²)",
        r"\left(4{1:p}\circ {2:p} - {0:p}^2\right)",
        # The same set as a second-order cone.
        '({1:p} + {2:p} - cp.reshape(cp.norm2(cp.vstack([cp.vec({0}, "F"), '
        'cp.vec({1:p} - {2:p}, "F")]), axis=0), {shape}, "F"))',
    ),
}
