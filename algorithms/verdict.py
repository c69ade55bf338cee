"""The two answers about a model, in plain words: does its map predict, and do its predictors matter?"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from . import defaults
from .runtime.monitor import note, warn
from .text import count, listing

USEFUL, UNCLEAR, NONE = "useful", "unclear", "none"
# Even if a model wins in every one of four groups, chance would do so once in 16 times, which is over 5%.
LEAST_GROUPS = 5
# The usual lowest AUC of a useful model (Swets 1988).
_USEFUL_AUC = 0.7
VERDICT_LABEL = "The model's verdict:"
_UNTESTED = "The model holds no verdict. Use “Evaluate a model” before you rely on it."


@dataclass(frozen=True)
class Verdict:
    """The held-out AUC with its interval and independent groups, and the test of the predictors, if there was one.

    Attributes
    ----------
    auc, low, high : float
        The held-out AUC, and the ends of its 95% interval.
    groups : int
        The number of independent groups of records.
    position_auc : float or None
        The held-out AUC of position alone, with no predictor.
    evidence_p : float or None
        The predictors' p-value against random maps of the same smoothness.
    supported : tuple of str
        The kept predictors that beat such maps alone.
    """

    auc: float
    low: float
    high: float
    groups: int
    position_auc: float | None = None
    evidence_p: float | None = None
    supported: tuple[str, ...] = ()
    _label: Callable[[str], str] = field(default=str, compare=False, repr=False)

    @classmethod
    def from_scores(cls, scores: Mapping[str, Any]) -> Verdict | None:
        """Return the verdict in a model's or a map's scores, or None if it was never scored."""
        if "auc" not in scores:
            return None
        auc, low, high = (float(scores[key]) for key in ("auc", "auc_low", "auc_high"))
        position, p = (
            None if scores.get(key) is None else float(scores[key]) for key in ("position_auc", "evidence_p")
        )
        return cls(
            auc, low, high, int(scores["auc_clusters"]), position, p, tuple(map(str, scores.get("supported", ())))
        )

    def named(self, label: Callable[[str], str]) -> Verdict:
        """Return the verdict with sentences that call each predictor by its `label`."""
        return replace(self, _label=label)

    def scores(self) -> dict[str, Any]:
        """Return it as files store it."""
        interval = {"auc": self.auc, "auc_low": self.low, "auc_high": self.high, "auc_clusters": self.groups}
        evidence = {"evidence_p": self.evidence_p, "supported": list(self.supported)}
        return {**interval, "position_auc": self.position_auc, "skill": self.skill, **evidence}

    @property
    def skill(self) -> str:
        """The word `useful` if the AUC's interval rules out chance, `none` if it rules out a useful AUC, and else
        `unclear`.
        """
        if self.groups < LEAST_GROUPS:
            return UNCLEAR
        return USEFUL if self.low > 0.5 else NONE if self.high < _USEFUL_AUC else UNCLEAR

    @property
    def has_evidence(self) -> bool:
        return self.evidence_p is not None and self.evidence_p <= defaults.SIGNIFICANCE

    @property
    def in_doubt(self) -> bool:
        """Whether either test spoke against the model, or could not tell."""
        return self.skill != USEFUL or not (self.has_evidence or self.evidence_p is None)

    @property
    def headline(self) -> str:
        if self.skill == NONE:
            related = " The predictors are related to the records, but too weakly to map them." * self.has_evidence
            return f"The map does not predict the records: do not use or project it.{related}"
        if self.skill == UNCLEAR:
            doubt = "too few independent areas to tell whether the map predicts"
            if self.has_evidence:
                return f"The predictors matter, but the records lie in {doubt} elsewhere: use it with care."
            random = ", and random maps would fit as well" * (self.evidence_p is not None)
            return f"The records lie in {doubt}{random}: do not interpret or project it."
        if self.in_doubt:
            return "The map fits the records, but random maps would fit as well: do not interpret or project it."
        grades = {0.9: "very well", 0.8: "well", _USEFUL_AUC: "fairly well", 0: "weakly"}
        predicts = f"The map predicts held-out records {next(w for least, w in grades.items() if self.auc >= least)}"
        if self.has_evidence:
            return f"{predicts}, and its predictors do better than random maps."
        return f"{predicts}. Whether its predictors matter was not tested."

    @property
    def skill_sentence(self) -> str:
        position = (
            "" if self.position_auc is None else f" Position alone, with no predictor, scores {self.position_auc:.2f}."
        )
        return (
            f"Its held-out AUC is {self.auc:.2f} (95% interval {self.low:.2f} to {self.high:.2f}, from "
            f"{count(self.groups, 'independent group')} of records; chance is 0.50).{position}"
        )

    @property
    def evidence_sentence(self) -> str:
        if self.evidence_p is None:
            return ""
        test = f"random maps of the same smoothness (p = {self.evidence_p:.3f})"
        if not self.has_evidence:
            return f"The predictors do no better than {test}."
        single = (
            f"There is evidence for {listing(map(self._label, self.supported))}."
            if self.supported
            else "No single kept one does so alone."
        )
        return f"Together, the predictors do better than {test}. {single}"

    def __str__(self) -> str:
        return " ".join(filter(None, (self.headline, self.skill_sentence, self.evidence_sentence)))


def announce(verdict: Verdict | None) -> None:
    """Say the verdict of a model that is being used. One in doubt is a warning, which reports repeat."""
    if verdict is None:
        note(_UNTESTED)
    else:
        (warn if verdict.in_doubt else note)(f"{VERDICT_LABEL} {verdict}")
