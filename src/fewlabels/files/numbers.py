"""Numbers as people write them: 1,234.5 and 1.234,5 and (12) and $3 and 40%."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.files.table import Column, as_bytes, as_text

_MINUS, _APOSTROPHE = "\N{MINUS SIGN}", "\N{RIGHT SINGLE QUOTATION MARK}"
_UNIT = r"[$€£¥₹%]|[A-Za-z°μ][A-Za-z/]{0,7}$"


def are_stored(column: Column) -> bool:
    """Whether the format itself stores the column as numbers."""
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_kind(column.type) for is_kind in kinds)


def read_plain(column: Column) -> np.ndarray | None:
    """The fast way, for cells that are all empty or written as programs write numbers."""
    if are_stored(column):
        return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    text = as_text(column)
    empty = pc.equal(text, "")
    if pc.any(empty).as_py():
        text = pc.if_else(empty, None, text)
    try:
        return text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def common_unit(values: pd.Series) -> str:
    """Only the unit that most values carry counts, so that 5k among plain numbers is not 5."""
    units = values[values.str.contains(r"\d")].head(1000).str.findall(_UNIT).str.join(" ")
    return units.mode().iloc[0] if len(units) else ""


def read_both_ways(values: pd.Series, unit: str) -> dict[str, np.ndarray]:
    """The values without their `unit` under each decimal mark, NaN where one does not fit."""
    if _holds_any(values, _MINUS + _APOSTROPHE):
        values = values.str.replace(_MINUS, "-").str.replace(_APOSTROPHE, "'")
    values = _without(unit, values)
    if values.str.endswith(")").any():
        values = values.str.replace(r"^\((.+)\)$", r"-\1", regex=True)
    if values.str.endswith("-").any():
        values = values.str.replace(r"^([^-]+)-$", r"-\1", regex=True)
    if _holds_any(values, "eE") and values.str.fullmatch("(?i)true|false").any():
        values = values.str.lower().replace({"true": "1", "false": "0"})
    scale = 100 if unit == "%" else 1  # as a workbook stores a percentage
    return {mark: _read(values, mark) / scale for mark in ".,"}


def proven_marks(values: pd.Series) -> set[str]:
    """The decimal marks without which some of the values would not be numbers."""
    ways = read_both_ways(values, common_unit(values))
    point, comma = (~np.isnan(reading) for reading in ways.values())
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _without(unit: str, values: pd.Series) -> pd.Series:
    if not unit:
        return values
    bare = values.str.replace(rf" ?{re.escape(unit)} ?", "", regex=True)
    # Among percentages, a bare 0.4 may mean 0.4% or 40%.
    return bare.mask(bare == values, "") if unit == "%" else bare


def _read(values: pd.Series, mark: str) -> np.ndarray:
    between = "[, ']" if mark == "." else "[. ']"
    grouped = rf"[1-9]\d{{0,2}}(?:{between}\d{{3}})+|[1-9]\d?(?:{between}\d\d)+{between}\d{{3}}"
    grammar = rf"[+-]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    fits = values.str.fullmatch(grammar.replace(r"\d", "[0-9]")).to_numpy(bool)  # no other digits
    plain = values[fits]
    if _holds_any(plain, between[1:-1]):
        plain = plain.str.replace(between, "", regex=True)
    if mark != ".":
        plain = plain.str.replace(mark, ".")
    numbers = np.full(len(values), np.nan)
    numbers[fits] = pa.array(plain).cast(pa.float64())
    return numbers


def _holds_any(values: pd.Series, characters: str) -> bool:
    held = as_bytes(pa.array(values))
    return any(character.encode() in held for character in characters)
