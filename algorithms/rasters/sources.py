"""A raster as the user gave it, and how GDAL opens it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from osgeo import gdal

from ..errors import InputError
from ..redaction import bare_address, table_in, without_secrets_of
from ..runtime.gdal_errors import gdal_errors
from .class_names import ClassNames, named_classes
from .text_rasters import readable_path


@dataclass(frozen=True)
class RasterSource:
    """The optional fields carry what was set on the layer in QGIS."""

    path: str
    name: str = ""
    crs: str = ""
    nodata_ranges: tuple[tuple[int, float, float], ...] = ()  # band number, lowest, highest
    # The labels of a paletted legend, by band number.
    class_names: tuple[tuple[int, ClassNames], ...] = field(default=(), compare=False)

    @property
    def file(self) -> Path:
        """The file that holds the raster, without credentials. `path` may name one of its variables or bands."""
        path = re.sub(r"^vrt://(.*)\?bands=\d+$", r"\1", self.path)
        return Path(bare_address(re.sub(r'^\w{2,}:"(.*)"(:.*)?$', r"\1", path)))

    @property
    def variable(self) -> str:
        """The variable that `path` names within its file, as in NETCDF:"ocean.nc":salt, or else nothing."""
        found = re.search(r'^(?:vrt://)?\w{2,}:".*":(.*?)(?:\?bands=\d+)?$', self.path)
        return found[1] if found else ""

    @property
    def label(self) -> str:
        return self.name or self.variable.rpartition("/")[2] or table_in(self.path) or self.file.stem

    @contextmanager
    def errors(self) -> Iterator[None]:
        problem = f"The raster “{self.label}” cannot be read"
        try:
            with gdal_errors(problem, "Check that the file is complete, or fetch it again."):
                yield
        except InputError as error:
            error.args = tuple(
                without_secrets_of(self.path, part) if isinstance(part, str) else part for part in error.args
            )
            raise

    def open(self) -> Any:
        return gdal.OpenEx(readable_path(self.path), gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)


def names_in_legend(renderer: Any) -> tuple[tuple[int, ClassNames], ...]:
    """Return the band that a QGIS layer's paletted renderer draws, with its labels. Any other renderer has none."""
    if renderer is None or renderer.type() != "paletted":
        return ()
    names = named_classes((entry.value, entry.label) for entry in renderer.classes())
    return tuple((number, names) for number in renderer.usesBands() if names)
