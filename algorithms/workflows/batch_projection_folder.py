"""The folder of a batch's projection: a subfolder for each species, and a list of the files that runs wrote there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote, unquote

from ..runtime.outputs import Outputs
from .batch_folder import SpeciesFolder, not_ours

WRITTEN = "written.txt"
_HEADING = "# Redstart wrote these files, and replaces no other when it projects a batch into this folder."


@dataclass(frozen=True)
class ChangeFolder(SpeciesFolder):
    """One species' subfolder, with a map of change for each scenario."""

    scenarios: Sequence[str] = ()
    receipt_name: ClassVar[str] = "projection.json"

    @property
    def files(self) -> dict[str, Path]:
        return {name: self.path / f"{name}_change.tif" for name in self.scenarios}

    @property
    def paths(self) -> list[Path]:
        return [*self.files.values(), self.path / self.receipt_name]


class WrittenFiles:
    """The files that runs wrote into a folder. Each is listed before it is put in place, so a crash loses none."""

    def __init__(self, folder: Path, outputs: Outputs) -> None:
        self._folder, self._outputs, self._path = folder, outputs, folder / WRITTEN
        outputs.check(self._path)
        lines = []
        with suppress(FileNotFoundError):
            lines = self._path.read_text(encoding="utf-8", errors="replace").splitlines()
        if lines and lines[0] != _HEADING:
            raise not_ours(self._path)
        self._is_new, self._names = not lines, set(map(unquote, lines[1:]))

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse to replace an input, a file that is held open, or one that is not on the list."""
        for path in paths:
            if path.parent.is_file():
                raise not_ours(path.parent)
            self._outputs.check(path)
            if path.exists() and self._name(path) not in self._names:
                raise not_ours(path)

    def add(self, paths: Iterable[Path]) -> None:
        if names := [name for name in map(self._name, paths) if name not in self._names]:
            # Each entry starts its own line, in case the last one was cut short.
            with self._path.open("a", encoding="utf-8") as file:
                file.write(_HEADING * self._is_new + "".join(f"\n{quote(name, '/ ')}" for name in names))
            self._is_new = False
            self._names.update(names)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()
