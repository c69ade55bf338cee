"""Small charts, painted in the theme's colours. Each also states its content for screen readers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QFont, QFontMetrics, QPainter, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.runtime.monitor import SearchProgress
from .look import ACCENT, BLUE, secondary_colour, text_colour, with_alpha

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
Place = Callable[[float, float], QPointF]


def number(value: float) -> str:
    return (f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}").replace("-", "−")


class Chart(QWidget):
    """The base of all charts. Sizes are counted in lines of text, so that they follow the font."""

    @property
    def small(self) -> QFont:
        font = QFont(self.font())
        if font.pointSizeF() > 0:
            font.setPointSizeF(0.9 * font.pointSizeF())
        return font

    @property
    def line(self) -> int:
        return QFontMetrics(self.small).height()

    def span(self, texts: Sequence[str]) -> int:
        metrics = QFontMetrics(self.small)
        return max(map(metrics.horizontalAdvance, texts), default=0) + 2

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        try:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self.small)
            self.draw(painter)
        finally:
            painter.end()

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def write(self, painter: QPainter, box: QRectF, text: str, align: Any = LEFT, secondary: bool = False) -> None:
        painter.setPen(secondary_colour(self) if secondary else text_colour(self))
        painter.drawText(
            box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()))
        )

    def axes(
        self, painter: QPainter, titles: tuple[str, str], x: Sequence[float], y: Sequence[float], ends: bool = True
    ) -> Place:
        """Draw the titles and the ends of both ranges. Returns the place of a pair of values."""
        line, width = self.line, self.width()
        left = self.span([number(y[0]), number(y[1]), "0.00"]) + 4
        plot = QRectF(left, 1.5 * line, width - left - 4, self.height() - 2.5 * line - 3)
        self.write(painter, QRectF(0, 0, width, line), titles[0])
        for value, height in zip(y, (plot.bottom() - 0.8 * line, plot.top() - 0.4 * line)):
            self.write(painter, QRectF(0, height, left - 4, line), number(value), RIGHT, secondary=True)
        below = QRectF(left, plot.bottom() + 2, plot.width(), line)
        if ends:
            self.write(painter, below, number(x[0]), LEFT, secondary=True)
            self.write(painter, below, number(x[1]), RIGHT, secondary=True)
        inset = self.span([number(end) for end in x]) + 4 if ends else 0
        self.write(painter, below.adjusted(inset, 0, -inset, 0), titles[1], CENTRE)
        painter.setPen(text_colour(self, 0.3))
        painter.drawPolyline(QPolygonF([plot.topLeft(), plot.bottomLeft(), plot.bottomRight()]))
        across, up = plot.width() / (x[1] - x[0] or 1), plot.height() / (y[1] - y[0] or 1)
        return lambda a, b: QPointF(plot.left() + (a - x[0]) * across, plot.bottom() - (b - y[0]) * up)


class Bars(Chart):
    """A name, which may wrap, and its figure above its bar. Bars of negative values point left."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, float, str]] = []

    def set_rows(self, rows: list[tuple[str, float, str]]) -> None:
        self.rows = rows
        self._fit()
        self.setAccessibleDescription("; ".join(f"{name}: {figure}" for name, _, figure in rows))
        self.update()

    def resizeEvent(self, event: Any) -> None:
        self._fit()

    def _fit(self) -> None:
        room = self._room()
        self.setFixedHeight(sum(len(self._lines(name, room)) * self.line + 13 for name, *_ in self.rows))

    def _room(self) -> int:
        """Return the width that the figures leave for the names."""
        return self.width() - self.span([figure for *_, figure in self.rows]) - 6

    def _lines(self, name: str, room: int) -> list[str]:
        """Return a name as one line or, if it is too long and has spaces, as two."""
        words = name.split(" ")
        fitting = max(
            (end for end in range(1, len(words) + 1) if self.span([" ".join(words[:end])]) <= room), default=1
        )
        return [" ".join(part) for part in (words[:fitting], words[fitting:]) if part]

    def draw(self, painter: QPainter) -> None:
        values = [0.0, *(value for _, value, _ in self.rows)]
        width, room, bottom = self.width(), self._room(), 0
        scale = width / (max(values) - min(values) or 1)
        for name, value, figure in self.rows:
            for at, text in enumerate(self._lines(name, room)):
                top = bottom + at * self.line
                self.write(painter, QRectF(0, top, room, self.line), text)
            bottom = top + self.line + 13
            self.write(painter, QRectF(0, top, width, self.line), figure, RIGHT, secondary=True)
            track = QRectF(0, top + self.line + 1, width, 6)
            painter.fillRect(track, text_colour(self, 0.08))
            bar = QRectF((min(value, 0) - min(values)) * scale, track.top(), max(abs(value) * scale, 1), 6)
            painter.fillRect(bar, with_alpha(ACCENT if value >= 0 else BLUE, 1))


