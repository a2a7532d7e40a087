"""Long recordings made of real clips that the model never saw: python -m benchmarks.long_recordings

An hour is a half's healthy clips, shuffled and repeated, as a 48 kHz WAV whose windows fall across
the joins. The repeats make it less varied than a real hour, and one odd clip many events.
Two seconds of it are replaced by a real fault, or have a synthetic one added. A fault counts as
found if an event overlaps it where the healthy hour has none. The valve's model is at its own
16 kHz; the gear's is at 48 kHz.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import asd_core
from asd_core.arrays import Array, spread_evenly
from asd_core.audio.decode import read_audio
from asd_core.evaluation.markdown import markdown_table
from asd_core.filters.measures import rms
from asd_core.model.records import Assessment
from asd_core.synthetic.signals import Canvas, gain, make_canvas, unit_rms
from asd_core.workspace.trend import find_events
from benchmarks import sets
from benchmarks.measuring import MB, measure
from benchmarks.sets import Clip, Machine

RATE = 48_000
FAULT_S = 2
HOUR_S = 3600
LEVELS_DB = (-30, -24, -18, -12, -6, 0, 6, 12)
"""Of a synthetic fault while it lasts, against the whole recording's RMS."""
_TRIALS = 3
_REAL_FAULTS = 25
_FAULT_EVERY_S = 33.7
_FADE_S = 0.01
_CLIPS_A_FILE = (1, 6, 25)

Change = Callable[[Array], Array]
SYNTHETIC: dict[str, Callable[[Canvas], Array]] = {
    "whine": lambda c: np.sin(2 * np.pi * c.rng.uniform(2000, 5000) * c.seconds),
    "hiss": lambda c: c.band(c.rng.uniform(2000, 5000), 0.3),
    "rattle": lambda c: c.strikes(np.arange(0, FAULT_S, 0.08), c.ring([900, 1700, 2900], 0.005)),
}


def _sound(clip: Clip, rate: int) -> Array:
    return read_audio(clip.source).resampled(rate).samples[0]


def _joined(sounds: Iterator[Array], rate: int) -> Iterator[Array]:
    """Cross-faded, since a step between two clips would be heard as a knock."""
    angle = np.linspace(0, np.pi / 2, round(_FADE_S * rate), dtype=np.float32)
    tail = None
    for sound in sounds:
        piece = sound[: -len(angle)].copy()
        if tail is not None:
            piece[: len(angle)] = piece[: len(angle)] * np.sin(angle) + tail * np.cos(angle)
        tail = sound[-len(angle) :]
        yield piece


def write_hour(path: Path, sounds: Sequence[Array]) -> None:
    order = np.random.default_rng(0).permutation(np.tile(np.arange(len(sounds)), 4))
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_24") as file:
        for piece in _joined((sounds[index] for index in cycle(order)), RATE):
            file.write(piece[: HOUR_S * RATE - file.frames])
            if file.frames == HOUR_S * RATE:
                return


def plant(path: Path, start_s: float, change: Change) -> None:
    with soundfile.SoundFile(path, "r+") as file:
        file.seek(round(start_s * RATE))
        stretch = file.read(FAULT_S * RATE, "float32")
        file.seek(round(start_s * RATE))
        edge = np.minimum(np.arange(len(stretch)), np.arange(len(stretch))[::-1])
        angle = np.minimum(1, edge / (_FADE_S * RATE))
        file.write(np.clip(stretch + angle * (change(stretch) - stretch), -1, 1))


def assess_file(model_file: Path, path: Path) -> Assessment:
    return asd_core.load_model(model_file).assess(path)


