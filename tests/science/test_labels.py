"""Predictors and classes as people read them."""

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from support import raster, virtual_samples

from redstart.algorithms.errors import InputError
from redstart.algorithms.learners import LEARNERS, make_learner
from redstart.algorithms.mapping.aligning import write_layers
from redstart.algorithms.rasters.labels import Labels, label_predictors, parse_labels
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.reports.learner_words import settings_in_words
from redstart.algorithms.selection.forward import ForwardSelector
from redstart.algorithms.selection.gains import FittedSubset, GainScorer

BIO1 = "Annual mean temperature (bio1)"


@pytest.mark.parametrize(
    ("name", "label"),
    [
        *((name, BIO1) for name in ("bio01", "BIO_1", "wc2.1_10m_bio_1", "wc2.1_2.5m_bio_1", "CHELSA_bio10_01")),
        *((name, BIO1) for name in ("CHELSA_bio1_1981-2010_V.2.1", "annual_mean_temperature")),
        ("cc85bi701", "Annual mean temperature (cc85bi701)"),
        ("soil_bio1", "Annual mean temperature (soil_bio1)"),
        ("wc2.1_30s_tavg_07", "Mean temperature in July (tmean7)"),
        ("prec12", "Precipitation in December (prec12)"),
        ("wc2.1_10m_elev", "Elevation"),
        ("compound_topographic_index", "Compound topographic index"),
        ("precipitation3", "Precipitation in March"),
        ("landcover_share3_5x5", "landcover, share of class 3 in 5 × 5 cells"),
        ("bio1_deviation_3x3", "Annual mean temperature, standard deviation in 3 × 3 cells (bio1_deviation_3x3)"),
        *((name, name) for name in ("bio1_anomaly", "bio20", "SoilType")),
    ],
)
def test_a_name_tells_the_variable(name, label):
    assert Labels().full(name) == label


@pytest.mark.parametrize(
    ("columns", "units"),
    [
        ({"bio1": [13.1, 22.7], "bio12": [1111, 2368], "bio4": [80.5, 410.2]}, ["°C", "mm", "°C × 100"]),
        ({"bio1": [131, 227], "bio4": [805, 4102], "bio3": [30, 70]}, ["°C × 10", "°C × 1,000", "%"]),
        # Whole numbers in the Arctic could be degrees or tenths, until another layer tells.
        ({"bio1": [-50, 20]}, [""]),
        ({"bio1": [-50, 20], "bio5": [110, 190]}, ["°C × 10"] * 2),
        ({"bio1": [-5.5, 20.1], "bio5": [110.2, 190.9]}, ["°C × 10"] * 2),
        # Kelvin, or resampled tenths in the tropics; and Fahrenheit, or cool tenths.
        ({"bio1": [275.5, 295.2]}, [""]),
        ({"bio1": [48.5, 71.2]}, [""]),
        ({"bio1": [2790, 2985], "bio12": [3000, 9000]}, ["", ""]),
        ({"bio12": [12.5, 60.1], "elevation": [0, 900], "slope": [0, 40]}, ["", "", ""]),
        ({"wc2.1_10m_bio_1": [13.1, 22.7], "bio5": [250, 330]}, ["°C", "°C × 10"]),
    ],
)
def test_a_unit_is_given_only_if_the_values_leave_no_doubt(columns, units):
    labels = label_predictors(pd.DataFrame(columns, dtype=float))
    assert [labels[name].unit for name in columns] == units


def test_predictors_that_would_read_the_same_show_their_names():
    names = ["bio1_2000", "bio1_2050"]
    labels = Labels().with_own({}, names)
    assert [labels.full(name) for name in names] == [f"Annual mean temperature ({name})" for name in names]


