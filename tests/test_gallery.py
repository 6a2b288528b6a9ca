import inspect

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import QuantileRegressor
from sklearn.svm import LinearSVC

import svmqp
from svmqp import gallery
from svmqp.kernels import RBF
from tests.formulations import Data
from tests.support import blobs

DATA = Data.of(45)
RANKS = np.array([10, 20, 30])[np.digitize(DATA.X[:, 0], [-0.6, 0.4])]
IN_W = {"l1_norm", "elastic_net", "group_lasso", "sign", "monotone"}


@pytest.mark.parametrize("name", gallery.VARIANTS)
def test_each_entry_predicts_and_takes_a_kernel_unless_it_is_about_w(name, tmp_path):
    build, (X, y) = gallery.VARIANTS[name], blobs(30, 2.5)
    assert ("kernel" in inspect.signature(build).parameters) == (name not in IN_W)
    model = build(X, y, 2.0, **{} if name in IN_W else {"kernel": RBF(0.1)})
    s, predicted = svmqp.solve(model), svmqp.solve(model).predict(X)
    assert s.certificate.p == pytest.approx(
        model.primal.solve(solver="CLARABEL"), rel=1e-5, abs=1e-7
    )
    assert np.array_equal(svmqp.load_model(svmqp.save(s, tmp_path / "m")).predict(X), predicted)
    if name not in ("fairness", "enclosing_ball", "monotone_regression"):
        assert predicted[y > 0].mean() > predicted[y < 0].mean() + 1


def test_crammer_and_singers_classes_are_liblinears():
    s = svmqp.solve(gallery.crammer_singer(DATA.X, RANKS))
    peer = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=1e-9).fit(DATA.X, RANKS)
    assert s.decision_function(DATA.new) == pytest.approx(
        peer.decision_function(DATA.new), abs=1e-4
    )
    assert s.predict(DATA.new).tolist() == peer.predict(DATA.new).tolist()


def test_an_ordinal_rank_is_the_number_of_thresholds_passed():
    s = svmqp.solve(gallery.ordinal(DATA.X, RANKS, 10, kernel=RBF(0.1)))
    passed = (s.value_of(s.model.f, DATA.X)[:, None] > s.theta).sum(axis=1)
    assert s.predict(DATA.X).tolist() == (10 + 10 * passed).tolist()
    assert np.mean(s.predict(DATA.X) == RANKS) > 0.9


def test_quantile_regression_with_a_huge_C_is_the_linear_programs():
    s = svmqp.solve(gallery.quantile(DATA.X, DATA.t, 1e4, tau=0.8))
    peer = QuantileRegressor(quantile=0.8, alpha=0).fit(DATA.X, DATA.t)
    assert s.predict(DATA.new) == pytest.approx(peer.predict(DATA.new), abs=1e-6)


def test_a_least_squares_svm_is_ridge_regression_about_its_intercept():
    s = svmqp.solve(gallery.least_squares(DATA.X, DATA.y, 2, kernel=RBF(0.3)))
    peer = KernelRidge(0.5, kernel="rbf", gamma=0.3).fit(DATA.X, DATA.y - s.b)
    assert s.decision_function(DATA.new) == pytest.approx(peer.predict(DATA.new) + s.b, abs=1e-6)


def test_a_monotone_regression_does_not_fall_where_the_plain_one_does():
    x = np.sort(DATA.X[:, 0])
    t, path = x + np.sin(4 * x), np.linspace(x[0], x[-1])
    assert np.diff(svmqp.solve(svmqp.svr(x, t, 10, kernel="rbf")).predict(path)).min() < -0.01
    assert np.diff(svmqp.solve(gallery.monotone_regression(x, t, 10)).predict(path)).min() > -1e-7


def test_the_enclosing_ball_holds_the_points_within_its_radius():
    s = svmqp.solve(gallery.enclosing_ball(DATA.X, C=0.11))
    distances, radius = np.sum((DATA.X - s.w / 2) ** 2, axis=1), s.w @ s.w / 4 + s.b
    assert s.predict(DATA.X).tolist() == np.where(distances <= radius + 1e-9, 1, -1).tolist()
    assert 0 < np.sum(s.predict(DATA.X) < 0) <= 1 / 0.11


def test_unlabelled_points_carry_the_labels_along_their_clusters():
    line = np.linspace(0, 6, 31)
    U = np.vstack([np.column_stack([line, 0 * line + height]) for height in (0, 1)])
    X, y, truth = [[0, 0.01], [6, 1.01]], [-1, 1], np.repeat([-1, 1], 31)
    assert np.mean(svmqp.solve(svmqp.c_svm(X, y, kernel="rbf")).predict(U) == truth) < 0.6
    s = svmqp.solve(gallery.laplacian(X, y, 100, U, smoothness=1000, neighbours=2))
    assert s.predict(U).tolist() == truth.tolist()


def test_the_fair_kernel_svm_evens_out_the_positive_rows_scores():
    scores = svmqp.solve(gallery.fair_kernel(DATA.X, DATA.y, z=DATA.z, limit=0)).fitted
    one, other = (scores[(DATA.y > 0) & (DATA.z == group)].mean() for group in (0, 1))
    assert one == pytest.approx(other)


def test_labels_other_than_signs_are_refused():
    with pytest.raises(svmqp.InputError, match="Classifier"):
        gallery.pinball(DATA.X, DATA.y > 0)
