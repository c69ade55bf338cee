"""Writes docs/python-reference.md from the docstrings: python3 dev.py run devtools/python_reference.py."""

from __future__ import annotations

import inspect
import re
import textwrap
from typing import Any

from redstart import api
from redstart.devtools.environment import ROOT

PAGE = ROOT / "docs" / "python-reference.md"


def reference() -> str:
    """Return the page, with a section for each group of the API's names."""
    lines = ["# Python reference", "", "<!-- Written by devtools/python_reference.py from the docstrings. -->", ""]
    lines += [
        "[Python](python.md) is a tutorial for these names.",
        "",
        *_docstring(api),
        "| Group | Names |",
        "|---|---|",
    ]
    sections: dict[str, Any] = api.SECTIONS
    for title, members in sections.items():
        lines.append(f"| {title} | {', '.join(f'[{m.__name__}](#{m.__name__.lower()})' for m in members)} |")
    for title, members in sections.items():
        lines += ["", f"## {title}", ""]
        for member in members:
            lines += [f"### {member.__name__}", "", *_signature(member), *_docstring(member), *_members(member)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip() + "\n"


def _arguments(function: Any) -> str:
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in given]))


def _signature(member: Any) -> list[str]:
    """Return how to call a function, an estimator or a class of settings. Results are not made by hand."""
    if inspect.isclass(member) and not hasattr(member, "get_params") and "\nParameters\n" not in _text(member):
        return []
    return ["```", textwrap.fill(member.__name__ + _arguments(member), 110, subsequent_indent="    "), "```", ""]


def _text(member: Any) -> str:
    return inspect.cleandoc(member.__doc__ or "")


def _docstring(member: Any) -> list[str]:
    """Return a numpydoc docstring as Markdown."""
    summary, *sections = re.split(r"(?m)^(\w[\w ]*)\n-{3,}\n", _text(member))
    lines = [summary, ""]
    for title, body in zip(sections[::2], sections[1::2]):
        if title == "Examples":
            prose, prompt, code = body.partition(">>>")
            lines += [prose, "```pycon", prompt + code.rstrip(), "```", ""]
        elif title == "Returns" and " : " not in body:
            kind, _, meaning = body.partition("\n")
            lines += [" ".join([f"Returns a `{kind}`.", *meaning.split()]).replace("a `E", "an `E"), ""]
        elif title in ("Parameters", "Attributes", "Returns"):
            lines += [
                f"| {title} | Type | Meaning |",
                "|---|---|---|",
                *map(_row, re.split(r"\n(?=\S)", body.strip())),
                "",
            ]
        else:
            lines += [f"**{title}**", "", body, ""]
    return lines


def _row(entry: str) -> str:
    head, _, meaning = entry.partition("\n")
    names, _, kind = head.rpartition(" : ")
    cells = ", ".join(f"`{name}`" for name in names.split(", ") if name), kind, " ".join(meaning.split())
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _members(member: Any) -> list[str]:
    """Return a table of the properties and methods of one of the API's own classes."""
    rows = [
        f"| `{name}{_arguments(part) if inspect.isfunction(part) else ''}` | {' '.join(_text(part).split())} |"
        for name, part in vars(member).items()
        if name[0] != "_" and (inspect.isfunction(part) or isinstance(part, property)) and part.__doc__
    ]
    is_listed = member.__module__.startswith("redstart.api") or member is api.Verdict
    return ["| Member | Meaning |", "|---|---|", *rows, ""] if rows and is_listed else []


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
