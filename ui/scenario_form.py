"""The form for a new projection: its scenarios, how their layers match, and how far the species can move."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QAbstractItemView, QCheckBox, QDoubleSpinBox, QFileDialog, QWidget

from ..algorithms.text import listing
from .lists import ShortList
from .matches_box import MatchesBox
from .parameters import rasters_under
from .predictors_page import ask_for_rasters
from .projector import Projector
from .runs import Run
from .widgets import Buttons, Collapsible, Notice, arrange, button, caption, column, label
from .worldclim_futures import WorldclimFutures


class ScenarioForm(QWidget):
    def __init__(self, projector: Projector) -> None:
        super().__init__()
        self._projector, self._session = projector, projector.session
        self.failure, self.carried, self.notice = Notice(), label(role="note"), Notice()
        self.files = button(
            self.tr("Files…"), lambda: self._add(ask_for_rasters(self)), self.tr("Rasters of any scenarios")
        )
        self.folder = button(
            self.tr("Folder…"), self._pick_folder, self.tr("Every raster in a folder and its subfolders")
        )
        self.worldclim = button(self.tr("WorldClim…"), self._show, self.tr("Download future climates"))
        self.worldclim.setCheckable(True)
        self.futures = WorldclimFutures(projector)
        self.futures.finished.connect(self._close_download)
        self.list = ShortList(4)
        self.list.setAccessibleName(self.tr("Files of the scenarios"))
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.remove = button(self.tr("Remove"), self._remove, self.tr("Remove the selected files from the list"))
        self.remove.setEnabled(False)
        self.list.itemSelectionChanged.connect(lambda: self.remove.setEnabled(bool(self.list.selectedItems())))
        self.clear = button(self.tr("Remove all"), lambda: self._session.update(scenarios=[], matches={}))
        self._listed = column(self.list, Buttons(self.remove, self.clear))
        self.matches = MatchesBox(projector)
        self._options = self._build_options()
        sources = column(
            label(self.tr("Other times and places"), "heading"),
            self.carried,
            label(self.tr("Add the rasters of future climates, or of another region.")),
            Buttons(self.files, self.folder, self.worldclim),
            self.notice,
            self.futures,
            self._listed,
        )
        arrange(self, (self.failure, sources, self.matches, self._options)).layout().setSpacing(16)
        projector.changed.connect(self._show)

    def _build_options(self) -> QWidget:
        session = self._session
        self.dispersal = QDoubleSpinBox(
            maximum=1000,
            decimals=2,
            singleStep=0.5,
            suffix=self.tr(" km a year"),
            specialValueText=self.tr("Not known"),
        )
        self.dispersal.setMinimumWidth(40)
        self.dispersal.valueChanged.connect(lambda km: session.update(dispersal=km))
        self.dispersal_notice, self._about_dispersal = Notice(), label(role="note")
        self.units = QCheckBox(self.tr("Check the units"), minimumWidth=40)
        self.units.clicked.connect(lambda ticked: session.update(check_units=ticked))
        about_units = label(self.tr("Stops if a layer seems to be in other units than the present one."), "note")
        self.more = Collapsible(self.tr("More options"), column(self.units, about_units))
        return column(
            caption(self.tr("How far the species can spread"), self.dispersal),
            self.dispersal,
            self.dispersal_notice,
            self._about_dispersal,
            self.more,
        )

    def _show(self) -> None:
        projector, study = self._projector, self._session.study
        self.failure.set_findings(projector.findings("projection"))
        self.notice.set_findings(projector.findings("scenarios"))
        self.dispersal_notice.set_findings(projector.findings("dispersal"))
        self.futures.setVisible(self.worldclim.isChecked())
        several = len({Path(path).parent for path in study.scenarios}) > 1
        self.list.set_options({path: "/".join(Path(path).parts[-1 - several :]) for path in study.scenarios})
        self._listed.setVisible(bool(study.scenarios))
        self._options.setVisible(bool(study.scenarios))
        self.units.setChecked(study.check_units)
        if self.dispersal.value() != study.dispersal:
            self.dispersal.setValue(study.dispersal)
        if projector.source is not None and projector.folder is not None:
            text = self.tr("It uses the models, rasters and thresholds of “{0}”.")
            spread = self.tr("Optional. Without it, a species gains land up to 1,000 km from its likely range.")
            if isinstance(projector.source, Run):
                spread = self.tr(
                    "Optional. It adds a case between no dispersal and no limit, starting from the likely range."
                )
                text = self.tr("It uses the model, rasters and threshold of “{0}”.")
                if projector.source.notes["threshold"]:
                    text = self.tr("It uses the model and rasters of “{0}”, and the slider's threshold of {1:.2g}.")
            self._about_dispersal.setText(spread)
            self.carried.setText(text.format(projector.folder.name, projector.source.notes["threshold"]))

    def _add(self, paths: list[str]) -> None:
        if left_out := self._projector.add_scenarios(paths):
            names = listing((Path(path).name for path in left_out), 3)
            self._session.remark("scenarios", "note", self.tr("Left out as the run's own rasters: {}.").format(names))

    def _pick_folder(self) -> None:
        folder = QFileDialog.getExistingDirectory(
            self, self.tr("Folder of scenarios"), QgsProject.instance().homePath()
        )
        if not folder:
            return
        try:
            found = rasters_under(folder, self._session.study.base_folder())
        except OSError as error:
            self._session.remark("scenarios", "warning", self.tr("The folder cannot be read: {}").format(error))
            return
        if found:
            self._add(found)
            return
        message = self.tr("{} holds no raster, such as a .tif or .asc file.")
        if found is None:
            message = self.tr("{} has too many subfolders. Choose the one that holds the scenarios.")
        self._session.remark("scenarios", "warning", message.format(folder))

    def _remove(self) -> None:
        self._session.update(scenarios=[path for path, item in self.list.entries().items() if not item.isSelected()])

    def _close_download(self) -> None:
        self.worldclim.setChecked(False)
        self._show()
