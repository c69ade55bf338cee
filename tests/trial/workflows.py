"""Runs each shipped modeller model and checks its results. Both pytest and the trial call these.

Each takes the example's records, five of its layers with the three drivers among them, and a folder.
"""

import csv
from pathlib import Path

import numpy as np
import processing
from osgeo import gdal

DRIVERS = {"summer_temperature", "annual_rain", "landcover"}


def run(name, records, layers, folder, files, **parameters):
    paths = {key: str(Path(folder) / file) for key, file in files.items()}
    given = {"OCCURRENCES": records, "PREDICTORS": layers, **paths, **parameters}
    return processing.run(f"redstartworkflows:{name}", given)


def step(name, **parameters):
    return processing.run(f"redstart:{name}", parameters)


def samples(records, layers, **settings):
    points = step("pseudoabsences", OCCURRENCES=records, PREDICTORS=layers, **settings)["OUTPUT"]
    return step("samplerasters", INPUT=points, PREDICTORS=layers)["OUTPUT"]


def saved(path):
    from redstart.algorithms.learners.modelfile import load_model

    return load_model(path)


def copy_of(path, folder, change):
    Path(folder).mkdir(exist_ok=True)
    target = str(Path(folder) / Path(path).name)
    dataset = gdal.Translate(target, path)
    band = dataset.GetRasterBand(1)
    values = band.ReadAsArray()
    band.WriteArray(np.where(values == band.GetNoDataValue(), values, change(values)))
    return target


_MAPPED = {"train:Model": "model.redstart", "map:Suitability": "map.tif"}
_COMPARED = {"compare:Report": "report.html", "compare:Variants": "variants.csv", **_MAPPED}
_GRID = {"FILTERS": ["anova", "mutual_information"], "SHARES": "60", "LEARNERS": ["glm", "tree"]}


def filter_study(records, layers, folder):
    """The score is the comparison's corrected one, and the map is the winner's."""
    result = run("Filter study", records, layers, folder, _COMPARED, **_GRID)
    alone = step("comparefilters", SAMPLES=samples(records, layers, METHOD="nearby"), **_GRID)
    model = saved(result["train:Model"])
    assert result["compare:AUC"] == alone["AUC"] > 0.6
    assert set(model.names) == set(alone["SELECTED"].split(";")) and model.learner.method_name == alone["LEARNER"]
    assert gdal.Open(result["map:Suitability"]).ReadAsArray().max() > 0.5


def filter_study_of_noise(records, layers, folder):
    """Without a winner there is a report, and no map to mislead."""
    rng = np.random.default_rng(0)
    noise = [
        copy_of(path, Path(folder) / "noise", lambda values: rng.normal(size=values.shape))
        for path in layers
        if "landcover" not in Path(path).name
    ]
    assert run("Filter study", records, noise, folder, _COMPARED, **_GRID)["compare:AUC"] < 0.6
    assert (Path(folder) / "report.html").exists() and not (Path(folder) / "map.tif").exists()


def synthetic_strategy(records, layers, folder):
    """The expert's choice of the correlated pair stays, and the score is the nested one."""
    files = {"eliminate:Report": "report.html", "eliminate:Steps": "steps.csv", **_MAPPED}
    result = run("Synthetic strategy", records, layers, folder, files, EXPERT="mean_temperature", COUNT=1500)
    alone = step("eliminatepredictors", SAMPLES=samples(records, layers, COUNT=1500), EXPERT="mean_temperature")
    names = saved(result["train:Model"]).names
    assert result["eliminate:AUC"] == alone["AUC"] > 0.7
    assert "mean_temperature" in names and "summer_temperature" not in names
    assert gdal.Open(result["map:Suitability"]).ReadAsArray().max() > 0.5


def future_projection(records, layers, folder):
    """A future like the present changes nothing, and a drier one shrinks the range of a species that needs rain."""
    paths = {Path(path).stem: path for path in layers}
    futures = [
        copy_of(paths[name], Path(folder) / scenario, lambda values, share=share: values * share)
        for scenario, rain in (("same", 1), ("drier", 0.8))
        for name, share in (("annual_rain", rain), ("summer_temperature", 1))
    ]
    files = {"fit:Model report": "model.html", "fit:Suitability": "map.tif", "fit:Model": "model.redstart"}
    files.update({"project:Projection report": "future.html", "project:Changes": "changes.csv", "project:Maps": "maps"})
    result = run("Future projection", records, layers, folder, files, SCENARIOS=futures, LEARNER="maxent", COUNT=1500)
    assert result["fit:AUC"] > 0.8 and set(saved(result["fit:Model"]).names) == DRIVERS
    with open(result["project:Changes"], encoding="utf-8") as file:
        rows = {row["scenario"]: row for row in csv.DictReader(file)}
    assert float(rows["same"]["lost_km2"]) == float(rows["same"]["gained_km2"]) == 0
    assert float(rows["drier"]["lost_km2"]) > 10 * float(rows["drier"]["gained_km2"])


CHECKS = [filter_study, filter_study_of_noise, synthetic_strategy, future_projection]
