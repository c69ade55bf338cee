"""Climate predictors against WorldClim's own layers and worked answers, and from the files that users have."""

import calendar
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException, QgsRasterLayer
from support import Feedback, cells, raster

from redstart.algorithms.derived import bioclim
from redstart.algorithms.derived.climate import derive_climate, open_months
from redstart.algorithms.derived.months import months_of
from redstart.algorithms.derived.temperature_units import UNITS, temperature_unit
from redstart.algorithms.errors import InputError
from redstart.algorithms.rasters.sources import RasterSource
from redstart.algorithms.runtime.tasks import workers

MEAN = np.array([-7.8, -7.2, -2.4, 5.2, 11.7, 16.5, 20.5, 21.1, 15.6, 8.8, 2.0, -4.1])
RAIN = np.array([10.0, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120])


def year(values):
    """The same months north and south of the equator."""
    return np.tile(np.asarray(values, np.float32)[:, None, None], (1, 2, 3))


def inputs(folder, **changed):
    values = {"TMIN": year(MEAN - 4), "TMAX": year(MEAN + 4), "PRECIPITATION": year(RAIN), **changed}
    return {key: raster(folder / f"{key}.tif", months, (0, 40), 40) for key, months in values.items()}


def layers(result):
    return {Path(path).stem: cells(path) for path in result["LAYERS"]}


def derived(folder, *variables, groups=("bioclim", "monthly", "indices")):
    """Without Processing, which takes longer to style the layers than to make them."""
    folder.mkdir()
    stack = open_months(*([RasterSource(path) for path in paths] for paths in variables))
    names = derive_climate(stack, groups, "auto", lambda name: folder / f"{name}.tif")
    return {name: cells(folder / f"{name}.tif") for name in names}


def test_bioclim_equals_worldclims(run, data):
    files = {key: sorted(map(str, data.glob(f"maghreb/monthly/{key}*.tif"))) for key in ("tmin", "tmax", "prec")}
    ours = layers(run("climatepredictors", TMIN=files["tmin"], TMAX=files["tmax"], PRECIPITATION=files["prec"]))
    theirs = {number: cells(data / f"maghreb/bio/bio{number}.tif") for number in range(1, 20)}
    land, errors = ~np.isnan(theirs[1]), {}
    for number, reference in theirs.items():
        assert (np.isnan(ours[f"bio{number}"]) == ~land).all()
        errors[number] = np.abs(ours[f"bio{number}"] * (10 if number < 12 and number != 3 else 1) - reference)[land]
    assert max(errors[number].max() for number in (5, 6, 7, 12, 13, 14, 16, 17)) < 1e-3
    assert max(errors[number].max() for number in (1, 2, 3, 8, 9, 10, 11)) <= 2
    assert (errors[4] / theirs[4][land]).max() <= 0.015
    assert min(np.mean(errors[18] == 0), np.mean(errors[19] == 0)) >= 0.99
    assert np.mean(errors[15][theirs[12][land] >= 240] <= 2) >= 0.98


def test_every_layer_has_its_worked_answer_and_a_style(run, tmp_path):
    result = run("climatepredictors", **inputs(tmp_path))
    found = layers(result)
    bio = [79.9 / 12, 8, 800 / 36.9, 100 * MEAN.std(), 25.1, -11.8, 36.9, 6.7 / 3, -5.8, 58.1 / 3, -19.1 / 3]
    bio += [780, 120, 10, 100 * RAIN.std() / 66, 330, 60, 210, 150]
    expected = {
        **{f"bio{number}": value for number, value in enumerate(bio, 1)},
        **{f"temperature{month}": value for month, value in enumerate(MEAN, 1)},
        **{f"precipitation{month}": value for month, value in enumerate(RAIN, 1)},
        "warmth_index": 64.4,
        "coldness_index": -44.5,
        "effective_warmth_index": 64.4 * 0.711,
        "biotemperature": 8.45,
        "pet_ratio": 58.93 * 8.45 / 780,
        "humidity_index": 780 / 64.4,
        "summer_precipitation": 390,
        "winter_precipitation": 390,
        "summer_precipitation_ratio": 0.5,
        "winter_precipitation_ratio": 0.5,
        "temperature_range": 28.9,
    }
    assert {name: float(values[0, 0]) for name, values in found.items()} == pytest.approx(expected, rel=1e-5)
    layer = QgsRasterLayer(result["LAYERS"][11])
    assert layer.renderer().type() == "singlebandpseudocolor" and layer.renderer().classificationMin() == 780


