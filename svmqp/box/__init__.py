"""The one problem that every preset reduces to, and its equations. No CVXPY here."""

from svmqp.box.answers import answer_at, cost, min_margin, postprocess, rescaled
from svmqp.box.combinations import Combinations, Extended
from svmqp.box.equations import MarginEquations, Move, at_anchors
from svmqp.box.losses import Hinge, HuberisedHinge, Logistic, Smooth
from svmqp.box.offsets import best_offsets, midpoints, offsets_with_mean
from svmqp.box.problem import MAX_GROUPS, Answer, Box, Point, mean_offset
from svmqp.box.signed import SignedDual
from svmqp.box.spaces import ComputedGram, Coordinates, Implicit, Space, StoredGram
