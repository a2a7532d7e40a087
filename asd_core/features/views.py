"""Summaries of a window in dB by frequency, each showing another kind of change.

- steady: mel-band levels of the quieter frames, which passing noises leave alone.
- spells: how far each of those bands rises for two seconds on end, for a fault that comes and goes.
- impacts: levels of the loudest moments, in wide bands, since impacts are broadband.
- fine: the mean power spectrum at high resolution.
- tones: how far each value of `fine` stands above its surroundings.
- rhythm: how much each of a few bands swells and fades, at each of a range of rates.
- pulses: how far one exact rate stands out in each of those ranges.
- envelope: how deeply the whole sound swells and fades at each exact rate, on a logarithmic axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from asd_core.arrays import Array, Arrays
from asd_core.features.orders import ENVELOPE_HZ, envelope_spectrum
from asd_core.features.spectra import (
    frame_length,
    mel_filters,
    mel_points,
    power_spectrogram,
    to_db,
)

LEVEL_VIEWS = ("steady", "impacts", "fine")
"""Those that move with the gain."""
IMPACT_BANDS_A_RHYTHM_BAND = 4
_RHYTHM_FFT = 4096
_RUNS_A_SPELL = 4
_CLIFF_DB = 18


@dataclass(frozen=True)
class ViewRecipe:
    """Saved in each model, so that its scores outlast these defaults."""

    views: tuple[str, ...] = (
        "steady",
        "impacts",
        "fine",
        "tones",
        "rhythm",
        "pulses",
        "envelope",
        "spells",
    )
    top_share: float = 0.875
    """Of half the sample rate. Resamplers and encoders disturb the rest."""
    knee_hz: float = 7000
    """Impact bands are equally wide up to here, and widen in proportion above."""
    steady_s: float = 0.064
    steady_bands: int = 128
    steady_from: float = 0.1
    steady_to: float = 0.6
    """The quantiles of each band's frames that are averaged."""
    spell_s: float = 2
    """Most passing noises are shorter."""
    impact_s: float = 0.016
    impact_bands: int = 28
    """Below the knee."""
    impact_frames: int = 3
    edge_s: float = 0.04
    """Left out of the impacts at each end, where encoders and record buttons click."""
    fine_s: float = 0.256
    tone_bins: int = 31
    drift_bins: int = 3
    """The lowest ones hold handling and drift, never a tone."""
    tone_floor_db: float = -110
    """Against the window's whole power. Below it lie only rounding errors."""
    slowest_rhythm_hz: float = 0.5
    rhythm_half_octaves: int = 16

    def __post_init__(self) -> None:
        # A model file gives a list.
        object.__setattr__(self, "views", tuple(self.views))

    def top_hz(self, rate: int) -> float:
        return self.top_share * rate / 2

    # The least sizes keep every band at least a bin wide at low rates.
    def steady_size(self, rate: int) -> int:
        return max(frame_length(self.steady_s, rate), 512)

    def impact_size(self, rate: int) -> int:
        return max(frame_length(self.impact_s, rate), 128)

    def fine_size(self, rate: int) -> int:
        return max(frame_length(self.fine_s, rate), 1024)

    @property
    def rhythm_edges_hz(self) -> Array:
        return self.slowest_rhythm_hz * 2 ** (np.arange(self.rhythm_half_octaves + 1) / 2)


