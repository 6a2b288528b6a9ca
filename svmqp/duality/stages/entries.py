"""A short vector that is only ever used entry by entry becomes that many numbers."""

from collections import Counter
from dataclasses import replace

import cvxpy as cp
import numpy as np

from svmqp.duality import constraints, trees
from svmqp.duality.statement import Statement

LONGEST = 6


def by_entries(statement: Statement) -> Statement:
    parts = (statement.objective, *statement.constraints.values())
    nodes = [node for part in parts for node in trees.nodes(part)]
    uses = Counter(node.id for node in nodes if isinstance(node, cp.Variable))
    picks = Counter(node.args[0].id for node in nodes if _is_entry(node))
    names, entries = dict(statement.variables), dict[tuple[int, int], cp.Variable]()

    def entry(node: trees.Node) -> cp.Expression | None:
        if not _is_entry(node) or picks[(vector := node.args[0]).id] < uses[vector.id]:
            return None
        position = int(node.numeric([np.arange(vector.size)]))
        own = entries.setdefault((vector.id, position), cp.Variable())
        names[own.id] = f"{names[vector.id]}_{position}"
        return constraints.with_sign(own, vector)

    return replace(statement.changed(lambda part: trees.rewritten(part, entry)), variables=names)


def _is_entry(node: trees.Node) -> bool:
    is_index = "index" in trees.kinds(node) and not node.shape
    return (
        is_index
        and isinstance(v := node.args[0], cp.Variable)
        and v.ndim == 1
        and v.size <= LONGEST
    )
