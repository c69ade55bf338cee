"""How firm a selection is: over spatial resamples, against stand-ins, and in its size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..measures.correlation import quick_correlations
from ..runtime.monitor import stage
from ..runtime.tasks import run_tasks
from ..samples.folds import splits
from ..samples.samples import Samples
from ..selection.base import Selector
from ..selection.forward import ForwardSelector, best_subsets_by_size
from ..selection.gains import FittedSubset, GainScorer
from .crossvalidation import Evaluation
from .uncertainty import estimate_auc

_STAND_IN_FROM = 0.8
_NEGLIGIBLE = 0.05
_RESAMPLED_SHARE = 0.8
_SIZES_PAST_CHOSEN = 2


@dataclass(frozen=True)
class Stability:
    """The stability of a selection.

    `chosen` is resamples × predictors. `stand_ins` lists, for each kept predictor, those that do as well. `sizes` has
    the held-out AUC and its interval for each number of predictors, if the method has a path.
    """

    chosen: pd.DataFrame
    stand_ins: dict[str, list[str]]
    sizes: pd.DataFrame | None

    def times(self, name: str, or_stand_in: bool = False) -> int:
        """Return how many resamples chose the predictor or, if asked, one of its stand-ins."""
        names = [name, *(self.stand_ins.get(name, ()) if or_stand_in else ())]
        return int(self.chosen.to_numpy()[:, list(map(self.chosen.columns.get_loc, names))].any(axis=1).sum())

    @property
    def index(self) -> float:
        return stability_index(self.chosen.to_numpy())

    @property
    def group_index(self) -> float:
        """The index when a predictor and its stand-ins count as one."""
        leader = {other: name for name, others in self.stand_ins.items() for other in others}
        return stability_index(self.chosen.T.groupby(lambda name: leader.get(name, name)).any().T.to_numpy())

    def phrase(self, name: str) -> str:
        """Return the name with its stand-ins, such as "bio1, or equally bio11"."""
        others = self.stand_ins.get(name)
        return f"{name}, or equally {' or '.join(others)}" if others else name


def stability_index(chosen: np.ndarray) -> float:
    """Return the index of Nogueira, Sechidis and Brown (2018): 1 if all resamples agree, about 0 by chance."""
    share = chosen.mean()
    return 1.0 if share == 1 else float(1 - chosen.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def assess_stability(
    selector: Selector, samples: Samples, evaluation: Evaluation, resamples: int, seed: int, size_curve: bool = True
) -> Stability:
    """Repeat a selection that was fitted on all rows on spatial resamples, and return its stability.

    The training folds are the first resamples, and the rest are as large.
    """
    blocks, rng = evaluation.blocks, np.random.default_rng(seed)
    presences, draws = np.bincount(blocks, samples.y), []
    for _ in range(resamples - len(evaluation.fits)):
        # Whole blocks are left out, in random order, until a fifth of the presences is gone.
        order = rng.permutation(blocks.max() + 1)
        before = np.cumsum(presences[order]) - presences[order] / 2
        rows = np.flatnonzero(np.isin(blocks, order[before < _RESAMPLED_SHARE * samples.presences]))
        draws += [rows] if 0 < samples.y[rows].sum() < len(rows) else []
    with stage(0, 0.7):
        more = list(run_tasks(lambda rows: clone(selector).fit_samples(samples.take(rows)).selected_, draws))
    selections = [*(fitted.selector.selected_ for fitted in evaluation.fits), *more]
    chosen = pd.DataFrame([np.isin(samples.names, names) for names in selections], columns=samples.names)
    with stage(0.7, 0.8):
        stand_ins = find_stand_ins(selector.selected_, samples)
    with stage(0.8, 1):
        sizes = (
            _size_curve(selector, samples, evaluation) if size_curve and isinstance(selector, ForwardSelector) else None
        )
    return Stability(chosen, stand_ins, sizes)


def find_stand_ins(kept: Sequence[str], samples: Samples) -> dict[str, list[str]]:
    """Return, for each kept predictor, the dropped ones that could take its place.

    A dropped predictor stands in for the kept one it is most correlated with, if swapping them changes MaxEnt's log
    density at the presences by no more than one standard error, or a twentieth of the gain.
    """
    matrix = quick_correlations(samples).abs()
    alike = matrix.drop(index=list(kept), errors="ignore")[[name for name in kept if name in matrix]]
    close = alike[alike.max(axis=1) >= _STAND_IN_FROM]
    if close.empty:
        return {}
    close = close.loc[close.max(axis=1).sort_values(ascending=False, kind="stable").index].idxmax(axis=1)
    gains, presences = GainScorer(samples), samples.X[samples.y == 1]
    best = gains.fit(kept, FittedSubset())

    own = gains.log_densities([best], presences)[0]

    def as_good(pair: tuple[str, str]) -> bool:
        swapped = gains.fit([pair[0] if name == pair[1] else name for name in kept], best)
        loss = own - gains.log_densities([swapped], presences)[0]
        return bool(loss.mean() <= max(loss.std() / np.sqrt(len(loss)), _NEGLIGIBLE * best.gain, 1e-6))

    found: dict[str, list[str]] = {}
    for good, (other, name) in zip(run_tasks(as_good, list(close.items())), close.items()):
        if good:
            found.setdefault(name, []).append(other)
    return found


def _size_curve(selector: ForwardSelector, samples: Samples, evaluation: Evaluation) -> pd.DataFrame:
    """Return MaxEnt's held-out AUC for each fold's own best subset of each size, and for all the predictors."""
    fold, total = np.asarray(samples.fold), len(samples.names)
    sizes = sorted(
        {*range(max(len(selector.keep), 1), min(len(selector.selected_) + _SIZES_PAST_CHOSEN, total) + 1), total}
    )
    folds = splits(fold)

    def held_out(at: int) -> np.ndarray:
        train, unseen, own = samples.take(folds[at][0]), samples.X.iloc[folds[at][1]], evaluation.fits[at].selector
        gains = GainScorer(train)
        path = best_subsets_by_size(own, train, gains, max(sizes[:-1], default=1))  # type: ignore[arg-type]
        path[total] = gains.fit(train.names, path[max(path)])
        return gains.log_densities([path[max(known for known in path if known <= size)] for size in sizes], unseen)

    scores = np.empty((len(sizes), len(samples)))
    for part, (_, test) in zip(run_tasks(held_out, range(len(folds))), folds):
        scores[:, test] = part
    estimates = [estimate_auc(samples.y, row, fold, evaluation.blocks) for row in scores]
    columns = {key: [getattr(estimate, key) for estimate in estimates] for key in ("auc", "low", "high")}
    return pd.DataFrame({"predictors": sizes, **columns, "chosen": np.equal(sizes, len(selector.selected_))})
