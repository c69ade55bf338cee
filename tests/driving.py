"""A window with the panel and a map canvas, and the ways in which a user works it."""

import sys
import time
from types import SimpleNamespace

import pytest
from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QFileDialog, QLabel, QMainWindow

from redstart.ui.panel import Panel


@pytest.fixture
def panel(plugin, tmp_path, monkeypatch):
    """An exception in a slot would otherwise end the process, so it is kept and fails the test."""
    errors, project, window = [], QgsProject.instance(), QMainWindow()
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: errors.append(error))
    project.clear()
    project.setPresetHomePath(str(tmp_path))
    canvas = QgsMapCanvas()
    canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    window.setCentralWidget(canvas)
    made = Panel(SimpleNamespace(mainWindow=lambda: window, mapCanvas=lambda: canvas))
    window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, made)
    window.resize(1000, 700)
    window.show()
    window.activateWindow()
    QTest.qWait(10)
    yield made
    made.shutdown()
    until(lambda: not QgsApplication.taskManager().countActiveTasks())
    project.clear()
    window.deleteLater()
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if errors:
        raise errors[0]


def until(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        QgsApplication.processEvents()
        time.sleep(0.005)


def settle(panel):
    until(lambda: not panel.session.busy and not panel.session.checking and not panel.projector.checking)
    QTest.qWait(10)


def click(widget, at=None):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())


def press(widget, *keys):
    for key in keys:
        QTest.keyClick(widget, getattr(Qt.Key, f"Key_{key}"))


def go_to(panel, step):
    click(panel.steps, panel.steps.tabRect(step).center())


def pick(box, text):
    """Open the list and choose an entry."""
    assert box.isVisible() and box.findText(text, Qt.MatchFlag.MatchStartsWith) >= 0
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(box.findText(text, Qt.MatchFlag.MatchStartsWith), 0))
    press(box.view(), "Return")


def browse(button, path, *more):
    """Press a button that opens the system's file dialog, and answer with the path."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        patch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (list(map(str, (path, *more))), ""))
        patch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        click(button)


def tick(panel, name, column):
    table = panel.predictors.list
    table.setCurrentCell(names(panel).index(name), column)
    press(table, "Space")


def names(panel):
    table = panel.predictors.list
    return [table.item(row, 0).text() for row in range(table.rowCount())]


def words(widget):
    """What can be read in it."""
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisibleTo(widget))


def give(panel, records, folder):
    """Choose a layer or a file of records, and a folder of rasters."""
    layer = QgsVectorLayer(records, "birds") if isinstance(records, str) else records
    QgsProject.instance().addMapLayer(layer)
    go_to(panel, 0)
    pick(panel.records.layer, layer.name())
    click(panel.forward)
    browse(panel.predictors.folder, folder)
    settle(panel)
    return layer
