"""Species distribution modelling from Python. It needs GDAL, and no QGIS.

`model_species` does the whole job, and the other functions are its steps. They give the same results as the
Processing algorithms. Input that cannot be used raises `InputError`, and then no file is written. Notes and warnings
go to the logger "redstart".

Several arguments take more than one form:

- **Points, records and samples** are a data frame, the path of a table or a vector file, an array with a row of x and
  y for each point, a QGIS layer, or a GeoDataFrame.
- **Rasters** are a file, a folder of GeoTIFFs, a QGIS layer, a list of those, or a dict from names to files. Every
  band is a predictor.
- A **learner** is a word such as "maxent", an object such as `MaxEnt(regularization=2)`, or any scikit-learn
  classifier. A **selection** is a word such as "vif", or an object such as `ForwardSelector(max_predictors=3)`.
  A word takes the call's `seed`, and an object keeps its own settings.
- A **model** is a `Model`, the path of a model file, or the `Result` of `model_species`.
- A **crs** is a code such as "EPSG:32629", its number, or WKT.

Examples
--------
The examples of the functions continue from this one.

>>> import tempfile
>>> from pathlib import Path
>>> from redstart import api
>>> folder = Path(tempfile.mkdtemp())
>>> records, layers = api.example_data(folder / "example")
>>> rasters = [path for path in layers if path.stem in ("summer_temperature", "annual_rain", "landcover", "soil_ph")]
>>> samples = api.sample_rasters(api.draw_background(records, rasters, points=1000), rasters)
>>> model = api.train_model(samples, "maxent")
"""

from ..algorithms.background.points import BackgroundSettings
from ..algorithms.errors import InputError
from ..algorithms.evaluation.splitter import SpatialBlockKFold
from ..algorithms.learners.boosting import Boosted, LightGbm
from ..algorithms.learners.ensemble import Ensemble
from ..algorithms.learners.forest import DecisionTree, Forest
from ..algorithms.learners.glm import Glm
from ..algorithms.learners.maxent import MaxEnt
from ..algorithms.learners.network import Network
from ..algorithms.learners.svm import Svm
from ..algorithms.selection.elimination import Eliminator
from ..algorithms.selection.forward import ForwardSelector
from ..algorithms.selection.ranking import RankSelector
from ..algorithms.selection.reduction import Reduction
from ..algorithms.selection.screening import PearsonScreen, SpearmanScreen, VifScreen
from ..algorithms.verdict import Verdict
from .binary_maps import BinaryMap, make_binary_map
from .conservation import RangeAssessment, assess_range, survey_sites
from .evaluation import Evaluation, evaluate_model, score_records
from .explanation import Explanation, explain_model
from .maps import Map, predict_raster
from .models import Model, load_model, predict_points, train_model
from .plots import Plot, plot_correlations
from .projection import Projection, project_model
from .records import clean_records, example_data, read_records
from .samples import assign_folds, draw_background, sample_rasters
from .selection import Selection, select_predictors
from .species import Result, model_species

# The reference manual has a section for each of these groups.
SECTIONS = {
    "The whole job": (model_species, Result, BackgroundSettings, example_data),
    "Records and samples": (read_records, clean_records, draw_background, sample_rasters, assign_folds),
    "Selection and evaluation": (select_predictors, Selection, evaluate_model, Evaluation, score_records, Verdict),
    "Models": (train_model, load_model, Model, explain_model, Explanation),
    "Prediction": (predict_points, predict_raster, Map, make_binary_map, BinaryMap, project_model, Projection),
    "Conservation": (assess_range, RangeAssessment, survey_sites),
    "Plots and errors": (plot_correlations, Plot, InputError),
    "Learners": (MaxEnt, Forest, Ensemble, Boosted, LightGbm, DecisionTree, Glm, Svm, Network),
    "Selectors": (ForwardSelector, PearsonScreen, SpearmanScreen, VifScreen, RankSelector, Eliminator, Reduction),
    "Folds": (SpatialBlockKFold,),
}
__all__ = [member.__name__ for members in SECTIONS.values() for member in members]  # type: ignore[attr-defined]
