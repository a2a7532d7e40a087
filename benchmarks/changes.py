"""Changes to a recording that say nothing about the machine."""

import io
from collections.abc import Callable
from fractions import Fraction
from functools import partial

import av
import numpy as np
import scipy.signal

from asd_core.arrays import Array
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source
from asd_core.filters.measures import rms

Change = Callable[[Audio, np.random.Generator], Audio | bytes]


def gain(db: float, audio: Audio, rng: np.random.Generator) -> Audio:
    return Audio(audio.samples * 10 ** (db / 20), audio.rate)


def speed(percent: int, audio: Audio, rng: np.random.Generator) -> Audio:
    return Audio(scipy.signal.resample_poly(audio.samples, 100, 100 + percent), audio.rate)


def tilt(db: float, audio: Audio, rng: np.random.Generator) -> Audio:
    hz = np.maximum(np.fft.rfftfreq(len(audio.samples), 1 / audio.rate), 20)
    tilted = np.fft.rfft(audio.samples) * 10 ** (db * np.log2(hz / 1000) / 20)
    return Audio(np.fft.irfft(tilted, len(audio.samples)), audio.rate)


def echo(audio: Audio, rng: np.random.Generator) -> Audio:
    """At −10 dB, from a wall 0.3 to 10 m off."""
    delay = round(np.exp(rng.uniform(np.log(0.002), np.log(0.06))) * audio.rate)
    return Audio(audio.samples + 10**-0.5 * np.pad(audio.samples, (delay, 0))[:-delay], audio.rate)


def slams(count: int, audio: Audio, rng: np.random.Generator) -> Audio:
    """Synthetic: low-passed noise that dies away, starting 20 dB over the recording's level."""
    samples, size = audio.samples.copy(), round(0.3 * audio.rate)
    slot = len(samples) // count
    for start in range(0, slot * count, slot):
        lowpass = scipy.signal.butter(1, rng.uniform(300, 3000), fs=audio.rate)
        thud = scipy.signal.lfilter(*lowpass, rng.standard_normal(size))
        thud *= 10 * rms(audio.samples) / rms(thud) * np.exp(-np.arange(size) / (0.04 * audio.rate))
        start += int(rng.integers(slot - size))
        samples[start : start + size] += thud
    return Audio(samples, audio.rate)


def resampled(rate: int, audio: Audio, rng: np.random.Generator) -> Audio:
    ratio = Fraction(rate, audio.rate)
    return Audio(scipy.signal.resample_poly(audio.samples, *ratio.as_integer_ratio()), rate)


def cut(audio: Audio, rng: np.random.Generator) -> Audio:
    """To 3 s, or to half of a clip that is shorter than that."""
    size = min(3 * audio.rate, len(audio.samples) // 2)
    start = rng.integers(len(audio.samples) - size)
    return Audio(audio.samples[start : start + size], audio.rate)


def encode(samples: Array, rate: int, container: str, codec: str, bit_rate: int) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


CHANGES: dict[str, Change] = {
    "none": lambda audio, rng: audio,
    **{f"gain {db:+} dB": partial(gain, db) for db in (-10, -3, 3, 10)},
    **{f"speed {percent:+}%": partial(speed, percent) for percent in (-3, -1, 1, 3)},
    **{f"tilt {db:+} dB/octave": partial(tilt, db) for db in (-1, 1)},
    "echo": echo,
    "one slam": partial(slams, 1),
    "resampled": partial(resampled, 48_000),
    "AAC 96k": lambda audio, rng: encode(audio.samples, audio.rate, "mp4", "aac", 96_000),
    "MP3 128k": lambda audio, rng: encode(audio.samples, audio.rate, "mp3", "mp3", 128_000),
    "cut": cut,
    "four slams (a fault)": partial(slams, 4),
}


def changed(source: Source, change: Change) -> Source:
    audio = read_audio(source)
    rng = np.random.default_rng([0, *source.name.encode()])
    result = change(Audio(audio.samples[0], audio.rate), rng)
    return Source(source.name, result if isinstance(result, bytes) else result.encoded())
