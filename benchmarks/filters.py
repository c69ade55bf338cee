"""The filter study: its speed beside plain loops, and what it makes of noise."""

import subprocess
import sys

import numpy as np
import pandas as pd
import processing
from common import PEERS, compare, data, fastest, noise_rasters, peer

from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.runtime.tasks import serial_blas
from redstart.algorithms.samples.samples import Samples
from redstart.algorithms.selection.relief import relieff

_SCORES = "corrected AUC {:.3f}; uncorrected accuracy {:.3f}, AUC {:.3f}"


def land_cells(rows, seed=0):
    """Distinct WorldClim cells, half of them presences of a virtual species."""
    stack, random = RasterStack.open(data("worldclim").glob("bio*.tif")), np.random.default_rng(seed)
    picks, values = stack.read_tile(stack.window)
    chosen = random.choice(len(picks), rows, replace=False)
    table = pd.DataFrame(values[:, chosen].T, columns=stack.names)
    z = (table - table.mean()) / table.std()
    merit = z["bio12"].clip(upper=1) - (z["bio5"] - 0.3) ** 2 + random.logistic(size=rows)
    x, y = stack.grid.centres(*np.divmod(picks[chosen], stack.grid.columns))
    return table.assign(presence=(merit > merit.median()).astype(int), x=x, y=y)


def relief(folder):
    """ReliefF with 10 neighbours on 13 predictors: real climate, and independent noise, which is its worst case."""
    for rows, target in ((10_000, 1), (50_000, 2)):
        table = land_cells(rows)
        y, noise = table["presence"].to_numpy(), np.random.default_rng(0).normal(size=(rows, 13))
        for name, X in (("climate", table.iloc[:, :13].to_numpy()), ("noise", noise)):
            samples = Samples(pd.DataFrame(X).add_prefix("x"), y, None, None, None, np.arange(rows))
            with serial_blas():
                ours = fastest(lambda samples=samples: relieff(samples), 2)
            np.savez(path := folder / "rows.npz", X, y)
            compare(
                f"{rows:,} rows of {name}", ours, "fast-select", peer("relief_jobs.py", "fast-select", path), target
            )
            if (rows, name) == (10_000, "climate"):
                compare(f"{rows:,} rows of {name}", ours, "skrebate", peer("relief_jobs.py", "skrebate", path), 50)


def grid(folder):
    """comparefilters' 104 variants × 5 folds, report included, on 1,700 rows."""
    rasters = [str(path) for path in data("maghreb/bio").glob("*.tif")]
    settings = {"OCCURRENCES": str(data("maghreb/redstart.csv")), "PREDICTORS": rasters}
    points = processing.run("redstart:pseudoabsences", {**settings, "METHOD": "nearby", "ONE_PER_CELL": False})
    redstart = processing.run("redstart:samplerasters", {"INPUT": points["OUTPUT"], "PREDICTORS": rasters})["OUTPUT"]
    _race("Redstart records", redstart, "published", folder)
    land_cells(1700).to_csv(folder / "cells.csv", index=False)
    for protocol in ("published", "spatial"):
        _race("Distinct cells", str(folder / "cells.csv"), protocol, folder)


def large_grid(folder):
    """The default protocol on 10,000 distinct cells. The loops take ten minutes."""
    land_cells(10_000).to_csv(folder / "cells.csv", index=False)
    _race("Distinct cells", str(folder / "cells.csv"), "spatial", folder)


def _race(name, samples, protocol, folder):
    table = str(folder / "folded.csv")
    processing.run("redstart:assignfolds", {"SAMPLES": samples, "OUTPUT": table})
    ours = fastest(lambda: processing.run("redstart:comparefilters", {"SAMPLES": table, "PROTOCOL": protocol}), 1)
    for jobs, loop, target in ((1, "a serial loop", 4), (2, "joblib on two cores", 2)):
        command = [sys.executable, PEERS / "grid_loop.py", table, protocol, str(jobs)]
        compare(f"{name}, {protocol}", ours, loop, float(subprocess.check_output(command).split()[-1]), target)


def grid_noise(folder):
    """filterstudy with the redstart records, on real climate and on draws of 19 rasters of noise."""
    records = {"OCCURRENCES": str(data("maghreb/redstart.csv"))}

    def study(rasters, protocol):
        result = processing.run("redstart:filterstudy", {**records, "PREDICTORS": rasters, "PROTOCOL": protocol})
        best = next(result["OUTPUT"].getFeatures())
        return result["WINNER"], result["AUC"], best["accuracy"], best["auc"]

    for protocol in ("published", "spatial"):
        climate = study([str(path) for path in data("maghreb/bio").glob("*.tif")], protocol)
        print(("{}, climate: winner “{}”, " + _SCORES).format(protocol, *climate))
        for sigma, draws in ((0, 3),) if protocol == "published" else ((0, 10), (2, 10)):
            winners, *scores = zip(*(study(noise_rasters(folder, sigma, draw), protocol) for draw in range(draws)))
            print(
                ("{}, noise of σ = {}: {} of {} recommended, " + _SCORES).format(
                    protocol, sigma, sum(map(bool, winners)), draws, *np.mean(scores, axis=1)
                ),
                flush=True,
            )
