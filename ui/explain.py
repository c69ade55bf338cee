"""The map tool that tells why a cell is as suitable as it is."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsCsException, QgsProcessingUtils, QgsReferencedPointXY
from qgis.gui import QgsMapTool, QgsVertexMarker
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QWidget

from .canvas import to_layer
from .charts import Bars
from .look import ACCENT
from .parameters import with_layers
from .run_labels import labels_of, value_label
from .runner import Outcome, Runner
from .runs import Run
from .widgets import Notice, arrange, button, column, label


class _Pointer(QgsMapTool):
    """The arrow keys pan the map, so Enter picks its centre."""

    picked = pyqtSignal(object)

    def canvasReleaseEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(event.mapPoint())

    def keyPressEvent(self, event: Any) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.picked.emit(self.canvas().center())
        elif event.key() == Qt.Key.Key_Escape:
            self.canvas().unsetMapTool(self)


class Explainer(QWidget):
    answered = pyqtSignal(object)

    def __init__(self, canvas: Any) -> None:
        super().__init__()
        self._canvas = canvas
        self._run: Run | None = None
        self._marker: Any = None
        # The run's rasters, and the same with bands opened as layers, which is too slow for every click.
        self._rasters: tuple[list[Any], list[Any]] = [], []
        self.runner, self.tool = Runner(self, hidden=True), _Pointer(canvas)
        self.tool.setCursor(Qt.CursorShape.CrossCursor)
        self.tool.picked.connect(self._explain)
        self.tool.deactivated.connect(self._on_deactivated)
        self.pick = button(self.tr("Explain a place"), self._toggle, self.tr("Then click the map"))
        self.pick.setCheckable(True)
        self.summary, self.bars, self.notice = label(), Bars(), Notice()
        self.bars.setAccessibleName(self.tr("Each predictor's effect at this place"))
        self._answer = column(self.summary, self.bars, self.notice)
        arrange(self, (label(self.tr("Why here?"), "heading"), self.pick, self._answer))

    def set_run(self, run: Run | None) -> None:
        self.runner.cancel()
        self._run, self._rasters = run, ([], [])
        self._answer.hide()
        self.release()

    def release(self) -> None:
        """Give the canvas back."""
        self._canvas.unsetMapTool(self.tool)

    def shutdown(self) -> None:
        self.set_run(None)
        self.tool.deleteLater()

    def _toggle(self) -> None:
        if not self.pick.isChecked():
            self.release()
            return
        self._canvas.setMapTool(self.tool)
        self._canvas.setFocus()
        self._show_message("note", self.tr("Click the map, or press Enter for its centre. Esc ends it."))

    def _on_deactivated(self) -> None:
        self.pick.setChecked(False)
        if not self.bars.rows:
            self._answer.hide()
        if self._marker is not None:
            self._canvas.scene().removeItem(self._marker)
            self._marker = None

    def _explain(self, point: Any) -> None:
        run = self._run
        if run is None:
            return
        if self._marker is None:
            self._marker = QgsVertexMarker(self._canvas)
            self._marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
            self._marker.setIconSize(14)
            self._marker.setPenWidth(3)
            self._marker.setColor(QColor(ACCENT))
        self._marker.setCenter(point)
        try:
            place = to_layer(self._canvas, run.layer).transform(point)
        except QgsCsException:
            place = None
        if place is None or not run.layer.dataProvider().sample(place, 1)[1]:
            self.runner.cancel()
            self._show_message("note", self.tr("The map has no value there. Click a coloured or grey cell."))
            return
        rasters = run.rasters()
        if rasters != self._rasters[0]:
            self._rasters = rasters, with_layers({"PREDICTORS": rasters})["PREDICTORS"]
        given = {
            "MODEL": str(run.file("MODEL")),
            "PREDICTORS": self._rasters[1],
            "POINT": QgsReferencedPointXY(place, run.layer.crs()),
            "OUTPUT": "TEMPORARY_OUTPUT",
        }
        self.summary.setText(self.tr("Working it out…"))
        self.summary.show()
        self.runner.start("explainpoint", given, self._show, lambda message: self._show_message("error", message))

    def _show_message(self, level: str, message: str) -> None:
        self.summary.hide()
        self.bars.set_rows([])
        self.notice.set_findings([(level, message)])
        self._answer.show()
        self.answered.emit(self)

    def _show(self, outcome: Outcome) -> None:
        results, details = outcome.results, self._run.details if self._run else {}
        full, brief = labels_of(details), labels_of(details, brief=True)
        table = QgsProcessingUtils.mapLayerFromString(results["OUTPUT"], outcome.context)
        rows = sorted(table.getFeatures(), key=lambda row: -abs(row["effect"]))
        text = self.tr("Suitability is {SUITABILITY:.2f} here, against {BASELINE:.2f} on average.").format(**results)
        if any(row["predictor"] == results["LIMITING"] and row["effect"] <= -0.005 for row in rows):
            text += " " + self.tr("What holds it back most: {}.").format(brief(results["LIMITING"]))
        self.summary.setText(text)
        names = (f"{full(r['predictor'])} = {value_label(details, r['predictor'], r['value'])}" for r in rows)
        self.bars.set_rows(
            [(name, r["effect"], f"{r['effect']:+.2f}".replace("-", "−")) for name, r in zip(names, rows)]
        )
        beyond = ", ".join(brief(row["predictor"]) for row in rows if row["beyond_range"])
        caution = self.tr("Beyond the values that the model was trained on: {}. Treat this place with care.")
        self.notice.set_findings([("warning", caution.format(beyond))] if beyond else [])
        self._answer.show()
        self.answered.emit(self)
