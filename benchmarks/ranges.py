"""Whether maps, areas and their change can be believed: on real species, and on virtual ones whose truth is known."""

from functools import partial

import numpy as np
import pandas as pd
from common import data, each
from inaturalist import (
    BACKGROUND_POINTS,
    climate,
    main_job,
    recorded_species,
    records,
    samples_at,
    species_names,
    table_at,
    world,
)
from nceas import every_species, samples_from
from osgeo import gdal
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from virtual import REGIONS, found

from redstart.algorithms import defaults
from redstart.algorithms.background.points import BackgroundSettings
from redstart.algorithms.evaluation.calibration import by_tenths
from redstart.algorithms.evaluation.crossvalidation import Procedure, cross_validate_and_fit
from redstart.algorithms.geodesy import WGS84, geocentric
from redstart.algorithms.learners import make_learner
from redstart.algorithms.learners.ensemble import Ensemble
from redstart.algorithms.mapping.mapset import MapSet
from redstart.algorithms.mapping.marks import SUITABLE
from redstart.algorithms.measures.metrics import auc
from redstart.algorithms.rasters.sources import RasterSource
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.samples.folds import FoldSettings, with_folds
from redstart.algorithms.selection import make_selector
from redstart.algorithms.tables.reading import read_table
from redstart.algorithms.workflows.auxiliary_data import with_wider_area
from redstart.algorithms.workflows.projection import ProjectionSettings, project
from redstart.algorithms.workflows.training import train_model

SEEDS = range(5)
# Methods are developed on virtual species with lower seeds.
VIRTUAL = range(1000, 1100)
TEMPERATURES = ("bio1", "bio5", "bio6", "bio8", "bio9", "bio10", "bio11")
RAIN = ("bio12", "bio13", "bio14", "bio16", "bio17", "bio18", "bio19")


def real_maps(folder):
    """The default job on 30 test species and the sloth, with five seeds each."""
    names = [*species_names()[::4][:30], "sloth"]
    table = each(partial(_mapped, folder), [(name, seed) for name in names for seed in SEEDS])
    sloth = table["name"] == "sloth"
    by_species, first = table[~sloth].groupby("name"), table[~sloth & (table["seed"] == 0)]
    print(f"SKILL: {first['skill'].value_counts().to_dict()}; the sloth's: {', '.join(table['skill'][sloth])}")
    print(f"The same SKILL on all seeds: {(by_species['skill'].nunique() == 1).sum()} of {len(first)}")
    for column in ("range", "suitable"):
        ratio = by_species[column].max() / by_species[column].min()
        print(
            f"Largest {column} area over the smallest: at most 1.2 for {(ratio <= 1.2).sum()}; most {ratio.max():.2f}"
        )
    print(f"Far share of the suitable area: median {first['far'].median():.3f}, most {first['far'].max():.3f}")
    warm = table[table["warm"].eq(True)]
    print(f"Suitable share of the cold land, for {warm['name'].nunique()} warm species: most {warm['cold'].max():.4f}")


def _mapped(folder, item):
    name, seed = item
    if name == "sloth":
        stack = RasterStack.open(data("americas").glob("bio*.tif"), ["biome"])
        result = main_job(read_table(data("americas/bradypus.csv")), folder / f"sloth{seed}", stack, seed=seed)[0]
        yield {"name": name, "seed": seed, "skill": result.assessment.verdict.skill}
        return
    own = records()[name]
    result, paths = main_job(table_at(own["longitude"], own["latitude"]), folder / f"{name} {seed}", seed=seed)
    samples, grid = result.samples, world().grid
    rows, columns = np.nonzero(gdal.Open(str(paths.binary)).ReadAsArray() == SUITABLE)
    cells = rows + result.window.top, columns + result.window.left
    places, trained = geocentric(*grid.centres(*cells)), geocentric(*samples.lonlat.T)
    far = (cKDTree(trained[samples.y == 1]).query(places)[0] > 1000) & (cKDTree(trained).query(places)[0] > 100)
    cold = _land(lambda land, _: land["bio1"] < -150)[0]
    yield {
        "name": name,
        "seed": seed,
        "skill": result.assessment.verdict.skill,
        "range": result.range.km2,
        "suitable": result.areas["suitable_km2"],
        "far": np.average(far, weights=grid.cell_areas(*cells)),
        "warm": samples.X["bio1"][samples.y == 1].median() > 150,
        # Cells with no analogue count here too, which is stricter than the binary map.
        "cold": (result.model.learner.suitability(cold) >= result.threshold).mean(),
    }


def _land(wanted, step=7):
    """The climate and geocentric positions of every `step`th land cell that is `wanted` by its climate and latitude."""
    rows, columns = (part[::step] for part in np.nonzero(np.isfinite(climate()).all(axis=0)))
    land, (x, y) = (
        pd.DataFrame(climate()[:, rows, columns].T, columns=world().names),
        world().grid.centres(rows, columns),
    )
    kept = np.asarray(wanted(land, y))
    return land[kept], geocentric(x[kept], y[kept])


