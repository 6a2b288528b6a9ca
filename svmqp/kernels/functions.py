"""The kernel functions. Each takes two matrices of rows and returns every pair's value."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, centre_of, centred, dense
from svmqp.data import validate
from svmqp.errors import InputError
from svmqp.kernels.maps import PolynomialMap, TaylorMap
from svmqp.passes import inner_products, row_norms

# ‖x‖² + ‖z‖² − 2x·z is fast, but loses digits in proportion to γ‖x‖². Past this, subtract first.
LARGEST_EXPANDED = 1e4
WORTH_CENTRING = 10


class Kernel(ABC):
    """A kernel k(x, z). Call it to evaluate it. A subclass defines `block`.

    Examples
    --------
    >>> from svmqp.kernels import Kernel
    >>> class Cubic(Kernel):
    ...     def block(self, A, B):
    ...         return (A @ B.T) ** 3
    >>> Cubic()([1, 1], [2, 0])
    8.0
    """

    @property
    def definite(self) -> bool:
        """Whether a theorem makes every Gram matrix positive semidefinite."""
        return False

    @abstractmethod
    def block(self, A: Matrix, B: Matrix) -> Array:
        """k(a, b) for each row a of A and b of B, which are already validated."""

    def __call__(self, A: Any, B: Any = None) -> Any:
        """Evaluate the kernel.

        Parameters
        ----------
        A : array_like
            Rows, or one point.
        B : array_like, optional
            Other rows, or another point. The default is A.

        Returns
        -------
        ndarray or float
            k(a, b) for each row of A and of B. Two single points give a number.

        Examples
        --------
        >>> from svmqp.kernels import Linear
        >>> Linear()([[1, 0], [1, 2]])
        array([[1., 1.],
               [1., 5.]])
        """
        if B is not None and np.ndim(A) == np.ndim(B) == 1:
            return float(self([A], [B])[0, 0])
        A = validate.matrix(A)
        B = A if B is None else validate.matrix(B)
        if A.shape[1] != B.shape[1]:
            raise InputError(f"The points have {A.shape[1]} and {B.shape[1]} coordinates.")
        return self.block(A, B)

    @property
    def caption(self) -> str:
        """The kernel's name and its parameters."""
        numbers = (item for item in vars(self).items() if item[0] in ("degree", "coef0", "gamma"))
        inside = ", ".join(f"{name}={float(value):g}" for name, value in numbers)
        return f"{type(self).__name__}({inside})".removesuffix("()")

    def diagonal(self, X: Matrix) -> Array:
        """k(x, x) for each row."""
        parts = (X[start : start + 64] for start in range(0, X.shape[0], 64))
        return np.concatenate([self.block(part, part).diagonal() for part in parts])


@dataclass(frozen=True)
class Linear(Kernel):
    """The linear kernel x·z, which is the default.

    Examples
    --------
    >>> from svmqp.kernels import Linear
    >>> Linear()([1, 2], [3, 4])
    11.0
    """

    definite = True

    def block(self, A: Matrix, B: Matrix) -> Array:
        return inner_products(A, B)


