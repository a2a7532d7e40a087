"""The sets of synthetic recordings that `benchmarks.jobs` works on."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import fan_clips

MOST_REPORTED = 100
_LEAST_FAULTS = 3

Times = dict[str, float]
"""Seconds, by job."""


@dataclass(frozen=True)
class Case:
    """As many new clips as healthy ones. Laid out as MIMII is, so that it can be evaluated."""

    root: Path
    clips: int
    rate: int
    channels: int

    @property
    def title(self) -> str:
        return f"{self.clips:,}, {self.rate // 1000} kHz, {self.channels} ch"

    @property
    def folder(self) -> Path:
        return self.root / f"{self.clips}-{self.rate}-{self.channels}"

    @property
    def data_set(self) -> Path:
        return self.folder / "fan"

    @property
    def healthy(self) -> Path:
        return self.data_set / "id_00" / "normal"

    @property
    def faults(self) -> Path:
        return self.data_set / "id_00" / "abnormal"

    @property
    def new(self) -> Path:
        """One in twenty is faulty, and those come first."""
        return self.folder / "new"

    @property
    def reported(self) -> list[Path]:
        return sorted(self.new.iterdir())[:MOST_REPORTED]

    def write(self) -> None:
        if self.folder.exists():
            return
        faults = max(_LEAST_FAULTS, self.clips // 20)
        good = fan_clips(2 * self.clips, rate=self.rate, microphones=self.channels)
        bad = list(fan_clips(faults, rate=self.rate, microphones=self.channels, fault="bearing"))
        for folder in (self.healthy, self.faults, self.new):
            folder.mkdir(parents=True)
        for number in range(self.clips):
            name = f"{number:08}.wav"
            (self.healthy / name).write_bytes(next(good))
            (self.new / name).write_bytes(bad[number] if number < faults else next(good))
            if number < faults:
                (self.faults / name).write_bytes(bad[number])
