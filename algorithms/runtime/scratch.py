"""Hidden folders for unfinished files. One that a killed run left is removed by the next run that writes there."""

from __future__ import annotations

import os
import platform
import secrets
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

PREFIX = ".redstart-unfinished-"
_LOCK = ".lock"
# Locks may not reach across a network or a synchronised folder, so only its age tells of another computer's folder.
_LOCKED_HERE = f".locked-by-{zlib.crc32(platform.node().encode()):08x}"
_ABANDONED_SECONDS = 7 * 24 * 3600


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lock a folder, or raise `sqlite3.Error` if another run has it.

    SQLite locks on every system, until its process ends.
    """
    with closing(sqlite3.connect(folder / _LOCK, timeout=0, check_same_thread=False)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    remove_abandoned(parent)
    # Not mkdtemp: on Windows its files would keep their owner-only access when moved out.
    folder = parent / f"{PREFIX}{secrets.token_hex(4)}"
    folder.mkdir()
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        with suppress(sqlite3.Error):
            cleanup.enter_context(locked(folder))
            (folder / _LOCKED_HERE).touch()
        yield folder


def remove_abandoned(parent: Path, seconds: float = _ABANDONED_SECONDS) -> None:
    """Remove the scratch folders whose run has ended. Where no lock can tell, those older than `seconds`."""
    with suppress(OSError):
        for folder in [parent / name for name in os.listdir(parent) if name.startswith(PREFIX)]:
            if _abandoned(folder, seconds):
                shutil.rmtree(folder, ignore_errors=True)


def _abandoned(folder: Path, seconds: float) -> bool:
    try:
        if not (folder / _LOCKED_HERE).exists():
            return time.time() - folder.stat().st_mtime > seconds
        with locked(folder):
            return True
    except (OSError, sqlite3.Error):
        return False
