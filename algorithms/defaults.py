"""Every default, choice and limit that users meet, with its reason.

The Processing provider reads this while QGIS starts, so it imports nothing.
"""

HOW_TO_INSTALL = "Install it with Plugins → Redstart → Install libraries or, outside QGIS, with pip."

SEED = 0

# The field's usual sizes.
BACKGROUND_POINTS = 10_000
FOLDS = 5
CORRELATION_THRESHOLD = 0.7
VIF_THRESHOLD = 10.0
SIGNIFICANCE = 0.05

# Cherif, Idri and El Alaoui (2023) draw each pseudo-absence within 50 km of a presence.
NEARBY_KM = 50.0

# It needs no LightGBM, so the default gives the same result on every install.
LEARNER = "ensemble"

# Selections on spatial resamples, the training folds included, that say how firm the choice is.
RESAMPLES = 10

# A map takes time in proportion to the trees, and scores level off early.
TREES = 100

# Two filters and two model-based rankers, which miss different things. None needs an optional library.
RANKERS = ("relieff", "mutual_information", "permutation", "shap")
# MultiSURF's time grows with the square of this.
MULTISURF_ROWS = 1_000

# The grid of Cherif, Idri and El Alaoui (2023). Shares are in percent.
PAPER_FILTERS = ("relieff", "correlation", "mutual_information", "fisher", "anova")
PAPER_SHARES = (5, 10, 20, 40, 50)
PAPER_LEARNERS = ("forest", "lightgbm", "tree", "svm")

# The levels of the Fagus hayatae study: |r|, and contribution in percent.
CORRELATION_LEVELS = (0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55)
CONTRIBUTION_LEVELS = (0.1, 0.2, 0.3, 1.0, 3.0, 9.0)
PROCEDURE_FOLDS = 20
# Where each elimination stops. That study found 0.7 and about 1% to cost nothing.
ELIMINATION_THRESHOLDS = {
    "correlation": CORRELATION_THRESHOLD,
    "synthetic": CORRELATION_THRESHOLD,
    "varsel": CORRELATION_THRESHOLD,
    "contribution": 1.0,
    "reducevar": 2.0,
    "stepwise": 50.0,
}
PERMUTATIONS = 5

# Enough for a summary plot. Sampled SHAP values cost thousands of predictions for each row.
SHAP_ROWS = 400

# The grid that is usual in MaxEnt tuning.
TUNED_FEATURES = ("l", "lq", "h", "lqh", "lqph")
TUNED_MULTIPLIERS = (0.5, 1, 1.5, 2, 3, 4)

EXPLAINED_VARIANCE = 0.95
# Non-linear components are costly, and fewer of them carry as much.
NONLINEAR_COMPONENTS = 6

BACKGROUND_METHODS = ("auto", "buffer", "polygon", "extent", "nearby", "ring", "dissimilar", "absences")
FOLD_METHODS = ("blocks", "random")
CORRELATION_METHODS = ("spearman", "pearson", "vif")
MAXENT_SCALES = ("cloglog", "logistic", "raw")
HELD_OUT_RULES = {
    "max_sensitivity_specificity": "the threshold that maximises sensitivity + specificity on held-out folds",
    "minimum_presence": "the lowest suitability at a held-out presence",
    "tenth_percentile": "the 10th percentile of suitability at the held-out presences",
}
THRESHOLD_RULES = {
    "training_balance": "the threshold that maximises smoothed sensitivity + specificity on the training rows",
    "training_max_sensitivity_specificity": "the threshold that maximises training sensitivity + specificity",
    "training_equal_sensitivity_specificity": "the threshold at which training sensitivity equals specificity",
    "training_minimum_presence": "the lowest suitability at a training presence",
    "training_tenth_percentile": "the 10th percentile of suitability at the training presences",
    **HELD_OUT_RULES,
}
# On virtual species it finds the range about as well as the best rule, and it changes least with the seed.
THRESHOLD_RULE = "training_balance"
# The steps of the panel's slider, at each of which a run measures the suitable area.
THRESHOLD_STEPS = 100
MAP_AREAS = ("auto", "surroundings", "whole")
EXTRA_MAPS = ("mess", "clamping", "applicability", "spread", "limiting")
ZEROS = ("background", "absences")

