"""The parameters that say what counts as suitable."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..algorithms import defaults
from ..algorithms.errors import InputError
from ..algorithms.monitor import note, warn
from ..algorithms.verdict import Verdict, announce
from . import declare

if TYPE_CHECKING:
    from ..algorithms.data.sources import RasterSource
    from ..algorithms.learners.model import Model
    from .job import Job


def parameters() -> list[Any]:
    return [
        declare.choice(
            "RULE",
            "Threshold rule",
            "Applied to the model's held-out predictions. The last two take the lowest suitability at a presence, "
            "and the one that leaves out a tenth of the presences.",
            defaults.THRESHOLD_RULES,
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


def read(job: Job, model: Model | None = None) -> tuple[float, str]:
    """Return the threshold, also in words, for the run's SUITABILITY map or, without one, for the model."""
    values, words = for_maps(job, job.rasters("SUITABILITY"), model)
    return values[0], words


def for_maps(job: Job, maps: Sequence[RasterSource], model: Model | None = None) -> tuple[list[float], str]:
    """Return each map's threshold on its own scale, and the first in words. Without maps, return the model's."""
    from ..algorithms.evaluation.thresholds import threshold_of
    from ..algorithms.learners.modelfile import load_model
    from ..algorithms.mapping.map_tag import MapTag, read_tag, thresholds_for

    tags = [(source.label, read_tag(source)) for source in maps]
    origin, rule, given = next((tag for _, tag in tags if tag), None), job.word("RULE"), job.given("THRESHOLD")
    if given:
        value = job.number("THRESHOLD")
    elif job.given("MODEL"):
        model = model or load_model(job.text("MODEL"))
        origin, value = MapTag.of(model), threshold_of(model, rule)
    elif origin and rule in origin.thresholds and all(tag for _, tag in tags):
        value = origin.thresholds[rule]
    else:
        raise InputError("There is no threshold. Give the model that made the map, or a value.")
    values = thresholds_for(tags, value, origin, of_model=not given) or [value]
    for (name, tag), own in zip(tags, values):
        if tag and origin and own != value:
            note(f"“{name}” is on the {tag.scale} scale, where {value:.3g} on the {origin.scale} scale is {own:.3g}.")
        elif tag is None and origin and origin.scale and not given:
            warn(f"“{name}” does not record its scale. It is taken to be {origin.scale}, like the model's threshold.")
    if given:
        return values, f"{value:.10g}, the value given"
    words = f"{values[0]:.3g}, {defaults.THRESHOLD_RULES[rule]} on held-out folds"
    note(f"A cell is suitable from {words}.")
    return values, words
