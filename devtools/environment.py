"""Finds or creates a Python that has QGIS and our libraries. Standard library only.

Everything it prints goes to stderr, since stdout may carry qgis_process's JSON.
"""

from __future__ import annotations

import configparser
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache") / "redstart"

_WINDOWS = os.name == "nt"
_SPECIFICATION = ROOT / "environment.yml"
_NOTHING_TO_USE = """Redstart needs QGIS, and found neither QGIS nor a way to install it. Install one of these:
  - micromamba, mamba or conda, after which this command sets up the rest
  - QGIS 3.22 or later with its Python bindings (Debian and Ubuntu: apt install qgis python3-qgis python3-pip);
    on Windows, run this command in the OSGeo4W Shell"""


class SetupError(Exception):
    pass


@dataclass(frozen=True)
class Environment:
    """A conda environment, or a virtual one on top of an installed QGIS."""

    folder: Path

    @property
    def is_conda(self) -> bool:
        return (self.folder / "conda-meta").is_dir()

    @property
    def python(self) -> Path:
        if _WINDOWS:
            return self.folder / ("python.exe" if self.is_conda else "Scripts/python.exe")
        return self.folder / "bin" / "python"

    @property
    def plugins(self) -> Path:
        """The folder in which this checkout is linked as `redstart`."""
        return self._state / "plugins"

    @property
    def profiles(self) -> Path:
        return self._state / "qgis"

    @property
    def _state(self) -> Path:
        return CACHE / "checkouts" / hashlib.sha256(f"{ROOT}|{self.folder}".encode()).hexdigest()[:12]

    def variables(self, headless: bool = True) -> dict[str, str]:
        variables = dict(os.environ)
        programs, modules = [self.python.parent], [self.plugins]
        if self.is_conda:
            prefix = self.folder / "Library" if _WINDOWS else self.folder
            bindings = prefix / ("python" if _WINDOWS else "share/qgis/python")
            programs, modules = [*programs, prefix / "bin"], [*modules, bindings, bindings / "plugins"]
            places = {
                "CONDA_PREFIX": self.folder,
                "QGIS_PREFIX_PATH": prefix,
                "QT_PLUGIN_PATH": prefix / "plugins",
                "PROJ_DATA": prefix / "share/proj",
                "GDAL_DATA": prefix / "share/gdal",
                "GDAL_DRIVER_PATH": prefix / "lib/gdalplugins",
            }
            variables.update({name: str(place) for name, place in places.items()}, PYTHONNOUSERSITE="1")
        else:
            # QGIS's programs embed the system's Python, which knows nothing of the virtual environment.
            modules += self.folder.glob("[Ll]ib/**/site-packages")
        for name, folders in (("PATH", programs), ("PYTHONPATH", modules)):
            variables[name] = os.pathsep.join(filter(None, [*map(str, folders), variables.get(name)]))
        variables.update(QGIS_PLUGINPATH=str(self.plugins), QGIS_CUSTOM_CONFIG_PATH=str(self.profiles))
        if headless:
            variables["QT_QPA_PLATFORM"] = "offscreen"
        return variables

    def program(self, *names: str) -> str:
        """The first of the names that is found, in the environment if it has one."""
        for path in (str(self.python.parent), self.variables()["PATH"]):
            for name in names:
                if found := shutil.which(name, path=path):
                    return found
        raise SetupError(f"The program {names[-1]} was not found. Install all of QGIS, not only its Python bindings.")

    def call(self, command: Sequence[object], cwd: Path | None = None, headless: bool = True) -> int:
        return subprocess.call(list(map(str, command)), cwd=cwd, env=self.variables(headless))


def set_up() -> Environment:
    environment = Environment(Path(os.environ.get("REDSTART_ENV") or CACHE / "env").expanduser().resolve())
    if not _is_current(environment.folder, _SPECIFICATION):
        if conda_manager() and not (environment.folder / "pyvenv.cfg").exists():
            conda_environment(environment.folder, _SPECIFICATION)
        elif not environment.is_conda:
            _virtual_environment(environment)
    _link_plugin(environment)
    return environment


def conda_manager() -> str | None:
    candidates = ("micromamba", os.environ.get("MAMBA_EXE"), "mamba", "conda", os.environ.get("CONDA_EXE"))
    return next(filter(None, (shutil.which(name) for name in candidates if name)), None)


