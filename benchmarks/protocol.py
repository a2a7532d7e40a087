"""Accuracy on the real recordings, through the public API: python -m benchmarks.protocol

Each machine's healthy groups are dealt into two halves. Each half trains once; the other half and
all faulty clips are scored. AUC and pAUC are means over halves and machines. False alarms and
recall count `anomalous`, pooled, and an unusable clip counts as a wrong verdict. Brackets hold 95%
bootstrap intervals over clips (for gear, takes), with the trained models held fixed. The mean of
false alarms over random splits is the steadier figure; its interval is over the splits.
"""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import asd_core
from asd_core.arrays import Array
from asd_core.detectors.registry import detector_class
from asd_core.evaluation import metrics
from asd_core.evaluation.markdown import markdown_table
from asd_core.evaluation.metrics import Estimate
from asd_core.training.train import make_plan
from benchmarks import sets
from benchmarks.sets import Clip, Machine, Split

FIGURES = ("AUC", "pAUC", "False alarms", "Recall", "Check, healthy", "Check, faulty")


@dataclass(frozen=True)
class Method:
    detector: str = "bands"
    options: dict[str, Any] = field(default_factory=dict)
    """Further arguments of `train`."""

    @property
    def supervised(self) -> bool:
        return "faults" in detector_class(self.detector).needs.requires_one_of

    def train(self, split: Split, others: dict[str, Split], faults: list[Clip]) -> asd_core.Model:
        plan = make_plan(self.detector, self.options.get("filter", "auto"))
        extras: dict[str, Any] = {"faults": [clip.training for clip in faults]}
        if plan.detector.needs.takes("others"):
            extras["others"] = {n: [c.training for c in s.train] for n, s in others.items()}
        if plan.filter and plan.filter.needs.takes("clean"):
            extras["clean"] = [clip.clean for clip in split.train if clip.clean]
        healthy = [clip.training for clip in split.train]
        return asd_core.train(healthy, self.detector, **extras, **self.options)


@dataclass(frozen=True)
class Trial:
    """One model's word on the clips that it did not train on."""

    machine: Machine
    clips: list[Clip]
    scores: Array
    verdicts: Array

    @property
    def faulty(self) -> Array:
        return np.array([clip.faulty for clip in self.clips])


def run_round(
    method: Method, machines: Sequence[Machine], splits: Sequence[Split], half: int, *, faults: bool
) -> list[Trial]:
    """Trains each machine on its split. Other machines lend only their own training clips."""
    trials = []
    for machine, split in zip(machines, splits, strict=True):
        others = {m.name: s for m, s in zip(machines, splits, strict=True) if m is not machine}
        known, unknown = [], machine.faulty
        if method.supervised:
            dealt = sets.deal(machine.faulty)
            known, unknown = dealt[half], dealt[1 - half]
        clips = split.test + (unknown if faults else [])
        table = method.train(split, others, known).score([clip.source for clip in clips])
        trials.append(Trial(machine, clips, table["score"].to_numpy(), table["verdict"].to_numpy()))
    return trials


def run_halves(method: Method, machines: Sequence[Machine]) -> list[Trial]:
    return [
        trial
        for half in (0, 1)
        for trial in run_round(
            method, machines, [m.halves()[half] for m in machines], half, faults=True
        )
    ]


def random_false_alarms(method: Method, machines: Sequence[Machine], count: int) -> Estimate:
    rates = []
    for seed in range(count):
        splits = [machine.random_split(seed) for machine in machines]
        trials = run_round(method, machines, splits, seed % 2, faults=False)
        alarms = [metrics.counted_as_alarm(trial.verdicts, trial.faulty) for trial in trials]
        rates.append(np.concatenate(alarms).mean())
    weights = metrics.resample([0] * count, np.random.default_rng(0))
    return Estimate.of(metrics.share(np.array(rates), weights))


