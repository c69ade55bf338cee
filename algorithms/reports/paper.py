"""What a paper needs from a run: a methods paragraph, its references, and an ODMAP table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn

from .. import __version__, defaults
from ..geodesy import box_in_degrees, crs_name
from ..learners.base import Learner
from ..learners.maxent import MaxEnt
from ..measures.correlation import correlated_pairs, correlations
from ..records.occurrences import OTHER_SPECIES, USED
from ..text import count, km2, listing, rounded
from ..verdict import NONE
from ..workflows.species import SpeciesResult
from .learner_words import features_in_words, settings_in_words
from .settings import selection_in_words

_REFERENCES = {
    "Allouche et al. 2006": "Allouche, O., Tsoar, A. and Kadmon, R. (2006). Assessing the accuracy of species "
    "distribution models: prevalence, kappa and the true skill statistic (TSS). Journal of Applied Ecology 43, "
    "1223–1232.",
    "Breiman 2001": "Breiman, L. (2001). Random forests. Machine Learning 45, 5–32.",
    "Friedman 2001": "Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. Annals of "
    "Statistics 29, 1189–1232.",
    "Geurts et al. 2006": "Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. Machine "
    "Learning 63, 3–42.",
    "Hirzel et al. 2006": "Hirzel, A. H., Le Lay, G., Helfer, V., Randin, C. and Guisan, A. (2006). Evaluating the "
    "ability of habitat suitability models to predict species presences. Ecological Modelling 199, 142–152.",
    "Ke et al. 2017": "Ke, G. et al. (2017). LightGBM: a highly efficient gradient boosting decision tree. Advances "
    "in Neural Information Processing Systems 30, 3146–3154.",
    "Pedregosa et al. 2011": "Pedregosa, F. et al. (2011). Scikit-learn: machine learning in Python. Journal of "
    "Machine Learning Research 12, 2825–2830.",
    "Phillips et al. 2009": "Phillips, S. J. et al. (2009). Sample selection bias and presence-only distribution "
    "models: implications for background and pseudo-absence data. Ecological Applications 19, 181–197.",
    "Phillips et al. 2017": "Phillips, S. J., Anderson, R. P., Dudík, M., Schapire, R. E. and Blair, M. E. (2017). "
    "Opening the black box: an open-source release of Maxent. Ecography 40, 887–893.",
    "Roberts et al. 2017": "Roberts, D. R. et al. (2017). Cross-validation strategies for data with temporal, "
    "spatial, hierarchical, or phylogenetic structure. Ecography 40, 913–929.",
    "Valavi et al. 2021": "Valavi, R., Elith, J., Lahoz-Monfort, J. J. and Guillera-Arroita, G. (2021). Modelling "
    "species presence-only data with random forests. Ecography 44, 1731–1742.",
    "Zurell et al. 2020": "Zurell, D. et al. (2020). A standard protocol for reporting species distribution models. "
    "Ecography 43, 1261–1277.",
}
_CITED_LEARNERS = {
    "forest": ("a down-sampled random forest", ["Breiman 2001", "Valavi et al. 2021"]),
    "boosted": ("boosted trees", ["Friedman 2001"]),
    "lightgbm": ("boosted trees in LightGBM", ["Ke et al. 2017"]),
}
_ENSEMBLE_TREES = (
    _CITED_LEARNERS["forest"],
    ("extremely randomised trees", ["Geurts et al. 2006"]),
    _CITED_LEARNERS["boosted"],
)


class Bibliography(set[str]):
    """The keys of the references that a text has cited."""

    def cite(self, *keys: str) -> str:
        """Return the citation in brackets, and note its references."""
        self.update(keys)
        return f"({'; '.join(keys)})"

    def references(self) -> list[str]:
        return [_REFERENCES[key] for key in sorted(self)]


Cite = Callable[..., str]


def paper_parts(result: SpeciesResult) -> dict[str, Any]:
    """Return the methods paragraph, its references and the ODMAP table.

    An ODMAP entry of None is one that only the author can give.
    """
    cited = Bibliography()
    facts = _facts(result, cited.cite)
    software = f"Redstart {__version__} with scikit-learn {sklearn.__version__} {cited.cite('Pedregosa et al. 2011')}"
    samples, estimate, kept = result.samples, result.evaluation.estimate, result.selector.selected_
    paragraph = " ".join(
        [
            f"We modelled the distribution of {result.records.species or 'the species'} in {software}.",
            *(facts[key] for key in ("records", "zeros", "predictors", "selection", "learner", "folds", "scores")),
            *(facts[key] for key in ("evidence", "calibration", "threshold", "range", "extrapolation") if facts[key]),
            f"We report the model by the ODMAP protocol {cited.cite('Zurell et al. 2020')}.",
        ]
    )
    west, south, east, north = box_in_degrees(result.stack.grid.bounds(result.window), result.stack.grid.crs)
    importance = result.importance.mean().sort_values(ascending=False)
    fates = [f"{number:,} {fate}" for fate, number in result.records.counts().items() if fate != USED]
    output = "a probability of presence" if result.model.gives_probability else "a relative index of suitability"
    labels, settings = samples.labels, settings_in_words(result.model.core, samples.presences)
    odmap = {
        "Overview": {
            "Authorship": None,
            "Model objective": f"Mapping and interpolation. The output is {output}.",
            "Focal taxon": result.records.species or None,
            "Location": "Withheld, since the species is sensitive."
            if result.model.settings["sensitive"]
            else f"Longitude {west:.2f} to {east:.2f}, latitude {south:.2f} to {north:.2f}.",
            "Spatial scale": f"Cells of about {result.stack.grid.cell_km():.3g} km.",
            "Temporal scale": None,
            "Biodiversity data": f"Presences and {samples.absence_type}.",
            "Hypotheses": None,
            "Assumptions": "The species is near equilibrium with its environment, the relevant drivers are among the "
            "predictors, and the zeros share any sampling bias of the records.",
            "Algorithms": facts["learner"],
            "Workflow": "Records were cleaned and reduced to one a cell; zeros and folds were made; the whole "
            "procedure was cross-validated, and then run on all the rows to give the map.",
            "Software": f"{software}; random seed {result.model.settings['seed']}.",
        },
        "Data": {
            "Sources and sampling design": None,
            "Sample size": f"{samples.describe()}.",
            "Cleaning": f"Left out: {listing(fates)}." if fates else "No record was left out.",
            "Absence or background data": facts["zeros"],
            "Data partitioning": facts["folds"],
            "Predictor variables": f"{'; '.join(map(labels.full, samples.names))}.",
            "Predictor sources and period": None,
            "Coordinate reference system": crs_name(result.stack.grid.crs),
        },
        "Model": {
            "Variable selection": facts["selection"],
            "Multicollinearity": _collinearity(result),
            "Model settings": settings[0] if len(settings) == 1 else settings,
            "Variable importance": "Fall in held-out AUC on permutation: "
            + f"{listing((f'{labels.in_sentence(name)} {drop:.3f}' for name, drop in importance.items()), len(kept))}.",
            "Non-independence": f"The AUC's interval treats {count(estimate.clusters, 'spatial group')} of presences "
            "as the independent units.",
            "Threshold selection": facts["threshold"],
        },
        "Assessment": {
            "Performance statistics": facts["scores"],
            "Evidence for the predictors": facts["evidence"] or None,
            "Plausibility check": "Response curves, with their spread over the folds, are in this report.",
        },
        "Prediction": {
            "Prediction output": f"The map gives {output}. {facts['calibration']} {facts['range']}",
            "Uncertainty": facts["extrapolation"],
        },
    }
    return {"paragraph": paragraph, "references": cited.references(), "odmap": odmap}


def _facts(result: SpeciesResult, cite: Cite) -> dict[str, str]:
    samples, estimate, means = result.samples, result.evaluation.estimate, result.evaluation.means()
    selector, area = result.selector, result.background.description
    zeros, blocks = len(samples) - samples.presences, samples.fold_method != "random"
    group = f" {cite('Phillips et al. 2009')}" if result.background.bias_correction else ""
    boyce = ""
    if not np.isnan(means["boyce"]):
        boyce = f" and the continuous Boyce index {means['boyce']:.2f} {cite('Hirzel et al. 2006')}"
    of_presence = int((~result.records.table.absent & (result.records.fate != OTHER_SPECIES)).sum())
    selection = "All of them were used."
    if selects := selector.method_name != "none":
        stability = f"{result.stability.group_index:.2f} over {len(result.stability.chosen)} spatial resamples"
        kept = samples.labels.listing(selector.selected_, 60)
        selection = f"{selection_in_words(selector.method_name)} kept {kept}. Its stability index was {stability}."
    return {
        "records": f"Of {count(of_presence, 'record')} of presence, {samples.presences:,} remained after cleaning and "
        "keeping one in each raster cell.",
        "zeros": f"They were compared with {count(zeros, 'absence')}."
        if samples.absence_type == "absences"
        else f"They were compared with {count(zeros, 'background point')} from {area}{group}.",
        "predictors": f"There {'was' if len(samples.names) == 1 else 'were'} "
        f"{count(len(samples.names), 'candidate predictor')}, on cells of about {result.stack.grid.cell_km():.3g} km.",
        "selection": selection,
        "learner": f"We fitted {describe_learner(result.model.core, samples.presences, cite)}.",
        "folds": f"We used {len(result.evaluation.fits)}-fold cross-validation on "
        + (f"spatial {samples.fold_method} {cite('Roberts et al. 2017')}" if blocks else "random folds")
        + f", repeating {'predictor selection and ' * selects}the fit within each training fold.",
        "scores": f"Held-out AUC was {estimate.auc:.2f} (95% interval {estimate.low:.2f} to {estimate.high:.2f}"
        f"{'' if estimate.beats_chance else ', which does not show it to be better than chance'}), "
        f"the true skill statistic {means['tss']:.2f} {cite('Allouche et al. 2006')}{boyce}.",
        "evidence": _evidence(result),
        "calibration": ""
        if result.calibration is None
        else "Suitability was turned into a probability of presence by a logistic curve fitted to the held-out "
        f"predictions; its held-out Brier score was {result.calibration.brier:.3f}.",
        "threshold": f"Cells were suitable from {result.threshold:.3g}, "
        f"{defaults.THRESHOLD_RULES[defaults.THRESHOLD_RULE]}. At it, {means['omission']:.0%} of held-out presences "
        "were omitted.",
        "range": _range(result),
        "extrapolation": _extrapolation(result),
    }


def range_sentence(result: SpeciesResult) -> str:
    """Return the likely range and the suitable area in plain words."""
    likely, areas = result.range, result.areas
    if result.assessment.verdict.skill == NONE:
        return f"Since the map has no skill, the range is only the {km2(likely.km2)} of the cells with records."
    return (
        f"The likely range is {_with_interval(likely.km2, likely.low, likely.high)}. In all, "
        f"{km2(areas['suitable_km2'])} of the {km2(areas['mapped_km2'])} on the map are suitable."
    )


def _with_interval(area: float, low: float, high: float) -> str:
    return km2(area) + ("" if np.isnan(low) else f" (95% interval {rounded(low)} to {rounded(high)})")


def _range(result: SpeciesResult) -> str:
    likely = result.range
    if result.assessment.verdict.skill == NONE:
        return "The model had no skill, so we took only the cells with records as the range."
    return (
        "For the range, we weighted suitability by the ratio of records found to records expected nearby, in a "
        f"Gaussian kernel of {rounded(likely.kernel_km)} km, and added the cells with records. That gave "
        f"{_with_interval(likely.km2, likely.low, likely.high)}, by a jackknife over the folds."
    )


def beyond_training(learner: Learner) -> str:
    """Return what the learner does outside its training range, as a clause."""
    if learner.method_name == "ensemble":
        return "suitability was made to fade with the distance from that range"
    clamps = getattr(learner, "clamp", True)
    return "predictors were held at the end of that range" if clamps else "responses were extrapolated"


def _extrapolation(result: SpeciesResult) -> str:
    beyond = beyond_training(result.model.core)
    wider = (
        " Suitability was also lowered where a smooth MaxEnt model against all the rasters' land rated a cell far "
        "below the presences."
    )
    return (
        f"In {result.map.extrapolated:.1%} of the map, a predictor lay outside its training range. There, {beyond}, "
        f"and the cells were counted apart from all areas.{wider * (result.samples.wider is not None)}"
    )


def _evidence(result: SpeciesResult) -> str:
    verdict, evidence = result.assessment.verdict, result.assessment.evidence
    if evidence is None or verdict.position_auc is None:
        return ""
    return (
        f"A smooth surface of position alone had a held-out AUC of {verdict.position_auc:.2f}. We compared what the "
        f"predictors added to that surface with what {len(evidence.null)} simulated stacks with the same variograms "
        f"and correlations added, after the same search (p = {evidence.p_value:.3f})"
        + (
            f"; singly, there was evidence for {result.samples.labels.listing(verdict.supported)}."
            if verdict.supported
            else "."
        )
    )


def describe_learner(learner: Learner, presences: int, cite: Cite) -> str:
    """Return the learner in the words of a methods paragraph."""
    if isinstance(learner, MaxEnt):
        multiplier = f"a regularisation multiplier of {learner.regularization:g}"
        features = features_in_words(learner, presences)
        return f"MaxEnt {cite('Phillips et al. 2017')} with {features} features and {multiplier}"
    if learner.method_name == "ensemble":
        features = features_in_words(learner, presences)
        maxent = f"two MaxEnt models {cite('Phillips et al. 2017')} with {features} features"
        trees = listing(f"{words} {cite(*keys)}" for words, keys in _ENSEMBLE_TREES)
        return f"an equally weighted ensemble of {trees}, together with {maxent}"
    if learner.method_name not in _CITED_LEARNERS:
        return f"a {learner.title}"
    words, keys = _CITED_LEARNERS[learner.method_name]
    return f"{words} {cite(*keys)}"


def _collinearity(result: SpeciesResult) -> str:
    found = correlated_pairs(correlations(result.samples.X[result.selector.selected_]))
    if len(found) == 0:
        return "Fewer than two continuous predictors were kept."
    first, second, r = found.iloc[0]
    pair = result.samples.labels.listing([first, second])
    return f"The strongest Spearman correlation among the kept predictors is {r:.2f}, between {pair}."
