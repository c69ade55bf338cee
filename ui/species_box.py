"""Which of the records' species to model: one, several one by one, or all as one."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QLineEdit, QWidget

from .lists import TickList
from .session import Session
from .widgets import Buttons, Notice, arrange, button, caption, choices, choose, column, fill, label

# Names come without spaces at their ends, so this is no species.
_EACH = " "


class SpeciesBox(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.choice, self.notice, self.list = choices(), Notice(), TickList(most_rows=8)
        self.choice.activated.connect(self._choose)
        self.list.setAccessibleName(self.tr("Species to model"))
        self.list.toggled.connect(lambda: self._keep(set(self.list.ticked())))
        self.search = QLineEdit(placeholderText=self.tr("Find a species"), accessibleName=self.tr("Find a species"))
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._show)
        self.every = button(self.tr("Tick all"), lambda: self._keep({*self.list.ticked(), *self._found()}))
        self.none = button(self.tr("Untick all"), lambda: self._keep(set(self.list.ticked()) - self._found()))
        self._tally = label(role="note")
        self._many = column(self.search, self.list, Buttons(self.every, self.none), self._tally)
        arrange(self, (caption(self.tr("Species"), self.choice), self.choice, self._many, self.notice))
        session.changed.connect(self._show)

    def _show(self) -> None:
        session, study, names = self._session, self._session.study, self._session.check["species"]
        options = {
            "": self.tr("Choose a species"),
            _EACH: self.tr("Many species, a model for each"),
            "*": self.tr("All of them, as one"),
        }
        fill(self.choice, [*options.items(), *zip(names, names)])
        choose(self.choice, _EACH if study.many else study.species)
        undecided = len(names) > 1 and not (study.species or study.many)
        hint = [("note", self.tr("Or choose “Many species”, for a model of each and a map of richness."))]
        self.notice.set_findings(session.findings("species") + hint * undecided)
        self.setVisible(len(names) > 1 or bool(self.notice.findings))
        self._many.setVisible(study.many)
        if study.many:
            records, found = session.check["species_records"], self._found()
            self.list.set_options({name: f"{name} ({number:,})" for name, number in zip(names, records)})
            self.list.set_ticked(session.batch_species)
            for name, item in self.list.entries().items():
                item.setHidden(name not in found)
            tally = self.tr("{:,} of {:,} species are ticked. The numbers in brackets count their records.")
            self._tally.setText(tally.format(len(session.batch_species), len(names)))

    def _found(self) -> set[str]:
        wanted = self.search.text().strip().casefold()
        return {name for name in self._session.check["species"] if wanted in name.casefold()}

    def _choose(self) -> None:
        many = self.choice.currentData() == _EACH
        self._session.update(many=many, species="" if many else self.choice.currentData())

    def _keep(self, ticked: set[str]) -> None:
        self._session.update(skipped=[name for name in self._session.check["species"] if name not in ticked])
