"""Outputs when things go wrong around them: a killed run, a file that is held open, inputs of several files."""

import gc
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from driving import until
from osgeo import gdal
from outcomes import refusal, snapshot
from support import ROOT, Feedback, cells, rows_of

from redstart.algorithms.errors import InputError
from redstart.algorithms.runtime.outputs import Outputs
from redstart.algorithms.runtime.scratch import PREFIX, remove_abandoned, scratch_folder
from redstart.processing_provider.job import Job


def test_a_killed_run_spares_earlier_outputs_and_the_next_run_clears_up(run, small, tmp_path):
    (folder := tmp_path / "out").mkdir()
    names = {"SUITABILITY": "map.tif", "REPORT": "report.html", "MODEL": "model.redstart", "OUTPUT": "new/table.gpkg"}
    given = {**small, "LEARNER": "glm", "RESAMPLES": 0, **{key: str(folder / name) for key, name in names.items()}}
    (folder / "map.tif").write_text("earlier")
    (tmp_path / "script.py").write_text(
        "import pathlib, time\nfeedback = QgsProcessingFeedback()\n"
        "def pause(_):\n"
        f"    if list(pathlib.Path({str(folder)!r}).glob('.*/*/map.tif')):\n"
        "        time.sleep(600)\n"
        "feedback.progressChanged.connect(pause)\n"
        f"processing.run('redstart:modelspecies', {given!r}, feedback=feedback)"
    )
    process = subprocess.Popen([sys.executable, ROOT / "devtools" / "console.py", tmp_path / "script.py"])
    try:
        until(lambda: list(folder.glob(".*/*/map.tif")) or process.poll() is not None)
        remove_abandoned(folder)
        assert list(folder.glob(".*/*/map.tif")), "a run that is alive keeps its files"
    finally:
        process.kill()
        process.wait()
    assert {name: held for name, held in snapshot(folder).items() if not name.startswith(PREFIX)} == {
        "map.tif": b"earlier"
    }
    run("modelspecies", **given)
    assert cells(folder / "map.tif").size and not list(folder.rglob(".*"))


def test_only_abandoned_scratch_folders_are_removed(tmp_path):
    elsewhere, old, users = (tmp_path / name for name in (f"{PREFIX}1", f"{PREFIX}2", ".redstart-notes"))
    for folder, days in ((elsewhere, 1), (old, 8), (users, 99)):
        folder.mkdir()
        os.utime(folder, (time.time() - days * 86400,) * 2)
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second, elsewhere, users}
    assert set(tmp_path.iterdir()) == {elsewhere, users}


@pytest.mark.parametrize("links", [True, False])
def test_when_one_file_cannot_be_replaced_none_is(tmp_path, monkeypatch, links):
    """As on Windows, when another program has it open."""
    for name in ("a.tif", "a.tif.aux.xml", "z.tif"):
        (tmp_path / name).write_text("earlier")
    before, replace = snapshot(tmp_path), Path.replace

    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", lambda old, new: (refuse if old.name == "z.tif" else replace)(old, new))
    if not links:
        monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(InputError, match="z.tif .Access is denied"), Outputs() as outputs:
        for name in ("new/folder/c.tif", "a.tif", "b.tif", "z.tif"):
            outputs.stage(tmp_path / name).write_text("new")
    assert snapshot(tmp_path) == before


def test_the_parts_of_an_input_are_inputs(run, small, tmp_path):
    member, records = shutil.copy(small["PREDICTORS"][0], tmp_path), tmp_path / "records.shp"
    gdal.BuildVRT(mosaic := str(tmp_path / "mosaic.vrt"), [member]).FlushCache()
    gdal.VectorTranslate(str(records), small["OCCURRENCES"]).FlushCache()
    before = snapshot(tmp_path)
    assert "also an input" in refusal(run, "binarymap", SUITABILITY=mosaic, THRESHOLD=1, BINARY=member)
    assert "also an input" in refusal(run, "cleanoccurrences", OCCURRENCES=records, OUTPUT=tmp_path / "records.dbf")
    assert snapshot(tmp_path) == before


def test_a_run_that_fails_late_leaves_a_table_in_a_geopackage_as_it_was(run, small, table, tmp_path):
    copy = shutil.copy(table, tmp_path)
    inputs = {"OCCURRENCES": small["OCCURRENCES"], "OUTPUT": f"ogr:dbname='{copy}' table=\"samples\" (geom)"}
    feedback = Feedback()
    feedback.pushInfo = lambda text: text.startswith("Rejected") and feedback.cancel()
    assert refusal(run, "cleanoccurrences", feedback, **inputs).startswith("Cancelled")
    assert len(rows_of(copy)) == len(rows_of(table))
    assert len(rows_of(run("cleanoccurrences", **inputs)["OUTPUT"])) == 400


def test_a_run_lets_go_of_its_layers_as_it_ends(run, table):
    """Left to the garbage collector, they may outlive QGIS, which then crashes on exit."""

    def jobs():
        return sum(type(item) is Job for item in gc.get_objects())

    gc.disable()
    try:
        before = jobs()
        run("assignfolds", SAMPLES=table)
        assert jobs() == before
    finally:
        gc.enable()
