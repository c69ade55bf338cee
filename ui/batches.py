"""Finished runs of many species. A batch lives as long as its map of richness."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QCoreApplication

from . import runs
from .tables import read_rows

FILES = {"RICHNESS": "richness.tif", "SUMMARY": "summary.csv", "REPORT": "index.html"}
_SPECIES_MARK = "redstart/batch_species"
_COLUMNS = {"species", "status", "reason", "skill", "auc", "presences", "range_km2", "map", "report"}


@dataclass(frozen=True)
class Batch:
    """A finished batch in the project. `rows` are those of its summary, and `notes` holds its rasters."""

    layer: Any
    rows: list[dict[str, str]]
    notes: dict[str, Any]

    @classmethod
    def of(cls, layer: Any) -> Batch | None:
        try:
            notes = json.loads(layer.customProperty(runs.BATCH_MARK))
            rows = read_rows(Path(layer.source()).with_name(FILES["SUMMARY"]), _COLUMNS)
        except (OSError, ValueError, TypeError):
            return None
        return cls(layer, rows, notes) if layer.isValid() else None

    @property
    def folder(self) -> Path:
        return Path(self.layer.source()).parent

    @property
    def modelled(self) -> list[dict[str, str]]:
        return [row for row in self.rows if row["map"]]

    def file(self, output: str) -> Path:
        return self.folder / FILES[output]

    def species_file(self, row: dict[str, str], kind: str) -> Path:
        """Return a species' map or report, also if the batch has moved since the summary named it."""
        return self.folder.joinpath(*row[kind].replace("\\", "/").split("/")[-2:])

    def rasters(self) -> list[Any]:
        return runs.rasters_of(self.notes)

    def show(self, row: dict[str, str] | None) -> Any:
        """Show a species' map or, without one, the richness. Return the layer, or None if its file is gone."""
        project, shown = QgsProject.instance(), self.layer
        earlier = [one for one in project.mapLayers().values() if one.customProperty(_SPECIES_MARK) == shown.id()]
        project.removeMapLayers([layer.id() for layer in earlier])
        runs.bring_forward(self.layer)
        if row is None:
            return shown
        shown = QgsRasterLayer(str(self.species_file(row, "map")), row["species"])
        if not shown.isValid():
            return None
        shown.setCustomProperty(_SPECIES_MARK, self.layer.id())
        if node := project.layerTreeRoot().findLayer(self.layer.id()):
            node.parent().insertLayer(0, project.addMapLayer(shown, False))
            node.setItemVisibilityChecked(False)
        return shown


def add_batch(folder: Path, notes: dict[str, Any]) -> Any:
    """Put a batch's map of richness in a group of its own, and return it."""
    richness = QgsRasterLayer(str(folder / FILES["RICHNESS"]), QCoreApplication.translate("Runs", "Species richness"))
    richness.setCustomProperty(runs.BATCH_MARK, json.dumps(notes))
    runs.add_group(folder.name, [richness])
    return richness
