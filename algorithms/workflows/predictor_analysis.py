"""The predictors of a samples table, screened for correlation, ranked or jackknifed."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ..evaluation.jackknife import jackknife
from ..learners.base import Learner
from ..measures.correlation import correlated_pairs
from ..samples.folds import FoldSettings
from ..samples.samples import Samples
from ..selection.ranking import RankSelector
from ..tables.table import Table
from ..text import find_name
from .auxiliary_data import read_test_set
from .estimators import build_selector, match_kept
from .sample_table import SampleTable
from .selection_log import SelectionLog


def screen_correlation(
    source: SampleTable, method: str, log: SelectionLog, **settings: Any
) -> tuple[Samples, Any, pd.DataFrame]:
    """Return the samples, the fitted screen and the correlation of each pair. The table needs no response."""
    labelled = (
        bool(find_name(source.response, source.table.frame.columns)) or settings.get("uninformative") == "presences"
    )
    samples = source.read(labelled)
    screen: Any = build_selector(method, samples.names, **settings).fit_samples(samples)
    if labelled:
        log.add(samples, screen, screen.selected_)
    return samples, screen, correlated_pairs(screen.matrix_)


def rank_predictors(source: SampleTable, log: SelectionLog, **settings: Any) -> RankSelector:
    """Return a `RankSelector` of these settings, fitted to the samples."""
    selector = RankSelector(keep=match_kept(source.keep, source.samples.names), **settings)
    log.add(source.samples, selector, selector.fit_samples(source.samples).selected_)
    return selector


def jackknife_predictors(
    source: SampleTable, learner: Learner, test: Table | None, folds: FoldSettings, metric: str, seed: int
) -> pd.DataFrame:
    """Return the scores with only, and without, each predictor: on the `test` rows, or else in folds."""
    if test is None:
        return jackknife(source.folded(folds, seed), learner, None, metric, seed)
    return jackknife(source.samples, learner, read_test_set(test, source.response, source.samples), metric, seed)
