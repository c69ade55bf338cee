"""Imports run one way, as docs/architecture.md draws them."""

import ast

import pytest
from support import ROOT

# A part may import only those before it, so there is no cycle between packages.
PARTS = [
    *["defaults", "redaction", "formulas", "errors", "text", "runtime", "verdict", "geodesy", "tables", "rasters"],
    *["records", "background", "samples", "derived", "learners", "measures", "selection", "evaluation", "mapping"],
    *[
        "conservation",
        "recommendation",
        "downloads",
        "workflows",
        "reports",
        "api",
        "processing_provider",
        "ui",
        "plugin",
    ],
]
FOLDERS = ["algorithms", "api", "processing_provider", "ui"]
FILES = [path for name in FOLDERS for path in sorted((ROOT / name).rglob("*.py"))]
# The panel holds no science, so it takes from it only words, colours, errors and progress.
LIGHT = {
    "defaults",
    "errors",
    "formulas",
    "runtime.monitor",
    "redaction",
    "text",
    "learners",
    "selection",
    "mapping.palette",
}

# The provider and the API compose no job themselves. Beside workflows and reports, they may import only these.
FRONT_END = {
    # Words, errors, progress and files.
    *["defaults", "errors", "formulas", "geodesy", "redaction", "text", "verdict", "runtime", "tables"],
    *["learners.modelfile", "rasters.geotiff", "rasters.missing_crs", "rasters.source_files"],
    # Settings and values.
    *["background.areas", "background.points", "evaluation.crossvalidation", "evaluation.uncertainty"],
    *["evaluation.variants", "learners.base", "learners.model", "mapping.legends", "mapping.mapset", "mapping.palette"],
    *["measures.subsets", "rasters.sources", "rasters.stack", "records.cleaning", "records.roles", "samples.folds"],
    *["mapping.dispersal", "rasters.labels", "samples.samples"],
    # Jobs that lie whole in one package.
    *["background.range_points", "derived", "downloads", "mapping.comparing", "records.example", "records.importing"],
}
# The lists of methods to choose from, which these packages hold in their `__init__`.
REGISTRIES = {"learners", "selection", "recommendation"}
# The API also offers the estimators themselves, and turns frames and arrays into tables and rasters.
API = {
    *["learners", "selection", "evaluation.splitter", "evaluation.responses", "measures", "mapping.prediction"],
    *["mapping.tiles", "rasters", "records.fields", "records.species"],
}


def level(parts):
    """Return the place of a module's part. Only the packages' own `__init__` and `libraries` come before all."""
    part = parts[1] if parts[0] == "algorithms" and len(parts) > 1 else parts[0]
    return -1 if part in ("__init__", "__version__", "libraries") else PARTS.index(part)


def imports(path):
    """Each imported name in full, and whether it is the project's own."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name.split("."), False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [
                *(package[: len(package) - node.level + 1] if node.level else ()),
                *filter(None, (node.module or "").split(".")),
            ]
            yield from (([*base, alias.name], node.level > 0) for alias in node.names)


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_run_one_way(folder):
    files = [path for path in FILES if path.relative_to(ROOT).parts[0] == folder]
    assert len(files) > 10
    for path in files:
        for parts, own in imports(path):
            if not own:
                assert not parts[0].startswith(("PyQt", "redstart")), (path, parts)
                assert folder not in ("algorithms", "api") or parts[0] not in ("qgis", "processing"), (path, parts)
                continue
            assert level(parts) <= level(path.relative_to(ROOT).with_suffix("").parts), (path, parts)
            if folder == "ui" and parts[0] == "algorithms":
                assert {".".join(parts[1:]), ".".join(parts[1:-1])} & LIGHT, (path, parts)


@pytest.mark.parametrize(("pattern", "more"), [("processing_provider/**/*.py", set()), ("api/**/*.py", API)])
def test_front_ends_call_workflows(pattern, more):
    allowed = {"workflows", "reports", *FRONT_END, *more}
    files = sorted(ROOT.glob(pattern))
    science = [(path, parts[1:]) for path in files for parts, own in imports(path) if own and parts[0] == "algorithms"]
    assert any(parts[0] == "workflows" for _, parts in science)
    for path, parts in science:
        registry = parts[0] in REGISTRIES and (len(parts) == 1 or parts[1].isupper())
        assert registry or {parts[0], ".".join(parts[:2])} & allowed, (path, parts)
