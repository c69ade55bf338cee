import re

import processing
import pytest
from support import ROOT

from redstart.devtools.reference import PAGE, reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_algorithm_reference_is_current(plugin):
    assert PAGE.read_text(encoding="utf-8") == reference(), "run: python3 dev.py run devtools/reference.py"


# The Python tutorial needs no QGIS, and is run with the science's tests.
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if "```python" in p.read_text(encoding="utf-8") and p.name != "python.md"],
    ids=lambda p: p.name,
)
def test_the_examples_run(plugin, page, capsys):
    names = {"processing": processing}
    for example in re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8")):
        exec(example, names)
    assert capsys.readouterr().out.strip()


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^#):]+)[#)]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
