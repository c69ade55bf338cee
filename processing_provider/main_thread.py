"""Calls from a running algorithm to the main thread, which alone may touch the project's layers."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from qgis.PyQt.QtCore import QCoreApplication, QObject, Qt, QThread, pyqtSignal, pyqtSlot


class _Relay(QObject):
    asked = pyqtSignal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.moveToThread(QCoreApplication.instance().thread())
        self.asked.connect(self._answer, Qt.ConnectionType.QueuedConnection)

    @pyqtSlot(object, object)
    def _answer(self, action: Callable[[], object], future: Future[Any]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(action())
            except Exception as error:
                future.set_exception(error)


_relays: list[_Relay] = []


def is_main_thread() -> bool:
    return QThread.currentThread() == QCoreApplication.instance().thread()


def call(action: Callable[[], object], seconds: float, withdraw: bool = True) -> bool:
    """Run `action` on the main thread, and return whether that thread took it up within `seconds`.

    A script may block the main thread while it waits for the run. The action is then dropped or, unless
    `withdraw`, left for when the thread is free.
    """
    if is_main_thread():
        action()
        return True
    if not _relays:
        _relays.append(_Relay())
    future: Future[Any] = Future()
    _relays[0].asked.emit(action, future)
    if wait([future], seconds).not_done and (not withdraw or future.cancel()):
        return False
    future.result()
    return True
