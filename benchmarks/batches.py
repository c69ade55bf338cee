"""Batches of the commonest species of France, and what a cluster adds."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pandas as pd
import processing
from common import compare, data, peak, peer
from osgeo import gdal

from redstart.algorithms.runtime.tasks import run_tasks


def france(species, **more):
    records = data("france/occurrences.csv")
    commonest = list(pd.read_csv(records)["species"].value_counts().index[:50])
    layers = sorted(map(str, data("worldclim").glob("bio*.tif")))
    fields = {"SPECIES_FIELD": "species", "GROUP_FIELD": "group", "SPECIES": commonest[species]}
    return {"OCCURRENCES": str(records), "PREDICTORS": layers, **fields, **more}


def timed(name, settings):
    start = time.perf_counter()
    processing.run(f"redstart:{name}", settings)
    return time.perf_counter() - start


def own_records(folder, names):
    records = pd.read_csv(data("france/occurrences.csv"))
    for name in names:
        records[records["species"] == name].to_csv(folder / f"{name}.csv", index=False)
    return [str(folder / f"{name}.csv") for name in names]


def batch(folder):
    """50 species with the defaults on the 19 world layers, beside modelspecies on every tenth of them."""
    settings = france(slice(50))
    alone = [
        timed("modelspecies", {"OCCURRENCES": path, "PREDICTORS": settings["PREDICTORS"]})
        for path in own_records(folder, settings["SPECIES"][4::10])
    ]
    seconds, megabytes = peak(folder, "modelmanyspecies", settings)
    compare("Each species", seconds / 50, "modelspecies", sum(alone) / len(alone), 2)
    few = peak(folder, "modelmanyspecies", france(slice(10)))[1]
    print(f"Peak memory: {few:.0f} MB for 10 species, {megabytes:.0f} MB for 50")


def maxent_batch(folder):
    """The same 50 with MaxEnt on all 19 layers, beside elapid's fit and map of every tenth."""
    settings = france(slice(50), LEARNER="maxent", SELECTION="none")
    ours, theirs = timed("modelmanyspecies", settings) / 50, []
    for path in own_records(folder, settings["SPECIES"][4::10]):
        # elapid gets samples as large as the batch's: the species, and its group's cells.
        group = pd.read_csv(data("france/occurrences.csv")).merge(pd.read_csv(path)[["group"]][:1])
        group.to_csv(folder / "group.csv", index=False)
        layers = {"PREDICTORS": settings["PREDICTORS"]}
        points = processing.run(
            "redstart:pseudoabsences", {"OCCURRENCES": path, "TARGET_GROUP": str(folder / "group.csv"), **layers}
        )
        processing.run(
            "redstart:samplerasters", {"INPUT": points["OUTPUT"], "OUTPUT": str(folder / "samples.csv"), **layers}
        )
        pd.read_csv(folder / "samples.csv").filter(regex="^bio|^presence").to_csv(folder / "rows.csv", index=False)
        theirs.append(
            peer("elapid_jobs.py", "species", folder / "rows.csv", folder / "theirs.tif", *layers["PREDICTORS"])
        )
    compare("Each species", ours, "elapid", sum(theirs) / len(theirs), 20)


@contextmanager
def local_cluster(folder, workers):
    import distributed

    def start(*arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *map(str, arguments), *options], stderr=subprocess.DEVNULL
        )
        running.callback(process.wait)
        running.callback(process.kill)

    file = folder / f"scheduler{workers}.json"
    options = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        os.fspath(file),
    ]
    with ExitStack() as running:
        start("scheduler", "--port", 0)
        for _ in range(workers):
            start("worker", "--nthreads", 1, "--no-nanny")
        with distributed.Client(scheduler_file=str(file), set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=60)
            client.run(lambda: __import__("redstart.algorithms.reports.documents") and None)
            yield client.scheduler.address


def cluster(folder):
    """Every fifth of those species, with the defaults, on one and two single-threaded workers on this computer."""
    from redstart.algorithms.runtime.cluster import connected

    for workers in (1, 2):
        with local_cluster(folder, workers) as address:
            settings = france(slice(4, 50, 5), SCHEDULER=address, OUTPUT=str(folder / str(workers)))
            whole = timed("modelmanyspecies", settings)
            again = timed("modelmanyspecies", settings)
            fixed = timed("modelmanyspecies", {**settings, "SPECIES": settings["SPECIES"][:1]})
            with connected(address):
                start = time.perf_counter()
                list(run_tasks(abs, range(1000), remote=True))
                empty = time.perf_counter() - start
        print(
            f"{workers} workers: {whole:.1f} s, of which {fixed:.1f} s do not depend on the species; "
            f"{(whole - fixed) / 10:.2f} s for each species, of which {(again - fixed) / 9:.3f} s in QGIS; "
            f"an empty task {empty:.1f} ms"
        )


def warmer_worlds(folder):
    """Four files of the 19 world layers, with every temperature 2 to 5 °C higher."""
    layers = [str(data(f"worldclim/bio{number}.tif")) for number in range(1, 20)]
    warming = {"MIROC6_ssp126": 20, "CanESM5_ssp126": 25, "MIROC6_ssp585": 40, "CanESM5_ssp585": 50}
    paths = [str(folder / f"bioc_{name}_2081-2100.tif") for name in warming]
    for path, tenths in zip(paths, warming.values()):
        file = gdal.Translate(path, gdal.BuildVRT("", layers, separate=True), creationOptions=["COMPRESS=LZW"])
        for number in (1, 5, 6, 8, 9, 10, 11):
            file.GetRasterBand(number).SetOffset(tenths)
        del file
    return paths


def batch_projection(folder):
    """20 species with MaxEnt projected to four futures, beside projectmodel on every fourth of them."""
    settings = france(slice(20), LEARNER="maxent")
    done = processing.run("redstart:modelmanyspecies", {**settings, "OUTPUT": str(folder / "batch")})
    layers = {"PREDICTORS": settings["PREDICTORS"], "SCENARIOS": warmer_worlds(folder)}
    models = [row["model"] for row in done["SUMMARY"].getFeatures() if row["skill"] != "none"]
    alone = [timed("projectmodel", {**layers, "MODEL": model}) for model in models[::4]]
    whole = {**layers, "BATCH": done["OUTPUT"], "FOLDER": str(folder / "projected")}
    seconds, again = (timed("projectmanyspecies", whole) for _ in range(2))
    compare("Each species", seconds / len(models), "projectmodel", sum(alone) / len(alone), 2)
    print(f"{len(models)} species took {seconds:.1f} s, and {again:.1f} s when all were done already")
