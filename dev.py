#!/usr/bin/env python3
"""Develop Redstart. The first use sets up QGIS and the libraries.

  demo                 run the main job on example data, into ./demo
  test [PYTEST ARGS]   ruff, mypy and the tests; with arguments, only pytest
  test --windows [...] the science's tests in a Windows Python, under Wine
  run FILE.py [ARGS]   run a script as the QGIS Python console would, without a window
  process ARGS         qgis_process with the plugin enabled
  qgis [ARGS]          open QGIS with the plugin
  bench [NAMES]        run benchmarks side by side with peers
  package              build the plugin's ZIP and the wheel in ./dist

REDSTART_ENV names the environment folder to create or reuse.
"""

from __future__ import annotations

import subprocess
import sys

from devtools import windows
from devtools.environment import ROOT, Environment, SetupError, set_up
from devtools.package import build_wheel, build_zip

TOOLS = ROOT / "devtools"


def test(environment: Environment, arguments: list[str]) -> int:
    checks = [["ruff", "check", "."], ["ruff", "format", "--check", "."]]
    for check in [] if arguments else checks:
        if status := environment.call([environment.python, "-m", *check], cwd=ROOT):
            return status
    # mypy runs beside the link, where the checkout has its package name.
    mypy = [environment.python, "-m", "mypy", "--config-file", ROOT / "pyproject.toml", "-p", "redstart"]
    if not arguments and (status := environment.call(mypy, cwd=environment.plugins)):
        return status
    return environment.call([environment.python, "-m", "pytest", *arguments], cwd=ROOT)


def run(environment: Environment, arguments: list[str]) -> int:
    if not arguments:
        raise SetupError("Name the script: python3 dev.py run FILE.py")
    return environment.call([environment.python, TOOLS / "console.py", *arguments])


def demo(environment: Environment, arguments: list[str]) -> int:
    return run(environment, [str(TOOLS / "demo.py"), *(arguments or [str(ROOT / "demo")])])


def process(environment: Environment, arguments: list[str]) -> int:
    # Debian's wrapper script passes an option that the program itself rejects.
    return environment.call([environment.program("qgis_process.bin", "qgis_process"), *arguments])


def qgis(environment: Environment, arguments: list[str]) -> int:
    command = [environment.program("qgis"), "--profiles-path", environment.profiles, *arguments]
    return environment.call(command, headless=False)


def bench(environment: Environment, arguments: list[str]) -> int:
    return run(environment, [str(ROOT / "benchmarks" / "main.py"), *arguments])


def package(environment: Environment, arguments: list[str]) -> int:
    print(build_wheel(environment))
    return 0


def main(arguments: list[str]) -> int:
    commands = {command.__name__: command for command in (demo, test, run, process, qgis, bench, package)}
    name = arguments[0] if arguments else "--help"
    if name == "package":
        # The ZIP needs no environment, so it comes before the set-up.
        print(build_zip(), flush=True)
    if name not in commands:
        print(__doc__)
        return 0 if name in ("-h", "--help") else 2
    try:
        if name == "test" and "--windows" in arguments:
            return windows.run_tests([word for word in arguments[1:] if word != "--windows"])
        return commands[name](set_up(), arguments[1:])
    except (SetupError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
