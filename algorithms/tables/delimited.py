"""Delimited text as people save it: any usual separator, a title above the header, empty rows."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from .. import defaults
from ..errors import InputError
from ..runtime.monitor import checkpoint
from ..runtime.tasks import run_tasks
from ..text import unique_names

HEADER_WITHIN = 100
_BATCH = 10_000
# Cells that are read beyond the header's last, to notice rows that have too many.
_SPARE_CELLS = 4

IsHeader = Callable[[Sequence[str]], bool]


class NoHeader(InputError):
    """An error for a file in which no line near the top has the wanted columns.

    `read_cells` gives the file's first line as the message.
    """


def decode_text(content: bytes, name: str) -> str:
    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # Valid UTF-8 is no accident, though in a table of signs and digits Windows-1252 may score better.
    match = next((one for one in matches if one.encoding == "utf_8" and b"\0" not in content), matches.best())
    text = "\0" if match is None else str(match)
    if "\0" in text:
        raise InputError(f"{name} is not a text table. Save it as “CSV UTF-8” and import that.")
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Choose the file that holds the records.")
    return text


def lines_of(text: str) -> list[str]:
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")


def find_header(lines: Sequence[str], is_header: IsHeader | None) -> tuple[int, str] | None:
    """Return the position of the header line, and its separator. Without `is_header`, it is the first full line."""
    top = lines[:HEADER_WITHIN]
    if is_header is None:
        filled = [line for line in top if line.strip()]
        separator = next((one for one in "\t;,|" if sum(one in line for line in filled) > len(filled) / 2), "\t")
        start = first_full_row([_cells(line, separator) for line in top])
        return None if start is None else (start, separator)
    for start, line in enumerate(top):
        # Spaces separate only where nothing else does, or a title could pass for the header.
        spaces = " " * (not re.search("[\t;,|]", "".join(lines[start : start + 5])))
        for separator in [one for one in "\t;,|" + spaces if one in line] or "\t":
            if is_header(_cells(line, separator)):
                return start, separator
    return None


def first_full_row(rows: Sequence[Sequence[str]]) -> int | None:
    """Return the position of the first row with about as many filled cells as is usual, which a title lacks."""
    sizes = np.array([sum(map(bool, row)) for row in rows])
    if not sizes.any():
        return None
    usual = np.median(sizes[sizes > 0])
    # The header lacks a cell for R's row names.
    return int(np.argmax(sizes >= (usual - 1 if usual > 2 else usual)))


def read_delimited(text: str, name: str, is_header: IsHeader | None) -> pd.DataFrame:
    """Return the cells under the header as text, indexed by line number."""
    lines = lines_of(text)
    del text
    if len(lines) > defaults.MAX_ROWS + HEADER_WITHIN:
        raise InputError(f"{name} has over {defaults.MAX_ROWS:,} rows. Split it by species or region.")
    found = find_header(lines, is_header)
    if found is None:
        raise NoHeader(next(line.strip() for line in lines if line.strip())[:200])
    start, separator = found
    lines = lines[start:]
    width = len(_cells(lines[0], separator))
    # Where every line is a whole row, a quote that never closes (GBIF has them) is only text.
    quoted = separator == " " or {line.count(separator) for line in lines if line and not line.isspace()} != {width - 1}
    # A quoted cell may span lines, so only unquoted text can be cut into batches for the threads.
    batches = [lines] if quoted else [lines[at : at + _BATCH] for at in range(0, len(lines), _BATCH)]
    try:
        parse = partial(_parse, separator=separator, width=width + _SPARE_CELLS * quoted, quoted=quoted)
        frame = pd.concat(list(run_tasks(parse, batches)))
    except pd.errors.ParserError as error:
        odd = next((number for number, line in enumerate(lines, start + 1) if line.count('"') % 2), start + 1)
        raise _open_quote(odd, name) from error
    frame.index = _line_numbers(frame, lines, start + 1, name)
    frame = _trimmed(frame, unquote=not quoted)
    return apply_header(_within_header(frame, width, name) if quoted else frame)


def _parse(lines: Sequence[str], separator: str, width: int, quoted: bool) -> pd.DataFrame:
    """Return the first `width` cells of each row."""
    # A first line of numbers sets the width, whatever the rows below it hold.
    content = "\n".join([separator.join(map(str, range(width))), *lines, ""]).encode()
    parts = []
    with pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        usecols=range(width),
        index_col=False,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=quoted,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        low_memory=False,
        chunksize=_BATCH,
    ) as batches:
        for part in batches:
            checkpoint()
            parts.append(part)
    return pd.concat(parts).set_axis(range(width), axis=1)


def _cells(line: str, separator: str) -> list[str]:
    """Return the cells of one line, or none if a quote stays open."""
    line = line[:100_000].rstrip(" ")
    try:
        cells = [cell.strip() for cell in _parse([line], separator, line.count(separator) + 1, True).to_numpy()[0]]
    except (pd.errors.ParserError, IndexError):
        return []
    # A separator within quotes starts no cell.
    return cells[: len(cells) - sum(cell.count(separator) for cell in cells)]


def _line_numbers(frame: pd.DataFrame, lines: Sequence[str], first: int, name: str) -> np.ndarray:
    """Return the line on which each row starts. Fails if stray quotes have joined several rows into one cell."""
    if len(frame) == len(lines):
        return np.arange(len(frame)) + first
    columns = (cells for column in frame if "\n" in "".join(cells := frame[column].to_numpy().tolist()))
    broken = [(row, cell) for cells in columns for row, cell in enumerate(cells) if "\n" in cell]
    spans = np.ones(len(frame), int)
    for row, cell in broken:
        spans[row] += cell.count("\n")
    starts = np.cumsum(spans) - spans
    for row, cell in sorted(broken):
        if '"' + cell.replace('"', '""') + '"' not in "\n".join(lines[starts[row] : starts[row] + spans[row]]):
            raise _open_quote(starts[row] + first, name)
    return starts + first


def _open_quote(line: int, name: str) -> InputError:
    return InputError(f"Line {line} of {name} opens a quote that does not close. Remove or close it.")


def _trimmed(frame: pd.DataFrame, unquote: bool) -> pd.DataFrame:
    for column in frame:
        checkpoint()
        # Trimming every cell of a large file is slow, and few columns need it.
        joined = "\n".join(["", *frame[column].to_numpy().tolist(), ""])
        if not any(mark in joined for mark in '"\t\xa0\u3000') and not (
            " " in joined and (" \n" in joined or "\n " in joined)
        ):
            continue
        codes, distinct = pd.factorize(frame[column].to_numpy())
        cells = [cell.strip() for cell in distinct]
        if unquote:
            cells = [c[1:-1].replace('""', '"').strip() if len(c) > 1 and c[0] == c[-1] == '"' else c for c in cells]
        frame[column] = pd.Series(np.array(cells, object)[codes], frame.index, object, copy=False)
    return frame


def _within_header(frame: pd.DataFrame, width: int, name: str) -> pd.DataFrame:
    """Return the frame without its spare columns, which must be empty unless the rows start with R's row names."""
    beyond = frame.iloc[:, width:].to_numpy() != ""
    if not beyond.any():
        return frame.iloc[:, :width]
    labels = frame[0].iloc[1:][(frame.iloc[1:] != "").any(axis=1)]
    if not beyond[:, 1:].any() and _are_row_names(labels, frame.loc[labels.index, width]):
        frame = frame.iloc[:, : width + 1].copy()
        frame.iloc[0] = ["row", *frame.iloc[0, :width]]
        return frame
    row = int(np.argmax(beyond.any(axis=1)))
    cells = width + 1 + np.flatnonzero(beyond[row])[-1]
    raise InputError(
        f"Line {frame.index[row]} of {name} has {cells} cells{' or more' * bool(beyond[row, -1])}, but the header has "
        f"{width}. Put quotes around cells that hold the separator, such as numbers with a decimal comma."
    )


def _are_row_names(first: pd.Series, last: pd.Series) -> bool:
    """Return whether the first cells are R's row numbers: whole and unique, in rows with one cell too many."""
    return bool(len(first) > 1 and first.is_unique and first.str.fullmatch(r"\d+").all() and (last != "").all())


def apply_header(frame: pd.DataFrame) -> pd.DataFrame:
    """Name the columns by the first row. Drop empty rows, repeats of the header, and empty nameless columns."""
    header, frame = list(frame.iloc[0]), frame.iloc[1:]
    first = frame[0].to_numpy()
    suspects = frame[(first == "") | (first == header[0])]
    if len(suspects):
        frame = frame.drop(index=suspects.index[(suspects == "").all(axis=1) | (suspects == header).all(axis=1)])
    kept = [place for place, name in enumerate(header) if name or (frame[place] != "").any()]
    frame = frame if len(kept) == len(header) else frame[kept]
    frame.columns = unique_names([header[at] or f"column_{at + 1}" for at in kept])
    return frame
