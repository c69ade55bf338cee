"""The panel's step for other times and places, and its runs of many species."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from driving import browse, click, give, go_to, panel, pick, press, settle, until, words  # noqa: F401
from qgis.core import QgsApplication, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtTest import QTest
from support import cells, layer, raster, rows_of, text_of

from redstart.algorithms.runtime.monitor import checkpoint
from redstart.algorithms.workflows import batch
from redstart.ui import runs

# ruff: noqa: F811
_downloads = runpy.run_path(str(Path(__file__).with_name("test_downloads.py")))
server = _downloads["server"]

# It gets warmer to the east, by half a degree in each cell.
WARMTH = np.tile(10 + np.arange(40) / 2, (20, 1))
RAIN = np.random.default_rng(0).uniform(500, 1500, WARMTH.shape)
WARMING = {"MIROC6_ssp126": 1, "UKESM1-0-LL_ssp126": 2, "MIROC6_ssp585": 3, "UKESM1-0-LL_ssp585": 4}
CORNER, CELL = (30, 5), 0.25


def climate(path, warming=0, names=("bio1", "bio12")):
    path.parent.mkdir(exist_ok=True, parents=True)
    return raster(path, np.float32([WARMTH + warming, RAIN]), CORNER, CELL, names=list(names))


def records(**middles):
    """Sixty records of each species, around its own column of the grid."""
    rng, rows = np.random.default_rng(1), []
    for name, middle in middles.items():
        for x, y in zip(rng.normal(middle, 2, 60), rng.uniform(0, 5, 60)):
            rows.append((f"POINT({30 + x * CELL} {y})", name.replace("_", " ")))
    return rows


def prepare(panel, folder, rows):
    climate(folder / "data" / "present.tif")
    give(panel, layer("Point?crs=EPSG:4326&field=species:string", rows), folder / "data")
    go_to(panel, 2)
    pick(panel.model.learner, "Generalised")
    pick(panel.model.selection, "Use all")


def press_main(panel, text):
    assert panel.forward.text() == text, words(panel)
    click(panel.forward)
    settle(panel)


def tick(ticks, *values):
    for value in values:
        ticks.setCurrentItem(ticks.entries()[value])
        press(ticks, "Space")


def showing():
    """The file names of the rasters that are drawn."""
    layers = QgsProject.instance().layerTreeRoot().checkedLayers()
    return [Path(one.source()).stem for one in layers if isinstance(one, QgsRasterLayer)]


@pytest.fixture
def opened(monkeypatch):
    paths = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: paths.append(Path(url.toLocalFile())) or True)
    return paths


@pytest.fixture(scope="module")
def finished():
    """The files and notes of the first test's run, which spare the others a model."""
    return {}


@pytest.fixture
def form(panel, tmp_path, tmp_path_factory, finished):
    """The form for a projection of a run whose species likes about 20 °C."""
    if not finished:
        prepare(panel, tmp_path, records(Avis_media=20))
        press_main(panel, "Run")
        kept = shutil.copytree(panel.projector.folder, tmp_path_factory.mktemp("run") / panel.projector.folder.name)
        finished.update(folder=kept, notes=json.dumps(panel.results.run.notes))
    else:
        folder = shutil.copytree(finished["folder"], tmp_path / "redstart" / finished["folder"].name)
        panel.session.modelled.emit(runs.add_run(folder, json.loads(finished["notes"])))
    click(panel.onward)
    settle(panel)
    return panel.futures.form


