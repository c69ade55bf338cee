"""Layers are matched by what their names mean, and sorted into scenarios."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import raster

from redstart.algorithms.errors import InputError
from redstart.algorithms.rasters.opening import open_bands
from redstart.algorithms.rasters.scenarios import present_scenario, sort_scenarios
from redstart.algorithms.rasters.variable_names import variable_of


@pytest.fixture
def bands(tmp_path):
    def make(*entries):
        """An entry is a path, or a path and its bands' names."""
        found = []
        for entry in entries:
            name, names = (entry, ()) if isinstance(entry, str) else entry
            (path := tmp_path / f"{name}.tif").parent.mkdir(exist_ok=True)
            found += open_bands([raster(path, np.ones((len(names) or 1, 2, 2)), names=names)])
        return found

    return make


def files(scenarios):
    return {s.name: [Path(band.source.path).stem for band in s.matches.values()] for s in scenarios}


@given(st.integers(1, 19))
def test_every_spelling_of_a_bioclim_variable_means_the_same(n):
    spellings = [f"bio_{n}", f"BIO{n:02}", f"wc2.1_10m_bio_{n}", f"wc2.1_2.5m_bio_{n}", f"bioclim-{n}", f"cc85bi70{n}"]
    spellings += [f"CHELSA_bio{n}_2041-2070_gfdl-esm4_ssp370_V.2.1", f"CHELSA_bio10_{n:02}", f"ssp585_bio{n}_2070"]
    assert set(map(variable_of, spellings)) == {f"bio{n}"}


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Annual Mean Temperature", "bio1", True),
        ("wc2.1_10m_tavg_07", "tmean7", True),
        ("wc2.1_10m_elev", "alt", True),
        ("rain_2000", "Rain 2070", True),
        ("bio1", "bio10", False),
        ("bio1", "bio1_mean_4", False),
        ("bio1", "biome", False),
        ("elevation", "elev_roughness", False),
        ("tmin1", "tmax1", False),
    ],
)
def test_meanings(first, second, same):
    assert (variable_of(first) == variable_of(second)) == same


def test_scenarios_by_folder_file_and_name(bands):
    names = ["bio_1", "bio_12"]
    by_folder = bands("a/bio1", "a/bio12", "a/bio2", "b/wc2.1_10m_bio_1", "b/wc2.1_10m_bio_12")
    assert [s.matches["bio_12"].name for s in sort_scenarios(names, by_folder, [], {})] == ["bio12", "wc2.1_10m_bio_12"]
    by_name = bands("c/bio1_2070", "c/bio12_2050", "c/bio1_2050", "c/bio12_2070")
    assert files(sort_scenarios(names, by_name, [], {})) == {
        "2050": ["bio1_2050", "bio12_2050"],
        "2070": ["bio1_2070", "bio12_2070"],
    }
    by_file = bands(("d/x_126", ["bio12", "bio01"]), ("d/x_585", ["bio01", "bio12"]), "d/cover_126", "d/soil")
    found = sort_scenarios([*names, "soil"], by_file[:4] + by_file[5:], [], {})
    assert [(s.name, s.matches["bio_1"].number, s.matches["soil"].name) for s in found] == [
        ("126", 2, "soil"),
        ("585", 1, "soil"),
    ]


@pytest.mark.parametrize(
    ("present", "other", "variables", "times"),
    [
        ("{}_baseline_2000_2019_depthsurf", "{}_{}_2020_2100_depthsurf", ["thetao", "so"], ["ssp126", "ssp585"]),
        ("BO2_{}_ss", "BO2_{1}_2100_{0}_ss", ["tempmean", "salinitymean"], ["RCP26", "RCP85"]),
        (
            "Present.Surface.{}.Mean",
            "2100AOGCM.{1}.Surface.{0}.Mean.asc.BOv2_1",
            ["Salinity", "Ice"],
            ["RCP26", "RCP85"],
        ),
        (
            "CHELSA_{}_1981-2010_V.2.1",
            "CHELSA_{}_2071-2100_{}_ssp585_V.2.1",
            ["gdd5", "gdd10", "gsp", "pet_penman_mean", "bio1"],
            ["gfdl-esm4", "ipsl-cm5a-lr"],
        ),
        ("bio{}", "{1}bi{0}", [1, 12], ["cclgm", "ccmid"]),
        ("tmin{}", "{1}tn70{0}", [1, 12], ["cc85", "he45"]),
        ("prec_{}", "{1}pr{0}", [1, 12], ["mrlgm", "mrmid"]),
        ("current_2-5arcmin_{}", "{1}_ccsm4_2-5arcmin_{0}", ["annualPET", "continentality"], ["holo", "lgm"]),
        ("Normal_1991_2020_{}", "ensemble_8GCMs_{1}_2041_2070_{0}", ["MAT", "DD5", "DD_0"], ["ssp245", "ssp370"]),
    ],
)
def test_layers_match_under_their_publishers_names(bands, present, other, variables, times):
    names = [present.format(variable) for variable in variables]
    expected = [[other.format(variable, time) for variable in variables] for time in times]
    layers = bands(*(f"then/{name}" for names in expected for name in names))
    found = files(sort_scenarios(names, layers, bands(*(f"now/{name}" for name in names)), {}))
    assert list(found.values()) == expected and all(time in title for time, title in zip(times, found))


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("CHELSA_gdd5_1981-2010_V.2.1", "CHELSA_gdd10_2071-2100_ipsl-cm5_V.2.1"),
        ("thetao_baseline_2000_2019_depthsurf", "thetao_ssp585_2020_2100_depthmax"),
        ("BO2_tempmean_ss", "BO2_RCP26_2100_tempmax_ss"),
        ("soil_depth", "soil_water_depth_2070"),
        ("forest_cover", "forest_2070_change_cover"),
    ],
)
def test_a_like_name_of_another_variable_does_not_match(bands, name, other):
    with pytest.raises(InputError, match="No scenario has a layer"):
        sort_scenarios([name], bands(other), [], {})


