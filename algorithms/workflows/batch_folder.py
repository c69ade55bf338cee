"""A batch's output folder: a subfolder for each species, which counts as done only while its receipt holds."""

from __future__ import annotations

import json
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..runtime.monitor import note
from ..runtime.outputs import Outputs
from ..runtime.scratch import PREFIX, locked, remove_abandoned, scratch_folder

FILES = {
    "model": "{}.redstart",
    "map": "{}.tif",
    "binary": "{}_binary.tif",
    "range": "{}_range.tif",
    "report": "{}.html",
}
INDEX, _RECEIPT = "index.html", "receipt.json"
_INDEX_TITLE = re.compile(rb"<title>Distribution models of [\d,]+ species</title>")


@dataclass(frozen=True)
class SpeciesFolder:
    """One species' subfolder.

    `key` is a digest of every input and setting.
    """

    path: Path
    key: str

    @property
    def files(self) -> dict[str, Path]:
        return {kind: self.path / pattern.format(self.path.name) for kind, pattern in FILES.items()}

    def drafts(self, scratch: Path, number: int) -> dict[str, Path]:
        """Return where a task writes the files, until `publish` takes them."""
        return {kind: scratch / f"{number}_{path.name}" for kind, path in self.files.items()}

    def done(self) -> dict[str, Any] | None:
        """Return the summary that an earlier run left, if it had the same key and its files are as it wrote them."""
        with suppress(OSError):
            if (receipt := self._receipt()) and receipt["key"] == self.key:
                return receipt["summary"] if receipt["files"] == _checksums(self.files) else None
        return None

    def check(self, outputs: Outputs) -> None:
        """Refuse to replace an input, a file that is held open, or one that no batch wrote."""
        if self.path.is_file():
            raise _not_ours(self.path)
        paths = [*self.files.values(), self.path / _RECEIPT]
        for path in paths:
            outputs.check(path)
        # A killed run may have left every file but the receipt, and a crash may have damaged them all.
        # Folders of format 1 have no range map.
        missing = [path.name for path in paths if not path.exists() and path != self.files["range"]]
        whole = not missing or (missing == [_RECEIPT] and zipfile.is_zipfile(self.files["model"]))
        if self._receipt() is None and not whole:
            for path in filter(Path.exists, paths):
                raise _not_ours(path)

    def publish(self, drafts: Mapping[str, Path], summary: dict[str, Any], outputs: Outputs) -> None:
        """Move the drafts into place, together with their receipt."""
        receipt = {"key": self.key, "files": _checksums(drafts), "summary": summary}
        with outputs:
            for kind, draft in drafts.items():
                shutil.move(draft, outputs.stage(self.files[kind]))
            outputs.stage(self.path / _RECEIPT).write_text(json.dumps(receipt), encoding="utf-8")

    def _receipt(self) -> dict[str, Any] | None:
        try:
            receipt = json.loads((self.path / _RECEIPT).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None
        return receipt if isinstance(receipt, dict) and {"key", "files", "summary"} <= set(receipt) else None


def index_name(folder: Path) -> str:
    """Return the index page's file name: the usual one, unless a page that no batch wrote has it."""
    name, number = INDEX, 1
    while (page := folder / name).exists() and not (page.is_file() and _INDEX_TITLE.search(page.read_bytes())):
        number += 1
        name = f"index_{number}.html"
    if name != INDEX:
        note(f"The folder has an {INDEX} that no batch wrote, so the index page is {name}.")
    return name


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"The batch would replace {path}, which no earlier batch wrote. Move that file, or choose another folder."
    )


def _checksums(files: Mapping[str, Path]) -> list[int]:
    return [zlib.crc32(file.read_bytes()) for file in files.values()]


@contextmanager
def lock_folder(folder: Path) -> Iterator[Path]:
    """Keep other runs out of the folder, clear what a killed run left, and lend a scratch folder in it."""
    created = not folder.exists()
    with ExitStack() as cleanup:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            cleanup.enter_context(locked(folder))
        except (OSError, sqlite3.Error) as error:
            if "locked" in str(error):
                raise InputError(
                    f"Another run is writing to {folder}. Wait for it, or choose another folder."
                ) from error
            raise InputError(f"Cannot write to {folder} ({error}). Choose another folder.") from error
        for species in {stale.parent for stale in folder.glob(f"*/{PREFIX}*")}:
            remove_abandoned(species, 0)
        with scratch_folder(folder) as scratch:
            # A cluster's workers may run as other users.
            shutil.copymode(folder, scratch)
            yield scratch
    if created and len(list(folder.iterdir())) == 1:
        shutil.rmtree(folder, ignore_errors=True)
