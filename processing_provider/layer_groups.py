"""A run's many maps as one tidy part of the layer tree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..algorithms.text import unique_names


class LayerGroups:
    """A group for one run, with a folded group for each kind of map. Only the first map is ticked.

    Processing loads layers in an order of its own, and before QGIS 3.32 into no group, so each is moved once it is in.
    """

    def __init__(self, title: str) -> None:
        self._title = title
        self._planned: list[str] = []
        self._placed: list[int] = []
        self._top: Any = None

    def place_in(self, group: str) -> Callable[[Any], None]:
        """Return what puts a loaded layer into a group, under the layers that were planned before it."""
        self._planned.append(group)
        rank = len(self._planned) - 1
        return lambda layer: self._place(layer, rank)

    def _place(self, layer: Any, rank: int) -> None:
        root = layer.project().layerTreeRoot() if layer.project() else None
        if root is None or (loose := root.findLayer(layer.id())) is None:
            return
        parent, name = loose.parent(), self._planned[rank]
        if self._top is None:
            title = unique_names([*(group.name() for group in parent.findGroups()), self._title])[-1]
            self._top = parent.insertGroup(parent.children().index(loose), title)
        above = [self._planned[other] for other in self._placed if other < rank]
        group = self._top.findGroup(name) or self._top.insertGroup(len(set(above)), name)
        node = group.insertLayer(above.count(name), layer)
        parent.removeChildNode(loose)
        node.setItemVisibilityChecked(rank == 0)
        node.setExpanded(rank == 0)
        group.setExpanded(name == self._planned[0])
        self._placed.append(rank)
