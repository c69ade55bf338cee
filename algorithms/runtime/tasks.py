"""The one way to run independent tasks. Results never depend on the number of workers."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from .monitor import Monitor, advance, checkpoint, current, monitored, setting

Item = TypeVar("Item")
Result = TypeVar("Result")

_workers: ContextVar[int] = ContextVar("workers", default=0)
_cluster: ContextVar[Any] = ContextVar("cluster", default=None)
_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _workers.get() or min(cores or 1, 16)


def workers(number: int) -> AbstractContextManager[None]:
    """Run the enclosed work on `number` threads; 0 means one for each core."""
    return setting(_workers, number)


def on_cluster(cluster: Any) -> AbstractContextManager[None]:
    """Run the enclosed work's `remote` tasks through a `cluster.Cluster`."""
    return setting(_cluster, cluster)


def check_shared(files: Sequence[str]) -> None:
    """Fail if there is a cluster whose workers cannot see these."""
    if _cluster.get() is not None:
        _cluster.get().check(files)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 - scipy may bring a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread until the last user leaves, then restore it.

    Tasks already fill the cores, and a threaded BLAS rounds differently for each thread count.
    """
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            limit = _blas_limits.pop()
            if limit is not None:
                limit.restore_original_limits()


def run_tasks(function: Callable[[Item], Result], items: Sequence[Item], remote: bool = False) -> Iterator[Result]:
    """Yield `function(item)` in order, with only a few results in memory at a time.

    Tasks report nothing themselves, and tasks within tasks run serially. When one fails, or the
    caller stops reading, the others end at their next checkpoint. `remote` tasks go to the
    cluster, if there is one, so they must change nothing in this process.
    """
    outer = current()
    stopped = threading.Event()
    quiet = Monitor(cancelled=lambda: stopped.is_set() or outer.cancelled(), trace=outer.trace)

    def task(item: Item) -> Result:
        with monitored(quiet), workers(1), on_cluster(None):
            checkpoint()
            return function(item)

    threads = min(worker_count(), len(items))
    with ExitStack() as cleanup:
        results: Iterator[Result] = map(task, items)
        if remote and _cluster.get() is not None:
            results = cleanup.enter_context(closing(_cluster.get().map(function, items)))
        elif threads > 1:
            executor = cleanup.enter_context(ThreadPoolExecutor(threads, thread_name_prefix="redstart"))
            cleanup.callback(stopped.set)
            results = in_order((executor.submit(task, item) for item in items), 2 * threads)
        for done, result in enumerate(results, 1):
            advance(done / len(items))
            yield result


def in_order(futures: Iterator[Any], ahead: int) -> Iterator[Any]:
    """Yield the futures' results in order, with only so many submitted ahead."""
    pending: deque[Any] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
