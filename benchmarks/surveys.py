"""Whether the chosen survey sites are better than simpler choices, on virtual species whose truth is known."""

import numpy as np
from common import each
from inaturalist import table_at, world
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from virtual import REGIONS, virtual_species

from redstart.algorithms.background.areas import Polygons
from redstart.algorithms.conservation.shapes import polygon
from redstart.algorithms.geodesy import WGS84, geocentric
from redstart.algorithms.learners import make_learner
from redstart.algorithms.samples.reading import read_samples
from redstart.algorithms.workflows.surveying import SurveySettings, plan_survey
from redstart.algorithms.workflows.training import train_model

# The method was developed on species with lower seeds.
SPECIES = range(1000, 1036)
RECORDS, BACKGROUND, SITES, SURVEYS = 40, 1000, 30, 4
NEW_KM = 50


def survey_sites(folder):
    """New populations found, and the refitted model's gain, for 30 sites of each kind and 36 virtual species."""
    table = each(_surveyed, SPECIES)
    for measure, ours in (("populations", "aim populations"), ("gain", "aim model")):
        wide = table.pivot(index=["clustered", "seed"], columns="sites", values=measure).dropna(axis=1)
        lead = wide.drop(columns=ours).rsub(wide[ours], axis=0)
        print(f"\n{measure}\n{wide.mean().round(3).to_string()}\n{wide.groupby('clustered').mean().round(3).T}")
        for name, own in lead.items():
            print(f"Lead over {name}: {own.mean():.3f} ± {1.96 * own.sem():.3f}, ahead for {(own > 0).sum()} species")
    print(f"\nCorrelation with the truth before the survey: {table['before'].mean():.3f}")


def _surveyed(seed):
    species = virtual_species(seed)
    cells, random = species.cells, species.random
    places, truth = geocentric(cells.x, cells.y), species.suitability / species.suitability.max()
    # Half of the species were recorded mostly around three places.
    clustered, effort = seed // len(REGIONS) % 2 == 0, np.ones(len(cells))
    if clustered:
        effort = np.exp(
            -cKDTree(places[random.choice(len(cells), 3, False, truth / truth.sum())]).query(places)[0] / 200
        )
    known = random.choice(len(cells), RECORDS, False, truth * effort / (truth * effort).sum())
    background = random.choice(len(cells), BACKGROUND, False)

    def samples(presences):
        table = cells.take(np.append(presences, background))
        table.frame["presence"] = np.repeat([1, 0], [len(presences), BACKGROUND])
        return read_samples(table)

    def accuracy(learner):
        return np.corrcoef(learner.suitability(cells.frame[::5]), truth[::5])[0, 1]

    def gain(found):
        rows = samples(np.append(known, found))
        return accuracy(make_learner("maxent").fit(rows.X, rows.y)) - before

    model = train_model(samples(known), make_learner("maxent"), 0)
    before, to_known = accuracy(model.learner), cKDTree(places[known]).query(places)[0]
    best = np.argsort(-model.learner.suitability(cells.frame), kind="stable")
    records = table_at(cells.x[known], cells.y[known])
    chosen = {f"aim {aim}": _planned(model, records, seed, aim, places) for aim in ("populations", "model")}
    chosen["most suitable"] = best[to_known[best] > 0][:SITES]
    chosen["most suitable away from records"] = best[to_known[best] >= NEW_KM][:SITES]
    # Every kind of site meets the same populations. Random sites are drawn anew for each survey.
    surveys = [
        (random.random(len(cells)) < truth, random.choice(np.flatnonzero(to_known > 0), SITES, False))
        for _ in range(50)
    ]
    for name in (*chosen, "random"):
        finds = [(own := chosen.get(name, anywhere))[occupied[own]] for occupied, anywhere in surveys]
        refitted = name in ("aim model", "most suitable", "random")
        yield {
            "seed": seed,
            "clustered": clustered,
            "sites": name,
            "before": before,
            "populations": np.mean([_populations(places[found[to_known[found] >= NEW_KM]]) for found in finds]),
            "gain": np.mean(list(map(gain, finds[:SURVEYS]))) if refitted else np.nan,
        }


def _planned(model, records, seed, aim, places):
    """The cells of the sites that Redstart chooses within the species' region."""
    west, south, east, north = REGIONS[seed % len(REGIONS)]
    box = polygon([np.array([(west, south), (east, south), (east, north), (west, north), (west, south)])])
    settings = SurveySettings(aim, SITES, areas=Polygons((bytes(box.ExportToWkb()),), WGS84))
    sites = plan_survey(model, world().subset(model.names), records, settings).sites
    return cKDTree(places).query(geocentric(sites.x, sites.y))[1]


def _populations(places):
    """How many finds are far enough from all that were counted before them."""
    apart, counted = cdist(places, places) >= NEW_KM, []
    for at in range(len(places)):
        counted += [at] * bool(apart[at, counted].all())
    return len(counted)
