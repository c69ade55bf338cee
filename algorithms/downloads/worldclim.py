"""WorldClim 2.1 layers, cached whole and cropped to an area. Present and future get the same names."""

from __future__ import annotations

import math
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .. import defaults
from ..errors import InputError
from ..geodesy import WGS84
from ..mapping.aligning import write_layers
from ..rasters.bands import Band, describe_bands
from ..rasters.grid import Window
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..runtime.monitor import note, stage, warn
from ..text import natural_key
from .transport import NotFound, Transport, fetch_file
from .worldclim_bands import band_order, sample_cells
from .worldclim_tiles import has_land, mosaic, tiles_under

_MOST_BYTES = 30_000_000_000


@dataclass(frozen=True)
class Request:
    """The layers to download, which are of the present unless there is a climate `model`.

    `box` is west, south, east, north.
    """

    variable: str = "bio"
    resolution: str = "10m"
    model: str = ""
    ssp: str = "245"
    period: str = "2041-2060"
    box: tuple[float, float, float, float] | None = None

    @property
    def names(self) -> list[str]:
        if self.variable == "elev":
            return ["elevation"]
        return [f"{self.variable}{number}" for number in range(1, 20 if self.variable == "bio" else 13)]


def download_layers(
    transport: Transport, base: str, cache: Path, land: Path, request: Request, path_for: Callable[[str], Path]
) -> None:
    """Write the request's layers. `land` holds polygons, which tell a tile of open sea from a missing one."""
    if request.model and not re.fullmatch(r"[A-Za-z0-9][\w-]*", request.model, re.ASCII):
        raise InputError(
            f"“{request.model}” is not a climate model's name. Write it as WorldClim does, such as MIROC6."
        )
    if request.model and request.variable not in ("bio", "tmin", "tmax", "prec"):
        raise InputError(f"WorldClim has no future “{request.variable}”. Choose bio, tmin, tmax or prec.")
    request = replace(request, box=request.box and _on_the_globe(request.box))

    def fetch(address: str) -> Path:
        url, path = f"{base.rstrip('/')}/{address}", cache / Path(address).name
        return fetch_file(transport, url, path, _MOST_BYTES, "WorldClim", lambda file: _check(file, request))

    whole = _global_address(request)
    with TemporaryDirectory() as folder:
        with stage(0, 0.8):
            if request.resolution == "30s" and request.box and not (cache / Path(whole).name).exists():
                bands = _bands(mosaic(_fetch_tiles(fetch, request, request.box, land), Path(folder)))
            else:
                bands = _fetch_global(fetch, request)
        with stage(0.8, 1, "Cropping the layers"):
            named = [replace(band, name=name) for band, name in zip(bands, request.names)]
            write_layers(*_area(RasterStack.on_common_grid(named, ()), request.box), None, path_for)
    note("WorldClim is for non-commercial use, and may not be passed on. Cite Fick and Hijmans (2017).")


def _fetch_global(fetch: Callable[[str], Path], request: Request) -> list[Band]:
    """Return the bands of a file of the whole world, in the order of the request's names."""
    try:
        file = fetch(_global_address(request))
    except NotFound:
        if request.model:
            raise InputError(_no_scenario(request)) from None
        raise
    if file.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            return [band for name in _members(archive) for band in _bands(f"/vsizip/{file.as_posix()}/{name}")]
    bands = _bands(str(file))
    order = band_order(sample_cells(bands)) if request.variable == "bio" else range(len(bands))
    if order is None:
        warn(f"The values of {file.name} do not confirm which band is which. The bands are named in the file's order.")
    return [bands[at] for at in order or range(len(bands))]


def _fetch_tiles(
    fetch: Callable[[str], Path], request: Request, box: tuple[float, float, float, float], land: Path
) -> dict[Path, list[int]]:
    """Return each tile's file, with the positions of its bands in the order of the request's names."""
    tiles, files = tiles_under(box), {}
    for at, (tile, parts) in enumerate(tiles.items()):
        with stage(at / len(tiles), (at + 1) / len(tiles)):
            try:
                file = fetch(_tile_address(request, tile))
            except NotFound:
                file = None
            values = None if file is None else sample_cells(_bands(str(file)))
        if file is not None and values is not None and values.size:
            files[file] = _tile_order(file, values) if request.variable == "bio" else list(range(len(values)))
        elif any(has_land(land, part) for part in parts):
            if file is not None:
                file.unlink(missing_ok=True)
            raise InputError(_no_tile(request, tile, parts[0], first=not files))
    if not files:
        raise InputError("That area is open sea, for which WorldClim has no values. Check the area and its CRS.")
    return files


