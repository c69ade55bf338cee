"""The panel's state, apart from its widgets: the study, its latest check, and the work under way."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from . import batches, parameters, runs
from .runner import Outcome, Runner, wait_for_cancelled
from .study import FIELDS, Study, load, save

MODELLING = ("modelspecies", "modelmanyspecies")
# Enough background to show correlations, and quick to draw.
_CHECK_POINTS = 2000
_SINGLE_LAYERS = ("records", "study_area", "target_group", "bias")
_UNCHECKED: dict[str, Any] = {
    "findings": [],
    "ready": False,
    "species": [],
    "species_records": [],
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
        self._raw_check = _UNCHECKED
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

    @property
    def batch_species(self) -> list[str]:
        skipped = set(self.study.skipped)
        return [name for name in self.check["species"] if name not in skipped]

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
        self,
        name: str,
        given: dict[str, Any],
        about: str,
        activity: str,
        done: Callable[[Outcome], None],
        failed: Callable[[str], None] | None = None,
    ) -> None:
        """Run an algorithm. Unless `failed` takes it, its error shows beside the field that `about` names."""
        self.activity, self._remarks = activity, []
        self.work.start(name, given, done, failed or (lambda message: self.remark(about, "error", message)))

    def folder_to_resume(self, given: dict[str, Any], name: str, detail: str) -> tuple[Path, Callable[[], None]]:
        """Return the folder for a batch, and a function to call when it has finished.

        A batch that was stopped goes on in its old folder, if it is run again with the same parameters.
        """
        key = hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()[:16]
        earlier = self.study.unfinished.get(key, "")
        folder = Path(earlier) if earlier and Path(earlier).is_dir() else self.study.new_folder(name, detail)

        def others() -> dict[str, str]:
            return {other: path for other, path in self.study.unfinished.items() if Path(path) != folder}

        self.update(unfinished={**others(), key: str(folder)})
        return folder, lambda: self.update(unfinished=others())

    def cancel(self) -> None:
        self.run_is_waiting = False
        self.work.cancel()
        self.changed.emit()

    def model_parameters(self) -> dict[str, Any]:
        if self.study.many:
            return parameters.for_batch(self.study, self.check["predictors"], self.batch_species)
        return parameters.for_model(self.study, self.check["predictors"])

    def run(self) -> None:
        """Model the species, as soon as any check under way has passed."""
        self.run_is_waiting, self.activity = self.checking, self.tr("Checking the inputs")
        if self.checking or not self.check["ready"]:
            self.changed.emit()
            return
        given = self.model_parameters()
        notes = runs.notes_on(given, parameters.bands_used(self.study, self.check["predictors"]))
        (self._run_many if self.study.many else self._run_one)(given, notes)

    def _run_one(self, given: dict[str, Any], notes: dict[str, Any]) -> None:
        names = self.check["species"]
        folder = self.study.new_folder(self.tr("Run"), names[0] if len(names) == 1 else self.study.species.strip("*"))
        outputs = {output: str(folder / file) for output, file in runs.FILES.items()}

        def done(_: Outcome) -> None:
            self.modelled.emit(runs.add_run(folder, notes))

        self.start("modelspecies", {**parameters.with_layers(given), **outputs}, "run", self.tr("Starting"), done)

    def _run_many(self, given: dict[str, Any], notes: dict[str, Any]) -> None:
        detail = self.tr("{} species").format(len(self.batch_species))
        folder, finish = self.folder_to_resume(given, self.tr("Run"), detail)
        outputs = {"OUTPUT": str(folder), **{key: str(folder / batches.FILES[key]) for key in ("RICHNESS", "SUMMARY")}}

        def done(outcome: Outcome) -> None:
            finish()
            self.modelled.emit(batches.add_batch(folder, {**notes, "warnings": outcome.warnings}))

        given = {**parameters.with_layers(given), **outputs}
        self.start("modelmanyspecies", given, "run", self.tr("Starting"), done)

    def _change(self, changes: dict[str, Any]) -> None:
        old = start = self.study
        if changes.get("records", old.records) != old.records:
            # The example's island has nothing to do with anyone's own records.
            afresh: dict[str, Any] = dict.fromkeys(("species", "records_file", *FIELDS), "")
            start = Study(folder=old.folder) if old.example else replace(old, many=False, skipped=[], **afresh)
            self.check = {**self.check, "findings": [], "species": [], "columns": [], "fields": {}, "area": None}
        self.study, self._remarks = replace(start, **changes), []
        if self.study.rasters != old.rasters:
            self._names_are_current = False
            self.check = {**self.check, "findings": [], "predictors": [], "correlation": None}
        self._review()

    def _judge_batch(self) -> None:
        """Adapt the check to a batch. It pooled the species, and did not know which are ticked."""
        if self.checking:
            return
        self.check = check = self._raw_check
        if not self.study.many:
            return
        together = self.tr("With all the species pooled: {}")
        findings = [
            [about, level, together.format(text) if about == "records" and level != "error" else text]
            for about, level, text in check["findings"]
            if (about, level) != ("background", "note")
        ]
        if check["ready"]:
            findings.append(["records", "note", self.tr("In the run, each species' records are counted on their own.")])
        lacking = bool(check["species"]) and not self.batch_species
        findings += [["species", "error", self.tr("Tick at least one species.")]] * lacking
        self.check = {**check, "findings": findings, "ready": check["ready"] and not lacking}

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
        self._judge_batch()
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
        self.check, self._raw_check, self._names_are_current = check, check, True
        if self.study.many and len(check["species"]) < 2 and "species" in check["fields"]:
            self.study = replace(self.study, many=False)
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
        self._checked, self._raw_check, self._names_are_current = {}, _UNCHECKED, False
        self._review()
        self.loaded.emit()
