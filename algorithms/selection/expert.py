"""Expert knowledge as a priority for each predictor."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import InputError
from ..text import find_name, match_names


def read_priorities(text: str, names: Sequence[str]) -> dict[str, float]:
    """Return the priorities in a text with a list of predictors on each line.

    A mention adds 1, or the number after an equals sign.

    Nested lists thus rank predictors by the last list they survive in, and several experts' lists are votes.
    """
    priorities: dict[str, float] = {}
    for line in text.splitlines():
        for entry in filter(str.strip, line.split(";")):
            for part in (
                [entry] if find_name(entry, names) else re.split(r",(?!\d+\s*$)|\t", entry) if "=" in entry else [entry]
            ):
                name, number = (part, "1") if find_name(part, names) or "=" not in part else part.rsplit("=", 1)
                if not re.fullmatch(r"\s*\d+([.,]\d+)?\s*", number):
                    raise InputError(
                        f"The priority in “{part.strip()}” is not a number of 0 or more. Write it as bio1=3."
                    )
                for found in match_names(name.split("\t"), names, "expert's predictor", "predictors"):
                    priorities[found] = priorities.get(found, 0) + float(number.replace(",", "."))
    return priorities
