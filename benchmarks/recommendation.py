"""Species recommendation on the French records: scores on the `test` part, time and memory."""

import time

import numpy as np
import pandas as pd
import processing
from common import compare, data, fastest, peak
from sklearn.neural_network import MLPClassifier

from redstart.algorithms.geodesy import WGS84
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.recommendation import MODELS


def _france(folder):
    """The parameters of a run, and the two parts with their predictors. Records on nodata are dropped."""
    layers = sorted(map(str, data("worldclim").glob("bio*.tif")))
    records, stack = pd.read_csv(data("france/occurrences.csv")), RasterStack.open(layers)
    cells = stack.grid.cells(records["longitude"].to_numpy(), records["latitude"].to_numpy(), WGS84)
    records[stack.names] = stack.values_at(*cells).T
    train, test = (records.dropna().query(f"part == '{part}'") for part in ("train", "test"))
    train[["species", "longitude", "latitude"]].to_csv(folder / "train.csv", index=False)
    test[["longitude", "latitude"]].to_csv(folder / "sites.csv", index=False)
    files = {"OCCURRENCES": str(folder / "train.csv"), "SITES": str(folder / "sites.csv")}
    return {**files, "SPECIES_FIELD": "species", "PREDICTORS": layers}, train, test


def _scores(ranks, total):
    return f"Top-30 {(ranks <= 30).sum() / total:.4f}, mean reciprocal rank {(1 / ranks).sum() / total:.4f}"


def recommenders(folder):
    """Each model, trained on the `train` part, with lists of 100; a species beyond them scores 0."""
    settings, _, test = _france(folder)
    for model in MODELS:
        path = folder / f"{model}.csv"
        processing.run("redstart:recommendspecies", {**settings, "LEARNER": model, "TOP": 100, "OUTPUT": str(path)})
        lists = pd.read_csv(path)
        ranks = lists["rank"][lists["species"].to_numpy() == test["species"].to_numpy()[lists["site"]]]
        print(f"{model}: {_scores(ranks, len(test))}" + "  targets 0.880 and 0.205" * (model == "ensemble"), flush=True)


def recommending(folder):
    """recommendspecies from the files to a scratch layer, beside the paper's network on arrays in scikit-learn."""
    settings, train, test = _france(folder)
    ours = fastest(lambda: processing.run("redstart:recommendspecies", settings), 2)
    X, sites = (part.filter(regex="^bio|itude$").to_numpy() for part in (train, test))
    start = time.perf_counter()
    network = MLPClassifier((256,) * 5, batch_size=2000, max_iter=10, random_state=0)
    network.fit((X - X.mean(axis=0)) / X.std(axis=0), pd.factorize(train["species"])[0])
    np.argpartition(-network.predict_proba((sites - X.mean(axis=0)) / X.std(axis=0)), 30)
    compare("Train and predict", ours, "the paper's network", time.perf_counter() - start, 2)


def recommender_memory(folder):
    """Peak memory of the whole process for the default recommendspecies (Linux)."""
    megabytes = peak(folder, "recommendspecies", _france(folder)[0]).megabytes
    print(f"{megabytes:.0f} MB  target 2,000 MB: {'met' if megabytes < 2000 else 'MISSED'}")
