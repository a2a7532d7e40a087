"""Figures with intervals over test clips and seeds together, and paired differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from asd_core.arrays import Array
from asd_core.evaluation import metrics
from asd_core.evaluation.datasets.records import OWN, Dataset, Probe, Unit
from asd_core.evaluation.metrics import Estimate
from asd_core.evaluation.official import OVERALL, Terms, combine, unit_terms
from asd_core.evaluation.runs import Run

Draws = dict[str, dict[str, Array]]
"""By machine, then by metric. The first draw is the clips and seeds as they are."""
Figures = dict[str, dict[str, Estimate]]

_OF_HEALTHY = ("False alarms", "Check, healthy")
_OF_FAULTY = ("Recall", "Check, faulty")


@dataclass(frozen=True)
class _Trial:
    """One model's word on its test clips."""

    scores: Array
    verdicts: Array
    faulty: Array
    domains: Array
    weights: Array

    @property
    def flagged(self) -> Array:
        return metrics.counted_as_alarm(self.verdicts, self.faulty)


class Bootstrap:
    """One resampling of a data set's test clips, under which every system is measured."""

    def __init__(self, dataset: Dataset) -> None:
        self.layout = dataset.layout
        self._units = [unit for unit in dataset.tested if unit.labelled]
        self._weights = dict(self._resampled(np.random.default_rng(0)))

    def draws(self, runs: Sequence[Run]) -> Draws:
        """Of one system's runs on labelled units. Each draw takes new seeds as well."""
        by_seed: dict[int, dict[str, list[_Trial]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            by_seed[run.seed][run.unit.kind].append(
                _Trial(
                    np.array(run.outcome.scores, float),
                    np.array(run.outcome.verdicts),
                    np.array([probe.faulty for probe in run.unit.test]),
                    np.array([probe.domain for probe in run.unit.test]),
                    self._weights[str(run.unit)],
                )
            )
        tables = [self._table(machines) for machines in by_seed.values()]
        seeds = metrics.resample([0] * len(tables), np.random.default_rng(1)).T
        return {
            machine: {n: np.mean([t[machine][n] for t in tables] * seeds, axis=0) for n in row}
            for machine, row in tables[0].items()
        }

    def figures(self, draws: Draws, *, least: float = 0) -> Figures:
        return {
            machine: {
                name: Estimate.of(values, self._count(machine, name), least=least)
                for name, values in row.items()
            }
            for machine, row in draws.items()
        }

    def differences(self, draws: Draws, baseline: Draws) -> Figures:
        """Both were scored on the same clips in each draw, so what is due to the clips cancels."""
        paired = {
            machine: {name: values - baseline[machine][name] for name, values in row.items()}
            for machine, row in draws.items()
            if machine in baseline
        }
        return self.figures(paired, least=-1)

    def _resampled(self, rng: np.random.Generator) -> Iterator[tuple[str, Array]]:
        """A recording that several folds score is drawn once for them all."""
        individuals: dict[str, list[Unit]] = defaultdict(list)
        for unit in self._units:
            individuals[unit.individual].append(unit)
        for units in individuals.values():
            probes = [probe for unit in units for probe in unit.test]
            strata = [(p.faulty, "" if self.layout == OWN else p.domain) for p in probes]
            weights = metrics.resample(strata, rng, groups=[probe.origin for probe in probes])
            ends = np.cumsum([len(unit.test) for unit in units])
            yield from zip(map(str, units), np.split(weights, ends[:-1], axis=1), strict=True)

    def _table(self, machines: dict[str, list[_Trial]]) -> Draws:
        if self.layout == OWN:
            everything = [trial for trials in machines.values() for trial in trials]
            return {
                name: _pooled(each) for name, each in (machines | {OVERALL: everything}).items()
            }

        def terms(t: _Trial) -> Terms:
            return unit_terms(self.layout, t.scores, t.flagged, t.faulty, t.domains, t.weights)

        return combine(self.layout, {name: [*map(terms, each)] for name, each in machines.items()})

    def _count(self, machine: str, metric: str) -> int:
        """Of the independent recordings behind a figure: for two classes, of the scarcer."""
        domain = metric.removeprefix("AUC ") if metric.startswith("AUC ") else None

        def counts(probe: Probe, faulty: bool) -> bool:
            return probe.faulty == faulty and (faulty or domain in (None, probe.domain))

        units = [unit for unit in self._units if machine in (unit.kind, OVERALL)]
        healthy, faulty = (
            len({(unit.individual, p.origin) for unit in units for p in unit.test if counts(p, f)})
            for f in (False, True)
        )
        if metric in _OF_HEALTHY:
            return healthy
        return faulty if metric in _OF_FAULTY else min(healthy, faulty)


def _pooled(trials: Sequence[_Trial]) -> dict[str, Array]:
    """Models' scores are not on one scale, so areas are means over them. Verdicts are pooled."""
    row = {}
    if both := [trial for trial in trials if 0 < trial.faulty.mean() < 1]:
        # A draw may take a fold's recordings twice, or not at all.
        taken = np.array([trial.weights[:, ~trial.faulty].mean(axis=1) for trial in both])
        for name, area in (("AUC", metrics.auc), ("pAUC", metrics.partial_auc)):
            areas = np.array([area(trial.scores, trial.faulty, trial.weights) for trial in both])
            row[name] = np.ma.filled(np.ma.average(np.ma.masked_invalid(areas), 0, taken), np.nan)
    weights = np.hstack([trial.weights for trial in trials])
    faulty, flagged, verdicts = (
        np.concatenate([getattr(trial, name) for trial in trials])
        for name in ("faulty", "flagged", "verdicts")
    )
    for place, chosen in enumerate((flagged, verdicts == "check")):
        for names, among in ((_OF_HEALTHY, ~faulty), (_OF_FAULTY, faulty)):
            if among.any():
                row[names[place]] = metrics.share(chosen, weights * among)
    return row
