"""Run independent pieces of work on all cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Done = TypeVar("Done")
_worker = threading.local()
_lock = threading.Lock()
_limits: list["Held"] = []  # an entry for each caller inside `own_threads`; the last restores BLAS


class Held(NamedTuple):
    cores: int  # that BLAS had
    limit: Any


class Stopped(Exception):
    """The caller of `each` was interrupted, so its other pieces give up."""


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # it brings a BLAS of its own

    return ThreadpoolController().select(user_api="blas")


def _cores() -> int:
    """As many as BLAS is allowed, which respects OMP_NUM_THREADS, joblib and threadpoolctl."""
    if held := _limits[:1]:
        return held[0].cores
    allowed = [library.num_threads for library in _blas().lib_controllers]
    return max(filter(None, allowed), default=0) or _cores_of_process()


@cache
def _cpu_count() -> int:
    from joblib import cpu_count  # which knows a container's quota

    return cpu_count()


def _cores_of_process() -> int:
    """For a BLAS that cannot be asked, such as Apple's."""
    settings = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"))
    return min([_cpu_count(), *(int(n) or 1 for n in settings if n.isdecimal())])


def available() -> int:
    return 1 if getattr(_worker, "stop", None) else _cores()


@contextmanager
def own_threads() -> Iterator[None]:
    """Hold BLAS to one thread. Its idle threads spin, and would halve the speed of ours."""
    with _lock:
        _limits.append(_limits[0] if _limits else Held(_cores(), _blas().limit(limits=1)))
    try:
        yield
    finally:
        with _lock:
            if len(_limits) == 1:
                _limits[0].limit.restore_original_limits()
            _limits.pop()


def stop_if_asked() -> None:
    if (stop := getattr(_worker, "stop", None)) and stop.is_set():
        raise Stopped


@cache
def _helpers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), "svmqp")  # which starts a thread only if none is idle


if hasattr(os, "register_at_fork"):  # a child process inherits no threads
    os.register_at_fork(after_in_child=_helpers.cache_clear)


def each(work: Callable[[Item], Done], items: Sequence[Item]) -> list[Done]:
    """[work(item) for item in items]. Inside another such call, it runs on one thread."""
    if len(items) < 2 or available() == 1:
        return [work(item) for item in items]
    results: dict[int, Done] = {}
    queue, stop = iter(list(enumerate(items))), threading.Event()

    def drain() -> None:
        _worker.stop = stop
        try:
            for position, item in queue:
                results[position] = work(item)
        except Stopped:
            pass
        except BaseException:
            stop.set()
            raise
        finally:
            _worker.stop = None

    with own_threads():
        helping = [_helpers().submit(drain) for _ in range(min(_cores(), len(items)) - 1)]
        try:
            drain()
            for helper in helping:
                if not helper.cancel():
                    helper.result()
        finally:
            stop.set()
    return [results[position] for position in range(len(items))]
