"""The slider that greys out the map under a threshold."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QSlider, QWidget

from ..algorithms.defaults import THRESHOLD_RULE
from ..processing_provider.styles import suitability_style
from .runs import Run
from .widgets import arrange, choices, choose, label

_STEPS = 100


class Threshold(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._run: Run | None = None
        self.value = 0.0
        self.rule = choices(
            {
                "none": self.tr("No threshold"),
                THRESHOLD_RULE: self.tr("Best balance (as in the report)"),
                "max_sensitivity_specificity": self.tr("Highest held-out TSS"),
                "tenth_percentile": self.tr("Keep 90% of the records"),
                "minimum_presence": self.tr("Keep every record"),
                "own": self.tr("Set with the slider"),
            }.items()
        )
        self.rule.setAccessibleName(self.tr("Threshold rule"))
        self.slider = QSlider(Qt.Orientation.Horizontal, maximum=_STEPS, accessibleName=self.tr("Threshold"))
        self.effect = label(role="note")
        # The map follows a drag in steps, rather than starting afresh at every pixel.
        self._redraw = QTimer(self, singleShot=True, interval=80, timeout=self._restyle)
        self.rule.activated.connect(self._follow_rule)
        self.slider.valueChanged.connect(self._follow_slider)
        arrange(self, (label(self.tr("Suitable or not"), "heading"), self.rule, self.slider, self.effect))

    def set_run(self, run: Run | None) -> None:
        self._redraw.stop()
        self._run = run
        if run is not None:
            self._show(run, run.notes["threshold"])

    def _follow_rule(self) -> None:
        if self._run is not None and self.rule.currentData() != "own":
            thresholds = self._run.details["thresholds"]
            rule = self.rule.currentData()
            # A run of format 1 has only held-out thresholds, and its report uses the highest TSS.
            held_out = rule == THRESHOLD_RULE and rule not in thresholds
            self._set(self._run, thresholds.get("max_sensitivity_specificity" if held_out else rule, 0))

    def _follow_slider(self, step: int) -> None:
        if self._run is not None:
            self._set(self._run, self._run.details["top"] * step / _STEPS)

    def _set(self, run: Run, value: float) -> None:
        self._show(run, value)
        if not self._redraw.isActive():
            self._redraw.start()

    def _show(self, run: Run, value: float) -> None:
        self.value, rules = value, {"none": 0, **run.details["thresholds"]}
        self.slider.blockSignals(True)
        self.slider.setValue(round(_STEPS * value / run.details["top"]))
        self.slider.blockSignals(False)
        if rules.get(self.rule.currentData()) != value:
            offered = (key for key in rules if rules[key] == value and self.rule.findData(key) >= 0)
            choose(self.rule, next(offered, "own"))
        if not value:
            self.effect.setText(self.tr("Move the slider to grey out the less suitable places."))
            return
        nearest = min(run.details["tradeoff"], key=lambda point: abs(point["threshold"] - value))
        text = self.tr(
            "Places under {value:.2g} are grey. That keeps about {sensitivity:.0%} of the held-out records, and rules "
            "out {specificity:.0%} of the places they were compared with."
        )
        self.effect.setText(text.format(value=value, **nearest))

    def _restyle(self) -> None:
        if self._run is not None:
            suitability_style(self._run.details["top"], self.value)(self._run.layer)
            self._run.layer.triggerRepaint()
            self._run.remember(threshold=self.value)
