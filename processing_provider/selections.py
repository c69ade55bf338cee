"""The log of selections, kept in the QGIS profile so that a later run or another process finds it."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication

from ..algorithms.workflows.selection_log import SelectionLog


def selection_log() -> SelectionLog:
    return SelectionLog(Path(QgsApplication.qgisSettingsDirPath()) / "redstart" / "selections")
