"""Synthetic background noises. Every seed draws new frequencies, rhythms and colours."""

from collections.abc import Callable

import numpy as np

from asd_core.arrays import Array
from asd_core.errors import AsdError
from asd_core.synthetic.signals import Canvas, bump, gate, make_canvas, roll_off, unit_rms


def noise_sound(kind: str, *, seed: int = 0, rate: int = 16_000, duration_s: float = 10.0) -> Array:
    """Mono float32 of unit RMS."""
    if kind not in _MAKERS:
        raise AsdError(f"There is no synthetic noise {kind!r}. Choose from {', '.join(_MAKERS)}.")
    clip = make_canvas([NOISE_KINDS.index(kind), seed, 2], rate, duration_s)
    # No room is silent between events.
    return unit_rms(unit_rms(_MAKERS[kind](clip)) + 0.01 * _coloured(clip))


def noise_bank(
    count: int, *, seed: int = 0, rate: int = 16_000, duration_s: float = 10.0
) -> list[Array]:
    """`count` different noises, going through the kinds in turn."""
    seeds = np.random.default_rng(seed).integers(2**32, size=count).tolist()
    return [
        noise_sound(NOISE_KINDS[i % len(NOISE_KINDS)], seed=each, rate=rate, duration_s=duration_s)
        for i, each in enumerate(seeds)
    ]


def _between(clip: Canvas, low: float, high: float) -> float:
    return float(np.exp(clip.rng.uniform(np.log(low), np.log(high))))


def _pitch(clip: Canvas, low_hz: float, high_hz: float) -> float:
    return min(_between(clip, low_hz, high_hz), 0.3 * clip.rate)


def _coloured(clip: Canvas) -> Array:
    corner_hz, slope = _between(clip, 60, 3000), clip.rng.uniform(0, 9)
    return clip.noise(lambda hz: roll_off(hz, corner_hz, slope))


def _ventilation(clip: Canvas) -> Array:
    centres = [_pitch(clip, 80, 6000) for _ in range(4)]
    width = clip.rng.uniform(0.1, 0.6)
    return clip.noise(
        lambda hz: roll_off(hz, 300, 4) * (0.3 + sum(bump(hz, c, width) for c in centres))
    )


def _hiss(clip: Canvas) -> Array:
    return clip.band(_pitch(clip, 1500, 0.4 * max(clip.rate, 8000)), clip.rng.uniform(0.3, 1.2))


def _buzz(clip: Canvas, turns: Array, slope: float) -> Array:
    orders = np.arange(1, 61)
    return unit_rms(clip.harmonics(turns, clip.rng.lognormal(0, 0.7, 60) / orders**slope))


def _hum(clip: Canvas) -> Array:
    turns = clip.turns(_pitch(clip, 45, 400), 0.001)
    return _buzz(clip, turns, clip.rng.uniform(0.6, 1.8)) + 0.2 * _coloured(clip)


def _engine(clip: Canvas) -> Array:
    turns = clip.turns(_between(clip, 20, 160) * np.exp(0.2 * clip.wander(0.6)), 0.01)
    firing = _coloured(clip) * (0.3 + gate(turns, 0, 0.4, 0.15))
    return (_buzz(clip, turns, clip.rng.uniform(0.4, 1.2)) + firing) * np.exp(0.3 * clip.wander(1))


def _gusts(clip: Canvas) -> Array:
    speed = _between(clip, 0.3, 2)
    return sum((_coloured(clip) * np.exp(0.8 * clip.wander(speed)) for _ in range(2)), np.zeros(1))


def _voices(clip: Canvas) -> Array:
    """Syllables on a moving pitch, passing between two vowels. They are no speech."""
    sound = np.zeros(clip.size, np.float32)
    for _ in range(clip.rng.integers(1, 4)):
        pitch_hz = _pitch(clip, 90, 450)
        turns = clip.turns(pitch_hz * np.exp(0.1 * clip.wander(4)))
        hz = pitch_hz * np.arange(1, 41)
        for _ in range(2):
            formants = clip.rng.uniform([300, 900, 2300], [850, 2200, 3400])
            shape = sum((bump(hz, f, 0.2) / (1 + i) for i, f in enumerate(formants)), 20 / hz)
            sound += unit_rms(clip.harmonics(turns, shape)) * np.maximum(0, clip.wander(7))
        sound += 0.4 * clip.band(5000, 0.5) * np.maximum(0, clip.wander(9) - 1)
    return sound


def _clatter(clip: Canvas) -> Array:
    sound = np.zeros(clip.size, np.float32)
    for _ in range(3):
        modes = [_pitch(clip, 150, 7000) for _ in range(5)]
        answer = clip.ring(modes, _between(clip, 0.004, 0.08), rasp=_between(clip, 0.2, 4))
        sound += clip.strikes(clip.at_random(_between(clip, 0.3, 3)), answer, 0.5)
    return sound


def _hammering(clip: Canvas) -> Array:
    beats = clip.when_whole(clip.turns(_between(clip, 2.5, 25), 0.02))
    modes = [_pitch(clip, 100, 5000) for _ in range(4)]
    return clip.strikes(beats, clip.ring(modes, _between(clip, 0.003, 0.03), rasp=2), 0.2)


def _crackle(clip: Canvas) -> Array:
    pop = np.abs(clip.ring([], _between(clip, 0.0005, 0.004), rasp=1))
    pops = clip.strikes(clip.at_random(_between(clip, 10, 300)), pop, 0.8)
    return unit_rms(pops * _hiss(clip)) + 0.3 * _coloured(clip)


def _air_bursts(clip: Canvas) -> Array:
    return _hiss(clip) * np.clip(4 * clip.wander(_between(clip, 1, 4)) - 1, 0.02, 1)


def _alarm(clip: Canvas) -> Array:
    beats = clip.turns(_between(clip, 0.5, 4))
    sweep = np.exp(clip.rng.choice([0, 0.3]) * np.sin(2 * np.pi * beats))
    tone = _buzz(clip, clip.turns(_pitch(clip, 400, 3000) * sweep), 2)
    return tone * gate(beats, 0, clip.rng.uniform(0.4, 1))


_MAKERS: dict[str, Callable[[Canvas], Array]] = {
    "coloured": _coloured,
    "ventilation": _ventilation,
    "hiss": _hiss,
    "hum": _hum,
    "engine": _engine,
    "gusts": _gusts,
    "voices": _voices,
    "clatter": _clatter,
    "hammering": _hammering,
    "crackle": _crackle,
    "air-bursts": _air_bursts,
    "alarm": _alarm,
}
NOISE_KINDS = tuple(_MAKERS)
