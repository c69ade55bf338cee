"""Running again onto earlier outputs: layers that QGIS shows, tables of a GeoPackage, and sidecars."""

import os
import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from driving import until
from osgeo import gdal, ogr
from outcomes import refusal, snapshot
from qgis import core
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from support import Feedback, cells, raster, rows_of

from redstart.algorithms.errors import InputError
from redstart.algorithms.runtime import outputs
from redstart.processing_provider import loaded_layers


@pytest.fixture
def project(plugin, monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None, raising=False)
    yield core.QgsProject.instance()
    core.QgsProject.instance().clear()


@pytest.fixture
def like_windows(monkeypatch):
    """A file that is open cannot be renamed or replaced."""
    if os.name == "nt":
        return
    if not os.path.isdir("/proc/self/fd"):
        pytest.skip("needs the list of open files")

    def guarded(move):
        def guard(*paths):
            for descriptor in os.listdir("/proc/self/fd"):
                with suppress(FileNotFoundError):
                    if os.readlink(f"/proc/self/fd/{descriptor}") in map(str, paths):
                        raise PermissionError(13, "The file is being used by another process")
            return move(*paths)

        return guard

    monkeypatch.setattr(os, "rename", guarded(os.rename))
    monkeypatch.setattr(os, "replace", guarded(os.replace))
    monkeypatch.setattr(outputs, "_PAUSES", 10)


def points_file(path, count, **more):
    columns = ",".join(["longitude", "latitude", *more])
    rows = [",".join(map(str, [10.123 + at / 7, 45.321 + at % 9 / 7, *more.values()])) for at in range(count)]
    path.write_text("\n".join([columns, *rows]))
    return str(path)


def tables(path):
    file = ogr.Open(str(path))
    return {layer.GetName(): layer.GetFeatureCount() for layer in file}


def loading(target):
    return core.QgsProcessingOutputLayerDefinition(str(target), core.QgsProject.instance())


def run_and_load(route, name, output, target, **parameters):
    """Run as a script does, as the dialog does, or as the dialog runs a model. Return whether it succeeded."""
    from processing.gui.Postprocessing import handleAlgorithmResults

    algorithm = core.QgsApplication.processingRegistry().createAlgorithmById(f"redstart:{name}")
    if route == "model":
        algorithm, child = core.QgsProcessingModelAlgorithm("m"), core.QgsProcessingModelChildAlgorithm(algorithm.id())
        child.setChildId("step")
        for key, value in parameters.items():
            child.addParameterSources(key, [core.QgsProcessingModelChildParameterSource.fromStaticValue(value)])
        result = core.QgsProcessingModelOutput(output)
        result.setChildOutputName(output)
        child.setModelOutputs({output: result})
        algorithm.addChildAlgorithm(child)
        algorithm.updateDestinationParameters()
        parameters, output = {}, f"step:{output}"
    parameters, context, feedback = {**parameters, output: loading(target)}, core.QgsProcessingContext(), Feedback()
    context.setProject(core.QgsProject.instance())
    if route == "script":
        ended = [algorithm.run(parameters, context, feedback)[1]]
    else:
        task, ended = core.QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback), []
        task.executed.connect(lambda succeeded, _: ended.append(succeeded))
        core.QgsApplication.taskManager().addTask(task)
        until(lambda: ended)
    handleAlgorithmResults(algorithm, context, feedback)
    return ended[0]


@pytest.mark.parametrize("route", ["script", "dialog", "model"])
def test_a_loaded_map_shows_the_new_result(project, like_windows, tmp_path, route):
    source, target = raster(tmp_path / "in.tif", np.arange(100.0).reshape(10, 10) / 100), tmp_path / "out.tif"
    assert run_and_load(route, "binarymap", "BINARY", target, SUITABILITY=source, THRESHOLD=0.9)
    (layer,) = project.mapLayers().values()
    layer.setName("Mine")
    layer.renderer().setOpacity(0.5)
    assert layer.dataProvider().bandStatistics(1).sum == 10
    threads = set()
    layer.dataSourceChanged.connect(lambda: threads.add(threading.current_thread()), Qt.ConnectionType.DirectConnection)
    assert run_and_load(route, "binarymap", "BINARY", target, SUITABILITY=source, THRESHOLD=0.3)
    assert list(project.mapLayers().values()) == [layer] and threads == {threading.main_thread()}
    assert (layer.name(), layer.renderer().type(), layer.renderer().opacity()) == ("Mine", "paletted", 0.5)
    assert layer.dataProvider().bandStatistics(1).sum == 70


