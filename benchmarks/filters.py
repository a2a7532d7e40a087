"""The filters on real gear in real noise: python -m benchmarks.filters [gain noise fault auc]

Half of the gear's healthy takes and five noise classes train; the other takes, the faulty clips
and five other classes test. All is at 16 kHz, and noise is mixed in at -5 to 5 dB against the
healthy gear's mean level. `gain` trains two U-Nets and `noise` one for each class; `fault` and
`auc` reuse the first. `--keep FOLDER` keeps them between runs: empty it when the filter changes.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from asd_core.arrays import Array
from asd_core.audio.decode import read_audio
from asd_core.audio.sound import Audio
from asd_core.audio.sources import Source, find_sources
from asd_core.detectors.base import TrainingData
from asd_core.detectors.registry import detector_names
from asd_core.evaluation import metrics
from asd_core.evaluation.markdown import markdown_table
from asd_core.features.views import mel_power
from asd_core.filters.base import Filter, FilterData
from asd_core.filters.correlation import Correlation
from asd_core.filters.measures import rms, si_sdr
from asd_core.filters.spectral import Spectral, SpectralSettings
from asd_core.filters.unet.settings import CorrelationSettings
from asd_core.part import Setup
from asd_core.progress import silent
from asd_core.training.plan import Plan
from asd_core.training.train import make_plan
from benchmarks import planted, sets

RATE = 16_000
SETUP = Setup(RATE, 2.0)
PLANTED_STRENGTH = 0.5
_KNOWN_FAULTS = 25


@dataclass
class Bench:
    data: Path
    keep: Path | None = None
    steps: int = CorrelationSettings.steps

    def __post_init__(self) -> None:
        (gear,) = sets.load_set("gear", self.data)
        split = gear.halves()[0]
        self.clips = {"train": split.train, "test": split.test, "faulty": gear.faulty}
        self.clean = {k: np.stack([_read(c.source) for c in v]) for k, v in self.clips.items()}
        self.training_noises = [self.noise(name) for name in sets.TRAINING_NOISES]
        self.test_noises = [self.noise(name) for name in sets.TEST_NOISES]
        self.noisy = {
            part: sounds
            + self.draw(
                len(sounds), self.training_noises if part == "train" else self.test_noises, seed
            )
            for seed, (part, sounds) in enumerate(self.clean.items())
        }

    def noise(self, name: str) -> list[Array]:
        return [_read(source) for source in find_sources(self.data / "noise" / name)]

    def draw(self, count: int, classes: Sequence[Sequence[Array]], seed: int) -> Array:
        """Noises for `count` clips, going through the classes in turn."""
        rng, rows = np.random.default_rng(seed), []
        level, size = rms(self.clean["train"]), self.clean["train"].shape[1]
        for place in range(count):
            files = classes[place % len(classes)]
            row = sets.audible_stretch(files[int(rng.integers(len(files)))], size, rng)
            rows.append(row * float(level / rms(row) * 10 ** (rng.uniform(-5, 5) / 20)))
        return np.stack(rows)

    def unet(self, name: str, data: FilterData) -> Correlation:
        made = Correlation(CorrelationSettings(steps=self.steps), SETUP)
        kept = self.keep / f"{name}-{self.steps}.safetensors" if self.keep else None
        if kept and kept.exists():
            made.restore(safetensors.numpy.load_file(kept))
            made.notes = json.loads(kept.with_suffix(".json").read_text())
            return made
        wall, cpu = time.perf_counter(), time.process_time()
        made.fit(data, silent)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        made.notes["took"] = f"{wall:.0f} s ({cpu:.0f} s of CPU)"
        if kept:
            safetensors.numpy.save_file(made.state(), kept)
            kept.with_suffix(".json").write_text(json.dumps(made.notes))
        return made

    @cached_property
    def correlation(self) -> Correlation:
        real = [sound for files in self.training_noises for sound in files]
        return self.unet(
            "real", FilterData([], list(self.clean["train"]), (), {"your sounds": real})
        )

    def spectral(self, **given: Any) -> Spectral:
        made = Spectral(SpectralSettings(), SETUP)
        made.fit(FilterData(list(self.noisy["train"][:, None]), **given), silent)
        return made


def gain_table(bench: Bench) -> str:
    clean = list(bench.clean["train"])
    filters: dict[str, Filter[Any]] = {
        "correlation, five real noise classes": bench.correlation,
        "correlation, generated noises alone": bench.unet("generated", FilterData([], clean)),
        "spectral, from noisy healthy clips": bench.spectral(),
        "spectral, with machine-only clips too": bench.spectral(clean=clean),
    }
    rows, count = [], len(sets.TEST_NOISES)
    for name, each in filters.items():
        healthy, faulty = (_gains(each, bench.noisy[p], bench.clean[p]) for p in ("test", "faulty"))
        by_class = [healthy[place::count] for place in range(count)]
        rows.append([name, *(f"{g.mean():.1f}" for g in (healthy, *by_class, faulty)), *_fit(each)])
    headings = ["SI-SDR gain, dB", "All", *sets.TEST_NOISES, "Faulty gear", "Chosen", "Training"]
    return markdown_table(headings, rows)


def noise_table(bench: Bench, classes: Sequence[str]) -> str:
    """The filter gets the first 3 s of half of a class's recordings, and nothing of the gear."""
    rows, clean = [], bench.clean["test"]
    for name in classes:
        files, cut = bench.noise(name), 3 * RATE - RATE // 10
        given, unseen = files[: len(files) // 2], files[len(files) // 2 :]
        made = bench.unet(name, FilterData([], (), [sound[:cut] for sound in given]))
        tests = ([sound[cut:] for sound in given], unseen)
        gains = [_gains(made, clean + bench.draw(len(clean), [t], 3), clean) for t in tests]
        rows.append([name, *(f"{gain.mean():.1f}" for gain in gains), *_fit(made)])
    headings = ["Noise mode, SI-SDR gain, dB", "Same recordings, later", "Other recordings"]
    return markdown_table([*headings, "Chosen", "Training"], rows)


def fault_table(bench: Bench) -> str:
    """Each figure is 100% without a filter.

    Real faults: the difference in mel-band power between faulty and healthy clips, under the same
    noises, regressed on that difference without noise or filter. Planted faults (synthetic): the
    change in the output when the fault is added, projected onto the fault, as a share of power.
    """
    faulty = bench.clean["faulty"]
    healthy = bench.clean["test"][: len(faulty)]
    noise = bench.draw(len(faulty), bench.test_noises, 4)

    def bands(rows: Array) -> Array:
        return mel_power(rows, RATE, size=1024, hop=512, bands=32, top=7000).mean(axis=(0, 2))

    scale = bands(faulty) + bands(healthy)
    truth = (bands(faulty) - bands(healthy)) / scale
    kinds = (planted.tone, planted.band_noise, planted.burst, planted.knocks)
    rng = np.random.default_rng(5)
    added = [
        np.stack([kind(Audio(x, RATE), 7000, rng).planted(PLANTED_STRENGTH) - x for x in healthy])
        for kind in kinds
    ]
    rows = []
    for each in (bench.spectral(), bench.correlation):
        before = _through(each, healthy + noise)
        found = (bands(_through(each, faulty + noise)) - bands(before)) / scale
        shares = [found @ truth / (truth @ truth)]
        for fault in added:
            change = _through(each, healthy + noise + fault) - before
            shares.append(np.median(np.vecdot(change, fault) / np.vecdot(fault, fault)) ** 2)
        level = np.vecdot(before, healthy) / np.vecdot(healthy, healthy)
        rows.append([each.name, *(f"{share:.0%}" for share in (np.median(level) ** 2, *shares))])
    names = [f"Planted {kind.__name__.replace('_', ' ')}" for kind in kinds]
    return markdown_table(["Power kept", "Healthy gear", "Real fault", *names], rows)


def auc_table(bench: Bench, detectors: Sequence[str]) -> str:
    """Each detector hears only the filtered sound, as in the paper's Table 3."""
    heard = {"none": bench.noisy} | {
        each.name: {part: _through(each, sounds) for part, sounds in bench.noisy.items()}
        for each in (bench.spectral(), bench.correlation)
    }
    groups = [clip.group for clip in bench.clips["train"]]

    def auc(plan: Plan, sounds: Mapping[str, Array]) -> str:
        detector = plan.detector(plan.settings, SETUP)
        train, test, faulty = ([detector.describe(x) for x in part] for part in sounds.values())
        # A supervised detector learns from the first faulty takes, and is tested on the rest.
        known = _KNOWN_FAULTS if "faults" in detector.needs.requires_one_of else 0
        detector.fit(TrainingData(train, groups, [""] * len(train), faults=faulty[:known]), silent)
        scores = np.array([detector.score(features) for features in test + faulty[known:]])
        is_faulty = np.arange(len(scores)) >= len(test)
        return f"{100 * metrics.auc(scores, is_faulty, np.ones((1, len(scores))))[0]:.1f}"

    rows = []
    for name in detectors:
        plan = make_plan(name)
        lacking = plan.detector.unavailable(plan.settings)
        rows.append([name, *("unavailable" if lacking else auc(plan, s) for s in heard.values())])
        print(*rows[-1], file=sys.stderr, flush=True)
    return markdown_table(["AUC %", *heard], rows)


def _read(source: Source) -> Array:
    samples = read_audio(source).resampled(RATE).samples[0]
    return samples - samples.mean()


def _through(filter: Filter[Any], rows: Array) -> Array:
    return np.stack([filter.apply(row[None]) for row in rows.astype(np.float32)])


def _gains(filter: Filter[Any], noisy: Array, clean: Array) -> Array:
    return si_sdr(_through(filter, noisy), clean) - si_sdr(noisy, clean)


def _fit(filter: Filter[Any]) -> list[str]:
    if "sweep" not in filter.notes:
        return ["", ""]
    best = filter.notes["sweep"][0]
    return ["{}, {} to {} dB".format(best["source"], *best["snr_db"]), filter.notes["took"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["gain", "noise", "fault", "auc"])
    parser.add_argument("--detectors", nargs="+", default=detector_names())
    parser.add_argument("--noises", nargs="+", default=["rain", "helicopter"])
    parser.add_argument("--steps", type=int, default=CorrelationSettings.steps)
    parser.add_argument("--keep", type=Path)
    sets.add_data_option(parser)
    asked = parser.parse_args()
    if asked.keep:
        asked.keep.mkdir(parents=True, exist_ok=True)
    bench = Bench(asked.data, asked.keep, asked.steps)
    tables: dict[str, Callable[[], str]] = {
        "gain": lambda: gain_table(bench),
        "noise": lambda: noise_table(bench, asked.noises),
        "fault": lambda: fault_table(bench),
        "auc": lambda: auc_table(bench, asked.detectors),
    }
    for name in asked.tables:
        print(tables[name](), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
