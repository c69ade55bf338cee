"""The parameters that say what counts as suitable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..algorithms import defaults
from ..algorithms.errors import InputError
from ..algorithms.runtime.monitor import note, warn
from ..algorithms.verdict import Verdict, announce
from . import declare

if TYPE_CHECKING:
    from ..algorithms.learners.model import Model
    from ..algorithms.mapping.change import ThresholdedMap
    from ..algorithms.rasters.sources import RasterSource
    from .job import Job


def parameters() -> list[Any]:
    return [
        declare.choice(
            "RULE",
            "Threshold rule",
            "auto: the model's own, which is training_balance, a steadier form of the highest sensitivity + "
            "specificity. Rules that start with “training” use the training rows, and the others held-out predictions.",
            ("auto", *defaults.THRESHOLD_RULES),
        ),
        declare.number(
            "THRESHOLD", "Threshold", "A cell at or over it is suitable. It replaces the rule.", None, -1e9, 1e9
        ),
    ]


def optional_model() -> Any:
    return declare.file(
        "MODEL", "Model", "The model that made the map, if the map lacks its thresholds.", optional=True
    )


def result() -> Any:
    return declare.number_result("THRESHOLD", "Threshold used")


def verdict_of(job: Job, maps: Sequence[RasterSource]) -> Verdict | None:
    """Return the verdict of the run's model or, without one, of the first map that has one. The log gets it too."""
    from ..algorithms.learners.modelfile import load_model
    from ..algorithms.mapping.map_tag import read_tag

    if job.given("MODEL"):
        announce(verdict := load_model(job.text("MODEL")).verdict)
    elif verdict := next((tag.verdict for tag in map(read_tag, maps) if tag), None):
        announce(verdict)
    return verdict


def for_model(job: Job, model: Model) -> tuple[float, list[float], str]:
    """Return the threshold of a model and those of its fold models, and the first in words."""
    from ..algorithms.evaluation.thresholds import rule_for, threshold_of

    if job.given("THRESHOLD"):
        value = job.number("THRESHOLD")
        return value, [value] * len(model.fold_models), _in_words(value, "")
    rule = rule_for(model.thresholds, job.word("RULE"))
    value = threshold_of(model, rule)
    return value, [thresholds[rule] for thresholds in model.fold_thresholds], _in_words(value, rule)


def for_maps(job: Job, maps: Sequence[RasterSource], model: Model | None = None) -> tuple[list[ThresholdedMap], str]:
    """Return each map with its threshold on its own scale, and the first threshold in words."""
    from ..algorithms.evaluation.thresholds import rule_for, threshold_of
    from ..algorithms.learners.modelfile import load_model
    from ..algorithms.mapping.change import ThresholdedMap
    from ..algorithms.mapping.map_tag import MapTag, read_tag, thresholds_for

    tags = [(source.label, read_tag(source)) for source in maps]
    origin, given = next((tag for _, tag in tags if tag), None), job.given("THRESHOLD")
    if job.given("MODEL") and not given:
        model = model or load_model(job.text("MODEL"))
        origin = MapTag.of(model)
    rule = "" if given else rule_for(origin.thresholds if origin else (), job.word("RULE"))
    if given:
        value = job.number("THRESHOLD")
    elif model is not None:
        value = threshold_of(model, rule)
    elif origin and rule in origin.thresholds and all(tag for _, tag in tags):
        value = origin.thresholds[rule]
    else:
        raise InputError("There is no threshold. Give the model that made the map, or a value.")
    others = [matched[rule] for matched in origin.matched_thresholds if rule in matched] if origin else []
    by_map = zip(*(thresholds_for(tags, each, origin, of_model=not given) for each in (value, *others)))
    cuts = [
        ThresholdedMap(source, own, bool(tag and tag.marked_cells), rest)
        for source, (_, tag), (own, *rest) in zip(maps, tags, by_map)
    ]
    for (name, tag), cut in zip(tags, cuts):
        if tag and origin and cut.threshold != value:
            same = f"{value:.3g} on the {origin.scale} scale is {cut.threshold:.3g}"
            note(f"“{name}” is on the {tag.scale} scale, where {same}.")
        elif tag is None and origin and origin.scale and not given:
            warn(f"“{name}” does not record its scale. It is taken to be {origin.scale}, like the model's threshold.")
    return cuts, _in_words(value if given else cuts[0].threshold, rule)


def _in_words(value: float, rule: str) -> str:
    """Return a threshold and its rule, or none, in words. A rule's threshold goes in the log too."""
    if not rule:
        return f"{value:.10g}, the value given"
    words = f"{value:.3g}, {defaults.THRESHOLD_RULES[rule]}"
    note(f"A cell is suitable from {words}.")
    return words
