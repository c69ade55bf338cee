"""The small parts that the pages are made of. Text is always plain, and nothing forces the dock wider."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from typing import Any

from qgis.gui import QgsScrollArea
from qgis.PyQt.QtCore import QCoreApplication, Qt, QTimer, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

_ORDER = ("error", "warning", "note")
# A label cuts off a word that is wider than itself, such as a path, unless the word has places to break.
_LONG_WORD = re.compile(r"\S{28,}")


def label(text: str = "", role: str = "plain") -> QLabel:
    """Return a label of plain, wrapped text. `role` is plain, heading, note, warning or error."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(True)
    widget.setMinimumWidth(1)
    widget.setProperty("role", role)
    if role == "heading":
        widget.setStyleSheet("font-weight: bold")
    return widget


def caption(text: str, field: QWidget) -> QLabel:
    widget = label(text)
    widget.setBuddy(field)
    field.setAccessibleName(text)
    return widget


def tip(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def button(text: str, action: Callable[[], object], help: str = "", primary: bool = False) -> QPushButton:
    widget = QPushButton(text)
    widget.clicked.connect(lambda: action())
    widget.setMinimumWidth(40)
    # This makes Enter press the button that has the focus.
    widget.setAutoDefault(True)
    if help:
        widget.setToolTip(tip(help))
    if primary:
        widget.setProperty("role", "primary")
    return widget


def browse(path: Path) -> str:
    """Open a report or a folder outside QGIS. Return a message if that fails."""
    if path.exists() and QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))):
        return ""
    return QCoreApplication.translate("Widgets", "QGIS could not open {}.").format(path)


def narrow(box: QComboBox) -> QComboBox:
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def choices(options: Iterable[tuple[Any, str]] = ()) -> QComboBox:
    box = narrow(QComboBox())
    fill(box, options)
    return box


def fill(box: QComboBox, options: Iterable[tuple[Any, str]]) -> None:
    """Fill a list with values and their labels. A list that is the same stays as it is, since it may be open."""
    wanted = list(options)
    if wanted != [(box.itemData(at), box.itemText(at)) for at in range(box.count())]:
        box.clear()
        for value, text in wanted:
            box.addItem(text, value)


def choose(box: QComboBox, value: Any) -> None:
    box.setCurrentIndex(max(box.findData(value), 0))


def row(*widgets: QWidget) -> QWidget:
    return arrange(QWidget(), widgets, kind=QHBoxLayout)


def column(*widgets: QWidget) -> QWidget:
    return arrange(QWidget(), widgets)


def card(*widgets: QWidget) -> QWidget:
    frame = QFrame()
    frame.setProperty("role", "card")
    return arrange(frame, widgets, 10)


def arrange(holder: QWidget, widgets: Iterable[QWidget], margin: int = 0, kind: type = QVBoxLayout) -> QWidget:
    """Lay the widgets out in the holder, in a column unless `kind` is another layout, and return the holder."""
    layout = kind(holder)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(6)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


class Buttons(QWidget):
    """A set of buttons side by side, or one under another where their labels would not fit."""

    def __init__(self, *buttons: QPushButton) -> None:
        super().__init__()
        self._buttons = buttons
        arrange(self, buttons, kind=QHBoxLayout)

    def resizeEvent(self, event: Any) -> None:
        needed = sum(one.sizeHint().width() for one in self._buttons) + 6 * (len(self._buttons) - 1)
        ways = QBoxLayout.Direction
        self.layout().setDirection(ways.LeftToRight if needed <= self.width() else ways.TopToBottom)


class Collapsible(QWidget):
    """A part that stays closed until it is asked for. QGIS's collapsible box cannot be opened by keyboard."""

    def __init__(self, title: str, body: QWidget) -> None:
        super().__init__()
        self.toggle, self._body = QToolButton(text=title, checkable=True, toggled=self._open), column(body)
        self.toggle.setProperty("role", "fold")
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        arrange(self, (self.toggle, self._body))
        self._open(False)

    def _open(self, wanted: bool) -> None:
        self.toggle.setArrowType(Qt.ArrowType.DownArrow if wanted else Qt.ArrowType.RightArrow)
        self._body.setVisible(wanted)


class Notice(QWidget):
    """A list of findings beside a field, the gravest first. It takes no room when there are none."""

    def __init__(self) -> None:
        super().__init__()
        self.findings: list[tuple[str, str]] = []
        arrange(self, ())
        self.hide()

    def set_findings(self, findings: Iterable[tuple[str, str]]) -> None:
        ordered = sorted(findings, key=lambda finding: _ORDER.index(finding[0]))
        if ordered == self.findings:
            return
        self.findings = ordered
        while self.layout().count():
            old = self.layout().takeAt(0).widget()
            old.hide()
            old.deleteLater()
        for level, text in ordered:
            line = label(_LONG_WORD.sub(lambda word: "\u200b".join(word[0]), text), level)
            line.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            line.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.layout().addWidget(line)
        self.setVisible(bool(ordered))


class Page(QgsScrollArea):
    """The page of one step. `subjects` are the kinds of finding that it shows."""

    subjects: tuple[str, ...] = ()

    def lay_out(self, *sections: QWidget) -> None:
        body = arrange(QWidget(), sections, 10)
        body.layout().setSpacing(16)
        body.layout().addStretch()
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def reveal(self, widget: QWidget) -> None:
        """Scroll to a widget, once the layout has made room for it."""
        timer = QTimer(widget, singleShot=True, timeout=lambda: self.ensureWidgetVisible(widget, 0, 10))
        timer.timeout.connect(timer.deleteLater)
        timer.start(50)
