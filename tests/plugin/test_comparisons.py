import sys

import numpy as np
import pandas as pd
import pytest
from support import Feedback, rows_of, run_chain, text_of, virtual_table

from redstart.algorithms.learners.modelfile import load_model

QUICK = {"LEARNERS": ["glm", "tree"], "SHARES": "20; 60"}


def saved(path, table, **columns):
    table.frame.assign(x=table.x, y=table.y, **columns).to_csv(path, index=False)
    return path


def test_the_default_grid_is_the_papers(run, tmp_path):
    feedback = Feedback()
    result = run("comparefilters", feedback, SAMPLES=saved(tmp_path / "a.csv", virtual_table(0, 100, 100)), FOLDS=3)
    found = rows_of(result["OUTPUT"]).set_index("variant")
    subsets = ["ORG", *(f"{letter}{share}" for letter in "RCMFA" for share in (5, 10, 20, 40, 50))]
    assert set(found.index) == {learner + subset for learner in ("RF", "LGBM", "DT", "SVM") for subset in subsets}
    assert found.loc["RFC40", "accuracy"] == found.loc["RFF40", "accuracy"] == found.loc["RFA40", "accuracy"]
    assert found.index[0] == result["WINNER"] and found["cluster"].is_monotonic_increasing
    assert int(feedback.text.split("come to ")[1].split()[0]) < 104 * 3 / 2
    text = text_of(result["REPORT"])
    for part in ("Which threshold?", "Which learner?", "Which combination", "Equivalent filters", "its accuracy"):
        assert part in text


def test_a_variant_scores_as_evaluatemodel_does_with_ranking_inside_folds(run, table):
    found = rows_of(run("comparefilters", SAMPLES=table, **QUICK, FILTERS="mutual_information")["OUTPUT"])
    alone = run("evaluatemodel", SAMPLES=table, LEARNER="tree", SELECTION="mutual_information", MAX_PREDICTORS=3)
    assert found.set_index("variant").loc["DTM60", ["auc", "boyce"]].tolist() == pytest.approx(
        [alone["AUC"], alone["BOYCE"]]
    )


def test_the_winner_feeds_trainmodel(run, table, tmp_path):
    settings = {"SAMPLES": table, "LEARNERS": ["maxent", "tree"], "FILTERS": ["mrmr", "relieff"], "SHARES": "60"}
    links = {"FIELDS": ("comparefilters", "SELECTED"), "LEARNER": ("comparefilters", "LEARNER")}
    run_chain(
        {"comparefilters": settings, "trainmodel": {"SAMPLES": table, **links}},
        {"trainmodel": ("MODEL", tmp_path / "m.redstart")},
    )
    result, model = run("comparefilters", **settings), load_model(tmp_path / "m.redstart")
    assert model.learner.method_name == result["LEARNER"] == "maxent" and set(model.names) == set(
        result["SELECTED"].split(";")
    )
    assert "Accuracy" not in text_of(result["REPORT"])


def test_repeated_cells_fool_only_the_published_protocol(run, tmp_path):
    random = np.random.default_rng(0)
    cells = pd.DataFrame(random.normal(size=(160, 10))).add_prefix("n")
    cells = cells.assign(presence=np.arange(160) % 2, x=random.uniform(0, 9, 160), y=random.uniform(0, 9, 160))
    cells.iloc[random.choice(160, 900)].to_csv(tmp_path / "noise.csv", index=False)
    honest, published = (
        run("comparefilters", SAMPLES=tmp_path / "noise.csv", **QUICK, PROTOCOL=word)
        for word in ("spatial", "published")
    )
    assert honest["WINNER"] == honest["SELECTED"] == "" and "none is recommended" in text_of(honest["REPORT"])
    assert honest["AUC"] < rows_of(honest["OUTPUT"])["auc"].max()
    assert published["AUC"] > 0.9 and "scores are too high" in text_of(published["REPORT"])


def test_a_failed_variant_is_recorded_and_the_rest_go_on(run, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    monkeypatch.setitem(sys.modules, "skrebate", None)
    result = run("comparefilters", SAMPLES=table, LEARNERS="glm;lightgbm", FILTERS="anova,multisurf", SHARES="60")
    found = rows_of(result["OUTPUT"]).set_index("variant")
    assert set(found.query("status == 'ok'").index) == {"GLMORG", "GLMA60"} and len(found) == 6
    assert "lightgbm" in found.loc["LGBMORG", "error"] and "skrebate" in found.loc["GLMSURF60", "error"]


def test_several_species_share_one_report(run, tmp_path):
    table = virtual_table(0, 203, 400)
    names = np.array(["<i>A</i> b"] * 100 + ["C d"] * 100 + ["rare"] * 3 + [""] * 400)
    result = run(
        "comparefilters", SAMPLES=saved(tmp_path / "a.csv", table, species=names), SPECIES_FIELD="species", **QUICK
    )
    assert rows_of(result["OUTPUT"])["species"].value_counts().to_dict() == {"<i>A</i> b": 22, "C d": 22}
    text = text_of(result["REPORT"])
    assert "<i>A</i> b: The" in text and "rare is left out" in text and "100 presences and 400 background" in text


def test_the_study_runs_from_records_and_rasters(run, small):
    result = run("filterstudy", **small, **QUICK, PROTOCOL="published", SPECIES_FIELD="species")
    assert "400 presences and 400 background" in text_of(result["REPORT"]) and result["WINNER"]


def test_ranking_by_consensus(run, table):
    result = run("rankpredictors", SAMPLES=table)
    found = rows_of(result["OUTPUT"])
    assert result["SELECTED"].split(";") == list(found["predictor"][:3])
    assert set(found["predictor"][3:]) == {"soil_ph", "mean_temperature"}
    assert {"relieff", "shap_rank"} <= set(found) and "Borda count" in text_of(result["REPORT"])
    assert run("rankpredictors", SAMPLES=table, METHODS="anova", SHARE=30)["SELECTED"].count(";") == 1


def test_scoring_a_ranking_on_its_own_rows_is_caught(run, tmp_path):
    table = virtual_table(presences=40, zeros=200)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(table), 40))).add_prefix("n")
    noise.assign(presence=table.frame["presence"], x=table.x, y=table.y).to_csv(tmp_path / "noise.csv", index=False)
    common = {"SAMPLES": tmp_path / "noise.csv", "LEARNER": "glm"}
    fields = run("rankpredictors", **common, METHODS="fisher", MAX_PREDICTORS=6)["SELECTED"]
    guarded, naive = (run("evaluatemodel", **common, FIELDS=fields, SELECTION=word)["AUC"] for word in ("auto", "none"))
    assert guarded < naive - 0.08
