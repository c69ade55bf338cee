"""Times of the main steps, beside peers. Each is the fastest of a few runs."""

import contextlib
import json
import subprocess
import threading
import time

import numpy as np
import pandas as pd
import processing
import sklearn
from common import compare, data, dev, fastest, landscape, peak, peer, virtual_samples
from osgeo import gdal
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsVectorLayer,
)

from redstart.algorithms.learners.maxent import MaxEnt
from redstart.algorithms.learners.tree_traversal import sklearn_agrees
from redstart.algorithms.runtime.tasks import serial_blas


def fit(folder):
    """MaxEnt lqph on 320 presences, 5,000 background points and 9 predictors."""
    rows = pd.read_csv(data("reference/maxnet.csv")).query("part != 'test'").filter(regex="^bio|^presence")
    rows.to_csv(table := folder / "rows.csv", index=False)
    X = rows.drop(columns="presence").astype(float).astype({"biome": "category"})
    with serial_blas():
        ours = fastest(lambda: MaxEnt("lqph", add_presences=False).fit(X, rows["presence"]), 10)
    compare("Fit", ours, "R maxnet", peer("maxnet_fit.R", table), 100)
    compare("Fit", ours, "elapid", peer("elapid_jobs.py", "fit", table), 40)
    settings = {"SAMPLES": str(table), "CATEGORICAL": "biome", "LEARNER": "maxent", "ADD_PRESENCES": False}
    whole = fastest(lambda: processing.run("redstart:trainmodel", settings))
    print(f"trainmodel, from the CSV to the model file: {whole:.3g} s")


def maps(folder):
    """predictraster on 2,000 × 2,000 cells, 8 predictors and 30% land; the forest has 100 trees."""
    paths = landscape(folder, 2000, 8)
    table = virtual_samples(paths, folder / "samples.csv")
    print(f"scikit-learn {sklearn.__version__}; trees are traversed by {'it' if sklearn_agrees() else 'numpy'}")
    print(f"Reading the files alone: {fastest(lambda: [gdal.Open(path).ReadAsArray() for path in paths]):.3g} s")
    for learner, threads, target in (("maxent", 1, 5), ("forest", 1, 2), ("forest", 2, 2)):
        model = processing.run("redstart:trainmodel", {"SAMPLES": table, "LEARNER": learner})["MODEL"]
        settings = {"MODEL": model, "PREDICTORS": paths, "SUITABILITY": str(folder / "ours.tif")}
        ours = fastest(lambda settings=settings: processing.run("redstart:predictraster", settings), 5)
        theirs = peer("elapid_jobs.py", "map", table, learner, threads, folder / "theirs.tif", *paths)
        compare(f"{learner} map", ours, "elapid" + f" with n_jobs={threads}" * (learner == "forest"), theirs, target)


def sampling(folder):
    """samplerasters at 100,000 points on the 19 global WorldClim layers, into a scratch layer."""
    layers = [QgsRasterLayer(str(path), path.stem) for path in data("worldclim").glob("bio*.tif")]
    points = QgsVectorLayer("Point?crs=EPSG:4326", "points", "memory")
    band = gdal.Open(layers[0].source())
    land = np.argwhere(band.ReadAsArray() != -9999)
    features = []
    for row, column in land[np.random.default_rng(0).choice(len(land), 100_000)] + 0.4:
        features.append(QgsFeature())
        place = gdal.ApplyGeoTransform(band.GetGeoTransform(), column, row)
        features[-1].setGeometry(QgsGeometry.fromPointXY(QgsPointXY(*place)))
    points.dataProvider().addFeatures(features)

    def loop():
        layer = points
        for raster in layers:
            settings = {"INPUT": layer, "RASTERCOPY": raster, "COLUMN_PREFIX": f"{raster.name()}_", "OUTPUT": "memory:"}
            layer = processing.run("native:rastersampling", settings)["OUTPUT"]

    ours = fastest(lambda: processing.run("redstart:samplerasters", {"INPUT": points, "PREDICTORS": layers}))
    compare("Sampling", ours, "a loop of native:rastersampling", fastest(loop, 2), 4)


