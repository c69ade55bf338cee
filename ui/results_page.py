"""Step 4: the answer, and the tools for reading the map."""

from __future__ import annotations

from pathlib import Path
from statistics import fmean
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QApplication

from . import runs
from .batch_view import BatchView
from .charts import Bars, Curve
from .comparison import Comparison
from .explain import Explainer
from .print_layout import add_layout
from .run_labels import labels_of
from .threshold import Threshold
from .widgets import Buttons, Notice, Page, browse, button, choices, choose, column, fill, label

_MOST_CURVES = 12


class ResultsPage(Page):
    opened = pyqtSignal()
    laid_out = pyqtSignal(object)

    def __init__(self, canvas: Any) -> None:
        super().__init__()
        self.run: runs.Run | None = None
        self._shown = ""
        self.runs = choices()
        self.runs.setAccessibleName(self.tr("Run"))
        self.runs.activated.connect(lambda: self.open(QgsProject.instance().mapLayer(self.runs.currentData())))
        self.empty, self.batch = label(role="note"), BatchView()
        self.headline, self.relies, self.score = label(role="heading"), label(), label(role="note")
        self.doubt, self.cautions = Notice(), Notice()
        self._cautions = column(label(self.tr("Cautions"), "heading"), self.cautions)
        self.comparison: Comparison | None = None
        self.compare = button(self.tr("Compare runs"), self._compare, self.tr("Two or more runs side by side"))
        self.print_layout = button(
            self.tr("Print layout"), self._add_layout, self.tr("A page with this map, to edit, export or print")
        )
        self.problem = Notice()
        self.copy = button(self.tr("Copy as Python"), self._copy, self.tr("This run as a script for the console"))
        self.folder = button(self.tr("Open folder"), self._open_folder, self.tr("The map, report and model files"))
        self._copied = QTimer(self, singleShot=True, interval=2000, timeout=self._reset_copy)
        self.threshold, self.explainer = Threshold(), Explainer(canvas)
        self.explainer.answered.connect(self.reveal)
        self.importance, self.curves = Bars(), column()
        self.importance.setAccessibleName(self.tr("Importance"))
        self._more_curves = label(self.tr("The report has the other curves."), "note")
        self._sections = [
            column(Buttons(self.compare, self.print_layout), self.problem),
            column(self.headline, self.doubt, self.score, self.relies),
            self._cautions,
            self.threshold,
            column(
                label(self.tr("Importance"), "heading"),
                label(self.tr("How far the held-out AUC falls when a predictor is shuffled."), "note"),
                self.importance,
            ),
            self.explainer,
            column(
                label(self.tr("Response curves"), "heading"),
                label(self.tr("Suitability as one predictor changes. The band spans the folds."), "note"),
                self.curves,
                self._more_curves,
            ),
            Buttons(self.copy, self.folder),
        ]
        self.lay_out(self.runs, self.empty, self.batch, *self._sections)
        self._show(None)

    def open(self, layer: Any) -> None:
        runs.bring_forward(layer)
        self._show(layer)
        self.refresh()
        self.verticalScrollBar().setValue(0)

    def refresh(self) -> None:
        """List the project's runs, and show the newest if none is shown."""
        layers = runs.result_layers()
        fill(self.runs, [(layer.id(), runs.title_of(layer)) for layer in layers])
        self.runs.setVisible(bool(layers))
        if layers and self.runs.findData(self._shown) < 0:
            self._show(layers[0])
        choose(self.runs, self._shown)
        self.compare.setEnabled(len(runs.run_layers()) > 1)
        if self.comparison is not None:
            self.comparison.refresh()

    def forget(self, identifiers: list[str]) -> None:
        if self._shown in identifiers:
            self._show(None)

    def open_report(self) -> None:
        if self.run is not None:
            self._browse(self.run.file("REPORT"))

    def _show(self, layer: Any) -> None:
        self._shown, self.run = (layer.id(), runs.Run.of(layer)) if layer else ("", None)
        self.threshold.set_run(self.run)
        self.explainer.set_run(self.run)
        for section in self._sections:
            section.setVisible(self.run is not None)
        self.problem.set_findings([])
        self.batch.set_layer(layer)
        self.empty.setVisible(self.run is None and self.batch.batch is None)
        lost = self.tr("This run's files are gone or damaged. Run it again.")
        self.empty.setText(lost if layer else self.tr("The map and the answer will show here after a run."))
        if self.run is not None:
            self._describe(self.run.details)
        self.opened.emit()

    def _describe(self, details: dict[str, Any]) -> None:
        labels = labels_of(details, brief=True)
        selected = map(labels, details["selected"])
        self.headline.setText(details["headline"])
        self.relies.setText(self.tr("Its predictors, most important first: {}.").format(", ".join(selected)))
        self.score.setText(f"{details['score_sentence']} {details.get('range_sentence', '')}".strip())
        cautions = details["cautions"]
        # Runs from 0.1.0 were tested against chance alone.
        in_doubt = details.get("in_doubt", not details["beats_chance"])
        self.doubt.set_findings([("error", self.tr("Do not rely on this model."))] if in_doubt else [])
        self.cautions.set_findings(("warning", text) for text in cautions)
        self._cautions.setVisible(bool(cautions))
        drops = sorted(((name, fmean(folds)) for name, folds in details["importance"].items()), key=lambda d: -d[1])
        self.importance.set_rows([(labels(name), drop, f"{drop:.3f}".replace("-", "−")) for name, drop in drops])
        for old in self.curves.findChildren(Curve):
            old.setParent(None)
        places = {name: place for place, (name, _) in enumerate(drops)}
        curves = sorted(details["curves"], key=lambda curve: places.get(curve["name"], len(places)))
        for curve in curves[:_MOST_CURVES]:
            self.curves.layout().addWidget(Curve(curve, details["top"]))
        self._more_curves.setVisible(len(curves) > _MOST_CURVES)

    def _compare(self) -> None:
        if self.run is not None:
            self.comparison = self.comparison or Comparison(self)
            self.comparison.start_with(self.run.layer)

    def _add_layout(self) -> None:
        if self.run is None:
            return
        try:
            layout = add_layout(self.run)
        except OSError as error:
            self._report(self.tr("The run's folder cannot be written to ({}).").format(error.strerror))
        else:
            self.laid_out.emit(layout)

    def _copy(self) -> None:
        if self.run is not None and self.run.file("SCRIPT").is_file():
            QApplication.clipboard().setText(self.run.file("SCRIPT").read_text(encoding="utf-8", errors="replace"))
            self.copy.setText(self.tr("Copied"))
            self._copied.start()

    def _reset_copy(self) -> None:
        self.copy.setText(self.tr("Copy as Python"))

    def _open_folder(self) -> None:
        if self.run is not None:
            self._browse(self.run.file("REPORT").parent)

    def _browse(self, path: Path) -> None:
        if problem := browse(path):
            self._report(problem)

    def _report(self, problem: str) -> None:
        self.problem.set_findings([("warning", problem)])
        self.reveal(self.problem)
