"""The NCEAS data (Elith et al. 2020): presences, background, and independent surveys."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from common import data

from redstart.algorithms.samples.reading import read_samples
from redstart.algorithms.tables.table import Table

CATEGORICAL = ("ontveg", "calc", "vegsys", "age", "toxicats")


@dataclass
class Species:
    region: str
    name: str
    group: str
    presences: pd.DataFrame
    backgrounds: dict

    def training(self, background):
        """`background` is "random" or "target": the distinct sites of the species' group."""
        parts = self.presences.assign(presence=1), self.backgrounds[background].assign(presence=0)
        return pd.concat(parts, ignore_index=True)

    def samples(self, background):
        return samples_from(self.training(background))

    def survey(self):
        """The predictors at the survey's sites, and whether the species was there."""
        folder = data("nceas")
        suffix = "" if (folder / f"{self.region}test_pa.csv").exists() else f"_{self.group}"
        sites, found = (pd.read_csv(folder / f"{self.region}test_{part}{suffix}.csv") for part in ("env", "pa"))
        return sites[self.presences.columns], found[self.name].to_numpy(np.int64)


def samples_from(frame, absence_type="background"):
    categorical = [name for name in frame if name in CATEGORICAL]
    return read_samples(Table.from_columns(frame), categorical=categorical, absence_type=absence_type)


def every_species():
    """Of every region in the folder."""
    for path in sorted(data("nceas").glob("*train_po.csv")):
        records, region = pd.read_csv(path), path.name.removesuffix("train_po.csv")
        columns = ["x", "y", *records.columns[6:]]
        random = pd.read_csv(path.with_name(f"{region}train_bg.csv"))[columns]
        for group, members in records.groupby("group"):
            backgrounds = {"random": random, "target": members.drop_duplicates(["x", "y"])[columns]}
            for name, own in members.groupby("spid"):
                yield Species(region, name, group, own[columns], backgrounds)
