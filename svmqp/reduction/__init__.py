"""From a formulation that is piecewise linear or quadratic to the box problem, and back."""

from svmqp.reduction.affine import Affine, Curved, Image, KernelValues, Source, Unknown, Values
from svmqp.reduction.elimination import Elimination
from svmqp.reduction.epigraph import Block, Candidate, Epigraph
from svmqp.reduction.reader import Reader
from svmqp.reduction.reduced import Reduced
