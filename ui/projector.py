"""The state of the step for other times and places: the open run, the check of its scenarios, and the work."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from . import parameters, projections
from .batches import Batch
from .runner import Outcome, Runner, wait_for_cancelled
from .runs import Run, title_of
from .session import Session

_UNCHECKED: dict[str, Any] = {
    "findings": [],
    "ready": False,
    "predictors": [],
    "labels": {},
    "layers": [],
    "scenarios": [],
    "area": None,
    "cell_degrees": None,
}


class Projector(QObject):
    """What carries the open run or batch to the study's scenarios.

    While its step is showing, every change to the scenarios is checked in the background.
    """

    changed = pyqtSignal()
    source_changed = pyqtSignal()
    # The id of the run's layer, and the map that is showing.
    projected = pyqtSignal(str, object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.check = session, _UNCHECKED
        self.source: Run | Batch | None = None
        self._active = False
        self._checked: dict[str, Any] | None = None
        self._checker = Runner(self, hidden=True)
        self._delay = QTimer(self, singleShot=True, interval=250, timeout=self._start_check)
        self._checker.changed.connect(self.changed)
        session.changed.connect(self._review)

    def shutdown(self) -> None:
        self.set_source(None)

    @property
    def checking(self) -> bool:
        return self._delay.isActive() or bool(self._checker.running)

    @property
    def can_run(self) -> bool:
        """Whether these scenarios passed their latest check. One under way for a new setting is not waited for."""
        return self.check["ready"] and not self.session.busy

    @property
    def folder(self) -> Path | None:
        """The folder of the open run or batch."""
        return None if self.source is None else Path(self.source.layer.source()).parent

    def findings(self, *subjects: str) -> list[tuple[str, str]]:
        """Return the findings on these subjects, both the session's and those of the scenarios' check."""
        own = [(level, text) for about, level, text in self.check["findings"] if about in subjects]
        return self.session.findings(*subjects) + own

    def set_source(self, source: Run | Batch | None) -> None:
        self.source, self.check, self._checked = source, _UNCHECKED, None
        self._stop_checking()
        wait_for_cancelled()
        self.source_changed.emit()
        self._review()

    def set_active(self, active: bool) -> None:
        """Say whether the step is showing. Files may have changed meanwhile, so a failed check is made again."""
        self._active = active
        if not self.check["ready"]:
            self._checked = None
        self._review()

    def add_scenarios(self, paths: list[str]) -> list[str]:
        """Add files to the scenarios, and return those left out since they are the run's own or its bias raster."""
        entries = [*(self.source.rasters() if self.source else ()), self.session.study.bias]
        named = (entry if isinstance(entry, str) else entry[0] for entry in entries)
        own = {Path(layer.source() if (layer := QgsProject.instance().mapLayer(name)) else name) for name in named}
        wanted = [*self.session.study.scenarios, *(path for path in paths if Path(path) not in own)]
        self.session.update(scenarios=list(dict.fromkeys(wanted)))
        return [path for path in paths if Path(path) in own]

    def parameters(self) -> dict[str, Any]:
        """Return the inputs of `checkscenarios`, which are those of the projection but for its threshold."""
        if self.source is None:
            return {}
        study, known = self.session.study, self.check["predictors"]
        model = {"MODEL": self.source.file("MODEL")} if isinstance(self.source, Run) else {"BATCH": self.folder}
        # Matches that were set for another run's predictors wait until that run is open again.
        matches = [cell for pair in study.matches.items() if pair[0] in known for cell in pair]
        optional = {"SCENARIOS": study.scenarios, "MATCHES": matches, "DISPERSAL": study.dispersal}
        return {
            **{key: str(path) for key, path in model.items()},
            **{key: value for key, value in optional.items() if value},
            "PREDICTORS": self.source.rasters(),
            "CHECK_UNITS": study.check_units,
        }

    def run(self) -> None:
        source, session, given = self.source, self.session, self.parameters()
        if source is None:
            return
        name, detail, run, finish = self.tr("Projection"), title_of(source.layer), source.layer.id(), None
        if isinstance(source, Run):
            algorithm, folder = "projectmodel", session.study.new_folder(name, detail)
            given.update(_threshold_of(source), REPORT=str(folder / "report.html"))
            # Runs of 0.1.0 have no likely range.
            if session.study.dispersal and source.file("RANGE").is_file():
                given["PRESENT_RANGE"] = str(source.file("RANGE"))
        else:
            algorithm, (folder, finish) = "projectmanyspecies", session.folder_to_resume(given, name, detail)
        given.update({output: str(folder / file) for output, file in projections.FILES.items()}, FOLDER=str(folder))

        titles = projections.titles_of(self.check)

        def done(outcome: Outcome) -> None:
            if finish is not None:
                finish()
            self.projected.emit(run, projections.add_projection(folder, run, titles, outcome))

        session.start(algorithm, parameters.with_layers(given), "projection", self.tr("Starting"), done)

    def _review(self) -> None:
        if self._active and self.source is not None and self.parameters() != self._checked:
            if self.parameters().get("SCENARIOS") != (self._checked or {}).get("SCENARIOS"):
                self.check = {**self.check, "ready": False}
            self._checked = self.parameters()
            self._delay.start()
            self._checker.cancel()
        self.changed.emit()

    def _stop_checking(self) -> None:
        self._delay.stop()
        self._checker.cancel()

    def _start_check(self) -> None:
        self._checker.start(
            "checkscenarios",
            parameters.with_layers(self.parameters()),
            self._read_check,
            lambda message: self._take_check(
                {**_UNCHECKED, "predictors": self.check["predictors"], "findings": [["matches", "error", message]]}
            ),
        )

    def _read_check(self, outcome: Outcome) -> None:
        path = Path(outcome.results["DETAILS"])
        check = json.loads(path.read_text(encoding="utf-8"))
        path.unlink()
        self._take_check(check)

    def _take_check(self, check: dict[str, Any]) -> None:
        self.check = check
        self._review()


def _threshold_of(run: Run) -> dict[str, Any]:
    """Return the slider's threshold as parameters. A rule is given by name, so that each fold has its own value."""
    value = run.notes["threshold"]
    if not value:
        return {}
    rule = next((rule for rule, own in run.details["thresholds"].items() if own == value), None)
    return {"RULE": rule} if rule else {"THRESHOLD": value}
