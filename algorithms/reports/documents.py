"""The reports of the main job and of its steps, which share their sections."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import defaults
from ..evaluation.stability import Stability
from ..measures.correlation import correlated_pairs, correlation_matrix, correlations, inflation_factors
from ..measures.metrics import LABELS
from ..rasters.geotiff import MapFile
from ..rasters.grid import Window
from ..records.fields import describe_fields
from ..records.occurrences import USED
from ..samples.samples import Samples
from ..selection.base import Selector
from ..workflows.modelling import Assessment
from ..workflows.species import MapPaths, SpeciesResult
from . import cautions, figures, maps
from .drawing import Picture
from .page import Settings, write_page
from .paper import paper_parts, range_sentence
from .scatter import MOST_IN_MATRIX, scatter_matrix

_MOST_RECORDS = 5_000
_MOST_PAIRS = 200


def species_report(
    path: Path, result: SpeciesResult, paths: MapPaths, settings: Settings, script: str = "", brief: bool = False
) -> dict[str, Picture]:
    """Write the report, and return its figures by name. A `brief` page, for a batch, has only three."""
    records, ranked = result.records, result.ranked
    fates = pd.DataFrame({"x": records.table.x, "y": records.table.y, "fate": records.fate})
    curves = sorted(result.curves, key=lambda curve: ranked.index(curve.predictor.name))
    sensitive = result.model.settings["sensitive"]
    if sensitive:
        curves = [curve.without_records() for curve in curves]
        settings = {label: value for label, value in settings.items() if not label.endswith("(EXTENT)")}
    content = {
        **_scores_section(result.assessment, result.samples, [], brief or sensitive, brief),
        **_selection_section(result.selector, result.samples, pd.DataFrame() if brief else None),
        **_stability_section(result.stability),
        "cautions": cautions.species_cautions(result),
        "map": None if sensitive else suitability_figure(result, paths.suitability, 600 if brief else 1000),
        "range_map": None
        if sensitive or brief or paths.range is None
        else range_figure(result, paths.range, paths.binary),
        "calibration_plot": None
        if brief or not result.calibration
        else figures.calibration(result.calibration.tenths()),
        "importance": figures.importance(result.importance, result.samples.labels),
        "responses": figures.responses(curves, result.samples.labels, result.legend.title),
    }
    write_page(
        path,
        "species.html",
        **content,
        **paper_parts(result),
        species=records.species,
        sensitive=sensitive,
        ranked=ranked,
        area=result.background.description,
        stack=result.stack.describe(),
        cropped=_view(result) != result.window,
        result=result,
        range_sentence=range_sentence(result),
        rule=defaults.THRESHOLD_RULES[defaults.THRESHOLD_RULE],
        counts=records.counts(),
        fields=describe_fields(records.table),
        total=len(fates),
        fates=fates.iloc[np.argsort(records.fate == USED, kind="stable")[: _MOST_RECORDS // (50 if brief else 1)]],
        downloads=not brief,
        script=script,
        settings=settings,
    )
    return {picture.name: picture for picture in content.values() if isinstance(picture, Picture)}


def suitability_figure(result: SpeciesResult, path: Path, pixels: int = 1000) -> Picture:
    """Draw a run's suitability map, which is in the file `path`, with its records and study area."""
    file = MapFile(path, result.stack.grid, result.window)
    return maps.single_map("suitability_map", file, result.legend, _view(result), *_overlays(result), pixels)


def range_figure(result: SpeciesResult, path: Path, binary: Path | None) -> Picture:
    """Draw a run's likely range, which is in the file `path`, with its records and study area."""
    return maps.range_map(MapFile(path, result.stack.grid, result.window), _view(result), *_overlays(result), binary)


def _view(result: SpeciesResult) -> Window:
    return maps.view_of(result.window, result.background.window)


def _overlays(result: SpeciesResult) -> tuple[list[maps.Marks], list[maps.Outline]]:
    (rows, columns), area = result.records.used_points.cells, result.background.area
    return [maps.Marks("Records", rows + 0.5, columns + 0.5)], [maps.Outline("Study area", area)] if area else []


def selection_report(
    path: Path,
    samples: Samples,
    selector: Selector,
    assessment: Assessment,
    stability: Stability,
    settings: Settings,
    sensitive: bool,
) -> None:
    content = _scores_section(
        assessment, samples, cautions.stability_cautions(selector.selected_, stability, samples.labels), sensitive
    )
    content.update(_selection_section(selector, samples), **_stability_section(stability))
    write_page(path, "selection.html", **content, settings=settings)


def evaluation_report(
    path: Path, samples: Samples, assessment: Assessment, settings: Settings, sensitive: bool
) -> None:
    write_page(path, "evaluation.html", **_scores_section(assessment, samples, [], sensitive), settings=settings)


def correlation_report(path: Path, samples: Samples, screen: Any, settings: Settings) -> None:
    strong = correlated_pairs(
        screen.matrix_, defaults.CORRELATION_THRESHOLD if screen.method_name == "vif" else screen.limit
    )
    pearson = correlation_matrix(samples, screen.reference, "pearson")
    kept = [name for name in pearson.index if name in screen.selected_]
    write_page(
        path,
        "correlation.html",
        **_selection_section(screen, samples, screen.matrix_),
        samples=samples,
        screen=screen,
        scatter=scatter_matrix(samples) if len(samples.names) > 1 else None,
        most=MOST_IN_MATRIX,
        pairs=strong[:_MOST_PAIRS],
        pair_count=len(strong),
        before=inflation_factors(pearson).to_dict(),
        after=inflation_factors(pearson.loc[kept, kept]).to_dict(),
        settings=settings,
    )


def _scores_section(
    assessment: Assessment, samples: Samples, doubts: list[str], without_map: bool, brief: bool = False
) -> dict[str, Any]:
    evaluation, evidence = assessment.evaluation, assessment.evidence
    return {
        "evaluation": evaluation,
        "samples": samples,
        "verdict": assessment.verdict,
        "evidence": evidence,
        "null_test": None if evidence is None or brief else figures.null_test(evidence),
        "cautions": cautions.cautions(evaluation, samples, doubts),
        "metrics": LABELS,
        "selecting": evaluation.fits[0].selector.method_name != "none",
        "fold_map": None if without_map or samples.xy_km is None else maps.fold_map(samples),
    }


def _selection_section(selector: Selector, samples: Samples, matrix: pd.DataFrame | None = None) -> dict[str, Any]:
    matrix = correlations(samples.X) if matrix is None else matrix
    return {
        "selector": selector,
        "dropped": [name for name in samples.names if name not in selector.selected_],
        "heat_map": figures.heat_map(matrix, selector.selected_, samples.labels) if len(matrix) > 1 else None,
    }


def _stability_section(stability: Stability) -> dict[str, Any]:
    return {
        "stability": stability,
        "size_curve": None if stability.sizes is None else figures.size_curve(stability.sizes),
    }
