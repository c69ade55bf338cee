"""What a reader must bear in mind about a model, beside its verdict."""

from __future__ import annotations

from .. import defaults
from ..data.samples import Samples
from ..evaluation.crossvalidation import Evaluation
from ..evaluation.stability import Stability
from ..text import count, listing
from ..workflows.species import SpeciesResult


def cautions(evaluation: Evaluation, samples: Samples, about_selection: list[str]) -> list[str]:
    table = evaluation.table
    found = []
    if not evaluation.estimate.beats_chance:
        found.append("Records from more places, or predictors closer to the species' needs, may give a better answer.")
    if samples.presences < defaults.FEW_PRESENCES:
        found.append(f"It rests on only {count(samples.presences, 'presence')}; a few more could change it a lot.")
    if table["auc"].max() - table["auc"].min() > 0.2:
        found.append(
            f"It does not do equally well everywhere: AUC runs from {table['auc'].min():.2f} to "
            f"{table['auc'].max():.2f} over the folds."
        )
    found += about_selection
    if samples.zeros == "background":
        found.append(
            "Suitability is relative, not a probability of presence, and it reflects where people looked as well "
            "as where the species lives."
        )
    return found


def species_cautions(result: SpeciesResult) -> list[str]:
    found = cautions(result.evaluation, result.samples, doubts(result.selector.selected_, result.stability))
    if result.map.extrapolated > 0.01:
        found.insert(
            int(not result.evaluation.estimate.beats_chance),
            f"In {result.map.extrapolated:.0%} of the map, a predictor is outside the range that the model was "
            "trained on. Suitability there is extrapolated.",
        )
    return found


def doubts(selected: list[str], stability: Stability) -> list[str]:
    shaky = [name for name in selected if stability.times(name, or_stand_in=True) <= len(stability.chosen) / 2]
    if not shaky:
        return []
    return [
        f"The choice of {listing(shaky)} is not firm: at least half of the spatial resamples did without "
        f"{'each' if len(shaky) > 1 else 'it'}, and without any stand-in."
    ]
