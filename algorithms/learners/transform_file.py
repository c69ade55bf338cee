"""A fitted transform as JSON. It is saved as a file, and in the metadata of each component raster."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from .. import defaults
from ..errors import InputError
from .components import Transform
from .predictors import Predictor

FORMAT = "redstart-transform"
VERSION = 1


def transform_text(transform: Transform) -> str:
    """Return the transform as JSON."""
    description = {
        "format": FORMAT,
        "version": VERSION,
        "method": transform.method,
        "predictors": [predictor.description() for predictor in transform.inputs],
        "arrays": {key: array.tolist() for key, array in transform.arrays.items()},
    }
    return json.dumps(description, separators=(",", ":"))


def parse_transform(text: str | bytes, source: str) -> Transform:
    """Return the transform in JSON text. `source` names its origin in error messages."""
    try:
        description = json.loads(text)
        if description["format"] != FORMAT:
            raise ValueError("it has another format")
        if description["version"] > VERSION:
            raise InputError(f"The transform in {source} was saved by a newer Redstart. Upgrade the plugin.")
        inputs = [Predictor.from_description(entry) for entry in description["predictors"]]
        arrays = {key: np.array(cells, float) for key, cells in description["arrays"].items()}
        transform = Transform(description["method"], inputs, arrays)
        trial = transform.apply(np.array([[predictor.low] for predictor in inputs]))
        if trial.shape != (len(transform.names), 1) or not np.isfinite(trial).all():
            raise ValueError("its arrays do not fit together")
    except InputError:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(
            f"{source} holds no Redstart transform, or a damaged one ({error}). Run “Reduce dimensions” again."
        ) from error
    return transform


def load_transform(path: str | Path) -> Transform:
    """Return the transform in a file."""
    with Path(path).open("rb") as file:
        return parse_transform(file.read(defaults.MAX_TRANSFORM_BYTES), Path(path).name)