def memory(folder):
    """Peak memory of the whole process for a MaxEnt map of 100 million cells, 8 predictors and 60% land (Linux)."""
    paths = landscape(folder, 10_000, 8, land=0.6)
    table = virtual_samples(paths, folder / "samples.csv")
    model = processing.run("redstart:trainmodel", {"SAMPLES": table, "LEARNER": "maxent"})["MODEL"]
    settings = {"MODEL": model, "PREDICTORS": paths, "SUITABILITY": str(folder / "map.tif")}
    used = peak(folder, "predictraster", settings)
    print(f"{used}  target 1,000 MB: {'met' if used.megabytes < 1000 else 'MISSED'}")


def interfaces(folder):
    """modelspecies with its defaults. The time for qgis_process includes starting QGIS."""
    jobs = {"Redstart": (data("maghreb/redstart.csv"), "landcover"), "Sloth": (data("americas/bradypus.csv"), "biome")}
    for name, (records, categorical) in jobs.items():
        rasters = [*records.parent.glob("*.tif"), *records.parent.glob("bio/*.tif")]
        settings = {"OCCURRENCES": str(records), "CATEGORICAL": categorical}
        start = time.perf_counter()
        result = processing.run("redstart:modelspecies", {**settings, "PREDICTORS": list(map(str, rasters))})
        middle = time.perf_counter()
        words = [f"{key}={value}" for key, value in [*settings.items(), *(("PREDICTORS", path) for path in rasters)]]
        other = json.loads(dev("process", "run", "redstart:modelspecies", "--json", "--", *words))["results"]
        print(
            f"{name}: processing.run {middle - start:.1f} s, qgis_process {time.perf_counter() - middle:.1f} s; "
            f"AUC {result['AUC']:.3f} ({result['AUC_LOW']:.2f} to {result['AUC_HIGH']:.2f}) and {other['AUC']:.3f}; "
            f"{result['SELECTED']}"
        )


def cancelling(folder):
    """How long modelspecies goes on after Cancel, pressed at ten moments of a run on the example data."""
    example = processing.run("redstart:exampledata", {})
    settings = {"OCCURRENCES": example["OCCURRENCES"], "PREDICTORS": example["LAYERS"]}
    whole = fastest(lambda: processing.run("redstart:modelspecies", settings), 2)
    delays = []
    for moment in np.linspace(0.02, 0.95, 10) * whole:
        feedback, start = QgsProcessingFeedback(), time.perf_counter()
        threading.Timer(moment, feedback.cancel).start()
        with contextlib.suppress(QgsProcessingException):
            processing.run("redstart:modelspecies", settings, feedback=feedback)
        delays.append(time.perf_counter() - start - moment)
    print(f"At most {max(delays):.2f} s (target: about 1 s)")


def importing(folder):
    """importoccurrences on a GBIF download of a million rows and 50 columns, into a GeoPackage."""
    header, *lines = data("files/gbif_bicknells_thrush.csv").read_text(encoding="utf-8").splitlines()
    names, random = header.split("\t"), np.random.default_rng(0)
    with (folder / "gbif.csv").open("w", encoding="utf-8") as file:
        print(header, file=file)
        for number, (x, y) in enumerate(random.uniform(-60, 60, (1_000_000, 2)).round(5).tolist()):
            cells = lines[number % len(lines)].split("\t")
            cells[0], cells[2] = str(10**9 + number), f"urn:catalog:{number}"
            cells[names.index("decimalLongitude")], cells[names.index("decimalLatitude")] = str(x), str(y)
            print("\t".join(cells), file=file)
    settings = {"INPUT": str(folder / "gbif.csv"), "OUTPUT": str(folder / "ours.gpkg")}
    ours = fastest(lambda: processing.run("redstart:importoccurrences", settings), 1)
    options = ["-oo", "X_POSSIBLE_NAMES=decimalLongitude", "-oo", "Y_POSSIBLE_NAMES=decimalLatitude"]
    command = ["ogr2ogr", "-a_srs", "EPSG:4326", *options, folder / "theirs.gpkg", folder / "gbif.csv"]
    theirs = fastest(lambda: subprocess.run(command, check=True), 1)
    verdict = "met" if ours <= 1.5 * theirs else "MISSED"
    print(f"{ours:.1f} s; ogr2ogr {theirs:.1f} s; {ours / theirs:.2f} times as long  target at most 1.5: {verdict}")
