"""Parameters that steer predictor selection, in every algorithm that has them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..algorithms import defaults
from ..algorithms.selection import SELECTORS
from . import declare


def method(words: Iterable[str] = SELECTORS, more_help: str = "") -> Any:
    return declare.choice(
        "SELECTION",
        "Predictor selection",
        "It is repeated inside each fold. forward adds predictors while the fit improves enough. The others are "
        "the methods of “Screen correlated predictors”, “Eliminate predictors”, “Reduce dimensions” and "
        f"“Rank predictors”. {more_help}".strip(),
        words,
    )


def max_predictors() -> Any:
    return declare.integer(
        "MAX_PREDICTORS",
        "Most predictors to keep",
        "The method's own rule may keep fewer.",
        None,
        0,
        defaults.MAX_BANDS,
    )


def keep() -> Any:
    return declare.text(
        "KEEP",
        "Predictors to always keep",
        "Names separated by semicolons. They stay even if they seem to give the response away.",
    )


def expert() -> Any:
    return declare.text(
        "EXPERT",
        "Expert lists or priorities",
        "For the expert and synthetic rules. Each line is a list, such as “bio1; bio12”. A predictor's priority is "
        "the number of lists that hold it, or is given as in “bio1=3”.",
        lines=True,
    )


def threshold() -> Any:
    return declare.number(
        "THRESHOLD",
        "Threshold",
        "If not set: |r| of 0.7; VIF of 10; 1% for contribution; 2% for reducevar; the top 50% for stepwise; and "
        "for expert, any priority above 0.",
        None,
        0,
    )


def uninformative() -> Any:
    return declare.choice(
        "UNINFORMATIVE",
        "Drop predictors that are constant over",
        "all: presences and background together. presences: as in the Fagus study, which can discard a "
        "specialist's best predictor.",
        ("all", "presences"),
    )


def correlation_sample() -> Any:
    return declare.table(
        "CORRELATION_SAMPLE", "Separate sample for correlations", "A table with the same predictor fields.", True
    )


def measures() -> list[Any]:
    return [
        uninformative(),
        declare.choice(
            "CORRELATION",
            "Correlation",
            "“auto” is Spearman for varsel, and else Pearson.",
            ("auto", "pearson", "spearman"),
        ),
        correlation_sample(),
        declare.choice(
            "IMPORTANCE",
            "Importance",
            "“auto” is MaxEnt's percent contribution, except for other learners, varsel and reducevar.",
            ("auto", "contribution", "permutation"),
        ),
        declare.integer(
            "PERMUTATIONS", "Shuffles for permutation importance", "More are steadier.", defaults.PERMUTATIONS, 1, 1000
        ),
    ]


def in_folds() -> list[Any]:
    """Return the parameters of a selection that is repeated in folds, beside the method and the most to keep."""
    return [keep(), expert(), threshold(), uninformative()]


def test() -> Any:
    return declare.table(
        "TEST", "Test set", "Other rows with the same fields. Without zeros, the samples' own are used.", True
    )


def landscape() -> Any:
    return declare.rasters(
        "PREDICTORS", "Rasters for AICc", "AICc normalises the model over them, or else over the background.", True
    )


def resamples(default: int = defaults.RESAMPLES) -> Any:
    return declare.integer(
        "RESAMPLES",
        "Resamples for stability",
        "Spatial resamples on which selection is repeated; the folds count.",
        default,
        0,
        1000,
    )


def stability() -> Any:
    return declare.number_result("STABILITY", "Stability index, with stand-ins as one: 1 is firm, 0 is random")
