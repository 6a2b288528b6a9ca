"""Variants that people prototype, to import, read and copy.

Each takes X, y and C, and returns a model whose solution predicts. The defaults of the other
arguments are only there to make each one run on any data.
"""

import numpy as np

from svmqp.gallery.losses import distance_weighted, least_squares, pinball, robust, slack_budget
from svmqp.gallery.side_data import (
    fair_kernel,
    fairness,
    laplacian,
    privileged,
    svm_plus,
    universum,
)
from svmqp.gallery.tasks import (
    crammer_singer,
    enclosing_ball,
    monotone_regression,
    ordinal,
    quantile,
    ranking,
)
from svmqp.gallery.weights import (
    elastic_net,
    group_lasso,
    l1_norm,
    monotone,
    no_intercept,
    norm_ball,
    sign,
)

POINTS = np.array([[3.0, 3], [4, 1], [1, 1], [2, 3]]), np.array([1, 1, -1, -1])  # to try them on

VARIANTS = {
    function.__name__: function
    for function in (
        no_intercept, l1_norm, elastic_net, group_lasso, sign, monotone, norm_ball,
        robust, slack_budget, least_squares, pinball, distance_weighted,
        fairness, fair_kernel, universum, laplacian, privileged, svm_plus,
        ranking, ordinal, crammer_singer, quantile, monotone_regression, enclosing_ball,
    )
}  # fmt: skip
