"""The pages of an unfinished download, kept on disk so that the next try goes on from there."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..rasters.digest import digest

KEPT_DAYS = 7
_PREFIX = "unfinished-search-"


class PageCache:
    """The pages of the download that `identity` stands for. Without a usable `cache` folder, none is kept."""

    def __init__(self, cache: Path, identity: object) -> None:
        self._folder = cache / f"{_PREFIX}{digest(identity)[:16]}"
        self.reused = 0
        with suppress(OSError):
            for folder in list(cache.glob(f"{_PREFIX}*")):
                if _expired(folder):
                    shutil.rmtree(folder, ignore_errors=True)

    def get(self, key: object, fetch: Callable[[], Any]) -> Any:
        """Return the kept page, or fetch and keep it. A page that was cut short is no valid JSON, so is fetched."""
        path = self._folder / f"{digest(key)[:16]}.json"
        with suppress(OSError, ValueError):
            if not _expired(path):
                page = json.loads(path.read_bytes())
                self.reused += 1
                return page
        page = fetch()
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(page), encoding="utf-8")
        return page

    def exist(self) -> bool:
        return self._folder.is_dir()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _expired(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > KEPT_DAYS * 24 * 3600
