"""What a program that only changes its import relies on."""

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn import svm
from sklearn.ensemble import BaggingClassifier

import svmqp
from tests.support import blobs, slope

X, y = blobs(40, 1, 3)


def test_balanced_classes_count_weights_as_repeated_rows():
    x, labels, weights = np.arange(6.0)[:, None], np.array([0, 0, 1, 0, 1, 1]), [3, 3, 1, 3, 1, 1]
    estimator = svmqp.SVC(kernel="linear", class_weight="balanced")
    for rows, own in ((np.arange(6), weights), (np.repeat(range(6), weights), None)):
        estimator.fit(x[rows], labels[rows], own)
        assert [*estimator.coef_[0], *estimator.intercept_] == pytest.approx([2 / 3, -5 / 3])


@pytest.mark.parametrize("estimator", [svmqp.SVC(gamma=1, class_weight="balanced"), svmqp.NuSVC()])
def test_a_class_without_weight_is_absent(estimator):
    labels, estimator = np.append([0, 0], y[2:]), estimator.set_params(gamma=1)
    without = estimator.fit(X[2:], y[2:]).decision_function(X)
    assert estimator.fit(X, labels, labels != 0).classes_.tolist() == [-1, 1]
    assert estimator.decision_function(X) == pytest.approx(without, abs=1e-6)


def test_bagging_survives_a_rare_class():
    labels = np.append(7, y[1:])
    bag = BaggingClassifier(svmqp.SVC(), random_state=0).fit(X, labels)
    assert any(len(one.classes_) == 2 for one in bag.estimators_) and bag.score(X, labels) > 0.7


@pytest.mark.parametrize("kind", [svmqp.SVC, svmqp.SVR])
def test_a_kernel_function_takes_strings(kind):
    def counts(words):
        return np.array([[word.count(letter) for letter in "ab"] for word in words])

    words, new, labels = ["aa", "a", "b", "bb", "ab"], ["aab", "bbb"], [1, 1, 2, 2, 1]
    fitted = kind(kernel=lambda A, B: counts(A) @ counts(B).T).fit(words, labels)
    linear = kind(kernel="linear").fit(counts(words), labels)
    assert fitted.predict(new) == pytest.approx(linear.predict(counts(new)))


def test_an_infinite_C_keeps_every_row_in_the_tube():
    rows, t = slope(30)
    fitted = svmqp.SVR(C=np.inf, gamma=5).fit(rows, t)
    theirs = svm.SVR(C=np.inf, gamma=5, tol=1e-7).fit(rows, t)
    assert fitted.certificates_[0].ok and np.abs(fitted.predict(rows) - t).max() < 0.1 + 1e-7
    assert fitted.support_.tolist() == theirs.support_.tolist()
    assert fitted.dual_coef_ == pytest.approx(theirs.dual_coef_, rel=1e-2)
    with pytest.raises(svmqp.InfeasibleError, match="tube"):
        svmqp.SVR(C=np.inf, kernel="linear").fit([[0], [1], [2]], [0, 1, 0])


def test_a_row_on_the_boundary_gets_the_later_class(tmp_path):
    fitted = [kind(kernel="linear").fit([[0], [2]], ["a", "b"]) for kind in (svm.SVC, svmqp.SVC)]
    loaded = svmqp.load_model(svmqp.save(fitted[1], tmp_path / "m"))
    assert [one.predict([[1]])[0] for one in (*fitted, loaded)] == ["b"] * 3


@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
def test_tied_pairs_vote_as_in_scikit_learn(name):
    rows, labels = np.arange(20.0)[:, None], np.arange(20) % 3
    ours, theirs = (getattr(module, name)(gamma=1e6).fit(rows, labels) for module in (svmqp, svm))
    assert ours.predict([[-1]]) == theirs.predict([[-1]])
    assert ours.decision_function([[-1]]) == pytest.approx(theirs.decision_function([[-1]]))


@pytest.mark.parametrize("shift", [0, 1e5])
def test_many_classes_of_wide_rows_have_each_pairs_w(shift):
    rows, labels = np.random.default_rng(0).normal(size=(30, 400)), np.arange(30) % 6
    fitted = svmqp.SVC(kernel="linear").fit(rows + shift, labels)
    theirs = svm.SVC(kernel="linear", tol=1e-9).fit(rows, labels)
    assert fitted.coef_ == pytest.approx(theirs.coef_, abs=1e-6) and not fitted.fit_status_
    assert fitted.predict(rows + shift).tolist() == labels.tolist()


def test_many_classes_of_wide_sparse_rows_have_a_sparse_w():
    rows = sparse.csr_matrix(sparse.random(30, 400, 0.05, random_state=0))
    ours, theirs = (
        k(kernel="linear", tol=1e-8).fit(rows, np.arange(30) % 6) for k in (svmqp.SVC, svm.SVC)
    )
    assert ours.coef_.toarray() == pytest.approx(theirs.coef_.toarray(), abs=1e-5)


def test_any_true_probability_is_refused_and_coef_is_read_only():
    with pytest.raises(svmqp.InputError, match="CalibratedClassifierCV"):
        svmqp.SVC(probability=np.True_).fit(X, y)
    fitted = svmqp.SVC(**svm.SVC(kernel="linear").get_params()).fit(X, y)
    with pytest.raises(ValueError, match="read-only"):
        fitted.coef_[0, 0] = 0


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="an older scikit-learn")
@pytest.mark.parametrize("interface", ["sparray", "spmatrix"])
def test_sparse_attributes_follow_the_configuration(interface):
    with sklearn.config_context(sparse_interface=interface):
        fitted = svmqp.SVC(kernel="linear").fit(sparse.csr_array(X), y)
    for values in (fitted.dual_coef_, fitted.support_vectors_, fitted.coef_):
        assert isinstance(values, getattr(sparse, interface))


def test_a_linear_svc_solves_the_variant_that_penalises_b_and_no_other():
    fitted = svm.LinearSVC(tol=1e-9, dual=True, max_iter=10**6).fit(X + 1, y)
    model = svmqp.c_svm(X + 1, y, loss="squared_hinge")
    assert svmqp.audit(model.penalize(model.b**2 / 2), fitted).ok
    assert not svmqp.audit(model, fitted).ok
    with pytest.raises(svmqp.InputError, match="is linear"):
        svmqp.audit(svmqp.c_svm(X, y, kernel="rbf"), fitted)
