"""Any convex problem in the solvers' standard form, solved to rounding error in any units."""

from svmqp.conic.standard.program import ConeProgram, Point
from svmqp.conic.standard.reading import StandardForm
from svmqp.conic.standard.rounds import Round, best_round, rounds
