"""One band of a raster file: what it is, and how its stored numbers become values."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal

from ..errors import InputError
from .class_codes import looks_like_codes
from .class_names import ClassNames, names_in_file
from .fill_values import HUGE, FillValues, find_fill_values
from .grid import Grid, Window
from .netcdf import Layout, layout_of, steps_of
from .sources import RasterSource

# A principal component carries the transform that made it, as JSON under this metadata key.
TRANSFORM_KEY = "REDSTART_TRANSFORM"
CATEGORICAL_KEY = "REDSTART_CATEGORICAL"
# A suitability map carries its model and scale under this one.
MAP_KEY = "REDSTART_MAP"
# A band's title and unit, under the names that NetCDF gives them.
TITLE_KEY, UNIT_KEY = "long_name", "units"
# A band of up to so many cells is surveyed whole.
_SURVEY_CELLS = 2**18


class BandSummary(NamedTuple):
    """A summary of a fixed sample of a band's cells. `codes` says that they hold only a few whole numbers."""

    fill: FillValues
    codes: bool


@dataclass(frozen=True)
class Band:
    """A band of a NetCDF file has a `variable` and, if that has several bands, a `step`, such as a year."""

    source: RasterSource
    number: int
    name: str
    grid: Grid
    north_up: bool
    block: tuple[int, int]
    nodata: float | None
    masked: bool
    scale: float
    offset: float
    whole_numbers: bool
    has_legend: bool
    transform: str
    map_tag: str = ""
    variable: str = ""
    step: str = ""
    # What the file or the layer says for people: a title, a unit, and each class's code and name.
    title: str = ""
    unit: str = ""
    classes: ClassNames = ()
    layout: Layout | None = field(default=None, compare=False)
    survey: BandSummary | None = field(default=None, compare=False)

    def stored_window(self, dataset: Any) -> Window:
        """Return the cells that `read` can give. Those of a rotated raster are not those of its grid."""
        return self.grid.window if self.north_up else Window(0, 0, dataset.RasterYSize, dataset.RasterXSize)

    def read(self, dataset: Any, window: Window) -> np.ndarray:
        """Return the stored numbers of a window within the band's own grid."""

        def cells(band: Any) -> np.ndarray:
            if self.layout:
                return self.layout.read(band, window)
            return band.ReadAsArray(window.left, window.top, *window.shape[::-1]).reshape(window.shape)

        band = dataset.GetRasterBand(self.number)
        return np.where(cells(band.GetMaskBand()), cells(band), np.nan) if self.masked else cells(band)

    def has_data(self, stored: np.ndarray) -> np.ndarray:
        valid = np.abs(stored) < HUGE if stored.dtype.kind == "f" else np.ones(stored.shape, bool)
        if self.nodata is not None and abs(self.nodata) < HUGE:
            whole = stored.dtype.kind != "f" and self.nodata.is_integer() and abs(self.nodata) < 2**31
            valid &= stored != (int(self.nodata) if whole else self.nodata)
        for number, lowest, highest in self.source.nodata_ranges:
            if number == self.number:
                values = stored * self.scale + self.offset
                valid &= (values < lowest) | (values > highest)
        if self.survey:
            self.survey.fill.remove(stored, valid)
        return valid

    def decode(self, stored: np.ndarray, out: np.ndarray) -> None:
        """Write real values into `out`, with NaN for nodata."""
        out[...] = stored
        valid = self.has_data(stored)
        if not valid.all():
            out[~valid] = np.nan
        if (self.scale, self.offset) != (1, 0):
            out *= self.scale
            out += self.offset

    def surveyed(self, dataset: Any, categorical: bool) -> Band:
        """Return the band with its survey, which depends on the file alone and not on the cells that are read later."""
        whole = self.stored_window(dataset)
        complete = whole.size <= _SURVEY_CELLS
        parts = [
            self.read(dataset, part).ravel() for part in ([whole] if complete else _sample_windows(whole, self.block))
        ]
        sample = np.concatenate([part[self.has_data(part)] for part in parts])
        sample = sample if complete else sample[:: len(sample) // 2**16 + 1]
        fill, real = find_fill_values(sample, categorical or self.has_legend, complete), np.ones(len(sample), bool)
        fill.remove(sample, real)
        return replace(self, survey=BandSummary(fill, looks_like_codes(sample[real])))

    def may_be_codes(self) -> bool:
        """Return whether the survey found only a few whole numbers."""
        return bool(self.survey and self.survey.codes)


def _sample_windows(whole: Window, block: tuple[int, int]) -> list[Window]:
    """Return 25 to 128 of a file's blocks, or parts of large ones, spread evenly over it."""
    height = min(block[0], 256)
    width = min(block[1], 2**16 // height)
    down, across = -(-whole.shape[0] // height), -(-whole.shape[1] // width)
    count = int(np.clip(_SURVEY_CELLS // (height * width), 25, 128))
    steps = np.arange(count) + 0.5
    # Steps of the golden ratio fall into no pattern of columns.
    places = set(zip((steps / count * down).astype(int).tolist(), (steps * 0.618034 % 1 * across).astype(int).tolist()))
    return [
        Window(row * height, column * width, (row + 1) * height, (column + 1) * width).overlap(whole)
        for row, column in sorted(places)
    ]


def describe_bands(source: RasterSource) -> list[Band]:
    """Return the bands of a file. One band takes the layer's name; several take their descriptions."""
    with source.errors():
        dataset = source.open()
        if dataset.RasterCount == 0:
            # Helper variables, such as the bounds of each latitude, are no maps.
            parts = [RasterSource(path, crs=source.crs) for path, _ in dataset.GetSubDatasets()]
            parts = [replace(part, name=part.path.rsplit(":", 1)[-1].strip('/"')) for part in parts]
            maps = [part for part in parts if _has_position(part)]
            if not maps:
                raise InputError(f"“{source.label}” holds no raster with a position on the map. Choose another file.")
            return [band for part in maps for band in describe_bands(part)]
        layout, steps = layout_of(dataset, source), steps_of(dataset)
        grid, north_up = (layout.grid, True) if layout else _grid_of(dataset, source)
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        bands = [band for band in bands if band.GetColorInterpretation() != gdal.GCI_AlphaBand]
        names = [band.GetDescription().strip() for band in bands]
        if len(bands) == 1:
            names = [source.label]
        elif not all(names) or len({name.casefold() for name in names}) < len(names):
            names = [f"{source.label}_{band.GetBand()}" for band in bands]
        described = [_describe(band, source, name, grid, north_up) for band, name in zip(bands, names)]
        return [replace(band, layout=layout, step=steps[band.number - 1]) for band in described]


def _has_position(source: RasterSource) -> bool:
    dataset = source.open()
    return bool(dataset.GetGeoTransform(can_return_null=True) or layout_of(dataset, source))


def _describe(band: Any, source: RasterSource, name: str, grid: Grid, north_up: bool) -> Band:
    kind = gdal.GetDataTypeName(band.DataType)
    nodata = band.GetNoDataValue()
    if nodata is not None:
        nodata = float(np.float32(nodata) if kind == "Float32" and abs(nodata) < HUGE else nodata)
    return Band(
        source=source,
        number=band.GetBand(),
        # A semicolon separates names in SELECTED and FIELDS.
        name=name.replace(";", "_").strip(),
        grid=grid,
        north_up=north_up,
        block=(band.GetBlockSize()[1], band.GetBlockSize()[0]),
        nodata=nodata,
        masked=bool(band.GetMaskFlags() & gdal.GMF_PER_DATASET),
        scale=band.GetScale() or 1.0,
        offset=band.GetOffset() or 0.0,
        whole_numbers="Float" not in kind,
        has_legend=_has_legend(band),
        transform=band.GetMetadataItem(TRANSFORM_KEY) or "",
        map_tag=band.GetMetadataItem(MAP_KEY) or "",
        variable=band.GetMetadataItem("NETCDF_VARNAME") or "",
        title=_stated(band.GetMetadataItem(TITLE_KEY)),
        unit=_stated(band.GetUnitType() or band.GetMetadataItem(UNIT_KEY)),
        classes=tuple({**dict(names_in_file(band)), **dict(dict(source.class_names).get(band.GetBand(), ()))}.items()),
    )


def _stated(text: str | None) -> str:
    """Return a title or a unit from a file's metadata, unless it is one that says nothing."""
    text = " ".join((text or "").encode(errors="replace").decode().split())
    return "" if re.fullmatch(r"(?i)[1-]|none|unknown|unitless|dimensionless|gdal band number \d+", text) else text


def _has_legend(band: Any) -> bool:
    """Return whether the band has a colour table, class names, an attribute table with text in it, or our own mark."""
    table = band.GetDefaultRAT()
    named = table is not None and gdal.GFT_String in map(table.GetTypeOfCol, range(table.GetColumnCount()))
    return (
        named
        or band.GetColorTable() is not None
        or bool(band.GetCategoryNames() or band.GetMetadataItem(CATEGORICAL_KEY))
    )


def _grid_of(dataset: Any, source: RasterSource) -> tuple[Grid, bool]:
    geotransform = dataset.GetGeoTransform(can_return_null=True)
    if geotransform is None:
        raise InputError(f"The raster “{source.label}” has no position on the map. Georeference it first.")
    west, width, skew_x, north, skew_y, height = geotransform
    rows, columns = dataset.RasterYSize, dataset.RasterXSize
    crs = source.crs or dataset.GetProjection()
    if skew_x == skew_y == 0 and width > 0 > height:
        return Grid(crs, west, north, width, -height, rows, columns), True
    corners = [gdal.ApplyGeoTransform(geotransform, x, y) for x in (0, columns) for y in (0, rows)]
    (west, south), (east, north) = np.min(corners, axis=0), np.max(corners, axis=0)
    width, height = float(np.hypot(width, skew_y)), float(np.hypot(skew_x, height))
    shape = round((north - south) / height), round((east - west) / width)
    return Grid(crs, float(west), float(north), width, height, *shape), False
