"""The area that drains through each cell, by steepest descent (D8) after depressions are filled.

Arrays are the whole DEM with a border of NaN, and a cell is its flat position in that. Depressions are filled on the
graph of their catchments, which is far smaller than the DEM, so no step visits cells one at a time.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from ..rasters.grid import Grid, Window
from ..runtime.monitor import advance, checkpoint, stage
from ..runtime.tasks import run_tasks
from .ground import CellGeometry
from .layer_files import BLOCK
from .surface import extrapolate_missing

# Rows down and columns across. The nearer neighbours come first, to win ties.
_STEPS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))
# In place of a step: the water leaves the DEM here, or there is no lower neighbour.
_OUT, _SINK = 8, 9


def drained_area(heights: np.ndarray, grid: Grid, window: Window) -> np.ndarray:
    """Return the area that drains through each cell, in m² and with the cell's own. `heights` is left filled."""
    with stage(0, 0.6):
        fill_depressions(heights, grid, window)
    with stage(0.6, 0.75):
        steps = _flow_directions(heights, grid, window)
    _cross_flats(heights, steps)
    area = np.zeros(heights.shape, np.float32)
    for tile in window.tiles(BLOCK, 16 * BLOCK):
        checkpoint()
        _part(area, window, tile)[...] = CellGeometry(grid, tile).area()
    _accumulate(area.ravel(), _receivers(steps))
    return area


def fill_depressions(heights: np.ndarray, grid: Grid, window: Window) -> None:
    """Raise each cell to the lowest level from which water can reach the edge of the data."""
    with stage(0, 0.25):
        steps = _flow_directions(heights, grid, window)
    pits, number = ndimage.label(steps == _SINK, np.ones((3, 3)))
    if number == 0:
        return
    # Catchment 0 is everything that already drains out.
    catchments = pits.ravel()[_outlets(_receivers(steps))].reshape(heights.shape)
    del pits, steps
    advance(0.5)
    levels = _spill_levels(*_passes(heights, catchments, number + 1), number + 1)
    np.maximum(heights, levels[catchments], out=heights)


def _part(array: np.ndarray, window: Window, tile: Window, down: int = 0, across: int = 0) -> np.ndarray:
    rows, columns = tile.shape
    return array[tile.top - window.top + 1 + down :, tile.left - window.left + 1 + across :][:rows, :columns]


def _flow_directions(heights: np.ndarray, grid: Grid, window: Window) -> np.ndarray:
    """Return each cell's direction of steepest descent.

    The ground is taken to go on sloping past an edge, so water does not gather along it.
    """
    steps, windows = np.full(heights.shape, _OUT, np.uint8), sliding_window_view(heights, (3, 3))

    def work(tile: Window) -> None:
        ground, centre, chosen = CellGeometry(grid, tile), _part(heights, window, tile), _part(steps, window, tile)
        drops = [centre - _part(heights, window, tile, *step) for step in _STEPS]
        inland = ~np.isnan(sum(drops))
        chosen[inland], edge = _SINK, np.nonzero(~inland & ~np.isnan(centre))
        around = extrapolate_missing(_part(windows, window, tile, -1, -1)[edge])
        steepest = np.zeros_like(centre)
        for index, ((down, across), drop) in enumerate(zip(_STEPS, drops)):
            missing = np.isnan(drop)
            drop[edge] = centre[edge] - around[:, 1 + down, 1 + across]
            slope = drop / ground.distance(across, -down)
            steeper = slope > steepest
            chosen[steeper] = index
            chosen[steeper & missing] = _OUT
            np.fmax(steepest, slope, out=steepest)

    list(run_tasks(work, window.tiles(BLOCK, 2 * BLOCK)))
    return steps


def _offsets(width: int) -> np.ndarray:
    return np.array([*(down * width + across for down, across in _STEPS), 0, 0], np.int32)


def _receivers(steps: np.ndarray) -> np.ndarray:
    """Return where each cell's water goes. One that passes none on receives its own."""
    return np.arange(steps.size, dtype=np.int32) + _offsets(steps.shape[1])[steps.ravel()]


