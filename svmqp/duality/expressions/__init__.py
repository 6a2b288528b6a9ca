"""Expressions and problems as trees, and their values."""

from svmqp.duality.expressions.atom import ATOMS, Atom, Conjugate, NewMultiplier, Reader
from svmqp.duality.expressions.constants import Constants, given_name
from svmqp.duality.expressions.dimensions import Shape, long_axes, pair, symbolic
from svmqp.duality.expressions.evaluate import Values, as_problem, evaluate
from svmqp.duality.expressions.forms import Call, Form, Term
from svmqp.duality.expressions.measure import Measure
from svmqp.duality.expressions.program import Program, Relation, nonnegative, semidefinite
from svmqp.duality.expressions.rewriting import rewritten, solved, substituted, trends, unfolded
from svmqp.duality.expressions.symbols import Coefficient, Symbol, length_of
