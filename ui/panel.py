"""The dock: five steps above, and below them the way forward or the work under way."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QEvent, QSize, QTimer
from qgis.PyQt.QtWidgets import QLabel, QProgressBar, QStackedWidget, QWidget

from ..processing_provider.styles import zoom_to
from .futures_page import FuturesPage
from .look import style_sheet
from .model_page import ModelPage
from .predictors_page import PredictorsPage
from .projections import is_showing_projection
from .projector import Projector
from .records_page import RecordsPage
from .results_page import ResultsPage
from .runs import bring_forward
from .session import MODELLING, Session
from .steps import Steps
from .widgets import Notice, arrange, button, column, label, row

RECORDS, PREDICTORS, MODEL, RESULTS, FUTURES = range(5)


class Panel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__("Redstart", iface.mainWindow())
        self.setObjectName("RedstartPanel")
        self._canvas = iface.mapCanvas()
        self.session = session = Session(self)
        self.records, self.predictors = RecordsPage(session, self._canvas), PredictorsPage(session, self._canvas)
        self.model, self.results = ModelPage(session), ResultsPage(self._canvas)
        self.projector = Projector(session)
        self.futures = FuturesPage(self.projector)
        self.pages = [self.records, self.predictors, self.model, self.results, self.futures]
        self._to_zoom = ""
        self._build()
        # QGIS sets the CRS and the view of an empty project a moment after its first layer is added.
        self._zoom = QTimer(self, singleShot=True, interval=150, timeout=self._zoom_now)
        self._relist = QTimer(self, singleShot=True, interval=0, timeout=self._list_runs)
        self.projector.changed.connect(self._show)
        self.projector.projected.connect(self._present_projection)
        self.futures.changed.connect(self._show)
        self.results.opened.connect(self._carry_onward)
        self.results.laid_out.connect(lambda layout: iface.openLayoutDesigner(layout))
        self.results.batch.shown.connect(self._look_at)
        session.loaded.connect(self._resume)
        session.added.connect(self._look_at)
        session.modelled.connect(self._present)
        session.work.changed.connect(self._start_progress)
        session.work.progressed.connect(lambda percent: self.progress.setValue(int(percent)))
        session.work.status_changed.connect(self.status.setText)
        self.opened.connect(self.setFocus)
        self.closed.connect(self.results.explainer.release)
        QgsProject.instance().layersWillBeRemoved["QStringList"].connect(self._forget)
        self._listening = True
        self._resume()
        session.changed.emit()

    def shutdown(self) -> None:
        """Cancel the tasks, and let go of the project and the canvas."""
        if self._listening:
            self._listening = False
            QgsProject.instance().layersWillBeRemoved["QStringList"].disconnect(self._forget)
            self._zoom.stop()
            self._relist.stop()
            self.results.threshold.set_run(None)
            self.results.explainer.shutdown()
            self.projector.shutdown()
            self.session.shutdown()

    def _build(self) -> None:
        titles = self.tr("Records"), self.tr("Predictors"), self.tr("Model"), self.tr("Results"), self.tr("Futures")
        self.steps, self._stack = Steps(titles), QStackedWidget()
        for page in self.pages:
            self._stack.addWidget(page)
        self.steps.currentChanged.connect(self._enter)
        self.elsewhere, self.status = Notice(), label(role="note")
        self.forward = button("", self._advance, primary=True)
        self.onward = button(self.tr("Next: other times and places"), lambda: self.steps.setCurrentIndex(FUTURES))
        self.progress = QProgressBar(textVisible=False, accessibleName=self.tr("Progress"))
        self.cancel = button(self.tr("Cancel"), self.session.cancel)
        self._working = column(self.status, row(self.progress, self.cancel))
        footer = column(self.elsewhere, self._working, self.forward, self.onward)
        footer.layout().setContentsMargins(10, 8, 10, 10)
        body = _Body()
        arrange(body, (self.steps, self._stack, footer)).layout().setSpacing(0)
        self.setWidget(body)
        self.setFocusProxy(self.steps)

    def _first_problem(self) -> tuple[int, str] | None:
        """Return the first step that stands in the way of a run, and why."""
        session = self.session
        for step, page in enumerate(self.pages):
            errors = [
                text for about, level, text in session.check["findings"] if about in page.subjects and level == "error"
            ]
            if errors:
                return step, errors[0]
        if not session.study.records:
            return RECORDS, ""
        return None if session.study.rasters else (PREDICTORS, "")

    def _next(self) -> tuple[str, int | None]:
        """Return the main button's text, and the step that it leads to unless it runs the model or opens the report."""
        step, obstacle = self.steps.currentIndex(), self._first_problem()
        if step >= RESULTS and self.projector.source is not None:
            return self.tr("Open the report") if self._has_report() else self.tr("Map the scenarios"), None
        if obstacle and obstacle[0] < step and (obstacle[1] or step >= MODEL):
            back = self.tr("Back to the records"), self.tr("Back to the predictors"), self.tr("Back to the model")
            return back[obstacle[0]], obstacle[0]
        if step == MODEL:
            many = self.tr("Run for {:,} species").format(len(self.session.batch_species))
            return many if self.session.study.many else self.tr("Run"), None
        if step >= RESULTS:
            return self.tr("Back to the model"), MODEL
        return (self.tr("Next: predictors"), PREDICTORS) if step == RECORDS else (self.tr("Next: model"), MODEL)

    def _advance(self) -> None:
        step = self._next()[1]
        if step is not None:
            self.steps.setCurrentIndex(step)
        elif self.steps.currentIndex() == MODEL:
            self.session.run()
        elif self.steps.currentIndex() == RESULTS:
            self.results.open_report() if self.results.run else self.results.batch.open_index()
        elif self._has_report():
            self.futures.view.open_report()
        else:
            self.projector.run()

    def _has_report(self) -> bool:
        """Return whether the current step shows results, whose report the main button opens."""
        shown = {RESULTS: self.projector.source, FUTURES: self.futures.view.projection}
        return shown.get(self.steps.currentIndex()) is not None

    def _enter(self, step: int) -> None:
        """Show a step, and on the map what it speaks of."""
        self.projector.set_active(step == FUTURES)
        source = self.projector.source
        if step == FUTURES:
            self.futures.view.show_map()
        elif step == RESULTS and source is not None and is_showing_projection():
            bring_forward(source.layer)
        self._show()

    def _carry_onward(self) -> None:
        self.projector.set_source(self.results.run or self.results.batch.batch)

    def _show(self) -> None:
        session, step, obstacle = self.session, self.steps.currentIndex(), self._first_problem()
        self._stack.setCurrentIndex(step)
        for at, page in enumerate(self.pages):
            self.steps.mark(at, {level for level, _ in self.projector.findings(*page.subjects)})
        text, leads_to = self._next()
        reasons = []
        if obstacle and leads_to == obstacle[0] < step:
            missing = self.tr("Choose records first.") if leads_to == RECORDS else self.tr("Add predictors first.")
            reasons = [("error", obstacle[1]) if obstacle[1] else ("note", missing)]
        checking = self.projector.checking if step == FUTURES else session.checking
        self.elsewhere.set_findings(
            reasons or ([("note", self.tr("Checking…"))] if checking and not session.busy else [])
        )
        lacking = {RECORDS: not session.study.records, PREDICTORS: not session.study.rasters}.get(step, False)
        self.forward.setText(text)
        if leads_to is None and not self._has_report():
            self.forward.setEnabled(
                session.can_run if step == MODEL else self.projector.can_run and self.futures.is_new
            )
        else:
            self.forward.setEnabled(not lacking or bool(reasons))
        self.onward.setVisible(step == RESULTS and self._has_report())
        self._swap_footer(session.busy and not self._has_report())
        if session.run_is_waiting:
            self.status.setText(session.activity)

    def _swap_footer(self, working: bool) -> None:
        """Show either the progress or the main button. The keyboard's focus stays on whichever button is showing."""
        focused = self.focusWidget()
        self._working.setVisible(self.session.busy)
        self.forward.setVisible(not working)
        if focused in (self.cancel, self.forward) and not focused.isVisibleTo(self):
            (self.cancel if working else self.forward).setFocus()

    def _start_progress(self) -> None:
        self.progress.setValue(0)
        self.status.setText(self.session.activity)
        if self.session.work.running in MODELLING:
            self.steps.setCurrentIndex(MODEL)

    def _present(self, layer: Any) -> None:
        self.results.open(layer)
        self.steps.setCurrentIndex(RESULTS)
        self._look_at(layer)

    def _present_projection(self, source: str, layer: Any) -> None:
        if run := QgsProject.instance().mapLayer(source):
            self.results.open(run)
            self.futures.open(layer)
            self.steps.setCurrentIndex(FUTURES)
        self._look_at(layer)

    def _look_at(self, layer: Any) -> None:
        self._to_zoom = layer.id()
        self._zoom.start()

    def _zoom_now(self) -> None:
        if layer := QgsProject.instance().mapLayer(self._to_zoom):
            zoom_to(self._canvas, layer)

    def _forget(self, identifiers: list[str]) -> None:
        self.results.forget(identifiers)
        self._relist.start()

    def _list_runs(self) -> None:
        self.results.refresh()
        self.futures.refresh()
        self._show()

    def _resume(self) -> None:
        self._list_runs()
        self.steps.setCurrentIndex(RESULTS if self.projector.source else RECORDS)


class _Body(QWidget):
    """The panel's contents and their style sheet, which is made anew when the theme's text colour changes."""

    def __init__(self) -> None:
        super().__init__()
        self._later = QTimer(self, singleShot=True, interval=0, timeout=self._restyle)

    def sizeHint(self) -> QSize:
        return QSize(24 * self.fontMetrics().height(), 600)

    def showEvent(self, event: Any) -> None:
        self._restyle()

    def changeEvent(self, event: Any) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._later.start()

    def _restyle(self) -> None:
        # Under a style sheet, only a new widget is sure to have the colours of a new theme.
        probe = QLabel(self)
        probe.ensurePolished()
        sheet = style_sheet(probe)
        probe.setParent(None)
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)
