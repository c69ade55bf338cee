"""Matplotlib figures that embed in a page, drawn without pyplot or a screen."""

from __future__ import annotations

import base64
import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..mapping.palette import CLASS_COLOURS
from ..redaction import shareable
from ..runtime.monitor import checkpoint
from .fonts import fallback_families

INK, ACCENT, BLUE, GREY = "#22272e", "#c8501e", "#2a6f97", "#a9b0b8"
SAFE_COLOURS = CLASS_COLOURS[:8]

_STYLE = {
    "font.size": 9.5,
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
    "grid.color": "#e8eaed",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    # Names may hold dollar signs or any script, so they are left to the browser as plain text.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "redstart",
}
_METADATA = ("Creator", "Date", "Format", "Type")
_lock = threading.Lock()


_printing = ContextVar("printing", default=False)


class Picture(str):
    """A figure as an SVG data address. One drawn for print also has a PNG."""

    name: str
    svg: bytes
    png: bytes

    @classmethod
    def of(cls, name: str, svg: bytes, png: bytes = b"") -> Picture:
        picture = cls(data_address("svg+xml", svg))
        picture.name, picture.svg, picture.png = name, svg, png
        return picture

    @property
    def png_address(self) -> str:
        return data_address("png", self.png) if self.png else ""


@contextmanager
def printing() -> Iterator[None]:
    token = _printing.set(True)
    try:
        yield
    finally:
        _printing.reset(token)


def embedded(draw: Callable[..., Figure]) -> Callable[..., Picture]:
    """Make a function that builds a figure return it as a `Picture`.

    Matplotlib's settings are process-wide, so they are ours only while one figure is drawn.
    """

    @wraps(draw)
    def address(*arguments: Any) -> Picture:
        checkpoint()
        svg, png = io.BytesIO(), io.BytesIO()
        defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
        with _lock, matplotlib.rc_context({**defaults, **_STYLE}):
            figure = draw(*arguments)
            if families := fallback_families(figure):
                # A text takes its fonts when it is made.
                matplotlib.rcParams["font.family"] = ["sans-serif", *families]
                figure = draw(*arguments)
            figure.savefig(svg, format="svg", dpi=150, metadata=dict.fromkeys(_METADATA))
            if _printing.get():
                # The layout is settled, and finding it again would double the time.
                with matplotlib.rc_context({"figure.constrained_layout.use": False}):
                    figure.set_layout_engine(None)
                    figure.savefig(
                        png, format="png", dpi=300, metadata={"Software": None}, pil_kwargs={"compress_level": 3}
                    )
        return Picture.of(draw.__name__.strip("_"), svg.getvalue(), png.getvalue())

    return address


def data_address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def short(name: object, most: int = 28) -> str:
    """A name that fits beside an axis. Long names often differ only at the end, so the middle goes."""
    text = "".join(letter for letter in shareable(str(name)) if letter >= " ")
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def panels(figure: Figure, count: int, rows: int, columns: int, sharey: bool = False) -> Any:
    """A grid of axes, with those past the first `count` hidden."""
    grid = figure.subplots(rows, columns, sharey=sharey, squeeze=False)
    for axes in grid.flat[count:]:
        axes.set_visible(False)
    return grid
