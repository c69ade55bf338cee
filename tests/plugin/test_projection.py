import base64
import json
import re
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from PIL import Image
from qgis.core import QgsProcessingException, QgsRasterLayer, QgsRasterRange
from sklearn.metrics import roc_auc_score
from support import Feedback, cells, layer, raster, rows_of, text_of


@pytest.fixture(scope="module")
def main(run, small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("main")
    outputs = {"OUTPUT": "samples.gpkg", "FIGURES": "figures", "SCRIPT": "again.py", "DETAILS": "details.json"}
    paths = {name: folder / file for name, file in outputs.items()}
    return run("modelspecies", **small, LEARNER="maxent", RESAMPLES=0, **paths)


def changed(small, folder, change, suffix=""):
    """The example's summer temperature and rain, with the first changed."""
    folder.mkdir(exist_ok=True)
    paths = []
    for path in map(Path, small["PREDICTORS"]):
        if path.stem in ("summer_temperature", "annual_rain"):
            paths.append(str(folder / f"{path.stem}{suffix}.tif"))
            copy, values = gdal.Translate(paths[-1], str(path)), cells(path)
            values = change(values) if path.stem == "summer_temperature" else values
            copy.GetRasterBand(1).WriteArray(np.nan_to_num(values, nan=-9999))
            del copy
    return paths


def by_name(result):
    return {Path(path).stem: path for path in result["LAYERS"]}


def test_projecting_onto_the_training_layers_gives_the_training_map(run, small, main):
    result = run("projectmodel", MODEL=main["MODEL"], SCENARIOS=small["PREDICTORS"])
    suitability, binary, no_analogue = result["LAYERS"]
    np.testing.assert_array_equal(cells(suitability), cells(main["SUITABILITY"]))
    known = ~np.isnan(cells(suitability))
    expected = np.where(cells(no_analogue) == 1, 2, cells(suitability) >= result["THRESHOLD"])
    np.testing.assert_array_equal(cells(binary)[known], expected[known])
    np.testing.assert_array_equal(cells(binary), cells(main["BINARY"]))
    assert result["EXTRAPOLATED"] == main["EXTRAPOLATED"] and (cells(binary)[~known] == 255).all()


def test_warming_moves_the_range_and_every_map_is_styled_and_compressed(run, small, main, tmp_path):
    futures = [path for n in (0, 3) for path in changed(small, tmp_path, lambda t, n=n: t + n, f"_205{n}")]
    feedback, extras = Feedback(), ["mess", "clamping", "applicability", "spread", "limiting"]
    result = run(
        "projectmodel", feedback, MODEL=main["MODEL"], PREDICTORS=small["PREDICTORS"], SCENARIOS=futures, MAPS=extras
    )
    table, maps = rows_of(result["OUTPUT"]).set_index("scenario"), by_name(result)
    same, warm = table.loc["2050"], table.loc["2053"]
    assert (same["lost_km2"], same["gained_km2"], same["shift_km"]) == (0, 0, 0)
    assert warm["lost_km2"] > 0 < warm["gained_km2"] and warm["extrapolated"] > same["extrapolated"]
    assert warm[["lost_km2", "kept_km2", "uncertain_km2"]].sum() == pytest.approx(table.loc["present", "suitable_km2"])
    assert "landcover ← landcover of the present" in feedback.text and "over 2 scenarios" in text_of(result["REPORT"])
    known = ~np.isnan(mess := cells(maps["2053_mess"]))
    np.testing.assert_array_equal(mess[known] < 0, cells(maps["2053_clamping"])[known] > 0)
    assert (mess[known] < 0).mean() == pytest.approx(warm["extrapolated"])
    assert set(np.unique(cells(maps["agreement"])[known])) == {0, 0.5, 1}
    layers = {name: QgsRasterLayer(path) for name, path in maps.items()}
    for name, path in maps.items():
        assert layers[name].renderer().type() in ("paletted", "singlebandpseudocolor")
        file = gdal.Open(path)
        assert file.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] and file.GetRasterBand(1).GetBlockSize() == [256, 256]
    legend = layers["2053_change"].renderer().classes()
    assert [item.label for item in legend] == ["Never suitable", "Lost", "Gained", "Kept", "No analogue", "Uncertain"]


