"""What the verbs return: a result, its solution, and the predictor in that."""

from svmqp.prediction.predictor import Predictor
from svmqp.results.assemble import from_answer, from_candidate, from_named, from_parts
from svmqp.results.parts import Certificates, Parts, Together
from svmqp.results.proof import Fractions, Proof
from svmqp.results.result import Attempt, Result, joined, result_of, uncentred
from svmqp.results.shortfall import certified, shortfall
from svmqp.results.solution import Solution, Traffic
from svmqp.results.trained import Trained
