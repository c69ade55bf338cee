"""What the plugin adds to the desktop, and takes away again. QGIS 3.22's real desktop is in tests/trial/."""

import struct

import pytest
from qgis.core import QgsApplication, QgsProcessingException
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtWidgets import QMainWindow, QMenu, QPushButton

import redstart
from redstart import libraries
from redstart import plugin as plugin_module


class Desktop(QMainWindow):
    """The part of `iface` that the plugin uses, on real widgets."""

    def __init__(self):
        super().__init__()
        self.menu, self.tools, self.bar, self.canvas = (
            QMenu(self),
            self.addToolBar(""),
            QgsMessageBar(self),
            QgsMapCanvas(self),
        )
        self.mainWindow, self.messageBar, self.mapCanvas = lambda: self, lambda: self.bar, lambda: self.canvas
        self.addToolBarIcon, self.removeToolBarIcon = self.tools.addAction, self.tools.removeAction
        self.addPluginToMenu = lambda _, action: self.menu.addAction(action)
        self.removePluginMenu = lambda _, action: self.menu.removeAction(action)
        self.addTabifiedDockWidget = lambda area, dock, *_: self.addDockWidget(area, dock)


@pytest.fixture
def start(plugin):
    """Loads a second copy of the plugin, which leaves the providers to the session's."""
    loaded = []

    def start():
        desktop = Desktop()
        desktop.show()
        copy = redstart.classFactory(desktop)
        copy.provider, copy.workflows = plugin.provider, plugin.workflows
        copy.initGui()
        copy.provider = None
        loaded.append(copy)
        return copy, desktop

    yield start
    for copy in loaded:
        copy.unload()
        copy.iface.close()


def test_the_button_makes_the_panel_once_and_unloading_removes_it_all(start):
    loaded, desktop = start()
    assert loaded.panel is None and not desktop.bar.items()
    assert "Install libraries" in [action.text() for action in desktop.menu.actions()]
    (button,) = desktop.tools.actions()
    button.trigger()
    panel = loaded.panel
    panel.close()
    button.trigger()
    assert loaded.panel is panel and panel.isVisible()
    loaded.unload()
    assert not (desktop.menu.actions() or desktop.tools.actions() or panel.isVisible())


def bundle(folder, monkeypatch, *records):
    """Put records of installed libraries, such as "numpy-1.20.1", first on the path."""
    for record in records:
        (folder / f"{record}.dist-info").mkdir()
        (folder / f"{record}.dist-info" / "METADATA").write_text("Name: {}\nVersion: {}\n".format(*record.split("-")))
    monkeypatch.syspath_prepend(folder)


def test_old_libraries_are_named_once_with_the_qgis_to_get(start, run, tmp_path, monkeypatch):
    bundle(tmp_path, monkeypatch, "numpy-1.20.1", "scikit_learn-0.23.1", "threadpoolctl-2.1.0")
    monkeypatch.setattr(libraries, "REQUIRED", (*libraries.REQUIRED, libraries.Library("absent", "absent_", "1")))
    loaded, desktop = start()
    (item,) = desktop.bar.items()
    assert "numpy 1.20.1 (needs 1.22), scikit-learn 0.23.1 (needs 1.2), threadpoolctl 2.1.0" in item.text()
    assert "QGIS 3.44 or later" in item.text() and item.findChild(QPushButton) is None
    desktop.tools.actions()[0].trigger()
    assert loaded.panel is None and loaded.installer.needed.text() == item.text()
    assert not loaded.installer.install_button.isEnabled()
    with pytest.raises(QgsProcessingException) as failure:
        run("exampledata")
    assert str(failure.value) == item.text()


def test_an_unknown_version_or_a_leftover_record_is_not_too_old(tmp_path, monkeypatch):
    bundle(tmp_path, monkeypatch, "jinja2-0.0.0", "numpy-1.20.1", "numpy-1.26.4")
    assert libraries.too_old_message() == ""


def test_with_a_library_missing_it_offers_the_installer_and_installs_nothing(start, monkeypatch):
    monkeypatch.setattr(libraries, "REQUIRED", (libraries.Library("absent", "redstart_absent", "1"),))
    loaded, desktop = start()
    desktop.bar.currentItem().findChild(QPushButton).click()
    assert loaded.installer.isVisible()
    loaded.installer.close()
    desktop.tools.actions()[0].trigger()
    assert loaded.installer.isVisible() and loaded.installer.task is None and loaded.panel is None
    loaded.unload()
    assert not desktop.bar.items()


def test_a_translation_is_loaded_for_the_users_language(start, tmp_path, monkeypatch):
    (tmp_path / "redstart_de.qm").write_bytes(compiled("Install libraries", "Bibliotheken installieren"))
    monkeypatch.setattr(plugin_module, "TRANSLATIONS", tmp_path)
    monkeypatch.setattr(QgsApplication, "locale", lambda: "de_AT")
    loaded, _ = start()
    assert loaded.actions["install"].text() == "Bibliotheken installieren"
    loaded.unload()
    assert QCoreApplication.translate("RedstartPlugin", "Install libraries") == "Install libraries"


def compiled(source, translation):
    """A .qm file of one message: a magic number, a table of ELF hashes, and the messages."""

    def block(tag, data):
        return struct.pack(">BI", tag, len(data)) + data

    code = 0
    for byte in source.encode():
        code = (code << 4) + byte
        code = (code ^ (code & 0xF0000000) >> 24) & 0x0FFFFFFF
    message = block(3, translation.encode("utf-16-be")) + block(6, source.encode()) + b"\1"
    magic = bytes.fromhex("3cb86418caef9c95cd211cbf60a1bddd")
    return magic + block(0x42, struct.pack(">II", code, 0)) + block(0x69, message)
