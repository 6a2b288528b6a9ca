"""What the compiled loops work on: β = sign·α between its bounds, and the dual's gradient r."""

from typing import NamedTuple

from svmqp.arrays import Array


class Variables(NamedTuple):
    r: Array  # rᵢ = tᵢ − w·φ(xᵢ)
    beta: Array
    low: Array
    high: Array
    group: Array
    groups: int  # which is also the number that stands for no group
