"""Verdicts under changes that are not the machine's, and with one bad clip among the healthy."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

import asd_core
from asd_core.audio.decode import read_audio
from asd_core.audio.sources import Source
from asd_core.evaluation.markdown import markdown_table
from asd_core.filters.measures import rms
from asd_core.synthetic.room import hall_noise
from benchmarks.changes import CHANGES, changed
from benchmarks.sets import Machine, add_data_option, in_memory, load_set

_GOOD_CLIPS = 40


def verdicts(machines: Sequence[Machine], changes: Sequence[str], every: int) -> pd.DataFrame:
    tables = []
    for machine in machines:
        for split in machine.halves():
            model = asd_core.train([clip.training for clip in split.train])
            clips = split.test + machine.faulty
            clips = clips[:: every if len(clips) > 20 else 1]
            for name in changes:
                table = model.score([changed(clip.source, CHANGES[name]) for clip in clips])
                tables.append(table.assign(change=name, faulty=[clip.faulty for clip in clips]))
    return pd.concat(tables)


def summary(table: pd.DataFrame) -> str:
    lines = []
    for name, rows in table.groupby("change", sort=False):
        healthy, faulty = rows[~rows.faulty], rows[rows.faulty]
        shares = (
            healthy.verdict == "anomalous",
            healthy.cause != "",
            healthy.verdict == "unusable",
            faulty.verdict == "anomalous",
            (faulty.score > faulty.threshold) & (faulty.verdict != "anomalous"),
        )
        lines.append([name, *(f"{share.mean():.0%}" for share in shares)])
    headings = ["Healthy: anomalous", "cause named", "refused", "Faults: anomalous", "excused"]
    return markdown_table(["Change", *headings], lines)


def stopped(like: Source, seed: int) -> Source:
    """Synthetic: the room alone, 20 dB under the running machine."""
    audio = read_audio(like)
    room = hall_noise(seed=seed, rate=audio.rate, duration_s=audio.duration_s)
    return in_memory("stopped.wav", room * 0.1 * rms(audio.samples) / rms(room), audio.rate)


def with_a_bad_clip(machine: Machine, trials: int) -> str:
    recalls: dict[str, list[float]] = {"none": [], "stopped": [], "faulty": []}
    for seed in range(trials):
        good = [clip.training for clip in machine.random_split(seed).train][:_GOOD_CLIPS]
        bad = machine.faulty[np.random.default_rng(seed).integers(len(machine.faulty))]
        faults = [clip.source for clip in machine.faulty if clip.group != bad.group]
        unmarked = replace(bad.source, name="one more.flac")
        added = {"none": [], "stopped": [stopped(good[0], seed)], "faulty": [unmarked]}
        for name, extra in added.items():
            table = asd_core.train(good + extra).score(faults)
            recalls[name].append(float((table.verdict == "anomalous").mean()))
    return "; ".join(
        f"{name} {np.mean(each):.0%} (worst {min(each):.0%})" for name, each in recalls.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--sets", nargs="+", default=["gear", "valve", "mimii"])
    parser.add_argument("--changes", nargs="*", default=list(CHANGES), choices=CHANGES)
    parser.add_argument("--every", type=int, default=1, help="score every Nth clip of large sets")
    parser.add_argument("--trials", type=int, default=8, help="of training with one bad clip")
    options = parser.parse_args()
    for name in options.sets:
        machines = load_set(name, options.data)
        print(f"\n## {name}\n")
        if options.changes:
            print(summary(verdicts(machines, options.changes, options.every)))
        if options.trials and len(machines[0].healthy) >= 2 * _GOOD_CLIPS:
            recalls = with_a_bad_clip(machines[0], options.trials)
            print(f"\nRecall with one clip added to {_GOOD_CLIPS} healthy: {recalls}", flush=True)


if __name__ == "__main__":
    main()
