"""The results of many species: how they went, and their maps one by one."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.text import km2, listing
from .batches import Batch
from .lists import Stepper
from .tables import number_in
from .widgets import Buttons, Notice, arrange, browse, button, caption, column, fill, label

_MOST_NAMED = 6


class BatchView(QWidget):
    shown = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.batch: Batch | None = None
        self.headline, self.skill, self.cautions = label(role="heading"), label(), Notice()
        self.maps, self.about, self.doubt = Stepper(), label(role="note"), Notice()
        self.maps.stepped.connect(self._step)
        self.report = button(self.tr("Open its report"), self._open_report)
        self.folder = button(self.tr("Open folder"), self._open_folder)
        parts = (
            column(self.headline, self.skill, self.cautions),
            column(caption(self.tr("On the map"), self.maps.box), self.maps, self.about, self.doubt),
            Buttons(self.report, self.folder),
        )
        arrange(self, parts).layout().setSpacing(16)

    def set_layer(self, layer: Any) -> None:
        """Show the batch whose richness this is. Anything else hides the view."""
        self.batch = batch = Batch.of(layer) if layer else None
        self.setVisible(batch is not None)
        if batch is None:
            return
        modelled = batch.modelled
        self.headline.setText(self.tr("Species modelled: {:,} of {:,}.").format(len(modelled), len(batch.rows)))
        doubtful = [row["species"] for row in modelled if row["reason"]]
        verdicts = self.tr("The verdict is good for {:,} of the models, and in doubt for {:,}.")
        self.skill.setText(verdicts.format(len(modelled) - len(doubtful), len(doubtful)))
        remarks = {
            self.tr("In doubt, but counted in the richness: {}."): doubtful,
            self.tr("No model, so counted only where recorded: {}."): [
                r["species"] for r in batch.rows if not r["map"]
            ],
        }
        cautions = [text.format(listing(names, _MOST_NAMED)) for text, names in remarks.items() if names]
        self.cautions.set_findings(("warning", text) for text in [*cautions, *batch.notes.get("warnings", ())])
        fill(self.maps.box, [(-1, self.tr("Species richness")), *enumerate(row["species"] for row in batch.rows)])
        self.maps.box.setCurrentIndex(0)
        self._describe()

    def _row(self) -> dict[str, str] | None:
        at = self.maps.box.currentData()
        return self.batch.rows[at] if self.batch is not None and at >= 0 else None

    def _step(self) -> None:
        row = self._row()
        self._describe()
        if self.batch is None:
            return
        if layer := self.batch.show(row if row and row["map"] else None):
            self.shown.emit(layer)
        else:
            self.doubt.set_findings([("error", self.tr("This species' map is gone. Run the batch again."))])

    def _describe(self) -> None:
        row = self._row()
        self.report.setVisible(bool(row and row["report"]))
        self.doubt.set_findings([("warning", row["reason"])] if row and row["reason"] else [])
        if row is None:
            self.about.setText(self.tr("The number of species whose likely range holds each cell."))
        elif row["map"]:
            cells, auc, area = (number_in(row, key) or 0 for key in ("presences", "auc", "range_km2"))
            text = self.tr("Suitability, from records in {:,.0f} cells. Held-out AUC {:.2f}. Likely range {}.")
            self.about.setText(text.format(cells, auc, km2(area)))
        else:
            self.about.setText(self.tr("It has no model, so the map shows the richness."))

    def _open_report(self) -> None:
        if self.batch is not None and (row := self._row()):
            self._browse(self.batch.species_file(row, "report"))

    def open_index(self) -> None:
        if self.batch is not None:
            self._browse(self.batch.file("REPORT"))

    def _open_folder(self) -> None:
        if self.batch is not None:
            self._browse(self.batch.folder)

    def _browse(self, path: Path) -> None:
        if problem := browse(path):
            self.doubt.set_findings([("warning", problem)])