def conda_environment(folder: Path, specification: Path) -> None:
    """Create the environment, or add to it whatever the specification lists and it lacks."""
    if _is_current(folder, specification):
        return
    print(f"Setting up {folder}. This takes a few minutes, once.", file=sys.stderr)
    from_conda, from_pip = _packages(specification)
    create_environment(folder, from_conda)
    pip_install(Environment(folder).python, from_pip)
    _mark_current(folder, specification)


def create_environment(folder: Path, packages: Sequence[str]) -> None:
    """Install conda-forge's packages in the folder, which may already be a conda environment."""
    manager = conda_manager()
    if manager is None:
        raise SetupError(f"Setting up {folder} needs micromamba, mamba or conda. Install one of them.")
    if not (exists := Environment(folder).is_conda):
        _require_empty(folder)
    options = ["--yes", "--quiet", "--prefix", folder, "--override-channels", "-c", "conda-forge"]
    _run([manager, "install" if exists else "create", *options, *packages])


def pip_install(python: Path | str, arguments: Sequence[object]) -> None:
    _run([python, "-m", "pip", "install", "--quiet", *arguments])


def _virtual_environment(environment: Environment) -> None:
    pythons = filter(None, map(shutil.which, (sys.executable, "python3", "/usr/bin/python3", "python-qgis.bat")))
    host = next((python for python in pythons if _succeeds([python, "-c", "import qgis.core"])), None)
    if host is None:
        raise SetupError(_NOTHING_TO_USE)
    print(f"Setting up {environment.folder} on the installed QGIS.", file=sys.stderr)
    if not environment.python.exists():
        _require_empty(environment.folder)
        has_pip = _succeeds([host, "-m", "pip", "--version"])
        _run([host, "-m", "venv", "--system-site-packages", *["--without-pip"] * has_pip, environment.folder])
    # QGIS's GDAL is compiled against the host's numpy, so that and its kin must stay as they are.
    pins = environment.folder / "constraints.txt"
    script = "from importlib.metadata import distributions as d; [print(f'{p.name}=={p.version}') for p in d()]"
    installed = subprocess.check_output([host, "-c", script], text=True)
    pins.write_text("\n".join(re.findall(r"(?im)^(?:numpy|scipy|pandas|matplotlib)==.*$", installed)))
    from_conda, from_pip = _packages(_SPECIFICATION)
    wanted = [name for name in from_conda if name.split("=")[0] not in ("qgis", "python", "pip")]
    wanted = [re.sub(r"=(.+)", r"==\1.*", name.replace("-base", "")) for name in wanted]
    pip_install(environment.python, ["--constraint", pins, *wanted, *from_pip])
    _mark_current(environment.folder, _SPECIFICATION)


def _packages(specification: Path) -> tuple[list[str], list[str]]:
    """The conda and the pip entries of an environment file."""
    from_conda, _, from_pip = specification.read_text().split("dependencies:")[1].partition("- pip:")
    return re.findall(r"(?m)^ *- (\S+)", from_conda), re.findall(r"(?m)^ *- (\S+)", from_pip)


def _link_plugin(environment: Environment) -> None:
    link = environment.plugins / "redstart"
    if link.exists():
        return
    for application in ("QGIS3", "QGIS4"):
        settings = configparser.ConfigParser()
        settings["PythonPlugins"] = {"redstart": "true", "processing": "true"}
        path = environment.profiles / "profiles" / "default" / "QGIS" / f"{application}.ini"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            settings.write(file, space_around_delimiters=False)
    environment.plugins.mkdir(parents=True, exist_ok=True)
    if _WINDOWS:
        _run(["cmd", "/c", "mklink", "/J", link, ROOT])
    else:
        link.symlink_to(ROOT)


def _require_empty(folder: Path) -> None:
    if folder.exists():
        if not folder.is_dir() or any(folder.iterdir()):
            raise SetupError(f"{folder} is not empty and is no environment. Set REDSTART_ENV to another folder.")
        folder.rmdir()


def _is_current(folder: Path, specification: Path) -> bool:
    stamp = folder / "redstart-environment.yml"
    return stamp.exists() and stamp.read_text() == specification.read_text()


def _mark_current(folder: Path, specification: Path) -> None:
    shutil.copyfile(specification, folder / "redstart-environment.yml")


def _run(command: Sequence[object]) -> None:
    subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)


def _succeeds(command: Sequence[str]) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0
