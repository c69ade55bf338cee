"""WorldClim's tiles of 30°, which are numbered from 1 to 72 by rows from the north-west."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from osgeo import gdal, ogr

from ..geodesy import WGS84
from ..runtime.gdal_errors import gdal_errors

_DEGREES = 30
_COLUMNS = 360 // _DEGREES
_NODATA = -3.4e38

# West, south, east and north.
Bounds = tuple[float, float, float, float]


def tiles_under(box: Bounds) -> dict[int, list[Bounds]]:
    """Return each tile's number, with the parts of the box that lie in it. East may be over 180."""
    west, south, east, north = box
    tiles: dict[int, list[Bounds]] = {}
    for row in range(math.floor((90 - north) / _DEGREES), math.ceil((90 - south) / _DEGREES)):
        for column in range(math.floor((west + 180) / _DEGREES), math.ceil((east + 180) / _DEGREES)):
            left, top, turn = column * _DEGREES - 180, 90 - row * _DEGREES, column // _COLUMNS * 360
            part = (
                max(west, left) - turn,
                max(south, top - _DEGREES),
                min(east, left + _DEGREES) - turn,
                min(north, top),
            )
            tiles.setdefault(row * _COLUMNS + column % _COLUMNS + 1, []).append(part)
    return tiles


def has_land(land: Path, box: Bounds) -> bool:
    """Return whether a polygon of the file `land` meets the box. Without that file, any box may have land."""
    if not land.is_file():
        return True
    west, south, east, north = box
    corners = f"{west} {south}, {east} {south}, {east} {north}, {west} {north}, {west} {south}"
    with gdal_errors("QGIS's map of the world cannot be read", "Install QGIS again."):
        dataset, area = ogr.Open(str(land)), ogr.CreateGeometryFromWkt(f"POLYGON (({corners}))")
        countries = dataset.GetLayerByName("countries")
        countries.SetSpatialFilter(area)
        return any(country.GetGeometryRef().Intersects(area) for country in countries)


def mosaic(tiles: Mapping[Path, Sequence[int]], folder: Path) -> str:
    """Write a virtual raster of the world, with each tile's bands in the given order, and return its path."""
    world, parts = str(folder / "world.vrt"), [str(folder / f"{number}.vrt") for number in range(len(tiles))]
    with gdal_errors("WorldClim's tiles cannot be joined", "Delete them from the folder for downloads, and try again."):
        for part, (file, order) in zip(parts, tiles.items()):
            # GDAL would leave out a tile whose type or CRS differs from the first one's.
            options = {"bandList": [at + 1 for at in order], "outputType": gdal.GDT_Float32, "outputSRS": WGS84}
            gdal.Translate(part, str(file), format="VRT", **options).FlushCache()
        gdal.BuildVRT(world, parts, outputBounds=(-180, -90, 180, 90), VRTNodata=_NODATA).FlushCache()
    return world
