"""Parameters that mean the same in every algorithm that has them. `readers` turns them into objects."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..algorithms import defaults
from ..algorithms.learners import LEARNERS
from . import declare


def occurrences() -> Any:
    return declare.table("OCCURRENCES", "Species records", "Points, or a table with longitude and latitude columns.")


def predictors() -> Any:
    return declare.rasters(
        "PREDICTORS",
        "Predictor rasters",
        "Every band is a predictor, named after its layer or, in a multi-band file, its description. "
        "Layers may differ in CRS, extent and cell size.",
    )


def categorical_rasters() -> Any:
    return declare.text(
        "CATEGORICAL",
        "Names of categorical predictors",
        "Layers that hold class codes, such as land cover, separated by semicolons. If empty, those with a "
        "colour table or class names are categorical; “none” turns that off.",
    )


def species() -> Any:
    return declare.text(
        "SPECIES",
        "Species",
        "Which species to use when the records are of several; * pools them. It titles the report.",
    )


def labels() -> Any:
    return declare.text(
        "LABELS",
        "Labels for predictors and classes",
        "Your own words for reports and figures, one on each line: “bio1 = Mean temperature (°C)” for a predictor, "
        "or “landcover:3 = Forest” for a class. Tables and results keep the plain names.",
        lines=True,
    )


def sensitive() -> Any:
    return declare.flag(
        "SENSITIVE",
        "Sensitive species",
        "Keeps the records, all maps and all coordinates out of reports, and coordinates out of the model file. "
        "The suitability map and the tables still show where the species lives.",
        False,
    )


def seed() -> Any:
    return declare.integer("SEED", "Random seed", "The same inputs and seed give the same result.", defaults.SEED, 0)


def samples_table() -> Any:
    return declare.table(
        "SAMPLES", "Samples", "A 0/1 response and a field for each predictor; optionally “fold” and “weight”."
    )


def response(optional: bool = False) -> Any:
    return declare.field(
        "RESPONSE", "Response field", "1 for a presence, 0 for an absence or background.", "presence", optional=optional
    )


def predictor_fields() -> list[Any]:
    return [
        declare.fields(
            "FIELDS",
            "Predictor fields",
            "If empty: the predictors that “Sample rasters” added or, in another table, every numeric field that "
            "is not an id, a coordinate or a date.",
        ),
        declare.fields(
            "CATEGORICAL", "Categorical fields", "Fields that hold classes, beyond those the table records."
        ),
    ]


def samples() -> list[Any]:
    zeros = declare.choice(
        "ZEROS",
        "What the zeros are",
        "It affects the Boyce index and the report's wording. “auto” is what the table records, or else background.",
        ("auto", *defaults.ZEROS),
    )
    return [samples_table(), response(), *predictor_fields(), *declare.advanced(zeros, labels())]


def clean() -> Any:
    return declare.flag(
        "CLEAN",
        "Apply the safe cleaning rules",
        "Leaves out 0/0, fossil, captive and very uncertain records, and moves those just offshore to land.",
        True,
    )


def background(method_name: str) -> list[Any]:
    return [
        declare.choice(
            method_name,
            "Background area",
            "auto: real absences if there are any, else the study area, else a buffer. buffer: around the records. "
            "polygon: in the study area. extent: wherever the rasters have data, which flatters a model if that is "
            "far beyond the species' range. nearby: one point close to each record. ring: not too near any. "
            "dissimilar: in environments unlike the presences'. absences: no background.",
            defaults.BACKGROUND_METHODS,
        ),
        declare.polygons(
            "STUDY_AREA", "Study area", "Takes the place of the buffer. Records outside it are left out and counted."
        ),
        declare.number(
            "DISTANCE",
            "Distance from the records, in km",
            "If not set: for a buffer, the records' median distance from their centre; for “nearby”, 50 km.",
            None,
            0,
        ),
        *declare.advanced(
            declare.number(
                "INNER_DISTANCE", "Inner distance of the ring, in km", "No point falls nearer to a record.", None, 0
            ),
            clean(),
        ),
        declare.integer(
            "COUNT",
            "Background points",
            "At most one falls in a cell, so a small area gets fewer.",
            defaults.BACKGROUND_POINTS,
            1,
            defaults.MAX_BACKGROUND_POINTS,
        ),
    ]


def sampling_bias() -> list[Any]:
    return [
        declare.table(
            "TARGET_GROUP",
            "Target group",
            "Records of species that are sought in the same way. Their sites become the background, which cancels "
            "uneven sampling. It is the best correction when you have such records.",
            True,
        ),
        *declare.advanced(
            declare.raster("BIAS", "Bias raster", "Sampling effort. Background is drawn in proportion to it."),
            declare.number("THINNING", "Least distance between records, in km", "Closer ones are left out.", None, 0),
            declare.table(
                "ABSENCES",
                "Real absences",
                "They replace the background. Records with 0 in a “presence” field serve too.",
                True,
            ),
        ),
    ]


def folds(method_name: str = "FOLD_METHOD", count: int = defaults.FOLDS) -> list[Any]:
    return [
        declare.choice(
            method_name,
            "Kind of folds",
            "Spatial blocks test the model on places it has not seen. Random folds give higher, less honest scores.",
            defaults.FOLD_METHODS,
        ),
        declare.integer("FOLDS", "Number of folds", "It drops if a fold would lack a class.", count, 2, 100),
        declare.number(
            "BLOCK_SIZE",
            "Block size, in km",
            "If not set: twice the reach of the predictors' autocorrelation, or the most that the study area allows.",
            None,
            0,
        ),
    ]


def learner(default: str = defaults.LEARNER) -> list[Any]:
    return [
        declare.choice(
            "LEARNER",
            "Learner",
            "The ensemble averages MaxEnt, forests and boosted trees. “lightgbm” needs the LightGBM package.",
            LEARNERS,
            default,
        ),
        *declare.advanced(
            declare.text(
                "FEATURES",
                "MaxEnt features",
                "Letters from l (linear), q (quadratic), p (product), h (hinge) and t (threshold). "
                "“auto” is l under 10 presences, lq under 15, lqh under 80, and else lqph.",
                "auto",
            ),
            declare.number("REGULARIZATION", "MaxEnt regularisation multiplier", "Higher is smoother.", 1.0, 0.001),
            add_presences(),
            declare.integer(
                "TREES", "Trees in a forest", "More give a smoother, slower map.", defaults.TREES, 1, 10_000
            ),
        ),
    ]


def add_presences() -> Any:
    return declare.flag("ADD_PRESENCES", "MaxEnt: add presences to the background", "As maxnet does.", True)


def scale(words: Iterable[str] = defaults.MAXENT_SCALES) -> Any:
    return declare.choice(
        "SCALE",
        "MaxEnt output",
        "For the maxent learner alone. cloglog and logistic run from 0 to 1; raw sums to 1 over the background.",
        words,
    )


def model() -> Any:
    return declare.file("MODEL", "Model", "A file saved by “Train a model” or “Model a species”.")


def model_input() -> list[Any]:
    return [model(), *declare.advanced(scale(("model", *defaults.MAXENT_SCALES)), clamp())]


def check_units() -> Any:
    return declare.flag(
        "CHECK_UNITS", "Check the units", "Stops the run if a layer seems to be in other units than in training.", True
    )


def extra_maps(default: list[str]) -> Any:
    return declare.choice(
        "MAPS",
        "Maps of trust and explanation",
        "mess: similarity to the training rows. clamping: predictors held at their limits. applicability: where the "
        "held-out score holds. spread: how far models disagree. limiting: the limiting factor.",
        defaults.EXTRA_MAPS,
        default,
    )


def spread() -> Any:
    return declare.choice(
        "SPREAD", "Spread across", "“auto” is an ensemble's members, and otherwise folds.", ("auto", "members", "folds")
    )


def maps_folder() -> Any:
    return declare.folder_output("FOLDER", "Folder for the maps", "GeoTIFFs, each with a style file beside it.")


def extrapolated() -> Any:
    return declare.number_result("EXTRAPOLATED", "Share of the map with a predictor outside its training range")


def matches() -> Any:
    return declare.pairs(
        "MATCHES",
        "Matches, where names do not tell",
        "A predictor, and the part of its layers' names that marks them, or “present” to hold it as it is.",
        ["Predictor", "Layer"],
    )


def scheduler() -> Any:
    return declare.text(
        "SCHEDULER",
        "Dask scheduler",
        "An address such as tcp://host:8786, of a cluster that you trust. If empty, this computer does the work.",
    )


def map_extent() -> Any:
    return declare.extent("EXTENT", "Extent of the map", "It takes the place of the default area.")


def map_area() -> Any:
    return declare.choice(
        "MAP_AREA",
        "Area of the map",
        "surroundings: the study area and what lies around it. whole: all that the rasters share. auto: whole for "
        "rasters of a region, and surroundings for those that reach far beyond, such as the world's.",
        defaults.MAP_AREAS,
        optional=True,
    )


def clamp() -> Any:
    return declare.flag(
        "CLAMP",
        "MaxEnt: clamp predictors",
        "For the maxent learner alone. Holds them within their training range.",
        True,
    )


def wider_rasters() -> Any:
    return declare.rasters(
        "PREDICTORS",
        "Rasters of a wider area",
        "If they reach far beyond the samples, the ensemble uses them to rule out other environments, as "
        "“Model a species” does.",
        True,
    )


def no_analogue() -> Any:
    return declare.extra_raster(
        "NO_ANALOGUE", "No analogue", "1 where a predictor is outside its training range. It is drawn over the map."
    )


def suitability() -> Any:
    return declare.raster_output("SUITABILITY", "Suitability", "A GeoTIFF, with a style file beside it.")


def model_output() -> Any:
    return declare.file_output("MODEL", "Model", "A file for “Predict a map” and “Predict at points”.")


def report() -> Any:
    return declare.file_output("REPORT", "Report", "One self-contained web page.", "HTML files (*.html)")


def selected() -> Any:
    return declare.text_result("SELECTED", "Selected predictors")


def verdict() -> list[Any]:
    return [
        declare.text_result("SKILL", "Whether the map predicts: useful, unclear or none"),
        declare.number_result("EVIDENCE_P", "The predictors' p-value against random maps of the same smoothness"),
        declare.text_result("SUPPORTED", "Those of the predictors that beat such maps"),
        declare.number_result("POSITION_AUC", "Held-out AUC of position alone"),
    ]


def scores(kind: str = "Held-out") -> list[Any]:
    labels = {
        "AUC": f"{kind} AUC",
        "AUC_LOW": "Lower end of the AUC's 95% interval",
        "AUC_HIGH": "Upper end of the AUC's 95% interval",
        "P_VALUE": "One-sided p-value against chance",
        "TSS": f"{kind} TSS",
        "BOYCE": f"{kind} Boyce index",
    }
    return [declare.number_result(name, label) for name, label in labels.items()]


def threshold() -> list[Any]:
    return [
        declare.choice(
            "RULE",
            "Threshold rule",
            "auto: the model's own, which is training_balance, a steadier form of the highest sensitivity + "
            "specificity. Rules that start with “training” use the training rows, and the others held-out predictions.",
            ("auto", *defaults.THRESHOLD_RULES),
        ),
        declare.number(
            "THRESHOLD", "Threshold", "A cell at or over it is suitable. It replaces the rule.", None, -1e9, 1e9
        ),
    ]


def optional_model() -> Any:
    return declare.file(
        "MODEL", "Model", "The model that made the map, if the map lacks its thresholds.", optional=True
    )


def threshold_result() -> Any:
    return declare.number_result("THRESHOLD", "Threshold used")
