import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from scipy.spatial.distance import pdist
from support import cells, raster, rows_of, text_of

from redstart.algorithms.geodesy import geocentric
from redstart.algorithms.records.roles import Roles


def saved(path, x, y, **columns):
    pd.DataFrame({"longitude": x, "latitude": y, **columns}).to_csv(path, index=False)
    return path


@pytest.fixture
def biased(tmp_path):
    """A species that lives everywhere, and observers who keep to the east."""
    random, east = np.random.default_rng(0), np.tile(np.linspace(0, 1, 200), (200, 1))
    layers = [
        raster(tmp_path / "east.tif", east, (0, 2), 0.01),
        raster(tmp_path / "n.tif", random.normal(size=(200, 200)), (0, 2), 0.01),
    ]

    def visits(n):
        return 2 * random.random(n) ** (1 / 4), 2 * random.random(n)

    inputs = {"OCCURRENCES": saved(tmp_path / "species.csv", *visits(300)), "PREDICTORS": layers}
    effort = raster(tmp_path / "effort.tif", east[::2, ::2] ** 3, (0, 2), 0.02)
    return inputs, {"TARGET_GROUP": saved(tmp_path / "group.csv", *visits(3000)), "BIAS": effort}


@pytest.mark.parametrize("correction", ["TARGET_GROUP", "BIAS"])
def test_a_correction_keeps_effort_from_passing_as_habitat(run, biased, correction):
    inputs, corrections = biased
    settings = {**inputs, "BACKGROUND": "extent", "LEARNER": "glm", "SELECTION": "none", "COUNT": 3000}
    fooled, corrected = (
        run("modelspecies", **settings),
        run("modelspecies", **settings, **{correction: corrections[correction]}),
    )
    assert fooled["AUC"] > 0.7 > 0.56 > corrected["AUC"] and corrected["SKILL"] != "useful"


def test_background_follows_the_bias_raster_and_the_target_group(run, biased):
    inputs, corrections = biased
    found = rows_of(run("pseudoabsences", **inputs, METHOD="extent", BIAS=corrections["BIAS"])["OUTPUT"]).query(
        "presence == 0"
    )
    assert len(found) == 10_000 and (found["_x"] < 1).mean() == pytest.approx(1 / 16, abs=0.01)
    found = rows_of(run("pseudoabsences", **inputs, TARGET_GROUP=corrections["TARGET_GROUP"])["OUTPUT"]).query(
        "presence == 0"
    )
    assert found["_x"].isin(pd.read_csv(corrections["TARGET_GROUP"], float_precision="round_trip")["longitude"]).all()
    assert not (found[["_x", "_y"]] // 0.01).duplicated().any()
    with pytest.raises(QgsProcessingException, match="only one of a target group and a bias raster"):
        run("pseudoabsences", **inputs, **corrections)
    with pytest.raises(QgsProcessingException, match="negative values"):
        run("pseudoabsences", **inputs, BIAS=inputs["PREDICTORS"][1])


def test_thinning_leaves_no_close_pair_and_no_gap(run, biased):
    inputs, _ = biased
    kept = rows_of(run("pseudoabsences", **inputs, THINNING=15, COUNT=10)["OUTPUT"]).query("presence == 1")
    positions, everything = (
        geocentric(kept["_x"], kept["_y"]),
        geocentric(*pd.read_csv(inputs["OCCURRENCES"]).to_numpy().T),
    )
    assert pdist(positions).min() > 14.99
    assert np.linalg.norm(everything[:, None] - positions, axis=2).min(axis=1).max() < 17


def test_real_absences_replace_the_background(run, example, small, tmp_path):
    truth, random = cells(example["TRUTH"]), np.random.default_rng(0)
    sites = random.permutation(np.argwhere(truth >= 0))[:1200]
    found = random.random(1200) < truth[tuple(sites.T)] * 1.5
    x, y = -45 + (sites[:, 1] + 0.5) / 60, 33 - (sites[:, 0] + 0.5) / 60
    survey = run("importoccurrences", INPUT=saved(tmp_path / "survey.csv", x, y, presence=found.astype(int)))["OUTPUT"]
    apart = {
        "OCCURRENCES": saved(tmp_path / "yes.csv", x[found], y[found]),
        "ABSENCES": saved(tmp_path / "no.csv", x[~found], y[~found]),
    }
    first, second = (
        run("modelspecies", **{**small, **given}, LEARNER="glm") for given in ({"OCCURRENCES": survey}, apart)
    )
    assert first["AUC"] == second["AUC"] > 0.8 and f"{(~found).sum():,} absences" in text_of(first["REPORT"])
    points = rows_of(run("pseudoabsences", **{**small, "OCCURRENCES": survey})["OUTPUT"])
    assert len(points) == 1200 and Roles.of(points).absence_type == "absences"


def test_a_few_stray_absences_do_not(run, small, tmp_path):
    records = rows_of(small["OCCURRENCES"])
    path = saved(tmp_path / "a.csv", records["_x"], records["_y"], occurrenceStatus=["ABSENT"] * 6 + ["PRESENT"] * 394)
    assert (rows_of(run("pseudoabsences", **{**small, "OCCURRENCES": path})["OUTPUT"])["presence"] == 0).sum() == 1500
