"""One clip from a sound card.

Each is made by a new process. PortAudio lists the devices only once, as it starts, so it never
sees a card come back; and a card that is pulled out can hang it or abort it.
"""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from asd_core.audio.sound import Audio
from asd_core.errors import AsdError
from asd_core.recording import portaudio

_PATIENCE_S = 20
_SLOT = re.compile(r" \(hw:\d+,\d+\)$")
"""ALSA's number for a card, which may change when it is plugged in again."""


class SoundCardError(AsdError):
    pass


@dataclass
class SoundCard:
    device: str | None = None
    """Words from its name. None is the system's default."""
    rate: int | None = None
    channels: int = 1
    name: str = ""
    """Of the card that gave the first clip. No other may stand in for it."""

    def record(self, seconds: float) -> tuple[bytes, datetime]:
        """A FLAC file with all 24 bits that a converter can give, and when it began."""
        request = {"device": self.device, "rate": self.rate, "channels": self.channels}
        facts, raw = _ask(request | {"seconds": seconds}, seconds)
        name = _SLOT.sub("", facts["name"])
        self.name = self.name or name
        if name != self.name:
            raise SoundCardError(f"{self.name} is gone, and the system offers {name} in its place.")
        samples = np.frombuffer(raw, np.int32).reshape(-1, self.channels).T
        flac = Audio(samples, facts["rate"]).encoded("FLAC", "PCM_24")
        return flac, datetime.fromtimestamp(facts["started"])


def inputs() -> list[dict[str, Any]]:
    """Each has a `name`, `system`, `channels`, `rate` and `is_default`."""
    return _ask({}, 0)[0]["inputs"]


def _ask(request: dict[str, Any], seconds: float) -> tuple[dict[str, Any], bytes]:
    command = [sys.executable, "-P", portaudio.__file__, json.dumps(request)]
    try:
        ended = subprocess.run(command, capture_output=True, timeout=seconds + _PATIENCE_S)
    except subprocess.TimeoutExpired:
        raise SoundCardError("The sound card stopped giving sound.") from None
    if ended.returncode:
        last_words = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SoundCardError(f"The sound card's driver failed. {last_words}".strip())
    head, _, samples = ended.stdout.partition(b"\n")
    facts = json.loads(head)
    if cause := facts.get("error"):
        if "library not found" in cause:
            raise AsdError("Recording needs PortAudio. Run `sudo apt install libportaudio2`.")
        raise SoundCardError(f"The sound card could not be read: {' '.join(cause.split())}.")
    return facts, samples
