"""The panel's state, apart from its widgets: the study, its latest check, and the work under way."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from . import parameters, runs
from .runner import Outcome, Runner, wait_for_cancelled
from .study import FIELDS, Study, load, save

# Enough background to show correlations, and quick to draw.
_CHECK_POINTS = 2000
_SINGLE_LAYERS = ("records", "study_area", "target_group", "bias")
_UNCHECKED: dict[str, Any] = {
    "findings": [],
    "ready": False,
    "species": [],
    "columns": [],
    "fields": {},
    "area": None,
    "predictors": [],
    "correlation": None,
}


class Session(QObject):
    """The study, its latest check and the work under way.

    Every change to the inputs is checked in the background. `changed` tells the pages to show the state.
    """

    changed = pyqtSignal()
    loaded = pyqtSignal()
    added = pyqtSignal(object)
    modelled = pyqtSignal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.study, self.check = Study(), _UNCHECKED
        self.work, self._checker = Runner(self), Runner(self, hidden=True)
        self.activity = ""
        self.run_is_waiting = False
        # What the last piece of work had to say: about, level and message, as in a check's findings.
        self._remarks: list[list[str]] = []
        self._checked: dict[str, Any] | None = {}
        self._names_are_current = False
        self._watched: list[Any] = []
        self._delay = QTimer(self, singleShot=True, interval=250, timeout=self._start_check)
        self.work.changed.connect(self.changed)
        self._checker.changed.connect(self.changed)
        project = QgsProject.instance()
        self._links = [
            (project.readProject, self._load),
            (project.cleared, self._load),
            (project.writeProject, self._save),
            (project.layersWillBeRemoved["QStringList"], self._forget),
        ]
        for signal, slot in self._links:
            signal.connect(slot)
        self._load()

    def shutdown(self) -> None:
        self._stop()
        wait_for_cancelled()
        self._watch([])
        while self._links:
            signal, slot = self._links.pop()
            signal.disconnect(slot)

    @property
    def checking(self) -> bool:
        return self._delay.isActive() or bool(self._checker.running)

    @property
    def busy(self) -> bool:
        return self.run_is_waiting or bool(self.work.running)

    @property
    def can_run(self) -> bool:
        given = bool(self.study.records and self.study.rasters)
        return given and not self.busy and (self.checking or self.check["ready"])

    def findings(self, *subjects: str) -> list[tuple[str, str]]:
        """Return the level and message of each finding on these subjects."""
        return [(level, text) for about, level, text in self._remarks + self.check["findings"] if about in subjects]

    def remark(self, about: str, level: str, *messages: str) -> None:
        self._remarks = [[about, level, message] for message in messages]
        self.changed.emit()

    def update(self, **changes: Any) -> None:
        if replace(self.study, **changes) != self.study:
            self._change(changes)
            save(self.study)

    def add_rasters(self, entries: list[str]) -> None:
        """Add rasters to the study. A file counts once, whether it comes by its path or as a layer."""
        project = QgsProject.instance()
        known: dict[Path, str] = {}
        for entry in entries if self.study.example else [*self.study.rasters, *entries]:
            layer = project.mapLayer(entry)
            known.setdefault(Path(layer.source() if layer else entry), entry)
        if entries:
            self.update(rasters=list(known.values()), example=False)

    def start(
        self, name: str, given: dict[str, Any], about: str, activity: str, done: Callable[[Outcome], None]
    ) -> None:
        """Run an algorithm. Its error shows beside the field that `about` names."""
        self.activity, self._remarks = activity, []
        self.work.start(name, given, done, lambda message: self.remark(about, "error", message))

    def cancel(self) -> None:
        self.run_is_waiting = False
        self.work.cancel()
        self.changed.emit()

    def model_parameters(self) -> dict[str, Any]:
        return parameters.for_model(self.study, self.check["predictors"])

    def run(self) -> None:
        """Model the species, as soon as any check under way has passed."""
        self.run_is_waiting, self.activity = self.checking, self.tr("Checking the inputs")
        if self.checking or not self.check["ready"]:
            self.changed.emit()
            return
        given, names = self.model_parameters(), self.check["species"]
        folder = self.study.new_folder(self.tr("Run"), names[0] if len(names) == 1 else self.study.species.strip("*"))
        outputs = {output: str(folder / file) for output, file in runs.FILES.items()}
        notes = runs.notes_on(given, parameters.bands_used(self.study, self.check["predictors"]))

        def done(_: Outcome) -> None:
            self.modelled.emit(runs.add_run(folder, notes))

        self.start("modelspecies", {**parameters.with_layers(given), **outputs}, "run", self.tr("Starting"), done)

    def _change(self, changes: dict[str, Any]) -> None:
        old = start = self.study
        if changes.get("records", old.records) != old.records:
            # The example's island has nothing to do with anyone's own records.
            afresh: dict[str, Any] = dict.fromkeys(("species", "records_file", *FIELDS), "")
            start = Study(folder=old.folder) if old.example else replace(old, **afresh)
            self.check = {**self.check, "findings": [], "species": [], "columns": [], "fields": {}, "area": None}
        self.study, self._remarks = replace(start, **changes), []
        if self.study.rasters != old.rasters:
            self._names_are_current = False
            self.check = {**self.check, "findings": [], "predictors": [], "correlation": None}
        self._review()

    def _check_parameters(self) -> dict[str, Any]:
        if not self.study.records and not self.study.rasters:
            return {}
        return parameters.for_check(self.study, self.check["predictors"] if self._names_are_current else [])

    def _review(self) -> None:
        self._watch(self.study.layers)
        if self._check_parameters() != self._checked:
            self._checked = None
            self._delay.start()
            self._checker.cancel()
        self.changed.emit()

    def _start_check(self) -> None:
        self._checked = self._check_parameters()
        if not self._checked:
            self._take_check(_UNCHECKED)
            return
        self._checker.start(
            "checkinputs", {**self._checked, "COUNT": _CHECK_POINTS}, self._read_check, self._check_failed
        )

    def _read_check(self, outcome: Outcome) -> None:
        path = Path(outcome.results["DETAILS"])
        check = json.loads(path.read_text(encoding="utf-8"))
        path.unlink()
        self._take_check(check)

    def _check_failed(self, message: str) -> None:
        records = QgsProject.instance().mapLayer(self.study.records)
        about = "predictors" if self.study.rasters and (records is None or records.isValid()) else "records"
        self._take_check(
            {**_UNCHECKED, "predictors": self.check["predictors"], "findings": [[about, "error", message]]}
        )

    def _take_check(self, check: dict[str, Any]) -> None:
        """Adopt the result of a check.

        The user's marks go by name, so they may call for a second check once the names are known.
        """
        self.check, self._names_are_current = check, True
        if self.study.species and len(check["species"]) == 1 and self.study.species != check["species"][0]:
            self.study = replace(self.study, species="")
        self._review()
        if self.run_is_waiting:
            self.run()

    def _layer_changed(self, *_: object) -> None:
        self._checked, self._names_are_current = None, False
        self._review()

    def _watch(self, identifiers: list[str]) -> None:
        for signal in self._watched:
            with suppress(TypeError, RuntimeError):
                signal.disconnect(self._layer_changed)
        self._watched = []
        for layer in filter(None, map(QgsProject.instance().mapLayer, identifiers)):
            self._watched += [layer.nameChanged, layer.crsChanged, layer.dataSourceChanged]
            if isinstance(layer, QgsVectorLayer):
                self._watched += [layer.subsetStringChanged, layer.editingStopped]
        for signal in self._watched:
            signal.connect(self._layer_changed)

    def _forget(self, identifiers: list[str]) -> None:
        """Drop the layers that are leaving the project.

        Nothing is saved here: a project that is closing would pass the entry on to the next.
        """
        if self.work.uses(identifiers):
            self.cancel()
        gone: dict[str, Any] = {key: "" for key in _SINGLE_LAYERS if getattr(self.study, key) in identifiers}
        if not set(identifiers).isdisjoint(self.study.rasters):
            gone["rasters"] = [entry for entry in self.study.rasters if entry not in identifiers]
        if gone:
            self._change(gone)
        wait_for_cancelled()

    def _stop(self) -> None:
        self._delay.stop()
        self._checker.cancel()
        self.cancel()

    def _save(self, *_: object) -> None:
        save(self.study)

    def _load(self, *_: object) -> None:
        self._stop()
        study, project = load(), QgsProject.instance()
        gone: dict[str, Any] = {key: "" for key in _SINGLE_LAYERS if not project.mapLayer(getattr(study, key))}
        gone["rasters"] = [entry for entry in study.rasters if project.mapLayer(entry) or Path(entry).is_absolute()]
        self.study, self.check, self._remarks = replace(study, **gone), _UNCHECKED, []
        self._checked, self._names_are_current = {}, False
        self._review()
        self.loaded.emit()
