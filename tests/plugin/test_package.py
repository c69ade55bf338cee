"""What ships: the ZIP and the wheel."""

import configparser
import json
import os
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest
from support import ROOT

from redstart.algorithms import __version__
from redstart.devtools.environment import Environment
from redstart.devtools.package import build_wheel, build_zip, copy_sources, version

MAIN_JOB = """
import json, sys
sys.modules.update(dict.fromkeys(["qgis", "PyQt5", "PyQt6", "processing", "lightgbm", "skrebate", "distributed"]))
from redstart import api

records, rasters = api.example_data("example")
rasters = [path for path in rasters if path.stem in ("summer_temperature", "annual_rain", "landcover", "soil_ph")]
result = api.model_species(records, rasters, "out", background=api.BackgroundSettings(points=1500))
print(json.dumps([api.__file__, result.auc, sorted(result.selected)]))
"""


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(source, target):
    """Offline where this Python's setuptools can build the project."""
    offline = ["--no-index", "--no-build-isolation"] if Environment(Path(sys.prefix)).is_conda else []
    python("-m", "pip", "install", "--no-deps", "--no-compile", *offline, "--target", target, source)
    return target


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return build_zip(tmp_path_factory.mktemp("zip"))


@pytest.fixture(scope="module")
def unpacked(archive):
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(archive.parent / "unpacked")
    return archive.parent / "unpacked"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder in which the wheel is installed."""
    folder = tmp_path_factory.mktemp("wheel")
    return install(build_wheel(Environment(Path(sys.prefix)), folder), folder / "site")


def test_the_zip_meets_the_repositorys_rules(archive, unpacked):
    assert archive.stat().st_size < 25e6 and [path.name for path in unpacked.iterdir()] == ["redstart"]
    files = list(contents(unpacked / "redstart"))
    assert {Path("LICENSE"), Path("algorithms/reports/templates/base.html")} <= set(files)
    assert not [file for file in files if file.suffix in (".pyc", ".so", ".dll") or file.parts[0] == "tests"]
    metadata = configparser.ConfigParser()
    metadata.read(unpacked / "redstart" / "metadata.txt", encoding="utf-8")
    required = "name description about version qgisMinimumVersion author email homepage tracker repository"
    assert all(metadata["general"][key] for key in required.split())
    assert (unpacked / "redstart" / metadata["general"]["icon"]).is_file()


def test_the_zip_leaves_out_no_source_but_the_developers(unpacked):
    sources = {path.name for path in ROOT.glob("*.py")} | {path.parent.name for path in ROOT.glob("*/__init__.py")}
    assert sources - {path.name for path in (unpacked / "redstart").iterdir()} == {"dev.py", "devtools"}


def test_bandit_finds_nothing(unpacked):
    report = json.loads(python("-m", "bandit", "--quiet", "--exit-zero", "-f", "json", "-r", unpacked))
    assert report["metrics"]["_totals"]["loc"] > 5000 and not report["errors"]
    found = [f"{entry['filename']}:{entry['line_number']} {entry['issue_text']}" for entry in report["results"]]
    assert not found


def test_detect_secrets_finds_nothing(unpacked, tmp_path):
    def scan(folder):
        return json.loads(python("-m", "detect_secrets", "scan", "--all-files", "--no-verify", cwd=folder))["results"]

    (tmp_path / "planted.py").write_text('password = "only-a-test"\n')
    assert scan(tmp_path) and not scan(unpacked)


def test_the_versions_are_equal(site):
    assert PathDistribution(next(site.glob("redstart-*.dist-info"))).version == version() == __version__


def test_the_wheel_holds_all_the_science_and_nothing_of_qgis(site, unpacked):
    assert {path.name for path in (site / "redstart").iterdir()} == {"__init__.py", "api", "algorithms"}
    for package in ("algorithms", "api"):
        assert contents(site / "redstart" / package) == contents(unpacked / "redstart" / package)


def test_a_git_url_installs_the_same_as_the_wheel(site, tmp_path):
    source = tmp_path / "any-name"
    copy_sources(source)
    (source / "dev.py").write_text("")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    outside = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for step in (["init"], ["add", "."], ["commit", "-m", "Sources"]):
        subprocess.run([*git, *step], cwd=source, env=outside, check=True, capture_output=True)
    installed = install(f"git+{source.as_uri()}", tmp_path / "site")
    assert contents(installed / "redstart") == contents(site / "redstart")


def test_the_wheel_runs_the_main_job_without_qgis(site, tmp_path):
    printed = python("-B", "-c", MAIN_JOB, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)})
    module, auc, selected = json.loads(printed)
    assert site in Path(module).parents
    assert auc > 0.8 and selected == ["annual_rain", "landcover", "summer_temperature"]
    assert {path.name for path in (tmp_path / "out").iterdir()} >= {"suitability.tif", "report.html", "model.redstart"}
