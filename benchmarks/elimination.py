"""Backward elimination beside SDMtune's results and the peers' cost of one fit."""

import collections
import re

import numpy as np
import pandas as pd
import processing
from common import compare, data, fastest, peer
from qgis.core import QgsProcessingFeedback

from redstart.algorithms.learners.maxent import MaxEnt
from redstart.algorithms.measures.subsets import aicc
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.runtime.tasks import serial_blas
from redstart.algorithms.samples.reading import read_samples
from redstart.algorithms.selection.elimination import Eliminator
from redstart.algorithms.tables.table import Table
from redstart.algorithms.workflows.auxiliary_data import read_test_set, sample_landscape
from redstart.algorithms.workflows.elimination import trace_elimination


def sdmtune(folder):
    """varSel and reduceVar on SDMtune's virtual species, every step scored, against one R maxnet fit."""
    rows = pd.read_csv(data("reference/maxnet.csv")).filter(regex="^bio|^presence|part")
    train, test = rows.query("part != 'test'").drop(columns="part"), rows.query("part == 'test'").drop(columns="part")
    train.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    samples = read_samples(Table.from_columns(train), categorical=["biome"])
    held_out = read_test_set(Table.from_columns(test), "presence", samples)
    cells = sample_landscape(samples, data("americas").glob("*.tif"), 0)
    learner, one_fit = MaxEnt("lqph", add_presences=False), peer("maxnet_fit.R", folder / "train.csv")
    print(f"AICc {aicc(learner.fit(samples.X, samples.y), samples, cells):.1f} (SDMtune 5255.7)")
    for method, threshold, jackknife in (("varsel", 0.7, False), ("reducevar", 6, False), ("reducevar", 15, True)):
        selector = Eliminator(method, threshold, learner=learner, reference=cells.X, jackknife=jackknife)
        with serial_blas():
            ours = fastest(lambda selector=selector: trace_elimination(selector, samples, held_out))
            compare(f"{method} at {threshold} keeps {' '.join(selector.selected_)}", ours, "one fit", one_fit, 6)
            outcomes = collections.Counter()
            for seed in range(40):
                trace_elimination(selector.set_params(permutations=1, seed=seed), samples, held_out)
                outcomes[" ".join(selector.selected_)] += 1
        print(f"  With one permutation, as SDMtune's run had, over 40 seeds: {dict(outcomes.most_common())}")
        files = {"SAMPLES": str(folder / "train.csv"), "TEST": str(folder / "test.csv"), "CATEGORICAL": "biome"}
        settings = {**files, "METHOD": method, "THRESHOLD": threshold, "JACKKNIFE": jackknife, "ADD_PRESENCES": False}
        whole = fastest(lambda settings=settings: processing.run("redstart:eliminatepredictors", settings))
        print(f"  eliminatepredictors, from the CSV files to the report: {whole:.2f} s")


def procedures(folder):
    """compareprocedures on 62 predictors, 319 presences and 10,000 background points, in 20 folds."""
    stack, random = RasterStack.open(data("worldclim").glob("bio*.tif")), np.random.default_rng(0)
    window = stack.grid.covered_by_box((-105, 25, -60, 55), stack.grid.crs)
    picks, values = stack.read_tile(window)
    z = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    # Like monthly layers and terrain: 30 near-mixtures of the climate, and 13 predictors of their own.
    mixes = random.dirichlet(np.full(19, 0.1), 30) @ z + random.normal(0, 0.15, (30, len(picks)))
    others = np.vstack([mixes, random.normal(size=(13, len(picks)))])
    table = pd.DataFrame(np.vstack([values, others]).T, columns=[*stack.names, *(f"v{n}" for n in range(43))])
    chance = np.exp(-3 * (z[0] - 0.4) ** 2 + 1.5 * z[11].clip(max=1) + 0.5 * others[-1])
    chosen = [*random.choice(len(picks), 319, False, chance / chance.sum()), *random.choice(len(picks), 10_000, False)]
    x, y = stack.grid.centres(*window.cells(picks[chosen]))
    table = table.iloc[chosen].assign(presence=np.repeat([1, 0], [319, 10_000]))
    table.assign(x=x, y=y).to_csv(folder / "samples.csv", index=False)
    expert = [list(table.columns[:size]) for size in (31, 26, 21, 16, 11, 6)]
    feedback, settings = QgsProcessingFeedback(), {"SAMPLES": str(folder / "samples.csv"), "EXPERT": expert}
    ours = fastest(lambda: processing.run("redstart:compareprocedures", settings, feedback=feedback), 1)
    subsets, models = map(int, re.search(r"Comparing (\d+) subsets in \d+ folds: (\d+)", feedback.textLog()).groups())
    table.iloc[:, [*range(20), -1]].to_csv(folder / "usual.csv", index=False)
    one = peer("elapid_jobs.py", "fit", folder / "usual.csv")
    print(f"{subsets} subsets; elapid takes {one:.1f} s for one fit of 20 predictors, about a subset's mean size.")
    compare("The study", ours, f"{models} such fits", models * one)