def test_the_present_may_have_longer_names_than_the_model(bands):
    found = sort_scenarios(["heat"], bands("spain_heat_2070"), bands("spain_heat_2000"), {})
    assert list(files(found).values()) == [["spain_heat_2070"]]


def test_layers_of_two_pathways_make_no_scenario(bands):
    with pytest.raises(InputError, match="has no layer for"):
        sort_scenarios(["bio1", "bio12"], bands("bio1_ssp126", "bio12_ssp585"), [], {})


def test_each_scenario_keeps_its_own_land_cover(bands):
    layers = bands(*((f"bioc_{y}", ["bio01", "bio02"]) for y in (2050, 2070)), "cover_2050", "cover_2070")
    assert files(sort_scenarios(["bio1", "cover"], layers, bands("cover"), {})) == {
        "2050": ["bioc_2050", "cover_2050"],
        "2070": ["bioc_2070", "cover_2070"],
    }


def test_nineteen_numbered_bands_are_the_bioclim_variables(bands):
    layers = bands(("wc2.1_10m_bioc_MIROC6_ssp126_2041-2060", [f"wc2_{n}" for n in range(1, 20)]))
    assert sort_scenarios(["bio12"], layers, [], {})[0].matches["bio12"].number == 12


def test_only_what_does_not_change_is_reused(bands):
    present, names = bands("now/bio1", "now/bio12", "now/soil"), ["bio1", "bio12", "soil"]
    assert sort_scenarios(names, bands("a/bio1", "a/bio12"), present, {})[0].reused == ("soil",)
    with pytest.raises(InputError, match="No scenario has a layer for “bio12”"):
        sort_scenarios(names, bands("a/bio1"), present, {})
    assert sort_scenarios(names, bands("a/bio1"), present, {"bio12": "present"})[0].reused == ("bio12", "soil")
    with pytest.raises(InputError, match="“b” has no layer for “bio12”"):
        sort_scenarios(names, bands("a/bio1", "a/bio12", "b/bio1"), present, {})
    with pytest.raises(InputError, match="“soil”.*give the present rasters"):
        sort_scenarios(names, bands("a/bio1", "a/bio12"), [], {})


def test_an_unknown_layer_stops_reuse_until_the_table_explains_it(bands):
    present, future = (
        bands("now/bio1", "now/wetness"),
        bands("a/bio1", "a/moisture_index", "b/bio1", "b/moisture_index"),
    )
    with pytest.raises(InputError, match="“wetness”, and these match no predictor: moisture_index"):
        sort_scenarios(["bio1", "wetness"], future, present, {})
    found = sort_scenarios(["bio1", "wetness"], future, present, {"wetness": "moisture_index"})
    assert [Path(s.matches["wetness"].source.path).parent.name for s in found] == ["a", "b"]


def test_ambiguous_and_lookalike_layers_are_refused(bands):
    with pytest.raises(InputError, match="“bio1” could be bio01.*bio_1"):
        present_scenario(["bio1"], bands("bio01", "bio_1"), {}, "It")
    with pytest.raises(InputError, match="It needs “slope”"):
        present_scenario(["slope"], bands("slope_aspect"), {}, "It")
    with pytest.raises(InputError, match="has no layer for"):
        sort_scenarios(["bio1", "bio12"], bands("bio1_2050", "bio12_2070"), [], {})


def test_the_training_layers_are_one_scenario_however_they_are_named(bands):
    names = ["elevation", "alt", "rain_2000", "rain_2010", "bio1", "bio1_mean_3", "температура"]
    layers = bands(*names, "unused")
    assert list(files(sort_scenarios(names, layers, layers, {})).values()) == [names]
