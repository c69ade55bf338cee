"""Where a map reaches, what it does beyond its training rows, and the areas and probabilities made from it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from support import raster, virtual_samples

from redstart.algorithms.errors import InputError
from redstart.algorithms.evaluation.calibration import by_tenths, calibrate
from redstart.algorithms.evaluation.crossvalidation import fit_learner
from redstart.algorithms.evaluation.responses import Curve
from redstart.algorithms.geodesy import geocentric
from redstart.algorithms.learners import make_learner
from redstart.algorithms.learners.bounds import limiting_predictors
from redstart.algorithms.learners.modelfile import load_model, save_model
from redstart.algorithms.learners.predictors import Predictor
from redstart.algorithms.learners.scales import without_clamping
from redstart.algorithms.mapping.intervals import interval
from redstart.algorithms.mapping.marks import has_mark, marked
from redstart.algorithms.mapping.occupancy import AccessibilityWeight
from redstart.algorithms.measures import metrics
from redstart.algorithms.rasters.map_area import StudyBox, default_window, describe_window
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.workflows.training import train_model

SAMPLES = virtual_samples().keep(["a", "b"])


def along_a(*values):
    return pd.DataFrame({"a": values, "b": 0.0})


def test_the_ensemble_fades_beyond_its_range_by_a_gaussian_of_the_distance():
    learner, a = make_learner("ensemble", trees=10).fit(SAMPLES.X, SAMPLES.y), SAMPLES.X["a"]
    edge, one, two, far = learner.suitability(along_a(*(a.max() + a.std() * np.array([0, 1, 2, 20]))))
    assert edge > 0.5 and far < 1e-12
    assert [one / edge, two / edge] == pytest.approx(np.exp([-0.5, -2]), rel=0.1)


def test_wider_cells_rule_out_what_is_common_elsewhere_and_survive_saving(tmp_path):
    wider = pd.DataFrame(np.random.default_rng(0).normal([8, 0], [4, 1], (3000, 2)), columns=["a", "b"])
    learner, places = make_learner("ensemble", trees=10), along_a(1, SAMPLES.X["a"].max() + 2.5)
    plain = fit_learner(learner, SAMPLES.X, SAMPLES).suitability(places)
    save_model(train_model(replace(SAMPLES, wider=wider), learner, 0), tmp_path / "model")
    inside, outside = load_model(tmp_path / "model").learner.suitability(places) / plain
    assert inside == pytest.approx(1) and outside < 0.7
    assert limiting_predictors(SAMPLES.X, wider) == ["a"]


def test_maxent_holds_its_last_value_unless_clamping_is_off():
    learner, top = make_learner("maxent", features="l").fit(SAMPLES.X, SAMPLES.y), SAMPLES.X["a"].min()
    edge, beyond = learner.suitability(along_a(top, top - 2))
    assert edge == beyond > without_clamping(learner).suitability(along_a(top - 2))[0] * 3
    with pytest.raises(InputError, match="Only the learner “maxent”"):
        without_clamping(make_learner("forest"))


@given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1))
def test_a_mark_is_read_back_and_hardly_changes_the_value(cells):
    scores, marks = map(np.array, zip(*cells))
    assert (has_mark(marked(scores, marks)) == marks).all()
    np.testing.assert_allclose(marked(scores, marks), scores, rtol=3e-7, atol=1e-29)


@pytest.fixture(scope="module")
def globe(tmp_path_factory):
    return RasterStack.open([raster(tmp_path_factory.mktemp("globe") / "a.tif", np.ones((180, 360)), (-180, 90))])


def test_world_rasters_are_mapped_around_the_study_area_and_regional_ones_whole(globe, tmp_path):
    box = StudyBox.around(np.array([[31.0, -3], [39, 9]]))
    near, wide = (default_window(globe, box, "auto", for_shift) for for_shift in (False, True))
    assert describe_window(globe.grid, near) == "27°E to 43°E and 7°S to 13°N"
    assert wide.overlap(near) == near != wide and wide.size < globe.window.size / 20
    assert default_window(globe, box, "whole") == default_window(globe, None, "auto") == globe.window
    america = default_window(globe, StudyBox(-156, 20, -52, 72), "auto")
    assert describe_window(globe.grid, america).startswith("180°W to 26°W")
    for origin in ((10, 20), (-100, 60)):
        region = RasterStack.open([raster(tmp_path / f"{origin[0]}.tif", np.ones((40, 45)), origin)])
        assert default_window(region, box, "auto") == region.window


@given(st.floats(-180, 180), st.floats(-60, 60), st.floats(0.001, 25))
def test_a_box_holds_its_points_closely_or_on_round_numbers(longitude, latitude, width):
    points = np.array([[longitude, latitude], [(longitude + width + 180) % 360 - 180, latitude + width]])
    box = StudyBox.around(points)
    assert ((points[:, 0] - box.west + 1e-9) % 360 <= box.east - box.west + 2e-9).all()
    assert box.south <= latitude < latitude + width <= box.north and box.east - box.west < 1.2 * width
    assert all(end % 10 == 0 for end in vars(StudyBox.around(points, 10)).values())


def test_land_is_reached_near_records_and_not_where_a_search_found_none():
    random = np.random.default_rng(0)
    records, zeros = random.uniform(0, 2, (100, 2)), random.uniform([0, 0], [8, 2], (2000, 2))
    places, present = geocentric(np.array([1.0, 2.9, 7, 60]), np.ones(4)), np.arange(2100) < 100
    everywhere = AccessibilityWeight.fit(np.vstack([records, zeros]), present, np.ones(2100), 5)(places)
    assert everywhere[0] == 1 and everywhere[1] < 0.2 and (everywhere[2:] == 0).all()
    unsearched = AccessibilityWeight.fit(
        np.vstack([records, zeros]), present, np.append(np.ones(100), zeros[:, 0] < 2) * 1.0, 5
    )
    assert unsearched(places)[1] > everywhere[1]


def test_the_interval_of_an_area_is_the_jackknifes_with_twice_its_variance():
    values = np.random.default_rng(0).normal(5, 0.3, 5)
    without_each = (values.sum() - values) / 4
    expected = stats.t.interval(0.95, 4, values.mean(), np.sqrt(2) * stats.sem(values))
    assert np.log(interval(np.exp(values.mean()), np.exp(without_each))) == pytest.approx(expected)
    assert interval(0, np.array([0.0, 2]))[0] == 0 and np.isnan(interval(1, np.ones(1))).all()


def test_the_default_threshold_finds_the_crossing_and_varies_less_than_the_plain_maximum():
    random, y = np.random.default_rng(0), np.repeat([1, 0], [50, 2000])
    draws = [0.4 + 0.2 * y + 0.1 * random.normal(size=len(y)) for _ in range(100)]
    smooth, plain = (
        np.array([rule(y, s) for s in draws]) for rule in (metrics.balanced_threshold, metrics.best_threshold)
    )
    assert smooth.mean() == pytest.approx(0.5, abs=0.01) and smooth.std() < 0.6 * plain.std()


def test_calibration_recovers_the_true_probability_of_a_rare_species():
    random = np.random.default_rng(0)
    odds = random.normal(size=20_000)
    truth = expit(1.5 * odds - 3)
    y = (random.random(len(odds)) < truth).astype(int)
    found = calibrate(y, expit(odds), np.arange(len(y)) % 5)
    assert found.line == pytest.approx([-3, 1.5], abs=0.1) and found.brier < found.brier_by_chance
    tenths = by_tenths(y, found.held_out)
    assert (tenths["sites"] == 2000).all() and (tenths["predicted"] - tenths["observed"]).abs().max() < 0.02


@pytest.mark.parametrize(("word", "is_probability"), [("ensemble", True), ("glm", True), ("maxent", False)])
def test_with_absences_the_mean_prediction_is_the_share_of_presences(word, is_probability):
    model = train_model(replace(SAMPLES, absence_type="absences"), make_learner(word, trees=10, ignore_unknown=True), 0)
    mean = model.learner.suitability(virtual_samples(1).X).mean()
    assert model.gives_probability == is_probability == (abs(mean - SAMPLES.y.mean()) < 0.03)


@pytest.mark.parametrize(
    ("shape", "end"),
    [(lambda x: x, "highest"), (lambda x: 1 - x, "lowest"), (lambda x: x * (1 - x), ""), (lambda x: 5 + x / 9, "")],
)
def test_a_response_that_peaks_at_an_end_is_flagged(shape, end):
    x = np.linspace(0, 1, 40)
    assert Curve(Predictor("a", 0, 1), x, shape(x), shape(x)[None], x).open_end == end
