"""Summaries of a window as levels in dB by frequency, each showing another kind of change."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from asd_core.arrays import Array, Arrays
from asd_core.features.spectra import (
    frame_length,
    mel_filters,
    mel_points,
    power_spectrogram,
    to_db,
)


@dataclass(frozen=True)
class ViewRecipe:
    """Saved in each model, so that its scores outlast these defaults."""

    top_share: float = 0.875
    """Of half the sample rate. Resamplers and encoders disturb the rest."""
    steady_s: float = 0.064
    steady_bands: int = 128
    impact_s: float = 0.016
    impact_bands: int = 32
    impact_frames: int = 8
    fine_s: float = 0.256

    def top_hz(self, rate: int) -> float:
        return self.top_share * rate / 2


def mel_power(samples: Array, rate: int, *, size: int, hop: int, bands: int, top: float) -> Array:
    filters = mel_filters(rate, size=size, bands=bands, high_hz=top)
    return filters @ power_spectrogram(samples, size=size, hop=hop)


def compute_views(samples: Array, rate: int, recipe: ViewRecipe) -> Arrays:
    """Of mono samples: "steady" (mean level), "impacts" (loudest moments), "fine" (tones)."""
    top = recipe.top_hz(rate)
    size = frame_length(recipe.steady_s, rate)
    steady = mel_power(samples, rate, size=size, hop=size // 2, bands=recipe.steady_bands, top=top)
    size = frame_length(recipe.impact_s, rate)
    fast = mel_power(samples, rate, size=size, hop=size // 4, bands=recipe.impact_bands, top=top)
    loudest = np.partition(fast, -recipe.impact_frames, axis=1)[:, -recipe.impact_frames :]
    size = frame_length(recipe.fine_s, rate)
    fine = power_spectrogram(samples, size=size, hop=size // 2).mean(axis=1)
    return {
        "steady": to_db(steady).mean(axis=1),
        "impacts": to_db(loudest).mean(axis=1),
        "fine": to_db(fine[1 : 1 + len(view_frequencies(rate, recipe)["fine"])]),
    }


@lru_cache(maxsize=8)
def view_frequencies(rate: int, recipe: ViewRecipe) -> Arrays:
    """The centre, in Hz, of each value of each view."""
    top = recipe.top_hz(rate)
    fine = np.fft.rfftfreq(frame_length(recipe.fine_s, rate), 1 / rate)[1:]
    return {
        "steady": mel_points(recipe.steady_bands, high_hz=top)[1:-1],
        "impacts": mel_points(recipe.impact_bands, high_hz=top)[1:-1],
        "fine": fine[fine <= top],
    }
