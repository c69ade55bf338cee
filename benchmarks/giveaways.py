"""How often a layer made from the records is caught, and how often a real predictor is accused."""

import time
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from inaturalist import real_species, records, species_names
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from redstart.algorithms import defaults
from redstart.algorithms.geodesy import geocentric
from redstart.algorithms.samples.leakage import find_leaking_predictors
from redstart.algorithms.samples.samples import Samples

SIDE = 150
HABITATS = "patches", "ponds", "cover of ponds", "distance to ponds", "distance to rivers", "one summit", "many summits"


def made_from_records(samples, places):
    """Layers at 10′ that a user might make from all the records, before they were thinned to one a cell."""
    cells = np.floor(samples.lonlat * 6)
    occupied, counts = np.unique(np.floor(places * 6), axis=0, return_counts=True)
    squares = cdist(cells, occupied, "sqeuclidean").astype(np.float32)
    ground = KDTree(geocentric(*places.T)).query(geocentric(*((cells + 0.5) / 6).T))[0]
    layers = {"count": (squares == 0) @ counts, "distance in degrees": squares.min(axis=1) ** 0.5, "distance": ground}
    for radius in (3, 8, 20):
        layers[f"density within {radius} cells"] = np.maximum(1 - squares / radius**2, 0) ** 2 @ counts
    return pd.DataFrame(layers, dtype=float)


def specialist(habitat, presences, seed):
    """A species of a small part of a virtual landscape. The predictor `driver` is real, and scores an AUC near 0.99."""
    random, cells = np.random.default_rng(seed), np.indices((SIDE, SIDE))
    smooth, other = (ndimage.gaussian_filter(random.normal(size=(SIDE, SIDE)), 6) for _ in range(2))
    to_pond = ndimage.distance_transform_edt(random.random((SIDE, SIDE)) > 25 / SIDE**2)
    to_river = ndimage.distance_transform_edt((smooth > 0) == np.roll(smooth > 0, 1, 0))
    to_summit, patch = np.hypot(*(cells - SIDE / 2)), smooth > np.quantile(smooth, 0.98)
    driver, chance = {
        "patches": (patch, patch),
        "ponds": (to_pond <= 2, to_pond <= 2),
        "cover of ponds": (cover := ndimage.gaussian_filter((to_pond == 0) * 1.0, 1.5), cover),
        "distance to ponds": (to_pond, to_pond <= 2),
        "distance to rivers": (to_river, np.exp(-2 * to_river)),
        "one summit": (to_summit, np.exp(-((to_summit / 8) ** 2))),
        "many summits": (smooth, smooth > np.quantile(smooth, 0.99)),
    }[habitat]
    found = np.unique(random.choice(SIDE**2, presences, p=chance.ravel() / chance.sum()))
    rows = np.append(found, random.choice(SIDE**2, 10_000, replace=False))
    X = pd.DataFrame({"driver": driver.ravel()[rows], "other": other.ravel()[rows]}, dtype=float)
    return Samples(X, (np.arange(len(rows)) < len(found)) * 1, None, cells.reshape(2, -1).T[rows] * 1.0, None, rows)


def giveaways(_):
    """Predictors that give the response away: layers made from the records, real climate, and virtual specialists."""
    outcomes, seconds = defaultdict(Counter), []

    def tally(case, found):
        outcomes[case]["left out" if any(one.certain for one in found) else "caution" if found else "no word"] += 1

    for name in species_names():
        samples = real_species(name, points=defaults.BACKGROUND_POINTS)
        start = time.process_time()
        tally("real climate", list(find_leaking_predictors(samples).values()))
        seconds.append(time.process_time() - start)
        leaks = made_from_records(samples, records()[name][["longitude", "latitude"]].to_numpy())
        found = find_leaking_predictors(replace(samples, X=samples.X.join(leaks)))
        for case in leaks:
            tally(case, [found[case]] if case in found else [])
    for habitat in HABITATS:
        for seed, presences in enumerate((15, 50, 120, 300) * 10, 200):
            tally(
                f"specialist: {habitat}", list(find_leaking_predictors(specialist(habitat, presences, seed)).values())
            )
    for case, counts in outcomes.items():
        print(f"{case}: {dict(counts)}")
    print(
        f"The check takes {np.median(seconds):.2f} s of CPU for the median species, and at most {max(seconds):.2f} s."
    )