def _tile_order(file: Path, values: np.ndarray) -> list[int]:
    order = band_order(values)
    if order is None:
        file.unlink(missing_ok=True)
        raise InputError(
            f"The values of WorldClim's {file.name} do not show which band is which: in no known order is bio7 equal "
            "to bio5 minus bio6. Choose the resolution 2.5m, or try again later."
        )
    return order


def _no_scenario(request: Request) -> str:
    return (
        f"WorldClim has no {request.model} for SSP {request.ssp}, {request.period}, at {request.resolution}. "
        f"{defaults.NO_SUCH_SCENARIO}: check the name, or choose another."
    )


def _no_tile(request: Request, tile: int, part: tuple[float, float, float, float], first: bool) -> str:
    west, south, east, north = part
    problem = (
        f"WorldClim's tile {tile} is missing or empty, so the map would lack the land at longitude {west:g} to "
        f"{east:g}, latitude {south:g} to {north:g}. Try again later, or choose the resolution 2.5m or a smaller area."
    )
    return f"{problem} Or perhaps {_no_scenario(request)}" if request.model and first else problem


def _global_address(request: Request) -> str:
    if request.model:
        return f"cmip6/{request.resolution}/{_scenario_stem(request)}.tif"
    return f"climate/worldclim/2_1/base/wc2.1_{request.resolution}_{request.variable}.zip"


def _tile_address(request: Request, tile: int) -> str:
    if request.model:
        return f"cmip6/tiles/{_scenario_stem(request)}_tile-{tile}.tif"
    return f"climate/worldclim/2_1/tiles/tile/tile_{tile}_wc2.1_30s_{request.variable}.tif"


def _scenario_stem(request: Request) -> str:
    model, ssp, variable = request.model, f"ssp{request.ssp}", request.variable.replace("bio", "bioc")
    return f"{model}/{ssp}/wc2.1_{request.resolution}_{variable}_{model}_{ssp}_{request.period}"


def _on_the_globe(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    """Return the same area with its west side from −180 to 180, and at most once around."""
    west, south, east, north = box
    # A side that is a hair past the date line is on it.
    turn = 360 * math.floor((west + 180.001) / 360)
    west, east = (-180, 180) if east - west >= 360 else (max(west - turn, -180), east - turn)
    return west, max(south, -90), east if east > 180.001 else min(east, 180), min(north, 90)


def _check(path: str, request: Request) -> None:
    """Raise `ValueError` unless the file is whole and has the request's layers.

    A server may send an error page, or part of a file, as if all were well.
    """
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                layers = len(_members(archive))
        else:
            bands = describe_bands(RasterSource(path))
            with bands[-1].source.errors():
                rows, columns = bands[-1].grid.window.shape
                bands[-1].read(bands[-1].source.open(), Window(rows - 1, columns - 1, rows, columns))
            layers = len(bands)
    except (zipfile.BadZipFile, InputError) as error:
        raise ValueError("the file is not whole") from error
    if layers != len(request.names):
        raise ValueError(f"it has {layers} layers, not {len(request.names)}")


def _members(archive: zipfile.ZipFile) -> list[str]:
    return sorted((name for name in archive.namelist() if name.endswith(".tif")), key=natural_key)


def _bands(path: str) -> list[Band]:
    return describe_bands(RasterSource(path, crs=WGS84))


def _area(stack: RasterStack, box: tuple[float, float, float, float] | None) -> tuple[RasterStack, Window]:
    """Return the stack and its window for a box.

    Across the date line, the layers go on a grid whose longitudes run past 180.
    """
    if box is not None and box[2] > 180:
        width = stack.grid.cell_width
        west = stack.grid.west + width * math.floor((box[0] - stack.grid.west) / width)
        stack = stack.on(replace(stack.grid, west=west, columns=round(360 / width)))
    return stack, stack.window_for(box and (box, WGS84))
