"""SDMtune's and ScottKnott's procedures, on cases whose answers follow from their definitions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from redstart.algorithms.evaluation.scott_knott import scott_knott
from redstart.algorithms.learners.glm import Glm
from redstart.algorithms.learners.maxent import MaxEnt
from redstart.algorithms.measures.correlation import correlation_matrix
from redstart.algorithms.measures.subsets import Landscape, aicc
from redstart.algorithms.samples.samples import Samples
from redstart.algorithms.selection import removals
from redstart.algorithms.selection.elimination import Eliminator


def samples_of(y, **columns):
    return Samples(pd.DataFrame(columns), np.asarray(y), None, None, None, np.arange(len(y)))


class Scripted:
    """A study whose importances, correlations and scores are given, so that only the rule is under test.

    `shares` and `scores` are keyed by the predictors that are left, each of which is one letter.
    """

    measure, metric, keep = "importance", "auc", ()

    def __init__(self, shares, correlations=(), training=None, test=None):
        self.left, self.shares, self.jackknife, self.models = list(next(iter(shares))), shares, bool(test), self
        self.training_score = lambda names, _: training["".join(names)]
        self.test_score = lambda names, _: test["".join(names)]
        self.matrix = pd.DataFrame(np.eye(len(self.left)), list(self.left), list(self.left))
        for (first, second), r in dict(correlations).items():
            self.matrix.loc[first, second] = self.matrix.loc[second, first] = r

    removable, matrix_left = removals.Elimination.removable, removals.Elimination.matrix_left

    def importance(self):
        return pd.Series(self.shares["".join(self.left)], self.left, float)

    def removed_by(self, rule, level):
        gone = ""
        for removal in rule(self, [level]):
            self.left.remove(removal.name)
            gone += removal.name
        return gone


def test_varsel_starts_at_the_most_important_correlated_predictor_and_ranks_again():
    """a has no partner, so b leads, although d and e are the closest pair. b itself is the cheapest to lose."""
    study = Scripted(
        shares={"abcdef": [40, 30, 5, 15, 2, 8], "acdef": [40, 10, 20, 25, 5]},
        correlations={"bc": -0.7, "bf": 0.8, "de": 0.95, "ab": 0.69},
        training={"acdef": 0.90, "abdef": 0.88, "abcde": 0.89, "acef": 0.80, "acdf": 0.85},
    )
    assert study.removed_by(removals.varsel, 0.7) == "be"


def test_varsel_counts_a_negative_correlation_at_the_threshold():
    study = Scripted({"ab": [60, 40]}, {"ab": -0.7}, training={"a": 0.8, "b": 0.7})
    assert study.removed_by(removals.varsel, 0.7) == "b"


def test_reducevar_removes_one_at_a_time_while_at_or_under_the_threshold():
    """Once d has gone, c rises over the threshold and b falls to it."""
    study = Scripted({"abcd": [80, 13, 4, 3], "abc": [85, 5, 10], "ac": [94.9, 5.1]})
    assert study.removed_by(removals.reducevar, 5) == "db"


def test_the_jackknife_compares_with_the_first_model_and_tries_the_next_predictor():
    """Losing d hurts, so c goes. Losing b then only undoes that gain, which is allowed."""
    study = Scripted(
        shares={"abcd": [88, 5, 4, 3], "abd": [93, 4, 3], "ad": [97, 3]},
        test={"abcd": 0.80, "abc": 0.79, "abd": 0.83, "ab": 0.78, "ad": 0.80, "a": 0.799},
    )
    assert study.removed_by(removals.reducevar, 5) == "cb"


def test_importance_is_the_share_of_the_fall_in_auc():
    """Presences are where a and b are both 1, and the weights make a the stronger. The AUC of 1 then falls to 2/3
    when a is shuffled, and to 5/6 when b is. c is the same in both classes."""
    a, b, c = np.tile(np.indices((2, 2, 2), float).reshape(3, -1), 100)
    samples = replace(samples_of(a * b == 1, a=a, b=b, c=c), weight=np.where(b > a, 4.0, 1))
    state = Eliminator("reducevar", learner=Glm(), permutations=20).initial_state(samples)
    assert state.importance().tolist() == pytest.approx([200 / 3, 100 / 3, 0], abs=2)


def test_sdmtunes_rules_measure_spearmans_correlation():
    """The ranks differ by 1, 1, 1, 1 and 0, so rho is 1 − 6 × 4 / (5 × 24)."""
    samples = samples_of([1, 1, 0, 0, 0], a=[1.0, 2, 3, 4, 5], b=[2.0, 1, 4, 3, 500])
    assert Eliminator("varsel").initial_state(samples).matrix.loc["a", "b"] == pytest.approx(0.8)
    assert correlation_matrix(samples, None, "pearson").loc["a", "b"] == pytest.approx(0.71, abs=0.01)


def test_aicc_of_a_model_with_one_coefficient():
    """With 15 of 20 presences on the half of the background where a is 1, a cell there is three times as likely."""
    a = np.repeat([1.0, 0, 1, 0], [15, 5, 5000, 5000])
    samples = samples_of(np.arange(len(a)) < 20, a=a)
    model = MaxEnt("l", 1e-6, add_presences=False, tolerance=1e-12).fit(samples.X, samples.y)
    # The landscape has 100 such cells and 300 others, so the two chances are 3/600 and 1/600.
    landscape = Landscape(pd.DataFrame({"a": [1.0, 0, 0, 0]}), 400)
    likelihood = 15 * np.log(3 / 600) + 5 * np.log(1 / 600)
    assert aicc(model, samples, landscape) == pytest.approx(2 - 2 * likelihood + 4 / 18, abs=0.01)


def replicated(means):
    """Three replicates at −1, 0 and 1 from each mean: an error mean square of 1, with 2 degrees of freedom a row."""
    return np.add.outer(np.array(means, float), [-1, 0, 1])


@pytest.mark.parametrize(
    ("means", "blocked", "between", "variance"),
    [
        # The sum of squares between the groups, and (Σ(mean − grand mean)² + ν s² / 3) / (k + ν).
        ([3, 0], False, 4.5, (4.5 + 4 / 3) / 6),
        ([0, 4, 0.5], False, 9.375, (9.5 + 6 / 3) / 9),
        # Opposite slopes in the two rows leave the same residuals, with half the degrees of freedom.
        ([3, 0], True, 4.5, (4.5 + 4 / 3) / 4),
    ],
)
def test_scott_knott_splits_exactly_at_the_p_value_of_lambda(means, blocked, between, variance):
    scores = replicated(means)
    scores[1] = scores[1, ::-1]
    scores += np.array([0, 50, -20]) * blocked
    p = chi2.sf(np.pi / (2 * (np.pi - 2)) * between / variance, len(means) / (np.pi - 2))
    assert scott_knott(scores, blocked, 0.999 * p).tolist() == [1] * len(means)
    assert scott_knott(scores, blocked, 1.001 * p).tolist() == [1 if mean > 2 else 2 for mean in means]


def test_scott_knott_splits_each_group_again_and_numbers_from_the_best():
    assert scott_knott(replicated([10.2, 0, 30, 10, 0.3, 29.9, 20])).tolist() == [3, 4, 1, 3, 4, 1, 2]
