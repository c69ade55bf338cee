"""Which layer of a scenario serves for which predictor."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtWidgets import QComboBox, QWidget

from .lists import Stepper
from .projections import PRESENT
from .projector import Projector
from .widgets import Notice, arrange, caption, choices, choose, column, fill, label, tip


class MatchesBox(QWidget):
    """The scenarios that the files make, and for each predictor a list whose first entry says what was found."""

    def __init__(self, projector: Projector) -> None:
        super().__init__()
        self._projector = projector
        self.boxes: dict[str, QComboBox] = {}
        self.notice, self.found, self.scenario = Notice(), label(role="note"), Stepper()
        self.scenario.box.setAccessibleName(self.tr("Scenario"))
        self.scenario.stepped.connect(self._show)
        self._form = column()
        arrange(
            self,
            (label(self.tr("How the layers match"), "heading"), self.notice, self.found, self.scenario, self._form),
        )
        projector.changed.connect(self._show)

    def _show(self) -> None:
        check, study = self._projector.check, self._projector.session.study
        scenarios = check["scenarios"]
        self.notice.set_findings(self._projector.findings("matches"))
        self.setVisible(bool(self.notice.findings or (study.scenarios and check["predictors"])))
        found = self.tr("Scenarios found: {:,}. If a match is wrong, choose another layer. That holds for all of them.")
        self.found.setText(found.format(len(scenarios)))
        fill(self.scenario.box, enumerate(scenario["title"] for scenario in scenarios))
        self.found.setVisible(bool(scenarios))
        self.scenario.setVisible(bool(scenarios))
        self._form.setVisible(bool(study.scenarios))
        if list(self.boxes) != check["predictors"]:
            self._build(check["predictors"])
        matches = scenarios[self.scenario.box.currentIndex()]["matches"] if scenarios else {}
        for name, box in self.boxes.items():
            chosen, match = study.matches.get(name, ""), matches.get(name)
            first = self.tr("Automatic")
            if match and not chosen:
                first = self.tr("Automatic: {}").format(self.tr("as today") if match["reused"] else match["layer"])
            # A choice that no layer fits must stay in sight, so that it can be undone.
            names = list(dict.fromkeys([*check["layers"], *[chosen] * (chosen not in ("", PRESENT))]))
            fill(box, [("", first), (PRESENT, self.tr("Keep as in the present")), *zip(names, names)])
            choose(box, chosen)
            box.setToolTip(tip(match["origin"]) if match else "")

    def _build(self, names: list[str]) -> None:
        layout = self._form.layout()
        while layout.count():
            old = layout.takeAt(0).widget()
            old.hide()
            old.deleteLater()
        self.boxes, before = {name: choices() for name in names}, self.scenario.onward
        for name, box in self.boxes.items():
            layout.addWidget(caption(self._projector.check["labels"].get(name, name), box))
            layout.addWidget(box)
            box.activated.connect(partial(self._choose, name))
            QWidget.setTabOrder(before, box)
            before = box

    def _choose(self, name: str, *_: object) -> None:
        session = self._projector.session
        matches = {**session.study.matches, name: self.boxes[name].currentData()}
        session.update(matches={predictor: layer for predictor, layer in matches.items() if layer})
