"""How the maps of a batch's projection are coloured."""

from __future__ import annotations

from collections.abc import Mapping

from . import palette
from .legends import CHANGE, Classes, Ramp, amount


def community_change(highest: Mapping[str, float]) -> dict[str, Ramp]:
    """Return the legends of the maps of a batch's projection, given the highest value of each kind."""
    blues = ("#f7f7f7", "#8fbcd9", "#1d5f8f", "#10283c")
    return {
        "richness": Ramp("Species richness", palette.SUITABILITY_COLOURS, 0, highest["richness"] or 1),
        "loss": amount("Species lost", highest["loss"]),
        "gain": Ramp("Species gained", blues, 0, highest["gain"] or 1),
        "turnover": Ramp("Turnover", ("#f7f7f7", "#c2a5cf", "#762a83", "#40004b"), 0, 1),
        "uncertain": Ramp("Species uncertain", ("#f7f7f7", "#f0c93a", "#6b5408"), 0, highest["uncertain"] or 1),
    }


LIKELY_RANGE_CHANGE = Classes("Change of the likely range", ("Outside", *CHANGE.labels[1:6]), CHANGE.colours[:6])
