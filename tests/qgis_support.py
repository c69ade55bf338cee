"""Layers, feedback and modeller chains for the tests that run in QGIS."""

from pathlib import Path

import numpy as np
import pandas as pd
from qgis.core import (
    NULL,
    QgsFeature,
    QgsGeometry,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsVectorLayer,
)


def layer(definition, rows):
    """A scratch layer from rows of WKT and attributes."""
    result = QgsVectorLayer(definition, "scratch", "memory")
    for wkt, *attributes in rows:
        feature = QgsFeature(result.fields())
        feature.setGeometry(QgsGeometry.fromWkt(wkt or ""))
        feature.setAttributes(attributes)
        assert result.dataProvider().addFeature(feature)
    return result


def rows_of(source):
    """A layer or file as a data frame, with `_x` and `_y` for points."""
    source = QgsVectorLayer(str(source)) if isinstance(source, (str, Path)) else source
    features = list(source.getFeatures())
    cells = [[None if cell == NULL else cell for cell in feature.attributes()] for feature in features]
    frame = pd.DataFrame(cells, columns=source.fields().names())
    if source.isSpatial():
        places = [f.geometry().asPoint() if f.hasGeometry() else None for f in features]
        frame["_x"], frame["_y"] = np.array([(p.x(), p.y()) if p else (np.nan, np.nan) for p in places]).T
    return frame


class Feedback(QgsProcessingFeedback):
    def __init__(self, cancel_at=None):
        super().__init__()
        self.lines, self.steps = [], []
        self.progressChanged.connect(self.steps.append)
        if cancel_at is not None:
            self.progressChanged.connect(lambda percent: percent >= cancel_at and self.cancel())

    def pushInfo(self, text):
        self.lines.append(text)

    pushWarning = pushInfo

    @property
    def text(self):
        return "\n".join(self.lines)


def run_chain(steps, outputs):
    """Run a modeller model. A value such as ("step", "OUTPUT") is a link."""
    import processing

    model, source = QgsProcessingModelAlgorithm("chain"), QgsProcessingModelChildParameterSource
    for name, parameters in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"redstart:{name}")
        child.setChildId(name)
        for key, value in parameters.items():
            link = source.fromChildOutput(*value) if isinstance(value, tuple) else source.fromStaticValue(value)
            child.addParameterSources(key, [link])
        if name in outputs:
            output = QgsProcessingModelOutput(outputs[name][0])
            output.setChildOutputName(outputs[name][0])
            child.setModelOutputs({outputs[name][0]: output})
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    return processing.run(model, {f"{name}:{key}": str(path) for name, (key, path) in outputs.items()})