@pytest.mark.parametrize("route", ["script", "dialog", "model"])
@pytest.mark.parametrize("name", ["out.shp", "out.gpkg", "out.gpkg|layername=new", "out.geojson"])
def test_a_loaded_table_shows_the_new_result(project, like_windows, tmp_path, route, name):
    assert run_and_load(route, "importoccurrences", "OUTPUT", tmp_path / name, INPUT=points_file(tmp_path / "a.csv", 9))
    (layer,) = project.mapLayers().values()
    layer.renderer().symbol().setColor(QColor("#123456"))
    assert len(rows_of(layer)) == 9
    more = points_file(tmp_path / "b.csv", 30, site="x")
    assert run_and_load(route, "importoccurrences", "OUTPUT", tmp_path / name, INPUT=more)
    assert list(project.mapLayers().values()) == [layer] and layer.renderer().symbol().color().name() == "#123456"
    assert list(rows_of(layer)["site"]) == ["x"] * 30 and layer.featureCount() == 30
    assert layer.extent().xMaximum() == pytest.approx(10.123 + 29 / 7)


def test_layers_that_the_canvas_is_drawing_are_replaced(run, project, like_windows, tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "_PAUSES", 600)
    source = raster(tmp_path / "in.tif", np.arange(100.0).reshape(10, 10) / 100, (10, 50))

    def write(threshold, count):
        run("binarymap", SUITABILITY=source, THRESHOLD=threshold, BINARY=tmp_path / "out.tif")
        canvas.refreshAllLayers()
        until(lambda: canvas.isDrawing() or not canvas.layers() or drawn)
        run("importoccurrences", INPUT=points_file(tmp_path / "a.csv", count), OUTPUT=tmp_path / "out.shp")

    canvas, drawn = QgsMapCanvas(), []
    write(0.9, 9)
    grid, dots = core.QgsRasterLayer(str(tmp_path / "out.tif")), core.QgsVectorLayer(str(tmp_path / "out.shp"))
    dots.setSubsetString("longitude < 12")
    canvas.setLayers(project.addMapLayers([dots, grid]))
    canvas.mapCanvasRefreshed.connect(lambda: drawn.append(True))
    canvas.setExtent(grid.extent())
    canvas.refresh()
    until(lambda: canvas.isDrawing() or drawn)
    write(0.3, 30)
    canvas.waitWhileRendering()
    assert grid.dataProvider().bandStatistics(1).sum == 70 and len(rows_of(dots)) == 14
    canvas.setLayers([])


def test_a_loaded_text_layer_shows_the_new_result(run, project, like_windows, tmp_path):
    target = tmp_path / "out.csv"
    run("importoccurrences", INPUT=points_file(tmp_path / "a.csv", 9), OUTPUT=target)
    address = f"{target.as_uri()}?xField=longitude&yField=latitude&crs=EPSG:4326"
    layer = project.addMapLayer(core.QgsVectorLayer(address, "Mine", "delimitedtext"))
    run("importoccurrences", INPUT=points_file(tmp_path / "a.csv", 30), OUTPUT=target)
    assert layer.isSpatial() and len(rows_of(layer)) == 30


@pytest.mark.parametrize("late", [False, True])
def test_a_failed_run_leaves_the_layer_as_it_was(run, project, like_windows, tmp_path, monkeypatch, late):
    source = raster(tmp_path / "in.tif", np.arange(100.0).reshape(10, 10) / 100)
    target = run("binarymap", SUITABILITY=source, THRESHOLD=0.9, BINARY=tmp_path / "out.tif")["BINARY"]
    layer = project.addMapLayer(core.QgsRasterLayer(target, "Mine"))
    layer.setCrs(core.QgsCoordinateReferenceSystem("EPSG:4258"))
    layer.dataProvider().setUserNoDataValue(1, [core.QgsRasterRange(0, 0)])
    layer.setRenderer(core.QgsSingleBandGrayRenderer(layer.dataProvider(), 1))
    layer.setCustomProperty("note", "kept")

    def refuse(*_):
        raise InputError("The disk is full. Make room.")

    monkeypatch.setattr(outputs, "_move" if late else "check_room", refuse)
    assert "full" in refusal(run, "binarymap", SUITABILITY=source, THRESHOLD=0.3, BINARY=target)
    assert layer.isValid() and layer.source() == target and layer.dataProvider().bandStatistics(1).sum == 10
    assert (layer.crs().authid(), layer.renderer().type()) == ("EPSG:4258", "singlebandgray")
    assert len(layer.dataProvider().userNoDataValues(1)) == 1 and layer.customProperty("note") == "kept"


@pytest.mark.parametrize("held", ["out.shp", "out.dbf"])
def test_a_file_that_another_program_holds_is_found_before_the_work(run, project, like_windows, small, tmp_path, held):
    given = {"OCCURRENCES": small["OCCURRENCES"], "OUTPUT": tmp_path / "out.shp"}
    layer = project.addMapLayer(core.QgsVectorLayer(run("cleanoccurrences", **given)["OUTPUT"]))
    with (tmp_path / held).open("rb"):
        assert f"{held} is open in another program" in refusal(run, "cleanoccurrences", feedback := Feedback(), **given)
    assert not feedback.steps and "Rejected" not in feedback.text and len(rows_of(layer)) == 400


