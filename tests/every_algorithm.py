"""A row for every algorithm: tiny inputs and cheap settings. A `Path` names a file of `make_inputs`."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from support import raster

LAYERS = [Path("heat.tif"), Path("rain.tif"), Path("noise.tif")]
LATER_LAYERS = [Path(f"{layer.stem}_2070.tif") for layer in LAYERS]
MODEL, MAP, LATER_MAP = Path("model.redstart"), Path("now.tif"), Path("later.tif")
RECORDS = {"OCCURRENCES": Path("records.gpkg"), "PREDICTORS": LAYERS, "COUNT": 150}
COMMUNITY = {"OCCURRENCES": Path("community.gpkg"), "SPECIES_FIELD": "species", "PREDICTORS": LAYERS}
SAMPLES = {"SAMPLES": Path("samples.gpkg")}
FITTED = {"MODEL": MODEL, "PREDICTORS": LAYERS}
QUICK = {"LEARNER": "glm", "FOLDS": 2}
FILTERS = {"FILTERS": ["anova"], "SHARES": "50", "LEARNERS": ["tree"], "FOLDS": 2}

ROWS = {
    "alignrasters": {"PREDICTORS": LAYERS, "MASK": Path("range.gpkg")},
    "applyrecommender": {"MODEL": Path("birds.recommender"), "PREDICTORS": LAYERS, "SITES": Path("sites.gpkg")},
    "assessrange": {
        "OCCURRENCES": Path("records.gpkg"),
        "PRESENT": MAP,
        "FUTURES": [LATER_MAP],
        "AREAS": Path("range.gpkg"),
        "THRESHOLD": 0.5,
    },
    "assignfolds": SAMPLES,
    "binarymap": {"SUITABILITY": MAP, "MODEL": MODEL},
    "checkinputs": RECORDS,
    "checkscenarios": {**FITTED, "SCENARIOS": [Path(f"{layer.stem}_2070.tif") for layer in LAYERS]},
    "cleanoccurrences": {"OCCURRENCES": Path("records.gpkg"), "PREDICTORS": LAYERS},
    "climatepredictors": {
        **{name: [Path(f"{name.lower()}.tif")] for name in ("TMIN", "TMAX", "PRECIPITATION")},
        "GROUPS": ["indices"],
    },
    "comparefilters": {**SAMPLES, **FILTERS},
    "comparemaps": {"MAPS": [MAP, LATER_MAP]},
    "compareprocedures": {**SAMPLES, **QUICK, "PROCEDURES": ["contribution"], "SIZE": 2, "PREDICTORS": LAYERS},
    "comparerecommenders": {**COMMUNITY, "LEARNERS": ["frequency", "nearest"], "FOLDS": 2},
    "downloadgbif": {"SPECIES": "Aus bus"},
    "downloadworldclim": {"VARIABLE": "elev"},
    "eliminatepredictors": {**SAMPLES, **QUICK, "PERMUTATIONS": 1},
    "evaluatemodel": {**SAMPLES, **QUICK},
    "exampledata": {"COUNT": 20},
    "explainmodel": {**FITTED, **SAMPLES, "FOLDS": 2, "SHAP_ROWS": 20},
    "explainpoint": {**FITTED, "POINT": "1.5,1.5 [EPSG:4326]"},
    "filterstudy": {"OCCURRENCES": Path("records.gpkg"), "PREDICTORS": LAYERS, **FILTERS},
    "importoccurrences": {"INPUT": Path("records.csv")},
    "jackknifepredictors": {**SAMPLES, **QUICK},
    "maptrust": FITTED,
    "mess": {**SAMPLES, "PREDICTORS": LAYERS},
    "modelmanyspecies": {**COMMUNITY, **QUICK, "COUNT": 150, "SELECTION": "none", "SPECIES": "Aus bus"},
    "modelspecies": {**RECORDS, **QUICK, "RESAMPLES": 0, "SELECTION": "none"},
    "neighbourhoodpredictors": {"PREDICTORS": LAYERS, "SUMMARIES": ["mean"]},
    "predictpoints": {"MODEL": MODEL, **SAMPLES},
    "predictraster": FITTED,
    "projectmanyspecies": {"BATCH": Path("batch"), "PREDICTORS": LAYERS, "SCENARIOS": LATER_LAYERS},
    "projectmodel": {**FITTED, "SCENARIOS": LATER_LAYERS},
    "pseudoabsences": RECORDS,
    "rangechange": {"PRESENT": MAP, "FUTURES": [LATER_MAP], "THRESHOLD": 0.5},
    "rangepoints": {"RANGE": Path("range.gpkg"), "COUNT": 30},
    "rankpredictors": {**SAMPLES, "METHODS": ["relieff", "anova"]},
    "recommendspecies": {**COMMUNITY, "SITES": Path("sites.gpkg"), "LEARNER": "nearest"},
    "reducedimensions": {"PREDICTORS": LAYERS, "COMPONENTS": 2},
    "samplerasters": {"INPUT": Path("records.gpkg"), "PREDICTORS": LAYERS},
    "scorerecords": {**RECORDS, "OCCURRENCES": Path("community.gpkg"), "SPECIES": "Cus dus", "MODEL": MODEL},
    "screencorrelation": SAMPLES,
    "selectpredictors": {**SAMPLES, **QUICK, "RESAMPLES": 0},
    "surveysites": {**FITTED, "OCCURRENCES": Path("records.gpkg"), "AIM": "model", "COUNT": 5},
    "terrainpredictors": {"DEM": Path("rain.tif"), "INDICES": ["slope", "compound_topographic_index", "sky_view"]},
    "trainmodel": {**SAMPLES, "TREES": 3},
    "tunemaxent": {**SAMPLES, "FEATURE_SETS": "l; lq", "MULTIPLIERS": "1", "FOLDS": 2},
}


def parameters(name, folder, **replacements):
    """A row with its files in `folder`."""

    def placed(value):
        if isinstance(value, list):
            return list(map(placed, value))
        return str(folder / value) if isinstance(value, Path) else value

    return {key: placed(value) for key, value in {**ROWS[name], **replacements}.items()}


def files_of(name, suffix=""):
    """The first file of each of a row's parameters, by parameter."""
    firsts = {key: value[0] if isinstance(value, list) else value for key, value in ROWS[name].items()}
    files = {key: file for key, file in firsts.items() if isinstance(file, Path) and file.suffix}
    return {key: file for key, file in files.items() if file.name.endswith(suffix)}


