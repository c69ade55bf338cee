"""Which column of the records plays which role."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtWidgets import QFormLayout, QWidget

from .session import Session
from .widgets import Notice, caption, choices, choose, fill, label


class FieldsBox(QWidget):
    """A list of the columns for each role. Its first entry leaves the choice to Redstart, and says what that was."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.notice = session, Notice()
        titles = {"presence": self.tr("Presence"), "species": self.tr("Species"), "x": self.tr("X"), "y": self.tr("Y")}
        self.boxes = {role: choices() for role in titles}
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        form.addRow(label(self.tr("Columns"), "heading"))
        form.addRow(self.notice)
        for role, box in self.boxes.items():
            title = caption(titles[role], box)
            title.setWordWrap(False)
            title.setMinimumWidth(0)
            form.addRow(title, box)
            box.activated.connect(partial(self._choose, role))
        session.changed.connect(self._show)

    def _show(self) -> None:
        check, study = self._session.check, self._session.study
        points = self.tr("the layer's points")
        without = {"presence": self.tr("all are presences"), "species": self.tr("no column"), "x": points, "y": points}
        refusals = {"presence": self.tr("None: all are presences"), "species": self.tr("None: all are one species")}
        for role, box in self.boxes.items():
            chosen, found = getattr(study, f"{role}_field"), check["fields"].get(role)
            first = self.tr("Automatic: {}").format(found or without[role])
            if chosen or found is None:
                first = self.tr("Automatic") if chosen else self.tr("Choose a column")
            # A choice that makes the records unreadable must stay in sight, so that it can be undone.
            names = check["columns"] or [chosen] * (chosen not in ("", "none"))
            none = [("none", refusals[role])] if role in refusals else []
            fill(box, [("", first), *none, *zip(names, names)])
            choose(box, chosen)
        self.notice.set_findings(self._session.findings("fields"))
        self.setVisible(bool(study.records and (check["columns"] or study.x_field)))

    def _choose(self, role: str, *_: object) -> None:
        name, study = self.boxes[role].currentData(), self._session.study
        changes = {f"{role}_field": name}
        if role == "species":
            changes["species"] = ""
        elif role in "xy":
            # The two are named together, or not at all.
            other = "xy".replace(role, "")
            kept = getattr(study, f"{other}_field") or self._session.check["fields"].get(other, "")
            changes[f"{other}_field"] = kept if name else ""
        self._session.update(**changes)