def test_summer_is_the_other_half_year_in_the_south(run, tmp_path):
    given = inputs(tmp_path, PRECIPITATION=year([10] * 3 + [30] * 6 + [10] * 3))
    found = layers(run("climatepredictors", **given, GROUPS="indices"))
    assert found["summer_precipitation"][:, 0].tolist() == [180, 60] == found["winter_precipitation"][::-1, 0].tolist()
    assert found["summer_precipitation_ratio"][:, 0].tolist() == [0.75, 0.25]


def test_a_projected_grid_finds_the_equator(tmp_path):
    values = {"tmin": MEAN - 4, "tmax": MEAN + 4, "prec": [10] * 3 + [30] * 6 + [10] * 3}
    files = [[raster(tmp_path / f"{key}.tif", year(v), (5e5, 1e7 + 1e3), 1e3, 32736)] for key, v in values.items()]
    assert derived(tmp_path / "out", *files)["summer_precipitation"][:, 0].tolist() == [180, 60]


def test_a_given_mean_temperature_is_used(run, tmp_path):
    found = layers(run("climatepredictors", **inputs(tmp_path, TMEAN=year(MEAN + 1)), GROUPS="bioclim"))
    assert (found["bio1"][0, 0], found["bio2"][0, 0]) == pytest.approx((MEAN.mean() + 1, 8))


def test_a_rainless_ice_cap_has_every_predictor():
    cold, dry = np.full((12, 1), -30.0), np.zeros((12, 1))
    found = dict([*bioclim.bioclim(cold, cold, cold, dry), *bioclim.indices(cold, dry, np.array([True]))])
    assert np.isfinite(list(found.values())).all()


@given(st.lists(st.integers(0, 2), min_size=24, max_size=24))
def test_quarters_wrap_the_year_and_the_first_wins_a_tie(numbers):
    tenths, rain = np.reshape(numbers, (2, 12))
    warmth, wet = (
        [sum(months[(start + i) % 12] for i in range(3)) for start in range(12)] for months in (tenths, rain)
    )
    mean = UNITS["kelvin"].celsius((tenths / 10 + 293.15).astype(np.float32))[:, None]
    found = dict(bioclim.bioclim(mean, mean, mean, rain[:, None].astype(np.float32)))
    expected = [20 + warmth[np.argmax(wet)] / 30, 20 + warmth[np.argmin(wet)] / 30]
    expected += [wet[np.argmax(warmth)], wet[np.argmin(warmth)]]
    assert [found[f"bio{number}"][0] for number in (8, 9, 18, 19)] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "pattern",
    [
        "tmin{n}",
        "wc2.1_10m_tmin_{n:02}",
        "wc2.1_2.5m_tmin_{n}_2041-2060",
        "CHELSA_tasmin_{n:02}_1981-2010_V.2.1",
        "PRISM_tmin_2020{n:02}_bil",
        "tmin_2020-{n:02}-01",
        "tmin{n}_12",
        "marocco_decade_{short}",
        "Tmin{long}1990",
        "{n}_{short}",
    ],
)
def test_months_are_read_from_names(pattern):
    order = [7, 1, 10, 11, 12, 2, 3, 4, 5, 6, 8, 9]
    names = [pattern.format(n=n, short=calendar.month_abbr[n], long=calendar.month_name[n]) for n in order]
    assert months_of(names) == order


def test_unclear_months_are_not_guessed():
    assert months_of([f"t{n}" for n in range(12)]) is None
    assert months_of([f"t{n}_{13 - n}" for n in range(1, 13)]) is None
    assert months_of([f"t{n}_{calendar.month_abbr[(n + 8) % 12 + 1]}" for n in range(1, 13)]) is None


def test_files_and_bands_in_any_order_agree(tmp_path):
    variables = {"tmin": year(MEAN - 4), "tmax": year(MEAN + 4), "prec": year(RAIN)}
    order = sorted(range(12), key=lambda month: str(month + 1))
    forms = {
        "plain": lambda key, values: [raster(tmp_path / f"{key}.tif", values)],
        "named": lambda key, values: [
            raster(tmp_path / f"{key}_named.tif", values[order], names=[f"month{month + 1}" for month in order])
        ],
        "files": lambda key, values: [raster(tmp_path / f"{key}{month + 1}.tif", values[month]) for month in order],
    }
    for name, form in forms.items():
        found = derived(tmp_path / name, *(form(*pair) for pair in variables.items()), groups=["monthly"])
        assert [found[f"precipitation{month}"][0, 0] for month in range(1, 13)] == RAIN.tolist()
        assert [found[f"temperature{month}"][0, 0] for month in range(1, 13)] == pytest.approx(MEAN, abs=1e-5)


