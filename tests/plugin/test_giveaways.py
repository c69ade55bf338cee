"""Predictors made from the records are caught, and a specialist's real habitat is not."""

import numpy as np
import pandas as pd
import pytest
from outcomes import refusal
from scipy import ndimage
from support import Feedback, raster, rows_of, text_of, virtual_table

from redstart.algorithms.learners.modelfile import load_model

SIDE, AWAY = 100, "gives the response away"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A specialist of the top 2% of `height`, layers that describe its habitat, and layers made from its records."""
    folder, random = tmp_path_factory.mktemp("giveaways"), np.random.default_rng(0)
    height, other = (ndimage.gaussian_filter(random.normal(size=(SIDE, SIDE)), 4) for _ in range(2))
    habitat = height > np.quantile(height, 0.98)
    layers, records = {"height": height, "other": other, "habitat": habitat}, []
    for species, chance in (("Specialist", habitat), ("Generalist", np.exp(other / other.std()))):
        cells = random.choice(SIDE**2, 60, p=chance.ravel() / chance.sum())
        records += [(species, (cell % SIDE + 0.4) / 20, 10 - (cell // SIDE + 0.7) / 20) for cell in cells]
    count = np.bincount(cells, minlength=SIDE**2).reshape(SIDE, SIDE).astype(float)
    layers.update(count=count, distance=ndimage.distance_transform_edt(count == 0))
    layers.update(density=ndimage.gaussian_filter(count, 1.5, mode="constant"))
    pd.DataFrame(records, columns=["species", "longitude", "latitude"]).to_csv(folder / "records.csv", index=False)
    paths = {name: raster(folder / f"{name}.tif", values.astype(float), cell=0.05) for name, values in layers.items()}
    return paths, {"OCCURRENCES": folder / "records.csv", "LEARNER": "glm", "RESAMPLES": 0, "COUNT": 3000}


@pytest.mark.parametrize("leak", ["count", "distance", "density"])
def test_the_main_job_leaves_out_a_layer_made_from_the_records(run, world, leak):
    paths, given = world
    honest, result = (
        run("modelspecies", **given, SPECIES="Generalist", PREDICTORS=[paths[name] for name in names])
        for names in (("height", "other"), ("height", "other", leak))
    )
    assert f"“{leak}” {AWAY}" in text_of(result["REPORT"])
    assert (result["AUC"], result["SELECTED"]) == (honest["AUC"], honest["SELECTED"])


@pytest.mark.parametrize(
    ("names", "categorical"), [("height;other", ""), ("habitat", ""), ("habitat;other", "habitat")]
)
def test_a_specialists_habitat_is_not_accused(run, world, names, categorical):
    paths, given = world
    layers = {"PREDICTORS": [paths[name] for name in names.split(";")], "CATEGORICAL": categorical}
    result = run("modelspecies", feedback := Feedback(), **given, **layers, SPECIES="Specialist")
    assert result["AUC"] > 0.95 and AWAY not in feedback.text and "Check “" not in feedback.text


def test_a_batch_judges_each_species_by_its_own_records(run, world):
    paths, given = world
    layers = [paths[name] for name in ("height", "other", "distance")]
    result = run("modelmanyspecies", **given, SPECIES_FIELD="species", PREDICTORS=layers)
    assert f"“distance” {AWAY} for Generalist, so" in text_of(result["REPORT"])
    assert "distance" not in rows_of(result["SUMMARY"]).set_index("species").loc["Generalist", "selected"]


def table_with(path, make, placed=True):
    table = virtual_table(presences=60, zeros=300)
    frame = table.frame[["a", "b", "presence"]].assign(leak=make(table.frame["presence"], np.random.default_rng(0)))
    (frame.assign(x=table.x, y=table.y) if placed else frame).to_csv(path, index=False)
    return {"SAMPLES": path, "FIELDS": "a;b;leak", "LEARNER": "glm"}


LEAKS = {
    "copy": lambda y, _: y,
    "opposite": lambda y, _: 7 - 3 * y,
    "blurred copy": lambda y, random: y + 0.05 * random.normal(size=len(y)),
    "count with gaps": lambda y, random: y * random.poisson(1.5, len(y)),
    "distance": lambda y, random: (1 - y) * random.exponential(size=len(y)),
    "source": lambda y, random: np.where(y, random.choice(["museum", "survey"], len(y)), "random"),
}


@pytest.mark.parametrize("placed", [True, False])
@pytest.mark.parametrize("leak", LEAKS)
def test_a_field_that_repeats_the_response_is_left_out(run, tmp_path, leak, placed):
    given = {**table_with(tmp_path / "t.csv", LEAKS[leak], placed), "CATEGORICAL": "leak" * (leak == "source")}
    result = run("evaluatemodel", **given)
    assert f"“leak” {AWAY}" in text_of(result["REPORT"]) and result["AUC"] < 0.9


def test_a_noisy_copy_could_be_real_and_gets_a_caution(run, tmp_path):
    given = table_with(tmp_path / "t.csv", lambda y, random: y + 0.28 * random.normal(size=len(y)))
    assert "Check “leak”" in text_of(run("evaluatemodel", **given)["REPORT"])


@pytest.mark.parametrize("name", ["rankpredictors", "eliminatepredictors", "comparefilters"])
def test_no_selection_chooses_it(run, tmp_path, name):
    given = {**table_with(tmp_path / "t.csv", LEAKS["copy"]), "FILTERS": "anova", "LEARNERS": "glm"}
    assert "leak" not in run(name, feedback := Feedback(), **given)["SELECTED"] and AWAY in feedback.text


def test_the_user_can_insist(run, tmp_path):
    given = table_with(tmp_path / "t.csv", LEAKS["blurred copy"])
    assert run("evaluatemodel", feedback := Feedback(), **given, KEEP="LEAK")["AUC"] == 1 and AWAY in feedback.text
    assert load_model(run("trainmodel", **given)["MODEL"]).names == ["a", "b", "leak"]
    assert load_model(run("trainmodel", **{**given, "FIELDS": None})["MODEL"]).names == ["a", "b"]
    assert "Add predictors that were not made" in refusal(run, "evaluatemodel", **{**given, "FIELDS": "leak"})
