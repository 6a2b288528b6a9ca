"""The engine for a few rows, on which SMO is quicker than a dozen Newton steps.

Method: SMO (Platt) to find the roles, and then the active-set method.
"""

from svmqp.box import Box, Coordinates
from svmqp.engines.engine import Answers, box_engine
from svmqp.engines.kernel.decomposition import MAX_UNDECOMPOSED, Decomposition
from svmqp.engines.options import SolverOptions
from svmqp.engines.polish import polish

MAX_VARIABLES = 300
FEW_FEATURES = 50  # with more, a Newton step on them costs enough to allow more variables
ROLES_FOUND = 1e-4  # a gap at which few roles are left for pivoting to correct


def _accepts(box: Box, options: SolverOptions) -> bool:
    if not isinstance(box.space, Coordinates):
        return False
    is_wide = box.space.X.shape[1] > FEW_FEATURES
    is_small = len(box) <= (MAX_UNDECOMPOSED if is_wide else MAX_VARIABLES)
    return is_small and box.has_finite_hinge and options.may_compile


def _run(box: Box, options: SolverOptions) -> Answers:
    engine = Decomposition(box, SolverOptions(ROLES_FOUND, max_steps=100 * len(box)))
    next(engine.stages())
    yield polish(box, engine.alpha)[0], engine.steps


ENGINE = box_engine("polished SMO", _accepts, _run)
