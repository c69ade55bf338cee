"""Opens every saved model in tests/models and checks its predictions. It needs neither QGIS nor pytest."""

from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "tests" / "models"


def differences():
    """For each file, how far its predictions are from those kept beside it."""
    from redstart.algorithms.geodesy import geocentric
    from redstart.algorithms.learners.modelfile import load_model
    from redstart.algorithms.mapping.prediction import predict_points
    from redstart.algorithms.recommendation.community import Sites
    from redstart.algorithms.recommendation.file import load_recommender

    found = {}
    for path in sorted([*MODELS.glob("*/*.redstart"), *MODELS.glob("*/*.recommender")]):
        rows = pd.read_csv(path.parent / "predictions.csv")
        if path.suffix == ".redstart":
            now, then = predict_points(load_model(path), rows), rows[path.stem]
        else:
            recommender = load_recommender(path)
            values = rows[recommender.community.names].to_numpy().T
            now = recommender.probabilities(Sites(geocentric(rows["x"].to_numpy(), rows["y"].to_numpy()), values))
            then = rows[recommender.community.species]
        found[path] = float(np.nan_to_num(np.abs(now - then.to_numpy()), nan=1).max())
    return found
