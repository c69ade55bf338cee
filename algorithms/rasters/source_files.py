"""The files that a layer is made of."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from osgeo import gdal

from ..errors import InputError
from ..runtime.gdal_errors import gdal_errors


def source_files(path: str, kind: int = gdal.OF_RASTER) -> Iterator[tuple[str, Any]]:
    """Yield each file of a layer with its dataset, or with None for a sidecar or a missing file.

    Virtual layers are followed to any depth. `kind` is GDAL's flag for rasters or for vectors.
    """
    pending, seen = [path], {path}
    while pending:
        file, dataset, parts = pending.pop(), None, []
        if gdal.IdentifyDriverEx(file, kind) is not None:
            with suppress(InputError), gdal_errors(file, ""):
                dataset = gdal.OpenEx(file, kind)
                parts = dataset and dataset.GetFileList()
        yield file, dataset
        pending += sorted(set(parts or ()) - seen)
        seen.update(pending)
