"""The main job's answer as JSON, for the panel and for scripts."""

from __future__ import annotations

import json
from pathlib import Path

from ..evaluation.thresholds import tradeoff
from ..learners.predictors import level_label
from ..runtime.monitor import current
from ..workflows.species import SpeciesResult
from .cautions import species_cautions
from .paper import range_sentence


def write_details(path: Path, result: SpeciesResult) -> None:
    evaluation, samples, verdict = result.evaluation, result.samples, result.assessment.verdict
    curves = [
        {
            "name": curve.predictor.name,
            "categorical": bool(curve.predictor.levels),
            "x": list(map(level_label, curve.predictor.levels)) or curve.x.tolist(),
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
        "importance": result.importance[result.ranked].to_dict("list"),
        "curves": curves,
        "thresholds": result.model.thresholds,
        "top": result.map.top,
        "tradeoff": tradeoff(samples.y, result.held_out, result.map.top),
        "range_sentence": range_sentence(result),
    }
    path.write_text(json.dumps(details, ensure_ascii=False), encoding="utf-8")
