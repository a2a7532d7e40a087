"""Each data set's official metrics, for many resamplings of its test clips at once."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from asd_core.arrays import Array
from asd_core.evaluation import metrics
from asd_core.evaluation.datasets.records import Layout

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
    return {
        name: values
        for name, values in terms.items()
        # Where the clips are all of one class, only that class's rate can be had.
        if values and not np.isnan(values).any() and (name in _RATES or 0 < faulty.mean() < 1)
    }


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
