"""Classes of cells on a suitability map: unsuitable, suitable, and without an analogue in the training rows.

A suitability map has one band, so that any program can read it. It marks a cell without an analogue in the last
binary digit of the value, which changes that by less than one part in ten million.
"""

from __future__ import annotations

import numpy as np

UNSUITABLE, SUITABLE, NO_ANALOGUE = 0, 1, 2
# Smaller values would lose their last digit in programs that round them to zero.
_LEAST = 1e-30


def marked(scores: np.ndarray, no_analogue: np.ndarray) -> np.ndarray:
    """Return the scores as float32, with an odd last digit just where there is no analogue."""
    digits = np.maximum(scores, _LEAST).astype(np.float32).view(np.uint32)
    return ((digits & np.uint32(0xFFFFFFFE)) | no_analogue.astype(np.uint32)).view(np.float32)


def has_mark(values: np.ndarray) -> np.ndarray:
    """Return whether each value of a marked map has no analogue."""
    return (np.ascontiguousarray(values, np.float32).view(np.uint32) & np.uint32(1)).astype(bool)


def is_suitable(scores: np.ndarray, threshold: float) -> np.ndarray:
    """Compare at the precision of a saved map, so that a binary map agrees with it in every cell."""
    return scores.astype(np.float32) >= np.float32(threshold)


def classes(values: np.ndarray, threshold: float, is_marked: bool) -> np.ndarray:
    """Return the class of each value of a map."""
    codes = is_suitable(values, threshold).astype(np.uint8)
    return np.where(has_mark(values), np.uint8(NO_ANALOGUE), codes) if is_marked else codes
