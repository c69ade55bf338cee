"""Scores of predictions. A row counts as predicted present when its score is at or over the threshold."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

LABELS = {
    "auc": "AUC",
    "tss": "TSS",
    "boyce": "Boyce",
    "accuracy": "Accuracy",
    "kappa": "Kappa",
    "f1": "F1",
    "omission": "Omission",
}


def placements(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return, for each score, the share of the others below it. Ties count half."""
    ordered = np.sort(others)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / (2 * len(others))


def auc(y: np.ndarray, scores: np.ndarray) -> float:
    """Return the chance that a presence outscores a zero."""
    return float(placements(scores[y == 1], scores[y == 0]).mean())


def best_threshold(y: np.ndarray, scores: np.ndarray) -> float:
    """Return the cut that maximises sensitivity + specificity, midway between two neighbouring scores."""
    ones, zeros = np.sort(scores[y == 1]), np.sort(scores[y == 0])
    skill = np.searchsorted(zeros, ones) / len(zeros) - np.searchsorted(ones, ones) / len(ones)
    lowest_kept = ones[np.argmax(np.round(skill, 12))]
    below = scores[scores < lowest_kept]
    return float((lowest_kept + below.max()) / 2 if len(below) else lowest_kept)


def balanced_threshold(y: np.ndarray, scores: np.ndarray) -> float:
    """Return the cut that maximises sensitivity + specificity once both are smoothed.

    The plain maximum lies on a flat ridge, and jumps along it with every small change. The kernel is half as wide
    again as Silverman's rule gives, which steadies the cut without shifting it on virtual species.
    """
    ones, cuts = scores[y == 1], np.linspace(scores.min(), scores.max(), 401)
    width = 1.5 * 1.06 * ones.std() * len(ones) ** -0.2
    if width < cuts[1] - cuts[0] or np.ptp(scores) == 0:
        return best_threshold(y, scores)
    below = [np.histogram(scores[y == label], cuts)[0] / (y == label).sum() for label in (0, 1)]
    return float(cuts[np.argmax(ndtr((cuts[:, None] - (cuts[1:] + cuts[:-1]) / 2) / width) @ (below[0] - below[1]))])


def training_thresholds(y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Return the threshold of each rule for training rows, rounded down so that none is one record's own score."""
    ones = np.sort(scores[y == 1])
    gap = placements(ones, scores[y == 0]) - (1 - np.arange(len(ones)) / len(ones))
    found = {"balance": balanced_threshold(y, scores), "equal_sensitivity_specificity": ones[np.abs(gap).argmin()]}
    steps = {
        rule: (value, 10 ** (np.floor(np.log10(value or 1)) - 2))
        for rule, value in {**found, **thresholds(y, scores)}.items()
    }
    return {f"training_{rule}": float(f"{np.floor(value / step) * step:.3g}") for rule, (value, step) in steps.items()}


def thresholds(y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Return the threshold of each rule that applies to held-out scores."""
    return {
        "max_sensitivity_specificity": best_threshold(y, scores),
        "minimum_presence": float(scores[y == 1].min()),
        "tenth_percentile": float(np.quantile(scores[y == 1], 0.1)),
    }


def boyce(presences: np.ndarray, available: np.ndarray) -> float:
    """Return the continuous Boyce index (Hirzel et al. 2006), or NaN if the scores hardly vary.

    101 windows, each a tenth of the range wide, slide over the scores. The index is the Spearman
    correlation of their order with the ratio of presences to available sites. A run of equal ratios
    counts once.
    """
    low, high = min(presences.min(), available.min()), max(presences.max(), available.max())
    width = (high - low) / 10
    starts = np.linspace(low, high - width, 101)
    ends = np.append(starts[:-1] + width, high)
    observed, expected = (
        np.searchsorted(ordered, ends, "right") - np.searchsorted(ordered, starts, "left")
        for ordered in (np.sort(presences), np.sort(available))
    )
    ratio = observed[expected > 0] / expected[expected > 0]
    ratio = ratio[np.append(np.diff(ratio) != 0, True)] if len(ratio) else ratio
    return float(np.corrcoef(rankdata(ratio), np.arange(len(ratio)))[0, 1]) if len(ratio) > 1 else np.nan


def at_threshold(y: np.ndarray, scores: np.ndarray, threshold: float) -> dict[str, float]:
    """Return TSS, accuracy, kappa, F1 and omission at the threshold."""
    predicted, present = scores >= threshold, y == 1
    hits, accuracy = (predicted & present).sum(), (predicted == present).mean()
    by_chance = predicted.mean() * present.mean() + (1 - predicted.mean()) * (1 - present.mean())
    return {
        "tss": float(predicted[present].mean() - predicted[~present].mean()),
        "accuracy": float(accuracy),
        "kappa": float((accuracy - by_chance) / (1 - by_chance)),
        "f1": float(2 * hits / (predicted.sum() + present.sum())),
        "omission": float(1 - predicted[present].mean()),
    }


def all_metrics(
    y: np.ndarray, scores: np.ndarray, threshold: float, absence_type: str = "background"
) -> dict[str, float]:
    """Return every metric in `LABELS`. With real absences, the available sites are all the surveyed ones."""
    available = scores if absence_type == "absences" else scores[y == 0]
    found = {"auc": auc(y, scores), "boyce": boyce(scores[y == 1], available), **at_threshold(y, scores, threshold)}
    return {key: found[key] for key in LABELS}


def swets_grade(value: float) -> str:
    """Return the usual words for an AUC, after Swets (1988)."""
    return ("failed", "poor", "fair", "good", "excellent")[int(np.searchsorted([0.6, 0.7, 0.8, 0.9], value, "right"))]
