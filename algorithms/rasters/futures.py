"""The climate model, pathway and period of each scenario, from the names of its files and folders."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..runtime.monitor import note
from ..text import file_stems, listing, natural_key
from .scenarios import PRESENT, Scenario
from .variable_names import is_climate, variable_of, words

_YEAR = r"(?:19|2[0-3])\d\d"
# The families of CMIP5 and CMIP6 models, and the parts that may follow in a model's name.
_FAMILIES = (
    "access|awi|bcc|bnu|cams|canesm|ccsm|cesm|ciesm|cmcc|cnrm|csiro|e3sm|ec[-_ ]?earth|fgoals|fio|gfdl|giss|hadgem|"
    "hadcm|iitm|inm|ipsl|kace|kiost|miroc|mpi|mri|nesm|noresm|taiesm|ukesm"
)
_VARIANTS = (
    r"(?:esm|csm|cgcm|cm|gc|mk|es|sr|hr|e|f|g)\d{0,2}[a-z]?|\d{1,2}|veg|aerchem|canoe|chem|waccm|cam5|bgc|ao|cc|"
    r"[lm][lmr]|[ghlmr]"
)
_MODEL, _SSP, _BARE_SSP, _RCP, _YEARS, _PAST, _RUN = (
    re.compile(rf"(?i)(?<![^\W_])(?:{pattern})(?![^\W_])")
    for pattern in (
        rf"(?:{_FAMILIES})(?:[-_. ]?(?:{_VARIANTS})){{0,5}}",
        r"ssp[-_ ]?(\d)(?:[-_ ]?(\d)[._p]?(\d))?",
        r"119|126|245|370|585",
        r"rcp[-_ ]?(\d)[-._p]?(\d)",
        rf"({_YEAR})(?:(?:[-–_ ]|[-_ ]?to[-_ ]?)({_YEAR})|(s))?",
        r"lgm|lig|(?:mid[-_ ]?)?holocene",
        r"r\d+i\d+p\d+(?:f\d+)?",
    )
)
# WorldClim 1.4 writes cc85bi701 for the model CC, RCP 8.5 and 2070, and cclgmbi1 for the last glacial maximum.
_WORLDCLIM_1 = re.compile(
    r"(?i)(?<![^\W_])([a-z]{2})(?:(26|45|60|85)(?:(?:bi|tn|tx|pr)([57]0)\d*)|(lgm|mid)(?:bi|tn|tx|pr)\d*)"
)
_WORLDCLIM_1_PERIODS = {"50": "2041-2060", "70": "2061-2080", "lgm": "LGM", "mid": "Holocene"}
_NEAREST_FOLDERS = 4


class Future(NamedTuple):
    """What a scenario is, such as ("MIROC6", "ssp585", "2081-2100"). A part that is not known is empty."""

    climate_model: str = ""
    pathway: str = ""
    period: str = ""

    @property
    def year(self) -> float | None:
        """The middle of the period, or None if it has no years."""
        if not (found := _YEARS.search(self.period)):
            return None
        return (int(found[1]) + int(found[2] or found[1])) / 2 + 5 * bool(found[3])

    @property
    def title(self) -> str:
        """Its parts as a paper writes them, such as "SSP5-8.5, 2081–2100, MIROC6"."""
        pathway = re.sub(r"^ssp(\d)(\d)(\d)\b", r"SSP\1-\2.\3", re.sub(r"^rcp(\d)(\d)\b", r"RCP\1.\2", self.pathway))
        period = re.sub(r"(?<=\d)-(?=\d)", "–", self.period)
        return ", ".join(filter(None, (re.sub(r"^ssp(?=\d)", "SSP", pathway), period, self.climate_model)))

    def completed_by(self, other: Future) -> Future:
        return Future(*(own or theirs for own, theirs in zip(self, other)))


@dataclass(frozen=True)
class FutureGroup:
    """The scenarios of one pathway and period, which differ only in their climate model. `name` is fit for a file."""

    name: str
    title: str
    pathway: str
    period: str
    members: Sequence[str]


def parse_future(*texts: str) -> Future:
    """Return what some names say of a scenario. Each part comes from the first name that tells it.

    >>> parse_future("wc2.1_10m_bioc_MIROC6_ssp585_2081-2100")
    Future(climate_model='MIROC6', pathway='ssp585', period='2081-2100')
    """
    found = Future()
    for text in texts:
        found = found.completed_by(_parse(text)[0])
    return found


def _parse(text: str) -> tuple[Future, list[str]]:
    """Return what one name says, and its other words."""
    found = Future()
    if old := _WORLDCLIM_1.search(text):
        found = Future(old[1].upper(), f"rcp{old[2]}" if old[2] else "", _WORLDCLIM_1_PERIODS[old[3] or old[4].lower()])
    readers = {
        _WORLDCLIM_1: lambda match: Future(),
        _SSP: lambda match: Future(pathway="ssp" + "".join(match.groups(""))),
        _RCP: lambda match: Future(pathway="rcp" + "".join(match.groups())),
        _YEARS: lambda match: Future(period=f"{match[1]}-{match[2]}" if match[2] else match[0].lower()),
        _PAST: lambda match: Future(period=match[0].upper() if len(match[0]) == 3 else "Holocene"),
        _BARE_SSP: lambda match: Future(pathway=f"ssp{match[0]}"),
        _RUN: lambda match: Future(),
        _MODEL: lambda match: Future(re.sub(r"[_ ]", "-", match[0].upper() if match[0].islower() else match[0])),
    }
    for pattern, read in readers.items():
        if match := pattern.search(text):
            found, text = found.completed_by(read(match)), pattern.sub("|", text)
    return found, re.findall(r"[^\W_]+", text)


def future_of_file(label: str, file: Path, step: str = "") -> Future:
    """Return what a layer's name, its file and the nearest folders say. `step` is a NetCDF band's time."""
    found = parse_future(step, label, file.stem)
    for folder in file.parent.parts[::-1][:_NEAREST_FOLDERS]:
        said = parse_future(folder)
        # A folder such as thesis_2024, or one that a program has numbered, tells nothing of the climate.
        dated = not said.period.isdigit() or (int(said.period) >= 2030 and int(said.period) % 5 == 0)
        named = bool(_SSP.search(folder) or _RCP.search(folder))
        found = found.completed_by(Future(said.climate_model, said.pathway * named, said.period * dated))
    return found


def futures_of(scenarios: Sequence[Scenario], labels: Mapping[str, str] | None = None) -> dict[str, Future]:
    """Return what each scenario but the present is, by its name. See `settle_futures` for the `labels`."""
    told = {}
    for scenario in scenarios:
        if scenario.name != PRESENT:
            own = [name for name in scenario.matches if name not in scenario.reused] or list(scenario.matches)
            band = scenario.matches[max(own, key=lambda name: is_climate(variable_of(name)))]
            told[scenario.name] = future_of_file(band.source.label, band.source.file, band.step)
    return settle_futures(told, labels or {})


def settle_futures(told: Mapping[str, Future], labels: Mapping[str, str]) -> dict[str, Future]:
    """Complete what the scenarios' files told with the words that set their names apart, and log the result.

    Such words stand for the climate model only if the pathway and the period are known, so that scenarios which
    may differ in these are never pooled. `labels` gives "climate model / pathway / period" for a part of some
    names, and comes before all else.
    """
    parsed = {name: _parse(name) for name in told}
    shared = set.intersection(*({*other} for _, other in parsed.values())) if told else set()
    given, futures, others = _labelled(list(told), labels), {}, {}
    for name, (own, other) in parsed.items():
        future, set_by_user = told[name].completed_by(own), given.get(name)
        if set_by_user:
            future = set_by_user[0].completed_by(future)
        used = shared | (set_by_user[1] if set_by_user else set())
        others[name] = " ".join(word for word in other if word not in used and not {*words(word).split()} <= used)
        if any(future) and not all(future):
            missing = next(part for part in ("pathway", "period", "climate_model") if not getattr(future, part))
            future = future._replace(**{missing: others.pop(name)})
        futures[name] = future
    times = Counter(futures.values())
    for name, future in futures.items():
        if all(future) and times[future] > 1:
            futures[name] = future._replace(pathway=f"{future.pathway} {others.get(name, '')}".strip())
        parts = (f"{part.replace('_', ' ')} {value or 'not known'}" for part, value in futures[name]._asdict().items())
        note(f"{name}: {', '.join(parts)}.")
    return futures


def _labelled(names: Sequence[str], labels: Mapping[str, str]) -> dict[str, tuple[Future, set[str]]]:
    """Return what the labels set for each scenario, and the words of its name that they went by."""
    given: dict[str, tuple[Future, set[str]]] = {}
    for part, label in labels.items():
        fields = [field.strip() for field in re.split(r"[/,]", label)]
        if len(fields) != len(Future._fields):
            raise InputError(
                f"The label “{label}” must have three parts: climate model / pathway / period, as in "
                "“MIROC6 / ssp585 / 2081-2100”. Leave a part empty to keep what the name tells."
            )
        chosen = [part] if part in names else [name for name in names if f" {words(part)} " in f" {words(name)} "]
        if not chosen:
            raise InputError(f"No scenario's name holds “{part}”. Use a part of one of these: {listing(names, 20)}.")
        future = Future(fields[0], _standard(fields[1], "pathway"), _standard(fields[2], "period"))
        for name in chosen:
            earlier, used = given.get(name, (Future(), set()))
            given[name] = future.completed_by(earlier), used | {*words(part).split()}
    return given


def _standard(text: str, part: str) -> str:
    """Return a pathway or period in its usual spelling, if the text holds nothing else."""
    future, other = _parse(text)
    return text if other else getattr(future, part) or text


def group_futures(futures: Mapping[str, Future]) -> list[FutureGroup]:
    """Return a group for each pathway and period, in order. A scenario of which nothing is known stands alone."""
    members: dict[tuple[str, str, str], list[str]] = {}
    for name, future in futures.items():
        members.setdefault((future.pathway, future.period, "" if any(future) else name), []).append(name)
    keys = sorted(members, key=lambda key: [natural_key(part) for part in key])
    stems = file_stems("_".join(filter(None, key)) or "climate_models" for key in keys)
    return [
        FutureGroup(stem, Future("", *key[:2]).title or key[2] or "All climate models", *key[:2], members[key])
        for stem, key in zip(stems, keys)
    ]
