"""The shipped modeller models, and the guides to choosing a method and switching tools."""

import re

import pytest
from support import ROOT
from trial.workflows import CHECKS


@pytest.mark.parametrize("check", CHECKS)
def test_it_runs(check, plugin, small, tmp_path):
    check(small["OCCURRENCES"], small["PREDICTORS"], tmp_path)


def test_each_is_in_the_toolbox_valid_and_explained(plugin):
    models = plugin.workflows.algorithms()
    assert len(models) == len(list((ROOT / "models").glob("*.model3"))) > 0
    for model in models:
        assert model.validate() == (True, []) and model.canExecute()[0]
        assert all(model.helpContent()[parameter.name()] for parameter in model.parameterDefinitions())


def test_a_selection_feeds_nothing_but_training(plugin):
    fed = [
        child.algorithmId()
        for model in plugin.workflows.algorithms()
        for child in model.childAlgorithms().values()
        for sources in child.parameterSources().values()
        if any(source.outputName() in ("SELECTED", "SMALLEST") for source in sources)
    ]
    assert set(fed) == {"redstart:trainmodel"}


@pytest.mark.parametrize("page", ["switching.md", "choosing-a-method.md"])
def test_the_guides_name_parameters_that_exist(plugin, page):
    listed = ([*one.parameterDefinitions(), *one.outputDefinitions()] for one in plugin.provider.algorithms())
    known = {definition.name() for definitions in listed for definition in definitions}
    named = set(re.findall(r"`([A-Z_]{4,})[`=]", (ROOT / "docs" / page).read_text(encoding="utf-8")))
    assert named and named <= known