@dataclass(frozen=True)
class Polynomial(Kernel):
    """The polynomial kernel (γ x·z + c)^d.

    Parameters
    ----------
    degree : int
        d.
    coef0 : float
        c. If it is negative, the Gram matrix may be indefinite.
    gamma : float
        γ, which is 0 or more.

    Examples
    --------
    >>> from svmqp.kernels import Polynomial
    >>> Polynomial(degree=2, coef0=1)([1, 2, 3], [4, 5, 6])
    1089.0
    """

    degree: int = 2
    coef0: float = 1
    gamma: float = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "degree", validate.whole("degree", self.degree))
        validate.number("coef0", self.coef0, np.isfinite, "a finite number")
        validate.nonnegative("gamma", self.gamma)

    @property
    def definite(self) -> bool:
        return self.coef0 >= 0

    def block(self, A: Matrix, B: Matrix) -> Array:
        base = float(self.gamma) * inner_products(A, B) + float(self.coef0)
        power = np.ones_like(base)
        for bit in f"{self.degree:b}":  # squaring is many times faster than np.power
            power *= power
            if bit == "1":
                power *= base
        return power

    def diagonal(self, X: Matrix) -> Array:
        return (float(self.gamma) * row_norms(X) + float(self.coef0)) ** self.degree

    def feature_map(self, all_products: bool = False) -> PolynomialMap:
        """Make the kernel's explicit feature map.

        Parameters
        ----------
        all_products : bool
            Whether x₁x₂ and x₂x₁ are two features, and not one.

        Returns
        -------
        PolynomialMap
            φ, with φ(x)·φ(z) = k(x, z).

        Examples
        --------
        >>> from svmqp.kernels import Polynomial
        >>> Polynomial(2, coef0=0).feature_map().names(2)
        ['x1^2', '√2·x1·x2', 'x2^2']
        """
        return PolynomialMap(self.degree, float(self.coef0), float(self.gamma), all_products)


@dataclass(frozen=True, init=False)
class RBF(Kernel):
    """The Gaussian kernel exp(−γ‖x − z‖²).

    Parameters
    ----------
    gamma : float, optional
        γ. The default is 1.
    sigma : float, optional
        The width σ, in place of γ = 1/(2σ²).

    Examples
    --------
    >>> from svmqp.kernels import RBF
    >>> round(RBF(sigma=1)([0], [1]), 4)
    0.6065
    """

    gamma: float
    definite = True

    def __init__(self, gamma: float | None = None, sigma: float | None = None) -> None:
        if gamma is not None and sigma is not None:
            raise InputError("Give gamma or sigma, not both: gamma = 1/(2 sigma²).")
        if sigma is not None:
            gamma = 0.5 / validate.positive("sigma", sigma) ** 2
        gamma = 1 if gamma is None else gamma
        object.__setattr__(self, "gamma", validate.nonnegative("gamma", gamma))

    def block(self, A: Matrix, B: Matrix) -> Array:
        if (expanded := self.expanded(A, B)) is None:
            from scipy.spatial.distance import cdist

            return np.exp(-self.gamma * cdist(dense(A), dense(B), "sqeuclidean"))
        A, B, left, right = expanded
        exponent = inner_products(A, B)
        exponent *= 2 * self.gamma
        exponent -= left[:, None]
        exponent -= right
        return np.exp(exponent, out=exponent)

    def expanded(
        self, A: Matrix, B: Matrix, norms: tuple[Array, Array] | None = None
    ) -> tuple[Matrix, Matrix, Array, Array] | None:
        """P, Q, p and q with log k(aᵢ, bⱼ) = 2γ Pᵢ·Qⱼ − pᵢ − qⱼ, or None if that loses digits.

        `norms` are the rows' squared lengths, if they are known and the rows are centred.
        """
        if norms is None:
            norms = _norms(A, B)
            if self.gamma * norms[1].max() > WORTH_CENTRING:
                shifted = centred(B, centre := centre_of(B))
                A, B = shifted if A is B else centred(A, centre), shifted
                norms = _norms(A, B)
        left, right = (self.gamma * each for each in norms)
        is_accurate = min(left.max(), right.max()) <= LARGEST_EXPANDED
        return (A, B, left, right) if is_accurate else None

    def diagonal(self, X: Matrix) -> Array:
        return np.ones(X.shape[0])

    def feature_map(self, degree: int) -> TaylorMap:
        """Make the start of the kernel's infinite feature map.

        Parameters
        ----------
        degree : int
            The highest degree that is kept.

        Returns
        -------
        TaylorMap
            φ, with φ(x)·φ(z) near k(x, z).

        Examples
        --------
        >>> from svmqp.kernels import RBF
        >>> RBF().feature_map(degree=3).size(2)
        10
        """
        return TaylorMap(validate.whole("degree", degree), validate.positive("gamma", self.gamma))


