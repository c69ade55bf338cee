"""Step 1: the species' records."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsMapLayerProxyModel, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from . import runs
from .canvas import view_of
from .fields_box import FieldsBox
from .runner import Outcome
from .session import Session
from .species_box import SpeciesBox
from .widgets import Buttons, Notice, Page, button, caption, card, column, label, narrow

POINTS = QgsMapLayerProxyModel.Filter.PointLayer | QgsMapLayerProxyModel.Filter.NoGeometry


def layer_box(session: Session, setting: str, kinds: Any, nothing: str) -> QgsMapLayerComboBox:
    """Return a layer chooser that is bound to one of the study's settings.

    Only the user's own choice counts: the box itself moves on when its layer is removed.
    """
    box = narrow(QgsMapLayerComboBox())
    # The flags moved in QGIS 3.34.
    box.setFilters(getattr(Qgis, "LayerFilters", lambda flags: flags)(kinds))
    box.setAllowEmptyLayer(True, nothing)

    def show() -> None:
        box.setExceptedLayerList(runs.records_of_runs())
        layer = QgsProject.instance().mapLayer(getattr(session.study, setting))
        box.setLayer(layer) if layer else box.setCurrentIndex(0)

    box.activated.connect(lambda: session.update(**{setting: box.currentLayer().id() if box.currentLayer() else ""}))
    session.changed.connect(show)
    return box


class RecordsPage(Page):
    subjects = ("records", "fields", "species", "fetch", "example")

    def __init__(self, session: Session, canvas: Any) -> None:
        super().__init__()
        self._session, self._canvas = session, canvas
        self._file = ""
        self.example = button(self.tr("Try the example"), self._try_example, primary=True)
        self._example_notice = Notice()
        self._welcome = card(
            label(self.tr("New to Redstart?"), "heading"),
            label(self.tr("Map an invented species on an invented island. It needs no internet."), "note"),
            self.example,
            self._example_notice,
        )
        self.layer = layer_box(session, "records", POINTS, self.tr("Choose a point layer"))
        self.file = button(
            self.tr("File…"), self._pick_file, self.tr("CSV, Excel, or a download from GBIF, iNaturalist or eBird")
        )
        self.gbif = button(self.tr("GBIF…"), self._toggle_gbif, self.tr("Download a species' records by its name"))
        self.gbif.setCheckable(True)
        self.name = QLineEdit(placeholderText="Phoenicurus moussieri", returnPressed=self._download)
        self.in_view = QCheckBox(self.tr("Only in the map view"), minimumWidth=40)
        self.download = button(self.tr("Download records"), self._download)
        self._form = card(caption(self.tr("Scientific name"), self.name), self.name, self.in_view, self.download)
        self._form.hide()
        self.notice = Notice()
        self.columns = button(self.tr("Choose columns and CRS…"), self._import_by_hand)
        self.species = SpeciesBox(session)
        self.fields = FieldsBox(session)
        self._is_example = card(label(self.tr("This is the example. Choose your own records to start afresh."), "note"))
        self.lay_out(
            self._welcome,
            self._is_example,
            column(
                label(self.tr("Where was the species found?"), "heading"),
                caption(self.tr("Layer of records"), self.layer),
                self.layer,
                label(self.tr("Or get records from"), "note"),
                Buttons(self.file, self.gbif),
                self._form,
            ),
            self.species,
            column(self.notice, self.columns),
            self.fields,
        )
        self.name.textChanged.connect(self._show)
        session.changed.connect(self._show)

    def _show(self) -> None:
        session, study = self._session, self._session.study
        self._welcome.setVisible(not study.records and not study.rasters)
        self._is_example.setVisible(study.example)
        for control in (self.example, self.file, self.columns):
            control.setEnabled(not session.busy)
        self.download.setEnabled(bool(self.name.text().strip()) and not session.busy)
        self._example_notice.set_findings(session.findings("example"))
        self.notice.set_findings(session.findings("records", "fetch"))
        failed = {about for about in ("records", "fetch") if any(f[0] == "error" for f in session.findings(about))}
        self.columns.setVisible(bool(self._file if "fetch" in failed else failed and study.records_file))

    def _try_example(self) -> None:
        session, title = self._session, self.tr("Example data")
        folder = session.study.new_folder(title)

        def done(outcome: Outcome) -> None:
            records = runs.records_layer(outcome.results["OCCURRENCES"], self.tr("Example records"))
            runs.add_group(title, [records])
            session.update(records=records.id(), rasters=list(outcome.results["LAYERS"]), example=True)
            session.added.emit(records)
            session.run()

        outputs = {"OCCURRENCES": str(folder / "records.gpkg"), "FOLDER": str(folder / "predictors")}
        session.start("exampledata", outputs, "example", self.tr("Making the example"), done)

    def _pick_file(self) -> None:
        importer = QgsApplication.processingRegistry().algorithmById("redstart:importoccurrences")
        kinds = importer.parameterDefinition("INPUT").fileFilter()
        path = QFileDialog.getOpenFileName(self, self.tr("File of records"), QgsProject.instance().homePath(), kinds)[0]
        if not path:
            return
        self._file, name = path, Path(path).stem
        given = {"INPUT": path, "OUTPUT": str(self._session.study.new_folder(name) / "records.gpkg")}
        self._session.start(
            "importoccurrences", given, "fetch", self.tr("Reading the records"), lambda done: self._take(done, name)
        )

    def _import_by_hand(self) -> None:
        import processing

        path = self._file or self._session.study.records_file
        output = self._session.study.new_folder(Path(path).stem) / "records.gpkg"
        before = set(QgsProject.instance().mapLayers())
        processing.execAlgorithmDialog("redstart:importoccurrences", {"INPUT": path, "OUTPUT": str(output)})
        for layer in map(QgsProject.instance().mapLayer, set(QgsProject.instance().mapLayers()) - before):
            layer.setName(Path(path).stem)
            self._session.update(records=layer.id(), records_file=path)
            self._session.added.emit(layer)

    def _toggle_gbif(self) -> None:
        self._form.setVisible(self.gbif.isChecked())
        if self.gbif.isChecked():
            self.name.setFocus()

    def _download(self) -> None:
        if not self.download.isEnabled():
            return
        self._file, name = "", self.name.text().strip()
        folder = self._session.study.new_folder(f"GBIF {name}")
        given = {"SPECIES": name, "OUTPUT": str(folder / "records.gpkg"), "DATASETS": str(folder / "datasets.csv")}
        if self.in_view.isChecked():
            given["EXTENT"] = view_of(self._canvas)
        self._session.start(
            "downloadgbif", given, "fetch", self.tr("Downloading from GBIF"), lambda done: self._take(done, name)
        )

    def _take(self, outcome: Outcome, name: str) -> None:
        records = runs.records_layer(outcome.results["OUTPUT"], name)
        if "DATASETS" in outcome.results:
            datasets = QgsVectorLayer(outcome.results["DATASETS"], self.tr("Datasets to cite"))
            runs.add_group("GBIF", [records, datasets])
        else:
            project = QgsProject.instance()
            project.layerTreeRoot().insertLayer(0, project.addMapLayer(records, False))
        self.gbif.setChecked(False)
        self._toggle_gbif()
        self._session.update(records=records.id(), records_file=self._file)
        self._session.remark("fetch", "warning", *outcome.warnings)
        self._session.added.emit(records)
        self._file = ""
