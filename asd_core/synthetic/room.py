"""A synthetic hall: its steady background, and how fixed microphones hear a source in it."""

import numpy as np
import scipy.fft

from asd_core.arrays import Array
from asd_core.synthetic.signals import bump, make_canvas, roll_off, unit_rms

_SOUND_SPEED = 343.0
_ARRAY_RADIUS_M = 0.05
_REFLECTIONS = 5
_LONGEST_PATH_S = 0.016


def hall_noise(*, seed: int = 0, rate: int = 16_000, duration_s: float = 10.0) -> Array:
    """Mono float32 of unit RMS: the same hall for every seed, a little different each time."""
    clip = make_canvas([seed, 3], rate, duration_s)
    slope, duct = clip.around(4.5, 0.02), clip.around(0.8, 0.15)
    rumble = clip.noise(lambda hz: roll_off(hz, 200, slope) * (1 + duct * bump(hz, 600, 0.4)))
    mains = clip.harmonics(clip.turns(100.0), clip.around(0.15, 0.1) / np.arange(1, 5))
    return unit_rms(rumble * (1 + 0.08 * clip.wander(0.5)) + mains)


def at_microphones(sound: Array, rate: int, *, microphones: int, place: int) -> Array:
    """(microphones, n): `sound` on a small ring of microphones. Equal places give equal paths."""
    rng = np.random.default_rng([place, 4])
    directions = rng.uniform(0, 2 * np.pi, _REFLECTIONS + 1)
    delays = np.append(0.002, rng.uniform(0.003, 0.6 * _LONGEST_PATH_S, _REFLECTIONS))
    strengths = np.append(1, rng.uniform(-0.2, 0.2, _REFLECTIONS))
    angles = 2 * np.pi * np.arange(microphones)[:, None] / microphones
    arrivals = delays - _ARRAY_RADIUS_M / _SOUND_SPEED * np.cos(directions - angles)
    taps = np.arange(round(_LONGEST_PATH_S * rate))
    paths = strengths @ np.sinc(taps - rate * arrivals[..., None])
    size = scipy.fft.next_fast_len(len(sound), real=True)
    spectra = scipy.fft.rfft(paths.astype(np.float32), size) * scipy.fft.rfft(sound, size)
    return scipy.fft.irfft(spectra, size)[:, : len(sound)]
