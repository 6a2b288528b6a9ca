"""Decision functions to solve for, under any kernel, and their terms in CVXPY."""

from svmqp.functions.bases import Basis, bases_of, in_coordinates
from svmqp.functions.embedding import Embedding
from svmqp.functions.function import Function, Readout
from svmqp.functions.terms import Norm, Scores, Term, terms_in, variables_in
