"""The jackknife of predictors."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..learners.base import Learner
from ..measures.subsets import SubsetModels
from ..runtime.tasks import run_tasks
from ..samples.samples import Samples


def jackknife(samples: Samples, learner: Learner, test: Samples | None, metric: str, seed: int) -> pd.DataFrame:
    """Return training and held-out scores with only, and without, each predictor."""
    models = SubsetModels(samples, learner, test, seed)
    models.fit_baseline(samples.names)

    def scores(names: list[str]) -> tuple[float, float]:
        return (models.training_score(names, metric), models.test_score(names, metric)) if names else (np.nan, np.nan)

    subsets = [part for name in samples.names for part in ([name], [n for n in samples.names if n != name])]
    *pairs, full = run_tasks(scores, [*subsets, samples.names])
    columns = [f"{part}_{kind}" for kind in ("with_only", "without") for part in ("train", "test")]
    table = pd.DataFrame(np.reshape(pairs, (-1, 4)), columns=columns).assign(train_all=full[0], test_all=full[1])
    table.insert(0, "predictor", samples.names)
    return table.sort_values("test_with_only", ascending=False, kind="stable", ignore_index=True)
