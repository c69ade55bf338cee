"""The object that QGIS loads and unloads. It imports no library, and makes each window on first use."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication
from qgis.gui import QgsGui
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, QLocale, Qt, QTranslator
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QMenu, QPushButton

from . import libraries
from .processing_provider.base import ICONS
from .processing_provider.dialog_widgets import ChoiceFactory
from .processing_provider.modeller import WorkflowProvider
from .processing_provider.provider import RedstartProvider

TRANSLATIONS = Path(__file__).resolve().parent / "i18n"
MENU = "&Redstart"


class RedstartPlugin:
    """The plugin's providers, menu and windows. `qgis_process` calls only `initProcessing`, and gives no `iface`."""

    def __init__(self, iface: Any = None) -> None:
        self.iface = iface
        self.provider: RedstartProvider | None = None
        self.workflows: WorkflowProvider | None = None
        self.panel: Any = None
        self.installer: Any = None
        self.actions: dict[str, QAction] = {}
        self._offer: Any = None
        self._choices: ChoiceFactory | None = None
        self._translator = QTranslator()
        if self._translator.load(QLocale(QgsApplication.locale()), "redstart", "_", str(TRANSLATIONS)):
            QCoreApplication.installTranslator(self._translator)

    def tr(self, text: str) -> str:
        return QCoreApplication.translate("RedstartPlugin", text)

    def initProcessing(self) -> None:
        if self.provider is None:
            libraries.activate()
            self.provider, self.workflows = RedstartProvider(), WorkflowProvider()
            self.provider.dialog_defaults = self._dialog_defaults
            for provider in (self.provider, self.workflows):
                QgsApplication.processingRegistry().addProvider(provider)

    def initGui(self) -> None:
        self.initProcessing()
        choices = ChoiceFactory()
        if QgsGui.processingGuiRegistry().addParameterWidgetFactory(choices):
            self._choices = choices
        if self.iface is None:
            return
        panel = self._add_action("panel", QIcon(str(ICONS / "redstart.svg")), self.tr("Model a species"))
        panel.setToolTip(self.tr("Redstart: model a species"))
        panel.triggered.connect(self.show_panel)
        self.iface.addToolBarIcon(panel)
        self._add_action("workflows", QIcon(), self.tr("Open a workflow in the modeller")).setMenu(
            self._workflow_menu()
        )
        self._add_action("install", QIcon(), self.tr("Install libraries")).triggered.connect(self.show_installer)
        if too_old := libraries.too_old_message():
            self._offer = self.iface.messageBar().createMessage("Redstart", too_old)
            self.iface.messageBar().pushWidget(self._offer, Qgis.MessageLevel.Warning, 0)
        elif libraries.missing():
            self._offer_to_install()

    def unload(self) -> None:
        self._withdraw_offer()
        if self._choices is not None:
            QgsGui.processingGuiRegistry().removeParameterWidgetFactory(self._choices)
        for action in self.actions.values():
            self.iface.removePluginMenu(MENU, action)
            self.iface.removeToolBarIcon(action)
            action.deleteLater()
        for window in filter(None, (self.panel, self.installer)):
            window.shutdown()
            window.deleteLater()
        if self.panel is not None:
            self.iface.removeDockWidget(self.panel)
        if self.provider is not None:
            for name in ("redstartworkflows", "redstart"):
                QgsApplication.processingRegistry().removeProvider(name)
        QCoreApplication.removeTranslator(self._translator)
        self.actions = {}
        self.provider = self.workflows = self.panel = self.installer = self._choices = None

    def show_panel(self) -> None:
        """Open the panel or, while libraries are missing or too old, the installer, which says so."""
        if libraries.missing() or libraries.too_old_message():
            self.show_installer()
            return
        if self.panel is None:
            from .ui.panel import Panel

            self.panel = Panel(self.iface)
            self.iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel, [], True)
        self.panel.setUserVisible(True)

    def show_installer(self) -> None:
        if self.installer is None:
            from .ui.install import InstallDialog

            self.installer = InstallDialog(self.iface.mainWindow())
            self.installer.ended.connect(self._after_install)
        self.installer.refresh()
        self.installer.show()
        self.installer.raise_()
        self.installer.activateWindow()

    def _dialog_defaults(self, algorithm: Any) -> dict[str, Any]:
        if self.panel is None or self.panel.results.run is None:
            return {}
        from .ui.dialog_defaults import dialog_defaults

        return dialog_defaults(self.panel.results.run, algorithm)

    def _add_action(self, name: str, icon: QIcon, text: str) -> QAction:
        action = self.actions[name] = QAction(icon, text, self.iface.mainWindow())
        action.setObjectName(f"redstart_{name}")
        # macOS would otherwise move an entry to the application's menu, going by its words.
        action.setMenuRole(QAction.MenuRole.NoRole)
        self.iface.addPluginToMenu(MENU, action)
        return action

    def _workflow_menu(self) -> QMenu:
        menu = QMenu(self.iface.mainWindow())
        self.actions["workflows"].destroyed.connect(menu.deleteLater)
        workflows: Any = self.workflows
        for name in (model.name() for model in workflows.algorithms()):
            menu.addAction(name, lambda name=name: workflows.open_in_modeller(name))
        return menu

    def _offer_to_install(self) -> None:
        bar = self.iface.messageBar()
        self._offer = bar.createMessage("Redstart", self.tr("A few Python libraries are needed before the first run."))
        button = QPushButton(self.tr("Install libraries"))
        button.clicked.connect(self.show_installer)
        self._offer.layout().addWidget(button)
        bar.pushWidget(self._offer, Qgis.MessageLevel.Info, 0)

    def _withdraw_offer(self) -> None:
        # The user may have closed it.
        if self._offer is not None and not sip.isdeleted(self._offer):
            self.iface.messageBar().popWidget(self._offer)
        self._offer = None

    def _after_install(self) -> None:
        """Open the panel after the first install."""
        if self._offer is not None and not libraries.missing():
            self._withdraw_offer()
            self.show_panel()
