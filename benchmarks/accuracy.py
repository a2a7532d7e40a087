"""Verdicts on another day, at another speed and in the same conditions, through `evaluate`.

All figures in a row come from the same rounds. AUC is the mean over rounds; the others are
pooled. False alarms and recall count `anomalous`, and an unusable clip is a wrong verdict.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import asd_core
from asd_core.evaluation.markdown import markdown_table
from asd_core.evaluation.official import OVERALL
from asd_core.evaluation.results import Results
from benchmarks.rounds import FAMILIES
from benchmarks.sets import add_data_option

FIGURES = ("AUC", "False alarms", "Worst round", "Recall", "Check, healthy", "Check, faulty")
_PROTOCOLS = {name: each for family in FAMILIES.values() for name, each in family.items()}


def figures(results: Results) -> pd.DataFrame:
    """FIGURES in percent, a row a detector. Those that need faults are NaN without any."""
    overall = results.table[results.table.machine == OVERALL]
    table = overall.pivot_table("value", "system", "metric", sort=False)
    healthy = results.scores.query("label == 'healthy'")
    alarms = healthy.verdict.isin(["anomalous", "unusable"])
    by_round = alarms.groupby([healthy.system, healthy.machine, healthy.unit]).mean()
    table["Worst round"] = by_round.groupby("system").max()
    return 100 * table.reindex(columns=FIGURES)


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*FAMILIES, *_PROTOCOLS]
    parser.add_argument(
        "--protocols",
        nargs="+",
        default=["main"],
        choices=names,
        metavar="NAME",
        help=", ".join(names),
    )
    parser.add_argument("--detector", nargs="+", default=["bands"])
    parser.add_argument("--filter", default="auto")
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--settings", nargs="+", default=[], metavar="NAME=VALUE")
    parser.add_argument("--false-alarm-rate", type=float, default=0.05)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--splits", type=int, default=20, help="of the same-conditions sets")
    parser.add_argument("--jobs", type=int, help="default: every core")
    parser.add_argument(
        "--intervals", action="store_true", help="also by machine, with pAUC and differences"
    )
    parser.add_argument("--out", type=Path, help="a CSV of every verdict, to compare versions")
    add_data_option(parser)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> None:
    options = _options(arguments)
    is_comparison = len(options.detector) > 1
    rows, verdicts, failures = [], {}, []
    for name in (each for asked in options.protocols for each in FAMILIES.get(asked, [asked])):
        results = asd_core.evaluate(
            list(_PROTOCOLS[name](options.data, options.splits)),
            options.detector,
            filter=options.filter,
            preset=options.preset,
            settings=dict(text.partition("=")[::2] for text in options.settings),
            false_alarm_rate=options.false_alarm_rate,
            seeds=[options.seed],
            jobs=options.jobs,
        )
        verdicts[name] = results.scores
        failures += [
            f"- {run.system.name} was not run on {name}: {run.outcome.failure}"
            for run in results.runs
            if run.outcome.failure
        ]
        for system, values in figures(results).iterrows():
            cells = [f"{value:.1f}".replace("nan", "") for value in values]
            rows.append([name, *[system] * is_comparison, *cells])
            # A whole run is long, and may be cut short.
            print(*rows[-1], sep=" | ", file=sys.stderr)
        if options.intervals:
            print(f"## {name}\n\n{results.markdown()}")
    print(markdown_table(["Protocol", *["Detector"] * is_comparison, *FIGURES], rows))
    if options.out:
        pd.concat(verdicts, names=["protocol"]).droplevel(1).to_csv(options.out)
    if failures:
        sys.exit("\n".join(dict.fromkeys(failures)))


if __name__ == "__main__":
    main()
