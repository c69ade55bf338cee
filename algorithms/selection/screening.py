"""Screens that remove collinear predictors without looking at the species."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from .. import defaults
from ..errors import InputError
from ..measures.correlation import correlation_matrix, inflation_factors, strongest_pair
from ..runtime.monitor import checkpoint
from ..samples.samples import Samples
from .base import Selector


class _Screen(Selector):
    """A selector that drops the `_worst` of the collinear predictors until none is over the limit."""

    supervised = False
    method = "pearson"
    usual = defaults.CORRELATION_THRESHOLD

    def __init__(
        self,
        threshold: float = 0,
        keep: Sequence[str] = (),
        uninformative: str = "all",
        reference: pd.DataFrame | None = None,
    ) -> None:
        self.threshold = threshold
        self.keep = keep
        self.uninformative = uninformative
        self.reference = reference

    @property
    def uses_response(self) -> bool:
        return self.uninformative == "presences"

    @property
    def limit(self) -> float:
        return self.threshold or self.usual

    def _select(self, samples: Samples) -> list[str]:
        if (self.limit > 1) != (self.usual > 1):
            expected = "above 1" if self.usual > 1 else "between 0 and 1"
            raise InputError(
                f"{self.limit:g} is no threshold for “{self.method_name}”. Give one {expected}, such as {self.usual:g}."
            )
        names = self._varying(samples)
        left = self.matrix_ = correlation_matrix(samples.keep(names), self.reference, self.method)
        while len(left) > 1 and (worst := self._worst(left)):
            checkpoint()
            name, self.reasons_[worst[0]] = worst
            left = left.drop(index=name, columns=name)
        kept = [name for name in names if name not in self.reasons_]
        for name in kept:
            self.reasons_[name] = (
                "Categories are not screened."
                if name in samples.categorical
                else "It does not repeat the other kept predictors."
            )
        return kept

    def _worst(self, matrix: pd.DataFrame) -> tuple[str, str] | None:
        """Return the predictor to drop next, and why."""
        raise NotImplementedError


class PearsonScreen(_Screen):
    """Drop predictors until no pair has a high Pearson correlation.

    Of the most correlated pair, the member that is more correlated with the rest goes first.

    Parameters
    ----------
    threshold : float, default=0
        The |r| that all pairs must be under. 0 stands for the usual 0.7.
    keep : list of str, default=()
        Predictors that are never dropped.
    uninformative : {"all", "presences"}, default="all"
        Predictors that are constant over these rows are dropped first.
    reference : data frame, optional
        A separate sample on which to measure the correlations.

    Attributes
    ----------
    selected_ : list of str
        The names of the kept predictors.
    reasons_ : dict
        Why each predictor is in or out.
    matrix_ : data frame
        The correlations among the continuous predictors.

    Examples
    --------
    >>> X = [[1, 2, 5], [2, 4, 1], [3, 6, 4], [4, 8, 2], [5, 10, 5]]
    >>> PearsonScreen().fit(X).selected_
    ['x0', 'x2']
    """

    method_name = "pearson"

    def _worst(self, matrix: pd.DataFrame) -> tuple[str, str] | None:
        pair = strongest_pair(matrix, self.keep)
        if pair is None or abs(pair[2]) < self.limit:
            return None
        return pair[0], f"It is correlated with “{pair[1]}” at r = {pair[2]:.2f}."


class SpearmanScreen(PearsonScreen):
    """Drop predictors until no pair has a high Spearman correlation.

    Of the most correlated pair, the member that is more correlated with the rest goes first.

    Parameters
    ----------
    threshold : float, default=0
        The |r| that all pairs must be under. 0 stands for the usual 0.7.
    keep : list of str, default=()
        Predictors that are never dropped.
    uninformative : {"all", "presences"}, default="all"
        Predictors that are constant over these rows are dropped first.
    reference : data frame, optional
        A separate sample on which to measure the correlations.

    Attributes
    ----------
    selected_ : list of str
        The names of the kept predictors.
    reasons_ : dict
        Why each predictor is in or out.
    matrix_ : data frame
        The correlations among the continuous predictors.

    Examples
    --------
    >>> X = [[1, 2, 5], [2, 4, 1], [3, 6, 4], [4, 8, 2], [5, 10, 5]]
    >>> SpearmanScreen().fit(X).selected_
    ['x0', 'x2']
    """

    method_name = method = "spearman"


class VifScreen(_Screen):
    """Drop the predictor with the highest variance inflation factor until all are under the threshold.

    Parameters
    ----------
    threshold : float, default=0
        The factor that all predictors must be under. 0 stands for the usual 10.
    keep : list of str, default=()
        Predictors that are never dropped.
    uninformative : {"all", "presences"}, default="all"
        Predictors that are constant over these rows are dropped first.
    reference : data frame, optional
        A separate sample on which to measure the correlations.

    Attributes
    ----------
    selected_ : list of str
        The names of the kept predictors.
    reasons_ : dict
        Why each predictor is in or out.
    matrix_ : data frame
        The correlations among the continuous predictors.

    Examples
    --------
    >>> X = [[1, 2, 5], [2, 4, 1], [3, 6, 4], [4, 8, 2], [5, 10, 5]]
    >>> VifScreen(keep=["x0"]).fit(X).selected_
    ['x0', 'x2']
    """

    method_name = "vif"
    usual = defaults.VIF_THRESHOLD

    def _worst(self, matrix: pd.DataFrame) -> tuple[str, str] | None:
        factors = inflation_factors(matrix).drop(list(self.keep), errors="ignore").clip(upper=1e8)[::-1]
        highest = factors.max()
        if not highest >= self.limit:
            return None
        size = "unbounded" if highest >= 1e8 else f"{highest:,.1f}"
        return factors.idxmax(), f"The other predictors explain it (VIF {size})."
