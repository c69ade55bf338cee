"""Whether whole numbers are class codes or measurements."""

from __future__ import annotations

import numpy as np

# Whole-number layers with no more distinct values than this may be class codes.
FEW_CODES = 25


def looks_like_codes(values: np.ndarray) -> bool:
    """Return whether the values are a few whole numbers, unless their counts rise, fall and tail off as smoothly as a
    measurement's do.
    """
    codes, counts = np.unique(values, return_counts=True)
    if not 0 < len(codes) <= FEW_CODES or (codes != np.round(codes)).any():
        return False
    # Codes that run without gaps start low.
    if len(codes) < (12 if codes[0] <= 2 else 6) or codes[-1] - codes[0] > 2 * FEW_CODES:
        return True
    heights = np.sqrt(np.bincount((codes - codes[0]).astype(int), counts))
    if min(heights[0], heights[-1]) > heights.max() / 3:
        return True
    return bool(np.abs(np.diff(heights, prepend=0, append=0)).sum() > 3 * heights.max())
