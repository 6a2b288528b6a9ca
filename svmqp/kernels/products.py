"""Large kernel matrices, made in tiles that stay in the processor's cache, on all cores."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from svmqp import threads
from svmqp.arrays import Array, Matrix, dense
from svmqp.kernels.functions import RBF, Custom, Kernel

COMPILED_FROM = 400_000  # entries; fewer are not worth a wait for the compiler, or a second thread
TILE_ENTRIES = 49_152
WIDEST_TILE = 512
WIDEST_SPARSE_TILE = 256

Tile = Callable[[slice], Array]  # some rows of A, against one strip of B's rows


def kernel_times(kernel: Kernel, A: Matrix, B: Matrix, coefficients: Array) -> Array:
    """k(A, B) @ coefficients, without ever holding k(A, B)."""
    result = np.zeros((A.shape[0], *coefficients.shape[1:]))

    def add(rows: slice, columns: slice, tile: Array) -> None:
        result[rows] += tile @ coefficients[columns]

    _visit_tiles(kernel, A, B, add)
    return result


def kernel_matrix(kernel: Kernel, X: Matrix) -> Array:
    if X.shape[0] ** 2 < COMPILED_FROM:
        return kernel.block(X, X)
    K = np.empty((X.shape[0], X.shape[0]))

    def store(rows: slice, columns: slice, tile: Array) -> None:
        K[rows, columns] = tile

    _visit_tiles(kernel, X, X, store)
    return K


def _visit_tiles(kernel: Kernel, A: Matrix, B: Matrix, visit: Callable[[slice, slice, Array], None]) -> None:
    height, width = A.shape[0], B.shape[0]
    if height * width < COMPILED_FROM:
        if height * width:
            visit(slice(None), slice(None), kernel.block(A, B))
        return
    strip = _strips(kernel, A, B)
    across = -(-width // -(-width // (WIDEST_SPARSE_TILE if sparse.issparse(A) else WIDEST_TILE)))
    down = TILE_ENTRIES // across * (1 if isinstance(kernel, RBF) else 8)

    def share(ends: tuple[int, int]) -> None:
        for left in range(0, width, across):
            columns = slice(left, left + across)
            tile = strip(columns)
            for top in range(*ends, down):
                threads.stop_if_asked()
                rows = slice(top, min(top + down, ends[1]))
                visit(rows, columns, tile(rows))

    parts = 1 if isinstance(kernel, Custom) else threads.available()  # it may not be thread-safe
    ends = [height * k // parts for k in range(parts + 1)]
    threads.each(share, list(zip(ends, ends[1:])))


def _strips(kernel: Kernel, A: Matrix, B: Matrix) -> Callable[[slice], Tile]:
    expanded = kernel.expanded(A, B) if isinstance(kernel, RBF) else None
    if expanded is None:
        return lambda columns: lambda rows: kernel.block(A[rows], B[columns])
    from svmqp.kernels import loops

    A, B, left, right = expanded

    def strip(columns: slice) -> Tile:
        part = B[columns]
        buffer = np.empty((TILE_ENTRIES // part.shape[0] + 1, part.shape[0]))
        if sparse.issparse(A):
            part = sparse.coo_array(part)
            used = np.unique(part.col)
            place = np.zeros(A.shape[1], np.int32)
            place[used] = np.arange(1, len(used) + 1)
            transposed = np.zeros((len(used) + 1, part.shape[0]))
            transposed[place[part.col], part.row] = part.data
        else:
            transposed = np.ascontiguousarray(dense(part).T)

        def tile(rows: slice) -> Array:
            out = buffer[: rows.stop - rows.start]
            if sparse.issparse(A):
                loops.sparse_times_dense(A.indptr[rows.start :], A.indices, A.data, place, transposed, out)
            else:
                np.matmul(A[rows], transposed, out=out)
            loops.exponentiate(out, left[rows], right[columns])
            return out

        return tile

    return strip
