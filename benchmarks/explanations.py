"""Do explanations point at, and name, faults whose place and kind are known?

Synthetic faults are added to real healthy clips that `bands` calls normal, each at the least
strength at which it is flagged. Seeds below 200 were used while building the explanations.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

import asd_core
from asd_core.api import Model
from asd_core.arrays import Array
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.evaluation.markdown import markdown_table
from asd_core.explain.change import LONGEST_BURST_S
from asd_core.explain.explanation import Explanation
from asd_core.features.spectra import frame_length, hz_to_mel, istft, mel_to_hz, stft
from asd_core.model.records import Cause
from benchmarks.planted import FAULTS, LASTING, Fault, Planter, of_any_length
from benchmarks.sets import Machine, add_data_option, in_memory, load_set

SETS = ("mimii", "valve", "gear")
_HALVINGS = 6
_RANDOM_DRAWS = 3
_MOST_AREA = 0.25
_IN_TIME_S = 0.5
_LENGTHS = ("under a third", "to two thirds", "over two thirds", "throughout")
_IMPACTS = ("burst", "knocks", "clicks")
_RIGHT_WORDS = {
    "tone": (("tone",), True),
    "burst": (_IMPACTS, True),
    "knocks": (_IMPACTS, True),
    "band noise": (("band",), True),
    "notch": (("band",), False),
    "rhythm": (("rhythm",), True),
}
"""The kinds of change that name each fault rightly, and whether they are to say "more"."""

Run = tuple[Machine, str, int, int]
"""A machine, its set, how many faults to plant, and the seed."""


@dataclass(frozen=True)
class Box:
    start_s: float
    end_s: float
    low_hz: float
    high_hz: float
    healthy_start_s: float


@dataclass(frozen=True)
class Outcome:
    set: str
    fault: str
    located: bool
    area: float
    named: bool
    drop: float
    random_drop: float
    """Of the score, as a share of what the fault added to it."""
    cleared: bool
    random_cleared: float


@dataclass(frozen=True)
class Timing:
    """Of a lasting fault that was planted for part of a clip, or for all of it."""

    groups: tuple[str, ...]
    error_s: float | None
    """Of the first region's start or end, whichever is worse. None if it was never flagged."""
    named: bool = False


def just_flagged(model: Model, fault: Fault, rate: int) -> Array | None:
    """None if even the grossest is not flagged. A lone event is flagged as one to check."""

    def is_flagged(strength: float) -> bool:
        found = model.assess(in_memory("planted.wav", fault.planted(strength), rate))
        is_event = found.cause == Cause.EVENT and (found.score or 0) > found.threshold
        return found.verdict == "anomalous" or (is_event and bool(fault.events))

    if not is_flagged(1):
        return None
    weak, strong = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (weak + strong) / 2
        weak, strong = (weak, middle) if is_flagged(middle) else (middle, strong)
    return fault.planted(strong)


def boxes_of(why: Explanation) -> list[Box]:
    assert why.sound
    top_hz = why.sound.rate / 2
    return [
        Box(
            region.start_s or 0,
            region.end_s or why.end_s,
            region.low_hz or 0,
            region.high_hz or top_hz,
            (region.start_s or 0) if region.healthy_start_s is None else region.healthy_start_s,
        )
        for region in why.regions
    ]


def replaced(sound: Audio, healthy: Audio, boxes: Sequence[Box]) -> Array:
    """The sound, with each box of its spectrogram taken from the healthy one's."""
    size = frame_length(0.032, sound.rate)
    hop = size // 4
    own, other = (stft(a.samples, size=size, hop=hop, centre=True) for a in (sound, healthy))
    hz, bin_hz = np.fft.rfftfreq(size, 1 / sound.rate), sound.rate / size
    for box in boxes:
        # The window spreads a tone over two bins on either side.
        rows = np.flatnonzero((hz > box.low_hz - 2 * bin_hz) & (hz < box.high_hz + 2 * bin_hz))
        first, last, source = (
            round(t * sound.rate / hop) for t in (box.start_s, box.end_s, box.healthy_start_s)
        )
        frames = np.arange(first, min(last + 1, own.shape[1]))
        own[np.ix_(rows, frames)] = other[np.ix_(rows, (frames - first + source) % other.shape[1])]
    return istft(own, hop=hop, length=len(sound.samples))


