"""Write a form in index notation, as Σᵢ αᵢyᵢxᵢ.

Each axis either gets an index or stays whole. The features stay whole, so that a row is a vector
xᵢ. What has no index form is written in matrix notation, with the index outside its parentheses.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from svmqp.duality import atoms
from svmqp.duality.expressions import Call, Form, Shape, Symbol, length_of, long_axes
from svmqp.duality.expressions import operators as op
from svmqp.duality.printers.notation import Notation, peeled
from svmqp.duality.printers.writing import Piece

LETTERS = "ijlmprstk"  # which Unicode has as subscripts. k is last, since it names a kernel.
Index = str | None  # a letter, "" for an axis of length 1, or None for a whole axis


@dataclass(frozen=True)
class Axes:
    whole: set[Symbol] = field(default_factory=set)  # by their lengths
    subsets: dict[Symbol, op.Pick] = field(default_factory=dict)  # those that lie within another

    @classmethod
    def of(cls, forms: Iterable[Form], features: Iterable[int]) -> "Axes":
        whole, picks = {*map(length_of, features)}, dict[Symbol, set[op.Pick]]()
        for term in (term for form in forms for term in form.walk()):
            if isinstance(leaf := term.leaf, Call) and leaf.atom.is_of_matrices:
                whole |= {*map(length_of, leaf.arguments[0].shape)}
            elif isinstance(leaf, Symbol) and leaf.is_symmetric and leaf.kind != "constant":
                whole.add(length_of(leaf.shape[0]))
            for step in term.chain:
                step = step.adjoint() if isinstance(step, op.Place) else step
                if isinstance(step, op.Pick):
                    picks.setdefault(length_of(step.target[0]), set()).add(step)
        subsets = {}
        for length, (pick, *others) in picks.items():
            if (source := length_of(pick.source[0])) in whole:
                whole.add(length)
            elif not others and source not in picks:
                subsets[length] = pick
        return cls(whole, subsets)


@dataclass(frozen=True)
class Sums(Notation):
    axes: Axes = field(default_factory=Axes)
    at: tuple[Index, ...] = ()  # the entry that is being written, or nothing for the whole
    bound: str = ""  # the letters that are in use

    def moved(self, *at: Index) -> "Sums":
        is_whole = all(index is None for index in at)
        return replace(
            self, at=() if is_whole else at, bound=self.bound + "".join(filter(None, at))
        )

    def indices(self, shape: Shape, first: str = "") -> tuple[Index, ...]:
        """A new one for each axis."""
        free = (letter for letter in dict.fromkeys(first + LETTERS) if letter not in self.bound)
        return tuple(
            "" if axis == 1 else None if length_of(axis) in self.axes.whole else next(free, None)
            for axis in shape
        )

    def ranging(self, index: str, axis: int) -> str:
        """The index, with its set if the axis lies within another."""
        if (pick := self.axes.subsets.get(length_of(axis))) is None:
            return index
        return self.write("member", u=index, a=self.entries(pick)).text

    def _below(self, index: str, axis: int) -> str:
        ranging = self.ranging(index, axis)
        return (
            self.subscript(ranging)
            if self.style == "latex"
            else self.subscript(index) + ranging[1:].replace(" ", "")
        )

    def rank(self, shape: Shape) -> int:
        return self.at.count(None) if self.at else len(shape)

    def form(self, form: Form, whole: bool = False) -> Piece:
        if self.at and len(self.at) != len(form.shape):
            return self.moved().form(form, whole)
        return super().form(form, whole)

    def _entry(self, piece: Piece) -> Piece:
        """Of something in matrix notation."""
        at = [index for index in self.at if index != ""]
        if not any(at):
            return piece
        if None in at:
            return self.write("pick", u=piece, a=", ".join(index or ":" for index in at))
        closed = self.write("parentheses", u=piece.text).text
        return self.atom(closed + self.subscript("".join(filter(None, at))))

    def symbol(self, symbol: Symbol) -> Piece:
        at = self.at if len(self.at) == len(symbol.shape) and symbol.kind != "set" else ()
        if not any(at) or not symbol.name:
            return super().symbol(symbol)
        if symbol.gram_of and all(at):
            return self._inner_product(*symbol.gram_of, *at)  # type: ignore[arg-type]
        if at[0] and at[1:] == (None,) and symbol.names.get("row"):
            self.note(symbol, "row")
            row, feature_map = self.name(symbol.names["row"], at[0]), symbol.names.get("map")
            return self.write("applied", a=self.name(feature_map), u=row) if feature_map else row
        self.note(symbol)
        if None in at:
            return self._entry(self.name(symbol.name))
        return self.name(symbol.name, "".join(filter(None, at)))

    def _inner_product(self, X: Symbol, Z: Symbol, i: str, j: str) -> Piece:
        i, j = sorted((i, j)) if X is Z else (i, j)
        if not (kernel := X.names.get("kernel")) or not Z.names.get("kernel"):
            return self.write(
                "centred dot", a=self.moved(i, None).symbol(X), u=self.moved(j, None).symbol(Z)
            )
        self.note(X, "row")
        self.note(Z, "row")
        self.note(X, "kernel")
        points = f"{self.name(X.names['row'], i)}, {self.name(Z.names['row'], j)}"
        return self.write("applied", a=self.name(kernel), u=points)

    def _sigma(self, indices: Iterable[tuple[Index, int]], body: Piece) -> Piece:
        for index, axis in reversed([*indices]):
            body = self.write("sigma", a=self._below(index, axis), u=body) if index else body
            body = replace(
                body, text=body.text.replace(" Σ", "Σ", 1) if body.text[2:4] == " Σ" else body.text
            )
        return body

    # Functions.

    def call(self, call: Call) -> Piece:
        atom, (u, *others) = call.atom, call.arguments
        if atom is atoms.BILINEAR or not (atom.is_reduction or atom.is_of_matrices):
            return super().call(call)
        at, new = self._reducing(u.shape, call.axis)
        letters = [index for index, _ in new if index != ""]
        if letters and all(letters) and None not in at:
            if atom is atoms.NORM:
                return self.form(atoms.SQRT(atoms.SQUARE(u).sum(call.axis)))
            if atom is atoms.NORM_INF:
                return self.form(atoms.MAX(atoms.ABS(u), axis=call.axis))
            if atom.by_entries:
                below = "".join(self._below(index, axis) for index, axis in new if index)
                below = (
                    below if len(letters) == 1 else self.subscript("".join(filter(None, letters)))
                )
                template = atom.by_entries[self.style == "latex"]
                return self.atom(template.format(self.moved(*at).form(u), i=below))
        is_by_vector = letters == [None] == [index for index in at if index is None]
        if is_by_vector and not atom.is_of_matrices and not any(other.shape for other in others):
            return Notation.call(self.moved(*at), replace(call, axis=None))
        return self._entry(Notation.call(self.moved(), call))

    def _reducing(
        self, shape: Shape, axis: int | None
    ) -> tuple[list[Index], list[tuple[Index, int]]]:
        """The indices of an argument, and the new ones among them with their axes."""
        at: list[Index] = [*self.at] if len(self.at) == len(shape) else [*self.at] or [None]
        if axis is None and len(self.at) == len(shape) and shape:  # a row of it is being summed
            return at, [(index, own) for index, own in zip(at, shape) if index is None]
        if axis is None:
            new = self.indices(shape)
            return [*new], [*zip(new, shape)]
        (index,) = self.indices(shape[axis : axis + 1])
        at.insert(axis, index)
        return at, [(index, shape[axis])]

    def bilinear(self, u: Form, v: Form, P: Form) -> Piece:
        i, j = self.indices(P.shape)
        if not (i and j):
            return Notation.bilinear(self.moved(), u, v, P)
        inside, factors, signs = self.moved(i, j), [], []
        for index, (labels, core) in ((i, peeled(u)), (j, peeled(v))):
            factors.append(inside.moved(index).form(core))
            signs += [inside.moved(index).symbol(labels)] if labels else []
        return self._sigma(zip((i, j), P.shape), self.product(*factors, *signs, inside.form(P)))

    # Linear maps.

    def applied(self, head: op.Chain, u: Form) -> Piece:
        step = head[0]
        if isinstance(step, op.Scale) or step == op.Spread((), step.target):
            return super().applied(head, u)
        at = self.at if self.at else (None,) * len(step.target)
        found = self._by_entries(head, u, at)
        return found or self._entry(Notation.applied(self.moved(), head, u))

    def _by_entries(self, head: op.Chain, u: Form, at: tuple[Index, ...]) -> Piece | None:
        match step := head[0]:
            case op.Sum(axis=axis):
                return self._sum(head, u, axis)
            case op.Product() if len(step.matrix.shape) == 2:
                return self._product(step, u, at)
            case op.Spread(axis=int(axis)) if at[axis] is not None:
                return self.moved(at[1 - axis]).form(u)
            case op.Transpose() if any(at):
                return self.moved(*at[::-1]).form(u)
            case op.Reshape() if long_axes(step.source) == long_axes(step.target) and any(at):
                own = iter([index for index, axis in zip(at, step.target) if axis > 1])
                return self.moved(*(next(own) if axis > 1 else "" for axis in step.source)).form(u)
            case op.Diagonal() if at[0]:
                return self.moved(at[0], at[0]).form(u)
            case op.Pick() if at[0] and self._is_subset(step):
                return self.form(u)
            case op.Place() if at[0] and self._is_subset(step):
                self.note(None, "indicator")
                test = self.atom(f"[{self.ranging(at[0], step.source[0])}]")
                return test if u.unspread == Form.filled(1) else self.product(self.form(u), test)
            case op.RowForms() if at[0]:
                row = self.moved(at[0], None).symbol(step.matrix)
                return self.product(
                    self.write("transposed", u=row), self.moved().form(u, True), row
                )
            case op.Outers() if not any(at) and (i := self.indices(u.shape)[0]):
                row = self.moved(i, None).symbol(step.matrix)
                body = self.product(self.moved(i).form(u), row, self.write("transposed", u=row))
                return self._sigma([(i, u.shape[0])], body)
        return None

    def _is_subset(self, step: op.Pick | op.Place) -> bool:
        pick = step if isinstance(step, op.Pick) else step.adjoint()
        return self.axes.subsets.get(length_of(pick.target[0])) == pick

    def _sum(self, head: op.Chain, u: Form, axis: int | None) -> Piece | None:
        at, new = (self if axis is not None else self.moved())._reducing(u.shape, axis)
        inside, is_whole = self.moved(*at), [index is None for index, _ in new]
        if not any(is_whole):
            return self._sigma(new, inside.form(u.apply(*head[1:]), whole=True))
        return self._sigma(new, inside.total(head, u)) if at.count(None) == 1 else None

    def _product(self, step: op.Product, u: Form, at: tuple[Index, ...]) -> Piece | None:
        place = 0 if step.on_left else len(at) - 1
        leads = {term.chain[0] if term.chain else None for term in u.terms}
        if len(leads) == 1 and isinstance(lead := leads.pop(), op.Place) and self._is_subset(lead):
            u = u.inside(lead)
        outer, (inner,) = at[place], self.indices(u.shape[place : place + 1])
        if [*at, inner].count(None) > 1:
            return None
        both = (outer, inner) if step.transposed != step.on_left else (inner, outer)
        a = self.moved(*both).symbol(step.matrix)
        v = self.moved(*at[:place], inner, *at[place + 1 :]).form(u, whole=True)
        if inner is None:
            return self.write("centred dot", a=v, u=a)
        is_entry = outer is not None and not step.matrix.gram_of
        return self._sigma(
            [(inner, u.shape[place])], self.product(a, v) if is_entry else self.product(v, a)
        )
