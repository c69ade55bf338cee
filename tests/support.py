"""Small inputs for tests, and outputs read back."""

import html
import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal, gdal_array, osr

from redstart.algorithms.samples.reading import read_samples
from redstart.algorithms.tables.table import Table

# The science's tests also run where there is no QGIS.
if find_spec("qgis"):
    from qgis_support import Feedback, layer, rows_of, run_chain  # noqa: F401

ROOT = Path(__file__).resolve().parent.parent


def needs_driver(*names):
    """Skip a test where GDAL lacks one of these formats, as the build that runs under Wine does."""
    return pytest.mark.skipif(not all(map(gdal.GetDriverByName, names)), reason=f"GDAL lacks {' or '.join(names)}")


def crs(epsg):
    system = osr.SpatialReference()
    system.ImportFromEPSG(epsg)
    return system.ExportToWkt()


def raster(path, values, origin=(0, 10), cell=1, epsg=4326, nodata=None, scale=None, names=(), options=()):
    """`values` is rows × columns, or bands × rows × columns. `scale` is a scale and an offset."""
    values = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(np.int32 if values.dtype == np.int64 else values.dtype)
    file = gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[::-1], kind, list(options))
    width, height = cell if isinstance(cell, tuple) else (cell, cell)
    file.SetGeoTransform((origin[0], width, 0, origin[1], 0, -height))
    if epsg:
        file.SetProjection(crs(epsg))
    for index, layer in enumerate(values):
        band = file.GetRasterBand(index + 1)
        if nodata is not None:
            band.SetNoDataValue(nodata)
        if scale:
            band.SetScale(scale[0])
            band.SetOffset(scale[1])
        if names:
            band.SetDescription(names[index])
        band.WriteArray(layer)
    return str(path)


def cells(path):
    values = gdal.Open(str(path)).ReadAsArray()
    return np.where(values == -9999, np.nan, values)


def points(x, y, epsg=4326, **columns):
    frame = pd.DataFrame(columns, index=range(len(x)))
    return Table(frame, np.array(x, float), np.array(y, float), crs(epsg) if epsg else "")


def virtual_table(seed=0, presences=150, zeros=600):
    """Presences like high `a`, middling `b` and the classes 1 and 2 of `kind`. `c` is noise; `twin` echoes `a`."""
    random = np.random.default_rng(seed)
    pool = pd.DataFrame(random.normal(size=(20 * zeros, 3)), columns=list("abc"))
    pool["twin"] = pool["a"] + 0.4 * random.normal(size=len(pool))
    pool["kind"] = random.choice([1, 2, 7, 30], len(pool))
    chance = np.exp(1.2 * pool["a"].clip(upper=2) - pool["b"] ** 2) * np.where(pool["kind"] < 5, 1, 0.15)
    rows = [*random.choice(len(pool), presences, False, chance / chance.sum()), *range(zeros)]
    frame = pool.iloc[rows].reset_index(drop=True).assign(presence=np.repeat([1, 0], [presences, zeros]))
    return Table(frame, *random.uniform(0, 10, (2, len(frame))), crs(4326))


def virtual_samples(*arguments, **keywords):
    return read_samples(virtual_table(*arguments, **keywords), categorical=["kind"])


def script_in(report):
    return html.unescape(re.search(r"(?s)<pre>(import .*?)</pre>", Path(report).read_text(encoding="utf-8"))[1])


def text_of(report):
    """What a reader sees of a report."""
    body = Path(report).read_text(encoding="utf-8").split("<body>")[1]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())
