"""Figures of plain shapes at given places, for the figures that a batch draws for every species.

Matplotlib takes a tenth of a second to lay out a figure. A canvas writes its shapes straight into SVG in a
millisecond, and hands the same shapes to matplotlib only when a PNG is asked for. Places and sizes are in points,
from the top left corner.
"""

from __future__ import annotations

import io
import unicodedata
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL.Image import Image

from .drawing import FONT_SIZE, GREY, GRID, INK, Picture, data_url

Ticks = Sequence[tuple[float, str]]


class Canvas:
    """A figure to which each method adds a shape, both as an SVG element and as a call on matplotlib's axes."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._shapes: list[tuple[str, Callable[[Axes], Any]]] = []

    def lines(self, x: Any, y: Any, colour: str, width: float = 0.8, fill: str = "none") -> None:
        """Add a line for each column of `x` and `y`, which are broadcast together. With a `fill`, it is a polygon."""
        x, y = np.broadcast_arrays(x, y)
        lines = np.stack([x, y], axis=-1).reshape(len(x), x.size // len(x), 2).swapaxes(0, 1)
        path = ("M" + "%.1f,%.1f " * len(x)) * len(lines) % tuple(lines.ravel().tolist())
        svg = f'<path d="{path}" fill="{fill}" stroke="{colour}" stroke-width="{width}"/>'
        style = {"closed": False, "facecolor": fill, "edgecolor": colour, "linewidth": width}
        self._shapes.append((svg, lambda axes: axes.add_collection(PolyCollection(lines, **style))))

    def path(self, x: np.ndarray, y: np.ndarray, colour: str, width: float) -> None:
        """Add a line that breaks at each NaN."""
        known = np.isfinite(x + y)
        if not known.any():
            return
        # Whole tenths of a point, each from the one before, are the quickest to write and the shortest.
        points = (10 * np.column_stack([x, y])[known]).round().astype(int)
        forms = np.where(np.append(False, known[:-1])[known], "%d %d ", "m%d %d ")
        steps = "".join(forms.tolist()) % tuple(np.diff(points, axis=0, prepend=0).ravel().tolist())
        style = f'fill="none" stroke="{colour}" stroke-width="{10 * width:g}" stroke-linecap="round"'
        svg = f'<path transform="scale(0.1)" d="{steps}" {style}/>'
        self._shapes.append((svg, lambda axes: axes.plot(x, y, color=colour, lw=width, solid_capstyle="round")[0]))

    def boxes(self, left: Any, top: Any, right: Any, bottom: Any, fill: str, edge: str = "none") -> None:
        """Add one rectangle, or one for each element of arrays."""
        left, top, right, bottom = np.broadcast_arrays(left, top, right, bottom)
        self.lines([left, right, right, left, left], [top, top, bottom, bottom, top], edge, fill=fill)

    def dots(self, x: np.ndarray, y: np.ndarray, diameter: float, edge: float, fill: str = "white") -> None:
        """Add dots with a dark outline of the width `edge`."""
        circles = "".join(map(f'<circle cx="{{:.1f}}" cy="{{:.1f}}" r="{diameter / 2:.2f}"/>'.format, x, y))
        svg = f'<g fill="{fill}" stroke="{INK}" stroke-width="{edge}">{circles}</g>'
        self._shapes.append((svg, lambda axes: axes.scatter(x, y, diameter**2, fill, edgecolor=INK, lw=edge)))

    def text(
        self, x: float, y: float, text: str, align: str = "center", size: float = FONT_SIZE, angle: int = 0
    ) -> None:
        """Add a line of text whose middle is at `y` or, at an `angle` of 90 degrees, at `x`."""
        x, y = (x + 0.35 * size, y) if angle else (x, y + 0.35 * size)
        anchor = {"left": "start", "center": "middle", "right": "end"}[align]
        place = f"translate({x:.1f} {y:.1f}) rotate({-angle})"
        svg = f'<text transform="{place}" text-anchor="{anchor}" font-size="{size}">{escape(text)}</text>'
        style = {"ha": align, "size": size, "rotation": angle, "rotation_mode": "anchor"}
        self._shapes.append((svg, lambda axes: axes.text(x, y, text, **style)))

    def image(self, left: float, top: float, right: float, bottom: float, image: Image) -> None:
        """Add an image, stretched over the rectangle without smoothing."""
        image.save(png := io.BytesIO(), "png", compress_level=1)
        url = data_url("png", png.getvalue())
        svg = (
            f'<image x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{bottom - top:.1f}" '
            f'preserveAspectRatio="none" style="image-rendering:pixelated" xlink:href="{url}"/>'
        )
        style = {"extent": (left, right, bottom, top), "aspect": "auto", "interpolation": "nearest"}
        self._shapes.append((svg, lambda axes: axes.imshow(np.asarray(image.convert("RGBA")), **style)))

    def picture(self, name: str) -> Picture:
        """Return the finished figure."""
        width, height = round(self.width), round(self.height)
        svg = (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{width}pt" height="{height}pt" viewBox="0 0 {width} {height}" fill="{INK}" '
            'stroke-linejoin="round" font-family="DejaVu Sans, Verdana, Arial, sans-serif">'
            '<rect width="100%" height="100%" fill="white"/>'
        )
        return Picture(name, "\n".join([svg, *(svg for svg, _ in self._shapes), "</svg>"]).encode(), self._figure)

    def _figure(self) -> Figure:
        figure = Figure((self.width / 72, self.height / 72))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0), autoscale_on=False)
        axes.set_axis_off()
        for order, (_, add) in enumerate(self._shapes):
            add(axes).set_zorder(order)
        return figure


class Scale(NamedTuple):
    """A linear axis, which puts the value `low` at the place `start` and `high` at `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, values: Any) -> Any:
        return self.start + (values - self.low) * ((self.end - self.start) / (self.high - self.low))


def x_axis(canvas: Canvas, x: Scale, y: float, ticks: Ticks, size: float = FONT_SIZE, angle: int = 0) -> None:
    """Add tick marks and their labels under the height `y`."""
    canvas.lines([x(value) for value, _ in ticks], [[y], [y + 3.5]], GREY)
    for value, label in ticks:
        canvas.text(x(value), y + (7 if angle else 12), label, "right" if angle else "center", size, angle)


def y_axis(canvas: Canvas, x: float, y: Scale, ticks: Ticks, side: int = -1) -> None:
    """Add tick marks and their labels to the left of `x` or, for a `side` of 1, to its right."""
    canvas.lines([[x], [x + 3.5 * side]], [y(value) for value, _ in ticks], GREY)
    for value, label in ticks:
        canvas.text(x + 7 * side, y(value), label, "right" if side < 0 else "left")


def frame(canvas: Canvas, x: Scale, y: Scale, x_grid: Ticks = (), y_grid: Ticks = ()) -> None:
    """Add the left and bottom edges of a plot, and grid lines at the given ticks."""
    canvas.lines([x(value) for value, _ in x_grid], [[y.start], [y.end]], GRID)
    canvas.lines([[x.start], [x.end]], [y(value) for value, _ in y_grid], GRID)
    canvas.lines([x.start, x.start, x.end], [y.end, y.start, y.start], GREY)


def round_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Return round values that cut a range into at most `most` steps, each with its label.

    >>> round_ticks(-0.3, 0.6, 3)
    [(0.0, '0.0'), (0.5, '0.5')]
    """
    values = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
    step = values[1] - values[0]
    decimals = len(f"{step:.12f}".rstrip("0").partition(".")[2]) if step < 100 else 0
    form = f",.{decimals}f" if decimals < 6 and step < 1e7 else ".8g"
    shown = [round(value / step) * float(step) for value in values if low - step / 1e6 <= value <= high + step / 1e6]
    return [(value, format(value, form).replace("-", "−")) for value in shown]


def text_width(texts: Sequence[str], size: float = FONT_SIZE) -> float:
    """Return about the width of the widest text. The reader's own fonts decide the exact one."""

    def ems(letter: str) -> float:
        return 1 if letter in "mwMW…" or unicodedata.east_asian_width(letter) in "WF" else 0.62 + 0.1 * letter.isupper()

    return size * max((sum(map(ems, text)) for text in texts), default=0)
