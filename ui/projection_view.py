"""A finished projection: its scenarios on the map one at a time, each with its change."""

from __future__ import annotations

from collections.abc import Callable
from html import escape
from pathlib import Path

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.text import km2
from .lists import Stepper
from .projections import Map, Projection, map_kinds
from .runs import bring_forward
from .tables import number_in
from .widgets import Notice, arrange, browse, button, caption, card, choices, choose, column, fill, label


class ProjectionView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.projection: Projection | None = None
        # The kinds of map that the user has picked, the latest first. Not every scenario has every kind.
        self._preferred: list[str] = []
        self.notice, self.headline, self.range = Notice(), label(role="heading"), label(role="note")
        self.scenario, self.kind = Stepper(), choices()
        self.scenario.stepped.connect(self.show_map)
        self.kind.activated.connect(self._choose_kind)
        self.change, self.areas = label(), label(role="note")
        self.key = label()
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self._facts = card(self.change, self.areas)
        self.folder = button(self.tr("Open folder"), self._open_folder)
        self._body = column(
            column(self.headline, self.range),
            column(
                caption(self.tr("Scenario"), self.scenario.box),
                self.scenario,
                caption(self.tr("Map"), self.kind),
                self.kind,
                self.key,
            ),
            self._facts,
        )
        self._body.layout().setSpacing(16)
        arrange(self, (self._body, self.notice, self.folder)).layout().setSpacing(16)

    def set_folder(self, folder: Path | None) -> None:
        earlier, self.projection = self.projection, Projection.of(folder) if folder else None
        self.setVisible(folder is not None)
        for part in (self._body, self.folder):
            part.setVisible(self.projection is not None)
        if self.projection is None:
            self.notice.set_findings([("error", self.tr("This projection's files are gone or damaged. Run it again."))])
            return
        maps, subject = self.projection.maps, self.scenario.box.currentData()
        self.notice.set_findings(("warning", text) for text in self.projection.warnings)
        self._summarise(self.projection.summary)
        fill(self.scenario.box, self.projection.titles.items())
        if earlier is None or earlier.folder != folder:
            first = next((one for one in maps if one.is_showing), maps[0])
            subject, self._preferred = first.subject, [first.kind]
        choose(self.scenario.box, subject)
        self._describe()

    def show_map(self) -> None:
        if shown := self._describe():
            bring_forward(shown.layer)

    def open_report(self) -> None:
        if self.projection is not None:
            self._browse(self.projection.report)

    def _open_folder(self) -> None:
        if self.projection is not None:
            self._browse(self.projection.folder)

    def _choose_kind(self) -> None:
        self._preferred.insert(0, self.kind.currentData())
        self.show_map()

    def _describe(self) -> Map | None:
        """List the chosen scenario's maps and give its numbers. Return the map to show."""
        if self.projection is None:
            return None
        subject, titles = self.scenario.box.currentData(), map_kinds()
        maps = {one.kind: one for one in self.projection.maps if one.subject == subject}
        fill(self.kind, [(kind, titles.get(kind, kind)) for kind in maps])
        choose(self.kind, next((kind for kind in self._preferred if kind in maps), None))
        row = self.projection.rows.get(subject, {})
        self.change.setText("\n".join(self._changes(row)))
        self.areas.setText("\n".join(self._areas(row)))
        for part in (self.change, self.areas):
            part.setVisible(bool(part.text()))
        self._facts.setVisible(bool(self.change.text() or self.areas.text()))
        shown = maps.get(self.kind.currentData())
        self.key.setText(_key(shown) if shown else "")
        return shown

    def _summarise(self, summary: list[dict[str, str]]) -> None:
        """Give the least and the greatest change among the summary's rows."""
        if any("species" in row for row in summary):
            key, write = "shrinking", _whole
            one, two = (
                self.tr("The range shrinks for {0} of {2} species."),
                self.tr("The range shrinks for {0} to {1} of {2} species."),
            )
            about = self.tr("That spans all the scenarios. A species whose map has no skill is not projected.")
        else:
            key, write = "percent_change_with_dispersal", _percent
            one = self.tr("The suitable area changes by {0}.")
            two = self.tr("The suitable area changes by between {0} and {1}.")
            about = self.tr(
                "This goes by the mean of each pathway and period, with no limit to dispersal. Uncertain land counts "
                "as half lost."
            )
        values = sorted(value for row in summary if (value := number_in(row, key)) is not None)
        ends = list(map(write, values))
        self.headline.setText(self.tr("The scenarios are mapped."))
        if ends:
            self.headline.setText(
                (one if ends[0] == ends[-1] else two).format(ends[0], ends[-1], summary[0].get("species"))
            )
        self.range.setText(about)
        self.range.setVisible(bool(ends))

    def _changes(self, row: dict[str, str]) -> list[str]:
        lines = {
            "percent_change_with_dispersal": self.tr("{} with no limit to dispersal"),
            "percent_change_limited_dispersal": self.tr("{} with the dispersal given"),
            "percent_change_without_dispersal": self.tr("{} with no dispersal"),
            "median_percent_change_with_dispersal": self.tr("{} for the median species, with dispersal"),
            "median_percent_change_without_dispersal": self.tr("{} for the median species, with none"),
        }
        return _filled(lines, row, _percent)

    def _areas(self, row: dict[str, str]) -> list[str]:
        areas = {
            "suitable_km2": self.tr("Suitable: {}"),
            "lost_km2": self.tr("Lost: {}"),
            "kept_km2": self.tr("Kept: {}"),
            "gained_km2": self.tr("Gained: {}"),
            "uncertain_km2": self.tr("Uncertain, with no analogue: {}"),
            "refugia_km2": self.tr("Suitable today and in all of these: {}"),
        }
        species = {
            "shrinking": self.tr("Species whose range shrinks: {}"),
            "halved": self.tr("By half or more: {}"),
            "growing": self.tr("Species whose range grows: {}"),
        }
        return _filled(areas, row, km2) + _filled(species, row, _whole)

    def _browse(self, path: Path) -> None:
        if problem := browse(path):
            lasting = self.projection.warnings if self.projection else []
            self.notice.set_findings(("warning", text) for text in [problem, *lasting])


def _key(shown: Map) -> str:
    """Return a map's colours and their labels as HTML, since its legend lies in a closed group."""
    items = shown.layer.renderer().legendSymbologyItems() if shown.layer.renderer() else []
    return "&nbsp;&nbsp; ".join(
        f'<span style="color: {colour.name()}">■</span>&#8288;&nbsp;{escape(text).replace(" ", "&nbsp;")}'
        for text, colour in items
    )


def _filled(texts: dict[str, str], row: dict[str, str], write: Callable[[float], str]) -> list[str]:
    """Return the text of each column in which the row has a number, with that number written in."""
    return [text.format(write(value)) for key, text in texts.items() if (value := number_in(row, key)) is not None]


def _whole(value: float) -> str:
    return f"{value:,.0f}"


def _percent(value: float) -> str:
    return f"{round(value):+,}%".replace("-", "−").replace("+0%", "0%")
