"""GDAL failures as messages, whether or not the host has turned GDAL's exceptions on."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from osgeo import gdal, ogr, osr

from ..errors import InputError
from .outputs import WriteError, check_room


@contextmanager
def host_exception_mode() -> Iterator[None]:
    """Confirm the host's use of GDAL's exceptions, for this thread and block only.

    From version 3.7, GDAL warns if a file or a CRS is made while nobody has said whether to use exceptions.
    """
    with ExitStack() as modes:
        for module in (gdal, ogr, osr):
            if hasattr(module, "ExceptionMgr"):
                modes.enter_context(module.ExceptionMgr(useExceptions=bool(module.GetUseExceptions())))
        yield


def gdal_errors(problem: str, remedy: str) -> AbstractContextManager[None]:
    """Raise `InputError` if GDAL reports a failure on this thread within the block."""
    return _raising(lambda cause: InputError(f"{problem} ({cause}). {remedy}"))


def writing(path: Path) -> AbstractContextManager[None]:
    """Raise `WriteError` if GDAL fails on a scratch file, without the path, which would mean nothing to the user."""
    return _raising(lambda cause: WriteError(path.name, cause.replace(f"{path.parent}{os.sep}", "")))


def load_layers(dataset: Any) -> list[Any]:
    """Return a vector file's layers, with their definitions read.

    GDAL may say that it cannot find a GeoPackage's table whose name is not ASCII, once, and reads it all the same.
    """
    layers = list(map(dataset.GetLayer, range(dataset.GetLayerCount())))
    for layer in layers:
        if not layer.GetName().isascii():
            with suppress(InputError), gdal_errors("", ""):
                layer.GetLayerDefn()
            gdal.ErrorReset()
    return layers


def close(dataset: Any, path: Path) -> None:
    """Finish a file. Before GDAL 3.8, it closes when the caller lets go of it."""
    with writing(path):
        getattr(dataset, "Close", dataset.FlushCache)()
    check_room(path)


@contextmanager
def _raising(error_for: Callable[[str], InputError]) -> Iterator[None]:
    failures: list[str] = []

    def collect(level: int, _: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            failures.append(message)

    gdal.PushErrorHandler(collect)
    try:
        with host_exception_mode():
            yield
    except RuntimeError as error:
        failures.append(str(error))
    except (AttributeError, TypeError):
        # Without exceptions GDAL returns None, and the next use of that fails.
        if not failures:
            raise
    finally:
        gdal.PopErrorHandler()
    if failures:
        raise error_for(failures[0].strip().partition("\n")[0].rstrip("."))
