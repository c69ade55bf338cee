"""Users' names stay text in spreadsheets, figures and file names."""

import csv
import os
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from every_algorithm import make_inputs, parameters
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from qgis.core import QgsRasterLayer
from support import ROOT, rows_of

from redstart.algorithms.formulas import escaped, unescaped

NAMES = ["=cmd|' /C calc'!A0", "-2+3", "@heat"]
NOTES = ["=1+1", "+A1", "-5.5", "'tis", "of:=1+1"] * 8


@pytest.fixture(scope="module")
def inputs(run, tmp_path_factory):
    make_inputs(run, folder := tmp_path_factory.mktemp("inputs"))
    pd.read_csv(folder / "records.csv").assign(**{"=note": NOTES}).to_csv(folder / "noted.csv", index=False)
    run("importoccurrences", INPUT=folder / "noted.csv", OUTPUT=folder / "noted.gpkg")
    return folder


def layers(inputs, names):
    return [QgsRasterLayer(str(inputs / f"{file}.tif"), name) for file, name in zip(("heat", "rain", "noise"), names)]


@given(st.text("=+-@\t\r 1.e'a", max_size=5).filter(lambda text: not text.startswith("'")))
def test_escaping_is_undone_and_never_doubled(text):
    assert unescaped(escaped(text)) == text and escaped(escaped(text)) == escaped(text)


def test_a_table_of_samples_is_safe_as_csv_and_gives_the_same_results(run, inputs, tmp_path):
    points = run("pseudoabsences", **parameters("pseudoabsences", inputs))["OUTPUT"]
    results = []
    for suffix in ("gpkg", "csv"):
        samples = tmp_path / f"samples.{suffix}"
        run("samplerasters", INPUT=points, PREDICTORS=layers(inputs, NAMES), OUTPUT=samples)
        ranked = run("rankpredictors", SAMPLES=samples, METHODS=["anova"], OUTPUT=tmp_path / f"ranks_{suffix}.csv")
        model = run("trainmodel", SAMPLES=samples, LEARNER="glm", FIELDS=[NAMES[0], "'@heat"])
        assert run("predictraster", MODEL=model["MODEL"], PREDICTORS=layers(inputs, NAMES))
        results.append((ranked["SELECTED"], pd.read_csv(ranked["OUTPUT"])))
    assert results[0][0] == results[1][0] and set(results[0][0].split(";")) <= set(NAMES)
    pd.testing.assert_frame_equal(results[0][1], results[1][1])
    assert set(results[0][1]["predictor"]) == {f"'{name}" for name in NAMES}
    table = pd.read_csv(tmp_path / "samples.csv")
    assert {f"'{name}" for name in NAMES} <= set(table) and table["'@heat"].min() < 0


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "ods"])
@pytest.mark.parametrize(
    ("name", "key", "file"),
    [("importoccurrences", "INPUT", "noted.csv"), ("cleanoccurrences", "OCCURRENCES", "noted.gpkg")],
)
def test_records_are_written_without_formulas_and_read_back_as_they_were(
    run, inputs, tmp_path, name, key, file, suffix
):
    path = run(name, **{key: inputs / file}, OUTPUT=tmp_path / f"out.{suffix}")["OUTPUT"]
    if suffix == "csv":
        written = [row["'=note"] for row in csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines())]
        assert written[:4] == ["'=1+1", "'+A1", "-5.5", "'tis"]
    else:
        with zipfile.ZipFile(path) as book:
            assert not any(mark in book.read(part) for part in book.namelist() for mark in (b"<f>", b"table:formula"))
    assert list(rows_of(run("importoccurrences", INPUT=path)["OUTPUT"])["=note"]) == NOTES
    if suffix == "csv":
        assert list(rows_of(run("cleanoccurrences", OCCURRENCES=path)["OUTPUT"])["=note"]) == NOTES


def test_figures_take_chinese_letters_from_an_installed_font(run, inputs, tmp_path):
    paths = [path for path in font_manager.findSystemFonts() if "CJK" in path or "wqy" in path]
    if not any(FT2Font(path).get_char_index(ord("降")) for path in paths):
        pytest.skip("no Chinese font is installed")
    given = {**parameters("modelspecies", inputs), "PREDICTORS": layers(inputs, ["温度", "降水", "소음"])}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run("modelspecies", **given, FIGURES=tmp_path)
    assert [str(warning.message) for warning in caught if "Glyph" in str(warning.message)] == []
    assert "降水" in (tmp_path / "importance.svg").read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")
def test_a_batch_in_a_locale_that_is_not_unicode(run, inputs, tmp_path):
    table = pd.read_csv(inputs / "community.csv")
    names = dict(zip(table["species"].unique(), ("Mésange", "大山雀", "Mesange")))
    table.assign(species=table["species"].map(names)).to_csv(tmp_path / "birds.csv", index=False)
    birds = run("importoccurrences", INPUT=tmp_path / "birds.csv", OUTPUT=tmp_path / "birds.gpkg")["OUTPUT"]
    given = parameters("modelmanyspecies", inputs, OCCURRENCES=birds, SPECIES="", SUMMARY=str(tmp_path / "summary.csv"))
    (tmp_path / "script.py").write_text(
        f"run = lambda folder: processing.run('redstart:modelmanyspecies', dict({given!a}, OUTPUT=folder))\n"
        f"run({str(tmp_path / 'out')!a})\n"
        f"run({str(tmp_path / 'résultats')!a})\n",
        encoding="ascii",
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, ROOT / "devtools" / "console.py", tmp_path / "script.py"]
    done = subprocess.run(command, env={**os.environ, **locale}, capture_output=True, check=False)
    assert b"start QGIS in a UTF-8 locale" in done.stderr
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert sorted(summary["species"]) == sorted(names.values()) and set(summary["status"]) == {"modelled"}
    assert sorted(Path(path).stem for path in summary["map"]) == ["Mesange", "Mesange_2", "u5927u5c71u96c0"]