def _real_fault(clip: Clip) -> Change:
    """The two seconds with the sharpest sound: between a valve's strokes there is only noise."""
    sound = _sound(clip, RATE)
    starts = range(0, len(sound) - FAULT_S * RATE + 1, RATE // 4)
    stretches = (sound[start : start + FAULT_S * RATE] for start in starts)
    sharpest = max(stretches, key=lambda stretch: rms(np.diff(stretch) ** 2))
    return lambda stretch: sharpest


def _synthetic_fault(kind: str, level: float, trial: int) -> Change:
    sound = level * unit_rms(SYNTHETIC[kind](make_canvas([trial], RATE, FAULT_S)))
    return lambda stretch: stretch + sound


def _heard(found: Assessment, start_s: float) -> bool:
    return any(e.start_s < start_s + FAULT_S and start_s < e.end_s for e in find_events(found))


def one_hour(machine: Machine, folder: Path) -> dict[str, str]:
    split, path, model_file = machine.halves()[0], folder / "hour.wav", folder / "model.asd"
    rate = RATE if read_audio(split.train[0].source).rate > 40_000 else 16_000
    healthy = [sets.in_memory(c.source.name, _sound(c, rate), rate) for c in split.train]
    asd_core.train(healthy).save(model_file)
    sounds = [_sound(clip, RATE) for clip in split.test]
    level = rms(np.concatenate(sounds))
    write_hour(path, sounds)
    before, peak = measure(assess_file, model_file, path)
    found = {
        "Peak memory, whole process": f"{peak / MB:.0f} MB",
        "Healthy hour: verdict": before.verdict,
        "Healthy hour: false alarms": str(sum(not e.cause for e in find_events(before))),
        "Healthy hour: events to check": str(sum(bool(e.cause) for e in find_events(before))),
    }

    real = [machine.faulty[index] for index in spread_evenly(len(machine.faulty), _REAL_FAULTS)]
    plant(path, 2221.3, _real_fault(real[0]))
    after = assess_file(model_file, path)
    known = {event.start_s for event in find_events(before)}
    new = [f"{e.start_s:.0f}–{e.end_s:.0f} s" for e in find_events(after) if e.start_s not in known]
    found["One real fault at 2221.3 s: verdict"] = f"{after.verdict} {after.cause}".strip()
    found["One real fault: new events"] = ", ".join(new) or "none"

    write_hour(path, sounds)
    faults: list[tuple[tuple[str, int], Change]] = [(("real", 0), _real_fault(c)) for c in real]
    faults += [
        ((kind, db), _synthetic_fault(kind, level * gain(db), trial))
        for kind in SYNTHETIC
        for db in LEVELS_DB
        for trial in range(_TRIALS)
    ]
    starts = [_FAULT_EVERY_S * (1 + place) for place in range(len(faults))]
    for start_s, (_, change) in zip(starts, faults, strict=True):
        plant(path, start_s, change)
    after = assess_file(model_file, path)
    hits = [
        key
        for start_s, (key, _) in zip(starts, faults, strict=True)
        if _heard(after, start_s) and not _heard(before, start_s)
    ]
    found["Real faults found"] = f"{hits.count(('real', 0))} of {len(real)}"
    for kind in SYNTHETIC:
        missed = [db for db in LEVELS_DB if hits.count((kind, db)) < _TRIALS]
        sure = [f"{db:+} dB" for db in LEVELS_DB if not missed or db > max(missed)]
        found[f"Weakest synthetic {kind} found {_TRIALS} times of {_TRIALS}"] = (*sure, "none")[0]
    return found


def false_alarms_by_length(machine: Machine, splits: int) -> dict[str, str]:
    """Every unseen healthy clip is in one file of each length."""
    verdicts: dict[int, list[str]] = {count: [] for count in _CLIPS_A_FILE}
    for seed in range(splits):
        split = machine.random_split(seed)
        model = asd_core.train([clip.training for clip in split.train])
        rate = model.intake.rate
        sounds = [_sound(clip, rate) for clip in split.test]
        for count, each in verdicts.items():
            for start in range(0, len(sounds) - count + 1, count):
                part = sounds[start : start + count]
                sound = np.concatenate(list(_joined(iter(part), rate))) if part[1:] else part[0]
                each.append(model.assess(sets.in_memory("long.wav", sound, rate)).verdict)
    return {
        f"Healthy files of {count} clip{'s' * (count > 1)} that are anomalous": (
            f"{100 * each.count('anomalous') / len(each):.1f}% of {len(each)}"
        )
        for count, each in verdicts.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["valve", "gear"], choices=["valve", "gear"])
    parser.add_argument("--splits", type=int, default=20)
    sets.add_data_option(parser)
    asked = parser.parse_args()
    columns = []
    for name in asked.sets:
        (machine,) = sets.load_set(name, asked.data)
        with TemporaryDirectory() as folder:
            found = one_hour(machine, Path(folder))
        columns.append(found | false_alarms_by_length(machine, asked.splits))
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print(markdown_table(["", *asked.sets], rows))


if __name__ == "__main__":
    main()
