"""Times in a recording, as a player shows them and as people type them back."""

import re

from asd_core.errors import AsdError

_TYPED = re.compile(r"(\d{1,6}(:[0-5]\d){0,2}([.,]\d*)?|[.,]\d+) ?s?")


def clock(time_s: float, decimals: int = 0) -> str:
    """1:05, or 1:02:05 from an hour on."""
    minutes, seconds = divmod(round(time_s, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    larger = f"{hours}:{minutes:02}" if hours else minutes
    return f"{larger}:{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"


def read_time(text: str) -> float:
    """Seconds from "113.8", "113,8 s", "1:53.8" or "0:01:53.8"."""
    found = _TYPED.fullmatch(text.strip())
    if not found:
        raise AsdError(f"Write a time in seconds or with minutes, as 95 or 1:35, not {text!r}.")
    parts = reversed(found[1].replace(",", ".").split(":"))
    return sum(float(part) * 60**place for place, part in enumerate(parts))
