"""Installs libraries beside QGIS's own, with pip. It uses no Qt, and runs on a worker thread."""

from __future__ import annotations

import importlib
import json
import os
import re
import shutil
import subprocess  # nosec B404
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..algorithms.redaction import without_credentials
from ..algorithms.runtime.monitor import checkpoint, note, stage
from ..libraries import Library, installed_in, release

# The first pip that can say what it would install.
_OLDEST_PIP = (22, 2)
_INSTALL = ("-m", "pip", "install", "--no-input", "--no-user", "--progress-bar=off", "--only-binary=:all:")
_IMPORT = (
    "import importlib, json, sys; sys.path += json.loads(sys.argv[1]); [*map(importlib.import_module, sys.argv[2:])]"
)


class InstallError(Exception):
    """A failed step of an install.

    `step` is "python", "pip", "resolve", "download" or "import". `output` is what that step printed.

    `status` is its exit status, which is negative after a crash.
    """

    def __init__(self, step: str, output: str = "", status: int = 1) -> None:
        super().__init__(f"{step}: {output}")
        self.step, self.output, self.status = step, output, status


def install(libraries: Sequence[Library], folder: Path, proxy: str = "") -> None:
    """Add the libraries, and what they need that QGIS lacks, in a new subfolder: all of them or nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    earlier = installed_in(folder)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as name:
        scratch = Path(name)
        python = _Python(scratch, proxy)
        with stage(0, 0.5):
            wanted = _resolve(python, libraries, earlier)
        with stage(0.5, 0.85):
            target = scratch / "new"
            if wanted:
                python.run("download", *_INSTALL, "--no-deps", "--target", str(target), *wanted)
        modules = [library.module for library in libraries]
        with stage(0.85, 1):
            loads = _loads_apart(python, modules, [*earlier, str(target)])
        if wanted:
            target = target.rename(folder / f"{time.time_ns()}-{libraries[0].name}")
        if not loads:
            _load_here(modules, earlier, target)


def _loads_apart(python: _Python, modules: Sequence[str], folders: Sequence[str]) -> bool:
    """Return whether the modules load in a Python of their own, where a crash or a hang cannot harm QGIS.

    An error there proves nothing on macOS, where only QGIS itself may load libraries that others have signed. A crash
    raises `InstallError`. So does any failure on Windows, which could not delete files that QGIS had tried to load.
    """
    try:
        python.run("import", "-c", _IMPORT, json.dumps(folders), *modules)
    except InstallError as error:
        if error.status < 0 or sys.platform == "win32":
            raise
        note("That Python does not load them, so they are tried in QGIS itself.")
        return False
    return True


def _load_here(modules: Sequence[str], earlier: Sequence[str], new: Path) -> None:
    """Import the modules in this process. If one fails, remove the folder `new` and raise `InstallError`."""
    sys.path.extend([path for path in (*earlier, str(new)) if path not in sys.path])
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        for module in modules:
            importlib.import_module(module)
    except (Exception, SystemExit) as error:
        sys.path.remove(str(new))
        for name in set(sys.modules) - before:
            if new in Path(getattr(sys.modules[name], "__file__", None) or "").parents:
                del sys.modules[name]
        shutil.rmtree(new, ignore_errors=True)
        note(reason := f"{type(error).__name__}: {error}")
        raise InstallError("import", reason) from None


def python_candidates() -> list[Path]:
    """Return the programs that may be QGIS's own Python.

    `sys.executable` is QGIS itself on Windows and macOS, and on Linux whichever Python is first on the PATH.
    """
    prefix, beside = Path(sys.prefix), Path(sys.executable or "").parent
    versioned = f"python{sys.version_info.major}.{sys.version_info.minor}"
    places = [prefix / "python.exe", prefix / "bin" / versioned, beside / "python", beside / "bin" / "python3"]
    return [path for path in (*places, prefix / "bin" / "python3") if path.is_absolute() and path.is_file()]


class _Python:
    """The interpreter that QGIS embeds, as a program of its own."""

    def __init__(self, scratch: Path, proxy: str) -> None:
        self.scratch = scratch
        self._variables = {**os.environ, "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"}
        # With its temporary files here, a cancelled pip leaves nothing behind.
        self._variables.update(PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_ROOT_USER_ACTION="ignore", TMPDIR=str(scratch))
        if proxy:
            # On the command line, other users of the machine could read its password.
            self._variables["PIP_PROXY"] = proxy
        for self._program in python_candidates():
            try:
                self.run("python", "-c", f"import sys; sys.exit(sys.version_info[:2] != {sys.version_info[:2]})")
                return
            except (InstallError, OSError):
                continue
        raise InstallError("python")

    def run(self, step: str, *arguments: str, path: Sequence[str] = (), quiet: bool = False) -> str:
        """Run Python, and return what it printed, which also goes to the monitor as it comes.

        `path` has more folders of modules.
        """
        folders = os.pathsep.join(filter(None, [*path, self._variables.get("PYTHONPATH")]))
        log = self.scratch / "output.txt"
        with log.open("wb") as written, log.open(encoding="utf-8", errors="replace") as read:
            process = subprocess.Popen(  # nosec B603
                [str(self._program), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=written,
                stderr=subprocess.STDOUT,
                cwd=self.scratch,
                env={**self._variables, "PYTHONPATH": folders},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            lines, rest, running = [], "", True
            try:
                while running:
                    checkpoint()
                    time.sleep(0.02)
                    running = process.poll() is None
                    *whole, rest = (rest + read.read() + ("" if running else "\n")).split("\n")
                    for line in map(without_credentials, filter(None, whole)):
                        lines.append(line)
                        if not quiet:
                            note(line)
            finally:
                process.kill()
                process.wait()
        if process.returncode:
            raise InstallError(step, "\n".join(lines), process.returncode)
        return "\n".join(lines)


def _resolve(python: _Python, libraries: Sequence[Library], earlier: list[str]) -> list[str]:
    """Return the exact versions to install. With --target, pip would ignore what QGIS has and bring another numpy."""
    listed = python.run("pip", "-m", "pip", "list", "--format=json", path=earlier, quiet=True)
    present = {entry["name"]: entry["version"] for entry in json.loads(re.findall(r"(?m)^\[.*\]$", listed)[-1])}
    path = list(earlier)
    if release(present.pop("pip", "0")) < _OLDEST_PIP:
        path.append(str(python.scratch / "newer"))
        python.run("download", *_INSTALL, "--target", path[-1], "pip>={}.{}".format(*_OLDEST_PIP))
    constraints, report = python.scratch / "constraints.txt", python.scratch / "report.json"
    constraints.write_text("\n".join(pins(present)), encoding="utf-8")
    options = ["--dry-run", "--report", report.name, "--constraint", constraints.name]
    python.run("resolve", *_INSTALL, *options, *(library.requirement for library in libraries), path=path)
    planned = (entry["metadata"] for entry in json.loads(report.read_text(encoding="utf-8"))["install"])
    return [f"{entry['name']}=={entry['version']}" for entry in planned]


def pins(present: Mapping[str, str]) -> list[str]:
    """Return pip's constraints for the packages that are present.

    Whatever QGIS has is imported before ours, so pip must choose versions that suit all of it as it is.

    Distributions give some packages a version that is not valid, or 0.0.0. Those cannot be pinned.
    """
    valid = r"(?!0\.0\.0$)\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?"
    return [
        f"{name}=={version}"
        for name, version in present.items()
        if re.fullmatch(valid, version) and re.fullmatch(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", name)
    ]
