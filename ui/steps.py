"""The bar of steps."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import QColor, QFontMetrics, QPainter
from qgis.PyQt.QtWidgets import QTabBar

from .look import LEVELS

_PADDING = 10
_SMALLEST = 0.7


class Steps(QTabBar):
    """A tab for each step.

    Its titles shrink in a narrow dock, and a dot marks a step that has a warning or an error.
    """

    def __init__(self) -> None:
        super().__init__(objectName="steps")
        self.marks: dict[int, str] = {}
        self.setAccessibleName(self.tr("Steps"))
        self.setDrawBase(False)
        self.setUsesScrollButtons(False)
        self.setElideMode(Qt.TextElideMode.ElideRight)

    def mark(self, step: int, levels: set[str]) -> None:
        self.marks[step] = next((level for level in ("error", "warning") if level in levels), "")
        hints = {"error": self.tr("This step has a problem."), "warning": self.tr("This step has a warning.")}
        self.setTabToolTip(step, hints.get(self.marks[step], ""))
        self.update()

    def resizeEvent(self, event: Any) -> None:
        usual = self.parentWidget()
        needed = QFontMetrics(usual.font()).horizontalAdvance("".join(map(self.tabText, range(self.count()))))
        share = min(max((self.width() - _PADDING * self.count()) / needed, _SMALLEST), 1)
        self.setStyleSheet(f"font-size: {int(share * usual.fontInfo().pixelSize())}px")
        super().resizeEvent(event)

    def paintEvent(self, event: Any) -> None:
        super().paintEvent(event)
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for step, level in self.marks.items():
            if level:
                tab, text = self.tabRect(step), self.fontMetrics().horizontalAdvance(self.tabText(step))
                painter.setBrush(QColor(LEVELS[level]))
                painter.drawEllipse(QPointF(min(tab.center().x() + text / 2 + 5, tab.right() - 4), 7), 3.5, 3.5)
        painter.end()
