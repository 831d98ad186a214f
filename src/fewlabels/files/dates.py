"""Dates as people write them: 2024-01-31 and 31.01.2024 and 1/31/24 and 31 Jan 2024."""

import re
from itertools import product

import numpy as np
import pandas as pd

from fewlabels.files.table import Table, distinct

DATE = np.dtype("datetime64[us]")
DAY_FIRST_HINT = r"^\d\d?\."  # Those who write dates with points put the day first.

_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d"  # not 1.2.10
_NAMED_MONTH = r"(?:\d\d?[-. ]+[A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?)[-., ]+\d\d(?:\d\d)?"
_SHAPE = rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED_MONTH})(?:,?[T ]\d\d?:\d\d.*)?"

_SERIAL = r"[2-5]\d{4}(?:\.\d+)?"  # a spreadsheet's count of days, for 1954 to 2064
_DAY_ZERO = np.datetime64("1899-12-30", "us")
_DATE_NAME = re.compile(r"(?i)(?<![a-z])(?:date|datum|datetime)(?![a-z])")

_CERTAIN = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_BY_DAY_FIRST = {True: ("%d %m %Y", "%d %m %y"), False: ("%m %d %Y", "%m %d %y")}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def look_like_dates(values: pd.Series) -> np.ndarray:
    return values.str.fullmatch(_SHAPE).to_numpy(bool)


def are_serials(name: str, table: Table) -> bool:
    """Whether a column of numbers is dates whose format got lost. Only its name can show that."""
    if not _DATE_NAME.search(name):
        return False
    values, _ = distinct(table.text(name))
    return bool(values.str.fullmatch(f"(?:{_SERIAL})?").all())


def read_both_ways(values: pd.Series) -> dict[bool, np.ndarray]:
    """The values with the day first (True) and the month first, NaT where one does not fit."""
    is_serial = values.str.fullmatch(_SERIAL).to_numpy(bool)
    seconds = np.rint(values[is_serial].astype(float).to_numpy() * 86_400)
    values = values.where(look_like_dates(values), "")
    iso = values.where(values.str.match(_YEAR_FIRST), "").str.removesuffix(" UTC")
    certain = _parse(iso, "ISO8601")
    words = values.where(np.isnat(certain), "").str.replace(r"[-/., ]+", " ", regex=True)
    certain = _fill(certain, words, _CERTAIN)
    certain[is_serial] = _DAY_ZERO + seconds.astype("timedelta64[s]")
    return {order: _fill(certain, words, forms) for order, forms in _BY_DAY_FIRST.items()}


def _parse(values: pd.Series, form: str) -> np.ndarray:
    moments = pd.to_datetime(values, format=form, errors="coerce", utc=True)
    return moments.dt.tz_localize(None).to_numpy(DATE)


def _fill(dates: np.ndarray, words: pd.Series, forms: tuple[str, ...]) -> np.ndarray:
    """A copy of `dates` whose gaps are filled from the `words` that have one of the forms."""
    dates = dates.copy()
    written = (words != "").to_numpy(bool)
    gaps, before = np.flatnonzero(np.isnat(dates) & written), None
    # A rare form may be in no sample until a common one is done, so the forms come round again.
    while len(gaps) not in (0, before):
        before = len(gaps)
        for form in map("".join, product(forms, _TIMES)):
            # Failing is slow, so each form has to pass on a sample first.
            sample = gaps[:: len(gaps) // 200 + 1]
            if len(sample) and not np.isnat(_parse(words.iloc[sample], form)).all():
                dates[gaps] = _parse(words.iloc[gaps], form)
                gaps = gaps[np.isnat(dates[gaps])]
    return dates
