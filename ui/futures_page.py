"""Step 5: the open run in other times and places."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import pyqtSignal

from .projection_view import ProjectionView
from .projections import folders_of
from .projector import Projector
from .scenario_form import ScenarioForm
from .widgets import Page, choices, choose, fill, label


class FuturesPage(Page):
    """The form for a new projection, or one of those that the open run already has."""

    subjects = ("scenarios", "matches", "dispersal", "projection")
    changed = pyqtSignal()

    def __init__(self, projector: Projector) -> None:
        super().__init__()
        self._projector = projector
        # The folder of the projection that is showing, or nothing for the form.
        self._shown = ""
        self.projections = choices()
        self.projections.setAccessibleName(self.tr("Projection"))
        self.projections.activated.connect(lambda: self._switch(self.projections.currentData()))
        self.empty = label(self.tr("After a run, its model can be carried to other climates or places here."), "note")
        self.form, self.view = ScenarioForm(projector), ProjectionView()
        self.lay_out(self.projections, self.empty, self.form, self.view)
        projector.source_changed.connect(self._show_newest)
        projector.session.work.changed.connect(self._reveal_failure)
        self.refresh()

    @property
    def is_new(self) -> bool:
        """Whether the form is showing."""
        return not self._shown

    def open(self, layer: Any) -> None:
        """Show the projection that has this map."""
        self._switch(str(Path(layer.source()).parent))

    def refresh(self) -> None:
        """List the open run's projections. If the one that was showing has gone, show the form."""
        source, folders = self._projector.source, self._folders()
        self._shown = self._shown if self._shown in folders else ""
        fill(self.projections, [*((path, Path(path).name) for path in folders), ("", self.tr("New projection…"))])
        choose(self.projections, self._shown)
        self.projections.setVisible(bool(folders))
        self.empty.setVisible(source is None)
        self.form.setVisible(source is not None and not self._shown)
        self.view.set_folder(Path(self._shown) if self._shown else None)
        self.changed.emit()

    def _folders(self) -> list[str]:
        source = self._projector.source
        return [] if source is None else list(map(str, folders_of(source.layer)))

    def _switch(self, folder: str) -> None:
        self._shown = folder
        self.refresh()
        self.view.show_map()
        self.verticalScrollBar().setValue(0)

    def _show_newest(self) -> None:
        self._shown = next(iter(self._folders()), "")
        self.refresh()

    def _reveal_failure(self) -> None:
        for notice in (self.form.notice, self.form.failure):
            if notice.findings and not self._projector.session.busy:
                self.reveal(notice)
