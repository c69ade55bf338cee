"""What a suitability map says about itself, so that a threshold is only applied where it holds."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np

from .. import defaults
from ..errors import InputError
from ..learners.model import Model
from ..learners.scales import convert, scale_of
from ..rasters.bands import MAP_KEY, describe_bands
from ..rasters.grid import Grid
from ..rasters.sources import RasterSource
from ..runtime.monitor import warn
from ..verdict import Verdict


@dataclass(frozen=True)
class MapTag:
    """The metadata of a suitability map.

    `model` is the model's identity. `scale` is MaxEnt's output, or else empty; `thresholds` are on that scale.
    """

    model: str
    scale: str = ""
    entropy: float = 0.0
    thresholds: dict[str, float] = field(default_factory=dict)
    verdict: Verdict | None = None
    matched_thresholds: list[dict[str, float]] = field(default_factory=list)
    # For a map that marks cells with no analogue: its grid's west and north edges, and its cells' width and height.
    marked_cells: list[float] = field(default_factory=list)
    species: str = ""
    sensitive: bool = False

    @classmethod
    def of(cls, model: Model, grid: Grid | None = None) -> MapTag:
        cells = [grid.west, grid.north, grid.cell_width, grid.cell_height] if grid and model.marks_no_analogue else []
        return cls(
            model_identity(model),
            *scale_of(model.learner),
            dict(model.thresholds),
            model.verdict,
            model.matched_thresholds,
            cells,
            str(model.settings.get("species") or ""),
            bool(model.settings.get("sensitive")),
        )

    def metadata(self) -> dict[str, str]:
        return {MAP_KEY: json.dumps({**asdict(self), "verdict": self.verdict.scores() if self.verdict else {}})}


def model_identity(model: Model) -> str:
    """Return a digest of the fitted learner. Its scale, its file and its training data play no part."""
    core = model.core
    described = [core.method_name, [predictor.description() for predictor in core.predictors_]]
    found = hashlib.sha256(json.dumps(described).encode())
    for key, array in sorted(item for item in core.arrays_.items() if item[1].dtype != object):
        content = str(array.tolist()).encode() if array.dtype.kind == "U" else np.asarray(array, "<f8").tobytes()
        found.update(f"{key}{array.shape}".encode() + content)
    return found.hexdigest()[:32]


def read_tag(source: RasterSource) -> MapTag | None:
    """Return a map's tag, or None for a map from another program or from Redstart 0.1.0."""
    band = describe_bands(source)[0]
    text = band.map_tag
    if not text:
        return None
    try:
        found = json.loads(text)
        thresholds, *matched = (
            {str(rule): float(value) for rule, value in each.items()}
            for each in (found["thresholds"], *found["matched_thresholds"])
        )
        scale = {word: word for word in ("", *defaults.MAXENT_SCALES)}[found["scale"]]
        verdict, cells = Verdict.from_scores(found["verdict"]), list(map(float, found["marked_cells"]))
        if cells and not _has_cells(band.grid, *cells):
            warn(f"“{source.label}” was resampled, so its cells with no analogue cannot be counted apart.")
            cells = []
        about = str(found.get("species", "")), bool(found.get("sensitive"))
        return MapTag(str(found["model"]), scale, float(found["entropy"]), thresholds, verdict, matched, cells, *about)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"The {MAP_KEY} metadata of “{source.label}” is damaged. Make the map again.") from error


def _has_cells(grid: Grid, west: float, north: float, width: float, height: float) -> bool:
    """Return whether a grid is that lattice, or a part of it.

    Any other has new values, whose last digits mean nothing.
    """
    steps = np.array([(grid.west - west) / width, (grid.north - north) / height])
    same_size = np.allclose([grid.cell_width, grid.cell_height], [width, height], 1e-9, 0)
    return bool(same_size and np.abs(steps - steps.round()).max() < 1e-6)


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
