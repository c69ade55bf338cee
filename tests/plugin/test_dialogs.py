"""Processing's own windows: labels of choices, the species field, and the toolbox's search."""

import re

import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsProcessingToolboxProxyModel
from qgis.PyQt.QtCore import QEvent
from qgis.PyQt.QtWidgets import QComboBox

from redstart.processing_provider.choice_labels import choice_labels


@pytest.fixture
def dialog(plugin, qgis_iface, monkeypatch):
    """Opens an algorithm's dialog, or its batch table, and gives that with its widgets' wrappers by name."""
    from processing.gui import BatchPanel, ParametersPanel
    from processing.gui.AlgorithmDialog import AlgorithmDialog
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    for module in (BatchPanel, ParametersPanel):
        monkeypatch.setattr(module, "iface", None)
    opened = []

    def dialog(name, batch=False):
        made = QgsApplication.processingRegistry().createAlgorithmById(name if ":" in name else f"redstart:{name}")
        opened.append(BatchAlgorithmDialog(made) if batch else AlgorithmDialog(made))
        wrappers = opened[-1].mainWidget().wrappers
        return (
            {wrapper.parameterDefinition().name(): wrapper for wrapper in filter(None, wrappers[0])}
            if batch
            else wrappers
        )

    yield dialog
    for window in opened:
        window.deleteLater()
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def test_every_choice_has_distinct_labels_that_are_not_its_words(plugin):
    algorithms = [*plugin.provider.algorithms(), *plugin.workflows.algorithms()]
    parameters = [p for each in algorithms for p in each.parameterDefinitions() if p.type() == "enum"]
    assert len(parameters) > 50
    for parameter in parameters:
        labels = set(choice_labels(parameter.name(), parameter.options()).values())
        assert len(labels) == len(parameter.options()) and not any(re.fullmatch("[a-z]+|.*_.*", s) for s in labels)
        assert parameter.metadata()["widget_wrapper"]["class"].startswith("redstart.")


@pytest.mark.parametrize("batch", [False, True])
def test_a_dialog_shows_labels_and_gives_words(dialog, batch):
    wrappers, context = dialog("projectmodel", batch), QgsProcessingContext()
    rule, maps = wrappers["RULE"], wrappers["MAPS"]
    assert rule.parameterValue() == "auto"
    assert maps.parameterValue() == (maps.parameterDefinition().defaultValue() or [])
    rule.setParameterValue("max_sensitivity_specificity", context)
    assert rule.wrappedWidget().currentText() == "Highest held-out TSS"
    rule.wrappedWidget().setCurrentText("Keep every record")
    assert rule.parameterValue() == "minimum_presence"
    maps.setParameterValue(["mess", "limiting"], context)
    assert maps.wrappedWidget().currentText().startswith("Similarity to") and maps.parameterValue() == [
        "mess",
        "limiting",
    ]
    maps.setParameterValue("spread;clamping", context)
    assert maps.parameterValue() == ["clamping", "spread"]


def test_the_modeller_shows_a_saved_word_as_its_label_and_saves_the_word(plugin, monkeypatch):
    from processing.modeler import ModelerParametersDialog as module

    monkeypatch.setattr(module, "iface", None)
    model, step = QgsProcessingModelAlgorithm(), QgsProcessingModelChildAlgorithm("redstart:binarymap")
    saved = QgsProcessingModelChildParameterSource.fromStaticValue("max_sensitivity_specificity")
    step.addParameterSources("RULE", [saved])
    window = module.ModelerParametersDialog(step.algorithm().create(), model, model.addChildAlgorithm(step))
    (box,) = (box for box in window.findChildren(QComboBox) if box.currentText() == "Highest held-out TSS")
    box.setCurrentText("Keep every record")
    assert window.createAlgorithm().parameterSources()["RULE"][0].staticValue() == "minimum_presence"


@pytest.mark.parametrize("batch", [False, True])
def test_the_species_field_follows_the_layer_and_is_never_the_fid(dialog, batch):
    expected = {
        "field=common_name:string&field=scientific_name:string": "scientific_name",
        "field=Species:string": "Species",
        "field=sp:integer&field=notes:string": None,
    }
    layers = [QgsVectorLayer(f"Point?field=fid:integer&{fields}", "records", "memory") for fields in expected]
    QgsProject.instance().addMapLayers(layers)
    wrappers, context = dialog("modelmanyspecies", batch), QgsProcessingContext()
    context.setProject(QgsProject.instance())
    field = wrappers["SPECIES_FIELD"]
    for layer, name in zip(layers, expected.values()):
        wrappers["OCCURRENCES"].setParameterValue(layer.id(), context)
        assert field.parameterValue() == name and field.wrappedWidget().findText("fid") > 0
    QgsProject.instance().removeMapLayers([layer.id() for layer in layers])


@pytest.mark.parametrize(
    ("words", "title"),
    [
        ("thinning", "Model a species"),
        ("thin", "Draw pseudo-absences"),
        ("sampling bias", "Model a species"),
        ("invasive species", "Project to other climates or places"),
        ("range polygon", "Make a binary map"),
        ("odmap", "Model a species"),
    ],
)
def test_the_toolbox_finds_an_algorithm_by_the_words_of_the_field(plugin, words, title):
    tree = QgsProcessingToolboxProxyModel()
    tree.setFilterString(words)

    def titles(parent):
        rows = [tree.index(row, 0, parent) for row in range(tree.rowCount(parent))]
        return [text for row in rows for text in (row.data(), *titles(row))]

    found = titles(tree.index(-1, -1))
    assert title in found and "Terrain predictors" not in found
