"""Pictures of maps."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, to_hex, to_rgba_array
from matplotlib.figure import Figure
from PIL import Image

from ..background.areas import Polygon
from ..geodesy import is_geographic
from ..mapping.legends import NO_ANALOGUE, RANGE, Classes, Legend, Ramp
from ..mapping.marks import SUITABLE, has_mark
from ..mapping.palette import SUITABILITY_COLOURS, UNSUITABLE
from ..rasters.geotiff import MapFile
from ..rasters.grid import Grid, Window
from ..rasters.sources import RasterSource
from ..runtime.monitor import checkpoint
from ..samples.samples import Samples
from .canvas import Canvas, Scale, round_ticks, text_width, x_axis, y_axis
from .drawing import INK, SAFE_COLOURS, Picture, as_picture, grid_shape, short, side_legend

# A map is an image with a palette, which is several times quicker to compress than one of free colours. A ramp's
# shades come first, and then the same shades as they look where there is no analogue.
_SHADES, _TRANSPARENT = 127, 255

Points = tuple[np.ndarray, np.ndarray]


def suitability_map(file: MapFile, view: Window, points: Points, legend: Ramp, pixels: int = 1000) -> Picture:
    """Draw the part `view` of a map, with records given as fractional rows and columns."""
    image = _indexed(thumbnail(file, view, pixels), legend)
    return _map_with_records(image, legend, file.grid, view, points, "#eef1f4").picture("suitability_map")


def range_map(file: MapFile, view: Window, points: Points, binary: Path | None) -> Picture:
    """Draw the likely range and, with the `binary` map, the suitable land that it leaves out."""
    cells = thumbnail(file, view, 1000)
    if binary is not None:
        cells[(cells == 0) & (thumbnail(file._replace(path=binary), view, 1000) == SUITABLE)] = len(RANGE.labels)
    legend = Classes("", (*RANGE.labels, "Suitable, but far from the records"), (*RANGE.colours, "#a6cee3"))
    return _map_with_records(_indexed(cells, legend), legend, file.grid, view, points, "white").picture("range_map")


def _map_with_records(codes: np.ndarray, legend: Legend, grid: Grid, view: Window, points: Points, sea: str) -> Canvas:
    west, south, east, north = grid.bounds(view)
    shape = _aspect(grid, view)
    width, height = min(470, 520 / shape), min(470 * shape, 520)
    x_ticks = _coordinate_ticks(west, east, width / 75, "WE" * is_geographic(grid.crs))
    y_ticks = _coordinate_ticks(south, north, height / 45, "SN" * is_geographic(grid.crs))
    left = 12 + text_width([label for _, label in y_ticks])
    x, y = Scale(west, east, left, left + width), Scale(south, north, 6 + height, 6)
    canvas = Canvas(x.end + _key_width(legend), max(height + 28, 170))
    canvas.boxes(x.start, y.end, x.end, y.start, sea)
    canvas.image(x.start, y.end, x.end, y.start, _image(codes, legend))
    eastings, northings = grid.position(*points)
    dots = np.array([x(eastings), y(northings)])[:, view.holds(*points)]
    diameter = np.sqrt(np.clip(1200 / max(len(eastings), 1), 1.5, 16))
    dots = np.unique(dots.round(), axis=1) if len(eastings) > 2000 else dots
    canvas.dots(dots[0], dots[1], diameter, 0.3)
    x_axis(canvas, x, y.start, x_ticks)
    y_axis(canvas, x.start, y, y_ticks)
    _add_key(canvas, x.end + 14, legend, [codes])
    return canvas


def _coordinate_ticks(low: float, high: float, most: float, hemispheres: str) -> list[tuple[float, str]]:
    ticks = round_ticks(low, high, int(np.clip(most, 1, 6)))
    return [(v, f"{abs(v):g}°{hemispheres[int(v > 0)] if v else ''}") for v, _ in ticks] if hemispheres else ticks


def map_panels(
    files: Mapping[str, MapFile], legend: Legend, outline: Polygon | None = None, view: Window | None = None
) -> Picture:
    """Draw small maps under their titles, with one legend, and the `outline` of a polygon on each."""
    first = next(iter(files.values()))
    shape = _aspect(first.grid, view or first.window)
    rows, columns = grid_shape(len(files), 5 if shape > 0.8 else 3 if shape > 0.55 else 2)
    width = min(560 / columns - 8, 260 / shape)
    room = max(width, 60) + 8
    titles = [wrap(short(title, 60).replace("_", " "), int(room / 6), break_on_hyphens=False) for title in files]
    heading = 10 + 12 * max(map(len, titles))
    canvas = Canvas(room * columns + _key_width(legend), max(rows * (heading + width * shape) + 4, 170))
    edges, drawn = None if outline is None else _edges(outline, view or first.window), []
    for at, (title, file) in enumerate(zip(titles, files.values())):
        checkpoint()
        window, left = view or file.window, 4 + at % columns * room
        own, top = _aspect(file.grid, window), heading + at // columns * (heading + width * shape)
        x, y = Scale(0, 1, left, left + width * min(shape / own, 1)), Scale(0, 1, top, top + width * min(own, shape))
        drawn.append(_indexed(thumbnail(file, window, int(1.8 * max(x.end - left, y.end - top))), legend))
        canvas.boxes(left, top, x.end, y.end, "white" if UNSUITABLE in legend.colours else "#e3e7eb", UNSUITABLE)
        canvas.image(left, top, x.end, y.end, _image(drawn[-1], legend))
        if edges is not None:
            canvas.lines(x(edges[0]), y(edges[1]), "white" if legend.colours == SUITABILITY_COLOURS else INK, 0.6)
        for above, line in enumerate(reversed(title)):
            canvas.text(x(0.5), top - 9 - 12 * above, line)
    _add_key(canvas, room * columns + 10, legend, drawn)
    return canvas.picture("map_panels")


def _edges(polygon: Polygon, window: Window, steps: int = 300) -> np.ndarray:
    """Return a polygon's outline as (x, y) × ends × segments, in shares of the window's width and height."""
    lattice = (np.linspace(window[at], window[at + 2] - 1, steps).round().astype(int) for at in (0, 1))
    inside = polygon.contains(*(part.ravel() for part in np.meshgrid(*lattice, indexing="ij"))).reshape(steps, steps)
    (row, column), (top, left) = np.nonzero(np.diff(inside, axis=1)), np.nonzero(np.diff(inside, axis=0))
    upright, level = [[column + 1] * 2, [row, row + 1]], [[left, left + 1], [top + 1] * 2]
    return np.concatenate([upright, level], axis=2) / steps


def _indexed(cells: np.ma.MaskedArray, legend: Legend) -> np.ndarray:
    """Return the place of each cell's colour in the legend's `_palette`."""
    if isinstance(legend, Ramp):
        shades = (cells.filled(legend.low) - legend.low) * (_SHADES / (legend.high - legend.low or 1))
        codes = shades.clip(0, _SHADES - 1).astype(np.uint8)
        if legend.marked:
            codes += has_mark(cells.data) * np.uint8(_SHADES)
    else:
        codes = cells.filled(0).clip(0, _TRANSPARENT - 1).astype(np.uint8)
    return np.where(np.ma.getmaskarray(cells), np.uint8(_TRANSPARENT), codes)


def _palette(legend: Legend) -> np.ndarray:
    """Return the legend's colours as RGB from 0 to 1. Cells with no analogue are greyed, as they are in QGIS."""
    stops = to_rgba_array(list(legend.colours))[:, :3]
    if isinstance(legend, Classes):
        return stops[:_TRANSPARENT]
    places = np.linspace(0, len(stops) - 1, _SHADES)
    shades = np.column_stack([np.interp(places, range(len(stops)), channel) for channel in stops.T])
    grey = to_rgba_array(NO_ANALOGUE.colours[1])[:, :3]
    return np.vstack([shades, shades + NO_ANALOGUE.opacity * (grey - shades)])


