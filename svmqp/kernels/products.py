"""Products with a kernel matrix that is never held whole."""

import numpy as np

from svmqp.arrays import Array, Matrix
from svmqp.kernels.functions import Kernel

BLOCK_ENTRIES = 2_000_000


def kernel_times(kernel: Kernel, A: Matrix, B: Matrix, coefficients: Array) -> Array:
    """k(A, B) @ coefficients"""
    result = np.zeros((A.shape[0], *coefficients.shape[1:]))
    if B.shape[0]:
        height = max(1, BLOCK_ENTRIES // B.shape[0])
        for start in range(0, A.shape[0], height):
            result[start : start + height] = (
                kernel.block(A[start : start + height], B) @ coefficients
            )
    return result
