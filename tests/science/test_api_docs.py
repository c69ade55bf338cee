"""The examples of the Python API run, and its reference is current."""

import doctest
import inspect
import re
import tempfile

import pytest
from support import ROOT

from redstart import api
from redstart.devtools.python_reference import PAGE, reference

OWN = [name for name in api.__all__ if getattr(api, name).__module__.startswith("redstart.api")]


def run_examples(owner, names):
    test = doctest.DocTestParser().get_doctest(owner.__doc__, names, owner.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test, clear_globs=False)
    assert not failed and (attempted or inspect.isclass(owner))
    return test.globs


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("examples")))
        return run_examples(api, {})


@pytest.mark.parametrize("name", OWN)
def test_the_docstring_examples_run(names, name):
    run_examples(getattr(api, name), names)


@pytest.mark.parametrize("name", [name for name in OWN if inspect.isfunction(getattr(api, name))])
def test_every_parameter_is_described(name):
    function = getattr(api, name)
    section = inspect.getdoc(function).split("Parameters\n---")[1].split("Returns\n---")[0]
    described = [name for line in re.findall(r"(?m)^(\w.*) : ", section) for name in line.split(", ")]
    assert sorted(described) == sorted(inspect.signature(function).parameters)


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python3 dev.py run devtools/python_reference.py"


def test_the_tutorial_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names = {}
    for example in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8")):
        exec(example, names)
    assert names["result"].skill == "useful" and "soil_ph" not in names["selection"].selected
    assert (names["folder"] / "change.png").read_bytes().startswith(b"\x89PNG")
