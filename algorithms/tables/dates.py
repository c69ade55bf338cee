"""The year of each record, from dates in the ways that people write them."""

from __future__ import annotations

import math
import re
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ..errors import InputError
from ..runtime.monitor import note, warn
from ..text import count, listing, match_names
from .columns import as_text, example_values, find_column, has_word

_YEAR_HEADERS = "year|yr|yyyy|annee|ano|anio|anno|jahr|jaar|год|年|年份"
_DATE_HEADERS = ("eventdate", "observedon", "observationdate", "date")
_DATE_WORDS = rf"\w*date|date\w*|datum|fecha|data|дата|\w*日期|timestamp|when|collected|{_YEAR_HEADERS}"
# These dates tell when the record was handled, and not when the species was found.
_OTHER_DATES = (
    r"\w*(modif|identif|determin|creat|updat|edit|interpret|upload|download|publi|enter|entry|digiti|georef|crawl|pars|"
    r"access|export|import|birth|added|valid|verif)\w*|det|dataset\w*|database\w*|geodetic\w*"
)
_TIME = r"(?:T|\b)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[AaPp][Mm]|Z|UTC|[-+]\d\d:?\d\d)?"
_MONTH = r"(?:[^\W\d_]{3,}\.?|[IVXivx]+)"
_SHORT_DATE = rf"(\d\d?)([-/. ])\s*(\d\d?|{_MONTH})[-/. ]\s*'?(\d\d?)"
_SHORT_YEAR = rf"(?:{_MONTH}[-/. ]*(?:\d\d?(?:st|nd|rd|th)?[-/., ]+)?|\d\d?{_MONTH})'?(\d\d)"
_EARLIEST_YEAR = 1500
_EXCEL_EPOCH = date(1899, 12, 30)


def record_years(frame: pd.DataFrame, field: str = "") -> np.ndarray:
    """Return each record's year, or NaN, from `field` or else from the columns that hold dates.

    Fails if there is none.
    """
    names = match_names([field], list(frame.columns), "date field", "fields") if field else _date_columns(frame)
    years, undated, used = np.full(len(frame), np.nan), np.ones(len(frame), bool), []
    for name in names:
        if np.isnan(years).any():
            found = years_in(frame[name][np.isnan(years)])
            used += [name] * bool(np.isfinite(found).any())
            undated &= (as_text(frame[name]) == "").to_numpy()
            years[np.isnan(years)] = found
    if not used:
        seen = f"“{names[0]}” holds no date that can be read" if names else "no column seems to hold dates"
        raise InputError(
            f"The records cannot be filtered by year, since {seen}. Set DATE_FIELD to a field with years or with "
            "dates such as 1950-06-01, or clear the first and last year."
        )
    note(f"Years are from {listing(used, quote=True)}.")
    if (unreadable := np.isnan(years) & ~undated).any():
        warn(f"The date of {count(int(unreadable.sum()), 'record')} cannot be read, so no year rules them out.")
    if undated.any():
        note(f"No year rules out the {count(int(undated.sum()), 'record')} without a date.")
    return years


def _date_columns(frame: pd.DataFrame) -> list[str]:
    """Return the usual columns for a record's year and date, or else others that agree on its year."""
    usual = (find_column(frame.columns, pattern) for pattern in (_YEAR_HEADERS, *_DATE_HEADERS))
    names = [name for name in usual if name is not None and (as_text(frame[name]) != "").any()]
    others = [name for name in frame.columns if name not in names and not has_word(name, _OTHER_DATES)]
    others = [name for name in others if _holds_dates(frame[name])]
    if not names and len(others) > 1:
        years = pd.DataFrame({name: years_in(frame[name]) for name in others})
        if (years.max(axis=1) > years.min(axis=1)).any():
            raise InputError(
                f"The fields {listing(others, quote=True)} give different years. Set DATE_FIELD to the one that "
                "says when the species was found."
            )
    return names + others