def _norms(A: Matrix, B: Matrix) -> tuple[Array, Array]:
    right = row_norms(B)
    return right if A is B else row_norms(A), right


@dataclass(frozen=True)
class Sigmoid(Kernel):
    """The sigmoid tanh(γ x·z + c), which on most data is not a kernel.

    Parameters
    ----------
    gamma : float
        γ, which is 0 or more.
    coef0 : float
        c.

    Examples
    --------
    >>> from svmqp.kernels import Sigmoid
    >>> round(Sigmoid(coef0=0)([1], [2]), 4)
    0.964
    """

    gamma: float = 1
    coef0: float = 1

    def __post_init__(self) -> None:
        validate.number("coef0", self.coef0, np.isfinite, "a finite number")
        validate.nonnegative("gamma", self.gamma)

    def block(self, A: Matrix, B: Matrix) -> Array:
        return np.tanh(self.gamma * inner_products(A, B) + self.coef0)


@dataclass(frozen=True)
class Precomputed(Kernel):
    """X is the Gram matrix. A new row holds its kernel values against the training rows.

    Examples
    --------
    >>> from svmqp.kernels import Precomputed
    >>> import svmqp
    >>> s = svmqp.solve(svmqp.c_svm([[1, -1], [-1, 1]], [-1, 1], kernel=Precomputed()))
    >>> s.decision_function([[-3, 3]])
    array([3.])
    """

    def block(self, A: Matrix, B: Matrix) -> Array:
        raise InputError("A precomputed kernel has no formula to evaluate; X holds its values.")


@dataclass(frozen=True)
class Custom(Kernel):
    """A user's function, of two matrices of rows or, if `pointwise`, of two points."""

    function: Callable[[Matrix, Matrix], Any]
    pointwise: bool

    @classmethod
    def of(cls, function: Callable[[Matrix, Matrix], Any], X: Matrix) -> "Custom":
        # With other sizes than X's width, only a function of matrices can return the right shape.
        shape = (4, 5) if X.shape[1] in (2, 3) else (2, 3)
        A, B = (X[np.arange(size) % X.shape[0]] for size in shape)
        with suppress(ValueError, TypeError, IndexError):
            if np.shape(function(A, B)) == shape:
                return cls(function, pointwise=False)
        return cls(function, pointwise=True)

    def block(self, A: Matrix, B: Matrix) -> Array:
        try:
            if self.pointwise:
                A, B = dense(A), dense(B)
                values: Any = [[self.function(a, b) for b in B] for a in A]
            else:
                values = self.function(A, B)
        except (ValueError, TypeError, IndexError) as error:
            raise InputError(f"The kernel function fails on these rows: {error}") from error
        values = values.toarray() if sparse.issparse(values) else values
        return validate.shaped("The kernel function's result", values, (A.shape[0], B.shape[0]))


KernelLike = Kernel | str | Callable[..., object] | None
NAMED: dict[str, Callable[..., Kernel]] = {
    "linear": Linear,
    "poly": Polynomial,
    "rbf": RBF,
    "sigmoid": Sigmoid,
    "precomputed": Precomputed,
}


def is_precomputed(kernel: KernelLike) -> bool:
    is_named = isinstance(kernel, str) and kernel.lower() == "precomputed"
    return is_named or kernel is Precomputed or isinstance(kernel, Precomputed)


def as_kernel(kernel: KernelLike, X: Matrix) -> Kernel:
    """The kernel that a user means by None, a name, a class, an instance or a function."""
    if kernel is None:
        return Linear()
    if isinstance(kernel, type) and issubclass(kernel, Kernel):
        kernel = kernel()
    if not callable(kernel):
        kernel = NAMED[validate.choice("kernel", kernel, NAMED)]()
    if isinstance(kernel, Precomputed) and X.shape[0] != X.shape[1]:
        raise InputError(f"A precomputed kernel needs a square X, but its shape is {X.shape}.")
    return kernel if isinstance(kernel, Kernel) else Custom.of(kernel, X)
