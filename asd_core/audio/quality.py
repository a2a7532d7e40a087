"""What is wrong with a recording, as opposed to the machine in it."""

from dataclasses import dataclass, field

import numpy as np

from asd_core.arrays import Array, runs

_DROPOUT_S = 0.004
_DROPOUT_SAMPLES = 48
_DITHER = 4.5 / 2**15
"""From peak to peak."""
_AMID_DITHER = 30
_CLIPPED_SHARE = 0.0005
_COARSE = ("u8", "s8", "law", "adpcm", "gsm", "g72")
"""Encodings that add a noise of their own across the band."""
LOSSY_TOP_HZ = 16_000
"""Above this, lossy encoders keep sound only now and then."""
_FRAME = 1024


@dataclass(frozen=True)
class AboveBand:
    """Sound that is too high for a model to hear, as shares of the recording's power."""

    share: float = 0
    tone_share: float = 0
    tone_hz: float = 0


@dataclass
class Quality:
    """Facts about one recording, gathered as it is read."""

    rate: int = 0
    channels: int = 0
    encoding: str = ""
    duration_s: float = 0.0
    level_dbfs: float = 0.0
    fingerprint: str = ""
    """Equal for one sound in any lossless container."""
    live_channels: tuple[int, ...] = ()
    """Those that are neither dead, nor a tachometer, nor copies of another."""
    channel: int = 0
    """The one that was checked, and that unfiltered detectors hear."""
    clipped_share: float = 0.0
    dropouts: list[tuple[float, float]] = field(default_factory=list)
    file_notes: list[str] = field(default_factory=list)
    is_lossy: bool = False

    @property
    def fidelity(self) -> str:
        """One of "full", "lossy" and "coarse"."""
        if any(word in self.encoding.lower() for word in _COARSE):
            return "coarse"
        return "lossy" if self.is_lossy else "full"

    @property
    def clipped(self) -> bool:
        return self.clipped_share > _CLIPPED_SHARE

    @property
    def problems(self) -> list[str]:
        found = list(self.file_notes)
        if self.clipped:
            found.append(
                f"The recording is clipped ({self.clipped_share:.2%} of samples). "
                "Record again with less gain."
            )
        if self.dropouts:
            lost = sum(end - start for start, end in self.dropouts)
            count = len(self.dropouts)
            found.append(
                f"The recording has {'a drop-out' if count == 1 else f'{count} drop-outs'} "
                f"({lost:.2f} s from {self.dropouts[0][0]:.1f} s), left out of the score."
            )
        return found


def above_band(samples: Array, rate: int, top_hz: float) -> AboveBand:
    """What mono samples hold over `top_hz`."""
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    frames = frames[:: 1 + len(frames) // 64]
    power = np.square(np.abs(np.fft.rfft(frames * np.hanning(_FRAME)))).sum(axis=0)
    hz = np.fft.rfftfreq(_FRAME, 1 / rate)
    above = np.where(hz > top_hz, power, 0) / (power.sum() + 1e-30)
    peak = int(above.argmax())
    around = np.median(power[max(0, peak - 12) : peak + 13]) / (power.sum() + 1e-30)
    tone = np.sum(above[max(0, peak - 2) : peak + 3]) if above[peak] > 10 * around else 0
    return AboveBand(float(above.sum()), float(tone), float(hz[peak]))


def count_clipped(samples: Array) -> int:
    """Samples stuck at the recording's extremes, at any level: gain may have changed since."""
    count = 0
    for peak in (samples.max(), samples.min()):
        at_peak = samples == peak
        stuck = int(np.count_nonzero(at_peak))
        if stuck <= 8:
            continue
        # A computed tone returns to its peak too, but neither stays there nor piles up there.
        stays = np.count_nonzero(at_peak[1:] & at_peak[:-1]) > stuck / 10
        just_under = np.count_nonzero(np.abs(samples - peak) < 0.05 * abs(peak)) - stuck
        if stays or 0 < just_under < 1.5 * stuck:
            count += stuck
    return count


def find_dropouts(samples: Array, rate: int) -> list[tuple[int, int]]:
    """Runs that no microphone gives: one repeated value, or mere dither amid loud sound."""
    least = max(_DROPOUT_SAMPLES, round(_DROPOUT_S * rate))
    step = least // 2
    blocks = samples[: len(samples) // step * step].reshape(-1, step)
    # Two samples of each block rule most blocks out at little cost.
    first = blocks[:, 0]
    maybe = blocks[
        np.maximum(np.abs(blocks[:, 1] - first), np.abs(blocks[:, -1] - first)) <= _DITHER
    ]
    if (np.abs(maybe - maybe[:, :1]).max(axis=1) > _DITHER).all():
        return []
    swings = np.abs(blocks - blocks[:, :1]).max(axis=1)
    tolerance = _DITHER if np.median(swings) > _AMID_DITHER * _DITHER else 0
    if swings.min() > tolerance:
        return []
    peaks = {samples.max(), samples.min()} - {0}
    return [
        (start, end + 1)
        for start, end in runs(np.abs(np.diff(samples)) <= tolerance)
        if end - start >= least
        and samples[start] not in peaks
        and np.ptp(samples[start:end]) <= tolerance
    ]
