from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal

from redstart.algorithms.errors import InputError
from redstart.algorithms.geodesy import WGS84, arc, crs_from_text, geocentric
from redstart.algorithms.mapping.change import ThresholdedMap
from redstart.algorithms.mapping.dispersal import Dispersal, Origin
from redstart.algorithms.rasters.futures import Future, future_of_file, group_futures, parse_future, settle_futures
from redstart.algorithms.rasters.sources import RasterSource


@pytest.mark.parametrize(
    "path, expected, year",
    [
        ("wc2.1_10m_bioc_ACCESS-CM2_ssp126_2041-2060.tif", ("ACCESS-CM2", "ssp126", "2041-2060"), 2050.5),
        ("wc2.1_30s_bioc_HadGEM3-GC31-LL_ssp245_2021-2040.tif", ("HadGEM3-GC31-LL", "ssp245", "2021-2040"), 2030.5),
        ("wc2.1_5m_tmin_EC-Earth3-Veg_ssp370_2061-2080.tif", ("EC-Earth3-Veg", "ssp370", "2061-2080"), 2070.5),
        ("CHELSA_bio1_2071-2100_mpi-esm1-2-hr_ssp585_V.2.1.tif", ("MPI-ESM1-2-HR", "ssp585", "2071-2100"), 2085.5),
        (
            "CHELSA_bio_mon_CESM1-BGC_rcp45_r1i1p1_g025.nc_1_2041-2060_V1.2.tif",
            ("CESM1-BGC", "rcp45", "2041-2060"),
            2050.5,
        ),
        ("cc85bi7012.tif", ("CC", "rcp85", "2061-2080"), 2070.5),
        ("cclgmbi1.tif", ("CC", "", "LGM"), None),
        ("BO2_RCP85_2100_tempmean_ss.tif", ("", "rcp85", "2100"), 2100),
        ("SSP5-8.5/ukesm1_0_ll/2050s/bio1.tif", ("UKESM1-0-LL", "ssp585", "2050s"), 2055),
        ("bio1_MIROC6-585-2041_2060.tif", ("MIROC6", "ssp585", "2041-2060"), 2050.5),
        ("RCP 4.5/bio12_2070.asc", ("", "rcp45", "2070"), 2070),
        ("thesis_2024/run-126/accessibility.tif", ("", "", ""), None),
    ],
)
def test_names_tell_the_climate_model_pathway_and_period(path, expected, year):
    future = future_of_file(Path(path).stem, Path(path))
    assert future == expected and future.year == year


def test_the_time_of_a_netcdf_band_comes_before_the_span_of_its_file():
    file = Path("thetao_ssp245_2020_2100_depthsurf.nc")
    assert future_of_file("thetao_mean", file, "2060").title == "SSP2-4.5, 2060"


def grouped(names, **labels):
    futures = settle_futures({name: parse_future(name) for name in names.split()}, labels)
    return {group.title: " ".join(group.members) for group in group_futures(futures)}


def test_only_climate_models_are_pooled():
    assert grouped("a_ssp126_2050 b_ssp126_2050 a_ssp585_2050") == {
        "SSP1-2.6, 2050": "a_ssp126_2050 b_ssp126_2050",
        "SSP5-8.5, 2050": "a_ssp585_2050",
    }
    assert grouped("MIROC6_mild CanESM5_mild MIROC6-severe") == {
        "mild": "MIROC6_mild CanESM5_mild",
        "severe": "MIROC6-severe",
    }
    for names in ("a_2050 b_2050", "ssp585_near ssp585_far", "a b", "MIROC6_ssp126_2050_x MIROC6_ssp126_2050_y"):
        assert list(grouped(names).values()) in (names.split(), names.split()[::-1])


def test_labels_settle_what_names_do_not_tell():
    assert grouped("low_a low_b high_a", low="/ SSP1-2.6 / 2041–2060", high_a="a, bad, 2090") == {
        "bad, 2090": "high_a",
        "SSP1-2.6, 2041–2060": "low_a low_b",
    }
    with pytest.raises(InputError, match="No scenario's name holds “mid”"):
        grouped("low high", mid="//2050")
    with pytest.raises(InputError, match="three parts"):
        grouped("low high", low="2050")


def test_the_reach_grows_from_the_baseline_to_the_middle_of_the_period():
    assert Dispersal(2, 1990).reaches({"a": Future(period="2041-2060")}) == {"a": 121}
    for period, problem in {"": "no name tells", "1961-1990": "before 2000"}.items():
        with pytest.raises(InputError, match=problem):
            Dispersal(1).reaches({"a": Future(period=period)})


def patches(path, crs, west, north, cell, shape=(40, 60)):
    """A map of scattered cells and a solid block, the centres of all its cells, and their distances from these."""
    inside = np.random.default_rng(0).random(shape) < 0.004
    inside[5:20, :12] = True
    file = gdal.GetDriverByName("GTiff").Create(str(path), *shape[::-1], 1, gdal.GDT_Byte)
    file.SetGeoTransform((west, cell, 0, north, 0, -cell))
    file.SetProjection(crs)
    file.GetRasterBand(1).WriteArray(inside.astype(np.uint8))
    del file
    rows, columns = np.indices(shape).reshape(2, -1)
    x, y = west + (columns + 0.5) * cell, north - (rows + 0.5) * cell
    places = geocentric(x, y, crs)
    distance = arc(np.linalg.norm(places[:, None] - places[inside.ravel()], axis=2).min(axis=1))
    return ThresholdedMap(RasterSource(str(path)), 1), x, y, distance


@pytest.mark.parametrize(
    "code, west, north, cell, km",
    [(4326, 170, 80, 0.3, 90), (4326, -180, 60, 6, 900), (3857, 0, 1e7, 1e4, 20), (32633, 4e5, 5e6, 1e3, 4.5)],
)
def test_reach_is_a_true_distance_on_any_grid(tmp_path, code, west, north, cell, km):
    crs = crs_from_text(f"EPSG:{code}")
    thresholded, x, y, distance = patches(tmp_path / "map.tif", crs, west, north, cell, (24, 60))
    origin = Origin(thresholded)
    assert 0.2 < (distance <= km).mean() < 0.8
    for reach in (0, km):
        np.testing.assert_array_equal(origin.within(x, y, crs, reach), distance <= reach)


def test_a_range_with_too_long_an_edge_is_thinned_within_a_stated_error(tmp_path, log):
    thresholded, x, y, distance = patches(tmp_path / "map.tif", WGS84, 0, 1, 0.01)
    near = Origin(thresholded, most_cells=45).within(x, y, WGS84, 8)
    assert near[distance <= 8 - 1.57].all() and not near[distance > 8].any()
    assert "about 1.57 km too long" in log[0]


def test_unknown_words_name_the_climate_model_once_the_rest_is_known():
    told = {name: future_of_file("bio1", Path("SSP2-4.5", "2050s", name, "bio1.tif")) for name in ("my-model", "b")}
    assert settle_futures(told, {})["my-model"] == ("my model", "ssp245", "2050s")
