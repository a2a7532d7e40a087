"""Clips from a sound card at regular times, through faults of the card or the disk."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime

from asd_core.errors import AsdError
from asd_core.recording import takes
from asd_core.recording.sound_card import SoundCard, SoundCardError
from asd_core.workspace.intake import Intake, Line, refusal_line
from asd_core.workspace.machines import Machine


def turns(
    every_s: float,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], object] = time.sleep,
) -> Iterator[None]:
    """The first is now. After one that ran over, the next is at once, and none is made up for."""
    due = clock()
    while True:
        yield
        due = max(due + every_s, clock())
        sleep(max(0, due - clock()))


class Listener:
    def __init__(
        self, intake: Intake, machine: Machine, card: SoundCard, remark: Callable[[str], object]
    ) -> None:
        self._intake, self._machine, self._card, self._remark = intake, machine, card, remark
        self._was_gone = False

    def clip(self, seconds: float, *, label: str = "") -> Line:
        """`asd watch`'s line. Where there is no clip, it is `unusable`, and says why."""
        try:
            flac, started = self._card.record(seconds)
        except SoundCardError as error:
            if not self._was_gone:
                self._remark(f"{error} It will be tried again at each turn.")
            self._was_gone = True
            return self._failure(error)
        if self._was_gone:
            self._remark("The sound card is back.")
        self._was_gone = False
        try:
            intake, source = self._intake, takes.named(flac, "flac", started)
            clip = intake.keep(intake.hear(source, self._machine.id, label=label, time=started))
            line = intake.line(clip)
        except AsdError as error:
            return self._failure(error)
        # With no model to say so, a dead microphone would go unnoticed.
        return line if clip.usable else line | {"verdict": "unusable", "problem": clip.problem}

    def _failure(self, error: AsdError) -> Line:
        now = datetime.now().isoformat(timespec="seconds")
        known = {"file": None, "machine": self._machine.name, "time": now}
        return refusal_line("", str(error)) | known
