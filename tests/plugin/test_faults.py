"""Every algorithm meets every fault. It gives the right result or a clear message, and harms nothing."""

import gc
import os
import re
import shutil
import threading
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from driving import until
from every_algorithm import ROWS, copy_of, files_of, make_inputs, make_site, parameters
from osgeo import gdal
from outcomes import contents, destinations, in_any_order, readable_parts, refusal, snapshot
from qgis.core import QgsApplication, QgsProcessingAlgRunnerTask, QgsProcessingContext
from support import Feedback, rows_of

from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.runtime.tasks import workers
from redstart.processing_provider import settings
from redstart.processing_provider.provider import ALGORITHMS

BATCHES = ("modelmanyspecies", "projectmanyspecies")
every = pytest.mark.parametrize("name", ROWS)


def every_input(*suffixes):
    return pytest.mark.parametrize(
        ("name", "key"), [(name, key) for name in ROWS for suffix in suffixes for key in files_of(name, suffix)]
    )


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def inputs(run, stored_settings, tmp_path_factory):
    """The folder of inputs. Downloads come from a server on loopback."""
    folder, site = tmp_path_factory.mktemp("inputs"), tmp_path_factory.mktemp("site")
    make_inputs(run, folder)
    make_site(folder, site)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=site)) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in (settings.GBIF, settings.WORLDCLIM):
            patch.setitem(stored_settings, name, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        # Each failed run collects garbage, which is slow while all the libraries' objects count.
        gc.freeze()
        yield folder
        gc.unfreeze()
        server.shutdown()


@pytest.fixture(autouse=True)
def untouched(inputs, stored_settings, tmp_path_factory):
    """No test may change the inputs, and each starts with no download in the cache."""
    stored_settings[settings.CACHE] = tmp_path_factory.mktemp("cache")
    before = snapshot(inputs)
    yield
    assert snapshot(inputs) == before


@pytest.fixture(scope="module")
def sound(run, inputs, tmp_path_factory):
    """An algorithm's run without a fault."""

    @cache
    def sound(name):
        folder, feedback = tmp_path_factory.mktemp(name), Feedback()
        run(name, feedback, **parameters(name, inputs), **destinations(name, folder))
        assert contents(folder) and all(content is not False for content in contents(folder).values())
        return SimpleNamespace(folder=folder, contents=contents(folder), steps=feedback.steps)

    return sound


@pytest.fixture
def attempt(run, inputs, sound, tmp_path):
    """Runs over earlier outputs, and gives the message. A run that fails must leave them as they were."""

    def attempt(name, feedback=None, within=nullcontext, **changes):
        folder = tmp_path / "out"
        shutil.rmtree(folder, ignore_errors=True)
        for file in copy_of(sound(name).folder, folder).rglob("*.*"):
            if file.name == "index.html":
                file.write_text(re.search("<title>.*</title>", file.read_text(encoding="utf-8"))[0])
            elif file.name not in (".lock", "batch.json", "written.txt"):
                file.write_text("earlier")
        before = snapshot(folder)
        with within():
            message = refusal(
                run, name, feedback, **{**parameters(name, inputs), **destinations(name, folder), **changes}
            )
        if message:
            changed = {path for path, _ in snapshot(folder).items() ^ before.items()}
            # A batch keeps each species that it finished.
            kept = {path for path in changed if name in BATCHES and "/Aus bus/" in path}
            assert changed == kept, message
            assert not kept or next(folder.glob("*/Aus bus/*.json")).read_text() != "earlier"
        else:
            assert (
                contents(folder).keys() >= sound(name).contents.keys() and b"earlier" not in snapshot(folder).values()
            )
        return message

    return attempt


def test_every_algorithm_has_a_row():
    assert sorted(ROWS) == sorted(kind.__name__.lower() for kind in ALGORITHMS)


@every
def test_what_is_made_to_be_sent_names_no_folder(sound, inputs, name):
    for file, content in readable_parts(sound(name).folder):
        if file.endswith((".html", ".redstart", ".recommender", ".tif", "receipt.json")):
            assert inputs.parent.name.encode() not in content and inputs.name.encode() + b"/" not in content, file


@every
def test_cancelling_midway(attempt, sound, name):
    steps = sorted({step for step in sound(name).steps if 0 < step < 100})
    feedback = Feedback(cancel_at=steps[len(steps) // 2] if steps else 0)
    if not steps:
        feedback.cancel()
    assert attempt(name, feedback).startswith("Cancelled")


@every
def test_an_output_that_cannot_be_written_is_refused_before_the_work(attempt, inputs, name):
    for key, path in destinations(name, inputs / "heat.tif").items():
        assert "Cannot write to" in attempt(name, feedback := Feedback(), **{key: path})
        assert not any(feedback.steps)


@contextmanager
def files_up_to(size):
    """Writes past the limit fail as they do on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@every
def test_a_disk_that_fills_up(attempt, sound, name):
    """Near the end of the largest file, and early in the first."""
    files = [path for path in sound(name).folder.rglob("*.*") if path.suffix != ".qml"]
    for size in (max(path.stat().st_size for path in files) * 9 // 10, 600):
        assert "disk space" in attempt(name, within=partial(files_up_to, size))


@pytest.mark.parametrize("suffix", ["csv", "shp", "geojson", "xlsx", "fgb"])
def test_a_disk_that_fills_up_in_any_format(run, inputs, tmp_path, suffix):
    row = parameters("samplerasters", inputs, OUTPUT=tmp_path / f"table.{suffix}")
    run("samplerasters", **row)
    before = snapshot(tmp_path)
    for size in (max(map(len, before.values())) - 30, 600):
        with files_up_to(size):
            assert "disk space" in refusal(run, "samplerasters", **row)
        assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", [name for name in ROWS if files_of(name)])
def test_an_output_that_is_an_input(run, inputs, sound, tmp_path, name):
    """Each input lies where each output would go, or a member of a folder output."""
    outputs = [Path(path).relative_to(tmp_path) for path in destinations(name, tmp_path).values()]
    members = [Path(path) for path in sound(name).contents if "/" in path and path.endswith(".tif")]
    for key, file in files_of(name).items():
        taken = [path for path in [*outputs, *members[:1]] if path.suffix]
        for number, path in enumerate(taken):
            (target := tmp_path / f"{key}{number}" / path).parent.mkdir(parents=True)
            # A link keeps the input's name, which tells what it is, and is harder to see through than a path.
            folder = copy_of(inputs, tmp_path / f"{key}{number}_inputs")
            os.link(folder / file, target)
            before = snapshot(out := tmp_path / f"{key}{number}")
            assert "is also an input" in refusal(run, name, **parameters(name, folder), **destinations(name, out))
            assert snapshot(out) == before


def delete(where):
    def change(path):
        if path.suffix == ".csv":
            path.write_text(path.read_text().splitlines()[0])
        else:
            gdal.OpenEx(str(path), gdal.OF_UPDATE).ExecuteSQL(f'DELETE FROM "{path.stem}" WHERE {where}')

    return change


def fill(value):
    def change(path):
        file = gdal.Open(str(path), gdal.GA_Update)
        for band in range(file.RasterCount):
            file.GetRasterBand(band + 1).Fill(value)

    return change


def cut(path):
    if path.suffix == ".tif":
        # With the directory first, as in most downloads, the file opens and only its cells are missing.
        whole = path.rename(path.with_name("whole.tif"))
        gdal.Translate(str(path), str(whole), creationOptions=["BLOCKYSIZE=4"])
    os.truncate(path, path.stat().st_size * 2 // 3)


@pytest.fixture
def spoiled(attempt, inputs, tmp_path):
    """Runs with the first file of a parameter changed in a copy. Gives the message, the log, and what was written."""

    def spoiled(name, key, change):
        change(copy_of(inputs, tmp_path / "changed") / files_of(name)[key])
        message = attempt(name, feedback := Feedback(), **{key: parameters(name, tmp_path / "changed")[key]})
        if name in ("checkinputs", "checkscenarios") and not message:
            message = " ".join(rows_of(tmp_path / "out/output.gpkg").query("level == 'error'")["message"])
        return SimpleNamespace(message=message, log=feedback.text, folder=tmp_path / "out")

    return spoiled


@every_input(".gpkg", ".csv")
def test_an_empty_layer(spoiled, name, key):
    assert re.search("no (records|rows?|polygon)|is empty", spoiled(name, key, delete("1")).message)


@pytest.mark.parametrize("kept", [0, 1])
@every_input("samples.gpkg")
def test_one_class_only(spoiled, name, key, kept):
    message = spoiled(name, key, delete(f"presence != {kept}")).message
    needs_both = name not in ("mess", "predictpoints", "screencorrelation")
    assert re.search(r"\b0 (presences|background)", message) if needs_both else not message


@pytest.mark.parametrize("name", [name for name in ROWS if "SPECIES_FIELD" in ROWS[name]])
def test_one_species_only(spoiled, name):
    assert not spoiled(name, "OCCURRENCES", delete("species != 'Aus bus'")).message


@every_input(".tif")
def test_a_raster_without_data(spoiled, name, key):
    outcome = spoiled(name, key, fill(-9999))
    # Two account for every record, and the check only samples the cells, so they write their tables and warn.
    said = outcome.log if name in ("cleanoccurrences", "samplerasters", "checkscenarios") else outcome.message
    assert re.search("(?i)without data|missing at 40|lacks data|no data|all on nodata|(no|hardly any) cell", said)


@every_input(".tif", ".gpkg", ".redstart", ".recommender")
def test_a_truncated_file(spoiled, sound, name, key):
    outcome = spoiled(name, key, cut)
    if not outcome.message:
        assert contents(outcome.folder) == sound(name).contents, "only cells that are not needed may be missing"
    else:
        assert files_of(name)[key].stem in outcome.message


@every
def test_paths_with_spaces_and_other_scripts(run, inputs, sound, tmp_path, name):
    odd = tmp_path / "Ñandú's 鳥 & птицы, 100% #1 (طير)"
    run(name, **parameters(name, copy_of(inputs, odd / "in put")), **destinations(name, odd / "вы ход"))
    assert contents(odd / "вы ход") == sound(name).contents


def at_once(*rows):
    """Run each name and its parameters as a background task, as dialogs do. Gives the errors."""
    runs = []
    for name, row in rows:
        algorithm = QgsApplication.processingRegistry().algorithmById(f"redstart:{name}")
        one = SimpleNamespace(context=QgsProcessingContext(), feedback=Feedback(), errors=[], ended=[])
        one.feedback.reportError = lambda text, *_, one=one: one.errors.append(text)
        one.task = QgsProcessingAlgRunnerTask(algorithm, row, one.context, one.feedback)
        one.task.executed.connect(lambda succeeded, _, one=one: one.ended.append(succeeded))
        runs.append(one)
    for one in runs:
        QgsApplication.taskManager().addTask(one.task)
    until(lambda: all(one.ended for one in runs))
    assert [one.ended for one in runs] == [[not one.errors] for one in runs]
    return [error for one in runs for error in one.errors]


@every
def test_two_runs_at_once_into_the_same_outputs(inputs, sound, tmp_path, name):
    row = {**parameters(name, inputs), **destinations(name, tmp_path)}
    errors = at_once((name, row), (name, row))
    assert not errors or (name in BATCHES and ["Another run is writing" in e for e in errors] == [True])
    assert contents(tmp_path) == sound(name).contents


def test_every_algorithm_at_once(inputs, sound, tmp_path):
    rows = [(name, {**parameters(name, inputs), **destinations(name, tmp_path / name)}) for name in ROWS]
    assert not at_once(*rows)
    assert [name for name in ROWS if contents(tmp_path / name) != sound(name).contents] == []


@every
def test_rows_layers_tiles_and_threads_change_nothing(run, inputs, sound, tmp_path, monkeypatch, name):
    random, folder = np.random.default_rng(list(ROWS).index(name)), copy_of(inputs, tmp_path / "in")
    for key, file in files_of(name, ".gpkg").items():
        # Sites are numbered by their order.
        if key != "SITES":
            order = f'SELECT * FROM "{file.stem}" ORDER BY fid * {random.integers(100, 900)} % 997'
            (folder / file).unlink()
            options = ["-f", "GPKG", "-unsetFid", "-nln", file.stem, "-sql", order]
            gdal.VectorTranslate(str(folder / file), str(inputs / file), options=options)
    row = parameters(name, folder)
    row.update({key: row[key][::-1] for key in ("PREDICTORS", "SCENARIOS") if key in row})
    shape, threads = tuple(random.integers(7, 20, 2).tolist()), int(random.choice([1, 3, 5]))
    monkeypatch.setattr(RasterStack, "tile_shape", lambda *_: shape)
    monkeypatch.setattr("redstart.processing_provider.job.workers", lambda _: workers(threads))
    run(name, **row, **destinations(name, tmp_path / "out"))
    assert in_any_order(contents(tmp_path / "out")) == in_any_order(sound(name).contents)
