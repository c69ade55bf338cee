"""The window that shows runs side by side: their maps, and under each its verdict, scores, areas and predictors."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgsMapCanvas, QgsMapToolPan
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QFrame, QGridLayout, QLabel, QWidget

from ..algorithms.defaults import THRESHOLD_RULE
from ..algorithms.text import km2
from ..processing_provider.choice_labels import choice_labels, sentence_case
from ..processing_provider.styles import zoom_to
from . import runs
from .look import style_sheet
from .run_group import layer_of
from .run_labels import labels_of
from .widgets import Page, arrange, button, choices, choose, fill, label

_MOST_RUNS = 4
_UNKNOWN = "–"


class Column:
    """One run's chooser, map and cells."""

    def __init__(self, rows: int) -> None:
        self.chooser, self.canvas = choices(), QgsMapCanvas()
        self.canvas.setCanvasColor(Qt.GlobalColor.white)
        self.canvas.setMinimumSize(160, 280)
        self.canvas.enableAntiAliasing(True)
        self._pan = QgsMapToolPan(self.canvas)
        self.canvas.setMapTool(self._pan)
        self.cells = [label() for _ in range(rows)]
        for cell in self.cells:
            cell.setAlignment(Qt.AlignmentFlag.AlignTop)
            cell.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    @property
    def layer(self) -> Any:
        return QgsProject.instance().mapLayer(self.chooser.currentData() or "")


