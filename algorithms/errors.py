"""Errors that are written for the user."""

from .redaction import without_credentials


class InputError(ValueError):
    """An error in something that the user gave. The message says what was seen and what to do."""

    def __str__(self) -> str:
        return without_credentials(super().__str__())


class Cancelled(Exception):
    """The user stopped the run. A message says what was kept."""
