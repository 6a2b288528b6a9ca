"""Expressions as sums of terms: a coefficient, times a chain of linear maps, applied to a leaf.

A leaf is a symbol, a nonlinear function of other forms, or None for the number 1.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from svmqp.duality.expressions import operators as op
from svmqp.duality.expressions.dimensions import Shape, long_axes, pair, reduced, symbolic
from svmqp.duality.expressions.symbols import Coefficient, Symbol, length_of

if TYPE_CHECKING:
    from svmqp.duality.expressions.atom import Atom


@dataclass(frozen=True)
class Call:
    atom: "Atom"
    arguments: tuple["Form", ...]
    shape: Shape
    axis: int | None = None

    @property
    def keywords(self) -> dict[str, int]:
        return {} if self.axis is None else {"axis": self.axis}


@dataclass(frozen=True)
class Term:
    coefficient: Coefficient
    chain: op.Chain
    leaf: Symbol | Call | None

    @property
    def is_constant(self) -> bool:
        if isinstance(self.leaf, Call):
            return all(argument.is_constant for argument in self.leaf.arguments)
        return self.leaf is None or self.leaf.kind == "constant"

    @property
    def is_symmetric(self) -> bool:
        """Whether it is a matrix that is known to be."""
        match self.chain:
            case (op.AsDiagonal() | op.Outers() | op.Symmetrised() | op.Spread(axis=None), *_):
                return True
            case (op.Scale(factor=factor), *rest):
                return factor.is_symmetric and replace(self, chain=tuple(rest)).is_symmetric
        return not self.chain and isinstance(self.leaf, Symbol) and self.leaf.is_symmetric


@dataclass(frozen=True)
class Form:
    terms: tuple[Term, ...]
    shape: Shape

    @classmethod
    def of(cls, leaf: Symbol | Call) -> "Form":
        if isinstance(leaf, Symbol) and leaf.kind == "constant" and not leaf.shape:
            return cls.filled(Coefficient(1, ((leaf, 1),)))
        return cls((Term(Coefficient(), (), leaf),), leaf.shape)

    @classmethod
    def filled(cls, value: Coefficient | float, shape: Shape = ()) -> "Form":
        return (cls((Term(Coefficient(), (), None),), ()) * value).spread(shape)

    @classmethod
    def collected(cls, terms: Iterable[Term], shape: Shape) -> "Form":
        """Add up the terms that differ only by a number."""
        totals: dict[tuple, float] = {}
        for term in terms:
            key = (term.coefficient.powers, term.chain, term.leaf)
            totals[key] = totals.get(key, 0) + term.coefficient.number
        kept = (Term(Coefficient(n, powers), *rest) for (powers, *rest), n in totals.items() if n)
        return cls(tuple(kept), shape)

    def __add__(self, other: "Form") -> "Form":
        pair(self.shape, other.shape)
        return Form.collected(self.terms + other.terms, self.shape)

    def __neg__(self) -> "Form":
        return self * -1

    def __sub__(self, other: "Form") -> "Form":
        return self + -other

    def __mul__(self, factor: Coefficient | float) -> "Form":
        scaled = (replace(term, coefficient=term.coefficient * factor) for term in self.terms)
        return Form.collected(scaled, self.shape)

    def apply(self, *chain: op.Operator) -> "Form":
        """The chain, outermost first, applied to this form."""
        if not chain:
            return self
        inner = self.apply(*chain[1:])
        pair(inner.shape, chain[0].source)
        terms = (_applied(chain[0], term) for term in inner.terms)
        return Form.collected(filter(None, terms), chain[0].target)

    def inside(self, outer: op.Operator) -> "Form":
        """What `outer` is applied to, if every term starts with it."""
        return Form(tuple(replace(t, chain=t.chain[1:]) for t in self.terms), outer.source)

    def pulled_back(self, term: Term) -> "Form":
        """The c′ for which ⟨self, term⟩ = ⟨c′, the term's leaf⟩."""
        return self.apply(*(step.adjoint() for step in reversed(term.chain))) * term.coefficient

    def sum(self, axis: int | None = None) -> "Form":
        return self.apply(op.Sum(self.shape, reduced(self.shape, axis), axis))

    def spread(self, shape: Shape, axis: int | None = None) -> "Form":
        pair(self.shape, reduced(shape := symbolic(shape), axis))
        return self.apply(op.Spread(self.shape, shape, axis))

    def diagonal(self) -> "Form":
        pair(self.shape[:1], self.shape[1:])
        return self.apply(op.Diagonal(self.shape, self.shape[:1]))

    def as_diagonal(self) -> "Form":
        return self.apply(op.AsDiagonal(self.shape, self.shape * 2))

    def symmetrised(self) -> "Form":
        pair(self.shape[:1], self.shape[1:])
        return self.apply(op.Symmetrised(self.shape, self.shape))

    def reshaped(self, shape: Shape) -> "Form":
        pair(self.shape, shape := symbolic(shape))
        return self.apply(op.Reshape(self.shape, shape))

    def times(self, constant: "Form", power: int = 1) -> "Form":
        """Entry by entry, times a constant form of the same shape, or with −1 divided by it."""
        pair(self.shape, constant.shape)
        if not constant.terms:
            return Form((), self.shape)
        scalar, array = constant.as_factor()
        scaled = self * (scalar if power > 0 else scalar.inverse)
        return scaled.apply(op.Scale(self.shape, self.shape, array, power)) if array else scaled

    def as_factor(self) -> tuple[Coefficient, Symbol | None]:
        """A constant form as a scalar times at most one array, which gets a name if it must."""
        scalar = self.unspread
        match (scalar or self).terms:
            case (Term(coefficient, (), None | Symbol() as array),):
                return coefficient, array
        definition = scalar or self
        name = Symbol("constant", definition.shape, ("c",), definition=definition)
        name.sign, name.is_nonzero = definition.sign, definition.is_positive
        name.is_symmetric = all(term.is_symmetric for term in definition.terms) and not scalar
        return Form.of(name).as_factor()

    @property
    def factored(self) -> tuple[Coefficient, "Form"]:
        """The scalar that all the terms share, and what is left. It is negative if they all are."""
        scalars = [term.coefficient for term in self.terms]
        if not scalars:
            return Coefficient(), self
        number = abs(scalars[0].number) if len({abs(k.number) for k in scalars}) == 1 else 1
        powers = tuple(p for p in scalars[0].powers if all(p in k.powers for k in scalars))
        shared = Coefficient(-number if all(k.number < 0 for k in scalars) else number, powers)
        terms = (replace(term, coefficient=term.coefficient / shared) for term in self.terms)
        return shared, Form(tuple(terms), self.shape)

    @property
    def number(self) -> float:
        """The value of a form that is a plain number, such as an exponent."""
        return sum(term.coefficient.number for term in self.terms)

    @property
    def unspread(self) -> "Form | None":
        """The scalar in every entry, if they are all the same one."""
        if not self.shape:
            return self
        spread = op.Spread((), self.shape)
        return self.inside(spread) if all(t.chain[:1] == (spread,) for t in self.terms) else None

    @property
    def symbol(self) -> Symbol | None:
        """The symbol that this form is, if it is nothing more."""
        leaf = self.terms[0].leaf if self.terms else None
        return leaf if isinstance(leaf, Symbol) and self == Form.of(leaf) else None

    @property
    def call(self) -> Call | None:
        """The call that this form is, if it is nothing more."""
        leaf = self.terms[0].leaf if self.terms else None
        return leaf if isinstance(leaf, Call) and self == Form.of(leaf) else None

    @property
    def is_constant(self) -> bool:
        return all(term.is_constant for term in self.terms)

    @property
    def sign(self) -> int:
        """+1 if no entry can be negative, −1 if none can be positive, and else 0."""
        signs = {_sign(term) for term in self.terms}
        return signs.pop() if len(signs) == 1 else 0

    @property
    def is_positive(self) -> bool:
        """Whether this is a constant with every entry above 0."""
        return self.is_constant and self.sign > 0 and any(map(_is_nonzero, self.terms))

    def split(self, belongs: Callable[[Term], bool]) -> tuple["Form", "Form"]:
        """The terms that pass the test, and the others."""
        others = tuple(term for term in self.terms if not belongs(term))
        return Form(tuple(filter(belongs, self.terms)), self.shape), Form(others, self.shape)

    def walk(self) -> Iterator[Term]:
        """Every term, including those inside calls."""
        for term in self.terms:
            yield term
            for argument in term.leaf.arguments if isinstance(term.leaf, Call) else ():
                yield from argument.walk()

    def calls(self) -> Iterator[Call]:
        """Every call that depends on a variable, including those inside others."""
        return (t.leaf for t in self.walk() if isinstance(t.leaf, Call) and not t.is_constant)

    def uses(self, symbol: Symbol) -> int:
        return sum(term.leaf is symbol for term in self.walk())

    def symbols(self) -> Iterator[Symbol]:
        """Every symbol that is needed to evaluate this, each after those that define it."""
        for term in self.walk():
            arrays = [getattr(step, "matrix", getattr(step, "factor", None)) for step in term.chain]
            for symbol in [*dict(term.coefficient.powers), *arrays, term.leaf]:
                if isinstance(symbol, Symbol):
                    yield from symbol.definition.symbols() if symbol.definition else ()
                    yield symbol


