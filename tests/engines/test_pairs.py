import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import svm

import svmqp
from svmqp.box.batch import BatchSpace
from svmqp.certify import kkt
from svmqp.engines.options import SolverOptions
from svmqp.engines.pairs import plan, together
from svmqp.kernels import RBF, Polynomial


def classes(count=5, each=30, features=4, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(count).repeat(random.integers(each // 2, each + 1, count)))
    return random.normal(size=(len(y), features)) + 2 * random.normal(size=(count, features))[y], y


def solved_together(model, memory=2**30):
    batches = together.certified_pairs(model.preset, SolverOptions(1e-8, memory=memory))
    return sorted(number for batch in batches for number in batch.numbers)


BUILDERS = {
    "hinge": lambda X, y, **given: svmqp.c_svm(X, y, 3, **given),
    "squared hinge": lambda X, y, **given: svmqp.c_svm(X, y, loss="squared_hinge", **given),
    "nu": lambda X, y, **given: svmqp.nu_svm(X, y, 0.5, **given),
}


@pytest.mark.parametrize("name", BUILDERS)
@pytest.mark.parametrize("kernel", [None, RBF(0.2), Polynomial(2), Polynomial(9, 1, 0.05)])
@pytest.mark.parametrize("each", [20, 90])
def test_each_pair_has_the_answer_that_it_has_alone(name, kernel, each):
    X, y = classes(4, each, seed=1)
    X = X / 2 + 2 * np.eye(4)[y] + [30 * (kernel is None), 0, 0, 0]
    model = BUILDERS[name](X, y, kernel=kernel, weights=1 + y % 2 / 4)
    s = svmqp.solve(model)
    assert solved_together(model) == [*range(6)]
    for column, (key, part) in enumerate(s.parts.items()):
        alone = svmqp.solve(model.parts[key])
        assert part.certificate.p == pytest.approx(alone.certificate.p, rel=2e-8)
        assert [c.name for c in part.certificate.kkt] == [c.name for c in alone.certificate.kkt]
        assert part.fitted == pytest.approx(alone.fitted, abs=1e-5)
        assert s.decision_function(X)[:, column] == pytest.approx(part.decision_function(X))
        assert svmqp.audit(part.model, alpha=part.alpha, b=part.b).ok


@settings(max_examples=25)
@given(st.integers(3, 7), st.integers(2, 12), st.integers(0, 99), st.sampled_from([1e-3, 1, 100]))
def test_the_certificate_of_a_batch_is_that_of_each_pair(count, each, seed, C):
    X, y = classes(count, each, 2, seed)
    for part in svmqp.solve(svmqp.c_svm(np.round(X), y, C)).parts.values():
        own = part.model.certify(part.model.box, part.box_fit.answer, 1e-8)
        assert own.ok and [own.p, own.d] == pytest.approx([part.certificate.p] * 2, rel=1e-8)


def test_a_wrong_answer_in_a_batch_is_rejected_and_solved_alone(monkeypatch):
    def spoiled(source, points, starts, variables, *others, honest=together.solve_each):
        steps = honest(source, points, starts, variables, *others)
        variables.beta[starts[2] : starts[3]] *= 0.999
        return steps

    model = svmqp.c_svm(*classes(4), kernel=RBF(0.2))
    right = svmqp.solve(model)
    monkeypatch.setattr(together, "solve_each", spoiled)
    assert solved_together(model) == [0, 1, 3, 4, 5]
    assert svmqp.solve(model).certificate.p == pytest.approx(right.certificate.p, rel=1e-8)


@pytest.mark.parametrize(
    ("spoil", "broken"),
    [
        (lambda a: replace(a, offsets=a.offsets + [0, 0.1, 0]), kkt.ALPHA_SLACKNESS),
        (lambda a: replace(a, w=a.w * [[1], [1.1], [1]]), kkt.STATIONARY_W),
    ],
)
def test_a_batchs_certificate_blames_only_the_wrong_problem(monkeypatch, spoil, broken):
    tables = []

    def judge(box, answer, *others, honest=kkt.certify_batch):
        assert isinstance(box.space, BatchSpace)
        tables.append(honest(box, spoil(answer), *others))
        return tables[-1]

    monkeypatch.setattr(kkt, "certify_batch", judge)
    solved_together(svmqp.c_svm(*classes(3)))
    assert tables[0].ok.tolist() == [True, False, True] and not tables[0][1].kkt[broken].ok


def test_a_pair_that_no_line_helps_has_a_w_of_exactly_zero():
    X, y = np.array([0.1, 0.7, 0.3, 0.5, 0.4, 9, 8])[:, None], [0, 0, 1, 1, 1, 2, 2]
    model = svmqp.c_svm(X, y)
    part = svmqp.solve(model).parts[0, 1]
    assert solved_together(model) == [0, 1, 2] and part.w.tolist() == [0] and part.b == 1


def test_classes_that_do_not_fit_in_memory_together_are_taken_in_groups():
    X, y = classes(12, 40, 80)
    model, memory = svmqp.c_svm(X, y, kernel=RBF(0.01)), 500_000
    groups = [*plan.groups(model.preset, memory)]
    assert len(groups) > 2 and max(group.source.K.nbytes for group in groups) < memory
    assert solved_together(model, memory) == [*range(66)]


@pytest.mark.parametrize("form", [np.asarray, lambda X: sparse.csr_matrix(X * (X > 2))])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_large_and_small_classes_have_scikit_learns_attributes(monkeypatch, form, kernel):
    monkeypatch.setattr(plan, "LARGEST_CLASS", 22)
    X, y = classes(6, 30, 300 if form is not np.asarray else 5)
    ours, theirs = (kind(kernel=kernel, tol=1e-9).fit(form(X), y) for kind in (svmqp.SVC, svm.SVC))
    assert ours.support_.tolist() == theirs.support_.tolist()
    assert abs(ours.dual_coef_ - theirs.dual_coef_).max() < 1e-4
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-4)
    assert ours.decision_function(form(X)) == pytest.approx(
        theirs.decision_function(form(X)), abs=1e-4
    )


def test_a_hundred_classes_build_no_pair_until_it_is_asked_for(tmp_path):
    X, y = classes(100, 6)
    model = svmqp.c_svm(X, y, kernel="rbf")
    s = svmqp.solve(model)
    assert not model.parts._built and len(s.parts) == 4950
    assert pickle.loads(pickle.dumps(s)).parts[3, 77].certificate == s.parts[3, 77].certificate
    svmqp.save(s, tmp_path / "model")
    assert svmqp.load_model(tmp_path / "model").predict(X).tolist() == s.predict(X).tolist()


def test_predicting_many_classes_does_not_hold_every_decision():
    X, y = classes(100, 6)
    fitted, rows = svmqp.SVC(kernel="linear").fit(X, y), np.tile(X, (30, 1))
    tracemalloc.start()
    predicted, peak = fitted.predict(rows), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predicted.tolist() == 30 * fitted.predict(X).tolist() and peak < len(rows) * 4950 * 2


def test_a_check_of_many_classes_says_that_it_used_an_engine():
    result = svmqp.check(svmqp.c_svm(*classes(26, 4)))
    assert result.ok and "One engine run" in str(result)