def test_a_run_is_carried_to_four_futures_and_comes_back_with_the_project(panel, form, run, tmp_path, opened):
    done, view, project = panel.results.run, panel.futures.view, QgsProject.instance()
    files = [climate(tmp_path / "data" / "later" / f"{name}_2061-2080.tif", by) for name, by in WARMING.items()]
    assert not panel.forward.isEnabled()
    browse(form.files, *files, *done.rasters())
    settle(panel)
    assert "own rasters: present.tif" in words(form.notice) and "Scenarios found: 4" in words(form.matches)
    done.remember(threshold=0.4)
    form.dispersal.setValue(0.5)
    press_main(panel, "Map the scenarios")

    given = {"MODEL": done.file("MODEL"), "PREDICTORS": done.rasters(), "SCENARIOS": files, "DISPERSAL": 0.5}
    direct = run("projectmodel", **given, THRESHOLD=0.4, PRESENT_RANGE=done.file("RANGE"))
    for path in direct["LAYERS"]:
        np.testing.assert_array_equal(cells(path), cells(view.projection.folder / Path(path).name))
    assert len(view.projection.maps) == len(direct["LAYERS"])
    seen = set()
    for _ in range(view.scenario.box.count()):
        click(view.scenario.onward)
        (name,) = showing()
        seen.add(name)
    assert {"present_suitability", "ssp585_2061-2080_agreement", *(f"{name}_change" for name in WARMING)} <= seen
    pick(view.scenario.box, "SSP5-8.5, 2061–2080, MIROC6")
    pick(view.kind, "Range change")
    assert "Gained" in view.key.text()
    pick(view.kind, "Suitability")
    row = rows_of(direct["OUTPUT"]).set_index("scenario").loc["MIROC6_ssp585"]
    assert showing() == ["MIROC6_ssp585_suitability"]
    assert f"−{-row['percent_change_without_dispersal']:.0f}% with no dispersal" in words(view)
    press_main(panel, "Open the report")
    assert "Avis media" in text_of(opened[0])
    go_to(panel, 3)
    assert "suitability" in showing() and "MIROC6_ssp585_suitability" not in showing()

    headline = view.headline.text()
    project.write(str(tmp_path / "study.qgz"))
    project.clear()
    assert view.projection is None
    project.read(str(tmp_path / "study.qgz"))
    go_to(panel, 4)
    assert view.isVisible() and view.headline.text() == headline and len(showing()) == 1
    (view.projection.folder / "scenarios.csv").write_text("spoiled")
    pick(panel.futures.projections, "New projection")
    assert form.isVisible() and form.list.count() == 4 and form.dispersal.value() == 0.5
    pick(panel.futures.projections, "Projection 1")
    assert "gone or damaged" in words(view) and not panel.forward.isEnabled()
    group = project.layerTreeRoot().findGroup(panel.futures.projections.currentText())
    project.removeMapLayers(group.findLayerIds())
    until(form.isVisible)


def test_bad_scenarios_are_explained_beside_their_fields_and_can_be_mended(panel, form, tmp_path):
    (tmp_path / "other").mkdir()
    browse(form.folder, tmp_path / "other")
    assert "holds no raster" in words(form.notice)
    climate(tmp_path / "other" / "north" / "island.tif", 2, ("heat", "bio12"))
    (tmp_path / "other" / "broken.tif").write_text("not a raster")
    browse(form.folder, tmp_path / "other")
    settle(panel)
    assert "“broken” cannot be read" in words(form.matches.notice) and panel.steps.marks[4] == "error"
    form.list.setCurrentRow(0)
    click(form.remove)
    settle(panel)
    assert "No scenario has a layer for “bio1”" in words(form.matches.notice) and not panel.forward.isEnabled()
    pick(form.matches.boxes["bio1"], "heat")
    settle(panel)
    assert form.matches.boxes["bio12"].currentText() == "Automatic: bio12" and not form.matches.notice.findings
    form.dispersal.setValue(1)
    settle(panel)
    assert "year" in words(form.dispersal_notice) and not panel.forward.isEnabled()
    form.dispersal.setValue(0)
    settle(panel)
    panel.session.update(folder=str(tmp_path / "other" / "broken.tif"))
    press_main(panel, "Map the scenarios")
    assert "Cannot write" in words(form.failure) and panel.results.run is not None
    panel.session.update(folder="")
    press_main(panel, "Map the scenarios")
    present, warmer = (cells(one.layer.source()) for one in panel.futures.view.projection.maps if one.kind == "binary")
    assert np.nonzero(warmer == 1)[1].mean() == pytest.approx(np.nonzero(present == 1)[1].mean() - 4, abs=0.5)


