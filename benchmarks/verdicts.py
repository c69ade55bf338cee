"""Whether the verdict tells real predictors from random maps, and a useful map from a useless one."""

import inaturalist
import numpy as np
from common import each
from inaturalist import real_species, species_names
from nceas import every_species

from redstart.algorithms import defaults
from redstart.algorithms.evaluation.crossvalidation import Procedure, cross_validate, cross_validate_and_fit
from redstart.algorithms.evaluation.evidence import weigh_evidence
from redstart.algorithms.learners import make_learner
from redstart.algorithms.measures.importance import held_out_importance
from redstart.algorithms.measures.metrics import at_threshold, auc, thresholds
from redstart.algorithms.samples.folds import FoldSettings, with_folds
from redstart.algorithms.selection import make_selector

CASES = 100
CONTROLS = {
    "climate from elsewhere": inaturalist.with_climate_from_elsewhere,
    "noise at 2 cells": lambda samples, random: inaturalist.with_noise(samples, 2, random),
    "noise at 6 cells": lambda samples, random: inaturalist.with_noise(samples, 6, random),
    "noise at 20 cells": lambda samples, random: inaturalist.with_noise(samples, 20, random),
    "1 cluster": lambda _, random: inaturalist.random_clusters(1, random),
    "4 clusters": lambda _, random: inaturalist.random_clusters(4, random),
    "12 clusters": lambda _, random: inaturalist.random_clusters(12, random),
    "random classes": lambda samples, random: inaturalist.with_random_classes(samples, 6, random),
    "repeated rows on noise": lambda samples, random: inaturalist.with_repeats(
        inaturalist.with_noise(samples, 6, random), random
    ),
}


def _default():
    return Procedure(make_selector("forward"), make_learner("ensemble"))


def evidence(folder):
    """The share of cases with EVIDENCE_P at most 0.05: the test species, and controls made from the first 100."""
    table = each(_tested, enumerate(species_names()))
    print(table.groupby("case", sort=False)["passed"].agg(["size", "mean"]).round(3).to_string())


def _tested(item):
    number, name = item
    samples = real_species(name)
    cases = {"own climate": samples, "own climate as nine classes": inaturalist.with_climate_classes(samples)}
    for at, (case, make) in enumerate(CONTROLS.items() if number < CASES else ()):
        cases[case] = make(samples, np.random.default_rng([1, number, at]))
    for case, rows in cases.items():
        yield {"case": case, "passed": weigh_evidence(rows, (), 0).passed}


def white_noise(folder):
    """The default procedure on the records of 100 test species, with 19 layers of white noise."""
    table = each(_on_white_noise, enumerate(species_names()[:CASES]))
    print(f"Mean AUC {table['auc'].mean():.3f}; {table['skill'].value_counts().to_dict()}")
    print(f"Highest importance: median {table['importance'].median():.3f}, most {table['importance'].max():.3f}")


def _on_white_noise(item):
    number, name = item
    samples = inaturalist.with_noise(real_species(name), 0, np.random.default_rng([2, number]))
    samples = with_folds(samples, FoldSettings(), 0)
    evaluation = cross_validate(_default(), samples)
    kept = make_selector("forward").fit_samples(samples).selected_
    importance = held_out_importance([fit.learner for fit in evaluation.fits], samples, 0, kept).mean().max()
    yield {"auc": evaluation.estimate.auc, "skill": evaluation.estimate.verdict.skill, "importance": importance}


def surveys(folder):
    """The default procedure on NCEAS with target-group background: its SKILL and thresholds by the surveys."""
    table = each(_surveyed, every_species())
    good = table[table["survey AUC"] >= 0.7]
    print(f"Survey AUC {table.groupby('region')['survey AUC'].mean().mean():.4f}")
    print(f"Of {len(good)} species with a survey AUC of 0.7 or more: {good['skill'].value_counts().to_dict()}")
    print(f"Of the others: {table.drop(good.index)['skill'].value_counts().to_dict()}")
    print(f"TSS on the surveys\n{table[list(defaults.THRESHOLD_RULES)].mean().round(3).to_string()}")


def _surveyed(species):
    (sites, there), samples = species.survey(), with_folds(species.samples("target"), FoldSettings(), 0)
    evaluation, fitted = cross_validate_and_fit(_default(), samples)
    scores = fitted.learner.suitability(sites)
    rules = {**fitted.thresholds, **thresholds(samples.y, evaluation.held_out)}
    yield {
        "region": species.region,
        "skill": evaluation.estimate.verdict.skill,
        "survey AUC": auc(there, scores),
        **{rule: at_threshold(there, scores, value)["tss"] for rule, value in rules.items()},
    }
