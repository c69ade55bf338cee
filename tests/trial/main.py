"""A new user's first steps, on the system's own QGIS: python3 tests/trial/main.py [FOLDER].

It installs the ZIP in a clean profile of the real desktop, presses Install in the dialog, and runs the main job
there and then in qgis_process. pip uses the network. FOLDER, if given, keeps the profile and screenshots.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent))

from devtools.package import build_zip  # noqa: E402

SYSTEM_PATH = "/usr/bin:/bin"
# Nothing but pip has a reason to go online.
SETTINGS = "[core]\nNewsFeed\\httpsfeedqgisorg\\disabled=true\n[app]\nplugin_installer\\checkOnStart=false\n"


def call(command, folder, **more):
    """With none of the development environment."""
    foreign = ("PYTHON", "QGIS", "QT_", "CONDA", "GDAL", "PROJ", "VIRTUAL_ENV", "LD_LIBRARY_PATH")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    variables.update(PATH=SYSTEM_PATH, PYTHONNOUSERSITE="1")
    variables.update(QGIS_CUSTOM_CONFIG_PATH=str(folder), LC_ALL="C.UTF-8", **more)
    # Debian's wrapper script passes qgis_process an option that it rejects.
    program = shutil.which(f"{command[0]}.bin", path=SYSTEM_PATH) or shutil.which(command[0], path=SYSTEM_PATH)
    if program is None:
        sys.exit(f"{command[0]} is not installed. On Debian: apt install qgis python3-qgis python3-pip xvfb xauth")
    done = subprocess.run(
        [program, *map(str, command[1:])],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=1500,
    )
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\n{command[0]} ended with status {done.returncode}.")
    return done.stdout


def trial(folder):
    settings = folder / "profiles" / "default" / "QGIS" / "QGIS3.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text(SETTINGS)
    # QGIS 3.22 crashes as it starts on Qt's offscreen platform, which has no clipboard.
    desktop = [
        "xvfb-run",
        "--auto-servernum",
        "qgis",
        "--nologo",
        "--noversioncheck",
        "--profiles-path",
        folder,
        "--code",
        HERE / "desktop.py",
    ]
    data = Path(os.environ.get("REDSTART_DATA") or HERE.parents[2] / "shared" / "data").resolve()
    places = {"REDSTART_ZIP": build_zip(folder), "REDSTART_TRIAL": HERE, "REDSTART_DATA": data}
    print(call(desktop, folder, **{name: str(place) for name, place in places.items()}), flush=True)
    left = json.loads((folder / "desktop.json").read_text())

    given = [f"OCCURRENCES={left['records']}", *(f"PREDICTORS={path}" for path in left["layers"]), "LEARNER=lightgbm"]
    given += ["COUNT=1500", "SUITABILITY=map.tif", "REPORT=report.html", "MODEL=model.redstart"]
    command = ["qgis_process", "run", "redstart:modelspecies", "--json", "--", *given]
    auc = json.loads(call(command, folder, QT_QPA_PLATFORM="offscreen"))["results"]["AUC"]
    assert auc > 0.8 and (folder / "map.tif").is_file()
    print(f"qgis_process finds the libraries: AUC {auc:.2f} with LightGBM")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="redstart trial ") as temporary:
        trial(Path(sys.argv[1] if sys.argv[1:] else temporary).resolve())
