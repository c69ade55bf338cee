"""What every function does around its work: messages to the logger, and outputs that appear whole or not at all."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..algorithms import defaults
from ..algorithms.rasters.source_files import source_files
from ..algorithms.rasters.sources import RasterSource
from ..algorithms.reports.outlines import using_world_map
from ..algorithms.runtime.monitor import Monitor, monitored
from ..algorithms.runtime.outputs import Outputs
from ..algorithms.runtime.tasks import serial_blas, workers
from .checks import as_path, check_number, is_path

_log = logging.getLogger("redstart")


class Run(NamedTuple):
    outputs: Outputs
    warnings: list[str]


@contextmanager
def running(inputs: Iterable[object] = (), threads: int = 0) -> Iterator[Run]:
    """Run the enclosed work. No output may replace one of the `inputs`, which are paths or raster sources."""
    check_number("threads", threads, 0, 1024, whole=True)
    monitor = Monitor(info=_log.info, warning=_log.warning, status=_log.info)
    world = using_world_map(_world_map())
    with monitored(monitor), Outputs(_files(inputs)) as outputs, serial_blas(), workers(threads), world:
        yield Run(outputs, monitor.warnings)


@contextmanager
def reporting(path: object, warnings: Iterable[str]) -> Iterator[Path]:
    """Give the place to write the report of an earlier run, whose `warnings` it repeats."""
    with running() as run:
        run.warnings.extend(warnings)
        yield run.outputs.stage(as_path(path, "path", (".html", ".htm")))


def _world_map() -> Path | None:
    """Return the map of countries of a QGIS that is running, or else of one that is installed beside this Python."""
    qgis = sys.modules.get("qgis.core")
    homes = [*([qgis.QgsApplication.pkgDataPath()] if qgis else []), Path(sys.prefix, "share", "qgis")]
    return next(filter(Path.is_file, (Path(home, defaults.WORLD_MAP) for home in homes)), None)


def _files(inputs: Iterable[Any]) -> Iterator[str]:
    for entry in inputs:
        if isinstance(entry, RasterSource):
            yield from (file for file, _ in source_files(entry.path))
        elif is_path(entry):
            yield os.path.expanduser(os.fspath(entry))