def test_worldclim_futures_come_one_by_one_and_a_missing_one_is_passed_over(panel, form, server, tmp_path):
    bands = np.float32([np.pad(RAIN if n == 12 else WARMTH + 2, 40, "edge") for n in range(1, 20)])
    served = Path(raster(tmp_path / "served.tif", bands, (20, 15), CELL)).read_bytes()
    server.answer = lambda path, _: (404, b"") if "GFDL-ESM4_ssp585" in path else (200, served)
    click(form.worldclim)
    tick(form.futures.models, "GFDL-ESM4", "MIROC6")
    tick(form.futures.pathways, "126", "585")
    assert not form.futures.download.isEnabled()
    tick(form.futures.periods, "2041-2060")
    click(form.futures.download)
    settle(panel)
    assert server.seen[-1][0] == "/cmip6/10m/MIROC6/ssp585/wc2.1_10m_bioc_MIROC6_ssp585_2041-2060.tif"
    assert "has no GFDL-ESM4 for SSP 585" in words(form.notice) and "Scenarios found: 3" in words(form.matches)
    assert cells(panel.session.study.scenarios[0]).shape == WARMTH.shape and panel.forward.isEnabled()

    server.answer = lambda *_: (403, b"")
    asked = len(server.seen)
    click(form.worldclim)
    tick(form.futures.models, "ACCESS-CM2")
    click(form.futures.download)
    settle(panel)
    assert "error" in dict(form.notice.findings) and len(server.seen) == asked + 1 and panel.forward.isEnabled()


def test_the_tabs_keep_apart_and_the_form_fits_at_any_width(panel, form, tmp_path):
    browse(form.files, climate(tmp_path / f"{'long' * 30}_2070.tif"))
    click(form.worldclim)
    settle(panel)
    steps, page = panel.steps, panel.futures
    for width, first in ((600, "Records"), (240, "1")):
        panel.window().resizeDocks([panel], [width], Qt.Orientation.Horizontal)
        QTest.qWait(30)
        gaps = [steps.tabRect(at).width() - steps.fontMetrics().horizontalAdvance(steps.tabText(at)) for at in range(5)]
        assert (panel.width(), steps.tabText(0), steps.tabText(4)) == (width, first, "Futures") and min(gaps) >= 12
        assert steps.tabRect(4).right() <= width and page.widget().width() <= page.viewport().width()


def test_many_species_give_a_richness_map_after_a_stop_and_go_on_to_a_future(panel, tmp_path, monkeypatch, opened):
    rows = [*records(Avis_frigida=14, Avis_media=20, Avis_calida=28), ("POINT(31 1)", "=Rara avis")]
    prepare(panel, tmp_path, rows)
    go_to(panel, 0)
    box, view = panel.records.species, panel.results.batch
    pick(box.choice, "Many species")
    settle(panel)
    click(box.none)
    assert "Tick at least one" in words(box.notice) and not panel.session.can_run
    QTest.keyClicks(box.search, "ida")
    click(box.every)
    box.search.clear()
    tick(box.list, "Avis calida", "Avis media", "=Rara avis")
    assert "3 of 4 species" in words(box) and box.list.entries()["Avis media"].text() == "Avis media (60)"

    fit, fitted, stop = batch.fit_and_map, [], ["Avis media"]

    def counted(found, *rest):
        while found.species in stop:
            checkpoint()
            QTest.qSleep(5)
        fitted.append(found.species)
        return fit(found, *rest)

    monkeypatch.setattr(batch, "fit_and_map", counted)
    go_to(panel, 2)
    click(panel.forward)
    until(lambda: list(tmp_path.glob("redstart/*/Avis frigida/receipt.json")))
    click(panel.cancel)
    until(lambda: not QgsApplication.taskManager().countActiveTasks())
    stop.clear()
    press_main(panel, "Run for 3 species")
    assert fitted == ["Avis frigida", "Avis media"] and panel.results.runs.currentText() == "Run 1, 3 species"
    assert "2 of 3" in view.headline.text() and "recorded: =Rara avis" in words(view) and showing() == ["richness"]
    assert np.nanmax(cells(view.batch.file("RICHNESS"))) == 2 and not panel.session.study.unfinished
    pick(view.maps.box, "Avis media")
    assert showing() == ["Avis media"] and "Held-out AUC" in words(view)
    click(view.report)
    press_main(panel, "Open the report")
    assert [path.name for path in opened] == ["Avis media.html", "index.html"]

    click(panel.onward)
    browse(panel.futures.form.files, climate(tmp_path / "MIROC6_ssp585_2061-2080.tif", 3))
    settle(panel)
    assert list(panel.futures.form.matches.boxes) == ["bio1", "bio12"]
    press_main(panel, "Map the scenarios")
    pick(panel.futures.view.kind, "Species lost")
    (name,) = showing()
    assert name.endswith("_loss") and np.nanmax(cells(panel.futures.view.projection.folder / f"{name}.tif")) >= 1
    press_main(panel, "Open the report")
    assert opened[-1].parent.name == "Projection 1, Run 1, 3 species"
