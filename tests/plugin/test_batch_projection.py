"""A whole batch projected in one run: against known answers and `projectmodel`, and after a stop."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from outcomes import contents, refusal, snapshot
from qgis.core import QgsProcessingException
from support import ROOT, Feedback, cells, raster, rows_of, text_of

from redstart.algorithms.geodesy import WGS84, arc, geocentric
from redstart.algorithms.mapping.change import GAINED, KEPT, LOST, NEVER, UNCERTAIN, UNKNOWN, ClassMap
from redstart.algorithms.mapping.dispersal import Origin
from redstart.algorithms.mapping.marks import marked
from redstart.algorithms.mapping.range_shift import cells_within, fates
from redstart.algorithms.rasters.sources import RasterSource
from redstart.algorithms.rasters.stack import RasterStack

NAME = "projectmanyspecies"
SAME, MILD, HOT = "MIROC6_ssp126_2041-2060", "MIROC6_ssp585_2081-2100", "CanESM5_ssp585_2081-2100"
BIRDS = {"Cool one": 15, "<i>Mid</i> & co": 30, "Warm one": 45}
Y, X = np.mgrid[:60.0, :400.0]
# Two continents with the same climates, over 3,000 km apart. It is warmer to the south.
HEAT = np.where((X < 60) | (X >= 340), Y, -9999).astype(np.float32)
RAIN = np.random.default_rng(1).normal(size=X.shape).astype(np.float32)


def layers(folder, warming, heat=HEAT):
    folder.mkdir(exist_ok=True)
    values = {"heat": np.where(heat < 0, heat, heat + np.float32(warming)), "rain": RAIN}
    return [raster(folder / f"{name}.tif", grid, (0, 6), 0.1, nodata=-9999) for name, grid in values.items()]


@pytest.fixture(scope="module")
def world(run, tmp_path_factory):
    """Three birds of the western continent that each like a band of heat, one that likes nothing, and a rare one."""
    folder, random = tmp_path_factory.mktemp("world"), np.random.default_rng(0)
    rows = [
        (name, random.uniform(0, 6), np.clip(6 - random.normal(best, 4) / 10, 0.01, 5.99))
        for name, best in BIRDS.items()
        for _ in range(120)
    ]
    rows += [("Anywhere", *random.uniform(0, 6, 2)) for _ in range(400)] + [("Rare", 1.05, 1.05), ("Rare", 2.05, 2.05)]
    pd.DataFrame(rows, columns=["taxon", "longitude", "latitude"]).to_csv(folder / "all.csv", index=False)
    present = layers(folder / "today", 0)
    modelling = {"OCCURRENCES": folder / "all.csv", "SPECIES_FIELD": "taxon", "PREDICTORS": present, "COUNT": 600}
    modelling.update(LEARNER="maxent", SELECTION="none", OTHERS_AS_BACKGROUND=False, MAP_AREA="whole")
    batch = run("modelmanyspecies", **modelling, OUTPUT=folder / "batch")
    futures = [path for name, by in {SAME: 0, MILD: 6, HOT: 20}.items() for path in layers(folder / name, by)]
    return {
        "given": {"BATCH": str(folder / "batch"), "PREDICTORS": present, "SCENARIOS": futures},
        "modelling": modelling,
        "species": rows_of(batch["SUMMARY"]).set_index("species"),
        "richness": cells(batch["RICHNESS"]),
    }


@pytest.fixture(scope="module")
def whole(run, world, tmp_path_factory):
    return projected(run, **world["given"], FOLDER=tmp_path_factory.mktemp("projected"))


def projected(run, **given):
    result = run(NAME, feedback := Feedback(), **given)
    table = rows_of(result["OUTPUT"]).set_index(["scenario", "species"]).sort_index()
    return {**result, "table": table, "log": feedback.text}


def map_of(result, name, kind):
    return cells(Path(result["FOLDER"]) / f"{name}_{kind}.tif")


def assert_same(result, whole):
    pd.testing.assert_frame_equal(*(own["table"].drop(columns="change") for own in (result, whole)))
    assert contents(Path(result["FOLDER"])) == contents(Path(whole["FOLDER"]))


def test_the_fate_of_each_kind_of_cell():
    """The threshold is 0.5. A negative value stands for one with no analogue."""
    cases = [
        *[(True, 0.8, 0.6, KEPT), (True, 0.8, 0.4, LOST), (True, 0.8, -0.9, UNCERTAIN), (True, 0.8, np.nan, UNCERTAIN)],
        *[(True, 0.2, 0.2, KEPT), (True, 0.2, 0.3, KEPT), (True, 0.2, 0.1, LOST)],
        *[(False, 0.2, 0.6, GAINED), (False, -0.9, 0.6, GAINED), (False, 0.2, -0.9, UNKNOWN)],
        *[(False, 0.2, 0.4, NEVER), (False, 0.8, 0.9, NEVER), (False, 0.8, 0.1, NEVER)],
    ]
    in_range, now, then, expected = map(np.array, zip(*cases))
    now, then = (marked(np.abs(values), values < 0) for values in (now, then))
    assert fates(in_range, now, then, 0.5, True).tolist() == expected.tolist()


@pytest.mark.parametrize(("origin", "cell", "epsg"), [((-180, 90), 1.5, 4326), ((4e6, 3e6), 5000, 3035)])
def test_blocks_of_cells_are_in_reach_as_their_cells_are(tmp_path, origin, cell, epsg):
    inside = (np.random.default_rng(0).random((120, 240)) < 0.0003).astype(np.uint8)
    path, (rows, columns) = raster(tmp_path / "range.tif", inside, origin, cell, epsg), np.nonzero(inside == 0)
    source, grid = Origin(ClassMap(RasterSource(path), 1, True)), RasterStack.open([path]).grid
    for km in np.array([0, 3.3, 21.7]) * grid.cell_km():
        singly = source.within(*grid.centres(rows, columns), grid.crs, km)
        assert np.array_equal(cells_within(source, grid, rows, columns, km), singly) and singly.any() == (km > 0)
    assert len(cells_within(source, grid, rows[:0], columns[:0], 10)) == 0


def test_the_present_is_the_batchs_own_and_an_unchanged_climate_changes_nothing(world, whole):
    for name in ("present", SAME):
        np.testing.assert_array_equal(map_of(whole, name, "richness"), world["richness"])
    assert [np.nanmax(map_of(whole, SAME, kind)) for kind in ("gain", "loss", "turnover", "uncertain")] == [0] * 4
    same = whole["table"].loc[SAME].loc[list(BIRDS)]
    np.testing.assert_allclose(same["kept_km2"], world["species"]["range_km2"][list(BIRDS)], 1e-4)
    assert (same["percent_change_with_dispersal"] == 0).all()


def test_species_without_skill_or_a_model_are_not_projected(whole):
    rows = whole["table"].loc[HOT]
    assert rows["status"].to_dict() == {**dict.fromkeys(BIRDS, "projected"), "Anywhere": "no skill", "Rare": "no model"}
    assert rows.loc[["Anywhere", "Rare"], "lost_km2"].isna().all() and not Path(whole["FOLDER"], "Anywhere").exists()
    page = text_of(whole["REPORT"])
    assert "1 species whose map has no skill, and 1 species without a model" in page and "<i>Mid</i> & co" in page
    assert "Species lost" in page and "%*" in page


def test_the_maps_are_sums_over_the_species_and_means_over_the_climate_models(world, whole):
    sea = np.where(HEAT < 0, np.nan, 0)
    for name in (MILD, HOT):
        changes = np.array([cells(path) for path in whole["table"].loc[name, "change"].dropna()])
        lost, gained, kept, doubt = ((changes == code).sum(axis=0) + sea for code in (LOST, GAINED, KEPT, UNCERTAIN))
        expected = {"loss": lost, "gain": gained, "uncertain": doubt}
        expected["richness"] = world["richness"] - lost - doubt + gained
        expected["turnover"] = (lost + gained) / np.maximum(lost + gained + kept, 1)
        for kind, values in expected.items():
            np.testing.assert_allclose(map_of(whole, name, kind), values, 1e-6)
    assert min(map(np.nansum, (lost, gained, doubt))) > 100
    for kind in expected:
        both = (map_of(whole, MILD, kind) + map_of(whole, HOT, kind)) / 2
        np.testing.assert_allclose(map_of(whole, "ssp585_2081-2100_mean", kind), both, 1e-6)
    row, held = rows_of(whole["SUMMARY"]).set_index("scenario").loc[HOT], world["richness"] > 0
    assert row["mean_loss"] == pytest.approx(lost[held].mean(), 0.01) and row["species"] == 3


def test_a_range_follows_its_climate_north_and_stays_on_its_continent(whole):
    change = cells(whole["table"].loc[(MILD, "<i>Mid</i> & co"), "change"])
    before, after = (Y[np.isin(change, codes)].mean() for codes in ((LOST, KEPT), (GAINED, KEPT)))
    assert before - after == pytest.approx(6, abs=0.5)
    assert np.nanmax(map_of(whole, MILD, "richness")[:, 340:]) == 0


@pytest.mark.parametrize("species", ["Cool one", "Warm one"])
def test_a_species_changes_as_it_does_alone(run, world, whole, tmp_path, species):
    own, given = world["species"].loc[species], {key: world["given"][key] for key in ("PREDICTORS", "SCENARIOS")}
    run("projectmodel", **given, MODEL=own["model"], MAP_AREA="whole", FOLDER=tmp_path)
    areas = RasterStack.open(given["PREDICTORS"]).grid.cell_areas(Y.ravel(), X.ravel()).reshape(X.shape)
    for name in (MILD, HOT):
        row, alone = whole["table"].loc[(name, species)], cells(tmp_path / f"{name}_change.tif")
        ours, suited = cells(row["change"]), np.isin(alone, (LOST, KEPT, UNCERTAIN))
        # Alone, all the suitable land is the range, and the other continent can be gained.
        alike = (suited == (cells(own["range"]) == 1)) & (X < 60)
        np.testing.assert_array_equal(ours[alike], alone[alike])
        assert alike.sum() > 3400 and (alone[:, 340:] == GAINED).any() >= (name == MILD)
        for column, code in {"lost": LOST, "kept": KEPT, "gained": GAINED, "uncertain": UNCERTAIN}.items():
            assert row[f"{column}_km2"] == pytest.approx(areas[ours == code].sum(), 1e-4)


def test_only_land_within_reach_is_gained(run, world, whole):
    """In the 90.5 years to the middle of the period, a species covers 45 km."""
    slow, key = projected(run, **world["given"], DISPERSAL=0.5, SPECIES="Warm one"), (HOT, "Warm one")
    free, limited = (cells(result["table"].loc[key, "change"]) for result in (whole, slow))
    gained, home = (
        geocentric(0.05 + X[where] / 10, 5.95 - Y[where] / 10, WGS84)
        for where in (free == GAINED, cells(world["species"].loc["Warm one", "range"]) == 1)
    )
    near = arc(np.linalg.norm(gained[:, None] - home, axis=2).min(axis=1)) <= 45.25
    assert 0 < near.mean() < 1 and slow["table"].loc[key, "dispersal_km"] == 45.25
    np.testing.assert_array_equal(limited[free == GAINED] == GAINED, near)
    assert slow["table"].loc[key, "lost_km2"] == whole["table"].loc[key, "lost_km2"]


def test_each_scenario_is_read_once_however_many_species(run, world, monkeypatch):
    read, cells_read = RasterStack._read, []

    def counted(stack, index, dataset, window):
        cells_read.append(window.size * (stack.bands[index].source.file.parent.name == HOT))
        return read(stack, index, dataset, window)

    monkeypatch.setattr(RasterStack, "_read", counted)
    run(NAME, **world["given"], CHECK_UNITS=False)
    assert sum(cells_read) == 2 * HEAT.size


def test_a_cancelled_run_resumes_and_changes_are_never_reused(run, world, whole, tmp_path):
    futures = [path for name, by in {SAME: 0, MILD: 6, HOT: 20}.items() for path in layers(tmp_path / name, by)]
    batch = shutil.copytree(world["given"]["BATCH"], tmp_path / "batch")
    given = {**world["given"], "BATCH": str(batch), "SCENARIOS": futures, "FOLDER": batch / "futures"}
    with pytest.raises(QgsProcessingException, match="Finished species are kept"):
        run(NAME, Feedback(cancel_at=60), **given)
    assert not list(given["FOLDER"].glob("*.tif"))

    def reused(**changes):
        return int(projected(run, **given, **changes)["log"].split(" were done already")[0].split()[-1])

    assert 1 <= reused() < 3
    assert_same(projected(run, **given), whole)
    (given["FOLDER"] / "Cool one" / f"{HOT}_change.tif").write_bytes(b"cut short")
    assert reused() == 2
    shutil.copy(batch / "Warm one" / "Warm one_binary.tif", batch / "Cool one" / "Cool one_range.tif")
    assert reused() == 2 and reused(DISPERSAL=1) == 0
    before = os.stat(futures[-2])
    layers(tmp_path / HOT, 21)
    os.utime(futures[-2], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reused(DISPERSAL=1) == 0


@pytest.mark.parametrize(
    "name", ["Cool one", f"Cool one/{HOT}_change.tif", "present_richness.tif", f"{HOT}_gain.tif", "written.txt"]
)
def test_the_users_own_files_are_not_replaced(run, world, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    assert "no earlier batch wrote" in refusal(run, NAME, **world["given"], FOLDER=tmp_path)
    assert snapshot(tmp_path) == before


def test_a_batch_does_not_replace_the_users_own_list(run, world, tmp_path):
    (tmp_path / "batch.json").write_text("{}")
    assert "no earlier batch wrote" in refusal(run, "modelmanyspecies", **world["modelling"], OUTPUT=tmp_path)


def test_bad_input_is_named(run, world, tmp_path):
    given, batch = world["given"], Path(world["given"]["BATCH"])
    coarse = [raster(tmp_path / f"{name}.tif", HEAT[::2, ::2], (0, 6), 0.2, nodata=-9999) for name in ("heat", "rain")]
    elsewhere = [raster(tmp_path / f"{name}_2050.tif", RAIN, (90, 6), 0.1) for name in ("heat", "rain")]
    cases = {
        "holds no batch": {"BATCH": str(tmp_path)},
        "give the one above it": {"BATCH": str(batch / "Cool one")},
        "the batch's own": {"FOLDER": batch},
        "matches none of the batch's species": {"SPECIES": "Dodo"},
        "none can be projected": {"SPECIES": "Anywhere;Rare"},
        "other cells than the maps": {"PREDICTORS": coarse},
        "do not overlap": {"SCENARIOS": elsewhere},
        "in other units": {"SCENARIOS": layers(tmp_path / "kelvin", 273.15)},
        "needs each scenario's years": {"SCENARIOS": layers(tmp_path / "later", 1), "DISPERSAL": 1},
    }
    for words, changes in cases.items():
        with pytest.raises(QgsProcessingException, match=words):
            run(NAME, **{**given, "FOLDER": tmp_path / "out", **changes})
        assert not (tmp_path / "out").exists()


def test_a_damaged_or_unfinished_batch(run, world, tmp_path):
    batch = shutil.copytree(world["given"]["BATCH"], tmp_path / "batch")
    given, receipt = {**world["given"], "BATCH": str(batch)}, batch / "Cool one" / "receipt.json"
    receipt.write_text(json.dumps({**json.loads(receipt.read_text()), "files": [1, 2, 3, 4, 5]}))
    assert "a later run that did not finish" in refusal(run, NAME, **given)
    (batch / "batch.json").unlink()
    result = projected(run, **given)
    assert (
        "may be unfinished" in result["log"]
        and np.nansum(world["richness"] - map_of(result, "present", "richness")) == 2
    )
    (batch / "Warm one" / "Warm one.redstart").write_text("cut")
    assert "files of Warm one are missing or damaged" in refusal(run, NAME, **given)


def test_another_present_and_a_scenario_with_gaps_are_warned_of(run, world, whole, tmp_path):
    half = layers(tmp_path / "2050", 3, np.where(X < 30, -9999, HEAT).astype(np.float32))
    result = projected(run, BATCH=world["given"]["BATCH"], PREDICTORS=layers(tmp_path / "now", 3), SCENARIOS=half)
    for words in ("do not give the batch's own maps", "no data for a large part"):
        assert words in text_of(result["REPORT"]) and words not in whole["log"]
    row = result["table"].droplevel(0).loc["Cool one"]
    assert row["present_km2"] + row["unmapped_km2"] == pytest.approx(world["species"]["range_km2"]["Cool one"], 1e-4)


def test_a_folder_of_the_first_release(run, tmp_path):
    """Its one species likes the north, where `y_ness` is low, and its richness was the binary map."""
    shutil.unpack_archive(ROOT / "tests" / "batches" / "0.1.0.zip", tmp_path / "batch")
    binary, rows = cells(tmp_path / "batch" / "Moss" / "Moss_binary.tif"), Y[:30, :30]
    grid = RasterStack.open([str(tmp_path / "batch" / "Moss" / "Moss.tif")]).grid
    now, later = (
        raster(tmp_path / f"{name}.tif", values, (grid.west, grid.north), grid.cell_width)
        for name, values in {"y_ness": rows, "y_ness_2050": rows + 3}.items()
    )
    result = projected(run, BATCH=str(tmp_path / "batch"), PREDICTORS=[now], SCENARIOS=[later])
    np.testing.assert_array_equal(map_of(result, "present", "richness"), binary)
    np.testing.assert_array_equal(map_of(result, "2050", "richness")[:-3], binary[3:])
    assert "has no likely ranges" in text_of(result["REPORT"]) and "batch's own maps" not in result["log"]


def test_components_and_classes_and_a_sensitive_batch(run, world, tmp_path):
    """The models take components of the rasters and a class of soil. In the future, some land has a new class."""
    components = run("reducedimensions", PREDICTORS=world["given"]["PREDICTORS"], COMPONENTS=2)["LAYERS"]
    soils = {"soil": X % 2, "2050/soil": np.where(X < 10, 7, X % 2)}
    future = layers(tmp_path / "2050", 0)
    soil, later = (raster(tmp_path / f"{name}.tif", own.astype(np.int16), (0, 6), 0.1) for name, own in soils.items())
    given = {"PREDICTORS": [*components, soil], "CATEGORICAL": "soil", "SPECIES": "Cool one", "SENSITIVE": True}
    batch = run("modelmanyspecies", **{**world["modelling"], **given})
    result = projected(run, BATCH=batch["OUTPUT"], PREDICTORS=given["PREDICTORS"], SCENARIOS=[*future, later])
    today = cells(batch["RICHNESS"])
    np.testing.assert_array_equal(map_of(result, "2050", "uncertain"), today * (X < 10))
    assert np.nansum(map_of(result, "2050", "loss")) < 0.01 * np.nansum(today)
    assert "Species lost" not in text_of(result["REPORT"])