class Unbounded(Ensemble):
    """The ensemble's members alone, which hold their last value beyond the training range."""

    def _fit(self, *arguments):
        return {key: array for key, array in super()._fit(*arguments).items() if key != "deviations"}


def far_populations(folder):
    """Train on a species' largest group of cells, linked at 1,500 km, and score its other groups of 12 or more."""
    table = each(_transferred, filter(None, map(_split, records())))
    print(f"{table['name'].nunique()} species")
    print(table.groupby("model", sort=False)[["far", "home"]].mean().round(3).to_string())


def _split(name):
    own = records()[name]
    cells = np.unique(
        np.array(world().grid.cells(own["longitude"].to_numpy(), own["latitude"].to_numpy(), WGS84)), axis=1
    )
    cells = cells[:, np.isfinite(world().values_at(*cells)).all(axis=0)]
    places = cKDTree(geocentric(*world().grid.centres(*cells)))
    group = connected_components(places.sparse_distance_matrix(places, 1500))[1]
    sizes = np.bincount(group)
    home = group == sizes.argmax()
    far = ~home & (sizes[group] >= 12)
    return (name, cells[:, home], cells[:, far]) if far.any() else None


def _transferred(item):
    name, home, far = item
    samples = with_folds(samples_at(*world().grid.centres(*home), points=defaults.BACKGROUND_POINTS), FoldSettings(), 0)
    land, places = _land(lambda _, latitude: latitude > -60, 29)
    land = land[cKDTree(geocentric(*samples.lonlat.T)).query(places)[0] > 100]
    test = pd.concat([pd.DataFrame(world().values_at(*far).T, columns=world().names), land])
    there, forward = (np.arange(len(test)) < far.shape[1]).astype(int), make_selector("forward")
    for model, procedure, rows in (
        ("default", Procedure(forward, Ensemble()), with_wider_area(samples, Ensemble(), world())),
        ("without wider rasters", Procedure(forward, Ensemble()), samples),
        ("without fading either", Procedure(forward, Unbounded()), samples),
        ("MaxEnt on all predictors", Procedure(make_selector("none"), make_learner("maxent")), samples),
    ):
        evaluation, fitted = cross_validate_and_fit(procedure, rows)
        scores = fitted.learner.suitability(test)
        yield {"name": name, "model": model, "far": auc(there, scores), "home": evaluation.estimate.auc}


def true_level(species):
    """The suitability from which a cell is in the true range, which then holds 90% of the individuals."""
    ordered = np.sort(species.suitability)
    return ordered[np.searchsorted(np.cumsum(ordered), 0.1 * ordered.sum())]


def warmer(values):
    """Three degrees warmer, with a tenth less rain."""
    return {
        name: own + 30 if name in TEMPERATURES else own * 0.9 if name in RAIN else own for name, own in values.items()
    }


def true_change(species):
    cells, level = species.cells, true_level(species)
    areas = world().grid.cell_areas(*world().grid.cells(cells.x, cells.y, WGS84))
    now, then = (
        areas @ (species.respond(frame) >= level) for frame in (cells.frame, pd.DataFrame(warmer(cells.frame)))
    )
    return 100 * (then / now - 1)


def _region_job(recorded, seed, folder, **settings):
    extent, background = (REGIONS[seed % len(REGIONS)], WGS84), BackgroundSettings(points=BACKGROUND_POINTS)
    return (*main_job(recorded.table, folder, extent=extent, background=background, **settings), extent)


def _projected(model, present, futures, folder, extent=None):
    settings = ProjectionSettings(extent=extent)
    sources = ([RasterSource(str(path)) for path in paths] for paths in (present, futures))
    return project(model, *sources, settings, MapSet(lambda name: folder / f"projected_{name}.tif")).table


def warming(folder):
    """100 virtual species: their verdicts, each threshold rule's range, and their change under a warmer climate."""
    (folder / "warmer").mkdir()
    for name, values in warmer(dict(zip(world().names, climate()))).items():
        file = gdal.Translate(
            str(folder / "warmer" / f"{name}.tif"), str(data(f"worldclim/{name}.tif")), outputType=gdal.GDT_Float32
        )
        file.GetRasterBand(1).WriteArray(np.nan_to_num(values, nan=file.GetRasterBand(1).GetNoDataValue()))
        del file
    table = each(partial(_warmed, folder), VIRTUAL)
    table.to_csv(folder / "warming.csv")
    default = table[table["model"] == "default"]
    print(f"Passed {default['passed'].sum()} of {len(default)}; SKILL {default['skill'].value_counts().to_dict()}")
    print(
        f"Overlap with the true range (Jaccard)\n{default[list(defaults.THRESHOLD_RULES)].mean().round(3).to_string()}"
    )
    for model, rows in table.groupby("model", sort=False):
        error, width = (rows["change"] - rows["truth"]).abs(), (rows["high"] - rows["low"]).median()
        print(
            f"{model}: error in percentage points, median {error.median():.1f}, mean {error.mean():.1f}. The interval, "
            f"{width:.0f} wide, lies over the truth for {(rows['truth'] < rows['low']).sum()} "
            f"and under it for {(rows['truth'] > rows['high']).sum()}."
        )


