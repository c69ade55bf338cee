"""Progress, messages and cancellation.

The caller installs a `Monitor` with `monitored`. Code at any depth then calls `note`, `warn`,
`advance` and `checkpoint`, so estimators keep scikit-learn's signatures.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..errors import Cancelled
from ..redaction import without_credentials


class SearchProgress(NamedTuple):
    """The state of a search for predictors after one of its steps, for a live chart.

    `search` is the same object at every step of one search, and `gains` has the fit after each step so far.
    `is_final` marks the search that chooses the model's own predictors, and not those of a fold or a resample.
    """

    search: object
    gains: Sequence[float]
    kept: Sequence[str]
    is_final: bool = False


def _ignore(_: object) -> None:
    return None


@dataclass(frozen=True)
class Monitor:
    """The callbacks through which a run reports. `cancelled` and `trace` are also called from worker threads."""

    info: Callable[[str], object] = _ignore
    warning: Callable[[str], object] = _ignore
    status: Callable[[str], object] = _ignore
    progress: Callable[[float], object] = _ignore
    cancelled: Callable[[], bool] = bool
    trace: Callable[[SearchProgress], object] = _ignore
    span: tuple[float, float] = (0.0, 1.0)
    warnings: list[str] = field(default_factory=list)


_current: ContextVar[Monitor | None] = ContextVar("monitor", default=None)


def current() -> Monitor:
    return _current.get() or Monitor()


@contextmanager
def setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    """Give a context variable a value within the block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def monitored(monitor: Monitor) -> AbstractContextManager[None]:
    """Send the enclosed work's reports to the monitor."""
    return setting(_current, monitor)


def quietly() -> AbstractContextManager[None]:
    """Report nothing from the enclosed work, which can still be cancelled."""
    return monitored(Monitor(cancelled=current().cancelled))


def final_fit(is_final: bool) -> AbstractContextManager[None]:
    """Say whether the enclosed searches are those of the final model."""
    monitor = current()
    return monitored(replace(monitor, trace=lambda progress: monitor.trace(progress._replace(is_final=is_final))))


def note(text: str) -> None:
    current().info(without_credentials(text))


def warn(text: str) -> None:
    """Tell the user of something that may change how the result is read. Reports repeat it."""
    monitor, text = current(), without_credentials(text)
    if text not in monitor.warnings:
        monitor.warnings.append(text)
        monitor.warning(text)


def checkpoint() -> None:
    """Raise `Cancelled` if the user asked to stop. Every loop that can take a second calls this."""
    monitor = _current.get()
    if monitor is not None and monitor.cancelled():
        raise Cancelled


def advance(fraction: float) -> None:
    """Report how much of the current stage is done."""
    checkpoint()
    monitor = current()
    start, end = monitor.span
    monitor.progress(start + fraction * (end - start))


@contextmanager
def stage(start: float, end: float, label: str = "") -> Iterator[None]:
    """Give the enclosed work the part of the current stage from `start` to `end`."""
    monitor = current()
    low, high = monitor.span
    if label:
        monitor.status(without_credentials(label))
    with monitored(replace(monitor, span=(low + start * (high - low), low + end * (high - low)))):
        advance(0)
        yield
        advance(1)
