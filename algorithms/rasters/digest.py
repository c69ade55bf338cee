"""A fingerprint of inputs and settings, which tells whether an earlier result still holds."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import gdal

from .source_files import source_files
from .sources import RasterSource

# Larger files are judged by their size and date alone.
_CHECKSUM_BYTES = 2**26
# QGIS writes statistics and overviews when it merely shows a layer. What else they hold is read through GDAL.
_WRITTEN_BY_VIEWERS = (".aux.xml", ".ovr")


def digest(*things: object) -> str:
    found = hashlib.sha256()
    for part in _parts(things, cache(_raster_state)):
        found.update(len(part).to_bytes(8, "little") + part)
    return found.hexdigest()


def _parts(thing: object, state_of: Callable[[str], bytes]) -> Iterator[bytes]:
    yield type(thing).__name__.encode()
    if isinstance(thing, RasterSource):
        yield state_of(thing.path)
    if is_dataclass(thing):
        yield from _parts([getattr(thing, field.name) for field in fields(thing)], state_of)
    elif hasattr(thing, "get_params"):
        yield from _parts(thing.get_params(deep=False), state_of)
    elif isinstance(thing, pd.DataFrame):
        yield repr((list(thing.columns), thing.to_numpy(object).tolist())).encode()
    elif isinstance(thing, np.ndarray):
        yield thing.tobytes()
    elif isinstance(thing, Mapping):
        yield from _parts(sorted(thing.items()), state_of)
    elif isinstance(thing, (list, tuple)):
        yield str(len(thing)).encode()
        for item in thing:
            yield from _parts(item, state_of)
    else:
        yield repr(thing).encode()


def _raster_state(path: str) -> bytes:
    """Return a description of all the files of a raster, which changes whenever one of them does."""
    state: list[object] = []
    for name, dataset in source_files(path):
        if name.endswith(_WRITTEN_BY_VIEWERS):
            continue
        file, status = Path(name), gdal.VSIStatL(name)
        state += [name, status and (status.size, status.mtime)]
        if os.path.isfile(file):
            state += [file.stat().st_mtime_ns, status.size <= _CHECKSUM_BYTES and zlib.crc32(file.read_bytes())]
        if dataset is not None:
            bands = map(dataset.GetRasterBand, range(1, dataset.RasterCount + 1))
            state += [dataset.GetProjection(), dataset.GetGeoTransform(can_return_null=True)]
            state += [(band.GetNoDataValue(), band.GetScale() or 1, band.GetOffset() or 0) for band in bands]
    return repr(state).encode()
