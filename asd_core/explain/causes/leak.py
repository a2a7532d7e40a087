"""Gas through a small hole makes a steady, smooth hiss that reaches the top of the band."""

import numpy as np

from asd_core.explain.causes.clues import Clues
from asd_core.explain.causes.records import Cause, Evidence
from asd_core.explain.signals import Spectrum
from asd_core.explain.suspects import smoothed

_HISS_FROM_HZ = 2000
_LOW_BELOW_HZ = 800
_LEAST_RISE_DB = 6.0
_UNCHANGED_DB = 3.0
_MOST_RIPPLE_DB = 2.0
_LEAST_PULSE_HZ = 2
_MOST_PULSE_DB = 3.0


def leak_causes(clues: Clues) -> list[Cause]:
    contrast = clues.contrast
    if contrast.top_hz < 2 * _HISS_FROM_HZ:
        return []
    rise = Spectrum(contrast.hz["steady"], contrast.band_rise("steady")).between(0, contrast.top_hz)
    hiss = rise.between(contrast.top_hz / 2, contrast.top_hz).values
    low = np.median(rise.between(0, _LOW_BELOW_HZ).values)
    size = float(np.median(hiss))
    # Struck metal rings at its resonances, and a tone control lifts the machine's tones too.
    is_smooth = np.std(hiss - smoothed(hiss, len(hiss) // 2)) < _MOST_RIPPLE_DB
    reaches_top = hiss[-3:].mean() > max(hiss.max() - 2 * _UNCHANGED_DB, _LEAST_RISE_DB)
    if not (size >= _LEAST_RISE_DB and low < _UNCHANGED_DB and is_smooth and reaches_top):
        return []
    if not _is_steady(clues):
        return []
    start = rise.hz[np.flatnonzero(rise.values < size / 2).max(initial=0)]
    band = (float(start), float(rise.hz[-1]))
    return [Cause("leak", Evidence("hiss", band_hz=band, over_healthy_db=size, spectrum=rise))]


def _is_steady(clues: Clues) -> bool:
    """No rate of pulsing stands out, and the peaks have risen no more than the rest."""
    top, contrast = clues.pulses[-1], clues.contrast
    if top.db[top.hz > _LEAST_PULSE_HZ].max(initial=0) > top.noise_db(1e-7) + _MOST_PULSE_DB:
        return False
    peaks, steady = (
        np.median(Spectrum(contrast.hz[view], contrast.band_rise(view)).between(*band).values)
        for view in ("impacts", "steady")
        for band in [(contrast.top_hz / 2, contrast.top_hz)]
    )
    return bool(peaks < steady + _MOST_PULSE_DB)
