"""Installed fonts for the letters that matplotlib's own font lacks, such as Chinese ones."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def add_fallback_fonts(figure: Figure) -> None:
    """Give a figure's texts the font families that they need beside the default one."""
    for axes in figure.axes:
        # Ticks get their texts only when asked for them.
        for axis in (axes.xaxis, axes.yaxis):
            if axis.have_units():
                axis.get_majorticklabels()
    texts = figure.findobj(Text)
    letters = {letter for text in texts for letter in text.get_text() if not letter.isascii()}
    if missing := frozenset(map(ord, letters)) - _default_letters():
        for text in texts:
            text.set_fontfamily(["sans-serif", *_families_with(missing)])


@cache
def _default_letters() -> frozenset[int]:
    return frozenset(FT2Font(font_manager.findfont("DejaVu Sans")).get_charmap())


@cache
def _families_with(missing: frozenset[int]) -> tuple[str, ...]:
    families = []
    for entry in _plain_fonts():
        with suppress(OSError, RuntimeError):
            font = FT2Font(entry.fname)
            if found := {code for code in missing if font.get_char_index(code)}:
                families.append(entry.name)
                missing -= found
        if not missing:
            break
    return tuple(families)


def _plain_fonts() -> Iterator[font_manager.FontEntry]:
    """Yield upright fonts, sans-serif first. Those installed since matplotlib made its list come last."""
    known = font_manager.fontManager.ttflist
    yield from _ranked(known)
    before = len(known)
    for path in sorted(set(font_manager.findSystemFonts()) - {entry.fname for entry in known}):
        with suppress(OSError, RuntimeError, ValueError):
            font_manager.fontManager.addfont(path)
    yield from _ranked(known[before:])


def _ranked(fonts: list[font_manager.FontEntry]) -> list[font_manager.FontEntry]:
    # A font of last resort has a box for every letter.
    usable = [
        font for font in fonts if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")
    ]
    return sorted(usable, key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name, font.fname))
