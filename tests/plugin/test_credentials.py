"""Layers that need a password or a token work, and nothing that a run writes or says holds it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from driving import click, go_to, panel, pick, settle, tick  # noqa: F401
from every_algorithm import ROWS, files_of, make_inputs, parameters
from outcomes import destinations, readable_parts
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from support import Feedback, cells, script_in, text_of

from redstart.algorithms.runtime.monitor import warn
from redstart.processing_provider import readers

SECRET = "hunter"
# In another process, since QGIS opens layers while it holds Python's lock. GDAL reads files in ranges.
SERVER = """
import http.server, pathlib, re, urllib.parse

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        file = pathlib.Path(urllib.parse.urlsplit(self.path).path[1:])
        if not file.is_file() or not (re.search(r"hunter\\d$", self.path) or self.headers["Authorization"]):
            return self.send_error(404)
        body, span = file.read_bytes(), re.findall(r"\\d+", self.headers["Range"] or "")
        part = body[int(span[0]) : int(span[1]) + 1] if span else body
        self.send_response(206 if span else 200)
        self.send_header("Content-Length", len(part))
        self.send_header("Accept-Ranges", "bytes")
        if span:
            self.send_header("Content-Range", f"bytes {span[0]}-{int(span[0]) + len(part) - 1}/{len(body)}")
        self.end_headers()
        self.wfile.write(part if self.command == "GET" else b"")

    do_HEAD = do_GET

server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
LOGIN = "/vsicurl/http://me:hunter1@127.0.0.1:{port}/{file}"
TOKEN = "/vsicurl/http://127.0.0.1:{port}/{file}?k=hunter1.hunter2/hunter3.hunter4"
OPTIONS = "/vsicurl?list_dir=no&url=http%3A%2F%2F127.0.0.1%3A{port}%2F{file}%3Fk%3Dhunter1.hunter2"


@pytest.fixture(scope="module")
def inputs(run, tmp_path_factory):
    make_inputs(run, folder := tmp_path_factory.mktemp("Jo Ann"))
    (folder / "cut.tif").write_bytes((folder / "heat.tif").read_bytes()[:1500])
    return folder


@pytest.fixture(scope="module")
def port(inputs):
    command = [sys.executable, "-c", SERVER]
    with subprocess.Popen(command, cwd=inputs, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield int(server.stdout.readline())
        server.kill()


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


def served(name, inputs, port, form):
    """A row's parameters, with its rasters on the server."""

    def address(value):
        if isinstance(value, list):
            return list(map(address, value))
        return form.format(port=port, file=Path(value).name) if str(value).endswith(".tif") else value

    return {key: address(value) for key, value in parameters(name, inputs).items()}


def assert_clean(folder, feedback):
    assert SECRET not in feedback.text
    assert [name for name, content in readable_parts(folder) if SECRET.encode() in content or SECRET in name] == []


@pytest.mark.parametrize(
    ("name", "form"),
    [(name, TOKEN) for name in ROWS if files_of(name, ".tif")] + [("modelspecies", LOGIN), ("modelspecies", OPTIONS)],
)
def test_no_output_holds_a_rasters_credentials(run, inputs, port, tmp_path, name, form):
    run(name, feedback := Feedback(), **served(name, inputs, port, form), **destinations(name, tmp_path))
    assert_clean(tmp_path, feedback)


@pytest.mark.parametrize("form", [LOGIN, TOKEN, OPTIONS])
@pytest.mark.parametrize(("key", "file"), [("PREDICTORS", "no.tif"), ("PREDICTORS", "cut.tif"), ("OCCURRENCES", "no")])
def test_no_error_holds_them(run, inputs, port, form, key, file):
    with pytest.raises(QgsProcessingException) as error:
        run("modelspecies", **{**parameters("modelspecies", inputs), key: form.format(port=port, file=file)})
    assert SECRET not in str(error.value)


def test_an_unforeseen_error_holds_none(run, inputs, monkeypatch):
    def fail(*_):
        raise KeyError(f"password={SECRET}")

    monkeypatch.setattr("redstart.processing_provider.readers.stack", fail)
    with pytest.raises(QgsProcessingException, match=r"KeyError: 'password=\*\*\*"):
        run("modelspecies", **parameters("modelspecies", inputs))


def test_both_scripts_find_protected_layers_in_the_project(run, inputs, port, project, tmp_path):
    records = QgsVectorLayer(LOGIN.format(port=port, file="records.gpkg"), "Records")
    heat = QgsRasterLayer(TOKEN.format(port=port, file="heat.tif"), "Warmth")
    project.addMapLayers([records, heat])
    given = {**parameters("modelspecies", inputs), "OCCURRENCES": records, "PREDICTORS": [heat], "EXTENT": heat}
    first = run("modelspecies", feedback := Feedback(), **given, **destinations("modelspecies", tmp_path))
    assert_clean(tmp_path, feedback)
    for script in (Path(first["SCRIPT"]).read_text(encoding="utf-8"), script_in(first["REPORT"])):
        exec(script, again := {})
        np.testing.assert_array_equal(cells(again["result"]["SUITABILITY"]), cells(first["SUITABILITY"]))


def test_the_reports_script_needs_only_its_folders_set(run, inputs, project, tmp_path):
    (elsewhere := tmp_path / "Jo Ann").mkdir()
    (elsewhere / "wet.tif").write_bytes((inputs / "rain.tif").read_bytes())
    band = QgsRasterLayer(f"vrt://{inputs / 'tmin.tif'}?bands=2", "February")
    given = {
        **parameters("modelspecies", inputs),
        "OCCURRENCES": QgsProcessingFeatureSourceDefinition(f"{inputs}/records.gpkg|layername=records", False, 35),
        "PREDICTORS": [band, str(elsewhere / "wet.tif")],
        "EXTENT": str(inputs / "range.gpkg"),
    }
    first = run("modelspecies", **given)
    assert "Jo Ann" not in Path(first["REPORT"]).read_text(encoding="utf-8")
    script = script_in(first["REPORT"])
    for number, folder in enumerate((inputs, elsewhere), 1):
        script = script.replace(f"folder_{number} = os.getcwd()", f"folder_{number} = {str(folder)!r}")
    exec(script, again := {})
    np.testing.assert_array_equal(cells(again["result"]["SUITABILITY"]), cells(first["SUITABILITY"]))


def test_the_panel_stores_none_and_still_reads_single_bands(panel, inputs, port, tmp_path):  # noqa: F811
    records = QgsVectorLayer(str(inputs / "records.gpkg"), "birds")
    months = QgsRasterLayer(LOGIN.format(port=port, file="tmin.tif"), "tmin")
    QgsProject.instance().addMapLayers([records, months])
    panel.session.update(
        records=records.id(), rasters=[months.id()], excluded=["tmin_1"], learner="glm", selection="none"
    )
    settle(panel)
    go_to(panel, 2)
    click(panel.forward)
    settle(panel)
    done = panel.results.run
    assert len(done.details["selected"]) == 11 and SECRET not in json.dumps([done.notes, panel.session.check])
    assert_clean(tmp_path, Feedback())


def test_a_warning_in_a_report_loses_its_folders(run, inputs, monkeypatch):
    stack = readers.stack
    monkeypatch.setattr(readers, "stack", lambda job: warn(f"Mind {inputs / 'heat.tif'} here.") or stack(job))
    report = run("modelspecies", feedback := Feedback(), **parameters("modelspecies", inputs))["REPORT"]
    assert "Mind heat.tif here." in text_of(report) and str(inputs) in feedback.text
