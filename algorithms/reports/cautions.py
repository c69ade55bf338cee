"""What a reader must bear in mind about a model, beside its verdict."""

from __future__ import annotations

from collections.abc import Sequence

from .. import defaults
from ..evaluation.crossvalidation import Evaluation
from ..evaluation.responses import Curve
from ..evaluation.stability import Stability
from ..rasters.labels import Labels
from ..samples.samples import Samples
from ..text import count, km2, listing
from ..workflows.species import SpeciesResult


def cautions(evaluation: Evaluation, samples: Samples, others: list[str]) -> list[str]:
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
    found += others
    if samples.absence_type == "background":
        found.append(
            "Suitability is relative, not a probability of presence, and it reflects where people looked as well "
            "as where the species lives."
        )
    return found


def species_cautions(result: SpeciesResult) -> list[str]:
    labels = result.samples.labels
    found = stability_cautions(result.selector.selected_, result.stability, labels)
    found += open_end_cautions(result.curves, labels)
    if result.range.no_analogue_km2 > 0.01 * result.range.km2:
        found.insert(
            0,
            f"Near the records, {km2(result.range.no_analogue_km2)} look suitable but have no analogue in the training "
            "rows. They are counted apart from the range.",
        )
    if result.samples.absence_type == "absences" and not result.model.gives_probability:
        found.append("MaxEnt's suitability is relative, not a probability of presence. Any other learner gives one.")
    return cautions(result.evaluation, result.samples, found)


def open_end_cautions(curves: Sequence[Curve], labels: Labels) -> list[str]:
    ends = [f"the {curve.open_end} {labels.in_sentence(curve.predictor.name)}" for curve in curves if curve.open_end]
    if not ends:
        return []
    return [
        f"Suitability peaks at {listing(ends)} in the study area. The data do not show the species' limit there, so "
        "a projection beyond it is a guess."
    ]


def stability_cautions(selected: list[str], stability: Stability, labels: Labels) -> list[str]:
    shaky = [name for name in selected if stability.times(name, or_stand_in=True) <= len(stability.chosen) / 2]
    if not shaky:
        return []
    return [
        f"The choice of {labels.listing(shaky)} is not firm: at least half of the spatial resamples did without "
        f"{'each' if len(shaky) > 1 else 'it'}, and without any stand-in."
    ]
