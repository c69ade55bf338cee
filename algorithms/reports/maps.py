"""Pictures of maps."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from ..background.areas import Polygon
from ..geodesy import is_geographic
from ..mapping.legends import NO_ANALOGUE, RANGE, Classes, Legend, Ramp
from ..mapping.marks import SUITABLE, has_mark, marked
from ..mapping.palette import SUITABILITY_COLOURS, UNSUITABLE
from ..rasters.geotiff import MapFile
from ..rasters.grid import Grid, Window
from ..rasters.sources import RasterSource
from ..samples.samples import Samples
from .drawing import INK, SAFE_COLOURS, embedded, short

_PIXELS = 1000


@embedded
def suitability_map(file: MapFile, view: Window, points: tuple[np.ndarray, np.ndarray], legend: Ramp) -> Figure:
    """Draw the part `view` of a map, with records given as fractional rows and columns."""
    cells = thumbnail(file.path, file.window, view, _PIXELS)
    figure = _with_records(coloured(cells, legend), file.grid, view, points, "#eef1f4")
    _add_key(figure, figure.axes[0], legend, 0.6, bool(without_analogue(cells, legend).any()))
    return figure


@embedded
def range_map(file: MapFile, view: Window, points: tuple[np.ndarray, np.ndarray], binary: Path | None) -> Figure:
    """Draw the likely range and, with the `binary` map, the suitable land that it leaves out."""
    cells = thumbnail(file.path, file.window, view, _PIXELS)
    if binary is not None:
        cells[(cells == 0) & (thumbnail(binary, file.window, view, _PIXELS) == SUITABLE)] = len(RANGE.labels)
    legend = Classes("", (*RANGE.labels, "Suitable, but far from the records"), (*RANGE.colours, "#a6cee3"))
    figure = _with_records(coloured(cells, legend), file.grid, view, points, "white")
    _add_classes(figure.axes[0], legend, set(np.unique(cells.compressed())))
    return figure


def _with_records(
    colours: np.ndarray, grid: Grid, view: Window, points: tuple[np.ndarray, np.ndarray], backdrop: str
) -> Figure:
    """Draw a map that is coloured already. For print it is then enlarged as bytes, in a fraction of the memory."""
    west, south, east, north = grid.bounds(view)
    degrees, aspect = is_geographic(grid.crs), stretch(grid, view)
    figure = Figure((8.6, float(np.clip(0.6 + 7 * aspect * (north - south) / (east - west), 2.5, 7.5))))
    axes = figure.subplots()
    axes.set_facecolor(backdrop)
    axes.imshow(colours, extent=(west, east, south, north), interpolation="none", aspect=aspect)
    axes.autoscale(False)
    size = float(np.clip(1200 / len(points[0]), 1.5, 16))
    axes.scatter(*grid.position(*points), size, "white", edgecolor=INK, linewidth=0.3, rasterized=len(points[0]) > 2000)
    for axis, (minus, plus) in ((axes.xaxis, "WE"), (axes.yaxis, "SN")):
        if degrees:
            axis.set_major_formatter(
                FuncFormatter(lambda v, _, a=minus, b=plus: f"{abs(v):g}°{a if v < 0 else b if v else ''}")
            )
        else:
            axis.set_major_formatter(FuncFormatter(lambda v, _: f"{v:,.0f}"))
    axes.locator_params(nbins=6)
    axes.spines[:].set_visible(False)
    return figure


def coloured(cells: np.ma.MaskedArray, legend: Legend) -> np.ndarray:
    """Return a map's colours as RGBA bytes. Cells with no analogue are veiled, as they are in QGIS."""
    colours, veiled = _scale(legend).to_rgba(cells, bytes=True), without_analogue(cells, legend)
    veil = 255 * np.array(to_rgba(NO_ANALOGUE.colours[1]))
    colours[veiled] = NO_ANALOGUE.opacity * veil + (1 - NO_ANALOGUE.opacity) * colours[veiled]
    return colours


def without_analogue(cells: np.ma.MaskedArray, legend: Legend) -> np.ndarray:
    if isinstance(legend, Ramp) and legend.marked:
        return has_mark(cells.data) & ~np.ma.getmaskarray(cells)
    return np.zeros(cells.shape, bool)


def _scale(legend: Legend) -> ScalarMappable:
    if isinstance(legend, Ramp):
        return ScalarMappable(Normalize(legend.low, legend.high), LinearSegmentedColormap.from_list("", legend.colours))
    return ScalarMappable(Normalize(-0.5, len(legend.colours) - 0.5), ListedColormap(legend.colours))


def _add_key(figure: Figure, axes: Any, legend: Ramp, height: float, with_veil: bool) -> None:
    bar = figure.colorbar(_scale(legend), ax=axes, shrink=height, label=fill(legend.title, 28))
    bar.outline.set_visible(False)
    if with_veil:
        colour = coloured(np.ma.array([marked(np.zeros(1), np.ones(1, bool))]), legend)[0, 0] / 255
        patch = Patch(color=colour, label=fill(NO_ANALOGUE.title, 9))
        bar.ax.legend(handles=[patch], loc="upper left", bbox_to_anchor=(0, -0.03), borderaxespad=0, borderpad=0)


