"""Many species in one run: on threads, after a stop, and on a real Dask cluster on this computer."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from outcomes import contents, readable_parts, refusal, snapshot
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer
from support import ROOT, Feedback, cells, raster, rows_of, text_of

from redstart.algorithms.rasters.decoded import decode
from redstart.algorithms.rasters.grid import Window
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.text import file_stems
from redstart.algorithms.workflows.batch_folder import FILES

NAMES = ["Aus bus", "a/b", "a:b", "<i>Cus</i> & #1", "CON", "Ñandú", "Last one"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Seven birds that each like a band of x, a moss, a species with two records, and one off the map."""
    folder, random = tmp_path_factory.mktemp("batch"), np.random.default_rng(0)
    x, y = np.meshgrid(np.arange(60.0), np.arange(60.0))
    layers = {"x_ness": x + random.normal(size=x.shape), "y_ness": y, "noise": random.normal(size=x.shape)}
    paths = [raster(folder / f"{name}.tif", values, (0, 6), 0.1) for name, values in layers.items()]
    rows = [
        (name, "birds", np.clip(random.normal(0.6 + 0.8 * at, 0.4), 0.01, 5.99), random.uniform(0, 6))
        for at, name in enumerate(NAMES)
        for _ in range(60)
    ]
    rows += [("Moss", "plants", random.uniform(0, 6), random.uniform(4, 6)) for _ in range(40)]
    rows += [("Rare", "birds", 1, 1), ("rare", "birds", 2, 2), *[("Lost", "birds", 50 + n, 50) for n in range(9)]]
    pd.DataFrame(rows, columns=["taxon", "kind", "longitude", "latitude"]).to_csv(folder / "all.csv", index=False)
    fields = {"SPECIES_FIELD": "taxon", "GROUP_FIELD": "kind"}
    return {"OCCURRENCES": str(folder / "all.csv"), "PREDICTORS": paths, **fields, "LEARNER": "maxent", "COUNT": 500}


@pytest.fixture(scope="module")
def whole(run, inputs, tmp_path_factory):
    result = run("modelmanyspecies", **inputs, OUTPUT=tmp_path_factory.mktemp("whole"))
    return {**result, "table": rows_of(result["SUMMARY"]).set_index("species")}


def assert_same(result, whole):
    table = rows_of(result["SUMMARY"]).set_index("species")
    pd.testing.assert_frame_equal(table.drop(columns=list(FILES)), whole["table"].drop(columns=list(FILES)))
    np.testing.assert_array_equal(cells(result["RICHNESS"]), cells(whole["RICHNESS"]))
    for ours, theirs in zip(table["model"].dropna(), whole["table"]["model"].dropna()):
        assert Path(ours).read_bytes() == Path(theirs).read_bytes()


def test_every_species_is_a_row_and_richness_is_the_sum(whole):
    table = whole["table"]
    done = table[table["status"] == "modelled"]
    assert set(done.index) == {*NAMES, "Moss"} and (done["auc"] > 0.7).all()
    assert table.loc["Rare", ["status", "records"]].tolist() == ["too few records", 2]
    assert table.loc["Lost", "status"] == "failed" and "None of the 9 records" in table.loc["Lost", "reason"]
    assert ["target group" in text for text in done["background"][["a/b", "Moss"]]] == [True, False]
    richness = np.sum([cells(path) == 1 for path in done["range"]], axis=0)
    # The species with two records counts in their cells.
    unmodelled = cells(whole["RICHNESS"]) - richness
    assert set(np.unique(unmodelled)) == {0, 1} and unmodelled.sum() == 2
    assert {Path(path).parent.parent for path in done["report"]} == {Path(whole["OUTPUT"])} and done["map"].is_unique
    assert "<i>Cus</i> & #1" in text_of(whole["REPORT"]) and "most often for x_ness" in text_of(whole["REPORT"])
    assert "%231.html" in Path(whole["REPORT"]).read_text() and "ODMAP" in text_of(done["report"].iloc[0])
    shown = QgsRasterLayer(done["map"].iloc[-1])
    assert shown.renderer().type() == "singlebandpseudocolor"