def _image(codes: np.ndarray, legend: Legend) -> Image.Image:
    image = Image.fromarray(codes)
    image.putpalette((255 * _palette(legend)).round().astype(np.uint8).tobytes().ljust(3 * 256, b"\xff"))
    image.info["transparency"] = _TRANSPARENT
    return image


def _key_width(legend: Legend) -> float:
    return 104 if isinstance(legend, Ramp) else 40 + text_width([label[:22] for label in legend.labels])


def _add_key(canvas: Canvas, left: float, legend: Legend, maps: list[np.ndarray]) -> None:
    """Add a ramp's colour bar, and a swatch for each class that the indexed maps show."""
    shown, top = np.bincount(np.concatenate(maps, axis=None), minlength=256)[:_TRANSPARENT], 14.0
    if isinstance(legend, Ramp):
        y, ticks = (
            Scale(legend.low, legend.high, min(canvas.height - 36, 250), top),
            round_ticks(legend.low, legend.high, 5),
        )
        canvas.image(left, y.end, left + 12, y.start, _image(np.arange(_SHADES, dtype=np.uint8)[::-1, None], legend))
        y_axis(canvas, left + 12, y, ticks, side=1)
        title_at = left + 29 + text_width([label for _, label in ticks])
        for line, text in enumerate(wrap(legend.title, 24)):
            canvas.text(title_at + 12 * line, (y.start + y.end) / 2, text, angle=90)
        classes, top = [(_SHADES, NO_ANALOGUE.title)] * bool(shown[_SHADES:].any()), y.start + 20
    else:
        labels = enumerate(legend.labels[:_TRANSPARENT])
        classes = [(code, label) for code, label in labels if label and (code < 2 or shown[code])]
    for code, label in classes[:16]:
        canvas.boxes(left, top - 5, left + 12, top + 5, to_hex(_palette(legend)[code]))
        for text in wrap(short(label, 40), 22):
            canvas.text(left + 18, top, text, "left")
            top += 12
        top += 4
    canvas.height = max(canvas.height, top)


def thumbnail(file: MapFile, view: Window, pixels: int) -> np.ma.MaskedArray:
    """Return the part `view` of a map, thinned to at most `pixels` cells each way."""
    source, window, (height, width) = RasterSource(str(file.path)), file.window, view.shape
    shrink = max(height / pixels, width / pixels, 1)
    with source.errors():
        box = (view.left - window.left, view.top - window.top, width, height)
        dataset = source.open()
        cells = dataset.ReadAsArray(*box, buf_xsize=max(int(width / shrink), 1), buf_ysize=max(int(height / shrink), 1))
        return np.ma.masked_equal(cells, dataset.GetRasterBand(1).GetNoDataValue())


def _aspect(grid: Grid, view: Window) -> float:
    """Return the view's height over its width, as they are on the ground."""
    west, south, east, north = grid.bounds(view)
    narrowing = max(float(np.cos(np.radians((south + north) / 2))), 0.2) if is_geographic(grid.crs) else 1
    return (north - south) / (east - west) / narrowing


@as_picture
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
    side_legend(axes)
    return figure


def view_of(whole: Window, study: Window) -> Window:
    """Return the whole map, unless the study area would be a speck on it."""
    margin = max(study.shape) // 4
    near = Window(study.top - margin, study.left - margin, study.bottom + margin, study.right + margin).overlap(whole)
    return near if 0 < near.size < whole.size / 4 else whole
