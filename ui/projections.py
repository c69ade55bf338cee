"""Finished projections in the project. A projection lives as long as any of its maps."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QCoreApplication

from . import runs
from .runner import Outcome
from .tables import read_rows

FILES = {"OUTPUT": "scenarios.csv", "SUMMARY": "summary.csv"}
PRESENT = "present"
_NOTES = "projection.json"


def map_kinds() -> dict[str, str]:
    """Return the endings of the maps' file names, each with its title, the most telling first."""
    return {
        "change": QCoreApplication.translate("Projections", "Range change"),
        "agreement": QCoreApplication.translate("Projections", "Agreement that it is suitable"),
        "refugia": QCoreApplication.translate("Projections", "Stable refugia"),
        "suitability": QCoreApplication.translate("Projections", "Suitability"),
        "mean": QCoreApplication.translate("Projections", "Mean suitability"),
        "deviation": QCoreApplication.translate("Projections", "Spread between climate models"),
        "binary": QCoreApplication.translate("Projections", "Suitable or not"),
        "no_analogue": QCoreApplication.translate("Projections", "No analogue"),
        "loss": QCoreApplication.translate("Projections", "Species lost"),
        "richness": QCoreApplication.translate("Projections", "Species richness"),
        "gain": QCoreApplication.translate("Projections", "Species gained"),
        "turnover": QCoreApplication.translate("Projections", "Turnover"),
        "uncertain": QCoreApplication.translate("Projections", "Species with no analogue"),
    }


@dataclass(frozen=True)
class Map:
    """One map of a projection. `subject` is a scenario, a group of them, or nothing for all. `run` is a layer's id."""

    layer: Any
    run: str
    subject: str
    kind: str

    @property
    def folder(self) -> Path:
        return Path(self.layer.source()).parent

    @property
    def is_showing(self) -> bool:
        return QgsProject.instance().layerTreeRoot().findLayer(self.layer.id()).isVisible()


@dataclass(frozen=True)
class Projection:
    """A finished projection: those of its maps that are in the project, and its numbers.

    `titles` names the maps' subjects, in order. `rows` has the numbers of each subject that has any.
    """

    folder: Path
    maps: list[Map]
    titles: dict[str, str]
    rows: dict[str, dict[str, str]]
    summary: list[dict[str, str]]
    report: Path
    warnings: list[str]

    @classmethod
    def of(cls, folder: Path) -> Projection | None:
        maps = [one for one in _maps() if one.folder == folder and one.layer.isValid()]
        try:
            notes = json.loads((folder / _NOTES).read_text(encoding="utf-8"))
            titles = {one.subject: notes["titles"].get(one.subject, one.subject) for one in maps}
            titles = {**{name: titles[name] for name in notes["titles"] if name in titles}, **titles}
            summary = read_rows(folder / FILES["SUMMARY"])
            rows = {"": {"refugia_km2": str(notes["refugia_km2"])}, **_rows(folder, summary)}
            return (
                cls(folder, maps, titles, rows, summary, folder / notes["report"], notes["warnings"]) if maps else None
            )
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return None


def _rows(folder: Path, summary: list[dict[str, str]]) -> dict[str, dict[str, str]]:
    """Return the numbers of each pathway, group and scenario. A batch's summary has those of its scenarios."""
    if any("species" in row for row in summary):
        return {row["scenario"]: row for row in summary}
    return {
        **{row["pathway"]: {"refugia_km2": row.get("refugia_km2", "")} for row in summary if row["pathway"]},
        **{row["group"]: {**row, "refugia_km2": ""} for row in summary},
        **{row["scenario"]: row for row in read_rows(folder / FILES["OUTPUT"], ["scenario"])},
    }


def folders_of(run: Any) -> list[Path]:
    """Return the folders of the projections of a run or a batch, the newest first."""
    return list(dict.fromkeys(one.folder for one in _maps() if one.run == run.id()))


def is_showing_projection() -> bool:
    return any(one.is_showing for one in _maps())


def titles_of(check: dict[str, Any]) -> dict[str, str]:
    """Return a title for all that may get a map: the present, each group before its scenarios, and the pathways."""
    scenarios = {scenario["name"]: scenario["title"] for scenario in check["scenarios"]}
    titles = {PRESENT: QCoreApplication.translate("Projections", "The present")}
    for group in check["groups"]:
        together = QCoreApplication.translate("Projections", "{}, all models").format(group["title"])
        titles.update(dict.fromkeys((group["name"], f"{group['name']}_mean"), together))
        titles.update({name: scenarios[name] for name in group["members"]})
    for name, title in check["pathways"].items():
        titles.setdefault(name, QCoreApplication.translate("Projections", "{}, all periods").format(title))
    return {**titles, "": QCoreApplication.translate("Projections", "All scenarios")}


def add_projection(folder: Path, run: str, titles: dict[str, str], outcome: Outcome) -> Any:
    """Put a projection's maps in a closed group for each kind, with one showing, and return that one."""
    results = outcome.results
    notes: dict[str, Any] = {"report": Path(results["REPORT"]).name, "warnings": outcome.warnings, "titles": titles}
    notes["refugia_km2"] = area if isinstance(area := results.get("REFUGIA_AREA"), float) else ""
    with suppress(OSError):
        (folder / _NOTES).write_text(json.dumps(notes), encoding="utf-8")
    project, kinds, places = QgsProject.instance(), map_kinds(), {name: at for at, name in enumerate(titles)}
    parts = {path: _split(Path(path).stem, list(kinds)) for path in results["LAYERS"]}
    by_kind: dict[str, list[Any]] = {kind: [] for kind in kinds}
    for path, (subject, kind) in sorted(parts.items(), key=lambda item: places.get(item[1][0], len(places))):
        layer = QgsRasterLayer(path, titles.get(subject, subject))
        layer.setCustomProperty(runs.PROJECTION_MARK, json.dumps([run, subject, kind]))
        by_kind.setdefault(kind, []).append(layer)
    layers = project.addMapLayers([layer for same in by_kind.values() for layer in same], False)
    top = project.layerTreeRoot().insertGroup(0, folder.name)
    for kind, same in by_kind.items():
        if same:
            group = top.addGroup(kinds.get(kind, kind))
            group.setExpanded(False)
            for layer in same:
                group.addLayer(layer).setExpanded(False)
    top.setItemVisibilityCheckedRecursive(False)
    runs.bring_forward(layers[0])
    return layers[0]


def _split(stem: str, kinds: Sequence[str]) -> tuple[str, str]:
    """Return the subject and the kind of a map whose file is called SUBJECT_kind."""
    kind = next((kind for kind in kinds if f"_{stem}".endswith(f"_{kind}")), stem.rpartition("_")[2])
    return stem[: -len(kind)].removesuffix("_"), kind


def _maps() -> list[Map]:
    maps = []
    for layer in runs.marked_layers(runs.PROJECTION_MARK):
        with suppress(ValueError, TypeError):
            maps.append(Map(layer, *json.loads(layer.customProperty(runs.PROJECTION_MARK))))
    return maps
