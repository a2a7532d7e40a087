"""The recipe of `bands`, and the readings that it takes. docs/bands.md gives the reasons."""

from dataclasses import dataclass

from asd_core.features.own_tones import OwnToneRecipe
from asd_core.features.views import ViewRecipe


@dataclass(frozen=True)
class Reading:
    """One way to pool a view's bands: a power mean, low for broad changes and high for narrow."""

    view: str
    power: float
    added_variance: float
    """Keeps a few healthy clips that happen to agree from making every difference look large."""
    handicap: float = 0
    """For readings that stray further by chance, or with the background."""
    gross_db: float | None = None
    """Of a narrow reading: how far past twice its usual distance one band is grossly off."""


@dataclass(frozen=True)
class BandsSettings(OwnToneRecipe, ViewRecipe):
    """Recipe only: one setting serves every machine."""

    steady_width: int = 4
    impacts_width: int = 2
    fine_width: int = 14
    tones_width: int = 56
    slack_db: float = 0.2
    """Added to distances, so that a very steady machine is not held to a hair's breadth."""
    impacts_slack_db: float = 0.03
    """Less, since strokes repeat more exactly than noise does, and faults in them are small."""
    unheard_impacts_db: float = 2.5
    """Divided among the recordings, and added to that: a few show little of how strokes vary."""
    least_tone_db: float = 1.5
    """Noise alone lifts single bins this far."""
    noise_pulse_db: float = 12
    """And single rates this far."""
    least_pulse_db: float = 3
    broad_power: float = 1
    broad_variance: float = 0.06
    impacts_variance: float = 0.025
    own_power: float = 0.8
    own_variance: float = 0.06
    filtered_variance: float = 0.015
    """Added behind a filter, which magnifies small changes in the room that it was fitted to."""
    narrow_power: float = 8
    narrow_variance: float = 0.25
    narrow_handicap: float = 2
    tones_handicap: float = 0.9
    pulses_handicap: float = 0.5
    fine_handicap: float = 0.6
    rhythm_handicap: float = 0.5
    wander_handicap: float = 1.5
    """For each factor of e by which a view's levels wander more than the other views'."""
    gross_ratio: float = 6
    """Past this many times the usual distance, a total grows in proportion and not by its log."""
    gross_band_db: float = 14
    gross_tone_db: float = 17
    gross_pulse_db: float = 0.5
    gross_db_a_point: float = 1.2
    """Likewise for one band that is this far past twice its usual distance."""
    sharpness: float = 3

    @property
    def readings(self) -> list[Reading]:
        def narrow(view: str, handicap: float, gross_db: float) -> Reading:
            return Reading(view, self.narrow_power, self.narrow_variance, handicap, gross_db)

        return [
            Reading("steady", self.broad_power, self.broad_variance),
            Reading("impacts", self.broad_power, self.impacts_variance),
            Reading("fine", self.broad_power, self.broad_variance, self.fine_handicap),
            Reading("rhythm", self.broad_power, self.broad_variance, self.rhythm_handicap),
            Reading("own_tones", self.own_power, self.own_variance),
            narrow("steady", self.narrow_handicap, self.gross_band_db),
            narrow("impacts", self.narrow_handicap, self.gross_band_db),
            narrow("rhythm", self.narrow_handicap, self.gross_band_db),
            narrow("tones", self.tones_handicap, self.gross_tone_db),
            narrow("pulses", self.pulses_handicap, self.gross_pulse_db),
        ]
