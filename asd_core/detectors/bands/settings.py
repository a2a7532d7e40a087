"""The recipe of `bands`: one table, for every machine. docs/bands.md gives the reasons."""

from dataclasses import dataclass

from asd_core.features.own_tones import OwnToneRecipe
from asd_core.features.views import ViewRecipe


@dataclass(frozen=True)
class Reading:
    """One number that is taken from a view: its bands' distances over what is usual, pooled."""

    view: str
    width: int
    """How many of the view's values make one band."""
    power: float
    """Of the mean over bands: low for a broad change, and high for one in a single band."""
    slack_db: float
    """A difference that hardly counts, so that a steady machine is not held to a hair's breadth."""
    drift_db: float = 0
    """How far healthy machines move in this view from one sitting to the next."""
    spread: float = 0
    """The rise in the reading's log that makes one point of the score."""
    gross_db: float | None = None
    """Of a narrow reading: one band that is this far off alarms, however the healthy ones vary."""


_READINGS = (
    Reading("steady", 4, 1, slack_db=0.1, drift_db=0.5, spread=0.12),
    Reading("steady", 4, 4, slack_db=0.1, drift_db=0.5, spread=0.16, gross_db=10),
    Reading("spells", 1, 8, slack_db=1, drift_db=0.5, spread=0.4, gross_db=7),
    Reading("impacts", 2, 1, slack_db=0.2, drift_db=0.5, spread=0.09),
    Reading("impacts", 2, 8, slack_db=0.2, drift_db=0.5, spread=0.4, gross_db=14),
    Reading("own_tones", 14, 0.8, slack_db=1, drift_db=0.9, spread=0.06),
    Reading("tones", 56, 8, slack_db=1.5, drift_db=1.5, spread=0.4, gross_db=12),
    Reading("pulses", 16, 8, slack_db=3, drift_db=1, spread=0.15, gross_db=0.5),
    Reading("envelope", 1, 1, slack_db=5, spread=0.03),
)


@dataclass(frozen=True)
class BandsSettings(OwnToneRecipe, ViewRecipe):
    """Recipe only: nothing here is for users to set."""

    readings: tuple[Reading, ...] = _READINGS
    noise_pulse_db: float = 12
    """Noise alone lifts single rates this far."""
    drift_by_speed: float = 6
    """Drifts that are allowed at an unheard speed, times the root of the log of how far it is."""
    own_spread_share: float = 0.3
    """Of a reading's scatter among the healthy windows, which widens its spread."""
    background_handicap: float = 6.5
    """Points off, for each factor of e by which a view wanders more than the other views."""
    bonus_a_sitting: float = 0.3
    """The most points that a steadier view gains, for each sitting heard."""
    filtered_spread: float = 1.5
    """Behind a filter, which magnifies small changes in the room that it was fitted to."""
    gross_ratio: float = 6
    gross_db_a_point: float = 1.2
    """Past its gross level a reading grows in proportion, and no longer by its log."""
    sharpness: float = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        readings = (
            each if isinstance(each, Reading) else Reading(**each) for each in self.readings
        )
        object.__setattr__(self, "readings", tuple(readings))
