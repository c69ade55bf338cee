"""The main job's answer as JSON, for the panel and for scripts."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from .. import defaults
from ..background.areas import Polygon
from ..evaluation.thresholds import tradeoff
from ..geodesy import WGS84, transform
from ..mapping.area_curve import suitable_areas
from ..rasters.sources import RasterSource
from ..runtime.monitor import current
from ..text import level_label
from ..workflows.species import SpeciesResult
from .cautions import species_cautions
from .outlines import edge_of
from .paper import range_sentence

_SCORES = ("auc", "auc_low", "auc_high", "tss", "boyce")


def write_details(path: Path, result: SpeciesResult, suitability: Path) -> None:
    """Write the details of a run whose map is in the file `suitability`."""
    evaluation, samples, verdict = result.evaluation, result.samples, result.assessment.verdict
    labels = samples.labels
    curves = [
        {
            "name": curve.predictor.name,
            "label": labels.full(curve.predictor.name),
            "categorical": bool(curve.predictor.levels),
            "x": [labels.level(curve.predictor.name, level) for level in curve.predictor.levels] or curve.x.tolist(),
            "codes": list(map(level_label, curve.predictor.levels)),
            "mean": curve.mean.tolist(),
            "low": curve.by_fold.min(axis=0).tolist(),
            "high": curve.by_fold.max(axis=0).tolist(),
        }
        for curve in result.curves
    ]
    details = {
        "species": result.records.species,
        "headline": verdict.headline,
        "score_sentence": f"{verdict.skill_sentence} {verdict.evidence_sentence}".strip(),
        "beats_chance": evaluation.estimate.beats_chance,
        **{key: verdict.scores()[key] for key in ("skill", "evidence_p", "supported", "position_auc")},
        "in_doubt": verdict.in_doubt,
        "cautions": [*species_cautions(result), *current().warnings],
        "selected": result.ranked,
        "labels": {name: labels.full(name) for name in samples.names},
        "brief_labels": {name: labels.brief(name) for name in samples.names},
        "importance": result.importance[result.ranked].to_dict("list"),
        "curves": curves,
        "thresholds": result.model.thresholds,
        "top": result.map.top,
        "tradeoff": tradeoff(samples.y, result.held_out, result.map.top),
        "range_sentence": range_sentence(result),
        "areas": _areas(result, suitability),
        "scores": {key: _number(result.model.scores.get(key)) for key in _SCORES},
        "study_area": [] if result.model.settings["sensitive"] else _study_area(result),
        "range_km2": result.range.km2,
        "presences": int(samples.presences),
        "background": result.background.description,
        "learner": result.model.core.title,
        "selection": result.selector.method_name,
        "sensitive": bool(result.model.settings["sensitive"]),
    }
    path.write_text(json.dumps(details, ensure_ascii=False), encoding="utf-8")


def _areas(result: SpeciesResult, suitability: Path) -> dict[str, Any]:
    """Return the suitable km² at each step of the panel's slider, and at the threshold of each rule."""
    steps = (result.map.top * step / defaults.THRESHOLD_STEPS for step in range(defaults.THRESHOLD_STEPS + 1))
    thresholds = sorted({*steps, *result.model.thresholds.values()})
    suitable = suitable_areas(RasterSource(str(suitability)), thresholds, result.model.marks_no_analogue)
    return {
        "thresholds": thresholds,
        "suitable_km2": suitable.tolist(),
        "no_analogue_km2": float(result.areas["no_analogue_km2"]),
    }


def _study_area(result: SpeciesResult) -> list[list[list[float]]]:
    """Return the edge of the study area as lines of longitude and latitude. Without a bounded area, there are none."""
    grid, view, area = result.stack.grid, result.window, result.background.area
    if area is None:
        return []
    if isinstance(area, Polygon):
        # A page shows more than the map's own cells, and the polygon may reach there.
        margin = max(view.shape) // 2
        view = view.grown(margin, margin)
    across, down = edge_of(area, grid, view)
    x, y = grid.position(view.top + down * view.shape[0], view.left + across * view.shape[1])
    points = np.column_stack(transform(x, y, grid.crs, WGS84)).round(5)
    # A gap in the points is where one line ends and the next begins.
    pieces = np.split(points, np.flatnonzero(~np.isfinite(points).all(axis=1)))
    lines = (piece[np.isfinite(piece).all(axis=1)] for piece in pieces)
    return [line.tolist() for line in lines if len(line) > 1]


def _number(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(value)
