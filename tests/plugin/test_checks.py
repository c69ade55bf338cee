import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from scipy.stats import spearmanr
from support import layer, points, raster, rows_of, virtual_samples

from redstart.algorithms.runtime.monitor import Monitor, monitored, quietly
from redstart.algorithms.selection.forward import ForwardSelector
from redstart.algorithms.workflows.checking import check_inputs

GRID = np.random.default_rng(0).normal(size=(3, 10, 20))


@pytest.fixture
def rasters(tmp_path):
    layers = {"a": GRID[0], "b": GRID[1] - 2 * GRID[0], "soil": np.digitize(GRID[2], [-1, 0, 1]) * 10.0}
    return [raster(tmp_path / f"{name}.tif", values, (30, 10)) for name, values in layers.items()]


def records(places, species="A b"):
    return layer("Point?crs=EPSG:4326&field=species:string", [(f"POINT({x} {y})", species) for x, y in places])


def check(run, **parameters):
    result = run("checkinputs", **parameters)
    findings = {(row.about, row.level): row.message for row in rows_of(result["OUTPUT"]).itertuples()}
    return result["READY"], findings, json.loads(Path(result["DETAILS"]).read_text(encoding="utf-8"))


ON = [(30.5 + column, 0.5 + row) for column in range(0, 20, 2) for row in range(0, 10, 2)]


def test_the_counts_and_correlations_are_those_of_the_data(run, rasters):
    given = records([*ON, ON[0], (80, 5), (81, 5)])
    ready, findings, details = check(run, OCCURRENCES=given, PREDICTORS=rasters, CATEGORICAL="soil")
    assert ready == 1 and set(findings) == {("records", "warning"), ("predictors", "note"), ("background", "note")}
    assert all(part in findings["records", "warning"] for part in ("50 used", "1 in the same cell", "2 outside"))
    found = details["correlation"]
    a, b = np.hstack([found["presences"], found["background"]])
    assert found["names"] == ["a", "b"] and found["r"][0][1] == pytest.approx(spearmanr(a, b)[0], abs=1e-3)
    assert sorted(found["presences"][0]) == sorted(GRID[0, 1::2, ::2].ravel())


@pytest.mark.parametrize(
    ("places", "message"),
    [(ON[:4], "too few records"), ([(y, x) for x, y in ON], "swapped, 50 would"), ([], "has no records")],
)
def test_bad_records_are_findings_and_hide_nothing_about_the_rasters(run, rasters, places, message):
    ready, findings, details = check(run, OCCURRENCES=records(places), PREDICTORS=rasters)
    assert ready == 0 and message in findings["records", "error"] and "soil" in findings["categorical", "warning"]
    assert [p["name"] for p in details["predictors"] if p["suspect"]] == ["soil"] and details["correlation"]


def test_a_predictor_that_is_left_out_costs_no_records(run, rasters, tmp_path):
    holes = raster(tmp_path / "holes.tif", np.where(np.arange(20) < 19, np.nan, GRID[0]), (30, 10))
    given = {"OCCURRENCES": records(ON), "PREDICTORS": [*rasters, holes]}
    assert "“holes” lacks data" in check(run, **given)[1]["records", "error"]
    assert check(run, **given, EXCLUDE="holes")[0] == 1
    assert "Every predictor is left out" in check(run, **given, EXCLUDE="a;b;soil;holes")[1]["predictors", "error"]


def test_namesakes_give_one_warning_until_one_is_left_out(run, rasters, tmp_path):
    (tmp_path / "future").mkdir()
    layers = [*rasters[:2], *(raster(tmp_path / "future" / f"{name}.tif", GRID[1], (30, 10)) for name in "ab")]
    findings = check(run, PREDICTORS=layers)[2]["findings"]
    assert ["same name: a and b" in message for _, level, message in findings if level == "warning"] == [True]
    assert ("predictors", "warning") not in check(run, PREDICTORS=layers, EXCLUDE="future_a;future_b")[1]


def test_one_input_alone_is_never_ready_and_none_is_refused(run, rasters):
    assert check(run, OCCURRENCES=records(ON))[:2] == (0, {("records", "note"): "50 records."})
    assert check(run, PREDICTORS=rasters)[0] == 0
    with pytest.raises(QgsProcessingException, match="nothing to check"):
        run("checkinputs")


@settings(max_examples=20)
@given(st.lists(st.tuples(st.floats(-180, 180), st.floats(1, 90)), min_size=1, max_size=6))
def test_the_area_to_download_holds_every_record(places):
    west, south, east, north = check_inputs(lambda: points(*zip(*places)), []).area
    assert -180 <= west < east <= west + 360 and -90 <= south < north <= 90
    assert all((x - west) % 360 <= east - west and south <= y <= north for x, y in places)


def test_the_area_crosses_the_date_line_rather_than_the_globe():
    assert check_inputs(lambda: points([179, -179], [-17, -16]), []).area == [177, -19, 183, -14]


def test_forward_selection_traces_each_step_unless_it_is_quiet():
    samples, steps = virtual_samples(), []
    with monitored(Monitor(trace=steps.append)):
        selector = ForwardSelector().fit_samples(samples)
        with quietly():
            ForwardSelector(1).fit_samples(samples)
    assert [len(step.gains) for step in steps] == [1, 2, 3] and len({step.search for step in steps}) == 1
    assert list(steps[-1].kept) == selector.selected_ and steps[-1].gains[-1] == selector.path_[3].gain