# The annual mean, half the annual range, and the daily range.
CLIMATES = {
    "Arctic": (-15, 18, 6),
    "Antarctic": (-52, 17, 8),
    "atoll": (27, 0.5, 4.5),
    "rainforest": (26, 1, 9),
    "tropical summit": (0.5, 0.5, 11),
    "subantarctic island": (1, 1, 4),
    "desert": (28, 9, 18),
    "cold desert": (4, 4, 21),
}


@pytest.mark.parametrize("climate", CLIMATES)
@pytest.mark.parametrize("word", ["celsius", "celsius_x10", "kelvin", "kelvin_x10"])
def test_units_are_told_apart_in_every_climate(climate, word):
    middle, swing, gap = CLIMATES[climate]
    mean = middle + swing * np.cos(np.arange(12) * np.pi / 6)[:, None] + np.linspace(-0.5, 0.5, 20)
    unit = UNITS[word]
    stored = [(mean + side * gap / 2) * unit.per_degree + unit.zero for side in (-1, 1)]
    assert temperature_unit(*(np.round(stored) if word.endswith("x10") else stored), "auto") == unit


def test_fahrenheit_is_never_silently_taken_for_tenths():
    low, high = ((MEAN[:, None] + side) * 1.8 + 32 for side in (-6, 6))
    with pytest.raises(InputError, match="could be °C × 10 or °F"):
        temperature_unit(low, high, "auto")
    assert temperature_unit(low, high, "fahrenheit").celsius(high)[0] == pytest.approx(-1.8)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"TMIN": year(MEAN + 9)}, "swap the two"),
        ({"TMIN": year(MEAN + 4)}, "are the same"),
        ({"TMAX": year(MEAN + 277)}, "fits no one unit"),
        ({"TMAX": year(MEAN * 10 + 120)}, "fits no one unit"),
        ({"TMIN": year([262] * 12), "TMAX": year([270] * 12)}, "could be °C × 10 or kelvin"),
        ({"TMAX": year(MEAN[:11])}, "maximum temperature has 11 bands"),
        ({"TMEAN": year(MEAN * 10)}, "does not lie between"),
        ({"PRECIPITATION": year(MEAN)}, "goes down to -7.8"),
        ({"PRECIPITATION": year(RAIN * np.nan)}, "No cell has a value"),
    ],
)
def test_wrong_input_is_explained_and_nothing_is_written(run, tmp_path, changed, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("climatepredictors", **inputs(tmp_path, **changed), FOLDER=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_unnumbered_files_are_refused(run, tmp_path):
    files = [raster(tmp_path / f"{letter}.tif", year(MEAN)[0]) for letter in "abcdefghijkl"]
    with pytest.raises(QgsProcessingException, match="months of the minimum temperature cannot be told"):
        run("climatepredictors", **{**inputs(tmp_path), "TMIN": files})


def test_precipitation_in_metres_is_pointed_out(run, tmp_path):
    feedback = Feedback()
    run("climatepredictors", feedback, **inputs(tmp_path, PRECIPITATION=year(RAIN / 1000)), GROUPS="indices")
    assert "read as mm a month" in feedback.text and "read as °C" in feedback.text


@pytest.mark.parametrize("options", [(), ("TILED=YES",)])
def test_tiles_threads_and_gaps_leave_no_trace(tmp_path, options):
    low, rain = np.random.default_rng(0).integers(0, 200, (2, 12, 270, 530)).astype(np.int16)
    low[5, 3, 4], low[0, :256, 512:] = -9999, -9999
    values = {"tmin": low, "tmax": low + 90, "prec": rain}
    files = [[raster(tmp_path / f"{key}.tif", v, cell=0.01, options=options)] for key, v in values.items()]
    with workers(3):
        found = derived(tmp_path / "out", *files, groups=["bioclim"])
    missing = (low == -9999).any(axis=0)
    np.testing.assert_array_equal(found["bio12"], np.where(missing, np.nan, rain.sum(axis=0)))
    np.testing.assert_allclose(found["bio6"], np.where(missing, np.nan, low.min(axis=0) / 10), atol=1e-5)
