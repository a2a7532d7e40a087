"""Each data set's official metrics, with intervals over test clips and seeds together."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from asd_core.arrays import Array
from asd_core.evaluation import metrics
from asd_core.evaluation.datasets import Layout
from asd_core.evaluation.metrics import Estimate
from asd_core.evaluation.runs import Run

OVERALL = "All"
DOMAINS = ("source", "target")
_RATES = ("False alarms", "Recall")

Terms = dict[str, list[Array]]
"""For each metric, the values whose mean it is. Each is (draws,)."""


def unit_terms(
    layout: Layout, scores: Array, flagged: Array, faulty: Array, domains: Array, weights: Array
) -> Terms:
    def area(among: Array | bool = True) -> Array:
        return metrics.auc(scores, faulty, weights * among)

    def partial(among: Array | bool = True) -> Array:
        return metrics.partial_auc(scores, faulty, weights * among)

    present = [domain for domain in DOMAINS if np.any(~faulty & (domains == domain))]
    if layout == "DCASE 2021":
        terms = {f"AUC {domain}": [area(domains == domain)] for domain in present}
        terms["AUC"] = [each for values in terms.values() for each in values]
        terms["pAUC"] = [partial(domains == domain) for domain in present]
        terms["Score"] = terms["AUC"] + terms["pAUC"]
    elif layout == "DCASE 2022 and later":
        # One domain's normal clips stand against the anomalous clips of both.
        terms = {f"AUC {domain}": [area(faulty | (domains == domain))] for domain in present}
        terms["pAUC"] = [partial()]
        terms["Score"] = [each for values in terms.values() for each in values]
    else:
        terms = {"AUC": [area()], "pAUC": [partial()]}
    if layout == "MIMII":
        terms["F"] = [metrics.f_measure(flagged, faulty, weights)]
        terms["Best F"] = [metrics.best_f_measure(scores, faulty, weights)]
    for name, among in zip(_RATES, (~faulty, faulty), strict=True):
        terms[name] = [metrics.share(flagged, weights * among)]
    return terms


def combine(layout: Layout, machines: dict[str, list[Terms]]) -> dict[str, dict[str, Array]]:
    """From each machine's units to its row of metrics, and the row OVERALL."""
    is_harmonic = layout not in ("MIMII", "DCASE 2020")

    def row(units: Sequence[Terms]) -> dict[str, Array]:
        values: Terms = defaultdict(list)
        for terms in units:
            for name, each in terms.items():
                values[name] += each
        return {
            name: metrics.harmonic_mean(each)
            if is_harmonic and name not in _RATES
            else np.mean(each, axis=0)
            for name, each in values.items()
        }

    rows = {machine: row(units) for machine, units in machines.items()}
    if is_harmonic:
        return rows | {OVERALL: row([terms for units in machines.values() for terms in units])}
    return rows | {OVERALL: row([{n: [v] for n, v in each.items()} for each in rows.values()])}


def estimates(layout: Layout, runs: Sequence[Run]) -> dict[str, dict[str, Estimate]]:
    """Of one system's runs on labelled units: by machine, then by metric. Values are means over
    the seeds; each bootstrap draw takes new test clips and new seeds."""
    rng = np.random.default_rng(0)
    weights: dict[str, Array] = {}
    by_seed: dict[int, dict[str, list[Terms]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        test, outcome = run.unit.test, run.outcome
        if str(run.unit) not in weights:
            weights[str(run.unit)] = metrics.resample([(p.faulty, p.domain) for p in test], rng)
        faulty = np.array([probe.faulty for probe in test])
        terms = unit_terms(
            layout,
            np.array(outcome.scores, float),
            metrics.counted_as_alarm(np.array(outcome.verdicts), faulty),
            faulty,
            np.array([probe.domain for probe in test]),
            weights[str(run.unit)],
        )
        by_seed[run.seed][run.unit.kind].append(terms)
    tables = [combine(layout, machines) for machines in by_seed.values()]
    seeds = metrics.resample([0] * len(tables), rng).T

    def over_seeds(machine: str, name: str) -> Estimate:
        return Estimate.of(np.mean([table[machine][name] for table in tables] * seeds, axis=0))

    return {m: {name: over_seeds(m, name) for name in row} for m, row in tables[0].items()}
