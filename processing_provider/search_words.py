"""More words by which the toolbox's search finds an algorithm, going by the parameters that it has."""

BY_PARAMETER = {
    "THINNING": "thin thinning rarefy spthin spatial filtering",
    "BIAS": "bias biased correction sampling effort",
    "TARGET_GROUP": "target-group",
    "STUDY_AREA": "accessible calibration area",
    "SCENARIOS": "invasive invasion alien introduced risk forecast hindcast past palaeo paleo warming gcm",
    "DISPERSAL": "migration",
    "RULE": "threshold cut-off cutoff",
    "SENSITIVE": "sensitive",
    "SELECTION": "variable selection collinearity",
    "FOLD_METHOD": "blockcv cross-validation",
    "FEATURES": "maxent maxnet",
    "SCRIPT": "odmap methods report",
    "TRANSFORM": "ordination",
}