def test_a_layer_in_edit_mode_is_not_replaced(run, project, tmp_path):
    given = {"INPUT": points_file(tmp_path / "a.csv", 9), "OUTPUT": tmp_path / "out.gpkg"}
    layer = project.addMapLayer(core.QgsVectorLayer(run("importoccurrences", **given)["OUTPUT"], "Mine"))
    layer.startEditing()
    assert "“Mine” would be replaced, but it is in edit mode" in refusal(run, "importoccurrences", **given)
    layer.rollBack()


def test_a_script_that_blocks_the_main_thread_is_not_left_waiting(run, project, tmp_path, monkeypatch):
    monkeypatch.setattr(loaded_layers, "_FIRST_WAIT_SECONDS", 0.05)
    source = raster(tmp_path / "in.tif", np.arange(100.0).reshape(10, 10) / 100)
    project.addMapLayer(core.QgsRasterLayer(raster(tmp_path / "other.tif", np.ones((2, 2)))))
    given = {"SUITABILITY": source, "THRESHOLD": 0.3, "BINARY": raster(tmp_path / "out.tif", np.ones((2, 2)))}
    algorithm = core.QgsApplication.processingRegistry().algorithmById("redstart:binarymap")
    thread = threading.Thread(target=lambda: algorithm.run(given, core.QgsProcessingContext(), Feedback()))
    thread.start()
    thread.join()
    assert cells(given["BINARY"]).sum() == 70


@pytest.fixture
def package(small, tmp_path):
    """A GeoPackage with two tables of points and a raster."""
    path = str(tmp_path / "my.data.gpkg")
    gdal.VectorTranslate(path, small["OCCURRENCES"], layerName="one").FlushCache()
    gdal.VectorTranslate(path, small["OCCURRENCES"], layerName="two", accessMode="update", limit=5).FlushCache()
    tiles = raster(tmp_path / "r.tif", np.ones((3, 3), np.uint8))
    gdal.Translate(path, tiles, creationOptions=["APPEND_SUBDATASET=YES", "RASTER_TABLE=tiles"]).FlushCache()
    return path


@pytest.mark.parametrize(
    ("target", "table"),
    [("{}", "my.data"), ("{}|layername=Åland's", "Åland's"), ("ogr:dbname='{}' table=\"new\" (geom)", "new")],
)
def test_a_geopackage_keeps_its_other_layers(run, package, tmp_path, target, table):
    for count in (9, 12):
        result = run("importoccurrences", INPUT=points_file(tmp_path / "a.csv", count), OUTPUT=target.format(package))
        assert tables(package) == {"one": 400, "two": 5, table: count} and len(rows_of(result["OUTPUT"])) == count
    assert cells(f"GPKG:{package}:tiles").any() and not list(tmp_path.glob("*layername*"))
    box = core.QgsRectangle(10, 45, 10.5, 47)
    assert len(list(core.QgsVectorLayer(result["OUTPUT"]).getFeatures(box))) == 3


def test_a_replaced_table_keeps_its_place_and_other_layers_stay_usable(run, project, package, tmp_path):
    first, second = project.addMapLayers([core.QgsVectorLayer(package + more) for more in ("", "|layername=two")])
    run("importoccurrences", INPUT=points_file(tmp_path / "a.csv", 9, site="x"), OUTPUT=f"{package}|layername=one")
    assert list(tables(package).items()) == [("one", 9), ("two", 5)]
    assert list(rows_of(first)["site"]) == ["x"] * 9 and len(rows_of(second)) == 5


@pytest.mark.parametrize("suffix", ["gpkg", "sqlite"])
@pytest.mark.parametrize("first", ["{}", "{}|layername=both"])
def test_two_tables_of_one_run_share_a_file(run, small, tmp_path, suffix, first):
    path = tmp_path / f"both.{suffix}"
    given = {"OCCURRENCES": small["OCCURRENCES"], "OUTPUT": first.format(path), "REJECTED": f"{path}|layername=Out"}
    for _ in range(2):
        result = run("cleanoccurrences", **given)
        assert tables(path) == {"both": 400, "Out": 0} and len(rows_of(result["OUTPUT"])) == 400
    given["REJECTED"] = f"ogr:dbname='{path}' table=\"BOTH\" (geom)"
    assert "Two outputs" in refusal(run, "cleanoccurrences", **given)


