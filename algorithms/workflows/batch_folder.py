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
from typing import Any, ClassVar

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
INDEX = "index.html"


@dataclass(frozen=True)
class SpeciesFolder:
    """One species' subfolder.

    `key` is a digest of every input and setting.
    """

    path: Path
    key: str
    receipt_name: ClassVar[str] = "receipt.json"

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

    def checksums(self) -> list[int]:
        """Return the checksums that the receipt gives for the files, or none if there is no receipt."""
        receipt = self._receipt()
        return receipt["files"] if receipt and isinstance(receipt["files"], list) else []

    def check(self, outputs: Outputs) -> None:
        """Refuse to replace an input, a file that is held open, or one that no batch wrote."""
        if self.path.is_file():
            raise not_ours(self.path)
        paths = [*self.files.values(), self.path / self.receipt_name]
        for path in paths:
            outputs.check(path)
        # A killed run may have left every file but the receipt, and a crash may have damaged them all.
        # Folders of format 1 have no range map.
        missing = [path.name for path in paths if not path.exists() and path != self.files["range"]]
        whole = not missing or (missing == [self.receipt_name] and zipfile.is_zipfile(self.files["model"]))
        if self._receipt() is None and not whole:
            for path in filter(Path.exists, paths):
                raise not_ours(path)

    def publish(self, drafts: Mapping[str, Path], summary: dict[str, Any], outputs: Outputs) -> None:
        """Move the drafts into place, together with their receipt."""
        receipt = {"key": self.key, "files": _checksums(drafts), "summary": summary}
        with outputs:
            for kind, draft in drafts.items():
                shutil.move(draft, outputs.stage(self.files[kind]))
            outputs.stage(self.path / self.receipt_name).write_text(json.dumps(receipt), encoding="utf-8")

    def _receipt(self) -> dict[str, Any] | None:
        receipt = read_json(self.path / self.receipt_name)
        return receipt if {"key", "files", "summary"} <= set(receipt) else None


def read_json(path: Path) -> dict[str, Any]:
    """Return the object in a JSON file, or an empty one if the file is missing or holds anything else."""
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return stored if isinstance(stored, dict) else {}


def index_name(folder: Path, title: str = "Distribution models") -> str:
    """Return the index page's file name: the usual one, unless a page has it that lacks the batch's `title`."""
    name, number, ours = INDEX, 1, re.compile(rf"<title>{title} of [\d,]+ species</title>".encode())
    while (page := folder / name).exists() and not (page.is_file() and ours.search(page.read_bytes())):
        number += 1
        name = f"index_{number}.html"
    if name != INDEX:
        note(f"The folder has an {INDEX} that no batch wrote, so the index page is {name}.")
    return name


def not_ours(path: Path) -> InputError:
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
