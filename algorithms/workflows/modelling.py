"""Evaluating and selecting on a samples table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ..evaluation.crossvalidation import Evaluation, Fitted, Procedure, cross_validate_and_fit
from ..evaluation.evidence import Evidence, weigh_evidence
from ..evaluation.position import position_auc
from ..evaluation.stability import Stability, assess_stability
from ..rasters.sources import RasterSource
from ..runtime.monitor import note, stage, warn
from ..samples.folds import FoldSettings, with_folds
from ..samples.samples import Samples
from ..selection.base import Selector
from ..verdict import Verdict
from .auxiliary_data import with_wider_rasters
from .sample_table import SampleTable
from .selection_log import SelectionLog


@dataclass(frozen=True)
class Assessment:
    """The cross-validation, the test against random maps if the samples have positions, and what the two say."""

    evaluation: Evaluation
    evidence: Evidence | None
    verdict: Verdict


@dataclass(frozen=True)
class Selection:
    """A selector fitted to all the samples, the assessment of the whole procedure, and how stable the choice is."""

    samples: Samples
    selector: Selector
    assessment: Assessment
    stability: Stability

    def table(self) -> pd.DataFrame:
        """Return a row for each predictor, the kept ones first."""
        kept, stability, evidence = self.selector.selected_, self.stability, self.assessment.evidence
        names = [*kept, *(name for name in self.samples.names if name not in kept)]
        choices = {
            "predictor": names,
            "selected": [name in kept for name in names],
            "frequency": [stability.times(name) / len(stability.chosen) for name in names],
            "group_frequency": [stability.times(name, or_stand_in=True) / len(stability.chosen) for name in names],
            "stand_ins": [";".join(stability.stand_ins.get(name, ())) or None for name in names],
            "reason": [self.selector.reasons_[name] for name in names],
            "evidence_p": [(evidence.p_values if evidence else {}).get(name, float("nan")) for name in names],
        }
        return pd.DataFrame(choices)


def select_predictors(
    source: SampleTable,
    procedure: Procedure,
    folds: FoldSettings,
    seed: int,
    resamples: int,
    rasters: Sequence[RasterSource] = (),
    log: SelectionLog | None = None,
) -> Selection:
    """Select predictors on all the rows, and score the procedure in folds. `rasters` are of a wider area."""
    samples = with_wider_rasters(source.folded(folds, seed), procedure.learner, rasters)
    fitted, assessment, stability = select_and_score(samples, procedure, resamples, seed)
    if log:
        log.add(samples, procedure.selector, fitted.selector.selected_)
    return Selection(samples, fitted.selector, assessment, stability)


def evaluate_model(
    source: SampleTable,
    procedure: Procedure,
    folds: FoldSettings,
    seed: int,
    rasters: Sequence[RasterSource] = (),
    log: SelectionLog | None = None,
) -> tuple[Samples, Assessment]:
    """Cross-validate a procedure, and return the samples that it was scored on, and its assessment.

    If the `log` holds a selection that chose the fields on these rows, that is repeated in each fold too.
    """
    samples, selector = log.whole_selection(source, procedure.selector) if log else (source.samples, procedure.selector)
    samples = with_wider_rasters(with_folds(samples, folds, seed), procedure.learner, rasters)
    with stage(0, 0.85, "Cross-validating"):
        evaluation, fitted = cross_validate_and_fit(Procedure(selector, procedure.learner), samples)
    with stage(0.85, 1):
        return samples, assess(samples, evaluation, fitted.selector.selected_, seed)


def assess(samples: Samples, evaluation: Evaluation, kept: Sequence[str], seed: int) -> Assessment:
    """Add the evidence for the predictors, and the score of position alone, to an evaluation."""
    with stage(0, 0.8, "Testing the predictors against random maps"):
        evidence = weigh_evidence(samples, kept, seed)
    with stage(0.8, 1):
        verdict = replace(evaluation.estimate.verdict, position_auc=position_auc(samples, seed))
    if evidence is None:
        warn("The predictors cannot be tested against random maps, since the samples have no positions.")
    else:
        verdict = replace(verdict, evidence_p=evidence.p_value, supported=tuple(evidence.supported))
    verdict = verdict.named(samples.labels.in_sentence)
    note(str(verdict))
    return Assessment(evaluation, evidence, verdict)


def select_and_score(
    samples: Samples, procedure: Procedure, resamples: int, seed: int, size_curve: bool = True
) -> tuple[Fitted, Assessment, Stability]:
    """Return the fit on all rows, the assessment of the whole procedure, and how firm its selection is."""
    with stage(0, 0.55, "Selecting predictors and fitting, in each fold and on all the rows"):
        evaluation, fitted = cross_validate_and_fit(procedure, samples)
    with stage(0.55, 0.9, "Testing how firm the selection is"):
        stability = assess_stability(fitted.selector, samples, evaluation, resamples, seed, size_curve)
    note(f"Selected: {'; '.join(map(stability.phrase, fitted.selector.selected_))}.")
    with stage(0.9, 1):
        return fitted, assess(samples, evaluation, fitted.selector.selected_, seed), stability
