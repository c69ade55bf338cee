"""How good the defaults are: on independent surveys, and on virtual species whose truth is known."""

from itertools import combinations

import numpy as np
import pandas as pd
from common import each
from nceas import every_species, samples_from
from virtual import found, virtual_species

from redstart.algorithms.evaluation.crossvalidation import Procedure, cross_validate_and_fit
from redstart.algorithms.geodesy import equal_area_xy_km
from redstart.algorithms.learners import make_learner
from redstart.algorithms.measures.metrics import auc
from redstart.algorithms.samples.blocks import block_size, square_blocks
from redstart.algorithms.samples.folds import FoldSettings, with_folds
from redstart.algorithms.selection import make_selector
from redstart.algorithms.workflows.modelling import select_and_score


def _by_region(table):
    """Means over species, and then over regions."""
    means = table.groupby(["region", "species"]).mean().groupby("region").mean()
    return pd.concat([means, means.mean().to_frame("mean").T]).T.round(4).to_string()


def nceas(folder):
    """Survey AUC of what trainmodel and selectpredictors do by default. Selection uses target-group background."""
    table = each(_surveyed, every_species())
    for name in ("default selection", "at most half", "exactly half"):
        table[f"loss: {name}"] = table["target"] - table.pop(name)
    print(_by_region(table))
    print("Targets: random 0.705, target 0.780, each loss 0.002")


def _surveyed(species):
    sites, there = species.survey()

    def score(samples):
        return auc(there, make_learner("ensemble").fit(samples.X, samples.y).suitability(sites))

    samples = species.samples("target")
    procedure, half = Procedure(make_selector("forward"), make_learner("ensemble")), len(samples.names) // 2
    fitted = select_and_score(with_folds(samples, FoldSettings(), 0), procedure, 0, 0)[0]
    kept, default = fitted.selector.selected_, auc(there, fitted.learner.suitability(sites))
    limited = [make_selector("forward", max_predictors=half, stopping=stopping) for stopping in (True, False)]
    yield {
        "region": species.region,
        "species": species.name,
        "random": score(species.samples("random")),
        "target": score(samples),
        "default selection": default,
        "at most half": default
        if len(kept) <= half
        else score(samples.keep(limited[0].fit_samples(samples).selected_)),
        "exactly half": score(samples.keep(limited[1].fit_samples(samples).selected_)),
        "predictors kept": len(kept),
    }


def members(folder):
    """What each part adds to the ensemble's AUC, on NCEAS training data alone: one colour of a checkerboard
    trains, and on the other, presences are told from target-group sites."""
    table = each(_ablations, every_species())
    for background, rows in table.groupby("background"):
        means = rows.drop(columns="background").groupby(["region", "species"]).mean().groupby("region").mean().mean()
        print(f"{background} background\n{means.round(4).to_string()}")


def _ablations(species):
    size = np.ptp(species.backgrounds["target"][["x", "y"]].to_numpy(), axis=0).max() / 25
    random = np.random.default_rng(0)

    def colour(frame, wanted):
        return frame[(frame["x"] // size + frame["y"] // size) % 2 == wanted]

    test = colour(species.training("target"), 0)
    for background in ("random", "target"):
        rows = colour(species.training(background), 1).sample(frac=1, random_state=0).groupby("presence").head(4000)
        if min(rows["presence"].sum(), test["presence"].sum()) < 5:
            continue
        samples = samples_from(rows)
        X, y, pairs = samples.X, samples.y, list(combinations(samples.names, 2))
        fitted = make_learner("ensemble").fit(X, y).members_
        own = dict(
            zip(("MaxEnt", "smooth MaxEnt", "forest", "extra trees", "boosting"), (m.suitability(test) for m in fitted))
        )
        located = X.assign(**{axis: rows[axis].to_numpy()[samples.source] for axis in "xy"})
        tried = {
            "SVM": [make_learner("svm").fit(X, y)],
            "network": [make_learner("network").fit(X, y)],
            "bootstrapped MaxEnt": [
                make_learner("maxent").fit(X, y, random.exponential(size=len(y))) for _ in range(5)
            ],
            "small models": [
                make_learner("maxent", features="lq").fit(X[list(pairs[at])], y) for at in random.choice(len(pairs), 20)
            ],
            "spatial term": [make_learner("forest", extra=True).fit(located, y)],
        }

        def score(parts):
            return auc(test["presence"].to_numpy(), np.mean(list(parts), axis=0))

        whole = score(own.values())
        row = {"region": species.region, "species": species.name, "background": background, "ensemble": whole}
        row.update({f"has {name}": whole - score(v for key, v in own.items() if key != name) for name in own})
        for name, models in tried.items():
            row[f"plus {name}"] = score([*own.values(), np.mean([m.suitability(test) for m in models], axis=0)]) - whole
        yield row


def recovery(folder):
    """Drivers of 100 virtual species, with 3,000 background points. Filters keep as many as the default."""
    totals = each(_recovered, range(100)).groupby("method", sort=False).sum()
    errors = (totals["kept"] + totals["drivers"] - 2 * totals["found"]) / 100
    table = {
        "precision": totals["found"] / totals["kept"],
        "recall": totals["found"] / totals["drivers"],
        "errors": errors,
    }
    print(pd.DataFrame(table).round(2).to_string())
    print(f"Default: {errors['forward'] / errors.drop('forward').min():.2f} of the next best's errors (target 0.5)")


def _recovered(seed):
    species = virtual_species(seed)
    samples = species.sample(species.records, 3000)
    kept = {word: make_selector(word).fit_samples(samples).selected_ for word in ("forward", "vif", "varsel", "boruta")}
    for word in ("relieff", "anova", "mutual_information", "mrmr", "multisurf"):
        kept[word] = (
            make_selector(word, max_predictors=len(kept["forward"]), sample_size=500, ignore_unknown=True)
            .fit_samples(samples)
            .selected_
        )
    for method, names in kept.items():
        yield {"method": method, "kept": len(names), "drivers": len(species.drivers), "found": found(species, names)}


def calibration(folder):
    """100 virtual species, modelled in half of their region's blocks and scored on fresh data from the rest."""
    table = each(_calibrated, range(2000, 2100))
    covered, gap = table["fresh"].between(table["low"], table["high"]), table["auc"] - table["fresh"]
    print(
        f"Reported AUC {table['auc'].mean():.3f}, fresh AUC {table['fresh'].mean():.3f}; correlation "
        f"{table['auc'].corr(table['fresh']):.2f}; mean absolute gap {gap.abs().mean():.3f}. The 95% interval, "
        f"{(table['high'] - table['low']).median():.2f} wide, holds the fresh AUC for {covered.sum()} of {len(table)}; "
        f"{(table['fresh'] < table['low']).sum()} fall below it, and {(table['fresh'] > table['high']).sum()} above."
    )


def _calibrated(seed):
    species = virtual_species(seed)
    cells = species.cells
    blocks = square_blocks(
        equal_area_xy_km(cells.x, cells.y, cells.crs), block_size(species.sample(species.records, 3000)) / 1.5
    )
    seen = (species.random.permutation(blocks.max() + 1) % 2 == 0)[blocks]
    samples = with_folds(species.sample(species.records, 3000, seen), FoldSettings(), 0)
    evaluation, fitted = cross_validate_and_fit(Procedure(make_selector("forward"), make_learner("ensemble")), samples)
    fresh = species.sample(300, 3000, ~seen)
    yield {**vars(evaluation.estimate), "fresh": auc(fresh.y, fitted.learner.suitability(fresh.X))}
