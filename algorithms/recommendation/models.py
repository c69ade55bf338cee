"""Each model as a recipe of parts, and its training."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from .. import defaults
from ..runtime.monitor import note, stage
from ..runtime.tasks import run_tasks
from ..text import listing
from . import DEPTH, EPOCHS, PATCH, ROUNDS, TREES, forest, network
from .community import Community
from .encoding import Encoding
from .recommender import KINDS, Part, Recommender

_GROUPS = 5


@dataclass(frozen=True)
class Settings:
    """The choice of a recommender, and its settings.

    `leaf` and `neighbours` of 0 are sized from the data. Tuning varies `smoothing`, which scales each model's main
    setting: above 1 it follows the records less closely.
    """

    model: str = "ensemble"
    inputs: str = "both"
    values: str = "cell"
    trees: int = TREES
    leaf: int = 0
    rounds: int = ROUNDS
    depth: int = DEPTH
    epochs: int = EPOCHS
    neighbours: int = 0
    groups: Sequence[Sequence[str]] = ()
    selected: Sequence[str] = ()
    smoothing: float = 1.0
    seed: int = defaults.SEED

    @property
    def patch(self) -> int:
        return PATCH if self.values == "patch" else 1

    @property
    def needs_predictors(self) -> bool:
        return self.inputs != "location" and self.model != "frequency"


@dataclass(frozen=True)
class _Plan:
    kind: str
    columns: np.ndarray
    options: dict[str, Any] = field(default_factory=dict)
    weight: float = 1


def train(community: Community, settings: Settings) -> Recommender:
    encoding = Encoding.fit(community)
    names = [] if settings.inputs == "location" else community.names
    columns = encoding.columns(settings.inputs != "environment", names)
    plans = _RECIPES[settings.model](encoding, columns, settings) if len(community.species) > 1 else []
    seeds = np.random.SeedSequence(settings.seed).generate_state(len(plans)) >> 1
    total = sum(plan.weight for plan in plans)

    def fit(at: int) -> Part:
        plan = plans[at]
        arrays = KINDS[plan.kind].fit(encoding.training(plan.columns), int(seeds[at]), **plan.options)
        return Part(plan.kind, plan.weight / total, plan.columns, arrays)

    with stage(0, 0.9):
        # A task's own tasks would run serially.
        parts = [fit(0)] if len(plans) == 1 else list(run_tasks(fit, range(len(plans))))
    with stage(0.9, 1):
        return Recommender(encoding, parts, settings.patch, asdict(settings))


def _scaled(number: float, factor: float) -> int:
    return max(round(number * factor), 1)


def _leaf(community: Community, settings: Settings, factor: float) -> int:
    """Return the size of a leaf, in sites. It grows slowly with their number, and leaves room for several leaves."""
    sites = len(community.sites)
    return _scaled(settings.leaf or min(sites**0.25, sites / 24), factor * settings.smoothing)


def _neighbours(community: Community, settings: Settings) -> int:
    usual = min(4 * community.records**0.5, community.records / 4)
    return _scaled(settings.neighbours or usual, settings.smoothing)


def _ensemble(encoding: Encoding, columns: np.ndarray, settings: Settings) -> list[_Plan]:
    """Plan the ensemble's forests and networks. Forests rank the common species best, and networks the rarer ones.

    A thousand records can show little more than each species' niche, and fifty thousand also draw its range.
    So each part has a weight for few records and one for many, and the weights slide from one to the other.
    """
    community, smoothing = encoding.community, settings.smoothing
    plenty = float(np.clip(np.log(community.records / 1000 / smoothing**2) / np.log(50), 0, 1))
    location, environment = columns[columns < encoding.spatial], columns[columns >= encoding.spatial]

    def trees(few: float, many: float, used: np.ndarray, leaf: float, extra: bool) -> _Plan:
        weight = few + plenty * (many - few)
        options = {"size": _scaled(settings.trees, weight / 4), "leaf": _leaf(community, settings, leaf)}
        return _Plan("forest", used, {**options, "extra": extra}, weight)

    def net(few: float, many: float, waves: int, detail: float, noise: float) -> _Plan:
        # Noise on a few predictors blurs more than on many, which repeat each other.
        noise *= (min(len(columns) / 16, 1) * smoothing) ** 0.5
        design = network.compact(community, waves, detail, noise)
        return _Plan("network", columns, {"design": design}, few + plenty * (many - few))

    plans = [
        net(0, 1.75, waves=64, detail=5, noise=0.5),
        trees(0, 4, columns, leaf=1, extra=True),
        net(0, 1.75, waves=32, detail=3.5, noise=0.5),
        trees(0, 1.5, location, leaf=1.5, extra=True),
        trees(3, 1, columns, leaf=2, extra=False),
        trees(2, 0, environment, leaf=2, extra=False),
        trees(1, 0, columns, leaf=4, extra=True),
        net(2, 0, waves=0, detail=0, noise=0.3),
        net(2, 0, waves=8, detail=1.5, noise=1),
    ]
    return [plan for plan in plans if plan.weight > 0.4 and len(plan.columns)]


def _nearest(encoding: Encoding, columns: np.ndarray, settings: Settings) -> list[_Plan]:
    return [_Plan("nearest", columns, {"records": _neighbours(encoding.community, settings)})]


def _cooccurrence(encoding: Encoding, columns: np.ndarray, settings: Settings) -> list[_Plan]:
    return [_Plan("cooccurrence", columns, {"records": _neighbours(encoding.community, settings), "part": 0.2})]


def _forest(encoding: Encoding, columns: np.ndarray, settings: Settings) -> list[_Plan]:
    leaf = _leaf(encoding.community, settings, 1 if settings.leaf else 2)
    return [_Plan("forest", columns, {"size": settings.trees, "leaf": leaf})]


def _lightgbm(encoding: Encoding, columns: np.ndarray, settings: Settings) -> list[_Plan]:
    rounds = _scaled(settings.rounds, 1 / settings.smoothing)
    return [_Plan("boosting", columns, {"rounds": rounds, "depth": settings.depth})]


def _network(encoding: Encoding, columns: np.ndarray, settings: Settings) -> list[_Plan]:
    design = network.deep(encoding.community, _scaled(settings.epochs, 1 / settings.smoothing))
    return [_Plan("network", columns, {"design": design})]


def _groups(encoding: Encoding, columns: np.ndarray, settings: Settings) -> list[_Plan]:
    """Plan a network for each group of predictors.

    The location joins the first group. Without groups, the predictors are dealt into five in order.
    """
    names = np.array(encoding.community.names, object)
    groups = settings.groups or np.array_split(names, _GROUPS)
    used = [np.intersect1d(columns, encoding.columns(at == 0, group)) for at, group in enumerate(groups)]
    return [plan for group in used if len(group) for plan in _network(encoding, group, settings)]


def _selected(encoding: Encoding, columns: np.ndarray, settings: Settings) -> list[_Plan]:
    """Plan a network on the listed predictors, or else on the half that a forest finds most important."""
    names, chosen = encoding.community.names, settings.selected
    if not chosen and settings.inputs != "location":
        training = encoding.training(encoding.columns(False, names))
        importance = forest.fit(training, settings.seed, 30, _leaf(encoding.community, settings, 2))["importance"]
        totals = {name: importance[encoding.columns(False, [name]) - encoding.spatial].sum() for name in names}
        chosen = sorted(names, key=lambda name: -totals[name])[: (len(names) + 1) // 2]
        note(f"The network uses {listing(chosen)}.")
    return _network(encoding, np.intersect1d(columns, encoding.columns(True, chosen)), settings)


_RECIPES: dict[str, Callable[[Encoding, np.ndarray, Settings], list[_Plan]]] = {
    "ensemble": _ensemble,
    "frequency": lambda *_: [],
    "nearest": _nearest,
    "cooccurrence": _cooccurrence,
    "forest": _forest,
    "lightgbm": _lightgbm,
    "network": _network,
    "groups": _groups,
    "selected": _selected,
}
