"""Colours that suit a light theme and a dark one alike."""

from __future__ import annotations

from qgis.PyQt.QtGui import QColor, QPalette
from qgis.PyQt.QtWidgets import QWidget

ACCENT, BLUE = "#c8501e", "#3f88b5"
LEVELS = {"note": "#8b9299", "warning": "#d99a00", "error": "#d64545"}


def text_colour(widget: QWidget, strength: float = 1) -> QColor:
    """Return the theme's text colour, or a fainter one."""
    return with_alpha(widget.palette().color(QPalette.ColorRole.WindowText), strength)


def secondary_colour(widget: QWidget) -> QColor:
    """Return the colour of secondary text. Dark themes have little contrast to spare."""
    return text_colour(widget, 0.9 if text_colour(widget).lightness() > 127 else 0.68)


def with_alpha(colour: QColor | str, strength: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(strength)
    return result


def style_sheet(widget: QWidget) -> str:
    text, secondary = text_colour(widget), secondary_colour(widget).name(QColor.NameFormat.HexArgb)

    def css(colour: QColor | str, strength: float) -> str:
        return with_alpha(colour, strength).name(QColor.NameFormat.HexArgb)

    notices = "".join(
        f'QLabel[role="{level}"] {{ background: {css(LEVELS[level], 0.14)}; padding: 6px 8px; '
        f"border-left: 3px solid {LEVELS[level]}; }}"
        for level in ("warning", "error")
    )
    return f"""{notices}
        Chart {{ color: {text.name()}; }}
        QLabel[role="note"] {{ color: {secondary}; }}
        QFrame[role="card"] {{ background: {css(text, 0.06)}; border: none; border-radius: 5px; }}
        QFrame[role="card"] QLabel[role="note"], QFrame[role="card"] QLabel[role="plain"],
        QFrame[role="card"] QLabel[role="heading"] {{ background: transparent; }}
        QPushButton[role="primary"] {{ background: {ACCENT}; color: white; font-weight: bold; padding: 5px 12px;
            border: 2px solid {ACCENT}; border-radius: 4px; outline: none; }}
        QPushButton[role="primary"]:hover {{ background: #b04417; }}
        QPushButton[role="primary"]:focus {{ border-color: {css(text, 1)}; }}
        QPushButton[role="primary"]:disabled {{ background: {css(text, 0.1)}; color: {css(text, 0.45)};
            border-color: transparent; }}
        QToolButton[role="fold"] {{ background: transparent; border: 1px solid transparent; padding: 2px 0; }}
        QToolButton[role="fold"]:focus {{ border: 1px dotted {secondary}; }}
        QTabBar#steps::tab {{ background: transparent; color: {secondary}; border: none; margin: 0;
            border-bottom: 2px solid {css(text, 0.15)}; border-radius: 0; padding: 7px 2px; min-width: 0; }}
        QTabBar#steps::tab:selected {{ color: {css(text, 1)}; border-bottom-color: {ACCENT}; }}
        QTabBar#steps::tab:selected:focus {{ background: {css(text, 0.08)}; }}
        QProgressBar {{ border: none; border-radius: 3px; background: {css(text, 0.12)}; max-height: 6px; }}
        QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}
    """
