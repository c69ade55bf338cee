"""Pictures of maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import wrap
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex, to_rgba_array
from matplotlib.figure import Figure
from PIL import Image

from ..background.areas import Area, Polygon, Polygons
from ..geodesy import WGS84, equal_area_crs, geocentric, is_geographic, transform
from ..mapping.legends import NO_ANALOGUE, RANGE, Classes, Legend, Ramp
from ..mapping.marks import SUITABLE, has_mark
from ..mapping.palette import UNSUITABLE
from ..rasters.geotiff import MapFile
from ..rasters.grid import Grid, Window
from ..rasters.sources import RasterSource
from ..runtime.monitor import checkpoint
from ..samples.samples import Samples
from .canvas import Canvas, Scale, round_ticks, text_width, x_axis, y_axis
from .drawing import GREY, INK, SAFE_COLOURS, Picture, as_picture, grid_shape, short, side_legend, wrapped
from .outlines import countries, edge_of, in_view
from .scale_bar import add_scale_bar

# A map is an image with a palette, which is several times quicker to compress than one of free colours. A ramp's
# shades come first, and then the same shades as they look where there is no analogue.
_SHADES, _TRANSPARENT = 127, 255

# These show on the dark and the light end of every legend.
RECORD_COLOUR, AREA_COLOUR, _BORDER_COLOUR = "white", "#e8467c", "#8b939c"
_MOST_NUMBERED = 99


class Marks(NamedTuple):
    """Points on a map, as fractional rows and columns of its grid. `numbered` ones show 1, 2, 3 in their order."""

    label: str
    rows: np.ndarray
    columns: np.ndarray
    colour: str = RECORD_COLOUR
    numbered: bool = False


class Outline(NamedTuple):
    """The edge of polygons in any CRS, or of a set of the map's cells."""

    label: str
    area: Area | Polygons
    colour: str = AREA_COLOUR