def test_a_table_that_an_input_reads_is_never_replaced(run, package, tmp_path):
    with closing(sqlite3.connect(package)) as database, database:
        database.execute("CREATE VIEW seen AS SELECT * FROM two")
        database.execute("INSERT INTO gpkg_contents (table_name, data_type) VALUES ('seen', 'attributes')")
    (virtual := tmp_path / "v.vrt").write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="two"><SrcDataSource>{package}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    before = snapshot(tmp_path)
    for source, table in {package: "ONE", f"{package}|layerid=1": "two", f"{package}|layername=seen": "two"}.items():
        given = {"OCCURRENCES": source, "OUTPUT": f"ogr:dbname='{package}' table=\"{table}\" (geom)"}
        assert "also an input" in refusal(run, "cleanoccurrences", **given)
    assert "also an input" in refusal(run, "cleanoccurrences", OCCURRENCES=virtual, OUTPUT=f"{package}|layername=two")
    assert "is a raster" in refusal(run, "cleanoccurrences", OCCURRENCES=package, OUTPUT=f"{package}|layername=tiles")
    assert "Choose a GeoPackage" in refusal(
        run, "cleanoccurrences", OCCURRENCES=package, OUTPUT=f"{tmp_path}/x.shp|layername=new"
    )
    assert snapshot(tmp_path) == before


def test_the_table_that_an_import_reads_is_never_replaced(run, package):
    ogr.Open(package, 1).ExecuteSQL("DELETE FROM one")
    assert "also an input" in refusal(run, "importoccurrences", INPUT=package, OUTPUT=f"{package}|layername=two")


def test_a_geopackage_is_as_it_was_when_a_later_file_fails(run, small, package, tmp_path, monkeypatch):
    before = snapshot(tmp_path)

    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    given = {"OUTPUT": f"{package}|layername=one", "REJECTED": tmp_path / "rejected.csv"}
    assert "denied" in refusal(run, "cleanoccurrences", OCCURRENCES=small["OCCURRENCES"], **given)
    assert snapshot(tmp_path) == before


def test_a_locked_geopackage_is_found_before_the_work(run, small, package, monkeypatch):
    monkeypatch.setenv("SQLITE_BUSY_TIMEOUT", "10")
    given = {"OCCURRENCES": small["OCCURRENCES"], "OUTPUT": f"{package}|layername=new"}
    with closing(sqlite3.connect(package)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in refusal(run, "cleanoccurrences", feedback := Feedback(), **given)
    assert not feedback.steps and "Rejected" not in feedback.text


def test_a_replaced_shapefile_loses_its_old_index(run, tmp_path):
    target = tmp_path / "out.shp"
    run("importoccurrences", INPUT=points_file(tmp_path / "a.csv", 16), OUTPUT=target)
    ogr.Open(str(target), 1).ExecuteSQL("CREATE SPATIAL INDEX ON out")
    for suffix in (".sbn", ".SBX", ".qpj", ".qml"):
        target.with_suffix(suffix).write_text("earlier")
    assert target.with_suffix(".qix").exists()
    run("importoccurrences", INPUT=points_file(tmp_path / "a.csv", 59), OUTPUT=target)
    assert {path.suffix for path in tmp_path.glob("out.*")} == {".shp", ".shx", ".dbf", ".prj", ".cpg", ".qml"}
    assert len(list(core.QgsVectorLayer(str(target)).getFeatures(core.QgsRectangle(10, 45, 18.5, 47)))) == 59


def test_the_sidecars_of_other_layers_stay(run, tmp_path):
    records = points_file(tmp_path / "a.csv", 9)
    run("importoccurrences", INPUT=records, OUTPUT=tmp_path / "x.shp")
    core.QgsVectorLayer(str(tmp_path / "x.shp")).saveNamedStyle(str(tmp_path / "x.qml"))
    source = raster(tmp_path / "in.tif", np.ones((3, 3)) / 2)
    shutil.copy(tmp_path / "x.prj", tmp_path / "grid.prj")
    (tmp_path / "grid.asc").write_text("a grid")
    before = snapshot(tmp_path)
    for name in ("x.csvt", "x.tfw", "x.tif.vat.dbf", "x.tif.ovr"):
        (tmp_path / name).write_text("earlier")
    run("importoccurrences", INPUT=records, OUTPUT=tmp_path / "x.csv")
    run("binarymap", SUITABILITY=source, THRESHOLD=0.3, BINARY=tmp_path / "x.tif")
    assert "part of x.shp" in refusal(run, "importoccurrences", INPUT=records, OUTPUT=tmp_path / "x.dbf")
    assert "part of grid.asc" in refusal(run, "importoccurrences", INPUT=records, OUTPUT=tmp_path / "grid.shp")
    assert {name: held for name, held in snapshot(tmp_path).items() if name not in ("x.csv", "x.tif")} == before
