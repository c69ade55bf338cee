"""Replacing files and tables that are open, with the file system's own rules. Windows is the strict one."""

import os
from contextlib import contextmanager

import numpy as np
import pytest
from osgeo import gdal, ogr

from redstart.algorithms.errors import InputError
from redstart.algorithms.runtime import outputs
from redstart.algorithms.runtime.outputs import Outputs, Viewer
from redstart.algorithms.tables.database import Database
from redstart.algorithms.tables.geopackage import insert_rows, point_wkb


def write_map(path, width):
    gdal.GetDriverByName("GTiff").Create(str(path), width, 1).FlushCache()


def write_table(path, name, rows):
    file = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    file.CreateLayer(name, None, ogr.wkbPoint, ["SPATIAL_INDEX=NO"]).CreateField(ogr.FieldDefn("n", ogr.OFTInteger))
    del file
    insert_rows(path, name, [(point_wkb(np.zeros(rows), np.zeros(rows)), [range(rows)])], np.zeros((2, rows)))


class MapViewer(Viewer):
    def __init__(self, path):
        self.path, self.map = str(path), gdal.Open(str(path))

    @contextmanager
    def closed(self, places):
        self.map = None
        try:
            yield
        finally:
            self.map = gdal.Open(self.path)


def test_a_map_that_the_viewer_has_open_is_replaced(tmp_path):
    write_map(tmp_path / "map.tif", 1)
    viewer = MapViewer(tmp_path / "map.tif")
    with Outputs(viewer=viewer) as files:
        write_map(files.stage(tmp_path / "map.tif"), 2)
    assert viewer.map.RasterXSize == 2


@pytest.mark.skipif(os.name != "nt", reason="other systems replace a file that is open")
def test_a_map_that_another_program_has_open_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "_PAUSES", 2)
    write_map(tmp_path / "map.tif", 1)
    viewer, other = MapViewer(tmp_path / "map.tif"), gdal.Open(str(tmp_path / "map.tif"))
    with pytest.raises(InputError, match="open in another program"):
        Outputs(viewer=viewer).stage(tmp_path / "map.tif")
    assert viewer.map.RasterXSize == other.RasterXSize == 1


def test_a_table_joins_a_geopackage_that_is_open(tmp_path):
    write_table(path := tmp_path.resolve() / "all.gpkg", "first", 3)
    reader = ogr.Open(str(path))
    for rows in (4, 5):
        with Outputs() as files:
            write_table(files.stage_table(Database(path), "second"), "second", rows)
    after = ogr.Open(str(path))
    assert {layer.GetName(): layer.GetFeatureCount() for layer in after} == {"first": 3, "second": 5}
    assert reader.GetLayer().GetFeatureCount() == 3 and os.listdir(tmp_path) == ["all.gpkg"]
