"""A study as the parameters of Processing algorithms."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer

from ..algorithms import defaults
from ..algorithms.redaction import without_credentials
from .study import LIMITED, Study

RASTER_SUFFIXES = (".tif", ".tiff", ".asc", ".bil", ".img", ".grd", ".nc", ".vrt", ".sdat", ".rst", ".flt")
_LAYERS = ("OCCURRENCES", "STUDY_AREA", "TARGET_GROUP", "BIAS")


def rasters_in(folder: str) -> list[str]:
    """Return the raster files in a folder.

    Hidden files are passed over: macOS leaves one beside each raster on a shared drive.
    """
    files = (path for path in Path(folder).iterdir() if path.is_file() and not path.name.startswith("."))
    return sorted(str(path) for path in files if path.suffix.lower() in RASTER_SUFFIXES)


def rasters_under(folder: str, results: Path) -> list[str] | None:
    """Return the raster files in a folder and those within it, other than `results`, or None if it has too many."""
    found: list[str] = []
    for visited, (parent, children, _) in enumerate(os.walk(folder)):
        if visited > defaults.MAX_SCENARIOS:
            return None
        children[:] = sorted(name for name in children if name[0] != "." and Path(parent, name) != results)
        found += rasters_in(parent)
    return found


def extent_of(area: list[float]) -> str:
    """Return west, south, east and north in degrees as an extent parameter."""
    return "{0},{2},{1},{3} [EPSG:4326]".format(*area)


def label_of(entry: str) -> str:
    layer = QgsProject.instance().mapLayer(entry)
    return layer.name() if layer else Path(entry).stem


def for_check(study: Study, predictors: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the parameters of `checkinputs`.

    `predictors` are those that the last check found. Settings for any others wait until they return.
    """
    excluded = [p["name"] for p in predictors if p["name"] in study.excluded]
    return _given({**_inputs(study, predictors), "PREDICTORS": study.rasters, "EXCLUDE": ";".join(excluded)})


def for_model(study: Study, predictors: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the parameters of `modelspecies`.

    A band that must stand alone is given as the arguments of `band`; `with_layers` makes it a layer.
    """
    used = [p for p in predictors if p["name"] not in study.excluded]
    rasters: list[Any] = []
    for place, entry in enumerate(study.rasters):
        own = [p for p in predictors if p["source"] == place]
        # A name that tells two files apart would change when one of them is left out.
        whole = all(p["name"] not in study.excluded and not (p["renamed"] and len(used) < len(predictors)) for p in own)
        rasters += [entry] if own and whole else bands_used(study, own)
    settings = {
        "PREDICTORS": rasters,
        "KEEP": ";".join(p["name"] for p in used if p["name"] in study.kept),
        "SELECTION": study.selection,
        "MAX_PREDICTORS": study.most if study.selection in LIMITED else 0,
        "LEARNER": study.learner,
        "SENSITIVE": study.sensitive,
    }
    return _given({**_inputs(study, used), **settings})


def for_batch(study: Study, predictors: list[dict[str, Any]], species: list[str]) -> dict[str, Any]:
    """Return the parameters of `modelmanyspecies` for these species."""
    return _given({**for_model(study, predictors), "SPECIES": ";".join(species) if study.skipped else ""})


def bands_used(study: Study, predictors: list[dict[str, Any]]) -> list[list[Any]]:
    """Return the arguments of `band` for each predictor that is not left out."""
    layers = [entry if QgsProject.instance().mapLayer(entry) else "" for entry in study.rasters]
    return [
        [p["path"], p["band"], p["name"], layers[p["source"]]] for p in predictors if p["name"] not in study.excluded
    ]


def with_layers(parameters: dict[str, Any]) -> dict[str, Any]:
    rasters = [entry if isinstance(entry, str) else band(*entry) for entry in parameters["PREDICTORS"]]
    return {**parameters, "PREDICTORS": rasters}


def band(path: str, number: int, name: str, like: str = "") -> QgsRasterLayer:
    """Return one band of a file as a layer, with the CRS and nodata that are set on the project's layer `like`."""
    options = QgsRasterLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    original = QgsProject.instance().mapLayer(like)
    # A stored path has no credentials, so they come from the project's layer.
    if original is not None and without_credentials(original.source()) == path:
        path = original.source()
    layer = QgsRasterLayer(f"vrt://{path}?bands={number}", name, "gdal", options)
    if original is not None and layer.isValid():
        layer.setCrs(original.crs())
        layer.dataProvider().setUserNoDataValue(1, original.dataProvider().userNoDataValues(number))
    return layer


def _inputs(study: Study, predictors: list[dict[str, Any]]) -> dict[str, Any]:
    classes = [p["name"] for p in predictors if study.is_categorical(p)]
    as_found = classes == [p["name"] for p in predictors if p["legend"]]
    return {
        **dict(zip(_LAYERS, (study.records, study.study_area, study.target_group, study.bias))),
        "THINNING": study.thinning_km,
        "SPECIES": "*" if study.many else study.species,
        "PRESENCE_FIELD": study.presence_field,
        "SPECIES_FIELD": study.species_field,
        # One coordinate waits until the other is chosen too.
        "X_FIELD": study.y_field and study.x_field,
        "Y_FIELD": study.x_field and study.y_field,
        "CATEGORICAL": "" if as_found else ";".join(classes) or "none",
    }


def _given(parameters: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in parameters.items() if value}
