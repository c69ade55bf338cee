"""What every algorithm shares: its place in the toolbox, and how a run starts, fails and ends."""

from __future__ import annotations

import gc
import inspect
import os
import traceback
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingParameterDefinition,
    QgsProcessingProvider,
)
from qgis.PyQt.QtGui import QIcon

from .. import libraries
from ..algorithms import defaults
from ..algorithms.errors import Cancelled, InputError
from ..algorithms.redaction import without_credentials
from ..algorithms.runtime.monitor import Monitor, checkpoint, monitored
from . import search_words

if TYPE_CHECKING:
    from .job import Job

ICONS = Path(__file__).resolve().parent.parent / "icons"

# The toolbox sorts groups by name, so the numbers keep them in the order of the work.
GROUPS = {
    "start": "1. Start here",
    "prepare": "2. Prepare samples",
    "derive": "3. Derive predictors",
    "predictors": "4. Choose predictors",
    "models": "5. Train, score and predict",
    "maps": "6. Project and explain",
    "community": "7. Many species",
}
# Cancelling is among them, since a cancelled run must not pass as complete.
_USER_ERRORS = (InputError, Cancelled, ModuleNotFoundError, MemoryError, OSError, QgsProcessingException)


class Provider(QgsProcessingProvider):
    """What both of Redstart's providers share: the icon, and GeoTIFF as the only raster format."""

    # It gives the values with which an algorithm's dialog starts.
    dialog_defaults: Callable[[Any], dict[str, Any]] | None = None

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / "redstart.svg")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """Return the raster formats, as QGIS 4 asks for them."""
        return [("GTiff", extension) for extension in self.supportedOutputRasterLayerExtensions()]

    def load(self) -> bool:
        self.refreshAlgorithms()
        return True


class Algorithm(QgsProcessingAlgorithm):
    """The base of every algorithm. A subclass's name gives the algorithm's id, and its docstring the help."""

    title: ClassVar[str]
    section: ClassVar[str]
    keywords: ClassVar[str] = ""

    def declare(self) -> list[Any]:
        """Return the parameters and outputs."""
        raise NotImplementedError

    def execute(self, job: Job) -> dict[str, Any]:
        """Do the work, and return the results other than files and layers."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.title

    def groupId(self) -> str:
        return self.section

    def group(self) -> str:
        return GROUPS[self.section]

    def tags(self) -> list[str]:
        more = (search_words.BY_PARAMETER.get(parameter.name(), "") for parameter in self.parameterDefinitions())
        return list(dict.fromkeys(" ".join(["sdm enm species niche", self.keywords, *more]).split()))

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / ("redstart.svg" if self.section == "start" else f"{self.section}.svg"))

    def shortHelpString(self) -> str:
        paragraphs = inspect.cleandoc(type(self).__doc__ or "").split("\n\n")
        return "".join(f"<p>{escape(' '.join(text.split()), quote=False)}</p>" for text in paragraphs)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for entry in self.declare():
            if isinstance(entry, QgsProcessingParameterDefinition):
                self.addParameter(entry)
            else:
                self.addOutput(entry)

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        """Set the values with which the dialog starts, and leave the dialog itself to Processing.

        Only the copy of an algorithm that a dialog is about to show gets this call. Scripts and models never do.
        """
        provider = self.provider()
        if isinstance(provider, Provider) and provider.dialog_defaults:
            for name, value in provider.dialog_defaults(self).items():
                self.parameterDefinition(name).setGuiDefaultValueOverride(value)

    def checkParameterValues(self, parameters: dict[str, Any], context: Any) -> tuple[bool, str]:
        """Check the parameters, except rasters.

        Rasters wait for the run: QGIS would load each to check it, which is slow and writes sidecars.
        """
        for definition in self.parameterDefinitions():
            value = parameters.get(definition.name())
            if definition.type() in ("multilayer", "raster", "matrix") and value:
                continue
            # Redstart reads files of records that QGIS cannot open.
            if definition.type() == "source" and isinstance(value, str) and os.path.isfile(value):
                continue
            if value is None and definition.defaultValue() is not None:
                continue
            if definition.type() == "enum" and definition.allowMultiple() and isinstance(value, str):
                value = [word.strip() for word in value.replace(";", ",").split(",")]
            if not definition.checkValueIsAcceptable(value, context):
                return False, without_credentials(_rejection_message(definition, value))
        return True, ""

    def prepareAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> bool:
        """Make the job. This runs on the main thread, where layers may be asked for their paths and sources."""
        self._failure = ""
        try:
            if too_old := libraries.too_old_message():
                raise InputError(too_old)
            from .job import Job

            self._job = Job(self, parameters, context)
        except _USER_ERRORS as error:
            # Raised from here, it would reach scripts as "There were errors executing the algorithm".
            self._failure = _error_message(error)
        return True

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        """Run the algorithm, and raise its failure as a plain message.

        Processing shows its own exceptions as a plain message, but never frees their tracebacks.

        The one raised here therefore carries no cause, whose frames would hold the run's rasters open until after GDAL
        has shut down.
        """
        if not self._failure:
            try:
                return self._run(context, feedback)
            except _USER_ERRORS as error:
                self._failure = _error_message(error)
            except Exception:
                # QGIS would log the traceback of an unforeseen error as it is.
                if without_credentials(report := traceback.format_exc()) == report:
                    raise
                self._failure = report
            del self._job
            gc.collect()
        raise QgsProcessingException(without_credentials(self._failure))

    def _run(self, context: Any, feedback: Any) -> dict[str, Any]:
        monitor = Monitor()
        if feedback is not None:
            monitor = Monitor(
                info=feedback.pushInfo,
                warning=feedback.pushWarning,
                status=feedback.setProgressText,
                progress=lambda fraction: feedback.setProgress(100 * fraction),
                cancelled=feedback.isCanceled,
                trace=getattr(feedback, "trace", monitor.trace),
            )
        with monitored(monitor), self._job.running(context) as destinations:
            results = self.execute(self._job)
            checkpoint()
        monitor.progress(1)
        return {**destinations.results, **results}

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, Any]:
        self._job.out.finish(context)
        del self._job
        return {}


def _rejection_message(definition: Any, value: Any) -> str:
    """Return the message for a value that a parameter does not accept."""
    label = f"“{definition.description()}” ({definition.name()})"
    if value is None or (isinstance(value, (str, list)) and not value):
        return f"{label} is required."
    remedy = "Check the name or path."
    if definition.type() == "enum":
        remedy = f"Choose from {', '.join(definition.options())}."
    elif definition.type() == "number":
        remedy = f"Give a number from {definition.minimum():,.10g} to {definition.maximum():,.10g}."
    return f"{label} cannot be {value}. {remedy}"


def _error_message(error: Exception) -> str:
    """Return an error as a message for the user, with its remedy."""
    if isinstance(error, Cancelled):
        return f"Cancelled. {error}" if str(error) else "Cancelled. Nothing was written."
    if isinstance(error, ModuleNotFoundError):
        module = (error.name or "").split(".")[0]
        package = {"sklearn": "scikit-learn"}.get(module, module.replace("_", "-"))
        return f"Redstart needs the Python package “{package}”. {defaults.HOW_TO_INSTALL}"
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer points or predictors, or a smaller area."
    if isinstance(error, OSError):
        file = Path(error.filename).name if isinstance(error.filename, (str, Path)) else "A file"
        return f"{file} cannot be used ({error.strerror or error}). Check the path and the free disk space."
    return str(error) or type(error).__name__
