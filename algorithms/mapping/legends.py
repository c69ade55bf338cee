"""How a map is to be coloured, in QGIS and in reports alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Union

from . import palette

if TYPE_CHECKING:
    from ..learners.model import Model


@dataclass(frozen=True)
class Ramp:
    """A scale of colours from `low` to `high`. The values of a `marked` map also tell which cells have no analogue."""

    title: str
    colours: Sequence[str]
    low: float
    high: float
    marked: bool = False


@dataclass(frozen=True)
class Classes:
    """A label and a colour for each of the codes 0, 1, 2 and so on. A class without a label is never drawn."""

    title: str
    labels: Sequence[str]
    colours: Sequence[str]
    opacity: float = 1


Legend = Union[Ramp, Classes]

_NEW = "No analogue"
BINARY = Classes("Suitable", ("Unsuitable", "Suitable", _NEW), (palette.UNSUITABLE, "#1d5f8f", palette.NO_ANALOGUE))
RANGE = Classes(
    "Likely range", ("Outside", "Range", f"{_NEW}, near records"), (palette.UNSUITABLE, "#117733", palette.NO_ANALOGUE)
)
CHANGE = Classes(
    "Range change",
    ("Never suitable", "Lost", "Gained", "Kept", _NEW, "Uncertain"),
    (palette.UNSUITABLE, "#d55e00", "#56b4e9", "#1b3a57", palette.NO_ANALOGUE, "#f0c93a"),
)
LIMITED_CHANGE = Classes(CHANGE.title, (*CHANGE.labels, "Out of reach"), (*CHANGE.colours, "#cc79a7"))
LIKELY_RANGE_CHANGE = Classes("Change of the likely range", ("Outside", *CHANGE.labels[1:]), CHANGE.colours)
REFUGIA = Classes(
    "Refugia",
    ("Not suitable today", "Refugium", "Uncertain", "Lost in some scenario"),
    (palette.UNSUITABLE, "#1b3a57", "#f0c93a", "#e9a877"),
)
NO_ANALOGUE = Classes(_NEW, ("", _NEW), (palette.UNSUITABLE, palette.NO_ANALOGUE), opacity=0.75)
APPLICABLE = Classes("Area of applicability", ("Outside", "Inside"), ("#d55e00", palette.UNSUITABLE))
SIMILARITY = Ramp("MESS", palette.DIVERGING_COLOURS[::-1], -50, 50)
AGREEMENT = Ramp(
    "Share of scenarios that call it suitable", (palette.UNSUITABLE, "#8fbcd9", "#1d5f8f", "#10283c"), 0, 1
)


def suitability(top: float = 1) -> Ramp:
    return Ramp("Suitability", palette.SUITABILITY_COLOURS, 0, top)


def of_model(model: Model, top: float) -> Ramp:
    """Return the legend of a model's own map."""
    title = "Probability of presence" if model.gives_probability else "Suitability"
    return Ramp(title, palette.SUITABILITY_COLOURS, 0, top, model.marks_no_analogue)


def richness(most: int) -> Ramp:
    return Ramp("Species", palette.SUITABILITY_COLOURS, 0, most or 1)


def amount(title: str, high: float) -> Ramp:
    return Ramp(title, palette.DEVIATION_COLOURS, 0, high or 1)


def difference(reach: float) -> Ramp:
    return Ramp("Difference", palette.DIVERGING_COLOURS, -(reach or 1), reach or 1)


def predictors(title: str, names: Sequence[str], none: str = "") -> Classes:
    """Return a legend whose classes are predictors. Code 1 is the first name."""
    colours = [colour for colour, _ in zip(cycle(palette.CLASS_COLOURS), names)]
    return Classes(title, (none, *names), (palette.UNSUITABLE, *colours))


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
