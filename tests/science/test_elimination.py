from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from support import virtual_samples

from redstart.algorithms.errors import InputError
from redstart.algorithms.evaluation.scott_knott import anova
from redstart.algorithms.learners import make_learner
from redstart.algorithms.learners.maxent import MaxEnt
from redstart.algorithms.learners.predictors import encoded
from redstart.algorithms.measures.metrics import swets_grade
from redstart.algorithms.measures.subsets import aicc
from redstart.algorithms.samples.reading import read_samples
from redstart.algorithms.selection import ELIMINATIONS, SELECTORS, make_selector
from redstart.algorithms.selection.elimination import Eliminator
from redstart.algorithms.selection.expert import read_priorities
from redstart.algorithms.selection.stepwise import stepwise_removals
from redstart.algorithms.tables.table import Table
from redstart.algorithms.workflows.auxiliary_data import read_test_set, sample_landscape
from redstart.algorithms.workflows.elimination import trace_elimination

SAMPLES = virtual_samples(0, 200, 800)
PRIORITIES = {"a": 2, "b": 2, "kind": 1}


@pytest.fixture(scope="module")
def sdmtune(data):
    """SDMtune's virtual species: its training rows, its test presences, and every complete cell."""
    rows = pd.read_csv(data / "reference/maxnet.csv").filter(regex="^bio|presence|part")
    train = read_samples(Table.from_columns(rows[rows["part"] != "test"]), categorical=["biome"])
    test = read_test_set(Table.from_columns(rows[rows["part"] == "test"]), "presence", train)
    return train, test, sample_landscape(train, (data / "americas").glob("*.tif"), 0)


def sdmtune_run(sdmtune, method, threshold, **settings):
    train, test, landscape = sdmtune
    selector = Eliminator(
        method, threshold, learner=MaxEnt("lqph", add_presences=False), reference=landscape.X, **settings
    )
    return trace_elimination(selector, train, test)[0], set(selector.selected_)


def test_aicc_equals_sdmtune(sdmtune):
    train, _, landscape = sdmtune
    assert landscape.cells == len(landscape.X) == 9766
    assert aicc(MaxEnt("lqph", add_presences=False).fit(train.X, train.y), train, landscape) == pytest.approx(
        5255.7, rel=0.01
    )


@pytest.mark.parametrize(
    ("method", "threshold", "jackknife", "kept", "auc"),
    [("varsel", 0.7, False, "bio1 bio5 bio12 bio17 biome", 0.8446), ("reducevar", 15, True, "bio1 bio7 bio17", 0.8533)],
)
def test_keeps_what_sdmtune_keeps(sdmtune, method, threshold, jackknife, kept, auc):
    steps, selected = sdmtune_run(sdmtune, method, threshold, jackknife=jackknife)
    assert selected == set(kept.split()), steps.to_string()
    assert list(steps["test_auc"].iloc[[0, -1]]) == pytest.approx([0.8506, auc], abs=0.003)


def test_reducevar_differs_from_sdmtune_only_by_a_near_tie(sdmtune):
    """After the same four removals, three predictors are within 3 points, and one permutation picks any of them."""
    steps, selected = sdmtune_run(sdmtune, "reducevar", 6)
    assert set(steps["removed"][1:5]) == {"bio16", "bio6", "bio7", "bio5"} and {"bio1", "bio8"} <= selected
    left = sdmtune[0].keep(steps["remaining"][4].split(";"))
    shares = (
        Eliminator("reducevar", learner=MaxEnt("lqph", add_presences=False), permutations=50)
        .initial_state(left)
        .importance()
    )
    assert np.ptp(shares[["bio12", "bio17", "biome"]]) < 3, shares
    outcomes = (sdmtune_run(sdmtune, "reducevar", 6, permutations=1, seed=seed)[1] for seed in range(40))
    assert {"bio1", "bio8", "bio12"} in outcomes


def test_contributions_sum_to_the_gain_and_follow_the_drivers():
    predictors, values = encoded(SAMPLES.X)
    data = values, SAMPLES.y == 1, np.ones(len(SAMPLES))
    model = MaxEnt().fit_encoded(predictors, *data)
    credit = dict(zip(SAMPLES.names, model.gain_by_predictor(*data)))
    assert sum(credit.values()) == pytest.approx(model.gain, rel=1e-6)
    assert min(credit["a"], credit["b"], credit["kind"]) > 10 * abs(credit["c"])


def test_maxents_quick_rescoring_equals_a_full_prediction():
    predictors, values = encoded(SAMPLES.X)
    model = MaxEnt("lqpht").fit(SAMPLES.X, SAMPLES.y)
    for index in range(len(predictors)):
        changed = values.copy()
        changed[index] = values[index][::-1]
        np.testing.assert_allclose(model.rescorer(values)(index, changed[index]), model.log_density(changed), atol=1e-8)