def _applied(step: op.Operator, term: Term) -> Term | None:
    match step, term.chain, term.leaf:
        case op.Scale(factor=array, power=power), (op.Spread(axis=None),), None if power == 1 or (
            array.is_labels and power % 2
        ):
            return Term(term.coefficient, (), array)
        case _ if 0 in step.source:  # a sum of no entries
            return None
        case op.Symmetrised(), (op.Transpose(), *rest), _:
            return _applied(step, replace(term, chain=tuple(rest)))
        case op.Symmetrised(), _, _ if term.is_symmetric:
            return term
        case op.Transpose(), (), Symbol(kind="primal" | "dual", is_symmetric=True):
            return term
        case op.Sum(), (op.Spread() as inner, *rest), _ if inner.axis in (None, step.axis):
            summed = step.source if step.axis is None else (step.source[step.axis],)
            copies = Coefficient(1, tuple((length_of(axis), 1) for axis in long_axes(summed)))
            chain = op.simplified(op.Spread(inner.source, step.target), tuple(rest))
            return Term(term.coefficient * copies, chain or (), term.leaf)
    chain = op.simplified(step, term.chain)
    return None if chain is None else Term(term.coefficient, chain, term.leaf)


def _sign(term: Term) -> int:
    if isinstance(term.leaf, Call):
        sign = int(term.leaf.atom.is_nonnegative)
    else:
        sign = term.leaf.sign if term.leaf else 1
    for step in term.chain:
        array = getattr(step, "matrix", getattr(step, "factor", None))
        sign *= array.sign ** (1 + isinstance(step, op.RowForms | op.Outers)) if array else 1
    return sign * term.coefficient.sign


def _is_nonzero(term: Term) -> bool:
    plain = all(isinstance(step, op.Spread | op.Reshape | op.Sum) for step in term.chain)
    return plain and term.coefficient.is_nonzero and getattr(term.leaf, "is_nonzero", not term.leaf)
