"""A pile of layers sorted into scenarios, each with a layer for every predictor of a model."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..text import file_stems, find_name, listing, natural_key
from .bands import Band
from .variable_names import Meaning, is_climate, meaning, pathways, variable_of, words

PRESENT = "present"
# What programs call a NetCDF variable when they are given no name.
_UNNAMED = r"(band|layer|variable|var|data|values?|z)( \d+)?"
_HOW = "Add the layer, or name it in the table of matches"


@dataclass(frozen=True)
class Scenario:
    """The layers of one time and pathway.

    `matches` has the band for each predictor, `reused` names those from the present. `bands` is all it has.
    """

    name: str
    matches: dict[str, Band]
    bands: list[Band]
    reused: tuple[str, ...] = ()

    def origin(self, predictor: str) -> str:
        band = self.matches[predictor]
        where = "the present" if predictor in self.reused else _file_label(band)
        return band.name if where == band.name else f"{band.name} of {where}"


@dataclass
class _Group:
    """The layers of one file, or those in one folder that are named alike.

    `variable_words` are those that only tell what a NetCDF file holds, as does thetao in thetao_ssp585.nc.
    """

    folder: Path
    label: str
    variable_words: set[str] = field(default_factory=set)
    bands: dict[str, list[Band]] = field(default_factory=dict)

    @property
    def words(self) -> set[str]:
        return set(words(self.label).split()) - self.variable_words


class _NameMatcher:
    """A matcher that says which variable each band and predictor is.

    Layers of one set that seem the same go by their whole names.
    """

    def __init__(self, names: Sequence[str], present: Sequence[Band], table: Mapping[str, str]) -> None:
        self.table = {name: part for name, part in table.items() if part != PRESENT}
        sets = names, [band.name for band in present]
        # A present layer that stands for a predictor under a longer name is no variable of its own.
        renamed = {*sets[0]} - {*sets[1]}
        self._known = {*names, *(name for name in sets[1] if not self._is_form_of(name, renamed))}
        self._apart = set()
        for members in sets:
            times = Counter(map(variable_of, members))
            self._apart |= {name.casefold() for name in members if times[variable_of(name)] > 1}
        self.variables = set(map(self.variable, [*self._known, *self.table.values()]))
        # QGIS calls the layer of a NetCDF variable "file — variable".
        stored = {(name.rpartition(" — ")[2], name) for name in names if " — " in name}
        stored |= {(band.variable, band.name) for band in present}
        holders = Counter(variable for variable, _ in stored)
        self._stored_as = {variable: name for variable, name in stored if holders[variable] == 1}

    @staticmethod
    def _is_form_of(name: str, predictors: set[str]) -> bool:
        found = meaning(name, [other for other in predictors if variable_of(other).split(" ")[0] in words(name)])
        return found is not None and found.variable != variable_of(name)

    def variable(self, name: str) -> str:
        return f"={name.casefold()}" if name.casefold() in self._apart else variable_of(name)

    def meanings(self, bands: Sequence[Band]) -> list[Meaning]:
        """Return what each band holds.

        A file of 19 bands with "bio" in its name holds them in order, as WorldClim's futures do.
        """
        per_file, found = Counter(band.source.path for band in bands), []
        for band in bands:
            numbered = per_file[band.source.path] == 19 and words(band.name).endswith(f" {band.number}")
            if band.name.casefold() in self._apart:
                found.append(Meaning(self.variable(band.name), ""))
            elif numbered and band.name not in self._known and re.search(r"\bbio(c|clim)?\b", words(band.source.label)):
                found.append(Meaning(f"bio{band.number}", ""))
            else:
                found.append(self._of_band(band))
        return found

    def is_step(self, band: Band) -> bool:
        """Return whether the band is one of several times of a predictor, and so belongs to a scenario of its own."""
        return bool(band.step) and band.name not in self._known and self._of_variable(band) is not None

    def _of_band(self, band: Band) -> Meaning:
        own = self._of_name(band.name)
        unknown = own.variable not in self.variables and meaning(own.variable) is None
        return (self._of_variable(band) if band.variable and (unknown or self.is_step(band)) else None) or own

    def _of_variable(self, band: Band) -> Meaning | None:
        """Return the predictor that a NetCDF band is, going by the name of its layer or else of its variable."""
        stored = [] if re.fullmatch(_UNNAMED, words(band.variable)) else [band.variable]
        for name in (band.source.label, *stored, *(self._stored_as.get(name, name) for name in stored)):
            if (variable := self._of_name(name).variable) in self.variables:
                return Meaning(variable, band.source.file.stem)
        return None

    def _of_name(self, name: str) -> Meaning:
        near = [known for known in self._known if variable_of(known).split(" ")[0] in words(name)]
        return meaning(name, near, self.table.values()) or Meaning(variable_of(name), "")

    def choose(self, name: str, found: Mapping[str, list[Band]], where: str) -> Band | None:
        part = self.table.get(name, name)
        candidates = found.get(self.variable(part)) or found.get(self.variable(name)) or []
        candidates = [band for band in candidates if find_name(band.name, {part, name})] or candidates
        if len(candidates) > 1:
            origins = [f"{band.name} ({band.source.file.name})" for band in candidates]
            raise InputError(f"In {where}, “{name}” could be {listing(origins)}. Leave out or rename all but one.")
        return next(iter(candidates), None)


def present_scenario(names: Sequence[str], bands: Sequence[Band], table: Mapping[str, str], owner: str) -> Scenario:
    """Match each predictor to a band.

    All the bands are of one time and place. A layer of the very name comes before any other.
    """
    reader, by_name = _NameMatcher(names, (), table), {band.name: band for band in bands}
    found: dict[str, list[Band]] = {}
    if not by_name.keys() >= set(names):
        for band, (variable, _) in zip(bands, reader.meanings(bands)):
            found.setdefault(variable, []).append(band)
    matches = {name: by_name.get(name) or reader.choose(name, found, "the rasters") for name in names}
    if missing := [name for name, band in matches.items() if band is None]:
        raise InputError(
            f"{owner} needs {listing(missing, quote=True)}, but the rasters given are "
            f"{listing((band.name for band in bands), 60)}. Add the missing raster, or rename the one that holds it."
        )
    return _checked(Scenario(PRESENT, {name: band for name, band in matches.items() if band}, list(bands)))


def sort_scenarios(
    names: Sequence[str], bands: Sequence[Band], present: Sequence[Band], table: Mapping[str, str]
) -> list[Scenario]:
    """Sort the bands into scenarios.

    `table` gives, for some predictors, a part of their layers' names, or "present".
    """
    wanted = {name: table.get(name, name) for name in names}
    reader = _NameMatcher(names, present, table)
    per_file = Counter(band.source.path for band in bands)
    groups: dict[tuple[Path, str], _Group] = {}
    unmatched = []
    for band, (variable, rest) in zip(bands, reader.meanings(bands)):
        if variable not in reader.variables and meaning(variable) is None:
            unmatched.append(band)
            continue
        label = _file_label(band) if per_file[band.source.path] > 1 or band.source.variable else rest
        key = band.source.file.parent, f"{label}_{band.step}" if reader.is_step(band) else label
        group = groups.setdefault(key, _Group(*key))
        group.bands.setdefault(variable, []).append(band)
        group.variable_words.update(filter(str.isalpha, words(band.variable).split()))
    whole = _merge_groups(list(groups.values())) or [_Group(bands[0].source.file.parent, "")]
    given = {variable for group in whole for variable in group.bands}
    reused = {
        name: _from_present(name, part, present, unmatched)
        for name, part in wanted.items()
        if part == PRESENT or given.isdisjoint(map(reader.variable, (name, part)))
    }
    scenarios = []
    for title, group in zip(_titles(whole), whole):
        matches = {name: reused.get(name) or reader.choose(name, group.bands, f"“{title}”") for name in names}
        own = [band for same in group.bands.values() for band in same]
        if missing := [name for name, band in matches.items() if band is None]:
            raise InputError(
                f"The scenario “{title}” has no layer for {listing(missing, quote=True)}; it has "
                f"{listing((band.name for band in own), 20)}. {_HOW}."
            )
        own += unmatched * (len(whole) == 1)
        scenarios.append(_checked(Scenario(title, {n: b for n, b in matches.items() if b}, own, tuple(reused))))
    return sorted(scenarios, key=lambda scenario: natural_key(scenario.name))


def _file_label(band: Band) -> str:
    return band.source.file.stem if band.source.variable else band.source.label


def _merge_groups(groups: list[_Group]) -> list[_Group]:
    """Return the groups that are whole scenarios.

    A group that only completes others, such as a land cover file beside a climate file, joins them.
    """
    everywhere = Counter(variable for group in groups for variable in group.bands)
    by_folder = Counter((group.folder, variable) for group in groups for variable in group.bands)

    def completes(part: _Group, whole: _Group) -> bool:
        dates = {word for word in part.words - whole.words if re.fullmatch(r"(19|2[01])\d\d", word)}
        if not part.bands.keys().isdisjoint(whole.bands) or (dates and any(map(is_climate, part.bands))):
            return False
        if pathways(part.label) and pathways(whole.label) and pathways(part.label) != pathways(whole.label):
            return False
        if part.folder == whole.folder:
            return part.words <= whole.words or all(by_folder[part.folder, variable] == 1 for variable in part.bands)
        named_alike = bool(part.words) and part.words <= whole.words
        return named_alike or all(everywhere[variable] == 1 for variable in part.bands)

    remaining = list(groups)
    for part in sorted(groups, key=lambda group: (any(map(is_climate, group.bands)), len(group.bands))):
        if wholes := [whole for whole in remaining if whole is not part and completes(part, whole)]:
            remaining = [group for group in remaining if group is not part]
            for whole in wholes:
                whole.bands.update(part.bands)
    return remaining


def _from_present(name: str, part: str, present: Sequence[Band], unmatched: Sequence[Band]) -> Band:
    """Return the present layer for a predictor that no scenario has.

    Only what does not change with the climate is reused unasked, and only if no unknown layer might be meant.
    """
    problem = f"No scenario has a layer for “{name}”"
    if part not in (name, PRESENT):
        raise InputError(f"{problem}, which the table of matches calls “{part}”. Correct the table.")
    if part == name and (unmatched or is_climate(variable_of(name))):
        unused = f", and these match no predictor: {listing((band.name for band in unmatched), 8)}" * bool(unmatched)
        raise InputError(f"{problem}{unused}. {_HOW}. To hold it as it is today, match it with “{PRESENT}”.")
    if not present:
        raise InputError(f"{problem}. If it does not change, give the present rasters too. Else add its layer.")
    return present_scenario([name], present, {}, "The model").matches[name]


def _checked(scenario: Scenario) -> Scenario:
    for band, times in Counter(scenario.matches.values()).items():
        if times > 1:
            names = listing((name for name, match in scenario.matches.items() if match == band), quote=True)
            raise InputError(f"The layer “{band.name}” would serve for {names}. Give each its own layer.")
    return scenario


def _titles(groups: Sequence[_Group]) -> list[str]:
    """Return what tells each group's folder and name from the others', fit for a file name."""
    parts = [[*group.folder.parts[1:], *filter(None, group.label.split("_"))] for group in groups]
    shared = set.intersection(*map(set, parts))
    titles = [
        "_".join(part for part in own if part not in shared) or group.label or group.folder.name
        for own, group in zip(parts, groups)
    ]
    return file_stems([PRESENT, *titles])[1:]
