"""The main job from plain Python. It needs GDAL, and no QGIS."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from .algorithms import defaults
from .algorithms.background.points import BackgroundSettings
from .algorithms.errors import InputError
from .algorithms.evaluation.crossvalidation import Procedure
from .algorithms.geodesy import crs_from_text
from .algorithms.learners import make_learner
from .algorithms.learners.modelfile import save_model
from .algorithms.rasters.missing_crs import crs_hint_from_points, with_crs
from .algorithms.rasters.sources import RasterSource
from .algorithms.rasters.stack import RasterStack
from .algorithms.records.example import make_example, write_layer
from .algorithms.reports.documents import species_report
from .algorithms.runtime.monitor import Monitor, monitored
from .algorithms.runtime.outputs import Outputs
from .algorithms.runtime.tasks import serial_blas, workers
from .algorithms.selection import make_selector
from .algorithms.tables.reading import read_table
from .algorithms.tables.table import Fields, Table
from .algorithms.workflows import species as workflow

__all__ = ["BackgroundSettings", "InputError", "Result", "example_data", "model_species"]

_log = logging.getLogger("redstart")


@dataclass(frozen=True)
class Result:
    """The paths of the map, the report and the model, with the answer. `details` holds everything else."""

    suitability: Path
    report: Path
    model: Path
    selected: list[str]
    auc: float
    warnings: list[str]
    details: workflow.SpeciesResult = field(repr=False)

    def __str__(self) -> str:
        return (
            f"{self.details.assessment.verdict}\n"
            f"Predictors: {', '.join(self.selected)}\nMap: {self.suitability}\nReport: {self.report}"
        )

    @property
    def area(self) -> float:
        """The likely range, in km²."""
        return self.details.range.km2

    @property
    def skill(self) -> str:
        """Whether the map predicts: "useful", "unclear" or "none"."""
        return self.details.assessment.verdict.skill

    @property
    def evidence_p(self) -> float | None:
        """The predictors' p-value against random maps of the same smoothness."""
        return self.details.assessment.verdict.evidence_p

    @property
    def supported(self) -> list[str]:
        """Those of the selected predictors that beat such maps."""
        return list(self.details.assessment.verdict.supported)


def model_species(
    records: str | Path | pd.DataFrame,
    rasters: str | Path | Iterable[str | Path],
    folder: str | Path,
    *,
    species: str = "",
    categorical: str | Sequence[str] = (),
    crs: str = "",
    presence_field: str = "",
    species_field: str = "",
    x_field: str = "",
    y_field: str = "",
    learner: str = defaults.LEARNER,
    selection: str = "forward",
    max_predictors: int | None = None,
    background: BackgroundSettings | None = None,
    map_area: str = "auto",
    sensitive: bool = False,
    seed: int = defaults.SEED,
    threads: int = 0,
) -> Result:
    """Select predictors, score the procedure on held-out blocks, and write a map, a report and a model.

    `records` is a file that “Import occurrences” reads, or a frame with longitude and latitude columns; `crs`
    is for coordinates other than degrees. `rasters` is a list of files, one file, or a folder of GeoTIFFs.
    The four `_field` arguments name the records' columns where they are not found, or are found wrongly.
    `folder` gets suitability.tif, binary.tif, range.tif, report.html and model.redstart. A failure writes none.

    Input that cannot be used raises `InputError`. Notes and warnings go to the logger "redstart".
    """
    files, folder = _raster_files(rasters), Path(folder)
    if max_predictors and "max_predictors" not in make_selector(selection).get_params():
        raise InputError(f"The selection “{selection}” takes no max_predictors. Leave it out, or choose another.")
    chosen = make_learner(learner, seed=seed)
    selector = make_selector(selection, max_predictors=max_predictors, learner=chosen, seed=seed, ignore_unknown=True)
    background = background or BackgroundSettings()
    settings = workflow.SpeciesSettings(
        Procedure(selector, chosen), background, species=species, map_area=map_area, seed=seed, sensitive=sensitive
    )
    paths = [folder / name for name in ("suitability.tif", "report.html", "model.redstart", "binary.tif", "range.tif")]
    monitor = Monitor(info=_log.info, warning=_log.warning, status=_log.info)
    with monitored(monitor), Outputs(files) as outputs, serial_blas(), workers(threads):
        map_path, report_path, model_path, *others = map(outputs.stage, paths)
        maps = workflow.MapPaths(map_path, *others)
        table = _table(records, crs and crs_from_text(crs), Fields(x_field, y_field, presence_field, species_field))
        sources = with_crs(list(map(RasterSource, files)), [crs_hint_from_points(table)])
        stack = RasterStack.open(sources, categorical.split(";") if isinstance(categorical, str) else categorical)
        result = workflow.model_species(table, stack, maps, settings)
        shown = {
            "Predictors": ", ".join(stack.names),
            "Categorical predictors": ", ".join(stack.categorical),
            "Predictor selection": selection,
            "Most predictors to keep": max_predictors or "",
            "Learner": learner,
            "Background points": background.points,
            "Random seed": seed,
        }
        species_report(report_path, result, maps, {key: str(value) for key, value in shown.items() if value != ""})
        save_model(result.model, model_path)
    selected = list(result.selector.selected_)
    return Result(paths[0], paths[1], paths[2], selected, result.evaluation.estimate.auc, monitor.warnings, result)


def example_data(folder: str | Path, seed: int = defaults.SEED) -> tuple[Path, list[Path]]:
    """Write the records and the 20 predictors of a virtual species, and return their paths."""
    example = make_example(seed)
    records, rasters = Path(folder) / "records.csv", [Path(folder) / f"{name}.tif" for name in example.layers]
    with Outputs() as outputs:
        example.records.frame.to_csv(outputs.stage(records), index=False)
        for path, values in zip(rasters, example.layers.values()):
            write_layer(outputs.stage(path), example.grid, values)
    return records, rasters


def _table(records: str | Path | pd.DataFrame, crs: str, fields: Fields) -> Table:
    if isinstance(records, pd.DataFrame):
        return Table.from_columns(records.rename(columns=str).reset_index(drop=True), crs, fields)
    if not Path(records).is_file():
        raise InputError(f"There is no file of records at {records}. Check the path.")
    return read_table(records, fields, crs)


def _raster_files(rasters: str | Path | Iterable[str | Path]) -> list[str]:
    if not isinstance(rasters, (str, Path)):
        return [str(path) for path in rasters]
    if not Path(rasters).is_dir():
        return [str(rasters)]
    found = [path for path in Path(rasters).iterdir() if path.suffix.lower() in (".tif", ".tiff")]
    if not found:
        raise InputError(f"The folder {rasters} holds no GeoTIFF. Give another folder, or a list of raster files.")
    return sorted(str(path) for path in found if not path.name.startswith("."))
