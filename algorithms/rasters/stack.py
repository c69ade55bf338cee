"""Any set of rasters on one grid. All raster reading goes through here."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from .. import defaults
from ..errors import InputError
from ..geodesy import crs_name
from ..runtime.monitor import checkpoint, note, warn
from ..runtime.tasks import run_tasks, worker_count
from ..text import count, listing, match_names
from .bands import Band
from .grid import Grid, Window, cell_keys
from .opening import common_grid, open_bands
from .sources import RasterSource
from .warping import warp

# West, south, east and north, and their CRS. An empty CRS is that of the rasters.
Box = tuple[tuple[float, float, float, float], str]

_TILE_CELLS = 2**18
_VALUES_IN_FLIGHT = 2**23


class RasterStack:
    """A set of named predictors on the grid that most of them share, sorted by name.

    Values are real ones (scale and offset applied), as float64 with NaN for nodata. `window` is the
    part of the grid that every layer reaches.
    """

    def __init__(self, bands: Sequence[Band], categorical: Iterable[str], grid: Grid) -> None:
        self.bands = list(bands)
        self.names = [band.name for band in self.bands]
        self.categorical = [name for name in self.names if name in set(categorical)]
        self.grid = grid
        self._handles = threading.local()
        self._survey()
        self._reach = [grid.aligned(band.grid) if band.north_up else None for band in self.bands]
        self._resampling = [None if at else self._method(band) for band, at in zip(self.bands, self._reach)]
        self._extents = [at or grid.covered_by(band.grid) for band, at in zip(self.bands, self._reach)]
        self.window = reduce(Window.overlap, self._extents)

    def __getstate__(self) -> dict[str, Any]:
        """Open files stay behind when a task travels to a cluster."""
        return {**vars(self), "_handles": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _handles=threading.local())

    @classmethod
    def open(cls, sources: Iterable[RasterSource | str], categorical: Sequence[str] = ()) -> RasterStack:
        """Open layers. Without `categorical` names, those with a colour table or class names are."""
        bands = open_bands(sources)
        names = [band.name for band in bands]
        if not categorical:
            categorical = [band.name for band in bands if band.has_legend]
            if categorical:
                note(f"Categorical, going by a colour table or class names: {listing(categorical)}.")
        elif list(categorical) == ["none"] and "none" not in names:
            categorical = []
        chosen = match_names(categorical, names, "categorical name", "predictors")
        if ignored := [band.name for band in bands if band.has_legend and band.name not in chosen]:
            warn(f"Used as numbers, though they have a colour table or class names: {listing(ignored)}.")
        return cls.on_common_grid(bands, chosen)

    @classmethod
    def on_common_grid(
        cls, bands: Sequence[Band], categorical: Iterable[str], needed: Sequence[str] | None = None
    ) -> RasterStack:
        """Return a stack on the grid that most bands share, even if only the `needed` ones are read."""
        kept = bands if needed is None else [next(b for b in bands if b.name == name) for name in needed]
        stack = cls(kept, categorical, common_grid(bands))
        for band, method in zip(stack.bands, stack._resampling):
            if method:
                note(f"“{band.name}” is on another grid and is resampled ({_METHOD_NAMES[method]}).")
        _report_fill_values(stack.bands)
        if stack.window.size == 0:
            apart = next(
                (first.name, second.name)
                for first, here in zip(stack.bands, stack._extents)
                for second, there in zip(stack.bands, stack._extents)
                if here.overlap(there).size == 0 and (first is not second or len(kept) == 1)
            )
            raise InputError(
                f"The rasters “{apart[0]}” and “{apart[1]}” do not overlap. "
                "Check the CRS of each, and give only layers of the same area."
            )
        return stack

    def subset(self, names: Sequence[str]) -> RasterStack:
        """Return some of the predictors, in the given order, on the same grid and window."""
        stack = RasterStack([self.bands[self.names.index(n)] for n in names], self.categorical, self.grid)
        stack.window = self.window
        return stack

    def on(self, grid: Grid) -> RasterStack:
        """Return the same predictors on another grid, within its extent."""
        stack = RasterStack(self.bands, self.categorical, grid)
        stack.window = stack.window.overlap(grid.window)
        return stack

    def window_for(self, extent: Box | None) -> Window:
        box = self.grid.covered_by_box(extent[0], extent[1] or self.grid.crs) if extent else self.window
        window = box.overlap(self.window)
        if window.size == 0:
            raise InputError("The extent or grid does not overlap the rasters. Change it, or leave it empty.")
        return window

    def reaches(self, x: np.ndarray, y: np.ndarray, crs: str) -> np.ndarray:
        """Return whether each point lies within every layer's extent."""
        return self.window.holds(*self.grid.cells(x, y, crs))

    def describe(self) -> str:
        rows, columns = self.window.shape
        return (
            f"{count(len(self.names), 'predictor')} on {columns:,} × {rows:,} cells of about "
            f"{self.grid.cell_km():.3g} km ({crs_name(self.grid.crs)})"
        )

    def values_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return an array of predictors × cells. Only the windows that hold the cells are read."""

        def read(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            window = Window.around(rows, columns)
            return self._gather(window, (rows - window.top) * window.shape[1] + columns - window.left)[1]

        return self.by_tile(rows, columns, read)

    def by_tile(
        self, rows: np.ndarray, columns: np.ndarray, read: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Return predictors × cells, from a function that gives the same for the cells of one tile."""
        values = np.full((len(self.bands), len(rows)), np.nan)
        reached = np.flatnonzero(np.any([at.holds(rows, columns) for at in set(self._extents)], axis=0))
        if len(reached) == 0:
            return values
        height, width = self.tile_shape(_TILE_CELLS)
        tile = cell_keys(rows[reached] // height, columns[reached] // width)
        order = np.argsort(tile, kind="stable")
        groups = np.split(reached[order], np.flatnonzero(np.diff(tile[order])) + 1)
        for group, part in zip(groups, run_tasks(lambda group: read(rows[group], columns[group]), groups)):
            values[:, group] = part
        return values

    def read_layers(self, window: Window, dtype: Any = np.float64) -> Iterator[np.ndarray]:
        """Yield each predictor as rows × columns, with its own gaps. A global grid goes on across the date line."""
        turn = self.grid.columns_around()
        for index, band in enumerate(self.bands):
            checkpoint()
            values, extent = np.full(window.shape, np.nan, dtype), self._extents[index]
            shifts = range(1)
            if 0 < turn <= extent.shape[1]:
                extent = extent._replace(right=extent.left + turn)
                shifts = range((window.left - extent.left) // turn * turn, window.right - extent.left, turn)
            with band.source.errors():
                dataset = self._dataset(band.source)
                for shift in shifts:
                    moved = window._replace(left=window.left - shift, right=window.right - shift)
                    if (part := moved.overlap(extent)).size:
                        band.decode(self._read(index, dataset, part), values[part.within(moved)])
                self._release(index, dataset)
            yield values

    def read_tile(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Return the flat positions of the cells that have every predictor, and their values."""
        indices, values = self._gather(window, None)
        complete = ~np.isnan(values).any(axis=0)
        return (indices, values) if complete.all() else (indices[complete], values[:, complete])

    def tile_shape(self, cells: int = 4 * _TILE_CELLS) -> tuple[int, int]:
        """Return the tile of bounded size that decodes the files' strips or blocks the fewest times."""
        cells = min(cells, max(_VALUES_IN_FLIGHT // worker_count(), 2**20) // len(self.bands))

        def decodes(height: int) -> float:
            width = cells // height
            return sum(max(band.block[0] / height, 1) * max(band.block[1] / width, 1) for band in self.bands)

        height = min((256, 512, 128, 64, 32, 16, 8, 4), key=decodes)
        return height, cells // height if height < 256 else max(cells // height // 256, 1) * 256

    def _survey(self) -> None:
        """Find the fill values of the bands that are new to a stack."""
        for index, band in enumerate(self.bands):
            if band.survey is None:
                checkpoint()
                with band.source.errors():
                    dataset = self._dataset(band.source)
                    self.bands[index] = band.surveyed(dataset, band.name in self.categorical)
                    self._release(index, dataset)
        self._handles = threading.local()

    def _gather(self, window: Window, indices: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return values at flat positions in a window; by default wherever the first band has data."""
        values = np.empty((len(self.bands), 0))
        for index, band in enumerate(self.bands):
            checkpoint()
            with band.source.errors():
                dataset = self._dataset(band.source)
                stored = self._read(index, dataset, window).ravel()
                self._release(index, dataset)
            if indices is None:
                indices = np.flatnonzero(band.has_data(stored))
            if len(indices) == 0:
                break
            if index == 0:
                values = np.empty((len(self.bands), len(indices)))
            band.decode(stored.take(indices), values[index])
        return np.asarray(indices), values

    def _release(self, index: int, dataset: Any) -> None:
        """Drop a file's cached blocks after its last band.

        GDAL would keep every block, up to a twentieth of the machine's memory.
        """
        if index + 1 == len(self.bands) or self.bands[index + 1].source != self.bands[index].source:
            dataset.FlushCache()

    def _read(self, index: int, dataset: Any, window: Window) -> np.ndarray:
        band, extent, method = self.bands[index], self._extents[index], self._resampling[index]
        part = window.overlap(extent)
        if part.size == 0:
            return np.full(window.shape, np.nan)
        if method:
            stored = warp(band, dataset, self.grid, part, method)
        else:
            stored = band.read(dataset, Window(*map(int, np.subtract(part, extent[:2] * 2))))
        if part == window:
            return stored
        padded = np.full(window.shape, np.nan)
        padded[part.within(window)] = stored
        return padded

    def _dataset(self, source: RasterSource) -> Any:
        """Return this thread's handle on a file. Few stay open, since some systems allow only 256 files."""
        handles = self._handles.__dict__
        if source.path in handles:
            return handles[source.path]
        if len(handles) >= 24:
            handles.popitem()
        return handles.setdefault(source.path, source.open())

    def _method(self, band: Band) -> str:
        """Return a band's resampling method, which never interpolates.

        Only a much finer layer is summarised over the cell.
        """
        if band.grid.cell_km() > self.grid.cell_km() / 1.5:
            return "near"
        if band.name in self.categorical:
            return "mode"
        return "near" if band.may_be_codes() else "average"


_METHOD_NAMES = {"near": "nearest cell", "mode": "commonest class", "average": "mean"}


def _report_fill_values(bands: Sequence[Band]) -> None:
    names: dict[float, list[str]] = {}
    for band in bands:
        for value in band.survey.fill.seen if band.survey else ():
            names.setdefault(value, []).append(band.name)
    for value, holders in names.items():
        warn(f"Cells of {value:.7g} in {listing(holders, 6)} are read as nodata, though that is not declared.")


def check_size(window: Window, what: str, remedy: str) -> None:
    if window.size > defaults.MAX_CELLS:
        raise InputError(f"{what} has {window.size:,} cells; the limit is {defaults.MAX_CELLS:,}. {remedy}")
