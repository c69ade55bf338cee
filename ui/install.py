"""The dialog that asks before it installs libraries."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from qgis.core import QgsApplication, QgsNetworkAccessManager
from qgis.PyQt.QtCore import QDir, Qt, pyqtSignal
from qgis.PyQt.QtGui import QFontDatabase
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QGroupBox,
    QPlainTextEdit,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from .. import libraries
from ..libraries import Library
from .install_advice import Advice
from .install_pip import InstallError
from .install_task import InstallTask, proxy_address
from .widgets import label


class InstallDialog(QDialog):
    """A dialog that lists the missing libraries and installs them.

    Nothing is downloaded until Install is pressed. `ended` is emitted after each attempt.
    """

    ended = pyqtSignal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.task: InstallTask | None = None
        self.setWindowTitle(self.tr("Install libraries for Redstart"))
        self.heading, self.needed, self.terms, self.status = label(role="heading"), label(), label(), label()
        for text in (self.heading, self.needed, self.terms, self.status):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.choices = {library: QCheckBox() for library in libraries.OPTIONAL}
        self.progress = QProgressBar(textVisible=False, visible=False)
        self.log = QPlainTextEdit(readOnly=True, visible=False, accessibleName=self.tr("Details"))
        self.log.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        buttons, roles = QDialogButtonBox(), QDialogButtonBox.ButtonRole
        self.details = buttons.addButton(self.tr("&Details"), roles.HelpRole)
        self.install_button = buttons.addButton(self.tr("&Install"), roles.AcceptRole)
        self.close_button = buttons.addButton(self.tr("Close"), roles.RejectRole)
        self.details.setCheckable(True)
        self.details.setEnabled(False)
        self.details.toggled.connect(self._show_details)
        buttons.accepted.connect(self._start)
        buttons.rejected.connect(self.reject)
        self.optional = QGroupBox(self.tr("Optional: everything else works without these"))
        boxes = QVBoxLayout(self.optional)
        for box in self.choices.values():
            boxes.addWidget(box)
            box.toggled.connect(self._enable)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        for widget in (self.heading, self.needed, self.optional, self.terms, self.status, self.progress):
            layout.addWidget(widget)
        layout.addWidget(self.log, 100)
        layout.addStretch(1)
        layout.addWidget(buttons)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 80)
        self.refresh()

    def refresh(self) -> None:
        """Show what is there now."""
        missing, too_old = libraries.missing(), libraries.too_old_message()
        if too_old:
            heading, needed = self.tr("Redstart needs newer libraries than this QGIS has."), too_old
        elif missing:
            heading = self.tr("Redstart needs a few Python libraries before it can run.")
            needed = self.tr("To install: {}.").format(_names(missing))
        else:
            heading, needed = self.tr("Redstart has all the libraries that it needs."), ""
        self.heading.setText(heading)
        self.needed.setText(needed)
        self.needed.setVisible(bool(needed))
        self.optional.setVisible(not too_old)
        labels = {
            "lightgbm": self.tr("LightGBM, a learner that the filter study uses"),
            "skrebate": self.tr("skrebate, for ranking predictors with MultiSURF"),
            "distributed": self.tr("Dask distributed, for running on a cluster"),
        }
        for library, box in self.choices.items():
            text = labels.get(library.name, library.name)
            box.setText(self.tr("{} (installed)").format(text) if library.is_present() else text)
            box.setChecked(box.isChecked() or library.is_present())
        self.terms.setText(
            self.tr(
                "Install downloads these, and what they need, from the Python Package Index with pip. It takes about "
                "a minute and leaves QGIS's own libraries as they are. They go in your QGIS profile:\n{}"
            ).format(QDir.toNativeSeparators(str(libraries.folder())))
        )
        self._enable()

    def wanted(self) -> list[Library]:
        """Return what Install would fetch. That is nothing where Redstart could not run even then."""
        if libraries.too_old_message():
            return []
        ticked = [library for library, box in self.choices.items() if box.isChecked() and not library.is_present()]
        return [*libraries.missing(), *ticked]

    def reject(self) -> None:
        """Close the dialog or, during an install, cancel that."""
        if self.task is None:
            super().reject()
        else:
            self.task.cancel()

    def shutdown(self) -> None:
        if (task := self.task) is not None:
            self.task = None
            task.cancel()
            task.waitForFinished(5000)
        self.close()

    def _enable(self) -> None:
        idle = self.task is None
        for library, box in self.choices.items():
            box.setEnabled(idle and not library.is_present())
        self.install_button.setEnabled(idle and bool(self.wanted()))
        self.close_button.setText(self.tr("Close") if idle else self.tr("Cancel"))
        (self.install_button if self.install_button.isEnabled() else self.close_button).setDefault(True)
        self.terms.setVisible(bool(self.wanted()))
        self.progress.setVisible(not idle)
        self.status.setVisible(bool(self.status.text()))
        self._fit()

    def _show_details(self, shown: bool) -> None:
        self.log.setVisible(shown)
        self._fit()

    def _fit(self) -> None:
        """Resize the dialog for its wrapped text, which Qt does not do by itself."""
        self.layout().activate()
        width = max(self.width() if self.isVisible() else 0, self.minimumWidth())
        self.resize(width, self.layout().totalHeightForWidth(width))

    def _start(self) -> None:
        proxy = proxy_address(QgsNetworkAccessManager.instance().fallbackProxy())
        self.task = InstallTask(self.tr("Installing libraries for Redstart"), self.wanted(), proxy)
        self.task.printed.connect(self.log.appendPlainText)
        self.task.reached.connect(self._show_step)
        self.task.progressChanged.connect(self._show_progress)
        self.task.taskCompleted.connect(self._end)
        self.task.taskTerminated.connect(self._end)
        self.log.clear()
        self.progress.setValue(0)
        self.details.setEnabled(True)
        self._show_step(_names(self.wanted()))
        self._enable()
        QgsApplication.taskManager().addTask(self.task)

    def _show_step(self, names: str) -> None:
        self.status.setText(self.tr("Installing {}… You can go on working in QGIS.").format(names))

    def _show_progress(self, percent: float) -> None:
        self.progress.setValue(round(percent))

    def _end(self) -> None:
        task, self.task = self.task, None
        if task is None:
            return
        libraries.activate()
        if task.failures:
            self._explain(task.failures)
        elif task.isCanceled():
            self.status.setText(self.tr("Cancelled. Nothing is left half installed."))
        else:
            self.status.setText(self.tr("Installed and ready to use. There is no need to restart QGIS."))
        self.install_button.setText(self.tr("&Try again") if task.failures else self.tr("&Install"))
        self.refresh()
        self.ended.emit()

    def _explain(self, failures: list[tuple[str, Exception]]) -> None:
        lines = [self.tr("Not installed: {}. {}").format(names, Advice().on(error)) for names, error in failures]
        self.status.setText("\n\n".join([*lines, self._by_hand()]))
        for _, error in failures:
            if not isinstance(error, InstallError):
                self.log.appendPlainText(f"{type(error).__name__}: {error}")
            elif error.step == "pip":
                self.log.appendPlainText(error.output)
        self.details.setChecked(bool(self.log.toPlainText()))

    def _by_hand(self) -> str:
        wanted = [library.name for library in self.wanted()]
        if sys.platform == "linux" and sys.prefix == "/usr" and libraries.missing():
            packages = " ".join(f"python3-{one.module.replace('_', '-')}" for one in libraries.missing())
            way = self.tr("Or use your system's packages, then restart QGIS. On Debian and Ubuntu:\n{}")
            return way.format(f"sudo apt install {packages}")
        numpy = libraries.REQUIRED[0].version()
        command = " ".join(["python -m pip install --user", *wanted, *[f"numpy=={numpy}"] * bool(numpy)])
        way = self.tr("Or run this with QGIS's Python (on Windows, in the OSGeo4W Shell), then restart QGIS:\n{}")
        return way.format(command)


def _names(chosen: Sequence[Library]) -> str:
    return ", ".join(library.name for library in chosen)
