"""How results show themselves: as text at a prompt, and as HTML in a notebook. All text is escaped here."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

import pandas as pd

from ..algorithms.verdict import VERDICT_LABEL, Verdict
from .plots import Plot

_MOST_ROWS, _WIDTH = 30, 100
_CELL_STYLE = "text-align:left;vertical-align:top;padding:.2em .6em"


@dataclass(frozen=True)
class Summary:
    """The parts of a result that are worth a first look. The verdict is not repeated among the warnings."""

    title: str
    verdict: Verdict | None = None
    facts: Mapping[str, object] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    warnings: Sequence[str] = ()

    def text(self) -> str:
        lines = [self.title, *([str(self.verdict)] if self.verdict else [])]
        lines += [f"{label}: {value}" for label, value in self.facts.items()]
        lines += [f"Warning: {warning}" for warning in self._warnings()]
        wrapped = [textwrap.fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False) for line in lines]
        return "\n".join(wrapped if self.table is None else [*wrapped, self._cells().to_string(index=False)])

    def html(self, plot: Plot | None = None) -> str:
        parts = [f"<p><b>{escape(self.title)}</b></p>"]
        if verdict := self.verdict:
            style = f"border-left:4px solid {'#c8501e' if verdict.in_doubt else '#2a6f97'};padding-left:.8em"
            details = escape(f"{verdict.skill_sentence} {verdict.evidence_sentence}")
            parts.append(f'<p style="{style}"><b>{escape(verdict.headline)}</b><br>{details}</p>')
        parts.append(_table(_row([label], "th") + _row([value]) for label, value in self.facts.items()))
        if self.table is not None:
            cells = self._cells()
            parts.append(_table([_row(cells.columns, "th"), *map(_row, cells.to_numpy())]))
        parts += [f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in self._warnings()]
        if plot is not None:
            parts.append(plot._repr_html_())
        # Without these classes, a notebook reads text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em">{"".join(parts)}</div>'

    def _warnings(self) -> list[str]:
        return [warning for warning in self.warnings if not warning.startswith(VERDICT_LABEL)]

    def _cells(self) -> pd.DataFrame:
        """Return the table's first rows as text."""
        table = pd.DataFrame(self.table)
        cells = table[:_MOST_ROWS].apply(lambda column: column.astype(object).map(_cell))
        return pd.concat([cells, pd.DataFrame("…", range(len(table) > _MOST_ROWS), cells.columns)])


class Displayed:
    """A result that shows its `_summary`, and in a notebook its `_preview` too."""

    def _summary(self) -> Summary:
        raise NotImplementedError

    def _preview(self) -> Plot | None:
        return None

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html(self._preview())


def _table(rows: Iterable[str]) -> str:
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _row(cells: Iterable[object], tag: str = "td") -> str:
    return "".join(f'<{tag} style="{_CELL_STYLE}">{escape(str(cell))}</{tag}>' for cell in cells)


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3f}") if isinstance(value, float) else str(value)
