"""Registers the checkout as `redstart`, whatever its folder is called, and loads the plugin in real QGIS."""

import importlib.util
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parent.parent
_spec = importlib.util.spec_from_file_location("redstart", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)])
sys.modules["redstart"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["redstart"])

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def serial_blas():
    from redstart.algorithms.runtime.tasks import serial_blas

    with serial_blas():
        yield


@pytest.fixture(scope="session")
def data():
    """Real data, which is not part of the project."""
    folder = Path(os.environ.get("REDSTART_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("set REDSTART_DATA to the folder of real data")
    return folder


@pytest.fixture
def log():
    """The notes and warnings that the science gives during the test."""
    from redstart.algorithms.runtime.monitor import Monitor, monitored

    lines = []
    with monitored(Monitor(info=lines.append, warning=lines.append)):
        yield lines


@pytest.fixture(scope="session")
def stored_settings(tmp_path_factory):
    """The provider's settings, in memory. A test that starts no server of its own cannot reach the live services."""
    from redstart.processing_provider import settings

    stored = {settings.GBIF: "unset:", settings.WORLDCLIM: "unset:", settings.CACHE: tmp_path_factory.mktemp("cache")}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(settings, "QgsSettings", lambda: SimpleNamespace(value=lambda key: stored[key.split("/")[-1]]))
        yield stored


@pytest.fixture(scope="session")
def plugin(qgis_processing, stored_settings):
    import redstart

    loaded = redstart.classFactory(None)
    loaded.initGui()
    yield loaded
    loaded.unload()


@pytest.fixture(scope="session")
def run(plugin):
    import processing

    def run(name, feedback=None, **parameters):
        plain = {key: str(value) if isinstance(value, Path) else value for key, value in parameters.items()}
        return processing.run(name if ":" in name else f"redstart:{name}", plain, feedback=feedback)

    return run


@pytest.fixture(scope="session")
def example(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    return run("exampledata", OCCURRENCES=folder / "records.gpkg", FOLDER=folder / "layers", TRUTH=folder / "truth.tif")


@pytest.fixture(scope="session")
def small(example):
    """Inputs for a quick run: the three drivers and two others."""
    names = {*example["DRIVERS"].split(";"), "soil_ph", "mean_temperature"}
    layers = [path for path in example["LAYERS"] if Path(path).stem in names]
    return {"OCCURRENCES": example["OCCURRENCES"], "PREDICTORS": layers, "COUNT": 1500}


@pytest.fixture(scope="session")
def table(run, small, tmp_path_factory):
    """A samples table in a GeoPackage."""
    points = run("pseudoabsences", **small)["OUTPUT"]
    path = tmp_path_factory.mktemp("samples") / "samples.gpkg"
    return run("samplerasters", INPUT=points, PREDICTORS=small["PREDICTORS"], OUTPUT=path)["OUTPUT"]
