"""Parameters that the recommenders' algorithms share. `reading` turns them into objects."""

from __future__ import annotations

from typing import Any

from ...algorithms import recommendation
from .. import declare, record_fields, shared

FILES = "Redstart recommenders (*.recommender)"

MODEL_HELP = (
    "ensemble: forests and small networks. frequency: the commonest species, everywhere. nearest: the nearest "
    "records. cooccurrence: those, and the species that accompany them. forest. lightgbm: boosted trees, which need "
    "the LightGBM package. network: 5 layers of 256 units. groups: the mean of such networks on groups of predictors. "
    "selected: one on selected predictors."
)
INPUTS_HELP = "Whether a model sees the location, the predictors (environment), or both."
VALUES_HELP = "cell: the value at the point. patch: the mean of the 4 × 4 cells around it, or their commonest class."


def records() -> list[Any]:
    return [
        shared.occurrences(),
        record_fields.species_of_many(),
        shared.predictors(),
        shared.categorical_rasters(),
        *record_fields.parameters(with_species=False),
    ]


def sites() -> Any:
    return declare.table(
        "SITES",
        "Sites",
        "Points, or a table with longitude and latitude columns. Other shapes stand at their centroid.",
    )


def top() -> Any:
    return declare.integer(
        "TOP", "Species in a list", "Lists are shorter if there are fewer species.", recommendation.TOP, 1, 10_000
    )


def lists() -> list[Any]:
    return [
        top(),
        declare.text(
            "CANDIDATES",
            "Candidate species",
            "Only these are listed. Separate the names with semicolons. If empty, all.",
        ),
        *declare.advanced(
            declare.table("CANDIDATE_TABLE", "Table of candidate species", "More candidates, one in each row.", True),
            declare.field(
                "KNOWN_FIELD",
                "Field of species known at each site",
                "Names separated by semicolons. They are not listed again, and their usual companions move up.",
                None,
                "SITES",
                True,
            ),
        ),
    ]


def training() -> list[Any]:
    sized = "If not set, it is sized from the records."
    return [
        declare.flag(
            "TUNE",
            "Tune the model",
            "Tries five degrees of smoothing on held-out blocks. About ten times slower.",
            False,
        ),
        *declare.advanced(
            declare.integer("TREES", "Trees in a forest", "For forest and ensemble.", recommendation.TREES, 1, 1000),
            declare.integer("LEAF", "Least positions in a leaf", f"For forest and ensemble. {sized}", None, 1),
            declare.integer("NEIGHBOURS", "Nearest records", f"For nearest and cooccurrence. {sized}", None, 1),
            declare.integer("ROUNDS", "Boosting rounds", "For lightgbm.", recommendation.ROUNDS, 1, 1000),
            declare.integer("DEPTH", "Depth of boosted trees", "For lightgbm.", recommendation.DEPTH, 1, 16),
            declare.integer("EPOCHS", "Epochs", "For network, groups and selected.", recommendation.EPOCHS, 1, 1000),
            declare.text(
                "GROUPS",
                "Groups of predictors",
                "For groups. A group on each line, with semicolons between its names. If empty, five groups in the "
                "order of the names.",
                lines=True,
            ),
            declare.text(
                "FIELDS",
                "Selected predictors",
                "For selected. Names separated by semicolons. If empty, the half that a forest finds most important.",
            ),
            shared.clean(),
            shared.seed(),
        ),
    ]


def list_outputs() -> list[Any]:
    return [
        declare.table_output(
            "OUTPUT", "Recommended species", "site (its position, from 0), rank, species and probability.", points=False
        ),
        declare.table_output(
            "SUMMARY", "Sites with their best species", "The sites, with site, status and best.", optional=True
        ),
        declare.number_result("SKIPPED", "Sites without a list"),
    ]
