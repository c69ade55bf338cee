"""The threshold from which a cell counts as suitable, for a model or for maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .. import defaults
from ..errors import InputError
from ..evaluation.thresholds import rule_for, threshold_of
from ..learners.model import Model
from ..mapping.change import ThresholdedMap
from ..mapping.map_tag import MapTag, read_tag, thresholds_for
from ..rasters.sources import RasterSource
from ..runtime.monitor import note, warn
from ..verdict import Verdict, announce


@dataclass(frozen=True)
class ThresholdChoice:
    """A rule for the threshold, or a `value`, which replaces the rule."""

    rule: str = "auto"
    value: float | None = None

    def for_model(self, model: Model) -> tuple[float, list[float], str]:
        """Return the threshold of a model, those of its fold models, and a description of the first."""
        if self.value is not None:
            return self.value, [self.value] * len(model.fold_models), self._describe(self.value, "")
        rule = rule_for(model.thresholds, self.rule)
        value = threshold_of(model, rule)
        return value, [thresholds[rule] for thresholds in model.fold_thresholds], self._describe(value, rule)

    def for_maps(self, maps: Sequence[RasterSource], model: Model | None = None) -> tuple[list[ThresholdedMap], str]:
        """Return each map with its threshold on its own scale, and a description of the first threshold."""
        tags = [(source.label, read_tag(source)) for source in maps]
        origin, by_rule = next((tag for _, tag in tags if tag), None), self.value is None
        if model is not None and by_rule:
            origin = MapTag.of(model)
        rule = rule_for(origin.thresholds if origin else (), self.rule) if by_rule else ""
        if self.value is not None:
            value = self.value
        elif model is not None:
            value = threshold_of(model, rule)
        elif origin and rule in origin.thresholds and all(tag for _, tag in tags):
            value = origin.thresholds[rule]
        else:
            raise InputError("There is no threshold. Give the model that made the map, or a value.")
        others = [matched[rule] for matched in origin.matched_thresholds if rule in matched] if origin else []
        by_map = zip(*(thresholds_for(tags, each, origin, of_model=by_rule) for each in (value, *others)))
        thresholded = []
        for source, (name, tag), (own, *alternatives) in zip(maps, tags, by_map):
            thresholded.append(ThresholdedMap(source, own, bool(tag and tag.marked_cells), alternatives))
            if tag and origin and own != value:
                note(
                    f"“{name}” is on the {tag.scale} scale, where {value:.3g} on the {origin.scale} scale is {own:.3g}."
                )
            elif tag is None and origin and origin.scale and by_rule:
                warn(
                    f"“{name}” does not record its scale. It is taken to be {origin.scale}, like the model's threshold."
                )
        return thresholded, self._describe(thresholded[0].threshold, rule)

    def _describe(self, threshold: float, rule: str) -> str:
        """Return the threshold and its origin in words. One that a rule gave is logged too."""
        if self.value is not None:
            return f"{self.value:.10g}, the value given"
        description = f"{threshold:.3g}, {defaults.THRESHOLD_RULES[rule]}"
        note(f"A cell is suitable from {description}.")
        return description


def map_verdict(maps: Sequence[RasterSource], model: Model | None) -> Verdict | None:
    """Return the model's verdict. Without a model, return and log that of the first map that has one."""
    if model is not None:
        return model.verdict
    if verdict := next((tag.verdict for tag in map(read_tag, maps) if tag), None):
        announce(verdict)
    return verdict