def _warmed(folder, seed):
    recorded, own = recorded_species(seed), folder / str(seed)
    species, maxent = recorded.species, Procedure(make_selector("none"), make_learner("maxent"))
    for model, settings in (("default", {}), ("MaxEnt on all predictors", {"procedure": maxent})):
        result, _, extent = _region_job(recorded, seed, own, **settings)
        layers = (sorted(place.glob("bio*.tif")) for place in (data("worldclim"), folder / "warmer"))
        future = _projected(result.model, *layers, own, extent).iloc[1]
        scores, truth = (
            result.model.learner.suitability(species.cells.frame),
            species.suitability >= true_level(species),
        )
        yield {
            "seed": seed,
            "model": model,
            "passed": result.assessment.verdict.has_evidence,
            "skill": result.assessment.verdict.skill,
            **{rule: _jaccard(scores >= value, truth) for rule, value in result.model.thresholds.items()},
            "truth": true_change(species),
            "change": future["percent_change_with_dispersal"],
            **{end: future.get(f"percent_change_with_dispersal_{end}") for end in ("low", "high")},
            **future[["present_km2", "lost_km2", "kept_km2", "gained_km2", "uncertain_km2"]],
        }


def _jaccard(first, second):
    return (first & second).sum() / (first | second).sum()


def ranges(folder):
    """100 virtual species with biased sampling and limited dispersal: SUPPORTED, and RANGE against BINARY."""
    table = each(partial(_ranged, folder), VIRTUAL)
    for kind in ("supported", "selected"):
        hits = table[f"{kind} found"].sum()
        print(f"{kind}: precision {hits / table[kind].sum():.2f}, recall {hits / table['drivers'].sum():.2f}")
    print(
        f"Jaccard overlap with the truth: RANGE {table['range'].mean():.2f}, BINARY {table['binary'].mean():.2f}; "
        f"RANGE is better for {(table['range'] > table['binary']).sum()} of {len(table)}."
    )


def _ranged(folder, seed):
    recorded = recorded_species(seed, biased=True)
    species, (result, paths, _) = recorded.species, _region_job(recorded, seed, folder / str(seed))
    truth = (species.suitability >= true_level(species)) & recorded.reached
    rows, columns = world().grid.cells(species.cells.x, species.cells.y, WGS84)
    row = {"drivers": len(species.drivers)}
    for kind in ("range", "binary"):
        classes = gdal.Open(str(getattr(paths, kind))).ReadAsArray()
        row[kind] = _jaccard(classes[rows - result.window.top, columns - result.window.left] == SUITABLE, truth)
    for kind, names in (("supported", result.assessment.verdict.supported), ("selected", result.selector.selected_)):
        row.update({kind: len(names), f"{kind} found": found(species, names)})
    yield row


def myrcia(folder):
    """Myrcia on five seeds: its suitable area today and in the eight futures, in km²."""
    table = each(partial(_myrcia, folder), SEEDS)
    print(table.groupby("scenario", sort=False).agg(["min", "max"]).round(0).to_string())


def _myrcia(folder, seed):
    present, own = data("brazil/Current_variables.tif"), folder / str(seed)
    stack = RasterStack.open([present], ["SoilType"])
    model = main_job(read_table(data("brazil/myrcia.csv")), own, stack, seed=seed)[0].model
    table = _projected(model, [present], sorted(data("brazil").glob("wc2.1*.tif")), own)
    yield from table[["scenario", "suitable_km2", "suitable_low_km2", "suitable_high_km2"]].to_dict("records")


def probabilities(folder):
    """trainmodel on the SWI surveys in one colour of a 30 km checkerboard, with probabilities scored on the other."""
    table = each(_calibrated, (species for species in every_species() if species.region == "SWI"))
    print(table.agg(["mean", "max"]).round(3).to_string())


def _calibrated(species):
    sites, there = species.survey()
    seen = ((sites["x"] // 30_000 + sites["y"] // 30_000) % 2 == 0).to_numpy()
    if there[seen].sum() < defaults.MIN_PRESENCES:
        return
    samples = samples_from(sites.assign(presence=there)[seen].reset_index(drop=True), "absences")
    probability = train_model(samples, make_learner("ensemble"), 0).learner.suitability(sites[~seen])
    tenths = by_tenths(there[~seen], probability)
    yield {
        "error by tenths": (tenths["predicted"] - tenths["observed"]).abs().mean(),
        "Brier": np.mean((probability - there[~seen]) ** 2),
        "Brier by chance": there[~seen].var(),
    }
