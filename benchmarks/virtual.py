"""Virtual species on the real WorldClim layers, with known drivers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from common import data
from scipy.optimize import linear_sum_assignment
from scipy.special import expit
from scipy.stats import norm, rankdata

from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.samples.reading import read_samples
from redstart.algorithms.tables.table import Table

# West, south, east, north.
REGIONS = (
    (-10, 36, 35, 62),
    (-125, 25, -75, 52),
    (-75, -35, -38, 3),
    (12, -34, 41, 5),
    (113, -39, 154, -12),
    (70, 10, 122, 42),
)


@cache
def region(number):
    stack = RasterStack.open(data("worldclim").glob("bio*.tif"))
    window = stack.grid.covered_by_box(REGIONS[number], stack.grid.crs)
    picks, values = stack.read_tile(window)
    return Table(pd.DataFrame(values.T, columns=stack.names), *stack.grid.centres(*window.cells(picks)), stack.grid.crs)


@dataclass
class Virtual:
    cells: Table
    drivers: list
    suitability: np.ndarray
    records: int
    random: np.random.Generator
    # Gives the suitability of any cells from their climate.
    respond: Callable

    def sample(self, presences, background, among=None):
        """Distinct cells, drawn from those marked in `among`."""
        rows = np.arange(len(self.cells)) if among is None else np.flatnonzero(among)
        chance = self.suitability[rows] / self.suitability[rows].sum()
        chosen = [*self.random.choice(rows, presences, False, chance), *self.random.choice(rows, background, False)]
        table = self.cells.take(np.array(chosen))
        table.frame["presence"] = np.repeat([1, 0], [presences, background])
        return read_samples(table)


def virtual_species(seed):
    """Two to four drivers, correlated under 0.7, each with a bell-shaped or a rising or falling response.
    In half of the species, the second driver's optimum shifts with the first. It has 50 to 400 records."""
    random = np.random.default_rng(seed)
    cells = region(seed % len(REGIONS))
    z = cells.frame.apply(lambda column: norm.ppf(rankdata(column) / (len(column) + 1)))
    drivers, wanted, alike = [], random.integers(2, 5), z.corr().abs()
    for name in random.permutation(list(z.columns)):
        if len(drivers) < wanted and all(alike.loc[name, other] < 0.7 for other in drivers):
            drivers.append(name)
    interacting, responses = random.random() < 0.5, []
    for at in range(len(drivers)):
        centre, tied = random.uniform(-0.8, 0.8), at == 1 and interacting
        tilt = random.choice([-0.6, 0.6]) if tied else 0
        if random.random() < 0.5 or tied:
            responses.append((centre, tilt, random.uniform(0.4, 0.9), None))
        else:
            responses.append((centre, tilt, None, random.choice([-1, 1]) * random.uniform(2, 4)))

    def respond(climate):
        scores = [_normal_scores(climate[name], cells.frame[name], z[name]) for name in drivers]
        suitability = np.ones(len(climate))
        for own, (centre, tilt, width, slope) in zip(scores, responses):
            shifted = own - centre - tilt * scores[0]
            suitability *= expit(slope * shifted) if width is None else np.exp(-0.5 * (shifted / width) ** 2)
        return suitability + 1e-9

    records = int(np.exp(random.uniform(np.log(50), np.log(400))))
    return Virtual(cells, drivers, respond(cells.frame), records, random, respond)


def _normal_scores(values, known, scores):
    known, first = np.unique(known, return_index=True)
    return np.interp(values, known, scores.to_numpy()[first])


def found(species, selected):
    """How many drivers are matched one to one by a selected predictor: itself, or a stand-in with |r| ≥ 0.9."""
    alike = species.cells.frame.corr().loc[species.drivers, list(selected)].abs().to_numpy() >= 0.9
    return int(alike[linear_sum_assignment(alike, maximize=True)].sum())
