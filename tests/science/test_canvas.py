"""A canvas gives the same figure as SVG and as PNG."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from redstart.algorithms.rasters.labels import Labels
from redstart.algorithms.reports.canvas import Canvas, round_ticks
from redstart.algorithms.reports.figures import importance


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
    svg = importance(pd.DataFrame({"<b>&": [0.1, np.nan], "$rain$": [0.3, 0.2]}), Labels()).svg
    texts = [node.text for node in ElementTree.fromstring(svg).findall("{*}text")]
    assert texts[-3:-1] == ["$rain$", "<b>&"] and svg.count(b"<circle") == 3 and b"nan" not in svg


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [(0, 4100, ["0", "2,000", "4,000"]), (-0.26, 0.3, ["−0.2", "0.0", "0.2"]), (0, 2.1e-7, ["0", "1e−07", "2e−07"])],
)
def test_ticks_are_round(low, high, labels):
    assert [label for _, label in round_ticks(low, high, 3)] == labels
