"""Predictors and their classes as people read them. Tables and results keep the plain names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from ..errors import InputError
from ..text import find_name, level_label, listing
from .bands import Band
from .variable_names import words
from .variable_titles import standard_variable, title_of
from .variable_units import units_from_values


@dataclass(frozen=True)
class Label:
    """A predictor's title, short code, unit and class names. `verbatim` marks a title whose case must stay."""

    title: str
    code: str = ""
    unit: str = ""
    classes: Mapping[str, str] = field(default_factory=dict)
    verbatim: bool = False

    @classmethod
    def from_name(cls, name: str) -> Label:
        title, code = title_of(name)
        return cls(title or name, code, verbatim=not title or title.startswith(name.partition("_")[0] + ","))


@dataclass(frozen=True)
class Labels:
    """The labels of predictors, by name. A name that has none here gets what its spelling tells, without a unit.

    >>> labels = Labels({"wc2.1_10m_bio_1": Label("Annual mean temperature", "bio1", "°C")})
    >>> labels.full("wc2.1_10m_bio_1"), labels.in_sentence("bio_12"), labels.full("soil")
    ('Annual mean temperature (bio1, °C)', 'annual precipitation (bio12)', 'soil')
    """

    known: Mapping[str, Label] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Label:
        return self.known.get(name) or Label.from_name(name)

    def full(self, name: str) -> str:
        """Return the label with its code and unit, for a table, a list or an axis."""
        label = self[name]
        return _with_brackets(label.title, label.code, label.unit)

    def brief(self, name: str) -> str:
        """Return the label without its unit, for a figure that shows none of the predictor's values."""
        return _with_brackets(self[name].title, self[name].code)

    def in_sentence(self, name: str) -> str:
        """Return the brief label as it stands within a sentence."""
        text = self.brief(name)
        return text if self[name].verbatim or re.match(r"\S+?[A-Z]", text) else text[:1].lower() + text[1:]

    def code(self, name: str) -> str:
        """Return the shortest label, such as "bio1", for a crowded place."""
        return self[name].code or self.in_sentence(name)

    def listing(self, names: Iterable[str], most: int = 25) -> str:
        """Return the predictors as a list within a sentence."""
        return listing(map(self.in_sentence, names), most)

    def within(self, text: str, names: Iterable[str]) -> str:
        """Return a sentence in which these predictors, whose names it quotes, have their labels."""
        quoted = {f"“{name}”": name for name in names if f"“{name}”" in text}
        pattern = "|".join(map(re.escape, sorted(quoted, key=len, reverse=True)))
        return re.sub(pattern, lambda found: self.in_sentence(quoted[found[0]]), text) if quoted else text

    def level(self, name: str, level: object) -> str:
        """Return the name of a class, or else its code."""
        return self[name].classes.get(level_label(level)) or level_label(level)

    def setting(self, names: Iterable[str]) -> dict[str, Any]:
        """Return the labels of these predictors as an entry of a model's settings."""
        return {"labels": {name: asdict(self[name]) for name in names}}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Labels:
        """Return the labels in a model's settings. Damaged ones are passed over, since no result rests on them."""
        try:
            return cls(
                {
                    name: Label(
                        str(entry["title"]),
                        str(entry["code"]),
                        str(entry["unit"]),
                        {code: str(text) for code, text in entry["classes"].items()},
                        bool(entry["verbatim"]),
                    )
                    for name, entry in settings["labels"].items()
                }
            )
        except (AttributeError, KeyError, TypeError):
            return cls()

    def with_own(self, own: Mapping[str, str], names: Sequence[str]) -> Labels:
        """Return the labels with a user's own in their place. A key of `own` is a predictor, or “predictor:class”.

        Predictors that would read the same get their names as codes.
        """
        known = {name: self[name] for name in (*self.known, *names)}
        for key, text in own.items():
            name, level = _target(key, names)
            if level is None:
                known[name] = Label(text, classes=known[name].classes, verbatim=True)
            else:
                known[name] = replace(known[name], classes={**known[name].classes, level: text})
        repeats = Counter((label.title, label.code) for label in known.values())
        return Labels({n: replace(v, code=n) if repeats[v.title, v.code] > 1 else v for n, v in known.items()})


def label_predictors(frame: pd.DataFrame, bands: Sequence[Band] = ()) -> Labels:
    """Return the labels of a table's predictors, from their names, their values and their `bands`."""
    classes = {name: set(map(level_label, frame[name].unique())) for name in frame.select_dtypes("category")}
    units = units_from_values({name: frame[name].to_numpy(float) for name in frame if name not in classes})
    known = {name: replace(Label.from_name(name), unit=units.get(name, "")) for name in frame}
    for band in bands:
        label = known.get(band.name) or Label.from_name(band.name)
        if band.title and label.title == band.name:
            label = Label(band.title[:1].upper() + band.title[1:], "" if _same(band.title, band.name) else band.name)
        named = {code: text for code, text in band.classes if code in classes.get(band.name, ())}
        known[band.name] = replace(label, unit=(band.unit or label.unit) * (band.name not in classes), classes=named)
    return Labels(known)


def label_bands(bands: Sequence[Band]) -> Labels:
    """Return the labels that bands have before any of their values are known."""
    return label_predictors(pd.DataFrame(), bands)


def parse_labels(text: str) -> dict[str, str]:
    """Return the labels in lines such as “bio1 = Warmth” or “soil:3 = Clay”. A semicolon may part them too.

    >>> parse_labels("bio1 = Warmth; mean; soil:3=Clay")
    {'bio1': 'Warmth; mean', 'soil:3': 'Clay'}
    """
    own = {}
    for entry in filter(None, (entry.strip("; \t\r") for entry in re.split(r"\n|;(?=[^;\n]*=)", text))):
        key, _, label = map(str.strip, entry.partition("="))
        if not (key and label):
            raise InputError(
                f"“{entry}” is not a label. Write one on each line, as “bio1 = Mean temperature” for a predictor or "
                "“landcover:3 = Forest” for a class."
            )
        own[key] = label
    return own


def _target(key: str, names: Sequence[str]) -> tuple[str, str | None]:
    """Return the predictor that a user's key names, and the class if it names one."""
    splits = [(key[: colon.start()], level_label(key[colon.end() :].strip())) for colon in re.finditer(":", key)]
    for wanted, level in [(key, None), *splits]:
        variable = "" if ":" in wanted else standard_variable(wanted)
        alike = [name for name in names if variable and standard_variable(name) == variable]
        if name := find_name(wanted, names) or (alike[0] if len(alike) == 1 else None):
            return name, level
    raise InputError(
        f"The label for “{key}” matches none of the predictors. Use one of these names: {listing(names, 60)}."
    )


def _same(title: str, name: str) -> bool:
    return words(title).replace(" ", "") == words(name).replace(" ", "")


def _with_brackets(title: str, *details: str) -> str:
    inside = ", ".join(filter(None, details))
    return f"{title} ({inside})" if inside else title
