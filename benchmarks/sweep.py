"""Every algorithm through Processing, on generated data that nothing was tuned to."""

import math
import re
import subprocess
import sys
import time
from pathlib import Path

import derived
import numpy as np
import pandas as pd
import processing
from common import Peak, landscape
from osgeo import gdal
from qgis.core import QgsApplication, QgsFeature, QgsGeometry, QgsVectorLayer

# Records, background points, cells and predictors.
SIZES = {
    "small": (30, 1_000, 40_000, 5),
    "usual": (1_000, 10_000, 1_000_000, 20),
    "large": (10_000, 100_000, 10_000_000, 20),
}
# Their time is that of the network.
DOWNLOADS = {"downloadgbif", "downloadworldclim"}


def measured(name, settings):
    """The results, with the time and this process's peak memory during the run (Linux)."""
    Path("/proc/self/clear_refs").write_text("5")
    start = time.perf_counter()
    results = processing.run(f"redstart:{name}", settings)
    kilobytes = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return results, Peak(time.perf_counter() - start, kilobytes * 1024 / 1e6)


def records(paths, path, number, species=1, seed=7):
    """Each species prefers a band of one layer and high values of another. The first is half of the records."""
    random = np.random.default_rng(seed)
    values = np.array([gdal.Open(p).ReadAsArray(buf_xsize=500, buf_ysize=500).ravel() for p in paths[:5]])
    land = np.flatnonzero((values != -9999).all(axis=0))
    z = (values[:, land] - values[:, land].mean(axis=1, keepdims=True)) / values[:, land].std(axis=1, keepdims=True)
    frames = []
    for kind in range(species):
        chance = np.exp(-((z[kind % 5] - random.uniform(-1, 1)) ** 2) + z[(kind + 1) % 5]).astype(float)
        cells = random.choice(land, number // species, p=chance / chance.sum())
        x, y = (np.array([cells % 500, cells // 500]) + random.uniform(0.1, 0.9, (2, len(cells)))) * 0.04
        frames.append(pd.DataFrame({"species": f"Species {kind}", "longitude": x, "latitude": 50 - y}))
    pd.concat(frames).to_csv(path, index=False)
    return str(path)


def runs(folder, size):
    """Yields an algorithm's name and settings, and is sent its results."""
    count, background, cells, layers = SIZES[size]
    side = math.isqrt(cells)
    rasters = {"PREDICTORS": landscape(folder, side, layers, land=0.6, seed=11)}
    points = {"OCCURRENCES": records(rasters["PREDICTORS"], folder / "one.csv", count)}
    many = {
        "OCCURRENCES": records(rasters["PREDICTORS"], folder / "many.csv", 10 * count, 10),
        "SPECIES_FIELD": "species",
    }
    area = QgsVectorLayer("Polygon?crs=EPSG:4326", "range", "memory")
    (feature := QgsFeature()).setGeometry(QgsGeometry.fromWkt("POINT(10 40)").buffer(8, 500))
    area.dataProvider().addFeature(feature)

    yield "exampledata", {"COUNT": count}
    yield "importoccurrences", {"INPUT": many["OCCURRENCES"]}
    yield "rangepoints", {"RANGE": area, "COUNT": count}
    yield "cleanoccurrences", {**many, **rasters}
    yield "checkinputs", {**points, **rasters}
    yield "alignrasters", rasters
    drawn = yield "pseudoabsences", {**points, **rasters, "COUNT": background}
    sampled = yield "samplerasters", {"INPUT": drawn["OUTPUT"], **rasters}
    table = {"SAMPLES": sampled["OUTPUT"]}
    (folder / "monthly").mkdir()
    yield "climatepredictors", derived.monthly(folder / "monthly", side)
    gdal.Translate(str(folder / "dem.tif"), derived.mountains(side))
    yield "terrainpredictors", {"DEM": str(folder / "dem.tif")}
    yield "neighbourhoodpredictors", rasters
    yield "reducedimensions", rasters
    for name in ("assignfolds", "screencorrelation", "selectpredictors", "rankpredictors", "eliminatepredictors"):
        yield name, table
    for name in ("jackknifepredictors", "tunemaxent", "evaluatemodel"):
        yield name, table
    grid = {"FILTERS": ["relieff", "mutual_information"], "SHARES": "40"}
    yield "comparefilters", {**table, **grid}
    yield "filterstudy", {**points, **rasters, **grid}
    yield "compareprocedures", {**table, "FOLDS": 5}
    yield "trainmodel", table
    main = yield "modelspecies", {**points, **rasters, "COUNT": background}
    model, maps = {"MODEL": main["MODEL"]}, [main["SUITABILITY"]]
    yield "predictpoints", {**model, **table}
    maps.append((yield "predictraster", {**model, **rasters})["SUITABILITY"])
    yield "checkscenarios", {**model, "SCENARIOS": rasters["PREDICTORS"]}
    yield "projectmodel", {**model, "SCENARIOS": rasters["PREDICTORS"]}
    yield "binarymap", {**model, "SUITABILITY": maps[0]}
    yield "rangechange", {**model, "PRESENT": maps[0], "FUTURES": maps[1:]}
    yield "comparemaps", {"MAPS": maps}
    yield "assessrange", {**points, "PRESENT": maps[0], "FUTURES": maps[1:], "AREAS": area}
    yield "surveysites", {**model, **rasters, **points, "AIM": "model"}
    yield "maptrust", {**model, **rasters}
    yield "mess", {**table, **rasters}
    yield "explainmodel", {**model, **table}
    place = next(sampled["OUTPUT"].getFeatures()).geometry().asPoint()
    yield "explainpoint", {**model, **rasters, "POINT": f"{place.x()},{place.y()}"}
    survey = records(rasters["PREDICTORS"], folder / "survey.csv", count, seed=8)
    yield "scorerecords", {**model, **rasters, "OCCURRENCES": survey, "COUNT": background}
    batch = yield (
        "modelmanyspecies",
        {**many, **rasters, "SPECIES": "Species 1;Species 2", "COUNT": background, "LEARNER": "maxent"},
    )
    yield "projectmanyspecies", {"BATCH": batch["OUTPUT"], **rasters, "SCENARIOS": rasters["PREDICTORS"]}
    saved = yield "recommendspecies", {**many, **rasters, "SITES": points["OCCURRENCES"]}
    yield "applyrecommender", {"MODEL": saved["MODEL"], **rasters, "SITES": points["OCCURRENCES"]}
    yield "comparerecommenders", {**many, **rasters, "LEARNERS": ["ensemble", "nearest"], "FOLDS": 2}


def sweep(folder, size):
    import redstart.algorithms.reports.documents  # noqa: F401 - loading the libraries is no algorithm's time

    steps, results, seen = runs(folder, size), None, set(DOWNLOADS)
    while step := _next(steps, results):
        results, used = measured(*step)
        seen.add(step[0])
        print(f"{step[0]}: {used}", flush=True)
    provider = QgsApplication.processingRegistry().providerById("redstart")
    if missed := {a.name() for a in provider.algorithms() if hasattr(a, "execute")} - seen:
        print(f"Not covered: {', '.join(sorted(missed))}")


def _next(steps, results):
    try:
        return steps.send(results)
    except StopIteration:
        return None


def small(folder):
    """Every algorithm on 30 records, 1,000 background points and 5 rasters of 40,000 cells."""
    sweep(folder, "small")


def usual(folder):
    """Every algorithm on 1,000 records, 10,000 background points and 20 rasters of a million cells."""
    sweep(folder, "usual")


def large(folder):
    """Every algorithm on ten times the usual records, background and cells."""
    sweep(folder, "large")


def many_records(folder):
    """100,000 records on 20 rasters of 4 million cells."""
    rasters = {"PREDICTORS": landscape(folder, 2000, 20, land=0.6, seed=12)}
    points = {"OCCURRENCES": records(rasters["PREDICTORS"], folder / "records.csv", 100_000), **rasters}
    print(f"cleanoccurrences: {measured('cleanoccurrences', points)[1]}")
    print(f"pseudoabsences, thinned to 2 km: {measured('pseudoabsences', {**points, 'THINNING': 2})[1]}")
    drawn = processing.run("redstart:pseudoabsences", points)["OUTPUT"]
    table = {"SAMPLES": processing.run("redstart:samplerasters", {"INPUT": drawn, **rasters})["OUTPUT"]}
    print(f"rankpredictors, ReliefF: {measured('rankpredictors', {**table, 'METHODS': 'relieff'})[1]}")
    print(f"trainmodel, SVM: {measured('trainmodel', {**table, 'LEARNER': 'svm'})[1]}", flush=True)
    print(f"modelspecies: {measured('modelspecies', points)[1]}")


def many_predictors(folder):
    """modelspecies on 1,000 records and 200 rasters of 250,000 cells."""
    rasters = landscape(folder, 500, 200, land=0.6, seed=13)
    results, used = measured(
        "modelspecies", {"OCCURRENCES": records(rasters, folder / "records.csv", 1000), "PREDICTORS": rasters}
    )
    print(f"{used}; kept {results['SELECTED']}")


def many_cells(folder):
    """modelspecies on 1,000 records and 19 rasters of 100 million cells, all of which is mapped."""
    rasters = landscape(folder, 10_000, 19, seed=14)
    settings = {"OCCURRENCES": records(rasters, folder / "records.csv", 1000), "PREDICTORS": rasters}
    print(measured("modelspecies", {**settings, "EXTENT": "0,20,30,50 [EPSG:4326]"})[1])


def one_window(folder):
    """modelspecies on 30 records and 19 global 30″ rasters, which are empty beyond the 20° around them."""
    small, rasters = landscape(folder, 2400, 19, land=0.9, seed=15), []
    for path in small:
        rasters.append(path.replace("layer", "world"))
        options = [*derived.COMPRESSED, "SPARSE_OK=TRUE"]
        world = gdal.GetDriverByName("GTiff").Create(rasters[-1], 43_200, 21_600, 1, gdal.GDT_Float32, options)
        world.SetGeoTransform((-180, 1 / 120, 0, 90, 0, -1 / 120))
        world.SetProjection(gdal.Open(path).GetProjection())
        world.GetRasterBand(1).SetNoDataValue(-9999)
        world.GetRasterBand(1).WriteArray(gdal.Open(path).ReadAsArray(), 21_600, 4800)
        del world
    x, y = np.random.default_rng(0).normal([[10], [40]], 0.5, (2, 30))
    pd.DataFrame({"longitude": x, "latitude": y}).to_csv(folder / "records.csv", index=False)
    cells, read = [], gdal.Band.ReadAsArray
    gdal.Band.ReadAsArray = lambda *given, **more: cells.append((found := read(*given, **more)).size) or found
    try:
        used = measured("modelspecies", {"OCCURRENCES": str(folder / "records.csv"), "PREDICTORS": rasters})[1]
    finally:
        gdal.Band.ReadAsArray = read
    print(f"{used}; it read {sum(cells) / (19 * 43_200 * 21_600):.3%} of the cells")


def loading(folder):
    """What loading the plugin adds to a started QGIS, the least of five starts."""
    script = (
        "import sys, time, qgis.core\napp = qgis.core.QgsApplication([], False)\napp.initQgis()\n"
        "sys.path.append(app.pkgDataPath() + '/python/plugins')\n"
        "from processing.core.Processing import Processing\nProcessing.initialize()\nstart = time.perf_counter()\n"
        "import redstart\nplugin = redstart.classFactory(None)\nplugin.initGui()\n"
        "print(time.perf_counter() - start)\napp.exitQgis()"
    )
    starts = [
        float(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) for _ in range(5)
    ]
    print(f"{min(starts):.3f} s  target 0.1 s: {'met' if min(starts) < 0.1 else 'MISSED'}")
