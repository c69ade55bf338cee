"""Tasks on a Dask cluster. This is imported only when a run names a scheduler."""

from __future__ import annotations

import asyncio
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import distributed

from .. import __version__
from ..errors import InputError
from ..text import count, listing
from .monitor import checkpoint, note, warn
from .tasks import in_order, on_cluster, serial_blas, workers

_ANSWER_SECONDS = 5
# How long a run waits for a worker to join, when it has none.
_WORKER_SECONDS = 20
_SILENT_SECONDS = 60
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn")


@contextmanager
def connected(address: str, files: Sequence[str] = ()) -> Iterator[None]:
    """Send the enclosed work's tasks to a scheduler, whose workers must see `files`."""
    try:
        asyncio.run(asyncio.wait_for(_probe(address), _ANSWER_SECONDS))
        client = distributed.Client(address, timeout=_ANSWER_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, asyncio.TimeoutError):
        raise InputError(
            "No Dask scheduler answers at that address. Start one with “dask scheduler” and give the "
            "address that it prints, such as host:8786, or clear the setting to run on this computer."
        ) from None
    try:
        cluster = Cluster(client)
        cluster.check(files)
        with on_cluster(cluster):
            yield
    finally:
        with suppress(OSError, asyncio.TimeoutError):
            client.close(timeout=_ANSWER_SECONDS)


async def _probe(address: str) -> None:
    """A client would wait for ever on a port that is open but silent."""
    connection = await distributed.comm.connect(address, timeout=_ANSWER_SECONDS)
    await connection.close()


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._threads = self._wait_for_workers()
        self._check_versions()
        threads = count(sum(self._threads.values()), "thread")
        note(f"The cluster has {count(len(self._threads), 'worker')}, with {threads} in all.")

    def check(self, files: Sequence[str]) -> None:
        for worker, missing in self._client.run(_missing, list(map(str, files))).items():
            if missing:
                raise InputError(
                    f"{_named(worker)} cannot see {listing(missing, 3)}. "
                    "Keep the rasters and the output folder on a disk that all workers mount under the same path."
                )

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        """Yield `function(item)` in order, computed on the workers.

        The function travels once. Dask runs again the tasks of a worker that is lost.
        """
        shared = self._client.submit(_identity, _Opaque(function), pure=False)
        submitted: list[Any] = []

        def submit(item: Any) -> _Pending:
            submitted[:] = [future for future in submitted if not future.done()]
            submitted.append(self._client.submit(_run, __version__, shared, _Opaque(item), pure=False))
            return _Pending(self, submitted[-1])

        try:
            yield from in_order(map(submit, items), 4 * sum(self._threads.values()))
        finally:
            for future in [*submitted, shared]:
                future.release()

    def result(self, future: Any) -> Any:
        asked = time.monotonic()
        try:
            while True:
                checkpoint()
                with suppress(distributed.TimeoutError):
                    return future.result(timeout=0.2)
                if future.done():
                    return future.result()
                if time.monotonic() - asked > 2:
                    self._wait_for_workers()
                    asked = time.monotonic()
        except distributed.KilledWorker as error:
            raise InputError("A task ended one worker after another. Give the workers more memory.") from error
        except (CancelledError, distributed.TimeoutError, distributed.comm.CommClosedError) as error:
            raise InputError("The Dask scheduler was lost. Start it again, and repeat the run.") from error

    def _wait_for_workers(self) -> dict[str, int]:
        start = time.monotonic()
        while time.monotonic() - start < _WORKER_SECONDS:
            checkpoint()
            if self._client.status != "running":
                raise CancelledError
            if threads := self._client.sync(self._client.scheduler.ncores, callback_timeout=_SILENT_SECONDS):
                return dict(threads)
            time.sleep(0.2)
        raise InputError("The Dask scheduler has no worker. Start some with “dask worker ADDRESS”, and repeat the run.")

    def _check_versions(self) -> None:
        """Refuse workers with another Python or Redstart, and warn of other libraries.

        Functions travel as bytecode, which only the same Python can run, so that is asked first.
        """
        python = "{}.{}".format(*sys.version_info)
        for worker, found in self._client.get_versions()["workers"].items():
            if not (theirs := found["packages"]["python"]).startswith(f"{python}."):
                raise InputError(f"{_named(worker)} runs Python {theirs}. Install Python {python} there, as here.")

        # Defined here, this travels whole, and so runs on a worker that lacks Redstart.
        def versions(libraries: Sequence[str] = _LIBRARIES) -> dict[str, str]:
            from importlib import import_module, metadata

            try:
                return {"Redstart": import_module("redstart.algorithms").__version__} | {
                    name: metadata.version(name) for name in libraries
                }
            except (ImportError, AttributeError):
                return {"Redstart": ""}

        ours = versions()
        for worker, found in self._client.run(versions).items():
            _require_same(found["Redstart"], __version__, _named(worker))
            if others := [f"{name} {version}" for name, version in found.items() if version != ours.get(name)]:
                warn(f"Some workers have other libraries ({listing(others)}), so results may differ slightly.")


class _Opaque:
    """A wrapper that hides its content from Dask.

    Dask looks into tuples and lists for tasks and keys of its own, but leaves other objects alone.
    """

    def __init__(self, content: Any) -> None:
        self.content = content


class _Pending:
    def __init__(self, cluster: Cluster, future: Any) -> None:
        self.result = lambda: cluster.result(future)


def _named(worker: str) -> str:
    return f"The worker {worker.rpartition('/')[2]}"


def _identity(parcel: _Opaque) -> _Opaque:
    return parcel


def _missing(files: Sequence[str]) -> list[str]:
    return [file for file in files if not os.path.exists(file)]


def _run(version: str, function: _Opaque, item: _Opaque) -> Any:
    _require_same(__version__, version, "A worker that joined late")
    with serial_blas(), workers(1):
        return function.content(item.content)


def _require_same(theirs: str, ours: str, who: str) -> None:
    if theirs != ours:
        has = f"has Redstart {theirs}" if theirs else "lacks Redstart or one of its libraries"
        raise InputError(f"{who} {has}, but this computer has {ours}. Install the wheel of {ours} on every worker.")