@pytest.mark.parametrize("change", [lambda t: 10 * (t + 2), lambda t: t + 275.15, lambda t: (t + 2) / 10])
def test_other_units_stop_the_run(run, small, main, tmp_path, change):
    inputs = {"MODEL": main["MODEL"], "PREDICTORS": small["PREDICTORS"], "SCENARIOS": changed(small, tmp_path, change)}
    with pytest.raises(
        QgsProcessingException, match=r"other units. “summer_temperature” runs from [\d.-]+ to .* in training"
    ):
        run("projectmodel", **inputs, FOLDER=tmp_path / "maps")
    assert not (tmp_path / "maps").exists()
    assert run("projectmodel", **inputs, CHECK_UNITS=False)["EXTRAPOLATED"] > 0.5


def test_another_place_is_mapped_unless_it_is_in_kelvin(run, small, main, tmp_path):
    def place(warmth):
        values = {"summer_temperature": np.linspace(10, 30, 64) + warmth, "annual_rain": np.linspace(50, 150, 64)}
        values["landcover"] = np.full(64, 2)
        return [raster(tmp_path / f"{name}.tif", row.reshape(8, 8), (100, 60)) for name, row in values.items()]

    inputs, feedback = {"MODEL": main["MODEL"], "PREDICTORS": small["PREDICTORS"]}, Feedback()
    assert len(rows_of(run("projectmodel", feedback, **inputs, SCENARIOS=place(0))["OUTPUT"])) == 2
    assert "does not overlap the present" in feedback.text
    with pytest.raises(QgsProcessingException, match="kelvin"):
        run("predictraster", MODEL=main["MODEL"], PREDICTORS=place(273.15))


@pytest.mark.parametrize("matches", [["annual_rain", "wet"], "annual_rain=wet", [["annual_rain", "wet"]]])
def test_the_table_corrects_a_match(run, small, main, tmp_path, matches):
    rain, warmth = sorted(changed(small, tmp_path, lambda t: t))
    future = [warmth, str(Path(rain).rename(tmp_path / "wet.tif"))]
    result = run("projectmodel", MODEL=main["MODEL"], PREDICTORS=small["PREDICTORS"], SCENARIOS=future, MATCHES=matches)
    assert rows_of(result["OUTPUT"])["lost_km2"][1] == 0


def test_brazil_runs_from_records_to_range_change(run, data):
    present = [str(data / "brazil" / "Current_variables.tif")]
    settings = {"CATEGORICAL": "SoilType", "SELECTION": "none", "LEARNER": "maxent"}
    model = run("modelspecies", OCCURRENCES=data / "brazil" / "myrcia.csv", PREDICTORS=present, **settings)["MODEL"]
    futures = list(map(str, (data / "brazil").glob("wc*.tif")))
    table = rows_of(run("projectmodel", MODEL=model, PREDICTORS=present, SCENARIOS=futures)["OUTPUT"])
    lost = table.set_index("scenario")["lost_km2"].dropna()
    assert len(lost) == 8 and lost["MIROC6_ssp585_2081-2100"] > lost["MIROC6_ssp126_2081-2100"] > 0


def test_range_change_has_a_known_answer(run, tmp_path):
    """Degree squares north of the equator and of 1°N have 12,308 and 12,305 km²."""
    before = raster(tmp_path / "now.tif", [[0.1, 0.1, np.nan], [0.9, 0.5, 0.1]], (0, 2))
    after = raster(tmp_path / "then.tif", [[0.7, 0.1, 0.1], [0.2, 0.6, 0.1]], (0, 2))
    result = run("rangechange", PRESENT=before, FUTURES=[after], THRESHOLD=0.5)
    row = rows_of(result["OUTPUT"]).iloc[1]
    assert cells(result["LAYERS"][0]).tolist() == [[2, 0, 255], [1, 3, 0]]
    assert list(row[["lost_km2", "kept_km2", "gained_km2"]]) == pytest.approx([12308, 12308, 12305], abs=1)
    assert row["percent_change_without_dispersal"] == pytest.approx(-50)
    assert (
        row["shift_km"] == pytest.approx(55.3, abs=0.1) and min(row["shift_bearing"], 360 - row["shift_bearing"]) < 0.1
    )
    assert run("binarymap", SUITABILITY=before, THRESHOLD=0.5)["AREA"] == pytest.approx(24617, abs=2)
    with pytest.raises(QgsProcessingException, match="no threshold"):
        run("binarymap", SUITABILITY=before)


