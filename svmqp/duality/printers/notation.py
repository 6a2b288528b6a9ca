"""Write a form in matrix notation."""

from dataclasses import dataclass, replace

from svmqp.duality import atoms
from svmqp.duality.expressions import (
    Call,
    Coefficient,
    Form,
    Shape,
    Symbol,
    Term,
    length_of,
    long_axes,
    unfolded,
)
from svmqp.duality.expressions import operators as op
from svmqp.duality.printers.glossary import Glossary
from svmqp.duality.printers.writing import ATOM, PRODUCT, Piece, Writer

LONGEST_TUPLE = 6  # a vector that is made entry by entry is written out up to this length


@dataclass(frozen=True)
class Notation(Writer):
    glossary: Glossary | None = None  # without one, sets and abbreviations are written out

    def note(self, symbol: Symbol | None, role: str = "") -> None:
        if self.glossary:
            self.glossary.note(symbol, role)

    def rank(self, shape: Shape) -> int:
        """How many axes what is written has."""
        return len(shape)

    def symbol(self, symbol: Symbol) -> Piece:
        if symbol.kind == "length":
            return self.atom(self.length(symbol.value))
        if symbol.definition and not (symbol.name and self.glossary):
            return self.form(symbol.definition, whole=True)
        self.note(symbol)
        return self.name(symbol.name)

    def length(self, axis: int) -> str:
        """An axis's length by name or, if it has none, as a number."""
        if not (symbol := length_of(axis)).name:
            return f"{axis:d}"
        self.note(symbol)
        return self.name(symbol.name).text

    def shape(self, shape: Shape) -> str:
        """Only Python needs it."""
        return ""

    def form(self, form: Form, whole: bool = False) -> Piece:
        """A scalar that fills an array is written alone, unless the shape is needed: `whole`."""
        form = form if self.is_python else unfolded(form)
        if (
            whole
            and self.rank(form.shape)
            and (scalar := form.unspread)
            and not self._is_single(form)
        ):
            key = "ones" if scalar == Form.filled(1) else "spread"
            return self.write(key, u=self.form(scalar), shape=self.shape(form.shape))
        groups: dict[object, list[Term]] = {}
        for term in form.terms:
            groups.setdefault("tuple" if self._is_in_tuple(term) else _group(term), []).append(term)
        return self.sum(
            [
                (False, self._tuple(Form(tuple(terms), form.shape)))
                if key == "tuple"
                else self._group(terms)
                for key, terms in groups.items()
            ]
        )

    def _is_single(self, form: Form) -> bool:
        return not self.is_python and not long_axes(form.shape)

    def _is_in_tuple(self, term: Term) -> bool:
        lead = term.chain[0] if term.chain and not self.is_python else None
        is_entry = isinstance(lead, op.Place) and len(lead.entries) == 1
        return (
            is_entry
            and lead is not None
            and self.rank(lead.target) == 1
            and lead.target[0] <= LONGEST_TUPLE
        )

    def _tuple(self, form: Form) -> Piece:
        picks = (op.Pick(form.shape, (1,), (k,)) for k in range(form.shape[0]))
        entries = (f"{self.form(form.apply(pick).reshaped(()))}" for pick in picks)
        return self.write("parentheses", u=", ".join(entries))

    def _group(self, terms: list[Term]) -> tuple[bool, Piece]:
        """Terms that start alike, with that start written once: X(u + v)."""
        scalars = {abs(term.coefficient) for term in terms}
        outside = scalars.pop() if len(scalars) == 1 else Coefficient()
        negative = all(term.coefficient.number < 0 for term in terms)
        divisor, head = outside * (-1 if negative else 1), _head(terms[0])
        if not head:
            leaf = terms[0].leaf
            if leaf is None:
                return negative, self._scaled(outside, None)
            body = self.call(leaf) if isinstance(leaf, Call) else self.symbol(leaf)
            return negative, self._scaled(outside, body)
        inside = (Term(t.coefficient / divisor, t.chain[len(head) :], t.leaf) for t in terms)
        u = Form(tuple(inside), head[-1].source)
        if isinstance(head[0], op.Spread) and head[0].axis is None and u == Form.filled(1):
            return negative, self._scaled(outside, None)
        return negative, self._scaled(outside, self.applied(head, u))

    def _scaled(self, scalar: Coefficient, u: Piece | None) -> Piece:
        for symbol, power in scalar.powers:  # a length without a name is just a number
            if symbol.kind == "length" and self.length(symbol.value).isdigit():
                scalar *= Coefficient(symbol.value**power, ((symbol, -power),))
        above, below = self.number(scalar.number)
        for symbol, power in sorted(scalar.powers, key=lambda item: item[0].kind == "length"):
            (above if power > 0 else below).append(self._power(symbol, abs(power)))
        if u is None or not (above or below):
            return u or self.fraction(above, below)
        if u.fraction:
            top, bottom = u.fraction
            return self.fraction(above + [top] * (top.text != "1"), [*below, bottom])
        if self.style == "latex":
            return self.product(self.fraction(above, below), u)
        if self.style == "text" and [piece.text for piece in below] == ["2"] and not above:
            return Piece(f"½{u:f}", PRODUCT, self, is_open=u.is_open)
        return self.fraction([*above, u], below)

    def _power(self, symbol: Symbol, power: int) -> Piece:
        base = self.symbol(symbol)
        return (
            base
            if power == 1
            else self.write("squared" if power == 2 else "power", u=base, a=power)
        )

    # Functions.

    def call(self, call: Call) -> Piece:
        atom, (u, *others) = call.atom, call.arguments
        if atom is atoms.TIMES:
            return self._times(u, others[0])
        if atom is atoms.OVER and not self.is_python:
            return self.fraction([self.form(u)], [self.form(others[0])])
        if atom is atoms.BILINEAR:
            return self.bilinear(u, *others)
        is_whole = self.is_python or atom.is_reduction or atom.is_of_matrices
        first, is_matrix = self.form(u, whole=is_whole), self.rank(long_axes(u.shape)) == 2
        template = getattr(atom, self.style)
        if is_matrix and atom.is_reduction and call.axis is None and not atom.is_of_matrices:
            first = first if self.is_python or "{F}" in template else self._function("vec", first)
        arguments = [first, *(self.form(other, whole=self.is_python) for other in others)]
        text = template.format(
            *arguments,
            all=", ".join(map(format, arguments)),
            axis="" if call.axis is None else self.write(f"axis {call.axis}"),
            F=self.write("F") if is_matrix and call.axis is None else "",
            shape=self.shape(call.shape) if "{shape}" in template else "",
        )
        return Piece(text, PRODUCT if atom.needs_parentheses and not self.is_python else ATOM, self)

    def _function(self, name: str, u: Piece) -> Piece:
        return self.write("function", a=name, u=u)

    def _times(self, a: Form, u: Form) -> Piece:
        if self.is_python or (self.rank(u.shape) and not (a.unspread or u.unspread)):
            return self.write("scaled", a=self.form(a), u=self.form(u))
        a, u = (u, a) if u.unspread and not a.unspread else (a, u)
        return self.product(self.form(a), self.form(u, whole=True))

    def bilinear(self, u: Form, v: Form, P: Form) -> Piece:
        """(Yα)ᵀ is written αᵀY."""
        labels, core = peeled(u)
        is_diagonal = labels and labels.names.get("diagonal")
        first = self.write("transposed", u=self.form(core if is_diagonal else u, whole=True))
        between = [self._diagonal(labels)] if labels and is_diagonal else []
        return self.product(first, *between, self.form(P), self.form(v, whole=True))

    def _diagonal(self, labels: Symbol) -> Piece:
        self.note(labels)
        self.note(labels, "diagonal")
        return self.name(labels.names["diagonal"])

    # Linear maps.

    def applied(self, head: op.Chain, u: Form) -> Piece:
        match step := head[0]:
            case op.Sum(axis=None):
                return self.total(head, u)
            case op.Spread(axis=None):
                return self.form(u)
            case op.Scale():
                return self._scale(step, u)
            case op.AsDiagonal() if u.unspread and not self.is_python:
                self.note(None, "identity")
                return self.product(
                    *[self.form(u)] * (u.unspread != Form.filled(1)), self.atom("I")
                )
        inner = self.form(u, whole=True)
        rows, columns = (self.length(k) if self.is_python else "" for k in (*step.target, 1, 1)[:2])
        match step:
            case op.Sum(axis=axis):
                return self.write(f"total {axis}", u=inner)
            case op.Spread(axis=axis):
                return self.write(f"spread {axis}", u=inner, rows=rows, columns=columns)
            case op.Product(matrix=matrix):
                A = self.symbol(matrix)
                A = self.write("column", u=A) if len(matrix.shape) == 1 else A
                A = self.write("transposed", u=A) if step.transposed else A
                return self._matmul(A, inner) if step.on_left else self._matmul(inner, A)
            case op.Pick():
                return self.write("pick", u=inner, a=self.entries(step))
            case op.Place():
                self.note(None, "placing")
                return self._matmul(self.write("placing", a=self.entries(step), rows=rows), inner)
            case op.Transpose():
                return self.write("transposed", u=inner)
            case op.Diagonal() | op.AsDiagonal():
                return self._function("diag", inner)
            case op.Symmetrised():
                both = self.sum([(False, inner), (False, self.write("transposed", u=inner))])
                return self.fraction([both], [self.atom("2")])
            case op.RowForms() | op.Outers():
                return self._by_rows(step, inner)
        return self._reshaped(step, inner)

    def _matmul(self, *factors: Piece) -> Piece:
        if self.is_python:
            return Piece(" @ ".join(f"{factor:p}" for factor in factors), PRODUCT, self)
        return self.product(*factors)

    def _scale(self, step: op.Scale, u: Form) -> Piece:
        factor, is_number = (
            step.factor,
            not self.is_python and (u.unspread or not self.rank(u.shape)),
        )
        if not is_number and not self.is_python and factor.names.get("diagonal"):
            return self.product(self._diagonal(factor), self.form(u, whole=True))
        a, inner = self._power(factor, abs(step.power)), self.form(u)
        if step.power < 0:
            return self.fraction([inner], [a])
        if not is_number:
            return self.write("scaled", a=a, u=inner)
        is_second = u.unspread or (factor.is_labels and inner.level == ATOM)
        return self.product(inner, a) if is_second else self.product(a, inner)

    def _by_rows(self, step: op.RowForms | op.Outers, inner: Piece) -> Piece:
        turned = self.write("transposed", u=(A := self.symbol(step.matrix)))
        if self.is_python and isinstance(step, op.RowForms):
            return self.write("total 1", u=self.write("scaled", a=self._matmul(A, inner), u=A))
        if isinstance(step, op.RowForms):
            return self._function("diag", self._matmul(A, inner, turned))
        return self._matmul(turned, self._function("diag", inner), A)

    def _reshaped(self, step: op.Operator, inner: Piece) -> Piece:
        if self.is_python:
            return self.write("reshape", u=inner, shape=self.shape(step.target))
        if long_axes(step.source) != long_axes(step.target):
            name = "vec" if len(long_axes(step.target)) == 1 else "mat"
            self.note(None, name)
            inner = self._function(name, inner)
        is_row = [
            len(shape) == 2 and shape[0] == 1 < shape[1] for shape in (step.source, step.target)
        ]
        return self.write("transposed", u=inner) if is_row[0] != is_row[1] else inner

    def entries(self, step: op.Pick | op.Place) -> str:
        if len(step.entries) == 1:
            return str(step.entries[0])
        if self.glossary:
            return self.symbol(self.glossary.set_of(step)).text
        is_run = step.entries == tuple(range(step.entries[0], step.entries[-1] + 1))
        return (
            f"{step.entries[0]}:{step.entries[-1] + 1}"
            if is_run
            else ", ".join(map(str, step.entries))
        )

    def total(self, head: op.Chain, u: Form) -> Piece:
        """The sum of all entries, perhaps with a constant factor for each."""
        is_vector, call = self.rank(u.shape if self.is_python else long_axes(u.shape)) < 2, u.call
        factors = None
        if isinstance(scale := head[-1], op.Scale):
            factors = Form.of(scale.factor), u
        elif call and call.atom is atoms.TIMES and not self.is_python:
            factors = call.arguments[0], call.arguments[1]
        if self._is_single(u):
            return self.form(u.apply(*head[1:]))
        if factors:
            a, v = factors[::-1] if factors[1].unspread else factors
            if a.unspread and not self.is_python:
                return self.product(self.form(a), self.total(head[:1], v))
            return self.write("dot" if is_vector else "inner", a=self._column(a), u=self._column(v))
        if call and call.atom.total:
            return self.call(replace(call, atom=call.atom.total, shape=()))
        if len(u.terms) == 1 and isinstance(
            lead := next(iter(u.terms[0].chain), None), op.Diagonal
        ):
            return self._function("trace" if self.is_python else "tr", self.form(u.inside(lead)))
        return self.write("total" if is_vector else "grand total", u=self._column(u))

    def _column(self, u: Form) -> Piece:
        is_row = len(u.shape) == 2 and u.shape[0] == 1 and not self.is_python
        return self.form(u.reshaped(u.shape[1:]) if is_row else u, whole=True)


def peeled(u: Form) -> tuple[Symbol | None, Form]:
    """The labels that multiply all of it, if any do, and the rest."""
    leads = {term.chain[0] if term.chain else None for term in u.terms}
    if len(leads) == 1 and isinstance(lead := leads.pop(), op.Scale) and lead.factor.is_labels:
        return lead.factor, u.inside(lead)
    return None, u


def _head(term: Term) -> op.Chain:
    """The operators that are written as one: the first, or Σ and a factor as a dot product."""
    match term.chain:
        case (op.Sum(axis=None), op.Scale(power=1), *_):
            return term.chain[:2]
    return term.chain[:1]


def _group(term: Term) -> object:
    head = _head(term)
    if not head or isinstance(head[0], op.Spread):
        return term
    if isinstance(head[0], op.Sum):
        return term if isinstance(term.leaf, Call) else (head, abs(term.coefficient))
    return term if isinstance(head[0], op.Scale) and isinstance(term.leaf, Call) else head
