"""The demo's recordings. Listing them is instant; each sound is made when it is asked for."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Literal

import numpy as np

from asd_core.arrays import Array
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.synthetic.machines import FAULTS, LEVEL_DBFS, SEVERITIES, machine_sound
from asd_core.synthetic.noises import noise_sound
from asd_core.synthetic.room import at_microphones, hall_noise
from asd_core.synthetic.signals import gain

RATE = 16_000
DURATION_S = 10.0
_HEALTHY, _NEW, _SUPPORTING = 20, 16, 6
_NEIGHBOURS = ("ventilation", "engine", "coloured", "gusts", "hum")

Role = Literal["healthy", "new", "clean", "noise", "earlier"]


@dataclass(frozen=True)
class Scene:
    kind: str
    story: str
    faults: dict[int, tuple[str, float]]
    """By place among the new clips."""
    microphones: int = 1
    neighbour_db: float = -38.0
    """Another source in the hall, different in every clip, against the machine."""
    earlier_fault: tuple[str, float] | None = None


@dataclass(frozen=True)
class DemoClip:
    scene: Scene
    role: Role
    """"healthy" trains; "new" is to be scored; "clean" is machine only; "noise" is noise only;
    "earlier" is of a fault that was repaired before the healthy clips."""
    seed: int
    time: datetime
    fault: str = ""
    severity: float = 0.0

    @property
    def name(self) -> str:
        """Tells the truth about the clip, so that a verdict can be checked against it."""
        grade = min(SEVERITIES, key=lambda word: abs(SEVERITIES[word] - self.severity))
        what = {"clean": "machine-only", "noise": "noise-only"}.get(self.role, "healthy")
        what = f"faulty_{grade}-{self.fault}" if self.fault else what
        return f"synthetic-{self.scene.kind}_{self.time:%Y-%m-%d_%H%M}_{what}.flac"

    def audio(self) -> Audio:
        """(microphones, samples)"""
        sound = np.zeros((self.scene.microphones, round(RATE * DURATION_S)), np.float32)
        if self.role != "noise":
            machine = machine_sound(
                self.scene.kind, seed=self.seed, fault=self.fault, severity=self.severity
            )
            sound += self._placed(machine, place=0)
        if self.role != "clean":
            sound += self._background()
        return Audio(sound, RATE)

    def source(self) -> Source:
        """The clip as a FLAC file in memory."""
        return Source(self.name, self.audio().encoded("FLAC", "PCM_16"))

    def _background(self) -> Array:
        rows = range(self.scene.microphones)
        hall = np.stack([hall_noise(seed=8 * self.seed + row) for row in rows])
        neighbour = noise_sound(_NEIGHBOURS[self.seed % len(_NEIGHBOURS)], seed=self.seed)
        neighbour = gain(self.scene.neighbour_db) * self._placed(neighbour, place=1 + self.seed)
        return gain(LEVEL_DBFS) * (gain(-8) * hall + neighbour)

    def _placed(self, sound: Array, place: int) -> Array:
        if self.scene.microphones == 1:
            return sound
        return at_microphones(sound, RATE, microphones=self.scene.microphones, place=place)


@dataclass(frozen=True)
class DemoMachine:
    name: str
    story: str
    clips: tuple[DemoClip, ...]

    def having(self, role: Role) -> list[DemoClip]:
        """Oldest first."""
        return [clip for clip in self.clips if clip.role == role]


def _scattered(kind: str) -> dict[int, tuple[str, float]]:
    first, second, third = FAULTS[kind]
    subtle, clear, gross = SEVERITIES.values()
    return {3: (first, subtle), 7: (second, clear), 10: (third, clear), 13: (first, gross)}


_SCENES = (
    Scene(
        "fan",
        "A bearing wears, as one did before: the last days grow steadily worse.",
        {8 + step: ("bearing", 0.3 + 0.1 * step) for step in range(8)},
        earlier_fault=("bearing", 0.7),
    ),
    Scene("valve", "Single faults, from subtle to gross.", _scattered("valve")),
    Scene("slider", "Single faults, from subtle to gross.", _scattered("slider")),
    Scene(
        "pump",
        "Four fixed microphones, beside loud neighbours that change from clip to clip.",
        _scattered("pump"),
        microphones=4,
        neighbour_db=-5,
    ),
)


def demo_machines(today: date | None = None) -> list[DemoMachine]:
    """Each has a clip a day up to yesterday. Only names and times depend on `today`."""
    morning = datetime.combine(today or date.today(), time(9))
    machines = []
    for number, scene in enumerate(_SCENES):
        first = morning - timedelta(days=_HEALTHY + _NEW, minutes=-15 * number)
        plan: list[tuple[Role, timedelta]] = [
            ("healthy" if day < _HEALTHY else "new", timedelta(days=day))
            for day in range(_HEALTHY + _NEW)
        ]
        plan += [("clean", timedelta(days=day, hours=11)) for day in range(_SUPPORTING)]
        plan += [("noise", timedelta(days=day, hours=3)) for day in range(_SUPPORTING)]
        clips = tuple(
            DemoClip(
                scene,
                role,
                100 * number + place,
                first + after,
                *scene.faults.get(place - _HEALTHY, ("", 0.0)),
            )
            for place, (role, after) in enumerate(plan)
        )
        if scene.earlier_fault:
            before = first - timedelta(days=2)
            clips += (DemoClip(scene, "earlier", 100 * number + 99, before, *scene.earlier_fault),)
        machines.append(DemoMachine(f"Synthetic {scene.kind}", scene.story, clips))
    return machines
