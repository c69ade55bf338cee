"""The slider that greys out the map under a threshold, and tells the area that is left."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QSlider, QWidget

from ..algorithms.defaults import HELD_OUT_RULES, THRESHOLD_RULE, THRESHOLD_STEPS
from ..algorithms.text import km2
from ..processing_provider.choice_labels import choice_labels
from ..processing_provider.styles import suitability_style
from .range_saver import RangeSaver
from .runner import Outcome, Runner
from .runs import Run
from .widgets import arrange, choices, choose, label


class Threshold(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._run: Run | None = None
        self.value = 0.0
        rules = choice_labels("RULE", (THRESHOLD_RULE, *HELD_OUT_RULES))
        self.rule = choices({"none": self.tr("No threshold"), **rules, "own": self.tr("Set with the slider")}.items())
        self.rule.setAccessibleName(self.tr("Threshold rule"))
        self.slider = QSlider(Qt.Orientation.Horizontal, maximum=THRESHOLD_STEPS, accessibleName=self.tr("Threshold"))
        self.area, self.effect, self.saver = label(), label(role="note"), RangeSaver()
        # The suitable km² at each threshold that has been measured, and the km² with no analogue.
        self._suitable: dict[float, float] = {}
        self._no_analogue: float | None = None
        self._measurer = Runner(self, hidden=True)
        # The map follows a drag in steps, rather than starting afresh at every pixel.
        self._redraw = QTimer(self, singleShot=True, interval=80, timeout=self._restyle)
        self._at_rest = QTimer(self, singleShot=True, interval=300, timeout=self._measure)
        self.rule.activated.connect(self._follow_rule)
        self.slider.valueChanged.connect(self._follow_slider)
        heading = label(self.tr("Suitable or not"), "heading")
        arrange(self, (heading, self.rule, self.slider, self.area, self.effect, self.saver))

    def set_run(self, run: Run | None) -> None:
        self._redraw.stop()
        self._at_rest.stop()
        self._measurer.cancel()
        self._run = run
        self.saver.set_run(run)
        if run is not None:
            areas = run.details.get("areas", {})
            self._suitable = dict(zip(areas.get("thresholds", ()), areas.get("suitable_km2", ())))
            self._no_analogue = areas.get("no_analogue_km2")
            self._show(run, run.notes["threshold"])

    def _follow_rule(self) -> None:
        if self._run is not None and (rule := self.rule.currentData()) != "own":
            self._set(self._run, _rules_of(self._run).get(rule, 0))

    def _follow_slider(self, step: int) -> None:
        if self._run is not None:
            self._set(self._run, self._run.details["top"] * step / THRESHOLD_STEPS)

    def _set(self, run: Run, value: float) -> None:
        self._show(run, value)
        if not self._redraw.isActive():
            self._redraw.start()

    def _show(self, run: Run, value: float) -> None:
        self.value, rules = value, _rules_of(run)
        self.saver.threshold = value or rules[THRESHOLD_RULE]
        self.slider.blockSignals(True)
        self.slider.setValue(round(THRESHOLD_STEPS * value / run.details["top"]))
        self.slider.blockSignals(False)
        if rules.get(self.rule.currentData()) != value:
            offered = (key for key in rules if rules[key] == value and self.rule.findData(key) >= 0)
            choose(self.rule, next(offered, "own"))
        self._show_area()
        if not value:
            self.effect.setText(self.tr("Move the slider to grey out the less suitable places, and to see the area."))
            return
        nearest = min(run.details["tradeoff"], key=lambda point: abs(point["threshold"] - value))
        text = self.tr(
            "Places under {value:.2g} are grey. That keeps about {sensitivity:.0%} of the held-out records, and rules "
            "out {specificity:.0%} of the places they were compared with."
        )
        self.effect.setText(text.format(value=value, **nearest))

    def _show_area(self) -> None:
        self._measurer.cancel()
        self.area.setVisible(bool(self.value))
        if self.value in self._suitable:
            text = self.tr("{} are suitable.").format(km2(self._suitable[self.value]))
            if self._no_analogue:
                text += " " + self.tr("Apart from those, {} have no analogue.").format(km2(self._no_analogue))
            self.area.setText(text)
        else:
            self.area.setText(self.tr("Measuring the area…"))
            self._at_rest.start()

    def _measure(self) -> None:
        """Measure the area on the map itself, since a run from 0.1.0 holds no table of areas."""
        value = self.value
        if self._run is None or not value or value in self._suitable:
            return

        def done(outcome: Outcome) -> None:
            self._suitable[value], self._no_analogue = outcome.results["AREA"], outcome.results["NO_ANALOGUE_AREA"]
            self._show_area()

        given = {"SUITABILITY": str(self._run.file("SUITABILITY")), "THRESHOLD": value, "BINARY": "TEMPORARY_OUTPUT"}
        self._measurer.start("binarymap", given, done, self.area.setText)

    def _restyle(self) -> None:
        if self._run is not None:
            suitability_style(self._run.details["top"], self.value)(self._run.layer)
            self._run.layer.triggerRepaint()
            self._run.remember(threshold=self.value)


def _rules_of(run: Run) -> dict[str, float]:
    """Return the threshold of each rule."""
    thresholds = run.details["thresholds"]
    # A run of format 1 has only held-out thresholds, and its report uses the highest TSS.
    return {"none": 0, THRESHOLD_RULE: thresholds.get("max_sensitivity_specificity", 0), **thresholds}
