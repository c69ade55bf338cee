import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from PIL import Image
from qgis.core import QgsProcessingException, QgsProject
from support import cells, raster, rows_of, text_of

from redstart import api
from redstart.algorithms.mapping.marks import has_mark
from redstart.algorithms.records.example import SPECIES

# Cells of 1 km, at the centre of an equal-area CRS.
GRID = {"origin": (4_321_000, 3_211_000), "cell": 1000, "epsg": 3035}
TODAY = [0.9, 0.9, 0.9, 0.9, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]
FUTURES = {
    "MIROC6_ssp126_2041-2060": [0.1, 0.9, 0.9, 0.9, 0.9, 0.1, 0.1, 0.1, 0.1, 0.1],
    "CanESM5_ssp126_2041-2060": [0.7, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7, 0.1, 0.1, 0.1],
    "MIROC6_ssp585_2081-2100": [0.1, 0.1, 0.1, 0.9, 0.1, 0.1, 0.9, 0.9, 0.9, 0.9],
    "CanESM5_ssp585_2081-2100": [0.1, 0.1, 0.9, 0.9, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1],
}


@pytest.fixture(scope="module")
def row(tmp_path_factory):
    folder = tmp_path_factory.mktemp("row")
    futures = [raster(folder / f"{name}.tif", [values], **GRID) for name, values in FUTURES.items()]
    return {"PRESENT": raster(folder / "today.tif", [TODAY], **GRID), "FUTURES": futures, "THRESHOLD": 0.5}


@pytest.fixture(scope="module")
def compared(run, row):
    """At 50 m a year, the species covers 2.5 km by 2050 and 4.5 km by 2090."""
    return run("rangechange", **row, DISPERSAL=0.05)


def maps_of(result):
    return {Path(path).stem: cells(path) for path in result["LAYERS"]}


def test_the_summary_has_the_mean_and_the_ends_of_each_pathway_and_period(compared):
    summary = rows_of(compared["SUMMARY"])
    assert summary[["pathway", "period", "climate_models"]].values.tolist() == [
        ["ssp126", "2041-2060", 2],
        ["ssp585", "2081-2100", 2],
    ]
    expected = {
        "suitable_km2": [5.5, 3.5],
        "suitable_min_km2": [4, 2],
        "suitable_max_km2": [7, 5],
        "percent_change_with_dispersal": [37.5, -12.5],
        "percent_change_with_dispersal_max": [75, 25],
        "percent_change_limited_dispersal": [25, -37.5],
        "percent_change_without_dispersal": [-12.5, -62.5],
        "dispersal_km": [2.525, 4.525],
        "reached_km2": [1.5, 1],
        "refugia_km2": [3, 1],
    }
    for column, values in expected.items():
        assert list(summary[column]) == pytest.approx(values, rel=1e-3), column
    assert compared["REFUGIA_AREA"] == pytest.approx(1, rel=1e-3)


