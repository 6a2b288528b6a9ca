"""Every printed formula is read back from its text, and evaluated at numbers."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import svmqp
from svmqp.arrays import dense
from svmqp.conic.standard import StandardForm, best_round
from svmqp.duality.cones import symmetric_part
from svmqp.duality.expressions import Form, as_problem, evaluate
from svmqp.duality.printers.formulas import Layout, Lead
from svmqp.duality.printers.writing import Writer
from svmqp.gallery import VARIANTS
from tests.convex import WITH_RECORDS
from tests.duality.reading import value_of
from tests.support import PRESETS, blobs, presets

pytestmark = pytest.mark.filterwarnings("ignore")
X, y = blobs(10, 0.6, 3)
NAMES = [*PRESETS, *VARIANTS, *WITH_RECORDS]
RELATIONS = {
    Layout.EQUAL: "=",
    Layout.AT_MOST: "≤",
    Layout.AT_LEAST: "≥",
    Layout.BETWEEN: "≤",
    Layout.SEMIDEFINITE: "⪰",
}


def built(name):
    if name in PRESETS:
        return presets()[name]
    more = {"path": X[:4] + 1} if name == "monotone_regression" else {}
    return WITH_RECORDS[name] if name in WITH_RECORDS else VARIANTS[name](X, y, 2.5, **more)


def formulas_of(derivation, title=None):
    steps = (step for step in derivation.steps if title in (None, step.title))
    return [one for step in steps for line in step.lines for one in line.formulas]


def by_printed_name(derivation, values):
    """What a reader takes each name for, given the variables and the multipliers."""
    found, written = {"I": np.eye(3)}, Writer("text").name
    glossary = formulas_of(derivation)[0].notation.glossary
    for symbol in {symbol for symbol, _ in glossary.used if symbol and symbol.kind != "function"}:
        is_known = symbol.kind in ("set", "length")
        value = symbol.value if is_known else evaluate(Form.of(symbol), values)
        value = np.squeeze(value) if np.ndim(value) == 2 and np.shape(value)[1] == 1 else value
        found[written(symbol.name).text] = value
        if symbol.kind == "set":
            found[f"E[{written(symbol.name).text}]"] = np.eye(symbol.shape[0])[:, value]
        parts = {role: written(name).text for role, name in symbol.names.items() if name}
        meanings = {"row": value, "map": lambda row: row, "kernel": np.dot}
        found |= {
            name: meanings[role] if role in meanings else np.diag(value)
            for role, name in parts.items()
        }
    return found


def optimum(derivation):
    """The primal variables and all the multipliers, each from its own side's problem."""
    book = derivation.model.textbook
    program = book.function.program
    dual = as_problem(program, is_plain=True)
    form = StandardForm.of(dual)
    at = best_round(form.program).point
    values = {s: form.value(dual.var_dict[s.name], at.x) for s in program.symbols("dual")}
    named = svmqp.check(derivation.model.primal).solution.values
    for x in book.primal.symbols("primal"):
        name, _, entry = x.wanted[0].rpartition("_")
        values[x] = np.asarray(
            named[x.wanted[0]] if x.wanted[0] in named else named[name][int(entry)]
        )
    values |= {new.variable: evaluate(new.argument, values) for new in book.function.introduced}
    return {s: symmetric_part(v) if s.is_symmetric else v for s, v in values.items()}


def derivation_of(name, notation="matrix"):
    return svmqp.derive(svmqp.derive(built(name)).model.primal, notation)


def assert_text_means_its_forms(derivation, values):
    names = by_printed_name(derivation, values)
    for one in formulas_of(derivation):
        for form in (part for part in one.parts if isinstance(part, Form)):
            alone = replace(one, layout=Layout.ALONE, parts=(form,), lead=Lead.NONE, label=None)
            text, wanted = replace(alone, at="", has_range=True).text, evaluate(form, values)
            if np.isfinite(wanted).all():
                found = value_of(text, names, form.shape)
                assert found == pytest.approx(dense(wanted), rel=1e-5, abs=1e-5), text


def moved(values, seed):
    random = np.random.default_rng(seed)
    return {
        s: v * (1.1 if s.is_symmetric else random.uniform(0.8, 1, v.shape)) + 0.01 * (v == 0)
        for s, v in values.items()
    }


