"""The part of installs.py that runs in a new environment, on the Redstart that is installed there."""

import os
import runpy
import sys
import warnings
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

# Python hides deprecations, but QGIS shows them. Those that our own calls cause therefore count as warnings.
warnings.filterwarnings("default", module=r"redstart\b")

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from osgeo import gdal  # noqa: E402

from redstart import api  # noqa: E402
from redstart.algorithms.learners import LEARNERS, make_learner  # noqa: E402
from redstart.algorithms.learners.modelfile import load_model  # noqa: E402
from redstart.algorithms.learners.transform_file import load_transform  # noqa: E402
from redstart.algorithms.learners.tree_traversal import sklearn_agrees  # noqa: E402
from redstart.algorithms.rasters.stack import RasterStack  # noqa: E402
from redstart.algorithms.samples.samples import Samples  # noqa: E402
from redstart.algorithms.selection import SELECTORS, make_selector  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("REDSTART_DATA") or ROOT.parent / "shared" / "data")
EXPECTED_RESULTS = ("predictions.csv", "results.json")
OPTIONAL = {"lightgbm": "lightgbm", "multisurf": "skrebate"}


def say_versions():
    assert Path(sys.prefix) in Path(api.__file__).parents, api.__file__
    versions = [
        f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "pandas", "scikit-learn", "matplotlib")
    ]
    print(f"Python {sys.version.split()[0]}, GDAL {gdal.__version__}, {', '.join(versions)}")
    print(f"Trees are traversed by {'scikit-learn' if sklearn_agrees() else 'numpy, which is slower'}")


def run_the_main_job(name, records, rasters, least_auc):
    result = api.model_species(records, rasters, name)
    stack = RasterStack.open([result.suitability])
    suitability = stack.read_tile(stack.window)[1]
    assert result.auc > least_auc and 0.5 < suitability.max() <= 1, result
    assert result.report.stat().st_size and result.model.stat().st_size
    print(f"The main job on {name} selects {', '.join(result.selected)}: AUC {result.auc:.3f}")


def fit_every_learner_and_selector():
    """Only `a` tells the classes apart."""
    y = np.repeat([1, 0], [60, 140])
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(len(y), 3)) + np.outer(y, [3, 0, 0]), columns=list("abc"))
    samples = Samples(X, y, None, None, None, np.arange(len(y)))
    for word in filter(is_installed, LEARNERS):
        scores = make_learner(word).fit(X, y).predict_proba(X)[:, 1]
        assert scores[y == 1].mean() > scores[y == 0].mean() + 0.3, word
    for word in filter(is_installed, SELECTORS):
        assert "a" in make_selector(word, priorities={"a": 1}, ignore_unknown=True).fit_samples(samples).selected_, word
    print("Every learner and selector that is installed fits")


def is_installed(word):
    return word not in OPTIONAL or find_spec(OPTIONAL[word]) is not None


def open_every_stored_file():
    found = runpy.run_path(str(ROOT / "tests" / "stored_files.py"))["differences"]()
    for path in (ROOT / "tests" / "models").glob("*/transform*.json"):
        # A transform is saved beside the model that holds the same one.
        found[path] = float(
            not load_transform(path).same_as(load_model(path.with_name("reduced.redstart")).learner.transform_)
        )
    stored = {path for path in (ROOT / "tests" / "models").glob("*/*") if path.name not in EXPECTED_RESULTS}
    assert stored and set(found) == stored, f"Not opened: {stored - set(found)}"
    assert max(found.values()) < 1e-5, found
    print(f"{len(found)} stored files give the results that they gave when they were saved")


say_versions()
run_the_main_job("the example", *api.example_data("example"), least_auc=0.8)
if (DATA / "maghreb").is_dir():
    run_the_main_job("the redstart", DATA / "maghreb" / "redstart.csv", DATA / "maghreb" / "bio", least_auc=0.6)
fit_every_learner_and_selector()
open_every_stored_file()