def test_own_labels_are_verbatim_and_survive_a_models_settings():
    own = parse_labels("bio1 = Warmth (°C), mean; soil:3.0 = Clay; wet\n a:b = Odd = name ")
    names = ["wc2.1_10m_bio_1", "soil", "a:b"]
    labels = Labels.from_settings(Labels().with_own(own, names).setting(names))
    assert labels.listing(names) == "Warmth (°C), mean, soil and Odd = name"
    assert [labels.level("soil", code) for code in (3, 4.0)] == ["Clay; wet", "4"]
    assert labels.within("“a:b” and “x” and soil", names) == "Odd = name and “x” and soil"
    assert Labels.from_settings({"labels": {"bio1": 7}}).full("bio1") == BIO1


@pytest.mark.parametrize(("text", "message"), [("rain", "is not a label"), ("snow = Snow", "names: rain and soil")])
def test_a_bad_label_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        Labels().with_own(parse_labels(text), ["rain", "soil"])


@pytest.mark.parametrize("kind", ["names", "table"])
def test_a_files_class_names_and_unit_are_read_and_copied(tmp_path, kind):
    paths = [raster(tmp_path / f"{name}.tif", np.array([[1, 3]], np.uint8)) for name in ("cover", "slope")]
    cover, slope = (gdal.Open(path, gdal.GA_Update) for path in paths)
    slope.GetRasterBand(1).SetUnitType("%")
    if kind == "names":
        cover.GetRasterBand(1).SetCategoryNames(["", "Forest", "Water", "Town"])
    else:
        table = gdal.RasterAttributeTable()
        for name, held in (("Value", gdal.GFT_Integer), ("Colour", gdal.GFT_String), ("Class_Name", gdal.GFT_String)):
            table.CreateColumn(name, held, gdal.GFU_Generic)
        for row, cells in enumerate([("3", "red", "Town"), ("1", "green", "Forest")]):
            for column, cell in enumerate(cells):
                table.SetValueAsString(row, column, cell)
        cover.GetRasterBand(1).SetDefaultRAT(table)
    del cover, slope
    stack, copies = RasterStack.open(paths), tmp_path / "copies"
    copies.mkdir()
    write_layers(stack, stack.window, None, lambda stem: copies / f"{stem}.tif")
    frame = pd.DataFrame({"cover": pd.Categorical([1.0, 3.0]), "slope": [1.0, 3.0]})
    for bands in (stack.bands, RasterStack.open(copies.glob("*.tif")).bands):
        labels = label_predictors(frame, bands)
        assert labels["cover"].classes == {"1": "Forest", "3": "Town"} and labels.full("slope") == "Slope (%)"


def test_the_reasons_say_what_a_predictor_adds_or_repeats():
    samples = virtual_samples()
    selector, gains = ForwardSelector().fit_samples(samples), GainScorer(samples)
    whole = gains.fit(selector.selected_, FittedSubset()).gain
    for name in selector.selected_:
        without = gains.fit([other for other in selector.selected_ if other != name], FittedSubset()).gain
        stated = float(selector.reasons_[name].split("fit is ")[1].split("%")[0])
        assert stated == pytest.approx(100 * (1 - without / whole), abs=1)
    kept, dropped = ("a", "twin") if "a" in selector.selected_ else ("twin", "a")
    assert selector.reasons_[dropped].startswith(f"It repeats “{kept}”, which is kept")
    assert "adds too little" in selector.reasons_["c"]


@pytest.mark.parametrize("method", LEARNERS)
def test_each_learners_settings_are_in_words(method):
    samples = virtual_samples(presences=40, zeros=120)
    learner = make_learner(method, ignore_unknown=True, trees=4, passes=1, rounds=3).fit(samples.X, samples.y)
    lines = settings_in_words(learner, samples.presences)
    assert len(lines) == (6 if method == "ensemble" else 1) and not any("=" in line or "_" in line for line in lines)
    if method in ("maxent", "ensemble"):
        assert "linear, quadratic and hinge features" in " ".join(lines)
    if method == "ensemble":
        assert "multiplier of 2.5" in lines[2] and lines[4].startswith("Extremely randomised trees: 4 trees")
