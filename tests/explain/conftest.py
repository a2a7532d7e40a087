"""A synthetic machine whose every part is known: noise, a 600 Hz tone and, if asked for, clicks."""

import numpy as np
import pytest
import scipy.fft

import asd_core
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source


class Rig:
    rate, duration_s = 16_000, 4.0
    times = np.arange(64_000) / 16_000

    def noise(self, seed, low_hz=0, high_hz=8000):
        """At a density that gives 0.01 RMS over the whole band."""
        white = 0.01 * np.random.default_rng(seed).standard_normal(len(self.times))
        return self.only(white, low_hz, high_hz)

    def only(self, samples, low_hz, high_hz):
        hz = np.fft.rfftfreq(len(samples), 1 / self.rate)
        return scipy.fft.irfft(scipy.fft.rfft(samples) * ((hz >= low_hz) & (hz <= high_hz)))

    def tone(self, hz, amplitude=0.01):
        return amplitude * np.sin(2 * np.pi * hz * self.times)

    def strikes(self, starts, seed, low_hz=0, high_hz=8000):
        since = self.times - np.array(starts)[:, None]
        ringing = np.where(since >= 0, np.exp(-np.abs(since) / 0.01), 0).sum(axis=0)
        return self.only(30 * self.noise(seed) * ringing, low_hz, high_hz)

    def steady(self, seed):
        return self.noise(seed) + self.tone(600)

    def clicking(self, seed, starts=(0.5, 1.5, 2.5, 3.5)):
        return self.noise(seed) + self.strikes(starts, seed + 1000)

    def source(self, samples, name="clip.wav", rate=16_000):
        return Source(name, Audio(samples.astype(np.float32), rate).encoded())

    def train(self, make, **options):
        clips = [
            self.source(make(seed), f"healthy-{seed}_2026-01-{seed + 1:02}.wav")
            for seed in range(20)
        ]
        return asd_core.train(clips, filter="none", **options)


@pytest.fixture(scope="session")
def rig():
    return Rig()


@pytest.fixture(scope="session")
def steady_model(rig):
    return rig.train(rig.steady)


@pytest.fixture(scope="session")
def clicking_model(rig):
    return rig.train(rig.clicking)