def moved_at_random(box: Box, duration_s: float, top_hz: float, rng: np.random.Generator) -> Box:
    """As large on the picture, whose frequency axis is mel."""
    length_s, height = box.end_s - box.start_s, _height(box)
    start_s = rng.uniform(0, max(0, duration_s - length_s))
    low = rng.uniform(0, max(0, float(hz_to_mel(top_hz)) - height))
    low_hz, high_hz = mel_to_hz(np.array([low, low + height])).tolist()
    return Box(start_s, start_s + length_s, low_hz, high_hz, start_s)


def judge(
    model: Model, healthy: Audio, samples: Array, fault: Fault, rng: np.random.Generator
) -> Outcome:
    def score(samples: Array) -> float:
        return model.assess(in_memory("planted.wav", samples, healthy.rate)).score or 0

    why = model.explain(in_memory("planted.wav", samples, healthy.rate))
    assert why.score is not None and why.nearest and why.nearest.sound
    boxes = boxes_of(why)
    first, top_hz = boxes[0], model.bandwidth_hz
    area = (first.end_s - first.start_s) / healthy.duration_s * _height(first) / hz_to_mel(top_hz)
    in_band = first.low_hz < fault.high_hz and fault.low_hz < first.high_hz
    in_time = not fault.events or (
        bool(why.changes[0].moments)
        and any(first.start_s < end and start < first.end_s for start, end in fault.events)
    )
    random = [
        [moved_at_random(box, healthy.duration_s, top_hz, rng) for box in boxes]
        for _ in range(_RANDOM_DRAWS)
    ]
    sound, neighbour = Audio(samples, healthy.rate), why.nearest.sound
    after = np.array([score(replaced(sound, neighbour, each)) for each in (boxes, *random)])
    drops = (why.score - after) / (why.score - score(healthy.samples))
    return Outcome(
        "",
        fault.name,
        bool(in_band and in_time and area < _MOST_AREA),
        float(area),
        _is_named(why, fault),
        float(drops[0]),
        float(drops[1:].mean()),
        bool(after[0] <= model.threshold),
        float(np.mean(after[1:] <= model.threshold)),
    )


def planted_in(
    machine: Machine, kinds: Sequence[Planter], count: int, seed: int
) -> Iterator[tuple[Model, Audio, Fault, np.random.Generator]]:
    """Each kind of fault in turn, for a held-out healthy clip."""
    split = machine.random_split(seed)
    model = asd_core.train([clip.training for clip in split.train], filter="none")
    normal = [c.source for c in split.test if model.assess(c.source).verdict == "normal"]
    rng = np.random.default_rng([seed, *machine.name.encode()])
    for number in range(count if normal else 0):
        audio = read_audio(normal[rng.integers(len(normal))])
        healthy = Audio(audio.samples[0], audio.rate)
        yield (
            model,
            healthy,
            kinds[number % len(kinds)](healthy, model.profile.content_hz, rng),
            rng,
        )


def trials(machine: Machine, count: int, seed: int) -> Iterator[Outcome | str]:
    """An outcome for each fault, or its name if it was never flagged."""
    for model, healthy, fault, rng in planted_in(machine, FAULTS, count, seed):
        samples = just_flagged(model, fault, healthy.rate)
        yield fault.name if samples is None else judge(model, healthy, samples, fault, rng)