def _add_classes(axes: Any, legend: Classes, seen: set[float]) -> None:
    listed = [(code, label) for code, label in enumerate(legend.labels) if label and (code in seen or code < 2)]
    patches = [Patch(color=legend.colours[code], label=fill(short(label, 40), 22)) for code, label in listed[:16]]
    axes.legend(handles=patches, loc="upper left", bbox_to_anchor=(1, 1))


@embedded
def map_panels(
    files: Mapping[str, MapFile], legend: Legend, outline: Polygon | None = None, view: Window | None = None
) -> Figure:
    """Draw small maps under their titles, with one legend."""
    _, grid, whole = next(iter(files.values()))
    window = view or whole
    west, south, east, north = grid.bounds(window)
    shape = stretch(grid, window) * (north - south) / (east - west)
    columns = min(len(files), 5 if shape > 0.8 else 3 if shape > 0.55 else 2)
    rows = -(-len(files) // columns)
    columns = -(-len(files) // rows)
    width = min(7.8 / columns, 3.4 / min(shape, 1.2))
    titles = [fill(short(title, 60).replace("_", " "), int(width * 13), break_on_hyphens=False) for title in files]
    heading = 0.15 + 0.17 * max(title.count("\n") + 1 for title in titles)
    figure = Figure((width * columns + 1.8, rows * (float(np.clip(width * shape, 0.8, 3.6)) + heading)))
    panels = figure.subplots(rows, columns, squeeze=False)
    if outline is not None:
        across = (np.linspace(window[at], window[at + 2] - 1, 200).round().astype(int) for at in (0, 1))
        cells = np.meshgrid(*across, indexing="ij")
        inside = outline.contains(cells[0].ravel(), cells[1].ravel()).reshape(200, 200)
    seen: set[float] = set()
    veiled = False
    for axes, title, (path, grid, whole) in zip(panels.flat, titles, files.values()):
        window = view or whole
        west, south, east, north = grid.bounds(window)
        picture = thumbnail(path, whole, window, int(width * 130))
        seen.update(() if isinstance(legend, Ramp) else np.unique(picture.compressed()))
        veiled |= bool(without_analogue(picture, legend).any())
        extent = west, east, south, north
        axes.imshow(coloured(picture, legend), aspect=stretch(grid, window), interpolation="none", extent=extent)
        if outline is not None and inside.any() and not inside.all():
            colour = "white" if legend.colours == SUITABILITY_COLOURS else INK
            axes.contour(*grid.centres(*cells), inside, [0.5], colors=colour, linewidths=0.6)
        axes.set(xticks=[], yticks=[], facecolor="white" if UNSUITABLE in legend.colours else "#e3e7eb")
        axes.spines[:].set_visible(True)
        axes.spines[:].set_color(UNSUITABLE)
        axes.set_title(title, size=9.5)
    for axes in panels.flat[len(files) :]:
        axes.set_axis_off()
    if isinstance(legend, Ramp):
        _add_key(figure, panels, legend, min(1.8 / rows, 0.65 if veiled else 0.9), veiled)
    else:
        _add_classes(panels[0, -1], legend, seen)
    return figure


def thumbnail(path: Path, window: Window, view: Window, pixels: int) -> np.ma.MaskedArray:
    source, (height, width) = RasterSource(str(path)), view.shape
    shrink = max(height / pixels, width / pixels, 1)
    with source.errors():
        box = (view.left - window.left, view.top - window.top, width, height)
        dataset = source.open()
        cells = dataset.ReadAsArray(*box, buf_xsize=max(int(width / shrink), 1), buf_ysize=max(int(height / shrink), 1))
        return np.ma.masked_equal(cells, dataset.GetRasterBand(1).GetNoDataValue())


def stretch(grid: Grid, view: Window) -> float:
    """How much taller than wide a map unit must be drawn."""
    _, south, _, north = grid.bounds(view)
    return 1 / max(float(np.cos(np.radians((south + north) / 2))), 0.2) if is_geographic(grid.crs) else 1


@embedded
def fold_map(samples: Samples) -> Figure:
    xy_km, fold = np.asarray(samples.xy_km), np.asarray(samples.fold)
    labels, fold = np.unique(fold, return_inverse=True)
    colours = (ListedColormap(SAFE_COLOURS) if len(labels) <= len(SAFE_COLOURS) else colormaps["tab20"])(fold % 20)
    figure = Figure((6.5, 4.2))
    axes = figure.subplots()
    styles: list[dict[str, Any]] = [
        {"s": 5, "alpha": 0.35, "linewidth": 0},
        {"s": 11, "edgecolor": INK, "linewidth": 0.4},
    ]
    for label, style in enumerate(styles):
        rows = np.flatnonzero(samples.y == label)
        rows = rows[:: len(rows) // 12_000 + 1]
        axes.scatter(*xy_km[rows].T, c=colours[rows], rasterized=True, **style)
    for index, label in enumerate(labels[:12]):
        axes.scatter([], [], color=colours[np.argmax(fold == index)], label=f"Fold {label}")
    axes.set(aspect="equal", xlabel="km east of the centre", ylabel="km north of the centre")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def view_of(whole: Window, study: Window) -> Window:
    """The whole map, unless the study area would be a speck on it."""
    margin = max(study.shape) // 4
    near = Window(study.top - margin, study.left - margin, study.bottom + margin, study.right + margin).overlap(whole)
    return near if 0 < near.size < whole.size / 4 else whole