def single_map(
    name: str,
    file: MapFile,
    legend: Legend,
    view: Window | None = None,
    marks: Sequence[Marks] = (),
    outlines: Sequence[Outline] = (),
    pixels: int = 1000,
) -> Picture:
    """Draw the part `view` of a map, with coordinates, countries, a scale bar and a key to all that it shows."""
    view = view or file.window
    codes = _indexed(thumbnail(file, view, pixels), legend)
    return _decorated(codes, legend, file.grid, view, marks, outlines, pixels * 9 // 20).picture(name)


def range_map(
    file: MapFile, view: Window, marks: Sequence[Marks], outlines: Sequence[Outline], binary: Path | None
) -> Picture:
    """Draw the likely range and, with the `binary` map, the suitable land that it leaves out."""
    cells = thumbnail(file, view, 1000)
    if binary is not None:
        cells[(cells == 0) & (thumbnail(file._replace(path=binary), view, 1000) == SUITABLE)] = len(RANGE.labels)
    legend = Classes("", (*RANGE.labels, "Suitable, but far from the records"), (*RANGE.colours, "#a6cee3"))
    return _decorated(_indexed(cells, legend), legend, file.grid, view, marks, outlines).picture("range_map")


def _decorated(
    codes: np.ndarray,
    legend: Legend,
    grid: Grid,
    view: Window,
    marks: Sequence[Marks],
    outlines: Sequence[Outline],
    steps: int = 450,
) -> Canvas:
    """Return a large map, whose lines have about so many `steps` across it."""
    west, south, east, north = grid.bounds(view)
    shape = _aspect(grid, view)
    width, height = min(470, 520 / shape), min(470 * shape, 520)
    x_ticks = _coordinate_ticks(west, east, width / 75, "WE" * is_geographic(grid.crs))
    y_ticks = _coordinate_ticks(south, north, height / 45, "SN" * is_geographic(grid.crs))
    left = 12 + text_width([label for _, label in y_ticks])
    x, y = Scale(0, 1, left, left + width), Scale(0, 1, 6, 6 + height)
    edges = [(outline, edge_of(outline.area, grid, view, steps)) for outline in outlines]
    edges = [(outline, edge) for outline, edge in edges if edge.size]
    canvas = Canvas(max(x.end + _key_width(legend, [*marks, *outlines]), left + 220), max(height + 48, 170))
    _add_layers(canvas, x, y, codes, legend, countries(grid, view, steps), edges)
    _add_marks(canvas, x, y, view, marks)
    x_axis(canvas, Scale(west, east, x.start, x.end), y.end, x_ticks)
    y_axis(canvas, x.start, Scale(south, north, y.end, y.start), y_ticks)
    add_scale_bar(canvas, x, y.end + 33, grid, view)
    _add_key(canvas, x.end + 14, legend, [codes], marks, [outline for outline, _ in edges])
    return canvas


def _add_layers(
    canvas: Canvas,
    x: Scale,
    y: Scale,
    codes: np.ndarray,
    legend: Legend,
    borders: np.ndarray,
    edges: Sequence[tuple[Outline, np.ndarray]],
) -> None:
    """Add a map's cells, lines and frame. `x` and `y` place shares of its width and height."""
    box, weight = (x.start, y.start, x.end, y.end), 1 if max(x.end - x.start, y.end - y.start) > 300 else 0.65
    canvas.boxes(*box, "white" if UNSUITABLE in legend.colours else "#eef1f4")
    canvas.image(*box, _image(codes, legend))
    canvas.path(x(borders[0]), y(borders[1]), _BORDER_COLOUR, 0.55 * weight)
    for outline, edge in edges:
        canvas.path(x(edge[0]), y(edge[1]), outline.colour, 1.2 * weight)
    canvas.boxes(*box, "none", GREY)


def _add_marks(canvas: Canvas, x: Scale, y: Scale, view: Window, marks: Sequence[Marks]) -> None:
    for _, rows, columns, colour, numbered in marks:
        seen = np.flatnonzero(view.holds(rows, columns))
        shares = in_view(rows[seen], columns[seen], view)
        dots = np.array([x(shares[0]), y(shares[1])])
        if numbered and len(seen) <= _MOST_NUMBERED:
            # The first are drawn last, and so lie on top.
            for number, dot in zip(seen[::-1] + 1, dots.T[::-1]):
                canvas.dots(dot[:1], dot[1:], 12, 0.6, colour)
                canvas.text(dot[0], dot[1], str(number), size=7)
            continue
        room = min(max(x.end - x.start, y.end - y.start) / 470, 1) ** 0.5
        diameter = room * np.sqrt(np.clip(4500 / max(len(seen), 1), 8, 32))
        dots = np.unique(dots.round(), axis=1) if len(seen) > 2000 else dots
        canvas.dots(dots[0], dots[1], diameter, round(diameter / 8, 2), colour)


def _coordinate_ticks(low: float, high: float, most: float, hemispheres: str) -> list[tuple[float, str]]:
    ticks = round_ticks(low, high, int(np.clip(most, 1, 6)))
    return [(v, f"{abs(v):g}°{hemispheres[int(v > 0)] if v else ''}") for v, _ in ticks] if hemispheres else ticks


def map_panels(
    files: Mapping[str, MapFile],
    legend: Legend,
    outline: Polygon | None = None,
    view: Window | None = None,
    marks: Sequence[Marks] = (),
    outlines: Sequence[Outline] = (),
) -> Picture:
    """Draw small maps under their titles, with countries, one legend, and a scale bar for each different extent.

    The known range's `outline`, the `marks` and the `outlines` go on each map that has the grid of the first.
    """
    first = next(iter(files.values()))
    shape = _aspect(first.grid, view or first.window)
    rows, columns = grid_shape(len(files), 5 if shape > 0.8 else 3 if shape > 0.55 else 2)
    width = min(560 / columns - 8, 260 / shape)
    room = max(width, 60) + 8
    titles = [wrap(short(title, 60).replace("_", " "), int(room / 6), break_on_hyphens=False) for title in files]
    places = [(file.grid, view or file.window) for file in files.values()]
    alike, heading = len(set(places)) == 1, 10 + 12 * max(map(len, titles))
    pitch = heading + width * shape + 18 * (not alike)
    outlines = [*outlines, *([Outline("Known range", outline)] if outline else [])]
    edges = {p: [(o, edge_of(o.area, *p)) for o in outlines] for p in set(places) if p[0] == first.grid}
    canvas = Canvas(room * columns + _key_width(legend, [*marks, *outlines]), max(rows * pitch + 4 + 20 * alike, 170))
    drawn = []
    for at, (title, file, (grid, window)) in enumerate(zip(titles, files.values(), places)):
        checkpoint()
        left, top, own = 4 + at % columns * room, heading + at // columns * pitch, _aspect(grid, window)
        x, y = Scale(0, 1, left, left + width * min(shape / own, 1)), Scale(0, 1, top, top + width * min(own, shape))
        side = max(x.end - left, y.end - top)
        drawn.append(_indexed(thumbnail(file, window, int(1.8 * side)), legend))
        _add_layers(canvas, x, y, drawn[-1], legend, countries(grid, window, int(side)), edges.get((grid, window), ()))
        _add_marks(canvas, x, y, window, marks if grid == first.grid else ())
        if not alike or at == (rows - 1) * columns:
            add_scale_bar(canvas, x, y.end + 11, grid, window, qualified=alike)
        for above, line in enumerate(reversed(title)):
            canvas.text(x(0.5), top - 9 - 12 * above, line)
    _add_key(canvas, room * columns + 10, legend, drawn, marks, outlines)
    return canvas.picture("map_panels")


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


def _key_width(legend: Legend, extras: Sequence[Marks | Outline]) -> float:
    labels = [*(extra.label for extra in extras), *([] if isinstance(legend, Ramp) else legend.labels)]
    return max(104 * isinstance(legend, Ramp), 40 + text_width([line for text in labels for line in _key_lines(text)]))


def _key_lines(label: str) -> list[str]:
    return wrapped(label, 22, 3)


def _add_key(
    canvas: Canvas,
    left: float,
    legend: Legend,
    maps: list[np.ndarray],
    marks: Sequence[Marks],
    outlines: Sequence[Outline],
) -> None:
    """Add a ramp's colour bar, a swatch for each class that the indexed maps show, and the marks and outlines."""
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

    def entry(label: str) -> float:
        lines = _key_lines(label)
        for at, text in enumerate(lines):
            canvas.text(left + 18, top + 12 * at, text, "left")
        return top + 12 * len(lines) + 4

    for code, label in classes[:16]:
        canvas.boxes(left, top - 5, left + 12, top + 5, to_hex(_palette(legend)[code]))
        top = entry(label)
    for mark in marks:
        canvas.dots(np.array([left + 6]), np.array([top]), 5.5, 0.7, mark.colour)
        top = entry(mark.label)
    for outline in outlines:
        canvas.lines([left, left + 12], top, outline.colour, 1.4)
        top = entry(outline.label)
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
    if samples.lonlat is not None:
        xy_km = _add_countries(axes, samples.lonlat)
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


def _add_countries(axes: Axes, lonlat: np.ndarray) -> np.ndarray:
    """Draw the countries around some points on an equal-area plane, and return the points on it, in km."""
    crs = equal_area_crs(geocentric(lonlat[:, 0], lonlat[:, 1]))
    xy = np.column_stack(transform(lonlat[:, 0], lonlat[:, 1], WGS84, crs))
    margin = 0.05 * np.nanmax(np.abs(xy)) + 1
    (west, south), (east, north) = np.nanmin(xy, axis=0) - margin, np.nanmax(xy, axis=0) + margin
    grid = Grid(crs, west, north, east - west, north - south, 1, 1)
    across, down = countries(grid, grid.window, 300)
    axes.plot(*np.divide(grid.position(down, across), 1000), color=_BORDER_COLOUR, linewidth=0.4, zorder=0)
    axes.set(xlim=(west / 1000, east / 1000), ylim=(south / 1000, north / 1000))
    return xy / 1000


def view_of(whole: Window, study: Window) -> Window:
    """Return the whole map, unless the study area would be a speck on it."""
    margin = max(study.shape) // 4
    near = Window(study.top - margin, study.left - margin, study.bottom + margin, study.right + margin).overlap(whole)
    return near if 0 < near.size < whole.size / 4 else whole
