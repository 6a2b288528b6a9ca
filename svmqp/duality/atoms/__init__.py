"""The nonlinear functions, with one record for each. `expressions/atom.py` explains the fields."""

from svmqp.duality.atoms import exponential, powers, spectral
from svmqp.duality.atoms.arithmetic import OVER, TIMES, product, quotient, times
from svmqp.duality.atoms.norms import ABS, NORM, NORM_INF
from svmqp.duality.atoms.piecewise import MAX, MAXIMUM, MIN, PINBALL, POS
from svmqp.duality.atoms.powers import SQRT
from svmqp.duality.atoms.squares import BILINEAR, QUAD_FORM, QUAD_OVER_LIN, SOLVE, SQUARE
