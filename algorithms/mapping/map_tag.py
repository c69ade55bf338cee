"""What a suitability map says about itself, so that a threshold is only applied where it holds."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from .. import defaults
from ..data.bands import MAP_KEY, RasterSource, describe_bands
from ..errors import InputError
from ..learners.model import Model
from ..learners.scales import convert, scale_of
from ..verdict import Verdict


@dataclass(frozen=True)
class MapTag:
    """`model` is the model's identity. `scale` is MaxEnt's output, or else empty; `thresholds` are on that scale."""

    model: str
    scale: str = ""
    entropy: float = 0.0
    thresholds: dict[str, float] = field(default_factory=dict)
    verdict: Verdict | None = None

    @classmethod
    def of(cls, model: Model) -> MapTag:
        return cls(model_identity(model), *scale_of(model.learner), dict(model.thresholds), model.verdict)

    def metadata(self) -> dict[str, str]:
        return {MAP_KEY: json.dumps({**asdict(self), "verdict": self.verdict.scores() if self.verdict else {}})}


def model_identity(model: Model) -> str:
    """Return a digest of the fitted learner. Its scale, its file and its training data play no part."""
    core = model.core
    described = [core.word, [predictor.description() for predictor in core.predictors_]]
    found = hashlib.sha256(json.dumps(described).encode())
    for key, array in sorted(core.arrays_.items()):
        content = str(array.tolist()).encode() if array.dtype.kind == "U" else np.asarray(array, "<f8").tobytes()
        found.update(f"{key}{array.shape}".encode() + content)
    return found.hexdigest()[:32]


def read_tag(source: RasterSource) -> MapTag | None:
    """Return a map's tag, or None for a map from another program or from Redstart 0.1.0."""
    text = describe_bands(source)[0].map_tag
    if not text:
        return None
    try:
        found = json.loads(text)
        thresholds = {str(rule): float(value) for rule, value in found["thresholds"].items()}
        scale = {word: word for word in ("", *defaults.MAXENT_SCALES)}[found["scale"]]
        return MapTag(
            str(found["model"]), scale, float(found["entropy"]), thresholds, Verdict.from_scores(found["verdict"])
        )
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"The {MAP_KEY} metadata of “{source.label}” is damaged. Make the map again.") from error


def thresholds_for(
    maps: Sequence[tuple[str, MapTag | None]], value: float, origin: MapTag | None, of_model: bool
) -> list[float]:
    """Return a threshold for each named map, from a `value` on the scale of `origin`.

    A threshold `of_model` holds only for that model's maps. A map without a tag is taken to be on the same scale.
    """
    found = []
    for name, tag in maps:
        if tag is None or origin is None:
            found.append(value)
        elif tag.model == origin.model:
            found.append(convert(value, origin.scale, tag.scale, origin.entropy))
        elif of_model:
            raise InputError(
                f"The map “{name}” was made by another model, so this model's threshold does not hold for it. "
                "Give the model that made it, make the map again with this one, or give the threshold as a value."
            )
        elif len({own.scale or "cloglog" for own in (tag, origin)}) > 1:
            raise InputError(
                f"The map “{name}” is from another model and on another scale than the first map, so no one "
                "threshold suits both. Make the maps with the same MaxEnt output, or make a binary map of each."
            )
        else:
            found.append(value)
    return found