def compute_views(samples: Array, rate: int, recipe: ViewRecipe) -> Arrays:
    """Of mono samples. `view_frequencies` gives each value's place."""
    size = recipe.steady_size(rate)
    steady = mel_power(
        samples, rate, size=size, hop=size // 2, bands=recipe.steady_bands, top=recipe.top_hz(rate)
    )
    spells = _loudest_spell(steady, round(recipe.spell_s / _RUNS_A_SPELL * rate / (size // 2)))
    steady.sort(axis=1)
    first = int(recipe.steady_from * steady.shape[1])
    last = max(first + 1, int(recipe.steady_to * steady.shape[1]))
    fast, step_s = impact_power(samples, rate, recipe)
    edge = round(recipe.edge_s / step_s)
    inner = fast[:, edge : fast.shape[1] - edge]
    loudest = np.partition(inner, -recipe.impact_frames, axis=1)[:, -recipe.impact_frames :]
    size = recipe.fine_size(rate)
    fine = power_spectrogram(samples, size=size, hop=size // 2).mean(axis=1)
    fine = fine[1 : 1 + len(view_frequencies(rate, recipe)["fine"])]
    audible = to_db(fine, floor=float(fine.sum()) * 10 ** (recipe.tone_floor_db / 10) + 1e-30)
    tones = prominence(audible, bins=recipe.tone_bins)
    tones[: recipe.drift_bins] = 0
    views = {
        "spells": spells,
        "envelope": envelope_spectrum(samples, rate),
        "steady": to_db(steady[:, first:last]).mean(axis=1),
        "impacts": to_db(loudest).mean(axis=1),
        "fine": to_db(fine),
        "tones": tones,
        **_rhythm_and_pulses(fast, step_s, recipe),
    }
    return {name: views[name] for name in recipe.views}


def stack_views(windows: Sequence[Arrays], recipe: ViewRecipe) -> Arrays:
    """Each view as (windows, values)."""
    return {name: np.stack([views[name] for views in windows]) for name in recipe.views}


def content_hz(fine: Array, rate: int, recipe: ViewRecipe, faithful_hz: float) -> float:
    """How high (windows, values) fine views hold sound that can be relied on."""
    cliff = find_cliff(fine.mean(axis=0), view_frequencies(rate, recipe)["fine"])
    top_hz = min(cliff or np.inf, faithful_hz)
    return recipe.top_share * top_hz if top_hz < rate / 2 else np.inf


def mel_power(samples: Array, rate: int, *, size: int, hop: int, bands: int, top: float) -> Array:
    filters = mel_filters(rate, size=size, bands=bands, high_hz=top)
    return np.ascontiguousarray(power_spectrogram(samples, size=size, hop=hop, pooling=filters))


def impact_power(samples: Array, rate: int, recipe: ViewRecipe) -> tuple[Array, float]:
    """(impact bands, frames) mean power a bin, and the seconds from one frame to the next."""
    size = recipe.impact_size(rate)
    pooling = _impact_pooling(rate, recipe)
    power = power_spectrogram(samples, size=size, hop=size // 4, pooling=pooling)
    return np.ascontiguousarray(power), size // 4 / rate


def prominence(levels_db: Array, *, bins: int) -> Array:
    """Each level less the median of the `bins` around it."""
    step = 4
    around = sliding_window_view(np.pad(levels_db, bins // 2, mode="reflect"), bins)[::step]
    medians = np.sort(around, axis=1)[:, bins // 2]
    places = np.arange(len(levels_db))
    return levels_db - np.interp(places, places[::step], medians).astype(levels_db.dtype)


def widen_tones(tones: Array) -> Array:
    """The highest of each value and its neighbours: a tone may wander by a bin."""
    widened = tones.copy()
    np.maximum(widened[..., 1:], tones[..., :-1], out=widened[..., 1:])
    np.maximum(widened[..., :-1], tones[..., 1:], out=widened[..., :-1])
    return widened


def find_cliff(fine_db: Array, hz: Array) -> float | None:
    """Where the spectrum falls away for good, as an encoder or a lower sample rate leaves it."""
    width = max(1, len(fine_db) // 224)
    count = len(fine_db) // width
    levels = np.sort(fine_db[: count * width].reshape(count, width), axis=1)[:, width // 2]
    # Two blocks in a row, so that one tone in the empty band does not count as content.
    sustained = np.minimum(levels[:-1], levels[1:])
    loudest_above = np.maximum.accumulate(sustained[::-1])[::-1]
    places = np.arange(8, count - 3)
    past = np.minimum(places + 2 + places // 12, count - 3)
    is_edge = sustained[places - 1] - loudest_above[past] > _CLIFF_DB
    for place, above in zip(places[is_edge][::-1], loudest_above[past][is_edge][::-1], strict=True):
        # A resonance has a steep side too, but the sound is no louder below it than above.
        if np.median(levels[place // 2 : place]) - above > _CLIFF_DB / 2:
            return float(hz[place * width])
    return None


@lru_cache(maxsize=8)
def impact_edges(rate: int, recipe: ViewRecipe) -> Array:
    top = recipe.top_hz(rate)
    knee = min(recipe.knee_hz, top)
    span = 1 + np.log(top / knee)
    groups = round(recipe.impact_bands * span / IMPACT_BANDS_A_RHYTHM_BAND)
    warped = np.linspace(0, span, groups * IMPACT_BANDS_A_RHYTHM_BAND + 1)
    return knee * np.where(warped <= 1, warped, np.exp(warped - 1))


@lru_cache(maxsize=8)
def view_frequencies(rate: int, recipe: ViewRecipe) -> Arrays:
    """The centre, in Hz, of each value of each view. Rhythms repeat their band for each rate."""
    top = recipe.top_hz(rate)
    fine = np.fft.rfftfreq(recipe.fine_size(rate), 1 / rate)[1:]
    edges = impact_edges(rate, recipe)
    impacts = (edges[:-1] + edges[1:]) / 2
    rhythm_bands = impacts.reshape(-1, IMPACT_BANDS_A_RHYTHM_BAND).mean(axis=1)
    rhythm = np.repeat(rhythm_bands, recipe.rhythm_half_octaves)
    return {
        "steady": mel_points(recipe.steady_bands, high_hz=top)[1:-1],
        "spells": mel_points(recipe.steady_bands, high_hz=top)[1:-1],
        "impacts": impacts,
        "fine": fine[fine <= top],
        "tones": fine[fine <= top],
        "rhythm": rhythm,
        "pulses": rhythm,
        "envelope": np.full(len(ENVELOPE_HZ), top),
    }


@lru_cache(maxsize=8)
def _impact_pooling(rate: int, recipe: ViewRecipe) -> Array:
    bins = np.fft.rfftfreq(recipe.impact_size(rate), 1 / rate)
    edges = impact_edges(rate, recipe)[:, None] + 1e-6
    inside = (bins > edges[:-1]) & (bins <= edges[1:])
    return (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)


def _loudest_spell(power: Array, step: int) -> Array:
    """How far each band stays over its usual quiet level, through four runs of `step` frames."""
    step = max(1, min(step, power.shape[1]))
    runs = power[:, : power.shape[1] // step * step].reshape(len(power), -1, step)
    levels = to_db(runs).mean(axis=2)
    kept_up = np.min([np.roll(levels, shift, axis=1) for shift in range(_RUNS_A_SPELL)], axis=0)
    return kept_up.max(axis=1) - np.sort(levels, axis=1)[:, levels.shape[1] // 8]


def _rhythm_and_pulses(fast: Array, step_s: float, recipe: ViewRecipe) -> Arrays:
    """From the spectrum of each band's level in dB, so that neither moves with the gain."""
    # Averaged in dB, so that a faint part of a band counts as much as a loud one.
    levels = to_db(fast).reshape(-1, IMPACT_BANDS_A_RHYTHM_BAND, fast.shape[1]).mean(axis=1)
    levels -= levels.mean(axis=1, keepdims=True)
    power = np.square(np.abs(scipy.fft.rfft(levels, _RHYTHM_FFT))) / levels.shape[1]
    edges = np.searchsorted(np.fft.rfftfreq(_RHYTHM_FFT, step_s), recipe.rhythm_edges_hz)
    # At the lowest sample rates the frames are too far apart for the fastest rhythms.
    edges = np.minimum(edges, power.shape[1] - len(edges) + np.arange(len(edges)))

    def mean_by_rate(values: Array) -> Array:
        return np.add.reduceat(values, edges, axis=1)[:, :-1] / np.diff(edges)

    lines = to_db(power, floor=1e-6)
    pulses = np.maximum.reduceat(lines, edges, axis=1)[:, :-1] - mean_by_rate(lines)
    return {
        "rhythm": to_db(mean_by_rate(power), floor=1e-6).astype(np.float32).ravel(),
        "pulses": pulses.astype(np.float32).ravel(),
    }
