"""What a paper needs from a projection: a methods paragraph, its references, and an ODMAP table."""

from __future__ import annotations

from typing import Any

from .. import __version__
from ..geodesy import crs_name
from ..mapping.intervals import WITH
from ..rasters.futures import Future
from ..text import count, listing, natural_key
from ..workflows.pathways import OVERALL
from ..workflows.ranges import RangeComparison
from .paper import Bibliography, Cite, beyond_training, describe_learner

_PARAGRAPH = (
    *("model", "scores", "scenarios", "constant", "threshold", "novelty"),
    *("change", "dispersal", "ensemble", "refugia", "intervals"),
)
_ELSEWHERE = "See the report of the model itself."


def projection_paper(result: RangeComparison) -> dict[str, Any]:
    """Return the methods paragraph, its references and the ODMAP table, with None for what only the author knows."""
    cited, model, parts = Bibliography(), result.model, _parts(result)
    facts = {**_model_facts(result, cited.cite), **_scenario_facts(result, parts), **_change_facts(result)}
    closing = f"We report the projection by the ODMAP protocol {cited.cite('Zurell et al. 2020')}."
    grid = next(iter(result.maps.files[result.maps.kinds[0]].values())).grid if result.maps.files else None
    extents = listing(result.table["extent"].unique(), 5)

    def joined(*keys: str) -> str | None:
        return " ".join(filter(None, map(facts.get, keys))) or None

    odmap = {
        "Overview": {
            "Authorship": None,
            "Model objective": "Forecast and transfer.",
            "Focal taxon": result.species or None,
            "Location": "Withheld, since the species is sensitive." if result.sensitive else f"From {extents}.",
            "Spatial scale": grid and f"Cells of about {grid.cell_km():.3g} km.",
            "Temporal scale": f"{listing(parts['period'])}." if parts["period"] else None,
            "Assumptions": "The species is near equilibrium with its environment today, and its response to each "
            "predictor stays the same in other times and places.",
            "Algorithms": joined("model"),
            "Software": f"Redstart {__version__}.",
        },
        "Data": {
            "Biodiversity data and training predictors": _ELSEWHERE,
            "Transfer data: sources": None,
            "Transfer data: models and scenarios": joined("scenarios", "constant"),
            "Coordinate reference system": grid and crs_name(grid.crs),
        },
        "Model": {
            "Predictor variables": model and f"{listing(map(model.labels.full, model.names), 300)}.",
            "Settings, selection and importance": _ELSEWHERE,
            "Threshold selection": facts["threshold"],
        },
        "Assessment": {"Performance statistics": joined("scores")},
        "Prediction": {
            "Prediction output": joined("change", "dispersal", "refugia") or "Maps of suitability, and their areas.",
            "Parameter uncertainty": joined("intervals") or "It was not estimated.",
            "Scenario uncertainty": joined("ensemble") or "There was one scenario for each pathway and period.",
            "Novel environments": joined("novelty"),
        },
    }
    return {"paragraph": f"{joined(*_PARAGRAPH)} {closing}", "references": cited.references(), "odmap": odmap}


def _parts(result: RangeComparison) -> dict[str, list[str]]:
    """Return the climate models, the pathways and the periods that are known, as a paper writes them."""
    return {
        part: sorted({Future(**{part: value}).title for value in values if value}, key=natural_key)
        for part, values in zip(Future._fields, zip(*result.plan.futures.values()))
    }


def _model_facts(result: RangeComparison, cite: Cite) -> dict[str, str]:
    model, verdict, species = result.model, result.verdict, result.species or "the species"
    action = "projected a distribution model" if result.scenarios else "compared maps of suitability"
    facts = {
        "model": f"We {action} of {species} in Redstart {__version__}.",
        "threshold": f"Cells were suitable from {result.description}.",
    }
    if model:
        presences = int(model.settings.get("presences", 0))
        fitted = f", fitted to {count(presences, 'presence')}" if presences else ""
        facts["model"] += (
            f" The model was {describe_learner(model.core, presences, cite)}{fitted}. It used "
            f"{model.labels.listing(model.names)}."
        )
    if verdict:
        folds = model.settings.get("folds") if model else None
        spatial = f" in spatial cross-validation {cite('Roberts et al. 2017')}" if folds and folds != "random" else ""
        facts["scores"] = (
            f"Its held-out AUC{spatial} was {verdict.auc:.2f} (95% interval {verdict.low:.2f} to {verdict.high:.2f})."
        )
        if verdict.evidence_p is not None:
            better = "better" if verdict.has_evidence else "no better"
            facts["scores"] += (
                f" Its predictors did {better} than random maps of the same smoothness (p = {verdict.evidence_p:.3f})."
            )
    return facts


def _scenario_facts(result: RangeComparison, parts: dict[str, list[str]]) -> dict[str, str]:
    table, model = result.table, result.model
    named = [
        f"the {part.replace('_', ' ')}{'s' * (len(values) > 1)} {listing(values)}"
        for part, values in parts.items()
        if values
    ]
    which = "; ".join(named) or listing(result.plan.futures)
    facts = {"scenarios": f"We used {count(len(result.plan.futures), 'scenario')}: {which}."}
    if model and (reused := list(dict.fromkeys(name for scenario in result.scenarios for name in scenario.reused))):
        facts["constant"] = f"We held {model.labels.listing(reused)} as at present."
    novelty = []
    if model and "extrapolated" in table:
        novelty.append(
            f"In up to {table['extrapolated'].max():.1%} of a map, a predictor lay outside its training range. There, "
            f"{beyond_training(model.core)}."
        )
    if "no_analogue_km2" in table:
        novelty.append("Cells with no analogue in the training data were counted as neither suitable nor unsuitable.")
    if result.summary["climate_models"].max() > 1:
        facts["ensemble"] = (
            "For each pathway and period, we averaged the areas and their changes over the climate models with equal "
            "weights"
            + ", and mapped the mean suitability, its standard deviation and the share of models that called a cell "
            "suitable" * ("mean" in result.maps.files) + "."
        )
    if "suitable_low_km2" in table:
        refits = "refits of the model and its threshold" if result.scenarios else "the thresholds that match refits"
        facts["intervals"] = f"The 95% intervals are jackknife intervals from {refits} without each fold."
    return {**facts, "novelty": " ".join(novelty)}


def _change_facts(result: RangeComparison) -> dict[str, str]:
    if WITH not in result.table:
        return {}
    facts = {
        "change": "We measured the area lost, kept and gained on the WGS 84 ellipsoid, with full dispersal and with "
        "none."
    }
    if "uncertain_km2" in result.table:
        facts["change"] += (
            " Where suitable land had no analogue in a scenario, we took the change as midway between losing and "
            "keeping it."
        )
    if dispersal := result.plan.dispersal:
        origin = "the present range" if result.plan.origin else "the land that is suitable at present"
        facts["dispersal"] = (
            f"With limited dispersal, new land counted only if it lay within {dispersal.km_per_year:g} km a year of "
            f"{origin}, from {dispersal.baseline_year} to the middle of each period, in a straight line with no "
            "barriers."
        )
    if OVERALL in result.refugia and len(result.plan.futures) > 1:
        facts["refugia"] = "Refugia were the cells that were suitable at present and in every scenario."
    return facts
