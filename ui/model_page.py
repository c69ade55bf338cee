"""Step 3: how predictors are selected and the model is fitted, and the selection as it runs."""

from __future__ import annotations

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QCheckBox, QDoubleSpinBox, QSpinBox

from ..algorithms import defaults
from ..algorithms.learners import LEARNERS
from ..algorithms.runtime.monitor import SearchProgress
from ..processing_provider.choice_labels import choice_labels
from .charts import Search
from .records_page import POINTS, layer_box
from .session import MODELLING, Session
from .study import LIMITED
from .widgets import Collapsible, Notice, Page, button, caption, choices, choose, column, label


class ModelPage(Page):
    subjects = ("background", "run")

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._methods = {
            "forward": self.tr("Adds predictors while the fit improves enough."),
            "consensus": self.tr("Keeps those that several rankings put on top."),
            "spearman": self.tr("Drops one of each closely correlated pair."),
            "vif": self.tr("Drops those that the other predictors explain."),
            "none": self.tr("Uses every ticked predictor."),
        }
        self.selection = choices(choice_labels("SELECTION", self._methods).items())
        self.selection.activated.connect(lambda: session.update(selection=self.selection.currentData()))
        self._about_selection = label(role="note")
        self.learner = choices(choice_labels("LEARNER", LEARNERS).items())
        self.learner.activated.connect(lambda: session.update(learner=self.learner.currentData()))
        self.search, self.kept, self.failure, self.notice = Search(), label(), Notice(), Notice()
        self._key = label(self.tr("Each grey line repeats the search without some of the places."), "note")
        self._many = label(self.tr("If you cancel, Run goes on later from the species that are finished."), "note")
        self._live = column(
            label(self.tr("Modelling"), "heading"),
            label(self.tr("You can go on using QGIS meanwhile."), "note"),
            self._many,
            self.search,
            self.kept,
            self._key,
        )
        self.problem = Notice()
        self.more = self._more_options()
        self._settings = column(
            label(self.tr("How should it be modelled?"), "heading"),
            label(self.tr("The defaults suit most studies."), "note"),
            caption(self.tr("Predictor selection"), self.selection),
            self.selection,
            self._about_selection,
            caption(self.tr("Model"), self.learner),
            self.learner,
        )
        self._form = column(self._settings, self.notice, self.more)
        self.lay_out(self.failure, self._form, self._live)
        session.changed.connect(self._show)
        session.work.changed.connect(self._restart)
        session.work.traced.connect(self._trace)

    def _more_options(self) -> Collapsible:
        session = self._session
        self.most = QSpinBox(maximum=defaults.MAX_BANDS, specialValueText=self.tr("Automatic"))
        self.most.valueChanged.connect(lambda most: session.update(most=most))
        polygons = QgsMapLayerProxyModel.Filter.PolygonLayer
        self.study_area = layer_box(session, "study_area", polygons, self.tr("Around the records"))
        self.target_group = layer_box(session, "target_group", POINTS, self.tr("None"))
        self.bias = layer_box(session, "bias", QgsMapLayerProxyModel.Filter.RasterLayer, self.tr("None"))
        self.thinning = QDoubleSpinBox(
            maximum=1000, decimals=1, suffix=" km", specialValueText=self.tr("One record in each cell")
        )
        self.thinning.setMinimumWidth(40)
        self.thinning.valueChanged.connect(lambda km: session.update(thinning_km=km))
        self.sensitive = QCheckBox(self.tr("Sensitive species"))
        self.sensitive.clicked.connect(lambda ticked: session.update(sensitive=ticked))
        self.folder = QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.fileChanged.connect(lambda path: session.update(folder=path))
        self.everything = button(
            self.tr("All settings…"),
            self._open_dialog,
            self.tr("Open “Model a species” with these inputs. It cannot leave out single bands of a file."),
        )
        return Collapsible(
            self.tr("More options"),
            column(
                caption(self.tr("Most predictors to keep"), self.most),
                self.most,
                caption(self.tr("Study area"), self.study_area),
                self.study_area,
                caption(self.tr("Thin the records to this distance"), self.thinning),
                self.thinning,
                caption(self.tr("Target group"), self.target_group),
                self.target_group,
                label(self.tr("Records of similar species. They correct for where people looked."), "note"),
                caption(self.tr("Or a bias raster"), self.bias),
                self.bias,
                self.problem,
                label(self.tr("Sampling effort in each cell. The background is drawn in proportion to it."), "note"),
                self.sensitive,
                label(self.tr("Keeps records, maps and coordinates out of the report."), "note"),
                caption(self.tr("Folder for results"), self.folder.lineEdit()),
                self.folder,
                self.everything,
            ),
        )

    def _show(self) -> None:
        session, study = self._session, self._session.study
        choose(self.selection, study.selection)
        choose(self.learner, study.learner)
        self._about_selection.setText(self._methods[self.selection.currentData()])
        self.sensitive.setChecked(study.sensitive)
        self.most.setValue(study.most)
        # Setting the same value again would rewrite what the user is typing.
        if self.thinning.value() != study.thinning_km:
            self.thinning.setValue(study.thinning_km)
        self.most.setEnabled(study.selection in LIMITED)
        if self.folder.filePath() != study.folder:
            self.folder.setFilePath(study.folder)
        self.folder.lineEdit().setPlaceholderText(str(study.base_folder()))
        # The dialog takes whole files only.
        whole = all(isinstance(entry, str) for entry in session.model_parameters().get("PREDICTORS", ()))
        self.everything.setEnabled(session.can_run and not session.checking and whole)
        self.failure.set_findings(session.findings("run"))
        self._show_background(session.findings("background"))
        running = session.work.running in MODELLING
        self._form.setVisible(not running)
        self._live.setVisible(running)
        self._many.setVisible(study.many)
        for part in (self.search, self.kept, self._key):
            part.setVisible(bool(self.search.searches))

    def _show_background(self, findings: list[tuple[str, str]]) -> None:
        """Show the findings on the background. An error opens the options that cause it, and stands among them."""
        errors = [finding for finding in findings if finding[0] == "error"]
        if errors and errors != self.problem.findings:
            self.more.toggle.setChecked(True)
            self.reveal(self.problem)
        self.problem.set_findings(errors)
        self.notice.set_findings(finding for finding in findings if finding not in errors)

    def _restart(self) -> None:
        if self._session.work.running in MODELLING:
            self.search.searches = {}
            self.kept.clear()
            self._show()

    def _trace(self, progress: SearchProgress) -> None:
        self.search.add(progress)
        if progress.is_final:
            self.kept.setText(self.tr("Kept: {}").format(", ".join(progress.kept)))
        self._show()

    def _open_dialog(self) -> None:
        import processing

        name = "modelmanyspecies" if self._session.study.many else "modelspecies"
        processing.execAlgorithmDialog(f"redstart:{name}", self._session.model_parameters())
