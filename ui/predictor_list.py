"""The predictors, each with three tick boxes, and the dialog that adds the project's rasters."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QListWidget,
    QListWidgetItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from ..algorithms.text import natural_key
from .parameters import label_of
from .runs import is_result
from .session import Session
from .widgets import arrange, button, label, row, tip

USE, CATEGORICAL, KEEP = range(3)
_MOST_ROWS = 10
_SHOWN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


def _state(ticked: bool) -> Any:
    return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked


class PredictorList(QTableWidget):
    """A table with a row for each predictor.

    Until a check has named the bands, or if it cannot, the rows are the rasters themselves.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(0, 3)
        self._session = session
        self._rows: list[dict[str, Any]] = []
        self.setAccessibleName(self.tr("Predictors"))
        headers = {
            self.tr("Use"): self.tr("Untick a predictor to leave it out."),
            self.tr("Categorical"): self.tr("Categorical: its values are class codes, such as land cover."),
            self.tr("Always\nkeep"): self.tr("It stays in the model, whatever the selection finds."),
        }
        self.setHorizontalHeaderLabels(list(headers))
        for at, help in enumerate(headers.values()):
            self.horizontalHeaderItem(at).setToolTip(tip(help))
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(USE, QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setStyleSheet(f"font-size: {0.85 * self.fontInfo().pointSizeF():.1f}pt")
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.itemChanged.connect(self._ticked)
        session.changed.connect(self._show)

    def resizeEvent(self, event: Any) -> None:
        """Shorten a header in a narrow dock, where the names need the room."""
        wide = self.width() > 15 * self.fontMetrics().height()
        self.horizontalHeaderItem(CATEGORICAL).setText(self.tr("Categorical") if wide else self.tr("Cat."))
        super().resizeEvent(event)

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self.remove_selected()
        else:
            super().keyPressEvent(event)

    def remove_selected(self) -> None:
        """Remove the selected rows. A file goes when all its bands are selected. Otherwise those bands are unticked."""
        study, picked = self._session.study, {index.row() for index in self.selectedIndexes()}
        staying = {entry["source"] for at, entry in enumerate(self._rows) if at not in picked}
        bands = [self._rows[at]["name"] for at in sorted(picked) if self._rows[at]["source"] in staying]
        self.clearSelection()
        self._session.update(
            rasters=[entry for place, entry in enumerate(study.rasters) if place in staying],
            excluded=list(dict.fromkeys([*study.excluded, *bands])),
        )

    def _show(self) -> None:
        study, found = self._session.study, self._session.check["predictors"]
        rasters = ({"name": label_of(entry), "source": place} for place, entry in enumerate(study.rasters))
        self._rows = found or sorted(rasters, key=lambda entry: natural_key(str(entry["name"])))
        self.blockSignals(True)
        self.setRowCount(len(self._rows))
        for at, predictor in enumerate(self._rows):
            name = predictor["name"]
            used = name not in study.excluded
            ticks = (used, bool(found) and study.is_categorical(predictor), name in study.kept)
            for place, ticked in enumerate(ticks):
                if self.item(at, place) is None:
                    self.setItem(at, place, QTableWidgetItem())
                item, open_to_change = self.item(at, place), found and (used or place == USE)
                item.setFlags(_SHOWN | Qt.ItemFlag.ItemIsUserCheckable if open_to_change else _SHOWN)
                if open_to_change:
                    item.setCheckState(_state(ticked))
                else:
                    item.setData(Qt.ItemDataRole.CheckStateRole, None)
                item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{name}: {self.horizontalHeaderItem(place).text()}")
            self.item(at, USE).setText(name)
            self.item(at, USE).setToolTip(tip(f"{name} ({predictor['path']})" if found else name))
        self.blockSignals(False)
        rows = len(self._rows) if len(self._rows) <= _MOST_ROWS else _MOST_ROWS + 0.5
        height = self.horizontalHeader().sizeHint().height() + rows * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(int(height) + 2 * self.frameWidth() + 2)

    def _ticked(self, item: QTableWidgetItem) -> None:
        study, name = self._session.study, self._rows[item.row()]["name"]
        ticked = item.checkState() == Qt.CheckState.Checked
        if item.column() == CATEGORICAL:
            self._session.update(categorical={**study.categorical, name: ticked})
        else:
            key, listed = ("kept", ticked) if item.column() == KEEP else ("excluded", not ticked)
            self._session.update(**{key: [other for other in getattr(study, key) if other != name] + [name] * listed})


def project_rasters() -> list[Any]:
    """Return the project's rasters that can be predictors: files, and not our own maps."""
    layers = (layer for layer in QgsProject.instance().mapLayers().values() if isinstance(layer, QgsRasterLayer))
    files = (layer for layer in layers if layer.providerType() == "gdal" and not is_result(layer))
    return sorted(files, key=lambda layer: natural_key(layer.name()))


class LayerDialog(QDialog):
    def __init__(self, parent: QWidget, layers: list[Any]) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Add predictors"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.layers = QListWidget(accessibleName=self.tr("Raster layers"))
        for layer in layers:
            QListWidgetItem(layer.name(), self.layers).setData(Qt.ItemDataRole.UserRole, layer.id())
        self._tick_all(True)
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel, accepted=self.accept, rejected=self.reject)
        every = button(self.tr("All"), lambda: self._tick_all(True))
        none = button(self.tr("None"), lambda: self._tick_all(False))
        arrange(
            self, (label(self.tr("Tick the raster layers to add.")), self.layers, row(every, none), self.buttons), 10
        )
        self.buttons.button(kinds.Ok).setDefault(True)

    def ticked(self) -> list[str]:
        items = map(self.layers.item, range(self.layers.count()))
        return [item.data(Qt.ItemDataRole.UserRole) for item in items if item.checkState() == Qt.CheckState.Checked]

    def _tick_all(self, ticked: bool) -> None:
        for at in range(self.layers.count()):
            self.layers.item(at).setCheckState(_state(ticked))