def test_thresholds_are_those_of_the_held_out_predictions(run, main):
    rows = rows_of(main["OUTPUT"])
    presences = rows["suitability"][rows["presence"] == 1]
    for rule, expected in {"minimum_presence": presences.min(), "tenth_percentile": presences.quantile(0.1)}.items():
        result = run("binarymap", SUITABILITY=main["SUITABILITY"], MODEL=main["MODEL"], RULE=rule)
        assert result["THRESHOLD"] == pytest.approx(expected)


def test_mess_against_the_samples_is_close_to_that_of_their_model(run, small, main):
    inputs = {"PREDICTORS": small["PREDICTORS"]}
    trust = run("maptrust", MODEL=main["MODEL"], **inputs)
    alone = run("mess", SAMPLES=main["OUTPUT"], FIELDS=main["SELECTED"], **inputs)
    np.testing.assert_allclose(cells(alone["MESS"]), cells(by_name(trust)["mess"]), atol=2)
    assert trust["APPLICABLE"] > 0.7 and 0 < np.nanmean(cells(by_name(trust)["spread"])) < 0.1


def test_compared_maps_have_known_answers(run, tmp_path):
    first, second = np.random.default_rng(0).random((2, 300, 20), np.float32)
    (tmp_path / "other").mkdir()
    paths = [
        raster(path, values, cell=0.1)
        for path, values in ((tmp_path / "m.tif", first), (tmp_path / "other" / "m.tif", second))
    ]
    result, p, q = run("comparemaps", MAPS=paths), first / first.sum(), second / second.sum()
    assert result["CORRELATION"] == pytest.approx(np.corrcoef(first.ravel(), second.ravel())[0, 1])
    assert result["SCHOENER_D"] == pytest.approx(1 - np.abs(p - q).sum() / 2)
    assert result["WARREN_I"] == pytest.approx(1 - ((np.sqrt(p) - np.sqrt(q)) ** 2).sum() / 2)
    expected = {"MEAN": (first + second) / 2, "DEVIATION": abs(first - second) / 2**0.5, "DIFFERENCE": second - first}
    for name, values in expected.items():
        np.testing.assert_allclose(cells(result[name]), values, atol=1e-6)


def test_a_map_is_scored_against_a_survey(run, tmp_path):
    random = np.random.default_rng(0)
    values = random.random((10, 10), np.float32)
    seen = random.random((10, 10)) < values
    rows = [(f"POINT({c + 0.5} {9.5 - r})", int(seen[r, c])) for r, c in np.ndindex(10, 10)]
    survey = layer("Point?crs=EPSG:4326&field=presence:integer", rows)
    result = run(
        "scorerecords", OCCURRENCES=survey, SUITABILITY=raster(tmp_path / "suitability.tif", values), THRESHOLD=0.5
    )
    assert result["AUC"] == pytest.approx(roc_auc_score(seen.ravel(), values.ravel()))
    assert result["TSS"] == pytest.approx((values[seen] >= 0.5).mean() - (values[~seen] >= 0.5).mean())


def test_a_model_or_its_map_is_not_scored_on_its_own_records(run, small, main):
    for scored in ({"PREDICTORS": small["PREDICTORS"]}, {"SUITABILITY": main["SUITABILITY"]}):
        with pytest.raises(QgsProcessingException, match="not used in training"):
            run("scorerecords", MODEL=main["MODEL"], OCCURRENCES=small["OCCURRENCES"], COUNT=500, **scored)


