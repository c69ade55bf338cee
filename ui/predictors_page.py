"""Step 2: the predictors, and how alike they are."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QWidget

from .canvas import view_of
from .correlations import Correlations
from .parameters import RASTER_SUFFIXES, extent_of, rasters_in
from .predictor_list import LayerDialog, PredictorList, project_rasters
from .runner import Outcome
from .session import Session
from .widgets import Buttons, Notice, Page, button, caption, card, choices, column, fill, label


def ask_for_rasters(parent: QWidget) -> list[str]:
    """Return the raster files that the user picks."""
    title = QCoreApplication.translate("PredictorsPage", "Raster files")
    kinds = f"{title} (*{' *'.join(RASTER_SUFFIXES)});;* (*)"
    return [
        str(Path(p)) for p in QFileDialog.getOpenFileNames(parent, title, QgsProject.instance().homePath(), kinds)[0]
    ]


def resolution_box() -> QComboBox:
    """Return a list of WorldClim's cell sizes."""
    return choices(
        {
            "10m": QCoreApplication.translate("PredictorsPage", "About 18 km (10′)"),
            "5m": QCoreApplication.translate("PredictorsPage", "About 9 km (5′)"),
            "2.5m": QCoreApplication.translate("PredictorsPage", "About 5 km (2.5′), a large download"),
            "30s": QCoreApplication.translate("PredictorsPage", "About 1 km (30″), a large download"),
        }.items()
    )


class PredictorsPage(Page):
    subjects = ("predictors", "categorical", "climate")

    def __init__(self, session: Session, canvas: Any) -> None:
        super().__init__()
        self._session, self._canvas = session, canvas
        self.layers = button(self.tr("Layers…"), self._pick_layers, self.tr("Raster layers of this project"))
        self.files = button(self.tr("Files…"), self._pick_files, self.tr("Raster files, which need not be loaded"))
        self.folder = button(self.tr("Folder…"), self._pick_folder, self.tr("Every raster file in a folder"))
        self.worldclim = button(self.tr("WorldClim…"), self._toggle_form, self.tr("Download 19 layers of climate"))
        self.worldclim.setCheckable(True)
        self.resolution = resolution_box()
        self.area = choices()
        self.download = button(self.tr("Download climate"), self._download)
        self._form = card(
            caption(self.tr("Cell size"), self.resolution),
            self.resolution,
            caption(self.tr("Area"), self.area),
            self.area,
            self.download,
            label(self.tr("For non-commercial use. Cite Fick and Hijmans (2017)."), "note"),
        )
        self._form.hide()
        self.notice, self.summary, self.list = Notice(), Notice(), PredictorList(session)
        self.mark = button(self.tr("Mark as categorical"), self._mark_suspects)
        self.remove = button(self.tr("Remove"), self.list.remove_selected, self.tr("Remove the selected rows"))
        self.clear = button(self.tr("Remove all"), self._clear)
        self._listed = column(self.list, self.summary, Buttons(self.remove, self.clear))
        self.correlations = Correlations()
        self.correlations.opened.connect(self.reveal)
        self.lay_out(
            column(
                label(self.tr("What may shape its range?"), "heading"),
                label(self.tr("Add rasters, such as climate or land cover."), "note"),
                Buttons(self.files, self.folder),
                Buttons(self.layers, self.worldclim),
                self._form,
                self.notice,
                self.mark,
                self._listed,
            ),
            self.correlations,
        )
        self.list.itemSelectionChanged.connect(self._show_selection)
        session.changed.connect(self._show)

    def _show(self) -> None:
        session = self._session
        areas = {"view": self.tr("The map view"), "world": self.tr("The whole world")}
        fill(
            self.area,
            [*([("records", self.tr("Around the records"))] if session.check["area"] else []), *areas.items()],
        )
        self.download.setEnabled(not session.busy)
        findings = session.findings(*self.subjects)
        self.notice.set_findings(finding for finding in findings if finding[0] != "note")
        self.summary.set_findings(finding for finding in findings if finding[0] == "note")
        self.mark.setVisible(bool(self._suspects()))
        self._listed.setVisible(bool(session.study.rasters))
        self.correlations.set_data(session.check["correlation"])
        self._show_selection()

    def _show_selection(self) -> None:
        self.remove.setEnabled(bool(self.list.selectedIndexes()))

    def _suspects(self) -> list[str]:
        study = self._session.study
        return [p["name"] for p in self._session.check["predictors"] if p["suspect"] and not study.is_categorical(p)]

    def _mark_suspects(self) -> None:
        self._session.update(categorical={**self._session.study.categorical, **dict.fromkeys(self._suspects(), True)})

    def _clear(self) -> None:
        self._session.update(rasters=[], categorical={}, kept=[], excluded=[], example=False)

    def _pick_layers(self) -> None:
        layers = [layer for layer in project_rasters() if layer.id() not in self._session.study.rasters]
        if not layers:
            message = self.tr("The project has no raster layer to add. Load some, or use a folder or WorldClim.")
            self._session.remark("climate", "warning", message)
            return
        dialog = LayerDialog(self, layers)
        dialog.accepted.connect(lambda: self._session.add_rasters(dialog.ticked()))
        dialog.open()

    def _pick_files(self) -> None:
        self._session.add_rasters(ask_for_rasters(self))

    def _pick_folder(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, self.tr("Folder of rasters"), QgsProject.instance().homePath())
        try:
            found = rasters_in(folder) if folder else []
        except OSError as error:
            self._session.remark("climate", "warning", self.tr("The folder cannot be read: {}").format(error))
            return
        if found:
            self._session.add_rasters(found)
        elif folder:
            message = self.tr("{} holds no raster, such as a .tif or .asc file. Folders within it are not searched.")
            self._session.remark("climate", "warning", message.format(folder))

    def _toggle_form(self) -> None:
        self._form.setVisible(self.worldclim.isChecked())

    def _download(self) -> None:
        session, resolution = self._session, self.resolution.currentData()
        given = {"RESOLUTION": resolution, "FOLDER": str(session.study.new_folder(f"WorldClim {resolution}"))}
        if self.area.currentData() == "records":
            given["EXTENT"] = extent_of(session.check["area"])
        elif self.area.currentData() == "view":
            given["EXTENT"] = view_of(self._canvas)

        def done(outcome: Outcome) -> None:
            self.worldclim.setChecked(False)
            self._toggle_form()
            session.add_rasters(list(outcome.results["LAYERS"]))
            session.remark("climate", "warning", *outcome.warnings)

        session.start("downloadworldclim", given, "climate", self.tr("Downloading from WorldClim"), done)