def _outlets(receivers: np.ndarray) -> np.ndarray:
    """Return where each path ends. Every round at least doubles how far a cell sees."""
    for part in np.array_split(receivers, len(receivers) // 2**20 + 1):
        moving = np.arange(len(part))
        while len(moving):
            checkpoint()
            here = part[moving]
            part[moving] = further = receivers[here]
            moving = moving[further != here]
    return receivers


def _passes(heights: np.ndarray, catchments: np.ndarray, number: int) -> tuple[np.ndarray, np.ndarray]:
    """Return pairs of catchments that touch, each pair as one number, and the lowest crossing between them."""
    z, labels, offsets = heights.ravel(), catchments.ravel(), _offsets(heights.shape[1])[:8]

    def work(start: int) -> tuple[np.ndarray, np.ndarray]:
        pairs, levels = [], []
        for offset in offsets[offsets > 0]:
            there = labels[start + offset : start + offset + 2**19]
            cells = start + np.flatnonzero(labels[start : start + len(there)] != there)
            first, second = labels[cells], labels[cells + offset]
            pairs.append(np.minimum(first, second).astype(np.int64) * number + np.maximum(first, second))
            # Beside nodata, which is in catchment 0, the crossing is the cell itself.
            levels.append(np.fmax(z[cells], z[cells + offset]))
        return _lowest(pairs, levels)

    with stage(0.5, 0.9):
        return _lowest(*map(list, zip(*run_tasks(work, range(0, len(z), 2**19)))))


def _lowest(pairs: list[np.ndarray], levels: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    joined = np.concatenate(pairs)
    order = np.argsort(joined, kind="stable")
    starts = np.flatnonzero(np.diff(joined[order], prepend=-1))
    return joined[order[starts]], np.minimum.reduceat(np.concatenate(levels)[order], starts)


def _spill_levels(pairs: np.ndarray, crossings: np.ndarray, number: int) -> np.ndarray:
    """Return the highest crossing on each catchment's lowest way out, which runs along the minimum spanning tree."""
    # Ranks from 1, since a weight of 0 would be no edge.
    values, ranks = np.unique(crossings, return_inverse=True)
    ends = tuple(part.astype(np.int32) for part in np.divmod(pairs, number))
    tree = csgraph.minimum_spanning_tree(sparse.csr_matrix((ranks + 1.0, ends), (number, number))).tocoo()
    checkpoint()
    parents = csgraph.breadth_first_order(tree, 0, directed=False)[1].clip(min=0)
    levels = np.full(number, -np.inf, np.float32)
    levels[np.where(parents[tree.row] == tree.col, tree.row, tree.col)] = values[tree.data.astype(int) - 1]
    while parents.any():
        checkpoint()
        levels, parents = np.maximum(levels, levels[parents]), parents[parents]
    return levels


def _cross_flats(heights: np.ndarray, steps: np.ndarray) -> None:
    """Send the water on level ground towards its nearest way out, working inwards from those."""
    z, chosen, offsets = heights.ravel(), steps.ravel(), _offsets(heights.shape[1])[:8]
    stuck = steps == _SINK
    front = np.flatnonzero(ndimage.maximum_filter(stuck, 3) & ~stuck)
    while len(front):
        checkpoint()
        reached, level = [], z[front]
        for index, offset in enumerate(offsets):
            cells = front - offset
            reached.append(cells[(chosen[cells] == _SINK) & (z[cells] == level)])
            chosen[reached[-1]] = index
        front = np.concatenate(reached)


def _accumulate(area: np.ndarray, receivers: np.ndarray) -> None:
    """Pass each cell's area on once all that drains into it has arrived."""
    passing = receivers != np.arange(len(receivers), dtype=np.int32)
    waiting = np.bincount(receivers[passing], minlength=len(area)).astype(np.uint8)
    front = np.flatnonzero(passing & (waiting == 0))
    while len(front):
        checkpoint()
        targets, which, arrivals = np.unique(receivers[front], return_inverse=True, return_counts=True)
        area[targets] += np.bincount(which, area[front])
        waiting[targets] -= arrivals.astype(np.uint8)
        front = targets[(waiting[targets] == 0) & passing[targets]]
