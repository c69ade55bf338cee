"""The buttons that save a run's suitable land, or its likely range, as polygons."""

from __future__ import annotations

import os
from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import QgsFillSymbol, QgsRasterLayer, QgsSingleSymbolRenderer, QgsVectorLayer
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.text import km2
from .look import ACCENT
from .run_group import add_to_run
from .runner import Outcome, Runner
from .runs import Run
from .widgets import Buttons, Notice, arrange, button


class RangeSaver(QWidget):
    """The buttons, and what came of the last one. Files go in the run's folder, and layers in its group."""

    def __init__(self) -> None:
        super().__init__()
        self._run: Run | None = None
        self.threshold = 0.0
        self.runner, self.notice = Runner(self), Notice()
        self.suitable = button(
            self.tr("Save map and polygons"),
            self._save_suitable,
            self.tr("The binary map at this threshold, or else at the report's, and its polygons with their km²"),
        )
        self.likely = button(
            self.tr("Save likely range"),
            self._save_likely,
            self.tr("The report's likely range as polygons with their km². The slider does not change it."),
        )
        self._buttons = Buttons(self.suitable, self.likely)
        self.runner.changed.connect(lambda: self._buttons.setEnabled(not self.runner.running))
        arrange(self, (self._buttons, self.notice))

    def set_run(self, run: Run | None) -> None:
        self.runner.cancel()
        self._run = run
        self.notice.set_findings([])
        self.likely.setVisible(run is not None and run.file("RANGE").exists())

    def _save_suitable(self) -> None:
        if (run := self._run) is not None:
            name = self.tr("Suitable from {:.3g}").format(self.threshold)
            binary, polygons = _unused_paths(run, f"suitable_from_{self.threshold:.3g}", ".tif", ".gpkg")
            given = {"SUITABILITY": str(run.file("SUITABILITY")), "THRESHOLD": self.threshold}
            self._save(run, name, given, polygons, binary)

    def _save_likely(self) -> None:
        if (run := self._run) is not None:
            (polygons,) = _unused_paths(run, "likely_range", ".gpkg")
            self._save(run, self.tr("Likely range"), {"SUITABILITY": str(run.file("RANGE"))}, polygons)

    def _save(self, run: Run, name: str, given: dict[str, Any], polygons: Path, binary: Path | None = None) -> None:
        def done(outcome: Outcome) -> None:
            if binary:
                add_to_run(run, QgsRasterLayer(str(binary), name), visible=False)
            layer = QgsVectorLayer(str(polygons), self.tr("{}, polygons").format(name))
            outline = {"style": "no", "outline_color": ACCENT, "outline_width": "0.4"}
            layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(outline)))
            add_to_run(run, layer)
            text = self.tr("Saved in the run's folder: {files}. Polygons: {parts:,}, with {area} in all.").format(
                files=", ".join(path.name for path in (binary, polygons) if path),
                parts=layer.featureCount(),
                area=km2(outcome.results["AREA"]),
            )
            self.notice.set_findings([("note", text), *(("warning", warning) for warning in outcome.warnings)])

        outputs = {"BINARY": str(binary or "TEMPORARY_OUTPUT"), "POLYGONS": str(polygons)}
        self.notice.set_findings([("note", self.tr("Saving…"))])
        self.runner.start(
            "binarymap", {**given, **outputs}, done, lambda message: self.notice.set_findings([("error", message)])
        )


def _unused_paths(run: Run, stem: str, *suffixes: str) -> list[Path]:
    """Return a path in the run's folder for each suffix. None exists yet, so that nothing is overwritten."""
    folder = run.file("SUITABILITY").parent
    stems = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    options = ([folder / f"{each}{suffix}" for suffix in suffixes] for each in stems)
    return next(paths for paths in options if not any(map(os.path.lexists, paths)))
