"""The form that downloads WorldClim's futures for the open run, one scenario after another."""

from __future__ import annotations

from itertools import product
from math import log
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms import defaults
from .lists import TickList
from .parameters import extent_of
from .predictors_page import resolution_box
from .projector import Projector
from .runner import Outcome
from .widgets import arrange, button, caption, card, choose, label

_CELL_DEGREES = {"10m": 1 / 6, "5m": 1 / 12, "2.5m": 1 / 24, "30s": 1 / 120}


class WorldclimFutures(QWidget):
    finished = pyqtSignal()

    def __init__(self, projector: Projector) -> None:
        super().__init__()
        self._projector, self._session = projector, projector.session
        self._cell_degrees = None
        self.models = TickList({name: name for name in defaults.WORLDCLIM_MODELS}, 5)
        self.pathways = TickList(
            {
                "126": self.tr("SSP1-2.6, low emissions"),
                "245": self.tr("SSP2-4.5, medium"),
                "370": self.tr("SSP3-7.0, high"),
                "585": self.tr("SSP5-8.5, very high"),
            }
        )
        self.periods = TickList({period: period.replace("-", "–") for period in defaults.WORLDCLIM_PERIODS})
        self.resolution, self.download = resolution_box(), button("", self._start)
        form = card(
            caption(self.tr("Climate models"), self.models),
            self.models,
            label(self.tr("Tick several, to see how far they agree."), "note"),
            caption(self.tr("Pathways"), self.pathways),
            self.pathways,
            caption(self.tr("Periods"), self.periods),
            self.periods,
            caption(self.tr("Cell size"), self.resolution),
            self.resolution,
            self.download,
            label(self.tr("They suit a model of WorldClim 2.1's present. For non-commercial use."), "note"),
        )
        arrange(self, (form,))
        for ticks in (self.models, self.pathways, self.periods):
            ticks.toggled.connect(self._show)
        projector.changed.connect(self._show)

    def _wanted(self) -> list[tuple[str, str, str]]:
        return list(product(self.models.ticked(), self.pathways.ticked(), self.periods.ticked()))

    def _show(self) -> None:
        check, number = self._projector.check, len(self._wanted())
        self.download.setText(self.tr("Download scenarios ({})").format(number))
        self.download.setEnabled(bool(number and check["area"]) and not self._session.busy)
        if (size := check["cell_degrees"]) and size != self._cell_degrees:
            self._cell_degrees = size
            choose(self.resolution, min(_CELL_DEGREES, key=lambda name: abs(log(_CELL_DEGREES[name] / size))))

    def _start(self) -> None:
        resolution = self.resolution.currentData()
        parent = Path(self._projector.folder or "", f"WorldClim {resolution}")
        shared = {"RESOLUTION": resolution, "EXTENT": extent_of(self._projector.check["area"])}
        calls = [
            {**shared, "CLIMATE_MODEL": model, "SSP": ssp, "PERIOD": period, "FOLDER": str(parent / name)}
            for model, ssp, period in self._wanted()
            for name in [f"{model}_ssp{ssp}_{period}"]
        ]
        self._fetch(calls, 0, [])

    def _fetch(self, calls: list[dict[str, Any]], at: int, warnings: list[str]) -> None:
        """Download a scenario and then the next. Each is added as it comes, so a failure loses none."""
        session = self._session
        if at == len(calls):
            session.remark("scenarios", "warning", *dict.fromkeys(warnings))
            self.finished.emit()
            return

        def done(outcome: Outcome) -> None:
            self._projector.add_scenarios(list(outcome.results["LAYERS"]))
            self._fetch(calls, at + 1, warnings + outcome.warnings)

        def failed(message: str) -> None:
            if defaults.NO_SUCH_SCENARIO in message:
                self._fetch(calls, at + 1, [*warnings, message])
            else:
                session.remark("scenarios", "error", message)

        activity = self.tr("Downloading scenario {} of {}").format(at + 1, len(calls))
        session.start("downloadworldclim", calls[at], "scenarios", activity, done, failed)