def make_inputs(run, folder):
    """Three species along a gradient of heat, on 30 × 30 cells."""
    random = np.random.default_rng(0)
    x, y = np.meshgrid(np.arange(30.0), np.arange(30.0))
    heat, rain, noise = random.normal(size=(3, 30, 30)) + np.array([x / 2, 500 + 20 * y, 0 * x])
    months = heat + 5 * np.sin(np.arange(12) / 2)[:, None, None]
    grids = {"heat": heat, "rain": rain, "noise": noise, "now": x / 30, "later": y / 30}
    grids.update(heat_2070=heat + 1, rain_2070=rain, noise_2070=noise)
    for name, values in {**grids, "tmin": months - 4, "tmax": months + 4, "precipitation": [rain / 12] * 12}.items():
        raster(folder / f"{name}.tif", np.float32(values), (0, 3), 0.1, nodata=-9999)
    species = np.repeat(["Aus bus", "Cus dus", "Eus fus"], 40)
    east = (np.repeat([0.6, 1.5, 2.4], 40) + random.normal(0, 0.25, 120)).clip(0.01, 2.99)
    community = pd.DataFrame({"species": species, "longitude": east, "latitude": random.uniform(0.01, 2.99, 120)})
    for name, rows in {"community": community, "records": community[:40], "sites": community[::30]}.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
        run("importoccurrences", INPUT=folder / f"{name}.csv", OUTPUT=folder / f"{name}.gpkg")
    run("native:extenttolayer", INPUT="0.5,2.5,0.5,2.5 [EPSG:4326]", OUTPUT=folder / "range.gpkg")
    points = run("pseudoabsences", **parameters("pseudoabsences", folder))["OUTPUT"]
    run("samplerasters", **parameters("samplerasters", folder, INPUT=points), OUTPUT=folder / "samples.gpkg")
    run("trainmodel", SAMPLES=folder / "samples.gpkg", LEARNER="glm", MODEL=folder / MODEL)
    run("modelmanyspecies", **parameters("modelmanyspecies", folder), OUTPUT=folder / "batch")
    run("recommendspecies", **parameters("recommendspecies", folder), MODEL=folder / "birds.recommender")


def make_site(inputs, folder):
    """What GBIF and WorldClim would answer, as files to be served."""
    records = [{"key": n, "decimalLongitude": n, "decimalLatitude": n, "datasetKey": "a"} for n in range(9)]
    answers = {
        "v2/species/match": {
            "usage": {"key": "1", "name": "Aus bus", "canonicalName": "Aus bus", "rank": "SPECIES"},
            "diagnostics": {"matchType": "EXACT"},
        },
        "v1/occurrence/search": {"count": len(records), "endOfRecords": True, "results": records},
    }
    for path, answer in answers.items():
        (folder / path).parent.mkdir(parents=True)
        (folder / path).write_text(json.dumps(answer))
    (base := folder / "climate/worldclim/2_1/base").mkdir(parents=True)
    with zipfile.ZipFile(base / "wc2.1_10m_elev.zip", "w") as archive:
        archive.write(inputs / "rain.tif", "wc2.1_10m_elev.tif")


def copy_of(inputs, folder):
    return Path(shutil.copytree(inputs, folder))
