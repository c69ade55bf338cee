"""Keep the predictors that one ranker, or a consensus of several, puts on top."""

from __future__ import annotations

import math
from collections.abc import Sequence
from inspect import signature
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import defaults
from ..errors import InputError
from ..learners.adapter import as_learner
from ..measures import voting
from ..runtime.monitor import stage
from ..samples.samples import Samples
from . import RANKERS
from .base import Selector


class RankSelector(Selector):
    """Keep the predictors that one ranker, or a consensus of several, puts on top.

    Without `max_predictors` or `share` it keeps half, except that Boruta alone keeps what it confirms.

    Parameters
    ----------
    methods : list of str, default=("relieff", "mutual_information", "permutation", "shap")
        The rankers, as words of `RANKERS`.
    consensus : {"borda", "reciprocal"}, default="borda"
        Whether the rankings are joined by the sum of the ranks, or of their reciprocals.
    max_predictors : int, default=0
        The number of predictors to keep.
    share : float, default=0
        The percentage of predictors to keep, rounded up.
    ranking_learner : str or classifier, default="forest"
        The model behind permutation importance and SHAP.
    sample_size : int, default=1000
        The most rows that MultiSURF uses.
    seed : int, default=0
        The seed of the random draws.
    keep : list of str, default=()
        Predictors that are never dropped.
    uninformative : {"all", "presences"}, default="all"
        Predictors that are constant over these rows are dropped first.

    Attributes
    ----------
    selected_ : list of str
        The names of the kept predictors.
    reasons_ : dict
        Why each predictor is in or out.
    ranking_ : data frame
        Every predictor, best first, with each method's score and rank.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(300, 3))
    >>> RankSelector(["anova"], max_predictors=1).fit(X, X[:, 1] > 1).selected_
    ['x1']
    """

    choices: ClassVar = {"methods": RANKERS, "consensus": ("borda", "reciprocal")}

    def __init__(
        self,
        methods: Sequence[str] = defaults.RANKERS,
        consensus: str = "borda",
        max_predictors: int = 0,
        share: float = 0,
        ranking_learner: str = "forest",
        sample_size: int = defaults.MULTISURF_ROWS,
        seed: int = 0,
        keep: Sequence[str] = (),
        uninformative: str = "all",
    ) -> None:
        self.methods = methods
        self.consensus = consensus
        self.max_predictors = max_predictors
        self.share = share
        self.ranking_learner = ranking_learner
        self.sample_size = sample_size
        self.seed = seed
        self.keep = keep
        self.uninformative = uninformative

    @property
    def method_name(self) -> str:  # type: ignore[override]
        return self.methods[0] if len(self.methods) == 1 else "consensus"

    def _scores(self, word: str, samples: Samples) -> np.ndarray:
        scorer = RANKERS[word].load()
        settings = {"seed": self.seed, "size": self.sample_size, "learner": as_learner(self.ranking_learner, self.seed)}
        return scorer(samples, **{key: value for key, value in settings.items() if key in signature(scorer).parameters})

    def _select(self, samples: Samples) -> list[str]:
        if self.max_predictors and self.share:
            raise InputError("Both a number and a share of predictors to keep were given. Give one of them.")
        methods, names = [word for word in RANKERS if word in self.methods], self._varying(samples)
        scores = np.full((len(methods), len(samples.names)), np.nan)
        for at, word in enumerate(methods):
            with stage(at / len(methods), (at + 1) / len(methods), f"Ranking by {RANKERS[word].title}"):
                scores[at, np.isin(samples.names, names)] = self._scores(word, samples.keep(names))
        table = pd.DataFrame({"predictor": samples.names})
        table["score"] = (voting.borda if self.consensus == "borda" else voting.reciprocal_rank)(scores)
        for word, row in zip(methods, scores):
            table[word], table[f"{word}_rank"] = row, voting.ranks(row)
        if len(methods) == 1:
            table["score"] = scores[0]
        table = table.sort_values("score", ascending=False, kind="stable", ignore_index=True)

        size = self.max_predictors or top_count(self.share or 50, len(table))
        if methods == ["boruta"] and not (self.max_predictors or self.share):
            size = max(int(((table["boruta"] >= 2) | table["predictor"].isin(self.keep)).sum()), 1)
        selected = top_names(list(table["predictor"]), min(size, len(names)), self.keep)
        table.insert(1, "rank", np.arange(1, len(table) + 1))
        table.insert(2, "selected", table["predictor"].isin(selected))
        self.ranking_ = table
        by = RANKERS[methods[0]].title if len(methods) == 1 else "the consensus"
        for name, rank in zip(table["predictor"][: len(names)], table["rank"]):
            self.reasons_[name] = f"Ranked {rank} by {by}, which keeps {len(selected)}."
        return selected


def top_names(ranked: Sequence[str], size: int, keep: Sequence[str]) -> list[str]:
    """Return the names that must be kept and the best of the others, `size` in all, in ranked order."""
    others = [name for name in ranked if name not in keep][: max(size - len(keep), 0)]
    return [name for name in ranked if name in keep or name in others]


def top_count(share: float, predictors: int) -> int:
    """Return how many predictors make a share in percent, rounded up."""
    return min(max(math.ceil(share * predictors / 100 - 1e-9), 1), predictors)
