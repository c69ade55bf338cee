"""The open run's model and layers, as the values with which the toolbox's dialogs start."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameterDefinition, QgsProject

from ..processing_provider import declare
from .run_group import layer_of
from .runs import Run

# The run's output for each parameter that takes one map.
_MAPS = {"SUITABILITY": "SUITABILITY", "PRESENT": "SUITABILITY", "RANGE": "RANGE"}


def dialog_defaults(run: Run, algorithm: Any) -> dict[str, Any]:
    """Return the run's value for each of the algorithm's parameters that it can fill."""
    parameters = {parameter.name(): parameter for parameter in algorithm.parameterDefinitions()}
    optional = QgsProcessingParameterDefinition.Flag.FlagOptional
    required = {name for name, parameter in parameters.items() if not parameter.flags() & optional}
    kinds = {name: parameter.type() for name, parameter in parameters.items()}
    values: dict[str, Any] = {
        name: layer.id()
        for name, output in _MAPS.items()
        if (name in required or name == "RANGE") and kinds.get(name) == "raster" and (layer := layer_of(run, output))
    }
    takes_model = kinds.get("MODEL") == "file" and parameters["MODEL"].fileFilter().startswith(declare.MODEL_FILES)
    # A map carries its own thresholds, unless 0.1.0 made it.
    if takes_model and ("MODEL" in required or not values or "skill" not in run.details):
        values["MODEL"] = str(run.file("MODEL"))
    if kinds.get("PREDICTORS") == "multilayer" and (takes_model or ("PREDICTORS" in required and "MODEL" not in kinds)):
        values["PREDICTORS"] = _whole_rasters(run)
    records = run.notes.get("records", "")
    # Records that test a model must be others than those that trained it.
    role = "TRAINING" if "TRAINING" in kinds else "OCCURRENCES"
    if kinds.get(role) == "source" and QgsProject.instance().mapLayer(records):
        values[role] = records
        if role == "OCCURRENCES" and kinds.get("SPECIES_FIELD") == kinds.get("SPECIES") == "string":
            values["SPECIES"] = run.notes["species"] or None
    return values


def _whole_rasters(run: Run) -> list[str]:
    """Return the run's rasters as layers or files, since a dialog cannot hold one band of a file."""
    entries = (
        entry if isinstance(entry, str) else entry[3] if QgsProject.instance().mapLayer(entry[3]) else entry[0]
        for entry in run.rasters()
    )
    return list(dict.fromkeys(entries))
