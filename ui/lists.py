"""Lists to tick from, and lists to step through."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QToolButton, QWidget

from .widgets import arrange, choices, row, tip

_VALUE = Qt.ItemDataRole.UserRole


class ShortList(QListWidget):
    """A list of values and their labels that is as high as its rows, up to `most_rows`."""

    def __init__(self, most_rows: int = 6) -> None:
        super().__init__()
        self._most_rows = most_rows
        self._options: dict[str, str] = {}
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setUniformItemSizes(True)

    def set_options(self, options: Mapping[str, str]) -> None:
        if options != self._options:
            self._options = dict(options)
            self.clear()
            for value, text in options.items():
                self.addItem(self._item(value, text))
            # Half a row shows that there are more.
            rows = min(len(options), self._most_rows + 0.5)
            self.setFixedHeight(int(rows * max(self.sizeHintForRow(0), 0)) + 2 * self.frameWidth() + 2)

    def entries(self) -> dict[str, QListWidgetItem]:
        return {item.data(_VALUE): item for item in map(self.item, range(self.count()))}

    def _item(self, value: str, text: str) -> QListWidgetItem:
        item = QListWidgetItem(text)
        item.setData(_VALUE, value)
        item.setToolTip(tip(text))
        return item


class TickList(ShortList):
    """A list with a tick box in each row. `toggled` tells of the user's own changes."""

    toggled = pyqtSignal()

    def __init__(self, options: Mapping[str, str] | None = None, most_rows: int = 6) -> None:
        super().__init__(most_rows)
        self.set_options(options or {})
        self.itemChanged.connect(lambda _: self.toggled.emit())

    def ticked(self) -> list[str]:
        return [value for value, item in self.entries().items() if item.checkState() == Qt.CheckState.Checked]

    def set_ticked(self, values: Collection[str]) -> None:
        wanted = set(values)
        self.blockSignals(True)
        for value, item in self.entries().items():
            item.setCheckState(Qt.CheckState.Checked if value in wanted else Qt.CheckState.Unchecked)
        self.blockSignals(False)

    def _item(self, value: str, text: str) -> QListWidgetItem:
        item = super()._item(value, text)
        item.setCheckState(Qt.CheckState.Unchecked)
        return item


class Stepper(QWidget):
    """A drop-down list with buttons for the entry before and the next. Both go round at the ends."""

    stepped = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.box = choices()
        self.box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.box.setMaxVisibleItems(20)
        self.box.activated.connect(lambda _: self.stepped.emit())
        self.back = self._arrow(Qt.ArrowType.LeftArrow, self.tr("Previous"), -1)
        self.onward = self._arrow(Qt.ArrowType.RightArrow, self.tr("Next"), 1)
        arrange(self, (row(self.box, self.back, self.onward),))

    def _arrow(self, kind: Qt.ArrowType, name: str, by: int) -> QToolButton:
        arrow = QToolButton(arrowType=kind, toolTip=name, accessibleName=name)
        arrow.clicked.connect(lambda: self._step(by))
        return arrow

    def _step(self, by: int) -> None:
        if self.box.count():
            self.box.setCurrentIndex((self.box.currentIndex() + by) % self.box.count())
            self.stepped.emit()
