"""Neighbourhood summaries as layers, in sampling and in maps."""

from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from scipy import ndimage
from support import Feedback, cells, raster, run_chain

from redstart.algorithms.derived.neighbourhood import patch_means
from redstart.algorithms.rasters.stack import RasterStack


@pytest.mark.parametrize("size", [4, 7])
def test_layers_equal_scipys_filter_and_the_patches_at_points(run, tmp_path, size):
    random = np.random.default_rng(0)
    rain, cover = random.gamma(2, 300, (530, 600)).astype(np.float32), random.choice([1, 2, 30], (530, 600))
    rain[random.random(rain.shape) < 0.1] = np.nan
    paths = [raster(tmp_path / "cover.tif", cover, cell=0.01), raster(tmp_path / "rain.tif", rain, cell=0.01)]
    settings = {"CATEGORICAL": "cover", "SIZE": size, "SUMMARIES": "mean,deviation,share,commonest"}
    layers = run("neighbourhoodpredictors", PREDICTORS=paths, **settings)["LAYERS"]
    found = {Path(path).stem.removesuffix(f"_{size}x{size}"): cells(path) for path in layers}

    def mean(values):
        total, number = (
            ndimage.uniform_filter(part.astype(float), size, mode="constant")
            for part in (np.nan_to_num(values), ~np.isnan(values))
        )
        return total / number + 0 * values

    assert len(found) == 6
    np.testing.assert_allclose(found["rain_mean"], mean(rain), rtol=1e-6)
    np.testing.assert_allclose(found["rain_deviation"], (mean(rain**2.0) - mean(rain) ** 2) ** 0.5, rtol=1e-4)
    np.testing.assert_allclose(found["cover_share30"], mean(cover == 30), atol=1e-6)
    rows, columns = random.integers(0, 530, (2, 2000))
    at_points = patch_means(RasterStack.open(paths, ["cover"]), rows, columns, size).astype(np.float32)
    np.testing.assert_array_equal(at_points, [found[name][rows, columns] for name in ("cover_commonest", "rain_mean")])
    assert RasterStack.open(layers).categorical == [f"cover_commonest_{size}x{size}"]


def test_the_layers_feed_a_model(small, tmp_path):
    steps = {
        "neighbourhoodpredictors": {"PREDICTORS": small["PREDICTORS"], "SIZE": 4, "SUMMARIES": "mean"},
        "modelspecies": {**small, "PREDICTORS": ("neighbourhoodpredictors", "LAYERS"), "LEARNER": "maxent"},
    }
    run_chain(steps, {"modelspecies": ("SUITABILITY", tmp_path / "map.tif")})
    assert np.nanstd(cells(tmp_path / "map.tif")) > 0.1


def test_a_listed_class_gets_a_layer_even_where_it_is_absent(run, tmp_path):
    path = raster(tmp_path / "cover.tif", [[1, 1], [1, 2]])
    layers = run("neighbourhoodpredictors", PREDICTORS=path, CATEGORICAL="cover", CLASSES="9; 2")["LAYERS"]
    assert {Path(p).stem: cells(p)[0, 0] for p in layers} == {"cover_share2_3x3": 0.25, "cover_share9_3x3": 0}


def test_averaging_class_codes_is_pointed_out(run, tmp_path):
    feedback, path = Feedback(), raster(tmp_path / "cover.tif", np.tile([1, 5, 9], (9, 3)))
    run("neighbourhoodpredictors", feedback, PREDICTORS=path)
    assert "look like class codes: cover" in feedback.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"CATEGORICAL": "rain"}, "over 100 classes"),
        ({"SUMMARIES": "share"}, "No chosen summary suits rain"),
        ({"CLASSES": "forest"}, "whole numbers"),
    ],
)
def test_wrong_settings_are_explained(run, tmp_path, settings, message):
    with pytest.raises(QgsProcessingException, match=message):
        run(
            "neighbourhoodpredictors",
            PREDICTORS=raster(tmp_path / "rain.tif", np.arange(400).reshape(20, 20) / 7, cell=0.1),
            **settings,
        )
