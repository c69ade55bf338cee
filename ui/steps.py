"""The bar of steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.PyQt.QtCore import QPointF, QSize, Qt
from qgis.PyQt.QtGui import QColor, QPainter
from qgis.PyQt.QtWidgets import QTabBar

from .look import LEVELS


class Steps(QTabBar):
    """A tab for each step.

    In a narrow dock, all but the current step go by their numbers. A dot marks a step that has a warning or an error.
    """

    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__(objectName="steps")
        self._titles = titles
        self.marks: dict[int, str] = {}
        self.setAccessibleName(self.tr("Steps"))
        self.setDrawBase(False)
        self.setUsesScrollButtons(False)
        self.setElideMode(Qt.TextElideMode.ElideRight)
        for step, title in enumerate(titles):
            self.addTab(title)
            self.setAccessibleTabName(step, title)
        self.currentChanged.connect(self._fit)

    def mark(self, step: int, levels: set[str]) -> None:
        self.marks[step] = next((level for level in ("error", "warning") if level in levels), "")
        hints = {"error": self.tr("{} has a problem."), "warning": self.tr("{} has a warning.")}
        self.setTabToolTip(step, hints.get(self.marks[step], "{}").format(self._titles[step]))
        self.update()

    def tabSizeHint(self, step: int) -> QSize:
        """Return a tab's size, such that all the gaps between the titles are equal."""
        spare = max(self._spare([self.tabText(at) for at in range(self.count())]), 0)
        return QSize(
            self.fontMetrics().horizontalAdvance(self.tabText(step)) + spare, super().tabSizeHint(step).height()
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def resizeEvent(self, event: Any) -> None:
        self._fit()
        super().resizeEvent(event)

    def _spare(self, texts: Sequence[str]) -> int:
        """Return the width that these titles would leave free in each tab."""
        return (self.width() - sum(map(self.fontMetrics().horizontalAdvance, texts))) // len(texts)

    def _fit(self) -> None:
        roomy = self._spare(self._titles) >= 0.8 * self.fontMetrics().height()
        for step, title in enumerate(self._titles):
            self.setTabText(step, title if roomy or step == self.currentIndex() else str(step + 1))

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
