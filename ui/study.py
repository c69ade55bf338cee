"""What the user has chosen in the panel, and how the project keeps it."""

from __future__ import annotations

import glob
import json
import os
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProject

from ..algorithms import defaults
from ..algorithms.text import file_stem

FIELDS = ("presence_field", "species_field", "x_field", "y_field")
_ENTRY = ("redstart", "panel")
# The methods that take a largest number of predictors.
LIMITED = ("forward", "consensus")


@dataclass(frozen=True)
class Study:
    """The user's choices in the panel.

    Layers are given by id. `rasters` holds ids or paths, and `categorical` only what the user has set. With `many`,
    each species that is not `skipped` gets a model. `unfinished` holds the folders of batches that were stopped.
    """

    records: str = ""
    records_file: str = ""
    species: str = ""
    many: bool = False
    skipped: list[str] = field(default_factory=list)
    presence_field: str = ""
    species_field: str = ""
    x_field: str = ""
    y_field: str = ""
    rasters: list[str] = field(default_factory=list)
    categorical: dict[str, bool] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    selection: str = "forward"
    most: int = 0
    learner: str = defaults.LEARNER
    study_area: str = ""
    target_group: str = ""
    bias: str = ""
    thinning_km: float = 0.0
    sensitive: bool = False
    folder: str = ""
    example: bool = False
    scenarios: list[str] = field(default_factory=list)
    matches: dict[str, str] = field(default_factory=dict)
    dispersal: float = 0.0
    check_units: bool = True
    unfinished: dict[str, str] = field(default_factory=dict)

    @property
    def layers(self) -> list[str]:
        entries = (self.records, self.study_area, self.target_group, self.bias, *self.rasters)
        return [entry for entry in entries if entry]

    def is_categorical(self, predictor: dict[str, Any]) -> bool:
        return self.categorical.get(predictor["name"], predictor["legend"])

    def base_folder(self) -> Path:
        """Return the folder for results: beside the project, or in QGIS's profile until the project has been saved."""
        home = QgsProject.instance().homePath()
        if home:
            return Path(home, self.folder or "redstart")
        return Path(QgsApplication.qgisSettingsDirPath(), "redstart", self.folder or "results")

    def new_folder(self, name: str, detail: str = "") -> Path:
        """Return a folder such as “Run 2, Parus major”. It does not exist yet, so that nothing is overwritten."""
        base = self.base_folder()
        stems = (f"{file_stem(name)} {number}" for number in count(1))
        stem = next(s for s in stems if not os.path.lexists(base / s) and not any(base.glob(f"{glob.escape(s)},*")))
        return base / (f"{stem}, {file_stem(detail).strip('. ')}" if detail else stem)


def relative_paths(entries: list[Any]) -> dict[str, str]:
    """Return the files among the entries, each with its path from the project."""
    return {e: QgsProject.instance().writePath(e) for e in entries if isinstance(e, str) and os.path.isabs(e)}


def resolve_path(entry: str, relative: dict[str, str]) -> str:
    """Return a file's path, also if it has moved together with the project."""
    moved = QgsProject.instance().readPath(relative[entry]) if entry in relative else entry
    return moved if os.path.exists(moved) else entry


def save(study: Study) -> None:
    project = QgsProject.instance()
    if study != Study() or project.readEntry(*_ENTRY)[1]:
        paths = relative_paths([study.folder, study.records_file, *study.rasters, *study.scenarios])
        project.writeEntry(*_ENTRY, json.dumps({**asdict(study), "relative": paths}))


def load() -> Study:
    """Return the study that the project holds. Whatever is missing or unreadable keeps its default."""
    try:
        stored = dict(json.loads(QgsProject.instance().readEntry(*_ENTRY)[0]))
        values = {key: stored[key] for key, usual in asdict(Study()).items() if type(stored.get(key)) is type(usual)}
        relative = dict(stored.get("relative", {}))
        for key in ("rasters", "scenarios"):
            values[key] = [resolve_path(entry, relative) for entry in values.get(key, []) if isinstance(entry, str)]
        values.update({key: resolve_path(values[key], relative) for key in ("folder", "records_file") if key in values})
    except (ValueError, TypeError):
        return Study()
    return Study(**values)
