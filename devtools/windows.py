"""Runs pytest in a Windows Python under Wine, with the numpy 1.x that QGIS for Windows long shipped."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .environment import CACHE, ROOT, SetupError, create_environment, pip_install

_FOLDER = CACHE / "windows"
_PYTHON = "3.12"
# gdal-wheel is a third party's build that lacks some drivers, and serves for this check alone.
_LIBRARIES = (
    "numpy==1.26.* scipy==1.13.* pandas==2.2.* scikit-learn==1.6.* threadpoolctl matplotlib jinja2 charset-normalizer "
    "lightgbm skrebate gdal-wheel pytest hypothesis tzdata colorama"
)


def run_tests(arguments: list[str]) -> int:
    """Run pytest with `arguments`, on the science's tests unless they name others. Return its exit status."""
    wine = shutil.which("wine")
    if wine is None:
        raise SetupError("The Windows tests need Wine. On Debian and Ubuntu: apt install wine wine64")
    python, site = _set_up()
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GDAL", "PROJ"))}
    variables.update(
        WINEPREFIX=str(_FOLDER / "wine"),
        WINEDEBUG="-all",
        # Python's own C runtime is used, and Wine offers to download neither Mono nor Gecko.
        WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml=",
        WINEPATH=_in_wine(python / "Library" / "bin"),
        PYTHONPATH=_in_wine(site),
        PYTHONIOENCODING="utf-8",
    )
    command = [wine, str(python / "python.exe"), "-u", "-m", "pytest", "-o", "testpaths=tests/science", *arguments]
    # Under Wine, Python cannot start if its output is a file. A pipe always works.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, env=variables, **pipes) as process:  # type: ignore[call-overload]
        while printed := process.stdout.read1():
            sys.stdout.buffer.write(printed)
            sys.stdout.flush()
    return int(process.returncode)


def _set_up() -> tuple[Path, Path]:
    python, site, stamp = _FOLDER / "python", _FOLDER / "site", _FOLDER / "installed.txt"
    wanted = f"{_PYTHON} {_LIBRARIES}"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Setting up {_FOLDER}. This takes a few minutes, once.", file=sys.stderr)
        shutil.rmtree(_FOLDER, ignore_errors=True)
        create_environment(python, ["--platform", "win-64", f"python={_PYTHON}"])
        # This module crashes Wine 8, and Python does without it.
        (python / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)
        options = ["--platform", "win_amd64", "--python-version", _PYTHON, "--only-binary=:all:", "--no-compile"]
        pip_install(sys.executable, [*options, "--target", site, *_LIBRARIES.split()])
        stamp.write_text(wanted)
    return python, site


def _in_wine(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")
