"""The Python libraries that Redstart needs, and the folder in the QGIS profile that holds those it installed.

QGIS reads this as it starts, so it finds libraries without importing them.
"""

from __future__ import annotations

import importlib
import re
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from qgis.core import Qgis, QgsApplication

# From this version on, the QGIS installers of every platform bring libraries that are new enough.
_QGIS_WITH_NEW_LIBRARIES = (3, 44)


class Library(NamedTuple):
    name: str
    module: str
    oldest: str

    @property
    def requirement(self) -> str:
        return f"{self.name}>={self.oldest}"

    def is_present(self) -> bool:
        # A folder that a removed package left behind is found too, but has no origin.
        return self.module in sys.modules or getattr(find_spec(self.module), "origin", None) is not None

    def version(self) -> str:
        """Return the installed version, or an empty text if it is not known."""
        return _version(self.name, tuple(sys.path))

    def is_too_old(self) -> bool:
        # Some distributions give a package the version 0.0.0, which says nothing.
        found = release(self.version())
        return any(found) and found < release(self.oldest)


REQUIRED = (
    Library("numpy", "numpy", "1.22"),
    Library("scipy", "scipy", "1.8"),
    Library("pandas", "pandas", "1.5"),
    Library("scikit-learn", "sklearn", "1.2"),
    Library("threadpoolctl", "threadpoolctl", "3"),
    Library("matplotlib", "matplotlib", "3.6"),
    Library("jinja2", "jinja2", "3"),
    Library("charset-normalizer", "charset_normalizer", "3"),
)
OPTIONAL = (
    Library("lightgbm", "lightgbm", "4"),
    Library("skrebate", "skrebate", "0.8"),
    Library("distributed", "distributed", "2023.1"),
)


def release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def missing() -> list[Library]:
    return [library for library in REQUIRED if not library.is_present()]


def too_old_message() -> str:
    """Return one message that names every library that is too old and the remedy, or an empty text if none is.

    The installer cannot help, since the libraries that QGIS has always come before ours.
    """
    old = [f"{one.name} {one.version()} (needs {one.oldest})" for one in REQUIRED if one.is_too_old()]
    if not old:
        return ""
    newer = "QGIS {}.{} or later".format(*_QGIS_WITH_NEW_LIBRARIES)
    if sys.platform == "linux":
        remedy = f"Update them with your system, or install {newer} from conda-forge, which brings its own."
    elif release(Qgis.version()) < _QGIS_WITH_NEW_LIBRARIES:
        remedy = f"Install {newer} from qgis.org."
    else:
        remedy = "Remove the old copies with pip, or install QGIS again."
    # The remedy comes early, since the message bar shows one line.
    return f"QGIS's Python libraries are too old for Redstart. {remedy} This QGIS has {', '.join(old)}."


@cache
def _version(name: str, path: tuple[str, ...]) -> str:
    """Return the version in the first folder that has the library. An upgrade may leave an older record beside it."""
    from importlib import metadata

    for place in path:
        if versions := [found.version or "" for found in metadata.distributions(name=name, path=[place])]:
            return max(versions, key=release)
    return ""


def folder() -> Path:
    """Return the folder for installed libraries, which is named for this Python.

    Compiled libraries suit one version of Python, and a profile outlives it.
    """
    python = f"python{sys.version_info.major}.{sys.version_info.minor}"
    return Path(QgsApplication.qgisSettingsDirPath()) / "redstart" / "libraries" / python


def installed_in(parent: Path) -> list[str]:
    """Return the folders of earlier installs.

    Each install has a folder of its own, so that it appears whole and replaces no file that is in use.
    """
    return sorted(str(path) for path in parent.glob("[!.]*") if path.is_dir())


def activate() -> None:
    """Put the installed libraries on the path.

    They go last on the path: QGIS's own numpy must win, since its GDAL is compiled against it.
    """
    if new := [path for path in installed_in(folder()) if path not in sys.path]:
        sys.path.extend(new)
        importlib.invalidate_caches()
