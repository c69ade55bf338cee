"""The Python API's steps, against known answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import ROOT, cells, raster, virtual_table

from redstart import api

ROWS, COLUMNS = np.mgrid[:10, :10].astype(float)


@pytest.fixture
def grids(tmp_path):
    """Ten by ten cells of a degree, from 0° E and 10° N: `a` rises eastwards, and `b` southwards."""
    gap = np.where((ROWS == 9) & (COLUMNS == 9), -1, ROWS / 3)
    return [raster(tmp_path / "a.tif", COLUMNS / 3), raster(tmp_path / "b.tif", gap, nodata=-1)]


@pytest.fixture(scope="module")
def samples():
    table = virtual_table()
    return table.frame.assign(lon=table.x, lat=table.y).astype({"kind": "category"}).rename(index=lambda n: f"r{n}")


@pytest.fixture(scope="module")
def model(samples):
    return api.train_model(samples, "glm", predictors=["a", "b"])


def test_sampling_keeps_rows_columns_and_index(grids):
    points = pd.DataFrame({"lon": [3.5, 9.5], "lat": [3.5, 0.5], "a": ["own", "text"]}, index=[7, 7])
    found = api.sample_rasters(points, grids)
    assert list(found) == ["lon", "lat", "a_old", "a", "b"] and list(found.index) == [7, 7]
    np.testing.assert_allclose(found[["a", "b"]], [[1, 2], [3, np.nan]])
    assert list(points) == ["lon", "lat", "a"] and not points.attrs
    named = api.sample_rasters([[3.5, 3.5]], {"east": grids[0]}, categorical="east")
    assert list(named) == ["east"] and named["east"].cat.categories.tolist() == [1]


def test_a_frame_remembers_its_crs_and_its_coordinate_columns(grids, tmp_path):
    (tmp_path / "sites.csv").write_text("p,q\n389618,389861\n")
    records = api.read_records(tmp_path / "sites.csv", crs=3857, x_field="p", y_field="q")
    cleaned = api.clean_records(records, grids)
    assert list(cleaned) == ["p", "q", "moved_km"]
    np.testing.assert_allclose(api.sample_rasters(cleaned, grids)[["a", "b"]], [[1, 2]])


def test_real_absences_give_probabilities(grids):
    sites = pd.DataFrame({"lon": COLUMNS.ravel() + 0.5, "lat": 9.5 - ROWS.ravel()})[:99]
    survey = sites.assign(presence=(np.random.default_rng(0).random(99) < sites["lon"] / 10).astype(int))
    table = api.sample_rasters(api.draw_background(survey, grids), grids)
    assert len(table) == 99 and "probability of presence" in repr(api.train_model(table, "glm"))


def test_a_saved_model_predicts_alike_from_frames_and_arrays(model, samples, tmp_path):
    model.save(tmp_path / "model.redstart")
    loaded, expected = api.load_model(tmp_path / "model.redstart"), api.predict_points(model, samples)
    assert expected.index.equals(samples.index)
    for X in (samples[["b", "a"]], samples[["a", "b"]].to_numpy()):
        np.testing.assert_array_equal(loaded.predict_proba(X)[:, 1], expected)
    np.testing.assert_array_equal(loaded.predict(samples), expected >= model.threshold)
    np.testing.assert_array_equal(loaded.predict([[2, 0], [-3, 3], [np.nan, 0]]), [1, 0, np.nan])


def test_a_model_of_the_first_release_predicts_but_is_not_saved_again(tmp_path):
    old = api.load_model(ROOT / "tests" / "models" / "format1" / "glm.redstart")
    assert "Threshold" in repr(old)
    with pytest.raises(api.InputError, match="cannot be saved again"):
        old.save(tmp_path / "again.redstart")


@pytest.mark.parametrize("classifier", [LogisticRegression(), api.MaxEnt()], ids=["foreign", "own"])
@pytest.mark.parametrize("named", [True, False])
def test_any_classifier_is_mapped(samples, grids, tmp_path, classifier, named):
    """By name, the order of the columns plays no part."""
    everywhere = pd.DataFrame({"a": COLUMNS.ravel() / 3, "b": ROWS.ravel() / 3})
    X, wanted = (t[["b", "a"]] if named else t[["a", "b"]].to_numpy() for t in (samples, everywhere))
    made = api.predict_raster(classifier.fit(X, samples["presence"]), grids, tmp_path / "map.tif")
    expected = np.append(classifier.predict_proba(wanted)[:99, 1], np.nan).reshape(10, 10)
    np.testing.assert_allclose(cells(made), expected, atol=1e-6)
    np.testing.assert_array_equal(made.read(), cells(made))
    assert named != any("in this order: a and b" in warning for warning in made.warnings)


def test_chosen_predictors_are_not_scored_as_if_given(samples):
    selection = api.select_predictors(samples, learner=LogisticRegression(), max_predictors=2, resamples=0)
    again = api.evaluate_model(samples, LogisticRegression(), predictors=selection.selected)
    assert len(selection.selected) == 2
    assert again.auc == selection.auc and any("repeated in each fold" in warning for warning in again.warnings)
    assert again.held_out["presence"].equals(samples["presence"])


def test_users_text_stays_text(samples, tmp_path):
    name = "<script>a</script>$x$"
    table = samples[["a", "b", "presence", "lon", "lat"]].rename(columns={"a": name})
    model, selection = api.train_model(table, "glm"), api.select_predictors(table, learner="glm", resamples=0)
    explanation = api.explain_model(model, table, shap_rows=4)
    for result in (model, selection, explanation):
        assert name in repr(result) and "&lt;script&gt;" in result._repr_html_()
        assert "<script>" not in result._repr_html_()
    for plot in (explanation.plot_importance(), selection.plot_folds(), selection.plot_evidence()):
        assert "<svg" in plot._repr_svg_() and "<script>" not in plot._repr_svg_()
    explanation.save_report(tmp_path / "report.html")
    assert "&lt;script&gt;" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("api.sample_rasters([1, 2, 3], grids)", "shape"),
        ("api.sample_rasters(samples, samples)", "A raster must be"),
        ("api.sample_rasters(samples, grids, crs='UTM')", "not a known CRS"),
        ("api.draw_background(samples, grids, method='bufer')", "Choose one of auto, buffer"),
        ("api.draw_background(samples, grids, points=0.5)", "whole number"),
        ("api.assign_folds(samples, method='spatial')", "Choose one of blocks"),
        ("api.train_model(samples, api.MaxEnt)", "cannot be a learner"),
        ("api.train_model(samples, predictors=[])", "empty"),
        ("api.train_model(samples, predictors=['aa'])", "matches none"),
        ("api.evaluate_model(samples, selection=LogisticRegression())", "Redstart's selectors"),
        ("api.select_predictors(samples, api.VifScreen(), max_predictors=2)", "takes no max_predictors"),
        ("api.load_model(out)", "no file of a model"),
        ("api.predict_points(model, [[3, 3]])", "Give the rasters"),
        ("model.predict([[1, 2, 3]])", "a and b"),
        ("api.predict_raster(model, grids[:1], out)", "needs “b”"),
        ("api.predict_raster(model, grids, grids[0])", "also an input"),
        ("api.predict_raster(model, grids, out.with_suffix('.png'))", "ends in .tif"),
        ("api.predict_raster(model, grids, out, extent=(5, 0, 1, 9))", "no box"),
        ("api.predict_raster(api.MaxEnt(), grids, out)", "not been fitted"),
        ("api.project_model(model, grids, out.parent, threshold='best')", "training_balance"),
        ("api.train_model(samples, LogisticRegression()).save(out)", "cannot be saved"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(samples, model, grids, tmp_path, call, message):
    names = {"samples": samples, "model": model, "grids": grids, "out": tmp_path / "new" / "map.tif"}
    with pytest.raises(api.InputError, match=message):
        eval(call, {**globals(), **names})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tif", "b.tif"]
