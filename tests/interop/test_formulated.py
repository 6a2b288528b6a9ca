import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import svmqp
from svmqp import Classifier, Regressor
from svmqp.kernels import RBF
from tests.formulations import Data

DATA = Data.of(60)
X, y = DATA.X, DATA.y
THREE = np.array(["low", "mid", "top"])[np.digitize(DATA.t, [-0.4, 0.4])]


def plain(X, y, C=1.0, kernel=None):
    f = svmqp.Function(kernel)
    return svmqp.minimize(f.norm**2 / 2 + C * cp.sum(cp.pos(1 - cp.multiply(y, f(X)))))


def tube(X, t, C=1.0, epsilon=0.1, kernel=None):
    f = svmqp.Function(kernel)
    return svmqp.minimize(f.norm**2 / 2 + C * cp.sum(cp.pos(cp.abs(t - f(X)) - epsilon)))


def fair(X, y, z, bound=0.05):
    model = plain(X, y)
    return model.subject_to(eta=cp.abs((z - z.mean()) @ model.f(X) / len(z)) <= bound)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [Classifier(plain), Classifier(plain, C=2.0, kernel=RBF(0.5)), Regressor(tube, C=1.0)],
    ids=["linear", "rbf", "tube"],
)
def test_every_check_of_scikit_learn_passes(estimator):
    outcomes = check_estimator(estimator, on_fail=None)
    assert (
        len(outcomes) > 40 and [o["check_name"] for o in outcomes if o["status"] == "failed"] == []
    )


@pytest.mark.parametrize("labels", [THREE, y > 0])
@pytest.mark.parametrize("is_gram", [False, True])
def test_the_plain_svm_decides_as_svc_does(labels, is_gram):
    rows, new = (RBF(0.3)(X), RBF(0.3)(DATA.new, X)) if is_gram else (X, DATA.new)
    found = Classifier(plain, C=3, kernel="precomputed" if is_gram else RBF(0.3)).fit(rows, labels)
    wanted = svmqp.SVC(C=3, gamma=0.3, break_ties=True).fit(X, labels)
    assert found.decision_function(new) == pytest.approx(
        wanted.decision_function(DATA.new), abs=1e-6
    )
    assert found.predict(new).tolist() == wanted.predict(DATA.new).tolist()
    assert len(found.certificates_) == len(wanted.certificates_)


def test_one_against_the_rest_is_the_presets():
    found = Classifier(plain, multiclass="ovr").fit(X, THREE).decision_function(DATA.new)
    assert found == pytest.approx(
        svmqp.solve(svmqp.c_svm(X, THREE, multiclass="ovr")).decision_function(DATA.new)
    )


def test_a_regressor_predicts_values_even_if_the_targets_look_like_labels():
    found = Regressor(tube, epsilon=0).fit(X, y).predict(DATA.new)
    assert found == pytest.approx(svmqp.solve(svmqp.svr(X, y, epsilon=0)).predict(DATA.new))


def test_side_data_follows_its_rows_into_pairs_of_classes():
    seen = []

    def spy(X, y, z, graph, U):
        seen.append((X[:, 0], z, graph.diagonal(), len(U)))
        return plain(X, y)

    Classifier(spy).fit(X, THREE, z=pd.Series(X[:, 0]), graph=np.diag(X[:, 0]), U=DATA.Z)
    assert len(seen) == 3 and all(len(first) < 60 and count == 5 for first, *_, count in seen)
    assert all(np.array_equal(first, z) and np.array_equal(first, own) for first, z, own, _ in seen)


@pytest.mark.parametrize("is_routed", [False, True])
def test_side_data_follows_its_rows_into_folds(is_routed):
    pipeline = make_pipeline(StandardScaler(), Classifier(fair, bound=0))
    with sklearn.config_context(enable_metadata_routing=is_routed):
        side = {"z" if is_routed else "classifier__z": DATA.z}
        found = cross_validate(
            pipeline,
            X,
            y,
            params=side,
            cv=3,
            return_estimator=True,
            return_indices=True,
            error_score="raise",
        )
    for fitted, rows in zip(found["estimator"], found["indices"]["train"]):
        assert np.cov(fitted.decision_function(X[rows]), DATA.z[rows])[0, 1] == pytest.approx(
            0, abs=1e-9
        )


def test_side_data_may_be_routed_under_another_name():
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(Classifier(fair).set_fit_request(z="age"), {"bound": [0]}, cv=2)
        scores = search.fit(X, y, age=DATA.z).decision_function(X)
    assert np.cov(scores, DATA.z)[0, 1] == pytest.approx(0, abs=1e-9)


def test_an_intercept_outside_f_is_part_of_a_classifiers_decision():
    def own(X, y):
        f, b = svmqp.Function(intercept=False), cp.Variable()
        return svmqp.minimize(f.norm**2 / 2 + cp.sum(cp.pos(1 - cp.multiply(y, f(X) + b))))

    found, wanted = (Classifier(build).fit(X + 3, THREE) for build in (own, plain))
    assert found.decision_function(X + 3) == pytest.approx(wanted.decision_function(X + 3))


def test_a_search_varies_any_keyword_and_the_result_pickles():
    grid = {"C": [1e-3, 3], "kernel__gamma": [0.1, 30]}
    search = GridSearchCV(Classifier(plain, kernel=RBF()), grid, cv=3).fit(X, y)
    assert search.best_params_ == {"C": 3, "kernel__gamma": 0.1}
    twin = pickle.loads(pickle.dumps(search.best_estimator_))
    assert twin.C == 3 and np.array_equal(twin.decision_function(X), search.decision_function(X))


def test_sample_weights_reach_a_preset():
    found = Classifier(svmqp.c_svm).fit(X, y, sample_weight=1 + DATA.z)
    assert (
        found.certificates_[0].p == svmqp.solve(svmqp.c_svm(X, y, weights=1 + DATA.z)).certificate.p
    )


def test_a_fit_that_misses_its_tolerance_warns():
    with pytest.warns(ConvergenceWarning, match="not certified"):
        Classifier(plain, tol=1e-40).fit(X, y)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: Classifier(fair, z=DATA.z).fit(X, THREE), "only if it is given to fit"),
        (lambda: Classifier(fair).fit(X, y), "missing a required argument: 'z'"),
        (lambda: Classifier(plain, gamma=1).fit(X, y), "unexpected keyword argument 'gamma'"),
        (lambda: Classifier(plain).fit(X, y, sample_weight=DATA.z), "'sample_weight'"),
        (lambda: Classifier(plain).set_params(bound=1), "Invalid parameter 'bound'"),
        (lambda: Classifier(plain(X, y)).fit(X, y), "must be a function"),
        (lambda: Classifier(lambda X, y: plain(X, y).primal).fit(X, y), "no decision function"),
        (lambda: Classifier(lambda X, y: plain(X[:, :2], y)).fit(X, y), "takes 2"),
        (
            lambda: Classifier(fair, bound=-1).fit(X, THREE, z=DATA.z),
            "For low vs mid: .* infeasible",
        ),
    ],
)
def test_a_mistake_is_named(fit, message):
    with pytest.raises(svmqp.InputError, match=message):
        fit()
