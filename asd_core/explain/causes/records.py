"""A likely cause, and the measurements that speak for it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from asd_core.explain.fault_frequencies import Mechanics
from asd_core.explain.sentences import band, decibels, listed
from asd_core.explain.signals import Spectrum

CauseName = Literal[
    "outer race",
    "inner race",
    "rolling element",
    "cage",
    "bearing",
    "unbalance",
    "misalignment",
    "looseness",
    "gear tooth",
    "uneven firing",
    "leak",
    "rubbing",
]
Pattern = Literal["impacts", "smeared impacts", "swelling", "firing", "tones", "sidebands", "hiss"]

_IN_WORDS: dict[CauseName, tuple[str, str]] = {
    "outer race": ("damage to the bearing's outer race", "Check the bearing and its lubrication."),
    "inner race": ("damage to the bearing's inner race", "Check the bearing and its fit."),
    "rolling element": ("a damaged ball or roller", "Check the bearing and its lubrication."),
    "cage": ("a damaged bearing cage", "Check the bearing soon: a cage can fail quickly."),
    "bearing": ("a damaged bearing", "Check the bearings and their lubrication."),
    "unbalance": ("unbalance", "Check the rotor for dirt, damage and lost weights."),
    "misalignment": ("misalignment", "Check the coupling and the alignment of the shafts."),
    "looseness": ("looseness", "Check the mounting bolts and the bearings' fits."),
    "gear tooth": ("a damaged gear tooth", "Check the teeth, and the oil for metal."),
    "uneven firing": ("uneven firing", "Check each cylinder's ignition, fuel and compression."),
    "leak": ("a leak", "Check seals, joints and valve seats."),
    "rubbing": ("rubbing", "Check guards, seals and clearances for marks."),
}


@dataclass(frozen=True)
class Line:
    label: str
    """Such as "2 × BPFO"."""
    hz: float
    db: float
    """Its height over the spectrum around it."""


@dataclass(frozen=True)
class Shaft:
    hz: float
    source: Literal["given", "confirmed", "sound"]
    """Only given, given and then measured in the sound, or worked out from the sound alone."""


@dataclass(frozen=True)
class Evidence:
    pattern: Pattern
    harmonics: tuple[Line, ...] = ()
    sidebands: tuple[Line, ...] = ()
    rate_hz: float | None = None
    """The rate found, of which `harmonics` are multiples."""
    rate_name: str = ""
    expected_hz: float | None = None
    """What the mechanics give for that rate."""
    spacing_name: str = ""
    """The rate that sets the sidebands apart."""
    shaft: Shaft | None = None
    band_hz: tuple[float, float] | None = None
    """Where the sound pulses or hisses, if one band was listened to."""
    over_healthy_db: float | None = None
    """None where the healthy recordings cannot be compared at this rate."""
    spectrum: Spectrum | None = field(default=None, repr=False, compare=False)
    """In dB: the heights among which the lines were found, or a hiss's rise over healthy."""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.finding, *self.details]))

    @property
    def is_of_pulsing(self) -> bool:
        """Whether its lines lie in the envelope's spectrum, not the sound's."""
        return self.pattern not in ("tones", "sidebands", "hiss")

    @property
    def finding(self) -> str:
        """The change that matters, in one sentence."""
        rate = f"{rate_text(self.rate_hz or 0)} times a second"
        more = decibels(self.over_healthy_db or 0)
        match self.pattern:
            case "impacts" if self.rate_name:
                return f"Impacts repeat {rate}, at {self.rate_name}."
            case "impacts":
                return f"Impacts repeat {rate}, which is no whole multiple of the shaft's speed."
            case "smeared impacts":
                return f"Impacts come and go at about {rate}, {self.rate_name}."
            case "swelling":
                return f"The sound swells once a turn, {rate}, more than when healthy."
            case "firing":
                return (
                    f"The engine pulses once a cycle, {rate}. Against its firing, that is {more} "
                    "stronger than when healthy."
                )
            case "tones":
                orders = listed([f"{line.hz / (self.rate_hz or 1):.2g}" for line in self.harmonics])
                tones, are = ("tones", "are") if self.harmonics[1:] else ("tone", "is")
                return (
                    f"The {tones} at {orders} × the shaft's speed {are} {more} louder than "
                    "when healthy."
                )
            case "sidebands":
                return f"The gear-mesh tone has sidebands {more} louder than when healthy."
        assert self.band_hz
        return f"There is a steady hiss at {band(*self.band_hz)}, {more} louder than when healthy."

    @property
    def details(self) -> list[str]:
        """What an analyst would check."""
        said = []
        if self.harmonics:
            where = "envelope spectrum" if self.is_of_pulsing else "spectrum"
            where += f" of {band(*self.band_hz)}" if self.band_hz else ""
            said.append(f"The {where} peaks at {_placed(self.harmonics)}.")
        if self.sidebands:
            said.append(f"Sidebands at {self.spacing_name} lie at {_placed(self.sidebands)}.")
        if self.expected_hz:
            said.append(f"The mechanics give {rate_text(self.expected_hz)} Hz.")
        if self.shaft:
            how = {
                "given": "as given",
                "confirmed": "as measured in the sound",
                "sound": "judging by the sound alone",
            }[self.shaft.source]
            said.append(f"The shaft turns at {60 * self.shaft.hz:,.0f} rpm, {how}.")
        if self.pattern.endswith("impacts") and self.over_healthy_db is None:
            said.append("The healthy recordings could not be compared at this rate.")
        return said


@dataclass(frozen=True)
class Cause:
    name: CauseName
    evidence: Evidence

    @property
    def words(self) -> str:
        return _IN_WORDS[self.name][0]

    @property
    def next_step(self) -> str:
        return _IN_WORDS[self.name][1]

    @property
    def sentence(self) -> str:
        return f"{self.evidence.finding} The likely cause is {self.words}."

    def as_dict(self) -> dict[str, Any]:
        """For JSON: without the spectrum."""
        measured = asdict(self.evidence)
        del measured["spectrum"]
        return {"name": self.name, "evidence": {"sentence": str(self.evidence), **measured}}


Diagnosis = Callable[[Mechanics], tuple[Cause, ...]]
"""The causes for any mechanics, which a user may give after the recording has been read."""


def rate_text(hz: float) -> str:
    return f"{hz:,.1f}"


def _placed(lines: tuple[Line, ...]) -> str:
    return f"{listed([rate_text(line.hz) for line in lines])} Hz"
