"""Sorts alarms into cases by how they sound."""

from dataclasses import dataclass, field

import numpy as np

from asd_core.features.departure import Departure, likeness
from asd_core.monitor.readings import Reading
from asd_core.monitor.rules import RULES

_NEW_CLIP_SHARE = 0.3


@dataclass
class CaseInMind:
    number: int
    sound: Departure | None = None
    """Weighted to its latest clips, so that it follows a fault that develops."""
    sounds_like: str = ""
    clips: int = 0

    def add(self, reading: Reading) -> None:
        self.clips += 1
        self.sounds_like = reading.sounds_like or self.sounds_like
        if heard := reading.departure:
            share = max(1 / self.clips, _NEW_CLIP_SHARE)
            before = (self.sound or heard).db
            self.sound = Departure.of(share * heard.db + (1 - share) * before, heard.top_hz)


@dataclass
class Cases:
    in_mind: list[CaseInMind] = field(default_factory=list)
    """The latest heard comes last."""
    count: int = 0

    def get(self, number: int | None) -> CaseInMind | None:
        return next((case for case in self.in_mind if case.number == number), None)

    def add(self, reading: Reading, going_on: CaseInMind | None) -> CaseInMind:
        """`going_on` is the case behind the machine's present state."""
        case = self._match(reading, going_on)
        if case is None:
            self.count += 1
            case = CaseInMind(self.count)
        case.add(reading)
        self.in_mind = [*(each for each in self.in_mind if each is not case), case]
        if len(self.in_mind) > RULES.cases_in_mind:
            # Stray alarms are forgotten first, the oldest of them first.
            older = self.in_mind[: RULES.cases_in_mind // 2]
            self.in_mind.remove(min(older, key=lambda c: c.clips >= RULES.least_case_clips))
        return case

    def _match(self, reading: Reading, going_on: CaseInMind | None) -> CaseInMind | None:
        name = reading.sounds_like
        if named := [case for case in self.in_mind if name and case.sounds_like == name]:
            return named[-1]
        open_to = [case for case in self.in_mind if not (name and case.sounds_like)]
        going_on = going_on if going_on in open_to else None
        sounds = [(case, case.sound.pattern) for case in open_to if case.sound]
        if not (sounds and reading.departure):
            return going_on
        alike = likeness(reading.departure.pattern, np.stack([sound for _, sound in sounds]))
        by_number = {case.number: each for (case, _), each in zip(sounds, alike, strict=True)}
        to_present = by_number.get(going_on.number, 1) if going_on else -1
        if to_present < RULES.same_case <= alike.max():
            return sounds[int(alike.argmax())][0]
        compared = reading.departure, going_on.sound if going_on else None
        is_faint = any(each.size_db < RULES.faint_db for each in compared if each)
        # Only a clear alarm starts a second story.
        is_clear = reading.verdict == "anomalous" and not is_faint
        return None if is_clear and to_present < RULES.same_spell else going_on
