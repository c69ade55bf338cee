"""Downloads through QGIS's network manager, so that its proxy, certificates and time-out apply."""

from __future__ import annotations

from typing import IO, Any

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ..algorithms.downloads.transport import Reply
from ..algorithms.runtime.monitor import advance

_OURS = b"X-Application"


def start_identifying() -> str:
    """Add our name to our requests, and return the key that ends this.

    QGIS's list of preprocessors has no lock, so it is changed only when the provider loads and unloads.
    """
    return QgsNetworkAccessManager.setRequestPreprocessor(_identify)


def stop_identifying(key: str) -> None:
    QgsNetworkAccessManager.removeRequestPreprocessor(key)


def transport(url: str, body: IO[bytes], most: int) -> Reply:
    """Download an address into `body`, and stop once it holds over `most` bytes."""
    request, attribute = QNetworkRequest(QUrl.fromEncoded(url.encode())), QNetworkRequest.Attribute
    request.setRawHeader(_OURS, b"Redstart")
    request.setAttribute(attribute.RedirectPolicyAttribute, QNetworkRequest.RedirectPolicy.NoLessSafeRedirectPolicy)
    request.setAttribute(attribute.CacheLoadControlAttribute, QNetworkRequest.CacheLoadControl.AlwaysNetwork)
    request.setAttribute(attribute.CacheSaveControlAttribute, False)
    reply = QgsNetworkAccessManager.instance().get(request)
    reply.setReadBufferSize(2**24)
    loop, timer = QEventLoop(), QTimer()
    for signal in (reply.readyRead, reply.finished, timer.timeout):
        signal.connect(loop.quit)
    timer.start(100)
    try:
        while True:
            finished = reply.isFinished()
            if reply.bytesAvailable():
                body.write(bytes(reply.readAll()))
            size = reply.header(QNetworkRequest.KnownHeaders.ContentLengthHeader) or 0
            advance(min(body.tell() / size, 1) if size else 0)
            if finished or body.tell() > most:
                break
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        status = int(reply.attribute(attribute.HttpStatusCodeAttribute) or 0)
        failed = reply.error() != QNetworkReply.NetworkError.NoError
        return Reply(
            status, reply.errorString() if failed else "", bytes(reply.rawHeader(b"Retry-After")).decode("latin-1")
        )
    finally:
        timer.stop()
        reply.abort()
        reply.deleteLater()


def _identify(request: Any) -> None:
    """Append our name to the user agent of our own requests, after QGIS has overwritten it."""
    if request.hasRawHeader(_OURS):
        request.setRawHeader(b"User-Agent", bytes(request.rawHeader(b"User-Agent")) + b" Redstart")
