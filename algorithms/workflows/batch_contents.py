"""What a batch's folder holds: the list of its species that a finished run leaves, and their files."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..rasters.grid import Grid, Window
from ..rasters.stack import Box
from ..runtime.monitor import checkpoint, warn
from ..runtime.outputs import Outputs
from ..text import count, listing
from .batch_folder import SpeciesFolder, not_ours, read_json
from .batch_summary import MODELLED

CONTENTS = "batch.json"
_FORMAT = "redstart-batch"
RUN_AGAIN = "Run “Model many species” again into that folder."


@dataclass(frozen=True)
class BatchSpecies:
    """A species of a batch, with its subfolder. Without a model it has none, and `reason` says why."""

    name: str
    folder: SpeciesFolder | None
    reason: str = ""

    @property
    def model(self) -> Path:
        return self._files["model"]

    @property
    def suitability(self) -> Path:
        return self._files["map"]

    @property
    def has_likely_range(self) -> bool:
        """Whether it has a range map. Folders of format 1 have none, and so only four checksums."""
        return self.folder is not None and len(self.folder.checksums()) == len(self._files)

    @property
    def range(self) -> Path:
        """The map whose class 1 the batch counted towards richness."""
        return self._files["range" if self.has_likely_range else "binary"]

    @property
    def _files(self) -> dict[str, Path]:
        return self.folder.files if self.folder else {}


@dataclass(frozen=True)
class BatchContents:
    """The species of a batch, and the `area` of its richness map if that is known.

    `recorded` has the x and y, in the area's CRS, of the cells of all the species without a model.
    """

    species: list[BatchSpecies]
    area: Box | None
    recorded: np.ndarray
    sensitive: bool


def check_contents(folder: Path, outputs: Outputs) -> None:
    """Refuse to replace a file that has the name of the list, but that no batch wrote."""
    outputs.check(path := folder / CONTENTS)
    if path.exists() and _stored(path) is None:
        raise not_ours(path)


def write_contents(
    path: Path, species: Sequence[BatchSpecies], grid: Grid, window: Window, cells: np.ndarray, sensitive: bool
) -> None:
    """Write the list. `cells` are the rows and columns of the species without a model, and do not say whose."""
    entries = [
        {"species": one.name, "folder": one.folder.path.name, "files": one.folder.checksums()}
        if one.folder
        else {"species": one.name, "reason": one.reason}
        for one in species
    ]
    recorded = np.array(grid.centres(*cells[:, np.lexsort(cells)])).tolist()
    area = {"bounds": grid.bounds(window), "crs": grid.crs}
    stored = {"format": _FORMAT, "species": entries, **area, "recorded": recorded, "sensitive": sensitive}
    path.write_text(json.dumps(stored), encoding="utf-8")


def read_contents(folder: Path) -> BatchContents:
    """Return the species of the last finished run or, if none left a list, every species with a receipt."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give the output folder of “Model many species”.")
    found = {}
    for path in sorted(folder.iterdir()):
        checkpoint()
        if SpeciesFolder(path, "").checksums():
            found[path.name] = SpeciesFolder(path, "")
    if (stored := _stored(folder / CONTENTS)) is not None:
        try:
            return _listed(stored, found, folder)
        except (KeyError, TypeError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"The file {CONTENTS} of {folder} is damaged. {RUN_AGAIN}") from None
    if not found:
        above = " This is one species' folder: give the one above it." * bool(SpeciesFolder(folder, "").checksums())
        raise InputError(f"{folder} holds no batch.{above or ' Give the output folder of “Model many species”.'}")
    species = [BatchSpecies(name, own) for name, own in found.items()]
    if any(one.has_likely_range for one in species):
        warn("The batch has no list of its species, so it may be unfinished. Only those with a model are counted.")
    return BatchContents(species, None, np.empty((2, 0)), False)


def species_of(row: Mapping[str, Any], folder: SpeciesFolder) -> BatchSpecies:
    """Return the species that a row of the batch's summary describes."""
    if row["status"] == MODELLED:
        return BatchSpecies(row["species"], folder)
    # The reason for a failure may name a file, and the folder may be shared.
    return BatchSpecies(row["species"], None, row["status"])


def _listed(stored: Mapping[str, Any], found: Mapping[str, SpeciesFolder], folder: Path) -> BatchContents:
    modelled = {entry["folder"]: entry for entry in stored["species"] if "folder" in entry}
    changed = [
        e["species"] for name, e in modelled.items() if name not in found or found[name].checksums() != e["files"]
    ]
    if changed:
        raise InputError(
            f"In {folder}, the files of {listing(changed, 5)} are missing, or come from a later run that did not "
            f"finish. {RUN_AGAIN}"
        )
    if others := [name for name in found if name not in modelled]:
        warn(f"Left out {count(len(others), 'folder')} that the batch's last run did not model: {listing(others, 5)}.")
    species = [
        BatchSpecies(str(entry["species"]), found.get(entry.get("folder")), str(entry.get("reason", "")))
        for entry in stored["species"]
    ]
    west, south, east, north = map(float, stored["bounds"])
    recorded = np.array(stored["recorded"], float).reshape(2, -1)
    return BatchContents(species, ((west, south, east, north), str(stored["crs"])), recorded, bool(stored["sensitive"]))


def _stored(path: Path) -> dict[str, Any] | None:
    stored = read_json(path)
    return stored if stored.get("format") == _FORMAT else None
