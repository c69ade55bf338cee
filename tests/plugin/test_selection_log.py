"""“Evaluate a model” repeats the very selection that chose its fields."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from outcomes import refusal
from support import ROOT, Feedback, rows_of

from redstart.algorithms.learners import make_learner
from redstart.algorithms.selection import SELECTORS, make_selector
from redstart.algorithms.workflows.selection_log import SelectionLog
from redstart.algorithms.workflows.selector_settings import from_settings, to_settings
from redstart.processing_provider import readers

REPEATED = "repeated in each fold instead"


@pytest.fixture(autouse=True)
def log(plugin, tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "selection_log", lambda: SelectionLog(tmp_path / "log"))
    return tmp_path / "log"


def noise(path, seed=0, signal=0.0):
    random, y = np.random.default_rng(seed), np.repeat([1, 0], [60, 180])
    frame = pd.DataFrame(random.normal(size=(240, 10))).add_prefix("v").assign(presence=y, fold=np.arange(240) % 3)
    frame["v0"] += signal * y
    frame["v1"] += frame["v2"]
    frame.assign(x=random.uniform(0, 9, 240), y=random.uniform(0, 9, 240)).to_csv(path, index=False)
    return path


def evaluate(run, path, fields, **more):
    result = run("evaluatemodel", feedback := Feedback(), SAMPLES=path, FIELDS=fields, **{"LEARNER": "glm", **more})
    return {
        **result,
        "log": feedback.text,
        "chosen": [set(s.split(";")) for s in rows_of(result["OUTPUT"])["selected"]],
    }


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("selectpredictors", {"MAX_PREDICTORS": 3, "STOPPING": False, "KEEP": "v7", "RESAMPLES": 0, "LEARNER": "glm"}),
        ("rankpredictors", {"METHODS": "fisher,relieff", "CONSENSUS": "reciprocal", "SHARE": 30, "SEED": 5}),
        ("eliminatepredictors", {"METHOD": "varsel", "MAX_PREDICTORS": 4, "FEATURES": "l", "PERMUTATIONS": 1}),
        ("eliminatepredictors", {"METHOD": "synthetic", "EXPERT": "v1=2;v2=1", "FEATURES": "l", "MAX_PREDICTORS": 4}),
        ("comparefilters", {"FILTERS": "anova", "SHARES": "10;30", "LEARNERS": "glm"}),
        ("compareprocedures", {"PROCEDURES": "contribution,correlation", "SIZE": 2, "FEATURES": "l"}),
    ],
)
def test_each_fold_gets_what_the_step_chooses_on_its_training_rows(run, tmp_path, name, settings):
    path = noise(tmp_path / "all.csv", signal=1.8)
    result = evaluate(run, path, run(name, SAMPLES=path, **settings)["SELECTED"])
    assert REPEATED in result["log"]
    pd.read_csv(path, dtype=str).query("fold != '1'").to_csv(tmp_path / "part.csv", index=False)
    assert result["chosen"][1] == set(run(name, SAMPLES=tmp_path / "part.csv", **settings)["SELECTED"].split(";"))


def test_a_chain_of_steps_is_repeated_whole(run, tmp_path):
    path = noise(tmp_path / "all.csv")
    fields = run("rankpredictors", SAMPLES=path, METHODS="anova", MAX_PREDICTORS=8)["SELECTED"]
    fields = run("screencorrelation", SAMPLES=path, FIELDS=fields, THRESHOLD=0.08, CORRELATION_SAMPLE=path)["SELECTED"]
    result = evaluate(run, path, fields, SELECTION="fisher", MAX_PREDICTORS=2)
    assert "by “anova” and then “spearman”" in result["log"] and set(map(len, result["chosen"])) == {2}


def test_a_screen_that_ignores_the_species_needs_no_repeat(run, tmp_path):
    path = noise(tmp_path / "all.csv")
    fields = run("screencorrelation", SAMPLES=path, THRESHOLD=0.5)["SELECTED"]
    result = evaluate(run, path, fields)
    assert result["chosen"] == [set(fields.split(";"))] * 3 and "selection" not in result["log"]


def test_the_rows_are_known_in_another_form_but_other_rows_are_not(run, tmp_path, log):
    path = noise(tmp_path / "all.csv")
    before = path.read_bytes()
    fields = run("rankpredictors", SAMPLES=path, METHODS="anova", MAX_PREDICTORS=2)["SELECTED"].split(";")
    frame = pd.read_csv(path)
    frame.iloc[:0:-1, ::-1].to_csv(tmp_path / "edited.csv", index=False)
    assert REPEATED in evaluate(run, tmp_path / "edited.csv", fields[::-1])["log"]
    assert "no selection on these rows is on record" in evaluate(run, noise(tmp_path / "other.csv", 1), fields)["log"]
    frame[[*fields, "presence"]].to_csv(tmp_path / "narrow.csv", index=False)
    assert "Use the table that they were chosen from" in refusal(run, "evaluatemodel", SAMPLES=tmp_path / "narrow.csv")
    (entry,) = log.iterdir()
    assert path.read_bytes() == before and len(json.loads(entry.read_text())["rows"]) <= 5
    entry.write_text(entry.read_text()[:50])
    assert "no selection on these rows is on record" in evaluate(run, path, fields)["log"]


def test_the_main_jobs_samples_and_selection_are_known(run, small):
    result = run("modelspecies", **small, LEARNER="glm", RESAMPLES=0, MAX_PREDICTORS=2, OUTPUT="memory:")
    again = evaluate(run, result["OUTPUT"], result["SELECTED"])
    assert REPEATED in again["log"] and again["AUC"] == pytest.approx(result["AUC"])


def test_the_record_outlives_the_process(tmp_path):
    path = str(noise(tmp_path / "all.csv"))
    (script := tmp_path / "step.py").write_text(
        "import json\nfeedback = QgsProcessingFeedback()\n"
        "print(processing.run(sys.argv[1], json.loads(sys.argv[2]), feedback=feedback).get('SELECTED') "
        "or feedback.textLog())"
    )

    def step(name, **given):
        command = [sys.executable, ROOT / "devtools" / "console.py", script, name, json.dumps(given)]
        profile = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path), "PYTHONIOENCODING": "utf-8"}
        return subprocess.run(command, env=profile, capture_output=True, encoding="utf-8", check=True).stdout.strip()

    fields = step("redstart:rankpredictors", SAMPLES=path, METHODS="anova")
    assert REPEATED in step("redstart:evaluatemodel", SAMPLES=path, FIELDS=fields, LEARNER="glm")


@pytest.mark.parametrize("word", SELECTORS)
def test_every_selector_survives_json(word):
    settings = to_settings(
        make_selector(word, learner=make_learner("ensemble", trees=7), priorities={"class": 2.0}, ignore_unknown=True)
    )
    assert to_settings(from_settings(json.loads(json.dumps(settings)))) == settings
