"""Finished runs and other new layers in the project. A run lives as long as its map layer."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMarkerSymbol,
    QgsProject,
    QgsRasterLayer,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QCoreApplication

from .look import ACCENT
from .study import relative_paths, resolve_path

FILES = {
    "SUITABILITY": "suitability.tif",
    "NO_ANALOGUE": "no_analogue.tif",
    "BINARY": "binary.tif",
    "RANGE": "range.tif",
    "REPORT": "report.html",
    "MODEL": "model.redstart",
    "RECORDS": "records.gpkg",
    "DETAILS": "details.json",
    "SCRIPT": "script.py",
}
_MARK, _RECORDS_MARK = "redstart/run", "redstart/run_records"
BATCH_MARK, PROJECTION_MARK = "redstart/batch", "redstart/projection"
_NOTES = {"rasters", "names", "bands", "relative", "threshold"}
_DETAILS = {
    "headline",
    "beats_chance",
    "score_sentence",
    "cautions",
    "selected",
    "importance",
    "curves",
    "thresholds",
    "top",
    "tradeoff",
}


@dataclass(frozen=True)
class Run:
    """A finished run in the project. `notes` holds what the files do not: the rasters and the slider's threshold."""

    layer: Any
    details: dict[str, Any]
    notes: dict[str, Any]

    @classmethod
    def of(cls, layer: Any) -> Run | None:
        try:
            details = json.loads(Path(layer.source()).with_name(FILES["DETAILS"]).read_text(encoding="utf-8"))
            run = cls(layer, details, json.loads(layer.customProperty(_MARK)))
        except (OSError, ValueError, TypeError):
            return None
        return run if layer.isValid() and _DETAILS.issubset(details) and _NOTES.issubset(run.notes) else None

    def file(self, output: str) -> Path:
        return Path(self.layer.source()).with_name(FILES[output])

    def rasters(self) -> list[Any]:
        return rasters_of(self.notes)

    def remember(self, **notes: Any) -> None:
        self.notes.update(notes)
        self.layer.setCustomProperty(_MARK, json.dumps(self.notes))
        QgsProject.instance().setDirty(True)


def rasters_of(notes: dict[str, Any]) -> list[Any]:
    """Return a run's rasters as they were given or, if a layer has since been removed or renamed, from the files."""
    relative, names = notes["relative"], notes["names"]
    unchanged = names == _layer_names(list(names))
    return [
        resolve_path(entry, relative) if isinstance(entry, str) else [resolve_path(entry[0], relative), *entry[1:]]
        for entry in notes["rasters" if unchanged else "bands"]
    ]


def is_result(layer: Any) -> bool:
    """Return whether the layer is the map of a run, of a batch or of a projection."""
    return any(map(layer.customProperty, (_MARK, BATCH_MARK, PROJECTION_MARK)))


def records_of_runs() -> list[Any]:
    return [layer for layer in QgsProject.instance().mapLayers().values() if layer.customProperty(_RECORDS_MARK)]


def marked_layers(*marks: str) -> list[Any]:
    """Return the layers that have one of these marks, in the order of the layer tree, where the newest is on top."""
    layers = (node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers())
    return [layer for layer in layers if layer is not None and any(map(layer.customProperty, marks))]


def run_layers() -> list[Any]:
    """Return the maps of the runs of one species."""
    return marked_layers(_MARK)


def result_layers() -> list[Any]:
    """Return the maps of the runs and of the batches."""
    return marked_layers(_MARK, BATCH_MARK)


def title_of(layer: Any) -> str:
    return Path(layer.source()).parent.name


def notes_on(given: dict[str, Any], bands: list[list[Any]]) -> dict[str, Any]:
    rasters = given["PREDICTORS"]
    return {
        "rasters": rasters,
        "names": _layer_names([entry for entry in rasters if isinstance(entry, str)]),
        "bands": bands,
        "relative": relative_paths([*rasters, *(path for path, *_ in bands)]),
        "threshold": 0,
        "records": given.get("OCCURRENCES", ""),
        "species": given.get("SPECIES", ""),
    }


def _layer_names(entries: list[str]) -> dict[str, str]:
    return {layer.id(): layer.name() for layer in map(QgsProject.instance().mapLayer, entries) if layer}


def add_run(folder: Path, notes: dict[str, Any]) -> Any:
    """Put a run's maps and records in a group of their own, and return the map of suitability."""
    suitability = QgsRasterLayer(str(folder / FILES["SUITABILITY"]), QCoreApplication.translate("Runs", "Suitability"))
    suitability.setCustomProperty(_MARK, json.dumps(notes))
    records = QgsVectorLayer(str(folder / FILES["RECORDS"]), QCoreApplication.translate("Runs", "Records"))
    records.setCustomProperty(_RECORDS_MARK, True)
    rules = QgsRuleBasedRenderer.Rule(None)
    for label, test, colour in (
        (QCoreApplication.translate("Runs", "used"), "\"fate\" = 'used'", "white"),
        (QCoreApplication.translate("Runs", "left out"), "\"fate\" NOT IN ('used', 'of another species')", "#8b9299"),
    ):
        dot = _dot(colour)
        dot.symbolLayer(0).setRenderingPass(int(colour == "white"))
        rules.appendChild(QgsRuleBasedRenderer.Rule(dot, 0, 0, test, label))
    records.setRenderer(QgsRuleBasedRenderer(rules))
    veil, likely = (
        QgsRasterLayer(str(folder / FILES[output]), title)
        for output, title in (
            ("NO_ANALOGUE", QCoreApplication.translate("Runs", "No analogue")),
            ("RANGE", QCoreApplication.translate("Runs", "Likely range")),
        )
    )
    add_group(folder.name, [records, likely, veil, suitability])
    QgsProject.instance().layerTreeRoot().findLayer(likely.id()).setItemVisibilityChecked(False)
    return suitability


def bring_forward(layer: Any) -> None:
    """Show this map, and hide the other runs, batches and projections, which would cover it."""
    root = QgsProject.instance().layerTreeRoot()
    for other in marked_layers(_MARK, BATCH_MARK, PROJECTION_MARK):
        node = root.findLayer(other.id())
        if other is layer:
            continue
        same_folder = Path(other.source()).parent == Path(layer.source()).parent
        (node if same_folder else _group_of(node)).setItemVisibilityChecked(False)
    if node := root.findLayer(layer.id()):
        node.setItemVisibilityCheckedParentRecursive(True)


def _group_of(node: Any) -> Any:
    """Return the group that was made for a layer's results, or the layer's own node if it has left that group."""
    group = node.parent()
    while group is not None and group.name() != title_of(node.layer()):
        group = group.parent()
    return node if group is None else group


def records_layer(path: str, name: str) -> Any:
    layer = QgsVectorLayer(path, name)
    layer.setRenderer(QgsSingleSymbolRenderer(_dot(ACCENT)))
    return layer


def add_group(name: str, layers: list[Any]) -> None:
    project = QgsProject.instance()
    group = project.layerTreeRoot().insertGroup(0, name)
    for layer in project.addMapLayers(layers, False):
        group.addLayer(layer)


def _dot(colour: str) -> Any:
    return QgsMarkerSymbol.createSimple(
        {"color": colour, "size": "1.4", "outline_color": "#22272e", "outline_width": "0.15"}
    )