def summarise(trials: Sequence[Trial]) -> dict[str, Estimate]:
    """FIGURES. A faulty clip that both halves score is drawn once for both."""
    groups = [(t.machine.name, clip.group) for t in trials for clip in t.clips]
    scored_by = defaultdict(set)
    for place, trial in enumerate(trials):
        for clip in trial.clips:
            scored_by[trial.machine.name, clip.group].add((place, clip.faulty))
    strata = [frozenset(scored_by[group]) for group in groups]
    weights = metrics.resample(strata, np.random.default_rng(0), groups=groups)
    each = np.split(weights, np.cumsum([len(trial.clips) for trial in trials])[:-1], axis=1)
    areas = [
        np.mean([area(t.scores, t.faulty, w) for t, w in zip(trials, each, strict=True)], axis=0)
        for area in (metrics.auc, metrics.partial_auc)
    ]
    faulty = np.concatenate([trial.faulty for trial in trials])
    verdicts = np.concatenate([trial.verdicts for trial in trials])
    shares = [
        metrics.share(chosen, weights * among)
        for chosen in (metrics.counted_as_alarm(verdicts, faulty), verdicts == "check")
        for among in (~faulty, faulty)
    ]
    return dict(zip(FIGURES, map(Estimate.of, areas + shares), strict=True))


def _rows(method: Method, name: str, machines: list[Machine], asked: Any) -> list[list[object]]:
    started = time.process_time()
    trials = run_halves(method, machines)
    steady = random_false_alarms(method, machines, asked.splits) if asked.splits else ""
    rows: list[list[object]] = [[method.detector, name, *summarise(trials).values(), steady]]
    for machine in machines if asked.by_machine and len(machines) > 1 else ():
        figures = summarise([trial for trial in trials if trial.machine is machine])
        rows.append([method.detector, f"{name}: {machine.name}", *figures.values(), ""])
    print(*rows[0], f"{time.process_time() - started:.0f} s of CPU", sep="  ", file=sys.stderr)
    return rows


def _arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--detectors", nargs="+", default=["bands"])
    parser.add_argument(
        "--sets",
        nargs="+",
        default=["main"],
        help=f"main, hard, or any of {', '.join(sets.SET_NAMES)}; each may end in {sets.EQUALISED}",
    )
    parser.add_argument("--filter", default="auto")
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--settings", nargs="+", default=[], metavar="NAME=VALUE")
    parser.add_argument("--false-alarm-rate", type=float, default=0.05)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--splits", type=int, default=20, help="random splits; 0 skips them")
    parser.add_argument("--by-machine", action="store_true")
    sets.add_data_option(parser)
    return parser.parse_args(arguments)


def _set_names(asked: Sequence[str]) -> list[str]:
    families = {"main": sets.MAIN_SETS, "hard": sets.HARD_SETS}
    bases = [(name, name.removesuffix(sets.EQUALISED)) for name in asked]
    return [each + n.removeprefix(base) for n, base in bases for each in families.get(base, [base])]


def main(arguments: Sequence[str] | None = None) -> None:
    asked = _arguments(arguments)
    options = {key: getattr(asked, key) for key in ("filter", "preset", "false_alarm_rate", "seed")}
    options["settings"] = dict(setting.partition("=")[::2] for setting in asked.settings)
    methods = [Method(detector, options) for detector in asked.detectors]
    rows: dict[bool, list[list[object]]] = {False: [], True: []}
    not_run = []
    for name in _set_names(asked.sets):
        machines = sets.load_set(name, asked.data)
        for method in methods:
            try:
                rows[method.supervised] += _rows(method, name, machines, asked)
            except asd_core.AsdError as error:
                not_run.append(f"- {method.detector} on {name} was not run: {error}")
    headings = ["Detector", "Set", *FIGURES, f"False alarms, {asked.splits} splits"]
    for supervised, title in enumerate(("Healthy clips only", "Trained on half of the faults")):
        if found := rows[bool(supervised)]:
            print(f"{title}, in %:\n\n{markdown_table(headings, found)}\n")
    if not_run:
        print(*not_run, sep="\n")
        sys.exit(1)


if __name__ == "__main__":
    main()