def timings(machine: Machine, set_name: str, count: int, seed: int) -> Iterator[Timing]:
    for model, healthy, lasting, rng in planted_in(machine, LASTING, count, seed):
        fault = of_any_length(lasting, healthy, rng)
        ((start_s, end_s),) = fault.events
        share = (end_s - start_s) / healthy.duration_s
        groups = (fault.name, _LENGTHS[min(int(3 * share + 1e-6), 3)], set_name, "all")
        samples = just_flagged(model, fault, healthy.rate)
        if samples is None:
            yield Timing(groups, None)
            continue
        why = model.explain(in_memory("planted.wav", samples, healthy.rate))
        errors = [max(abs(b.start_s - start_s), abs(b.end_s - end_s)) for b in boxes_of(why)]
        yield Timing(groups, next(iter(errors), np.inf), _is_named(why, fault))


def _is_named(why: Explanation, fault: Fault) -> bool:
    kinds, louder = _RIGHT_WORDS[fault.name]
    if fault.name == "band noise" and any(b - a < LONGEST_BURST_S for a, b in fault.events):
        kinds += ("burst",)
    return any(change.kind in kinds and change.louder == louder for change in why.changes[:1])


def _height(box: Box) -> float:
    return float(hz_to_mel(box.high_hz) - hz_to_mel(box.low_hz))


def _row(name: str, outcomes: Sequence[Outcome], never: int) -> list[object]:
    def share(field: str) -> str:
        return f"{np.mean([getattr(each, field) for each in outcomes]):.0%}"

    def median(field: str) -> str:
        return f"{np.median([getattr(each, field) for each in outcomes]):.1%}"

    if not outcomes:
        return [name, 0, never, *[""] * 5]
    return [
        name,
        len(outcomes),
        never,
        share("located"),
        median("area"),
        share("named"),
        f"{median('drop')} / {median('random_drop')}",
        f"{share('cleared')} / {share('random_cleared')}",
    ]


def _timing_row(name: str, found: Sequence[Timing]) -> list[object]:
    flagged = [(each.error_s, each.named) for each in found if each.error_s is not None]
    if not flagged:
        return [name, 0, len(found), *[""] * 3]
    errors, named = np.array(flagged).T
    figures = (
        f"{np.mean(errors <= _IN_TIME_S):.0%}",
        f"{np.median(errors):.2f} s",
        f"{named.mean():.0%}",
    )
    return [name, len(flagged), len(found) - len(flagged), *figures]


def timing_table(runs: Sequence[Run]) -> str:
    found = [each for run in runs for each in timings(*run)]
    names = ("tone", "band noise", "notch", "rhythm", *_LENGTHS, *SETS, "all")
    headings = (
        "Planted, of any length",
        "Flagged",
        "Never flagged",
        f"Start and end within {_IN_TIME_S} s",
        "Worse end's error (median)",
        "Kind and direction right",
    )
    rows = [_timing_row(name, [each for each in found if name in each.groups]) for name in names]
    return markdown_table(headings, rows)


def place_table(runs: Sequence[Run]) -> str:
    outcomes: list[Outcome] = []
    never: Counter[str] = Counter()
    for machine, name, count, seed in runs:
        for trial in trials(machine, count, seed):
            if isinstance(trial, str):
                never.update([name, trial, "all"])
            else:
                outcomes.append(replace(trial, set=name))
    rows = [
        _row(name, [o for o in outcomes if name in (o.set, o.fault, "all")], never[name])
        for name in (*_RIGHT_WORDS, *SETS, "all")
    ]
    headings = (
        "Planted",
        "Flagged",
        "Never flagged",
        "First region right",
        "Its area (median)",
        "Kind and direction right",
        "Score's rise undone (median): regions / random",
        "Back under the threshold: regions / random",
    )
    return markdown_table(headings, rows)


def main() -> None:
    tables = {"place": place_table, "timing": timing_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[200, 201])
    parser.add_argument("--faults", type=int, default=48, help="for each set and seed")
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    add_data_option(parser)
    options = parser.parse_args()
    sets = {name: load_set(name, options.data) for name in SETS}
    runs = [
        (machine, name, options.faults // len(machines), seed)
        for name, machines in sets.items()
        for machine in machines
        for seed in options.seeds
    ]
    print("\n\n".join(tables[name](runs) for name in options.tables))


if __name__ == "__main__":
    main()