def assert_holds(one, values):
    sides = [evaluate(part, values) for part in one.parts]
    for left, right in pairwise(sides):
        excess = {"=": abs(left - right), "≤": left - right}.get(
            RELATIONS[one.layout], right - left
        )
        excess = np.linalg.eigvalsh(excess) if one.layout is Layout.SEMIDEFINITE else excess
        assert np.max(excess) < 1e-4, one.text


def assert_true_at_the_optimum(derivation, values):
    where, lines = True, [line for step in derivation.steps for line in step.lines]
    unsure = ("One solution", "Wherever nothing")
    for one in (f for line in lines if not line.words.startswith(unsure) for f in line.formulas):
        if one.layout in (Layout.INSIDE, Layout.ABOVE):  # the rows that the next formula is about
            sides = [evaluate(part, values) for part in one.parts]
            sides = sides[::-1] if one.layout is Layout.ABOVE else sides
            where = np.all(np.diff(sides, axis=0) > 1e-4, axis=0)
        elif one.layout is Layout.EQUAL and one.at:
            left, right = (evaluate(part, values)[where] for part in one.parts)
            assert left == pytest.approx(right, abs=1e-4), one.text
        elif one.layout in RELATIONS and not one.at:
            if all(isinstance(part, Form) for part in one.parts):
                assert_holds(one, values)
        elif one.layout is Layout.STATIONARY:
            assert abs(evaluate(one.parts[2], values)).max() < 1e-4, one.text


def assert_derivatives_are_the_lagrangians(derivation, values):
    collected, *derivatives = (
        one for one in formulas_of(derivation, "Stationarity") if len(one.parts) > 1
    )
    L, random = collected.parts[1], np.random.default_rng(0)
    for one in (one for one in derivatives if one.layout is Layout.STATIONARY):
        x = one.parts[1].symbol
        step = 1e-6 * random.normal(size=x.shape)
        step = symmetric_part(step) if x.is_symmetric else step
        change = np.subtract(*(evaluate(L, values | {x: values[x] + s}) for s in (step, -step)))
        slope = np.sum(evaluate(one.parts[2], values) * 2 * step)
        assert change == pytest.approx(slope, rel=1e-4, abs=1e-11), one.text


@pytest.mark.parametrize("notation", ["matrix", "sums"])
@pytest.mark.parametrize("name", NAMES)
def test_every_printed_formula_is_true(name, notation):
    derivation = derivation_of(name, notation)
    values, p = optimum(derivation), svmqp.check(derivation.model).p
    assert_text_means_its_forms(derivation, moved(values, 0))
    assert_derivatives_are_the_lagrangians(derivation, moved(values, 1))
    assert_true_at_the_optimum(derivation, values)
    sign = -1 if derivation.model.textbook.primal.negated else 1
    for one in formulas_of(derivation):
        if getattr(one.parts[0], "kind", "") == "function" and isinstance(one.parts[-1], Form):
            if one.layout is not Layout.STATIONARY:  # so it is L or g
                assert evaluate(one.parts[-1], values) == pytest.approx(sign * p, abs=1e-5), (
                    one.text
                )
        elif one.layout in (Layout.MINIMIZE, Layout.MAXIMIZE):
            assert evaluate(one.parts[1], values) == pytest.approx(p, abs=1e-5), one.text


def test_a_false_line_is_caught(monkeypatch):
    derivation = derivation_of("c_svm")
    values = optimum(derivation)
    recovered = formulas_of(derivation, "Recovering the primal")[0]
    with pytest.raises(AssertionError):
        assert_holds(replace(recovered, parts=(recovered.parts[0], -recovered.parts[1])), values)
    monkeypatch.setattr("svmqp.duality.printers.writing.Piece.__format__", lambda u, _: u.text)
    with pytest.raises(AssertionError, match="Y"):  # without its brackets
        assert_text_means_its_forms(derivation, moved(values, 0))


@pytest.mark.parametrize("name", ["c_svm", "LP", "SDP", "game"])
def test_a_variable_is_its_equations_multiplier_with_the_printed_sign(name):
    derivation = derivation_of("l1_norm" if name == "c_svm" else name)
    book, values, text = derivation.model.textbook, optimum(derivation), str(derivation)
    program, part = book.function.program, book.function.parts[0]
    problem = as_problem(program)
    problem.solve(solver="CLARABEL")
    own = problem.constraints[program.relations.index(part.conditions[0])].dual_value
    own = symmetric_part(own) if part.variable.is_symmetric else own
    sign = -1 if "is minus the multiplier" in text else 1
    assert sign * own == pytest.approx(values[part.variable], abs=1e-3)
