"""Real and virtual species on the world's climate, and controls in which the predictors cannot matter."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from common import data
from scipy import fft, ndimage
from virtual import REGIONS, region, virtual_species

from redstart.algorithms.background.points import BackgroundSettings
from redstart.algorithms.evaluation.crossvalidation import Procedure
from redstart.algorithms.geodesy import WGS84, geocentric
from redstart.algorithms.learners import make_learner
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.selection import make_selector
from redstart.algorithms.tables.table import Table
from redstart.algorithms.workflows.sampling import build_samples, records_and_background
from redstart.algorithms.workflows.species import MapPaths, SpeciesSettings, model_species

BACKGROUND_POINTS = 3000


@cache
def world():
    return RasterStack.open(data("worldclim").glob("bio*.tif"))


@cache
def climate():
    """The whole of `world` as predictors × rows × columns, with NaN at sea."""
    window = world().grid.window
    picks, values = world().read_tile(window)
    layers = np.full((len(values), *window.shape), np.nan, np.float32)
    rows, columns = window.cells(picks)
    layers[:, rows, columns] = values
    return layers


@cache
def records():
    return dict(list(pd.read_csv(data("inaturalist/records.csv.gz")).groupby("species")))


def species_names(part="test"):
    """Every other species. Methods are developed on the part "development", and reported on the part "test"."""
    return sorted(records())[part == "test" :: 2]


def table_at(longitude, latitude):
    return Table(pd.DataFrame(index=range(len(longitude))), np.array(longitude), np.array(latitude), WGS84)


def main_job(table, folder, stack=None, **settings):
    """The main job's result and maps, without the resamples, on which neither the verdict nor the maps depend."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = MapPaths(*(folder / f"{name}.tif" for name in ("suitability", "binary", "range")))
    seed = settings.get("seed", 0)
    procedure = Procedure(make_selector("forward", seed=seed), make_learner("ensemble", seed=seed))
    settings = SpeciesSettings(**{"procedure": procedure, "resamples": 0, "size_curve": False, **settings})
    return model_species(table, stack or world(), paths, settings), paths


def samples_at(longitude, latitude, seed=0, points=BACKGROUND_POINTS):
    """The samples that the main job makes from records at these places."""
    placed = records_and_background(table_at(longitude, latitude), world(), BackgroundSettings(points=points), seed)
    return build_samples(*placed, world())[1]


def real_species(name, seed=0, points=BACKGROUND_POINTS):
    return samples_at(records()[name]["longitude"], records()[name]["latitude"], seed, points)


def _cells(samples):
    return world().grid.cells(*samples.lonlat.T, WGS84)


def _with_values(samples, values):
    known = np.flatnonzero(np.isfinite(values).all(axis=0))
    return replace(samples, X=pd.DataFrame(values.T.astype(float), columns=samples.names)).take(known)


def with_climate_from_elsewhere(samples, random):
    """The same places under the climate of land at least 30° away. Rows that then fall at sea are dropped."""
    rows, columns = _cells(samples)
    height, width = climate().shape[1:]
    land, best = np.isfinite(climate()[0]), (-1, None)
    for _ in range(300):
        down, across = random.integers(-height // 2, height // 2), random.integers(180, width - 180)
        moved = (rows + down) % height, (columns + across) % width
        share = min(land[moved][samples.y == label].mean() for label in (0, 1))
        best = max(best, (share, moved), key=lambda trial: trial[0])
        if share >= 0.8:
            break
    return _with_values(samples, climate()[:, best[1][0], best[1][1]])


@cache
def _noise(sigma):
    """One field that wraps around, large enough to be read at many unrelated offsets."""
    white = np.random.default_rng(sigma).normal(size=(4096, 4096)).astype(np.float32)
    return fft.irfft2(ndimage.fourier_gaussian(fft.rfft2(white), sigma, n=4096))


def noise_at(rows, columns, sigma, random):
    """Standard normal noise that is smoothed over `sigma` cells."""
    field, (down, across) = _noise(sigma), random.integers(4096, size=2)
    return field[(rows + down) % 4096, (columns + across) % 4096] / field[::16, ::16].std()


def with_noise(samples, sigma, random):
    cells = _cells(samples)
    return _with_values(samples, np.array([noise_at(*cells, sigma, random) for _ in samples.names]))


def random_clusters(clusters, random):
    """60 to 300 records in clusters 1.5 to 5 cells wide, at random places of a region, on its real climate."""
    cells = region(random.integers(len(REGIONS)))
    centres = random.choice(random.choice(len(cells), clusters), random.integers(60, 300))
    offsets = random.normal(size=(2, len(centres))) * random.uniform(1.5, 5) / 6
    return samples_at(cells.x[centres] + offsets[0], cells.y[centres] + offsets[1])


@dataclass
class Recorded:
    """A virtual species, the cells of its region that it has reached, and its records."""

    species: object
    reached: np.ndarray
    table: Table


def recorded_species(seed, biased=False):
    """A virtual species as the main job sees it.

    If `biased`, it reaches only the 30 to 70% of its habitat that lies nearest to a random origin, and it is
    sought with an effort that is patchy at two scales and about 25 times as high in the best tenth of the cells as
    in the worst.
    """
    species = virtual_species(seed)
    cells, random, chance = species.cells, species.random, species.suitability
    reached = np.ones(len(cells), bool)
    if biased:
        places = geocentric(cells.x, cells.y)
        origin = places[random.choice(len(cells), p=chance / chance.sum())]
        nearest_first = np.argsort(np.linalg.norm(places - origin, axis=1))
        reached[nearest_first] = np.cumsum(chance[nearest_first]) <= random.uniform(0.3, 0.7) * chance.sum()
        where = world().grid.cells(cells.x, cells.y, WGS84)
        effort = np.exp(0.65 * (noise_at(*where, 2, random) + noise_at(*where, 20, random)))
        chance = chance * reached * effort + 1e-12
    chosen = random.choice(len(cells), species.records, False, chance / chance.sum())
    return Recorded(species, reached, table_at(cells.x[chosen], cells.y[chosen]))


def with_random_classes(samples, sigma, random):
    """Three categorical predictors of 4, 8 and 16 classes of uneven size, in patches about `sigma` cells wide."""
    cells, X = _cells(samples), {}
    for classes in (4, 8, 16):
        fields = [noise_at(*cells, sigma, random) + 0.5 * random.normal() for _ in range(classes)]
        X[f"cover{classes}"] = pd.Categorical(np.argmax(fields, axis=0).astype(float))
    return replace(samples, X=pd.DataFrame(X))


def with_climate_classes(samples):
    """Temperature and rain as one categorical predictor of nine classes, in no meaningful order."""
    warm, wet = (pd.qcut(samples.X[name].rank(), 3, labels=False, duplicates="drop") for name in ("bio1", "bio12"))
    return replace(samples, X=pd.DataFrame({"zone": pd.Categorical((3.0 * warm + wet) * 4 % 9)}))


def with_repeats(samples, random):
    """Each presence up to a dozen times, as in a table that was not reduced to one record for each cell."""
    times = np.where(samples.y == 1, random.geometric(0.35, len(samples)).clip(max=12), 1)
    repeated = samples.take(np.repeat(np.arange(len(samples)), times))
    return replace(repeated, xy_km=repeated.xy_km + random.uniform(-5, 5, repeated.xy_km.shape) * repeated.y[:, None])