def test_a_score_is_independent_only_once_the_training_records_are_left_out(run, small, main):
    rows = rows_of(main["OUTPUT"]).query("presence == 1")
    suitability = QgsRasterLayer(main["SUITABILITY"])
    east = rows["_x"] + 1.5 * suitability.rasterUnitsPerPixelX()
    new, old = ([(f"POINT({x} {y})",) for x, y in zip(xs, rows["_y"])] for xs in (east, rows["_x"]))

    def score(points, **more):
        records, log = layer(f"Point?crs={suitability.crs().authid()}", points), Feedback()
        result = run("scorerecords", log, OCCURRENCES=records, SUITABILITY=main["SUITABILITY"], COUNT=500, **more)
        return rows_of(result["OUTPUT"]).iloc[0], log.text

    unchecked, warned = score(new + old)
    assert not unchecked["training_left_out"] and "may have trained the model" in warned
    for training in (small["OCCURRENCES"], main["OUTPUT"]):
        (mixed, said), alone = score(new + old, TRAINING=training), score(new, TRAINING=training)[0]
        assert mixed["presences"] == alone["presences"] < 0.55 * unchecked["presences"] and mixed["auc"] > 0.7
        assert mixed["training_left_out"] and "may have trained" not in said


def test_explaining_a_model_and_a_place(run, small, table):
    model = run("trainmodel", SAMPLES=table, LEARNER="glm")["MODEL"]
    result = run("explainmodel", MODEL=model, SAMPLES=table, PREDICTORS=small["PREDICTORS"], SHAP="memory:")
    found, shap = rows_of(result["OUTPUT"]).set_index("predictor"), rows_of(result["SHAP"])
    assert found.loc["annual_rain", "importance"] > 0.03 > abs(found.loc["soil_ph", "importance"])
    assert found.loc["mean_temperature;summer_temperature", "kind"] == "group"
    np.testing.assert_allclose(shap.filter(regex="^shap_|^baseline").sum(axis=1), shap["prediction"], atol=1e-12)
    assert "held-out folds" in text_of(result["REPORT"]) and len(np.unique(cells(result["LIMITING"]))) > 4
    place = run("explainpoint", MODEL=model, PREDICTORS=small["PREDICTORS"], POINT=f"{shap['_x'][0]},{shap['_y'][0]}")
    assert place["SUITABILITY"] == pytest.approx(shap["suitability"][0])
    assert place["BASELINE"] + rows_of(place["OUTPUT"])["effect"].sum() == pytest.approx(place["SUITABILITY"])


def test_the_report_is_ready_for_a_paper(main, capsys):
    page, text = Path(main["REPORT"]).read_text(encoding="utf-8"), text_of(main["REPORT"])
    assert (
        f"Held-out AUC was {main['AUC']:.2f}" in text
        and "ODMAP protocol" in text
        and "% of the map, a predictor lay outside" in text
    )
    assert "Ecography 40, 887" in text and "Breiman" not in text
    with Image.open(Path(main["FIGURES"]) / "importance.png") as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    offered = re.search(r'download="importance.svg" href="[^,]+,([^"]+)"', page)[1]
    assert base64.b64decode(offered) == (Path(main["FIGURES"]) / "importance.svg").read_bytes()
    assert set(json.loads(Path(main["DETAILS"]).read_text())["selected"]) == set(main["SELECTED"].split(";"))
    exec(Path(main["SCRIPT"]).read_text(encoding="utf-8"), again := {})
    assert Path(again["result"]["MODEL"]).read_bytes() == Path(main["MODEL"]).read_bytes()


def test_the_script_keeps_what_was_set_on_a_layer(run, small, tmp_path):
    path = next(path for path in small["PREDICTORS"] if "annual_rain" in path)
    rain = QgsRasterLayer(path, "it's rain")
    rain.dataProvider().setUserNoDataValue(1, [QgsRasterRange(-np.inf, float(np.nanquantile(cells(path), 0.2)))])
    settings = {**small, "PREDICTORS": [rain], "LEARNER": "glm", "SELECTION": "none"}
    first = run("modelspecies", **settings, SCRIPT=tmp_path / "again.py")
    exec(Path(first["SCRIPT"]).read_text(encoding="utf-8"), again := {})
    np.testing.assert_array_equal(cells(again["result"]["SUITABILITY"]), cells(first["SUITABILITY"]))
    assert again["result"]["SELECTED"] == "it's rain"
