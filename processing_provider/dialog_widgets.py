"""Redstart's own widgets in Processing's dialogs: the usual one, the batch table and the modeller."""

from __future__ import annotations

import re
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingParameterEnum, QgsProcessingParameters, QgsProject
from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsCheckableComboBox,
    QgsGui,
    QgsProcessingGui,
    QgsProcessingModelerParameterWidget,
    QgsProcessingParameterWidgetFactoryInterface,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox

from ..algorithms.defaults import SPECIES_HEADERS
from .choice_labels import choice_labels

_CHOICE_TYPE = "redstart_choice"


class _List(QgsAbstractProcessingParameterWidgetWrapper):
    """The base of the widgets that are a drop-down list."""

    @property
    def _box(self) -> Any:
        # The Python object that `createWidget` made does not outlive its return to Processing.
        widget = self.wrappedWidget()
        return sip.cast(widget, QgsCheckableComboBox if widget.inherits("QgsCheckableComboBox") else QComboBox)

    def _announce(self, *_: object) -> None:
        self.widgetValueHasChanged.emit(self)


class _Choice(_List):
    """A list that shows labels and gives words."""

    def createWidget(self) -> QComboBox:
        parameter = self.parameterDefinition()
        self._several = parameter.allowMultiple()
        box = QgsCheckableComboBox() if self._several else QComboBox()
        for at, (word, text) in enumerate(choice_labels(parameter.name(), parameter.options()).items()):
            box.addItem(text, word)
            box.setItemData(at, self.tr("In scripts: {}").format(word), Qt.ItemDataRole.ToolTipRole)
        box.setToolTip(parameter.toolTip())
        if self._several:
            box.setDefaultText(self.tr("None"))
        (box.checkedItemsChanged if self._several else box.currentIndexChanged).connect(self._announce)
        return box

    def setWidgetValue(self, value: Any, context: Any) -> None:
        parameter, box = self.parameterDefinition(), self._box
        if not self._several:
            box.setCurrentIndex(box.findData(QgsProcessingParameters.parameterAsEnumString(parameter, value, context)))
            return
        entries = value if isinstance(value, list) else re.split("[,;]", str(value))
        words = {str(entry).strip() for entry in entries}
        box.deselectAllOptions()
        box.setCheckedItems([box.itemText(at) for at in range(box.count()) if box.itemData(at) in words])

    def widgetValue(self) -> Any:
        return self._box.checkedItemsData() if self._several else self._box.currentData()


class _SpeciesField(_List):
    """A list of the records' fields, which starts on the one whose header names the species.

    A name can be typed too, since QGIS cannot list the fields of every file that Redstart reads.
    """

    def createWidget(self) -> QComboBox:
        box = QComboBox(editable=True, toolTip=self.parameterDefinition().toolTip())
        box.lineEdit().setPlaceholderText(self.tr("Found automatically"))
        box.currentTextChanged.connect(self._announce)
        return box

    def postInitialize(self, wrappers: list[Any]) -> None:
        for wrapper in wrappers:
            if wrapper.parameterDefinition().name() == self.parameterDefinition().parentLayerParameterName():
                wrapper.widgetValueHasChanged.connect(self._list_fields)
                self._list_fields(wrapper)

    def setWidgetValue(self, value: Any, context: Any) -> None:
        self._box.setCurrentText(value if isinstance(value, str) else "")

    def widgetValue(self) -> Any:
        return self._box.currentText() or None

    def _list_fields(self, records: Any) -> None:
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        source = QgsProcessingParameters.parameterAsSource(
            records.parameterDefinition(), records.parameterValue(), context
        )
        fields = [] if source is None else source.fields().toList()
        names, chosen = [field.name() for field in fields], self._box.currentText()
        # A field of numbers headed “sp” may be a survey's result, which only the run can tell.
        texts = {
            field.name(): re.sub(r"[\W_]", "", field.name().casefold()) for field in fields if not field.isNumeric()
        }
        likely = (name for header in SPECIES_HEADERS for name, text in texts.items() if re.fullmatch(header, text))
        self._box.clear()
        self._box.addItems(["", *names])
        self._box.setCurrentText(chosen if chosen in names else next(likely, ""))


class Wrapper:
    """The class that a parameter's metadata names, which gives the widget that suits the dialog.

    A factory in QGIS's registry would not do for the usual dialog: a Python object that passes through the registry
    and back to Python loses its methods.
    """

    def __new__(cls, parameter: Any, dialog: Any, row: int = 0, column: int = 0) -> Any:
        from processing.gui.wrappers import dialogTypes

        kinds, is_choice = QgsProcessingGui.WidgetType, parameter.type() == "enum"
        kind = dialogTypes.get(type(dialog).__name__, kinds.Standard)
        if kind != kinds.Modeler:
            wrapper = (_Choice if is_choice else _SpeciesField)(parameter, kind)
        elif is_choice:
            wrapper = _ModellerChoice(parameter, dialog)
        else:
            registry = QgsGui.processingGuiRegistry()
            wrapper = registry.createModelerParameterWidget(dialog.model, dialog.childId, parameter, dialog.context)
        wrapper.setDialog(dialog)
        return wrapper


class _ModellerChoice(QgsProcessingModelerParameterWidget):
    """The modeller's widget, which offers a model's inputs too. It finds its list by the parameter's type."""

    def __init__(self, parameter: Any, dialog: Any) -> None:
        labelled = _LabelledEnum(parameter)
        super().__init__(dialog.model, dialog.childId, labelled, dialog.context)
        self._parameter = labelled
        self.populateSources(["enum", "string", "number"], ["outputString", "outputNumber", "outputVariant"], [])


class _LabelledEnum(QgsProcessingParameterEnum):
    def type(self) -> str:
        return _CHOICE_TYPE


class ChoiceFactory(QgsProcessingParameterWidgetFactoryInterface):
    """The maker of the modeller's lists of choices, for QGIS's registry."""

    def parameterType(self) -> str:
        return _CHOICE_TYPE

    def createWidgetWrapper(self, parameter: Any, dialog_type: Any) -> Any:
        return _Choice(parameter, dialog_type)
