"""The Redstart entry in the Processing toolbox."""

from __future__ import annotations

from . import derived, mapping, models, network, prepare, recommendation, selection, settings
from .base import GROUPS, Provider

ALGORITHMS = sorted(
    (kind for folder in (prepare, derived, selection, models, mapping, recommendation) for kind in folder.ALGORITHMS),
    key=lambda kind: GROUPS[kind.section],
)


class RedstartProvider(Provider):
    _preprocessor = ""

    def id(self) -> str:
        return "redstart"

    def name(self) -> str:
        return "Redstart"

    def load(self) -> bool:
        settings.register(self)
        self._preprocessor = self._preprocessor or network.start_identifying()
        return super().load()

    def unload(self) -> None:
        settings.unregister()
        if self._preprocessor:
            network.stop_identifying(self._preprocessor)
            self._preprocessor = ""

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
