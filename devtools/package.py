"""The ZIP that QGIS installs, and the wheel for plain Python."""

from __future__ import annotations

import configparser
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from .environment import ROOT, Environment

_SHIPPED = (
    "__init__.py",
    "libraries.py",
    "plugin.py",
    "metadata.txt",
    "README.md",
    "LICENSE",
    "algorithms",
    "api",
    "processing_provider",
    "ui",
    "icons",
    "i18n",
    "models",
)


def version() -> str:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def shipped_files() -> list[Path]:
    """Relative to the root, without caches and hidden files."""
    found = (file for name in _SHIPPED for file in (ROOT / name, *(ROOT / name).rglob("*")) if file.is_file())
    files = (file.relative_to(ROOT) for file in found)
    return sorted(file for file in files if not any(part.startswith((".", "__pycache__")) for part in file.parts))


def build_zip(folder: Path = ROOT / "dist") -> Path:
    folder.mkdir(exist_ok=True)
    path = folder / f"redstart-{version()}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in shipped_files():
            archive.write(ROOT / file, "redstart" / file)
    return path


def copy_sources(folder: Path) -> None:
    for file in [*shipped_files(), Path("pyproject.toml")]:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / file, folder / file)


def build_wheel(environment: Environment, folder: Path = ROOT / "dist") -> Path:
    """From a copy, since setuptools would ship whatever an earlier build left in ./build."""
    # Conda's setuptools is new enough. A system's may not be, and then `build` fetches one.
    options = ["--no-isolation"] if environment.is_conda else []
    with tempfile.TemporaryDirectory() as copy:
        copy_sources(Path(copy))
        command = [str(environment.python), "-m", "build", "--wheel", *options, "--outdir", str(folder), copy]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        print(done.stdout, file=sys.stderr)
    done.check_returncode()
    return folder / f"redstart-{version()}-py3-none-any.whl"
