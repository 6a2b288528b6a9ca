"""Numba's settings, and two conversions that let LLVM vectorise loops that it otherwise cannot."""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

# Fused multiply-adds are allowed, but not reordering: the rounding tricks below depend on it.
compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
summing = njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})


@intrinsic
def bits_of(context: Any, value: Any) -> Any:
    """A float's 64 bits as an integer. Floats that are not negative keep their order."""
    return types.int64(types.float64), lambda _, build, __, args: build.bitcast(
        args[0], ir.IntType(64)
    )


@intrinsic
def float_of(context: Any, value: Any) -> Any:
    return types.float64(types.int64), lambda _, build, __, args: build.bitcast(
        args[0], ir.DoubleType()
    )
