"""Installs Redstart without QGIS, each time in a new environment: python3 tests/trial/installs.py [NAMES].

  newest  the wheel, with the newest Python and GDAL of conda-forge and the newest releases on PyPI
  oldest  the wheel, with the oldest Python, GDAL and libraries that we support
  git     the checkout's last commit by its git URL, with the newest releases and no optional library

Each runs installed.py outside the checkout, and fails if anything reaches its standard error. It needs micromamba,
mamba or conda, and the network.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent))

from devtools.environment import ROOT, Environment, create_environment, pip_install, set_up  # noqa: E402
from devtools.package import build_wheel  # noqa: E402

OLDEST_GDAL = "3.6"
EXTRAS = "[lightgbm,multisurf,cluster]"


def recipes(wheel):
    """For each name, what conda installs and then what pip does."""
    project = (ROOT / "pyproject.toml").read_text().split("[project]")[1].split("[tool.")[0]
    python = re.search(r'requires-python = ">=([\d.]+)"', project)[1]
    oldest = [f"{name}=={version}" for name, version in re.findall(r'"([\w-]+)>=([\d.]+)"', project)]
    numpy = next(pin for pin in oldest if pin.startswith("numpy")).replace("==", "=")
    newest = ["--upgrade", "--upgrade-strategy=eager"]
    return {
        "newest": (["python", "gdal"], [*newest, f"{wheel}{EXTRAS}"]),
        "oldest": ([f"python={python}", f"gdal={OLDEST_GDAL}", numpy], [*oldest, f"{wheel}{EXTRAS}"]),
        "git": (["python", "gdal"], [*newest, f"git+{ROOT.as_uri()}"]),
    }


def passes(from_conda, from_pip, folder):
    environment = Environment(folder / "environment")
    create_environment(environment.folder, [*from_conda, "pip"])
    pip_install(environment.python, ["--only-binary=:all:", "--no-binary=redstart", *from_pip])
    # Isolated, Python finds neither the checkout nor the user's own packages.
    command = [environment.python, "-I", HERE / "installed.py"]
    done = subprocess.run(command, cwd=folder, env=environment.variables(), stderr=subprocess.PIPE, text=True)
    print(done.stderr, end="", flush=True)
    return done.returncode == 0 and not done.stderr


def main(names):
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as temporary:
        known = recipes(build_wheel(set_up(), Path(temporary)))
        if not set(names) <= set(known):
            sys.exit(__doc__)
        for name in names or known:
            print(f"Installing: {name}", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                if not passes(*known[name], Path(folder)):
                    sys.exit(f"The install “{name}” failed, or showed the warnings above.")


if __name__ == "__main__":
    main(sys.argv[1:])
