"""Every algorithm that takes files gives the same results, however the files reach it.

qgis_process takes seconds to start, so it runs only a few unless REDSTART_EVERY_ROUTE is set.
"""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import processing
import pytest
from every_algorithm import ROWS, files_of, make_inputs, parameters
from osgeo import gdal
from outcomes import contents, destinations
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from support import ROOT, rows_of

NAMES = [name for name in ROWS if files_of(name)]
BY_PROCESS = NAMES if os.environ.get("REDSTART_EVERY_ROUTE") else ["projectmodel", "samplerasters"]


def each_file(given, change):
    def changed(value):
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) and value.endswith((".tif", ".gpkg", ".nc")) else value

    return {key: changed(value) for key, value in given.items()}


@pytest.fixture(scope="module")
def dotted(run, tmp_path_factory):
    """An algorithm's parameters, with files whose names are all alike up to a dot."""
    make_inputs(run, folder := tmp_path_factory.mktemp("inputs"))

    @cache
    def copy(path):
        return str(shutil.copy(path, folder / f"set.now_{Path(path).name}"))

    return lambda name: each_file(parameters(name, folder), copy)


def as_paths(name, given, outputs):
    return processing.run(f"redstart:{name}", {**given, **outputs})


def as_in_the_dialog(name, given, outputs):
    """The dialog writes the run into the log and the history first, which loads the files into its context."""
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    QgsApplication.processingRegistry().algorithmById(f"redstart:{name}").asPythonCommand(given, context)
    each_file(given, lambda path: QgsProcessingUtils.mapLayerFromString(path, context))
    return processing.run(f"redstart:{name}", {**given, **outputs}, context=context)


def as_layers_of_the_project(name, given, outputs):
    def added(path):
        kind = QgsRasterLayer if path.endswith(".tif") else QgsVectorLayer
        return QgsProject.instance().addMapLayer(kind(path, Path(path).stem)).id()

    try:
        return as_paths(name, each_file(given, added), outputs)
    finally:
        QgsProject.instance().removeAllMapLayers()


def by_qgis_process(name, given, outputs):
    values = {**given, **outputs}.items()
    words = [f"{key}={part}" for key, value in values for part in (value if isinstance(value, list) else [value])]
    command = [sys.executable, ROOT / "dev.py", "process", "run", f"redstart:{name}", "--json", "--", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["results"]


def assert_equal(routes, name, given, tmp_path):
    found = []
    for route in (as_paths, *routes):
        (folder := tmp_path / route.__name__).mkdir()
        results = route(name, given, destinations(name, folder))
        numbers = {key: value for key, value in results.items() if isinstance(value, (int, float))}
        found.append((numbers, results.get("SELECTED"), contents(folder)))
        assert found[0][2] and found[-1] == found[0], route.__name__


@pytest.mark.parametrize("name", NAMES)
def test_paths_and_layers_give_the_same_results(dotted, name, tmp_path):
    routes = [as_in_the_dialog, as_layers_of_the_project, *[by_qgis_process] * (name in BY_PROCESS)]
    assert_equal(routes, name, dotted(name), tmp_path)


def test_netcdf_files_are_rasters_though_qgis_loads_them_as_meshes(dotted, tmp_path):
    given = dotted("samplerasters")
    both = gdal.BuildVRT("", given["PREDICTORS"][:2], separate=True)
    gdal.Translate(path := str(tmp_path / "two.variables.nc"), both, format="netCDF")
    assert_equal([as_in_the_dialog], "samplerasters", {**given, "PREDICTORS": [path]}, tmp_path)


@pytest.mark.parametrize(
    ("file", "name", "expected"),
    [("wc2.1_10m_elev", "wc2", "wc2.1_10m_elev"), ("heat.v2", "heat", "heat"), ("bio1.2050", "bio1", "bio1")],
)
def test_a_layer_keeps_the_name_that_a_user_could_have_chosen(run, dotted, tmp_path, file, name, expected):
    given = dotted("samplerasters")
    layer = QgsRasterLayer(str(shutil.copy(given["PREDICTORS"][0], tmp_path / f"{file}.tif")), name)
    assert expected in rows_of(run("samplerasters", **{**given, "PREDICTORS": [layer]})["OUTPUT"])
