"""The value of a form at given numbers."""

from collections.abc import Mapping
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
from scipy import sparse

from svmqp.arrays import Array, dense
from svmqp.duality.forms import Form
from svmqp.duality.naming import in_python
from svmqp.duality.notation import Notation
from svmqp.duality.symbols import Symbol

# A solver may end a hair outside a function's domain. The certificate judges that separately.
FORGIVING = SimpleNamespace(
    **vars(cp)
    | {
        "sqrt": lambda u: cp.sqrt(cp.pos(u)),
        "rel_entr": lambda u, v: cp.rel_entr(cp.pos(u), cp.maximum(v, 1e-300)),
        "quad_over_lin": lambda u, v: cp.quad_over_lin(u, cp.maximum(cp.abs(v), 1e-300)),
    }
)


def evaluate(form: Form, values: Mapping[Symbol, Array]) -> Array:
    names = {"cp": FORGIVING, "np": np, "sparse": sparse}
    for symbol in form.symbols():
        if symbol.definition:
            value = evaluate(symbol.definition, values)
        else:
            value = symbol.value if symbol.kind == "constant" else values[symbol]
        names[in_python(symbol.name)] = getattr(value, "value", value)
    with np.errstate(all="ignore"):
        result = eval(Notation("python").form(form).text, names)
        result = np.asarray(dense(getattr(result, "value", result)), dtype=float)
    return (
        np.broadcast_to(result, form.shape)
        if result.size == 1 and not result.shape
        else result.reshape(form.shape)
    )
