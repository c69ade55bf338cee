"""A GeoPackage that Redstart fills holds what QGIS's own writer would have put in it."""

import pandas as pd
import pytest
from osgeo import ogr
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime

from redstart.algorithms.runtime.outputs import Outputs
from redstart.algorithms.tables.reading import read_table
from redstart.processing_provider.destinations import Destinations
from redstart.processing_provider.layers import read_features

FIELDS = {
    "fid:long": 7,
    "text:string(9)": "é 'a'",
    "count:long": 2**40,
    "size:double": 0.1,
    "seen:boolean": True,
    "day:date": QDate(2001, 2, 3),
    "moment:datetime": QDateTime.fromString("2001-02-03T04:05:06.789Z", Qt.DateFormat.ISODateWithMs),
    "hour:time": QTime(4, 5, 6, 700),
    "photo:binary": QByteArray(b"\0\1"),
}


def contents(path):
    file = ogr.Open(str(path))
    table = file.GetLayer()
    fields = [(field.GetName(), field.GetType(), field.GetSubType()) for field in table.schema[: len(FIELDS) - 1]]
    rows = [[row[name] for name, *_ in fields] for row in table]
    rows += [shape.ExportToIsoWkt() for row in table if (shape := row.GetGeometryRef()) and not shape.IsEmpty()]
    return fields, rows, table.GetGeomType(), table.GetExtent(), table.TestCapability("FastSpatialFilter")


@pytest.mark.parametrize(
    ("kind", "shape"), [("PointZ", "PointZ (1.5 2 3)"), ("MultiPolygon", "Polygon ((1 2, 3 2, 3 4, 1 2))")]
)
def test_every_type_of_field_and_shape_is_carried(run, tmp_path, kind, shape):
    source = QgsVectorLayer(f"{kind}?crs=EPSG:4326&field=" + "&field=".join(FIELDS), "source", "memory")
    full, empty = QgsFeature(source.fields()), QgsFeature(source.fields())
    full.setAttributes(list(FIELDS.values()))
    full.setGeometry(QgsGeometry.fromWkt(shape))
    assert source.dataProvider().addFeatures([full, empty])[0]
    layer = QgsProcessingFeatureSource(source.dataProvider(), context := QgsProcessingContext())
    new, features = pd.DataFrame({"new": [0.5, None]}), read_features(layer, points_only=False)
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("redstart:importoccurrences")
    with Outputs() as files:
        Destinations(algorithm, {"OUTPUT": str(tmp_path / "it's 2.gpkg")}, context, files, None).write(
            "OUTPUT", new, source=features
        )
    run("native:savefeatures", INPUT=source, OUTPUT=tmp_path / "by_qgis.gpkg")
    assert contents(tmp_path / "it's 2.gpkg") == contents(tmp_path / "by_qgis.gpkg")


def test_a_table_whose_name_is_not_ascii_is_replaced_and_read_again(run, tmp_path):
    (tmp_path / "a.csv").write_text("geom,lon,lat\na,1,2\nb,3,4\n")
    for _ in range(2):
        path = run("importoccurrences", INPUT=tmp_path / "a.csv", OUTPUT=tmp_path / "été.gpkg")["OUTPUT"]
    assert read_table(path).frame["geom"].tolist() == ["a", "b"]
