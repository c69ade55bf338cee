"""The recommender file. See docs/recommendation.md."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ..learners.archive import read_archive, write_archive
from ..learners.base import Arrays, arrays_with_prefix
from .community import Community, Sites
from .encoding import Encoding
from .recommender import Part, Recommender

VERSION = 1
_KIND = "recommender"
_MOST_PARTS = 2_000
_MOST_PATCH = 99


def save_recommender(recommender: Recommender, path: str | Path) -> None:
    community, counts = recommender.community, recommender.community.counts.tocoo()
    description = {
        "species": community.species,
        "predictors": community.names,
        "categorical": community.categorical,
        "patch": recommender.patch,
        "parts": [{"kind": part.kind, "weight": part.weight} for part in recommender.parts],
        "settings": recommender.settings,
    }
    arrays = {
        "position": community.sites.position,
        "values": community.sites.values,
        "records": np.array([counts.row, counts.col, counts.data], np.int32),
        **{f"encoding/{name}": array for name, array in recommender.encoding.arrays.items()},
    }
    for number, part in enumerate(recommender.parts):
        arrays.update({f"{number}/{name}": array for name, array in {**part.arrays, "columns": part.columns}.items()})
    write_archive(path, _KIND, VERSION, description, arrays)


def load_recommender(path: str | Path) -> Recommender:
    return read_archive(path, _KIND, VERSION, _rebuild)


def _rebuild(description: dict[str, Any], arrays: Arrays) -> Recommender:
    species, names = (list(map(str, description[key])) for key in ("species", "predictors"))
    sites, (site, column, number) = Sites(arrays["position"], arrays["values"]), arrays["records"]
    # This form of the constructor checks the indices, which compiled code later follows.
    counts = sparse.csr_matrix((number.astype(np.float32), (site, column)), (len(sites), len(species)))
    community = Community(species, sites, counts, names, list(description["categorical"]))
    if sites.values.shape != (len(names), len(sites)) or len(set(species)) < len(species):
        raise ValueError("its names do not match its arrays")
    if min(number.min(), community.by_site.min(), community.by_species.min()) < 1:
        raise ValueError("it has a site or species without records")
    if not 1 <= description["patch"] <= _MOST_PATCH or len(description["parts"]) > _MOST_PARTS:
        raise ValueError("its settings are impossible")
    parts = [
        Part(entry["kind"], float(entry["weight"]), arrays[f"{at}/columns"], arrays_with_prefix(str(at), arrays))
        for at, entry in enumerate(description["parts"])
    ]
    encoding = Encoding(community, arrays_with_prefix("encoding", arrays))
    recommender = Recommender(encoding, parts, int(description["patch"]), dict(description["settings"]))
    # Arrays that do not fit together fail here, and not halfway through the sites.
    if not (recommender.probabilities(sites.take(slice(2))) > 0).all():
        raise ValueError("it gives impossible probabilities")
    return recommender