@pytest.mark.parametrize("learner", ["maxent", "glm"])
@pytest.mark.parametrize("method", ELIMINATIONS)
def test_every_rule_traces_what_it_selects_and_reaches_a_size(method, learner):
    settings = {"learner": make_learner(learner), "priorities": PRIORITIES, "threshold": 80 * (method == "stepwise")}
    samples = replace(SAMPLES, X=SAMPLES.X.assign(zero=0.0))
    steps, _ = trace_elimination(traced := Eliminator(method, **settings), samples, None)
    assert traced.selected_ == Eliminator(method, **settings).fit_samples(samples).selected_
    assert "b" in traced.selected_ and len(traced.selected_) < 5 and steps["removed"][1] == "zero"
    assert steps[steps["applied"]]["remaining"].iloc[-1] == ";".join(traced.selected_)
    assert list(steps["predictors"]) == list(range(6, 6 - len(steps), -1)) and steps["test_auc"].between(0.6, 1).all()
    assert len(Eliminator(method, max_predictors=2, **settings).fit_samples(samples).selected_) == 2


@pytest.mark.parametrize("word", [word for word in SELECTORS if word != "multisurf"])
def test_every_selector_honours_always_keep(word):
    selector = make_selector(word, keep=["c", "twin"], max_predictors=3, priorities=PRIORITIES, ignore_unknown=True)
    assert {"c", "twin"} <= set(selector.fit_samples(virtual_samples(0, 60, 200)).selected_)


def test_the_synthetic_rule_puts_experts_before_contribution():
    assert "a" in Eliminator("synthetic").fit_samples(SAMPLES).selected_
    chosen = Eliminator("synthetic", priorities={"twin": 1}).fit_samples(SAMPLES)
    assert "a" not in chosen.selected_ and "higher expert priority" in chosen.reasons_["a"]


def test_correlation_steps_through_its_levels_and_names_partners():
    X = SAMPLES.X.assign(echo=SAMPLES.X["b"] + 1.1 * SAMPLES.X["b"].std() * np.random.default_rng(0).normal(size=1000))
    steps, _ = trace_elimination(Eliminator("correlation"), replace(SAMPLES, X=X), None)
    assert list(steps["level"][1:]) == [0.9, 0.65] and list(steps["applied"]) == [True, True, False]
    assert [{*pair} for pair in zip(steps["removed"][1:], steps["partner"][1:])] == [{"a", "twin"}, {"b", "echo"}]


def test_correlations_can_come_from_another_sample():
    reference = SAMPLES.X.assign(twin=SAMPLES.X["twin"].to_numpy()[::-1], c=SAMPLES.X["b"])
    assert set(make_selector("pearson", reference=reference).fit_samples(SAMPLES).selected_) == {
        "a",
        "b",
        "kind",
        "twin",
    }


def test_a_specialists_predictor_goes_only_under_the_presences_rule():
    samples = replace(SAMPLES, X=SAMPLES.X.assign(c=np.where(SAMPLES.y == 1, 0, SAMPLES.X["c"])))
    kept = [
        make_selector("informative", uninformative=rule).fit_samples(samples).selected_ for rule in ("all", "presences")
    ]
    assert ["c" in names for names in kept] == [True, False]


def test_stepwise_aic_equals_scikit_learn():
    def aic(names):
        design = np.hstack([SAMPLES.X[names], SAMPLES.X[names] ** 2])
        chance = LogisticRegression(C=1e9, tol=1e-10, max_iter=999).fit(design, SAMPLES.y).predict_proba(design)
        return -2 * np.log(chance[np.arange(1000), SAMPLES.y]).sum() + 2 * (design.shape[1] + 1)

    name, change = next(stepwise_removals(SAMPLES.keep(["a", "b", "c"]), ()))
    assert name == "c" and change == pytest.approx(aic(["a", "b"]) - aic(["a", "b", "c"]), abs=0.01)


def test_priorities_are_read_as_typed():
    names = ["bio1", "bio12", "soil pH"]
    assert read_priorities("BIO1; bio12, soil pH\r\n\nbio1\tbio12\nbio1;", names) == {
        "bio1": 3,
        "bio12": 2,
        "soil pH": 1,
    }
    assert read_priorities("bio1 = 3, bio12=1,5; soil pH=0", names) == {"bio1": 3, "bio12": 1.5, "soil pH": 0}
    for text, message in (("bio2", "“bio2” matches none"), ("bio1=high", "not a number")):
        with pytest.raises(InputError, match=message):
            read_priorities(text, names)


def test_anova_of_two_subsets_is_the_paired_t_test():
    scores = np.random.default_rng(0).normal(size=(2, 9))
    t, p = stats.ttest_rel(*scores)
    assert anova(scores) == pytest.approx((t**2, p))
    assert [swets_grade(v) for v in (0.55, 0.6, 0.75, 0.89, 0.9)] == ["failed", "poor", "fair", "good", "excellent"]