# Headers that name the species whatever the column holds, best first. They have no case or punctuation.
SPECIES_HEADERS = (
    "species",
    "taxonspeciesname",
    "scientificname",
    "(species|spp?|sci|scientific|latin|binomial|accepted)name?|binomial|nom(bre|e)?(scientifique|cientifico|latin)",
    "taxon|taxonname|taxa|especes?|especies?|specie|spid|spp?|sps|art|artname|soort|вид|物种|种名|物种名称|学名|種名",
    "(species|spp?|taxon)(code|id)|(common|vernacular|english)name",
)

# Below five occupied cells, a training fold has too little to estimate a mean and a deviation.
MIN_PRESENCES = 5
# Under this many, a model is mostly a guess at the niche's centre.
FEW_PRESENCES = 30
# The main job drops a record whose uncertainty is over this and over three cells. Obscured records state about 30 km.
SAFE_UNCERTAINTY_KM = 10.0
# Records marked as absent replace the background only from this many on.
MIN_ABSENCES = 20
# Absences that are fewer than this share of the presences are no survey.
SURVEY_ABSENCE_SHARE = 0.25

# The Red List's criterion B: the side of a square of occupancy, and the thresholds of B1 and B2, smallest first.
OCCUPANCY_SQUARE_KM = 2.0
EXTENT_THRESHOLDS_KM2 = (100, 5_000, 20_000)
OCCUPANCY_THRESHOLDS_KM2 = (10, 500, 2_000)

SURVEY_AIMS = ("populations", "model")
# About what a team visits in a season.
SURVEY_SITES = 20
# Sites are chosen among at most this many random cells, which bounds memory and time on rasters of any size.
SURVEY_CANDIDATES = 50_000

# The main job maps a region's rasters whole up to this size. Beyond it, it maps the study area's surroundings.
WHOLE_MAP_CELLS = 25_000_000

# Limits, each well above what a study brings. A global 30″ grid has 0.9 billion cells.
MAX_CELLS = 4_000_000_000
MAX_BANDS = 2_000
MAX_ROWS = 5_000_000
MAX_BACKGROUND_POINTS = 1_000_000
MAX_COMPARED_SPECIES = 100
MAX_SPECIES = 100_000
MAX_SCENARIOS = 1_000
MAX_POLYGONS = 100_000
MAX_SURVEY_SITES = 1_000
MAX_LEVELS = 500
MAX_TEXT_BYTES = 2_000_000_000
MAX_MODEL_BYTES = 1_000_000_000
MAX_TRANSFORM_BYTES = 100_000_000
MAX_NONLINEAR_COMPONENTS = 20

# Dispersal starts in this year, which ends WorldClim's present (1970-2000) and lies within CHELSA's (1981-2010).
BASELINE_YEAR = 2000

# The map of countries that QGIS ships, within its folder of data.
WORLD_MAP = "resources/data/world_map.gpkg"

# The CMIP6 climate models and the periods of WorldClim 2.1's futures, as the R package pastclim lists them.
WORLDCLIM_MODELS = (
    *("ACCESS-CM2", "BCC-CSM2-MR", "CMCC-ESM2", "EC-Earth3-Veg", "FIO-ESM-2-0", "GFDL-ESM4", "GISS-E2-1-G"),
    *("HadGEM3-GC31-LL", "INM-CM5-0", "IPSL-CM6A-LR", "MIROC6", "MPI-ESM1-2-HR", "MRI-ESM2-0", "UKESM1-0-LL"),
)
WORLDCLIM_PERIODS = ("2021-2040", "2041-2060", "2061-2080", "2081-2100")
NO_SUCH_SCENARIO = "Not every combination exists"
