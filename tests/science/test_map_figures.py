"""Outlines and scale bars are where the Earth puts them, in any CRS."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from osgeo import ogr
from support import crs

from redstart.algorithms.background.areas import Polygons
from redstart.algorithms.rasters.grid import Grid
from redstart.algorithms.reports.canvas import Canvas, Scale
from redstart.algorithms.reports.outlines import countries, edge_of, using_world_map
from redstart.algorithms.reports.scale_bar import add_scale_bar


def box(west, south, east, north):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {"type": "Polygon", "coordinates": [ring]}


def bounds(line):
    return [*np.nanmin(line, axis=1), *np.nanmax(line, axis=1)]


@pytest.fixture
def world(tmp_path):
    """One country in Europe, and one that the date line cuts in two."""
    shapes = box(8, 44, 10, 46), box(175, -20, 180, -10), box(-180, -20, -170, -10)
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    (path := tmp_path / "countries.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with using_world_map(path):
        yield


def test_borders_are_cut_at_the_edge_of_the_view(world):
    grid = Grid(crs(4326), 9, 48, 0.1, 0.1, 80, 40)
    assert bounds(countries(grid, grid.window)) == pytest.approx([0, 0.25, 0.25, 0.5])


def test_borders_follow_a_projection(world):
    # UTM zone 32 has 9°E at 500 km, and 8°E at 44°N is 80.2 km to the west of that.
    grid = Grid(crs(32632), 300e3, 5200e3, 1e3, 1e3, 400, 400)
    west, _, east, _ = bounds(countries(grid, grid.window))
    assert [west, east] == pytest.approx([119.8 / 400, 280.2 / 400], abs=0.002)


def test_borders_cross_the_date_line_without_a_seam(world):
    grid = Grid(crs(4326), 160, 0, 1, 1, 40, 40)
    x, y = countries(grid, grid.window)
    assert bounds([x, y]) == pytest.approx([15 / 40, 0.25, 30 / 40, 0.5])
    assert set(y[np.abs(x - 0.5) < 0.1].round(6)) == {0.25, 0.5}


def test_no_border_leaps_across_a_map_that_cuts_it(world):
    grid = Grid(crs(4326), 9, 90, 1, 1, 180, 360)
    assert np.nanmax(np.abs(np.diff(countries(grid, grid.window)[0]))) < 0.01


@pytest.mark.parametrize("name", [None, "missing.gpkg"])
def test_without_a_world_map_there_are_no_borders(tmp_path, name):
    grid = Grid(crs(4326), 0, 50, 1, 1, 20, 20)
    with using_world_map(name and tmp_path / name):
        assert countries(grid, grid.window).size == 0


def test_the_outline_of_cells_follows_them():
    grid = Grid(crs(4326), 0, 50, 0.01, 0.01, 1000, 1000)
    disc = SimpleNamespace(contains=lambda rows, columns: np.hypot(rows - 400, columns - 600) < 300)
    x, y = edge_of(disc, grid, grid.window)
    assert np.nanmax(np.abs(np.hypot(x - 0.6, y - 0.4) - 0.3)) < 0.004
    assert np.nansum(np.hypot(np.diff(x), np.diff(y))) == pytest.approx(0.6 * np.pi, rel=0.08)


def test_the_outline_of_polygons_is_in_the_maps_crs():
    shape = bytes(ogr.CreateGeometryFromJson(json.dumps(box(0, 0, 1, 1))).ExportToWkb())
    grid = Grid(crs(3857), -111_319.5, 222_639, 1113.195, 1113.195, 400, 400)
    line = edge_of(Polygons((shape,), crs(4326)), grid, grid.window)
    assert bounds(line) == pytest.approx([0.25, 0.25, 0.5, 0.5], abs=1e-3)


@pytest.mark.parametrize(
    ("grid", "text", "share"),
    [
        (Grid(crs(32632), 495e3, 5e6, 10, 10, 100, 100), "200 m", 0.2),
        # A degree of longitude is 55.8 km at 60°N, where Mercator's metres are half as long as true ones.
        (Grid(crs(4326), 0, 70, 1, 1, 20, 20), "200 km at 60°N", 200 / 55.8 / 20),
        (Grid(crs(3857), 0, 8_449_738, 1e3, 1e3, 100, 100), "10 km", 0.1995),
        (Grid(crs(2263), 984e3, 2e5, 100, 100, 100, 100), "1 km", 1 / 3.048),
    ],
)
def test_a_scale_bar_is_true_on_the_ground(grid, text, share):
    add_scale_bar(canvas := Canvas(1000, 20), Scale(0, 1, 0, 1000), 10, grid, grid.window)
    svg = canvas.picture("bar").svg.decode()
    assert f">{text}<" in svg and float(re.findall(r"([\d.]+),", svg)[-1]) == pytest.approx(1000 * share, rel=0.003)
