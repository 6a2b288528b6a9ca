"""The textbook: each model's primal and dual in CVXPY, beside its form as a box problem."""

from svmqp.models.model import Model
from svmqp.models.multiclass import part_name
from svmqp.models.outline import Outline
from svmqp.models.plain import as_model
from svmqp.models.preset import Preset, labelled
from svmqp.models.variant import PRESETS_OWN
