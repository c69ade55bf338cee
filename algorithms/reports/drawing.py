"""Figures that embed in a page or a notebook, and their style. They are drawn without pyplot or a screen."""

from __future__ import annotations

import base64
import io
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, wraps
from textwrap import wrap
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..mapping.palette import CLASS_COLOURS
from ..rasters.labels import Labels
from ..redaction import shareable
from ..runtime.monitor import checkpoint
from .fonts import add_fallback_fonts

INK, ACCENT, BLUE, GREY, GRID = "#22272e", "#c8501e", "#2a6f97", "#a9b0b8", "#e8eaed"
FONT_SIZE = 9.5
SAFE_COLOURS = CLASS_COLOURS[:8]

_STYLE = {
    "font.size": FONT_SIZE,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "grid.color": GRID,
    "legend.frameon": False,
    # Names may hold dollar signs or any script, so they are left to the browser as plain text.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "redstart",
}
_lock = threading.Lock()


class Picture:
    """A finished figure, which a notebook displays. As a string, it is the data URL that a page embeds.

    Attributes
    ----------
    name : str
        What it shows, as the stem of a file.
    svg : bytes
        The figure as SVG.
    png : bytes
        The figure as a PNG of 300 dpi, which is made when it is first asked for.
    """

    def __init__(self, name: str, svg: bytes, figure: Callable[[], Figure]) -> None:
        self.name, self.svg, self._figure = name, svg, figure

    @cached_property
    def png(self) -> bytes:
        checkpoint()
        # The layout is settled, and finding it again would double the time.
        with _styled(constrained_layout=False):
            figure = self._figure()
            figure.set_layout_engine(None)
            return _saved(figure, "png", dpi=300, metadata={"Software": None}, pil_kwargs={"compress_level": 3})

    @property
    def png_url(self) -> str:
        return data_url("png", self.png)

    def __str__(self) -> str:
        return data_url("svg+xml", self.svg)

    def _repr_svg_(self) -> str:
        return self.svg.decode()

    def _repr_png_(self) -> bytes:
        return self.png


def as_picture(draw: Callable[..., Figure]) -> Callable[..., Picture]:
    """Make a function that builds a matplotlib figure return it as a `Picture`."""

    @wraps(draw)
    def picture(*arguments: Any) -> Picture:
        checkpoint()
        with _styled(constrained_layout=True):
            figure = draw(*arguments)
            svg = _saved(figure, "svg", dpi=150, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        return Picture(draw.__name__.strip("_"), svg, lambda: figure)

    return picture


@contextmanager
def _styled(constrained_layout: bool) -> Iterator[None]:
    """Apply our style for one figure at a time, since matplotlib's settings are process-wide."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _lock, matplotlib.rc_context({**defaults, **_STYLE, "figure.constrained_layout.use": constrained_layout}):
        yield


def _saved(figure: Figure, kind: str, **options: Any) -> bytes:
    add_fallback_fonts(figure)
    figure.savefig(file := io.BytesIO(), format=kind, **options)
    return file.getvalue()


def data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def short(name: object, most: int = 28) -> str:
    """Return a name that fits beside an axis. Long names often differ only at the end, so the middle goes."""
    text = "".join(letter for letter in shareable(str(name)) if letter >= " ")
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def axis_name(labels: Labels, name: str) -> str:
    """Return a predictor's label on one line beside an axis."""
    return short(labels.brief(name), 28 if labels.brief(name) == name else 50)


def wrapped(text: str, width: int, most: int) -> list[str]:
    """Return a text in at most so many lines. If it is too long for them, its middle goes."""
    # Short brackets at the end, with a code and a unit, stay on one line.
    text = re.sub(r"\([^()]{,22}\)$", lambda found: found[0].replace(" ", "\xa0"), text)
    options = (wrap(short(text, letters), width) for letters in range(width * most, width - 1, -1))
    return [line.replace("\xa0", " ") for line in next(lines for lines in options if len(lines) <= most)]


def grid_shape(count: int, most_columns: int) -> tuple[int, int]:
    """Return the rows and columns of the most even grid for `count` panels."""
    rows = -(-count // most_columns)
    return rows, -(-count // rows)


def side_legend(axes: Axes, grid: Any = None, **options: Any) -> None:
    """Put the legend to the right of the axes, and draw grid lines along the axis `grid`."""
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), **options)
    if grid:
        axes.grid(axis=grid)


def panels(figure: Figure, count: int, rows: int, columns: int, sharey: bool = False) -> Any:
    """Return a grid of axes, with those past the first `count` hidden."""
    grid = figure.subplots(rows, columns, sharey=sharey, squeeze=False)
    for axes in grid.flat[count:]:
        axes.set_visible(False)
    return grid
