"""Frame-by-frame features for the autoencoders."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asd_core.arrays import Array
from asd_core.features.spectra import frame_length, mel_points, to_db
from asd_core.features.views import ViewRecipe, mel_power
from asd_core.settings import setting


@dataclass(frozen=True)
class FrameRecipe:
    """Saved in each model. At 16 kHz a frame is the papers' 1024 samples, with a hop of 512."""

    top_share: float = setting(
        ViewRecipe.top_share,
        "The share of the recording's frequency range that is used, from the bottom. "
        "Resamplers and encoders disturb the top eighth.",
        paper=1.0,
        low=0.25,
        high=1.0,
    )
    frame_s: float = 0.064

    def size(self, rate: int) -> int:
        return frame_length(self.frame_s, rate)

    def times_s(self, rate: int, frames: int) -> Array:
        """The centre of each frame."""
        return (1 + np.arange(frames)) * (self.size(rate) // 2) / rate


@dataclass(frozen=True)
class MelRecipe(FrameRecipe):
    mel_bands: int = 128
    mel_floor: float = 1e-14
    """About the rounding noise of 16-bit sound, so that empty bands do not rule the error."""

    def bands(self, rate: int) -> int:
        """Fewer below 8 kHz, where the spectrum has too few bins to fill them all."""
        return min(self.mel_bands, self.size(rate) // 4)

    def edges_hz(self, rate: int) -> Array:
        corners = mel_points(self.bands(rate), high_hz=self.top_share * rate / 2)
        return (corners[:-1] + corners[1:]) / 2


def log_mel(samples: Array, rate: int, recipe: MelRecipe) -> Array:
    """(bands, frames) in dB, of mono samples."""
    size, top = recipe.size(rate), recipe.top_share * rate / 2
    power = mel_power(samples, rate, size=size, hop=size // 2, bands=recipe.bands(rate), top=top)
    return to_db(power, floor=recipe.mel_floor)


def stack_frames(gram: Array, context: int) -> Array:
    """Every run of `context` frames of (values, frames), as (runs, context, values)."""
    return sliding_window_view(gram.T, context, axis=0).swapaxes(1, 2)


def unstack_frames(runs: Array) -> Array:
    """Undoes `stack_frames`, averaging over the runs that hold each frame."""
    count, context, values = runs.shape
    total = np.zeros((count + context - 1, values), runs.dtype)
    for place in range(context):
        total[place : place + count] += runs[:, place]
    return total.T / np.convolve(np.ones(count, runs.dtype), np.ones(context, runs.dtype))
