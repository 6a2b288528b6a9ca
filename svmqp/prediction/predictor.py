"""What it takes to predict, and nothing else of the training data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from svmqp.arrays import Array, Matrix, is_dask, pieces
from svmqp.certify.certificate import Certificate
from svmqp.data import validate
from svmqp.data.dataset import Layout
from svmqp.data.scaling import Scaling
from svmqp.data.training import Task, TrainingData
from svmqp.errors import InputError
from svmqp.kernels.decision import DecisionFunction
from svmqp.kernels.signs import with_right_signs

BLOCK_DECISIONS = 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """A fitted decision function. It holds w or the support vectors, and no other row.

    Attributes
    ----------
    task : {"classification", "regression", "novelty detection"}
        What `predict` gives: a label, a number, or +1 for an inlier and −1 for an outlier.
    classes : ndarray
        The labels in sorted order.
    width : int
        The number of columns in a row.
    names : tuple of str or None
        The training columns' names, by which a data frame's columns are found.
    scaling : Scaling or None
        What is done to the columns first.
    certificate : Certificate or None
        That of the fit, in a loaded model.

    Examples
    --------
    >>> import pickle, svmqp
    >>> predictor = svmqp.solve(svmqp.c_svm([0, 2], ["no", "yes"])).predictor
    >>> pickle.loads(pickle.dumps(predictor)).predict([-1, 3]).tolist()
    ['no', 'yes']
    """

    function: DecisionFunction
    task: Task
    classes: Array
    width: int
    names: tuple[str, ...] | None = None
    has_probabilities: bool = False
    is_pairwise: bool = False  # each function is a pair's vote, which f = 0 gives to the later
    scaling: Scaling | None = None
    shift: float = 0.0  # an intercept that a formulation has outside f, which predictions add
    # An estimator lays its decisions out as scikit-learn does.
    scales: Array | None = None  # what each function is multiplied by
    is_by_class: bool = False  # the pairs' decisions are shown as each class's votes
    breaks_ties: bool = False  # in the votes, by the sum of the decisions
    # A saved model knows where it came from.
    file_layout: Layout | None = None
    certificate: Certificate | None = None
    description: str = ""

    @classmethod
    def of(
        cls, data: TrainingData, function: DecisionFunction, has_probabilities: bool = False
    ) -> "Predictor":
        return cls(
            function, data.task, data.classes, data.X.shape[1], data.names, has_probabilities
        )

    @property
    def layout(self) -> Layout:
        """How `load` is to read a file for this model."""
        labels = self.classes if self.task == "classification" else np.zeros(0)
        return self.file_layout or Layout.of_numbers(self.width, self.names, labels)

    def __repr__(self) -> str:
        return f"<Predictor for {self.task}, from {self.width:,} columns>"

    def decision_function(self, X: Any) -> Array:
        """Evaluate f at new rows.

        Parameters
        ----------
        X : array_like, data frame, sparse matrix or Dask collection
            The rows. A data frame's columns are matched by name.

        Returns
        -------
        ndarray or Dask array
            f(x) for each row, with a column for each part if there are more than two classes.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.solve(svmqp.c_svm([0, 2], [-1, 1])).decision_function([1, 4])
        array([0., 3.])
        """
        return self._by_rows(X, self._laid_out)

    def predict(self, X: Any) -> Array:
        """Predict new rows.

        Parameters
        ----------
        X : array_like, data frame, sparse matrix or Dask collection
            The rows. A data frame's columns are matched by name.

        Returns
        -------
        ndarray or Dask array
            A label or a number for each row. Of several classes, the one with the most votes or
            the largest f(x) wins, and the earliest in a tie.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.solve(svmqp.c_svm([0, 2, 4], ["a", "b", "c"])).predict([2.5, 9]).tolist()
        ['b', 'c']
        """
        is_by_votes = self.is_pairwise and not self.breaks_ties
        needs_signs = self.task != "regression" and (len(self.classes) == 2 or is_by_votes)
        return self._by_rows(X, self.labels, needs_signs and not self.shift)

    def predict_proba(self, X: Any) -> Array:
        """Give logistic regression's posterior probabilities at new rows.

        Parameters
        ----------
        X : array_like, data frame, sparse matrix or Dask collection
            The rows. A data frame's columns are matched by name.

        Returns
        -------
        ndarray or Dask array
            A column for each class. With more than two, each class's probability against the
            rest, or summed over its pairs, is scaled so that a row adds up to 1.

        Examples
        --------
        >>> import svmqp
        >>> svmqp.solve(svmqp.logistic([-1, 1], [-1, 1])).predict_proba([0]).round(6)
        array([[0.5, 0.5]])
        """
        if not self.has_probabilities:
            raise InputError(
                "This model gives no probabilities. Use svmqp.logistic, or scikit-learn's "
                "CalibratedClassifierCV around svmqp.SVC."
            )
        return self._by_rows(X, self._probabilities)

    def labels(self, decisions: Array) -> Array:
        """The predictions that go with these values of f(x)."""
        decisions = decisions + self.shift if self.shift else decisions
        if self.task != "classification":
            return decisions if self.task == "regression" else np.where(decisions < 0, -1, 1)
        if decisions.ndim == 1:
            is_later = decisions >= 0 if self.is_pairwise else decisions > 0
            return self.classes[is_later.astype(int)]
        if self.breaks_ties:
            return self.classes[self._laid_out(decisions).argmax(axis=1)]
        scores = self.tally(decisions < 0, decisions >= 0) if self.is_pairwise else decisions
        return self.classes[scores.argmax(axis=1)]

    def tally(self, earlier: Array, later: Array) -> Array:
        """Each class's total, from what each pair gives to its earlier and its later class."""
        count, start = len(self.classes), 0
        totals = np.zeros((count, len(earlier)))
        for j in range(count - 1):
            pairs = slice(start, start := start + count - 1 - j)
            totals[j] += earlier[:, pairs].sum(axis=1)
            totals[j + 1 :] += later[:, pairs].T
        return totals.T

    def _laid_out(self, f: Array) -> Array:
        scaled = f if self.scales is None else f * self.scales
        if f.ndim == 1 or not self.is_by_class:
            return scaled
        # The summed decisions are squeezed into (−⅓, ⅓), so that they only break ties in the votes.
        confidence = self.tally(scaled, -scaled)
        # Here scikit-learn gives the vote at f = 0 to the earlier class, unlike in its predictions.
        return self.tally(f <= 0, f > 0) + confidence / (3 * (np.abs(confidence) + 1))

    def _in_blocks(self, X: Any, finish: Callable[[Array], Array], only_signs: bool) -> Array:
        """Many classes have thousands of pairs, whose decisions at every row would not fit."""
        rows = validate.matrix(X)
        if self.width > 1 and rows.shape == (self.width, 1) and np.ndim(X) == 1:
            rows = rows.T  # a flat list may be one row
        if (width := rows.shape[1]) != self.width:
            raise InputError(f"The model needs {self.width} columns, but the rows have {width}.")
        rows = self.scaling(rows) if self.scaling else rows
        blocks = pieces(rows.shape[0], 2 * BLOCK_DECISIONS // max(len(self.classes), 1) ** 2)
        function = partial(with_right_signs, self.function) if only_signs else self.function
        if len(blocks) == 1:
            return finish(function(rows))
        return np.concatenate([finish(function(rows[block])) for block in blocks])

    def _probabilities(self, f: Array) -> Array:
        if f.ndim == 1:
            return np.column_stack([expit(-f), expit(f)])
        shares = self.tally(expit(-f), expit(f)) if self.is_pairwise else expit(f)
        return shares / shares.sum(axis=1, keepdims=True)

    def _by_rows(self, X: Any, finish: Callable[[Array], Array], only_signs: bool = False) -> Array:
        """Finish the decisions at rows whose columns are as in training, on Dask if they are."""
        X = validate.by_name(X, self.names)
        work = partial(self._in_blocks, finish=finish, only_signs=only_signs)
        if not is_dask(X):
            return work(X)
        X = validate.dask_rows(X)
        empty = work(np.zeros((1, X.shape[1])))[:0]

        def on_block(rows: Matrix, block_id: tuple[int, ...]) -> Array:
            try:
                return work(rows) if rows.shape[0] else empty
            except InputError as error:
                raise InputError(f"In block {block_id[0]} of the rows, {error}") from None

        chunks, dropped = (X.chunks[0], *empty.shape[1:]), [1] * (empty.ndim == 1)
        return X.map_blocks(on_block, chunks=chunks, drop_axis=dropped, meta=empty)
