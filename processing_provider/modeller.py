"""The modeller models in models/, as an entry of their own in the toolbox.

A model looks its steps up as it loads, so this provider must be added after Redstart's own.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingModelAlgorithm

from . import declare
from .base import Provider

FOLDER = Path(__file__).resolve().parent.parent / "models"


class WorkflowProvider(Provider):
    def id(self) -> str:
        return "redstartworkflows"

    def name(self) -> str:
        return "Redstart workflows"

    def loadAlgorithms(self) -> None:
        for path in sorted(FOLDER.glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            if model.fromFile(str(path)):
                for parameter in model.parameterDefinitions():
                    if parameter.type() == "enum":
                        declare.with_own_widget(parameter)
                self.addAlgorithm(model)

    def open_in_modeller(self, name: str) -> Any:
        """Open a copy of a model in the modeller, and return the window. Saving leaves the shipped model as it is."""
        from processing.modeler.ModelerDialog import ModelerDialog

        window = ModelerDialog.create(self.algorithm(name))
        window.show()
        return window