class Comparison(QDialog):
    """A column for each of up to four runs. The maps move together."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Compare runs"))
        self.columns: list[Column] = []
        self._following = False
        self._titles = {
            "verdict": self.tr("Verdict"),
            "auc": self.tr("Held-out AUC"),
            "tss": self.tr("Held-out TSS"),
            "boyce": self.tr("Boyce index"),
            "range": self.tr("Likely range"),
            "suitable": self.tr("Suitable area"),
            "no_analogue": self.tr("No analogue"),
            "predictors": self.tr("Predictors"),
            "learner": self.tr("Model"),
            "selection": self.tr("Selection"),
            "presences": self.tr("Records used"),
            "background": self.tr("Compared with"),
            "cautions": self.tr("Cautions"),
        }
        table, page = QWidget(), Page()
        self._grid = QGridLayout(table)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(14)
        self._grid.setVerticalSpacing(3)
        for at, title in enumerate(self._titles.values()):
            heading = label(title, "heading")
            heading.setWordWrap(False)
            heading.setMinimumWidth(0)
            self._grid.addWidget(heading, 3 + 2 * at, 0, Qt.AlignmentFlag.AlignTop)
            if at:
                rule = QFrame(frameShape=QFrame.Shape.HLine, enabled=False)
                self._grid.addWidget(rule, 2 + 2 * at, 0, 1, -1)
        page.lay_out(table)
        self.caveat = label(role="warning")
        self.more = button(self.tr("Add a run"), self._add_run)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close, rejected=self.reject)
        buttons.addButton(self.more, QDialogButtonBox.ButtonRole.ActionRole)
        arrange(self, (page, self.caveat, buttons), 8)
        self._zoom = QTimer(self, singleShot=True, interval=0, timeout=self._zoom_to_first)
        self.resize(1000, 800)

    def start_with(self, layer: Any) -> None:
        """Show the window, with this run beside the newest other one."""
        while len(self.columns) < 2:
            self._add_column()
        self.refresh()
        choose(self.columns[0].chooser, layer.id())
        if self.columns[1].layer in (layer, None):
            self._choose_another(self.columns[1])
        self.refresh()
        self.setStyleSheet(style_sheet(QLabel()))
        self.show()
        self.raise_()
        self._zoom.start()

    def refresh(self) -> None:
        """List the project's runs, and show those that are chosen."""
        listed = [(layer.id(), runs.title_of(layer)) for layer in runs.run_layers()]
        zeros = set()
        for column in self.columns:
            chosen = column.chooser.currentData()
            fill(column.chooser, [("", self.tr("No run")), *listed])
            choose(column.chooser, chosen)
            run = runs.Run.of(column.layer) if column.layer else None
            self._show(column, run)
            zeros |= {run.details.get("background")} if run else set()
        self.more.setEnabled(len(self.columns) < min(len(listed), _MOST_RUNS))
        self.caveat.setText(self.tr("These runs have different backgrounds, so their scores cannot be compared."))
        self.caveat.setVisible(len(zeros - {None}) > 1)

    def _add_run(self) -> None:
        self._add_column()
        self.refresh()
        self._choose_another(self.columns[-1])
        self.refresh()
        self._zoom.start()

    def _choose_another(self, column: Column) -> None:
        shown = {other.chooser.currentData() for other in self.columns if other is not column}
        choose(column.chooser, next((layer.id() for layer in runs.run_layers() if layer.id() not in shown), ""))

    def _add_column(self) -> None:
        column, place = Column(len(self._titles)), len(self.columns) + 1
        column.chooser.setAccessibleName(self.tr("Run in column {}").format(place))
        column.chooser.activated.connect(self.refresh)
        column.canvas.extentsChanged.connect(lambda: self._follow(column.canvas))
        self._grid.addWidget(column.chooser, 0, place)
        self._grid.addWidget(column.canvas, 1, place)
        self._grid.setColumnStretch(place, 1)
        for at, cell in enumerate(column.cells):
            self._grid.addWidget(cell, 3 + 2 * at, place)
        self.columns.append(column)

    def _show(self, column: Column, run: runs.Run | None) -> None:
        facts = self._facts(run.details) if run else {}
        if run is None and column.layer:
            facts = {"verdict": self.tr("This run's files are gone or damaged.")}
        for key, cell in zip(self._titles, column.cells):
            cell.setText(facts.get(key, _UNKNOWN))
        layers = [layer_of(run, output) for output in ("RECORDS", "NO_ANALOGUE", "SUITABILITY")] if run else []
        if layers and not column.canvas.mapSettings().destinationCrs().isValid():
            self._zoom.start()
        column.canvas.setLayers([layer for layer in layers if layer is not None])
        column.canvas.refresh()

    def _facts(self, details: dict[str, Any]) -> dict[str, str]:
        """Return the text of each row that the run can fill."""
        labels = labels_of(details, brief=True)
        facts = {
            "verdict": details["headline"],
            "auc": details["score_sentence"],
            "predictors": "\n".join(map(labels, details["selected"])),
            "cautions": "\n\n".join(details["cautions"]) or self.tr("None"),
        }
        # A run from 0.1.0 tells no more.
        if "scores" not in details:
            return facts
        scores, areas = details["scores"], details["areas"]
        threshold = details["thresholds"][THRESHOLD_RULE]
        suitable = areas["suitable_km2"][areas["thresholds"].index(threshold)]
        return {
            **facts,
            "auc": self.tr("{auc:.2f} (95% interval {auc_low:.2f} to {auc_high:.2f})").format(**scores),
            **{key: f"{scores[key]:.2f}" for key in ("tss", "boyce") if scores[key] is not None},
            "range": km2(details["range_km2"]),
            "suitable": self.tr("{}, from a threshold of {:.2g}").format(km2(suitable), threshold),
            "no_analogue": km2(areas["no_analogue_km2"]),
            "learner": sentence_case(details["learner"]),
            "selection": "".join(choice_labels("SELECTION", [details["selection"]]).values()),
            "presences": f"{details['presences']:,}",
            "background": sentence_case(details["background"]),
        }

    def _zoom_to_first(self) -> None:
        """Put every map in the first run's CRS, and bring that run into view."""
        if first := next((column for column in self.columns if column.layer), None):
            for column in self.columns:
                column.canvas.setDestinationCrs(first.layer.crs())
            zoom_to(first.canvas, first.layer)
            self._follow(first.canvas)

    def _follow(self, leader: QgsMapCanvas) -> None:
        if self._following:
            return
        self._following = True
        for column in self.columns:
            if column.canvas is not leader:
                column.canvas.setExtent(leader.extent())
                column.canvas.refresh()
        self._following = False
