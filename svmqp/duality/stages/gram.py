"""Write a dual that kernelises with Gram matrices, for printing."""

from dataclasses import dataclass, field, replace
from itertools import combinations_with_replacement

from svmqp.duality.atoms import BILINEAR, NORM, SQRT, SQUARE
from svmqp.duality.expressions import Call, Form, Symbol, Term, rewritten, unfolded
from svmqp.duality.expressions.operators import Operator, Product, Sum, Transpose
from svmqp.duality.stages.kernelise import FeatureSpace


@dataclass
class Grams:
    """A matrix of inner products for each pair of matrices whose rows lie in one space."""

    matrices: dict[tuple[Symbol, Symbol], Symbol]
    identities: dict[Form, Form] = field(
        default_factory=dict
    )  # each squared norm that was rewritten

    @classmethod
    def of(cls, spaces: list[FeatureSpace]) -> "Grams":
        groups = [[X for X in s.points if len(X.shape) == 2] for s in spaces if s.kernelises]
        order, matrices = [X for group in groups for X in group], {}
        for X, Z in (pair for own in groups for pair in combinations_with_replacement(own, 2)):
            numbers = "".join(dict.fromkeys(f"{order.index(own) + 1}" for own in (X, Z)))
            wanted = ("K", "G") if numbers == "1" else (f"K_{numbers}", f"G_{numbers}")
            shape, turned = (
                (X.shape[0], Z.shape[0]),
                Form.of(Z).apply(Transpose(Z.shape, Z.shape[::-1])),
            )
            inner_products = turned.apply(Product(turned.shape, shape, X))
            matrices[X, Z] = Symbol("constant", shape, wanted, None, inner_products, gram_of=(X, Z))
        return cls(matrices)

    def written(self, form: Form) -> Form:
        return rewritten(rewritten(form, unfolded), self._of_terms)

    def _of_terms(self, form: Form) -> Form:
        terms = (own for term in form.terms for own in self._of_term(term))
        return Form.collected(terms, form.shape)

    def _of_term(self, term: Term) -> tuple[Term, ...]:
        match term:
            case Term(scalar, (*outer, Sum(axis=None)), Call(atom, (u,))) if atom is SQUARE:
                if squares := self._squared_norm(u):
                    return (squares.apply(*outer) * scalar).terms
            case Term(scalar, outer, Call(atom, (u,), axis=None)) if atom is NORM:
                is_implicit = any(symbol.names.get("map") for symbol in u.symbols())
                if is_implicit and (squares := self._squared_norm(u)):
                    return (SQRT(squares).apply(*outer) * scalar).terms
        return (replace(term, chain=self._merged(term.chain)),)

    def _squared_norm(self, u: Form) -> Form | None:
        """‖Xᵀa + Zᵀb‖² is aᵀXXᵀa + 2aᵀXZᵀb + bᵀZZᵀb."""
        by_matrix: dict[Symbol, Form] = {}
        for term in u.terms:
            lead = term.chain[0] if term.chain and len(u.shape) == 1 else None
            if not (
                isinstance(lead, Product)
                and lead.transposed
                and (lead.matrix,) * 2 in self.matrices
            ):
                return None
            own = Form((term,), u.shape).inside(lead)
            by_matrix[lead.matrix] = (
                by_matrix[lead.matrix] + own if lead.matrix in by_matrix else own
            )
        total = Form((), ())
        for (X, Z), K in self.matrices.items():
            if X in by_matrix and Z in by_matrix:
                (first, a), (second, b) = by_matrix[X].factored, by_matrix[Z].factored
                total += BILINEAR(a, b, Form.of(K)) * (first * second) * (1 if X is Z else 2)
        self.identities[SQUARE(u).sum()] = total
        return total

    def _merged(self, chain: tuple[Operator, ...]) -> tuple[Operator, ...]:
        """X(Zᵀu) is Ku."""
        match chain:
            case (
                Product(transposed=False, on_left=True) as X,
                Product(transposed=True, on_left=True) as Z,
                *rest,
            ):
                for is_turned, key in enumerate([(X.matrix, Z.matrix), (Z.matrix, X.matrix)]):
                    if key in self.matrices:
                        return Product(
                            Z.source, X.target, self.matrices[key], bool(is_turned)
                        ), *rest
        return (chain[0], *self._merged(chain[1:])) if chain else chain