def test_each_pathway_and_period_has_maps_of_its_own_climate_models(compared):
    maps, mild = maps_of(compared), np.array(list(FUTURES.values())[:2])
    np.testing.assert_allclose(maps["ssp126_2041-2060_mean"][0], mild.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(maps["ssp126_2041-2060_deviation"][0], abs(mild[0] - mild[1]) / 2**0.5, atol=1e-6)
    assert maps["ssp126_2041-2060_agreement"][0].tolist() == [0.5, 1, 1, 1, 1, 0.5, 0.5, 0, 0, 0]
    assert maps["agreement"][0, :4].tolist() == [0.25, 0.5, 0.75, 1]
    assert maps["MIROC6_ssp585_2081-2100_change"][0].tolist() == [1, 1, 1, 3, 0, 0, 2, 2, 6, 6]
    assert maps["ssp126_refugia"][0, :5].tolist() == [3, 1, 1, 1, 0]
    assert maps["refugia"][0, :5].tolist() == [3, 3, 3, 1, 0]


def test_the_report_leads_with_the_pathways_and_is_ready_for_a_paper(compared):
    page, text = Path(compared["REPORT"]).read_text(encoding="utf-8"), text_of(compared["REPORT"])
    assert re.search(r"between −1[23]% \(SSP5-8.5, 2081–2100\) and \+3[78]% \(SSP1-2.6, 2041–2060\)", text)
    assert "the climate models CanESM5 and MIROC6" in text and "within 0.05 km a year" in text
    assert "ODMAP protocol" in text and "Ecography 43, 1261" in text
    names = re.findall(r'download="([^"]+)"', page)
    assert len(set(names)) == len(names) == 2 * page.count("<figure>") == 14
    picture = re.search(r'download="mean_maps.png" href="[^,]+,([^"]+)"', page)[1]
    assert Image.open(io.BytesIO(base64.b64decode(picture))).info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_dispersal_starts_from_the_range_and_the_year_that_are_given(run, row, tmp_path):
    """From the second cell, 6.5 km reach the eighth. Class 2 of a likely range is not where the species lives."""
    home = raster(tmp_path / "home.tif", [[0, 1, 0, 2, 0, 0, 0, 0, 0, 0]], **GRID)
    given = {**row, "FUTURES": row["FUTURES"][2:3], "DISPERSAL": 0.1, "BASELINE_YEAR": 2025, "PRESENT_RANGE": home}
    result = run("rangechange", **given)
    assert cells(result["LAYERS"][0])[0, 6:].tolist() == [2, 2, 6, 6] and len(result["LAYERS"]) == 1
    with pytest.raises(QgsProcessingException, match="nowhere to start"):
        run("rangechange", **{**given, "PRESENT_RANGE": row["PRESENT"]})


def test_scenarios_without_years_need_labels_for_dispersal(run, row, tmp_path):
    given = {**row, "FUTURES": [raster(tmp_path / f"{name}.tif", [TODAY], **GRID) for name in ("hot_a", "hot_b")]}
    with pytest.raises(QgsProcessingException, match="no name tells those of “hot_a” and “hot_b”"):
        run("rangechange", **given, DISPERSAL=1, FOLDER=tmp_path / "maps")
    assert not (tmp_path / "maps").exists()
    summary = rows_of(run("rangechange", **given, DISPERSAL=1, SCENARIO_LABELS="hot=/<b>hot/2070")["SUMMARY"])
    assert summary[["pathway", "climate_models", "dispersal_km"]].values.tolist() == [["<b>hot", 2, 70]]


def test_the_maps_load_in_folded_groups_with_one_showing(plugin, row, monkeypatch):
    import processing

    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    root = QgsProject.instance().layerTreeRoot()
    try:
        result = processing.runAndLoadResults("redstart:rangechange", dict(row))
        (top,) = root.findGroups()
        groups = {group.name(): [node.name() for node in group.children()] for group in top.children()}
        assert list(groups)[:2] == ["Mean suitability", "Spread between climate models"] and len(groups) == 5
        assert groups["Refugia"] == ["refugia", "ssp126_refugia", "ssp585_refugia"]
        assert [node.name() for node in top.findLayers() if node.isVisible()] == ["ssp126_2041-2060_mean"]
        assert [group.isExpanded() for group in top.children()] == [True, False, False, False, False]
        assert sum(node.layer().isValid() for node in top.findLayers()) == len(result["LAYERS"])
    finally:
        QgsProject.instance().clear()


@pytest.fixture(scope="module")
def sensitive(run, small, tmp_path_factory):
    """A sensitive species, projected a degree warmer. One climate model is in places wetter than any training row."""
    folder = tmp_path_factory.mktemp("sensitive")
    present = [path for path in small["PREDICTORS"] if Path(path).stem in ("summer_temperature", "annual_rain")]
    settings = {"LEARNER": "glm", "SELECTION": "none", "RESAMPLES": 0, "SENSITIVE": True}
    model = run("modelspecies", **{**small, "PREDICTORS": present}, **settings)["MODEL"]
    for name, rain in (("MIROC6", 1), ("CanESM5", 1.4)):
        (own := folder / "ssp245" / "2050s" / name).mkdir(parents=True)
        for path in map(Path, present):
            ends = (1, 2) if "temperature" in path.stem else (0, rain)
            gdal.Translate(str(own / path.name), str(path), scaleParams=[[0, 1, *ends]])
    return api.project_model(model, sorted(folder.rglob("*.tif")), folder / "maps", present=present, dispersal=0.1)


def test_land_with_no_analogue_is_counted_apart_in_means_and_refugia(sensitive):
    maps = {kind: [cells(path) for path in files.values()] for kind, files in sensitive.maps.items()}
    today, *futures = maps["binary"]
    known, new = today != 255, np.any(np.equal(futures, 2), axis=0)
    np.testing.assert_array_equal(has_mark(maps["mean"][0])[known], new[known])
    never_lost = (today == 1) & np.all(np.not_equal(futures, 0), axis=0)
    np.testing.assert_array_equal(maps["refugia"][0] == 1, never_lost & ~new)
    np.testing.assert_array_equal(maps["refugia"][0] == 2, never_lost & new)
    (row,) = sensitive.summary.to_dict("records")
    assert (row["group"], row["dispersal_km"]) == ("ssp245_2050s", pytest.approx(5.5))
    assert row["refugia_uncertain_km2"] > 0 and row["refugia_low_km2"] < sensitive.refugia_km2 < row["refugia_high_km2"]
    none, limited, full = (f"percent_change_{case}_dispersal" for case in ("without", "limited", "with"))
    assert row[none] < row[limited] < row[full] and row[f"{limited}_low"] < row[limited] < row[f"{limited}_high"]


def test_a_sensitive_species_has_no_map_or_coordinates_in_either_report(run, sensitive):
    present, future, _ = map(str, sensitive.maps["suitability"].values())
    for report in (sensitive.report, Path(run("rangechange", PRESENT=present, FUTURES=[future])["REPORT"])):
        text, names = text_of(report), re.findall(r'download="([^"]+).svg"', report.read_text(encoding="utf-8"))
        assert names == ["change_by_pathway", "areas_by_scenario"] and not re.search(r"\d°[NSEW]", text)
        assert "Withheld, since the species is sensitive" in text and f"of {SPECIES}" in text
