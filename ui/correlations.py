"""The correlation heat map, whose cells open their scatterplot."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QPainter, QPen
from qgis.PyQt.QtWidgets import QToolTip, QWidget

from .charts import RIGHT, Chart
from .look import ACCENT, BLUE, text_colour, with_alpha
from .widgets import arrange, column, label, tip

_MOVES = {Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0), Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1)}


class HeatMap(Chart):
    """The columns are in the order of the rows. `cell` is the chosen row and column."""

    picked = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.data: dict[str, Any] = {"names": []}
        self.cell: tuple[int, int] | None = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(self.tr("Correlations. The arrow keys choose a pair."))

    def describe(self, cell: tuple[int, int]) -> str:
        names, r = self.data["names"], f"{self.data['r'][cell[0]][cell[1]]:.2f}".replace("-", "−")
        return self.tr("r = {r} for {first} and {second}").format(first=names[cell[0]], second=names[cell[1]], r=r)

    def box(self, row: int, column: int) -> QRectF:
        width = (self.width() - self._margin) / len(self.data["names"])
        return QRectF(self._margin + column * width, row * self.line, width, self.line)

    def set_data(self, data: dict[str, Any]) -> None:
        self.data, self.cell, self._widest = data, None, self.span(data["names"]) + 6
        self.setFixedHeight(len(data["names"]) * self.line)
        self.update()

    @property
    def _margin(self) -> float:
        return min(self._widest, 0.42 * self.width())

    def draw(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        shown = self.visibleRegion().boundingRect()
        for row, name in enumerate(self.data["names"]):
            if not shown.top() - self.line <= row * self.line <= shown.bottom():
                continue
            secondary = self.cell is not None and row not in self.cell
            self.write(painter, QRectF(0, row * self.line, self._margin - 4, self.line), name, RIGHT, secondary)
            for place, r in enumerate(self.data["r"][row]):
                colour = (
                    text_colour(self, 0.15)
                    if row == place
                    else with_alpha(ACCENT if r > 0 else BLUE, 0.04 + 0.96 * r * r)
                )
                box = self.box(row, place)
                painter.fillRect(box.adjusted(0, 0, -(box.width() > 5), -1), colour)
        if self.cell or self.hasFocus():
            painter.setPen(QPen(text_colour(self), 2 if self.hasFocus() else 1))
            painter.drawRect(self.box(*self.cell or (1, 0)).adjusted(0, 0, -1, -1))

    def mousePressEvent(self, event: Any) -> None:
        self._pick(self._at(event.pos()))

    def mouseMoveEvent(self, event: Any) -> None:
        cell = self._at(event.pos())
        self.setCursor(Qt.CursorShape.PointingHandCursor if cell else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(self.mapToGlobal(event.pos()), tip(self.describe(cell)) if cell else "", self)

    def keyPressEvent(self, event: Any) -> None:
        move = _MOVES.get(event.key())
        if move is None and event.key() not in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif move is None or self.cell is None:
            self._pick(self.cell or (1, 0))
        else:
            self._pick(self._within(self.cell[0] + move[0], self.cell[1] + move[1]))

    def _at(self, point: Any) -> tuple[int, int] | None:
        return self._within(point.y() // self.line, int((point.x() - self._margin) // self.box(0, 0).width()))

    def _within(self, row: int, column: int) -> tuple[int, int] | None:
        return (row, column) if min(row, column) >= 0 and max(row, column) < len(self.data["names"]) else None

    def _pick(self, cell: tuple[int, int] | None) -> None:
        if cell:
            self.cell = cell
            self.setAccessibleDescription(self.describe(cell))
            self.update()
            self.picked.emit()


class Scatter(Chart):
    def __init__(self, heat_map: HeatMap) -> None:
        super().__init__()
        self._source = heat_map
        self.setFixedHeight(13 * self.line)

    def draw(self, painter: QPainter) -> None:
        data, cell = self._source.data, self._source.cell
        if cell is None:
            return
        y, x = (data["background"][at] + data["presences"][at] for at in cell)
        titles = data["names"][cell[0]], data["names"][cell[1]]
        place = self.axes(painter, titles, (min(x), max(x)), (min(y), max(y)))
        painter.setPen(Qt.PenStyle.NoPen)
        for kind, colour in (("background", text_colour(self, 0.2)), ("presences", with_alpha(ACCENT, 0.8))):
            painter.setBrush(colour)
            for point in map(place, data[kind][cell[1]], data[kind][cell[0]]):
                painter.drawEllipse(QPointF(point), 1.6, 1.6)


class Correlations(QWidget):
    opened = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.heat_map, self.pair, self._key = HeatMap(), label(), label(role="note")
        self.scatter = Scatter(self.heat_map)
        self._plot = column(self.pair, self.scatter, self._key)
        self._limit = label(role="note")
        hint = self.tr(
            "Orange pairs rise together, and blue pairs run opposite. Columns are in the order of the rows. "
            "Click a cell for its scatterplot."
        )
        arrange(
            self,
            (label(self.tr("Correlations"), "heading"), label(hint, "note"), self._limit, self.heat_map, self._plot),
        )
        self.heat_map.picked.connect(self._open)

    def set_data(self, data: dict[str, Any] | None) -> None:
        self.setVisible(data is not None)
        if data is not None and data is not self.heat_map.data:
            self.heat_map.set_data(data)
            self._plot.hide()
            self._limit.setText(self.tr("Only {} of the predictors are shown.").format(len(data["names"])))
            self._limit.setVisible(not data["complete"])
            with_records = self.tr("Spearman's r. Records are orange, and the background is grey.")
            self._key.setText(with_records if data["presences"][0] else self.tr("Spearman's r, over the rasters."))

    def _open(self) -> None:
        self.pair.setText(self.heat_map.accessibleDescription())
        self._plot.show()
        self.scatter.update()
        self.opened.emit(self._plot)
