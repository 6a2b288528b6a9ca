"""Numba's settings, and the few primitives that the compiled loops need and it lacks."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, njit, types
from numba.extending import get_cython_function_address, intrinsic

from svmqp.arrays import Array

LAPACK = "scipy.linalg.cython_lapack"


def _compiler(**options: Any) -> Callable[[Callable], Any]:
    """Numba caches beside the source or in the user's cache, and raises if it can do neither."""

    def compile_lazily(function: Callable) -> Any:
        usual = config.CACHE_DIR
        for find_folder in (lambda: usual, _private_folder):
            try:
                config.CACHE_DIR = find_folder()
                return njit(cache=True, nogil=True, **options)(function)
            except (RuntimeError, OSError):
                continue
            finally:
                config.CACHE_DIR = usual
        return njit(nogil=True, **options)(function)

    return compile_lazily


def _private_folder() -> str:
    """A cache holds code, so nobody else may be able to write to it. On Windows nobody can."""
    user = os.getuid() if hasattr(os, "getuid") else None
    folder = Path(tempfile.gettempdir(), f"svmqp-cache-{user or 0}")
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    if user is not None and (found.st_uid != user or found.st_mode & 0o077):
        raise PermissionError(folder)
    return str(folder)


# Fused multiply-adds are allowed, but not reordering: the rounding tricks below depend on it.
compiled = _compiler(error_model="numpy", fastmath={"contract"})


@_compiler(fastmath={"contract", "reassoc"})
def dot(u: Array, v: Array, count: int) -> float:
    """Over the first `count` entries, in whichever order vectorises."""
    total = 0.0
    for k in range(count):
        total += u[k] * v[k]
    return total


@intrinsic
def bits_of(context: object, value: types.Type) -> tuple:
    """A float's 64 bits as an integer. Floats that are not negative keep their order."""
    return types.int64(value), lambda _, build, __, args: build.bitcast(args[0], ir.IntType(64))


@intrinsic
def float_of(context: object, value: types.Type) -> tuple:
    return types.float64(value), lambda _, build, __, args: build.bitcast(args[0], ir.DoubleType())


# np.linalg.cholesky would copy the matrix, and could fail only by raising an exception.
binding.add_symbol("svmqp_dpotrf", get_cython_function_address(LAPACK, "dpotrf"))
_dpotrf = types.ExternalFunction("svmqp_dpotrf", types.void(*[types.voidptr] * 5))


@compiled
def cholesky(H: Array) -> bool:
    """Overwrite the upper triangle of H with U, where UᵀU = H, and say whether there is one."""
    lower = np.full(1, ord("L"), np.uint8)  # since LAPACK sees the transpose
    size, failed = np.full(1, len(H), np.int32), np.zeros(1, np.int32)
    _dpotrf(lower.ctypes, size.ctypes, H.ctypes, size.ctypes, failed.ctypes)
    return failed[0] == 0