def test_a_species_gets_what_it_would_alone(run, inputs, whole, tmp_path):
    pd.read_csv(inputs["OCCURRENCES"], dtype=str).query("taxon == 'Moss'").to_csv(tmp_path / "moss.csv", index=False)
    alone = run("modelspecies", **{**inputs, "OCCURRENCES": tmp_path / "moss.csv"})
    assert alone["AUC"] == whole["table"].loc["Moss", "auc"]
    np.testing.assert_array_equal(cells(alone["SUITABILITY"]), cells(whole["table"].loc["Moss", "map"]))


def test_a_cancelled_run_resumes_and_changes_are_never_reused(run, inputs, whole, tmp_path):
    layers = [str(gdal.Translate(str(tmp_path / Path(p).name), p).GetDescription()) for p in inputs["PREDICTORS"]]
    inputs = {**inputs, "PREDICTORS": layers, "OUTPUT": tmp_path / "out"}
    with pytest.raises(QgsProcessingException, match="Finished species are kept"):
        run("modelmanyspecies", Feedback(cancel_at=30), **inputs)

    def reused(**changes):
        result = run("modelmanyspecies", feedback := Feedback(), **{**inputs, **changes})
        return feedback.text.count("from an earlier run"), result

    number, result = reused()
    assert 2 <= number < 8
    assert_same(result, whole)
    inputs["SPECIES"] = "moss;Aus_bus"
    assert reused()[0] == 2
    (tmp_path / "out" / "Moss" / "Moss.tif").write_bytes(b"cut short")
    assert reused()[0] == 1 and reused(SEED=1)[0] == 0 and reused()[0] == 0
    records = pd.read_csv(inputs["OCCURRENCES"], dtype=str)
    records[records["taxon"] != "CON"].to_csv(tmp_path / "fewer.csv", index=False)
    inputs["OCCURRENCES"] = tmp_path / "fewer.csv"
    assert reused()[0] == 1, "the birds' background has changed"
    before = os.stat(layers[2])
    raster(layers[2], cells(layers[2])[::-1], (0, 6), 0.1)
    os.utime(layers[2], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reused()[0] == 0


@pytest.mark.parametrize("name", ["Moss", "Moss/Moss.tif", "Moss/Moss.html", "Moss/receipt.json"])
def test_the_users_own_files_are_not_replaced(run, inputs, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    assert "no earlier batch wrote" in refusal(run, "modelmanyspecies", **inputs, OUTPUT=tmp_path)
    assert snapshot(tmp_path) == before


def test_the_users_own_index_page_stays(run, inputs, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for _ in range(2):
        page = run("modelmanyspecies", **inputs, SPECIES="Moss", OUTPUT=tmp_path)["REPORT"]
        assert Path(page).name == "index_2.html" and "Moss" in text_of(page)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_folder_of_the_first_release_opens_and_is_taken_up(run, inputs, whole, tmp_path):
    """The archive is what `modelmanyspecies` 0.1.0 wrote for one generated species, with `LEARNER=glm`."""
    shutil.unpack_archive(ROOT / "tests" / "batches" / "0.1.0.zip", tmp_path)
    old = run("predictraster", MODEL=tmp_path / "Moss" / "Moss.redstart", PREDICTORS=inputs["PREDICTORS"])
    assert cells(old["SUITABILITY"])[0].mean() > cells(old["SUITABILITY"])[-1].mean()
    layer = QgsProject.instance().addMapLayer(QgsRasterLayer(str(tmp_path / "Moss" / "Moss.tif")))
    try:
        assert layer.width() == 30
        for reused in (0, 1):
            run("modelmanyspecies", feedback := Feedback(), **inputs, SPECIES="Moss", OUTPUT=tmp_path)
            assert feedback.text.count("from an earlier run") == reused and layer.width() == 60
        assert [page.name for page in tmp_path.glob("*.html")] == ["index.html"]
        np.testing.assert_array_equal(cells(layer.source()), cells(whole["table"].loc["Moss", "map"]))
    finally:
        QgsProject.instance().clear()


def test_a_change_deep_in_a_virtual_bias_raster_is_never_reused(run, inputs, tmp_path):
    effort = np.tile(np.arange(1.0, 61), (60, 1))
    member, inner, outer = raster(tmp_path / "a.tif", effort, (0, 6), 0.1), tmp_path / "b.vrt", tmp_path / "c.vrt"
    gdal.BuildVRT(str(inner), [member]).FlushCache()
    gdal.BuildVRT(str(outer), [str(inner)]).FlushCache()

    def reused():
        run("modelmanyspecies", feedback := Feedback(), **inputs, SPECIES="Moss", BIAS=outer, OUTPUT=tmp_path / "out")
        return "from an earlier run" in feedback.text

    assert not reused()
    file = gdal.Open(member)
    file.GetRasterBand(1).ComputeStatistics(False)
    del file
    sidecar = tmp_path / "a.tif.aux.xml"
    assert sidecar.exists() and reused(), "showing a layer changes nothing"
    before = os.stat(member)
    raster(member, effort[:, ::-1], (0, 6), 0.1)
    os.utime(member, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not reused()
    sidecar.write_text('<PAMDataset><PAMRasterBand band="1"><NoDataValue>7</NoDataValue></PAMRasterBand></PAMDataset>')
    assert not reused()


@pytest.mark.skipif(os.name == "nt", reason="kills a process group")
def test_a_killed_run_keeps_others_out_and_then_resumes(run, inputs, whole, tmp_path):
    folder = tmp_path / "out"
    (tmp_path / "script.py").write_text(
        "import time\nfeedback = QgsProcessingFeedback()\n"
        "feedback.progressChanged.connect(lambda percent: percent > 30 and time.sleep(600))\n"
        f"processing.run('redstart:modelmanyspecies', {dict(inputs, OUTPUT=str(folder))!r}, feedback=feedback)"
    )
    with process(ROOT / "devtools" / "console.py", tmp_path / "script.py"):
        wait_until(lambda: len(list(folder.glob("*/receipt.json"))) >= 2)
        with pytest.raises(QgsProcessingException, match="Another run is writing"):
            run("modelmanyspecies", **inputs, OUTPUT=folder)
    assert not (folder / "index.html").exists()
    assert_same(run("modelmanyspecies", feedback := Feedback(), **inputs, OUTPUT=folder), whole)
    assert "from an earlier run" in feedback.text and [path.name for path in folder.rglob(".*")] == [".lock"]


@given(
    st.lists(
        st.one_of(
            st.text(max_size=300), st.sampled_from(["a", "A", "a_2", "é", "e\u0301", "..", "nul.x", "index.html"])
        )
    )
)
def test_file_names_are_safe_and_never_collide(names):
    stems = file_stems(names)
    assert len({stem.casefold() for stem in stems}) == len(names)
    for stem in stems:
        assert Path(stem).name == stem == stem.strip(". ") and len(stem.encode()) < 220 and not stem.startswith("nul.")


def test_decoded_rasters_read_as_the_rasters_do(tmp_path):
    values = np.random.default_rng(0).integers(0, 9, (3, 300, 40))
    paths = [
        raster(tmp_path / f"{n}.tif", values[n].astype(np.int16), cell=0.01, nodata=n, scale=(0.1, 0) if n else None)
        for n in range(3)
    ]
    stack = RasterStack.open(paths).subset(["2", "0", "1"])
    decoded = decode(stack, Window(5, 3, 290, 30), tmp_path / "cells")[0]
    for window in (Window(250, 3, 280, 20), Window(0, 0, 20, 20)):
        for ours, theirs in zip(
            decoded.subset(["1", "2"]).read_tile(window), stack.subset(["1", "2"]).read_tile(window)
        ):
            np.testing.assert_array_equal(ours, theirs)


@contextmanager
def process(*arguments, **variables):
    started = subprocess.Popen(
        [sys.executable, *map(str, arguments)], env={**os.environ, **variables}, start_new_session=True
    )
    try:
        yield started
    finally:
        os.killpg(started.pid, signal.SIGKILL)
        started.wait()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def worker(address, **variables):
    options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
    return process("-m", "dask", "worker", address, *options, **variables)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    distributed, file = pytest.importorskip("distributed"), tmp_path_factory.mktemp("dask") / "scheduler.json"
    options = ["--host", "127.0.0.1", "--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with process("-m", "dask", "scheduler", *options, "--scheduler-file", file):
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        with distributed.Client(json.loads(file.read_text())["address"], set_as_default=False) as client:
            yield client


def test_a_cluster_gives_the_same_results_and_survives_a_lost_worker(run, inputs, whole, table, scheduler, tmp_path):
    address = scheduler.scheduler.address
    with worker(address), worker(address) as doomed:
        wait_until(lambda: len(scheduler.nthreads()) == 2)
        grid = {"SAMPLES": table, "FILTERS": ["anova"], "SHARES": "40", "LEARNERS": ["tree", "glm"]}
        here, there = (rows_of(run("comparefilters", **grid, SCHEDULER=at)["OUTPUT"]) for at in ("", address))
        pd.testing.assert_frame_equal(here, there)
        moss = whole["table"].loc["Moss"]
        mapped = run("predictraster", MODEL=moss["model"], PREDICTORS=inputs["PREDICTORS"], SCHEDULER=address)
        np.testing.assert_array_equal(cells(mapped["SUITABILITY"]), cells(moss["map"]))
        counts = scheduler.run(lambda dask_worker: (dask_worker.state.executed_count, "qgis" in sys.modules))
        assert sum(tasks for tasks, _ in counts.values()) > 20 and not any(qgis for _, qgis in counts.values())

        warmer = raster(tmp_path / "x_ness_2050.tif", cells(inputs["PREDICTORS"][0]) + 4, (0, 6), 0.1)
        batch = {"BATCH": str(whole["OUTPUT"]), "PREDICTORS": inputs["PREDICTORS"], "SCENARIOS": [warmer]}
        here, there = (run("projectmanyspecies", **batch, DISPERSAL=1, SCHEDULER=at) for at in ("", address))
        assert contents(Path(here["FOLDER"])) == contents(Path(there["FOLDER"]))
        pd.testing.assert_frame_equal(*(rows_of(result["OUTPUT"]).drop(columns="change") for result in (here, there)))
        after = scheduler.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(after.values()) - sum(tasks for tasks, _ in counts.values()) >= 8

        feedback = Feedback()
        feedback.progressChanged.connect(lambda percent: percent > 12 and os.killpg(doomed.pid, signal.SIGKILL))
        assert_same(run("modelmanyspecies", feedback, **inputs, OUTPUT=tmp_path, SCHEDULER=address), whole)
        assert "2 workers" in feedback.text and len(scheduler.nthreads()) == 1
        place = address.partition("//")[2]
        assert place not in feedback.text and not any(place.encode() in part for _, part in readable_parts(tmp_path))


def test_a_worker_of_another_version_or_none_is_refused(run, inputs, scheduler, tmp_path, monkeypatch):
    address = scheduler.scheduler.address
    wait_until(lambda: not scheduler.nthreads())
    with monkeypatch.context() as patch, pytest.raises(QgsProcessingException, match="has no worker"):
        patch.setattr("redstart.algorithms.runtime.cluster._WORKER_SECONDS", 0.3)
        run("modelmanyspecies", **inputs, SCHEDULER=address)
    (tmp_path / "redstart").mkdir()
    (tmp_path / "redstart" / "__init__.py").touch()
    (tmp_path / "redstart" / "algorithms.py").write_text("__version__ = '0.0.1'")
    with worker(address, PYTHONPATH=str(tmp_path)):
        wait_until(scheduler.nthreads)
        with pytest.raises(QgsProcessingException, match="has Redstart 0.0.1, but.*Install the wheel"):
            run("modelmanyspecies", **inputs, SCHEDULER=address)


def test_a_scheduler_that_does_not_answer_is_named(run, inputs, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("redstart.algorithms.runtime.cluster._ANSWER_SECONDS", 0.5)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(QgsProcessingException, match="No Dask scheduler answers at that address"),
    ):
        run(
            "modelmanyspecies",
            **inputs,
            OUTPUT=tmp_path / "out",
            SCHEDULER=f"tcp://127.0.0.1:{silent.getsockname()[1]}",
        )
    assert not (tmp_path / "out").exists()


def test_without_a_scheduler_dask_is_not_needed_and_no_socket_is_bound(run, inputs, monkeypatch):
    for name in ("dask", "distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, "redstart.algorithms.runtime.cluster", raising=False)
    monkeypatch.setattr(socket.socket, "bind", lambda *_: pytest.fail("a socket was bound"))
    assert rows_of(run("modelmanyspecies", **inputs, SPECIES="Moss")["SUMMARY"])["status"].tolist() == ["modelled"]
    with pytest.raises(QgsProcessingException, match="needs the Python package “distributed”"):
        run("modelmanyspecies", **inputs, SCHEDULER="tcp://127.0.0.1:1")
