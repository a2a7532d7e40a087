"""Progress reports. A callback cancels the work by raising."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and what is being done."""


def silent(share: float, message: str) -> None:
    """The callback for when nobody is watching."""


def span(progress: Progress, start: float, end: float) -> Progress:
    """A callback for one step, whose 0 to 1 fills `start` to `end` of the whole."""
    return lambda share, message: progress(start + share * (end - start), message)
