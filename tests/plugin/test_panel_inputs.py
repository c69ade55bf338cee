"""The first three steps of the panel, worked with mouse and keyboard."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from driving import browse, click, give, go_to, names, panel, pick, press, settle, tick, until, words  # noqa: F401
from qgis.core import QgsApplication, QgsProject, QgsRasterLayer, QgsRectangle
from qgis.PyQt.QtCore import Qt, QTranslator
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAbstractButton, QApplication, QLabel
from support import cells, layer, raster

from redstart.ui.look import text_colour
from redstart.ui.predictor_list import CATEGORICAL, KEEP, USE, LayerDialog
from redstart.ui.study import Study

# ruff: noqa: F811
_downloads = runpy.run_path(str(Path(__file__).with_name("test_downloads.py")))
server, gbif, worldclim = (_downloads[name] for name in ("server", "gbif", "worldclim"))

GRID = np.random.default_rng(0).normal(size=(3, 10, 20))
PLACES = [(30.5 + column, 0.5 + row) for column in range(0, 20, 2) for row in range(10)]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "rasters").mkdir()
    layers = {"a": GRID[0], "b": -GRID[0], "soil": np.digitize(GRID[2], [-1, 0, 1]) * 10.0}
    for name, values in layers.items():
        raster(tmp_path / "rasters" / f"{name}.tif", values, (30, 10))
    (tmp_path / "rasters" / "._a.tif").write_text("left by macOS")
    return tmp_path / "rasters"


def birds(places=PLACES, species=("A b",)):
    rows = [(f"POINT({x} {y})", species[at % len(species)]) for at, (x, y) in enumerate(places)]
    return layer("Point?crs=EPSG:4326&field=species:string", rows)


def csv(path, places=PLACES):
    path.write_text("longitude,latitude\n" + "".join(f"{x},{y}\n" for x, y in places))
    return path


def test_an_empty_panel_leads_to_the_first_step_and_leaves_the_project_alone(panel):
    QgsProject.instance().setDirty(False)
    assert not panel.forward.isEnabled()
    go_to(panel, 2)
    assert "Choose records first" in words(panel.elsewhere)
    click(panel.forward)
    assert panel.records.example.isVisible() and not QgsProject.instance().isDirty()


def test_too_few_records_show_beside_the_field_and_in_the_way_forward(panel, folder):
    records = give(panel, birds(), folder)
    assert "100 records: 100 used" in words(panel.records.notice) and not panel.steps.marks[0]
    records.setSubsetString("$x < 31 AND $y < 3")
    settle(panel)
    assert "too few records" in words(panel.records.notice) and "too few records" in words(panel.elsewhere)
    assert panel.steps.marks[0] == "error" and not panel.session.can_run
    click(panel.forward)
    assert panel.records.isVisible()


def test_several_species_need_a_choice_and_their_names_stay_text(panel, folder):
    give(panel, birds(species=("<b>A</b> a", "B b")), folder)
    go_to(panel, 0)
    assert "2 species" in words(panel.records.species.notice) and not panel.session.can_run
    assert {label.textFormat() for label in panel.findChildren(QLabel) if "<b>" in label.text()} == {
        Qt.TextFormat.PlainText
    }
    pick(panel.records.species.choice, "<b>A")
    settle(panel)
    assert "50 used, 50 of another species" in words(panel.records.notice) and panel.session.can_run


def test_a_file_with_swapped_columns_is_diagnosed_and_a_bad_file_is_explained(panel, folder, tmp_path):
    (tmp_path / "notes.csv").write_text("here,there\nnear,far\n")
    browse(panel.records.file, tmp_path / "notes.csv")
    settle(panel)
    assert "“here,there”" in words(panel.records.notice) and "Traceback" not in words(panel.records.notice)
    browse(panel.records.file, csv(tmp_path / "swapped.csv", [(y, x) for x, y in PLACES]))
    settle(panel)
    assert panel.records.layer.currentLayer().featureCount() == 100 and not panel.records.columns.isVisible()
    click(panel.forward)
    browse(panel.predictors.folder, folder)
    settle(panel)
    click(panel.forward)
    assert "swapped, 100 would" in words(panel.records.notice) and panel.records.columns.isVisible()


def test_the_ticks_become_the_runs_parameters(panel, folder):
    give(panel, birds(), folder)
    assert names(panel) == ["a", "b", "soil"] and "whole values occur in soil" in words(panel.predictors.notice)
    click(panel.predictors.mark)
    tick(panel, "a", KEEP)
    tick(panel, "b", KEEP)
    tick(panel, "b", USE)
    settle(panel)
    given = panel.session.model_parameters()
    assert [Path(path).stem for path in given["PREDICTORS"]] == ["a", "soil"] and not panel.predictors.mark.isVisible()
    assert (given["KEEP"], given["CATEGORICAL"]) == ("a", "soil") and "2 predictors" in words(panel.predictors)
    tick(panel, "soil", CATEGORICAL)
    assert "CATEGORICAL" not in panel.session.model_parameters()
    press(panel.predictors.list, "Delete")
    settle(panel)
    assert names(panel) == ["a", "b"] and panel.session.can_run


def test_a_broken_raster_is_named_and_can_be_removed(panel, folder):
    (folder / "broken.tif").write_text("not a raster")
    give(panel, birds(), folder)
    assert "“broken” cannot be read" in words(panel.predictors.notice) and not panel.session.can_run
    panel.predictors.list.setCurrentCell(names(panel).index("broken"), USE)
    click(panel.predictors.remove)
    settle(panel)
    assert panel.session.can_run


def test_layers_of_the_project_are_followed_when_renamed_or_removed(panel, folder):
    go_to(panel, 1)
    click(panel.predictors.layers)
    assert "no raster layer" in words(panel.predictors.notice)
    a, b = QgsProject.instance().addMapLayers([QgsRasterLayer(str(folder / f"{name}.tif"), name) for name in "ab"])
    click(panel.predictors.layers)
    press(panel.findChild(LayerDialog), "Return")
    browse(panel.predictors.folder, folder)
    settle(panel)
    tick(panel, "a", USE)
    a.setName("rain")
    QgsProject.instance().removeMapLayer(b)
    settle(panel)
    assert names(panel) == ["rain", "soil"] and "2 predictors" in words(panel.predictors)


def test_a_cell_of_the_heat_map_opens_its_scatterplot(panel, folder):
    give(panel, birds(), folder)
    part = panel.predictors.correlations
    a, b = map(part.heat_map.data["names"].index, "ab")
    assert not part.scatter.isVisible()
    click(part.heat_map, part.heat_map.box(a, b).center().toPoint())
    assert part.pair.text() == "r = −1.00 for a and b" and part.scatter.isVisible()
    falling = part.scatter.grab().toImage()
    press(part.heat_map, "Down" if b > a else "Up")
    assert part.pair.text() == "r = 1.00 for b and b" and part.scatter.grab().toImage() != falling


def test_settings_travel_with_the_project_and_no_further(panel, folder, tmp_path):
    project = QgsProject.instance()
    browse(panel.records.file, csv(tmp_path / "birds.csv"))
    settle(panel)
    click(panel.forward)
    browse(panel.predictors.folder, folder)
    settle(panel)
    tick(panel, "a", KEEP)
    click(panel.forward)
    pick(panel.model.learner, "MaxEnt")
    project.setPresetHomePath("")
    project.write(str(tmp_path / "study.qgz"))
    project.clear()
    assert panel.session.study == Study() and panel.records.example.isVisible()
    moved = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name} moved"))
    project.read(str(moved / "study.qgz"))
    settle(panel)
    given = panel.session.model_parameters()
    assert (given["KEEP"], panel.model.learner.currentText(), panel.records.layer.currentLayer().name()) == (
        "a",
        "MaxEnt",
        "birds",
    )
    assert {Path(path).parent for path in given["PREDICTORS"]} == {moved / "rasters"} and panel.session.can_run


@pytest.mark.parametrize("stored", ["{", "[1]", '{"most": "many", "rasters": [7], "new": 1}'])
def test_damaged_settings_give_the_defaults(panel, tmp_path, stored):
    project = QgsProject.instance()
    project.writeEntry("redstart", "panel", stored)
    project.write(str(tmp_path / "study.qgs"))
    panel.session.update(most=3)
    project.read(str(tmp_path / "study.qgs"))
    assert panel.session.study == Study()


def test_records_from_gbif(panel, gbif):
    click(panel.records.gbif)
    QTest.keyClicks(panel.records.name, "Helianthus annuus")
    panel.window().centralWidget().setExtent(QgsRectangle(-13e6, 3e6, -12e6, 4e6))
    panel.records.in_view.setChecked(True)
    press(panel.records.name, "Return")
    settle(panel)
    assert panel.records.layer.currentLayer().featureCount() == len(gbif.records)
    west, east = map(float, gbif.seen[-1][1]["decimalLongitude"].split(","))
    assert -120 < west < -116 and -108 < east < -104 and QgsProject.instance().mapLayersByName("Datasets to cite")


def test_worldclim_around_the_records(panel, worldclim, tmp_path):
    browse(panel.records.file, csv(tmp_path / "birds.csv"))
    settle(panel)
    click(panel.forward)
    click(panel.predictors.worldclim)
    pick(panel.predictors.resolution, "About 9 km")
    click(panel.predictors.download)
    settle(panel)
    assert "error" in dict(panel.predictors.notice.findings) and not names(panel)
    pick(panel.predictors.resolution, "About 18 km")
    click(panel.predictors.download)
    settle(panel)
    assert names(panel) == [f"bio{number}" for number in range(1, 20)] and panel.session.can_run
    assert cells(panel.session.study.rasters[0])[0, [0, -1]].tolist() == [1100, 1118]


def test_every_control_is_reached_by_tab_and_fits_a_narrow_dock(panel, folder):
    give(panel, birds(species=("A" * 200, "B")), folder)
    for opener in (panel.records.gbif, panel.predictors.worldclim, panel.model.more.toggle):
        opener.click()
    panel.window().resizeDocks([panel], [240], Qt.Orientation.Horizontal)
    panel.window().activateWindow()
    until(panel.window().isActiveWindow)
    expected = [
        (panel.records.layer, panel.records.file, panel.records.name, panel.records.species.choice),
        (panel.predictors.folder, panel.predictors.area, panel.predictors.list, panel.predictors.correlations.heat_map),
        (panel.model.selection, panel.model.more.toggle, panel.model.most, panel.model.target_group),
    ]
    for step, controls in enumerate(expected):
        go_to(panel, step)
        panel.steps.setFocus()
        visited = []
        while panel.forward not in visited:
            press(QApplication.focusWidget(), "Tab")
            visited.append(QApplication.focusWidget())
            assert len(visited) < 30
        assert tuple(widget for widget in visited if widget in controls) == controls
        QTest.qWait(10)
        assert panel.width() == 240 and panel.pages[step].widget().width() <= panel.pages[step].viewport().width()


def test_faint_text_follows_a_change_to_a_dark_theme(panel):
    note = next(part for part in panel.records.findChildren(QLabel) if part.text() == "Or get records from")
    assert text_colour(note).lightness() < 100
    panel.window().setStyleSheet("QWidget { color: #ddd; background: #222 }")
    until(lambda: text_colour(note).lightness() > 200 and text_colour(panel.model.search).lightness() > 200)


class Brackets(QTranslator):
    def translate(self, context, text, *_):
        return f"[{text}]"

    def isEmpty(self):
        return False


def test_every_label_and_button_is_translated(plugin, request):
    translator = Brackets()
    QgsApplication.installTranslator(translator)
    try:
        made = request.getfixturevalue("panel").widget()
        texts = {part.text() for part in made.findChildren((QLabel, QAbstractButton))}
    finally:
        QgsApplication.removeTranslator(translator)
    assert "[File…]" in texts and len(texts) > 50 and [text for text in texts if text[:1].isalpha()] == []
