import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from support import Feedback, layer, raster, rows_of, text_of

from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.recommendation.file import load_recommender
from redstart.algorithms.recommendation.models import Settings
from redstart.algorithms.recommendation.placing import Records
from redstart.algorithms.tables.table import Table

WEST, EAST, NORTH, RARE = "Bufo bufo", "Rana <b>dalmatina</b>", "Hyla arborea (L., 1758)", "Émys_rare"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Heat rises eastwards. One species lives in the west, one in the east, one in the north; a lake has no data."""
    folder, random = tmp_path_factory.mktemp("community"), np.random.default_rng(0)
    heat = np.tile(np.arange(40.0), (40, 1))
    heat[18:22, 18:22] = -9999
    layers = [
        raster(folder / "heat.tif", heat, cell=0.25, nodata=-9999),
        raster(folder / "rain.tif", random.normal(size=(40, 40)), cell=0.25),
    ]
    x, y = random.uniform(0, 10, (2, 300))
    names = np.where(y > 8, NORTH, np.where(x < 6, WEST, EAST)).astype(object)
    names[:3] = RARE, "", "bufo_BUFO"
    pd.DataFrame({"taxon": names, "lon": x, "lat": y}).to_csv(folder / "records.csv", index=False)
    return {"OCCURRENCES": str(folder / "records.csv"), "SPECIES_FIELD": "taxon", "PREDICTORS": layers}


def sites(*shapes, kind="Point", epsg=4326, seen=""):
    return layer(f"{kind}?crs=EPSG:{epsg}&field=seen:string", [(shape, seen) for shape in shapes])


def three():
    return sites("POINT(1 2)", "POINT(9 2)", "POINT(5 9.5)")


def best(result):
    return rows_of(result["OUTPUT"]).query("rank == 1").set_index("site")["species"].to_dict()


def test_sites_keep_their_numbers_and_those_without_a_list_are_counted(run, inputs):
    feedback = Feedback()
    places = sites(None, "POINT(9 2)", "POINT(5 5)", "POINT(1 2)", "POINT(50 2)", "POINT(5 9.5)", "POINT(9 2)")
    result = run("recommendspecies", feedback, **inputs, SITES=places, SUMMARY="memory:")
    table, summary = rows_of(result["OUTPUT"]), rows_of(result["SUMMARY"])
    assert list(table) == ["site", "rank", "species", "probability"]
    assert best(result) == {1: EAST, 3: WEST, 5: NORTH, 6: EAST} and result["SKIPPED"] == 3
    for _, rows in table.groupby("site"):
        assert rows["rank"].tolist() == [1, 2, 3, 4] and set(rows["species"]) == {WEST, EAST, NORTH, RARE}
        assert rows["probability"].is_monotonic_decreasing and rows["probability"].sum() == pytest.approx(1)
    assert summary["status"][[0, 2, 4]].tolist() == [
        "without coordinates",
        "on a cell without data",
        "outside the rasters",
    ]
    assert summary["best"][1].startswith(f"{EAST}; ") and summary["best"].isna().sum() == 3
    assert "number 0, 2 and 4" in feedback.text and "1 without a species name" in feedback.text
    assert feedback.steps == sorted(feedback.steps)


def test_a_saved_recommender_gives_the_same_lists_from_rasters_in_any_order(run, inputs, tmp_path):
    first = run("recommendspecies", **inputs, SITES=three(), VALUES="patch", TOP=2, MODEL=tmp_path / "m.recommender")
    later = {"MODEL": first["MODEL"], "SITES": three(), "TOP": 2}
    second = run("applyrecommender", **later, PREDICTORS=inputs["PREDICTORS"][::-1], OUTPUT=tmp_path / "lists.gpkg")
    pd.testing.assert_frame_equal(rows_of(first["OUTPUT"]), rows_of(second["OUTPUT"]).drop(columns="fid"))
    with pytest.raises(QgsProcessingException, match="rain"):
        run("applyrecommender", **later, PREDICTORS=inputs["PREDICTORS"][:1])


def test_a_patch_is_the_mean_of_16_cells(tmp_path):
    values = np.random.default_rng(0).normal(size=(10, 10))
    table = Table(pd.DataFrame({"species": ["a"]}), np.array([4.5]), np.array([4.5]))
    records = Records(table, "species", RasterStack.open([raster(tmp_path / "v.tif", values)]))
    assert records.community(Settings(values="patch").patch).sites.values.item() == pytest.approx(
        values[3:7, 2:6].mean()
    )
    assert records.community(Settings().patch).sites.values.item() == values[5, 4]


def test_location_alone_needs_no_rasters_and_warns_of_far_sites(run, inputs):
    model = run("recommendspecies", **inputs, SITES=three(), LEARNER="nearest", INPUTS="location")["MODEL"]
    feedback, places = Feedback(), sites("POINT(1000000 220000)", "POINT(-9000000 0)", epsg=3857)
    assert best(run("applyrecommender", feedback, MODEL=model, SITES=places)) == {0: EAST, 1: WEST}
    assert "1 site far from every record" in feedback.text


def test_a_site_is_a_feature_whatever_its_shape(run, inputs):
    shapes = {
        "MultiPoint": ("MULTIPOINT(0.5 2, 1.5 2)", "MULTIPOINT(9 2)"),
        "Polygon": ("POLYGON((0 1, 2 1, 2 3, 0 1))", "POLYGON((8 1, 10 1, 10 3, 8 1))"),
    }
    for kind, both in shapes.items():
        result = run("recommendspecies", **inputs, SITES=sites(*both, kind=kind), LEARNER="forest")
        assert best(result) == {0: WEST, 1: EAST}


def test_candidates_filter_the_lists_and_keep_their_probabilities(run, inputs):
    common, feedback = {**inputs, "SITES": three(), "LEARNER": "forest"}, Feedback()
    whole = rows_of(run("recommendspecies", **common)["OUTPUT"])
    checklist = layer("None?field=name:string", [(None, NORTH)])
    result = run("recommendspecies", feedback, **common, CANDIDATES="bufo_bufo, Dodo", CANDIDATE_TABLE=checklist)
    some, expected = rows_of(result["OUTPUT"]), whole[whole["species"].isin([WEST, NORTH])]
    assert some["rank"].tolist() == [1, 2] * 3 and "“Dodo”" in feedback.text
    assert some.drop(columns="rank").values.tolist() == expected.drop(columns="rank").values.tolist()


def test_known_species_are_not_listed_again(run, inputs):
    places = sites("POINT(1 2)", seen=f"{WEST}; {NORTH}")
    result = run("recommendspecies", **inputs, SITES=places, LEARNER="cooccurrence", KNOWN_FIELD="seen")
    table = rows_of(result["OUTPUT"])
    assert set(table["species"]) == {EAST, RARE} and table["rank"].tolist() == [1, 2]


def test_tuning_is_saved_with_the_recommender(run, inputs):
    result = run("recommendspecies", **inputs, SITES=three(), LEARNER="nearest", NEIGHBOURS=300, TUNE=True)
    assert load_recommender(result["MODEL"]).settings["smoothing"] < 1


def test_the_comparison_finds_the_inputs_that_matter(run, inputs):
    choices = {"LEARNERS": ["forest", "nearest"], "INPUTS": "location;environment", "VALUES": "cell;patch"}
    result = run("comparerecommenders", **inputs, **choices, TOP=1, TREES=10)
    table = rows_of(result["OUTPUT"])
    assert len(table) == 7 and table["model"].iloc[-1] == "frequency" and not table["as_good"].iloc[-1]
    assert result["BEST_INPUTS"] == "location" and result["TOP_K"] == table["top_k"][0] > 0.9
    assert "location only. Its list of 1 holds" in text_of(result["REPORT"])


@pytest.mark.parametrize(
    "change, message",
    [
        ({"SPECIES_FIELD": "name"}, "no species field"),
        ({"CANDIDATES": "Dodo"}, "None of the candidates"),
        ({"KNOWN_FIELD": "found"}, "no field “found”"),
        ({"FIELDS": "heat"}, "only for the model “selected”"),
        ({"LEARNER": "groups", "GROUPS": "heat\nsnow"}, "“snow” matches none"),
        ({"SITES": []}, "sites is empty"),
        ({"SITES": ["POINT(50 60)"]}, "None of the 1 site"),
        ({"SITES": ["POINT(5 5)"]}, "No site can be given a list"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(run, inputs, tmp_path, change, message):
    places = sites(*change["SITES"]) if "SITES" in change else three()
    with pytest.raises(QgsProcessingException, match=message):
        run("recommendspecies", **{**inputs, **change, "SITES": places}, OUTPUT=tmp_path / "lists.csv")
    assert not list(tmp_path.iterdir())


def test_cancelling_writes_nothing(run, inputs, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("recommendspecies", Feedback(cancel_at=20), **inputs, SITES=three(), MODEL=tmp_path / "m.recommender")
    assert not list(tmp_path.iterdir())
