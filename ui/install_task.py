"""The install as a background task."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import quote

from qgis.core import QgsTask
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtNetwork import QNetworkProxy

from .. import libraries
from ..algorithms.errors import Cancelled
from ..algorithms.runtime.monitor import Monitor, monitored, stage
from ..libraries import Library
from .install_pip import install


class InstallTask(QgsTask):
    """The required libraries go in together, and each optional one alone, so that it cannot fail the others."""

    printed = pyqtSignal(str)
    reached = pyqtSignal(str)

    def __init__(self, title: str, wanted: Sequence[Library], proxy: str) -> None:
        super().__init__(title, QgsTask.Flag.CanCancel)
        required = [library for library in wanted if library in libraries.REQUIRED]
        self._batches = [required] * bool(required) + [[library] for library in wanted if library not in required]
        self._folder, self._proxy = libraries.folder(), proxy
        self.failures: list[tuple[str, Exception]] = []

    def run(self) -> bool:
        monitor = Monitor(
            info=self.printed.emit,
            status=self.reached.emit,
            progress=lambda fraction: self.setProgress(100 * fraction),
            cancelled=self.isCanceled,
        )
        with monitored(monitor):
            for index, batch in enumerate(self._batches):
                names = ", ".join(library.name for library in batch)
                try:
                    with stage(index / len(self._batches), (index + 1) / len(self._batches), names):
                        install(batch, self._folder, self._proxy)
                except Cancelled:
                    return False
                except Exception as error:  # Raised from here, it would end QGIS or be lost.
                    self.failures.append((names, error))
                    if batch[0] in libraries.REQUIRED:
                        break
        return not self.failures


def proxy_address(proxy: QNetworkProxy) -> str:
    """Return QGIS's proxy as pip takes it. Where QGIS leaves the choice to the system, so does pip."""
    kinds = QNetworkProxy.ProxyType
    scheme = {kinds.HttpProxy: "http", kinds.HttpCachingProxy: "http", kinds.Socks5Proxy: "socks5h"}.get(proxy.type())
    if not scheme or not proxy.hostName():
        return ""
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    return f"{scheme}://{login}{proxy.hostName()}" + (f":{proxy.port()}" if proxy.port() else "")
