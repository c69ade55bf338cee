"""Requests with retries, and files that appear only when whole."""

from __future__ import annotations

import io
import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import IO, Any

from ..errors import InputError
from ..runtime.monitor import checkpoint, note
from ..runtime.scratch import scratch_folder

_TRIES = 5
_FIRST_WAIT = 1.0
# A limit on requests lasts longer than a passing fault. These waits add up to nearly four minutes.
_FIRST_WAIT_WHEN_LIMITED = 15.0
_LONGEST_WAIT = 120


@dataclass(frozen=True)
class Reply:
    """A server's answer to one request. `status` is 0 if no answer came. `error` is set if the body is not whole."""

    status: int
    error: str = ""
    retry_after: str = ""


# Writes an address's body to a file as it arrives, and stops past the given number of bytes.
Transport = Callable[[str, IO[bytes], int], Reply]


class NotFound(InputError):
    pass


def fetch_json(transport: Transport, url: str, service: str) -> Any:
    def parse(body: IO[bytes]) -> Any:
        body.seek(0)
        return json.load(body)

    return _fetch(transport, url, io.BytesIO(), 200_000_000, service, parse)


def fetch_file(
    transport: Transport, url: str, path: Path, most: int, service: str, check: Callable[[str], None]
) -> Path:
    """Download unless `path` holds the file. `check` raises ValueError for a file that is not what it should be."""
    if path.exists():
        with suppress(ValueError):
            check(str(path))
            note(f"Using the cached {path.name}.")
            return path
        path.unlink(missing_ok=True)
    note(f"Downloading {path.name}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as scratch:
        partial = scratch / f"{path.stem}.part"
        with partial.open("w+b") as body:
            _fetch(transport, url, body, most, service, lambda _: check(str(partial)))
        # Another run may have fetched it meanwhile, and have it open.
        if not path.exists():
            partial.replace(path)
    return path


def _fetch(
    transport: Transport, url: str, body: IO[bytes], most: int, service: str, read: Callable[[IO[bytes]], Any]
) -> Any:
    for attempt in range(1, _TRIES + 1):
        body.seek(0)
        body.truncate()
        reply = transport(url, body, most)
        body.flush()
        checkpoint()
        problem = reply.error or f"status {reply.status}"
        if body.tell() > most:
            raise InputError(f"{service} sent over {most / 1e9:g} GB for {url}. Check its address in the settings.")
        if reply.status == 404:
            raise NotFound(f"{service} has nothing at {url}. Check its address in the settings.")
        if 400 <= reply.status < 500 and reply.status not in (408, 429):
            body.seek(0)
            raise InputError(f"{service} refused the request: {body.read(300).decode(errors='replace') or problem}")
        if reply.status == 200 and not reply.error:
            try:
                return read(body)
            except ValueError as error:
                problem = f"a damaged reply: {error}"
        wait = _seconds_to_wait(reply, attempt)
        if attempt == _TRIES or wait > _LONGEST_WAIT:
            break
        note(f"{service} did not answer properly ({problem}). Trying again in {wait:.0f} s.")
        _pause(wait)
    if reply.status == 429:
        raise InputError(f"{service} has had too many requests. Try again in {max(math.ceil(wait / 60), 2)} minutes.")
    raise InputError(f"{service} cannot be reached ({problem}). Check QGIS's network settings, or try again later.")


def _seconds_to_wait(reply: Reply, attempt: int) -> float:
    """Return how long to wait before the next try.

    Retry-After holds seconds or a date. Without it, each wait is twice the last.
    """
    if reply.retry_after.isdecimal():
        return float(reply.retry_after)
    with suppress(TypeError, ValueError):
        if (left := parsedate_to_datetime(reply.retry_after).timestamp() - time.time()) > 0:
            return left
    return (_FIRST_WAIT_WHEN_LIMITED if reply.status == 429 else _FIRST_WAIT) * 2 ** (attempt - 1)


def _pause(seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        checkpoint()
        time.sleep(0.05)
