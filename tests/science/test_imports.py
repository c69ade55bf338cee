"""Imports run one way, as docs/architecture.md draws them."""

import ast

import pytest
from support import ROOT

# A part may import those of its own level and of the levels before it.
LEVELS = [
    ["algorithms"],
    ["data", "digest"],
    ["learners", "predictors"],
    ["evaluation", "selection"],
    ["mapping", "recommendation"],
    ["downloads", "workflows"],
    ["reports"],
    ["api", "processing_provider"],
    ["ui"],
    ["plugin", "__init__"],
]
LEVEL = {part: level for level, parts in enumerate(LEVELS) for part in parts}
FILES = [path for name in ("algorithms", "processing_provider", "ui") for path in sorted((ROOT / name).rglob("*.py"))]
# The panel holds no science, so it takes from it only words, colours, errors and progress.
LIGHT = {"defaults", "errors", "monitor", "redaction", "text", "learners", "selection", "mapping.palette"}


def level(parts):
    return max((LEVEL[part] for part in parts[: 2 if parts[0] == "algorithms" else 1] if part in LEVEL), default=0)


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


@pytest.mark.parametrize("folder", ["algorithms", "processing_provider", "ui"])
def test_imports_run_one_way(folder):
    files = [path for path in FILES if path.relative_to(ROOT).parts[0] == folder]
    assert len(files) > 10
    for path in files:
        for parts, own in imports(path):
            if not own:
                assert not parts[0].startswith(("PyQt", "redstart")), (path, parts)
                assert folder != "algorithms" or parts[0] not in ("qgis", "processing"), (path, parts)
                continue
            assert level(parts) <= level(path.relative_to(ROOT).with_suffix("").parts), (path, parts)
            if folder == "ui" and parts[0] == "algorithms":
                assert {".".join(parts[1:]), ".".join(parts[1:-1])} & LIGHT, (path, parts)