class Curve(Chart):
    """A response curve with the range of the folds, or a bar for each class."""

    def __init__(self, curve: dict[str, Any], top: float) -> None:
        super().__init__()
        self.curve, self._top, self.title = curve, top, curve.get("label", curve["name"])
        self.setFixedHeight(7 * self.line)
        best = curve["x"][curve["mean"].index(max(curve["mean"]))]
        self.setAccessibleName(self.title)
        self.setAccessibleDescription(self.tr("Highest at {}").format(best if curve["categorical"] else number(best)))

    def draw(self, painter: QPainter) -> None:
        curve = self.curve
        x, mean, low, high = (curve[key] for key in ("x", "mean", "low", "high"))
        if curve["categorical"]:
            place = self.axes(painter, (self.title, ""), (0, len(x)), (0, self._top), ends=False)
            for at, level in enumerate(x):
                painter.fillRect(QRectF(place(at + 0.15, mean[at]), place(at + 0.85, 0)), with_alpha(ACCENT, 0.85))
                painter.setPen(text_colour(self, 0.7))
                painter.drawLine(place(at + 0.5, low[at]), place(at + 0.5, high[at]))
                box = QRectF(place(at, 0), place(at + 1, 0) + QPointF(0, self.line + 4))
                self.write(painter, box, str(level), CENTRE, secondary=True)
            return
        place = self.axes(painter, (self.title, ""), (x[0], x[-1]), (0, self._top))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(with_alpha(ACCENT, 0.22))
        painter.drawPolygon(QPolygonF([*map(place, x, low), *map(place, x[::-1], high[::-1])]))
        painter.setPen(QPen(with_alpha(ACCENT, 1), 2))
        painter.drawPolyline(QPolygonF(list(map(place, x, mean))))


class Search(Chart):
    """A chart of forward selection as it happens: a line for each search, and in colour the one on all the rows."""

    def __init__(self) -> None:
        super().__init__()
        self.searches: dict[object, SearchProgress] = {}
        self.setFixedHeight(10 * self.line)
        self.setAccessibleName(self.tr("Fit at each step of the selection"))

    def add(self, progress: SearchProgress) -> None:
        self.searches[progress.search] = progress
        self.update()

    def draw(self, painter: QPainter) -> None:
        searches = sorted(self.searches.values(), key=lambda search: search.is_final)
        longest = max([4, *(len(search.gains) for search in searches)])
        highest = max((max(search.gains) for search in searches), default=0)
        titles = self.tr("Fit (gain)"), self.tr("Step")
        place = self.axes(painter, titles, (0, longest), (0, round(1.1 * highest + 0.05, 1)))
        for search in searches:
            points = [place(step, gain) for step, gain in enumerate([0, *search.gains])]
            colour = with_alpha(ACCENT, 1) if search.is_final else text_colour(self, 0.25)
            painter.setPen(QPen(colour, 2 if search.is_final else 1))
            painter.drawPolyline(QPolygonF(points))
            painter.setBrush(colour)
            for point in points[1:] if search.is_final else ():
                painter.drawEllipse(point, 2.5, 2.5)
