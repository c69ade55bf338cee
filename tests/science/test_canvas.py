"""A canvas gives the same figure as SVG and as PNG."""

import io
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from redstart.algorithms.rasters.grid import Window
from redstart.algorithms.reports.canvas import Canvas, round_ticks
from redstart.algorithms.reports.figures import importance
from redstart.algorithms.reports.outlines import edge_of


def test_a_shape_is_at_the_same_place_in_both_formats():
    canvas = Canvas(72, 144)
    canvas.boxes(0, 0, 36, 36, "#ff0000")
    canvas.image(36, 72, 72, 144, Image.new("RGB", (1, 1), "blue"))
    picture = canvas.picture("test")
    assert 'd="M0.0,0.0 36.0,0.0 36.0,36.0 0.0,36.0 0.0,0.0 " fill="#ff0000"' in picture._repr_svg_()
    assert '<image x="36.0" y="72.0" width="36.0" height="72.0"' in picture._repr_svg_()
    pixels = np.asarray(Image.open(io.BytesIO(picture._repr_png_())).convert("RGB"))
    assert pixels.shape == (600, 300, 3)
    assert pixels[[145, 155, 305], [145, 145, 155]].tolist() == [[255, 0, 0], [255, 255, 255], [0, 0, 255]]


def test_names_stay_text_and_the_most_important_is_on_top():
    svg = importance(pd.DataFrame({"<b>&": [0.1, np.nan], "$rain$": [0.3, 0.2]})).svg
    texts = [node.text for node in ElementTree.fromstring(svg).findall("{*}text")]
    assert texts[-3:-1] == ["$rain$", "<b>&"] and svg.count(b"<circle") == 3 and b"nan" not in svg


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [(0, 4100, ["0", "2,000", "4,000"]), (-0.26, 0.3, ["−0.2", "0.0", "0.2"]), (0, 2.1e-7, ["0", "1e−07", "2e−07"])],
)
def test_ticks_are_round(low, high, labels):
    assert [label for _, label in round_ticks(low, high, 3)] == labels


def test_an_outline_follows_the_polygon():
    box = SimpleNamespace(contains=lambda rows, columns: (rows < 2) & (columns >= 3))
    x, y = edge_of(box, None, Window(0, 0, 4, 4)).reshape(2, -1, 3).swapaxes(1, 2)
    segments = set(zip(x[0], y[0], x[1], y[1]))
    assert segments == {(0.75, 0, 0.75, 0.25), (0.75, 0.25, 0.75, 0.5), (0.75, 0.5, 1, 0.5)}
