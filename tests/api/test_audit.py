import numpy as np
import pytest
from sklearn import svm
from sklearn.datasets import load_iris

import svmqp
from svmqp.certify import kkt
from svmqp.kernels import RBF
from tests.support import PRESETS, awkward, blobs, presets, slope

X, y = blobs()


@pytest.mark.parametrize("share", [0, 0.2, 0.5])
def test_every_optimal_alpha_is_accepted(share):
    model = svmqp.c_svm([[0, 0], [0, 1], [2, 0], [2, 1]], [-1, -1, 1, 1], 10)
    alpha = [share, 0.5 - share] * 2
    assert svmqp.audit(model, alpha=alpha).ok and svmqp.audit(model, w=[1, 0], b=-1, alpha=alpha).ok


@pytest.mark.parametrize("names", ["w", "b", "alpha", "xi", "mu", "w b", "alpha b", "w alpha"])
def test_a_partial_answer_is_judged_on_what_it_holds(names):
    model = svmqp.c_svm(X, y)
    right = {name: getattr(svmqp.solve(model), name) for name in names.split()}
    assert svmqp.audit(model, **right).ok
    for name in right:
        assert not svmqp.audit(model, **right | {name: right[name] * 0.9}).ok


def planted(model, condition):
    """The optimum with one condition broken, and the row at which it is broken."""
    s = svmqp.solve(model)
    given = {
        "w": s.w,
        "b": s.b,
        "alpha": s.alpha.flatten(),
        "xi": s.xi.flatten(),
        "mu": s.mu.flatten(),
    }
    weakest, strongest = given["alpha"].argmin(), (given["alpha"] * (1 + given["xi"])).argmax()
    cap, step = model.box.cap, given["alpha"].max() / 2
    name, at, value = {
        kkt.MARGIN: ("xi", strongest, given["xi"][strongest] - 0.5),
        kkt.SLACK: ("xi", weakest, -1e-3),
        kkt.ALPHA: ("alpha", weakest, -step),
        kkt.MU: ("alpha", strongest, cap[strongest] * 1.5),
        kkt.STATIONARY_B: ("alpha", strongest, step),
        kkt.STATIONARY_XI: ("mu", weakest, 0) if s.mu.any() else ("xi", weakest, 3),
        kkt.ALPHA_SLACKNESS: ("xi", strongest, given["xi"][strongest] + 1),
        kkt.MU_SLACKNESS: ("xi", weakest, 1),
        kkt.STATIONARY_W: ("w", None, s.w * 1.1),
    }[condition]
    if model.box.hard and name == "xi":
        name, at, value = "w", None, s.w * (0.9 if condition == kkt.MARGIN else 1.1)
    if at is None:
        given[name] = value
    else:
        given[name][at] = value
    return given, None if at is None or condition == kkt.STATIONARY_B else at % len(model.y)


@pytest.mark.parametrize(
    ("name", "condition"), [(n, c) for n, model in presets().items() for c in model.formulas]
)
def test_a_planted_fault_in_each_condition_is_caught_and_named(name, condition):
    model = presets()[name]
    given, row = planted(model, condition)
    result = svmqp.audit(model, **given)
    assert not result.ok and not result.kkt[condition].ok and condition in str(result)
    assert row is None or row in result.kkt[condition].rows


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("kernel", [None, RBF(0.5)])
def test_each_preset_recovers_and_audits_its_own_answer(name, kernel):
    model = presets(kernel=kernel)[name]
    s = svmqp.solve(model)
    assert svmqp.audit(model, w=s.w, b=s.b, xi=s.xi, alpha=s.alpha, mu=s.mu).ok
    assert svmqp.recover(model, s.alpha).fitted == pytest.approx(s.fitted, abs=1e-5)


def test_recovery_keeps_the_digits_that_the_sum_loses():
    model = svmqp.c_svm(*awkward()["huge scale"])
    s = svmqp.solve(model)
    assert svmqp.recover(model, s.alpha).w == pytest.approx(s.w, rel=1e-9, abs=0)


def test_recovery_does_not_replace_a_wrong_alpha():
    s = svmqp.recover(svmqp.c_svm(X, y), np.full(100, 0.5))
    assert s.w == pytest.approx(X.T @ y / 2) and not s.certificate.ok


def test_a_sloppy_svc_is_caught():
    data = svmqp.load("breast_cancer")
    result = svmqp.audit(svmqp.c_svm(data.X, data.y), svm.SVC(kernel="linear").fit(data.X, data.y))
    assert not result.ok and result.gap > 1e-3 and result.kkt.failed[0].rows


@pytest.mark.parametrize(
    ("ours", "theirs", "data"),
    [
        (svmqp.c_svm, svm.SVC, blobs()),
        (svmqp.c_svm, svm.SVC, load_iris(return_X_y=True)),
        (svmqp.nu_svm, svm.NuSVC, blobs()),
        (svmqp.svr, svm.SVR, slope()),
        (svmqp.nu_svr, svm.NuSVR, slope()),
        (svmqp.one_class, svm.OneClassSVM, slope()[:1]),
    ],
)
def test_a_tight_scikit_learn_fit_passes_and_a_loose_one_fails(ours, theirs, data):
    weights = np.arange(len(data[0])) >= 10
    model = ours(*data, kernel=RBF(0.5), weights=weights)
    for tol, ok in ((1e-9, True), (0.3, False)):
        fitted = theirs(gamma=0.5, tol=tol).fit(*data, sample_weight=weights)
        assert svmqp.audit(model, fitted).ok == ok


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs either"),
        ({"alpha": [1, 2]}, r"shape \(100,\)"),
        ({"w": [1, np.nan]}, "NaN in row 1"),
        ({"fitted": svm.SVC()}, "fitted SVM"),
        ({"fitted": svm.SVC().fit(X, y)}, "kernel is rbf"),
        ({"fitted": svm.SVC(kernel="linear").fit(X + 1, y)}, "not these rows"),
    ],
)
def test_an_unusable_answer_is_refused(arguments, message):
    with pytest.raises(svmqp.InputError, match=message):
        svmqp.audit(svmqp.c_svm(X, y), **arguments)
