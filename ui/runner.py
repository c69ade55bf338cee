"""Processing algorithms as background tasks."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsTask,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

_WAIT_MS = 10_000


@cache
def _libraries() -> threading.Thread:
    """Start loading the libraries on a thread, and return it.

    A task is prepared on the main thread, which would freeze while the libraries load for the first time.
    """

    def load() -> None:
        # The algorithm itself says which library is missing.
        with suppress(ImportError):
            import_module("..processing_provider.job", __package__)

    thread = threading.Thread(target=load, name="redstart-imports")
    thread.start()
    return thread


class _Feedback(QgsProcessingFeedback):
    status_changed = pyqtSignal(str)
    traced = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__(False)
        self.error = ""
        self.warnings: list[str] = []

    def setProgressText(self, text: str) -> None:
        self.status_changed.emit(text)

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.error = self.error or error.strip()

    def trace(self, progress: object) -> None:
        self.traced.emit(progress)


@dataclass(frozen=True)
class Outcome:
    """The results and warnings of a finished algorithm. `context` owns any scratch layers among the results."""

    results: dict[str, Any]
    warnings: list[str]
    context: Any


@dataclass(eq=False)
class _Call:
    name: str
    parameters: dict[str, Any]
    done: Callable[[Outcome], None]
    failed: Callable[[str], None]
    task: Any = None
    feedback: Any = None
    context: Any = None


# A task uses its context and feedback until it ends, even if the runner has gone.
_live: list[_Call] = []


class Runner(QObject):
    """A runner of one algorithm at a time. A new one cancels the last, of which nothing more is heard."""

    changed = pyqtSignal()
    progressed = pyqtSignal(float)
    status_changed = pyqtSignal(str)
    traced = pyqtSignal(object)

    def __init__(self, parent: QObject, hidden: bool = False) -> None:
        super().__init__(parent)
        self._hidden = hidden
        self._call: _Call | None = None
        self._poll = QTimer(self, singleShot=True, interval=30, timeout=self._launch)
        _libraries()

    @property
    def running(self) -> str:
        """The algorithm's name, or nothing."""
        return self._call.name if self._call else ""

    def start(
        self, name: str, parameters: dict[str, Any], done: Callable[[Outcome], None], failed: Callable[[str], None]
    ) -> None:
        self.cancel()
        self._call = _Call(name, parameters, done, failed)
        self._poll.start()
        self.changed.emit()

    def cancel(self) -> None:
        call, self._call = self._call, None
        self._poll.stop()
        if call is not None:
            if call.task is not None and not sip.isdeleted(call.task):
                call.task.cancel()
            self.changed.emit()

    def uses(self, identifiers: list[str]) -> bool:
        values = self._call.parameters.values() if self._call else ()
        entries = (entry for value in values for entry in (value if isinstance(value, list) else [value]))
        return any(isinstance(entry, str) and entry in identifiers for entry in entries)

    def _launch(self) -> None:
        call = self._call
        if call is None:
            return
        if _libraries().is_alive():
            self._poll.start()
            return
        algorithm = QgsApplication.processingRegistry().algorithmById(f"redstart:{call.name}")
        call.feedback, call.context = _Feedback(), QgsProcessingContext()
        if algorithm is None:
            call.feedback.error = self.tr("Redstart's algorithms are not loaded. Restart QGIS.")
            _live.append(call)
            self._ended(call, False, {})
            return
        call.context.setProject(QgsProject.instance())
        # Before QGIS 3.26, every task shows in the status bar.
        hide = self._hidden and hasattr(QgsTask.Flag, "Hidden")
        flags = [QgsTask.Flag.CanCancel | QgsTask.Flag.Hidden | QgsTask.Flag.CancelWithoutPrompt] if hide else []
        call.task = QgsProcessingAlgRunnerTask(algorithm, call.parameters, call.context, call.feedback, *flags)
        call.feedback.progressChanged.connect(lambda percent: call is self._call and self.progressed.emit(percent))
        call.feedback.status_changed.connect(lambda text: call is self._call and self.status_changed.emit(text))
        call.feedback.traced.connect(lambda progress: call is self._call and self.traced.emit(progress))
        call.task.executed.connect(lambda succeeded, results: self._ended(call, succeeded, results))
        _live.append(call)
        QgsApplication.taskManager().addTask(call.task)

    def _ended(self, call: _Call, succeeded: bool, results: dict[str, Any]) -> None:
        feedback, context = call.feedback, call.context
        _live.remove(call)
        call.task = call.feedback = call.context = None
        if call is not self._call:
            return
        self._call = None
        try:
            if succeeded:
                call.done(Outcome(results, feedback.warnings, context))
            elif not feedback.isCanceled():
                call.failed(feedback.error or self.tr("It failed. See “Processing” in the log messages."))
        finally:
            self.changed.emit()


def wait_for_cancelled() -> None:
    """Wait for cancelled tasks, which read layers and the provider until their next checkpoint."""
    for call in list(_live):
        if call.task is not None and not sip.isdeleted(call.task) and call.feedback.isCanceled():
            call.task.waitForFinished(_WAIT_MS)