def _holds_dates(column: pd.Series) -> bool:
    values = example_values(column)
    if not has_word(str(column.name), _DATE_WORDS):
        # Under any other header, only whole dates count: a number such as 1950 could be a height.
        whole = rf"(?:\d{{1,4}}[-/. ](?:\d\d?|{_MONTH})[-/. ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})\s*(?:{_TIME})?"
        if len(values) == 0 or values.str.fullmatch(whole).mean() < 0.8:
            return False
    return any(re.fullmatch(_SHORT_DATE, text) or math.isfinite(_year(text, False, False)) for text in values)


def years_in(column: pd.Series) -> np.ndarray:
    """Return the year of each cell, or NaN. A year of two digits is the latest such year that is not in the future."""
    codes, distinct = pd.factorize(as_text(column).to_numpy())
    texts = [re.sub(_TIME, "", text).strip() for text in distinct]
    bare = has_word(str(column.name), _YEAR_HEADERS)
    year_first = _year_comes_first(texts, str(column.name))
    years = np.array([_year(text, year_first, bare) for text in texts], float)
    if (short := years < 100).any():
        now = date.today().year
        years[short] = now - (now - years[short]) % 100
        example = int(np.argmax(short))
        warn(
            f"“{column.name}” has years of two digits, which are read as {now - 99} to {now}: "
            f"“{distinct[example]}” is in {years[example]:.0f}."
        )
    return years[codes]


def _year_comes_first(texts: list[str], name: str) -> bool:
    """Return whether dates such as 50-06-01 start with the year, as told by numbers that cannot be days."""
    found = [match for text in texts if (match := re.fullmatch(_SHORT_DATE, text))]
    first, last = (any(not 0 < int(match[group]) <= 31 for match in found) for group in (1, 4))
    if first != last:
        return first
    # By custom the year comes last, except between dashes with the month as a number.
    if unclear := [match[0] for match in found if first or (match[2] == "-" and match[3].isdigit())]:
        raise InputError(
            f"In the field “{name}”, the date “{unclear[0]}” could start or end with its year. "
            "Write the years with four digits."
        )
    return False


def _year(text: str, year_first: bool, bare: bool) -> float:
    """Return the year as it is written, with two or four digits. With `bare`, a number under 100 is a year."""
    if match := re.fullmatch(r"(-?\d+)(?:[.,]\d+)?", text):
        return _year_of_number(match[1], bare)
    if match := re.search(r"(?<!\d)(1[5-9]\d\d|20\d\d)(?:\d{4})?(?!\d)", text):
        return int(match[1])
    if match := re.fullmatch(_SHORT_DATE, text):
        return int(match[1 if year_first else 4])
    return int(match[1]) if (match := re.fullmatch(_SHORT_YEAR, text)) else math.nan


def _year_of_number(digits: str, bare: bool) -> float:
    """Return the year from a year, a spreadsheet's day number, digits such as 19500601, or seconds or milliseconds
    since 1970.
    """
    number, latest = int(digits[:20]), date.today().year + 1
    if _EARLIEST_YEAR <= number <= latest or (bare and 0 < number < 100):
        return number
    if latest < number < (date(latest, 1, 1) - _EXCEL_EPOCH).days and number != 9999:
        return (_EXCEL_EPOCH + timedelta(number)).year
    month = "(?:0[1-9]|1[0-2])"
    for pattern in (rf"(\d{{4}}){month}(?:[0-3]\d(?:\d{{4}}|\d{{6}})?)?", r"[0-3]?\d[0-3]\d(\d{4})"):
        if (match := re.fullmatch(pattern, digits)) and _EARLIEST_YEAR <= int(match[1]) <= latest:
            return int(match[1])
    seconds = number / 1000 if abs(number) > 1e10 else number
    return (date(1970, 1, 1) + timedelta(seconds=seconds)).year if 1e8 < abs(number) < 1e13 else math.nan
